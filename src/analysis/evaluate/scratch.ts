/** A forgotten `const` makes a global. One that is always set before it is read carries nothing from request to request. */
import { escapeRegExp } from "../../text";
import { referencesOf } from "../languages/references";
import { contains, perCode, type SourceFile, type Span } from "../languages/syntax";
import { boundNames, declaredNames, some, walk } from "../languages/walk";
import type { Machine } from "./machine";

/** The undeclared names that a file reads where the same function has not set them. */
const readUnset = perCode((file): Set<string> => {
  const settings = new Map<string, Span[]>();
  walk(file.body, (node, ancestors) => {
    const within = node.kind === "assign" || node.kind === "each" ? ancestors.findLast(({ kind }) => kind === "function") : undefined;
    if (!within || !("target" in node) || (node.kind === "assign" && node.operator)) return;
    const start = node.kind === "each" ? node.iterable.end : node.end;
    for (const name of boundNames(node.target))
      settings.set(name.name, [...(settings.get(name.name) ?? []), name, { start, end: within.end }]);
  });
  const declared = new Set(file.body.flatMap(declaredNames));
  const unset = referencesOf(file).filter(
    (use) => !use.scope && !declared.has(use.name) && !settings.get(use.name)?.some((span) => contains(span, use)),
  );
  return new Set(unset.map(({ name, members }) => (/^global(This)?$/.test(name) ? (members[0] ?? name) : name)));
});

/** Whether start-up may be making a global for other modules, which need not have been loaded yet. A loop's counter is none. */
export function isUsedElsewhere({ project }: Machine, name: string, own: SourceFile): boolean {
  const word = new RegExp(`(?<![\\w$])${escapeRegExp(name)}(?![\\w$])`);
  return (
    !/^[a-z]$/.test(name) && !declares(own, name) && project.codeFiles().some((path) => path !== own.path && word.test(project.text(path)))
  );
}

const declares = ({ body }: SourceFile, name: string): boolean =>
  some(body, (node) => node.kind === "declare" && declaredNames(node).includes(name));

export function isScratch(machine: Machine, name: string): boolean {
  const isShared = (file: SourceFile): boolean => file.text.includes(name) && readUnset(file).has(name);
  return ![...machine.modules.loaded.values()].some(({ scope }) => isShared(scope.file));
}
