/** The new files that hold code which left a module: one for each endpoint, and one of helpers. */
import { posix } from "node:path";
import { HTTP_METHODS } from "../analysis/frameworks/model";
import { type SourceFile, type Span, textOf } from "../analysis/languages/syntax";
import { declaredNames } from "../analysis/languages/walk";
import { type Cut, type Excerpt, movedSpan } from "../slicing/cut";
import type { Endpoint } from "../slicing/endpoints";
import type { Unit } from "../slicing/units";

import { commented, indentAt, indentUnit, withComments } from "./edits";
import { importWith, moveImportsWithin } from "./imports";
import { SHARED, type Sources, styleOf } from "./sources";

/** The comments that describe an endpoint, when its statement is about nothing else. */
export function commentsOf({ file, slot, ancestors }: Endpoint): Span | undefined {
  const statement =
    slot.kind === "view" ? slot.statement : ancestors.findLast(({ kind }) => /^(expression|declare|define|export)$/.test(kind));
  const isChained =
    slot.kind === "arguments" && slot.registration.call.callee.kind === "member" && slot.registration.call.callee.object.kind === "call";
  const isOwnStatement = slot.kind === "view" || (statement && ancestors.length - ancestors.indexOf(statement) <= 2 && !isChained);
  const start = statement && isOwnStatement ? withComments(file, statement) : undefined;
  return start !== undefined && start < statement!.start ? { start, end: statement!.start } : undefined;
}

export function helpersFile(sources: Sources, { file, helpers }: Cut): string {
  const path = sources.helpersPathOf(file);
  const { isEsModule, semicolon } = styleOf(sources.plan, file);
  const names = `{ ${helpers.exports.join(", ")} }`;
  const ending =
    file.language === "python"
      ? []
      : [isEsModule ? exportLines(helpers.units, helpers.exports, semicolon) : `module.exports = ${names}${semicolon}`];
  return assemble(sources, file, helpers, path, `Used by several endpoints of ${posix.basename(file.path)}.`, ending);
}

export function exportLines(units: Unit[], names: string[], semicolon: string): string {
  const isType = (name: string): boolean =>
    units.filter((unit) => unit.names.includes(name)).every(({ statement }) => statement.kind === "type");
  return `export { ${names.map((name) => (isType(name) ? `type ${name}` : name)).join(", ")} }${semicolon}`;
}

export function endpointFile(sources: Sources, endpoint: Endpoint, excerpt: Excerpt): string {
  const { file, rules, slot } = endpoint;
  const path = sources.pathOf(endpoint);
  const span = movedSpan(endpoint);
  moveImportsWithin(sources, file, span, path);
  const comments = commentsOf(endpoint);
  const isNested = slot.kind === "view" && excerpt.scope.length > 0;
  // Inside `bind` it keeps one level of its indentation.
  const indent = isNested ? indentAt(file, span.start).slice(0, indentUnit(file).length) : "";
  const render = (part: Span): string => sources.editsOf(file).render(part, indentAt(file, part.start).slice(indent.length));
  const above = comments ? render(comments) : "";
  const code =
    slot.kind !== "view"
      ? above + javaScriptCode(sources, endpoint, excerpt, render)
      : isNested
        ? `def bind(${excerpt.scope.map(({ name }) => name).join(", ")}):\n${indent}${above}${render(span)}\n\n${indent}return ${slot.statement.node.name}`
        : above + render(span);
  const routes = [...new Set(rules.map(({ method, path: route }) => `${method} ${route}`))].join(", ");
  return assemble(sources, file, excerpt, path, `${routes}. Its URL rule is in ${SHARED}/${rules[0]!.site.file.path}.`, [code]);
}

