import { memoized } from "../../collections";
import { type Call, type FunctionNode, type SourceFile, type Span, textOf } from "../languages/syntax";
import { walk } from "../languages/walk";
import type { Detached } from "./facts";
import type { Machine } from "./machine";
import { type Closure, type Invocation, somethingIn, UNKNOWN, union, type Value } from "./values";

/** Values do not say whether they are promises, so the calls that were seen to give one are kept. */
export class Promises {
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
    if (inner.kind === "return" && inner.value) values.push(inner.value);
    return inner.kind !== "function";
  });
  return values;
});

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
