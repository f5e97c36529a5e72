import { covers, segmentsOf } from "../../analysis/frameworks/paths";
import type { Blueprint, LambdaFunction } from "../../blueprint/types";
import type { Resource } from "../../sam/template";
import { PathIndex } from "../../blueprint/path-index";
import { groupBy, memoized } from "../../collections";
import type { AppRule } from "../code/generated";
import { type Check, type Context, error, fixOf, onlyOne, type Problem, warning } from "../check";
import type { Fix } from "../finding";
import { DEFAULT_ROUTE, type GatewayRoute, gatewayRoutes, labelOf, type Route, shapeOf } from "../stack/routes";
import { propertyPath, type Stack } from "../stack/stack";

export const routes: Check = {
  id: "routes",
  *run(context) {
    const { stack } = context;
    const all = gatewayRoutes(stack);
    const unconditional = all.filter(({ event }) => !event.fn.condition);
    for (const [key, [first, second]] of groupBy(unconditional, ({ apiId, method, path }) => `${apiId}:${method} ${path}`)) {
      if (!second || second.event.fn === first.event.fn) continue;
      const message = `${first.event.fn.id} already has ${labelOf(first)}, and SAM refuses a route that is defined twice.`;
      yield error(`twice:${key}`, stack.source.at([...second.event.path, "Path"]), message);
    }
    for (const [fn, planned] of stack.planned) yield* againstBlueprint(context, fn, planned, all);
    yield* againstApp(context, all);
  },
};

/** Undefined for the functions whose routes the blueprint does not list. */
function plannedRoutes({ api_gateway: api, monolith_routes: proxied }: Blueprint, { trigger }: LambdaFunction): Route[] | undefined {
  if (trigger.type === "catch-all") return [{ method: "ANY", path: DEFAULT_ROUTE }];
  const listed = trigger.type === "http" ? trigger.routes : trigger.type === "proxy" ? proxied : undefined;
  return listed?.flatMap(({ method, path, pattern }) => {
    const { gateway_path: gatewayPath } =
      api.routes.find((route) => route.method === method && route.path === path && route.pattern === pattern) ?? {};
    return gatewayPath ? [{ method, path: gatewayPath }] : [];
  });
}

const indexOf = memoized((rules: AppRule[]) => {
  const index = new PathIndex<AppRule>();
  for (const each of rules) index.add(segmentsOf(each.rule.path), each);
  return index;
});

/** Whether the function's app has a rule for the route; undefined when the app is not known. */
function isInApp({ code }: Context, fn: Resource, route: Route): boolean | undefined {
  const rules = code.find((each) => each.fn === fn)?.generated?.rules;
  if (!rules) return undefined;
  return indexOf(rules)
    .overlapping(segmentsOf(route.path))
    .some(({ rule }) => {
      const takesMethod = [route.method, "ANY", route.method === "HEAD" && "GET"].includes(rule.method) || route.method === "ANY";
      const isOpenEnded = rule.isUnresolved || rule.isPattern;
      return (
        takesMethod &&
        (isOpenEnded
          ? covers(segmentsOf(rule.path), segmentsOf(route.path))
          : shapeOf({ ...rule, method: route.method }) === shapeOf(route))
      );
    });
}

function* againstBlueprint(context: Context, fn: Resource, planned: LambdaFunction, all: GatewayRoute[]): Iterable<Problem> {
  const { stack } = context;
  const wanted = plannedRoutes(stack.blueprint!, planned);
  if (!wanted) return;
  const written = all.filter(({ event }) => event.fn === fn);
  const isAmong = (list: Route[]) => (route: Route) => list.some((other) => shapeOf(other) === shapeOf(route));
  const extra = written.filter((route) => !isAmong(wanted)(route));
  const lacking = wanted.filter((route) => !isAmong(written)(route));
  const slip = lacking.length === 1 ? onlyOne(extra) : undefined;

  for (const route of lacking) {
    const subject = `${fn.id}:${labelOf(route)}`;
    const at = slip
      ? stack.source.at([...slip.event.path, slip.method === route.method ? "Path" : "Method"])
      : stack.source.atKey(propertyPath(fn, "Events"));
    const message = `The blueprint gives ${labelOf(route)} to ${fn.id}, and the template ${slip ? `has ${labelOf(slip)}` : "does not"}`;
    if (route.path !== DEFAULT_ROUTE && planned.trigger.type === "http" && isInApp(context, fn, route) === false)
      yield warning(subject, at, `${message}. The app no longer has that route either, so the blueprint is out of date.`);
    else
      yield error(
        subject,
        at,
        `${message}, so the API would not send it those requests.`,
        isAmong(all)(route) ? undefined : routeFix(stack, fn, route, slip, all),
      );
  }
  for (const route of slip ? [] : extra) {
    const message = `The blueprint does not give ${labelOf(route)} to ${fn.id}, so a new migration would drop it.`;
    yield warning(`${fn.id}:${labelOf(route)}`, stack.source.at([...route.event.path, "Path"]), message);
  }
}

function routeFix(stack: Stack, fn: Resource, route: Route, slip: GatewayRoute | undefined, all: GatewayRoute[]): Fix | undefined {
  const { source } = stack;
  const title = `Route ${labelOf(route)} to ${fn.id}`;
  if (slip) {
    const changes = [slip.method !== route.method && ["Method", route.method], slip.path !== route.path && ["Path", route.path]];
    return fixOf(title, ...changes.flatMap((change) => (change ? [source.set([...slip.event.path, change[0]!], change[1])] : [])));
  }
  const api = onlyOne(stack.ofType("AWS::Serverless::HttpApi"));
  // A new event would have no authorizer, which is only known to be right when the API has none.
  if (!api || all.some((other) => other.api.Auth)) return undefined;
  const isDefault = route.path === DEFAULT_ROUTE;
  const properties = { ApiId: { Ref: api.id }, ...(!isDefault && { Method: route.method, Path: route.path }) };
  let name = isDefault ? "Default" : "Http";
  for (let count = 2; source.has(propertyPath(fn, "Events", name)); count++) name = `Http${count}`;
  return fixOf(title, source.set(propertyPath(fn, "Events", name), { Type: "HttpApi", Properties: properties }));
}

function* againstApp(context: Context, all: GatewayRoute[]): Iterable<Problem> {
  const { stack, code } = context;
  for (const route of all.filter(({ path }) => path !== DEFAULT_ROUTE)) {
    const { fn, path } = route.event;
    const { generated } = code.find((each) => each.fn === fn) ?? {};
    const isDescription = stack.planned.get(fn)?.trigger.type === "description" || generated?.served.endpoints === undefined;
    if (generated?.served.kind !== "http" || isDescription || isInApp(context, fn, route) !== false) continue;
    yield error(
      `app:${labelOf(route)}`,
      stack.source.at([...path, "Path"]),
      `The app has no rule for ${labelOf(route)}, so ${fn.id} would answer 404 or 405.`,
    );
  }
}
