import { resolve } from "node:path";
import { groupBy } from "../collections";
import { Files } from "./files";
import type { Edit, Finding, FixResult, ValidateOptions } from "./finding";
import { validate } from "./validate";

/** The edits must not overlap. */
export function applyEdits(text: string, edits: Edit[]): string {
  return edits
    .toSorted((a, b) => b.start - a.start)
    .reduce((result, edit) => result.slice(0, edit.start) + edit.text + result.slice(edit.end), text);
}

/**
 * Two fixes that are each right may together empty a list or add a key twice, so a batch changes each resource of a YAML
 * template, and each other file, once.
 */
function scopeOf(files: Files, { file, start }: Edit): string {
  if (!/\.ya?ml$/.test(file)) return file;
  const text = files.text(file) ?? "";
  const indent = text.match(/^Resources:.*\r?\n(?:\s*(?:#.*)?\n)*( +)/m)?.[1] ?? "";
  const headings = [...text.slice(0, start).matchAll(new RegExp(`^(?:${indent})?\\w+:`, "gm"))];
  return `${file}:${headings.at(-1)?.index}`;
}

function batchOf(files: Files, findings: Finding[]): Finding[] {
  const taken = new Set<string>();
  return findings.filter(({ fix }) => {
    const scopes = fix!.edits.map((edit) => scopeOf(files, edit));
    if (scopes.some((scope) => taken.has(scope))) return false;
    for (const scope of scopes) taken.add(scope);
    return true;
  });
}

/**
 * Applies fixes in memory and validates again, until no fix is left that has not been tried. It writes nothing: the caller
 * saves `changed`.
 */
export async function fixAll(dir: string, options: ValidateOptions = {}): Promise<FixResult> {
  let unsaved = new Map(options.unsaved);
  const changed = new Map<string, string>();
  const tried = new Set<string>();
  const applied: Finding[] = [];
  let findings = await validate(dir, { ...options, external: false });
  for (;;) {
    const files = new Files(resolve(dir), unsaved);
    const open = findings.filter(({ id, fix }) => fix && !tried.has(id));
    // A warning may only be the echo of an error, so errors go first.
    const errors = open.filter(({ severity }) => severity === "error");
    const batch = batchOf(files, errors.length > 0 ? errors : open);
    if (batch.length === 0) break;
    for (const { id } of batch) tried.add(id);
    const edits = groupBy(
      batch.flatMap(({ fix }) => fix!.edits),
      ({ file }) => file,
    );
    const texts = [...edits].map(([file, own]) => [file, applyEdits(files.text(file) ?? "", own)] as const);
    const next = await validate(dir, { ...options, external: false, unsaved: new Map([...unsaved, ...texts]) });
    const breaksFile = next.some(
      ({ check, file, id }) => check === "syntax" && edits.has(file) && !findings.some((known) => known.id === id),
    );
    if (breaksFile) continue;
    [findings, unsaved] = [next, new Map([...unsaved, ...texts])];
    for (const [file, text] of texts) changed.set(file, text);
    applied.push(...batch);
  }
  const remaining = options.external ? await validate(dir, { ...options, unsaved }) : findings;
  return { fixed: applied.filter(({ id }) => !remaining.some((other) => other.id === id)), remaining, changed };
}
