import { readFileSync } from "node:fs";
import { extname } from "node:path";
import { LRUCache } from "lru-cache";
import { Language as Grammar, type Node, Parser } from "web-tree-sitter";
import { assetPath } from "../../assets";
import { UserError } from "../../errors";
import { hiddenTypeNames, reworded } from "./grammar-gaps";
import { JavaScriptStatements } from "./javascript-statements";
import { PythonStatements } from "./python-statements";
import type { Language, SourceFile, Span } from "./syntax";
import { copyTree, MAX_NESTING, type NodeType, nodeTypesOf, spanOf, type TreeNode } from "./tree";

const GRAMMAR_BY_EXTENSION: Record<string, string> = {
  ".py": "python",
  ".js": "javascript",
  ".cjs": "javascript",
  ".mjs": "javascript",
  ".jsx": "javascript",
  ".ts": "typescript",
  ".cts": "typescript",
  ".mts": "typescript",
  ".tsx": "tsx",
};

const parsers = new Map<string, { parser: Parser; types: NodeType[] }>();
let initialised: Promise<void> | undefined;

/** express-generator starts apps from `bin/www`. */
const grammarOf = (path: string): string | undefined => (/(^|\/)bin\/www$/.test(path) ? "javascript" : GRAMMAR_BY_EXTENSION[extname(path)]);

export function languageOf(path: string): Language | undefined {
  const grammar = grammarOf(path);
  return grammar === undefined ? undefined : grammar === "python" ? "python" : "javascript";
}

/** Loads the grammars that these files need. After it, `parse` is synchronous. */
export async function loadGrammars(paths: Iterable<string>): Promise<void> {
  for (const name of new Set([...paths].map(grammarOf))) if (name !== undefined) await loadGrammar(name);
}

export async function loadGrammar(name: string): Promise<void> {
  await (initialised ??= Parser.init({ wasmBinary: readFileSync(assetPath("dist", "web-tree-sitter.wasm")) }));
  if (parsers.has(name)) return;
  const grammar = await Grammar.load(readFileSync(assetPath("dist", `${name}.wasm`)));
  parsers.set(name, {
    parser: new Parser().setLanguage(grammar),
    types: nodeTypesOf(grammar),
  });
}

export function parse(path: string, text: string): SourceFile {
  const root = parseWith(grammarOf(path)!, path, text);
  const lineAt = lineFinder(text);
  const language = languageOf(path)!;
  const body = (language === "python" ? new PythonStatements(text) : new JavaScriptStatements(text)).block(root);
  return { path, language, text, body, lineAt, ...scan(root, text) };
}

/** A tree takes about 25 bytes for each character. */
const MAX_CACHED_CHARACTERS = 24_000_000;
const cache = new LRUCache<string, SourceFile>({ maxSize: MAX_CACHED_CHARACTERS, sizeCalculation: ({ text }) => text.length + 1 });

/** An editor analyses again after each change, and a check reads copies of what was just analysed. */
export function parseOnce(path: string, text: string, original = path): SourceFile {
  const known = [path, original].map((key) => cache.get(key)).find((file) => file?.text === text);
  if (known?.path === path) return known;
  const file = known ? { ...known, path } : parse(path, text);
  cache.set(path, file);
  return file;
}

export const forgetParsed = (): void => cache.clear();

/** The whole tree of a file, in a grammar that has been loaded. */
export function parseWith(grammar: string, path: string, text: string): TreeNode {
  const { parser, types } = parsers.get(grammar)!;
  const lineAt = lineFinder(text);
  const language = languageOf(path);
  let tree = parser.parse(text)!;
  if (language && tree.rootNode.hasError) {
    tree.delete();
    tree = parser.parse(reworded(text, language))!;
  }
  try {
    if (tree.rootNode.hasError) {
      const { startIndex } = firstError(tree.rootNode);
      const excerpt = text.slice(startIndex, startIndex + 30).split(/[\n"'`]/)[0];
      const place = { file: path, line: lineAt(startIndex) };
      throw new UserError(`Syntax error${excerpt ? ` near "${excerpt}"` : ""}.`, "Fix it and run samshift again.", place);
    }
    const root = copyTree(tree, types);
    if (typeof root === "number") {
      const place = { file: path, line: lineAt(root) };
      throw new UserError(
        `The code is nested more than ${MAX_NESTING} levels deep.`,
        "Split the expression, or keep data in a JSON file.",
        place,
      );
    }
    return root;
  } finally {
    tree.delete();
  }
}

function firstError(root: Node): Node {
  let node = root;
  for (let child: Node | undefined = node; child; child = node.children.find((next) => next.hasError || next.isMissing)) node = child;
  return node;
}

function scan(root: TreeNode, text: string): Pick<SourceFile, "typeNames" | "multilineStrings"> {
  const typeNames = text.includes(">`") ? hiddenTypeNames(text) : [];
  const multilineStrings: Span[] = [];
  const visit = (node: TreeNode, inType: boolean): void => {
    const { type } = node;
    if (type === "type_identifier" || (inType && type === "identifier")) {
      if (node.field !== "name" || inType) typeNames.push({ kind: "name", name: text.slice(node.start, node.end), ...spanOf(node) });
    } else if ((type === "string" || type === "template_string") && text.slice(node.start, node.end).includes("\n")) {
      multilineStrings.push(spanOf(node));
    }
    const names = type === "type_query" || type === "nested_type_identifier" || type === "generic_type";
    for (const child of node.children) {
      if (type === "nested_type_identifier" && child.field === "name") continue;
      visit(child, names || (inType && (type === "member_expression" || type === "nested_identifier")));
    }
  };
  visit(root, false);
  return { typeNames, multilineStrings };
}

export function lineFinder(text: string): (offset: number) => number {
  let starts: number[] | undefined;
  return (offset) => {
    starts ??= [0, ...Array.from(text.matchAll(/\n/g), (match) => match.index + 1)];
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (starts[middle]! <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  };
}
