/**
 * A cache that one route fills and another brings up to date. On Lambda the second cannot reach the first one's
 * memory, so its answers would go stale. Such a cache is emptied after each request.
 */
import { groupBy, memoized, uniqueBy } from "../../collections";
import type { Findings } from "../analysis";
import { type Fact, type FactOf, factsOf } from "../evaluate/facts";
import type { Scope } from "../evaluate/scope";
import { type Closure, lineage, type Site, type Value } from "../evaluate/values";
import { type Call, type Declarator, dottedName } from "../languages/syntax";
import { cacheWrites, fills, storesCode } from "./cache-writes";
import { blocker, callsTo, type Found, handled, isAtStartup, withUses } from "./found";

export interface ShortCache {
  /** The expression that makes it, or the statement that declares `variable`. */
  site: Site;
  variable?: Declarator;
  /** The fields that are the cache, when `site` makes an object that has others. */
  fields?: string[];
  /** The name of the Python function under `lru_cache` that `site` defines. */
  memoized?: string;
}

type Write = ShortCache & { fact: Fact; fills: boolean; field?: string };

const PACKAGE_WRITE = /^(node-cache|lru-cache(\.LRUCache)?)\(\)\.(m?set|fetch|del|delete|take|clear|flushAll)$/;
const PYTHON_REMOVAL =
  /^(cachetools\.\w+Cache\(\)\.(pop|clear)|flask_caching\.Cache\(\)\.(delete\w*|clear)|functools\.cache\(\)\.cache_clear)$/;

function ownWrites(findings: Findings): Write[] {
  return [...cacheWrites(findings)].flatMap((fact): Write[] => {
    const { holder, site, name } = fact;
    const write = { fact, fills: fills(fact) };
    if ("kind" in holder) {
      if (holder.kind !== "dict" || !holder.site) return [];
      if (!("class" in holder && holder.class)) return [{ ...write, site: holder.site }];
      return site.file.language === "javascript" && (holder.site.node as Call).isNew ? [{ ...write, site: holder.site, field: name }] : [];
    }
    const { file, frame } = holder as Scope;
    const statements = frame && file.language === "javascript" ? frame.closure.node.body : site.file.body;
    return statements.flatMap((node) => {
      const variable = node.kind === "declare" ? node.declarators.find(({ target }) => dottedName(target) === name) : undefined;
      return variable ? [{ ...write, site: { file: site.file, node }, variable }] : [];
    });
  });
}

const setsCode = (fact: FactOf<"external">): boolean => storesCode(fact, fact.invocation.positional[1]);

const packageWrites = (findings: Findings): Write[] =>
  callsTo(findings, PACKAGE_WRITE)
    .filter((fact) => !setsCode(fact))
    .map((fact) => ({
      fact,
      fills: /(set|fetch)$/.test(fact.callee.path),
      site: lineage(fact.callee)[1]!.site!,
    }));

