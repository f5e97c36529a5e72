/** Event storming: what the code does to the world, named as things that have happened. */
import { singular } from "pluralize";
import { groupBy } from "../collections";
import { compareText } from "../compare";
import { kebab, pascal } from "../names";
import { distinct, type Effect, type Model } from "./model";
import type { DomainEvent, Participant } from "./types";
import { shortName, subjectOf, wordsOf } from "./words";

const IRREGULAR: Record<string, string> = {
  pay: "paid",
  send: "sent",
  cancel: "cancelled",
  ship: "shipped",
  submit: "submitted",
  transfer: "transferred",
  reset: "reset",
  withdraw: "withdrawn",
  lend: "lent",
  buy: "bought",
  sell: "sold",
  ban: "banned",
  hide: "hidden",
  signup: "registered",
  checkout: "checked-out",
};
const REGULAR = new Set(
  `accept activate add adjust approve archive assign attach award book borrow capture charge claim close complete confirm create deactivate
  decline delete deliver disable dispatch enable enrol escalate expire fail favorite finish follow import invite issue join lock move notify
  open pack place publish rate receive record redeem redirect refund register reject release remove rename renew reopen reserve resolve
  restock restore retire return review revoke schedule share start subscribe suspend unfollow unlock upload verify vote`.split(/\s+/),
);
const PREPOSITION = /^(to|from|for|by|in|on|if|with|all|or|and)$/;
/** Words for storage, which say less than any business verb around them. */
const STORAGE: [RegExp, string][] = [
  [/^(delete|destroy|remove|del)$/, "deleted"],
  [/^(creation|create|insert|persist|new|add)$/, "created"],
  [/^(update|edit|change|merge|patch|replace)$/, "updated"],
];

function participle(verb: string): string | undefined {
  if (Object.hasOwn(IRREGULAR, verb)) return IRREGULAR[verb];
  return REGULAR.has(verb) ? `${verb.replace(/([^aeiou])y$/, "$1i").replace(/e$/, "")}ed` : undefined;
}

/** The nearest function that has a business verb names the write, unless it is about one of the other `nouns`. */
function writeName(noun: string, via: string[], nouns: Set<string>): string {
  const subject = wordsOf(noun);
  const [operation = "", ...callers] = via;
  for (const [method = "", owner = ""] of callers.map((name) => name.split(":"))) {
    const [verb = "", ...rest] = kebab(method).split("-");
    if (verb === "mark" && rest.length > 0) return pascal(`${noun}-${rest.at(-1)}`);
    const happened = participle(verb);
    if (!happened) continue;
    const object = PREPOSITION.test(rest[0] ?? "") ? [] : rest;
    const about = [...object, owner].flatMap(wordsOf);
    const isAboutIt = about.some((word) => subject.includes(word));
    if (subject.includes(verb) || (!isAboutIt && about.some((word) => nouns.has(word)))) break;
    return pascal(`${isAboutIt || object.length === 0 ? noun : object.join("-")}-${happened}`);
  }
  const said = [operation, callers[0] ?? ""].flatMap(wordsOf).flatMap((word) => STORAGE.find(([pattern]) => pattern.test(word))?.[1] ?? []);
  return pascal(`${noun}-${said[0] ?? "saved"}`);
}

/** `sendReceipt` gives `ReceiptSent`. */
function deedName(name: string): string | undefined {
  const [verb = "", ...object] = wordsOf(name.split(":")[0]!);
  const happened = object.length > 0 ? (participle(verb) ?? (/^(save|update)$/.test(verb) ? `${verb}d` : undefined)) : undefined;
  return happened && pascal(`${object.join("-")}-${happened}`);
}

interface Vocabulary {
  /** By table. */
  nouns: Map<string, string>;
  words: Set<string>;
  /** Entities that are saved through another one. */
  parts: string[];
}

function vocabularyOf({ tables, dependencies }: Model): Vocabulary {
  const isTarget = (id: string | undefined, wanted: string): boolean => dependencies.some(({ to, type }) => to === id && type === wanted);
  return {
    nouns: new Map(tables.map(({ name, noun }) => [name, noun.replace(/[A-Z]?[a-z]+s$/, singular)])),
    words: new Set(tables.flatMap(({ noun }) => wordsOf(noun))),
    parts: tables.filter(({ entity }) => isTarget(entity?.id, "jpa") && !isTarget(entity?.id, "repository")).map(({ noun }) => noun),
  };
}

function nameOf({ kind, subject, via, unit }: Effect, { nouns, words, parts }: Vocabulary): string | undefined {
  switch (kind) {
    case "write": {
      const part = parts.find((noun) => noun === pascal(subjectOf(unit.name).join("-")));
      return writeName(part ?? nouns.get(subject) ?? wordsOf(subject).join("-"), via, words);
    }
    case "state":
      return pascal(subject);
    case "publish":
    case "subscribe": {
      const name = pascal(subject).replace(/(.)Event$/, "$1") || "MessageSent";
      return name.endsWith("ed") ? name : (deedName(name) ?? name);
    }
    case "schedule":
      return pascal(`${subject}-due`);
    case "external":
      return (
        via.slice(0, 3).map(deedName).find(Boolean) ??
        pascal(`${(subject === "http" && subjectOf(shortName(unit)).join("-")) || subject}-called`)
      );
    default:
      return undefined;
  }
}

const participants = (effects: Effect[]): Participant[] =>
  [...groupBy(effects, ({ unit }) => unit.id)].map(([id, [first]]) => ({ class: id, file: first!.file, line: first!.line }));

export function eventsOf(model: Model): DomainEvent[] {
  const { effects } = model;
  const vocabulary = vocabularyOf(model);
  const readers = groupBy(
    effects.filter(({ kind }) => kind === "read"),
    ({ subject }) => subject,
  );
  const background = effects.filter(({ kind }) => kind === "background");
  const events = [...groupBy(effects, (effect) => nameOf(effect, vocabulary))].flatMap(([name, all]): DomainEvent[] => {
    if (!name || all.every(({ kind, isInProcess }) => kind === "subscribe" && isInProcess)) return [];
    const produced = all.filter(({ kind }) => kind !== "subscribe");
    const writes = all.filter(({ kind }) => kind === "write");
    // Whoever reads the table, or is set to work by the function that wrote it, would subscribe after a split.
    const reading = distinct(writes.map(({ subject }) => subject)).flatMap((table) => readers.get(table) ?? []);
    const started = background.filter(({ via }) => writes.some((write) => write.via.slice(1).includes(via[0]!)));
    const following = [...reading, ...started.map((work) => ({ ...work, unit: work.worker ?? work.unit }))];
    const consumed = [
      ...all.filter(({ kind }) => kind === "subscribe"),
      ...following.filter(({ unit }) => produced.every((each) => each.unit !== unit)),
    ];
    const sources = distinct(
      all.map(({ kind }) => (kind === "publish" || kind === "subscribe" ? "message" : kind)),
    ) as DomainEvent["sources"];
    return [
      {
        name,
        sources,
        subjects: distinct(all.map(({ subject }) => subject)),
        producers: participants(produced),
        consumers: participants(consumed),
      },
    ];
  });
  return events.sort((a, b) => compareText(a.name, b.name));
}
