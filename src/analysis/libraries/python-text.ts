/** Python's patterns and templates, with which apps turn one name into another. */
import { callMethod } from "../evaluate/calls";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { getItem } from "../evaluate/members";
import { format } from "../evaluate/operators";
import { plain } from "../evaluate/strings";
import { constant, knownString, nativeFunction, NONE, UNKNOWN, type Value } from "../evaluate/values";
import { readSetting } from "./settings";

const PLACEHOLDER = /\$(?:\w+|\{\w+\})/g;

function filled(template: Value | undefined, valueOf: (name: Value) => Value): Value | undefined {
  const text = knownString(template);
  const names = (text?.match(PLACEHOLDER) ?? []).map((written) => constant(written.replace(/\W/g, "")));
  return text === undefined ? undefined : format(text, PLACEHOLDER, names.map(valueOf));
}

function matchOf(machine: Machine, match: RegExpExecArray | null): Value {
  if (!match) return NONE;
  const group = (key: Value = constant(0)): Value =>
    key.kind === "constant"
      ? constant((typeof key.value === "number" ? match[key.value] : match.groups?.[String(key.value)]) ?? null)
      : UNKNOWN;
  const methods: Record<string, Value> = {
    group: nativeFunction(({ positional: [key] }) => group(key)),
    groups: nativeFunction(() => machine.list(match.slice(1).map((part) => constant(part ?? null)))),
  };
  return { kind: "native", item: group, get: (name) => methods[name] };
}

const search: CallRule = (machine, { positional, named }, callee, [, isCompiled, verb]) => {
  const made = isCompiled ? callee.parent?.invocation : undefined;
  const [written, ...rest] = [...(made?.positional ?? []), ...positional].map(knownString);
  const hasFlags = named.size > 0 || Boolean(made?.named.size) || rest.length !== (verb === "sub" ? 2 : 1);
  if (written === undefined || rest.includes(undefined) || hasFlags || /\\[AZ]/.test(written)) return undefined;
  const inner = written.replaceAll("(?P<", "(?<");
  const source = verb === "match" ? `^(?:${inner})` : verb === "fullmatch" ? `^(?:${inner})$` : inner;
  const [pattern] = plain({ kind: "regex", source, flags: "g" });
  if (!(pattern instanceof RegExp)) return undefined;
  const text = rest.at(-1)!;
  if (verb === "sub") return constant(text.replace(pattern, rest[0]!.replaceAll("$", "$$$$").replace(/\\(\d)/g, "$$$1")));
  if (verb === "split") return machine.list(text.split(pattern).map(constant));
  if (verb !== "findall") return matchOf(machine, pattern.exec(text));
  const found = [...text.matchAll(pattern)];
  return machine.list(found.map((match) => (match.length > 2 ? machine.list(match.slice(1).map(constant)) : constant(match.at(-1)))));
};

export const pythonText: Library = {
  packages: /^(re|string|os|builtins)$/,
  calls: [
    [/^re(\.compile\(\))?\.(sub|split|findall|match|fullmatch|search)$/, search],
    [
      /^string\.Template\(\)\.(safe_)?substitute$/,
      (machine, { positional: [mapping = UNKNOWN], named, site }, callee) =>
        filled(callee.parent?.invocation?.positional[0], (name) => named.get(knownString(name)!) ?? getItem(machine, mapping, name, site)),
    ],
    [/^os\.path\.expandvars$/, (machine, { positional: [text], site }) => filled(text, (name) => readSetting(machine, name, site))],
    [
      /^str\.(\w+)$/,
      (machine, { positional: [text = UNKNOWN, ...positional], named, site }, _, [, name]) =>
        knownString(text) === undefined ? undefined : callMethod(machine, text, name!, { positional, named, site }),
    ],
  ],
};
