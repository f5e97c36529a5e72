import { posix } from "node:path";
import { escapeRegExp } from "../../text";
import { SETTER } from "../languages/syntax";
import { expectedData, OTHERWISE } from "./assumed";
import { callMethod } from "./calls";
import { containerOf, defaultEntry, FIELDS, setEntry, sizeOf } from "./collections";
import { annotationsOf, asSequence, originalBases } from "./records";
import { metaclassOf } from "./singletons";
import { symbolicValue } from "./symbolic-keys";
import { variableIn } from "./environment";
import type { Machine } from "./machine";
import type { Class, Closure, Dict, External, Site, Text, Value } from "./values";
import { fieldsOf } from "./classes";
import { setAt } from "./list-edits";
import {
  ancestry,
  BASE,
  constant,
  entry,
  isEnum,
  knownString,
  mainBase,
  nativeFunction,
  NONE,
  optionsOf,
  somethingIn,
  UNDEFINED,
  union,
  UNKNOWN,
} from "./values";
import { propertyNamed } from "./guesses";

export function getMember(machine: Machine, target: Value, name: string, site: Site, isCall = false): Value {
  if (target.kind === "union") return union(somethingIn(target).map((option) => getMember(machine, option, name, site, isCall)));
  if (name === "_get_current_object") return nativeFunction(() => (target.kind === "native" && target.current?.(site)) || target);
  const value = ownMember(machine, target, name, site);
  if (machine.atStartup && !isCall && site.file.language === "python" && /^(class|native)$/.test(target.kind))
    machine.record(site, { kind: "read", object: target, result: UNKNOWN, name });
  if (machine.atStartup && target.kind === "dict")
    machine.record(site, { kind: "read", object: target, result: isCall ? UNKNOWN : value, name });
  // A JavaScript function gets its `this` from the call, wherever it is stored.
  return isCall && site.file.language === "javascript" && target.kind !== "native" ? bindTo(value, target) : value;
}

function ownMember(machine: Machine, target: Value, name: string, site: Site): Value {
  switch (target.kind) {
    case "dict":
      if (!target.isMapping) return objectMember(machine, target, name, site);
      return name === "size" ? sizeOf(machine, target) : UNKNOWN;
    case "class":
      return staticMember(machine, target, name, site);
    case "external":
      return externalMember(machine, target, name, site);
    case "native":
      return target.get?.(name, site) ?? UNKNOWN;
    case "function":
      return functionMember(machine, target, name, site);
    case "list":
      if (name === "slice") return machine.package("global", "Array.prototype.slice");
      return /^(length|size)$/.test(name) && !target.isOpen ? constant(target.items.length) : UNKNOWN;
    case "setting":
    case "text":
      // A member of an enum is held as its value.
      return name === "value" ? target : UNKNOWN;
    case "constant":
      if (target.label && /^(name|value)$/.test(name)) return constant(name === "name" ? target.label : target.value);
      if (target.enum?.props.get(name)?.kind === "function") {
        const method = bindTo(target.enum.props.get(name)!, target);
        return method.kind === "function" && method.binding === "property" ? machine.call(method, [], site) : method;
      }
      if (typeof target.value !== "string") return site.node && "optional" in site.node && site.node.optional ? UNDEFINED : UNKNOWN;
      return stringMember(machine, target, target.value, name);
    case "unknown":
      return target === UNKNOWN && site.file.language === "python" ? propertyNamed(machine, name, site) : UNKNOWN;
    default:
      return UNKNOWN;
  }
}

/** Paths, URLs and enum members are all held as their strings. */
function stringMember(machine: Machine, string: Value, text: string, name: string): Value {
  if (name === "length") return constant(text.length);
  if (name === "parent") return constant(posix.dirname(text));
  if (name === "stem") return constant(posix.parse(text).name);
  if (name === "suffix") return constant(posix.extname(text));
  if (name === "name" && text.includes("/")) return constant(posix.basename(text));
  if (name === "parents")
    return machine.list(text.split("/").map((_, index, parts) => constant(parts.slice(0, -index - 1).join("/") || "/")));
  return /^(value|href|pathname)$/.test(name) ? string : UNKNOWN;
}

export function classMember(type: Class, name: string, table: "props" | "methods" = "methods"): Value | undefined {
  for (const base of ancestry(type)) if (base.kind === "class" && base[table].has(name)) return base[table].get(name);
  return undefined;
}

/** Calls the first of these methods that the object's class has, as the language does for `with`, `for` and the like. */
export function callSpecial(machine: Machine, object: Value, names: string[], given: Value[], site: Site): Value | undefined {
  if (object.kind !== "dict" || object.isMapping) return undefined;
  const method = names.map((name) => (object.class ? classMember(object.class, name) : object.props.get(name))).find(Boolean);
  return method && machine.call(bindTo(method, object), given, site);
}

