/** A bundler only sees imports whose names are written out. */
import { posix } from "node:path";
import { distinctSites, factsOf } from "../analysis/evaluate/facts";
import { type Call, contains, type SourceFile, type Span, textOf } from "../analysis/languages/syntax";
import { LoadedFolders, type ModuleTree } from "../analysis/libraries/folder-loaders";
import type { Excerpt } from "../slicing/cut";
import { indentAt, indentUnit } from "./edits";
import { SHARED, type Sources, styleOf } from "./sources";

/** The generated file in which a piece of code ends up. */
function destinationOf(sources: Sources, file: SourceFile, node: Span): string {
  const cut = sources.plan.slices.cuts.get(file);
  const holds = ({ units }: Excerpt): boolean => units.some(({ statement }) => contains(statement, node));
  const [endpoint] = [...(cut?.excerpts ?? [])].find(([{ span }, excerpt]) => contains(span, node) || holds(excerpt)) ?? [];
  if (endpoint) return sources.pathOf(endpoint);
  return cut && holds(cut.helpers) ? sources.helpersPathOf(file) : `${SHARED}/${file.path}`;
}

export function listDynamicImports(sources: Sources): void {
  const folders = sources.plan.analysis.machine.store(LoadedFolders).all;
  for (const { file, node, tree } of folders) writeOutFolder(sources, file, node as Call, tree);
  const facts = factsOf(sources.plan.analysis.facts, "dynamic-import").filter(
    ({ paths, site }) => paths.length > 0 && !folders.some(({ node }) => node === site.node),
  );
  for (const { file, node } of distinctSites(facts.map(({ site }) => site))) {
    const style = styleOf(sources.plan, file);
    const call = node as Call;
    const paths = [...new Set(facts.flatMap((fact) => (fact.site.node === node ? fact.paths : [])))];
    const indent = indentAt(file, node.start);
    const load = (path: string): string =>
      `${textOf(file, call.callee)}(${style.string(style.specifier(destinationOf(sources, file, node), `${SHARED}/${path}`))})`;
    const entries = paths.map((path) => `${indent}${indentUnit(file)}${style.string(path)}: () => ${load(path)},\n`).join("");
    sources
      .editsOf(file)
      .replace(
        node,
        (text) => `${style.runtime}.loadModule(${text(call.args[0]!)}, ${style.string(posix.dirname(file.path))}, {\n${entries}${indent}})`,
      );
  }
}

function writeOutFolder(sources: Sources, file: SourceFile, call: Call, tree: ModuleTree): void {
  const style = styleOf(sources.plan, file);
  const from = destinationOf(sources, file, call);
  const write = (item: string | ModuleTree, indent: string): string => {
    if (typeof item === "string") return `require(${style.string(style.specifier(from, `${SHARED}/${item}`))})`;
    const inner = indent + indentUnit(file);
    const entries = [...item].map(
      ([key, value]) => `${inner}${/^[a-z_]\w*$/i.test(key) ? key : style.string(key)}: ${write(value, inner)},\n`,
    );
    return `{\n${entries.join("")}${indent}}`;
  };
  const object = write(tree, indentAt(file, call.start));
  // A brace would open a block at the start of a statement, or of an arrow function's body.
  const isOperand = /[=(,:[]\s*$|\b(return|in|of)\s+$/.test(file.text.slice(0, call.start));
  sources.editsOf(file).replace(call, call.isDiscarded ? `void ${object}` : isOperand ? object : `(${object})`);
}
