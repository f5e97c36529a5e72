/** How Python code looks at itself: to find routers in a module, fields in a class, or the function for a type. */
import { uniqueBy } from "../../collections";
import { fieldsOf } from "../evaluate/classes";
import { entriesOf } from "../evaluate/collections";
import { evaluate } from "../evaluate/expressions";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { bindTo, classMember, getMember, keysFitting, setMember } from "../evaluate/members";
import { layersOf } from "../frameworks/model";
import { Module } from "../evaluate/modules";
import { answer, isInstance, truthy } from "../evaluate/operators";
import { annotationsOf } from "../evaluate/records";
import type { Closure, Dict, Invocation, Site, Value } from "../evaluate/values";
import {
  ancestry,
  BASE,
  constant,
  entry,
  knownString,
  modelOf,
  nativeFunction,
  NONE,
  optionsOf,
  UNDEFINED,
  UNKNOWN,
  union,
} from "../evaluate/values";

/** Texts, numbers and paths are all held as constants. */
const TEXT_MEMBER = /^(_|is|(en|de)code|lower|upper|split|strip|format|join|replace|real|read|open|exists|name|parent|value)/;
const KINDS_OF_TYPE: Record<string, string> = { dict: "dict", type: "class" };

function isOfType(value: Value, type: Value): boolean | undefined {
  if (type.kind === "list" && !type.isOpen) {
    const answers = type.items.map((option) => isOfType(value, option));
    const paths = type.items.map((option) => option.kind === "external" && option.path);
    // Lists and tuples are held alike.
    if (value.kind === "list" && paths.includes("list") && paths.includes("tuple")) return true;
    return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
  }
  if (type.kind !== "external") return isInstance(value, type);
  const own = value.kind === "dict" ? (value.props.get(BASE) ?? value) : value;
  const name = type.path.split(".").at(-1)!;
  if (own.kind === "native") return own.typeName ? own.typeName === name : modelOf(own, Module).length > 0 ? false : undefined;
  if (!/^(constant|class|dict|list|function)$/.test(own.kind)) return undefined;
  if (name === "str") return knownString(own) !== undefined;
  if (own.kind === "list" && own.isTuple !== undefined && !own.isSet && /^(list|tuple)$/.test(name))
    return own.isTuple === (name === "tuple");
  if (/^(list|tuple|(frozen)?set|int|float)$/.test(name) && own.kind === "dict" && own.isMapping) return false;
  if (/^(list|tuple|(frozen)?set|int|float)$/.test(name) && /^(list|constant)$/.test(own.kind))
    return (own.kind === "list") === /^(int|float)$/.test(name) || knownString(own) !== undefined ? false : undefined;
  if (Object.hasOwn(KINDS_OF_TYPE, name)) return own.kind === KINDS_OF_TYPE[name] && (own.kind !== "dict" || Boolean(own.isMapping));
  return /^(fastapi|flask\w*)$/.test(type.package) ? false : undefined;
}

/** The members that a name which is not known, or only in part, may mean. */
function namesFitting(object: Value, key: Value): string[] {
  const type = object.kind === "dict" ? object.class : object;
  const all = new Set(object.kind === "native" ? object.keys?.() : []);
  for (const base of type?.kind === "class" ? ancestry(type) : [])
    if (base.kind === "class") for (const name of base.props.keys()) all.add(name);
  if (key.kind === "text" && key.parts.some(knownString)) return keysFitting(all, key);
  return [...all].filter((name) => object.kind === "native" || !name.startsWith("_"));
}

export function attributeOf(machine: Machine, object: Value, key: Value, site: Site, fallback?: Value): Value {
  if (fallback && has(machine, object, knownString(key)) === false) return fallback;
  const found: Value[] = [];
  const isVague = (name: Value): boolean => knownString(name) === undefined && !(name.kind === "text" && name.parts.some(knownString));
  for (const name of uniqueBy(optionsOf(key), (option) => isVague(option) || option)) {
    const known = knownString(name);
    found.push(known === undefined ? UNKNOWN : getMember(machine, object, known, site));
    for (const one of known === undefined ? optionsOf(object) : [])
      for (const own of namesFitting(one, name)) found.push(getMember(machine, one, own, site));
  }
  return union(
    fallback && found.some((value) => value.kind === "unknown" || value.kind === "external" || value === UNDEFINED)
      ? [...found, fallback]
      : found,
  );
}

