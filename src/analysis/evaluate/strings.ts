import type { Language } from "../languages/syntax";
import { assuming, expectations, OTHERWISE, timeOfDay } from "./assumed";
import type { Machine } from "./machine";
import { itemsOf } from "./collections";
import { getItem, getMember } from "./members";
import { filtered, format, joinPath } from "./operators";
import { MAX_LENGTH } from "./text-size";
import { concatenate, constant, flatten, type Invocation, isNothing, knownString, optionsOf, union, UNKNOWN, type Value } from "./values";

type Plain = string | number | boolean | null | undefined | RegExp;
type Result = Exclude<Plain, RegExp> | string[];

const JAVASCRIPT =
  /^(trim(Start|End)?|to(Locale)?(Lower|Upper)Case|at|normalize|split|replace(All)?|slice|substring|substr|(starts|ends)With|includes|(lastI|i)ndexOf|search|charAt|concat|toString|localeCompare)$/;
/** These leave a setting as good as unchanged, for the purpose of naming a table or a path. */
const KEEPS_TEXT = /^(trim|strip|rstrip|toString|resolve|absolute|as_posix|encode|decode|get_secret_value)$/;
const FILE_METHOD = /^(read_text|read_bytes|write_text|write_bytes|open|mkdir|touch|unlink|glob|rglob|iterdir|exists)$/;

/** These treat each part of a text by itself. */
const BY_PARTS = /^(lower|upper|casefold|to(Locale)?(Lower|Upper)Case|replace(All)?|r?strip|lstrip|trim)$/;
const FIELD = /\{[\w.]*(?:!s|:[sd])?\}/g;
const MAX_WIDTH = 200;

const edge = (characters = " \t\n"): string => `[${characters.replace(/[\\\]^-]/g, "\\$&")}]+`;
const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();
const PYTHON: Record<string, (text: string, a: string, b: string) => Result> = {
  lower: (text) => text.toLowerCase(),
  casefold: (text) => text.toLowerCase(),
  zfill: (text, width) => text.padStart(Math.min(Number(width), MAX_WIDTH), "0"),
  find: (text, part) => text.indexOf(part),
  isupper: (text) => text !== text.toLowerCase() && text === text.toUpperCase(),
  islower: (text) => text !== text.toUpperCase() && text === text.toLowerCase(),
  splitlines: (text) => text.replace(/\n$/, "").split("\n"),
  with_suffix: (text, suffix) => text.replace(/(\.[^./]*)?$/, () => suffix),
  rpartition(text, separator) {
    const at = text.lastIndexOf(separator);
    return at === -1 ? ["", "", text] : [text.slice(0, at), separator, text.slice(at + separator.length)];
  },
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

export function plain(value: Value): [Plain] | [] {
  if (value.kind === "constant") return [value.value];
  // A pattern that this Node cannot compile, or that might backtrack for long, stays unknown.
  if (value.kind !== "regex" || /[+*}]\)[+*{]/.test(value.source)) return [];
  try {
    return [new RegExp(value.source, value.flags)];
  } catch {
    return [];
  }
}

export function joined(machine: Machine, source: Value, separator: Value, language: Language): Value {
  const join = (list: Value): Value => {
    if (list.kind === "list" && list.isOpen && list.hasOptionalParts)
      return joined(machine, filtered(machine, { items: list.items, isOpen: false }, list.items, language), separator, language);
    const { items, isOpen } = itemsOf(machine, list, language);
    const parts = items.map((item) => (isNothing(item) ? constant("") : item));
    return isOpen ? UNKNOWN : concatenate(parts.flatMap((part, index) => (index === 0 ? [part] : [separator, part])));
  };
  return union(optionsOf(source).map(join));
}

