import { type Comprehension, type Expression, type FunctionNode, type Index, type Member, textOf } from "../languages/syntax";
import { assign } from "./assign";
import { evaluateArguments, evaluateCall } from "./call-expressions";
import { callMethod } from "./calls";
import { defineClass } from "./classes";
import { append, itemsOf, MAX_ITEMS, mergeInto, setEntry } from "./collections";
import { enterWith } from "./exits";
import { keepingDefaults } from "./loop-defaults";
import type { Machine } from "./machine";
import { callSpecial, getItem, getMember, removeEntry } from "./members";
import { answer, asSet, binary, isAlwaysSet, truthy } from "./operators";
import { asSequence } from "./records";
import { Scope } from "./scope";
import type { Closure, Dict, Site, Value } from "./values";
import { canBeDefault, fallBackOn, testsPresence } from "./presence";
import {
  concatenate,
  constant,
  isBlank,
  isNothing,
  knownString,
  nativeFunction,
  NEVER,
  NONE,
  optionsOf,
  somethingIn,
  UNDEFINED,
  union,
  UNKNOWN,
} from "./values";

/** An optional chain that stops early, as `header?.split(" ")[1]` does with no header, skips the rest. */
const endsChain = (object: Value, node: Member | Index, { file }: Scope): boolean =>
  object === UNDEFINED && textOf(file, node.object).includes("?.");

/** A request that names a proxy means the object behind it, also in a test or as an argument. */
const unproxied = (machine: Machine, value: Value, site: Site): Value =>
  value.kind === "native" && value.current && !machine.atStartup ? value.current(site) : value;

const used = (machine: Machine, value: Value, site: Site): Value =>
  machine.noteUsed(machine.noteNamed(unproxied(machine, value, site), site));

/** No function inside this one uses its variables, since V8 would then allocate them at each call. */
export function evaluate(machine: Machine, node: Expression, scope: Scope): Value {
  const { file } = scope;
  switch (node.kind) {
    case "literal":
      return { kind: "constant", value: node.value, site: { file, node }, label: node.label };
    case "name":
      return used(machine, scope.lookup(node.name) ?? machine.modules.global(node, scope), { file, node });
    case "member": {
      const object = evaluate(machine, node.object, scope);
      // A guard may rely on Python raising for an attribute of `None`.
      if (machine.isProbing && (object === NEVER || (object === NONE && file.language === "python"))) return NEVER;
      if (machine.isProbing && endsChain(object, node, scope)) return object;
      return used(machine, getMember(machine, object, node.name, { file, node }), { file, node });
    }
    case "index": {
      const object = evaluate(machine, node.object, scope);
      if (machine.isProbing && (object === NEVER || endsChain(object, node, scope))) return object;
      // A slice with a step.
      if (node.index.kind === "other" && object.kind === "list" && file.language === "python")
        return (evaluate(machine, node.index, scope), machine.list(object.items, true));
      if (node.index.kind !== "slice")
        return machine.noteUsed(getItem(machine, object, evaluate(machine, node.index, scope), { file, node }));
      const [from, to] = [
        node.index.from ? evaluate(machine, node.index.from, scope) : constant(0),
        node.index.to && evaluate(machine, node.index.to, scope),
      ];
      const known = optionsOf(asSequence(machine, object)).filter(({ kind }) => kind === "list" || kind === "constant");
      if (known.length === 0) return UNKNOWN;
      return callMethod(machine, union(known.length < optionsOf(object).length ? [...known, UNKNOWN] : known), "slice", {
        positional: to ? [from, to] : [from],
        named: new Map(),
        site: { file, node },
      });
    }
    case "call":
      return machine.noteUsed(noteOrigin(machine, evaluateCall(machine, node, scope), node, scope));
    case "function":
      return noteOrigin(machine, functionExpression(machine, node, scope), node, scope);
    case "class":
      return defineClass(machine, node, scope);
    case "template":
      return template(machine, node, scope);
    case "regex":
      return { kind: "regex", source: node.source, flags: node.flags };
    case "list": {
      const { positional, isOpen = false } = evaluateArguments(machine, node.items, scope);
      const list = node.isSet ? asSet(machine, positional, isOpen) : machine.list(positional, isOpen);
      return Object.assign(list, { site: { file, node }, isTuple: node.isTuple });
    }
    case "object": {
      const object = machine.dict([], file.language === "python");
      for (const entry of node.entries) {
        const value = evaluate(machine, entry.value, scope);
        if (machine.isProbing && value === NEVER) return NEVER;
        const [key, site] = [entry.key && evaluate(machine, entry.key, scope), { file, node: entry }];
        if (!key) mergeInto(machine, object, value, site);
        // One of several known keys, as in `{ "Put" if is_new else "Update": ... }`.
        else if (key.kind === "union" && key.options.every(knownString))
          for (const option of key.options) machine.maybe(() => setEntry(machine, object, option, value, site));
        else setEntry(machine, object, key, value, site);
      }
      return Object.assign(object, { site: { file, node } });
    }
    case "comprehension":
      return comprehend(machine, node, scope);
    case "binary":
      if (/^(&&|\|\||\?\?)$/.test(node.operator))
        return logical(machine, node.operator, evaluate(machine, node.left, scope), node.right, scope);
      return compare(machine, node, scope);
    case "unary":
      return unary(machine, node, scope);
    case "conditional":
      return conditional(machine, node, scope);
    case "assign": {
      const { operator, target } = node;
      let value: Value;
      if (!operator) value = evaluate(machine, node.value, scope);
      else if (/^(&&|\|\||\?\?)$/.test(operator))
        value = logical(machine, operator, evaluate(machine, target as Expression, scope), node.value, scope);
      else
        value = augment(machine, operator, evaluate(machine, target as Expression, scope), evaluate(machine, node.value, scope), {
          file,
          node,
        });
      assign(machine, target, value, scope, operator && !/^(\|\||\?\?)$/.test(operator) ? "change" : "set");
      return value;
    }
    case "slice":
      return UNKNOWN;
    case "other":
      for (const child of node.children) evaluate(machine, child, scope);
      return UNKNOWN;
  }
}

