import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { transformSync } from "esbuild";
import { languageOf, loadGrammars, parseWith } from "../../src/analysis/languages/parse";
import { listFiles } from "../../src/analysis/project/files";
import { scratchFolder } from "../support/apps";
import type { Random } from "../support/random";

const grammarOf = (path) => (path.endsWith(".py") ? "python" : /\.[cm]?ts$/.test(path) ? "typescript" : "javascript");

/** Adds comments, line breaks and odd indentation, none of which change what the code means. */
function scattered(path, text, { pick, oneIn, below }: Random) {
  const isPython = path.endsWith(".py");
  const indent = () => " ".repeat(below(9));
  const note = () => (isPython ? "# note" : pick(["// note", "/* note */", `/**\n${indent()}* note\n*/`]));
  const added: [number, string][] = [];
  const visit = (node) => {
    if (/string/.test(node.type)) return;
    if (/^(program|module|block|statement_block|class_body|decorated_definition)$/.test(node.type))
      for (const { start, end } of node.children) {
        const line = text.lastIndexOf("\n", start - 1) + 1;
        if (start === 0 || text.slice(line, start).trim()) continue;
        while (oneIn(3)) added.push([line, `${indent()}${note()}\n`]);
        if (!isPython && oneIn(4)) added.push([start, indent() + pick(["", "/* note */ "])]);
        if (text[end] === "\n" && oneIn(4)) added.push([end, ` ${note()}`]);
      }
    for (const { type, start, end } of node.tokens) {
      if (!oneIn(6)) continue;
      if (/^[([{]$/.test(type) || (type === "," && !isPython)) added.push([end, ` ${note()}\n${indent()}`]);
      else if (/^[)\]}]$/.test(type)) added.push([start, ` ${note()}\n${indent()}`]);
    }
    node.children.forEach(visit);
  };
  visit(parseWith(grammarOf(path), path, text));
  return added.sort((a, b) => a[0] - b[0]).reduceRight((result, [at, more]) => result.slice(0, at) + more + result.slice(at), text);
}

export async function withOtherLayout(app, random: Random) {
  const copy = join(scratchFolder(), basename(app));
  cpSync(app, copy, { recursive: true });
  const paths = listFiles(copy).filter((path) => languageOf(path) && !path.endsWith(".d.ts"));
  await loadGrammars(paths);
  for (const path of paths) writeFileSync(join(copy, path), scattered(path, readFileSync(join(copy, path), "utf8"), random));
  return copy;
}

const PRINTS_PYTHON = `import ast, json, sys
print(json.dumps({path: ast.unparse(ast.parse(text, path)) for path, text in json.load(sys.stdin)}))`;

/** A project's code without its layout, as Python and esbuild read it. */
export function meaningOf(files: Map<string, unknown>) {
  const code = [...files].filter(([path]) => languageOf(path) && !/lambda.runtime\/|^scripts\/|\.d\.ts$/.test(path));
  const texts = code.map(([path, content]): [string, string] => [path, textOf(content)]);
  const python = texts.filter(([path]) => path.endsWith(".py"));
  const options = { loader: "ts", minifyWhitespace: true, tsconfigRaw: { compilerOptions: { experimentalDecorators: true } } } as const;
  const printed = ([path, text]) => [path, transformSync(text, { ...options, sourcefile: path }).code];
  return {
    ...(python.length > 0 &&
      JSON.parse(execFileSync("python3", ["-c", PRINTS_PYTHON], { input: JSON.stringify(python), encoding: "utf8" }))),
    ...Object.fromEntries(texts.filter((file) => !python.includes(file)).map(printed)),
  };
}

const textOf = (content) => (typeof content === "string" ? content : readFileSync(content.copyOf, "utf8"));
