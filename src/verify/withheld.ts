/** The routes that are sent nothing, because they would reach something that `verify` did not start. */
import { isSafeMethod } from "../../runtime/facade/match";
import type { Route } from "../analysis/analysis";
import { routeOf } from "./cases/replay";
import { onlyAllowed } from "./cases/suite";
import { effectsOf, outsideCalls, writes } from "./effects";
import type { Case } from "./types";

interface Permissions {
  url?: string;
  allowWrites?: boolean;
  allowExternal?: boolean;
}

export class Withheld {
  readonly reasons = new Map<Route, string>();

  constructor(
    private readonly routes: Route[],
    private readonly permissions: Permissions,
  ) {
    const { url, allowWrites, allowExternal } = permissions;
    for (const route of routes) {
      const [call] = allowExternal ? [] : outsideCalls(route.facts);
      const hasEffects = writes(route) || effectsOf(route.facts).some(({ kind }) => kind !== "read");
      if (call) this.reasons.set(route, `it calls ${call.target} (${call.file}:${call.line}); pass --allow-external to let it`);
      else if (url && !allowWrites && hasEffects)
        this.reasons.set(route, "it may write to the deployed stack; pass --allow-writes to let it");
    }
  }

  allowed(cases: Case[]): Case[] {
    const { url, allowWrites } = this.permissions;
    return onlyAllowed(cases, (step) => {
      const route = routeOf(this.routes, step);
      return route ? !this.reasons.has(route) : !url || Boolean(allowWrites) || isSafeMethod(step.method);
    });
  }

  /**
   * The monolith was refused a connection during the last of `sent`. The migration would not be, so the route must not run there.
   * Work in the background may be late, so a route that uses a package which we do not know is the first suspect.
   * False when no route is to blame.
   */
  blame(address: string, sent: Case[]): boolean {
    const routes = sent.map((step) => routeOf(this.routes, step));
    const route = routes.findLast((each) => each && effectsOf(each.facts).some(({ kind }) => kind === "unknown")) ?? routes.at(-1);
    if (route) this.reasons.set(route, `it connects to ${address}; pass --allow-external to let it`);
    return Boolean(route);
  }
}
