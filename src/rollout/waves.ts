/** The order of a rollout: the waves of `samshift boundaries`, with the user's edits. */
import { join } from "node:path";
import { type PlannedRoute, type State, stateOf } from "../../runtime/facade/state";
import type { Analysis, Route } from "../analysis/analysis";
import { EDITS_FILE, readEdits, routePlan } from "../boundaries";
import { SHARED } from "../boundaries/types";
import { listed } from "../boundaries/words";

export async function placesInWaves(
  analysis: Analysis,
): Promise<(route: Route) => Pick<PlannedRoute, "context" | "wave" | "isFirstSlice">> {
  const { contexts, waves, firstSlice } = routePlan(analysis, await readEdits(join(analysis.project.root, EDITS_FILE)));
  return (route) => {
    const context = contexts.get(route) ?? SHARED;
    return {
      context,
      wave: waves.find((wave) => wave.contexts.includes(context))?.number,
      isFirstSlice: context === firstSlice || undefined,
    };
  };
}

/** A route gets its first users once those of all earlier waves have theirs, or get them now. The first slice need not wait. */
export function waveBlockers(
  { key, wave = 0, isFirstSlice }: PlannedRoute,
  moving: PlannedRoute[],
  all: PlannedRoute[],
  state: State,
): string[] {
  if (isFirstSlice || stateOf(state, key).percent > 0) return [];
  const waiting = all.filter((other) => (other.wave ?? wave) < wave && !moving.includes(other) && stateOf(state, other.key).percent === 0);
  const names = listed(waiting.map((other) => other.key));
  return waiting.length > 0 ? [`it is in wave ${wave}, and earlier waves have not started: ${names}; or pass --out-of-order`] : [];
}
