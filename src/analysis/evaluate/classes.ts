import { memoized } from "../../collections";
import { type ClassNode, type Declarator, type SourceFile, textOf } from "../languages/syntax";
import { evaluateArguments } from "./call-expressions";
import { annotated, callClosure, packageTyped } from "./calls";
import { closure, evaluate } from "./expressions";
import { callExternal } from "./externals";
import { siteOf } from "./facts";
import type { Machine } from "./machine";
import { decorateMembers, runInitialisers } from "./decorators";
import { bindTo, callSpecial, classMember, getMember } from "./members";
import type { Module } from "./modules";
import { asNamedTuple, enumMember, memberFor } from "./records";
import { Scope } from "./scope";
import { instanceFor, keptByMetaclass, metaclassOf } from "./singletons";
import { run } from "./statements";
import type { Class, Closure, Dict, Invocation, Site, Value } from "./values";
import { withFallback } from "./assign";
import { ancestry, BASE, constant, externalBases, isEnum, mainBase, nativeFunction, optionsOf, UNDEFINED, UNKNOWN, union } from "./values";

/** Base classes that do not register their subclasses anywhere. */
const INERT_BASE =
  /^(builtins|global|typing|typing_extensions|abc|enum|collections|threading|events|json|pydantic\w*|werkzeug|flask|fastapi|starlette|wtforms|flask_wtf|flask_restful|flask_restx)$/;
const LANGUAGE_BASE = /^(builtins|global|typing|typing_extensions|abc)$/;
/** What start-up makes under a condition, and deeper in its calls than this, is data that it works on. */
const MAX_WIRING_DEPTH = 3;

export function defineClass(machine: Machine, node: ClassNode, outer: Scope): Class {
  const isPython = outer.file.language === "python";
  const scope = new Scope(outer.file, machine.region, outer, outer.frame, isPython);
  const bases = node.bases.filter((base) => !base.name).map((base) => evaluate(machine, base.value, outer));
  const props = isPython ? (scope.variables as Map<string, Value>) : new Map<string, Value>();
  const site = { file: outer.file, node };
  const type: Class = { kind: "class", node, scope, bases, props, methods: isPython ? props : new Map(), region: machine.region, site };
  if (machine.atStartup) {
    machine.classes.push(type);
    machine.instantiations.set(node, (machine.instantiations.get(node) ?? 0) + 1);
    const isRegistered = node.bases.some((base) => base.name) || externalBases(type).some((base) => !INERT_BASE.test(base.package));
    if (isRegistered || (!isPython && [node, ...node.members].some(({ decorators }) => decorators.length > 0)))
      machine.record(site, { kind: "effect" });
  }

  if (!isPython) {
    scope.variables.set("this", type);
    if (node.name) scope.variables.set(node.name, type);
  }
  for (const { name, value, isMethod, isStatic } of node.members.toSorted((a, b) => Number(b.isMethod) - Number(a.isMethod))) {
    if (isMethod && value?.kind === "function")
      (isStatic ? props : type.methods).set(name, { ...closure(machine, value, scope), name, home: type });
    else if (isStatic) props.set(name, value ? evaluate(machine, value, scope) : UNDEFINED);
  }
  decorateMembers(machine, type);
  run(machine, node.body, scope);
  for (const member of props.values()) {
    for (let inner: Value | undefined = member; inner?.kind === "function"; inner = inner.wraps)
      if (inner.scope === scope) inner.home ??= type;
  }
  if (isPython) finishClass(machine, type, outer, site);
  return type;
}

/** What Python does once a class's body has run. */
function finishClass(machine: Machine, type: Class, outer: Scope, site: Site): void {
  for (const [name, member] of type.props) {
    if (isEnum(type)) type.props.set(name, enumMember(machine, type, name, member, site));
    else callSpecial(machine, member, ["__set_name__"], [type, constant(name)], site);
  }
  runMetaclass(machine, type, site);
  const hook = type.bases.flatMap((base) => (base.kind === "class" && classMember(base, "__init_subclass__")) || [])[0];
  if (hook?.kind !== "function") return;
  const options = type.node.bases.filter(({ name }) => name && name !== "metaclass");
  machine.call({ ...hook, self: type }, [], site, { named: evaluateArguments(machine, options, outer).named });
}