export function stringMethod(machine: Machine, string: Value, name: string, invocation: Invocation): Value | undefined {
  const { positional, named, site } = invocation;
  const isPython = site.file.language === "python";
  const text = knownString(string);
  if (isPython && FILE_METHOD.test(name))
    return machine.call(machine.package("pathlib", `pathlib.Path().${name}`), [string, ...positional], site, { named });
  if (isPython && name === "joinpath") return joinPath([string, ...positional]);
  if (isPython && name === "with_name") return joinPath([string, constant(".."), ...positional]);
  if (text === undefined) return KEEPS_TEXT.test(name) ? string : onSettings(machine, string, name, invocation);
  if (isPython && /^format(_map)?$/.test(name)) {
    const fields = [...text.matchAll(FIELD)].map(([written], index) => {
      const [field = "", ...path] = written.match(/[\w.]*(?=[!:}])/)![0].split(".");
      const given =
        name === "format"
          ? (named.get(field) ?? positional[field ? Number(field) : index])
          : getItem(machine, positional[0] ?? UNKNOWN, constant(field), site);
      return path.reduce((holder, member) => getMember(machine, holder, member, site), given ?? UNKNOWN);
    });
    return format(text, FIELD, fields);
  }
  if (isPython && name === "join") return joined(machine, positional[0] ?? UNKNOWN, string, "python");
  if (!isPython && name === "match" && positional[0]?.kind === "regex") {
    const [pattern] = plain(positional[0]);
    return pattern instanceof RegExp ? matchOf(machine, text.match(pattern)) : UNKNOWN;
  }
  if (isPython && /^(starts|ends)with$/.test(name) && positional[0]?.kind === "list") {
    const parts = flatten(positional).map(knownString);
    return parts.includes(undefined) ? UNKNOWN : constant(parts.some((part) => PYTHON[name]!(text, part!, "")));
  }

  const limit = named.get("maxsplit");
  if (limit && positional.length === 1)
    return stringMethod(machine, string, name, { positional: [...positional, limit], named: new Map(), site });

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
  if (typeof result === "string" && result.length > Math.max(text.length, MAX_LENGTH)) return UNKNOWN;
  return Array.isArray(result) ? machine.list(result.map(constant)) : constant(result);
}

/** A text keeps its settings through a change that leaves their expected values as they are. */
function onSettings(machine: Machine, string: Value, name: string, invocation: Invocation): Value {
  if (string.kind === "constant") return UNKNOWN;
  const change = (part: Value): Value => stringMethod(machine, part, name, invocation) ?? UNKNOWN;
  const ending = string.kind === "text" && /^endswith$/i.test(name) ? knownString(string.parts.at(-1)) : undefined;
  const wanted = knownString(invocation.positional[0]);
  if (ending && wanted && (ending.endsWith(wanted) || !wanted.endsWith(ending))) return constant(ending.endsWith(wanted));
  const time = name === "split" && wanted === ":" ? timeOfDay(machine, string) : undefined;
  if (time) return time;
  if (name === "match" && invocation.positional[0]) return durationParts(machine, string, invocation.positional[0]);
  if (BY_PARTS.test(name)) {
    const parts = string.kind === "text" ? string.parts : [string];
    // A pattern may be tied to one end of the text, and then only that part changes.
    const candidates = [parts.keys(), [parts.length - 1], [0]].map((positions) => {
      const changed = new Set(positions);
      return concatenate(parts.map((part, index) => (part.kind === "constant" && changed.has(index) ? change(part) : part)));
    });
    const fits = (candidate: Value): boolean =>
      expectations(machine, [string, candidate]).every(([before, after]) => knownString(change(before!)) === String(after!.value));
    const kept = parts.every(({ kind }) => kind === "constant" || kind === "setting") && candidates.find(fits);
    if (kept) return kept;
  }
  return assuming(machine, [string], ([known]) => change(known!)) ?? UNKNOWN;
}

/** The groups that a pattern takes from a setting such as "15m", which may be a job's interval. */
function durationParts(machine: Machine, setting: Value, regex: Value): Value {
  const [pattern] = plain(regex);
  const text = knownString(expectations(machine, [setting])[0]?.[0]) ?? "";
  const match = pattern instanceof RegExp && /^\d+ ?[a-z]+$/.test(text) ? text.match(pattern) : null;
  return match ? union([machine.list([...match].map((group) => union([constant(group), OTHERWISE]))), OTHERWISE]) : UNKNOWN;
}

function matchOf(machine: Machine, match: RegExpMatchArray | null): Value {
  if (!match) return constant(null);
  const groups = Object.entries(match.groups ?? {}).map(([name, group]): [string, Value] => [name, constant(group)]);
  const list = machine.list([...match].map(constant));
  // It is a list too, but a pattern that names its groups is read by those names.
  return groups.length > 0
    ? machine.dict([["groups", machine.dict(groups)], ...list.items.map((item, at): [string, Value] => [`${at}`, item])])
    : list;
}

export function regexMethod(machine: Machine, regex: Value, name: string, { positional }: Invocation): Value {
  const [pattern] = plain(regex);
  const text = positional[0]?.kind === "constant" ? String(positional[0].value) : undefined;
  if (name === "exec" && positional[0]?.kind === "setting") return durationParts(machine, positional[0], regex);
  if (!(pattern instanceof RegExp) || text === undefined) return UNKNOWN;
  if (name === "test") return constant(pattern.test(text));
  // A global pattern remembers where it stopped.
  return name === "exec" && !(pattern.global && text.match(pattern)) ? matchOf(machine, pattern.exec(text)) : UNKNOWN;
}
