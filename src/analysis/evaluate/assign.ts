import type { Name, Pattern } from "../languages/syntax";
import { itemsOf } from "./collections";
import { isEnvironment } from "./environment";
import { evaluate } from "./expressions";
import type { Machine } from "./machine";
import { getItem, setItem, setMember } from "./members";
import { fallBackOn } from "./presence";
import { isScratch, isUsedElsewhere } from "./scratch";
import type { Scope } from "./scope";
import { constant, isNothing, knownString, optionsOf, type Site, UNDEFINED, union, UNKNOWN, type Value } from "./values";

type Mode = "declare" | "set" | "change";

export function assign(machine: Machine, target: Pattern, value: Value, scope: Scope, mode: Mode): void {
  const site = { file: scope.file, node: target };
  switch (target.kind) {
    case "name":
      if (value.kind === "function") value.name ??= value.node.name ?? target.name;
      if (mode === "declare") scope.variables.set(target.name, value);
      else assignName(machine, target, value, scope, mode);
      return;
    case "member":
      if (value.kind === "function" && target.name !== "exports") value.name ??= value.node.name ?? target.name;
      return setMember(machine, evaluate(machine, target.object, scope), target.name, value, site, mode === "change");
    case "index":
      return setItem(
        machine,
        evaluate(machine, target.object, scope),
        evaluate(machine, target.index, scope),
        value,
        site,
        mode === "change",
      );
    case "defaultPattern":
      return assign(
        machine,
        target.target,
        withFallback(value, () => evaluate(machine, target.fallback, scope)),
        scope,
        mode,
      );
    case "listPattern": {
      const sources = optionsOf(value).map((option) => itemsOf(machine, option, scope.file.language));
      // A list of unknown length may be too short, which only Python refuses.
      const missing = scope.file.language === "python" ? [] : [UNDEFINED];
      target.items.forEach((item, index) => {
        const found = union(sources.map(({ items, isOpen }) => (isOpen ? union([...items, ...missing]) : (items[index] ?? UNDEFINED))));
        if (item) assign(machine, item, found, scope, mode);
      });
      const isOpen = sources.length > 1 || sources.some((source) => source.isOpen);
      const rest = sources.flatMap(({ items }) => (isOpen ? items : items.slice(target.items.length)));
      if (target.rest) assign(machine, target.rest, machine.list(rest, isOpen), scope, mode);
      return;
    }
    case "objectPattern": {
      const taken = target.entries.map((entry) => {
        const key = evaluate(machine, entry.key, scope);
        assign(machine, entry.target, getItem(machine, value, key, { file: scope.file, node: entry }), scope, mode);
        return knownString(key);
      });
      if (!target.rest) return;
      return assign(machine, target.rest, union(optionsOf(value).map((option) => restOf(machine, option, taken, site))), scope, mode);
    }
  }
}

/** What is left of an object, a module, a package or the environment once some of its members are taken. */
function restOf(machine: Machine, value: Value, taken: (string | undefined)[], site: Site): Value {
  const isLeft = (key: string): boolean => !taken.includes(key);
  if (value.kind === "dict") return { ...machine.dict([...value.props].filter(([key]) => isLeft(key))), others: [...value.others] };
  const keys = value.kind === "native" ? value.keys?.().filter(isLeft) : undefined;
  if (isEnvironment(value) || (value.kind === "external" && !value.parent)) return value;
  return keys ? machine.dict(keys.map((key) => [key, getItem(machine, value, constant(key), site)])) : UNKNOWN;
}

/** A default applies where the value is undefined, or may be. */
export function withFallback(value: Value, fallback: () => Value): Value {
  const given = optionsOf(value).filter((option) => option.kind !== "constant" || option.value !== undefined);
  const [only, another] = given;
  if (only?.kind === "setting" && !another) {
    if (!only.fallback || (only !== value && isNothing(only.fallback)))
      Object.assign(fallBackOn(only, fallback()), only !== value && { isRequired: false });
    return only;
  }
  const isCertain =
    given.length === optionsOf(value).length && given.every((option) => option.kind !== "unknown" && option.kind !== "external");
  return isCertain ? value : union([...given, fallback()]);
}

function assignName(machine: Machine, target: Name, value: Value, scope: Scope, mode: "set" | "change"): void {
  const { name } = target;
  const isLocal = scope.file.language === "python" && !scope.outerNames?.has(name);
  const owner = isLocal ? scope : (scope.owner(name) ?? (!machine.atStartup && isScratch(machine, name) ? scope.function : scope.module));
  if (
    !isLocal &&
    machine.atStartup &&
    scope.file.language === "javascript" &&
    !scope.owner(name) &&
    isUsedElsewhere(machine, name, scope.file)
  )
    return setMember(machine, machine.package("global"), name, value, { file: scope.file, node: target });
  const old = owner.variables.has(name) ? owner.lookup(name) : owner === scope ? undefined : constant(undefined);
  const site = { file: scope.file, node: target };
  owner.variables.set(name, machine.written(owner, old, value));
  if (!machine.atStartup) machine.noteWrite(owner, name, value, site, mode);
  else if (owner.frame !== scope.frame) machine.noteMutation({ region: owner.region, site }, name, site);
}
