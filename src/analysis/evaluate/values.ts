/** What the evaluator knows about a value: all of it, part of it, or nothing. Unknown is never guessed. */
import type { Call, ClassNode, FunctionNode, Primitive, SourceFile, Span } from "../languages/syntax";
import type { Scope } from "./scope";
import { MAX_LENGTH, shortened } from "./text-size";
import { optionsOf, union, UNKNOWN } from "./unions";

export { NEVER, optionsIn, optionsOf, union, UNKNOWN } from "./unions";

export interface Site<Node extends Span = Span> {
  file: SourceFile;
  node: Node;
}

/**
 * A stretch of code that runs as a whole or not at all. A write replaces a value only in the region where its holder was
 * made; anywhere else it may not happen, so it adds to what the holder might contain.
 */
export interface Region {
  atStartup: boolean;
  /** Start-up under several unknown conditions works on data, as a handler does, and is not building the app. */
  holdsData?: boolean;
  /** The setting whose presence decides whether it runs. */
  tested?: string;
  /** It runs when that setting is not there. */
  isAbsent?: boolean;
}

export interface Holder {
  region: Region;
  site?: Site;
}

export interface Constant {
  kind: "constant";
  value: Primitive;
  site?: Site;
  /** Its name, when it is a member of an enum. */
  label?: string;
  enum?: Class;
}

/** An environment variable, as read at one place. */
export interface Setting {
  kind: "setting";
  name: string;
  site: Site;
  fallback?: Value;
  isRequired?: boolean;
}

/** A string of which some parts are known. */
export interface Text {
  kind: "text";
  parts: Value[];
}

export interface List extends Holder {
  kind: "list";
  items: Value[];
  /** Each item may be there any number of times, in any position. */
  isOpen: boolean;
  isSet?: boolean;
  /** Undefined when it is not known whether Python holds a list or a tuple. */
  isTuple?: boolean;
  /** It is open only because settings were added under a condition, as the optional parts of a name are. */
  hasOptionalParts?: boolean;
}

export interface Dict extends Holder {
  kind: "dict";
  props: Map<string, Value>;
  /** The keys of a mapping that are more than their text: numbers, `None` and members of enums. */
  typedKeys?: Map<string, Constant>;
  /** Values stored under keys that are not known. */
  others: Value[];
  /** A Python dict or a JavaScript Map, whose entries are not its members. */
  isMapping?: boolean;
  /** What fills in a `defaultdict`. */
  defaults?: { factory: Value; byClass: Map<Value, Value> };
  class?: Class;
}

export interface Closure extends Holder {
  kind: "function";
  node: FunctionNode;
  scope: Scope;
  props: Map<string, Value>;
  name?: string;
  self?: Value;
  bound?: Value[];
  /** The named arguments of a Python `partial`. */
  preset?: Map<string, Value>;
  home?: Class;
  binding?: "static" | "class" | "property";
  /** The function that a decorator or wrapper was given to make this one. */
  wraps?: Value;
  /** The arguments of the call that made this function. */
  madeWith?: Value[];
  /** The arguments that an injector passes when the caller does not. */
  defaults?: (invocation: Invocation) => [string, Value][];
  /** Decorators from packages, which are taken to call the function with its own arguments. */
  decorators?: External[];
}

export interface Class extends Holder {
  kind: "class";
  node: ClassNode;
  scope: Scope;
  bases: Value[];
  ancestry?: (Class | External)[];
  props: Map<string, Value>;
  /** JavaScript's prototype. In Python it is `props` itself. */
  methods: Map<string, Value>;
}

/** Something from a package, named by how it was reached: `boto3.resource().Table()`. */
export class External implements Holder {
  readonly kind = "external";
  readonly package: string;
  private members?: Map<string, Value>;

  constructor(
    name: string,
    readonly path: string,
    public region: Region,
    readonly parent?: External,
    readonly invocation?: Invocation,
    readonly site = invocation?.site,
  ) {
    this.package = name;
  }

  /** Made on first use, since a large app keeps a million of these and most have no members. */
  get props(): Map<string, Value> {
    return (this.members ??= new Map());
  }
}

/** A value that samshift models itself, such as a router or a module. */
export interface Native {
  kind: "native";
  model?: unknown;
  /** The package's class that it stands for, for `isinstance`. */
  typeName?: string;
  /** In a Python class, it takes the instance as its first argument. */
  isMethod?: boolean;
  /** What a proxy stands for just now. */
  current?(site: Site): Value;
  call?(invocation: Invocation): Value;
  get?(name: string, site: Site): Value | undefined;
  item?(key: Value, site: Site): Value;
  set?(name: string, value: Value, site: Site): void;
  keys?(): string[];
  /** For `in`. Undefined when it may go either way. */
  has?(key: Value, site: Site): boolean | undefined;
}

export type Value =
  | Constant
  | Setting
  | Text
  | List
  | Dict
  | Closure
  | Class
  | External
  | Native
  | { kind: "regex"; source: string; flags: string }
  | { kind: "union"; options: Value[] }
  | { kind: "unknown" };

export interface Invocation {
  positional: Value[];
  named: ReadonlyMap<string, Value>;
  site: Site;
  /** The call as written, when there is one. */
  call?: Call;
  scope?: Scope;
  /** A spread of unknown size hides some arguments. */
  isOpen?: boolean;
  isDecorator?: boolean;
}

export const constant = (value: Primitive): Constant => ({ kind: "constant", value });
export const UNDEFINED = constant(undefined);
export const NONE = constant(null);
export const nativeFunction = (call: (invocation: Invocation) => Value): Native => ({ kind: "native", call });

const MAX_PARTS = 64;
/** Of one list among nested ones, which may share their items at every level. */
const MAX_REPEATS = 4;

