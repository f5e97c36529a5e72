/** The user's changes to the proposal. They are kept apart from it, so that they still apply after the code has changed. */
import { existsSync } from "node:fs";
import schema from "../../schemas/boundary_edits.schema.json";
import { UserError } from "../errors";
import { kebab } from "../names";
import { distinct } from "./model";
import type { Assignment } from "./score";
import { type BoundaryEdits, EDITS_FILE, SHARED, type Unit } from "./types";

export const NO_EDITS: BoundaryEdits = { version: 1 };

/** A context's name becomes a function's, so it has the same form. */
function contextName(text: string): string {
  const name = kebab(text);
  if (!/^[a-z]/.test(name)) throw new UserError(`"${text}" cannot name a context.`, "Start the name with a Latin letter.");
  return name;
}

export function moveClass(edits: BoundaryEdits, unit: Unit, context: string): BoundaryEdits {
  return withMoves(edits, [[unit, context]]);
}

function withMoves(edits: BoundaryEdits, moves: [Unit, string][]): BoundaryEdits {
  const ids = new Set(moves.map(([{ id }]) => id));
  const others = Object.entries(edits.moves ?? {}).filter(([name]) => !ids.has(name));
  return { ...edits, moves: Object.fromEntries([...others, ...moves.map(([unit, context]) => [unit.qualified, contextName(context)])]) };
}

/** `from` is the name that the user sees. Taking another context's name merges the two. */
export const renameContext = (edits: BoundaryEdits, from: string, to: string): BoundaryEdits => renameContexts(edits, [[from, to]]);

/** All at once, so that two contexts can swap their names. */
export function renameContexts(edits: BoundaryEdits, changes: [from: string, to: string][]): BoundaryEdits {
  const names = new Map(changes.map(([from, to]) => [from, contextName(to)]));
  if (names.has(SHARED)) throw new UserError("Shared infrastructure cannot be renamed.", "Move its classes to a context instead.");
  const follow = (context: string): string => names.get(context) ?? context;
  const followAll = (record: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(record).map(([key, context]) => [key, follow(context)]));
  return {
    ...edits,
    renames: { ...Object.fromEntries(names), ...followAll(edits.renames) },
    moves: followAll(edits.moves),
    confirmed: distinct((edits.confirmed ?? []).map(follow)),
  };
}

export function confirmContext(edits: BoundaryEdits, context: string, isConfirmed = true): BoundaryEdits {
  const others = (edits.confirmed ?? []).filter((name) => name !== context);
  return { ...edits, confirmed: distinct(isConfirmed ? [...others, context] : others) };
}

/** The edits, with a move for each class that `wanted` places elsewhere. */
export function editsFor(units: Unit[], proposal: Assignment, edits: BoundaryEdits, wanted: Assignment): BoundaryEdits {
  const { assignment } = applyEdits(units, proposal, edits);
  const moved = units.filter(({ id }) => wanted.has(id) && wanted.get(id) !== assignment.get(id));
  return withMoves(
    edits,
    moved.map((unit) => [unit, wanted.get(unit.id)!]),
  );
}

export function applyEdits(units: Unit[], proposal: Assignment, edits: BoundaryEdits): { assignment: Assignment; notes: string[] } {
  const renames = new Map(Object.entries(edits.renames ?? {}));
  const assignment = new Map([...proposal].map(([id, context]) => [id, contextName(renames.get(context) ?? context)]));
  const notes: string[] = [];
  const byName = new Map(units.flatMap((unit) => [unit.id, unit.qualified].map((name) => [name, unit] as const)));
  for (const [name, context] of Object.entries(edits.moves ?? {})) {
    const unit = byName.get(name);
    if (unit) assignment.set(unit.id, contextName(context));
    else notes.push(`${EDITS_FILE} moves ${name}, which is not a class of the app.`);
  }
  const known = new Set([...proposal.values(), ...assignment.values()]);
  for (const [from, to] of renames)
    if (!known.has(from) && !known.has(kebab(to))) notes.push(`${EDITS_FILE} renames ${from}, which is not a proposed context.`);
  return { assignment, notes };
}

export async function readEdits(file: string): Promise<BoundaryEdits> {
  if (!existsSync(file)) return NO_EDITS;
  const { readChecked } = await import("../json-files");
  return readChecked(file, schema, "Correct it, or remove it to go back to the proposal.");
}
