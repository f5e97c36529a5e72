import { SETTER } from "../languages/syntax";
import { siteOf } from "./facts";
import { distinct } from "./unions";
import type { Language } from "../languages/syntax";
import type { Machine } from "./machine";
import { isEnvironment, spreadEnvironment } from "./environment";
import { callSpecial, getMember } from "./members";
import { mayOverwrite } from "./overwrites";
import { setSymbolic, symbolicPairs } from "./symbolic-keys";
import {
  BASE,
  constant,
  type Dict,
  entry,
  flatten,
  isEnum,
  knownString,
  type List,
  optionsOf,
  type Site,
  somethingIn,
  UNDEFINED,
  UNKNOWN,
  union,
  type Value,
} from "./values";

export interface Items {
  items: Value[];
  isOpen: boolean;
}

/** More are data, and a loop takes them for unknown. */
export const MAX_ITEMS = 5000;
const FEW_ITEMS = 3;
/** Enough for a class's name, which apps turn into a table's letter by letter. */
const MAX_CHARACTERS = 30;
/** Where a named tuple keeps the order of its fields. */
export const FIELDS = "_fields";

const tupleItems = (tuple: Dict): Items => ({
  items: flatten([tuple.props.get(FIELDS)]).map((name) => tuple.props.get(knownString(name) ?? "") ?? UNKNOWN),
  isOpen: false,
});

/** What a loop over the value gives. */
export function itemsOf(machine: Machine, value: Value, language: Language): Items {
  switch (value.kind) {
    case "list":
      if (value.items.length > MAX_ITEMS) return { items: [UNKNOWN], isOpen: true };
      return value.isOpen ? anyOf(machine, value.items) : { items: [...value.items], isOpen: false };
    case "dict": {
      const own = value.props.has(FIELDS) ? tupleItems(value) : ownItems(machine, value, language);
      if (!own && containerOf(value)) return itemsOf(machine, containerOf(value)!, language);
      if (own || value.class) return own ?? { items: [UNKNOWN], isOpen: true };
      return language === "python" ? keysOf(machine, value) : pairsOf(machine, value);
    }
    case "union": {
      const options = somethingIn(value).map((option) => itemsOf(machine, option, language));
      return anyOf(
        machine,
        options.flatMap(({ items }) => items),
      );
    }
    case "class":
      if (!isEnum(value)) return { items: [UNKNOWN], isOpen: true };
      return { items: [...value.props.values()].filter(({ kind }) => kind !== "function"), isOpen: false };
    case "constant":
      return typeof value.value === "string" && value.value.length <= MAX_CHARACTERS
        ? { items: [...value.value].map(constant), isOpen: false }
        : { items: [UNKNOWN], isOpen: true };
    case "external":
      return { items: [machine.extend(value, "[]")], isOpen: true };
    default:
      return { items: [UNKNOWN], isOpen: true };
  }
}

/** What an instance of a Python class that extends `dict`, `list` or `set` holds. */
export function containerOf(value: Value): Dict | List | undefined {
  const base = value.kind === "dict" && value.class?.scope.file.language === "python" ? value.props.get(BASE) : undefined;
  return base?.kind === "list" || (base?.kind === "dict" && base.isMapping) ? base : undefined;
}

const ITERATES = ["__iter__", "__aiter__", "[Symbol.iterator]", "[Symbol.asyncIterator]"];

/** What an object of the app gives through the language's own protocol. */
function ownItems(machine: Machine, object: Dict, language: Language): Items | undefined {
  const site = object.site ?? object.class?.site;
  const iterator = site && callSpecial(machine, object, ITERATES, [], site);
  if (!iterator) return undefined;
  if (iterator.kind !== "dict") return optionsOf(iterator).includes(object) ? undefined : itemsOf(machine, iterator, language);
  const next = machine.repeatedly(() => callSpecial(machine, iterator, ["__next__", "__anext__", "next"], [], site));
  return { items: [(language === "python" ? next : entry(next, "value")) ?? UNKNOWN], isOpen: true };
}