/** The class is already made, so `super().__new__` gives it and the metaclass only adds to it. */
function runMetaclass(machine: Machine, type: Class, site: Site): void {
  const meta = metaclassOf(machine, type);
  if (!meta) return;
  const given = [type, constant(type.node.name), machine.list(type.bases), { ...machine.dict([], true), props: type.props }];
  for (const name of ["__new__", "__init__"]) if (meta.props.has(name)) machine.call(meta.props.get(name)!, given, site);
}

/** The annotated names in a Python class and its bases, which dataclasses and pydantic make into fields. */
export const fieldsOf = memoized((type: Class): (Declarator & { name: string; owner: Class })[] => {
  const owners = ancestry(type).filter((base) => base.kind === "class");
  return owners
    .reverse()
    .flatMap((owner) =>
      owner.node.body
        .flatMap((statement) => (statement.kind === "declare" ? statement.declarators : []))
        .flatMap((field) => (field.annotation && field.target.kind === "name" ? [{ ...field, name: field.target.name, owner }] : [])),
    );
});

/** Those that start-up made after a class's first, such as a repository for each table. */
class LaterInstances {
  readonly byClass = new Map<Class, Value>();

  add(type: Class, instance: Dict): void {
    this.byClass.set(type, union([this.byClass.get(type) ?? [], instance].flat()));
  }
}

/** Each instance that start-up made of a class or of its subclasses. */
export function instancesMade(machine: Machine, type: Class): Value[] {
  const { byClass } = machine.store(LaterInstances);
  return [...machine.instances].flatMap(([other, first]) =>
    ancestry(other).includes(type) ? [first, ...optionsOf(byClass.get(other))] : [],
  );
}

export function construct(machine: Machine, type: Class, invocation: Invocation): Value {
  if (isEnum(type)) return memberFor(machine, type, invocation.positional[0]);
  if (externalBases(type).some(({ path }) => path.endsWith(".TypedDict")))
    return callExternal(machine, machine.package("builtins", "dict"), invocation);
  const kept = keptByMetaclass(machine, type);
  if (kept) return kept;
  const fresh: Dict = { ...machine.dict(), class: type, site: invocation.site };
  const isPartOfApp = machine.atStartup && (machine.conditions === 0 || machine.stack.length <= MAX_WIRING_DEPTH);
  if (isPartOfApp && !machine.instances.has(type)) machine.instances.set(type, fresh);
  else if (isPartOfApp) machine.store(LaterInstances).add(type, fresh);
  const { within } = machine;
  if (machine.atStartup) machine.within = { site: invocation.site, outer: within };
  const allocate = classMember(type, "__new__");
  const allocated = allocate && machine.call(allocate, [type, ...invocation.positional], invocation.site, { named: invocation.named });
  // A singleton's `__new__` often fills the one instance in itself.
  for (const option of optionsOf(allocated))
    if (option.kind === "dict") for (const [name, value] of option.props) fresh.props.set(name, value);
  const instance = instanceFor(machine, fresh, allocated);
  initialise(machine, ancestry(type), instance, { ...invocation, call: undefined });
  machine.within = within;
  if (machine.atStartup) machine.record(invocation.site, { kind: "make", maker: type, invocation, result: instance });
  return instance;
}

