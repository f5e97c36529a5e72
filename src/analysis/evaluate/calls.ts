import { type Call, type Parameter, textOf } from "../languages/syntax";
import { assign, withFallback } from "./assign";
import { construct, instanceOf, instancesMade } from "./classes";
import { halvesOf, isGenerator, runExits, suspend } from "./exits";
import { evaluate } from "./expressions";
import { callExternal, callUnknown } from "./externals";
import type { Detached } from "./facts";
import { isPlainData, mayBeOwn, methodsNamed, withoutRequestData } from "./guesses";
import type { Machine } from "./machine";
import { getMember } from "./members";
import { builtinMethod } from "./methods";
import { detachSince, givesPromise, isDropped, promiseMethod, Promises } from "./promises";
import { type Frame, Scope } from "./scope";
import { NAMES_RESOURCES, Shapes } from "./shapes";
import { cachedResult } from "./singletons";
import { run } from "./statements";
import type { Closure, Invocation, Site, Value } from "./values";
import { canBeDefault, withDefault } from "./presence";
import { allArguments, isBlank, knownString, nativeFunction, NEVER, optionsOf, somethingIn, UNDEFINED, union, UNKNOWN } from "./values";

const AWS_CLIENT = /^@aws-sdk\/.*\.(DynamoDB(Document)?|S3|SQS|SNS|SES|\w+Client)$/;
/** Its `execute` and `commit` are not the app's methods of those names. */
const DATABASE_SESSION = /^sql(alchemy|model)\..*Session$/;
const MAX_DEPTH = 250;
const MAX_RECURSION = 2;
/** Start-up walks folders and trees of routes, whose names it knows. */
const MAX_WALK_DEPTH = 6;
/** It walks nested settings and schemas too, which are small. */
const MAX_WALK_VISITS = 60;
/** In one handler, a function is followed afresh this often, and after that only for arguments that it has not yet seen. */
const FRESH_VISITS = 1;
/** A function made by the request may see variables that changed between calls, so it gets more. */
const FRESH_INNER_VISITS = 8;
const MAX_VISITS = 30;
/** After these, start-up is no longer building the app but doing its work, such as a data migration. */
const LONG_STARTUP_STEPS = 50_000;

function forEachOption(machine: Machine, value: Value, run: (option: Value) => Value): Value {
  if (value.kind !== "union") return run(value);
  const options = somethingIn(value);
  if (options.length <= 1) return run(options[0] ?? value);
  return union(options.map((option) => machine.maybe(() => run(option))));
}

export function call(machine: Machine, target: Value, invocation: Invocation): Value {
  return forEachOption(machine, target, (callee) => {
    if (machine.atStartup || ("region" in callee && callee.region.atStartup)) machine.invoked.add(callee);
    switch (callee.kind) {
      case "function":
        return invocation.call?.isNew ? constructWithFunction(machine, callee, invocation) : callClosure(machine, callee, invocation);
      case "class":
        return construct(machine, callee, invocation);
      case "external":
        return callExternal(machine, callee, invocation);
      case "native":
        return callee.call?.(invocation) ?? callUnknown(machine, invocation);
      case "dict":
        return callee.class ? callMethod(machine, callee, "__call__", invocation) : UNKNOWN;
      case "constant":
        return callee.enum?.props.has("__call__") ? callMethod(machine, callee, "__call__", invocation) : callUnknown(machine, invocation);
      default:
        return callUnknown(machine, invocation);
    }
  });
}

export function callMethod(machine: Machine, target: Value, name: string, invocation: Invocation): Value {
  const promised = promiseMethod(machine, target, name, invocation);
  if (promised) return promised;
  return forEachOption(machine, withoutRequestData(target, name), (object) => {
    const builtin = builtinMethod(machine, object, name, invocation);
    if (builtin) return builtin;
    const [callback] = invocation.positional;
    if (
      isPlainData(object) &&
      /^(map|flatMap|reduce)$/.test(name) &&
      callback?.kind === "function" &&
      invocation.site.file.language === "javascript"
    )
      return callMethod(machine, machine.list([UNKNOWN], true), name, invocation);
    const method = getMember(machine, object, name, invocation.site, true);
    const isResolved = somethingIn(method).every((option) => option.kind !== "unknown" && option.kind !== "external");
    if (!isResolved && !machine.atStartup && !machine.isProbing) {
      const candidates = methodsNamed(machine, object, name, invocation.site, somethingIn(target).every(mayBeOwn));
      if (candidates.length > 0)
        return union([...candidates, method].map((candidate) => machine.maybe(() => call(machine, candidate, invocation))));
    }
    return call(machine, method, invocation);
  });
}

