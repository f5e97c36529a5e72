/** The home-made job: a Python thread or task that only works and sleeps for ever, or a `setTimeout` that sets itself again. */
import { evaluate } from "../evaluate/expressions";
import type { Machine } from "../evaluate/machine";
import type { CallChain } from "../evaluate/facts";
import { Scope } from "../evaluate/scope";
import { byDefault, type Closure, type Invocation, type Site, UNKNOWN, type Value } from "../evaluate/values";
import {
  type Call,
  contains,
  dottedName,
  type Expression,
  type FunctionNode,
  type SourceFile,
  type Span,
  type Statement,
  textOf,
} from "../languages/syntax";
import { every } from "./cron";
import { ScheduledJobs } from "./schedules";

export interface SleepLoop {
  /** The function that holds the loop. */
  worker: Site<FunctionNode>;
  /** From `while` to the end of its test. A timer has none. */
  header?: Span;
  /** Absent when the loop waits in its test. */
  sleep?: Statement;
}

const FOR_EVER = /^(True|1|not [\w.]+\.is_set\(\))$/;
const SLEEPS = /^(await )?([\w.]*\bsleep|[\w.]+\.wait)\(/;

function delayIn(file: SourceFile, statement: Statement): Expression | undefined {
  const line = file.text.slice(statement.start).split("\n", 1)[0]!;
  if (statement.kind !== "expression" || !SLEEPS.test(line) || line.includes(";")) return undefined;
  const call = statement.value.kind === "unary" ? statement.value.operand : statement.value;
  return call.kind === "call" ? call.args[0]?.value : undefined;
}

/** `while not stopped.wait(seconds)`. */
function delayInTest(test: Expression): Expression | undefined {
  const call = test.kind === "unary" && test.operator === "!" ? test.operand : undefined;
  return call?.kind === "call" && call.callee.kind === "member" && call.callee.name === "wait" ? call.args[0]?.value : undefined;
}

/** Anything else before the loop could be state that lasts from one round to the next. */
const holdsNothing = (statement: Statement): boolean => statement.kind === "import" || statement.kind === "expression";

/** The interval is often an argument of the worker, or a field of its object. */
function withArguments(machine: Machine, { node, scope, self, bound = [] }: Closure, given: Omit<Invocation, "site">): Scope {
  const inner = new Scope(scope.file, machine.region, scope);
  const positional = [self ?? [], bound, given.positional].flat();
  node.params.forEach(({ target, fallback }, index) => {
    if (target.kind !== "name") return;
    inner.variables.set(
      target.name,
      given.named.get(target.name) ?? positional[index] ?? (fallback ? evaluate(machine, fallback, scope) : UNKNOWN),
    );
  });
  return inner;
}

/** Makes a scheduled job of `worker`, if it is such a loop. `kept` is the thread; a task has none. */
export function scheduleLoop(machine: Machine, worker: Value, given: Omit<Invocation, "site">, site: Site, kept: Span[]): boolean {
  if (worker.kind !== "function") return false;
  const { node, scope } = worker;
  const loop = node.body.at(-1);
  if (loop?.kind !== "while" || !loop.test) return false;
  const inTest = delayInTest(loop.test);
  if (!inTest && !FOR_EVER.test(textOf(scope.file, loop.test))) return false;
  const [sleep, another] = loop.body.filter((statement) => delayIn(scope.file, statement));
  const written = inTest ? !sleep && inTest : sleep && !another && loop.body.length > 1 && delayIn(scope.file, sleep);
  if (!written || !node.body.slice(0, -1).every(holdsNothing) || node.decorators.length > 0) return false;
  const delay = byDefault(evaluate(machine, written, withArguments(machine, worker, given)));
  const seconds = delay?.kind === "constant" ? Number(delay.value) : NaN;
  const timing = every(seconds);
  if ("problem" in timing) return false;
  machine.record(site, { kind: "effect" });
  machine.store(ScheduledJobs).all.push({
    site,
    callback: worker,
    kept,
    positional: given.positional,
    named: given.named,
    written: `every ${seconds} seconds`,
    timing,
    loop: { worker: { file: scope.file, node }, header: { start: loop.start, end: loop.test.end }, sleep },
  });
  return true;
}

/** The `setTimeout(itself, delay)` that a function always ends with. */
function restartOf({ body, name }: FunctionNode): { sleep: Statement; delay: Expression } | undefined {
  const last = body.at(-1);
  const sleep = last?.kind === "try" ? last.after.at(-1) : last;
  const call = sleep?.kind === "expression" && sleep.value.kind === "call" ? sleep.value : undefined;
  const [target, delay, another] = call && dottedName(call.callee) === "setTimeout" ? call.args : [];
  return sleep && name && target && dottedName(target.value) === name && delay && !another ? { sleep, delay: delay.value } : undefined;
}

const isUnder = (chain: CallChain | undefined, call: CallChain): boolean =>
  chain === call || (chain !== undefined && isUnder(chain.outer, call));

/** Says whether this `setTimeout` belongs to such a job, and makes the job when start-up first gets to it. */
export function scheduleTimer(machine: Machine, worker: Value, { site, call }: Invocation): boolean {
  const restart = worker.kind === "function" && worker.node.params.length === 0 ? restartOf(worker.node) : undefined;
  if (worker.kind !== "function" || !restart || !call?.isDiscarded) return false;
  const { all } = machine.store(ScheduledJobs);
  if (all.some(({ loop }) => loop?.sleep === restart.sleep)) return true;
  const { node, scope } = worker;
  const delay = byDefault(evaluate(machine, restart.delay, scope));
  const seconds = delay?.kind === "constant" ? Number(delay.value) / 1000 : NaN;
  const timing = every(seconds);
  // Start-up either sets the first timer, or runs the first round itself.
  const firstRound = site.file === scope.file && contains(restart.sleep, site.node) ? machine.within : undefined;
  const start = firstRound?.site ?? site;
  const { kind, callee, args } = start.node as Call;
  if (!machine.atStartup || "problem" in timing || kind !== "call") return false;
  if (firstRound && dottedName(callee)?.split(".").at(-1) !== node.name) return false;
  if (firstRound) {
    const { facts } = machine.trace;
    for (const fact of facts.splice(0)) if (!isUnder(fact.within, firstRound) || fact.kind === "load") facts.push(fact);
  }
  machine.record(start, { kind: "effect" });
  all.push({
    site: start,
    callback: worker,
    kept: [firstRound ? callee : args[0]!],
    positional: [],
    named: new Map(),
    written: `every ${seconds} seconds`,
    timing,
    loop: { worker: { file: scope.file, node }, sleep: restart.sleep },
  });
  return true;
}
