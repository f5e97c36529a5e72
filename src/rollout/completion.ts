/** Lists what still calls the old code. It changes and deletes nothing. */
import type { Snapshot } from "../../runtime/facade/control";
import { activityId } from "../../runtime/facade/figures";
import { OTHER_ROUTES } from "../../runtime/facade/proxy";
import { changed, type State, stateOf } from "../../runtime/facade/state";
import { UserError } from "../errors";
import { capabilityMapOf } from "../verify/map/capabilities";
import type { Capability, EntryPoint } from "../verify/map/types";
import { analyseFor, routesOnMonolith } from "../verify/routes";
import type { Facade } from "./facade";

export interface RemainingCaller extends Omit<EntryPoint, "calls"> {
  capabilities: string[];
  /** What the facade has seen of it. */
  evidence: string;
  nextStep: string;
}

/** Whatever its mode, such a route runs the old code. */
const PASSED_ON = {
  evidence: "the migration passes it on to the monolith",
  nextStep: "take it out of monolith_routes in blueprint.json, migrate and deploy again",
};

const timeOf = (at: number): string => new Date(at).toISOString();

/** The monolith is analysed again, as callers may have come or gone. */
const mapOf = async ({ app, project }: Facade) => capabilityMapOf(await analyseFor(app, project));
const isPlainRoute = ({ kind, name }: EntryPoint): boolean => kind === "route" && !name.endsWith("(pattern)");

/** Records that a person has moved or stopped a caller that the facade cannot switch. */
export async function retire(facade: Facade, caller: string, by: string): Promise<State> {
  const entries = (await mapOf(facade)).capabilities.flatMap(({ entry_points }) => entry_points);
  const known = [...new Set(entries.filter((entry) => !isPlainRoute(entry)).map(({ name }) => name))];
  if (!known.includes(caller))
    throw new UserError(`${caller} is no caller that can be retired.`, `These are: ${known.join(", ") || "none"}.`);
  return facade.update(({ state }) => {
    const change = { retired: { ...state.retired, [caller]: by }, retiredAt: { ...state.retiredAt, [caller]: Date.now() } };
    return changed(state, change, by, `${caller} no longer calls the old code`);
  });
}

/** Without `names`, every capability is checked. */
export async function checkCompletion(facade: Facade, names: string[] = []): Promise<RemainingCaller[]> {
  const { capabilities } = await mapOf(facade);
  const known = capabilities.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new UserError(`The app has no capability named ${unknown}.`, `It has: ${known.join(", ")}.`);
  return remainingCallers(
    capabilities.filter(({ name }) => names.length === 0 || names.includes(name)),
    await facade.read(),
    routesOnMonolith(facade.project),
  );
}

function remainingCallers(capabilities: Capability[], snapshot: Snapshot, passedOn: string[]): RemainingCaller[] {
  const remaining = new Map<string, RemainingCaller>();
  for (const { name: capability, entry_points } of capabilities) {
    for (const { calls: _calls, ...entry } of entry_points) {
      const finding = entry.kind === "route" && passedOn.includes(entry.name) ? PASSED_ON : findingFor(entry, snapshot);
      const key = `${entry.kind} ${entry.name} ${entry.file}:${entry.line}`;
      if (finding) remaining.set(key, { ...entry, ...finding, capabilities: [...(remaining.get(key)?.capabilities ?? []), capability] });
    }
  }
  return [...remaining.values()];
}

function findingFor(entry: EntryPoint, { state, figures }: Snapshot): Pick<RemainingCaller, "evidence" | "nextStep"> | undefined {
  const { kind, name } = entry;
  const isPattern = kind === "route" && !isPlainRoute(entry);
  const { legacyAt = 0, legacySkippedAt = 0 } = figures[activityId(isPattern ? OTHER_ROUTES : name)] ?? {};
  const lastRun = legacyAt ? `the old code last ran for it at ${timeOf(legacyAt)}` : "the facade has not seen the old code run for it";
  if (isPlainRoute(entry)) {
    const { mode } = stateOf(state, name);
    return mode === "new" ? undefined : { evidence: `it is in ${mode} mode; ${lastRun}`, nextStep: "promote it to new" };
  }
  const { side, since = 0 } = state.jobs[name] ?? {};
  if (kind === "job" && side !== "new")
    return { evidence: `its switch is on legacy; ${lastRun}`, nextStep: `samshift rollout job ${name} new` };
  if (kind === "job" && legacySkippedAt >= since) return undefined;

  const command = `samshift rollout retire ${JSON.stringify(name)}`;
  if (Object.hasOwn(state.retired, name)) {
    // A pattern's figures are those of every request that matches no route.
    if (isPattern || legacyAt <= (state.retiredAt?.[name] ?? Infinity)) return undefined;
    return { evidence: `${lastRun}, after ${state.retired[name]} retired it`, nextStep: `stop it, then run ${command}` };
  }
  if (kind === "job") {
    return {
      evidence: `its switch is on new, but the monolith has not yet been seen to skip a run; ${lastRun}`,
      nextStep: `add the job guard to the monolith and wait for the next run, or stop the job there and run ${command}`,
    };
  }
  const hint = isPattern || legacyAt ? "" : ", and sees that only if it notes its runs with the guard in for-the-monolith/";
  return { evidence: lastRun + hint, nextStep: `move or stop it, then run ${command}` };
}
