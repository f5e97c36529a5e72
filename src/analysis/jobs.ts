import { posix } from "node:path";
import { uniqueBy } from "../collections";
import { kebab, uniqueNames } from "../names";
import { expectations, settingsBehind } from "./evaluate/assumed";
import { closuresIn } from "./evaluate/externals";
import { type Fact, type FactOf, factsOf } from "./evaluate/facts";
import type { Machine } from "./evaluate/machine";
import { givesPromise } from "./evaluate/promises";
import { allArguments, type Class, type Closure } from "./evaluate/values";
import { type ScheduledJob, ScheduledJobs } from "./libraries/schedules";
import type { Requests } from "./requests";
import { hasOwnName } from "./work-names";

export interface NamedJob extends ScheduledJob {
  name: string;
  /** The function that does the work. */
  worker: string;
  facts: Fact[];
  /** The variables that the schedule or its time zone came from, each with the value that was taken for it. */
  settings: { name: string; value: string; isZone: boolean }[];
}

function settingsOf(machine: Machine, { from = [], timezone }: ScheduledJob): NamedJob["settings"] {
  return uniqueBy(
    from.flatMap((value) => settingsBehind(value)),
    ({ name }) => name,
  ).flatMap((setting) => {
    const value = expectations(machine, [setting])[0]?.[0]?.value;
    return value === undefined ? [] : [{ name: setting.name, value: String(value), isZone: value === timezone }];
  });
}

const IN_MEMORY = /^(global|process|util|winston|pino|debug)$/;

const SAYS_NOTHING = /^(onTick|wrapper|info|log|debug|constructor|__\w+__|[_#]?(run|loop|tick)|fn|func|callback|job|task)$/;
const RUNS_ANY_JOB = /^[_#]?(run|execute)_?(once|job|task|safely)$/i;

/** One job's own class, and not the one that runs any. */
const isJobClass = (type: Class | undefined): boolean =>
  type?.scope.file.language === "javascript" &&
  (type.bases.some(({ kind }) => kind === "class") ||
    /^(?!Scheduled|Base|Abstract|Cron|Periodic|Recurring|Background|Interval)\w+(Job|Task)$/.test(type.node.name ?? ""));

function ownName(closure: Closure): string | undefined {
  const { path, text } = closure.scope.file;
  const isWholeModule = /(export default|module\.exports =)\s*$/.test(text.slice(Math.max(closure.node.start - 20, 0), closure.node.start));
  if (isWholeModule && !closure.node.name) return posix.parse(path).name;
  const own = closure.name ?? closure.node.name;
  const isJobFile = /(^|\/)(jobs|tasks|crons?)\/(?!index|schedul|run|base)[^/]+s$/.test(path);
  if (isJobFile && !closure.scope.parent && /^(run|handler|execute|task)$/.test(own ?? "")) return posix.basename(path).split(".")[0];
  if (own === "run" && isJobClass(closure.home)) return own;
  return closure.node.isGetter || !hasOwnName(closure) || SAYS_NOTHING.test(own ?? "") ? undefined : own;
}

/** The first function that does the work itself, and is not there to lock, log or time it. */
function workerAmong(machine: Machine, calls: FactOf<"call">[]): Closure | undefined {
  const named = calls.filter(({ callee }) => ownName(callee));
  const isWork = ({ callee, invocation }: FactOf<"call">): boolean =>
    (callee === calls[0]!.callee || callee.scope.file.language === "python" || givesPromise(machine, callee.node)) &&
    closuresIn(allArguments(invocation), RUNS_ANY_JOB.test(ownName(callee)!) ? 1 : 0).length === 0;
  return (named.find(isWork) ?? named[0])?.callee;
}

/** What a package's hooks do comes after, and says nothing about the job. */
function ownCalls({ hooks }: Machine, { callback }: ScheduledJob, facts: Fact[]): FactOf<"call">[] {
  const calls = factsOf(facts, "call");
  const end = calls.findIndex(({ callee, caller }) => !caller && callee !== callback && hooks.some(({ closure }) => closure === callee));
  return end === -1 ? calls : calls.slice(0, end);
}

export function findJobs(machine: Machine, requests: Requests): NamedJob[] {
  const unique = uniqueNames();
  return machine.store(ScheduledJobs).all.flatMap((job) => {
    const facts = requests.ofJob(job);
    // An interval that only tidies memory belongs to the instance, and stays in it.
    if (job.isTimer && factsOf(facts, "external").every(({ callee }) => IN_MEMORY.test(callee.package) && callee.path !== "fetch"))
      return [];
    const calls = ownCalls(machine, job, facts);
    // A loop that is given its work may run several jobs.
    const given = job.loop ? closuresIn([...job.positional, ...job.named.values()], 0) : [];
    const method = given.find(ownName) ?? workerAmong(machine, calls);
    const worker = (method && ownName(method)) ?? (job.loop && calls[0]?.callee.home?.node.name) ?? posix.parse(job.site.file.path).name;
    // Every job of a base class has the same method.
    const title = (/^(execute|handle|perform|process|run)$/.test(worker) && method?.home?.node.name) || worker;
    return [
      {
        ...job,
        name: unique(`job-${kebab(title)}`.replace(/^job-(.*)-job$/, "job-$1")),
        worker,
        facts,
        settings: settingsOf(machine, job),
      },
    ];
  });
}
