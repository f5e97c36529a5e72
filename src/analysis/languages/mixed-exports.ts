/** tsc lets one file have both `export` and `module.exports`. A bundler then takes it for an ES module, and drops the second. */
import { referencesOf } from "./references";
import { type Assign, contains, dottedName, isTypeScript, perCode, type Span } from "./syntax";
import { declaredNames } from "./walk";

export interface CommonJsExport {
  assignment: Assign;
  /** None for all of `module.exports`. */
  name?: string;
}

export const mixedExports = perCode((file): { written: CommonJsExport[]; others: Span[] } => {
  const exportsValue = file.body.some(
    (statement) =>
      statement.kind === "export" || (/^(declare|define)$/.test(statement.kind) && "exported" in statement && statement.exported),
  );
  if (!isTypeScript(file.path) || !exportsValue || !/\bexports\b/.test(file.text)) return { written: [], others: [] };
  const declared = new Set(file.body.flatMap(declaredNames));
  const written = file.body.flatMap((statement): CommonJsExport[] => {
    const assignment = statement.kind === "expression" ? statement.value : undefined;
    if (assignment?.kind !== "assign") return [];
    const [found, name] = dottedName(assignment.target)?.match(/^(?:module\.exports$|(?:module\.)?exports\.(\w+)$)/) ?? [];
    const isTaken = name !== undefined && declared.has(name) && dottedName(assignment.value) !== name;
    return found && !isTaken ? [{ assignment, name }] : [];
  });
  const isUse = ({ name, members }: { name: string; members: string[] }): boolean =>
    !declared.has(name) && (name === "exports" || (name === "module" && members[0] === "exports"));
  const others = referencesOf(file).filter(
    (use) => !use.scope && isUse(use) && !written.some(({ assignment }) => contains(assignment.target, use)),
  );
  // What is added after the whole is replaced goes to another object than the exports.
  return { written, others: written.length > 1 && written.some(({ name }) => !name) ? [written[1]!.assignment, ...others] : others };
});
