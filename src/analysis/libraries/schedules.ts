/** Jobs that start-up schedules, and JavaScript's ways to do it. */
import { computedFrom, exampleOf } from "../evaluate/assumed";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import type { Invocation, Site, Value } from "../evaluate/values";
import { allArguments, byDefault, constant, defaultString, entry, flatten, optionsOf, UNKNOWN } from "../evaluate/values";
import type { Call, Span } from "../languages/syntax";
import { every, fromCrontab, type Timing } from "./cron";
import type { SleepLoop } from "./sleep-loops";

export interface ScheduledJob {
  site: Site;
  call?: Call;
  callback: Value;
  /** The arguments to keep, in order: the function and what it is called with. None for a decorator. */
  kept: Span[];
  positional: Value[];
  named: ReadonlyMap<string, Value>;
  written: string;
  timing: Timing;
  timezone?: string;
  /** The values that the schedule and its time zone were read from. */
  from?: (Value | undefined)[];
  /** A plain interval, which is only a job when it does more than tidy memory. */
  isTimer?: boolean;
  loop?: SleepLoop;
  /** The call with which a timer's function starts the next timer. */
  restart?: Site<Call>;
  /** It is an entry of Flask-APScheduler's `JOBS`, and `kept` holds the values of its function and arguments. */
  isListed?: boolean;
}

export class ScheduledJobs {
  readonly all: ScheduledJob[] = [];
}

export const UNREADABLE: Timing = { problem: "The schedule is computed in a way that cannot be followed." };

export function addJob(
  machine: Machine,
  invocation: Invocation,
  job: Omit<ScheduledJob, "site" | "call" | "positional" | "named"> & Partial<ScheduledJob>,
): Value | undefined {
  if (!machine.atStartup) return undefined;
  const { site, call, named } = invocation;
  const from = [...invocation.positional, ...[...named].flatMap(([name, value]) => (name === "kwargs" ? [] : [value]))];
  machine.record(site, { kind: "effect" });
  machine.store(ScheduledJobs).all.push({ site, call, from, positional: [], named: new Map(), ...job });
  return machine.extend(machine.package("global", "job"), "()");
}

export function numberOf(value: Value | undefined): number {
  const known = byDefault(value);
  return known?.kind === "constant" ? Number(known.value) : NaN;
}

/** What the app set on an object or on a `RecurrenceRule`. */
function fieldOf(rule: Value | undefined, name: string): Value | undefined {
  if (rule?.kind !== "external") return entry(rule, name);
  return optionsOf(rule.props.get(name)).findLast((option) => option.kind !== "external" || option.invocation);
}

/** node-schedule's rule as a cron line. A field that is left out matches always, but for the second. Months start at 0. */
function recurrence(rule: Value | undefined): string | undefined {
  const isRule =
    rule?.kind === "dict" || (rule?.kind === "external" && rule.path.endsWith("RecurrenceRule()") && !rule.invocation?.positional[0]);
  // Both days have to match here, and either in a cron line.
  if (!isRule || fieldOf(rule, "year") || (fieldOf(rule, "date") && fieldOf(rule, "dayOfWeek"))) return undefined;
  const fields = ["second", "minute", "hour", "date", "month", "dayOfWeek"].map((name) => {
    const number = (value: Value | undefined): number => numberOf(value) + Number(name === "month");
    const parts = flatten([fieldOf(rule, name)]).map((part) => {
      const [from, to, step] = part.kind === "external" ? allArguments(part.invocation) : [part];
      return to ? `${number(from)}-${number(to)}${step ? `/${numberOf(step)}` : ""}` : number(from);
    });
    return parts.join() || (name === "second" ? "0" : "*");
  });
  return fields.some((field) => field.includes("NaN")) ? undefined : fields.join(" ");
}

const exampleLine = (machine: Machine, when: Value | undefined): string | undefined =>
  when?.kind === "setting" ? exampleOf(machine, when) : undefined;

