/** What an ES module gives to `module.exports` becomes an export, where a `require` may ask for it. */
import { distinctSites } from "../analysis/evaluate/facts";
import { WHOLE_EXPORTS } from "../analysis/evaluate/modules";
import { mixedExports } from "../analysis/languages/mixed-exports";
import { dottedName } from "../analysis/languages/syntax";
import { declaredNames } from "../analysis/languages/walk";
import type { Sources } from "./sources";

export function exportInOneStyle(sources: Sources): void {
  for (const { scope, requiredAt } of sources.plan.analysis.machine.modules.loaded.values()) {
    const edits = () => sources.editsOf(scope.file);
    const { body } = scope.file;
    const isExported = (name: string): boolean =>
      body.some((item) => "exported" in item && item.exported === "named" && declaredNames(item).includes(name));
    for (const { assignment, name } of requiredAt.length > 0 ? mixedExports(scope.file).written : []) {
      if (name && dottedName(assignment.value) === name) edits().replace(assignment, isExported(name) ? "" : `export { ${name} }`);
      else edits().replace(assignment.target, `export const ${name ?? WHOLE_EXPORTS}`);
      // The end of the call is edited, as the rest may be written anew for another file.
      for (const { file, node } of name ? [] : distinctSites(requiredAt))
        sources.editsOf(file).replace({ start: node.end - 1, end: node.end }, `).${WHOLE_EXPORTS}`);
    }
  }
}
