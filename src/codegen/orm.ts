/** What TypeORM and decorator-based injectors get from tsc and from the disk, and would not get from a bundle. */
import type { Analysis } from "../analysis/analysis";
import { factsOf } from "../analysis/evaluate/facts";
import type { Machine } from "../analysis/evaluate/machine";
import { defaultString, entry, type External, flatten } from "../analysis/evaluate/values";
import { callsTo } from "../analysis/hazards/found";
import { type ClassNode, isTypeScript, type SourceFile, type Span, textOf } from "../analysis/languages/syntax";
import { walk } from "../analysis/languages/walk";
import { entityFiles } from "../analysis/libraries/typeorm";
import { indentAt } from "./edits";
import { SHARED, type Sources, styleOf } from "./sources";

const CONSTRUCTORS: Record<string, string> = { string: "String", number: "Number", boolean: "Boolean", Date: "Date", Buffer: "Buffer" };

/** esbuild does not write the types that `emitDecoratorMetadata` does, so the code states them. */
export function stateDesignTypes(sources: Sources): void {
  const { project, files } = sources.plan.analysis;
  if (!project.has("tsconfig.json") || !project.node.tsconfig("tsconfig.json").compilerOptions?.emitDecoratorMetadata) return;
  for (const file of [...files].filter(isTypeScript).map((path) => project.source(path)))
    walk(file.body, (node) => void (node.kind === "class" && annotate(sources, file, node)));
}

/** What tsc would write for a type. An injector needs a class, and anything else gets one only if it is sure to be there by then. */
function constructorOf({ machine }: Analysis, file: SourceFile, type: Span | undefined, isInjected: boolean): string {
  const text = type ? textOf(file, type).replace(/\s*\|\s*(null|undefined)/g, "") : "";
  const name = text.match(/^(\w+)(<[^|&]*>)?$/)?.[1] ?? "";
  const value = machine.modules.loaded.get(file.path)?.scope.lookup(name);
  if (value?.kind === "dict") return [...value.props.values()].every((member) => defaultString(member) !== undefined) ? "String" : "Number";
  if (value?.kind === "class") {
    const home = value.scope.file;
    const isInCycle = [...machine.modules.cycles.values()].some((cycle) => cycle.has(home.path));
    if (isInjected || (home === file ? value.node.end < type!.start : !isInCycle)) return name;
  }
  // Only its use tells a package's class from an interface.
  if (value?.kind === "external" && isInjected && isUsedAsValue(machine, value)) return name;
  return (
    CONSTRUCTORS[text] ??
    (/^["']/.test(text) ? "String" : /\[\]$|^Array</.test(text) ? "Array" : text.startsWith("Promise<") ? "Promise" : "Object")
  );
}

const isUsedAsValue = ({ startup }: Machine, member: External): boolean =>
  factsOf(startup.facts, "external").some(
    ({ callee, invocation }) => callee === member || callee.parent === member || invocation.positional.includes(member),
  );

function annotate(sources: Sources, file: SourceFile, node: ClassNode): void {
  const { analysis } = sources.plan;
  const style = styleOf(sources.plan, file);
  const add = (last: Span | undefined, key: string, value: () => string): void => {
    if (!last) return;
    const gap = /^[ \t]*\n/.test(file.text.slice(last.end, last.end + 20)) ? `\n${indentAt(file, last.start)}` : " ";
    sources.editsOf(file).wrap(last, "", `${gap}@${style.runtime}.designType(${style.string(key)}, ${value()})`);
  };
  for (const { name, value, decorators, typeSpan, isMethod } of node.members) {
    const isInjected = decorators.some((decorator) => /inject/i.test(textOf(file, decorator)));
    if (!isMethod) add(decorators.at(-1), "design:type", () => constructorOf(analysis, file, typeSpan, isInjected));
    if (name === "constructor" && value?.kind === "function" && value.params.length > 0) {
      const types = (): string[] => value.params.map((param) => constructorOf(analysis, file, param.typeSpan, true));
      add(node.decorators.at(-1), "design:paramtypes", () => `[${types().join(", ")}]`);
    }
  }
}

/** TypeORM loads the files that a pattern matches, which are not the classes in the bundle. */
export function listEntities(sources: Sources): void {
  const { analysis } = sources.plan;
  const seen = new Set<Span>();
  for (const { invocation } of callsTo(analysis, /^typeorm\.(DataSource|createConnection)$/)) {
    for (const option of ["synchronize", "migrationsRun"].flatMap((name) => entry(invocation.positional[0], name) ?? [])) {
      if (option.kind !== "constant" || option.value !== true || !option.site || seen.has(option.site.node) || !seen.add(option.site.node))
        continue;
      sources.editsOf(option.site.file).replace(option.site.node, `!${styleOf(sources.plan, option.site.file).runtime}.skipsSetup()`);
    }
    for (const option of ["entities", "subscribers", "migrations"]) {
      for (const list of [entry(invocation.positional[0], option)].flatMap((value) =>
        value?.kind === "list" && value.site ? [value] : [],
      )) {
        const patterns = flatten([list]).map(defaultString);
        const { file, node } = list.site!;
        if (patterns.length === 0 || patterns.includes(undefined) || seen.has(node) || !seen.add(node)) continue;
        const style = styleOf(sources.plan, file);
        const paths = option === "migrations" ? [] : entityFiles(analysis.machine, patterns as string[]);
        const modules = paths.map((path) => `require(${style.string(style.specifier(`${SHARED}/${file.path}`, `${SHARED}/${path}`))})`);
        sources
          .editsOf(file)
          .wrap(
            node,
            `${style.runtime}.isMain() ? ${modules.length > 0 ? `${style.runtime}.classesIn(${modules.join(", ")})` : "[]"} : `,
            "",
          );
      }
    }
  }
}
