/**
 * The evaluator runs the app's code on partly known values, without running any of it for real. It goes through start-up
 * once, which yields the routers, and then through each handler with an unknown request, which yields what it can reach.
 * A condition that is not known takes both ways. Whatever comes from a package is only a name, unless a library module
 * gives it meaning.
 */
import { memoized } from "../../collections";
import { UserError } from "../../errors";
import { type FunctionNode, type Span, type Statement, textOf } from "../languages/syntax";
import type { Project } from "../project/project";
import { call } from "./calls";
import { runExits } from "./exits";
import { type CallChain, type Detached, type Fact, type FactBody, placeOf } from "./facts";
import { type Library, Rules } from "./library";
import { Modules } from "./modules";
import type { Class, Closure, Dict, Holder, Invocation, List, Region, Site, Value } from "./values";
import { NAMES_RESOURCES } from "./shapes";
import { Trace } from "./trace";
import { distinct, mayHoldCode } from "./unions";
import { fallBackOn, withDefault } from "./presence";
import { External, isNothing, optionsOf, UNKNOWN, union } from "./values";

/** In one run. What a step leaves behind takes about a kilobyte. */
const MAX_STEPS = 3_000_000;
/** Of old with new values, in one run. A step is not cheap where code keeps wrapping hundreds of functions. */
const MAX_COMPARISONS = 50_000_000;
const MAX_TWINS = 16;
const DATA_WORK_CONDITIONS = 3;
const MAX_PATH_LENGTH = 200;

/** A function that start-up gave to a package, which may call it whenever that package is used. */
export interface Hook {
  package: string;
  closure: Closure;
  /** What the package returned. If the app calls that, the function is reached there instead. */
  result: Value;
}

export class Machine {
  readonly modules = new Modules(this);
  readonly rules: Rules;
  readonly startup = new Trace();
  readonly hooks: Hook[] = [];
  readonly invoked = new Set<Value>();
  readonly classes: Class[] = [];
  readonly instances = new Map<Class, Dict>();
  /** Functions stored on a package's objects, as in `schema.methods.name = ...`. */
  readonly attached = new Map<string, Closure[]>();
  /** Methods that may be matched by name alone, because no instance of their class could be followed. */
  readonly untracked = new Set<Class>();
  readonly handlers = new Set<FunctionNode>();
  /** The module-level expression that produced a function. */
  readonly origins = new Map<Value, Site>();
  readonly instantiations = new Map<Span, number>();
  /** Each function, as it was last made. */
  readonly closures = new Map<FunctionNode, Closure>();
  /** Arguments and decorators that add to a router or to other lasting state, and so have to run where they are. */
  readonly registering = new Set<Span>();
  /** Decorators that set an attribute on a function. */
  readonly marking = new Set<Span>();
  readonly stack: Closure[] = [];

  trace = this.startup;
  region: Region = { atStartup: true };
  origin?: Site<Statement>;
  within?: CallChain;
  detached?: Detached;
  conditions = 0;
  /** Counts the writes that widened a value, so that a loop knows whether another round can find more. */
  changes = 0;
  /** Set while a guard is tried with no credentials; a call that always throws then ends its caller. */
  isProbing = false;
  usesAws = false;
  /** Counts what start-up has added to routers, and to objects that are sure to exist. */
  additions = 0;

  private readonly roots = new Map<string, Map<string, External>>();
  private readonly stores = new Map<object, unknown>();
  private readonly ids = new WeakMap<object, number>();
  private readonly classesByMethod = new Map<string, Class[]>();
  private indexedClasses = 0;
  private nextId = 0;
  private steps = 0;
  private comparisons = 0;
  private marks = 0;
  private firstRoundDepth = -1;
  private registrations = 0;

  constructor(
    readonly project: Project,
    libraries: Library[],
  ) {
    this.rules = new Rules(libraries);
  }

  get atStartup(): boolean {
    return this.trace === this.startup;
  }

  classesWith(method: string): Class[] {
    for (; this.indexedClasses < this.classes.length; this.indexedClasses++) {
      const type = this.classes[this.indexedClasses]!;
      for (const name of type.methods.keys()) this.classesByMethod.set(name, [...(this.classesByMethod.get(name) ?? []), type]);
    }
    return this.classesByMethod.get(method) ?? [];
  }

  /** The one instance of a library's own state, for this run. */
  store<State>(type: new () => State): State {
    if (!this.stores.has(type)) this.stores.set(type, new type());
    return this.stores.get(type) as State;
  }

  idOf(object: object): number {
    if (!this.ids.has(object)) this.ids.set(object, this.nextId++);
    return this.ids.get(object)!;
  }