/** Only the names of a module, of a function, and of a class that is all the app's own, are all known. */
function has(machine: Machine, object: Value, name: string | undefined): boolean | undefined {
  if (object.kind === "function" && name !== undefined && !name.startsWith("__") && !object.decorators) {
    const found = layersOf(object).flatMap(({ props }) => props.get(name) ?? [])[0];
    return found ? (optionsOf(found).includes(UNDEFINED) ? undefined : true) : false;
  }
  if (object.kind === "class" && name !== undefined) {
    const found = classMember(object, name);
    if (found) return optionsOf(found).includes(UNDEFINED) ? undefined : true;
    const isPlain = ancestry(object).every((base) => base.kind === "class" && base.node.decorators.length === 0);
    return isPlain && !/^__(name|qualname|doc|module|dict|annotations)__$/.test(name) ? false : undefined;
  }
  // An app that looks through an object's members for marked methods also meets its texts and its helpers.
  if (object.kind === "constant" && !object.label) return TEXT_MEMBER.test(name ?? "_") ? undefined : false;
  if (object.kind === "dict" && object.class && name !== undefined && machine.atStartup) {
    const isOpen = object.others.length > 0 || object.props.has(name) || classMember(object.class, "__getattr__");
    return isOpen || has(machine, object.class, name) !== false ? undefined : false;
  }
  const [module] = object.kind === "native" ? modelOf(object, Module) : [];
  if (!module || name === undefined) return undefined;
  return (
    module.scope.variables.has(name) || (module.stars.length > 0 || module.scope.file.path.endsWith("__init__.py") ? undefined : false)
  );
}

const namesIn = ({ scope }: Module): [string, Value][] => [...scope.variables.keys()].map((name) => [name, scope.lookup(name) ?? UNKNOWN]);

function membersOf(machine: Machine, object: Value | undefined): [string, Value][] | undefined {
  if (object?.kind === "class") return [...object.props];
  if (object?.kind !== "native" || !object.keys || !machine.origin) return undefined;
  return entriesOf(machine, object).entries.map(([key, value]) => [knownString(key)!, value]);
}

/** An instance's methods, among which an app looks for those that a decorator marked. */
function methodsOf(object: Dict): [string, Value][] | undefined {
  const { class: type } = object;
  const names = type && new Set(ancestry(type).flatMap((base) => (base.kind === "class" ? [...base.props.keys()] : [])));
  return names && [...object.props, ...[...names].map((name): [string, Value] => [name, bindTo(classMember(type, name)!, object)])];
}

const sortedMembers: CallRule = (machine, { positional: [object, test], site }, callee) => {
  const members = (object?.kind === "dict" ? methodsOf(object) : membersOf(machine, object))?.sort(([a], [b]) => (a < b ? -1 : 1));
  const verdicts = members?.map(([, value]) => !test || truthy(machine.call(test, [value], site), "python"));
  const kept = members?.filter((_, index) => verdicts![index] !== false);
  const item = ([name, value]: [string, Value]): Value => (callee.path === "dir" ? constant(name) : machine.list([constant(name), value]));
  return kept && machine.list(kept.map(item), verdicts!.includes(undefined));
};

/** The first parameter that has a type is the one that is dispatched on. */
function annotatedType(machine: Machine, { node, scope }: Closure): Value {
  const annotation = node.params.find((param) => param.annotation)?.annotation;
  return annotation ? evaluate(machine, annotation, scope) : UNKNOWN;
}

const singleDispatch: CallRule = (machine, { positional: [fallback] }, callee) => {
  if (fallback?.kind !== "function") return undefined;
  const cases: [type: Value, handler: Value][] = [];
  const add = (type: Value, handler: Value, site: Site): Value => (
    machine.record(site, { kind: "effect" }),
    cases.push([type, handler]),
    handler
  );
  const register = nativeFunction(({ positional: [first = UNKNOWN, second], site }) => {
    if (first.kind === "function") return add(annotatedType(machine, first), first, site);
    return second ? add(first, second, site) : nativeFunction(({ positional: [handler = UNKNOWN] }) => add(first, handler, site));
  });
  const call = (invocation: Invocation): Value => {
    const subject = invocation.positional[callee.path.endsWith("method") ? 1 : 0] ?? UNKNOWN;
    const fitting = cases.filter(([type]) => optionsOf(subject).some((option) => isOfType(option, type) !== false));
    const handlers = [...fitting.map(([, handler]) => handler), ...(fitting.some(([type]) => isOfType(subject, type)) ? [] : [fallback])];
    return machine.call(union(handlers), invocation.positional, invocation.site, invocation);
  };
  return { kind: "native", call, isMethod: callee.path.endsWith("method"), get: (name) => (name === "register" ? register : UNKNOWN) };
};

