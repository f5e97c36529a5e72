/** The methods of the languages' own strings, lists, dicts and functions. */
import { append, defaultEntry, entriesOf, itemsOf, keysOf, mergeInto, pairsOf, setEntry, toList, valuesOf } from "./collections";
import { OTHERWISE } from "./assumed";
import { editExactly, flattened, positionOf, sortedBy } from "./list-edits";
import { variableIn } from "./environment";
import type { Detached } from "./facts";
import type { Machine } from "./machine";
import { lookUp, removeEntry } from "./members";
import { answer, asSet, binary, filtered, includes, truthy } from "./operators";
import { detachSince, givesPromise } from "./promises";
import { NAMES_RESOURCES } from "./shapes";
import { joined, regexMethod, stringMethod } from "./strings";
import { symbolicValue } from "./symbolic-keys";
import type { Closure, Dict, Invocation, List, Value } from "./values";
import { constant, isNothing, knownString, nativeFunction, NONE, optionsOf, UNDEFINED, UNKNOWN, union } from "./values";

const MAX_FLAT_DEPTH = 6;

export function builtinMethod(machine: Machine, object: Value, name: string, invocation: Invocation): Value | undefined {
  // Whatever holds the accepted keys has no empty place for a missing one to match.
  if (
    machine.isProbing &&
    /^(includes|has)$/.test(name) &&
    !("class" in object && object.class) &&
    isNothing(invocation.positional[0] ?? UNKNOWN)
  )
    return constant(false);
  switch (object.kind) {
    case "list":
      return editExactly(machine, object, name, invocation) ?? listMethod(machine, object, name, invocation);
    case "dict":
      return object.isMapping ? mappingMethod(machine, object, name, invocation) : objectMethod(object, name, invocation);
    case "function":
      return invocation.site.file.language === "javascript" ? functionMethod(machine, object, name, invocation) : undefined;
    case "external":
      if (invocation.site.file.language !== "javascript" || object.package === "inversify") return undefined;
      if (name === "bind") return object;
      return NAMES_RESOURCES.test(object.package) ? nativeMethod(machine, object, name, invocation) : undefined;
    case "native":
      return object.call && invocation.site.file.language === "javascript" ? nativeMethod(machine, object, name, invocation) : undefined;
    case "regex":
      return regexMethod(machine, object, name, invocation);
    case "constant":
      return object.enum?.props.has(name) ? undefined : stringMethod(machine, object, name, invocation);
    case "text":
    case "setting":
      return stringMethod(machine, object, name, invocation);
    default:
      return object === OTHERWISE ? OTHERWISE : undefined;
  }
}

const objectMethod = (object: Dict, name: string, { positional: [key = UNKNOWN] }: Invocation): Value | undefined =>
  name === "hasOwnProperty" ? answer(includes(object, key)) : undefined;

function functionMethod(machine: Machine, closure: Closure, name: string, invocation: Invocation): Value | undefined {
  const [self, ...rest] = invocation.positional;
  const target = { ...closure, self: closure.self ?? self };
  if (name === "bind") return { ...target, bound: [...(closure.bound ?? []), ...rest] };
  if (name === "call") return machine.call(target, rest, invocation.site, { call: invocation.call, isOpen: invocation.isOpen });
  if (name !== "apply") return undefined;
  const { items, isOpen } = itemsOf(machine, rest[0] ?? machine.list([]), "javascript");
  return machine.call(target, items, invocation.site, { call: invocation.call, isOpen });
}

/** A function such as `app.get`, or a method of an AWS client, already knows its object. */
function nativeMethod(machine: Machine, target: Value, name: string, { positional: [, ...rest], site }: Invocation): Value | undefined {
  if (name === "bind") return nativeFunction((later) => machine.call(target, [...rest, ...later.positional], later.site));
  if (name !== "call" && name !== "apply") return undefined;
  const { items, isOpen } = itemsOf(machine, name === "call" ? machine.list(rest) : (rest[0] ?? machine.list([])), "javascript");
  return machine.call(target, items, site, { isOpen });
}

