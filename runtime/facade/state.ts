/** The facade's whole configuration: one item in its table, so that any change is one write and no deploy. */
import type { RoutePattern } from "./match";

export type Mode = "legacy" | "shadow" | "canary" | "new";
export type Side = "legacy" | "new";

/** What was known of the app when the facade was generated. */
export interface Plan {
  /** In the order in which the app tries them. */
  routes: PlannedRoute[];
  /** The scheduled ones, by name. */
  jobs: Record<string, { stores: string[] }>;
}

export interface PlannedRoute extends RoutePattern {
  /** `METHOD /path`. */
  key: string;
  writes: boolean;
  /** The services that it calls, and the packages that may call one. */
  externalCalls: string[];
  stores: string[];
  needsCredentials: boolean;
  /** How long the new side gets. */
  timeoutMs: number;
  /** Its bounded context, and the wave in which that moves. */
  context?: string;
  wave?: number;
  isFirstSlice?: boolean;
}

export interface Tolerance {
  /** Such as `body.items.*.score`. */
  field: string;
  /** How far a number may be off. Without it, the field may hold anything. */
  within?: number;
  /** @minLength 1 */
  approvedBy: string;
}

export interface RouteState {
  mode: Mode;
  /** The share of users on the new side. */
  percent: number;
  /** Names the figures of this stage. Each change of stage starts new ones. */
  stage: number;
  /** The stage whose shadow figures the gate reads. */
  shadowStage?: number;
  /** Fixed when the shadow run starts. */
  tolerances: Tolerance[];
  /** External calls that a person has cleared to be made twice. */
  clearedCalls: string[];
  approvals: { role: string; by: string }[];
  rollbackRehearsed: boolean;
  rollbacks: number;
  /** ISO times: when it first left legacy, and when it became new. */
  startedAt?: string;
  movedAt?: string;
}

export interface RollbackRule {
  /**
   * Fewer failures than this in five minutes never roll back.
   * @minimum 1
   */
  minErrors: number;
  /**
   * How far the new side's share of failures may be above the legacy side's.
   * @minimum 0
   * @maximum 1
   */
  maxErrorRateRise: number;
}

export interface State {
  version: 1;
  revision: number;
  routes: Record<string, RouteState>;
  /** Runs that are due from `since` on are that side's, and earlier ones the other's. */
  jobs: Record<string, { side: Side; since: number }>;
  /** Callers of the old code that a person has stopped, with that person's name. */
  retired: Record<string, string>;
  /** When that was. A later run undoes it. */
  retiredAt?: Record<string, number>;
  /** What the two sides at `urls` were last shown to share. */
  pairing?: { urls: string[]; stores: string[]; credentials: boolean };
  rollback: RollbackRule;
  history: { at: string; by: string; what: string }[];
}

export const DEFAULT_ROLLBACK: RollbackRule = { minErrors: 5, maxErrorRateRise: 0.02 };
const MAX_HISTORY = 200;

export const initialState = (): State => ({
  version: 1,
  revision: 0,
  routes: {},
  jobs: {},
  retired: {},
  rollback: DEFAULT_ROLLBACK,
  history: [],
});

export function stateOf({ routes }: State, key: string): RouteState {
  return (
    routes[key] ?? {
      mode: "legacy",
      percent: 0,
      stage: 0,
      tolerances: [],
      clearedCalls: [],
      approvals: [],
      rollbackRehearsed: false,
      rollbacks: 0,
    }
  );
}

/** Whether running a request on both sides is harmless. */
export const isRepeatable = ({ writes, externalCalls }: PlannedRoute, clearedCalls: string[]): boolean =>
  !writes && externalCalls.every((call) => clearedCalls.includes(call));

export function changed(state: State, change: Partial<State>, by: string, what: string): State {
  const history = [...state.history, { at: new Date().toISOString(), by, what }].slice(-MAX_HISTORY);
  return { ...state, ...change, revision: state.revision + 1, history };
}

export function withRoutes(
  state: State,
  keys: string[],
  change: (route: RouteState, key: string) => Partial<RouteState>,
  by: string,
  what: string,
): State {
  const routes = keys.map((key) => [key, { ...stateOf(state, key), ...change(stateOf(state, key), key) }]);
  return changed(
    state,
    { routes: { ...state.routes, ...Object.fromEntries(routes) } },
    by,
    `${keys.length === 1 ? keys[0] : `${keys.length} routes`}: ${what}`,
  );
}

/** Approvals and shadow figures were for the code that failed, so they go too. */
export function rolledBack(state: State, keys: string[], by: string, why: string): State {
  const reset = {
    mode: "legacy" as const,
    percent: 0,
    stage: state.revision + 1,
    shadowStage: undefined,
    approvals: [],
    movedAt: undefined,
  };
  return withRoutes(state, keys, ({ rollbacks }) => ({ ...reset, rollbacks: rollbacks + 1 }), by, why);
}

/** It depends on when the run was due and not on when a side asks, so both get the same answer across a switch. */
export function sideOfJob({ jobs }: State, job: string, dueAt: number): Side {
  const { side, since } = jobs[job] ?? { side: "legacy", since: 0 };
  return dueAt >= since ? side : side === "new" ? "legacy" : "new";
}
