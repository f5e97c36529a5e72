/** When two values count as the same. */
import type { Dict, External, List, Value } from "./values";

const COMPARED_DEPTH = 4;
/** Deep in another value, one with more parts equals only itself. Every item of a log may point back at the log. */
const MAX_COMPARED_PARTS = 16;
/** What these packages return says which resource a later call reaches. */
export const NAMES_RESOURCES = /aws|boto|pynamodb|dynamoose|electrodb|dynamodb-toolbox/;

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

const isLarge = (value: Dict | List | External): boolean =>
  (value.kind === "list" ? value.items.length : value.props.size) > MAX_COMPARED_PARTS;

/** Gives two values the same number when neither can lead to a call or a resource that the other cannot. */
export class Shapes {
  private readonly byValue = new Map<Value, number>();

  /** Values change, so an instance serves one comparison. Those that share `numbers` agree with each other. */
  constructor(private readonly numbers = new Map<unknown, number>()) {}

  of(value: Value, depth = COMPARED_DEPTH): number {
    if (value.kind === "constant" || value.kind === "unknown") return this.number(identityOf(value));
    let shape = this.byValue.get(value);
    if (shape === undefined) this.byValue.set(value, (shape = this.number(this.describe(value, depth))));
    return shape;
  }

  private number(description: unknown): number {
    return this.numbers.get(description) ?? this.numbers.set(description, this.numbers.size).size - 1;
  }

  private describe(value: Value, depth: number): unknown {
    if (value.kind === "union") return `|${this.any(value.options, depth)}`;
    if (value.kind === "text") return `+${this.each(value.parts, depth)}`;
    if (value.kind === "function" && value.self && !value.bound)
      return `.${this.number(value.node)} ${this.number(value.scope)} ${this.of(value.self, depth)}`;
    if (depth <= 0 || !isPassing(value) || (depth < COMPARED_DEPTH - 1 && isLarge(value))) return identityOf(value);
    if (value.kind === "list") return value.isOpen ? `*${this.any(value.items, depth)}` : `[${this.each(value.items, depth)}`;
    if (value.kind === "dict") {
      const parts: (string | number)[] = ["{", this.number(value.class), this.any(value.others, depth)];
      value.props.forEach((item, key) => parts.push(key, this.of(item, depth - 1)));
      return parts.join(" ");
    }
    const functions: Value[] = [];
    const collect = (item: Value): unknown =>
      item.kind === "union" ? item.options.forEach(collect) : item.kind === "function" && functions.push(item);
    value.invocation?.positional.forEach(collect);
    value.invocation?.named.forEach(collect);
    return functions.length === 0 ? value.package : `:${value.package} ${this.any(functions, depth)}`;
  }

  private each(values: Value[], depth: number): string {
    return values.map((item) => this.of(item, depth - 1)).join();
  }

  /** The same, whatever their order and number. */
  private any(values: Value[], depth: number): string {
    if (values.length <= 1) return this.each(values, depth);
    return [...new Set(values.map((item) => this.of(item, depth - 1)))].sort((a, b) => a - b).join();
  }
}
