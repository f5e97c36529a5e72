/** Which of a request's writes to memory are to a cache, by its name or by what it holds. */
import { groupBy, memoized } from "../../collections";
import type { Findings } from "../analysis";
import { type Fact, type FactOf, factsOf, nameOf } from "../evaluate/facts";
import type { Scope } from "../evaluate/scope";
import { isNothing, somethingIn, type Value } from "../evaluate/values";
import { textOf } from "../languages/syntax";
import { refetchedWrites } from "./refetched";

type Write = FactOf<"state">;

const CACHE_NAME = /cache|memo(?!ry)/i;
const NAMES_A_TIME = /expir|until|fetched|loaded|time|[a-z]At$|\bat$/;
const RANDOM = /\b(Math\.random|random(Int|Bytes|UUID)|secrets\.\w+|random\.randint)\(/;
const NAMES_CODE = /[,=][^]*\b(code|otp|pin|nonce)\b/;
const MAX_NESTING = 2;

const writtenName = ({ site }: Write): string => textOf(site.file, site.node).split(/[([]/)[0]!;
const isJavaScript = ({ site }: Write): boolean => site.file.language === "javascript";

export const fills = ({ how, value }: Write): boolean => how === "set" && !isNothing(value);

/** What AWS answered, alone or in an entry with its time. */
function isFetched(value: Value, depth = MAX_NESTING): boolean {
  return somethingIn(value).some((option) =>
    option.kind === "dict"
      ? depth > 0 && [...option.props.values()].some((inner) => isFetched(inner, depth - 1))
      : option.kind === "external" && /^@?aws-sdk/.test(option.package) && /\(\)\.Items?\b/.test(option.path),
  );
}

const namesAround = (scope: Scope | undefined): string =>
  scope ? `${scope.frame ? nameOf(scope.frame.closure) : ""} ${namesAround(scope.parent)}` : "";

/** A code or a token that is made up cannot be fetched again, so what holds it is no cache. */
export function storesCode({ site: { file, node }, caller }: Fact, value: Value | undefined): boolean {
  if (somethingIn(value).some((option) => option.kind === "external" && RANDOM.test(option.path))) return true;
  return caller !== undefined && NAMES_CODE.test(textOf(file, node)) && RANDOM.test(textOf(file, caller.node));
}

/** The function that fills it has looked in it first. */
function looksFirst(write: Write): boolean {
  const { caller, site } = write;
  const place = writtenName(write).replace(/\.set$|\s*[?|]*=[^]*/, "");
  return /^[^(]*[?|]=/.test(textOf(site.file, site.node)) || site.file.text.slice(caller?.node.start, site.node.start).includes(place);
}

function isNamedCache(write: Write): boolean {
  const { caller } = write;
  const makers = isJavaScript(write) ? namesAround(caller?.scope) : "";
  return CACHE_NAME.test(`${writtenName(write)} ${caller?.name} ${caller?.home?.node.name} ${makers}`);
}

/** Start-up loads it, and a request never does when it is missing. So it is a copy that only one function would keep up to date. */
export function isPreloaded({ machine }: Findings, write: Write): boolean {
  const isFilledThere = (): boolean => factsOf(machine.startup.facts, "mutation").some(({ site }) => site.node === write.site.node);
  const isLazy = (): boolean => write.caller !== undefined && /\bif\b|\?\?|\|\|/.test(textOf(write.site.file, write.caller.node));
  return isJavaScript(write) && isFetched(write.value) && isFilledThere() && !isLazy();
}

export const cacheWrites = memoized((findings: Findings): Set<Write> => {
  const all = factsOf(findings.facts, "state");
  // Each variable, and each field of an instance, is a place of its own.
  const isCollection = ({ holder }: Write): boolean => "kind" in holder && !("class" in holder && holder.class);
  const byPlace = groupBy(all, (write) => (isCollection(write) ? write.holder : `${write.site.file.path} ${write.name}`));
  const isReadThrough = (writes: Write[]): boolean =>
    writes.some((write) => fills(write) && write.isConditional && looksFirst(write)) &&
    writes.every((write) => isJavaScript(write) && (!fills(write) || isFetched(write.value)) && write.how !== "change");
  // Another function may forget it.
  const isRefetched = (writes: Write[]): boolean =>
    writes.some((write) => refetchedWrites(findings).has(write)) &&
    writes.every((write) => refetchedWrites(findings).has(write) || (write.value.kind === "constant" && !write.value.value));
  const found = [...byPlace.values()]
    .filter((writes) => !writes.some(fills) || !writes.filter(fills).every((write) => storesCode(write, write.value)))
    .flatMap((writes) =>
      isReadThrough(writes) || isRefetched(writes)
        ? writes
        : writes.some(isNamedCache)
          ? writes.filter((write) => isNamedCache(write) || write.how === "remove")
          : [],
    )
    .filter((write) => !isPreloaded(findings, write));
  // The time at which it was filled may have a variable of its own.
  const fillers = new Set(found.filter(fills).map(({ caller }) => caller?.node));
  const isTime = (writes: Write[]): boolean =>
    writes.every((write) => isJavaScript(write) && NAMES_A_TIME.test(writtenName(write))) &&
    writes.some(({ caller }) => fillers.has(caller?.node));
  const times = [...groupBy(all, (write) => `${write.site.file.path} ${writtenName(write)}`).values()].filter(isTime);
  return new Set([...found, ...times.flat()]);
});