export const pythonReflection: Library = {
  packages: /^(builtins|inspect|asyncio|functools|dataclasses|typing|sys)$/,
  calls: [
    [/^isinstance$/, (_, { positional: [value = UNKNOWN, type = UNKNOWN] }) => answer(isOfType(value, type))],
    [
      /^issubclass$/,
      (_, { positional: [type, base] }) =>
        type?.kind === "class" && base?.kind === "class" ? constant(ancestry(type).includes(base)) : UNKNOWN,
    ],
    [
      /^inspect\.is(class|function|method)$/,
      (_, { positional: [value] }, __, [, kind]) =>
        value?.kind === "unknown" ? UNKNOWN : constant(value?.kind === (kind === "class" ? kind : "function")),
    ],
    [
      // With a namespace and no bases it only makes a holder of names.
      /^type$/,
      (machine, { positional: [, bases, names] }) => {
        if (bases?.kind !== "list" || bases.items.length > 0 || names?.kind !== "dict") return undefined;
        const holder = { ...machine.dict(names.props), others: names.others };
        return { kind: "native", call: () => holder, get: (name, site) => getMember(machine, holder, name, site) };
      },
    ],
    [
      /^type$/,
      (_, { positional: [value] }) =>
        optionsOf(value).every((option) => option.kind === "dict" && option.class) && value
          ? union(optionsOf(value).flatMap((option) => (option.kind === "dict" && option.class) || []))
          : undefined,
    ],
    [
      /^callable$/,
      (_, { positional: [value] }) =>
        value && /^(function|class|constant|list)$/.test(value.kind) ? constant(/^(function|class)$/.test(value.kind)) : UNKNOWN,
    ],
    // These only look at the function that they are given, and never call it.
    [
      /\.iscoroutinefunction$/,
      (_, { positional: [value] }) => (value?.kind === "function" && !value.decorators ? constant(value.node.isAsync) : UNKNOWN),
    ],
    [/^inspect\.(signature|get(doc|fullargspec|source|module|_annotations)|is\w+function)$/, () => UNKNOWN],
    [
      /^getattr$/,
      (machine, { positional: [object = UNKNOWN, key = UNKNOWN, fallback], site }) => attributeOf(machine, object, key, site, fallback),
    ],
    [/^hasattr$/, (machine, { positional: [object = UNKNOWN, name] }) => answer(has(machine, object, knownString(name)))],
    [
      /^(setattr|object\.__setattr__)$/,
      (machine, { positional: [object = UNKNOWN, name, value = UNKNOWN], site }) =>
        knownString(name) ? (setMember(machine, object, knownString(name)!, value, site), NONE) : undefined,
    ],
    [
      /^vars$/,
      (machine, { positional: [object], site }) => {
        const members = membersOf(machine, object);
        return members ? machine.dict(members, true) : object?.kind === "dict" ? getMember(machine, object, "__dict__", site) : undefined;
      },
    ],
    [
      /^typing\.get_type_hints$/,
      (machine, { positional: [type] }) => (type?.kind === "class" ? annotationsOf(machine, type, false) : UNKNOWN),
    ],
    [
      /^typing\.get_args$/,
      (machine, { positional: [type] }) =>
        type?.kind === "external" && type.path === "typing.Literal[]"
          ? machine.list(type.invocation?.positional ?? [])
          : entry(type, "__args__"),
    ],
    [/^typing\.get_origin$/, (_, { positional: [type] }) => entry(type, "__origin__")],
    [
      /^locals$/,
      (machine, { scope }) =>
        scope?.isClassBody ? { ...machine.dict([], true), props: scope.variables as Map<string, Value> } : undefined,
    ],
    [/^globals$/, (machine, { site }) => machine.dict(namesIn(machine.modules.loaded.get(site.file.path)!), true)],

    [
      /^dataclasses\.astuple$/,
      (machine, { positional: [given], site }) =>
        given?.kind === "dict" && given.class
          ? machine.list(fieldsOf(given.class).map(({ name }) => getMember(machine, given, name, site)))
          : undefined,
    ],
    [/^(dir|inspect\.getmembers)$/, sortedMembers],
    [
      /^dataclasses\.fields$/,
      (machine, { positional: [given] }) => {
        const type = given?.kind === "dict" ? given.class : given;
        if (type?.kind !== "class") return undefined;
        const types = annotationsOf(machine, type, false).props;
        const describe = (name: string): Value => ({
          ...machine.dict(Object.entries({ name: constant(name), default: classMember(type, name) ?? UNKNOWN, type: types.get(name)! })),
          others: [UNKNOWN],
        });
        return machine.list(fieldsOf(type).map(({ name }) => describe(name)));
      },
    ],
    [/^functools\.singledispatch(method)?$/, singleDispatch],
  ],
  members: [
    [/^sys\.modules\.([\w.]+)$/, (machine, _, [, name]) => machine.modules.loaded.get(machine.project.python.file(name!) ?? "")?.namespace],
  ],
};
