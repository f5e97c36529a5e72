/** Marks the caches that may not outlast a request. */
import { shortCaches } from "../analysis/hazards/caches";
import { indentAt } from "./edits";
import { type Sources, styleOf } from "./sources";

export function shortenCaches(sources: Sources): void {
  for (const { site, variable } of shortCaches(sources.plan.analysis)) {
    const { file, node } = site;
    if (!variable) {
      sources.wrap(site, "perRequest");
      continue;
    }
    const { runtime, semicolon } = styleOf(sources.plan, file);
    sources.editsOf(file).replace(node, (text) => {
      const reset = `${text(variable.target)} = ${variable.value ? text(variable.value) : "undefined"}`;
      return `${text(node)}\n${indentAt(file, node.start)}${runtime}.perRequest(() => (${reset}))${semicolon}`;
    });
  }
}