/** Runs the first constructor among `line`, which is the rest of the instance's ancestry. */
function initialise(machine: Machine, line: ReturnType<typeof ancestry>, instance: Dict, invocation: Invocation): void {
  const [type, ...bases] = line;
  const isPython = instance.class!.scope.file.language === "python";
  if (type?.kind !== "class") {
    if (type && bases.some((base) => base.kind === "class")) return initialise(machine, bases, instance, invocation);
    if (isPython) fillFields(machine, instance, invocation);
    // A Python package's methods may depend on the class that extends its own.
    const base =
      type && isPython
        ? machine.extend(mainBase(instance.class!)!, "", { positional: [instance.class!], named: new Map(), site: invocation.site })
        : type;
    if (base) instance.props.set(BASE, callExternal(machine, base, { ...invocation, call: undefined }));
    return;
  }
  const constructor = type.methods.get(isPython ? "__init__" : "constructor");
  if (constructor?.kind !== "function") {
    initialise(machine, bases, instance, invocation);
    return setFields(machine, type, instance, invocation.site);
  }
  const positional = isPython ? invocation.positional : setParameterFields(machine, constructor, instance, invocation);
  // A subclass gets its fields when its `super()` returns.
  if (type.bases.length === 0) setFields(machine, type, instance, invocation.site);
  callClosure(machine, { ...constructor, self: instance }, { ...invocation, positional });
}

/** TypeScript sets `constructor(private db)` before the fields that use it. Returns the arguments, with the defaults that this made. */
function setParameterFields(machine: Machine, { node, scope: outer }: Closure, instance: Dict, invocation: Invocation): Value[] {
  const positional = [...invocation.positional];
  const scope = new Scope(outer.file, machine.region, outer);
  for (const [position, { target, isField, fallback }] of node.params.entries()) {
    if (target.kind !== "name") break;
    if (isField && fallback && position === positional.length && !invocation.isOpen) positional.push(evaluate(machine, fallback, scope));
    const given = positional[position];
    if (!given) break;
    scope.variables.set(target.name, given);
    if (isField) instance.props.set(target.name, given);
  }
  return positional;
}

function setFields(machine: Machine, type: Class, instance: Dict, site: Site): void {
  const scope = new Scope(type.scope.file, machine.region, type.scope);
  scope.variables.set("this", instance);
  runInitialisers(machine, type, instance, site);
  for (const member of type.node.members) {
    if (member.isMethod || member.isStatic) continue;
    // A decorated field with no value is one that an injector fills.
    const value = member.value
      ? evaluate(machine, member.value, scope)
      : type.node.decorators.length > 0 && !instance.props.has(member.name)
        ? annotated(machine, member, scope)
        : undefined;
    if (value?.kind === "function") Object.assign(value, { name: member.name, home: type });
    if (value) instance.props.set(member.name, value);
  }
}

function fillFields(machine: Machine, instance: Dict, invocation: Invocation): void {
  const type = instance.class!;
  const bases = externalBases(type);
  const fields = fieldsOf(type).filter(({ annotation, owner }) => !/^[\w.]*ClassVar\b/.test(textOf(owner.scope.file, annotation!)));
  fields.forEach((field, index) => {
    const passed = invocation.named.get(field.name) ?? invocation.positional[index];
    const fallback = classMember(type, field.name);
    const given = fallback && passed && optionsOf(passed).includes(UNDEFINED) ? withFallback(passed, () => fallback) : passed;
    // Settings that are only passed when they are set.
    if (given?.kind === "setting" && invocation.isOpen && fallback?.kind === "constant")
      Object.assign(given, { fallback, isRequired: false });
    // Each instance of a model gets its own copy of a list or a dict.
    const own =
      fallback?.kind === "list"
        ? machine.list([...fallback.items], fallback.isOpen)
        : fallback?.kind === "dict" && fallback.isMapping
          ? machine.dict(fallback.props, true)
          : fallback;
    // A package's class may convert or fill in its fields, so what was passed is only one possibility.
    const injected = !given && !own && invocation.isOpen && packageTyped(machine, field, field.owner.scope);
    if (injected) instance.props.set(field.name, injected);
    else if (isMadeByPackage(type) || (!given && invocation.isOpen))
      instance.props.set(field.name, union([given ?? own ?? UNKNOWN, UNKNOWN]));
    else if (given || (own !== fallback && field.owner.node.decorators.length > 0)) instance.props.set(field.name, (given ?? own)!);
  });
  if (bases.some(({ path }) => path.endsWith(".NamedTuple"))) {
    const names = fieldsOf(type).map(({ name }) => name);
    asNamedTuple(machine, instance, names, (name) => instance.props.get(name) ?? classMember(type, name) ?? UNKNOWN);
  }
  for (const { rule } of bases.flatMap(machine.rules.forInstance)) rule(machine, instance, type, invocation);
  callSpecial(machine, instance, ["__post_init__", "model_post_init"], [UNKNOWN], invocation.site);
}