/** Start-up takes the items one by one, since each may be a route. A request needs only what any of them can reach. */
function anyOf(machine: Machine, items: Value[]): Items {
  return {
    items: machine.atStartup || items.length <= (machine.trace.isLong ? 1 : FEW_ITEMS) ? distinct(items) : [union(items)],
    isOpen: true,
  };
}

export function entriesOf(machine: Machine, value: Value): { entries: [Value, Value][]; isOpen: boolean } {
  if (value.kind === "native" && value.keys && machine.origin) {
    const { origin } = machine;
    return { entries: value.keys().map((key) => [constant(key), getMember(machine, value, key, origin)]), isOpen: false };
  }
  if (value.kind === "list")
    return { entries: value.items.map((item, index) => [value.isOpen ? UNKNOWN : constant(index), item]), isOpen: value.isOpen };
  if (value.kind === "union") return { entries: somethingIn(value).flatMap((option) => entriesOf(machine, option).entries), isOpen: true };
  if (value === UNDEFINED && machine.atStartup) return { entries: [], isOpen: false };
  if (value.kind !== "dict") return { entries: [[UNKNOWN, UNKNOWN]], isOpen: true };
  machine.noteInspected(value);
  if (containerOf(value)) return entriesOf(machine, containerOf(value)!);
  const known = [...value.props]
    .filter(([key, item]) => key !== BASE && !(item.kind === "function" && key.startsWith(SETTER)))
    .map(([key, item]): [Value, Value] => [
      value.typedKeys?.get(key) ?? constant(key),
      item.kind === "function" && item.node.isGetter ? getMember(machine, value, key, siteOf(item)) : item,
    ]);
  const symbolic = symbolicPairs(value);
  if (symbolic) return { entries: [...known, ...symbolic], isOpen: false };
  const others = value.others.filter((item) => item !== UNDEFINED).map((item): [Value, Value] => [UNKNOWN, item]);
  return { entries: [...known, ...others], isOpen: value.others.length > 0 || mayBeEmpty(value) };
}

/** Each of its entries was added under a condition, as the errors of a form are. */
export const mayBeEmpty = ({ props }: Dict): boolean =>
  props.size > 0 && [...props.values()].every((item) => item.kind === "union" && item.options.includes(UNDEFINED));

/** Known only when no entry was added under a condition. */
export function sizeOf(machine: Machine, { props, others, region }: Dict): Value {
  const isSure = others.length === 0 && region === machine.region && [...props.values()].every(({ kind }) => kind !== "union");
  return isSure ? constant(props.size) : UNKNOWN;
}

function project(machine: Machine, value: Value, pick: (entry: [Value, Value]) => Value): Items {
  const { entries, isOpen } = entriesOf(machine, value);
  return { items: entries.map(pick), isOpen };
}

export const keysOf = (machine: Machine, value: Value): Items => project(machine, value, ([key]) => key);
export const valuesOf = (machine: Machine, value: Value): Items => project(machine, value, ([, item]) => item);
export const pairsOf = (machine: Machine, value: Value): Items => project(machine, value, (entry) => machine.list(entry));
export const toList = (machine: Machine, { items, isOpen }: Items): List => machine.list(items, isOpen);

/** Start-up gives each key of a `defaultdict` an entry of its own, so that a registry keeps its topics apart. */
export function defaultEntry(machine: Machine, dict: Dict, key: Value, site: Site): Value | undefined {
  if (!dict.defaults || (key.kind !== "constant" && key.kind !== "class")) return undefined;
  const { factory, byClass } = dict.defaults;
  if (machine.atStartup && key.kind === "constant" && !dict.props.has(String(key.value)))
    dict.props.set(String(key.value), machine.call(factory, [], site));
  if (machine.atStartup && key.kind === "class" && !byClass.has(key))
    dict.others.push(byClass.set(key, machine.call(factory, [], site)).get(key)!);
  return byClass.get(key);
}

