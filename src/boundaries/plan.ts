/** How to split, and in which order. */
import { groupBy } from "../collections";
import { compareText } from "../compare";
import type { Split } from "./contexts";
import { distinct } from "./model";
import { type Choice, type Context, type Extraction, type Finding, type Plan, SHARED, type Wave } from "./types";
import { listed, mentions, MONEY } from "./words";

const WAVES = ["foundation", "identity and data", "core", "admin"];
const WAVE_OF: Record<Context["kind"], number> = { infrastructure: 0, identity: 1, data: 1, core: 2, admin: 3 };
const STRATEGIES = {
  "strangler fig": {
    why: "serve routes of their own, which a facade can move one at a time",
    fallback:
      "Send its routes back to the monolith at the facade. The monolith keeps its code and its access to the tables until the wave is done.",
  },
  "branch by abstraction": {
    why: "are reached more from inside the code than over HTTP, so a facade cannot catch their callers",
    fallback: "Keep the in-process implementation behind the same interface, and switch back with a flag, or on a timeout for reads.",
  },
  "parallel run": {
    why: "handle money, so both versions should answer until they agree",
    fallback: "The monolith's answer stays the one that counts, and the new service has no side effects, until the two agree.",
  },
};
type Strategy = keyof typeof STRATEGIES;

/** A context comes after those that it depends on. In a cycle, the one that needs least, for how much it is needed, goes first. */
export function wavesOf({ crossings }: Split, contexts: Context[]): Wave[] {
  const weights = groupBy(crossings, (each) => `${each.from_service} ${each.to_service}`);
  const weight = (from: Context, to: Context): number =>
    from.depends_on.includes(to.name) ? (weights.get(`${from.name} ${to.name}`)?.length ?? 1) : 0;
  const waveOf = new Map<string, number>();
  for (let left = contexts; left.length > 0;) {
    const needs = (context: Context): number => left.reduce((sum, other) => sum + weight(context, other), 0);
    const balance = (context: Context): number => needs(context) / left.reduce((sum, other) => sum + weight(other, context), 1);
    const ready = left.filter((context) => needs(context) === 0);
    const [next] = (ready.length > 0 ? ready : left).toSorted(
      (a, b) => WAVE_OF[a.kind] - WAVE_OF[b.kind] || balance(a) - balance(b) || compareText(a.name, b.name),
    );
    waveOf.set(next!.name, Math.max(WAVE_OF[next!.kind], ...next!.depends_on.map((name) => waveOf.get(name) ?? 0)));
    left = left.filter((context) => context !== next);
  }
  return WAVES.map((name, index) => ({
    number: index + 1,
    name,
    contexts: [...waveOf].filter(([, wave]) => wave === index).map(([context]) => context),
  }));
}

export function planOf(split: Split, contexts: Context[], waves: Wave[], findings: Finding[]): Plan {
  const order = waves.flatMap((wave) => wave.contexts).filter((name) => name !== SHARED);
  const domain = order.map((name) => contexts.find((context) => context.name === name)!);
  const extractions = domain.map((context) => extractionOf(split, context, order));
  const byStrategy = [...groupBy(extractions, ({ strategy }) => strategy as Strategy)].sort((a, b) => b[1].length - a[1].length);
  return {
    consolidate_first: findings.some(({ kind }) => kind === "distributed-monolith"),
    pattern: patternOf(split, domain),
    strategy: {
      name: byStrategy[0]?.[0] ?? "strangler fig",
      reasons: byStrategy.map(
        ([name, each]) =>
          `Use ${name} for ${listed(
            each.map(({ context }) => context),
            8,
          )}: contexts that ${STRATEGIES[name].why}.`,
      ),
    },
    first_slice: firstSliceOf(split, domain, extractions),
    extractions,
  };
}

