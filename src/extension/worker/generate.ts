import { createHash } from "node:crypto";
import { join } from "node:path";
import { type Change, changesTo, contentsOf, type Resolution } from "../../output/changes";
import { BLUEPRINT } from "../../output/paths";
import { isText } from "../../output/record";
import { checkOutput, writeOutput } from "../../output/write";
import { conflictsIn, type Hunk } from "./hunks";
import { compileInput, type Input } from "./plan";
import type { Progress } from "./protocol";

export interface PreviewedFile extends Pick<Change, "path" | "kind"> {
  before: string;
  after: string;
  /** Only for a conflict in text. */
  hunks?: Hunk[];
  /** The new project has no such file. */
  isDropped: boolean;
}

export interface Preview {
  /** Changes with either side of any file. */
  digest: string;
  files: PreviewedFile[];
}

export interface Approval {
  digest: string;
  resolutions: ReadonlyMap<string, Resolution>;
}

/** Writes the project if that touches no existing file, or is exactly what the user approved. Otherwise returns a preview. */
export async function generate(input: Input & { out: string; approval?: Approval }, progress: Progress): Promise<Preview | undefined> {
  const { folder, out, approval } = input;
  checkOutput(folder, out);
  const { files } = await compileInput(input, "migrate", progress);
  const options = { merged: input.blueprint?.file === join(out, BLUEPRINT) ? [BLUEPRINT] : [], isComplete: true };
  const changes = changesTo(out, contentsOf(files), options);
  const digest = digestOf(changes);
  if (digest !== approval?.digest && changes.some(({ kind }) => kind !== "added" && kind !== "kept"))
    return { digest, files: changes.map(previewOf) };
  progress("Writing the project");
  writeOutput(out, files, { ...options, resolutions: approval?.resolutions });
  return undefined;
}

function digestOf(changes: Change[]): string {
  const hash = createHash("sha256");
  for (const { path, current, next } of changes)
    hash
      .update(`${path}\0${current?.length}\0`)
      .update(current ?? "")
      .update(next ?? "");
  return hash.digest("hex");
}

function previewOf({ path, kind, current, next, marked }: Change): PreviewedFile {
  const show = (bytes?: Buffer): string => (!bytes || isText(bytes) ? new TextDecoder().decode(bytes) : `${bytes.length} bytes`);
  const hunks = marked && conflictsIn(show(marked));
  return { path, kind, before: show(current), after: show(next), hunks, isDropped: !next };
}
