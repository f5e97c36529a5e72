/**
 * Proposes contexts. Classes join the table that their package or name speaks of; tables merge when they are one aggregate or
 * one feature; the rest follow their coupling, or are shared. Every tie is broken by name, so each run gives the same result.
 */
import { groupBy } from "../collections";
import { kebab } from "../names";
import { distinct, isAccess, type Model, ranked } from "./model";
import { aggregatesOf, featureKey, type Seed, seedNamed, seedsOf } from "./seeds";
import { type DependencyType, SHARED, type Unit } from "./types";
import {
  ADMIN,
  commonLength,
  IDENTITY,
  isDataAccess,
  isPlumbing,
  mentions,
  MONEY,
  positionOf,
  segmentsOf,
  shortName,
  subjectOf,
} from "./words";

/** Names alone never merge contexts into one that holds more than this share of the domain. */
const MAX_SHARE = 0.6;
/** A context with less than this share of the domain is not worth a service, unless it has this many classes. */
const MIN_SHARE = 0.015;
const ALWAYS_ENOUGH = 30;
/** A context is a detail of another only up to this share of its size. */
const SATELLITE_SHARE = 1 / 3;
/** Code that more contexts than this use is shared, even when one of them uses it most. */
const SHARED_BY = 3;
/** This many classes on one topic, with routes, make a context even without a table. */
const MIN_FEATURE = 3;
const WEIGHTS: Partial<Record<DependencyType, number>> = {
  repository: 4,
  implementation: 4,
  inheritance: 2,
  injection: 2,
  jpa: 2,
  association: 2,
};

export interface Clusters {
  /** By class id. */
  contexts: Map<string, string>;
  /** For each table, the class whose context owns it. */
  owners: Map<string, Unit>;
}

export function cluster(model: Model): Clusters {
  const seeds = seedsOf(model);
  const contexts = new Clustering(model, seeds).run();
  return { contexts, owners: new Map(seeds.toReversed().map(({ table, home }) => [table, home])) };
}

interface Link {
  other: string;
  weight: number;
  isIncoming: boolean;
}

class Clustering {
  private readonly contexts = new Map<string, string>();
  private readonly links = new Map<string, Link[]>();
  private readonly paths = new Map<Unit, string[]>();

  constructor(
    private readonly model: Model,
    private readonly seeds: Seed[],
  ) {
    for (const units of groupBy(model.units, ({ service }) => service).values()) {
      const start = commonLength(
        units
          .filter(({ role }) => role !== "infrastructure")
          .map((unit) => segmentsOf(unit).slice(0, unit.file.endsWith(".java") ? undefined : -1)),
      );
      for (const unit of units) this.paths.set(unit, segmentsOf(unit).slice(start));
    }
    for (const { id } of model.units) this.links.set(id, []);
    for (const { from, to, type } of model.dependencies) this.link(from, to, WEIGHTS[type] ?? 1);
    const homes = new Map(seeds.map(({ table, home }) => [table, home.id]));
    for (const effect of model.effects) {
      if (isAccess(effect)) this.link(effect.unit.id, homes.get(effect.subject), effect.kind === "write" ? 3 : 0.5);
      if (effect.kind !== "publish") continue;
      for (const { kind, subject, unit } of model.effects)
        if (kind === "subscribe" && subject === effect.subject) this.link(unit.id, effect.unit.id, 0.5);
    }
  }

  run(): Map<string, string> {
    const { model, contexts } = this;
    for (const unit of model.units) {
      const context = unit.role === "infrastructure" ? SHARED : this.seedOf(unit)?.context;
      if (context) contexts.set(unit.id, context);
    }
    this.mergeSeeds();
    this.placeTheRest();
    this.absorbSatellites();
    this.absorbFragments();
    return new Map(model.units.map(({ id }) => [id, contexts.get(id) ?? SHARED]));
  }

  private link(from: string, to: string | undefined, weight: number): void {
    if (to === undefined || to === from) return;
    this.links.get(from)!.push({ other: to, weight, isIncoming: false });
    this.links.get(to)!.push({ other: from, weight, isIncoming: true });
  }

