/** A Python loop that sleeps until a time of day, which it works out from the clock. */
import { evaluate } from "../evaluate/expressions";
import type { Machine } from "../evaluate/machine";
import type { Scope } from "../evaluate/scope";
import { byDefault } from "../evaluate/values";
import { type Call, dottedName, type Expression, textOf } from "../languages/syntax";
import { type SyntaxNode, walk } from "../languages/walk";
import { fromCrontab } from "./cron";
import { zoneOf } from "./python-schedules";
import type { ScheduledJob } from "./schedules";

/** Code that works the delay out, with the variables that it sees. */
export interface Reckoning {
  nodes: SyntaxNode[];
  scope: Scope;
}

export type Schedule = Pick<ScheduledJob, "written" | "timing" | "timezone" | "from">;
type Use = { name: string; call: Call; scope: Scope };

const OTHER_PERIOD = /weekday|isocalendar|\.(day|month|minute|hour)\b|\b(day|month|weeks)=|random|jitter|\bmin\(/;
const ONE_DAY = /^\((days=1|1|hours=24)\)$/;

const argumentOf = ({ args }: Call, name: string, position = -1): Expression | undefined =>
  (args.find((given) => given.name === name) ?? (args[position]?.name ? undefined : args[position]))?.value;

function callsIn(code: Reckoning[]): Use[] {
  const uses: Use[] = [];
  for (const { nodes, scope } of code)
    walk(nodes, (call) => {
      if (call.kind === "call")
        uses.push({ name: call.callee.kind === "member" ? call.callee.name : (dottedName(call.callee) ?? ""), call, scope });
    });
  return uses;
}

export function dailySchedule(machine: Machine, code: Reckoning[]): Schedule | undefined {
  const texts = code.flatMap(({ nodes, scope }) => nodes.map((node) => textOf(scope.file, node)));
  // What is passed as the hour may be a field of that name.
  if (texts.some((text) => OTHER_PERIOD.test(text.replaceAll(/\b(hour|minute)=[\w.]+/g, "")))) return undefined;
  const uses = callsIn(code);
  const steps = uses.filter(({ name }) => name === "timedelta");
  if (steps.length === 0 || !steps.every(({ call, scope }) => ONE_DAY.test(textOf(scope.file, call.argsSpan)))) return undefined;
  const isCombined = uses.some(({ name }) => name === "combine");
  const [time, another] = uses.filter(({ name, call }) =>
    isCombined ? /^(?!datetime)\w*time$/.test(name) : name === "replace" && argumentOf(call, "hour"),
  );
  if (another || (!time && !texts.some((text) => /\btime\.min\b/.test(text)))) return undefined;
  const numberOf = (name: string, position: number): number => {
    const written = time && argumentOf(time.call, name, position);
    const value = written && byDefault(evaluate(machine, written, time.scope));
    // `replace` keeps the clock's own minute.
    return !written && isCombined ? 0 : value?.kind === "constant" ? Number(value.value) : NaN;
  };
  const [hour, minute] = [numberOf("hour", 0), numberOf("minute", 1)];
  const clock = uses.find(({ name }) => name === "now");
  const zone = clock?.call.args[0]?.value;
  const isUtc = !zone || /\butc$/i.test(dottedName(zone) ?? "");
  // The hour is then of another zone than the clock's.
  if (isUtc && uses.some(({ name }) => /^(astimezone|localize)$/.test(name))) return undefined;
  const timezone = isUtc ? undefined : zoneOf(evaluate(machine, zone, clock.scope));
  if (!Number.isInteger(hour + minute) || (!isUtc && !timezone)) return undefined;
  const written = `${minute} ${hour} * * *`;
  return { written, timing: fromCrontab(written), timezone };
}