export const isNothing = (value: Value | undefined): boolean => !value || (value.kind === "constant" && (value.value ?? null) === null);
export const isBlank = (value: Value | undefined): boolean => isNothing(value) || knownString(value) === "";
export const somethingIn = (value: Value | undefined): Value[] =>
  value?.kind === "union" ? value.options.filter((option) => !isNothing(option)) : isNothing(value) ? [] : [value!];

export function argument(invocation: Invocation | undefined, position: number, ...names: string[]): Value | undefined {
  return names.map((name) => invocation?.named.get(name)).find(Boolean) ?? invocation?.positional[position];
}

export const allArguments = (invocation: Invocation | undefined): Value[] =>
  !invocation ? [] : invocation.named.size === 0 ? invocation.positional.slice() : [...invocation.positional, ...invocation.named.values()];

export function knownString(value: Value | undefined): string | undefined {
  return value?.kind === "constant" && typeof value.value === "string" ? value.value : undefined;
}

/** The value when no environment variable is set. */
export function byDefault(value: Value | undefined): Value | undefined {
  if (value?.kind === "setting") return byDefault(value.fallback);
  if (value?.kind === "union")
    return somethingIn(value)
      .map(byDefault)
      .find((option) => option && option.kind !== "unknown" && option.kind !== "external");
  if (value?.kind !== "text") return value;
  const parts = value.parts.map(byDefault);
  return parts.every((part) => part?.kind === "constant") ? constant(parts.map((part) => String(part.value)).join("")) : undefined;
}

export const defaultString = (value: Value | undefined): string | undefined => knownString(byDefault(value));

/** The strings that a value may be, with `*` for each part that is not known. */
export function patternsOf(value: Value | undefined): string[] {
  if (value?.kind === "union") return somethingIn(value).flatMap(patternsOf);
  if (value?.kind === "text") return [value.parts.map(firstPattern).join("")];
  if (value?.kind === "setting") return value.fallback && !isNothing(value.fallback) ? patternsOf(value.fallback) : ["*"];
  return [value?.kind === "constant" ? String(value.value) : "*"];
}

/** Only one option of each part is read, or text that was built up in branches would take exponential time. */
const firstPattern = (part: Value): string => patternsOf(part.kind === "union" ? somethingIn(part)[0] : part)[0] ?? "*";

export function concatenate(values: Value[]): Value {
  const parts: Value[] = [];
  const add = (part: Value): void => {
    const last = parts.at(-1);
    if (part.kind === "text") part.parts.forEach(add);
    else if (part.kind !== "constant") parts.push(...shortened(part));
    else if (last?.kind === "constant") parts[parts.length - 1] = constant(`${last.value}${part.value}`);
    else if (part.value !== "") parts.push(constant(String(part.value)));
  };
  values.forEach(add);
  if (parts.length > MAX_PARTS || parts.some((part) => (knownString(part)?.length ?? 0) > MAX_LENGTH)) return UNKNOWN;
  return parts.length > 1 ? { kind: "text", parts } : (parts[0] ?? constant(""));
}

/** The items that a list may hold, with nested lists flattened; any other value stands for itself. */
export function flatten(values: (Value | undefined)[]): Value[] {
  const items: Value[] = [];
  const repeats = new Map<List, number>();
  const add = (value: Value | undefined, within: List[]): void => {
    for (const option of somethingIn(value)) {
      if (option.kind !== "list") items.push(option);
      else if (!within.includes(option) && repeats.set(option, (repeats.get(option) ?? 0) + 1).get(option)! <= MAX_REPEATS)
        for (const item of option.items) add(item, [...within, option]);
    }
  };
  for (const value of values) add(value, []);
  return items;
}

/** An entry of an object or dict, without running any code. */
export function entry(value: Value | undefined, key: string): Value | undefined {
  if (value?.kind !== "union") return value?.kind === "dict" ? value.props.get(key) : undefined;
  const found = value.options.map((option) => entry(option, key)).filter((option) => option !== undefined);
  return found.length > 0 ? union(found) : undefined;
}

/** The external values that lead to this one, nearest first. */
export function lineage(external: External): External[] {
  const chain: External[] = [];
  for (let step: External | undefined = external; step; step = step.parent) chain.push(step);
  return chain;
}

/** A class and its own bases, in the order in which Python and JavaScript look for a member. */
export function ancestry(value: Class): (Class | External)[] {
  return (value.ancestry ??= linearise(value));
}

function linearise(value: Class): (Class | External)[] {
  const bases = value.bases
    .flatMap(somethingIn)
    .flatMap((base) => (base.kind === "class" ? ancestry(base) : base.kind === "external" ? [base] : []));
  const all = [value, ...bases];
  return all.filter((item, index) => all.lastIndexOf(item) === index);
}

export const externalBases = (value: Class | undefined): External[] =>
  value ? ancestry(value).filter((base) => base.kind === "external") : [];

export const isEnum = (value: Class): boolean => externalBases(value).some((base) => base.package === "enum");

/** The base from a package that gives a class its nature, as `Model` does in `class User(UserMixin, Model)`. */
export const mainBase = (value: Class): External | undefined =>
  externalBases(value).find(({ package: name, path }) => !/^(builtins|typing|abc)$/.test(name) && !path.endsWith("Mixin")) ??
  externalBases(value)[0];

export function modelOf<Model>(value: Value | undefined, type: abstract new (...args: never[]) => Model): Model[] {
  return optionsOf(value).flatMap((option): Model[] => {
    if (option.kind === "dict") return modelOf(option.props.get(BASE), type);
    return option.kind === "native" && option.model instanceof type ? [option.model] : [];
  });
}

/** Where an instance keeps the part of itself that a base class from a package made. */
export const BASE = "<base>";
