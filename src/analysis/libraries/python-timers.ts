/** The home-made job of a `threading.Timer` whose function sets the next one. */
import { type CallChain, factsOf } from "../evaluate/facts";
import type { Machine } from "../evaluate/machine";
import { byDefault, type Invocation, type Site, type Value } from "../evaluate/values";
import type { Call } from "../languages/syntax";
import { every } from "./cron";
import { ScheduledJobs } from "./schedules";
import { forgetFirstRound } from "./sleep-loops";

const chainOf = (link: CallChain | undefined): CallChain[] => (link ? [...chainOf(link.outer), link] : []);

/** Says whether starting this timer belongs to such a job, and makes the job when start-up first gets to it. */
export function scheduleRepeatingTimer(machine: Machine, worker: Value, interval: Value | undefined, given: Invocation): boolean {
  if (worker.kind !== "function") return false;
  const { all } = machine.store(ScheduledJobs);
  if (all.some(({ callback, restart }) => restart && callback.kind === "function" && callback.node === worker.node)) return true;
  const delay = byDefault(interval);
  const seconds = delay?.kind === "constant" ? Number(delay.value) : NaN;
  const timing = every(seconds);
  if (!machine.atStartup || "problem" in timing) return false;

  const { positional, named } = given;
  const { facts } = machine.request(() => machine.call(worker, positional, given.site, { named }));
  const [again, another] = factsOf(facts, "detached").filter(({ work }) => work.callees[0]?.node === worker.node);
  if (!again || (another && another.site.node !== again.site.node) || again.work.delayMs !== seconds * 1000) return false;

  // Start-up either sets the first timer, or runs the first round itself.
  const entered = factsOf(machine.startup.facts, "call").findLast(({ callee }) => callee.node === worker.node);
  const firstRound = chainOf(machine.within).find(({ site }) => site.node === entered?.site.node);
  const start = (firstRound?.site ?? given.site) as Site<Call>;
  const { callee, args } = start.node;
  if (firstRound ? args.length > 0 : callee.kind !== "member") return false;
  if (firstRound) forgetFirstRound(machine, firstRound);
  machine.record(start, { kind: "effect" });
  const kept = [!firstRound && callee.kind === "member" ? callee.object : callee];
  const restart = again.site as Site<Call>;
  all.push({
    site: start,
    callback: worker,
    kept,
    positional,
    named,
    written: `every ${seconds} seconds`,
    timing,
    restart,
    from: [interval],
  });
  return true;
}