  step(site: Site): void {
    if (this.comparisons > MAX_COMPARISONS)
      throw new UserError(
        "This code can mean too many functions to follow.",
        "Declare the routes with the framework's own calls, in place of reflection.",
        placeOf(site),
      );
    this.trace.steps++;
    if (++this.steps <= MAX_STEPS) return;
    throw new UserError(
      `Following the code took more than ${MAX_STEPS} steps.`,
      "Install copied packages as dependencies, and move large computations, such as building a table, into a data file.",
      placeOf(site),
    );
  }

  record(site: Site, body: FactBody): void {
    if (!this.atStartup && this.trace.isRepeat(site, body, this.detached !== undefined)) return;
    if (body.kind === "mutation" || (body.kind === "effect" && body.router)) {
      this.registrations++;
      if (body.kind === "effect" || ("kind" in body.holder && !body.holder.region.holdsData)) this.additions++;
    }
    // `Object.assign` takes several times as long.
    const fact = body as Fact;
    fact.site = site;
    fact.caller = this.stack.at(-1);
    fact.origin = this.origin;
    fact.within = this.within;
    fact.detached = this.detached;
    fact.isConditional = this.conditions > 0;
    this.trace.facts.push(fact);
    if (this.trace.until?.(fact)) this.trace.isOver = true;
  }

  /** Runs an argument or a decorator, and notes whether it registered anything. */
  watching<Result>(node: Span, run: () => Result): Result {
    const { registrations, marks } = this;
    const result = run();
    if (this.registrations !== registrations) this.registering.add(node);
    if (this.marks !== marks) this.marking.add(node);
    return result;
  }

  /** Runs code that may or may not run in the real app. */
  maybe<Result>(run: () => Result): Result {
    const { region } = this;
    this.region = { atStartup: region.atStartup, holdsData: this.conditions + 1 >= DATA_WORK_CONDITIONS };
    this.conditions++;
    const result = run();
    this.conditions--;
    this.region = region;
    return result;
  }

  /** Runs code that may run any number of times. The second round sees what the first one wrote. */
  repeatedly<Result>(run: () => Result): Result {
    const { changes, firstRoundDepth } = this;
    this.firstRoundDepth = this.stack.length;
    const result = this.maybe(run);
    this.firstRoundDepth = firstRoundDepth;
    // The second round of a loop around this one will do.
    return this.changes === changes || this.atStartup || firstRoundDepth === this.stack.length ? result : this.maybe(run);
  }

  detach(work: Detached, run: () => void): void {
    const outer = this.detached;
    if (!this.atStartup) this.record(work.site, { kind: "detached", work });
    this.detached = outer ?? work;
    this.maybe(run);
    this.detached = outer;
  }

  /** Runs code as a request would, and returns what it did. */
  request(run: () => Value): Trace {
    const { trace, region, origin, conditions } = this;
    const request = (this.trace = new Trace());
    [this.region, this.origin, this.conditions] = [{ atStartup: false }, undefined, 0];
    request.result = run();
    runExits(request.exits);
    request.forgetRepeats();
    [this.trace, this.region, this.origin, this.conditions] = [trace, region, origin, conditions];
    return request;
  }

  call(callee: Value, positional: Value[], site: Site, more: Partial<Omit<Invocation, "positional" | "site">> = {}): Value {
    const { named = new Map<string, Value>(), call: written, scope, isOpen, isDecorator } = more;
    return call(this, callee, { positional, named, site, call: written, scope, isOpen, isDecorator });
  }

  list(items: Value[], isOpen = false): List {
    return { kind: "list", items: isOpen ? distinct(items) : items, isOpen, region: this.region };
  }

  dict(entries: Iterable<[string, Value]> = [], isMapping = false): Dict {
    return { kind: "dict", props: new Map(entries), others: [], isMapping, region: this.region };
  }

  package(name: string, path = name): External {
    const byPath = this.roots.get(name) ?? this.roots.set(name, new Map()).get(name)!;
    let root = byPath.get(path);
    if (!root) {
      this.usesAws ||= NAMES_RESOURCES.test(name);
      byPath.set(path, (root = new External(name, path, { atStartup: true })));
    }
    return root;
  }

  extend(parent: External, suffix: string, invocation?: Invocation): External {
    if (parent.path.length > MAX_PATH_LENGTH && !invocation) return parent;
    const path = parent.path + suffix;
    const region = invocation ? this.region : parent.region;
    return new External(parent.package, path, region, parent, invocation);
  }

  /** What a slot of `holder` contains after `value` is written to it. */
  written(holder: Holder, old: Value | undefined, value: Value): Value {
    if (holder.region === this.region || !old) return value;
    // `if self.name is None: self.name = ...` gives an optional setting its default.
    if (
      holder.region.atStartup === this.atStartup &&
      old.kind === "setting" &&
      old.fallback &&
      isNothing(old.fallback) &&
      /^(text|constant)$/.test(value.kind)
    )
      return fallBackOn(old, value);
    const isOverride = (this.region.isAbsent ? old : value).kind === "setting" && holder.region.atStartup === this.atStartup;
    return (isOverride && withDefault([old, value], this.region.tested)) || this.widen(holder, old, value);
  }