/** `super` in a method of `home`. Calling it runs the base's constructor. */
export function superOf(machine: Machine, scope: Scope): Value {
  let method = scope;
  while (method.parent && !method.frame?.closure.home) method = method.parent;
  const { home, node } = method.frame?.closure ?? {};
  const first = node?.params[0]?.target;
  const self = scope.lookup(scope.file.language === "javascript" ? "this" : first?.kind === "name" ? first.name : "");
  const type = self?.kind === "dict" ? self.class : self?.kind === "class" ? self : home;
  if (!home || !type) return UNKNOWN;
  if (externalBases(home).some(({ path }) => /^(type|abc\.ABCMeta)$/.test(path)) && self)
    return nativeFunction(() => ({ kind: "native", get: (name) => nativeFunction(() => (name === "__new__" ? self : UNKNOWN)) }));
  const line = ancestry(type).slice(ancestry(type).indexOf(home) + 1);
  const constructor = nativeFunction((invocation) => {
    if (self?.kind !== "dict") return UNDEFINED;
    initialise(machine, line, self, { ...invocation, call: undefined });
    setFields(machine, home, self, invocation.site);
    return UNDEFINED;
  });
  const get = (name: string, site: Site): Value => {
    if (name === "__init__") return constructor;
    if (name === "__new__") return nativeFunction(() => ({ ...machine.dict(), class: type, site }));
    const found = line.flatMap((base) => (base.kind === "class" ? (base.methods.get(name) ?? base.props.get(name) ?? []) : []))[0];
    const base = self?.kind === "dict" ? self.props.get(BASE) : undefined;
    return found ? bindTo(found, self ?? UNKNOWN) : base ? getMember(machine, base, name, site) : UNKNOWN;
  };
  const proxy: Value = { kind: "native", get, call: constructor.call };
  return scope.file.language === "python" ? nativeFunction(() => proxy) : proxy;
}

/** An instance for code that gets one from somewhere that cannot be followed, such as an injector. */
export function instanceOf(machine: Machine, type: Class): Value {
  const { supplied } = machine.trace;
  if (supplied.has(type)) return supplied.get(type)!;
  const made = instancesMade(machine, type);
  if (made.length > 0) return union(made);
  const subclasses = machine.classes.filter(({ bases }) => bases.includes(type));
  if (subclasses.length > 0 && isOnlyBase(machine, type)) return union(subclasses.map((subclass) => instanceOf(machine, subclass)));
  const instance: Dict = { ...machine.dict(), class: type, others: [UNKNOWN], site: siteOf(type) };
  machine.instances.set(type, instance);
  initialise(machine, ancestry(type), instance, { positional: [], named: new Map(), isOpen: true, site: siteOf(type) });
  // Its constructor's effects belong to every handler that gets here, so only this request keeps it.
  if (!machine.atStartup) {
    machine.instances.delete(type);
    supplied.set(type, instance);
  }
  return instance;
}

/** An instance of a JavaScript base class that nothing makes would name a table that does not exist. */
function isOnlyBase({ modules }: Machine, { node, scope }: Class): boolean {
  const isUsedIn = (module: Module): boolean => usedAsClasses(module.scope.file).has(node.name ?? "");
  return scope.file.language === "javascript" && ![...modules.loaded.values()].some(isUsedIn);
}

const usedAsClasses = memoized(({ text }: SourceFile) => new Set(text.match(/(?<=\bnew )\w+|\b\w+(?=\.\w+\()/g)));

/** A package builds the instances of its own kinds of class, such as models and forms. */
export const isMadeByPackage = memoized((type: Class): boolean => externalBases(type).some((base) => !LANGUAGE_BASE.test(base.package)));
