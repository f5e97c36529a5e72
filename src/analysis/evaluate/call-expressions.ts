/** A call as it is written: its arguments, and what it is made on. */
import { type Argument, type Call, dottedName, type Expression, textOf } from "../languages/syntax";
import { call, callMethod } from "./calls";
import { itemsOf, mergeInto } from "./collections";
import { evaluate } from "./expressions";
import type { Machine } from "./machine";
import { bindTo, getItem } from "./members";
import { Scope } from "./scope";
import type { Invocation, Value } from "./values";
import { allArguments, constant, isNothing, NEVER, somethingIn, UNDEFINED, UNKNOWN } from "./values";

/** Most calls name no argument, and a large app keeps a million of them. */
const NONE_NAMED: Invocation["named"] = new Map();

export function evaluateArguments(machine: Machine, args: Argument[], scope: Scope): Omit<Invocation, "site"> {
  const invocation: Omit<Invocation, "site"> = { positional: [], named: NONE_NAMED, isOpen: undefined };
  let named: Map<string, Value> | undefined;
  for (const argument of args) {
    const value = machine.watching(argument, () => evaluate(machine, argument.value, scope));
    if (argument.name) (named ??= new Map()).set(argument.name, value);
    else if (!argument.spread) invocation.positional.push(value);
    else if (argument.spread === "list") {
      const { items, isOpen } = itemsOf(machine, value, scope.file.language);
      invocation.positional.push(...items);
      invocation.isOpen ||= isOpen;
    } else {
      const merged = machine.dict([], true);
      mergeInto(machine, merged, value, { file: scope.file, node: argument });
      // Python refuses a name that is given twice, so the dict does not have it on this path.
      for (const [name, item] of merged.props) if (!args.some((other) => other.name === name)) (named ??= new Map()).set(name, item);
      invocation.isOpen ||= merged.others.length > 0 || (value.kind === "dict" && value.others.length > 0);
    }
  }
  if (named) invocation.named = named;
  return invocation;
}

/** A tag gets its template's texts, and then the values between them. */
function tagArguments(machine: Machine, template: Expression, scope: Scope): Omit<Invocation, "site"> {
  const [texts, values] = [[""], [] as Value[]];
  for (const part of template.kind === "template" ? template.parts : [template]) {
    if (part.kind === "literal") texts.push(`${texts.pop()}${part.value}`);
    else {
      values.push(evaluate(machine, part, scope));
      texts.push("");
    }
  }
  return { positional: [machine.list(texts.map(constant)), ...values], named: new Map() };
}

export function evaluateCall(machine: Machine, node: Call, scope: Scope): Value {
  const { callee } = node;
  const target =
    callee.kind === "index"
      ? methodAt(machine, callee, scope)
      : evaluate(machine, callee.kind === "member" ? callee.object : callee, scope);
  const isTagged = target.kind === "function" && scope.file.text[node.argsSpan.start] === "`";
  const { positional, named, isOpen } = isTagged
    ? tagArguments(machine, node.args[0]!.value, scope)
    : evaluateArguments(machine, node.args, scope);
  const site = { file: scope.file, node };
  const invocation: Invocation = { positional, named, site, call: node, scope, isOpen, isDecorator: undefined };
  const result = callWritten(machine, target, node, invocation);
  // Facts keep the invocation, and through its scope would keep all that a request has made.
  if (!machine.atStartup) invocation.scope = undefined;
  return result;
}

function callWritten(machine: Machine, target: Value, { callee }: Call, invocation: Invocation): Value {
  const { file } = invocation.site;
  if (
    machine.isProbing &&
    ((target === NEVER && !(callee.kind === "member" && callee.name === "catch")) || allArguments(invocation).includes(NEVER))
  )
    return NEVER;
  if (callee.kind !== "member") return call(machine, target, invocation);
  // Many guards rely on `header.split(" ")` throwing when there is no header.
  if (machine.isProbing && isNothing(target) && !textOf(file, callee).includes("?.")) return NEVER;
  if (
    somethingIn(target).length === 0 &&
    (callee.optional || dottedName(callee) === undefined) &&
    !/^(then|catch|finally)$/.test(callee.name)
  ) {
    // An optional chain that stops early skips all of its later calls.
    return callee.optional || (target === UNDEFINED && textOf(file, callee).includes("?.")) ? UNDEFINED : UNKNOWN;
  }
  return callMethod(machine, target, callee.name, invocation);
}

/** `object[name](...)` gives a JavaScript method its `this`, as `object.name(...)` does. */
function methodAt(machine: Machine, node: Expression & { kind: "index" }, scope: Scope): Value {
  const object = evaluate(machine, node.object, scope);
  const method = getItem(machine, object, evaluate(machine, node.index, scope), { file: scope.file, node });
  return scope.file.language === "javascript" && object.kind !== "native" ? bindTo(method, object) : method;
}
