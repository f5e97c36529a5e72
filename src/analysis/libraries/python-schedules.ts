/** APScheduler, `schedule` and `repeat_every`. */
import { itemsOf } from "../evaluate/collections";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { getMember } from "../evaluate/members";
import type { External, Invocation, Site, Value } from "../evaluate/values";
import {
  allArguments,
  argument,
  byDefault,
  constant,
  defaultString,
  flatten,
  isNothing,
  knownString,
  lineage,
  nativeFunction,
  NONE,
  optionsOf,
  UNKNOWN,
  union,
} from "../evaluate/values";
import { OTHERWISE } from "../evaluate/assumed";
import { Blueprints } from "../frameworks/flask-router";
import { type Expression, type Span, stringOf } from "../languages/syntax";
import { type CronFields, every, fromCrontab, fromFields, type Timing } from "./cron";
import { addJob, numberOf, type ScheduledJob, ScheduledJobs, UNREADABLE } from "./schedules";

const SECONDS: Record<string, number> = { seconds: 1, minutes: 60, hours: 3600, days: 86_400, weeks: 604_800 };
const APSCHEDULER_FIELDS = ["month", "day", "day_of_week", "hour", "minute", "second"];

export const zoneOf = (zone: Value | undefined): string | undefined =>
  defaultString(zone?.kind === "external" ? zone.invocation?.positional[0] : zone);

function apschedulerTiming(trigger: Value | undefined, own: ReadonlyMap<string, Value>): { written: string; timing: Timing } {
  const made = trigger?.kind === "external" ? trigger : undefined;
  const named = made?.invocation?.named ?? own;
  const line = made?.path.includes("from_crontab") ? defaultString(made.invocation?.positional[0]) : undefined;
  if (line !== undefined) return { written: line, timing: fromCrontab(line, { zeroIsMonday: true }) };
  const kind = (made?.path ?? defaultString(trigger) ?? "").toLowerCase();
  if (kind.includes("interval")) {
    const seconds = Object.entries(SECONDS).reduce(
      (sum, [unit, size]) => sum + (named.has(unit) ? numberOf(named.get(unit)) * size : 0),
      0,
    );
    return { written: `every ${seconds} seconds`, timing: Number.isNaN(seconds) ? UNREADABLE : every(seconds) };
  }
  // Fields above the smallest one given are `*`; those below it are their first value.
  const smallest = APSCHEDULER_FIELDS.findLastIndex((name) => named.has(name));
  const values = APSCHEDULER_FIELDS.map((name, index) => {
    const given = byDefault(named.get(name));
    if (named.has(name)) return given?.kind === "constant" ? String(given.value).replaceAll(" ", "") : undefined;
    return index < smallest || name === "day_of_week" ? "*" : name === "day" ? "1" : "0";
  });
  if (!kind.includes("cron") || smallest === -1 || values.includes(undefined) || named.has("week") || named.has("year"))
    return { written: "unknown", timing: UNREADABLE };
  const [month, day, weekday, hour, minute, second] = values as string[];
  const fields = { second, minute, hour, day, month, weekday } as CronFields;
  return { written: [minute, hour, day, month, weekday].join(" "), timing: fromFields(fields, { zeroIsMonday: true }) };
}

function apschedulerZone(machine: Machine, invocation: Invocation, callee: External, trigger: Value | undefined): Value | undefined {
  if (trigger?.kind === "external") {
    // A trigger that the app makes itself has the host's zone, unless it is given one, which may be `scheduler.timezone`.
    const own = trigger.path.includes("from_crontab")
      ? argument(trigger.invocation, 1, "timezone")
      : trigger.invocation?.named.get("timezone");
    if (own?.kind !== "external" || !own.path.endsWith("().timezone")) return own;
  }
  const holders = [invocation, ...lineage(callee).map((step) => step.invocation)];
  return holders.map((holder) => holder?.named.get("timezone")).find(Boolean) ?? configured(machine, "SCHEDULER_TIMEZONE")[0];
}

function apscheduler(
  machine: Machine,
  invocation: Invocation,
  callee: External,
  trigger: Value | undefined,
  job: Pick<ScheduledJob, "callback" | "kept" | "isListed">,
): Value | undefined {
  const { named } = invocation;
  const timezone = zoneOf(apschedulerZone(machine, invocation, callee, trigger));
  const positional = itemsOf(machine, named.get("args") ?? machine.list([]), "python").items;
  const kwargs = optionsOf(named.get("kwargs")).find((option) => option.kind === "dict")?.props;
  const passed = invocation.call?.args.filter(({ name }) => name === "args" || name === "kwargs") ?? [];
  return addJob(machine, invocation, {
    ...job,
    kept: [...job.kept, ...passed],
    positional,
    named: kwargs ?? new Map(),
    timezone,
    ...apschedulerTiming(trigger, named),
  });
}

/** A job may be named as `"module:function"`. */
export function functionAt(machine: Machine, given: Value, site: Site): Value {
  const [module, name] = knownString(given)?.split(":") ?? [];
  return module && name ? getMember(machine, machine.modules.python(module, site), name, site) : given;
}

const configured = (machine: Machine, ...keys: string[]): Value[] =>
  flatten(machine.store(Blueprints).all.flatMap(({ config }) => keys.map((key) => config.props.get(key))));

