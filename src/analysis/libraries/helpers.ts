/** lodash and the retry packages, as far as they carry names and functions through. */
import { withFallback } from "../evaluate/assign";
import { callMethod } from "../evaluate/calls";
import { append, entriesOf, keysOf, pairsOf, setEntry, toList, valuesOf } from "../evaluate/collections";
import { isPlainData } from "../evaluate/guesses";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { getMember } from "../evaluate/members";
import type { Dict, Site, Value } from "../evaluate/values";
import { constant, flatten, knownString, nativeFunction, somethingIn, UNKNOWN, union } from "../evaluate/values";
import { firstArgument } from "./javascript";

const lodash = (names: string): RegExp => new RegExp(`^(?:lodash(?:-es)?|underscore)[./](?:${names})$`);

const isOfKind: CallRule = (_, { positional: [value = UNKNOWN] }, __, [, kind]) => {
  const own = value.kind === "dict" ? (value.class || value.isMapping ? "Object" : "PlainObject") : KINDS[value.kind];
  return own === undefined ? UNKNOWN : constant(own === kind);
};

const KINDS: Partial<Record<Value["kind"], string>> = { list: "Array", function: "Function", class: "Function", constant: "", text: "" };

function objectOf(machine: Machine, entries: [Value, Value][], site: Site): Dict {
  const object = machine.dict();
  for (const [key, value] of entries) setEntry(machine, object, key, value, site);
  return object;
}

export const valueAt = (machine: Machine, object: Value, path: string, site: Site): Value =>
  path.split(".").reduce((holder, name) => getMember(machine, holder, name, site), object);

const select: CallRule = (machine, { positional: [source, ...keys], site }, _, [, verb]) => {
  const names = flatten(keys).map(knownString);
  if (source?.kind !== "dict" || names.includes(undefined)) return undefined;
  const { entries } = entriesOf(machine, source);
  return objectOf(
    machine,
    entries.filter(([key]) => key.kind !== "constant" || names.includes(knownString(key)) === (verb === "pick")),
    site,
  );
};

/** With no function of the app's to decide, it only drops what is empty. */
const withoutBlanks: CallRule = (_, { positional: [source, test] }) =>
  !test || (test.kind === "external" && /\.(isNil|isUndefined|isNull|identity)$/.test(test.path)) ? source : undefined;

const iterate: CallRule = (machine, invocation, _, [, verb]) => {
  const {
    positional: [source, callback],
    site,
  } = invocation;
  const path = knownString(callback);
  if (source?.kind === "list" && path && verb === "map")
    return machine.list(
      source.items.map((item) => valueAt(machine, item, path, site)),
      source.isOpen,
    );
  if (callback?.kind !== "function") return undefined;
  const maps = verb === "map" || verb === "flatMap";
  if (source && (source.kind === "list" || (maps && isPlainData(source))))
    return callMethod(machine, source, maps ? verb : "forEach", { ...invocation, positional: [callback] });
  if (source?.kind !== "dict" || verb === "flatMap") return undefined;
  const { entries, isOpen } = entriesOf(machine, source);
  const mapped = entries.map(([key, value]): [Value, Value] => [key, machine.call(callback, [value, key], site)]);
  return verb === "mapValues"
    ? objectOf(machine, mapped, site)
    : machine.list(
        mapped.map(([, value]) => value),
        isOpen,
      );
};

/** These call a function for each item of a list, a few at a time. */
const inTurn: CallRule = (machine, { positional: [source, callback], ...invocation }) =>
  machine.atStartup && source?.kind === "list" && callback
    ? callMethod(machine, source, "map", { ...invocation, positional: [callback] })
    : undefined;

const unique: CallRule = (machine, { positional: [source, by], site }) => {
  if (source?.kind !== "list" || source.isOpen) return undefined;
  const keyOf = (item: Value): Value =>
    by?.kind === "function" ? machine.call(by, [item], site) : by ? valueAt(machine, item, knownString(by) ?? "", site) : item;
  const keys = source.items.map((item) => knownString(keyOf(item)));
  return keys.includes(undefined) ? undefined : machine.list(source.items.filter((_, index) => keys.indexOf(keys[index]) === index));
};

/** The first object that has a key gives its value. */
const withDefaults: CallRule = (machine, { positional: [target, ...sources], site }) => {
  if (target?.kind !== "dict" || sources.some(({ kind }) => kind !== "dict")) return undefined;
  for (const [key, value] of sources.flatMap((source) => entriesOf(machine, source).entries)) {
    const own = target.props.get(knownString(key) ?? "");
    setEntry(machine, target, key, own ? withFallback(own, () => value) : value, site);
  }
  return target;
};

