/** Start-up calls that create tables or migrate a schema, which must not run on every cold start. */
import type { Analysis } from "../analysis/analysis";
import { isEnvironment } from "../analysis/evaluate/environment";
import { type Fact, type FactOf, factsOf, siteOf, sitesOf } from "../analysis/evaluate/facts";
import { allArguments, entry, type Site } from "../analysis/evaluate/values";
import { CONNECTS } from "../analysis/hazards/work";
import { referencesOf } from "../analysis/languages/references";
import { type Call, contains, type FunctionNode, type SourceFile, type Span, type Statement } from "../analysis/languages/syntax";
import { some, type SyntaxNode } from "../analysis/languages/walk";
import { SETUP_ACTION } from "../analysis/libraries/aws-actions";
import { namesOf } from "../analysis/resources";
import { channelCreations } from "./channels";
import { ancestorsOf } from "./endpoints";
import { firstRounds } from "./first-rounds";
import { namesBoundWithin } from "./units";

const MIGRATES =
  /\.create_all$|^(flask_migrate|alembic\.command)\.upgrade$|^sequelize.*\.sync$|^knex.*\.migrate\.latest$|^typeorm.*\.(runMigrations|synchronize)$|^umzug.*\.up$/;

export interface Setup {
  /** The calls to skip on Lambda, each with the statement around it that goes too. */
  calls: (Site<Call> & { block?: Site; isJob?: boolean })[];
  /** What only those calls do. */
  facts: Set<Fact>;
  /** The Python clients whose calls to create a queue or a topic stay for their results, which the runtime then gives. */
  channels: Site[];
  /** Some of them change a database that the stack does not own, so a function is kept to run them on demand. */
  migrations: Site[];
}

/** Nothing needs its result, except to go on after it. */
function isSkippable({ file, node }: Site): boolean {
  const parent = ancestorsOf(file, node).at(-1);
  return (
    "kind" in node && node.kind === "call" && (Boolean((node as Call).isDiscarded) || (parent?.kind === "member" && parent.name === "then"))
  );
}

/** A command's call to AWS is placed where the command is made, which may be inside the `send` that can be skipped. */
function sendingOf(site: Site): Site {
  const parent = ancestorsOf(site.file, site.node).at(-1);
  return (site.node as Call).isNew && parent?.kind === "call" ? { file: site.file, node: parent } : site;
}

/** The skipped code fills in an object that it made itself, such as the request that it builds. */
function isLocalChange(skipped: Site, { holder, caller }: FactOf<"mutation" | "stored">, called: Set<FunctionNode>): boolean {
  const made = holder && "kind" in holder ? holder.site : undefined;
  if (made && isIn(skipped, made)) return true;
  if (!made || !caller || !called.has(caller.node)) return false;
  return isIn(siteOf(caller), made) || (caller.self === holder && /^(__(post_)?init__|constructor)$/.test(caller.node.name ?? ""));
}

const isIn = (outer: Site, inner: Site): boolean => outer.file === inner.file && contains(outer.node, inner.node);

/** It stores something in a list, a dict or an object whose name is not among `own`. */
function changesOuter(node: SyntaxNode, own: string[]): boolean {
  const isAdding =
    node.kind === "call" && node.callee.kind === "member" && /^(append|extend|add|insert|update|setdefault)$/.test(node.callee.name);
  let target: SyntaxNode | undefined = node.kind === "assign" ? node.target : isAdding ? node.callee : undefined;
  while (target?.kind === "member" || target?.kind === "index") target = target.object;
  return target?.kind === "name" && !own.includes(target.name);
}

function hasOwnLines({ text }: SourceFile, { start, end }: Span): boolean {
  const before = text.slice(text.lastIndexOf("\n", start) + 1, start);
  return !before.trim() && !/^(elif|else)\b/.test(text.slice(start, start + 5)) && !/^[ \t]*;/.test(text.slice(end, end + 9));
}

/** Python's statements around a call, outermost first, where only code that is `skipped` needs what they assign. */
function blocksAround({ file, node }: Site, skipped: Site[]): Site[] {
  const ancestors = file.language === "python" ? ancestorsOf(file, node) : [];
  const owner = ancestors.findLast(({ kind }) => kind === "function");
  const isSkipped = (use: Span): boolean => skipped.some((site) => isIn(site, { file, node: use }));
  const standsAlone = (block: SyntaxNode): boolean => {
    const names = namesBoundWithin(file, block as Statement);
    const leaves = (inner: SyntaxNode): boolean =>
      /^(return|define|global)$/.test(inner.kind) ||
      (inner.kind === "jump" && block.kind !== "each") ||
      (inner.kind === "unary" && inner.operator.startsWith("yield")) ||
      changesOuter(inner, names) ||
      // Another module may import the name.
      (!owner && /^(declare|import)$/.test(inner.kind));
    return (
      hasOwnLines(file, block) &&
      !some([block], leaves) &&
      !file.multilineStrings.some((string) => contains(block, string)) &&
      !referencesOf(file).some(
        (use) =>
          names.includes(use.name) && (contains(block, use) ? use.scope !== owner && use.isWrite : use.scope === owner && !isSkipped(use)),
      )
    );
  };
  return ancestors
    .slice(owner ? ancestors.indexOf(owner) : 0)
    .filter((block) => /^(each|if|try|block|declare)$/.test(block.kind) && standsAlone(block))
    .map((block) => ({ file, node: block }));
}

