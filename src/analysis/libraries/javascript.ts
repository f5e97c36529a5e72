/** JavaScript's globals and Node's own modules, as far as they decide routes and names. */
import { assuming, isAssumed } from "../evaluate/assumed";
import { callMethod } from "../evaluate/calls";
import { itemsOf, keysOf, mergeInto, pairsOf, setEntry, toList, valuesOf } from "../evaluate/collections";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { bindTo, getItem, getMember, setMember } from "../evaluate/members";
import { answer, asSet, format, includes, truthy } from "../evaluate/operators";
import { isDropped, notePromise, Promises } from "../evaluate/promises";
import type { Invocation, Native, Value } from "../evaluate/values";
import { identityOf } from "../evaluate/shapes";
import { copyOf } from "../evaluate/copies";
import { constant, entry, flatten, knownString, nativeFunction, NEVER, UNDEFINED, UNKNOWN, union } from "../evaluate/values";
import { Probe } from "../frameworks/request";

const MAX_COUNTED = 12;

/** `parseInt` and `parseFloat` read the start of a text, as in "15m". */
const numberFrom = (value: unknown, how: string): number =>
  how === "Number" ? Number(value) : (how.endsWith("Int") ? parseInt : parseFloat)(String(value));

export const firstArgument: CallRule = (_, { positional }) => positional[0] ?? UNDEFINED;
function promise(machine: Machine, invocation: Invocation): Value {
  const {
    positional: [executor = UNKNOWN],
    site,
  } = invocation;
  if (executor.kind === "function") machine.store(Promises).executors.add(executor.node);
  notePromise(machine, invocation);
  const results: Value[] = [];
  let isRejected = false;
  machine.call(
    executor,
    [
      nativeFunction(({ positional }) => (results.push(positional[0] ?? UNDEFINED), UNDEFINED)),
      nativeFunction(() => ((isRejected = true), UNDEFINED)),
    ],
    site,
  );
  return machine.isProbing && isRejected && results.length === 0 ? NEVER : union(results);
}

const assignInto: CallRule = (machine, { positional: [target = UNKNOWN, ...sources], site }) => {
  const merged = target.kind === "dict" ? target : machine.dict();
  for (const source of sources) mergeInto(machine, merged, source, site);
  if (merged !== target) for (const [name, value] of merged.props) setMember(machine, target, name, value, site);
  return target;
};

const fromPairs: CallRule = (machine, { positional: [pairs], site }, callee) => {
  const dict = { ...machine.dict([], callee.path.endsWith("Map")), site };
  for (const pair of pairs ? itemsOf(machine, pairs, "javascript").items : []) {
    const [key = UNKNOWN, value = UNKNOWN] = pair.kind === "list" ? pair.items : [];
    setEntry(machine, dict, key, value, site);
  }
  return dict;
};

/** AsyncLocalStorage, or Python's ContextVar: what any request stores, any other may read. */
export const contextSlot: CallRule = (machine) => {
  let stored: Value = UNDEFINED;
  const write = nativeFunction(({ positional: [value = UNKNOWN, next, ...rest], site }) => {
    if (!machine.isProbing) stored = union([stored, value]);
    else machine.store(Probe).stored.set(slot, new Map([["value", machine.conditions > 0 ? union([value, UNKNOWN]) : value]]));
    return next ? machine.call(next, rest, site) : UNKNOWN;
  });
  const read = nativeFunction(() => (machine.isProbing && machine.store(Probe).stored.get(slot)?.get("value")) || union([stored, UNKNOWN]));
  const slot: Native = {
    kind: "native",
    get: (name) => (/^(run|enterWith|set)$/.test(name) ? write : /^get(Store)?$/.test(name) ? read : UNKNOWN),
  };
  return slot;
};

const proxy: CallRule = (machine, { positional: [target = UNKNOWN, traps] }) => {
  const trap = entry(traps, "get");
  if (!trap) return target;
  const self: Value = {
    kind: "native",
    get: (name, site) => bindTo(machine.call(trap, [target, constant(name), self], site), self),
    call: (invocation) => machine.call(target, invocation.positional, invocation.site, invocation),
  };
  return self;
};

