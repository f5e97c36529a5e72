/** The `async` package, which runs functions that take a callback, and then one of its own. */
import { entriesOf } from "../evaluate/collections";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { Promises } from "../evaluate/promises";
import { flatten, nativeFunction, type Site, somethingIn, union, UNKNOWN, type Value } from "../evaluate/values";

const isCallable = ({ kind }: Value): boolean => /^(function|native|external)$/.test(kind);
const isCollection = ({ kind }: Value): boolean => kind === "list" || kind === "dict";

/** Runs a task, and gives what it passes to its callback after the error. */
function resultsOf(machine: Machine, task: Value, given: Value[], site: Site): Value[] {
  let results: Value[] = [];
  const callback = nativeFunction(({ positional: [, ...passed] }) => {
    machine.store(Promises).continuations++;
    results = [...passed.map((value, index) => union([value, results[index] ?? value])), ...results.slice(passed.length)];
    return UNKNOWN;
  });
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

export const asyncFlow: Library = {
  packages: /^async$/,
  calls: [
    [/^async[./](?:each|forEach|map)(Of|Values)?(?:Series|Limit)?$/, iterate],
    [/^async[./](series|parallel(Limit)?)$/, together],
    [/^async[./]waterfall$/, waterfall],
    [
      /^async[./]apply$/,
      (_, { positional: [target, ...bound] }) =>
        target?.kind === "function" ? { ...target, bound: [...(target.bound ?? []), ...bound] } : undefined,
    ],
  ],
};
