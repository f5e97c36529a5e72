/** When two values count as the same. */
import type { Dict, External, List, Value } from "./values";

const COMPARED_DEPTH = 4;
/** What these packages return says which resource a later call reaches. */
export const NAMES_RESOURCES = /aws|boto|pynamodb|dynamoose/;

/** Equal for values that mean the same. */
export function identityOf(value: Value): unknown {
  if (value.kind === "constant") return typeof value.value === "string" ? `"${value.value}` : value.value;
  if (value.kind === "setting") return `$${value.name}`;
  return value.kind === "unknown" ? "?" : value;
}

/** Data that was made along the way, as opposed to a part of the app. */
export function isPassing(value: Value): value is Dict | List | External {
  if (value.kind !== "dict" && value.kind !== "list" && value.kind !== "external") return false;
  return (
    (!value.region.atStartup || value.region.holdsData === true) && (value.kind !== "external" || !NAMES_RESOURCES.test(value.package))
  );
}

/** Gives two values the same number when neither can lead to a call or a resource that the other cannot. */
export class Shapes {
  private readonly byValue = new Map<Value, number>();

  /** Values change, so an instance serves one comparison. Those that share `numbers` agree with each other. */
  constructor(private readonly numbers = new Map<unknown, number>()) {}

  of(value: Value, depth = COMPARED_DEPTH): number {
    let shape = this.byValue.get(value);
    if (shape === undefined) this.byValue.set(value, (shape = this.number(this.describe(value, depth))));
    return shape;
  }

  private number(description: unknown): number {
    return this.numbers.get(description) ?? this.numbers.set(description, this.numbers.size).size - 1;
  }

  private describe(value: Value, depth: number): unknown {
    const each = (values: Value[]): number[] => values.map((item) => this.of(item, depth - 1));
    const any = (values: Value[]): number[] => [...new Set(each(values))].sort();
    if (value.kind === "union") return `|${any(value.options)}`;
    if (value.kind === "text") return `+${each(value.parts)}`;
    if (value.kind === "function" && value.self && !value.bound)
      return `.${this.number(value.node)} ${this.number(value.scope)} ${this.of(value.self, depth)}`;
    if (depth <= 0 || !isPassing(value)) return identityOf(value);
    if (value.kind === "list") return value.isOpen ? `*${any(value.items)}` : `[${each(value.items)}`;
    if (value.kind === "dict")
      return `{${this.number(value.class)} ${[...value.props.keys()]} ${each([...value.props.values()])} ${any(value.others)}`;
    const given = value.invocation ? [...value.invocation.positional, ...value.invocation.named.values()] : [];
    return `:${value.package} ${any(given.flatMap((item) => (item.kind === "union" ? item.options : [item])).filter(({ kind }) => kind === "function"))}`;
  }
}
