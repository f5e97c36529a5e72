import { groupBy, uniqueBy } from "../../collections";
import type { Findings } from "../analysis";
import { closuresIn } from "../evaluate/externals";
import { type FactOf, factsOf } from "../evaluate/facts";
import { truthy } from "../evaluate/operators";
import {
  argument,
  type Dict,
  entry,
  externalBases,
  type Holder,
  isNothing,
  knownString,
  lineage,
  optionsOf,
  patternsOf,
  somethingIn,
  union,
  type Value,
} from "../evaluate/values";
import { layersOf } from "../frameworks/model";
import { type Reference, referencesOf } from "../languages/references";
import { type Call, contains, type FunctionNode, type SourceFile, textOf } from "../languages/syntax";
import { JOB_TIMER } from "../libraries/rearmed-timers";
import { cacheWrites, isPreloaded } from "./cache-writes";
import { blocker, callsTo, type Found, handled, withUses } from "./found";
import { isRecord } from "./records";
import { bookkeepingOf, isAnsweredByOthers, isDrainedAtOnce, isJobsOwn } from "./runners";

/** A collection with such a name may as well hold the app's data, as `clients` or `db` does. */
const TOOL_NAME =
  /client|instance|singleton|pool|conn|promise|loaded|configured|setup|started|warm|checked|initiali[sz]ed|ready|logger|\bdb\b/i;