export function closure(machine: Machine, node: FunctionNode, scope: Scope): Closure {
  if (machine.atStartup) machine.instantiations.set(node, (machine.instantiations.get(node) ?? 0) + 1);
  const made: Closure = {
    kind: "function",
    node,
    scope: keepingDefaults(node, scope),
    props: new Map(),
    region: machine.region,
    site: { file: scope.file, node },
  };
  machine.closures.set(node, made);
  return made;
}

/** `(function walk() { ... })` knows its own name. */
function functionExpression(machine: Machine, node: FunctionNode, scope: Scope): Closure {
  const { name } = node;
  const text = name && scope.file.language === "javascript" ? textOf(scope.file, node) : "";
  if (!/^(async )?function\b/.test(text) || text.split(`${name}(`).length < 3) return closure(machine, node, scope);
  const made = closure(machine, node, new Scope(scope.file, machine.region, scope));
  made.scope.variables.set(name!, made);
  return made;
}

export function noteOrigin(machine: Machine, value: Value, node: Expression, scope: Scope): Value {
  const isCallable = value.kind === "function" || (value.kind === "external" && value.invocation);
  if (isCallable && !scope.frame && !machine.origins.has(value)) machine.origins.set(value, { file: scope.file, node });
  return value;
}

/** A request follows only two rounds of a loop, so a number that changes there may come to be any. */
const isCounting = (machine: Machine, value: Value): boolean =>
  !machine.atStartup && machine.conditions > 0 && value.kind === "constant" && typeof value.value === "number";

/** Python's `+=` on a list and `|=` on a dict change the object itself, which other names may hold too. */
function augment(machine: Machine, operator: string, left: Value, right: Value, site: Site): Value {
  const { language } = site.file;
  if (language === "python" && operator === "+" && left.kind === "list") append(machine, left, itemsOf(machine, right, language), site);
  else if (language === "python" && operator === "|" && left.kind === "dict") mergeInto(machine, left, right, site);
  else if (isCounting(machine, left)) return UNKNOWN;
  else return binary(machine, operator, left, right, language);
  return left;
}

/** An object of the app may say how it is written, as a table's description gives its name. */
export function asText(machine: Machine, value: Value, site: Site): Value {
  const ofEnum = value.kind === "constant" ? value.enum?.props.get("__str__") : undefined;
  return ofEnum ? machine.call(ofEnum, [value], site) : (callSpecial(machine, value, ["__str__", "toString"], [], site) ?? value);
}

