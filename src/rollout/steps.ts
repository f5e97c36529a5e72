/** The steps of a rollout. Each is one change to the facade's state, made by a named person. */
import { setTimeout as sleep } from "node:timers/promises";
import {
  changed,
  isRepeatable,
  type PlannedRoute,
  rolledBack,
  type RouteState,
  type Side,
  type State,
  stateOf,
  withRoutes,
} from "../../runtime/facade/state";
import { UserError } from "../errors";
import { clearedCallsOf, currentReport, evidenceFor } from "./evidence";
import { type Facade, Refusal } from "./facade";
import { decide } from "./gate";
import { pairingBlockers } from "./pairing";
import { waveBlockers } from "./waves";

const REHEARSAL_LIMIT_MS = 15_000;
const MINUTE_MS = 60_000;

const keysOf = (routes: PlannedRoute[]): string[] => routes.map(({ key }) => key);

function refuseAny(routes: PlannedRoute[], blockersOf: (route: PlannedRoute) => string[]): void {
  const blockers = routes.flatMap((route) => blockersOf(route).map((blocker) => `${route.key}: ${blocker}`));
  if (blockers.length > 0) throw new Refusal(blockers);
}

/** Starts a new shadow run, with the tolerances as they are now. Changing them later changes nothing in this run. */
export function shadow(facade: Facade, routes: PlannedRoute[], by: string): Promise<State> {
  return facade.update(({ state }) => {
    refuseAny(routes, (route) => {
      if (stateOf(state, route.key).percent > 0) return ["it has users on the new side; roll it back first"];
      if (isRepeatable(route, clearedCallsOf(facade, route))) return [];
      return [`it is not run twice, as ${route.writes ? "it may write" : `clearedCalls does not clear ${route.externalCalls.join(", ")}`}`];
    });
    const stage = state.revision + 1;
    const start = ({ startedAt = new Date().toISOString() }: RouteState, key: string): Partial<RouteState> => ({
      mode: "shadow",
      stage,
      shadowStage: stage,
      startedAt,
      approvals: [],
      tolerances: facade.config.tolerances[key] ?? [],
      clearedCalls: clearedCallsOf(
        facade,
        routes.find((route) => route.key === key)!,
      ),
    });
    return withRoutes(state, keysOf(routes), start, by, "shadow");
  });
}

export function approve(facade: Facade, routes: PlannedRoute[], role: string, by: string): Promise<State> {
  const add = ({ approvals }: RouteState) => ({ approvals: [...approvals.filter((approval) => approval.role !== role), { role, by }] });
  return facade.update(({ state }) => withRoutes(state, keysOf(routes), add, by, `approved as ${role}`));
}

/** Moves the routes to their next stage, all or none. Nothing but this step, which a person runs, gives the new side users. */
export function promote(facade: Facade, routes: PlannedRoute[], by: string, { outOfOrder = false } = {}): Promise<State> {
  const { stages, gate, rollback: rule } = facade.config;
  const report = currentReport(facade);
  return facade.update((snapshot) => {
    const { state } = snapshot;
    const moving = routes.filter(({ key }) => stateOf(state, key).mode !== "new");
    if (moving.length === 0) return state;
    refuseAny(moving, (route) => [
      ...(report ? [] : ["`samshift verify` has no valid report for the project as it is now"]),
      ...(outOfOrder ? [] : waveBlockers(route, moving, facade.routes, state)),
      ...pairingBlockers(route, snapshot, facade.routes),
      ...decide(evidenceFor(route, snapshot, report), gate).blockers,
    ]);
    const now = new Date().toISOString();
    const next = ({ percent: before, startedAt = now }: RouteState): Partial<RouteState> => {
      const percent = stages.find((stage) => stage > before)!;
      return { percent, stage: state.revision + 1, startedAt, ...(percent === 100 ? { mode: "new", movedAt: now } : { mode: "canary" }) };
    };
    return { ...withRoutes(state, keysOf(moving), next, by, "promoted"), rollback: rule };
  });
}

/** Needs no evidence, and is never refused. */
export function rollback(facade: Facade, routes: PlannedRoute[], by: string): Promise<State> {
  return facade.update(({ state }) => {
    const moved = keysOf(routes).filter((key) => stateOf(state, key).mode !== "legacy");
    return moved.length > 0 ? rolledBack(state, moved, by, "rolled back") : state;
  });
}

/** Makes the change that a rollback makes, waits until the proxy goes by it, and puts the routes back. Gives the wait in ms. */
export async function rehearse(facade: Facade, routes: PlannedRoute[], by: string): Promise<number> {
  let before!: State;
  const start = Date.now();
  const { revision } = await facade.update(({ state, needsPerson }) => {
    refuseAny(routes, ({ key }) => (needsPerson && stateOf(state, key).percent > 0 ? ["only a person could put its users back"] : []));
    return withRoutes((before = state), keysOf(routes), () => ({ mode: "legacy", percent: 0 }), by, "rehearsing a rollback");
  });
  let isSeen = false;
  while (!(isSeen = (await facade.seenRevision()) >= revision) && Date.now() - start < REHEARSAL_LIMIT_MS) await sleep(250);
  const waited = Date.now() - start;
  const restore = ({ stage }: RouteState, key: string): Partial<RouteState> => {
    const { mode, percent, stage: earlier } = stateOf(before, key);
    // A real rollback in the meantime stands.
    return { ...(stage === earlier && { mode, percent }), rollbackRehearsed: isSeen };
  };
  await facade.update(({ state }) => withRoutes(state, keysOf(routes), restore, by, `the rehearsal ${isSeen ? "passed" : "failed"}`));
  if (!isSeen) throw new Refusal([`The proxy did not take up the rollback within ${REHEARSAL_LIMIT_MS / 1000} s.`]);
  return waited;
}

/** It takes effect at half past a minute, when no cron job is due, so that no run is made twice or lost. */
export function switchJob(facade: Facade, job: string, side: Side, by: string, now = Date.now()): Promise<State> {
  const stores = facade.jobs[job]?.stores;
  if (!stores)
    throw new UserError(`The app has no scheduled job named ${job}.`, `Its jobs: ${Object.keys(facade.jobs).join(", ") || "none"}.`);
  const since = Math.ceil((now - 25_000) / MINUTE_MS) * MINUTE_MS + MINUTE_MS / 2;
  return facade.update((snapshot) => {
    const { state } = snapshot;
    const current = state.jobs[job] ?? { side: "legacy", since: 0 };
    if (current.side === side) return state;
    const blockers = side === "new" ? pairingBlockers({ stores }, snapshot, facade.routes) : [];
    if (blockers.length > 0) throw new Refusal(blockers);
    // A switch that has not yet taken effect is simply withdrawn.
    const entry = { side, since: current.since > now ? 0 : since };
    return changed(state, { jobs: { ...state.jobs, [job]: entry } }, by, `${job} runs on the ${side} side`);
  });
}
