/** A write under a key that is not known may replace a known entry, as in `{ status: "draft", ...req.body }`. */
import type { Machine } from "./machine";
import { keysFitting } from "./members";
import { type Dict, optionsOf, UNKNOWN, type Value } from "./values";

/** No app means to let a request choose these. The fields of an AWS call are in capitals. */
const namesResource = (name: string): boolean => /^[A-Z]/.test(name) || /table|bucket|queue|topic|index|prefix|arn$/i.test(name);

/** The app's own objects and functions are not replaced by a request's data. */
function isData(value: Value): boolean {
  if (value.kind === "list") return value.items.every(isData);
  if (value.kind === "dict") return !value.class && [...value.props.values()].every(isData);
  return optionsOf(value).every(({ kind }) => kind === "constant");
}

function namesFitting(props: Dict["props"], key: Value): string[] {
  if (key.kind === "text") return keysFitting(props.keys(), key);
  if (key.kind === "constant") return [String(key.value)];
  if (key.kind === "union") return key.options.flatMap((option) => namesFitting(props, option));
  return key.kind === "unknown" || key.kind === "external" ? [...props.keys()] : [];
}

export function mayOverwrite(machine: Machine, dict: Dict, key: Value): void {
  if (dict.region.atStartup || machine.isProbing) return;
  for (const name of namesFitting(dict.props, key)) {
    const old = dict.props.get(name);
    if (old && !namesResource(name) && isData(old)) dict.props.set(name, machine.widen(dict, old, UNKNOWN));
  }
}
