/** Ways to start work without waiting for it. */
import { escapeRegExp } from "../../text";
import { itemsOf } from "../evaluate/collections";
import { closuresIn, isStartupEvent } from "../evaluate/externals";
import { settled } from "../evaluate/expressions";
import type { Detached, Fact, FactOf } from "../evaluate/facts";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { bindTo, classMember } from "../evaluate/members";
import { Promises } from "../evaluate/promises";
import type { Closure, Invocation, Site, Value } from "../evaluate/values";
import { allArguments, argument, byDefault, knownString, lineage, nativeFunction, optionsOf, UNKNOWN } from "../evaluate/values";
import { type Call, textOf } from "../languages/syntax";
import { scheduleRepeatingTimer } from "./python-timers";
import { JOB_TIMER, scheduleRearmed } from "./rearmed-timers";
import { scheduleLoop, scheduleTimer } from "./sleep-loops";
import { endsByItself, isAwaitedLater, isCollectedLater } from "./waiting";

export class Listeners {
  readonly all: { event?: string; value: Value; site: Site }[] = [];
}

/** A thread or a task that start-up leaves running. */
export interface Worker {
  value: Value;
  given: Omit<Invocation, "site">;
  site: Site;
}

export class Workers {
  readonly all: Worker[] = [];
  /** Where start-up starts work that ends by itself, such as filling a cache. It counts as part of start-up. */
  readonly brief: Site[] = [];
}

const run = (machine: Machine, { value, given: { positional, named, isOpen }, site }: Worker): Value =>
  machine.call(value, positional, site, { named, isOpen });

/** Says whether it is brief. */
function noteWorker(machine: Machine, worker: Worker): boolean {
  const { all, brief } = machine.store(Workers);
  const isBrief = endsByItself(machine.request(() => run(machine, worker)).facts);
  if (isBrief) brief.push(worker.site);
  else all.push(worker);
  return isBrief;
}

function startAtStartup(machine: Machine, worker: Worker, isDelayed: boolean): void {
  if (isDelayed) return void machine.store(Workers).all.push(worker);
  if (!noteWorker(machine, worker)) return;
  // The thread may be joined, so it has to be started even if all that it does is skipped.
  machine.record(worker.site, { kind: "effect" });
  run(machine, worker);
}

function start(
  machine: Machine,
  how: Detached["how"],
  target: Value,
  given: Omit<Invocation, "site">,
  site: Site,
  delayMs?: number,
): Value {
  if (machine.atStartup && how === "thread") startAtStartup(machine, { value: target, given, site }, delayMs !== undefined);
  else
    machine.detach({ how, site, callees: closuresIn([target], 0), delayMs }, () =>
      machine.call(target, given.positional, site, { named: given.named, isOpen: given.isOpen }),
    );
  return UNKNOWN;
}

const withRest =
  (how: Detached["how"], position = 0): CallRule =>
  (machine, { positional, named, site }) =>
    start(machine, how, positional[position] ?? UNKNOWN, { positional: positional.slice(position + 1), named }, site);

/** The function is run and its result is waited for. */
const inPlace =
  (position: number): CallRule =>
  (machine, { positional, named, site }) =>
    machine.call(positional[position] ?? UNKNOWN, positional.slice(position + 1), site, { named });

const ASKS_FOR_RESULT = /^(?![^]*add_done_callback)[^]*?\.result\(\)|^\.result\(\)/;

/** The end of a `with` block waits for what its executor was given, and so does asking for the result. */
const submit: CallRule = (machine, invocation, callee, match) => {
  const { file, node } = callee.parent!.site ?? invocation.site;
  const isInBlock = /\bwith\s+$/.test(file.text.slice(Math.max(node.start - 10, 0), node.start)) && !callee.parent!.region.atStartup;
  const isAsked = !invocation.call?.isDiscarded && isCollectedLater(invocation.site, machine.stack.at(-1), ASKS_FOR_RESULT);
  const isAwaited = isInBlock || isAsked;
  if (!isAwaited) return (withRest("thread")(machine, invocation, callee, match), machine.extend(callee, "()"));
  const result = machine.maybe(() => inPlace(0)(machine, invocation, callee, match)) ?? UNKNOWN;
  return { kind: "native", get: (name) => nativeFunction(() => (name === "result" ? result : UNKNOWN)) };
};

