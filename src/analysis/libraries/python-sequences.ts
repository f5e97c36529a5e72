/** Python's functions on sequences, from which set-up code builds keys and indexes. */
import { type Items, itemsOf, sizeOf } from "../evaluate/collections";
import type { CallRule, Library } from "../evaluate/library";
import { editExactly, sortedBy } from "../evaluate/list-edits";
import type { Machine } from "../evaluate/machine";
import { callSpecial } from "../evaluate/members";
import { answer, binary, filtered, truthy } from "../evaluate/operators";
import { identityOf } from "../evaluate/shapes";
import {
  argument,
  constant,
  type External,
  isNothing,
  knownString,
  type List,
  NONE,
  optionsOf,
  union,
  UNKNOWN,
  type Value,
} from "../evaluate/values";

/** A longer range is work, and not a part of the app's make-up. */
const MAX_RANGE = 12;

export const itemsIn = (machine: Machine, value: Value | undefined): Items => itemsOf(machine, value ?? machine.list([]), "python");

const numberIn = (value: Value): number => (value.kind === "constant" && typeof value.value === "number" ? value.value : NaN);

/** With a filler, it goes on to the end of the longest. */
function zipped(machine: Machine, given: Value[], filler?: Value): List {
  const isEndless = (value: Value): value is External =>
    value.kind === "external" && value.path === "itertools.repeat()" && value.invocation?.positional.length === 1;
  const longest = Math.max(0, ...given.map((value) => (isEndless(value) ? 0 : itemsIn(machine, value).items.length)));
  const sources = given.map((value) =>
    isEndless(value) ? { items: Array<Value>(longest).fill(value.invocation!.positional[0]!), isOpen: false } : itemsIn(machine, value),
  );
  if (sources.some(({ isOpen }) => isOpen)) return machine.list([machine.list(sources.map(({ items }) => union(items)))], true);
  const length = sources.length > 0 ? Math[filler ? "max" : "min"](...sources.map(({ items }) => items.length)) : 0;
  return machine.list(Array.from({ length }, (_, index) => machine.list(sources.map(({ items }) => items[index] ?? filler!))));
}

const sorted: CallRule = (machine, { positional: [source], named, site }) => {
  const { items, isOpen } = itemsIn(machine, source);
  const key = named.get("key");
  const ordered = sortedBy(machine, { items, isOpen }, { positional: [], named, site });
  if (key && !ordered) machine.maybe(() => machine.call(key, [union(items)], site));
  return machine.list(ordered ?? items, !ordered);
};

const range: CallRule = (machine, { positional }) => {
  const [from = NaN, to = NaN, step] = (positional.length === 1 ? [constant(0), ...positional] : positional).map(numberIn);
  if (!(to - from <= MAX_RANGE) || step !== undefined || !machine.atStartup) return undefined;
  return machine.list(Array.from({ length: to - from }, (_, index) => constant(from + index)));
};

/** An iterator is held as the list of what it has left. */
const next: CallRule = (machine, { positional: [source, fallback], named, site, call }) => {
  const isCounter = source?.kind === "external" && source.path === "itertools.count()";
  if (isCounter && !machine.atStartup) machine.noteWrite(source, "next", UNKNOWN, { ...site, node: call?.args[0] ?? site.node }, "change");
  const { items, isOpen } = itemsIn(machine, source);
  if (!isOpen && items.length === 0) return fallback ?? UNKNOWN;
  const first = source?.kind === "list" ? editExactly(machine, source, "shift", { positional: [], named, site }) : undefined;
  return first ?? union(fallback ? [...items, fallback] : items);
};

const groupBy: CallRule = (machine, invocation) => {
  const { items, isOpen } = itemsIn(machine, invocation.positional[0]);
  const keyOf = argument(invocation, 1, "key");
  const keys = items.map((item) => (keyOf && !isOpen ? machine.call(keyOf, [item], invocation.site) : item));
  if (isOpen || keys.some(({ kind }) => kind !== "constant")) return undefined;
  const starts = [...keys.keys()].filter((at) => at === 0 || identityOf(keys[at]!) !== identityOf(keys[at - 1]!));
  return machine.list(starts.map((start, index) => machine.list([keys[start]!, machine.list(items.slice(start, starts[index + 1]))])));
};