  /** The same for a write that may miss the slot. */
  widen(holder: Holder, old: Value, value: Value): Value {
    const outlivesRequest = holder.region.atStartup && !this.atStartup;
    const known = optionsOf(old);
    this.comparisons += known.length * (1 + optionsOf(value).filter(mayHoldCode).length);
    // Each handler would otherwise add its own copy of a lazily made singleton.
    const added = optionsOf(value).filter((option) => !(outlivesRequest && known.some((other) => isTwin(other, option))));
    const merged = union([old, ...added.map((option) => this.unlessCrowded(known, option))]);
    if (optionsOf(merged).length > known.length) this.noteWidened(holder);
    return merged;
  }

  /** Start-up's work on data may fill one place without end, as a logger does its buffer. */
  unlessCrowded(known: Value[], value: Value): Value {
    if (!this.atStartup || known.length < MAX_TWINS) return value;
    return known.filter((other) => isTwin(other, value)).length < MAX_TWINS ? value : UNKNOWN;
  }

  noteUsed(value: Value): Value {
    if (this.atStartup) return value;
    if (value.kind === "union") for (const option of value.options) this.noteUsed(option);
    else if (isOwnObject(value) && value.region.atStartup) this.trace.used.add(value);
    return value;
  }

  noteWidened(holder: Holder): void {
    this.changes++;
    if (holder.region.atStartup) this.trace.widened.add(holder);
  }

  /** Start-up looks at an object as a whole: its entries, its class or its type. */
  noteInspected(object: Value): void {
    if (this.atStartup && this.origin && object.kind === "dict") this.record(this.origin, { kind: "read", object, result: UNKNOWN });
  }

  /** Start-up names a Python list or dict, and may go on to look into it. */
  noteNamed(object: Value, site: Site): Value {
    if (this.atStartup && site.file.language === "python" && (object.kind === "list" || (object.kind === "dict" && object.isMapping)))
      this.record(site, { kind: "read", object, result: UNKNOWN });
    return object;
  }

  noteMutation(holder: Holder, name: string, site: Site): void {
    this.record(site, this.isLazyInitialisation(name) ? { kind: "stored", isLazy: true, name } : { kind: "mutation", holder, name });
  }

  /** `if (!instance) instance = ...` gives the same result whoever calls it first. */
  private isLazyInitialisation(name: string): boolean {
    const caller = this.stack.at(-1);
    return caller !== undefined && testedForAbsence(caller).has(name);
  }

  noteWrite(holder: Holder, name: string, value: Value, site: Site, how: "set" | "change" | "remove" = "set"): void {
    if (this.atStartup) {
      if ("kind" in holder && holder.kind === "function") this.marks++;
      if (holder.site && (holder.site.file !== this.origin?.file || holder.site.node.start < this.origin.node.start))
        this.noteMutation(holder, name, site);
      else if (holder.site) this.record(site, { kind: "stored", holder, isLazy: this.isLazyInitialisation(name) });
      else if (this.modules.isOthersExports(holder, this.origin?.file)) this.noteMutation(holder, name, site);
      else if ("kind" in holder && holder.kind === "dict" && !holder.site && (holder as Dict).others.includes(UNKNOWN))
        this.record(site, { kind: "stored" });
    } else if (holder.region.atStartup) {
      this.record(site, { kind: "state", holder, name, value, how });
      outlive(value, holder.region);
    }
  }
}

const testedForAbsence = memoized(
  ({ scope, node }: Closure): Set<string> => {
    const tests = textOf(scope.file, node).match(/(?<=!|if not )[\w.]+|\b\w+(?=\s*(\?\?=|\|\|=|is None|===? (null|undefined)))/g);
    return new Set(tests?.flatMap((test) => test.split(".")));
  },
  ({ node }) => node,
);

const isOwnObject = (value: Value): value is Dict | List | Closure | Class =>
  value.kind === "dict" || value.kind === "list" || value.kind === "function" || value.kind === "class";

function isTwin(a: Value, b: Value): boolean {
  if (a.kind !== b.kind || !("region" in a) || !("region" in b) || a.site === undefined || a.site.node !== b.site?.node) return false;
  if (a.kind === "dict" && b.kind === "dict") return a.class === b.class;
  if (a.kind !== "external" || b.kind !== "external") return true;
  const [first, second] = [a.invocation?.positional[0], b.invocation?.positional[0]];
  return first === second || optionsOf(union([first ?? UNKNOWN, second ?? UNKNOWN])).length === 1 || first?.kind === "dict";
}

/** What a request stores in lasting state lasts too. */
export function outlive(value: Value, region: Region): void {
  for (const option of optionsOf(value)) {
    if ((option.kind !== "dict" && option.kind !== "list") || option.region.atStartup) continue;
    option.region = region;
    for (const inner of option.kind === "dict" ? option.props.values() : option.items) outlive(inner, region);
  }
}
