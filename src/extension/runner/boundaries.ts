import { exportsOf } from "../../boundaries/exports";
import { checkOutput, writeOutput } from "../../output/write";
import { boundariesFor, type Reading } from "../worker/boundaries";
import type { Link } from "../worker/protocol";

/** Writes what `samshift boundaries` does. */
export async function exportBoundaries({ reading, out }: { reading: Reading; out: string }, { progress }: Link): Promise<void> {
  checkOutput(reading.folder, out);
  writeOutput(out, exportsOf(await boundariesFor(reading, progress)), { isComplete: false, isApart: true });
}
