import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../analysis/project/files";
import * as boundaries from "../../boundaries";
import { parseMapping } from "../../boundaries/mappings";
import { type Boundaries, type BoundaryEdits, EDITS_FILE, type Unit, type Violation } from "../../boundaries/types";
import { json } from "../../text";
import type { BoundariesState } from "../panel/boundaries";
import type { TextChange } from "../text";
import type { App, Progress } from "./protocol";

/** Another decomposition to score: the text of a CSV file, or what Claude proposed and the edits that adopt it. */
export type Rival = { name: string; text: string } | (boundaries.Mapping & { edits: BoundaryEdits; summary: string });

export interface Reading extends App {
  /** Tells one reading of the code from the next. */
  id: string;
  unsaved: ReadonlyMap<string, string>;
  rivals: Rival[];
}

export interface Proposed extends Omit<BoundariesState, "label"> {
  violations: Violation[];
}

export type BoundaryEdit =
  | { type: "rename"; name: string; to: string }
  | { type: "confirm"; name: string; isConfirmed: boolean }
  | { type: "move"; unit: Unit; to: string }
  | { type: "adopt"; edits: BoundaryEdits };

/** Kept so that an edit is scored without reading the code. Cancelling any request ends the thread, and this with it. */
let last: { id: string; studied: boundaries.Study } | undefined;

export async function boundariesFor({ id, folder, entry, unsaved, rivals }: Reading, progress: Progress): Promise<Boundaries> {
  const edits = await boundaries.readEdits(join(folder, EDITS_FILE));
  if (last?.id !== id) {
    progress("Analysing the code");
    last = { id, studied: await boundaries.study(folder, { entry, unsaved }) };
  }
  const { units } = last.studied.model;
  const mappings = rivals.map((rival) => ("text" in rival ? parseMapping(units, rival.name, rival.text) : rival));
  return boundaries.boundariesOf(last.studied, edits, mappings);
}

export async function scoreBoundaries(reading: Reading, progress: Progress): Promise<Proposed> {
  const { classes, contexts, findings, waves, plan, notes, scores } = await boundariesFor(reading, progress);
  const shown = scores.map(({ name, score, normalised, ambiguous, unknown }, index) => {
    const rival = reading.rivals[index - 1];
    const claude = rival && "summary" in rival ? { summary: rival.summary, services: [...new Set(rival.assignment.values())] } : undefined;
    return { name, score, common: normalised?.score, ambiguous, unknown, claude };
  });
  return { classes, contexts, findings, waves, plan, notes, scores: shown, violations: scores[0]!.violations };
}

/** What an edit would do to the file of edits. */
export async function changeOfBoundaries({ folder, edit }: { folder: string; edit: BoundaryEdit }): Promise<TextChange> {
  const path = join(folder, EDITS_FILE);
  const after = json(withEdit(await boundaries.readEdits(path), edit));
  return { path, before: existsSync(path) ? readText(path) : undefined, after };
}

function withEdit(edits: BoundaryEdits, edit: BoundaryEdit): BoundaryEdits {
  switch (edit.type) {
    case "rename":
      return boundaries.renameContext(edits, edit.name, edit.to);
    case "move":
      return boundaries.moveClass(edits, edit.unit, edit.to);
    case "confirm":
      return boundaries.confirmContext(edits, edit.name, edit.isConfirmed);
    case "adopt":
      return edit.edits;
  }
}
