/** A table name that is written in the code becomes a setting, so that staging does not share production's table. */
import type { Analysis } from "../analysis/analysis";
import { factsOf } from "../analysis/evaluate/facts";
import { optionsOf, type Site } from "../analysis/evaluate/values";
import { isTypeScript } from "../analysis/languages/syntax";
import { uniqueBy } from "../collections";
import { kebab } from "../names";

export interface TableVariable {
  variable: string;
  literals: Site[];
}

/** The literal says what it is for, so nothing else is named by it. */
function namesOnlyATable({ file, node }: Site): boolean {
  const before = file.text.slice(Math.max(node.start - 80, 0), node.start);
  const isFixedInType = isTypeScript(file.path) && /\b(enum|as const)\b/.test(file.text);
  return !isFixedInType && /table\w*["']?\s*(:\s*\w+\s*)?[:=(]\s*$/i.test(before);
}

export function tableVariables({ facts, variables }: Analysis): Map<string, TableVariable> {
  const literals = new Map<string, Set<Site | undefined>>();
  for (const { service, resource } of factsOf(facts, "aws")) {
    for (const option of service === "dynamodb" ? optionsOf(resource) : []) {
      if (option.kind === "constant" && typeof option.value === "string")
        literals.set(option.value, (literals.get(option.value) ?? new Set<Site | undefined>()).add(option.site));
    }
  }
  const found = new Map<string, TableVariable>();
  for (const [name, sites] of literals) {
    const variable = `${kebab(name)
      .replace(/^(?=\d)/, "t-")
      .replace(/-?table$/, "")}-table`
      .toUpperCase()
      .replaceAll("-", "_")
      .replace(/^_/, "");
    const all = uniqueBy(sites, (site) => site?.node);
    const isFree = !variables.some((other) => other.name === variable) && ![...found.values()].some((other) => other.variable === variable);
    if (isFree && all.every((site): site is Site => site !== undefined && namesOnlyATable(site)))
      found.set(name, { variable, literals: all });
  }
  return found;
}
