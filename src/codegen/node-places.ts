/** What a Node.js module may ask about its own place: where its files are, and whether it is the program. */
import { posix } from "node:path";
import { referencesOf } from "../analysis/languages/references";
import { dottedName, type SourceFile, type Span, stringOf, textOf } from "../analysis/languages/syntax";
import { declaredNames, walk } from "../analysis/languages/walk";
import { LOCATES_BY_REQUIRE } from "./node-packaging";
import { type Sources, styleOf } from "./sources";

export function keepPlaces(sources: Sources, file: SourceFile): void {
  locateFiles(sources, file);
  locateByRequire(sources, file);
  passMainGuard(sources, file);
}

/** A bundle is one file, so a module's own place has to be written out. */
function locateFiles(sources: Sources, file: SourceFile): void {
  if (!/__dirname|__filename|import\.meta/.test(file.text)) return;
  const style = styleOf(sources.plan, file);
  const declared = new Set(file.body.flatMap(declaredNames));
  const [folder, self] = [posix.dirname(file.path), file.path].map((path) => `${style.runtime}.appPath(${style.string(path)})`);
  const meanings: Record<string, string | undefined> = {
    __dirname: folder,
    __filename: self,
    dirname: folder,
    filename: self,
    url: `${style.runtime}.appUrl(${style.string(file.path)})`,
  };
  for (const { name, scope, members, start, end } of referencesOf(file)) {
    const member = name === "import.meta" ? members[0] : undefined;
    const meaning = member
      ? meanings[member]
      : /^__(dir|file)name$/.test(name) && !scope && !declared.has(name)
        ? meanings[name]
        : undefined;
    const isShorthand =
      /[{,]\s*$/.test(file.text.slice(start - 20, start)) &&
      /^\s*}/.test(file.text.slice(end, end + 20)) &&
      !file.text.slice(0, start).endsWith("${");
    if (meaning)
      sources
        .editsOf(file)
        .replace(
          { start, end: member ? file.text.indexOf(member, end) + member.length : end },
          isShorthand ? `${name}: ${meaning}` : meaning,
        );
  }
}

/** The same for what `require` knows: the entry's place, and that of a file beside the module. */
function locateByRequire(sources: Sources, file: SourceFile): void {
  const { project, entry } = sources.plan.analysis;
  if (!LOCATES_BY_REQUIRE.test(file.text)) return;
  const style = styleOf(sources.plan, file);
  walk(file.body, (node) => {
    const part = node.kind === "member" && dottedName(node)?.match(/^(?:require\.main|process\.mainModule)\.(filename|path)$/)?.[1];
    const asked = node.kind === "call" && dottedName(node.callee) === "require.resolve" && stringOf(node.args[0]?.value);
    const path = asked ? project.node.resolve(file.path, asked) : part && (part === "path" ? posix.dirname(entry.file) : entry.file);
    if (path) sources.editsOf(file).replace(node, `${style.runtime}.appPath(${style.string(path)})`);
  });
}

const ASKS_IF_MAIN = /require\.main|module\.parent|import\.meta\.main|process\.argv\[1\]|isMain/i;

/** On Lambda the entry is imported, and must still act as the program that was started. */
function passMainGuard(sources: Sources, file: SourceFile): void {
  if (file.path !== sources.plan.analysis.entry.file) return;
  const isMain = `${styleOf(sources.plan, file).runtime}.isMain()`;
  const asks = (test: Span): boolean => ASKS_IF_MAIN.test(textOf(file, test));
  const edits = sources.editsOf(file);
  const tests = new Set<Span>(
    file.body.flatMap((statement) =>
      statement.kind === "if" && asks(statement.test) && !/!==?/.test(textOf(file, statement.test)) ? [statement.test] : [],
    ),
  );
  for (const test of tests) edits.wrap(test, `${isMain} || `, "");
  walk(file.body, (node, ancestors) => {
    if (tests.has(node)) return false;
    const isComparison =
      node.kind === "binary"
        ? /^[=!]==?$/.test(node.operator)
        : node.kind === "call" && node.callee.kind === "member" && node.callee.name === "endsWith";
    if (!isComparison || !asks(node)) return true;
    const opening = node.kind === "binary" && node.operator.startsWith("!") ? `!${isMain} && ` : `${isMain} || `;
    // Without semicolons, a line that starts with a parenthesis would continue the one before.
    const isFirst =
      ancestors.some(({ kind, start }) => kind === "expression" && start === node.start) && !styleOf(sources.plan, file).semicolon;
    edits.wrap(node, `${isFirst ? ";" : ""}(${opening}`, ")");
    return false;
  });
}
