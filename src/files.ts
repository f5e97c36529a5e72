/** Reading a file that the user names, and writing one that they keep. */
import { mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import writeFileAtomic from "write-file-atomic";
import { systemReason, UserError } from "./errors";

/** UTF-8, or UTF-16 with its mark, which is what `>` writes in Windows PowerShell. `nextStep` says how to get a good file. */
export function readInput(file: string, nextStep: string): string {
  try {
    return legacyHookDecode(readFileSync(file)).replaceAll("\r\n", "\n");
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${systemReason(error)}.`, nextStep);
  }
}

/** Whole or not at all. Anything but text is written as JSON. */
export function save(file: string, content: unknown): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileAtomic.sync(file, typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`);
  } catch (error) {
    throw new UserError(`Cannot write ${file}: ${systemReason(error)}.`, "Check its permissions and the free space.");
  }
}
