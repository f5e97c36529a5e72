/** Computes with a setting where its name cannot be carried through, by trying the values that it is expected to have. */
import { parseDocument } from "yaml";
import { exampleValues, isSecretName } from "../variables";
import type { Machine } from "./machine";
import {
  allArguments,
  concatenate,
  type Constant,
  constant,
  isNothing,
  knownString,
  optionsOf,
  type Setting,
  type Site,
  somethingIn,
  union,
  type Value,
} from "./values";

/** Stands beside a result that holds only for the expected settings, so that no condition is decided by it. */
export const OTHERWISE: Value = { kind: "unknown" };

class Examples {
  values?: Map<string, string>;
}

export const exampleOf = (machine: Machine, { name }: Setting): string | undefined =>
  (machine.store(Examples).values ??= exampleValues(machine.project)).get(name);

export const isAssumed = (value: Value | undefined): boolean =>
  value?.kind === "text" ? value.parts.some(isAssumed) : value?.kind === "union" ? value.options.some(isAssumed) : value === OTHERWISE;

function expected(machine: Machine, value: Value | undefined, byExample: boolean): Value | undefined {
  switch (value?.kind) {
    case "constant":
      return value;
    case "setting": {
      if (isSecretName(value.name)) return undefined;
      const example = byExample ? exampleOf(machine, value) : undefined;
      if (example !== undefined) return constant(example);
      return isNothing(value.fallback) ? undefined : expected(machine, value.fallback, byExample);
    }
    case "union":
      return value.options.includes(OTHERWISE) ? value.options.filter(({ kind }) => kind === "constant").at(byExample ? -1 : 0) : undefined;
    case "text": {
      const parts = value.parts.flatMap((part) => expected(machine, part, byExample) ?? []);
      return parts.length === value.parts.length ? concatenate(parts) : undefined;
    }
    default:
      return undefined;
  }
}

/** What the values are by default, and what they are with the example file. */
export function expectations(machine: Machine, values: Value[]): Constant[][] {
  return [false, true]
    .map((byExample) => values.map((value) => expected(machine, value, byExample)))
    .filter((known): known is Constant[] => known.every((value) => value?.kind === "constant"));
}

const NEARBY_CHARACTERS = 200;

/** A name that is either a setting or a text written beside it has that text as the setting's default, however the app tests for it. */
export function noteDefaults(machine: Machine, name: Value | undefined): void {
  if (name?.kind === "text") return name.parts.forEach((part) => noteDefaults(machine, part));
  const options = somethingIn(name);
  const [setting, text] = [options.find((option) => option.kind === "setting"), options.find((option) => option.kind === "constant")];
  if (options.length !== 2 || !setting || !text?.site || !isNothing(setting.fallback) || exampleOf(machine, setting)) return;
  const isNear = text.site.file === setting.site.file && Math.abs(text.site.node.start - setting.site.node.start) < NEARBY_CHARACTERS;
  if (isNear) Object.assign(setting, { fallback: text, isRequired: false });
}

/** A setting that holds JSON: its default, and what the example file has. */
export function expectedData(machine: Machine, setting: Setting, site: Site): Value[] {
  const texts = expectations(machine, [setting]).flatMap(([text]) => knownString(text)?.match(/^[[{].*/) ?? []);
  const parsed = texts.map((text) => parseDocument(text, { logLevel: "silent" })).filter(({ errors }) => errors.length === 0);
  return [
    ...(setting.fallback?.kind === "dict" ? [setting.fallback] : []),
    ...parsed.map((json) => machine.modules.fromJson(json.toJS(), site)),
  ];
}

/** The hour and the minute of a setting such as `02:30`. */
export function timeOfDay(machine: Machine, setting: Value): Value | undefined {
  const parts = [1, 2].map((group) =>
    assuming(machine, [setting], ([text]) => constant(knownString(text)?.match(/^0?(\d\d?):0?(\d\d?)$/)?.[group])),
  );
  return parts.includes(undefined) ? undefined : machine.list(parts as Value[]);
}

/** The names or numbers that `compute` gives for the expected settings. */
export function assuming(machine: Machine, values: Value[], compute: (known: Constant[]) => Value | undefined): Value | undefined {
  const results = expectations(machine, values)
    .flatMap((known) => optionsOf(compute(known)))
    .filter((result): result is Constant => result.kind === "constant" && /^(string|number)$/.test(typeof result.value));
  return results.length > 0 ? union([...results.map((result) => computedFrom(values, result)), OTHERWISE]) : undefined;
}

const sources = new WeakMap<Value, Setting[]>();

export function computedFrom(values: (Value | undefined)[], result: Constant): Value {
  const copy = { ...result };
  sources.set(copy, [...new Set(values.flatMap((value) => settingsBehind(value)))]);
  return copy;
}

/** The settings that a value is, holds or was computed from. */
export function settingsBehind(value: Value | undefined, depth = 3): Setting[] {
  if (!value || depth < 0) return [];
  const among = (values: Iterable<Value>, left = depth - 1): Setting[] => [...values].flatMap((inner) => settingsBehind(inner, left));
  switch (value.kind) {
    case "setting":
      return [value];
    case "union":
      return among(value.options, depth);
    case "text":
      return among(value.parts, depth);
    case "dict":
      return value.class ? [] : among(value.props.values());
    case "external":
      return among([...allArguments(value.invocation), ...value.props.values()]);
    default:
      return sources.get(value) ?? [];
  }
}
