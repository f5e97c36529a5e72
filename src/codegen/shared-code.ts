/** Rewrites the app's modules: slots where endpoints were, parts where the composition root imported them. */
import { referencesOf } from "../analysis/languages/references";
import { isTypeScript, type SourceFile, type Span, textOf } from "../analysis/languages/syntax";
import { declaredNames } from "../analysis/languages/walk";
import { uniqueBy } from "../collections";
import { type Cut, movedSpan } from "../slicing/cut";
import { type Endpoint, userAbove } from "../slicing/endpoints";
import type { Part } from "../slicing/parts";
import type { Unit } from "../slicing/units";
import { adapt } from "./adapt";
import { shortenCaches } from "./caches";
import { commented, endsLine, indentAt, lineStart, wholeLines, withComments } from "./edits";
import { commentsOf, endpointFile, exportLines, helpersFile, stubOf } from "./excerpts";
import { withImportsInOrder } from "./import-order";
import { importWith, writeOutAliases } from "./imports";
import { exportInOneStyle } from "./mixed-exports";
import { withWholeModules } from "./namespace-imports";
import { type Files, SHARED, type Sources, styleOf } from "./sources";

export function sharedCode(sources: Sources): Files {
  const { cuts, endpoints, parts } = sources.plan.slices;
  const files: Files = new Map();
  adapt(sources);
  writeOutAliases(sources);
  exportInOneStyle(sources);
  shortenCaches(sources);
  // What moves is rendered before the slots cover it.
  for (const cut of cuts.values()) {
    const add = (path: string, text: string): void => void files.set(path, withWholeModules(sources.plan, cut.file, text));
    for (const [endpoint, excerpt] of cut.excerpts) add(sources.pathOf(endpoint), endpointFile(sources, endpoint, excerpt));
    if (cut.helpers.units.length > 0) add(sources.helpersPathOf(cut.file), helpersFile(sources, cut));
  }
  const { project, files: loaded } = sources.plan.analysis;
  const readsDocstrings = [...loaded].some((path) => /\.__doc__|\bgetdoc\(/.test(project.text(path)));
  for (const endpoint of endpoints) (endpoint.staysBecause ? placeGate : placeSlot)(sources, endpoint, readsDocstrings);
  for (const cut of cuts.values()) removeMoved(sources, cut);
  for (const file of new Set([...cuts.keys(), ...parts.all.map((part) => part.file)])) {
    rewriteImports(
      sources,
      file,
      cuts.get(file),
      parts.all.filter((part) => part.file === file),
    );
  }
  for (const [file, edits] of sources.edited) {
    const style = styleOf(sources.plan, file);
    if (style.usesRuntime(edits.render())) addImport(sources, file, style.runtimeImport(`${SHARED}/${file.path}`));
    if (!edits.isEmpty) files.set(`${SHARED}/${file.path}`, tidy(file, edits.render()));
  }
  for (const path of [...loaded].filter(isTypeScript)) {
    const text = (files.get(`${SHARED}/${path}`) as string | undefined) ?? project.text(path);
    const file = project.source(path);
    const ordered = withWholeModules(sources.plan, file, withImportsInOrder(sources.plan, file, text));
    if (ordered !== text) files.set(`${SHARED}/${path}`, ordered);
  }
  return files;
}

const GAP_IN_PYTHON_IMPORTS = /^((?:from|import) .*\n\n)\n(?=import lambda_runtime$)/gm;

/** Closes the gaps that removed statements leave. */
function tidy(file: SourceFile, text: string): string {
  const [gap, limit] = file.language === "python" ? [/\n{4,}/g, "\n\n\n"] : [/\n{3,}/g, "\n\n"];
  const hasGapInString = file.multilineStrings.some((string) => gap.test(textOf(file, string)));
  const closed = text.replace(gap, limit).replace(GAP_IN_PYTHON_IMPORTS, "$1");
  return (hasGapInString ? text : closed).replace(/^\n+/, "").replace(/\n+$/, "\n");
}

function placeGate(sources: Sources, { file, name, slot, span, rules }: Endpoint): void {
  if (slot.kind !== "definition") return gateBefore(sources, file, span, name, slot.kind === "view");
  // A gate is middleware, so it goes where the handler is registered. A call that registers other handlers too gets none.
  const others = sources.plan.analysis.app.rules.filter((rule) => !rules.includes(rule));
  const own = rules.filter(({ registration }) => !others.some((other) => other.registration?.call === registration?.call));
  for (const { site, registration } of uniqueBy(own, (rule) => rule.registration?.call))
    if (registration?.handlers[0]) gateBefore(sources, site.file, registration.handlers[0], name, false);
}

function gateBefore(sources: Sources, file: SourceFile, span: Span, name: string, isDecorator: boolean): void {
  const style = styleOf(sources.plan, file);
  const gate = `${style.runtime}.gate(${style.string(name)})`;
  const onOwnLine = !file.text.slice(lineStart(file, span.start), span.start).trim();
  const next = onOwnLine ? `\n${indentAt(file, span.start)}` : " ";
  if (isDecorator) sources.editsOf(file).wrap(span, `@${gate}${next}`, "");
  else sources.editsOf(file).wrap(span, `${gate},${next}`, "");
}

function placeSlot(sources: Sources, endpoint: Endpoint, readsDocstrings: boolean): void {
  const { file, name, slot, ancestors } = endpoint;
  const style = styleOf(sources.plan, file);
  const edits = sources.editsOf(file);
  const variables = sources.plan.slices.cuts
    .get(file)!
    .excerpts.get(endpoint)!
    .scope.map((variable) => variable.name);
  const scope =
    variables.length === 0
      ? []
      : slot.kind === "view"
        ? variables.map((variable) => `${variable}=${variable}`)
        : [`{ ${variables.join(", ")} }`];
  const call = `${style.runtime}.endpoint(${[style.string(name), ...scope].join(", ")})`;
  const span = movedSpan(endpoint);
  const comments = commentsOf(endpoint);
  if (comments) edits.replace(comments, "");

  if (slot.kind === "view") return edits.replace(span, `@${call}\n${indentAt(file, span.start)}${stubOf(endpoint, readsDocstrings)}`);
  if (slot.kind === "arguments") {
    const { argsSpan, args } = slot.registration.call;
    const kept = args.filter(({ end }) => end <= span.start);
    const hasComments = /\/[/*]/.test(
      kept.reduceRight(
        (text, item) => text.replace(textOf(file, item), ""),
        file.text.slice(argsSpan.start, span.start) + file.text.slice(span.end, argsSpan.end),
      ),
    );
    return hasComments ? edits.replace(span, call) : edits.replace(argsSpan, (text) => `(${[...kept.map(text), call].join(", ")})`);
  }
  if (span === endpoint.span) {
    const isMethod =
      slot.expression.kind === "function" &&
      !slot.expression.isArrow &&
      ancestors.at(-1)?.kind === "object" &&
      !/^(async\s+)?function\b/.test(textOf(file, span));
    return edits.replace(span, isMethod && slot.expression.kind === "function" ? `${slot.expression.name}: ${call}` : call);
  }
  const statement = ancestors[0] as Unit["statement"];
  const [declared] = declaredNames(statement);
  const exported = "exported" in statement ? statement.exported : undefined;
  const line = `${exported === "named" ? "export " : ""}const ${declared} = ${call}${style.semicolon}${exported === "default" ? `\nexport default ${declared}${style.semicolon}` : ""}`;
  const firstUser = userAbove(endpoint);
  if (!firstUser) return edits.replace(span, line);
  edits.replace(wholeLines(file, span), "");
  edits.insert(withComments(file, firstUser), `${line}\n`);
}

function removeMoved(sources: Sources, { file, excerpts, helpers, units }: Cut): void {
  const edits = sources.editsOf(file);
  for (const { statement } of [helpers, ...excerpts.values()].flatMap((excerpt) => excerpt.units))
    edits.replace(wholeLines(file, commented(file, statement)), "");
  const isExported = (name: string): boolean =>
    file.body.some((statement) =>
      statement.kind === "export"
        ? statement.entries.some((entry) => entry.name === name)
        : "exported" in statement && statement.exported === "named" && declaredNames(statement).includes(name),
    );
  const wanted = [...new Set([...excerpts.values()].flatMap(({ fromOrigin }) => fromOrigin))].filter((name) => !isExported(name));
  if (file.language === "javascript" && wanted.length > 0)
    edits.insert(file.text.length, `\n${exportLines(units, wanted, styleOf(sources.plan, file).semicolon)}\n`);
}

function rewriteImports(sources: Sources, file: SourceFile, cut: Cut | undefined, parts: Part[]): void {
  const { plan } = sources;
  const { project } = plan.analysis;
  const style = styleOf(plan, file);
  const path = `${SHARED}/${file.path}`;
  const gone = new Map(
    [...(cut?.unusedImports ?? [])].map(([unit, names]) => [unit.statement.start + (unit.names[0] ?? ""), { unit, names: new Set(names) }]),
  );
  for (const { unit, name } of parts) {
    const key = unit.statement.start + unit.names[0]!;
    gone.set(key, { unit, names: new Set([...(gone.get(key)?.names ?? []), name]) });
  }

  // Python's `import a, b` is one statement with a unit for each module.
  for (const { statement } of new Map([...gone.values()].map(({ unit }) => [unit.statement.start, unit])).values()) {
    const siblings = cut?.units.filter((unit) => unit.statement.start === statement.start) ?? [];
    const lines = (siblings.length > 0 ? siblings : [gone.get(statement.start + declaredNames(statement)[0]!)!.unit]).flatMap((unit) => {
      const names = gone.get(statement.start + (unit.names[0] ?? ""))?.names;
      const kept = importWith(sources, file, unit, new Set(unit.names.filter((name) => !names?.has(name))), path);
      const stillLoaded = new Set(
        kept && unit.statement.kind === "import"
          ? project.resolve(
              file.path,
              unit.statement.source,
              unit.statement.bindings.flatMap(({ local, imported }) => (names?.has(local) ? [] : [imported])),
            )
          : [],
      );
      const alive =
        kept && file.language === "javascript"
          ? []
          : plan.slices.effects.keptAlive(unit.statement).filter((other) => !project.closure(stillLoaded).has(other));
      const why = endsLine(file, statement) ? `${file.language === "python" ? "  #" : " //"} For what it registers.` : "";
      const load = (other: string): string =>
        file.language === "python"
          ? importForEffect(project.python.moduleName(other), file) + why
          : style.importLine("", path, `${SHARED}/${other}`) + why;
      return [...(kept ? [kept] : []), ...alive.map(load)];
    });
    const edits = sources.editsOf(file);
    if (lines.length > 0) edits.replace(statement, lines.join(`\n${indentAt(file, statement.start)}`));
    else edits.replace(wholeLines(file, { start: statement.start, end: commented(file, statement).end }), "");
  }
  if (parts.length > 0) addParts(sources, file, parts);
}

function addParts(sources: Sources, file: SourceFile, parts: Part[]): void {
  const style = styleOf(sources.plan, file);
  const lines = parts.flatMap(({ name, imported, unit: { statement } }) => {
    const type =
      statement.kind === "import" && style.isTypeScript ? `import(${textOf(file, statement.sourceSpan)}).${imported}` : undefined;
    const alias =
      type && referencesOf(file).some((use) => use.isType && use.name === name) ? [`type ${name} = ${type}${style.semicolon}`] : [];
    return [...alias, `const ${name} = ${style.runtime}.part${type ? `<typeof ${type}>` : ""}(${style.string(name)})${style.semicolon}`];
  });
  const last = style.isEsModule
    ? file.body.find(({ kind }, index) => kind === "import" && file.body[index + 1]?.kind !== "import")!
    : parts.map(({ unit }) => unit.statement).reduce((a, b) => (a.start < b.start ? a : b));
  const comment = "// Each function loads only the parts that its handler lists. The others do nothing there.";
  const text = [comment, ...lines].join("\n");
  if (style.isEsModule) insertBelow(sources, file, last, `\n${text}`);
  else insertAbove(sources, file, last.start, text);
}

function insertBelow(sources: Sources, file: SourceFile, statement: Span, lines: string): void {
  const { end } = wholeLines(file, { start: statement.start, end: commented(file, statement).end });
  sources.editsOf(file).insert(end, `${file.text[end - 1] === "\n" ? "" : "\n"}${lines}\n`);
}

/** What is before it on its line may be the end of a comment, or of another statement. */
function insertAbove(sources: Sources, file: SourceFile, start: number, lines: string): void {
  const line = lineStart(file, start);
  sources.editsOf(file).insert(file.text.slice(line, start).trim() ? start : line, `${lines}\n`);
}

/** After the file's opening imports, or before its first statement when something uses the runtime earlier. */
function addImport(sources: Sources, file: SourceFile, line: string): void {
  const isPreamble = (statement: Unit["statement"]): boolean =>
    (statement.kind === "expression" && statement.value.kind === "literal") ||
    (statement.kind === "import" && statement.source === "__future__");
  const edits = sources.editsOf(file);
  const style = styleOf(sources.plan, file);
  const parts = sources.plan.slices.parts.all.filter((part) => part.file === file);
  const firstPart = Math.min(...parts.map(({ unit }) => lineStart(file, unit.statement.start)));
  const isPlainImport = (statement: Unit["statement"]): boolean =>
    statement.kind === "import" ||
    (/^(declare|expression)$/.test(statement.kind) &&
      /\brequire\(/.test(textOf(file, statement)) &&
      !style.usesRuntime(edits.render(statement)) &&
      statement.end <= firstPart);
  const firstOther = file.body.findIndex((statement) => !isPreamble(statement) && !isPlainImport(statement));
  const last = file.body.slice(0, firstOther === -1 ? undefined : firstOther).at(-1);
  if (last) insertBelow(sources, file, last, `${file.language === "python" && edits.render(last) ? "\n" : ""}${line}`);
  else insertAbove(sources, file, withComments(file, file.body[0]!), `${line}\n${file.language === "python" ? "\n" : ""}`);
}

/** A plain `import a.b` would bind `a`, which the file, or one that imports all of it, may use for something else. */
function importForEffect(module: string, { text }: SourceFile): string {
  let alias = `_${module.split(".").at(-1)}`;
  while (new RegExp(`\\b${alias}\\b`).test(text)) alias += "_";
  return `import ${module} as ${alias}`;
}
