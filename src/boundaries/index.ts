/** Service boundaries. `study` reads the code once; everything else is worked out from its result, without reading a file. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Analysis, AnalysisOptions, Route } from "../analysis/analysis";
import { readText } from "../analysis/project/files";
import { cluster } from "./clusters";
import { contextsOf, splitOf, type Study } from "./contexts";
import { applyEdits, NO_EDITS } from "./edits";
import { eventsOf } from "./events";
import { findingsOf } from "./findings";
import { distinct, type Model, ModelBuilder } from "./model";
import { planOf, wavesOf } from "./plan";
import { readCode } from "./read";
import { readScripts } from "./read/script";
import { type Mapping, pairsOf, scoreAll } from "./score";
import { type Boundaries, type BoundaryEdits, type Scored, SHARED, type Wave } from "./types";

export type { Mapping, Study };
export { confirmContext, moveClass, NO_EDITS, readEdits, renameContext } from "./edits";
export { EDITS_FILE } from "./types";

export async function study(folder: string, options: AnalysisOptions = {}): Promise<Study> {
  return studyOf(await readCode(folder, options), teamsIn(folder));
}

function studyOf(model: Model, teams: string[]): Study {
  const { contexts, owners } = cluster(model);
  return { model, pairs: pairsOf(model.dependencies), events: eventsOf(model), proposal: contexts, owners, teams };
}

/** The owners that CODEOWNERS gives a part of the code. */
function teamsIn(folder: string): string[] {
  const file = ["CODEOWNERS", ".github/CODEOWNERS", "docs/CODEOWNERS"].map((path) => join(folder, path)).find(existsSync);
  return distinct([...(file ? readText(file) : "").matchAll(/^\/?\w\S*[ \t]+(@\S+)/gm)].map(([, owner]) => owner!));
}

/** The scores and violations alone, the proposal's first. */
export function rescore({ model, pairs, proposal }: Study, edits = NO_EDITS, mappings: Mapping[] = []): Scored[] {
  const { assignment } = applyEdits(model.units, proposal, edits);
  return scoreAll([...assignment.keys()], pairs, [{ name: "proposal", assignment }, ...mappings]);
}

export function boundariesOf(studied: Study, edits = NO_EDITS, mappings: Mapping[] = []): Boundaries {
  const { model, events, proposal } = studied;
  const { assignment, notes } = applyEdits(model.units, proposal, edits);
  const split = splitOf(studied, assignment);
  const contexts = contextsOf(split, edits.confirmed ?? []);
  const findings = findingsOf(split);
  const waves = wavesOf(split, contexts);
  return {
    version: 1,
    classes: model.units,
    dependencies: model.dependencies,
    routes: model.routes,
    events,
    contexts,
    findings,
    waves,
    plan: planOf(split, contexts, waves, findings),
    scores: rescore(studied, edits, mappings),
    notes: [...model.notes, ...notes],
  };
}

export interface RoutePlan {
  /** Routes that belong to no domain are in `shared`. */
  contexts: Map<Route, string>;
  waves: Wave[];
  firstSlice?: string;
}

export function routePlan(analysis: Analysis, edits: BoundaryEdits = NO_EDITS): RoutePlan {
  const builder = new ModelBuilder();
  const handlers = readScripts(analysis, builder, ".");
  const studied = studyOf(builder.build(), []);
  const split = splitOf(studied, applyEdits(studied.model.units, studied.proposal, edits).assignment);
  const contexts = contextsOf(split, []);
  const waves = wavesOf(split, contexts);
  return {
    contexts: new Map([...handlers].map(([route, unit]) => [route, unit ? split.contextOf(unit.id) : SHARED])),
    waves,
    firstSlice: planOf(split, contexts, waves, []).first_slice?.name,
  };
}

export const routeContexts = (analysis: Analysis, edits?: BoundaryEdits): Map<Route, string> => routePlan(analysis, edits).contexts;
