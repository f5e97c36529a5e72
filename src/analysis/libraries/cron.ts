/** From the schedules of cron libraries to those of EventBridge Scheduler. */

export type Timing = { expressions: string[] } | { problem: string };

const DAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
const NICKNAMES: Record<string, string> = {
  "@hourly": "0 * * * *",
  "@daily": "0 0 * * *",
  "@midnight": "0 0 * * *",
  "@weekly": "0 0 * * 0",
  "@monthly": "0 0 1 * *",
  "@yearly": "0 0 1 1 *",
  "@annually": "0 0 1 1 *",
};

export interface CronFields {
  second: string;
  minute: string;
  hour: string;
  day: string;
  month: string;
  weekday: string;
}

/** Libraries differ on which day is 0, and on whether a day and a weekday must both match or only one. */
export interface Dialect {
  zeroIsMonday?: boolean;
  eitherDayMatches?: boolean;
}

export function every(seconds: number): Timing {
  if (!(seconds >= 60) || seconds % 60 !== 0)
    return { problem: `EventBridge Scheduler counts in whole minutes, and this job runs every ${seconds} seconds.` };
  const [size, unit] = (
    [
      [86_400, "day"],
      [3600, "hour"],
      [60, "minute"],
    ] as const
  ).find(([length]) => seconds % length === 0)!;
  return { expressions: [`rate(${seconds / size} ${unit}${seconds === size ? "" : "s"})`] };
}

export function fromCrontab(line: string, dialect: Dialect = {}): Timing {
  const fields = (NICKNAMES[line.trim()] ?? line).trim().split(/\s+/);
  if (fields.length !== 5 && fields.length !== 6) return { problem: `"${line}" is not a cron line of five or six fields.` };
  const [second, minute, hour, day, month, weekday] = (fields.length === 5 ? ["0", ...fields] : fields) as [
    string,
    string,
    string,
    string,
    string,
    string,
  ];
  return fromFields({ second, minute, hour, day, month, weekday }, dialect);
}

export function fromFields({ second, minute, hour, day, month, weekday }: CronFields, dialect: Dialect): Timing {
  if (!/^\d+$|^[*0]\/60$/.test(second)) return { problem: "EventBridge Scheduler cannot run a job more than once a minute." };
  const months = month.toUpperCase().replace(/([A-Z]{3})[A-Z]+/g, "$1");
  const days = day.replace(/^last$/i, "L");
  const weekdays = weekdayNames(weekday, dialect);
  const isPlain = [minute, hour, days.replace(/^[L?]$/, "*"), months.replace(/[A-Z]{3}/g, "1")].every((field) => /^[\d*,/-]+$/.test(field));
  if (!isPlain || weekdays === undefined)
    return { problem: `EventBridge Scheduler has no form for "${[minute, hour, day, month, weekday].join(" ")}".` };

  const step = (field: string, first: number): string => field.replaceAll("*/", `${first}/`);
  const line = (dayField: string, weekdayField: string): string =>
    `cron(${step(minute, 0)} ${step(hour, 0)} ${step(dayField, 1)} ${step(months, 1)} ${weekdayField} *)`;
  if (weekdays === "*") return { expressions: [line(days.replace("?", "*"), "?")] };
  if (/^[*?]$/.test(days)) return { expressions: [line("?", weekdays)] };
  if (dialect.eitherDayMatches) return { expressions: [line(days, "?"), line("?", weekdays)] };
  return { problem: "EventBridge Scheduler cannot require both a day of the month and a weekday." };
}

/** Names, because EventBridge counts weekdays from 1 for Sunday. */
function weekdayNames(field: string, { zeroIsMonday }: Dialect): string | undefined {
  if (/^[*?]$/.test(field)) return "*";
  const shift = zeroIsMonday ? 1 : 0;
  const number = (text: string): number =>
    /^\d$/.test(text) ? Number(text) : DAYS.includes(text.slice(0, 3)) ? (DAYS.indexOf(text.slice(0, 3)) + 7 - shift) % 7 : NaN;
  const chosen = new Set<number>();
  for (const part of field.toUpperCase().split(",")) {
    const [, from, to, step] = part.replace("*", "0-6").match(/^(\w+)(?:-(\w+))?(?:\/([1-9]))?$/) ?? [];
    const [first, last] = [number(from ?? ""), number(to ?? (step ? "6" : (from ?? "")))];
    if (Number.isNaN(first + last)) return undefined;
    for (let day = first; day <= (last < first ? last + 7 : last); day += Number(step ?? 1)) chosen.add((day + shift) % 7);
  }
  const days = [...chosen].sort();
  const isRange = days.length > 2 && days.at(-1)! - days[0]! === days.length - 1;
  return isRange ? `${DAYS[days[0]!]}-${DAYS[days.at(-1)!]}` : days.map((day) => DAYS[day]).join(",");
}
