/** Values to try for a field, the likeliest first. */
import RandExp from "randexp";
import type { Json } from "../types";
import { datesFor } from "./dates";
import { type Field, kindOf, newField } from "../../analysis/fields/hints";

/** A seeded source of whole numbers below a limit, so that the same app gives the same cases. */
export function seeded(seed: number): (limit: number) => number {
  let state = seed;
  return (limit) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
}

export const SAMPLE_UUID = "7b0a5c1e-3f52-4c6d-9a77-0d2f6f1b8e41";

const letters = (serial: number): string => [...String(serial)].map((digit) => "abcdefghij"[Number(digit)]).join("");

function isbn(serial: number): string {
  const digits = `978${String(serial).padStart(9, "0")}`;
  return digits + ((10 - ([...digits].reduce((sum, digit, at) => sum + Number(digit) * (at % 2 ? 3 : 1), 0) % 10)) % 10);
}

/** Tried on a field's name and on the names of its checks. `serial` makes the values that may have to be unique. */
const WELL_KNOWN: [RegExp, (serial: number) => Json[]][] = [
  [/e?mail/, (serial) => [`user${serial}@example.com`]],
  [/pass(word|wd|phrase)?/, () => ["{{secret.1}}"]],
  [/^isbn/, (serial) => [isbn(serial)]],
  [/^iban/, () => ["DE89370400440532013000"]],
  [/uuid/, () => [SAMPLE_UUID]],
  [/url$|^(link|website|href)$/, (serial) => [`https://example.com/${serial}`]],
  [/phone|mobile/, (serial) => [`+1202555${1000 + serial}`]],
  [/currency/, () => ["USD", "EUR"]],
  [/^country(_code)?$/, () => ["US"]],
  [/^(lang(uage)?|locale)$/, () => ["en"]],
  [/^(time_?zone|tz)$/, () => ["UTC"]],
  [/^(hex_?)?colou?r$/, () => ["#336699"]],
  [/^card(_number)?$|creditcard/, () => ["4242424242424242"]],
  [/^(zip|post_?(al_?)?code)/, () => ["10115"]],
  [/^(user_?name|handle|login|slug)$/, (serial) => [`user${letters(serial)}`]],
];
const NUMERIC_NAME =
  /(^|_)(price|amount|total|cost|count|quantity|qty|age|year|stock|rating|score|limit|page|offset|size|km|hours?|minutes|days|seats|guests|stars|points|capacity|balance|weight|duration|cents|percent|lat|lng|latitude|longitude)$/;
const BOOLEAN_NAME = /^(is|has)_|^(done|completed|active|enabled|published|public)$/;
/** Small enough not to use up a stock, large for what fills one, and a price whose tax does not round to nothing. */
const PREFERRED_NUMBERS: [RegExp, number[]][] = [
  [/stock|change|copies|level|capacity|balance/, [400, 15, 2]],
  [/quantity|qty|page$/, [1, 2]],
  [/(price|cost).*cents/, [450, 2, 1000]],
];
const PRIVILEGED = /admin|owner|super|staff/i;

export const snake = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toLowerCase();

export function samplesFor(field: Field, serial: number): Json[] {
  const name = snake(field.name);
  const kind = kindOf(field);
  const known = WELL_KNOWN.flatMap(([pattern, make]) => ([name, ...field.words].some((word) => pattern.test(word)) ? make(serial) : []));
  known.push(...datesFor(name, field.words, serial));
  const choices = field.strings.toSorted((a, b) => Number(PRIVILEGED.test(b)) - Number(PRIVILEGED.test(a)));
  const matching = field.patterns.flatMap((pattern) => [0, 1].flatMap((offset) => fromPattern(pattern, serial * 2 + offset)));
  const word = `sample${letters(serial)}`;
  const texts = [...known, ...matching, ...choices, word, word.slice(-5).toUpperCase(), `Sample text number ${serial}`];
  const numbers = numbersWithin(field.numbers, name);
  const all: Record<string, Json[]> = {
    boolean: [true, false],
    integer: numbers,
    number: [...numbers, 12.5, "12.50"],
    list: [choices.length > 0 ? choices.slice(0, 1) : [word, `other${letters(serial)}`], texts.slice(0, 1), [1], []],
    string: texts,
  };
  const isText = known.length + matching.length + choices.length > 0;
  const guess = isText
    ? "string"
    : NUMERIC_NAME.test(name)
      ? "integer"
      : BOOLEAN_NAME.test(name)
        ? "boolean"
        : name === "tags"
          ? "list"
          : "string";
  return all[kind ?? ""] ?? [...all[guess]!, ...(guess === "string" ? numbers : texts), true, [word], { name: word }];
}

/** CSV with the columns that the code reads, for a route that reads its upload as text. */
export function sampleTable(sourceText: string, serial: number): string | undefined {
  if (!/csv|read\(\)\)?\.decode\(|buffer\.toString\((["']utf-?8["'])?\)/i.test(sourceText)) return undefined;
  const read = [...sourceText.matchAll(/\b(?:row|record|line)(?:\[["']|\.get\(["']|\.(?=\w+\b(?!\()))(\w+)/g)].map(([, name]) => name!);
  const names = read.length > 0 ? [...new Set(read)] : ["name", "count"];
  return `${names.join()}\n${names.map((name) => samplesFor(newField(name), serial)[0]).join()}\n`;
}

function numbersWithin(bounds: number[], name: string): number[] {
  const [low, high] = [Math.min(...bounds), Math.max(...bounds)];
  const preferred = PREFERRED_NUMBERS.find(([pattern]) => pattern.test(name))?.[1] ?? [2, 10, 120, 1000, 2020];
  const within = preferred.filter((value) => bounds.length < 2 || (value >= low && value <= high));
  return [...new Set([...within, ...bounds.filter((value) => value > 0), 1, 0, 5000])];
}

function fromPattern(pattern: string, seed: number): string[] {
  try {
    const generator = new RandExp(pattern.replaceAll("(?P<", "(?<"));
    const random = seeded(seed * 7919 + 1);
    generator.max = 4;
    generator.randInt = (from, to) => from + random(to - from + 1);
    const text = generator.gen();
    return /\\p\{/.test(pattern) || /[{}]/.test(text) ? [] : [text];
  } catch {
    // Syntax that the generator does not know leaves the other samples.
    return [];
  }
}
