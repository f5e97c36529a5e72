/** Text doubles in size with each branch that may add to it, so of a large one only the beginnings are kept. */
import { optionsOf, union, UNKNOWN } from "./unions";
import type { Value } from "./values";

export const MAX_LENGTH = 100_000;
const MAX_SIZE = 512;
const MAX_BEGINNING_SIZE = 32;

export const partsOf = (value: Value): Value[] => (value.kind === "text" ? value.parts : [value]);

function exceeds(value: Value, limit: number): boolean {
  const pending = [value];
  for (let size = 0; size <= limit;) {
    const next = pending.pop();
    if (!next) return false;
    if (next.kind === "text") pending.push(...next.parts);
    else if (next.kind === "union") pending.push(...next.options);
    else size++;
    if (next.kind === "setting" && next.fallback) pending.push(next.fallback);
  }
  return true;
}

function beginningsOf(value: Value): Value[] {
  return optionsOf(value).flatMap((option): Value[] => {
    const parts = partsOf(option);
    const end = parts.findIndex((part) => exceeds(part, MAX_BEGINNING_SIZE));
    if (end < 0) return [option];
    if (option.kind !== "text") return [UNKNOWN];
    return end <= 1 ? beginningsOf(parts[0]!) : [{ kind: "text", parts: parts.slice(0, end) }];
  });
}

export const isTooLarge = (value: Value): boolean => exceeds(value, MAX_SIZE);

/** The parts that stand for one part of a text. */
export const shortened = (part: Value): Value[] => (isTooLarge(part) ? [...partsOf(union(beginningsOf(part))), UNKNOWN] : [part]);