/** A timer that is kept may be cleared, one in a promise is part of a wait, and a time limit has no work once the answer is out. */
function isLeftToRun(machine: Machine, call: Call, { scope, node }: Closure): boolean {
  const caller = machine.stack.at(-1);
  if (caller && machine.store(Promises).executors.has(caller.node)) return false;
  if (/\.(headersSent|writableEnded)\b/.test(textOf(scope.file, node))) return false;
  return (
    call.isDiscarded ?? ![...machine.modules.loaded.values()].some((module) => /\bclear(Timeout|Immediate)\b/.test(module.scope.file.text))
  );
}

/** The argument at `position` is called once the answer is out. */
const afterAnswer =
  (position: number): CallRule =>
  (machine, { positional, call, site }) => {
    const [target, written] = [positional.at(position), call?.args.at(position)];
    if (target?.kind !== "function" || !written || machine.atStartup) return undefined;
    return start(machine, "listener", target, { positional: [], named: new Map(), isOpen: true }, { file: site.file, node: written });
  };

const timer: CallRule = (machine, invocation, callee) => {
  const {
    positional: [target = UNKNOWN, ...rest],
    call,
    site,
  } = invocation;
  if (callee.path.endsWith("setTimeout") && scheduleTimer(machine, target, invocation)) return UNKNOWN;
  if (callee.path.endsWith("setTimeout") && scheduleRearmed(machine, target, invocation)) return machine.package("global", JOB_TIMER);
  const delay = callee.path.endsWith("setTimeout") ? byDefault(rest.shift()) : undefined;
  const delayMs = delay?.kind === "constant" ? Number(delay.value) : undefined;
  const [first] = closuresIn([target], 0);
  if (!call || !first || machine.atStartup || !isLeftToRun(machine, call, first))
    return machine.maybe(() => (machine.call(target, rest, site), UNKNOWN));
  return start(machine, "callback", target, { positional: rest, named: new Map() }, { file: site.file, node: call.args[0]! }, delayMs);
};

/** Nothing says when this work ends, so a function cannot wait for it. */
const startOpenEnded = (machine: Machine, target: Value, site: Site): Value =>
  start(machine, "callback", target, { positional: [], named: new Map(), isOpen: true }, site, Infinity);

/** An interval is part of the request while that waits for it, or writes to the response from it. */
const interval: CallRule = (machine, { positional: [target], call, site }) => {
  if (machine.atStartup || !call || target?.kind !== "function") return undefined;
  const code = textOf(target.scope.file, target.node);
  const isLeft = isLeftToRun(machine, { ...call, isDiscarded: call.isDiscarded || code.includes("clearInterval") }, target);
  return isLeft && !/\bres(ponse)?\./.test(code) ? startOpenEnded(machine, target, site) : undefined;
};

const debounced: CallRule = (machine, { site }, { invocation }) => {
  const [target] = invocation?.positional ?? [];
  return target && !machine.atStartup ? startOpenEnded(machine, target, site) : undefined;
};

const thread: CallRule = (machine, { site, call }, callee) => {
  const made = callee.parent!;
  const isTimer = made.path.includes("Timer");
  const target = argument(made.invocation, 1, "target", "function");
  if (!target) return undefined;
  // Its target is followed here, so other uses of `threading` need not be taken to run it.
  machine.invoked.add(made);
  const { items, isOpen } = itemsOf(machine, argument(made.invocation, isTimer ? 2 : 3, "args") ?? machine.list([]), "python");
  const named = optionsOf(made.invocation?.named.get("kwargs")).find((option) => option.kind === "dict")?.props ?? new Map<string, Value>();
  const written = machine.atStartup && !isTimer && call?.callee.kind === "member" ? call.callee.object : undefined;
  if (written && scheduleLoop(machine, target, { positional: items, named }, site, [written])) return UNKNOWN;
  const interval = isTimer ? argument(made.invocation, 0, "interval") : undefined;
  if (isTimer && scheduleRepeatingTimer(machine, target, interval, { positional: items, named, site })) return UNKNOWN;
  // One that is started as it is made has no name to be joined by.
  const isHeld = call?.callee.kind === "member" && call.callee.object.kind !== "call";
  if (!machine.atStartup && isHeld && isCollectedLater(site, machine.stack.at(-1), /\w\.join\(\)/))
    return (machine.call(target, items, site, { named, isOpen }), UNKNOWN);
  const delay = byDefault(interval);
  return start(
    machine,
    "thread",
    target,
    { positional: items, named, isOpen },
    site,
    delay?.kind === "constant" ? Number(delay.value) * 1000 : undefined,
  );
};

