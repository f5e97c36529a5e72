import { setFlagsFromString } from "node:v8";
import { inspect } from "node:util";
import { CommanderError } from "commander";
import { systemReason, UserError } from "../errors";
import { progress } from "./options";
import { newProgram } from "./program";

// By default V8 lets the heap grow fourfold between collections, which doubles the peak memory on a large app.
setFlagsFromString("--heap-growing-percent=60");
// A reader such as `head` may leave before all is printed.
process.stdout.on("error", (error: NodeJS.ErrnoException) => error.code === "EPIPE" || fail(error));
newProgram().parseAsync().catch(fail);

function fail(error: unknown): void {
  if (!(error instanceof CommanderError)) progress(`samshift: ${explain(error)}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}

function explain(error: unknown): string {
  if (error instanceof UserError) return error.message;
  const { syscall, path } = Object(error) as NodeJS.ErrnoException;
  if (syscall && (path || syscall === "write")) return `Cannot ${path ? `use ${path}` : "write"}: ${systemReason(error)}.`;
  if (error instanceof RangeError && /call stack/.test(error.message))
    return "The input is nested too deeply to follow.\nLook for a chain of many hundred imports, or for data with thousands of levels.";
  return `This is a fault in samshift.\n${inspect(error)}`;
}
