import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Content } from "../codegen/sources";
import { UserError } from "../errors";
import { save } from "../files";
import { readRecord } from "../output/record";
import { writeOutput } from "../output/write";
import { clearJournal } from "./claude/journal";
import { RECORD_FILES } from "./staging";
import type { Proposal } from "./types";

export function checkFresh(out: string, { changes }: Proposal): void {
  const textOf = (path: string) => (existsSync(join(out, path)) ? readFileSync(join(out, path), "utf8") : undefined);
  const stale = changes.find(({ path, before }) => textOf(path) !== before);
  if (stale) throw new UserError(`Nothing was written, because ${stale.path} changed while Claude worked.`, "Run it again.");
}

/** Writes all of the changes or none. A later migration treats the agents' work as it treats the user's own edits. */
export function applyProposal(out: string, proposal: Proposal): void {
  const { changes, record } = proposal;
  if (changes.length === 0) return;
  checkFresh(out, proposal);

  const files = new Map<string, Content>();
  for (const path of Object.keys(readRecord(out).files)) if (existsSync(join(out, path))) files.set(path, { copyOf: join(out, path) });
  for (const { path, after } of changes) {
    if (after === undefined) files.delete(path);
    else files.set(path, after);
  }
  writeOutput(out, files, { force: true, isComplete: true });
  // These say which of the changes are the compiler's.
  for (const path of RECORD_FILES) if (record[path]) save(join(out, path), Buffer.from(record[path], "base64"));
  clearJournal(out);
}
