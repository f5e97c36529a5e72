/** Changes to a request that has succeeded, to see what the route refuses and what else it takes. */
import type { Json } from "../types";
import type { Draft, Overrides, Request, Slot } from "./draft";
import { kindOf } from "../../analysis/fields/hints";

export interface Variant {
  name: string;
  overrides: Overrides;
}

const UNKNOWN_IDS = ["00000000-0000-4000-8000-000000000000", "999999"];
const MAX_VARIANTS = 36;
const MAX_TEXT = 5000;

/** Each slot gets its turn before any gets a second, so that a wide form keeps within the limit. */
export function variantsOf(draft: Draft, serial: number): Variant[] {
  const bySlot = draft.slots.map((slot) =>
    valuesFor(slot, draft.optionsFor(slot, serial)).map(([what, value]) => ({
      name: `${slot.key} ${what}`,
      overrides: { [slot.key]: value },
    })),
  );
  const turns = bySlot.flatMap((variants) => variants.map((variant, turn) => ({ variant, turn }))).sort((a, b) => a.turn - b.turn);
  const fields = draft.slots.filter(({ noun }) => noun === undefined);
  const empty = { name: "with no fields", overrides: Object.fromEntries(fields.map(({ key }) => [key.split(".")[0]!, undefined])) };
  const last = draft.slots.findLast(({ noun }) => noun !== undefined);
  const known = last ? draft.constants.map((value) => ({ name: `${last.key} from the app's data`, overrides: { [last.key]: value } })) : [];
  return [...known, ...(fields.length > 0 ? [empty] : []), ...turns.slice(0, MAX_VARIANTS).map(({ variant }) => variant)];
}

/** The same request with a body that cannot be read. Every runtime has the same words for JSON that ends early. */
export function spoiled({ json, ...request }: Request): [name: string, request: Request][] {
  if (json === undefined || JSON.stringify(json) === "{}") return [];
  const as = (type: string, text: string): Request => ({ ...request, headers: { ...request.headers, "content-type": type }, text });
  return [
    ["with broken JSON", as("application/json", '{"a":')],
    ["as plain text", as("text/plain", "Sample text")],
  ];
}

function valuesFor({ field, noun }: Slot, options: (Json | undefined)[]): [string, Json | undefined][] {
  if (noun !== undefined) return UNKNOWN_IDS.map((id) => ["unknown", id]);
  const kind = kindOf(field);
  const labelled = (what: string, values: (Json | undefined)[]) => values.map((value): [string, Json | undefined] => [what, value]);
  const given = options.filter((option) => option !== undefined);
  if (field.in === "query")
    return [...labelled("given", [...new Set([...given.slice(0, 2), ...field.strings.slice(0, 3)])]), ["invalid", "-1x"]];
  const bounds = field.numbers.length > 0 ? [Math.max(...field.numbers), Math.min(...field.numbers)] : [];
  const edges = [...new Set(bounds.flatMap((bound, index) => [bound + (index === 0 ? 1 : -1), bound]))];
  const isNumeric = kind === "integer" || kind === "number";
  const limits = isNumeric ? edges : edges.filter((length) => length >= 0 && length <= MAX_TEXT).map((length) => "x".repeat(length));
  return [
    ["missing", undefined],
    ...labelled("changed", kind === "boolean" ? [true, false] : field.strings.length > 1 ? field.strings.slice(0, 3) : given.slice(1, 2)),
    ["of another type", isNumeric || kind === "boolean" || kind === "list" ? "wrong" : 7],
    ...labelled("at a limit", limits),
    // More than is in stock, or in an account.
    ...labelled("large", isNumeric ? [100_000] : []),
  ];
}
