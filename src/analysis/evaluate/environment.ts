/** Objects that the environment was spread into, as in `{ ...defaults, ...process.env }`. */
import type { Machine } from "./machine";
import { constant, type Dict, flatten, knownString, type Native, type Site, UNKNOWN, type Value } from "./values";

export const ENVIRONMENT = "Environ";

export const isEnvironment = (value: Value): value is Native => value.kind === "native" && value.typeName === ENVIRONMENT;

function variable(environment: Native | undefined, name: string, site: Site, fallback?: Value): Value | undefined {
  const setting = /^[A-Z]/.test(name) ? environment?.item?.(constant(name), site) : undefined;
  return setting?.kind === "setting" ? Object.assign(setting, { fallback, isRequired: false }) : undefined;
}

/** The variable that stands in for an entry which the object does not have. */
export const variableIn = (dict: Dict, name: string, site: Site, fallback?: Value): Value | undefined =>
  dict.props.has(name) ? undefined : variable(dict.others.find(isEnvironment), name, site, fallback);

export function spreadEnvironment(machine: Machine, dict: Dict, environment: Native, site: Site): void {
  for (const [name, old] of dict.props) if (old.kind === "constant") dict.props.set(name, variable(environment, name, site, old) ?? old);
  if (!dict.isMapping) return;
  // A Python dict may go on to a model or a loop, which asks for no variable by name.
  const pairs = machine.call(environment.get?.("items", site) ?? UNKNOWN, [], site);
  for (const pair of pairs.kind === "list" ? pairs.items : []) {
    const [key, setting] = flatten([pair]);
    if (setting && !dict.props.has(knownString(key)!)) dict.props.set(knownString(key)!, setting);
  }
}