/** node-cron, cron, croner and node-schedule: a cron line, a function and a time zone, in various orders. */
const cronLine: CallRule = (machine, invocation, callee) => {
  const { positional, call } = invocation;
  const options = positional.find((value) => value.kind === "dict");
  const position = positional.findIndex((value) => value.kind === "function" || value.kind === "native");
  const callback = positional[position] ?? entry(options, "onTick");
  if (!callback) return undefined;
  const first = call?.args[0]?.value;
  const inObject =
    first?.kind === "object" ? first.entries.find(({ key }) => key?.kind === "literal" && key.value === "onTick")?.value : undefined;
  const when = entry(options, "cronTime") ?? entry(options, "rule") ?? positional[callee.package === "node-schedule" ? position - 1 : 0];
  const line = defaultString(when) ?? exampleLine(machine, when) ?? recurrence(when);
  const zone =
    ["timezone", "timeZone", "tz"].map((name) => entry(options, name) ?? fieldOf(when, name)).find(Boolean) ??
    (callee.package === "cron" ? positional[4] : undefined);
  const timing = line === undefined ? UNREADABLE : fromCrontab(line, { eitherDayMatches: callee.package !== "node-cron" });
  return addJob(machine, invocation, {
    callback,
    kept: [call?.args[position] ?? inObject ?? []].flat(),
    written: line ?? "unknown",
    from: [when, zone],
    timing,
    timezone: defaultString(zone) ?? exampleLine(machine, zone),
  });
};

const interval: CallRule = (machine, invocation) => {
  const [callback = UNKNOWN, delay, ...positional] = invocation.positional;
  const seconds = numberOf(delay) / 1000;
  const kept = invocation.call?.args.filter((_, index) => index !== 1) ?? [];
  return addJob(machine, invocation, {
    callback,
    positional,
    kept,
    written: `every ${seconds} seconds`,
    timing: Number.isNaN(seconds) ? UNREADABLE : every(seconds),
    from: [delay],
    isTimer: true,
  });
};

const TOAD_SECONDS = { milliseconds: 0.001, seconds: 1, minutes: 60, hours: 3600, days: 86_400 };

/** toad-scheduler is given a job, made of a schedule and a task. It is the task that is replaced. */
const toadJob: CallRule = (machine, { positional: [job] }) => {
  const [schedule, task] = (job?.kind === "external" && job.invocation?.positional) || [];
  const made = task?.kind === "external" ? task.invocation : undefined;
  const [callback, kept] = [made?.positional[1], made?.call?.args[1]];
  if (!made || !callback || !kept) return undefined;
  const line = defaultString(entry(schedule, "cronExpression"));
  const seconds = Object.entries(TOAD_SECONDS).reduce(
    (sum, [unit, size]) => sum + size * numberOf(entry(schedule, unit) ?? constant(0)),
    0,
  );
  return addJob(machine, made, {
    callback,
    kept: [kept],
    from: [schedule],
    written: line ?? `every ${seconds} seconds`,
    timing: line ? fromCrontab(line, { eitherDayMatches: true }) : seconds ? every(seconds) : UNREADABLE,
    timezone: defaultString(entry(schedule, "timezone")),
  });
};

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** The `ms` package's "10m" and "2 hours". */
const duration: CallRule = (_, { positional: [text] }) => {
  const [, count, unit] = defaultString(text)?.match(/^([\d.]+) ?(?!ms|mil|mo)([smhdw])/) ?? [];
  return unit ? computedFrom([text], constant(Number(count) * UNIT_MS[unit]!)) : undefined;
};

export const schedules: Library = {
  packages: /^(global|timers|set-interval-async|node-cron|cron|croner|node-schedule|toad-scheduler|ms)$/,
  calls: [
    [/^(node-cron\.(schedule|createTask)|cron\.(CronJob(\.from)?|job)|croner(\.Cron)?|node-schedule\.scheduleJob)$/, cronLine],
    [/^(timers\.)?setInterval$|^set-interval-async.*\.setIntervalAsync$/, interval],
    [/^toad-scheduler\.ToadScheduler\(\)\.add\w*Job$/, toadJob],
    [/^ms$/, duration],
  ],
};
