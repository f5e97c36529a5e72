/** Python works a default out when it makes the function, which is how `lambda name=name: ...` keeps one round of a loop. */
import { freeReferences } from "../languages/references";
import { type FunctionNode, perCode } from "../languages/syntax";
import { walk } from "../languages/walk";
import { Scope } from "./scope";

/** The functions that a loop makes, each with the names in its defaults. */
const namesInDefaults = perCode((file) => {
  const found = new Map<FunctionNode, string[]>();
  walk(file.body, (node, ancestors) => {
    if (node.kind !== "function") return;
    const around = ancestors.findLast(({ kind }) => /^(function|class|each|while|comprehension)$/.test(kind));
    if (!around || around.kind === "function" || around.kind === "class") return;
    const names = node.params.flatMap(({ fallback }) => (fallback ? freeReferences(file, fallback).map(({ name }) => name) : []));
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
