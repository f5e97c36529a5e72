/** A `setTimeout` of start-up whose function comes to set it again, by whatever way, is a job. */
import { factsOf } from "../evaluate/facts";
import type { Machine } from "../evaluate/machine";
import type { Closure, Invocation, Site, Value } from "../evaluate/values";
import { type Call, contains, type FunctionNode, textOf } from "../languages/syntax";
import { some } from "../languages/walk";
import { every } from "./cron";
import { addJob, numberOf, ScheduledJobs, UNREADABLE } from "./schedules";
import { forgetFirstRound } from "./sleep-loops";

const RETRIES = /retr(y|ies)|attempt|reconnect|back-?off|wait_?(for|until)/i;
const AFTER_FAILURE = /(\.catch\(|\bif \(err\w*\)|["']error["'],)((?!\.(finally|then)\()[^;])*$/;
const NEARBY_CHARACTERS = 200;

/** What such a `setTimeout` gives. */
export const JOB_TIMER = "Timeout";

/** The function that is being tried, and the timers that it has set for itself. */
class Trial {
  node?: FunctionNode;
  restarts: Invocation[] = [];
}

/** It is set again only until something succeeds. */
function isRetry({ site: { file, node }, positional: [, delay], call }: Invocation, worker: Closure): boolean {
  const isCaught = some(
    file.body,
    (inner) => inner.kind === "try" && inner.handlers.some(({ body }) => body.some((item) => contains(item, node))),
  );
  const before = file.text.slice(Math.max(node.start - NEARBY_CHARACTERS, 0), node.start);
  const words = `${worker.name} ${worker.scope.frame?.closure.name} ${call && delay ? textOf(file, call.argsSpan) : ""}`;
  return isCaught || AFTER_FAILURE.test(before) || RETRIES.test(words);
}

/** Says whether this `setTimeout` belongs to such a job, and makes the job when start-up gets to it. */
export function scheduleRearmed(machine: Machine, worker: Value, invocation: Invocation): boolean {
  if (worker.kind !== "function" || !invocation.call) return false;
  const trial = machine.store(Trial);
  if (!machine.atStartup) {
    if (trial.node === worker.node) return trial.restarts.push(invocation) > 0;
    // A request may ask for a round of its own.
    const { site } = invocation;
    const isInside = site.file === worker.scope.file && contains(worker.node, site.node);
    return machine
      .store(ScheduledJobs)
      .all.some(
        ({ restart, callback }) => restart && (callback as Closure).node === worker.node && (isInside || restart.node === site.node),
      );
  }
  Object.assign(trial, { node: worker.node, restarts: [] });
  const { facts } = machine.request(() => machine.call(worker, invocation.positional.slice(2), invocation.site));
  trial.node = undefined;
  const restart = trial.restarts.find((each) => !isRetry(each, worker));
  // One that only tidies memory belongs to the instance.
  if (!restart || !factsOf(facts, "external").some(({ callee }) => callee.package !== "global" || callee.path === "fetch")) return false;
  const seconds = numberOf(restart.positional[1]) / 1000;
  // Start-up may run the first round itself, which is then the job's.
  const firstRound = machine.stack.at(-1)?.node === worker.node ? machine.within : undefined;
  const start = firstRound?.site as Site<Call> | undefined;
  const isDirect =
    firstRound &&
    start?.node.kind === "call" &&
    start.node.isDiscarded &&
    start.node.args.length === 0 &&
    start.node.callee.kind === "name";
  if (isDirect) forgetFirstRound(machine, firstRound);
  addJob(machine, isDirect ? { ...invocation, site: start, call: start.node } : invocation, {
    callback: worker,
    positional: invocation.positional.slice(2),
    kept: isDirect ? [start.node.callee] : invocation.call.args.filter((_, index) => index !== 1),
    written: Number.isNaN(seconds) ? "unknown" : `every ${seconds} seconds`,
    timing: Number.isNaN(seconds) ? UNREADABLE : every(seconds),
    from: [restart.positional[1]],
    restart: restart.site as Site<Call>,
  });
  return true;
}
