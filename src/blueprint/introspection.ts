/** A route that describes or calls the app's other routes needs their real handlers, which a slot only stands in for. */
import type { Analysis, Route } from "../analysis/analysis";
import { factsOf } from "../analysis/evaluate/facts";
import { textOf } from "../analysis/languages/syntax";

const DESCRIBES = /\bapp\.(router\.)?routes\b|\.view_functions\b|\bapp\.openapi\(/;
const CALLS = /\.(test_client|full_dispatch_request)\(|\.view_functions\[[^\]]*\]\(|\b(TestClient|ASGITransport)\(/;

export function useOfOtherRoutes({ app, requests }: Analysis, routes: Route[]): "calls" | "describes" | undefined {
  if (app.framework === "express") {
    // A route that changes `req.url` sends its request on to another.
    const own = routes.flatMap(({ rules }) => rules.flatMap(({ steps }) => steps.filter(({ mount }) => mount === undefined)));
    return factsOf(requests.factsOf(own), "external").some(({ callee }) => callee.path === "request.url=") ? "calls" : undefined;
  }
  const handlers = routes.flatMap(({ rules }) => rules.flatMap(({ steps }) => steps.filter(({ role }) => role === "handler")));
  const runs = (pattern: RegExp): boolean =>
    factsOf(requests.factsOf(handlers), "call").some(({ callee }) => pattern.test(textOf(callee.scope.file, callee.node)));
  return runs(CALLS) ? "calls" : runs(DESCRIBES) ? "describes" : undefined;
}
