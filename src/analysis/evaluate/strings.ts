import type { Machine } from "./machine";
import { format, joinPath } from "./operators";
import { concatenate, constant, defaultString, flatten, type Invocation, knownString, UNKNOWN, type Value } from "./values";

type Plain = string | number | boolean | null | undefined | RegExp;
type Result = Exclude<Plain, RegExp> | string[];

const JAVASCRIPT =
  /^(trim(Start|End)?|to(Lower|Upper)Case|split|replace(All)?|slice|substring|substr|(starts|ends)With|includes|(lastI|i)ndexOf|search|match|charAt|concat|toString)$/;
/** These leave a setting as good as unchanged, for the purpose of naming a table or a path. */
const KEEPS_TEXT = /^(trim|strip|rstrip|toString|resolve|absolute|as_posix|get_secret_value)$/;
const FILE_METHOD = /^(read_text|read_bytes|write_text|write_bytes|open|mkdir|touch|unlink|glob|rglob|iterdir|exists)$/;

const edge = (characters = " \t\n"): string => `[${characters.replace(/[\\\]^-]/g, "\\$&")}]+`;
const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();
const PYTHON: Record<string, (text: string, a: string, b: string) => Result> = {
  lower: (text) => text.toLowerCase(),
  title: (text) => text.replace(/[a-z]+/gi, capitalised),
  capitalize: (text) => capitalised(text),
  upper: (text) => text.toUpperCase(),
  strip: (text, characters) => text.replace(new RegExp(`^${edge(characters)}|${edge(characters)}$`, "g"), ""),
  lstrip: (text, characters) => text.replace(new RegExp(`^${edge(characters)}`), ""),
  rstrip: (text, characters) => text.replace(new RegExp(`${edge(characters)}$`), ""),
  startswith: (text, part) => text.startsWith(part),
  endswith: (text, part) => text.endsWith(part),
  removeprefix: (text, part) => (text.startsWith(part) ? text.slice(part.length) : text),
  removesuffix: (text, part) => (part && text.endsWith(part) ? text.slice(0, -part.length) : text),
  replace: (text, old, replacement) => text.split(old).join(replacement),
  slice: (text, from, to) => text.slice(Number(from), to === undefined ? undefined : Number(to)),
  split(text, separator, limit) {
    const parts = separator ? text.split(separator) : text.split(/\s+/).filter(Boolean);
    const kept = limit === undefined ? parts.length : Number(limit);
    return parts.length > kept ? [...parts.slice(0, kept), parts.slice(kept).join(separator ?? " ")] : parts;
  },
  rsplit(text, separator = " ", limit) {
    const parts = text.split(separator);
    const at = limit === undefined ? 0 : parts.length - Number(limit);
    return at > 0 ? [parts.slice(0, at).join(separator), ...parts.slice(at)] : parts;
  },
  partition(text, separator) {
    const at = text.indexOf(separator);
    return at === -1 ? [text, "", ""] : [text.slice(0, at), separator, text.slice(at + separator.length)];
  },
};

function plain(value: Value): [Plain] | [] {
  if (value.kind === "constant") return [value.value];
  // A pattern that this Node cannot compile, or that might backtrack for long, stays unknown.
  if (value.kind !== "regex" || /[+*}]\)[+*{]/.test(value.source)) return [];
  try {
    return [new RegExp(value.source, value.flags)];
  } catch {
    return [];
  }
}

export function stringMethod(machine: Machine, string: Value, name: string, invocation: Invocation): Value | undefined {
  const { positional, named, site } = invocation;
  const isPython = site.file.language === "python";
  const text = knownString(string);
  if (isPython && FILE_METHOD.test(name))
    return machine.call(machine.package("pathlib", `pathlib.Path().${name}`), [string, ...positional], site, { named });
  if (isPython && name === "joinpath") return joinPath([string, ...positional]);
  if (isPython && name === "with_name") return joinPath([string, constant(".."), ...positional]);
  // Stages and prefixes are written in lower case already.
  if (string.kind === "setting" && /^(lower|toLowerCase)$/.test(name) && !/[A-Z]/.test(defaultString(string) ?? "")) return string;
  if (text === undefined) return KEEPS_TEXT.test(name) || (name === "replace" && string.kind === "setting") ? string : UNKNOWN;
  if (isPython && name === "format") {
    const fields = [...text.matchAll(/\{(\w*)\}/g)].map(
      ([, field], index) => named.get(field!) ?? positional[field ? Number(field) : index] ?? UNKNOWN,
    );
    return format(text, /\{\w*\}/, fields);
  }
  if (isPython && name === "join") {
    const [list] = positional;
    return list?.kind === "list" && !list.isOpen
      ? concatenate(list.items.flatMap((item, index) => (index === 0 ? [item] : [string, item])))
      : UNKNOWN;
  }
  if (isPython && /^(starts|ends)with$/.test(name) && positional[0]?.kind === "list") {
    const parts = flatten(positional).map(knownString);
    return parts.includes(undefined) ? UNKNOWN : constant(parts.some((part) => PYTHON[name]!(text, part!, "")));
  }

  const args = positional.flatMap(plain);
  const [pattern] = args;
  if (name === "replace" && pattern instanceof RegExp && positional[1]?.kind === "function") {
    let isKnown = true;
    const result = text.replace(pattern, (...found: Plain[]) => {
      const part = knownString(
        machine.call(
          positional[1]!,
          found.map((item) => (typeof item === "object" ? UNKNOWN : constant(item))),
          site,
        ),
      );
      isKnown &&= part !== undefined;
      return part ?? "";
    });
    return isKnown ? constant(result) : UNKNOWN;
  }
  const method = isPython ? Object.hasOwn(PYTHON, name) && PYTHON[name] : JAVASCRIPT.test(name);
  if (!method) return KEEPS_TEXT.test(name) ? string : UNKNOWN;
  if (args.length < positional.length || (name === "replaceAll" && args[0] instanceof RegExp && !args[0].global)) return UNKNOWN;
  if (/^(includes|(starts|ends)With)$/.test(name) && args[0] instanceof RegExp) return UNKNOWN;
  const result = (
    method === true ? Reflect.apply(Reflect.get(String.prototype, name), text, args) : Reflect.apply(method, null, [text, ...args])
  ) as Result;
  return Array.isArray(result) ? machine.list(result.map(constant)) : constant(result);
}

export function replaced(text: string, regex: Value, replacement: string): Value {
  const [pattern] = plain(regex);
  return pattern instanceof RegExp ? constant(text.replace(pattern, replacement)) : UNKNOWN;
}

export function regexMethod(regex: Value, name: string, { positional }: Invocation): Value {
  const [pattern] = plain(regex);
  const text = positional[0]?.kind === "constant" ? String(positional[0].value) : undefined;
  if (!(pattern instanceof RegExp) || text === undefined) return UNKNOWN;
  if (name === "test") return constant(pattern.test(text));
  const match = pattern.exec(text);
  return name === "exec" && !match ? constant(null) : UNKNOWN;
}
