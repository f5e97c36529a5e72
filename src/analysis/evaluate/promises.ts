import { memoized } from "../../collections";
import { escapeRegExp } from "../../text";
import { type Call, dottedName, type Expression, type FunctionNode, type SourceFile, type Span, textOf } from "../languages/syntax";
import { walk } from "../languages/walk";
import { type Detached, type Fact, factsOf } from "./facts";
import type { Machine } from "./machine";
import { type Closure, type Invocation, somethingIn, UNKNOWN, union, type Value } from "./values";

/** Values do not say whether they are promises, so the calls that were seen to give one are kept. */
export class Promises {
  /** Counts the calls that let a request go on: `next`, or a callback that a package gave the app. */
  continuations = 0;
  readonly calls = new Set<Span>();
  /** The functions given to `new Promise`. */
  readonly executors = new Set<FunctionNode>();
}

export const isDropped = (call: Call | undefined): boolean => Boolean(call?.isDiscarded && !call.isAwaited);

/** A request's call gives a promise, which is detached work if nothing takes it. */
export function notePromise(machine: Machine, { call, site }: Invocation, callees: Closure[] = []): void {
  if (!call || machine.atStartup) return;
  machine.store(Promises).calls.add(call);
  if (isDropped(call)) machine.record(site, { kind: "detached", work: { how: "promise", site, callees } });
}

/** Whether a function that has run is async, or hands on the promise of a call. */
export function givesPromise(machine: Machine, node: FunctionNode): boolean {
  const { calls } = machine.store(Promises);
  return node.isAsync || returnedBy(node).some((value) => calls.has(value));
}

const returnedBy = memoized((node: FunctionNode): Span[] => {
  const values: Span[] = [];
  walk(node.body, (inner) => {
    if (inner.kind === "return" && inner.value) values.push(...sourcesOf(inner.value, node));
    return inner.kind !== "function";
  });
  return values;
});

/** The expressions whose value this one may have: its branches, or what a variable of the function was declared with. */
function sourcesOf(value: Expression, within: FunctionNode): Expression[] {
  if (value.kind === "conditional") return [value.then, value.otherwise].flatMap((branch) => sourcesOf(branch, within));
  if (value.kind === "binary" && /^(&&|\|\||\?\?)$/.test(value.operator)) return sourcesOf(value.right, within);
  if (value.kind === "assign") return sourcesOf(value.value, within);
  if (value.kind !== "name") return [value];
  const declared: Expression[] = [];
  walk(within.body, (inner) => {
    for (const { target, value: initial } of inner.kind === "declare" ? inner.declarators : [])
      if (initial && dottedName(target) === value.name) declared.push(initial);
  });
  return declared;
}

/** A promise that a request only puts in lasting state, as among those to wait for at shutdown, is work beside it. */
export function keptPromises(machine: Machine, facts: Fact[]): Fact[] {
  const { calls } = machine.store(Promises);
  return factsOf(facts, "state").flatMap(({ site: { file, node: write }, how, caller, detached }) => {
    if (!caller || how === "remove" || file.language !== "javascript") return [];
    const stored: Expression[] = [];
    const handedOn: string[] = [];
    walk(caller.node.body, (inner) => {
      if (inner === write && inner.kind === "call") stored.push(...inner.args.slice(-1).map(({ value }) => value));
      if (inner.kind === "assign" && (inner === write || inner.target === write)) stored.push(inner.value);
      if (inner.kind === "return" || (inner.kind === "unary" && inner.operator === "await")) handedOn.push(textOf(file, inner));
      return inner.kind !== "function";
    });
    const names = [textOf(file, write).match(/^(this\.)?#?\w*/)![0], ...stored.flatMap((value) => dottedName(value) ?? [])];
    if (handedOn.some((code) => names.some((name) => new RegExp(`(?<!\\w)${escapeRegExp(name)}(?!\\w)`).test(code)))) return [];
    return stored
      .flatMap((value) => sourcesOf(value, caller.node))
      .filter((value) => value.kind === "call" && calls.has(value) && !value.isDiscarded && !value.isAwaited)
      .map((node): Fact => {
        const site = { file, node };
        return { kind: "detached", work: { how: "promise", site, callees: [] }, site, caller, detached, isConditional: true };
      });
  });
}

export const ANSWERS = /^(res|response|reply)\b.*\.(jsonp?|send|sendStatus|sendFile|end|redirect|render)$/;

/** What answers is the request itself, and not work beside it. */
export const answersSince = (machine: Machine, from: number): boolean =>
  machine.trace.facts.slice(from).some((fact) => fact.kind === "external" && ANSWERS.test(fact.callee.path));

/** For work that was only known to be detached once it had run. Its facts begin at `from`. */
export function detachSince(machine: Machine, from: number, work: Detached): void {
  if (answersSince(machine, from)) return;
  const { facts } = machine.trace;
  const own = facts.splice(from);
  machine.record(work.site, { kind: "detached", work });
  for (const fact of own) facts.push(Object.assign(fact, { detached: machine.detached ?? work, isConditional: true }));
}

/** A promise stands for the value that it gives, so `then` is a plain call. */
export function promiseMethod(machine: Machine, value: Value, name: string, invocation: Invocation): Value | undefined {
  const { site, positional, call } = invocation;
  if (site.file.language !== "javascript" || (name !== "then" && name !== "catch" && name !== "finally")) return undefined;
  const [first, second] = positional;
  if (call && !machine.atStartup && !endsWithAnswer(site.file, call)) {
    const callees = positional.flatMap(somethingIn).filter((callback): callback is Closure => callback.kind === "function");
    notePromise(machine, invocation, name === "then" ? callees : []);
  }
  const otherwise = (callback: Value | undefined): Value[] =>
    callback ? [machine.maybe(() => machine.call(callback, [UNKNOWN], site))] : [];
  if (name === "finally") return (otherwise(first), value);
  if (name === "catch") return union([value, ...otherwise(first)]);
  if (!first) return value;
  const succeed = (): Value => machine.call(first, [value], site);
  return union([machine.atStartup ? succeed() : machine.maybe(succeed), ...otherwise(second)]);
}

/** A chain whose last act is to answer, or to call `next`, is the request itself and not work beside it. */
function endsWithAnswer(file: SourceFile, { callee, args }: Call): boolean {
  if (callee.kind !== "member" || !/^(then|catch|finally)$/.test(callee.name)) return false;
  const [callback] = args.map(({ value }) => value);
  if (callee.name !== "then")
    return (
      callee.object.kind === "call" &&
      (endsWithAnswer(file, callee.object) || /^[\w.()]*\(?(this, )?_?req\w*, _?res/.test(textOf(file, callee.object)))
    );
  const last = callback?.kind === "function" ? callback.body.at(-1) : undefined;
  return last !== undefined && /^(return\s+)?(res\.|response\.|(next|done)\()/.test(textOf(file, last));
}