/** A call whose result is dropped is made for its effect, and only these packages' effects end with the set-up. */
const ONLY_HELPS = /aws|boto|dynamo|^(global|builtins|process|timers.*|time|sys|asyncio|contextlib|click)$/;

/** `isCalledElsewhere` is for a function that makes something on first use, which a later call makes just as well. */
function onlySetsUp(skipped: Site, facts: Fact[], creations: Fact[], isCalledElsewhere: (node: FunctionNode) => boolean): boolean {
  const helping = factsOf(facts, "external").filter(({ callee }) => ONLY_HELPS.test(callee.package));
  const called = new Set(factsOf(facts, "call").map(({ callee }) => callee.node));
  return facts.every((fact) => {
    if (fact.kind === "aws") return SETUP_ACTION.test(fact.action) || creations.includes(fact);
    if (fact.kind === "stored" && fact.isLazy && called.has(fact.caller!.node) && isCalledElsewhere(fact.caller!.node)) return true;
    if (fact.kind === "stored" || fact.kind === "mutation") return isLocalChange(skipped, fact, called);
    if (fact.kind === "effect") return !fact.router && helping.some(({ site }) => site.node === fact.site.node);
    if (fact.kind !== "external") return true;
    const takesApp = allArguments(fact.invocation).some((value) => value.kind === "native" && value.typeName && !isEnvironment(value));
    return !takesApp && !CONNECTS.test(fact.callee.path) && !/\.listen$|cron|chedule|setInterval/.test(fact.callee.path);
  });
}

export function findSetup(analysis: Analysis): Setup {
  const {
    machine: { startup },
    tables,
    facts,
  } = analysis;
  const rounds = firstRounds(analysis);
  const setup: Setup = {
    calls: rounds.map(({ site }) => ({ ...site, isJob: true })),
    facts: new Set(rounds.flatMap((round) => round.facts)),
    channels: [],
    migrations: [],
  };
  const creations: Fact[] = channelCreations(analysis);
  // A table that the stack cannot create is still left to the app.
  const stackCreatesAll = factsOf(startup.facts, "aws")
    .filter(({ action }) => action === "CreateTable")
    .every(({ resource }) => namesOf(resource).every((name) => name && !tables.some((table) => table.name === name && !table.schema)));
  const factsIn = (outer: Site): Fact[] =>
    startup.facts.filter((fact) => [fact.site, ...sitesOf(fact.within)].some((site) => isIn(outer, site)));
  const canGo = (site: Site): boolean => {
    const own = factsIn(site);
    return onlySetsUp(site, own, creations, (node) =>
      factsOf(facts, "call").some((call) => call.callee.node === node && !own.includes(call)),
    );
  };
  /** The smallest piece of code that takes the most calls to AWS with it. */
  const bestAround = ({ within, site }: Fact): (Site & { block?: Site }) | undefined => {
    const callsIn = (candidate: Site): number => factsOf(factsIn(candidate), "aws").length;
    for (const call of [...sitesOf(within), sendingOf(site)]) {
      const candidates = [
        ...blocksAround(
          call,
          setup.calls.map((other) => other.block ?? other),
        ),
        ...(isSkippable(call) ? [call] : []),
      ].filter(canGo);
      const best = candidates.findLast((candidate) => callsIn(candidate) === callsIn(candidates[0]!));
      if (best) return best === call ? call : { ...call, block: best };
    }
    return undefined;
  };
  // A list of the tables can go once the code that reads it has.
  for (const fact of [...startup.facts, ...factsOf(startup.facts, "aws")]) {
    if (setup.facts.has(fact)) continue;
    const synchronises =
      fact.kind === "external" && fact.callee.package === "typeorm" ? entry(fact.invocation.positional[0], "synchronize") : undefined;
    if (synchronises?.kind === "constant" && synchronises.value === true) setup.migrations.push(fact.site);
    const migrates =
      fact.kind === "external" &&
      [fact.callee, ...allArguments(fact.invocation)].some((value) => value.kind === "external" && MIGRATES.test(value.path));
    const creates = stackCreatesAll && fact.kind === "aws" && /^(CreateTable|CreateBucket|ListTables)$/.test(fact.action);
    if (!migrates && !creates && !creations.includes(fact)) continue;
    const site: ReturnType<typeof bestAround> = migrates ? [fact.site].find(isSkippable) : bestAround(fact);
    if (!site) continue;
    setup.calls.push(site as Site<Call>);
    if (migrates) setup.migrations.push(site);
    for (const skipped of factsIn(site.block ?? site)) setup.facts.add(skipped);
  }
  for (const fact of creations.filter((each) => !setup.facts.has(each))) {
    const { file, node } = fact.site;
    const { callee } = node as Call;
    if (file.language !== "python" || callee?.kind !== "member" || !/^create_(queue|topic)$/.test(callee.name)) continue;
    if (!setup.channels.some((other) => other.node === callee.object)) setup.channels.push({ file, node: callee.object });
    setup.facts.add(fact);
  }
  return setup;
}