export function setEntry(machine: Machine, dict: Dict, key: Value, value: Value, site: Site, isChange = false): void {
  if (key.kind === "constant") {
    const name = String(key.value);
    if (dict.isMapping && (key.enum || typeof key.value !== "string")) (dict.typedKeys ??= new Map()).set(name, key);
    if (value.kind === "function") value.name ??= value.node.name ?? name;
    dict.props.set(name, machine.written(dict, dict.props.get(name) ?? UNDEFINED, value));
    machine.noteWrite(dict, name, value, site, isChange ? "change" : "set");
    return;
  }
  if (dict.others.length === 0 && dict.region.atStartup && !machine.atStartup) machine.noteWidened(dict);
  mayOverwrite(machine, dict, key);
  const isByName = setSymbolic(machine, dict, key, value);
  machine.noteWrite(dict, isByName ? "[name]" : "[]", value, site, isChange ? "change" : "set");
}

function pairIn(machine: Machine, pair: Value): [Value, Value] {
  const { items } = itemsOf(machine, pair, "python");
  return [items[0] ?? UNKNOWN, items.at(-1) ?? UNKNOWN];
}

export function mergeInto(machine: Machine, dict: Dict, source: Value, site: Site): void {
  // Python cannot spread `None` or `False`, so those are not possibilities.
  const options = optionsOf(source).filter(({ kind }) => kind !== "constant" || site.file.language !== "python");
  for (const option of options) {
    if (option.kind === "constant") continue;
    const merge = (): void => {
      if (isEnvironment(option)) spreadEnvironment(machine, dict, option, site);
      if (option.kind === "native" && !option.keys) return void dict.others.push(option);
      const isPairs = option.kind === "list" && site.file.language === "python";
      const entries = isPairs ? option.items.map((pair) => pairIn(machine, pair)) : entriesOf(machine, option).entries;
      for (const [key, value] of entries) setEntry(machine, dict, key, value, site);
    };
    if (options.length > 1) machine.maybe(merge);
    else merge();
  }
  // An entry that every possibility has is sure to be there.
  const [first, ...others] = options;
  for (const name of first?.kind === "dict" && others.length > 0 && dict.region === machine.region ? first.props.keys() : []) {
    const found = options.flatMap((option) => entry(option, name) ?? []);
    if (found.length === options.length) dict.props.set(name, union(found));
  }
}

export function append(machine: Machine, list: List, added: Items, site: Site): void {
  const isInOrder = list.region === machine.region || added.items.every(({ kind }) => kind === "setting");
  list.hasOptionalParts = (!list.isOpen || list.hasOptionalParts) && !added.isOpen && isInOrder;
  if (list.region === machine.region) {
    list.items.push(...added.items);
    list.isOpen ||= added.isOpen;
  } else {
    // A lasting list would otherwise grow with every handler that reaches this line.
    const isLasting = list.region.atStartup && !machine.atStartup;
    const fresh = isLasting && list.isOpen ? added.items.filter((item) => !list.items.some((old) => isAlike(old, item))) : added.items;
    const kept = machine.region.holdsData ? fresh.map((item) => machine.unlessCrowded(list.items, item)) : fresh;
    const items = list.isOpen && kept.every((item) => list.items.includes(item)) ? list.items : distinct([...list.items, ...kept]);
    if (!list.isOpen || (isLasting && items.length > list.items.length)) machine.noteWidened(list);
    Object.assign(list, { items, isOpen: true });
  }
  machine.noteWrite(list, "[]", union(added.items), site, "change");
}

const isAlike = (a: Value, b: Value): boolean =>
  a.kind === b.kind && (!("region" in a) || !("region" in b) || a.site?.node === b.site?.node);
