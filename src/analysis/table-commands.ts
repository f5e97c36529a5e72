/** The `aws dynamodb` commands of a shell script, as the requests that they make. Variables, functions, heredocs and `for` loops are followed. */
import { parseDocument } from "yaml";

export interface Command {
  /** The request's fields. A name has `${VARIABLE}` for each part that comes from the environment. */
  input: Record<string, unknown>;
  line: number;
}

type Statement = { words: string[]; line: number };

const TOKEN = /\\\n|#.*|(?:'[^']*'|"(?:\\[^]|[^"\\])*"|\$\{[^}\n]*\}|\$\([^)\n]*\)|\\.|[^\s'"\\;&|()])+|\(\)|[\n;&|()]/g;
const QUOTED = /'([^']*)'|"((?:\\[^]|[^"\\])*)"|([^'"]+)/g;
const EXPANSION = /\\(["$\\])|\$(\d|[A-Za-z_]\w*|[@*])|\$\{(\w+)(?:\[@\])?(?::?[-=?]((?:\$\{[^}]*\}|[^}])*))?\}/g;
const LEADS_IN = /^(if|then|else|do|!|export|local|readonly|function)$/;
const LISTS = /^(AttributeDefinitions|KeySchema|(Global|Local)SecondaryIndex(es|Updates))$/;
const REDIRECTS = /^\d?>/;
const OTHER_OPTIONS = /^\$\{\w*(ENDPOINT|REGION|PROFILE|OPT|ARG|FLAG)\w*\}$/;
const CAPTURED_HEREDOC = /"?\$\(\s*cat\s*<<-?\s*(['"]?)(\w+)\1[ \t]*(\n[^]*?\n)\s*\2(\s*)\)"?/g;
const HEREDOC = /(?<!<)<<-?\s*(['"]?)(\w+)\1(.*)(\n[^]*?\n)\s*\2$/gm;
const HERE_STRING = "<<<";
const MAX_STATEMENTS = 2000;

/** Each heredoc as one quoted word, on as many lines. */
function withoutHeredocs(script: string): string {
  const word = (quote: string, body: string): string => `"${body.replace(quote ? /["$\\]/g : /"/g, "\\$&")}"`;
  return script
    .replace(CAPTURED_HEREDOC, (_, quote: string, __, body: string, after: string) => word(quote, body + after))
    .replace(HEREDOC, (_, quote: string, __, rest: string, body: string) => ` ${HERE_STRING} ${word(quote, body)}${rest}`);
}

function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let [line, words] = [1, [] as string[]];
  for (const [token] of text.matchAll(TOKEN)) {
    if (/^[\n;&|()]$/.test(token)) words = [];
    else if (!/^(#|\\\n|\(\))/.test(token) && (words.length > 0 || !LEADS_IN.test(token))) {
      if (words.push(token) === 1) statements.push({ words, line });
      if (token === "{") words = [];
    }
    line += token.split("\n").length - 1;
  }
  return statements;
}

/** JSON, or the CLI's shorthand, which is YAML's flow style with `=` for `:`. */
function valueOf(word: string): unknown {
  const document = parseDocument(/^\s*[[{]/.test(word) ? word : `{${word.replaceAll("=", ": ")}}`, { logLevel: "silent" });
  return document.errors.length > 0 ? undefined : document.toJS();
}

function inputOf(words: string[], read: (path: string) => string): Command["input"] {
  const options = new Map<string, string[]>();
  let values: string[] = [];
  for (const word of words) {
    if (REDIRECTS.test(word)) break;
    if (OTHER_OPTIONS.test(word) && values.length > 0) continue;
    const [, option, attached] = word.match(/^--([\w-]+)(?:=([^]*))?$/) ?? [];
    if (option === undefined)
      values.push(word.replace(/^file:\/\/(.*)|^\$\((?:cat |<)\s*(.*)\)$/, (_, a?: string, b?: string) => read(a ?? b!)));
    else options.set(option, (values = attached === undefined ? [] : [attached]));
  }
  const input: Command["input"] = {};
  for (const [option, given] of options) {
    const field = option.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
    if (field === "TableName") input[field] = given[0];
    else if (LISTS.test(field)) input[field] = given.flatMap(valueOf);
    else if (field.endsWith("Specification")) input[field] = valueOf(given[0] ?? "");
    else if (field === "CliInputJson") Object.assign(input, { ...(valueOf(given[0] ?? "") as object), ...input });
  }
  return input;
}

/** A Makefile's variables and recipes, as the shell would have them. */
export const asScript = (makefile: string): string =>
  makefile
    .replace(/^(\w+)[ \t]*[?:]?=[ \t]*(.*)$/gm, '$1="$2"')
    .replace(/\$\((\w+)\)/g, "${$1}")
    .replaceAll("$$", "$");

/** `read` gives the text of a `file://` argument. */
export function tableCommands(script: string, read: (path: string) => string): Command[] {
  const commands: Command[] = [];
  const variables = new Map<string, string>();
  const functions = new Map<string, Statement[]>();
  const files = new Map<string, string>();
  let steps = 0;

  const substitute = (text: string, given: string[]): string =>
    text.replace(EXPANSION, (_, escaped?: string, bare?: string, braced?: string, fallback?: string) => {
      const name = bare ?? braced ?? "";
      if (/^\d$/.test(name)) return given[Number(name) - 1] || substitute(fallback ?? "", given);
      return escaped ?? variables.get(name) ?? `\${${name}}`;
    });
  const expand = (word: string, given: string[]): string[] => {
    if (/^"?\$[@*]"?$/.test(word)) return given;
    const text = word.replace(QUOTED, (_, single?: string, double?: string, bare?: string) => single ?? substitute(double ?? bare!, given));
    return /^\$\{?\w+\}?$/.test(word) ? text.split(/\s+/).filter(Boolean) : [text];
  };

  const run = (statements: Statement[], given: string[]): void => {
    for (let index = 0; index < statements.length && steps++ < MAX_STATEMENTS; index++) {
      const { words: written, line } = statements[index]!;
      const words = written.flatMap((word) => expand(word, given));
      const [, fed] = words.includes(HERE_STRING) ? words.splice(words.indexOf(HERE_STRING), 2) : [];
      const [first = "", ...rest] = words;
      const block = (opens: (words: string[]) => boolean, closer: string): Statement[] => {
        const start = index + 1;
        for (let depth = 1; depth > 0 && ++index < statements.length;)
          depth += Number(opens(statements[index]!.words)) - Number(statements[index]!.words[0] === closer);
        return statements.slice(start, index);
      };
      if (rest[0] === "{") {
        const body = block((inner) => inner.at(-1) === "{", "}");
        functions.set(first, body);
      } else if (first === "for") {
        const body = block(([word]) => /^(for|while|until)$/.test(word!), "done");
        for (const item of rest.slice(2)) {
          variables.set(rest[0]!, item);
          run(body, given);
        }
      } else if (first === "shift") given.splice(0, Number(rest[0] ?? 1));
      else if (fed && first === "read") variables.set(words.at(-1)!, fed);
      else if (fed && first === "cat") files.set(words.at(-1)!.replace(/^>/, ""), fed);
      else if (functions.has(first)) run(functions.get(first)!, rest);
      else if (words.some((word) => /^(create-table|update-table|update-time-to-live)$/.test(word)))
        commands.push({ input: inputOf(words, (path) => files.get(path) ?? fed ?? read(path)), line });
      else
        for (const [, name, value] of words.map((word) => word.match(/^(\w+)=([^]*)/) ?? []))
          if (name && /^\w+=/.test(first)) variables.set(name, value!);
    }
  };
  run(statementsOf(withoutHeredocs(script)), []);
  return commands;
}
