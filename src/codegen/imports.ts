/** Writes an import again, with fewer names or for another file. */
import { posix } from "node:path";
import { moduleUses } from "../analysis/languages/imports";
import { languageOf } from "../analysis/languages/parse";
import { contains, type Import, type SourceFile, type Span, type Statement, stringOf, textOf } from "../analysis/languages/syntax";
import { REGISTERS_ALIASES } from "../analysis/project/resolve-node";
import { requireOf, type Unit } from "../slicing/units";
import { wholeLines } from "./edits";
import { SHARED, type Sources, styleOf } from "./sources";

/** The source of an import as the file at `to` has to write it, or undefined when it reads the same there. */
function movedSource(sources: Sources, file: SourceFile, source: string, to: string): string | undefined {
  const { project } = sources.plan.analysis;
  const redirected = file.language === "javascript" && project.node.redirected(file.path, source);
  if (redirected) return styleOf(sources.plan, file).string(styleOf(sources.plan, file).specifier(to, `${SHARED}/${redirected}`));
  if (posix.dirname(to) === posix.dirname(`${SHARED}/${file.path}`)) return undefined;
  if (file.language === "python") return source.startsWith(".") ? project.python.absoluteName(file.path, source) : undefined;
  const style = styleOf(sources.plan, file);
  const own = project.node.resolve(file.path, source);
  if (source.startsWith("."))
    return style.string(
      posix.relative(posix.dirname(to), posix.join(SHARED, posix.dirname(file.path), source)).replace(/^(?!\.\.(\/|$))/, "./"),
    );
  // A package's `#imports` only work inside that package.
  return own && source.startsWith("#") ? style.string(style.specifier(to, `${SHARED}/${own}`)) : undefined;
}

/** Corrects the imports inside code that moves. */
export function moveImportsWithin(sources: Sources, file: SourceFile, span: Span, to: string): void {
  for (const use of moduleUses(file).filter((inner) => contains(span, inner))) {
    const source = movedSource(sources, file, use.source, to);
    if (source) sources.editsOf(file).replace(use, source);
  }
}

/** A bundler knows no aliases but those of tsconfig.json and `imports`, so the others become relative paths. */
export function writeOutAliases(sources: Sources): void {
  const { project, files } = sources.plan.analysis;
  for (const path of files) if (languageOf(path) === "javascript") writeOutIn(sources, project.source(path));
}

function writeOutIn(sources: Sources, file: SourceFile): void {
  const { node } = sources.plan.analysis.project;
  for (const use of moduleUses(file)) {
    const statement = REGISTERS_ALIASES.test(use.source) && file.body.find((other) => contains(other, use));
    if (statement && /^(import|expression)$/.test(statement.kind)) sources.editsOf(file).replace(wholeLines(file, statement), "");
    if (node.redirected(file.path, use.source)) moveImportsWithin(sources, file, use, `${SHARED}/${file.path}`);
  }
}

/** An empty string when no name is left. */
export function importWith(sources: Sources, file: SourceFile, { statement, names }: Unit, kept: Set<string>, to: string): string {
  const left = names.filter((name) => kept.has(name));
  if (left.length === 0) return "";
  const sourceSpan = statement.kind === "import" ? statement.sourceSpan : requireOf(statement)!;
  const source =
    movedSource(sources, file, statement.kind === "import" ? statement.source : stringOf(requireOf(statement))!, to) ??
    (statement.kind === "import" && file.language === "python" ? statement.source : textOf(file, sourceSpan));
  const tail = sources.editsOf(file).render({ start: sourceSpan.end, end: statement.end });
  if (file.language === "python") return pythonImport(file, statement as Import, kept, source);
  return left.length === names.length
    ? file.text.slice(statement.start, sourceSpan.start) + source + tail
    : javaScriptHead(file, statement, kept, sourceSpan) + source + tail;
}

function pythonImport(file: SourceFile, statement: Import, kept: Set<string>, source: string): string {
  const bindings = statement.bindings.filter(({ local }) => kept.has(local)).map((binding) => textOf(file, binding));
  if (!textOf(file, statement).startsWith("from")) return `import ${bindings[0]}`;
  const line = `from ${source} import ${bindings.join(", ")}`;
  return line.length <= 120 ? line : `from ${source} import (\n${bindings.map((binding) => `    ${binding},\n`).join("")})`;
}

function javaScriptHead(file: SourceFile, statement: Statement, kept: Set<string>, source: Span): string {
  if (statement.kind === "declare") {
    const { target } = statement.declarators[0]!;
    const entries =
      target.kind === "objectPattern" ? target.entries.filter((entry) => entry.target.kind === "name" && kept.has(entry.target.name)) : [];
    return `${statement.keyword} { ${entries.map((entry) => textOf(file, entry)).join(", ")} }${file.text.slice(target.end, source.start)}`;
  }
  const { bindings, isType } = statement as Import;
  const left = bindings.filter(({ local }) => kept.has(local));
  const isBraced = ({ start }: Span): boolean => file.text.slice(statement.start, start).includes("{");
  // `import { type A }` would still load the module under some compiler settings.
  const onlyTypes = left.every((binding) => binding.isType);
  const named = left.filter(isBraced).map((binding) => textOf(file, binding).replace(onlyTypes ? /^type\s+/ : /^/, ""));
  const clause = [
    ...left.filter((binding) => !isBraced(binding)).map((binding) => textOf(file, binding)),
    ...(named.length > 0 ? [`{ ${named.join(", ")} }`] : []),
  ];
  return `import ${isType || onlyTypes ? "type " : ""}${clause.join(", ")} from `;
}