/** Flask-APScheduler also takes jobs from the app's config. One with no next run is paused. */
const fromConfig: CallRule = (machine, _, callee) => {
  for (const job of configured(machine, "JOBS", "SCHEDULER_JOBS")) {
    if (job.kind !== "dict" || !job.site || (job.props.has("next_run_time") && isNothing(job.props.get("next_run_time")))) continue;
    const { site, props: named } = job;
    const node = site.node as Expression;
    if (node.kind !== "object" || machine.store(ScheduledJobs).all.some((other) => other.site.node === node)) continue;
    const kept = node.entries.filter(({ key }) => /^(func|args|kwargs)$/.test(stringOf(key) ?? ""));
    const callback = functionAt(machine, named.get("func") ?? UNKNOWN, site);
    apscheduler(machine, { positional: [], named, site }, callee, named.get("trigger"), { callback, kept, isListed: true });
  }
  return NONE;
};

const byCall: CallRule = (machine, invocation, callee) => {
  const position = callee.package === "flask_apscheduler" ? 1 : 0;
  const given = argument(invocation, position, "func") ?? UNKNOWN;
  const callback = functionAt(machine, given, invocation.site);
  const written = invocation.call?.args.find((item) => item.name === "func") ?? invocation.call?.args[position];
  return apscheduler(machine, invocation, callee, argument(invocation, position + 1, "trigger"), {
    callback,
    kept: written ? [written.value] : [],
  });
};

const asDecorator = (use: (callback: Value) => unknown): Value =>
  nativeFunction(({ positional: [callback = UNKNOWN] }) => (use(callback), callback));

const DAY_OR_WEEKDAY = /^schedule\.every\(\)\.(day|\w{3,6}day)\.at\(\)\.do$/;

/** `callee` is the schedule's `do`. */
function scheduleEvery(machine: Machine, invocation: Invocation, callee: External, callback: Value, kept: Span[]): Value | undefined {
  const made = (suffix: string): Value | undefined => lineage(callee).find(({ path }) => path.endsWith(suffix))?.invocation?.positional[0];
  const day = callee.path.match(DAY_OR_WEEKDAY)?.[1];
  const [hour, minute] = defaultString(made(".at()"))?.split(":").map(Number) ?? [];
  const size = SECONDS[callee.path.match(/^schedule\.every\(\)\.(\w+?)s?\.do$/)?.[1] + "s"];
  const seconds = (made(".every()") ? numberOf(made(".every()")) : 1) * (size ?? NaN);
  const daily = day && minute !== undefined ? `${minute} ${hour} * * ${day === "day" ? "*" : day}` : undefined;
  // An hour's time is ":MM" or "MM:SS".
  const hourly =
    callee.path.endsWith(".hour.at().do") && minute !== undefined
      ? `${defaultString(made(".at()"))![0] === ":" ? minute : hour} * * * *`
      : undefined;
  const line = made(".every()") ? undefined : (daily ?? hourly);
  const timing = line ? fromCrontab(line) : Number.isNaN(seconds) ? UNREADABLE : every(seconds);
  const zone = lineage(callee).find(({ path }) => path.endsWith(".at()"))?.invocation;
  return addJob(machine, invocation, {
    callback,
    kept,
    from: [made(".every()"), ...allArguments(zone)],
    timezone: zoneOf(argument(zone, 1, "tz")),
    written: line ?? `every ${seconds} seconds`,
    timing: invocation.call?.args.some(({ spread }) => spread) ? UNREADABLE : timing,
    positional: invocation.positional.slice(1),
    named: invocation.named,
  });
}

export const pythonSchedules: Library = {
  packages: /^(datetime|(flask_)?apscheduler|schedule|fastapi_(utils|restful|utilities))$/,
  calls: [
    [
      /^datetime\.timedelta\(\)\.total_seconds$/,
      (_, __, { parent }) => {
        const { named, positional = [] } = parent?.invocation ?? {};
        const seconds = [...(named ?? [])].reduce((sum, [unit, amount]) => sum + (SECONDS[unit] ?? NaN) * numberOf(amount), 0);
        return seconds > 0 && positional.length === 0 ? union([constant(seconds), OTHERWISE]) : undefined;
      },
    ],
    [/apscheduler.*\.add_job$/, byCall],
    [
      /apscheduler.*\.(scheduled_job|task)$/,
      (machine, invocation, callee) =>
        asDecorator((callback) => apscheduler(machine, invocation, callee, argument(invocation, 0, "trigger"), { callback, kept: [] })),
    ],
    [/^flask_apscheduler.*\.start$/, fromConfig],
    [/apscheduler.*\.(start|shutdown)$/, () => NONE],
    [
      /^schedule\.every\(\).*\.do$/,
      (machine, invocation, callee) =>
        scheduleEvery(machine, invocation, callee, invocation.positional[0] ?? UNKNOWN, invocation.call?.args.slice(0, 1) ?? []),
    ],
    [
      /^schedule\.repeat$/,
      (machine, invocation) => {
        const [job] = invocation.positional;
        if (job?.kind !== "external") return undefined;
        return asDecorator((callback) => scheduleEvery(machine, invocation, machine.extend(job, ".do"), callback, []));
      },
    ],
    [
      /\.repeat_every$/,
      (machine, invocation) =>
        nativeFunction(({ positional: [callback = UNKNOWN] }) => {
          const seconds = numberOf(invocation.named.get("seconds"));
          addJob(machine, invocation, {
            callback,
            kept: [],
            written: `every ${seconds} seconds`,
            timing: Number.isNaN(seconds) ? UNREADABLE : every(seconds),
          });
          return nativeFunction(() => NONE);
        }),
    ],
  ],
};
