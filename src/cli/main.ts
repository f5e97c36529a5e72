import { inspect } from "node:util";
import { CommanderError } from "commander";
import { systemReason, UserError } from "../errors";
import { progress } from "./options";
import { newProgram } from "./program";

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
  return `This is a fault in samshift, not in your input.\n${inspect(error)}`;
}
