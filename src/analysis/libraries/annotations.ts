/** What a Python annotation is made of, for the packages that act on types. */
import { evaluate } from "../evaluate/expressions";
import type { Machine } from "../evaluate/machine";
import type { Scope } from "../evaluate/scope";
import { allArguments, flatten, UNKNOWN, type Value } from "../evaluate/values";
import { type Expression, stringOf } from "../languages/syntax";

class Annotations {
  readonly parts = new Map<Expression, Value[]>();
}

/** An alias such as `Tags = list[Tag]` has been evaluated already, and keeps its parts as arguments. */
const withArguments = (value: Value): Value[] =>
  value.kind === "external" && value.path.endsWith("[]") ? flatten(allArguments(value.invocation)).flatMap(withArguments) : [value];

function read(machine: Machine, node: Expression, scope: Scope): Value[] {
  const inner = (child: Expression): Value[] => read(machine, child, scope);
  // A name in quotes is looked up later.
  const quoted = stringOf(node)?.match(/\w+/g);
  if (quoted) return quoted.flatMap((name) => scope.lookup(name) ?? []);
  if (node.kind === "binary") return [node.left, node.right].flatMap(inner);
  if (node.kind === "index") return [node.object, node.index].flatMap(inner);
  if (node.kind === "list") return node.items.flatMap(({ value }) => inner(value));
  return flatten([evaluate(machine, node, scope)]).flatMap(withArguments);
}

/** Each class and marker in it: `Page[Annotated[User, AfterValidator(known)]] | None` has `Page`, `User` and the validator. */
export function partsOf(machine: Machine, annotation: Expression | undefined, scope: Scope | undefined): Value[] {
  if (!annotation || !scope) return [];
  const { parts } = machine.store(Annotations);
  // Annotations are evaluated once, and what that does belongs to no request.
  if (!parts.has(annotation)) machine.request(() => (parts.set(annotation, read(machine, annotation, scope)), UNKNOWN));
  return parts.get(annotation)!;
}
