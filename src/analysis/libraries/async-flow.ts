/** The `async` package, which runs functions that take a callback, and then one of its own. */
import { entriesOf } from "../evaluate/collections";
import { factsOf } from "../evaluate/facts";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { answersSince, isDropped, notePromise, Promises } from "../evaluate/promises";
import {
  type Closure,
  type External,
  flatten,
  type Invocation,
  nativeFunction,
  type Site,
  somethingIn,
  union,
  UNKNOWN,
  type Value,
} from "../evaluate/values";

const isCallable = ({ kind }: Value): boolean => /^(function|native|external)$/.test(kind);
const isCollection = ({ kind }: Value): boolean => kind === "list" || kind === "dict";

/** The callbacks that tasks were given, each with its task. */
const tasksOf = new WeakMap<Value, Value>();

interface Flow {
  /** How often its tasks called back. */
  steps: number;
  tasks: Value[];
}

class Flows {
  readonly open: Flow[] = [];
}

const isAsyncFunction = (task: Value): task is Closure => task.kind === "function" && task.node.isAsync;

/** Runs a task, and gives what it passes to its callback after the error. */
function resultsOf(machine: Machine, task: Value, given: Value[], site: Site): Value[] {
  let results: Value[] = [];
  const flow = machine.store(Flows).open.at(-1)!;
  const callback = nativeFunction(({ positional: [, ...passed] }) => {
    machine.store(Promises).continuations++;
    flow.steps++;
    results = [...passed.map((value, index) => union([value, results[index] ?? value])), ...results.slice(passed.length)];
    return UNKNOWN;
  });
  tasksOf.set(callback, task);
  flow.tasks.push(task);
  const isAsync = task.kind === "function" && task.node.isAsync;
  // A step of a waterfall takes its callback last, whatever the step before was seen to give.
  const count = task.kind === "function" && !isAsync ? task.node.params.length - (task.bound?.length ?? 0) - 1 : 0;
  const positional = [...given, ...Array<Value>(Math.max(count - given.length, 0)).fill(UNKNOWN), callback];
  const returned = machine.call(task, positional, site);
  return isAsync ? [returned] : results;
}

function finish(machine: Machine, done: Value | undefined, results: Value[], site: Site): Value {
  if (done) machine.call(done, [UNKNOWN, ...results], site, { isOpen: true });
  return done ? UNKNOWN : union(results);
}

/** The function gets an item, and its key in the `Of` forms. */
const iterate: CallRule = (machine, { positional: [source, ...rest], site }, _, [, withKey]) => {
  const [work, done] = rest.filter(isCallable);
  const sources = somethingIn(source);
  if (!work || (machine.atStartup && !sources.every(isCollection))) return undefined;
  const results = sources
    .flatMap((each) => (isCollection(each) ? entriesOf(machine, each).entries : [[UNKNOWN, UNKNOWN] as const]))
    .flatMap(([key, item]) => resultsOf(machine, work, [item, ...(withKey ? [key] : [])], site).slice(0, 1));
  return finish(machine, done, [machine.list([...results, UNKNOWN], true)], site);
};

const together: CallRule = (machine, { positional: [tasks, ...rest], site }) => {
  if (!tasks || !isCollection(tasks)) return undefined;
  const { entries, isOpen } = entriesOf(machine, tasks);
  const results = entries.map(([, task]) => resultsOf(machine, task, [], site)[0] ?? UNKNOWN);
  const byName = (): Value => machine.dict(entries.map(([key], index) => [String(key.kind === "constant" && key.value), results[index]!]));
  return finish(machine, rest.find(isCallable), [tasks.kind === "list" ? machine.list(results, isOpen) : byName()], site);
};

const waterfall: CallRule = (machine, { positional: [tasks, done], site }) => {
  if (tasks?.kind !== "list") return undefined;
  const last = flatten([tasks]).reduce<Value[]>((given, task) => resultsOf(machine, task, given, site), []);
  return finish(machine, done, last, site);
};

const enqueue: CallRule = (machine, { positional: [item = UNKNOWN, ...rest], site }, { parent }) => {
  const worker = parent?.invocation?.positional[0];
  return worker && finish(machine, rest.find(isCallable), resultsOf(machine, worker, [union([item, ...flatten([item])])], site), site);
};

/** A flow that neither answers nor lets its request go on is work beside it. */
const asFlow =
  (rule: CallRule): CallRule =>
  (machine, invocation, callee, match) => {
    const promises = machine.store(Promises);
    const [from, before] = [machine.trace.facts.length, promises.continuations];
    const flow: Flow = { steps: 0, tasks: [] };
    machine.store(Flows).open.push(flow);
    const result = rule(machine, invocation, callee, match);
    machine.store(Flows).open.pop();
    promises.continuations -= flow.steps;
    const { call, positional } = invocation;
    const caller = machine.stack.at(-1);
    const isAwaited =
      !call ||
      !isDropped(call) ||
      (positional.length > 1 && positional.at(-1) === UNKNOWN) ||
      (caller && promises.executors.has(caller.node));
    if (machine.atStartup || isAwaited || promises.continuations !== before || answersSince(machine, from)) return result;
    if (flow.tasks.length > 0 && flow.tasks.every(isAsyncFunction)) waitForEnd(machine, invocation, callee, flow.tasks);
    else waitForSteps(machine, from);
    return result;
  };

/** Async tasks always end, and so does their flow: with its callback or its promise. A queue has neither, but has its worker. */
function waitForEnd(machine: Machine, invocation: Invocation, { parent }: External, callees: Closure[]): void {
  const { site, call, positional } = invocation;
  const detach = (how: "listener" | "callback", { file }: Site, node: Site["node"]): void =>
    machine.record(site, { kind: "detached", work: { how, site: { file, node }, callees } });
  const [queue, last] = [parent?.invocation, positional.at(-1)!];
  if (queue?.call?.args[0]) detach("listener", queue.site, queue.call.args[0]);
  else if (last.kind === "function" && !callees.includes(last)) detach("callback", site, call!.args.at(-1)!);
  else notePromise(machine, invocation, callees);
}

/** A task may never call back, so it is the calls that it makes into packages that are waited for. */
function waitForSteps(machine: Machine, from: number): void {
  for (const { site, callee, invocation } of factsOf(machine.trace.facts.slice(from), "external")) {
    const [last, written] = [invocation.positional.at(-1), invocation.call?.args.at(-1)];
    const first = last?.kind === "function" ? last.node.params[0]?.target : undefined;
    const task = first?.kind === "name" && /^_?(e|err|error)$/.test(first.name) ? last : last && tasksOf.get(last);
    if (task?.kind !== "function" || !written || /^async\b|\.(on|once|then|catch)$/.test(callee.path)) continue;
    machine.record(site, { kind: "detached", work: { how: "callback", site: { file: site.file, node: written }, callees: [task] } });
  }
}

export const asyncFlow: Library = {
  packages: /^async$/,
  calls: [
    [/^async[./](?:each|forEach|map)(Of|Values)?(?:Series|Limit)?$/, asFlow(iterate)],
    [/^async[./](series|parallel(Limit)?)$/, asFlow(together)],
    [/^async[./]waterfall$/, asFlow(waterfall)],
    [/^async[./](queue|priorityQueue)\(\)\.(push|unshift)$/, asFlow(enqueue)],
    [
      /^async[./]apply$/,
      (_, { positional: [target, ...bound] }) =>
        target?.kind === "function" ? { ...target, bound: [...(target.bound ?? []), ...bound] } : undefined,
    ],
  ],
};