export function bindTo(value: Value, self: Value): Value {
  if (value.kind === "union") return union(value.options.map((option) => bindTo(option, self)));
  if (value.kind === "native" && value.isMethod)
    return nativeFunction((invocation) => value.call!({ ...invocation, positional: [self, ...invocation.positional] }));
  if (value.kind !== "function" || value.self || value.binding === "static") return value;
  if (value.node.isArrow && value.scope.file.language === "javascript") return value;
  return { ...value, self: value.binding === "class" && self.kind === "dict" ? self.class : self };
}

const CONTAINER_METHOD = /^(get|items|keys|values|update|setdefault|pop|clear|append|extend|insert|remove|add|discard)$/;

function objectMember(machine: Machine, object: Dict, name: string, site: Site): Value {
  const own = object.props.get(name);
  if (!own && object.class && (name === "constructor" || name === "__class__")) return object.class;
  const inherited = own || !object.class ? undefined : classMember(object.class, name);
  const found = own ?? inherited;
  if (found?.kind === "function" && (found.node.isGetter || found.binding === "property"))
    return machine.call(bindTo(found, object), [], site);
  if (own) return own;
  const described = inherited && callSpecial(machine, inherited, ["__get__"], [object, object.class!], site);
  if (described) return described;
  if (name === "__orig_bases__" && object.class) return originalBases(machine, object.class);
  if (name === "__dict__") return { ...object, class: undefined, isMapping: true };
  if (inherited) return site.file.language === "python" ? bindTo(inherited, object) : inherited;
  const base = object.props.get(BASE);
  const isDict = base?.kind === "dict" && base.isMapping;
  if (containerOf(object) && CONTAINER_METHOD.test(name))
    return nativeFunction((invocation) => callMethod(machine, base!, name, invocation));
  if (containerOf(object) && name === "data") return base!;
  if (isDict) return lookUp(base, name, UNKNOWN);
  if (base && name === "model_copy") return nativeFunction(() => object);
  if (base) return getMember(machine, base, name, site);
  const fallback = object.class && classMember(object.class, "__getattr__");
  if (fallback) return machine.call(bindTo(fallback, object), [constant(name)], site);
  const variable = variableIn(object, name, site);
  if (variable) return variable;
  if (object.others.length > 0) return union([...object.others, UNDEFINED]);
  // Only the app's own code can set a member under one of its symbols.
  return object.class && !name.startsWith("Symbol(") ? UNKNOWN : UNDEFINED;
}

function staticMember(machine: Machine, type: Class, name: string, site: Site): Value {
  const found = classMember(type, name, "props");
  if (found?.kind === "function" && found.node.isGetter) return machine.call(bindTo(found, type), [], site);
  if (found?.kind === "function" && found.binding === "class") return bindTo(found, type);
  if (found) return callSpecial(machine, found, ["__get__"], [NONE, type], site) ?? found;
  if (/^(name|__(qual)?name__)$/.test(name)) return constant(type.node.name);
  if (name === "__orig_bases__") return originalBases(machine, type);
  if (name === "__dict__") return machine.dict(type.props, true);
  if (name === "__members__")
    return machine.dict(
      [...type.props].filter(([, member]) => member.kind !== "function"),
      true,
    );
  if (/^(__annotations__|model_fields)$/.test(name)) return annotationsOf(machine, type, name === "model_fields");
  if (name === "__match_args__") return machine.list(fieldsOf(type).map((field) => constant(field.name)));
  if (name === "__subclasses__") return nativeFunction(() => machine.list(machine.classes.filter(({ bases }) => bases.includes(type))));
  if (name === "prototype") return { ...machine.dict(), props: type.methods, region: type.region, site: type.site };
  const ofMetaclass = site.file.language === "python" && metaclassOf(machine, type)?.props.get(name);
  if (ofMetaclass)
    return ofMetaclass.kind === "function" && ofMetaclass.binding === "property"
      ? machine.call(ofMetaclass, [type], site)
      : bindTo(ofMetaclass, type);
  const base = mainBase(type);
  // JavaScript need not declare the member that keeps a singleton.
  if (!base) return site.file.language === "javascript" && /^_|instance$/i.test(name) ? UNDEFINED : UNKNOWN;
  // `ItemView.as_view()` and `User.query` need to know which class they were reached from.
  const viewed = machine.extend(base, "", { positional: [type], named: new Map(), site });
  return externalMember(machine, viewed, name, site);
}