function listMethod(machine: Machine, list: List, name: string, invocation: Invocation): Value {
  const { positional, site } = invocation;
  const [first = UNDEFINED] = positional;
  const { items, isOpen } = list;
  const { language } = site.file;
  const numbers = positional.flatMap((value) => (value.kind === "constant" && typeof value.value === "number" ? [value.value] : []));
  const combined = (): { items: Value[]; isOpen: boolean } => {
    const all = [list, ...positional].map((value) =>
      name === "concat" && /^(function|constant|setting|text|dict)$/.test(value.kind)
        ? { items: [value], isOpen: false }
        : itemsOf(machine, value, language),
    );
    return { items: all.flatMap((part) => part.items), isOpen: all.some((part) => part.isOpen) || Boolean(invocation.isOpen) };
  };

  switch (name) {
    case "push":
    case "append":
    case "add":
      append(machine, list, { items: positional, isOpen: Boolean(invocation.isOpen || (list.isSet && first.kind !== "constant")) }, site);
      if (list.isSet) list.items = (asSet(machine, list.items, false) as List).items;
      return UNKNOWN;
    case "extend":
    case "update":
      for (const source of positional) append(machine, list, itemsOf(machine, source, language), site);
      if (list.isSet) list.items = (asSet(machine, list.items, false) as List).items;
      return UNKNOWN;
    case "appendleft":
      return listMethod(machine, list, "unshift", invocation);
    case "popleft":
      return listMethod(machine, list, "shift", invocation);
    case "unshift":
    case "insert":
    case "splice":
    case "pop":
    case "shift":
    case "remove":
    case "discard":
    case "delete":
    case "clear": {
      const added =
        name === "unshift" ? positional : name === "insert" ? positional.slice(1) : name === "splice" ? positional.slice(2) : [];
      append(machine, list, { items: added, isOpen: true }, site);
      return name === "splice" ? machine.list([...items], true) : union(language === "python" ? items : [...items, UNDEFINED]);
    }
    case "concat":
      return toList(machine, combined());
    case "difference":
      return binary(machine, "-", list, toList(machine, itemsOf(machine, first, language)), "python");
    case "union":
      return asSet(machine, combined().items, combined().isOpen);
    case "slice":
      return isOpen || numbers.length < positional.length
        ? machine.list([...items], true)
        : machine.list(items.slice(numbers[0], numbers[1]));
    case "at":
      return isOpen || numbers.length === 0 ? union([...items, UNDEFINED]) : (items.at(numbers[0]!) ?? UNDEFINED);
    case "includes":
    case "has":
      return answer(includes(list, first));
    case "join":
      return joined(machine, list, positional[0] ?? constant(","), language);
    case "flat":
      return flattened(machine, list, positional.length > 0 ? Math.min(numbers[0] ?? Infinity, MAX_FLAT_DEPTH) : 1);
    case "index":
    case "indexOf":
      // A rank is named by what holds it, as an enum's number is.
      return Number.isNaN(positionOf(list, first)) ? UNKNOWN : { ...constant(positionOf(list, first)), label: knownString(first) };
    case "toReversed":
      return machine.list(items.toReversed(), isOpen);
    case "keys":
      return toList(machine, keysOf(machine, list));
    case "copy":
    case "toArray":
    case "values":
      return { ...list, items: [...items], region: machine.region };
    case "entries":
      return toList(machine, pairsOf(machine, list));
    case "sort":
    case "toSorted":
    case "reverse": {
      const sorted = name === "reverse" ? undefined : sortedBy(machine, list, invocation);
      if (!sorted && first.kind === "function") machine.maybe(() => machine.call(first, [union(items), union(items)], site));
      return machine.list(sorted ?? [...items], !sorted);
    }
    case "reduce":
    case "reduceRight": {
      const [start, ...rest] = [...positional.slice(1, 2), ...(name === "reduce" ? items : items.toReversed())];
      const step = (total: Value, item: Value, index = UNKNOWN): Value => machine.call(first, [total, item, index, list], site);
      const indexAt = (at: number): Value => constant(name === "reduce" ? items.length - rest.length + at : rest.length - 1 - at);
      return rest.reduce(
        (total, item, at) => (isOpen ? union([total, machine.repeatedly(() => step(total, item))]) : step(total, item, indexAt(at))),
        start ?? UNKNOWN,
      );
    }
    default:
      return first.kind === "constant" ? UNKNOWN : iterate(machine, list, name, first, invocation);
  }
}

