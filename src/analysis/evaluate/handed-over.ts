/** A package may hand back an object that it was given, as those of results, locks and retries do. */
import { bindTo, classMember } from "./members";
import { allArguments, type External, optionsIn, optionsOf, type Value } from "./values";

/** What the app's callbacks gave to the call that made each value. */
const returned = new WeakMap<Value, Value[]>();

export const noteReturned = (result: Value, values: Value[]): void => void (values.length > 0 && returned.set(result, values));

const MAX_DEPTH = 3;

function handedTo(object: External): Value[] {
  const seen = new Set<Value>([object]);
  const steps = new Set<External>();
  let level: Value[] = [object];
  for (let depth = 0; depth < MAX_DEPTH; depth++) {
    const inner = level.flatMap((value) => (value.kind === "list" ? value.items : value.kind === "external" ? givenTo(value, steps) : []));
    level = optionsIn(inner).filter((value) => !seen.has(value) && seen.add(value));
  }
  return [...seen];
}

/** What went into the calls that led to a value. Many values share those, so each call in `steps` is passed over. */
function givenTo(value: External, steps: Set<External>): Value[] {
  const given: Value[] = [];
  for (let step: External | undefined = value; step && !steps.has(step); step = step.parent) {
    steps.add(step);
    if (step.invocation) given.push(...allArguments(step.invocation), ...(returned.get(step) ?? []));
  }
  return given;
}

/** The methods of that name on the objects that went into a package's value. */
export function methodsHandedOver(object: External, name: string): Value[] {
  return handedTo(object).flatMap((given) => {
    if (given.kind !== "dict" || given.isMapping) return [];
    const method = given.props.get(name) ?? (given.class && classMember(given.class, name));
    return optionsOf(method).flatMap((option) => (option.kind === "function" ? [bindTo(option, given)] : []));
  });
}