  private seedOf(unit: Unit): Seed | undefined {
    const { seeds } = this;
    const [name, path] = [shortName(unit), this.paths.get(unit)!];
    const own = seeds.filter(({ home }) => home === unit);
    if (own.length > 0) return seedNamed(own, name) ?? own[0];
    const inFeature = (segment: string): Seed[] => seeds.filter(({ feature }) => feature && featureKey(feature) === featureKey(segment));
    const neighbours = path.map(inFeature).find((found) => found.length > 0);
    if (neighbours) return seedNamed(neighbours, name) ?? seedNamed(neighbours, neighbours[0]!.feature!) ?? neighbours[0];
    const folder = path.findLast((segment) => seeds.some(({ words }) => words.join("") === featureKey(segment)));
    const byFolder = seeds.find(({ words }) => folder && words.join("") === featureKey(folder));
    if (mentions(name, ADMIN) && unit.role === "controller" && !byFolder) return undefined;
    const identity = () => seeds.find(({ words }) => words.length === 1 && /^(user|account)$/.test(words[0]!));
    const isIdentity = [name, ...path].some((each) => mentions(each, IDENTITY)) && !path.some(isPlumbing);
    return seedNamed(seeds, name) ?? byFolder ?? (isIdentity ? identity() : undefined);
  }

  private members(context: string): string[] {
    return [...this.contexts].filter(([, each]) => each === context).map(([id]) => id);
  }

  private domainSize(): number {
    return [...this.contexts.values()].filter((context) => context !== SHARED).length;
  }

  private merge(from: string, into: string): void {
    for (const id of this.members(from)) this.contexts.set(id, into);
    for (const seed of this.seeds) if (seed.context === from) seed.context = into;
  }

  private mergeSeeds(): void {
    const { seeds } = this;
    const mergeIfSmall = (from: Seed, into: Seed): void => {
      if (from.context === into.context) return;
      const size = this.members(from.context).length + this.members(into.context).length;
      if (size <= Math.max(MAX_SHARE * this.domainSize(), 6)) this.merge(from.context, into.context);
    };
    for (const [part, whole] of aggregatesOf(this.model, seeds)) this.merge(part.context, whole.context);
    for (const { home, context } of [...seeds]) {
      const placed = this.contexts.get(home.id)!;
      if (placed !== SHARED && seeds.some((seed) => seed.context === context)) this.merge(context, placed);
    }
    for (const [feature, together] of groupBy(seeds, (seed) => seed.feature)) {
      if (!feature) continue;
      const main = seedNamed(together, feature) ?? together[0]!;
      for (const seed of together) mergeIfSmall(seed, main);
      if (seeds.every((seed) => seed.context !== feature || seed.context === main.context)) this.merge(main.context, feature);
    }
    for (const seed of seeds) {
      const parent = seeds.find((other) => other.words.length < seed.words.length && positionOf(other.words, seed.words) === 0);
      if (parent && (!seed.feature || seed.feature === parent.feature)) mergeIfSmall(seed, parent);
    }
  }

  /** The contexts that some classes are coupled to. Being used counts double, since a helper belongs with its callers. */
  private pull(ids: string[], isCounted: (link: Link) => boolean = () => true): [string, number][] {
    const own = new Set(ids);
    return ranked(
      ids
        .flatMap((id) => this.links.get(id)!)
        .flatMap((link) => {
          const context = this.contexts.get(link.other);
          return context && context !== SHARED && !own.has(link.other) && isCounted(link)
            ? [[context, link.weight * (link.isIncoming ? 2 : 1)] as const]
            : [];
        }),
    );
  }

  /** What an unplaced class is about: the innermost folder that is no layer, or else its own name. */
  private topicOf(unit: Unit): string {
    const path = this.paths.get(unit)!;
    const folder = (unit.file.endsWith(".java") ? path : path.slice(0, -1)).findLast((segment) => featureKey(segment) !== "");
    const isBroad =
      folder && this.model.units.filter((other) => this.paths.get(other)!.includes(folder)).length > this.model.units.length / 10 + 10;
    const name = unit.file.endsWith(".java") ? shortName(unit) : (path.at(-1) ?? "");
    return subjectOf(folder && !isBroad ? folder : name).join("-") || subjectOf(shortName(unit)).join("-");
  }

