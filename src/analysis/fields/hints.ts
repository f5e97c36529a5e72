/** What the code around a field says of its values. These are only guesses: the monolith's answers decide. */
import { dottedName, type Expression, stringOf } from "../languages/syntax";
import { type SyntaxNode, walk } from "../languages/walk";
import type { Code, Definitions } from "./code";

export interface Hints {
  /** Names of types and checks, in lower case: `isint`, `emailstr`, `optional`. */
  words: string[];
  strings: string[];
  numbers: number[];
  patterns: string[];
}

export type Kind = "string" | "integer" | "number" | "boolean" | "list" | "object" | "file";

export interface Field extends Hints {
  name: string;
  in: "body" | "form" | "query" | "header";
  /** Those of an object, or of a list's items. */
  fields: Field[];
}

const MAX_DEPTH = 3;
const KINDS: [Kind, RegExp][] = [
  ["file", /^(uploadfile|file|files|filefield|single)$/],
  ["list", /^(is)?(array|list|strings|set|conlist)$/],
  ["boolean", /^(is|to|strict)?bool(ean)?(field)?$/],
  ["integer", /^(is|to|parse|con|positive|strict|nonnegative)?int(eger)?(field)?$/],
  ["number", /^(is|to|parse|con|positive)?(number|numeric|float|decimal|money|finite)(field)?$/],
  ["string", /^(is|con)?(str|string|trim|strip|length|enum|literal|choice|in)(field)?$/],
];

export const newField = (name: string): Field => ({ name, in: "body", fields: [], words: [], strings: [], numbers: [], patterns: [] });

export function kindOf({ words, fields }: Field): Kind | undefined {
  const kind = KINDS.find(([, pattern]) => words.some((word) => pattern.test(word)))?.[0];
  return fields.length > 0 && kind !== "list" ? "object" : kind;
}

/** Adds what `code` holds, following constants. `onShape` gets each nested schema or model, which is not entered. */
export function collectHints(code: Code, into: Hints, definitions: Definitions, onShape?: (shape: Code) => boolean, depth = 0): void {
  const { file } = code;
  walk([code.node], (node, ancestors) => {
    const parent = ancestors.at(-1);
    if (node.kind === "function" || onShape?.({ file, node: node as Expression })) return false;
    if (node.kind === "list" && node.items.length === 1 && node.items[0]!.value.kind === "name" && file.language === "javascript")
      into.words.push("list");
    if (node.kind === "regex") into.patterns.push(node.source);
    if (node.kind === "literal") addLiteral(node, parent, into);
    if (node.kind === "object" && depth > 0) {
      // A table of rates or prices allows its keys, and an enum its values.
      into.strings.push(...node.entries.flatMap(({ key, value }) => [stringOf(value) ?? [], stringOf(key) ?? []].flat()));
      return false;
    }
    if (node.kind !== "name" && node.kind !== "member") return true;
    into.words.push(node.name.toLowerCase());
    if (node.kind === "name") into.strings.push(...definitions.keysOfData(file, node.name));
    const defined = depth < MAX_DEPTH ? definitions.resolve({ file, node }) : undefined;
    if (defined) collectHints(defined, into, definitions, onShape, depth + 1);
    return true;
  });
}

function addLiteral(node: Expression & { kind: "literal" }, parent: SyntaxNode | undefined, into: Hints): void {
  const { value } = node;
  if (typeof value === "number") into.numbers.push(parent?.kind === "unary" && parent.operator === "-" ? -value : value);
  if (typeof value === "boolean" && (!parent || parent.kind === "binary")) into.words.push("boolean");
  if (typeof value !== "string") return;
  // The name of an option, such as `maxlength`.
  if (parent?.kind === "object" && parent.entries.some(({ key }) => key === node)) return;
  const argument = parent?.kind === "call" ? parent.args.find((given) => given.value === node) : undefined;
  const callee = parent?.kind === "call" ? (dottedName(parent.callee) ?? "") : "";
  const isPattern = /^(pattern|regex)$/.test(argument?.name ?? "") || /^(re\.\w+|RegExp)$|Regexp$/.test(callee) || /^\^.*\$$/.test(value);
  if (isPattern) into.patterns.push(value);
  else if (/^(string|number|boolean)$/.test(value)) into.words.push(value);
  else if (/^[\w.:/@-]{1,40}$/.test(value) && !/^(undefined|object|utf-?8)$/.test(value)) into.strings.push(value);
}
