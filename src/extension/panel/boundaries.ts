/** What the Boundaries view shows, and what it may ask for. */
import * as v from "valibot";
import type { Boundaries, Score, Scored } from "../../boundaries/types";

export const BOUNDARY_MESSAGES = [
  v.object({ type: v.literal("findBoundariesAgain") }),
  v.object({ type: v.literal("closeBoundaries") }),
  v.object({ type: v.literal("showViolations") }),
  v.object({ type: v.literal("openBoundarySource"), file: v.string(), line: v.pipe(v.number(), v.integer(), v.minValue(1)) }),
  v.object({ type: v.literal("renameContext"), name: v.string() }),
  v.object({ type: v.literal("confirmContext"), name: v.string(), isConfirmed: v.boolean() }),
  v.object({ type: v.literal("moveClass"), id: v.string() }),
  v.object({ type: v.literal("compareBoundaries") }),
  v.object({ type: v.literal("dropMapping"), name: v.string() }),
  v.object({ type: v.literal("adoptMapping"), name: v.string() }),
  v.object({ type: v.literal("exportBoundaries") }),
] as const;

export interface ShownScore extends Pick<Scored, "name" | "score" | "ambiguous" | "unknown"> {
  /** Over the classes that every mapping puts in a service, when there are several. */
  common?: Score;
  claude?: { summary: string; services: string[] };
}

export interface BoundariesState extends Pick<Boundaries, "classes" | "contexts" | "findings" | "waves" | "notes"> {
  /** The folder, as the Explorer names it. */
  label: string;
  /** The proposal's comes first. */
  scores: ShownScore[];
  plan: Pick<Boundaries["plan"], "consolidate_first" | "first_slice" | "pattern" | "strategy">;
}