function iterate(machine: Machine, list: List, name: string, callback: Value, { site, call }: Invocation, keys?: Value[]): Value {
  const { items, isOpen } = itemsOf(machine, list, site.file.language);
  const results: Value[] = [];
  const visitAll = (): void =>
    items.forEach((item, index) => {
      const visit = (): Value => machine.call(callback, [item, isOpen ? UNKNOWN : (keys?.[index] ?? constant(index)), list], site);
      results.push(isOpen ? machine.repeatedly(visit) : visit());
    });
  const isDropped = callback.kind === "function" && callback.node.isAsync && call?.isDiscarded && !machine.atStartup;
  const from = machine.trace.facts.length;
  const workOf = (closure: Closure): Detached => ({ how: "listener", site: { file: site.file, node: call!.args[0]! }, callees: [closure] });
  if (isDropped) machine.detach(workOf(callback), visitAll);
  else visitAll();
  // A function that is written in place has had its own calls marked as dropped.
  const isPassed = callback.kind === "function" && call?.isDiscarded && !machine.atStartup && call.args[0]?.value !== callback.node;
  if (isPassed && !isDropped && givesPromise(machine, callback.node)) detachSince(machine, from, workOf(callback));

  const verdicts = results.map((result) => truthy(result, "javascript"));
  if (name === "filter")
    return filtered(
      machine,
      { items, isOpen },
      callback.kind === "external" && callback.path === "Boolean" ? items : results,
      "javascript",
    );
  const passing = items.filter((_, index) => verdicts[index] !== false);
  const isUnsure = isOpen || verdicts.includes(undefined);
  if (name === "map") return machine.list(results, isOpen);
  if (name === "flatMap") return flattened(machine, { items: results, isOpen }, 1);
  if (/^find(Last)?$/.test(name)) return isUnsure ? union([...passing, UNDEFINED]) : (passing.at(name === "find" ? 0 : -1) ?? UNDEFINED);
  if (name === "findIndex") return isUnsure ? UNKNOWN : constant(verdicts.indexOf(true));
  if (name === "some") return isUnsure ? UNKNOWN : constant(passing.length > 0);
  return name === "every" && !isUnsure ? constant(passing.length === items.length) : UNKNOWN;
}

function mappingMethod(machine: Machine, dict: Dict, name: string, invocation: Invocation): Value {
  const { positional, named, site } = invocation;
  const [key = UNKNOWN, second] = positional;
  const missing = second ?? (site.file.language === "python" ? NONE : UNDEFINED);
  const orMissing = (value: Value): Value => union(optionsOf(value).map((option) => (option === UNDEFINED ? missing : option)));
  const read = (): Value =>
    key.kind === "constant"
      ? (variableIn(dict, String(key.value), site, second) ?? lookUp(dict, String(key.value), missing))
      : orMissing(
          defaultEntry(machine, dict, key, site) ?? symbolicValue(dict, key) ?? union([...dict.props.values(), ...dict.others, missing]),
        );
  if (machine.isProbing && isNothing(key) && name === "get") return missing;
  switch (name) {
    case "get":
      return read();
    case "has":
      return answer(includes(dict, key));
    case "set":
      setEntry(machine, dict, key, missing, site);
      return dict;
    case "setdefault": {
      const value = read();
      setEntry(machine, dict, key, value, site);
      return value;
    }
    case "pop":
    case "delete":
    case "clear": {
      const value = read();
      removeEntry(machine, dict, key, site);
      return name === "pop" ? value : UNKNOWN;
    }
    case "update":
      for (const source of [...positional, machine.dict(named, true)]) mergeInto(machine, dict, source, site);
      return UNDEFINED;
    case "copy":
      return { ...machine.dict(dict.props, true), others: [...dict.others], typedKeys: dict.typedKeys };
    case "keys":
      return toList(machine, keysOf(machine, dict));
    case "values":
      return toList(machine, valuesOf(machine, dict));
    case "items":
    case "entries":
      return toList(machine, pairsOf(machine, dict));
    case "forEach": {
      const { entries, isOpen } = entriesOf(machine, dict);
      const values = machine.list(
        entries.map(([, value]) => value),
        isOpen,
      );
      return iterate(
        machine,
        values,
        name,
        key,
        invocation,
        entries.map(([own]) => own),
      );
    }
    default:
      return UNKNOWN;
  }
}