const listOf =
  (read: typeof keysOf): CallRule =>
  (machine, { positional }) =>
    toList(machine, read(machine, positional[0] ?? UNKNOWN));

const groupBy: CallRule = (machine, { positional: [source = UNKNOWN, keyOf = UNKNOWN], site }, callee) => {
  const { items, isOpen } = itemsOf(machine, source, "javascript");
  if (isOpen) return undefined;
  const keys = items.map((item, index) => machine.call(keyOf, [item, constant(index)], site));
  const groups = { ...machine.dict([], callee.path.startsWith("Map")), site };
  for (const key of keys) {
    const members = items.filter((_, index) => identityOf(keys[index]!) === identityOf(key));
    setEntry(machine, groups, key, machine.list(members, key.kind !== "constant"), site);
  }
  return groups;
};

export const javascript: Library = {
  packages: /^(global|stream|path|url|util|async_hooks|lodash|auto-bind)$/,
  calls: [
    // When this is dropped, each of its promises is work of its own.
    [/^Promise\.all(Settled)?$/, (machine, invocation) => void (isDropped(invocation.call) || notePromise(machine, invocation))],
    [
      /^String$/,
      (_, { positional: [value] }) => (value?.kind === "constant" && !knownString(value) ? constant(String(value.value)) : undefined),
    ],
    [
      /^(Object\.(freeze|seal)|Promise\.(resolve|all)|String|util\.promisify|url\.(fileURLToPath|pathToFileURL)|path\.normalize)$/,
      firstArgument,
    ],
    [
      /^(Number|parseInt|parseFloat|Number\.parse\w+)$/,
      (_, { positional: [value] }, { path }) =>
        value?.kind === "constant"
          ? constant(numberFrom(value.value, path))
          : value?.kind === "setting" || isAssumed(value)
            ? value
            : UNKNOWN,
    ],
    [/^structuredClone$/, (machine, { positional: [value = UNDEFINED] }) => copyOf(machine, value)],
    [/^Boolean$/, (_, { positional }) => answer(truthy(positional[0] ?? UNDEFINED, "javascript"))],
    [
      /^Array\.isArray$/,
      (_, { positional: [value] }) =>
        value && /^(list|dict|function|constant)$/.test(value.kind) ? constant(value.kind === "list") : UNKNOWN,
    ],
    [/^(Object\.(keys|getOwnPropertyNames)|Reflect\.ownKeys)$/, listOf(keysOf)],
    [
      /^Object\.(hasOwn|prototype\.hasOwnProperty\.call)$/,
      (_, { positional: [object, key = UNKNOWN] }) => (object?.kind === "dict" ? answer(includes(object, key)) : UNKNOWN),
    ],
    [
      /^Array\.prototype\.(\w+)\.call$/,
      (machine, { positional: [list = UNKNOWN, ...positional], named, site }, _, [, name]) =>
        callMethod(machine, list, name!, { positional, named, site }),
    ],
    [
      /^Math\.(floor|ceil|round|min|max)$/,
      (machine, { positional }, _, [, name]) => {
        const compute = (known: Value[]): Value =>
          constant(Math[name as "min"](...known.map((value) => Number(value.kind === "constant" ? value.value : NaN))));
        return positional.every(({ kind }) => kind === "constant") ? compute(positional) : assuming(machine, positional, compute);
      },
    ],
    [/^(Object|Map)\.groupBy$/, groupBy],
    [/^Object\.values$/, listOf(valuesOf)],
    [/^Object\.entries$/, listOf(pairsOf)],
    [/^(Object\.assign|util\._extend|lodash\.(merge|assign|extend))$/, assignInto],
    [/^(Object\.fromEntries|Map|WeakMap)$/, fromPairs],
    [
      /^(Set|Array\.from)$/,
      (machine, invocation, callee) => {
        const [source = machine.list([]), mapper] = invocation.positional;
        const count = entry(source, "length");
        const isShort = count?.kind === "constant" && Number(count.value) <= MAX_COUNTED && machine.atStartup;
        const counted = machine.list(Array<Value>(isShort ? Number(count.value) >>> 0 : 1).fill(UNDEFINED), !isShort);
        const list = count ? counted : toList(machine, itemsOf(machine, source, "javascript"));
        if (callee.path === "Set") return Object.assign(asSet(machine, list.items, list.isOpen), { site: invocation.site });
        return mapper ? callMethod(machine, list, "map", { ...invocation, positional: [mapper] }) : list;
      },
    ],
    [
      /^JSON\.parse$/,
      (machine, { positional: [text] }) =>
        text?.kind === "external" && text.path === "JSON.stringify()"
          ? copyOf(machine, text.invocation?.positional[0] ?? UNKNOWN)
          : undefined,
    ],
    [
      /^util\.inherits$/,
      (machine, { positional: [type = UNKNOWN, base = UNKNOWN], site }) => {
        const [own, inherited] = [type, base].map((value) => getMember(machine, value, "prototype", site));
        if (own?.kind === "dict" && inherited?.kind === "dict") own.props = new Map([...inherited.props, ...own.props]);
      },
    ],
    [
      /^Object\.getPrototypeOf$/,
      (machine, { positional: [value], site }) =>
        value?.kind === "dict" && value.class ? getMember(machine, value.class, "prototype", site) : undefined,
    ],
    [/^async_hooks\.AsyncLocalStorage$/, contextSlot],
    [
      /^Symbol(\.for)?$/,
      (machine, { positional: [name], site }, _, [, isShared]) =>
        constant(`Symbol(${(isShared && knownString(name)) || machine.idOf(site.node)})`),
    ],
    [
      /^Array\.fromAsync$|^stream\.Readable\.from$/,
      (machine, { positional: [source = UNKNOWN] }, callee) => {
        const list = toList(machine, itemsOf(machine, source, "javascript"));
        return callee.package === "stream" ? undefined : list;
      },
    ],
    [/^Proxy$/, proxy],
    [/^Reflect\.get$/, (machine, { positional: [object = UNKNOWN, key = UNKNOWN], site }) => getItem(machine, object, key, site)],
    [
      /^Reflect\.apply$/,
      (machine, { positional: [target = UNKNOWN, ...rest], ...invocation }) =>
        callMethod(machine, target, "apply", { ...invocation, positional: rest }),
    ],
    [
      /^Promise\.allSettled$/,
      (machine, { positional: [source = UNKNOWN] }) => {
        const { items, isOpen } = itemsOf(machine, source, "javascript");
        return machine.list(
          items.map((item) => ({ ...machine.dict([["value", item]]), others: [UNKNOWN] })),
          isOpen,
        );
      },
    ],
    [/^util\.format$/, (_, { positional: [text, ...rest] }) => (knownString(text) ? format(knownString(text)!, /%[sd]/, rest) : undefined)],
    [/^Promise$/, promise],
    [/^Promise\.(race|any)$/, (_, { positional }) => union(flatten(positional))],
    [
      /^RegExp$/,
      (_, { positional: [source, flags] }) =>
        knownString(source) === undefined ? UNKNOWN : { kind: "regex", source: knownString(source)!, flags: knownString(flags) ?? "" },
    ],
    [
      /^(auto-bind|lodash\.bindAll)$/,
      (_, { positional: [self] }) => {
        if (self?.kind !== "dict") return undefined;
        for (const [name, method] of self.class?.methods ?? []) if (method.kind === "function") self.props.set(name, { ...method, self });
        return self;
      },
    ],
  ],
  members: [
    // As a class writes the name of such a method.
    [/^Symbol\.((asyncI|i)terator|metadata)$/, (_, __, [path]) => constant(`[${path}]`)],
  ],
};