function constructWithFunction(machine: Machine, callee: Closure, invocation: Invocation): Value {
  const prototype = callee.props.get("prototype");
  const self = { ...machine.dict(prototype?.kind === "dict" ? prototype.props : []), site: invocation.site };
  const result = callClosure(machine, { ...callee, self }, invocation);
  return union(optionsOf(result).map((option) => (option.kind === "constant" || option === UNKNOWN ? self : option)));
}

export function callClosure(machine: Machine, callee: Closure, invocation: Invocation): Value {
  const { site, call: written } = invocation;
  const { trace, stack } = machine;
  const visits = trace.visits.get(callee.node) ?? 0;
  if (isPointless(machine, visits)) return (machine.record(site, { kind: "effect" }), UNKNOWN);
  machine.record(site, { kind: "call", callee, call: written, invocation });
  for (const decorator of callee.decorators ?? []) {
    machine.record(site, {
      kind: "external",
      callee: decorator,
      invocation: { positional: [], named: new Map(), site, isDecorator: true },
    });
    for (const { rule } of machine.rules.forDecorator(decorator)) rule(machine, decorator, site);
  }
  let recursions = 0;
  for (const active of stack) if (active.node === callee.node && active.scope === callee.scope) recursions++;
  const isTree = (value: Value): boolean => /^(dict|list)$/.test(value.kind) && visits < MAX_WALK_VISITS && !machine.region.holdsData;
  // A request may walk names that it knows, as a cascade does its tables.
  const leadsOn = (value: Value): boolean =>
    machine.atStartup
      ? Boolean(knownString(value)?.includes("/")) || isTree(value)
      : machine.usesAws && !trace.isLong && visits < MAX_VISITS && Boolean(knownString(value));
  const isWalking = recursions > 0 && allArguments(invocation).some(leadsOn);
  if (
    recursions >= (isWalking || (recursions > 0 && isNextInChain(machine, callee)) ? MAX_WALK_DEPTH : MAX_RECURSION) ||
    stack.length >= MAX_DEPTH
  )
    return UNKNOWN;

  const isRepeat = machine.atStartup
    ? visits >= MAX_VISITS && machine.region.holdsData
    : visits >= (callee.scope.region.atStartup ? FRESH_VISITS : FRESH_INNER_VISITS);
  const key = isRepeat ? keyOf(machine, callee, invocation, visits) : undefined;
  const known = key === undefined ? undefined : trace.results.get(key);
  if (known && machine.atStartup) machine.record(site, { kind: "effect" });
  if (known) return known;
  trace.visits.set(callee.node, visits + 1);
  // A call that is still under way answers its own repeats.
  if (key !== undefined && visits >= MAX_VISITS) trace.results.set(key, UNKNOWN);

  const { within, additions } = machine;
  if (machine.atStartup) machine.within = { site, outer: within };
  const mayPromise = written && !machine.atStartup && callee.scope.file.language === "javascript";
  const result = mayPromise
    ? enterForPromise(machine, callee, invocation, written)
    : cachedResult(machine, callee, invocation, enter(machine, callee, invocation));
  machine.within = within;
  if (key !== undefined && machine.atStartup && machine.additions !== additions) trace.results.delete(key);
  else if (key !== undefined) trace.results.set(key, result);

  if (machine.atStartup) {
    machine.record(site, { kind: "make", maker: callee, invocation, result });
    noteWrapper(result, callee, invocation);
  }
  return result;
}

/** Whether following a function once more would be work on data that decides nothing. */
function isPointless({ atStartup, isProbing, conditions, region, trace, usesAws }: Machine, visits: number): boolean {
  // Only what is sure to happen refuses a request.
  if (isProbing) return visits > 0 && conditions > 0 && trace.isLong;
  return atStartup && visits >= MAX_VISITS && region.holdsData === true && trace.steps > LONG_STARTUP_STEPS && !usesAws;
}

/** A request may go down a chain of objects that start-up linked, each of which calls the same method of the next. */
const isNextInChain = ({ atStartup, stack }: Machine, { self, node }: Closure): boolean =>
  !atStartup && self?.kind === "dict" && self.region.atStartup && !stack.some((active) => active.node === node && active.self === self);

