import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { findRoute } from "../../runtime/facade/match";
import { type Analysis, analyse, type Route } from "../analysis/analysis";
import { compareText } from "../compare";
import { UserError } from "../errors";
import { parseJson } from "../local/http";
import { BLUEPRINT } from "../output/paths";
import { asFields, asList, type Fields } from "../sam/values";

function blueprintOf(out: string): Fields {
  const file = join(out, BLUEPRINT);
  return asFields(existsSync(file) ? parseJson(readFileSync(file)) : {});
}

/** The keys of the routes that the migration passes on to the monolith. */
export const routesOnMonolith = (out: string): string[] =>
  asList(blueprintOf(out).monolith_routes)
    .map(asFields)
    .map(({ method, path }) => `${String(method)} ${String(path)}`);

/** With Cognito, the monolith's sign-in routes are gone and its tokens are refused, so the two sides cannot agree. */
export function checkComparable(out: string): void {
  if (!blueprintOf(out).cognito) return;
  throw new UserError(
    "This project signs in with Cognito and the monolith does not, so the two cannot be compared or share traffic.",
    "Do this with a project made with `--auth keep`, and move sign-in afterwards.",
  );
}

/** The app as `migrate` saw it, with its routes in the order in which to match a request. */
export async function analyseFor(dir: string, out: string): Promise<Analysis> {
  checkComparable(out);
  const { entry } = blueprintOf(out);
  const analysis = await analyse(dir, { entry: typeof entry === "string" ? entry : undefined });
  return { ...analysis, routes: inMatchOrder(analysis) };
}

/** Werkzeug tries a fixed segment before a variable, and that before a variable that takes the rest of the path. */
const weightsOf = ({ path }: Route): string =>
  path.replace(/[^/]+/g, (part) => (part.includes("+}") ? "2" : part.includes("{") ? "1" : "0"));

/** `/items/{id}` leaves `/items/new` to a later route in Flask, and elsewhere if it has a converter or can pass a request on. */
function inMatchOrder({ app, routes, requests }: Analysis): Route[] {
  if (app.framework === "flask") return routes.toSorted((a, b) => compareText(weightsOf(a), weightsOf(b)));
  const firm = routes.filter(
    ({ path, rules }) => !path.includes("{") || !rules.some((rule) => rule.isConstrained || requests.fallsThrough(rule)),
  );
  const isExact = (route: Route) => !route.path.includes("{") && findRoute(firm, route.method, route.path) === route;
  return [...routes.filter(isExact), ...routes.filter((route) => !isExact(route))];
}
