/** The home-made job: a Python thread or task that only works and sleeps for ever, or a `setTimeout` that sets itself again. */
import { evaluate } from "../evaluate/expressions";
import type { Machine } from "../evaluate/machine";
import { type CallChain, factsOf } from "../evaluate/facts";
import { Scope } from "../evaluate/scope";
import { execute } from "../evaluate/statements";
import { byDefault, type Closure, type Invocation, type Site, UNKNOWN, type Value } from "../evaluate/values";
import { referencesOf } from "../languages/references";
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
import { declaredNames, inOrder, some, type SyntaxNode } from "../languages/walk";
import { every } from "./cron";
import { dailySchedule, type Schedule } from "./daily-sleep";
import { ScheduledJobs } from "./schedules";

export interface SleepLoop {
  /** The function that holds the loop. */
  worker: Site<FunctionNode>;
  /** From `while` to the end of its test. A timer has none. */
  header?: Span;
  /** Absent when the loop waits in its test. */
  sleep?: Statement;
  /** The sleep is in a block of its own, which may not be left empty. */
  isNested?: boolean;
}

const FOR_EVER = /^(True|1|not [\w.]+\.is_set\(\)|[\w.]*running|not [\w.]*(stop|shut)\w*)$/;
const SLEEPS = /^(await )?([\w.]*\bsleep|[\w.]+\.wait)\(/;
const RUNS_SCHEDULER = /\brun_pending\(|\bBlockingScheduler\(/;
/** A sleep that the order to stop cuts short. */
const WAITS_FOR_STOP = /^await asyncio\.wait_for\([\w.]+\.wait\(\),/;

function delayIn(file: SourceFile, statement: Statement): Expression | undefined {
  const line = file.text.slice(statement.start).split("\n", 1)[0]!;
  if (statement.kind !== "expression" || !(SLEEPS.test(line) || WAITS_FOR_STOP.test(line)) || line.includes(";")) return undefined;
  const call = statement.value.kind === "unary" ? statement.value.operand : statement.value;
  return call.kind === "call" ? call.args[SLEEPS.test(line) ? 0 : 1]?.value : undefined;
}

/** `wait_for` raises when its time is up, so whatever follows it in a `try` is for stopping, and the handlers are the round. */
function isPlainWait(file: SourceFile, sleep: Statement, loop: Statement): boolean {
  if (!WAITS_FOR_STOP.test(textOf(file, sleep))) return true;
  const doesMore = (node: SyntaxNode): boolean =>
    node.kind === "try" &&
    node.body.includes(sleep) &&
    (node.body.length > 1 || node.handlers.some(({ body }) => body.some(({ kind }) => kind !== "jump")));
  return !some([loop], doesMore);
}

/** `while not stopped.wait(seconds)`. */
function delayInTest(test: Expression): Expression | undefined {
  const call = test.kind === "unary" && test.operator === "!" ? test.operand : undefined;
  return call?.kind === "call" && call.callee.kind === "member" && call.callee.name === "wait" ? call.args[0]?.value : undefined;
}

/** A variable that the loop assigns to, or a collection, could be state that lasts from one round to the next. */
function holdsNothing(file: SourceFile, statement: Statement, loop: Statement): boolean {
  if (statement.kind !== "declare") return statement.kind === "import" || statement.kind === "expression";
  const names = declaredNames(statement);
  const isCollection = /=\s*([[{]|(\w+\.)?(set|list|dict|deque|defaultdict|Counter)\()/.test(textOf(file, statement));
  return !isCollection && !referencesOf(file).some((use) => use.isWrite && contains(loop, use) && names.includes(use.name));
}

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

const READS_CLOCK = /\b(now|utcnow|today)\(|\w*(until|next)\w*\(/;

/** `earlier` is what a round does before it sleeps, which may end with working the delay out. */
function scheduleOf(machine: Machine, written: Expression, earlier: Statement[], scope: Scope): Schedule | undefined {
  const from = machine.trace.facts.length;
  const given = evaluate(machine, written, scope);
  const delay = byDefault(given);
  if (delay?.kind === "constant")
    return { written: `every ${Number(delay.value)} seconds`, timing: every(Number(delay.value)), from: [given] };
  const first = earlier.findIndex((statement) => statement.kind === "declare" && READS_CLOCK.test(textOf(scope.file, statement)));
  const reckoning = first === -1 ? [] : earlier.slice(first);
  for (const statement of reckoning) execute(machine, statement, scope);
  const facts = machine.trace.facts.slice(from);
  if (facts.some(({ kind }) => kind === "aws")) return undefined;
  const helpers = new Map(factsOf(facts, "call").map((fact) => [fact.callee.node, fact]));
  return dailySchedule(machine, [
    { nodes: [...reckoning, written], scope },
    ...[...helpers.values()].map(({ callee, invocation }) => ({
      nodes: callee.node.body,
      scope: withArguments(machine, callee, invocation!),
    })),
  ]);
}

/** Makes a scheduled job of `worker`, if it is such a loop. `kept` is the thread; a task has none. */
export function scheduleLoop(machine: Machine, worker: Value, given: Omit<Invocation, "site">, site: Site, kept: Span[]): boolean {
  if (worker.kind !== "function") return false;
  const { node, scope } = worker;
  // The thread that runs a scheduler has no work of its own, but may be where the jobs are added.
  if (kept.length > 0 && RUNS_SCHEDULER.test(textOf(scope.file, node))) return (machine.call(worker, given.positional, site, given), true);
  const statements = inOrder(node.body);
  const loop = statements.find(({ kind }) => kind === "while");
  // Anything after the loop is for shutting down, and must not follow each round.
  if (loop?.kind !== "while" || !loop.test || statements.at(-1) !== loop || node.decorators.length > 0) return false;
  const inTest = delayInTest(loop.test);
  if (!inTest && !FOR_EVER.test(textOf(scope.file, loop.test))) return false;
  const round = inOrder(loop.body);
  const [sleep, another] = round.filter((statement) => delayIn(scope.file, statement));
  const isOnlySleep = sleep && !another && round.length > 1 && isPlainWait(scope.file, sleep, loop);
  const written = inTest ? !sleep && inTest : isOnlySleep && delayIn(scope.file, sleep);
  const before = statements.slice(0, -1);
  if (!written || !before.every((statement) => holdsNothing(scope.file, statement, loop))) return false;
  let schedule: Schedule | undefined;
  machine.request(() => {
    const inner = withArguments(machine, worker, given);
    for (const statement of before) if (statement.kind !== "expression") execute(machine, statement, inner);
    schedule = scheduleOf(machine, written, sleep ? round.slice(0, round.indexOf(sleep)) : [], inner);
    return UNKNOWN;
  });
  if (!schedule || "problem" in schedule.timing) return false;
  machine.record(site, { kind: "effect" });
  machine.store(ScheduledJobs).all.push({
    site,
    callback: worker,
    kept,
    positional: given.positional,
    named: given.named,
    ...schedule,
    loop: {
      worker: { file: scope.file, node },
      header: { start: loop.start, end: loop.test.end },
      sleep,
      isNested: sleep && !loop.body.includes(sleep),
    },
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

/** The round that start-up ran is now the job's. */
export function forgetFirstRound({ trace: { facts } }: Machine, firstRound: CallChain): void {
  for (const fact of facts.splice(0)) if (!isUnder(fact.within, firstRound) || fact.kind === "load") facts.push(fact);
}

/** Says whether this `setTimeout` belongs to such a job, and makes the job when start-up first gets to it. */
export function scheduleTimer(machine: Machine, worker: Value, { site, call }: Invocation): boolean {
  const restart = worker.kind === "function" && worker.node.params.length === 0 ? restartOf(worker.node) : undefined;
  if (worker.kind !== "function" || !restart || !call?.isDiscarded) return false;
  const { all } = machine.store(ScheduledJobs);
  const { node, scope } = worker;
  const isRestart = site.file === scope.file && contains(restart.sleep, site.node);
  // A helper may make a job each time that it is called, and a request may ask for a round of its own.
  if (all.some(({ loop, callback }) => loop?.sleep === restart.sleep && (callback as Closure).scope === scope))
    return machine.atStartup || isRestart;
  const given = evaluate(machine, restart.delay, scope);
  const delay = byDefault(given);
  const seconds = delay?.kind === "constant" ? Number(delay.value) / 1000 : NaN;
  const timing = every(seconds);
  // Start-up either sets the first timer, or runs the first round itself.
  const firstRound = isRestart ? machine.within : undefined;
  const start = firstRound?.site ?? site;
  const { kind, callee, args } = start.node as Call;
  if (!machine.atStartup || "problem" in timing || kind !== "call") return false;
  if (firstRound && dottedName(callee)?.split(".").at(-1) !== node.name) return false;
  if (firstRound) forgetFirstRound(machine, firstRound);
  machine.record(start, { kind: "effect" });
  all.push({
    site: start,
    callback: worker,
    kept: [firstRound ? callee : args[0]!],
    positional: [],
    named: new Map(),
    written: `every ${seconds} seconds`,
    timing,
    from: [given],
    loop: { worker: { file: scope.file, node }, sleep: restart.sleep },
  });
  return true;
}
