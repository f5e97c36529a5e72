/** The copy of the project that the agents change. It is kept in memory, and put in a temporary folder for the checks. */
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Files } from "../codegen/sources";
import { compareText } from "../compare";
import { VERIFICATION_FOLDER } from "../local/sources";
import { BLUEPRINT, RECORD } from "../output/paths";
import { BASE, hashOf, readRecord } from "../output/record";
import { writeOutput } from "../output/write";
import type { FileChange } from "./types";

export const RECORD_FILES = [RECORD, BASE];
const NOT_COPIED = /^(node_modules|\.aws-sam|\.git|\.venv|venv|__pycache__|\.\w+_cache|\.env(\..*)?)$/;

export type Contents = ReadonlyMap<string, Buffer>;

export class Staging {
  readonly original: Contents;
  readonly contents: Map<string, Buffer>;
  private readonly folder = mkdtempSync(join(tmpdir(), "samshift-claude-"));
  private onDisk: string[] = [];

  constructor(out: string) {
    this.original = new Map(filesIn(out).map((path) => [path, readFileSync(join(out, path))]));
    this.contents = new Map(this.original);
  }

  text(path: string): string | undefined {
    return this.contents.get(path)?.toString();
  }

  write(path: string, text: string): void {
    this.contents.set(path, Buffer.from(text));
  }

  /** Whether the file is other than the compiler last drafted it. */
  isEdited(path: string): boolean {
    return readRecord(this.checkOut()).files[path] !== hashOf(this.contents.get(path)!);
  }

  /** Gives a folder with exactly these contents, whatever a build or a replay did to it. */
  checkOut(contents: Contents = this.contents): string {
    for (const path of this.onDisk) if (!contents.has(path)) rmSync(join(this.folder, path), { force: true });
    for (const [path, bytes] of contents) {
      const file = join(this.folder, path);
      if (existsSync(file) && readFileSync(file).equals(bytes)) continue;
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, bytes);
    }
    this.onDisk = [...contents.keys()];
    return this.folder;
  }

  /** Takes in a new draft from the compiler as a new migration would, merged with the edits that are there. */
  regenerate(draft: Files, isComplete = true): void {
    const folder = this.checkOut();
    writeOutput(folder, draft, { merged: [BLUEPRINT], isComplete });
    for (const path of new Set([...this.contents.keys(), ...Object.keys(readRecord(folder).files), ...RECORD_FILES])) {
      if (existsSync(join(folder, path))) this.contents.set(path, readFileSync(join(folder, path)));
      else this.contents.delete(path);
    }
    this.onDisk = [...this.contents.keys()];
  }

  changes(since: Contents = this.original): FileChange[] {
    return [...new Set([...since.keys(), ...this.contents.keys()])].sort(compareText).flatMap((path) => {
      const [before, after] = [since.get(path), this.contents.get(path)];
      const isSame = before && after?.equals(before);
      return isSame || RECORD_FILES.includes(path) ? [] : [{ path, before: before?.toString(), after: after?.toString() }];
    });
  }

  close(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Links are not followed, and neither recorded cases nor .env files are taken along. */
function filesIn(root: string, base = ""): string[] {
  return readdirSync(join(root, base), { withFileTypes: true }).flatMap((entry) => {
    const path = base + entry.name;
    if (NOT_COPIED.test(entry.name) || path === VERIFICATION_FOLDER) return [];
    return entry.isDirectory() ? filesIn(root, `${path}/`) : entry.isFile() ? [path] : [];
  });
}