/** Python's packages fill their caches unseen, so a request that empties one is evidence enough. */
function emptiedByRequests(findings: Findings): ShortCache[] {
  const { project, files } = findings;
  const emptying = callsTo(findings, PYTHON_REMOVAL).filter((fact) => !isAtStartup(findings, fact));
  const isShared = (): boolean =>
    [...files].some((path) => /redis|memcache|CACHE_TYPE.*environ|env\w*\(.CACHE_TYPE/i.test(project.text(path)));
  const caches = emptying.flatMap(({ callee }): ShortCache[] => {
    const made = lineage(callee)[1]!;
    const [target] = made.invocation?.positional ?? [];
    if (callee.package !== "functools" || target?.kind !== "function")
      return made.site && made.region.atStartup && !(callee.package === "flask_caching" && isShared()) ? [{ site: made.site }] : [];
    const { file } = target.scope;
    const node = file.body.find((statement) => statement.kind === "define" && statement.node === target.node);
    return node ? [{ site: { file, node }, memoized: target.node.name }] : [];
  });
  return uniqueBy(caches, ({ site }) => site.node);
}

function emptiedMemoized(findings: Findings): ShortCache[] {
  const emptied = callsTo(findings, /^(memoizee\(\)|(lodash(-es)?)[./]memoize\(\)\.cache)\.(clear|delete|set)$/)
    .filter((fact) => !isAtStartup(findings, fact))
    .map(({ callee }) => callee);
  // `load.cache = new Map()`.
  const replaced = factsOf(findings.facts, "state").flatMap(({ holder, name }) => {
    const member = name === "cache" && (holder as Value).kind === "function" ? (holder as Closure).props.get("clear") : undefined;
    return member?.kind === "external" ? [member] : [];
  });
  return uniqueBy(
    [...emptied, ...replaced]
      .map((member) => lineage(member).findLast(({ invocation }) => invocation)!)
      .flatMap(({ site, region }) => (site && region.atStartup ? [{ site }] : [])),
    ({ site }) => site.node,
  );
}

/** Nothing outside its class can empty it. */
const isPrivate = ({ fields }: ShortCache): boolean => fields?.some((field) => field.startsWith("#")) ?? false;

export const shortCaches = memoized((findings: Findings): ShortCache[] => [
  ...changedElsewhere(findings).filter((cache) => !isPrivate(cache)),
  ...emptiedByRequests(findings),
  ...emptiedMemoized(findings),
]);

const STALE = "This cache is in one process's memory, so functions that do not empty it would go on giving the old answer.";
const WAY_OUT = "Keep it in a Map or in node-cache, which then last for one request, or accept answers that are stale until they expire.";

const changedElsewhere = memoized((findings: Findings): ShortCache[] => {
  const all = [...ownWrites(findings), ...packageWrites(findings)];
  if (all.length === 0) return [];
  const writing = new Set(all.map(({ fact }) => fact));
  const routes = findings.routes.map(({ method, facts }) => ({ method, made: new Set(facts.filter((fact) => writing.has(fact))) }));
  const inReads = new Set(routes.flatMap(({ method, made }) => (method === "GET" ? [...made] : [])));
  return [...groupBy(all, ({ site, variable }) => variable ?? site.node).values()].flatMap((writes) => {
    const byReads = writes.filter(({ fact }) => inReads.has(fact));
    const byRoute = routes.map(({ made }) => writes.filter(({ fact }) => made.has(fact)));
    const isUpdate = ({ fact }: Write): boolean => !fact.origin && byReads.every((read) => read.fact.site.node !== fact.site.node);
    const isChanged = (byReads.some((write) => write.fills) && writes.some(isUpdate)) || differsByRoute(byRoute);
    const fields = [...new Set(writes.flatMap(({ field }) => field ?? []))];
    return isChanged ? [{ ...writes[0], fields: fields.length > 0 ? fields : undefined }] : [];
  });
});

/** One route fills it, and another does something to it that the first never does. */
function differsByRoute(byRoute: Write[][]): boolean {
  const kindsOf = (writes: Write[]): number =>
    new Set(writes.map(({ fact: { site, isConditional } }) => `${site.file.path} ${site.node.start} ${site.node.end} ${isConditional}`))
      .size;
  const kinds = kindsOf(byRoute.flat());
  return byRoute.some((own) => own.some((write) => write.fills && write.fact.isConditional) && kindsOf(own) < kinds);
}

/** These keep their entries where no mark can be put. */
const emptiedInPackages = (findings: Findings): Found[] =>
  callsTo(
    findings,
    /^(memory-cache\.(del|clear)|apicache\.clear|(p-)?mem(oize)?\.(clear|\w+Clear)|cache-manager\..*\(\)\.(del|clear|reset))$/,
  )
    .filter((fact) => !isAtStartup(findings, fact) && !findings.manifest.used.some(({ name }) => name.includes("redis")))
    .map((fact) => blocker("in-memory-state", fact.site, STALE, WAY_OUT, [fact]));

export const caches = (findings: Findings): Found[] => [
  ...emptiedInPackages(findings),
  ...callsTo(findings, PACKAGE_WRITE)
    .filter(setsCode)
    .map((fact) =>
      blocker(
        "in-memory-state",
        fact.site,
        "A code that the app makes up is kept in one process's memory, where other functions cannot find it.",
        "Keep it in a table.",
        withUses(findings, fact),
      ),
    ),
  ...changedElsewhere(findings)
    .filter(isPrivate)
    .map(({ site }) => blocker("in-memory-state", site, STALE, WAY_OUT)),
  ...shortCaches(findings).map(({ site }) =>
    handled(
      "in-memory-state",
      site,
      "One route fills this cache and another changes it, which separate functions cannot do.",
      "On Lambda it is emptied after each request, so no answer is stale.",
    ),
  ),
];