const template = (machine: Machine, node: Expression & { kind: "template" }, scope: Scope): Value =>
  concatenate(node.parts.map((part) => asText(machine, evaluate(machine, part, scope), { file: scope.file, node })));

function conditional(machine: Machine, node: Expression & { kind: "conditional" }, scope: Scope): Value {
  const tested = evaluate(machine, node.test, scope);
  const test = truthy(tested, scope.file.language);
  if (test !== undefined) return evaluate(machine, test ? node.then : node.otherwise, scope);
  const [then, otherwise] = [node.then, node.otherwise].map((branch) => machine.maybe(() => evaluate(machine, branch, scope)));
  if (tested.kind === "setting" && then?.kind === "setting" && then.name === tested.name) {
    if (isBlank(then.fallback) && !isNothing(otherwise)) fallBackOn(then, otherwise);
    return then;
  }
  // `prefix ? `${prefix}-users` : "users"` names one table, and not two.
  const isPrefixed =
    then?.kind === "text" && then.parts.some((part) => part.kind === "setting" && tested.kind === "setting" && part.name === tested.name);
  if (isPrefixed && /^(constant|text)$/.test(otherwise!.kind) && isAlwaysSet(machine, tested)) return then;
  const [setting, fallback] = then?.kind === "setting" ? [then, otherwise!] : [otherwise!, then!];
  if (setting.kind !== "setting" || !isNothing(setting.fallback) || !testsPresence(node.test) || !canBeDefault(fallback, setting))
    return union([then!, otherwise!]);
  return Object.assign(setting, { fallback, isRequired: false });
}

function compare(machine: Machine, node: Expression & { kind: "binary" }, scope: Scope): Value {
  const [left, right] = [evaluate(machine, node.left, scope), evaluate(machine, node.right, scope)];
  if (node.operator === "instanceof" || node.operator === "in") machine.noteInspected(node.operator === "in" ? right : left);
  if (/^(not )?in$/.test(node.operator)) callSpecial(machine, right, ["__contains__"], [left], { file: scope.file, node });
  const has = right.kind === "native" && /^(not )?in$/.test(node.operator) ? right.has?.(left, { file: scope.file, node }) : undefined;
  return has === undefined ? binary(machine, node.operator, left, right, scope.file.language) : constant(has === (node.operator === "in"));
}

function logical(machine: Machine, operator: string, left: Value, rightNode: Expression, scope: Scope): Value {
  if (machine.isProbing && left === NEVER) return NEVER;
  const keepsLeft = (option: Value): boolean | undefined => {
    if (operator === "??") return option.kind === "constant" ? !isNothing(option) : truthy(option, "javascript");
    const known = truthy(option, scope.file.language);
    return known === undefined ? undefined : known === (operator === "||");
  };
  const kept = optionsOf(left).filter((option) => keepsLeft(option) !== false);
  if (optionsOf(left).every(keepsLeft)) return left;
  if (kept.length === 0) return evaluate(machine, rightNode, scope);
  const right = machine.maybe(() => evaluate(machine, rightNode, scope));
  const [setting, another] = somethingIn(left);
  if (setting?.kind === "setting" && !another && operator !== "&&") {
    // `A || B || "x"` reads as A, then B, then "x".
    let last = setting;
    while (last.fallback?.kind === "setting" && last.fallback !== right) last = last.fallback;
    if ((operator === "||" ? isBlank : isNothing)(last.fallback)) fallBackOn(last, right);
    return setting;
  }
  // Whatever the left side is, a guard's test comes out as the right side does.
  if (machine.isProbing && right.kind === "constant" && operator !== "??" && right.value === (operator === "||")) return right;
  // In `wanted && { ... }` the left side is only the result when it is empty.
  return operator === "&&" && isObject(right) ? union([UNDEFINED, right]) : union([...kept, right]);
}

const isObject = (value: Value): boolean => !isNothing(value) && somethingIn(value).every(({ kind }) => kind === "dict");

const TYPE_NAMES: Record<string, string> = { function: "function", class: "function", dict: "object", list: "object", text: "string" };

