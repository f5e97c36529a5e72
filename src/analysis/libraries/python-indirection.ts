/** Python's ways to reach a function or an object through something else: getters, proxies, and decorators made of one function. */
import { callMethod } from "../evaluate/calls";
import type { CallRule, Library } from "../evaluate/library";
import { bindTo, getItem, getMember } from "../evaluate/members";
import type { Closure, Invocation, Site, Value } from "../evaluate/values";
import { knownString, nativeFunction, NONE, optionsOf, union, UNKNOWN } from "../evaluate/values";
import type { Machine } from "../evaluate/machine";
import { attributeOf } from "./python-reflection";

function attributeAt(machine: Machine, object: Value, path: Value, site: Site): Value {
  const follow = (option: Value): Value =>
    knownString(option)
      ?.split(".")
      .reduce((holder, name) => getMember(machine, holder, name, site), object) ?? attributeOf(machine, object, option, site);
  return union(optionsOf(path).map(follow));
}

const getter: CallRule = (machine, { positional: keys, isOpen }, _, [, kind]) =>
  nativeFunction(({ positional: [object = UNKNOWN], site }) => {
    const found = keys.map((key) => (kind === "attr" ? attributeAt : getItem)(machine, object, key, site));
    return found.length === 1 && !isOpen ? found[0]! : { ...machine.list(found, isOpen), isTuple: true };
  });

const methodCaller: CallRule = (machine, { positional: [name = UNKNOWN, ...positional], named, isOpen }) =>
  nativeFunction(({ positional: [object = UNKNOWN], site }) =>
    knownString(name)
      ? callMethod(machine, object, knownString(name)!, { positional, named, isOpen, site })
      : machine.call(attributeOf(machine, object, name, site), positional, site, { named, isOpen }),
  );

/** Stands for whatever its function returns, each time that it is used. */
const localProxy: CallRule = (machine, { positional: [source] }) => {
  if (source?.kind !== "function") return undefined;
  const current = (site: Site): Value => machine.call(source, [], site);
  return {
    kind: "native",
    current,
    get: (name, site) => getMember(machine, current(site), name, site),
    item: (key, site) => getItem(machine, current(site), key, site),
    call: (invocation) => machine.call(current(invocation.site), invocation.positional, invocation.site, invocation),
  };
};

/** `wrapper` in the place of `target`, which it gets first. `others` gives its next parameters, when those are not the call's own. */
function standingFor(wrapper: Closure, target: Value, others: (invocation: Invocation) => Value[]): Closure {
  const [first = "", ...rest] = wrapper.node.params.map(({ target: param }) => (param.kind === "name" ? param.name : ""));
  return {
    ...wrapper,
    props: new Map(),
    wraps: target,
    name: target.kind === "function" ? (target.name ?? target.node.name) : undefined,
    preset: new Map([[first, target]]),
    defaults: (invocation) => others(invocation).map((value, index) => [rest[index] ?? "", value]),
  };
}

/** wrapt calls `wrapper(wrapped, instance, args, kwargs)`. */
const wraptDecorator: CallRule = (machine, { positional: [wrapper] }, ...rest) => {
  if (!wrapper) return nativeFunction((later) => wraptDecorator(machine, later, ...rest) ?? UNKNOWN);
  if (wrapper.kind !== "function") return undefined;
  const packed = ({ positional, named, isOpen }: Invocation): Value[] => [
    machine.list(isOpen ? [...positional, UNKNOWN] : positional, isOpen),
    { ...machine.dict(named, true), others: isOpen ? [UNKNOWN] : [] },
  ];
  return nativeFunction(({ positional: [target = UNKNOWN] }) => {
    if (target.kind !== "function" || !target.scope.isClassBody) return standingFor(wrapper, target, (call) => [NONE, ...packed(call)]);
    const call = ({ positional: [self = UNKNOWN, ...positional], ...given }: Invocation): Value =>
      machine.call(wrapper, [bindTo(target, self), self, ...packed({ ...given, positional })], given.site);
    return { kind: "native", isMethod: true, call };
  });
};

export const pythonIndirection: Library = {
  packages: /^(operator|werkzeug|wrapt|decorator)$/,
  calls: [
    [/^operator\.(attr|item)getter$/, getter],
    [/^operator\.methodcaller$/, methodCaller],
    [/^operator\.getitem$/, (machine, { positional: [object = UNKNOWN, key = UNKNOWN], site }) => getItem(machine, object, key, site)],
    [
      /^operator\.call$/,
      (machine, { positional: [callee = UNKNOWN, ...positional], named, isOpen, site }) =>
        machine.call(callee, positional, site, { named, isOpen }),
    ],
    [/^werkzeug\.local\.LocalProxy$/, localProxy],
    [/^wrapt\.(decorator|function_wrapper)$/, wraptDecorator],
    [
      /^decorator\.decorator$/,
      (_, { positional: [wrapper] }) =>
        wrapper?.kind === "function"
          ? nativeFunction(({ positional: [target = UNKNOWN] }) => standingFor(wrapper, target, () => []))
          : undefined,
    ],
  ],
};
