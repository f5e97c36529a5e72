/** A request in the making: one choice for each path variable and field, which the monolith's refusals move on. */
import { encodePath, isSafeMethod } from "../../../runtime/facade/match";
import type { Observation } from "../../../runtime/facade/observe";
import type { Route } from "../../analysis/analysis";
import { leavesOf } from "../cases/values";
import { errorIn } from "../sides/printed";
import type { Case, Json } from "../types";
import { type Field, kindOf, newField } from "../../analysis/fields/hints";
import { type Memory, PARTY } from "./memory";
import { namesInError, namesMissed, namesUnwanted, valuesTold, wantsList, withoutEcho } from "./refusals";
import { SAMPLE_UUID, samplesFor, sampleTable, snake } from "./samples";

/** A path variable, or a field at any depth. */
export interface Slot {
  /** Such as `{id}` or `address.city`. */
  key: string;
  field: Field;
  /** For a path variable, the segment before it. */
  noun?: string;
}

export type Request = Omit<Case, "id">;
/** Values that replace the chosen ones, by slot. Undefined leaves the field out, and a key that is no slot is added to the body. */
export type Overrides = Record<string, Json | undefined>;

const REFERS = /(^|_)(id|ids|uuid|slug|sku|isbn|code|token)$/;
const SECOND_PARTY = /^(to|dst|target|destination|other|away)(_|$)/;
const TAKES_FORM = /request\.(form|files)\b/;
/** What the body is sent as, in the order in which to try it. */
const SHAPES = ["object", "objects", "ids"] as const;
const RAW_BODY = /get_data\(|request\.(data|body\(|stream)|\.(raw|text)\(/;

interface State {
  /** By slot, the place of its value among the options. */
  choices: Map<string, number>;
  /** Values that the monolith's refusals have named. Undefined leaves the field out. */
  told: Map<string, (Json | undefined)[]>;
  shape: number;
}

const firstState = (): State => ({ choices: new Map(), told: new Map(), shape: 0 });

export class Draft {
  readonly slots: Slot[];
  private state = firstState();
  private accepted?: State;

  constructor(
    readonly route: Route,
    private readonly fields: Field[],
    private readonly memory: Memory,
    readonly sourceText: string,
    /** Values that the code holds, for a path variable that no answer has shown. */
    readonly constants: Json[],
  ) {
    const variables = [...route.path.matchAll(/([\w-]*)\/?[^/{]*\{(\w+)\+?\}/g)].map(([, noun, name = ""]) => ({
      key: `{${name}}`,
      noun,
      field: { ...newField(name), in: "query" as const },
    }));
    this.slots = [...variables, ...slotsOf(fields, "")];
  }

  build(serial: number, overrides: Overrides = {}): Request {
    const valueOf = (slot: Slot) => (slot.key in overrides ? overrides[slot.key] : this.chosen(slot, serial));
    const objectOf = (fields: Field[], prefix: string): Record<string, Json> => {
      const entries = fields.map((field) => {
        const key = prefix + field.name;
        if (field.fields.length === 0 || key in overrides) return [field.name, valueOf({ key, field })];
        const inner = objectOf(field.fields, `${key}.`);
        return [field.name, kindOf(field) === "list" ? [inner] : inner];
      });
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    };
    const part = (place: Field["in"]) =>
      objectOf(
        this.fields.filter((field) => field.in === place && kindOf(field) !== "file"),
        "",
      );

    const query = Object.entries(part("query")).map(([name, value]) => `${name}=${encode([value].flat()[0] ?? "")}`);
    const path = this.route.path.replace(/\{(\w+)\+?\}/g, (_, name) =>
      encode(valueOf(this.slots.find(({ key }) => key === `{${name}}`)!) ?? "", encodePath),
    );
    const method = this.route.method === "ANY" ? "GET" : this.route.method;
    const given = Object.entries(part("header")).map(([name, value]) => [name.toLowerCase(), String(value)]);
    const headers = given.length > 0 ? (Object.fromEntries(given) as Record<string, string>) : undefined;
    const request = { method, path: query.length > 0 ? `${path}?${query.join("&")}` : path, headers };
    if (isSafeMethod(method)) return request;

    const isExtra = (key: string) => !this.slots.some((slot) => slot.key === key || slot.key.startsWith(`${key}.`));
    const extras = Object.entries(overrides).filter(([key, value]) => isExtra(key) && value !== undefined);
    const body = { ...part("body"), ...(Object.fromEntries(extras) as Record<string, Json>) };
    if (this.fields.some((field) => field.in === "form")) {
      const files = this.fields.filter((field) => kindOf(field) === "file" && !(field.name in overrides)).map(({ name }) => name);
      const form = Object.entries({ ...body, ...part("form") }).map(([name, value]) => [name, String(value)]);
      return {
        ...request,
        form: Object.fromEntries(form),
        ...(files.length > 0 && { files, fileText: sampleTable(this.sourceText, serial) }),
      };
    }
    if (SHAPES[this.state.shape] === "objects") return { ...request, json: [body] };
    if (SHAPES[this.state.shape] === "ids") return { ...request, json: [this.memory.valuesFor("id")[0] ?? SAMPLE_UUID] };
    if (extras.length > 0 || this.fields.some((field) => field.in === "body")) return { ...request, json: body };
    if (!RAW_BODY.test(this.sourceText)) return method === "DELETE" ? request : { ...request, json: {} };
    const type = /["'`]((?:image|application|text)\/(?!json)[\w.+-]+)/.exec(this.sourceText)?.[1];
    return { ...request, headers: type ? { ...headers, "content-type": type } : headers, text: `Sample text number ${serial}` };
  }

  optionsFor({ key, field, noun }: Slot, serial: number): (Json | undefined)[] {
    const seen = this.memory.valuesFor(field.name, noun).map((value) => (kindOf(field) === "list" ? [value] : value));
    // What a thing goes to must not be what it comes from.
    if (SECOND_PARTY.test(snake(field.name))) seen.push(...seen.splice(0, 1));
    const samples = samplesFor(field, serial);
    const told = this.state.told.get(key) ?? [];
    if (noun !== undefined) return [...told, ...seen, ...samples.slice(0, 1), 1, ...this.constants, SAMPLE_UUID, 1.5];
    const name = snake(field.name);
    // A route that makes a thing takes a new name for it, and any other takes one that exists.
    const isOwnName = this.memory.isMadeBy(this.route, name) && !/ids?$/.test(name);
    const isParty = PARTY.test(name) && seen.length > 0 && field.in !== "query" && !/date|time|city|currency/.test(name);
    const refers = isParty || this.memory.isThing(name) || ((REFERS.test(name) || this.memory.isKey(name)) && !isOwnName);
    const values = refers ? [...told, ...seen, undefined, ...samples] : [...told, ...samples, ...seen, undefined];
    return field.in === "query" && !refers ? [undefined, ...values] : [...values, ...this.memory.settingsFor(field.name)];
  }

  /** Adds or drops fields, or sends a list, as a refusal or the error that the monolith `printed` asks. False if it asks for none of these. */
  reshape({ status, body }: Observation, printed: string): boolean {
    const isAboutInput = status === 400 || status === 422;
    if (!isAboutInput && status > 0 && status < 500) return false;
    const refusal = withoutEcho(body);
    const text = [printed, ...leavesOf(refusal).map(({ value }) => value)].join("\n");
    const isKnown = (name: string) => this.slots.some(({ key }) => snake(key).split(/\W/).includes(snake(name)));
    const names = new Set([...(isAboutInput ? namesMissed(refusal) : []), ...namesInError(text)].filter((name) => !isKnown(name)));
    const isRead = isSafeMethod(this.route.method);
    const place = isRead ? "query" : TAKES_FORM.test(this.sourceText) && !/json/.test(this.sourceText) ? "form" : "body";
    const missed = [...names].map((name): Field => ({ ...newField(name), in: place }));
    this.fields.push(...missed);
    this.slots.push(...slotsOf(missed, ""));
    const unwanted = namesUnwanted(text).filter((name) => isKnown(name) && !this.state.told.has(name));
    for (const name of unwanted) this.tell(name, [undefined]);
    if (missed.length + unwanted.length > 0) return true;
    // A list that a field should be is that field's to try.
    const isAboutField = this.slots.some(({ field }) =>
      new RegExp(`\\b${field.name.replace(/\W/g, ".")}\\b`).test(isAboutInput ? JSON.stringify(refusal) : (errorIn(text) ?? text)),
    );
    const isOtherShape =
      !isRead && !isAboutField && (this.state.shape === 0 ? wantsList(text) : SHAPES[this.state.shape] === "objects" && !isAboutInput);
    if (isOtherShape) this.state.shape++;
    return isOtherShape;
  }

  /** Moves on the choices that a refusal points at, or else some that it may be about. */
  revise({ status, body }: Observation, random: (limit: number) => number): void {
    const isAboutInput = status === 400 || status === 422;
    const text = snake(JSON.stringify(withoutEcho(body)));
    const named = this.slots.filter(({ field }) => new RegExp(`(?<![a-z_])${snake(field.name).replace(/\W/g, ".")}(?![a-z_])`).test(text));
    const told = named.map(({ key, field }) => ({ key, values: valuesTold(withoutEcho(body), field.name, named.length === 1) }));
    const news = told.filter(({ key, values }) => values.length > 0 && !this.state.told.has(key));
    for (const { key, values } of news) this.tell(key, values);
    if (news.length > 0) return;
    const references = this.slots.filter(
      ({ field, noun }) => noun !== undefined || REFERS.test(snake(field.name)) || this.memory.isKey(field.name),
    );
    const suspects = isAboutInput || references.length === 0 ? this.slots : references;
    const blamed = isAboutInput && named.length > 0 && random(4) > 0 ? named : [];
    const isGuess = blamed.length === 0;
    for (const { key } of isGuess ? [suspects[random(suspects.length)] ?? []].flat() : blamed) {
      // A guess must not stray far from the likeliest values, which are probably right for most fields.
      this.state.choices.set(key, isGuess && random(3) === 0 ? 0 : (this.state.choices.get(key) ?? 0) + 1);
    }
  }

  /** Goes back to the newest ids, and to the likeliest value of every field. */
  restart(): void {
    this.state = firstState();
  }

  /** Notes the choices that have just succeeded. */
  accept(): void {
    this.accepted = structuredClone(this.state);
  }

  /** Goes back to those, if there are any, so that a vain search does not spoil the requests that follow. */
  revert(): void {
    this.state = structuredClone(this.accepted ?? this.state);
  }

  private tell(key: string, values: (Json | undefined)[]): void {
    this.state.told.set(key, values);
    this.state.choices.delete(key);
  }

  private chosen(slot: Slot, serial: number): Json | undefined {
    const options = this.optionsFor(slot, serial);
    return options[(this.state.choices.get(slot.key) ?? 0) % options.length];
  }
}

function slotsOf(fields: Field[], prefix: string): Slot[] {
  return fields.flatMap((field) =>
    field.fields.length > 0 ? slotsOf(field.fields, `${prefix}${field.name}.`) : [{ key: prefix + field.name, field }],
  );
}

const encode = (value: Json, how: (text: string) => string = encodeURIComponent): string =>
  String(value).startsWith("{{") ? String(value) : how(String(value));