function javaScriptCode(sources: Sources, endpoint: Endpoint, { scope }: Excerpt, render: (span: Span) => string): string {
  const { file, slot } = endpoint;
  const { isEsModule, isTypeScript, semicolon, runtime } = styleOf(sources.plan, file);
  const span = movedSpan(endpoint);
  const start = isEsModule ? "export default " : "module.exports = ";
  const names = `{ ${scope.map(({ name }) => name).join(", ")} }`;
  const types = isTypeScript ? `: { ${scope.map(({ name, type }) => `${name}: ${type}`).join("; ")} }` : "";
  const head = scope.length > 0 ? `${start}(${names}${types}) => ` : start;

  if (span !== endpoint.span && "kind" in span) {
    const declaration = render(span).replace(/^export\s+(default\s+)?/, "");
    const [name] = declaredNames(span as Unit["statement"]);
    return scope.length > 0
      ? `${head}{\n${declaration}\n\nreturn ${name}${semicolon}\n}${semicolon}`
      : `${declaration}\n\n${start}${name}${semicolon}`;
  }
  if (slot.kind === "definition") {
    const isMethod = slot.expression.kind === "function" && !slot.expression.isArrow && !/^(async\s+)?function\b/.test(textOf(file, span));
    return head + (isMethod ? render(span).replace(/^(async\s+)?[^(<]*/, "$1function ") : render(span)) + semicolon;
  }
  if (slot.kind !== "arguments") return "";
  const { call, handlers } = slot.registration;
  const isOnOwnLines = slot.args.length > 1 && !file.text.slice(0, span.start).split("\n").at(-1)!.trim();
  const list = isOnOwnLines ? `\n${indentUnit(file)}${sources.editsOf(file).render(span, indentAt(file, call.start))},\n` : render(span);
  if (!isTypeScript) return head + (slot.args.length === 1 && !slot.args[0]!.spread ? list : `[${list}]`) + semicolon;
  const inner =
    call.callee.kind === "member" && call.callee.object.kind === "call" && handlers.length === call.args.length ? call.callee.object : call;
  const routePath =
    inner.args[0]?.value.kind === "literal" ? textOf(file, inner.args[0]) : `${styleOf(sources.plan, file).string("")} as string`;
  const typeArguments = file.text.slice(call.callee.end, call.argsSpan.start).match(/<[^]*>/)?.[0] ?? "";
  return `${head}${runtime}.route${typeArguments}(${routePath},${isOnOwnLines ? "" : " "}${list})${semicolon}`;
}

function assemble(sources: Sources, file: SourceFile, excerpt: Excerpt, path: string, title: string, ending: string[]): string {
  const { python } = sources.plan.analysis.project;
  const style = styleOf(sources.plan, file);
  const isPython = file.language === "python";
  const edits = sources.editsOf(file);
  const blocks = excerpt.units.map(({ statement }, index) => {
    moveImportsWithin(sources, file, statement, path);
    const span = commented(file, statement);
    const previous = excerpt.units[index - 1]?.statement;
    const gap = previous && file.text.slice(commented(file, previous).end, span.start);
    return (gap === undefined ? "" : gap === "\n" ? gap : isPython ? "\n\n\n" : "\n\n") + edits.render(span);
  });
  const body = [...(blocks.length > 0 ? [blocks.join("")] : []), ...ending].join(isPython ? "\n\n\n" : "\n\n");

  const from = (names: string[], target: string): string[] => {
    if (names.length === 0) return [];
    if (isPython) return [`from ${python.moduleName(target.slice(SHARED.length + 1))} import ${names.toSorted().join(", ")}`];
    const isType = (name: string): boolean =>
      sources.plan.slices.cuts.get(file)!.units.every((unit) => !unit.names.includes(name) || unit.statement.kind === "type");
    return [style.importLine(`{ ${names.map((name) => (isType(name) ? `type ${name}` : name)).join(", ")} }`, path, target)];
  };
  const classes = new Set(excerpt.scope.flatMap(({ typeClass }) => typeClass ?? []));
  const imported = new Set([...excerpt.imports.values()].flatMap((names) => [...names]));
  const imports = [
    ...[...excerpt.imports]
      .sort(([a], [b]) => a.statement.start - b.statement.start)
      .map(([unit, names], index, all) => {
        const between = file.text.slice(all[index - 1]?.[0].statement.end ?? unit.statement.start, unit.statement.start);
        return (isPython && between.includes("\n\n") ? "\n" : "") + importWith(sources, file, unit, names, path);
      }),
    ...[...classes]
      .filter(({ node }) => !imported.has(node.name!))
      .map(({ node, scope }) => {
        const isDefault = scope.file.body.some(
          (statement) => statement.kind === "define" && statement.node === node && statement.exported === "default",
        );
        return style.importLine(isDefault ? `type ${node.name}` : `type { ${node.name} }`, path, `${SHARED}/${scope.file.path}`);
      }),
    ...from(excerpt.fromOrigin, `${SHARED}/${file.path}`),
    ...from(excerpt.fromHelpers, sources.helpersPathOf(file)),
  ];
  if (style.usesRuntime(body)) imports.push((isPython && imports.length > 0 ? "\n" : "") + style.runtimeImport(path));
  const strict = file.text.match(/^(?:\s*\/\/.*\n|\s*\/\*[^]*?\*\/)*\s*(["']use strict["'];?)/)?.[1];
  const heading = `${isPython ? "#" : "//"} ${title.replace(/[\r\n\u2028\u2029]/g, " ")}`;
  return `${[heading, ...(strict ? [strict] : []), ...imports].join("\n")}\n${isPython && /^(@|def |class |async |#)/.test(body) ? "\n" : ""}\n${body}\n`;
}

/** What is left of a Python view: enough for the framework to register it under the same name and methods. */
export function stubOf({ file, slot, span }: Endpoint, keepsDocstring: boolean): string {
  if (slot.kind !== "view") return "";
  const { node } = slot.statement;
  const indent = `\n${indentAt(file, span.start)}${indentUnit(file)}`;
  const [first] = node.body;
  const docstring = keepsDocstring && first?.kind === "expression" && first.value.kind === "literal" ? textOf(file, first) : undefined;
  if (node.kind === "function") return `def ${node.name}():${docstring ? indent + docstring : " ..."}`;
  const members = node.body.flatMap((statement) => {
    const [name = ""] = declaredNames(statement);
    return HTTP_METHODS.includes(name) || name === "dispatch_request"
      ? [`def ${name}(self): ...`]
      : name === "methods"
        ? [textOf(file, statement)]
        : [];
  });
  return `class ${node.name}(${node.bases.map((base) => textOf(file, base)).join(", ")}):${indent}${members.join(indent) || "..."}`;
}
