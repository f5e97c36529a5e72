/** What the monolith's refusals say about the request that it wants. */
import { looksRandom } from "../../../runtime/facade/compare";
import { type Leaf, leavesOf } from "../cases/values";
import type { Json } from "../types";
import { type Field, newField } from "../../analysis/fields/hints";

const SAYS_REQUIRED = [
  /^\W*([a-z]\w*)\W* (?:is required|is a required|is missing)/i,
  /(?:missing|required)(?: required)?(?: (?:field|property|parameter|key)s?\W+|: *)([a-z]\w*)/i,
];
const NO_NAME = /^(fields?|value|body|header|token|auth\w*|login|for|is|in|errors?|messages?|msg|details?|type)$/i;

/** Validators send the input back, which would name every field. */
export function withoutEcho(body: unknown): unknown {
  return JSON.parse(JSON.stringify(body, (key, value) => (["input", "url", "stack", "instance"].includes(key) ? undefined : value)));
}

/** What a refusal says that a field should be: "must be one of: a, b", or `"expected": "12.50"`. */
export function valuesTold(body: unknown, field: string, isOnlyField: boolean): Json[] {
  const about = leavesOf(body).filter(({ path, value }) => isOnlyField || path.includes(field) || String(value).includes(field));
  return about.flatMap(({ name, value }): Json[] => {
    const listed = /(?:one of|should be(?= ')|expected(?= '))(.*)/i.exec(String(value))?.[1]?.match(/[\w-]+/g);
    if (listed) return listed.filter((word) => !/^(or|received)$/.test(word));
    const isValue = !looksRandom(String(value)) && !/^(string|number|array|object)$/.test(String(value));
    return isValue && /^(expected|allowed|options|valid)/.test(name) ? [value] : [];
  });
}

/** Top-level fields that it says are missing, as pydantic, zod, marshmallow, Joi, Ajv and plain messages put it. */
export function fieldsMissed(body: unknown, place: Field["in"]): Field[] {
  const leaves = leavesOf(body);
  const names = leaves
    .filter(({ value }) => /required|missing|received undefined/i.test(String(value)))
    .map((leaf) => subjectOf(leaf, leaves));
  return [...new Set(names)]
    .filter((name) => /^[a-z]\w*$/i.test(name) && !NO_NAME.test(name))
    .map((name) => ({ ...newField(name), in: place }));
}

/** What a message is about: the location beside it, the name in it, or else its own key. */
function subjectOf({ path, name, value }: Leaf, leaves: Leaf[]): string {
  const entry = `${path.slice(0, -1).join(".")}.`;
  const location = leaves.find(
    (other) => /^(loc|path)$/.test(other.name) && other.path.join(".").startsWith(entry) && !/^(body|query)$/.test(String(other.value)),
  );
  const named = SAYS_REQUIRED.map((pattern) => pattern.exec(String(value))?.[1]).find((found) => found && !NO_NAME.test(found));
  return String(location?.value ?? named ?? (/^(title|type|code|description)$/.test(name) && path.length < 2 ? "" : name));
}