const length: CallRule = (machine, { positional: [value], site }) => {
  if (value?.kind === "dict" && value.isMapping) return sizeOf(machine, value);
  for (const option of optionsOf(value)) callSpecial(machine, option, ["__len__"], [], site);
  const known = value?.kind === "list" && !value.isOpen ? value.items : knownString(value);
  return known === undefined ? UNKNOWN : constant(known.length);
};

export const pythonSequences: Library = {
  packages: /^(builtins|itertools|operator)$/,
  calls: [
    [/^sorted$/, sorted],
    [/^range$/, range],
    [/^zip$/, (machine, { positional }) => zipped(machine, positional)],
    [/^itertools\.zip_longest$/, (machine, { positional, named }) => zipped(machine, positional, named.get("fillvalue") ?? NONE)],
    [/^itertools\.groupby$/, groupBy],
    [
      /^(min|max)$/,
      (_, { positional }, __, [, name]) => {
        const result = Math[name as "min" | "max"](...positional.map(numberIn));
        return Number.isFinite(result) ? constant(result) : undefined;
      },
    ],
    [/^len$/, length],
    [
      /^operator\.(or_|add|concat)$/,
      (machine, { positional: [left = UNKNOWN, right = UNKNOWN] }, _, [, name]) =>
        binary(machine, name === "or_" ? "|" : "+", left, right, "python"),
    ],
    [
      /^reversed$/,
      (machine, { positional: [source] }) => machine.list(itemsIn(machine, source).items.reverse(), itemsIn(machine, source).isOpen),
    ],
    [/^next$/, next],
    [
      /^(any|all)$/,
      (machine, { positional: [source] }, _, [name]) => {
        const { items, isOpen } = itemsIn(machine, source);
        const verdicts = items.map((item) => truthy(item, "python"));
        const decisive = name === "any";
        return answer(isOpen ? undefined : verdicts.includes(decisive) ? decisive : verdicts.includes(undefined) ? undefined : !decisive);
      },
    ],
    [
      /^itertools\.chain(\.from_iterable)?$/,
      (machine, { positional, isOpen }, _, [, isNested]) => {
        const outer = isNested ? itemsIn(machine, positional[0]) : { items: positional, isOpen };
        const parts = outer.items.map((part) => itemsIn(machine, part));
        return machine.list(
          parts.flatMap(({ items }) => items),
          outer.isOpen || parts.some((part) => part.isOpen),
        );
      },
    ],
    [/^itertools\.islice$/, (machine, { positional: [source] }) => machine.list(itemsIn(machine, source).items, true)],
    [
      /^filter$/,
      (machine, { positional: [test = NONE, second], site }) => {
        const source = itemsIn(machine, second);
        const tests = source.items.map((item) => (isNothing(test) ? item : machine.call(test, [item], site)));
        return filtered(machine, source, tests, "python");
      },
    ],
    [
      /^sum$/,
      (machine, { positional: [source, start] }) => {
        if (start?.kind !== "list") return undefined;
        const { items, isOpen } = itemsIn(machine, source);
        const all = itemsIn(
          machine,
          items.reduce((total, item) => binary(machine, "+", total, item, "python"), start),
        );
        return machine.list(all.items, isOpen || all.isOpen);
      },
    ],
    [
      /^enumerate$/,
      (machine, invocation) => {
        const { items, isOpen } = itemsIn(machine, invocation.positional[0]);
        const start = isOpen ? NaN : numberIn(argument(invocation, 1, "start") ?? constant(0));
        return machine.list(
          items.map((item, index) => machine.list([Number.isNaN(start) ? UNKNOWN : constant(start + index), item])),
          isOpen,
        );
      },
    ],
    [
      /^map$/,
      (machine, { positional: [mapper = UNKNOWN, ...sources], site }) => {
        const { items, isOpen } = sources.length > 1 ? zipped(machine, sources) : itemsIn(machine, sources[0]);
        const apply = (item: Value): Value => machine.call(mapper, sources.length > 1 ? itemsIn(machine, item).items : [item], site);
        return machine.list(
          items.map((item) => (isOpen ? machine.maybe(() => apply(item)) : apply(item))),
          isOpen,
        );
      },
    ],
  ],
};
