/** Copies of lists and dicts. Set-up code fills in a copy of one template for each table. */
import type { Machine } from "./machine";
import { shareSymbolic } from "./symbolic-keys";
import type { Value } from "./values";

/** Enough for the keys of a table's index. What lies deeper is shared with the original. */
const MAX_DEPTH = 5;

export function copyOf(machine: Machine, value: Value, depth = MAX_DEPTH): Value {
  const copies = new Map<Value, Value>();
  const copy = (original: Value, left: number): Value => {
    if (left === 0 || (original.kind !== "list" && original.kind !== "dict")) return original;
    if (copies.has(original)) return copies.get(original)!;
    const made = { ...original, region: machine.region };
    copies.set(original, made);
    if (made.kind === "list") made.items = made.items.map((item) => copy(item, left - 1));
    else if (original.kind === "dict") {
      made.props = new Map([...made.props].map(([name, item]) => [name, copy(item, left - 1)]));
      made.others = [...made.others];
      shareSymbolic(original, made);
    }
    return made;
  };
  return copy(value, depth);
}