const FILLS_IF_MISSING = /\?\?=|\|\|=|![\w.#]+\.has\(|\bif \w+ not in |\.setdefault\(/;

/** These give every instance the same answer. */
/** A map that turns a second caller away is a lock. */
const REFUSES_IF_HELD = /\.has\([^;{]*\)\s*\{?\s*(throw|return (res\.|false))/;
const LOOKS_UP =
  /\b(get_?queue_?(url|by_name)|create_?(topic|queue)|get_?secret_?value|get_?parameters?)(Command)?\(|\bnew (Intl\.|RegExp\()/i;

/** A function of the clock may remember its last tick, so that two ids or times from one millisecond differ. */
function keepsIdsInOrder(file: SourceFile, maker: FunctionNode, written: string): boolean {
  const code = textOf(file, maker);
  if (maker.params.length > 1 || !code.includes("Date.now()") || !/\.(toString|toISOString|padStart|max)\(|return `/.test(code))
    return false;
  const uses = referencesOf(file).filter(({ name }) => name === written.match(/\w+/)?.[0]);
  return uses.length > 0 && uses.every((use) => contains(maker, use));
}

/** Whether losing the value, or having one in each instance, changes no answer. */
function isCache(findings: Findings, write: FactOf<"state">): boolean {
  if (cacheWrites(findings).has(write)) return true;
  if (isPreloaded(findings, write)) return false;
  const { site, holder, how, value, name, caller, isConditional } = write;
  const written = textOf(site.file, site.node).split(/[([]/)[0]!;
  const names = `${written} ${caller?.name ?? ""} ${caller?.home?.node.name ?? ""}`;
  const isTool = somethingIn(value).every(
    (option) =>
      option.kind === "function" ||
      (option.kind === "external" && option.invocation && option.package !== "request") ||
      (option.kind === "dict" && (option.class ?? [...option.props.values()].some(({ kind }) => kind === "function"))),
  );
  const isFilledOnce = isTool && (isConditional || FILLS_IF_MISSING.test(textOf(site.file, caller?.node ?? site.node)));
  const holdsData = name === "[]" && how !== "remove" && !isFilledOnce;
  if (/jwks/i.test(names) || (TOOL_NAME.test(names) && !holdsData)) return true;
  // What a WeakMap holds goes with its key, which is the request or something of it.
  if (holder.site && textOf(holder.site.file, holder.site.node).startsWith("new Weak")) return true;
  if (value.kind === "external" && value.path === JOB_TIMER) return true;
  // A task is only held so that it is not collected while it runs.
  if (optionsOf(value).every((option) => option.kind === "external" && /^(asyncio|threading|concurrent)$/.test(option.package)))
    return true;
  if (caller && name !== "[]" && keepsIdsInOrder(site.file, caller.node, written)) return true;
  if (how !== "set" || !caller || isRecord(findings, write)) return false;
  // Every instance would store the same.
  if (name !== "[]" && value.kind === "setting") return true;
  const code = textOf(site.file, caller.node);
  const isLookUp = LOOKS_UP.test(code) && /url|arn|queue|topic|secret|param|format|fmt|pattern|regex/i.test(written);
  if (isLookUp && (isConditional || FILLS_IF_MISSING.test(code))) return true;
  const isHandler = findings.app.rules.some((rule) => layersOf(rule.view).at(-1)?.node === caller.node);
  if (name !== "[]" && isFilledOnce) return true;
  // Only the function that fills it ever looks at it, and it first checks whether it has to.
  const variable = written.match(/^\w+/)?.[0];
  const declares = (use: Reference): boolean =>
    use.isWrite && holder.site?.file === site.file && /^\s*(:.*)?=\s*$/.test(site.file.text.slice(use.end, holder.site.node.start));
  const uses = referencesOf(site.file).filter((use) => use.name === variable && !declares(use));
  return (
    !isHandler &&
    (isConditional ||
      isFilledOnce ||
      (name !== "[]" && (FILLS_IF_MISSING.test(code) || new RegExp(`if \\(${variable}\\) return( ${variable})?\\s*[;\\n]`).test(code)))) &&
    !/^(this|self|cls)$/.test(variable ?? "") &&
    uses.every((use) => contains(caller.node, use))
  );
}

/** A list of waiting work that its own request empties, or the promises that are under way, holds nothing between requests. */
export function holdsWork({ site: { file, node }, caller, detached }: FactOf<"state">): boolean {
  const written = textOf(file, node);
  if (detached && /\.(shift\(\)|splice\(0\b.*)$/.test(written)) return !(node as Call).isDiscarded;
  const code = caller ? textOf(file, caller.node) : "";
  return (
    code.replace(/\s/g, "").includes(`${written}=${written}.then(`) ||
    ((written.includes(".add(") || (written.includes(".set(") && /\bfinally\b/.test(code) && !REFUSES_IF_HELD.test(code))) &&
      /\.(finally\(|then\(|on(ce)?\(["'](close|finish))[^]*\.delete\(/.test(code))
  );
}

/** The same for functions that wait their turn. */
const isTaskList = (writes: FactOf<"state">[]): boolean =>
  writes.some(({ value }) => closuresIn([value], 1).length > 0) &&
  writes.some(({ site }) => textOf(site.file, site.node).endsWith(".shift()"));

/** A flag that keeps a piece of work from overlapping itself is down again when the work ends. */
function isBusyFlag(writes: FactOf<"state">[]): boolean {
  const values = new Set(writes.map(({ value }) => (value.kind === "constant" ? value.value : value)));
  const isLowered = writes.some(
    ({ site, caller }) => caller && /\bfinally\b/.test(textOf(site.file, { start: caller.node.start, end: site.node.start })),
  );
  return values.size === 2 && values.has(true) && values.has(false) && isLowered;
}

/** So is a count of the work or the requests that are under way. */
function isGauge(writes: FactOf<"state">[]): boolean {
  const stepsBy = (pattern: RegExp): FactOf<"state">[] =>
    writes.filter(({ site: { file, node } }) => pattern.test(file.text.slice(node.start - 2, node.end + 5)));
  const [ups, downs] = [stepsBy(/\+\+|\+= 1\b/), stepsBy(/--|-= 1\b/)];
  const isAtEnd = ({ site: { file, node } }: FactOf<"state">): boolean =>
    /\bfinally\b|["'](finish|close)["']/.test(file.text.slice(Math.max(node.start - 120, 0), node.start));
  return ups.length > 0 && downs.length > 0 && ups.length + downs.length === writes.length && downs.every(isAtEnd);
}

/** WTForms gives each form its own copy of a field. */
const isFormField = (holder: Holder): boolean =>
  externalBases((holder as Dict).class).some((base) => base.package === "wtforms" && base.path.endsWith("Field"));

function state(findings: Findings): Found[] {
  const byHolder = new Map<unknown, FactOf<"state">[]>();
  for (const fact of factsOf(findings.facts, "state")) {
    if (/^(__init__|constructor)$/.test(fact.caller?.node.name ?? "") && /^(self|this)\.\w+$/.test(textOf(fact.site.file, fact.site.node)))
      continue;
    if (isFormField(fact.holder)) continue;
    const key = fact.holder.site?.node ?? `${fact.site.file.path} ${fact.name}`;
    (byHolder.get(key) ?? byHolder.set(key, []).get(key)!).push(fact);
  }
  const byName = (all: FactOf<"state">[]): FactOf<"state">[][] => [...groupBy(all, ({ name }) => name).values()];
  const lists = new Set(
    [...byHolder.values()].filter(
      (all) =>
        (all.some(holdsWork) && !all.some((write) => isAnsweredByOthers(findings, write))) ||
        isTaskList(all) ||
        isDrainedAtOnce(findings, all),
    ),
  );
  const isBookkeeping = bookkeepingOf(findings, [...lists, ...[...byHolder.values()].flatMap(byName).filter(isGauge)].flat());
  return [...byHolder.values()].flatMap((all) => {
    if (lists.has(all)) return [];
    const writes = byName(all)
      .filter((own) => !isBusyFlag(own) && !isGauge(own) && !own.every((write) => isBookkeeping(write) || isJobsOwn(findings, write)))
      .flat();
    const changes = writes.filter((fact) => fact.how !== "remove" && !isCache(findings, fact));
    const [first] =
      changes.length > 0 || writes.some(({ how }) => how !== "remove") ? changes : writes.filter((fact) => !isCache(findings, fact));
    if (!first) return [];
    const name = textOf(first.site.file, first.site.node).match(/^[\w.#]+?(?=\.\w+\(|[^\w.#]|$)/)?.[0] ?? first.name;
    const what = `Requests change \`${name}\`, which lives in one process's memory. Each function and instance would have its own.`;
    return [
      blocker(
        "in-memory-state",
        first.site,
        what,
        "Keep it in DynamoDB or Redis, or leave the routes that use it on the monolith.",
        writes,
      ),
    ];
  });
}

/** Those of express-rate-limit and express-slow-down that have no store, or one only under some settings. */
export const limitersInMemory = (findings: Findings): FactOf<"external">[] =>
  callsTo(findings, /^express-(rate-limit(\.rateLimit)?|slow-down(\.slowDown)?)$/).filter(({ invocation }) => {
    const store = entry(invocation.positional[0], "store");
    return !store || optionsOf(store).some(isNothing);
  });

function limiters(findings: Findings): Found[] {
  const configured = callsTo(findings, /^flask\.config\.set$/).map(({ invocation }) => invocation.positional);
  const setTo = (pattern: RegExp): string[] =>
    configured.filter(([key]) => pattern.test(knownString(key) ?? "")).flatMap(([, value]) => patternsOf(value));
  const isShared = setTo(/^RATELIMIT_STORAGE/).some((url) => !url.startsWith("memory"));
  const flags = configured.flatMap(([key, value]) => (knownString(key) === "RATELIMIT_ENABLED" && value) || []);
  const isOff = (flag: Value | undefined): boolean => truthy(flag ?? union(flags), "python") === false;
  const inMemory = callsTo(
    findings,
    /^(express-rate-limit\.MemoryStore|rate-limiter-flexible\.RateLimiterMemory|(flask_limiter|slowapi)\.Limiter)$/,
  ).filter(
    ({ invocation }) =>
      !isShared &&
      !isOff(invocation.named.get("enabled")) &&
      patternsOf(invocation.named.get("storage_uri")).every((url) => url.startsWith("memory") || !invocation.named.has("storage_uri")),
  );
  const sessions = [
    ...callsTo(findings, /^express-session$/).filter(({ invocation }) =>
      somethingIn(entry(invocation.positional[0], "store")).every((store) => store.kind === "external" && /memory|file/i.test(store.path)),
    ),
    ...(setTo(/^SESSION_TYPE$/).some((type) => /filesystem|cachelib/.test(type)) ? callsTo(findings, /^flask_session\.Session$/) : []),
  ];
  return [
    ...[...limitersInMemory(findings), ...inMemory].map((fact) =>
      blocker(
        "in-memory-state",
        fact.site,
        "This rate limiter counts in memory, so each instance would allow the full limit.",
        "Give it a Redis or DynamoDB store, or accept it and rely on the API's throttling.",
        withUses(findings, fact),
      ),
    ),
    ...sessions.map((fact) =>
      blocker(
        "in-memory-session",
        fact.site,
        "Sessions are kept by one process, so a sign-in would not reach other functions.",
        "Give it a store such as DynamoDB, Redis or MongoDB, or keep the session in a signed cookie.",
        withUses(findings, fact),
      ),
    ),
    ...callsTo(findings, /^(node-cache|flask_caching\.Cache)$/).map((fact) =>
      handled(
        "in-memory-state",
        fact.site,
        "A cache is kept in memory.",
        "Each instance keeps its own; clearing one does not clear the others.",
      ),
    ),
  ];
}

const RANDOM = /^(os\.urandom|secrets\.token_\w+|uuid\.uuid4|crypto\.random(Bytes|UUID))\(\)$/;

/** A key that start-up makes up differs in each function, so none accepts what another signed. */
function madeUpKeys(findings: Findings): Found[] {
  const keys: (Value | undefined)[] = [
    ...callsTo(findings, /^flask\.config\.set$/).map(({ invocation: { positional } }) =>
      /SECRET_KEY$/.test(knownString(positional[0]) ?? "") ? positional[1] : undefined,
    ),
    ...callsTo(findings, /^(jwt\.encode|jose\.jwt\.encode|jsonwebtoken\.sign)$/).map(({ invocation }) => argument(invocation, 1, "key")),
  ];
  const sites = keys.flatMap((key) =>
    key?.kind === "external" && key.region.atStartup ? (lineage(key).find(({ path }) => RANDOM.test(path))?.site ?? []) : [],
  );
  return uniqueBy(sites, ({ node }) => node).map((site) =>
    blocker(
      "in-memory-state",
      site,
      "The signing key is made up at start-up, so each function and instance would have its own.",
      "Read it from an environment variable, such as SECRET_KEY.",
    ),
  );
}

export const memory = (findings: Findings): Found[] => [...state(findings), ...limiters(findings), ...madeUpKeys(findings)];