function patternOf({ model, ownerOf, crossings, pairs, contextOf, teams }: Split, domain: Context[]): Choice {
  const transactions = groupBy(
    model.effects.filter(({ kind, transaction }) => kind === "write" && transaction),
    ({ transaction }) => transaction!,
  );
  const spanning = [...transactions]
    .filter(([, writes]) => distinct(writes.flatMap(({ subject }) => ownerOf(subject) ?? [])).length > 1)
    .map(([name]) => name);
  const atomic =
    spanning.length > 0
      ? `Transactions write the tables of several contexts: ${listed(spanning)}.`
      : "No transaction was found that spans contexts.";
  if (spanning.length > 0 && spanning.length >= domain.length / 2)
    return { name: "transactions", reasons: [atomic, "Keep what must commit together in one service, or each of these becomes a saga."] };
  if (teams.length > 1 && teams.length >= domain.length / 2)
    return { name: "team", reasons: [`CODEOWNERS divides the code among ${listed(teams)}, so each team can own whole services.`, atomic] };
  const judged = pairs.filter(({ from, to }) => contextOf(from) !== SHARED && contextOf(to) !== SHARED).length;
  const whole = domain.filter(({ routes, tables }) => routes.length > 0 && tables.length > 0).length;
  const reasons = [
    `${whole} of ${domain.length} contexts have both routes and data of their own.`,
    `${crossings.length} of ${judged} dependencies cross a boundary.`,
    atomic,
  ];
  const entangled = crossings.filter(({ type }) => type === "jpa" || type === "association").length;
  if (entangled > 0)
    return {
      name: "subdomain",
      reasons: [
        ...reasons,
        `Entities refer to those of other contexts (${entangled} associations), so each context needs a model of its own first.`,
      ],
    };
  if (whole < domain.length / 2)
    return { name: "subdomain", reasons: [...reasons, "The routes do not follow the data, so divide by the model."] };
  return {
    name: "business capability",
    reasons: [...reasons, "No entity refers to another context's, so the code already divides by what the business does."],
  };
}

function extractionOf({ crossings, model }: Split, { name, routes, depends_on: needed }: Context, order: string[]): Extraction {
  const incoming = crossings.filter((each) => each.to_service === name);
  const outgoing = crossings.filter((each) => each.from_service === name);
  const entities = new Set(model.units.filter(({ role }) => role === "entity").map(({ id }) => id));
  const callers = distinct(
    incoming.filter(({ to, type }) => (type === "call" || type === "injection") && !entities.has(to)).map(({ from }) => from),
  );
  const isInternal = routes.length === 0 || callers.length > routes.length;
  const strategy: Strategy = mentions(name, MONEY) ? "parallel run" : isInternal ? "branch by abstraction" : "strangler fig";
  return {
    context: name,
    strategy,
    facade: distinct(incoming.map(({ to }) => to)),
    adapters: needed.map((context) => ({
      context,
      classes: distinct(outgoing.filter((each) => each.to_service === context).map(({ to }) => to)),
      via: order.indexOf(context) < order.indexOf(name) ? "its service" : "the monolith",
    })),
    translations: distinct(outgoing.map(({ to }) => to).filter((id) => entities.has(id))),
    fallback: STRATEGIES[strategy].fallback,
  };
}

/** The least entangled context that users would notice, and where a mistake costs no money, sign-in or administration. */
function firstSliceOf({ crossings, model, contextOf }: Split, domain: Context[], extractions: Extraction[]): Choice | undefined {
  const candidates = domain.map((context, index) => {
    const ties = crossings.filter((each) => each.from_service === context.name || each.to_service === context.name).length;
    const isRisky = context.kind === "identity" || context.kind === "admin" || extractions[index]!.strategy === "parallel run";
    const isWrittenByOthers = model.effects.some(
      ({ kind, subject, unit }) => kind === "write" && context.tables.includes(subject) && contextOf(unit.id) !== context.name,
    );
    const drawbacks =
      2 * Number(context.routes.length === 0) + Number(isRisky) + Number(isWrittenByOthers) + Number(context.tables.length === 0);
    return { context, ties, drawbacks, cost: ties + 2 * context.depends_on.length };
  });
  const [best] = candidates.sort((a, b) => a.drawbacks - b.drawbacks || a.cost - b.cost);
  if (!best) return undefined;
  const { name, routes, tables, depends_on: needed } = best.context;
  return {
    name,
    reasons: [
      `Dependencies across its boundary: ${best.ties}. It needs ${listed(needed) || "no other context"}.`,
      `Routes: ${routes.length}. Tables of its own: ${listed(tables) || "none"}.`,
    ],
  };
}
