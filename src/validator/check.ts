import { distance } from "fastest-levenshtein";
import type { FunctionCode } from "./code/function-code";
import type { Files, Location } from "./files";
import type { Edit, Fix, Severity } from "./finding";
import type { Stack } from "./stack/stack";

export interface Context {
  files: Files;
  stack: Stack;
  /** The Node and Python functions whose source is in the project. */
  code: FunctionCode[];
}

export interface Problem {
  /** What it is about, in words that outlast edits elsewhere. Problems with the same subject are reported once. */
  subject: string;
  severity: Severity;
  at: Location;
  message: string;
  fix?: Fix;
}

export interface Check {
  /** Also its heading in docs/checks.md. */
  id: string;
  run(context: Context): Iterable<Problem>;
}

export const error = (subject: string, at: Location, message: string, fix?: Fix): Problem => ({
  subject,
  severity: "error",
  at,
  message,
  fix,
});
export const warning = (...given: Parameters<typeof error>): Problem => ({ ...error(...given), severity: "warning" });

/** No fix unless every one of its edits can be made. */
export function fixOf(title: string, ...edits: (Edit | undefined)[]): Fix | undefined {
  return edits.length > 0 && edits.every((edit) => edit !== undefined) ? { title, edits } : undefined;
}

/** The one name that `wrong` is plainly a slip for. */
export function intended(wrong: string, names: Iterable<string>): string | undefined {
  const limit = wrong.length < 6 ? 1 : 2;
  const near = [...new Set(names)].filter((name) => distance(name.toLowerCase(), wrong.toLowerCase()) <= limit);
  return onlyOne(near.filter((name) => name.toLowerCase() === wrong.toLowerCase())) ?? onlyOne(near);
}

export const onlyOne = <Item>(items: Item[]): Item | undefined => (items.length === 1 ? items[0] : undefined);

export function listOf(names: string[]): string {
  const all = [...new Set(names)];
  const shown = all.length > 3 ? [...all.slice(0, 2), `${all.length - 2} more`] : all;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}