  private placeTheRest(): void {
    const { model, contexts } = this;
    const unplaced = model.units.filter(({ id }) => !contexts.has(id));
    const isPlumbingUnit = (unit: Unit): boolean => [shortName(unit), ...this.paths.get(unit)!].some(isPlumbing);
    for (const unit of unplaced.filter(isPlumbingUnit)) contexts.set(unit.id, SHARED);
    let waiting = [
      ...groupBy(
        unplaced.filter((unit) => !isPlumbingUnit(unit)),
        (unit) => this.topicOf(unit) || `/${unit.id}`,
      ),
    ];
    // Code that serves routes goes first, so that its helpers can follow it.
    for (let before = Infinity; waiting.length < before;) {
      before = waiting.length;
      const hasRoutes = (units: Unit[]): boolean => units.some(({ role }) => role === "controller");
      const due = waiting.some(([, units]) => hasRoutes(units)) ? waiting.filter(([, units]) => hasRoutes(units)) : waiting;
      const decided = due.map(([topic, units]) => ({
        units,
        context: this.decide(
          topic,
          units.map(({ id }) => id),
          hasRoutes(units),
        ),
      }));
      for (const { units, context } of decided) for (const { id } of units) if (context) contexts.set(id, context);
      waiting = waiting.filter(([, [first]]) => !contexts.has(first!.id));
    }
  }

  private decide(topic: string, ids: string[], hasRoutes: boolean): string | undefined {
    const pulls = this.pull(ids);
    const dominates = pulls.length > 0 && pulls[0]![1] > 0.6 * pulls.reduce((sum, [, weight]) => sum + weight, 0);
    // Routes whose code has no name of its own are the whole app, or else its wiring.
    if (hasRoutes && topic.startsWith("/")) return dominates ? pulls[0]![0] : pulls.length > 0 ? SHARED : "app";
    if (hasRoutes) return dominates && ids.length < MIN_FEATURE && !mentions(topic, ADMIN) ? pulls[0]![0] : kebab(topic);
    const users = this.pull(ids, ({ isIncoming }) => isIncoming);
    if (users.length === 0) return topic.startsWith("/") || (pulls.length >= SHARED_BY && !dominates) ? undefined : pulls[0]?.[0];
    return users.length > SHARED_BY || (users.length > 1 && !dominates) ? SHARED : users[0]![0];
  }

  /** A small context whose entities are tied to one other context alone is a detail of that, as hints are of a quiz. */
  private absorbSatellites(): void {
    const ties = this.model.dependencies.filter(({ type }) => type === "jpa" || type === "association");
    for (const context of this.smallestFirst()) {
      const ends = ties
        .map(({ from, to }) => [from, to].map((id) => this.contexts.get(id) ?? SHARED))
        .filter((pair) => pair.includes(context));
      const [whole, another] = distinct(ends.flat()).filter((other) => other !== context && other !== SHARED);
      // Nearly everything has an owner, and is no part of identity for that. Money has rules of its own.
      if (!whole || another || mentions(context, MONEY) || (mentions(whole, IDENTITY) && !mentions(context, IDENTITY))) continue;
      const [size, wholeSize] = [this.members(context).length, this.members(whole).length];
      const isSmall = size < ALWAYS_ENOUGH && size <= SATELLITE_SHARE * wholeSize;
      if (isSmall && size + wholeSize <= MAX_SHARE * this.domainSize()) this.merge(context, whole);
    }
  }

  private smallestFirst(): string[] {
    const sizes = ranked([...this.contexts.values()].filter((context) => context !== SHARED).map((context) => [context, 1] as const));
    return sizes.reverse().map(([context]) => context);
  }

  /** Bare storage, and scraps of a large app, join the context that they are most coupled to. */
  private absorbFragments(): void {
    const storage = new Set(this.model.units.filter((unit) => unit.role !== "controller" && isDataAccess(unit)).map(({ id }) => id));
    for (const context of this.smallestFirst()) {
      const ids = this.members(context);
      const isBare = ids.every((id) => storage.has(id));
      // Administration touches everything, and would drag all that into whichever context took it.
      const isKept = ids.length >= Math.min(MIN_SHARE * this.domainSize(), ALWAYS_ENOUGH) || context === "admin";
      if (isKept && !isBare) continue;
      // Everything touches the hubs, so coupling counts for as much as it is particular to the neighbour.
      const degreeOf = (other: string): number => this.pull(this.members(other)).reduce((sum, [, weight]) => sum + weight, 1);
      const [nearest] = ranked(this.pull(ids).map(([other, weight]) => [other, weight / Math.sqrt(degreeOf(other))] as const));
      if (nearest) this.merge(context, nearest[0]);
      else if (!this.model.routes.some((route) => ids.includes(route.class)) || !this.seeds.some((seed) => seed.context === context))
        this.merge(context, SHARED);
    }
  }
}
