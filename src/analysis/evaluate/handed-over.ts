/** A package may hand back an object that it was given, as those of results, locks and retries do. */
import { bindTo, classMember } from "./members";
import { allArguments, type External, lineage, optionsIn, optionsOf, type Value } from "./values";

/** What the app's callbacks gave to the call that made each value. */
const returned = new WeakMap<Value, Value[]>();

export const noteReturned = (result: Value, values: Value[]): void => void (values.length > 0 && returned.set(result, values));

const MAX_DEPTH = 3;

function handedTo(value: Value, depth: number): Value[] {
  if (value.kind === "dict") return [value];
  if (depth === 0) return [];
  const inner =
    value.kind === "external"
      ? lineage(value).flatMap((step) => [...allArguments(step.invocation), ...(returned.get(step) ?? [])])
      : value.kind === "list"
        ? value.items
        : [];
  return optionsIn(inner).flatMap((option) => handedTo(option, depth - 1));
}

/** The methods of that name on the objects that went into a package's value. */
export function methodsHandedOver(object: External, name: string): Value[] {
  return [...new Set(handedTo(object, MAX_DEPTH))].flatMap((given) => {
    if (given.kind !== "dict" || given.isMapping) return [];
    const method = given.props.get(name) ?? (given.class && classMember(given.class, name));
    return optionsOf(method).flatMap((option) => (option.kind === "function" ? [bindTo(option, given)] : []));
  });
}
