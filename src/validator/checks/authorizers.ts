import { asFields } from "../../sam/values";
import { type Check, error, fixOf, onlyOne, warning } from "../check";
import { type GatewayRoute, gatewayRoutes, labelOf, shapeOf } from "../stack/routes";

const OPEN = "NONE";
const isProtected = (auth: string): boolean => auth.split(" | ").every((each) => /^(required|role:)/.test(each));

function authorizerOf({ event, api }: GatewayRoute): string {
  const name = asFields(event.properties.Auth).Authorizer ?? asFields(api.Auth).DefaultAuthorizer ?? OPEN;
  return typeof name === "string" ? name : "";
}

/** Its fixes only ever add an authorizer or correct its name. */
export const authorizers: Check = {
  id: "authorizers",
  *run({ files, stack, code }) {
    const { source, blueprint } = stack;
    for (const route of gatewayRoutes(stack)) {
      const { fn, path } = route.event;
      const name = authorizerOf(route);
      const defined = Object.keys(asFields(asFields(route.api.Auth).Authorizers));
      const only = onlyOne(defined);
      const fix = only ? fixOf(`Use the authorizer ${only}`, source.set([...path, "Auth", "Authorizer"], only)) : undefined;
      const at = source.at([...path, "Auth", "Authorizer"]);
      const subject = `${fn.id}:${labelOf(route)}`;
      // A function may have routes of both kinds.
      const listed = blueprint?.cognito?.protected_routes?.map((key) => shapeOf({ method: key.split(" ")[0]!, path: key.split(" ")[1]! }));
      const isKnown =
        listed && blueprint!.api_gateway.routes.some((each) => each.method === route.method && each.gateway_path === route.path);
      const auth = isKnown ? (listed.includes(shapeOf(route)) ? "required" : "none") : stack.planned.get(fn)?.auth;
      if (name === "" || defined.some((each) => each.startsWith("Fn::"))) continue;

      if (![OPEN, "AWS_IAM", ...defined].includes(name) && !route.api.DefinitionBody && !route.api.DefinitionUri)
        yield error(subject, at, `${route.apiId} defines no authorizer ${name}, so the deploy would fail.`, fix);
      else if (auth && name !== OPEN && /\b(none|optional)\b/.test(auth))
        yield error(subject, at, `The blueprint lets anyone call ${labelOf(route)}, and the authorizer ${name} would turn them away.`);
      else if (auth && name === OPEN && isProtected(auth) && blueprint?.cognito)
        yield error(
          subject,
          at,
          `The blueprint requires sign-in for ${labelOf(route)}, and the route has no authorizer, so anyone could call it.`,
          fix,
        );
      else if (auth && name !== OPEN && !blueprint?.cognito) {
        const message = `The blueprint leaves sign-in to the app, so ${name} may refuse the app's own tokens for ${labelOf(route)}, and the catch-all passes requests round it.`;
        yield warning(subject, at, message);
      }
    }

    for (const { fn, generated } of blueprint?.cognito ? [] : code) {
      const { auth = "" } = stack.planned.get(fn) ?? {};
      const { own = [], served } = generated ?? {};
      const [first] = own;
      const isLoaded = first?.endpoints.every((name) => served?.endpoints?.includes(name) ?? true);
      if (
        !first ||
        !isLoaded ||
        !isProtected(auth) ||
        first.auth() !== "none" ||
        gatewayRoutes(stack, fn).some((route) => authorizerOf(route) !== OPEN)
      )
        continue;
      const message = `The blueprint requires sign-in for ${labelOf(first.rule)}, and no check of credentials was found on it, so anyone could call it.`;
      yield warning(`${fn.id}:code`, files.inCode(first.rule.site.file.path, first.rule.site.node), message);
    }
  },
};
