/** What the monolith's refusals say about the request that it wants. */
import { looksRandom } from "../../../runtime/facade/compare";
import type { Observation } from "../../../runtime/facade/observe";
import { isSuccess, type Leaf, leavesOf } from "../cases/values";
import type { Json } from "../types";

const SAYS_REQUIRED = [
  /^\W*([a-z]\w*)\W* (?:is required|is a required|is missing)/i,
  /(?:missing|required)(?: required)?(?: (?:field|property|parameter|key)s?\W+|: *)([a-z]\w*)/i,
];
/** Messages that are only a list of names: "missing sku, name", or "sku and name are required". */
const LISTS_REQUIRED = [/^missing(?: required)?(?: (?:field|parameter|key)s?)?:? (.+?)\.?$/i, /^(.+) are required\.?$/i];
const NO_NAME = /^(fields?|value|body|header|token|auth\w*|login|for|is|in|errors?|messages?|msg|details?|type)$/i;
/** What Python, pydantic, DynamoDB and the mappers say of a field that the code took for granted. */
const FAILS_WITHOUT = [
  /KeyError: '(?!sample)(\w+)'/g,
  /(?<=missing \d+ required [\w-]+ arguments?: .*)'(\w+)'/g,
  /^(\w+)\n +Field required/gm,
  /Attribute '(\w+)' cannot be None/g,
  /Missing the key (\w+) in the item/g,
  /Path `(\w+)` is required/g,
  /null value in column \W*(\w+)/g,
  /\w\.(\w+) cannot be null/g,
];
const UNWANTED = [/unexpected keyword argument '(\w+)'/g, /"(\w+)" is not allowed$/gm, /Unrecognized key\S*(?: in object:)? \W(\w+)/g];
const WANTS_LIST =
  /invalid input type|\.(map|forEach|filter|slice|reduce) is not a function|is not iterable|string indices must be|valid list|(expected|must be)( an?)? (array|list)/i;
/** Flask-JWT-Extended answers 422 to a token that it cannot use. */
const ABOUT_TOKEN = /token|segments|signature|authorization header/i;

export function refusesCredentials({ status, body }: Observation): boolean {
  if (status === 422) return leavesOf(body).some(({ path, value }) => path.join() === "msg" && ABOUT_TOKEN.test(String(value)));
  // A success that was not accepted is a redirect to the sign-in page.
  return status === 401 || status === 403 || isSuccess(status);
}

export const wantsList = (text: string): boolean => WANTS_LIST.test(text);

/** The fields that an error says the code did not get. */
export const namesInError = (text: string): string[] => firstGroups(FAILS_WITHOUT, text);

export const namesUnwanted = (text: string): string[] => firstGroups(UNWANTED, text);

export const firstGroups = (patterns: RegExp[], text: string): string[] =>
  patterns.flatMap((pattern) => [...text.matchAll(pattern)].map(([, name]) => name!));

/** Validators send the input back, which would name every field. */
export function withoutEcho(body: unknown): unknown {
  return JSON.parse(JSON.stringify(body, (key, value) => (["input", "url", "stack", "instance"].includes(key) ? undefined : value)));
}

/** What a refusal says that a field should be: "must be one of: a, b", "exactly 3 characters", or `"expected": "12.50"`. */
export function valuesTold(body: unknown, field: string, isOnlyField: boolean): Json[] {
  const about = leavesOf(body).filter(({ path, value }) => isOnlyField || path.includes(field) || String(value).includes(field));
  return about.flatMap(({ name, value }): Json[] => {
    const listed = /(?:one of|should be(?= ')|expected(?= '))(.*)/i.exec(String(value))?.[1]?.match(/[\w-]+/g);
    if (listed) return listed.filter((word) => !/^(or|received)$/.test(word));
    const length = /\b(\d{1,3}) characters?\b/.exec(String(value))?.[1];
    if (length && !/pass/i.test(field)) return ["A", "a", "1"].map((character) => character.repeat(Number(length)));
    const isValue = !looksRandom(String(value)) && !/^(string|number|array|object)$/.test(String(value));
    return isValue && /^(expected|allowed|options|valid)/.test(name) ? [value] : [];
  });
}

/** Top-level fields that it says are missing, as pydantic, zod, marshmallow, Joi, Ajv and plain messages put it. */
export function namesMissed(body: unknown): string[] {
  const leaves = leavesOf(body);
  const names = leaves
    .filter(({ value }) => /required|missing|received undefined/i.test(String(value)))
    .flatMap((leaf) => namesListed(String(leaf.value)) ?? subjectOf(leaf, leaves));
  return [...new Set(names)].filter((name) => /^[a-z]\w*$/i.test(name) && !NO_NAME.test(name));
}

function namesListed(message: string): string[] | undefined {
  const list = LISTS_REQUIRED.map((pattern) => pattern.exec(message)?.[1]).find(Boolean);
  const names = list?.replace(/['"`[\]]/g, "").split(/,? and |, ?/);
  return names?.every((name) => /^\w+$/.test(name) && !NO_NAME.test(name)) ? names : undefined;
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
