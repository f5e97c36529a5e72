/** Names of tables, buckets and queues, as the template can state them. */
import { memoized } from "../collections";
import { optionsOf, somethingIn, type Value } from "./evaluate/values";

const MAX_NAMES = 64;

/**
 * The names that a value may be, with `${VARIABLE}` for each part that is a setting. Undefined stands for a name that is
 * not known.
 */
export function namesOf(value: Value | undefined): (string | undefined)[] {
  if (value?.kind === "union") return [...new Set(somethingIn(value).flatMap(namesOf))];
  if (value?.kind === "setting") return [`\${${value.name}}`];
  if (value?.kind === "constant" && value.value !== undefined && value.value !== null) return [String(value.value)];
  return value?.kind === "text" ? namesOfText(value) : [undefined];
}

const namesOfText = memoized(({ parts }: Value & { kind: "text" }): (string | undefined)[] =>
  parts.map(namesOf).reduce((heads, tails) => {
    if (heads.length * tails.length > MAX_NAMES) return [undefined];
    return heads.flatMap((head) => tails.map((tail) => (head === undefined || tail === undefined ? undefined : head + tail)));
  }),
);

/** A name with `${VARIABLE}` for each setting, and `gap` for each part that is not known. */
export function patternOf(value: Value | undefined, gap: string): string {
  return (value?.kind === "text" ? value.parts : [value]).map((part) => namesOf(part).find((name) => name !== undefined) ?? gap).join("");
}

export const variablesIn = (name: string): string[] => [...name.matchAll(/\$\{(\w+)\}/g)].map(([, variable]) => variable!);

/** Set-up code often describes an index once for each way of billing, and the stack has no use for its capacity. */
function agreed(versions: unknown[]): unknown {
  const texts = versions.map((json) => JSON.stringify(json, (key, item) => (key === "ProvisionedThroughput" ? undefined : item)));
  return new Set(texts).size === 1 ? versions[0] : undefined;
}

/** A value as JSON, or undefined when any part of it is not known. */
export function toJson(value: Value | undefined): unknown {
  const options = optionsOf(value?.kind === "setting" ? value.fallback : value).filter(
    (each) => each.kind !== "constant" || each.value !== undefined,
  );
  if (options.length > 1) return agreed(options.map(toJson));
  const [option] = options;
  if (option?.kind === "constant") return option.value;
  if (option?.kind === "list") {
    const items = option.items.map(toJson);
    return items.includes(undefined) ? undefined : items;
  }
  if (option?.kind !== "dict") return undefined;
  // An index's name may be built from a setting, as its table's is.
  return Object.fromEntries(
    [...option.props]
      .map(([key, item]) => [key, key === "IndexName" ? namesOf(item)[0] : toJson(item)])
      .filter(([, item]) => item !== undefined),
  );
}