/** What `await` gives. A query builder may run only then. */
export function settled(machine: Machine, value: Value, site: Site): Value {
  if (value.kind === "union" && site.file.language === "python")
    return union(value.options.map((option) => settled(machine, option, site)));
  if (value.kind === "external" && value.package === "asyncio" && value.invocation) {
    const results = value.invocation.positional.map((given) => settled(machine, given, site));
    if (value.path === "asyncio.gather()") return machine.list(results, value.invocation.isOpen);
    if (/\.(create_task|ensure_future|wait_for|shield)\(\)$/.test(value.path)) return results[0] ?? value;
  }
  if (value.kind !== "dict" || !value.class) return value;
  const resolve = nativeFunction(({ positional: [result = UNKNOWN] }) => result);
  return callSpecial(machine, value, ["then"], [resolve], site) ?? value;
}

function unary(machine: Machine, node: Expression & { kind: "unary" }, scope: Scope): Value {
  const { operator, operand } = node;
  const site = { file: scope.file, node };
  if (operator === "delete" && (operand.kind === "member" || operand.kind === "index")) {
    const object = evaluate(machine, operand.object, scope);
    removeEntry(machine, object, operand.kind === "member" ? constant(operand.name) : evaluate(machine, operand.index, scope), site);
    return UNKNOWN;
  }
  const value = evaluate(machine, operand, scope);
  if (machine.isProbing && value === NEVER && operator === "!") return NEVER;
  const number = value.kind === "constant" && typeof value.value === "number" ? value.value : undefined;
  switch (operator) {
    case "await":
      return settled(machine, value, site);
    case "void":
      return UNDEFINED;
    case "!": {
      const known = truthy(value, scope.file.language);
      return answer(known === undefined ? undefined : !known);
    }
    case "+":
      return value.kind === "constant" ? constant(Number(value.value)) : value.kind === "setting" ? value : UNKNOWN;
    case "-":
    case "~":
      return number === undefined ? UNKNOWN : constant(operator === "-" ? -number : ~number);
    case "typeof":
      machine.noteInspected(value);
      return value.kind === "constant" ? constant(typeof value.value) : TYPE_NAMES[value.kind] ? constant(TYPE_NAMES[value.kind]) : UNKNOWN;
    case "yield":
    case "yield*": {
      const { items, isOpen } = operator === "yield" ? { items: [value], isOpen: false } : itemsOf(machine, value, scope.file.language);
      scope.frame?.yielded.push(...items);
      if (scope.frame && (isOpen || scope.frame.yieldsIn !== machine.region)) scope.frame.yieldsIn = undefined;
      return UNKNOWN;
    }
    case "enter":
      return enterWith(machine, value, site, scope);
    default:
      return UNKNOWN;
  }
}

function comprehend(machine: Machine, node: Comprehension, outer: Scope): Value {
  const scope = new Scope(outer.file, machine.region, outer);
  const results: { key?: Value; value: Value }[] = [];
  let isOpen = false;
  let rounds = 0;
  const run = (depth: number): void => {
    const loop = node.loops[depth];
    if (!loop)
      return void results.push({ key: node.key && evaluate(machine, node.key, scope), value: evaluate(machine, node.element, scope) });
    const source = itemsOf(machine, evaluate(machine, loop.iterable, scope), "python");
    isOpen ||= source.isOpen;
    for (const item of source.items) {
      // Nested loops multiply, so one round on an unknown item stands for the rest.
      const isLast = ++rounds > MAX_ITEMS;
      assign(machine, loop.target, isLast ? UNKNOWN : item, scope, "declare");
      const passes = loop.filters
        .map((filter) => evaluate(machine, filter, scope))
        .map((test) => isAlwaysSet(machine, test) || truthy(test, "python"));
      const isSkipped = passes.includes(false);
      isOpen ||= isLast || (!isSkipped && passes.includes(undefined));
      if (!isSkipped) run(depth + 1);
      if (isLast) return;
    }
  };
  run(0);
  const values = results.map(({ value }) => value);
  if (!node.key) return node.isSet ? asSet(machine, values, isOpen) : { ...machine.list(values, isOpen), isTuple: false };
  const dict: Dict = { ...machine.dict([], true), site: { file: scope.file, node } };
  for (const { key, value } of results) setEntry(machine, dict, key!, value, { file: scope.file, node });
  if (isOpen && dict.others.length === 0) dict.others.push(UNDEFINED);
  return dict;
}
