import { existsSync } from "node:fs";
import { join } from "node:path";
import { readInput } from "../files";
import { checkOutput, writeOutput } from "../output/write";
import { json } from "../text";
import { boundariesOf, EDITS_FILE, readEdits, study } from ".";
import type { Study } from "./contexts";
import { exportsOf, mappingCsv } from "./exports";
import { mapByName, parseMapping } from "./mappings";
import type { Mapping } from "./score";
import type { Boundaries, BoundaryEdits } from "./types";

const CHECK_THE_PATH = "Check the path and run samshift again.";

export interface BoundariesOptions {
  out: string;
  entry?: string;
  /** CSV files to score. */
  mapping?: string[];
  /** Names of services, to map by name and score. */
  services?: string[];
  /** By default, the file in `out`, or else the one in the app's folder. */
  edits?: string;
  force?: boolean;
  /** Asks for one more mapping, with the edits that would adopt it. */
  consult?(studied: Study, edits: BoundaryEdits): Promise<{ mapping: Mapping; edits: BoundaryEdits } | undefined>;
}

export async function runBoundaries(folder: string, options: BoundariesOptions): Promise<Boundaries> {
  const { out, entry, mapping = [], services, force } = options;
  checkOutput(folder, out);
  const texts = mapping.map((file) => ({ file, text: readInput(file, CHECK_THE_PATH) }));
  if (options.edits) readInput(options.edits, CHECK_THE_PATH);
  const edits = await readEdits(options.edits ?? join(existsSync(join(out, EDITS_FILE)) ? out : folder, EDITS_FILE));
  const studied = await study(folder, { entry });
  const { units } = studied.model;
  const mappings = [
    ...texts.map(({ file, text }) => parseMapping(units, file, text)),
    ...(services ? [mapByName(units, "services", services)] : []),
  ];
  const advice = await options.consult?.(studied, edits);
  const boundaries = boundariesOf(studied, edits, advice ? [...mappings, advice.mapping] : mappings);
  const files = exportsOf(boundaries);
  if (advice) {
    const { name, assignment } = advice.mapping;
    files.set(`${name}.csv`, mappingCsv(assignment)).set(`${name}.edits.json`, json(advice.edits));
  }
  writeOutput(out, files, { force, isComplete: false, isApart: true });
  return boundaries;
}
