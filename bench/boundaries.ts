// Usage: tsx bench/boundaries.ts DIR... Times reading each app, and scoring it again after one class has moved.
import { basename } from "node:path";
import { boundariesOf, moveClass, NO_EDITS, rescore, study } from "../src/boundaries";
import { crossing } from "../src/boundaries/score";
import { table } from "../src/codegen/markdown";

async function timed<Result>(run: () => Result): Promise<[Awaited<Result>, string]> {
  const start = performance.now();
  const result = await run();
  return [result, `${(performance.now() - start).toFixed(0)} ms`];
}

async function main(): Promise<void> {
  const rows: string[][] = [];
  for (const folder of process.argv.slice(2)) {
    const [studied, reading] = await timed(() => study(folder));
    const [{ scores }, planning] = await timed(() => boundariesOf(studied));
    const [, moving] = await timed(() => rescore(studied, moveClass(NO_EDITS, studied.model.units[0]!, "elsewhere")));
    const { score } = scores[0]!;
    const { classes, granularity, mapped_classes: mapped } = score;
    rows.push([basename(folder), `${mapped}/${classes}`, String(granularity), crossing(score), reading, planning, moving]);
  }
  console.log(table(["App", "Classes in a context", "Contexts", "TVD", "Read", "Plan", "Score a move"], rows));
}

void main();
