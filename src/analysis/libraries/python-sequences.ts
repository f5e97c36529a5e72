/** Python's functions on sequences, from which set-up code builds keys and indexes. */
import { type Items, itemsOf, sizeOf } from "../evaluate/collections";
import type { CallRule, Library } from "../evaluate/library";
import { editExactly, sortedBy } from "../evaluate/list-edits";
import type { Machine } from "../evaluate/machine";
import { callSpecial } from "../evaluate/members";
import { answer, binary, filtered, truthy } from "../evaluate/operators";
import { identityOf } from "../evaluate/shapes";
import {
  allArguments,
  argument,
  constant,
  type External,
  type Invocation,
  isNothing,
  knownString,
  type List,
  NONE,
  optionsOf,
  union,
  UNKNOWN,
  type Value,
} from "../evaluate/values";
import { textOf } from "../languages/syntax";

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

const anyKey = (machine: Machine, { site }: Invocation, items: Value[], key: Value | undefined): Value =>
  key ? machine.maybe(() => machine.call(key, [union(items)], site)) : UNKNOWN;

/** Some of the items of the argument at `position`, in any order. A function beside it is a test or a key. */
function someOf(machine: Machine, invocation: Invocation, position: number): List {
  const { items } = itemsIn(machine, invocation.positional[position]);
  for (const key of allArguments(invocation).filter(({ kind }) => kind === "function")) anyKey(machine, invocation, items, key);
  return machine.list(items, true);
}

const extreme: CallRule = (machine, invocation, _, [, name]) => {
  const { positional, named } = invocation;
  const result = Math[name as "min" | "max"](...positional.map(numberIn));
  if (Number.isFinite(result)) return constant(result);
  const given = { ...invocation, positional: positional.length > 1 ? [machine.list(positional)] : positional };
  const objects = [...someOf(machine, given, 0).items, named.get("default") ?? []].flat().filter(({ kind }) => kind !== "constant");
  return objects.length > 0 ? union([...objects, UNKNOWN]) : undefined;
};

const sorted: CallRule = (machine, { positional: [source], named, site }) => {
  const { items, isOpen } = itemsIn(machine, source);
  const key = named.get("key");
  const ordered = sortedBy(machine, { items, isOpen }, { positional: [], named, site });
  if (!ordered) anyKey(machine, { positional: [], named, site }, items, key);
  return machine.list(ordered ?? items, !ordered);
};

const range: CallRule = (machine, { positional }) => {
  const [from = NaN, to = NaN, step] = (positional.length === 1 ? [constant(0), ...positional] : positional).map(numberIn);
  if (to === from) return machine.list([]);
  if (!(to - from <= MAX_RANGE) || step !== undefined) return undefined;
  // A command that creates a table is followed as a request is, and may number its indexes.
  const caller = machine.stack.at(-1);
  if (!machine.atStartup && !(caller && textOf(caller.scope.file, caller.node).includes("KeySchema"))) return undefined;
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
  if (isOpen || keys.some(({ kind }) => kind !== "constant"))
    return machine.list([machine.list([anyKey(machine, invocation, items, keyOf), machine.list(items, true)])], true);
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
  packages: /^(builtins|itertools|operator|random|heapq)$/,
  calls: [
    [/^sorted$/, sorted],
    [/^range$/, range],
    [/^zip$/, (machine, { positional }) => zipped(machine, positional)],
    [/^itertools\.zip_longest$/, (machine, { positional, named }) => zipped(machine, positional, named.get("fillvalue") ?? NONE)],
    [/^itertools\.groupby$/, groupBy],
    [/^(min|max)$/, extreme],
    [/^random\..*choice$/, (machine, invocation) => union(someOf(machine, invocation, 0).items)],
    [/^(random\..*(sample|choices)|itertools\.(cycle|compress|islice))$/, (machine, invocation) => someOf(machine, invocation, 0)],
    [/^(heapq\.n(small|larg)est|itertools\.(takewhile|dropwhile|filterfalse))$/, (machine, invocation) => someOf(machine, invocation, 1)],
    [
      /^itertools\.(batched|pairwise|combinations|permutations)$/,
      (machine, invocation) => machine.list([someOf(machine, invocation, 0)], true),
    ],
    [
      /^itertools\.product$/,
      (machine, { positional, named }) =>
        named.size > 0 ? undefined : machine.list([machine.list(positional.map((source) => union(itemsIn(machine, source).items)))], true),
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
        const { items, isOpen } = itemsIn(machine, source);
        if (start?.kind !== "list") return undefined;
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