const recase: CallRule = (_, { positional: [text] }, __, [, style]) => {
  const words = knownString(text)?.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g);
  return words ? constant(words.join(style === "snake" ? "_" : "-").toLowerCase()) : undefined;
};

/** The function that it was made with runs only when it is asked to, with the arguments of that call. */
const runKept: CallRule = (machine, { positional, site }, { package: name, parent }) =>
  void machine.call(parent?.invocation?.positional[0] ?? UNKNOWN, name === "dataloader" ? [UNKNOWN] : positional, site);

/** It stands for its function, and has the members by which the app empties its cache. */
const memoize: CallRule = (machine, invocation, callee) => {
  const [target = UNKNOWN] = invocation.positional;
  if (target.kind !== "function") return target;
  const made = machine.extend(callee, "()", invocation);
  const members = ["cache", "clear", "delete"].map((name): [string, Value] => [name, machine.extend(made, `.${name}`)]);
  return { ...target, props: new Map([...target.props, ...members]) };
};

/** Each function gets what the one before it gave. */
const flow: CallRule = (machine, invocation, _, [, isReversed]) => {
  const steps = flatten(invocation.positional);
  return nativeFunction(({ positional, site }) =>
    union((isReversed ? steps.toReversed() : steps).reduce((given, step) => [machine.call(step, given, site)], positional)),
  );
};

/** What a request's object or list holds afterwards is not worked out. */
const changeInPlace: CallRule = (machine, { positional: [target], site }) => {
  if (target?.kind === "list" && !target.region.atStartup) append(machine, target, { items: [], isOpen: true }, site);
  if (target?.kind === "dict" && !target.region.atStartup) setEntry(machine, target, UNKNOWN, UNKNOWN, site);
  return undefined;
};

const LISTS = { keys: keysOf, values: valuesOf, entries: pairsOf, toPairs: pairsOf };

export const helpers: Library = {
  packages:
    /^(lodash.*|underscore|bluebird|opossum|dataloader|p-(map|map-series|each-series|retry)|async-retry|exponential-backoff|p-limit|memoizee|mem|memoize|once|deep-freeze)$/,
  calls: [
    [lodash("memoize"), memoize],
    [/^memoizee$/, memoize],
    [lodash("once|clone|cloneDeep"), firstArgument],
    [/^(mem|memoize|once|deep-freeze)$/, firstArgument],
    [/^bluebird\.promisify(All)?$/, firstArgument],
    [/^(opossum|dataloader)$/, (machine, invocation, callee) => machine.extend(callee, "()", invocation)],
    [/^(opossum\(\)\.fire|dataloader\(\)\.load(Many)?)$/, runKept],
    [
      lodash("partial"),
      (_, { positional: [target, ...bound] }) => (target?.kind === "function" && !target.bound ? { ...target, bound } : undefined),
    ],
    [/^(p-(map|map-series|each-series)|bluebird\.(each|map|mapSeries))$/, inTurn],
    [lodash("is(Array|Function|PlainObject)"), isOfKind],
    [lodash("uniq(By)?"), unique],
    [lodash("defaults"), withDefaults],
    [lodash("(snake|kebab)Case"), recase],
    [lodash("(pick|omit)"), select],
    [lodash("pickBy|omitBy"), withoutBlanks],
    [lodash("(map|flatMap|mapValues|each|forEach|forOwn)"), iterate],
    [
      lodash("(keys|values|entries|toPairs)"),
      (machine, { positional: [source = UNKNOWN] }, _, [, verb]) => toList(machine, LISTS[verb as keyof typeof LISTS](machine, source)),
    ],
    [
      lodash("chunk"),
      (machine, { positional: [source] }) => (source?.kind === "list" ? machine.list([machine.list(source.items, true)], true) : undefined),
    ],
    [
      lodash("compact"),
      (machine, { positional: [source] }) => (source?.kind === "list" ? machine.list(source.items.flatMap(somethingIn), true) : undefined),
    ],
    [
      lodash("get"),
      (machine, { positional: [object = UNKNOWN, path, fallback], site }) => {
        const names = flatten([path]).map(knownString);
        return names.includes(undefined) ? undefined : union([valueAt(machine, object, names.join("."), site), fallback ?? []].flat());
      },
    ],
    [lodash("flow(Right)?"), flow],
    [lodash("set|unset|update|defaults(Deep)?|(merge|assign|assignIn)(With)?|pull\\w*|remove"), changeInPlace],
    [
      /^(p-retry|async-retry|exponential-backoff\.backOff|p-limit\(\))$/,
      (machine, { positional: [work = UNKNOWN], site, call }) =>
        call?.isDiscarded && !call.isAwaited ? undefined : machine.call(work, [], site, { isOpen: true }),
    ],
  ],
};
