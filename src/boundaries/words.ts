/** What names say about code: its subject, its layer, or that it is plumbing. */
import { singular } from "pluralize";
import { kebab } from "../names";
import type { Unit } from "./types";

const anyOf = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

const LAYERS = anyOf(`
  src main java lib app application api rest web http module feature domain business internal impl init index controller route router
  routing view handler resource endpoint blueprint service facade manager repository repo dao crud persistence storage model entity
  schema dto vo mapper populator converter serializer validator validation form request response interface type adapter port usecase
  job listener core server`);
const PLUMBING = anyOf(`
  util utility helper common shared config configuration setting constant error exception middleware decorator extension logger logging
  log db database connection base abstract generic infra infrastructure container dependency dep guard interceptor aspect cache health
  system plugin framework support script migration cli compat`);
export const IDENTITY = anyOf("auth authentication authorization identity user account login session token oauth security iam");
export const MONEY = anyOf("payment billing invoice ledger tax pricing payroll refund wallet");
export const ADMIN = anyOf("admin administration management backoffice report reporting analytic dashboard audit stat statistic system");

const cache = new Map<string, string[]>();

/** Lower-case and singular: `HTTPOrderItems` gives http, order, item. */
export function wordsOf(text: string): string[] {
  if (!cache.has(text)) {
    const words = kebab(text.replace(/([A-Z])([A-Z][a-z])/g, "$1-$2")).split("-");
    cache.set(
      text,
      words.filter(Boolean).map((word) => (word === "data" ? word : singular(word) || word)),
    );
  }
  return cache.get(text)!;
}

const isLayer = (word: string): boolean => LAYERS.has(word) || /^v\d+$/.test(word);

/** The words of a name that are about the domain. */
export const subjectOf = (name: string): string[] => wordsOf(name).filter((word) => !isLayer(word));
export const isPlumbing = (name: string): boolean => wordsOf(name).some((word) => PLUMBING.has(word));
export const mentions = (name: string, words: Set<string>): boolean => wordsOf(name).some((word) => words.has(word));

/** Where `part` starts in `words`, or -1. */
export const positionOf = (part: string[], words: string[]): number =>
  part.length === 0 ? -1 : words.findIndex((_, start) => part.every((word, offset) => words[start + offset] === word));

/** A class's package, or a script's folders and file name. */
export function segmentsOf({ file }: Unit): string[] {
  const segments = file.replace(/\.\w+$/, "").split("/");
  return file.endsWith(".java") ? segments.slice(segments.lastIndexOf("java") + 1, -1) : segments;
}

/** A module is named by its path, of which only the end is about the module itself. */
export const shortName = ({ name }: Unit): string => name.split("/").at(-1)!;

/** A bare verb acts on what its repository stores (`place-order`). In any other class, that class is only a hint (`place:order`). */
export function deedOf(method: string, owner: Unit | undefined): string {
  if (!owner || wordsOf(method).length > 1 || isPlumbing(shortName(owner))) return method;
  return `${method}${isDataAccess(owner) ? "-" : ":"}${subjectOf(shortName(owner)).join("-")}`;
}

/** Whether a class only stores and fetches for others. */
export const isDataAccess = (unit: Unit): boolean =>
  unit.role === "entity" ||
  unit.role === "repository" ||
  /(^|[/._])(models?|repositor(y|ies)|dao|crud)[/.]|(Repository|Repo|Dao)$/.test(`${unit.file} ${unit.name}`);

export function commonLength(lists: string[][]): number {
  const [first = []] = lists;
  const differs = first.findIndex((item, index) => lists.some((list) => list[index] !== item));
  return differs < 0 ? first.length : differs;
}

export const listed = (names: string[], most = 4): string =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
