/** Writes that look like filling something on first use, and are a record of what has happened. */
import { groupBy, memoized } from "../../collections";
import { escapeRegExp } from "../../text";
import type { Findings } from "../analysis";
import { type FactOf, factsOf } from "../evaluate/facts";
import { somethingIn, type Value } from "../evaluate/values";
import { textOf } from "../languages/syntax";

type Write = FactOf<"state">;

const TIME_OR_RANDOM = /^(time|datetime|uuid|secrets|random)\.|^Date(\.now)?\(\)/;

/** What these mark is harmless to do again. */
const REPEATABLE = /ensured|created|check|refresh|fetch|load|warn|logged/i;

const writesByFunction = memoized(({ facts }: Findings) => groupBy(factsOf(facts, "state"), ({ caller }) => caller?.node));

const comesFrom = (value: Value, path: RegExp): boolean =>
  somethingIn(value).some((option) => option.kind === "external" && path.test(option.path));

/** A time, a made-up value or a tick, with nothing beside it that it could be the age of. */
function isMark(findings: Findings, { caller, site }: Write): boolean {
  const marks = ({ name, how, value }: Write): boolean =>
    how === "remove" || comesFrom(value, TIME_OR_RANDOM) || (name === "[]" && value.kind === "constant" && value.value === true);
  return !REPEATABLE.test(textOf(site.file, site.node).split(/[([]/)[0]!) && writesByFunction(findings).get(caller?.node)!.every(marks);
}

/** What a service last answered, which no code asks for again when it is missing or old. */
function isLastAnswer({ site: { file, node }, value }: Write): boolean {
  const isTested = new RegExp(`\\bif\\b[^:\\n]*(${escapeRegExp(textOf(file, node).split("[")[0]!)}|expir|stale|valid|fresh)`);
  return comesFrom(value, /^(requests|httpx|aiohttp)\..*\.(json\(\)|text)/) && !isTested.test(file.text);
}

/** The keys of a collection that is asked what it has, and never loses any. */
export function isHistory({ site: { file, node } }: Write): boolean {
  const name = textOf(file, node).match(/^([\w.#]+)\.(add|set|push)\(/)?.[1];
  const calls = (methods: string): boolean => new RegExp(`${escapeRegExp(name!)}\\.(${methods})\\(`).test(file.text);
  return name !== undefined && calls("has|includes") && !calls("delete|clear|shift|splice|pop");
}

export const isRecord = (findings: Findings, write: Write): boolean => isMark(findings, write) || isLastAnswer(write);
