/** Changes to a list whose items and order are all known. Start-up takes routes and keys apart this way. */
import { append, type Items, MAX_ITEMS } from "./collections";
import type { Machine } from "./machine";
import { includes } from "./operators";
import { constant, type Invocation, knownString, type List, type Site, UNDEFINED, UNKNOWN, type Value } from "./values";

const numberIn = (value: Value | undefined): number => (value?.kind === "constant" && typeof value.value === "number" ? value.value : NaN);

/** The position of the first equal item, or -1. NaN when that is not known. */
export function positionOf(list: List, wanted: Value): number {
  const verdicts = list.items.map((item) => item === wanted || includes({ ...list, items: [item] }, wanted));
  const position = verdicts.findIndex((verdict) => verdict !== false);
  return list.isOpen || (position !== -1 && !verdicts[position]) ? NaN : position;
}

/** Strings in their order. A pair goes by its first item. */
function inOrder(items: Value[]): Value[] | undefined {
  const keyOf = (item: Value): string | undefined => knownString(item.kind === "list" && !item.isOpen ? item.items[0] : item);
  return items.every(keyOf) ? items.toSorted((a, b) => Number(keyOf(a)! > keyOf(b)!) - Number(keyOf(a)! < keyOf(b)!)) : undefined;
}

/** Longer lists are data, whose order decides nothing. */
const MAX_COMPARED = 12;

/** The items in the order that JavaScript's comparator or Python's `key` gives, when that is known. */
export function sortedBy(
  machine: Machine,
  { items, isOpen }: Items,
  { positional: [compare], named, site }: Invocation,
): Value[] | undefined {
  const key = named.get("key");
  if (isOpen || named.has("reverse") || ((key ?? compare) && items.length > MAX_COMPARED)) return undefined;
  if (key)
    return inOrder(items.map((item) => machine.list([machine.call(key, [item], site), item])))?.map((pair) => (pair as List).items[1]!);
  if (!compare) return inOrder(items);
  const verdicts: number[] = [];
  const sorted = items.toSorted((a, b) => (verdicts.push(numberIn(machine.call(compare, [a, b], site))), verdicts.at(-1)!));
  return verdicts.includes(NaN) ? undefined : sorted;
}

/** The method as the arguments of `splice`. */
function spliceOf(machine: Machine, list: List, name: string, invocation: Invocation): [from: number, count: number, added: Value[]] {
  const { positional } = invocation;
  const [first, second] = positional;
  const { items } = list;
  const sorted = name === "sort" ? sortedBy(machine, list, invocation) : undefined;
  if (sorted || name === "reverse") return [0, items.length, sorted ?? items.toReversed()];
  if (name === "pop") return [first ? numberIn(first) : -1, 1, []];
  if (name === "shift") return [0, 1, []];
  if (name === "unshift") return [0, 0, positional];
  if (name === "insert") return [numberIn(first), 0, positional.slice(1)];
  if (name === "splice") return [numberIn(first), second ? numberIn(second) : items.length, positional.slice(2)];
  const position = /^(remove|discard|delete)$/.test(name) && first ? positionOf(list, first) : NaN;
  return [position, position === -1 ? 0 : 1, []];
}

/** Undefined when the change may not happen, or its outcome is not known. */
export function editExactly(machine: Machine, list: List, name: string, invocation: Invocation): Value | undefined {
  if (list.isOpen || (list.isSet && name === "pop") || invocation.isOpen || list.region !== machine.region) return undefined;
  const [from, count, added] = spliceOf(machine, list, name, invocation);
  if (Number.isNaN(from + count)) return undefined;
  const removed = list.items.slice(from).slice(0, count);
  list.items = list.items.toSpliced(from, count, ...added);
  append(machine, list, { items: [], isOpen: false }, invocation.site);
  if (name === "delete") return constant(removed.length > 0);
  return name === "splice" ? machine.list(removed) : /^(sort|reverse)$/.test(name) ? list : (removed[0] ?? UNDEFINED);
}

/** `list[index] = value`, where JavaScript may also write one past the end. */
export function setAt(machine: Machine, list: List, index: Value, value: Value, site: Site): void {
  const at = numberIn(index);
  const isExact = !list.isOpen && list.region === machine.region && at >= 0 && at <= list.items.length;
  if (isExact) list.items = list.items.toSpliced(at, 1, value);
  append(machine, list, { items: isExact ? [] : [value], isOpen: !isExact }, site);
}

/** The items of the lists in a list, to the given depth. */
export function flattened(machine: Machine, list: Items, depth: number): List {
  const items: Value[] = [];
  let isOpen = false;
  let count = 0;
  const add = (source: Items, left: number): void => {
    isOpen ||= source.isOpen;
    for (const item of source.items) {
      if (++count > MAX_ITEMS) return;
      if (left > 0 && item.kind === "list") add(item, left - 1);
      else if (left > 0 && item.kind === "union" && item.options.some(({ kind }) => kind === "list"))
        add({ items: item.options, isOpen: true }, left);
      else {
        items.push(item);
        isOpen ||= left > 0 && /^(unknown|external|union)$/.test(item.kind);
      }
    }
  };
  add(list, depth);
  return count > MAX_ITEMS ? machine.list([...items, UNKNOWN], true) : machine.list(items, isOpen);
}
