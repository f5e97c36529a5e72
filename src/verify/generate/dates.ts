/** Dates and times for a field, such that what ends does so after what starts. */
import type { Json } from "../types";

const DAY_MS = 86_400_000;
const HAS_TIME = /datetime|_at$|iso8601|timestamp|^(start|end)s?(_?time)?$|^(when|slot)$/;
const IS_DATE = /^(is)?date$|_date$|^date_|_on$|^(day|due|deadline|dob|birthday|check_?(in|out)|until|since|arrival|departure)$/;
const IS_CLOCK = /^(time|opens|closes)$|_time$/;
const ENDS = /(^|_)(ends?|to|until|out|checkout|departure|return|closes?|finish|expir\w+|due|deadline)(_|$)/;
const IS_PAST = /birth|^dob$|born|hired|joined|published|purchased|^since$/;

/**
 * Each `serial` has days of its own, so that no two bookings overlap. Days far ahead come first, as stored cases must not go
 * stale; then ones soon and ones just past, for apps that limit how far ahead a thing may be. `words` are the field's checks.
 */
export function datesFor(name: string, words: string[], serial: number): Json[] {
  const is = (pattern: RegExp) => [name, ...words].some((word) => pattern.test(word));
  const ends = ENDS.test(name);
  const today = Date.now() - (Date.now() % DAY_MS);
  const ahead = [Date.UTC(2040, 0, 1 + serial * 2), today + (2 + (serial % 12) * 2) * DAY_MS, today - 3 * DAY_MS];
  const starts = IS_PAST.test(name) ? [Date.UTC(1990, 0, 1 + serial), ...ahead] : ahead;
  const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10);
  const clock = ends ? "11:00" : "10:00";
  const moments = starts.map((start) => `${dayOf(start)}T${clock}:00Z`);
  const days = starts.map((start) => dayOf(start + (ends ? DAY_MS : 0)));
  const clocks = is(IS_CLOCK) ? [clock] : [];
  if (is(HAS_TIME)) return [moments[0]!, ...clocks, days[0]!, ...moments.slice(1), ...days.slice(1)];
  if (is(IS_DATE)) return [days[0]!, moments[0]!, ...days.slice(1), ...moments.slice(1)];
  return clocks.length > 0 ? [...clocks, ...moments] : /^(month|period)$/.test(name) ? [days[0]!.slice(0, 7)] : [];
}
