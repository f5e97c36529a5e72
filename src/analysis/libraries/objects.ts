/** JavaScript's `Object` and `Reflect`, where they define members and prototypes. */
import { call } from "../evaluate/calls";
import { entriesOf, itemsOf } from "../evaluate/collections";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { bindTo, setItem } from "../evaluate/members";
import { constant, entry, type Site, UNKNOWN, type Value } from "../evaluate/values";

function define(machine: Machine, target: Value, key: Value, descriptor: Value | undefined, site: Site): void {
  const getter = entry(descriptor, "get");
  setItem(machine, target, key, entry(descriptor, "value") ?? (getter ? machine.call(bindTo(getter, target), [], site) : UNKNOWN), site);
}

function defineAll(machine: Machine, target: Value, descriptors: Value | undefined, site: Site): Value {
  for (const [key, descriptor] of descriptors ? entriesOf(machine, descriptors).entries : [])
    define(machine, target, key, descriptor, site);
  return target;
}

const create: CallRule = (machine, { positional: [base, descriptors], site }) => {
  const type = machine.classes.find(({ methods }) => base?.kind === "dict" && base.props === methods);
  const object = { ...machine.dict(base?.kind === "dict" && !type ? base.props : []), class: type, site };
  return defineAll(machine, object, descriptors, site);
};

const construct: CallRule = (machine, { positional: [type, given], named, site }) => {
  if (type?.kind !== "class" || !given) return undefined;
  const { items, isOpen } = itemsOf(machine, given, "javascript");
  return call(machine, type, { positional: items, named, site, isOpen });
};

export const objects: Library = {
  packages: /^global$/,
  calls: [
    [/^Object\.create$/, create],
    [
      /^(Object|Reflect)\.defineProperty$/,
      (machine, { positional: [target = UNKNOWN, key = UNKNOWN, descriptor], site }) => (
        define(machine, target, key, descriptor, site),
        target
      ),
    ],
    [
      /^Object\.defineProperties$/,
      (machine, { positional: [target = UNKNOWN, descriptors], site }) => defineAll(machine, target, descriptors, site),
    ],
    [
      /^Reflect\.set$/,
      (machine, { positional: [target = UNKNOWN, key = UNKNOWN, value = UNKNOWN], site }) => (
        setItem(machine, target, key, value, site),
        constant(true)
      ),
    ],
    [/^Reflect\.construct$/, construct],
  ],
};
