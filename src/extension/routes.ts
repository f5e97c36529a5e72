/** Reading a blueprint's routes and blockers, for the extension and the webview alike. */
import { BLOCKER_OF } from "../blueprint/state-kinds";
import type { Blocker, Blueprint, LambdaFunction, ManagedState, RouteRef } from "../blueprint/types";

export const routesOf = ({ trigger }: LambdaFunction): RouteRef[] => (trigger.type === "http" ? trigger.routes : []);

export const routeLabel = ({ method, path, pattern }: RouteRef): string => `${method} ${path}${pattern ? " (pattern)" : ""}`;

export const isAmong = (routes: RouteRef[], route: RouteRef): boolean =>
  routes.some(({ method, path, pattern }) => path === route.path && method === route.method && !pattern === !route.pattern);

export const refOf = ({ method, path, pattern }: RouteRef): RouteRef => ({ method, path, pattern });

export const routesBlockedBy = ({ api_gateway: api }: Blueprint, blocker: Blocker): RouteRef[] =>
  api.routes.filter((route) => blocker.routes.includes(routeLabel(route))).map(refOf);

const OFFER = "Enable it under managed_state in blueprint.json. Or: ";

/** The managed service that would settle a blocker, if there is one, and the other ways out. */
export function waysOutOf(
  { managed_state: states = [] }: Blueprint,
  { kind, way_out: wayOut }: Blocker,
): { state?: ManagedState; otherwise: string } {
  const state = wayOut.startsWith(OFFER) ? states.find((each) => BLOCKER_OF[each.kind] === kind) : undefined;
  return { state, otherwise: state ? wayOut.slice(OFFER.length) : wayOut };
}