/** A promise that a request drops is work beside it. */
function enterForPromise(machine: Machine, callee: Closure, invocation: Invocation, written: Call): Value {
  const work: Detached = { how: "promise", site: invocation.site, callees: [callee] };
  if (isDropped(written) && callee.node.isAsync) return (machine.detach(work, () => enter(machine, callee, invocation)), UNKNOWN);
  const from = machine.trace.facts.length;
  const result = enter(machine, callee, invocation);
  if (!givesPromise(machine, callee.node)) return result;
  machine.store(Promises).calls.add(written);
  if (isDropped(written)) detachSince(machine, from, work);
  return result;
}

/**
 * Passing objects are told apart less and less: at first one by one, in a long request by their shape, and past the limit on
 * visits by where they were made. So a deep call graph is still followed in linear time.
 */
function keyOf(machine: Machine, callee: Closure, invocation: Invocation, visits: number): string {
  // What an object holds matters most for naming the AWS resource that a call reaches.
  const isCoarse = visits >= MAX_VISITS || (machine.trace.isLong && !machine.usesAws);
  const shapes = machine.trace.isLong ? new Shapes(machine.trace.shapeNumbers) : undefined;
  const describe = (value: Value | undefined): string => {
    if (!value || value.kind === "unknown") return "?";
    if (value.kind === "constant") return isCoarse && typeof value.value !== "string" ? "?" : JSON.stringify(value.value) || "";
    if (value.kind === "setting") return `$${value.name}`;
    if (value.kind === "union") return [...new Set(value.options.map(describe))].join("|");
    if (value.kind === "text") return isCoarse ? "?" : value.parts.map(describe).join("+");
    if (value.kind === "external" && !NAMES_RESOURCES.test(value.package)) return "?";
    const isFresh = "region" in value && (!value.region.atStartup || (machine.atStartup && value.region.holdsData));
    if (isCoarse && isFresh) return `@${value.site ? machine.idOf(value.site.node) : ""}`;
    return shapes ? `~${shapes.of(value)}` : `#${machine.idOf(value)}`;
  };
  const context = [
    callee.node,
    isCoarse && !callee.scope.region.atStartup ? machine : callee.scope,
    machine.detached?.site.node ?? machine,
    // Each dropped call may be work of its own, which another call must not be taken to have done.
    isDropped(invocation.call) && invocation.site.file.language === "javascript" && givesPromise(machine, callee.node)
      ? invocation.site.node
      : machine,
  ].map((part) => machine.idOf(part));
  return [
    ...context,
    ...[callee.self, ...(callee.bound ?? []), ...(callee.preset?.values() ?? []), ...allArguments(invocation)].map(describe),
  ].join();
}

function noteWrapper(result: Value, maker: Closure, invocation: Invocation): void {
  const given = allArguments(invocation);
  if (result.kind !== "function" || given.includes(result) || result.scope.frame?.closure.node !== maker.node) return;
  result.madeWith = [...(maker.madeWith ?? []), ...given];
  result.wraps ??= given.find((value) => value.kind === "function") ?? (invocation.isDecorator ? given[0] : undefined);
}

/** A method that gets no `this` here was bound to its object in a way that was not followed, as by a decorator. */
function boundElsewhere(machine: Machine, { home }: Closure): Value {
  return union(home ? instancesMade(machine, home) : []);
}

function enter(machine: Machine, callee: Closure, invocation: Invocation): Value {
  const { node } = callee;
  const frame: Frame = { closure: callee, returned: [], yielded: [], exits: [], yieldsIn: machine.region };
  const scope = new Scope(callee.scope.file, machine.region, callee.scope.isClassBody ? callee.scope.parent : callee.scope, frame);
  const isPython = scope.file.language === "python";
  const positional = [...(isPython && callee.self ? [callee.self] : []), ...(callee.bound ?? []), ...invocation.positional];
  if (node.name === "constructor" && callee.self?.kind === "dict") scope.variables.set("new.target", callee.self.class ?? UNKNOWN);
  if (!isPython && !node.isArrow)
    scope.variables
      .set("this", callee.self ?? boundElsewhere(machine, callee))
      .set("arguments", machine.list(positional, invocation.isOpen));

  const [body, afterYield] = (isPython && !machine.atStartup && halvesOf(node)) || [node.body];
  machine.stack.push(callee);
  const extra = (callee.defaults ?? callee.preset) && [...(callee.defaults?.(invocation) ?? []), ...(callee.preset ?? [])];
  const injected = extra && { ...invocation, named: new Map([...extra, ...invocation.named]) };
  bind(machine, node.params, positional, injected ?? invocation, scope);
  const ending = run(machine, body, scope);
  if (!afterYield) runExits(frame.exits);
  machine.stack.pop();

  if (frame.yielded.length > 0) {
    const generator = machine.list(frame.yielded, !machine.atStartup || !frame.yieldsIn);
    if (afterYield)
      suspend(machine, generator, () => {
        machine.stack.push(callee);
        machine.maybe(() => (run(machine, afterYield, scope), runExits(frame.exits)));
        machine.stack.pop();
      });
    return generator;
  }
  const results = ending === "exit" ? frame.returned : [...frame.returned, UNDEFINED];
  if (results.length === 0) return NEVER;
  if (isPython && !machine.isProbing && results[0] === UNDEFINED && isGenerator(node)) return machine.list([]);
  return (frame.tested && withDefault(results, frame.tested)) || settingOrDefault(union(results), allArguments(invocation));
}

