/** The editor plans again after each edit to the blueprint, which leaves the app as it was. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { analyse, type Analysis, type AnalysisOptions } from "./analysis";
import { listFiles } from "./project/files";

/** `entries` are the choices of entry that lead to the analysis: the one that was made, and the file that it found. */
let last: { stamp: string; entries: (string | undefined)[]; analysis: Analysis } | undefined;

/** The last analysis, unless a file of the app has changed since. */
export async function analyseIfChanged(folder: string, options: AnalysisOptions): Promise<Analysis> {
  const { entry, unsaved } = options;
  const versionOf = (path: string): unknown => unsaved?.get(path) ?? statSync(join(folder, path), { throwIfNoEntry: false })?.ctimeMs;
  const stamp = JSON.stringify([folder, listFiles(folder).map((path) => [path, versionOf(path)])]);
  if (last?.stamp === stamp && last.entries.includes(entry)) return last.analysis;
  // Two analyses of a large app need not be in memory at once.
  last = undefined;
  const analysis = await analyse(folder, options);
  last = { stamp, entries: entry === undefined ? [undefined, analysis.entry.file] : [entry], analysis };
  return analysis;
}
