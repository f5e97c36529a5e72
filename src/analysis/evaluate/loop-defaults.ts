/** Python works a default out when it makes the function, which is how `lambda name=name: ...` keeps one round of a loop. */
import { freeReferences } from "../languages/references";
import { type FunctionNode, perCode } from "../languages/syntax";
import { declaredNames, walk } from "../languages/walk";
import { Scope } from "./scope";

/** Each function with the names in its defaults that may change: any in a loop, and those that a later statement assigns. */
const namesInDefaults = perCode((file) => {
  const found = new Map<FunctionNode, string[]>();
  walk(file.body, (node, ancestors) => {
    if (node.kind !== "function" || !node.params.some(({ fallback }) => fallback)) return;
    const around = ancestors.findLast(({ kind }) => /^(function|class|each|while|comprehension)$/.test(kind));
    const isInLoop = around && around.kind !== "function" && around.kind !== "class";
    const isAssignedLater = (name: string): boolean =>
      (around?.kind === "function" ? around.body : file.body).some(
        (statement) => statement.kind === "declare" && statement.start >= node.end && declaredNames(statement).includes(name),
      );
    const names = node.params
      .flatMap(({ fallback }) => (fallback ? freeReferences(file, fallback).map(({ name }) => name) : []))
      .filter((name) => isInLoop || isAssignedLater(name));
    if (names.length > 0) found.set(node, names);
  });
  return found;
});

/** The scope for a function that is made now. Its body still sees later values. */
export function keepingDefaults(node: FunctionNode, scope: Scope): Scope {
  const names = scope.file.language === "python" ? namesInDefaults(scope.file).get(node) : undefined;
  if (!names) return scope;
  const kept = new Scope(scope.file, scope.region, scope);
  kept.replaced = names.flatMap((name) => {
    const value = scope.lookup(name);
    return value ? [{ name, value, at: Infinity }] : [];
  });
  return kept;
}
