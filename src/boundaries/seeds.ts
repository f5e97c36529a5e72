/** Contexts grow from data: each table is a seed, and tables that belong together start in one context. */
import { groupBy } from "../collections";
import { compareText } from "../compare";
import { kebab } from "../names";
import { distinct, isAccess, type Model, ranked } from "./model";
import type { Unit } from "./types";
import { ADMIN, commonLength, isDataAccess, isPlumbing, mentions, positionOf, segmentsOf, shortName, subjectOf, wordsOf } from "./words";

export interface Seed {
  table: string;
  words: string[];
  /** The entity, or else the class that has most to do with the table. */
  home: Unit;
  isEntity: boolean;
  /** The package, folder or file that the code keeps it in, unless that only names a layer. */
  feature?: string;
  context: string;
}

/** A package with this share of the tables, in this many packages of its own, is no single feature. */
const UMBRELLA = { share: 0.35, features: 6 };

export const featureKey = (segment: string): string => subjectOf(segment).join("");

export function seedsOf(model: Model): Seed[] {
  const accesses = groupBy(model.effects.filter(isAccess), ({ subject }) => subject);
  const unmapped = distinct(accesses.keys()).filter((name) => !model.tables.some((table) => table.name === name));
  const seeds = [...model.tables, ...unmapped.map((name) => ({ name, noun: name, entity: undefined }))].flatMap(
    ({ name, noun, entity }): Seed[] => {
      const words = wordsOf(noun);
      const users = accesses.get(name) ?? [];
      const claims = users.map(
        ({ unit, kind }) =>
          [unit.id, (kind === "write" ? 3 : 1) * (isAbout(unit, words) ? 100 : 1) * (isDataAccess(unit) ? 4 : 1)] as const,
      );
      const owner = ranked(claims)[0]?.[0];
      const home = entity ?? users.find(({ unit }) => unit.id === owner)?.unit;
      return home && words.length > 0 ? [{ table: name, words, home, isEntity: Boolean(entity), context: words.join("-") }] : [];
    },
  );
  for (const together of groupBy(seeds, ({ home }) => home.service).values()) {
    const paths = together.map(({ home }) => segmentsOf(home));
    // When all the data is in one place, that place says nothing about how it divides.
    const start = commonLength(paths);
    const topics = paths.map((path) =>
      path.slice(start).filter((each) => featureKey(each) && (!isPlumbing(each) || mentions(each, ADMIN))),
    );
    together.forEach((seed, index) => {
      const [outer, inner] = topics[index]!;
      const siblings = topics.filter(([first]) => first === outer);
      const isUmbrella =
        siblings.length > UMBRELLA.share * topics.length &&
        distinct(siblings.flatMap(([, second]) => second ?? [])).length >= UMBRELLA.features;
      const segment = (isUmbrella && inner) || outer;
      if (segment) seed.feature = kebab(segment).split("-").filter(featureKey).join("-");
    });
  }
  return seeds.sort((a, b) => a.words.length - b.words.length || compareText(a.context, b.context));
}

const isAbout = (unit: Unit, words: string[]): boolean => words.some((word) => wordsOf(shortName(unit)).includes(word));

/** The seed that a name speaks of: the one that comes first in it, and of those the longest. */
export function seedNamed(seeds: Seed[], name: string): Seed | undefined {
  const words = wordsOf(name);
  const matches = seeds.map((seed) => ({ seed, at: positionOf(seed.words, words) })).filter(({ at }) => at >= 0);
  return matches.sort((a, b) => a.at - b.at || b.seed.words.length - a.seed.words.length)[0]?.seed;
}

/** Pairs of an entity that has no repository and the entity through which it is saved. They make one aggregate. */
export function aggregatesOf({ dependencies }: Model, seeds: Seed[]): [part: Seed, whole: Seed][] {
  const stored = new Set(dependencies.filter(({ type }) => type === "repository").map(({ to }) => to));
  const byId = new Map(seeds.map((seed) => [seed.home.id, seed]));
  if (stored.size === 0) return [];
  return seeds.flatMap((part): [Seed, Seed][] => {
    const holders = dependencies
      .filter(({ type, to }) => type === "jpa" && to === part.home.id)
      .flatMap(({ from }) => byId.get(from) ?? []);
    const whole = holders.find(({ feature }) => feature === part.feature) ?? (holders.length === 1 ? holders[0] : undefined);
    return whole && !stored.has(part.home.id) ? [[part, whole]] : [];
  });
}
