import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const root = mkdtempSync(join(tmpdir(), "samshift-test-"));
process.once("exit", () => rmSync(root, { recursive: true, force: true }));

/** A folder with these files. By default it is a new one, which is removed when the tests end. */
export function folderWith(files: Record<string, string> = {}, folder = mkdtempSync(join(root, "case-"))): string {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}