/** A helper such as `env(name, fallback)` returns a setting or its own argument, which is then that setting's default. */
function settingOrDefault(result: Value, given: Value[]): Value {
  const options = somethingIn(result);
  const setting = options.find((option) => option.kind === "setting");
  const fallback = options.find((option) => setting && canBeDefault(option, setting) && given.includes(option));
  if (options.length !== 2 || !setting || !fallback || !given.some((value) => knownString(value) === setting.name)) return result;
  setting.fallback = isBlank(setting.fallback) ? fallback : setting.fallback;
  return setting;
}

function bind(machine: Machine, params: Parameter[], positional: Value[], invocation: Invocation, scope: Scope): void {
  const { isOpen } = invocation;
  const named = invocation.named.size > 0 ? new Map(invocation.named) : undefined;
  const isPython = scope.file.language === "python";
  let next = 0;
  for (const param of params) {
    const name = param.target.kind === "name" ? param.target.name : "";
    let value: Value;
    if (param.rest === "list") {
      // A spread that is written out has already given all that it may hold, though not in which places.
      const spread = isOpen ? (invocation.call?.args.findIndex((argument) => argument.spread === "list") ?? -1) : -1;
      const isListed = spread !== -1 && !isPython;
      const rest = positional.slice(isListed ? Math.min(next, spread) : next);
      value = machine.list(isOpen && !isListed ? [...rest, UNKNOWN] : rest, isOpen);
      next = positional.length;
    } else if (param.rest === "dict") {
      value = { ...machine.dict(named, true), others: isOpen ? [UNKNOWN] : [] };
    } else {
      const given = named?.get(name) ?? positional[next++];
      named?.delete(name);
      value = given ?? (isOpen ? UNKNOWN : UNDEFINED);
      const { fallback } = param;
      if (fallback && (!isPython || optionsOf(value).includes(UNDEFINED) || !given))
        value = withFallback(value, () => evaluate(machine, fallback, isPython ? scope.parent!.asAt(fallback.start) : scope));
      if (value.kind === "unknown" && param.annotation) value = annotated(machine, param, scope) ?? value;
    }
    assign(machine, param.target, value, scope, "declare");
    const self = scope.variables.get("this");
    if (param.isField && self?.kind === "dict") self.props.set(name, value);
  }
}

type Typed = Pick<Parameter, "annotation">;

function typeOf(machine: Machine, { annotation }: Typed, scope: Scope): Value | undefined {
  const isDotted = annotation?.kind === "member" && scope.file.language === "python";
  return isDotted ? evaluate(machine, annotation, scope) : annotation && scope.lookup(textOf(scope.file, annotation));
}

/** The client that an injector would supply for a parameter or a field typed as one. */
export function packageTyped(machine: Machine, typed: Typed, scope: Scope): Value | undefined {
  const type = typeOf(machine, typed, scope);
  const isClient = type?.kind === "external" && (AWS_CLIENT.test(type.path) || DATABASE_SESSION.test(type.path));
  return isClient ? machine.extend(type, "()") : undefined;
}

/** The same, and for one of the app's classes too. */
export function annotated(machine: Machine, typed: Typed, scope: Scope): Value | undefined {
  const type = typeOf(machine, typed, scope);
  return type?.kind === "class" && !machine.isProbing ? instanceOf(machine, type) : packageTyped(machine, typed, scope);
}

export function decorate(machine: Machine, decorator: Value, target: Value, site: Site): Value {
  const result = machine.call(decorator, [target], site, { isDecorator: true });
  return somethingIn(result).some((option) => option.kind !== "unknown") ? result : target;
}

export const identity = nativeFunction(({ positional }) => positional[0] ?? UNKNOWN);