/** Starts a thread of the app's own class. */
function startOwn(machine: Machine, run: Value, { site, call }: Invocation): Value {
  const given = { positional: [], named: new Map<string, Value>() };
  const written = machine.atStartup && call?.callee.kind === "member" ? call.callee.object : undefined;
  return written && scheduleLoop(machine, run, given, site, [written]) ? UNKNOWN : start(machine, "thread", run, given, site);
}

const subscribe: CallRule = (machine, { positional: [event, value = UNKNOWN], call, site }, callee) => {
  const written = call?.args[1] ? { file: site.file, node: call.args[1] } : site;
  if (!machine.atStartup) return undefined;
  machine.record(site, { kind: "effect" });
  machine.store(Listeners).all.push({ event: knownString(event), value, site: written });
  return lineage(callee)[1];
};

/** EventEmitter2 and mitt take wildcards. */
const hears = (event: string, name: string): boolean =>
  event.includes("*") ? new RegExp(`^${event.split(/\*+/).map(escapeRegExp).join(".*")}$`).test(name) : event === name;

const emit: CallRule = (machine, { positional: [event, ...rest], site }) => {
  const names = optionsOf(event).map(knownString);
  for (const listener of machine.store(Listeners).all) {
    if (listener.event !== undefined && !names.includes(undefined) && !names.some((name) => hears(listener.event!, name!))) continue;
    const isAsync = closuresIn([listener.value], 0).some(({ node }) => node.isAsync || node.isArrow || node.body.at(-1)?.kind === "return");
    if (isAsync) start(machine, "listener", listener.value, { positional: rest, named: new Map() }, listener.site);
    else machine.maybe(() => machine.call(listener.value, rest, site));
  }
  return UNKNOWN;
};

const dispatch: CallRule = (machine, invocation, ...rest) => {
  const [event] = invocation.positional;
  const [name = UNKNOWN, options = UNKNOWN] = (event?.kind === "external" && event.invocation?.positional) || [];
  return emit(machine, { ...invocation, positional: [name, options] }, ...rest);
};

