import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { assetPath } from "../assets";
import { compareText } from "../compare";
import { type Context, error, type Problem } from "./check";
import { CHECKS } from "./checks";
import { readCode } from "./code/function-code";
import { Files } from "./files";
import type { Finding, ValidateOptions } from "./finding";
import { loadStacks } from "./load";
import { withoutSilenced } from "./silence";

/** The manual ships with samshift, so the link works offline and describes this version. */
const docsOf = (check: string): string => `${pathToFileURL(assetPath("docs", "checks.md")).href}#${check}`;

/** What would fail at deploy or at run time in the SAM project in `dir`, errors first. */
export async function validate(dir: string, { unsaved, signal, external }: ValidateOptions = {}): Promise<Finding[]> {
  signal?.throwIfAborted();
  const files = new Files(resolve(dir), unsaved);
  const { stacks, unreadable } = loadStacks(files);
  const findings = new Map<string, Finding>();
  const add = (check: string, { subject, severity, at, message, fix }: Problem, scope = ""): void => {
    const id = `${check}/${scope}${subject}`.replace(/\s+/g, "_");
    const known = findings.get(id);
    if (known && (known.severity === "error" || severity === "warning")) return;
    findings.set(id, {
      id,
      check,
      severity,
      file: at.file,
      range: files.rangeOf(at),
      message,
      docs: docsOf(check),
      ...(fix?.edits.every(({ file }) => files.isEditable(file)) && { fix }),
    });
  };

  for (const { file, line, reason } of unreadable) add("syntax", error(file, files.atLine(file, line), reason));
  for (const stack of stacks) {
    const context: Context = { files, stack, code: await readCode(files, stack) };
    const scope = stack === stacks[0] ? "" : `${stack.template.file}:`;
    for (const check of CHECKS) {
      signal?.throwIfAborted();
      for (const problem of check.run(context)) add(check.id, problem, scope);
    }
    if (!external) continue;
    const { check, problems } = await (await import("./linters")).lint(context, signal);
    const ours = [...findings.values()].filter(({ severity }) => severity === "error");
    const isKnown = ({ at }: Problem): boolean => ours.some(({ file, range }) => file === at.file && range.start.offset === at.start);
    for (const problem of problems) if (!isKnown(problem)) add(check, problem, scope);
  }
  return withoutSilenced(files, [...findings.values()]).sort(
    (a, b) =>
      compareText(a.severity, b.severity) ||
      compareText(a.file, b.file) ||
      a.range.start.offset - b.range.start.offset ||
      compareText(a.id, b.id),
  );
}