/** With what `util.inherits`, `promisifyAll` and the wrappers that stand for their function add. */
const ON_ANY_FUNCTION = /^(length|call|apply|bind|constructor|toString|super_)$|Async$|^Symbol\(/;

function functionMember(machine: Machine, closure: Closure, name: string, site: Site): Value {
  if (name === "prototype" && !closure.props.has(name))
    closure.props.set(name, { ...machine.dict(), region: closure.region, site: closure.site });
  // `functools.wraps` copies a function's attributes to its wrapper.
  const found = closure.props.get(name) ?? (closure.wraps?.kind === "function" ? closure.wraps.props.get(name) : undefined);
  if (found) return found;
  if (name === "__name__" || name === "name") return constant(closure.name ?? closure.node.name);
  const decorator = closure.decorators?.[0];
  // As with an object, what the app has not set on its own function is not there.
  if (!decorator && site.file.language === "javascript" && !ON_ANY_FUNCTION.test(name)) return UNDEFINED;
  return decorator
    ? externalMember(machine, machine.extend(decorator, "()", { positional: [closure], named: new Map(), site }), name, site)
    : UNKNOWN;
}

function externalMember(machine: Machine, parent: External, name: string, site: Site): Value {
  const known = parent.props.get(name);
  if (known) return known;
  if (name === "default" && !parent.parent) return parent;
  const child = machine.extend(parent, `.${name}`);
  const modelled = modelOfExternal(machine, child, site);
  if (modelled) return modelled;
  parent.props.set(name, child);
  return child;
}

export function modelOfExternal(machine: Machine, external: External, site: Site): Value | undefined {
  for (const { rule, match } of machine.rules.forMember(external)) {
    const result = rule(machine, site, match, external);
    if (result) return result;
  }
  return undefined;
}

const holdsOnlyNumbers = ({ props, others }: Dict): boolean =>
  others.length === 0 && [...props.values()].every((item) => item.kind === "constant" && typeof item.value === "number");

export function getItem(machine: Machine, target: Value, key: Value, site: Site): Value {
  if (target.kind === "union") return union(somethingIn(target).map((option) => getItem(machine, option, key, site)));
  if (key.kind === "union") return union(key.options.map((option) => getItem(machine, target, option, site)));
  if (target.kind === "native" && target.item) return target.item(key, site);
  // A table of numbers, such as the units of time, holds no code that another setting could lead to.
  if (key === OTHERWISE && target.kind === "dict" && holdsOnlyNumbers(target)) return OTHERWISE;
  const isPython = site.file.language === "python";
  if (machine.isProbing && key === UNDEFINED && !isPython) return UNDEFINED;
  const isByTruth = isPython && key.kind === "constant" && typeof key.value === "boolean" && /^(list|constant)$/.test(target.kind);
  if (isByTruth) return getItem(machine, target, constant(Number(key.value)), site);
  const name = key.kind === "constant" ? String(key.value) : undefined;
  switch (target.kind) {
    case "list":
      if (key.kind !== "constant" || target.isOpen) return union([...target.items, UNDEFINED]);
      return typeof key.value === "number" ? (target.items.at(key.value) ?? UNDEFINED) : getMember(machine, target, name!, site);
    case "dict": {
      const isStored = name !== undefined && (target.props.has(name) || entry(target.props.get(BASE), name));
      const custom =
        callSpecial(machine, target, isStored ? ["__getitem__"] : ["__getitem__", "__missing__"], [key], site) ??
        defaultEntry(machine, target, key, site);
      if (custom) return custom;
      if (containerOf(target)) return getItem(machine, containerOf(target)!, key, site);
      if (target.props.has(FIELDS)) return getItem(machine, asSequence(machine, target), key, site);
      const fitting = key.kind === "text" && !symbolicValue(target, key) ? keysFitting(target.props.keys(), key) : [];
      if (fitting.length > 0) return union([...fitting.map((each) => target.props.get(each)!), ...target.others]);
      if (name === undefined)
        return (
          symbolicValue(target, key) ??
          union([...target.props.values(), ...target.others, ...(isPython ? [] : [...methodsOf(target), UNDEFINED])])
        );
      return target.isMapping ? (variableIn(target, name, site) ?? lookUp(target, name, UNKNOWN)) : getMember(machine, target, name, site);
    }
    case "setting": {
      const found = expectedData(machine, target, site).map((data) => getItem(machine, data, key, site));
      return found.length > 0 ? union([...found, OTHERWISE]) : UNKNOWN;
    }
    case "class":
      if (isPython && isEnum(target)) return (name !== undefined && target.props.get(name)) || UNKNOWN;
      // `Repository[User]` is still `Repository`.
      return isPython ? target : name === undefined ? UNKNOWN : getMember(machine, target, name, site);
    case "external":
      if (name !== undefined) return getMember(machine, target, name, site);
      return machine.extend(target, "[]", { positional: key.kind === "list" ? key.items : [key], named: new Map(), site });
    case "native":
      if (name !== undefined) return getMember(machine, target, name, site);
      return union((target.keys?.() ?? []).map((each) => getMember(machine, target, each, site)));
    default:
      if (knownString(target) && key.kind === "constant" && typeof key.value === "number")
        return constant(knownString(target)!.at(key.value));
      return name === undefined || isPython || target.kind === "constant"
        ? optionalItem(target, site)
        : getMember(machine, target, name, site);
  }
}

/** The keys that a partly known text may be. */
export function keysFitting(names: Iterable<string>, key: Text): string[] {
  const pattern = new RegExp(
    `^${key.parts.map((part) => (part.kind === "constant" ? escapeRegExp(String(part.value)) : "[^]*")).join("")}$`,
  );
  return [...names].filter((name) => pattern.test(name));
}

const optionalItem = (target: Value, { node }: Site): Value =>
  somethingIn(target).length === 0 && "optional" in node && node.optional ? UNDEFINED : UNKNOWN;

function methodsOf(object: Dict): Value[] {
  const classes = object.class ? ancestry(object.class).filter((base) => base.kind === "class") : [];
  return classes.flatMap((type) => [...type.methods].flatMap(([name, method]) => (name === "constructor" ? [] : [bindTo(method, object)])));
}

export function lookUp(dict: Dict, key: string, missing: Value): Value {
  const found = dict.props.get(key);
  if (!found) return union([...dict.others.filter((other) => other !== UNDEFINED), missing]);
  return union(optionsOf(found).map((option) => (option === UNDEFINED ? missing : option)));
}

function setterOf(object: Value, name: string): Value | undefined {
  if (object.kind === "class") return classMember(object, SETTER + name, "props");
  return object.kind === "dict"
    ? (object.props.get(SETTER + name) ?? (object.class && classMember(object.class, SETTER + name)))
    : undefined;
}

export function setMember(machine: Machine, target: Value, name: string, value: Value, site: Site, isChange = false): void {
  const options = somethingIn(target);
  if (options.length > 1) return options.forEach((option) => machine.maybe(() => setMember(machine, option, name, value, site, isChange)));
  const [object] = options;
  if (machine.atStartup && options.some(({ kind }) => /^(external|native|unknown)$/.test(kind))) machine.record(site, { kind: "stored" });
  const setter = object && site.file.language === "javascript" && setterOf(object, name);
  if (setter) machine.call(bindTo(setter, object), [value], site);
  else if (object?.kind === "list" && name === "length" && !object.region.atStartup) object.isOpen = true;
  else if (object?.kind === "native") object.set?.(name, value, site);
  else if (object?.kind === "external") {
    // A package's member stays partly its own: other code may read or replace it.
    const isOwnGlobal =
      machine.atStartup && /^global(This)?$/.test(object.path) && /^(constant|text)$/.test(value.kind) && !object.props.has(name);
    object.props.set(name, isOwnGlobal ? value : union([externalMember(machine, object, name, site), value]));
    if (!machine.atStartup) return;
    machine.record(site, { kind: "effect" });
    machine.record(site, {
      kind: "external",
      callee: machine.extend(object, `.${name}=`),
      invocation: { positional: [value], named: new Map(), site },
    });
    const functions: [string, Value][] = value.kind === "dict" ? [...value.props] : [[name, value]];
    for (const [key, item] of functions)
      if (item.kind === "function") machine.attached.set(key, [...(machine.attached.get(key) ?? []), item]);
  } else if (object?.kind === "dict" || object?.kind === "class" || object?.kind === "function") {
    const missing = object.kind === "dict" && object.class ? classMember(object.class, name) : undefined;
    object.props.set(name, machine.written(object, object.props.get(name) ?? missing ?? UNDEFINED, value));
    machine.noteWrite(object, name, value, site, isChange ? "change" : "set");
  }
}

export function setItem(machine: Machine, target: Value, key: Value, value: Value, site: Site, isChange = false): void {
  for (const object of somethingIn(target)) {
    const name = knownString(key);
    if (callSpecial(machine, object, ["__setitem__"], [key, value], site)) continue;
    if (containerOf(object)) setItem(machine, containerOf(object)!, key, value, site, isChange);
    else if (object.kind === "dict") setEntry(machine, object, key, value, site, isChange);
    else if (object.kind === "list") setAt(machine, object, key, value, site);
    else if (name !== undefined) setMember(machine, object, name, value, site, isChange);
  }
}

export function removeEntry(machine: Machine, target: Value, key: Value, site: Site): void {
  for (const object of somethingIn(target)) {
    if (object.kind !== "dict" || callSpecial(machine, object, ["__delitem__"], [key], site)) continue;
    const name = knownString(key);
    if (name !== undefined && object.region === machine.region) object.props.delete(name);
    else
      for (const [other, old] of object.props)
        if (other === (name ?? other)) object.props.set(other, machine.widen(object, old, UNDEFINED));
    machine.noteWrite(object, name ?? "[]", UNKNOWN, site, "remove");
  }
}