function closesGroup(owner: Closure | undefined): boolean {
  const code = owner ? textOf(owner.scope.file, owner.node) : "";
  return /\bwith .*TaskGroup\(/.test(code) && !/\byield\b/.test(code);
}

export const background: Library = {
  packages:
    /^(global|timers|process|request|on-finished|stream|events|eventemitter[23]|emittery|mitt|express|flask|lodash.*|threading|concurrent|asyncio|fastapi|starlette|anyio|flask_executor)$/,
  calls: [
    [/^(timers\.)?(setTimeout|setImmediate|queueMicrotask|process\.nextTick)$/, timer],
    [/^(timers\.)?setInterval$/, interval],
    [/^lodash(-es)?[./](debounce|throttle)\(\)$/, debounced],
    [/^(event.*|emittery|mitt)\(\)\.(on|once|addListener|prependListener)$/, subscribe],
    // An app's events for start-up are followed where they are listened to.
    [
      /^express\(\)\.on$/,
      (machine, invocation, ...rest) => (isStartupEvent(invocation.positional[0]) ? undefined : subscribe(machine, invocation, ...rest)),
    ],
    [/^(event.*|emittery|mitt|express)\(\)\.emit(Async)?$/, emit],
    [/^EventTarget\(\)\.addEventListener$/, subscribe],
    [/^EventTarget\(\)\.dispatchEvent$/, dispatch],
    [/^(response\.(on|once)|on-finished|stream\.finished)$/, afterAnswer(1)],
    [/^response\.end$/, afterAnswer(-1)],
    [/^flask\..*\.call_on_close$/, withRest("callback")],
    // Making a thread does not run its target; starting it does.
    [/^threading\.Thread$/, (machine, invocation, callee) => (machine.atStartup ? undefined : machine.extend(callee, "()", invocation))],
    [/^threading\.(Thread|Timer)\(\)\.start$/, thread],
    [/^asyncio\..*create_task\(\)\.result$/, (machine, { site }, { parent }) => settled(machine, parent!, site)],
    [/Executor\(\)\.submit$/, submit],
    [/Executor\(\)\.map$/, (machine, { positional, site }) => machine.call(machine.package("builtins", "map"), positional, site)],
    [
      /\.BackgroundTasks?(\(\)\.add_task)?$/,
      (machine, invocation, callee, match) =>
        invocation.positional.length > 0 ? withRest("task")(machine, invocation, callee, match) : undefined,
    ],
    [
      /^asyncio\..*\.run_in_executor$/,
      (machine, invocation, ...rest) =>
        (invocation.call?.isDiscarded && !invocation.call.isAwaited ? withRest("thread", 1) : inPlace(1))(machine, invocation, ...rest),
    ],
    [
      /^anyio\.create_task_group\(\)\.start_soon$/,
      (machine, invocation, ...rest) => {
        const [target = UNKNOWN, ...positional] = invocation.positional;
        if (!machine.atStartup) return inPlace(0)(machine, invocation, ...rest);
        return scheduleLoop(machine, target, { positional, named: new Map() }, invocation.site, [])
          ? UNKNOWN
          : withRest("thread")(machine, invocation, ...rest);
      },
    ],
    [/^(asyncio\.to_thread|anyio\.to_thread\.run_sync|\w+\.concurrency\.run_in_threadpool)$/, inPlace(0)],
    [
      /^asyncio\.(.*\.)?(create_task|ensure_future)$/,
      (machine, { site, call }, callee) => {
        // A group of tasks is waited for, unless the lifespan yields inside it.
        if (callee.path.includes("TaskGroup") && (!machine.atStartup || closesGroup(machine.stack.at(-1)))) return undefined;
        // The coroutine was followed as an argument; only now is it known to be detached.
        const { facts } = machine.trace;
        const isCoroutine = (fact: Fact): fact is FactOf<"call"> =>
          fact.kind === "call" && fact.call?.isAwaited !== true && fact.callee.node.isAsync && fact.caller !== undefined && !fact.detached;
        const given = call?.args[0]?.value;
        // `to_thread(work)` is a coroutine that runs a plain function.
        const runsInThread = (fact: Fact): boolean => fact.kind === "call" && !fact.call && fact.site.node === given;
        const written = facts.findLastIndex((fact) => runsInThread(fact) || (isCoroutine(fact) && fact.call === given));
        const from = written === -1 ? facts.findLastIndex(isCoroutine) : written;
        const first = facts[from];
        if (first?.kind !== "call" || call?.isAwaited) return undefined;
        if (!machine.atStartup && first.caller && isAwaitedLater(site, first.caller.node)) return undefined;
        if (machine.atStartup && first.invocation) {
          const followed = facts.splice(from);
          // A thread would give the job its arguments too late.
          const isInTime = first.callee.node.isAsync || allArguments(first.invocation).length === 0;
          if (isInTime && scheduleLoop(machine, first.callee, first.invocation, site, [])) return undefined;
          for (const fact of followed) facts.push(fact);
          noteWorker(machine, { value: first.callee, given: first.invocation, site });
        }
        const work: Detached = { how: "task", site, callees: [first.callee] };
        for (const fact of facts.slice(from)) fact.detached ??= work;
        if (!machine.atStartup) machine.record(site, { kind: "detached", work });
        return undefined;
      },
    ],
  ],
  instances: [
    [
      /^threading\.Thread$/,
      (machine, instance, type) => {
        const run = classMember(type, "run");
        if (run)
          instance.props.set(
            "start",
            nativeFunction((invocation) => startOwn(machine, bindTo(run, instance), invocation)),
          );
      },
    ],
  ],
};
