/** Tells a task that its own function waits for from one that is left running. */
import type { Site } from "../evaluate/values";
import { dottedName, type Expression } from "../languages/syntax";
import { boundNames, type SyntaxNode, walk } from "../languages/walk";

const WAITS = /(^|\.)(gather|wait)$/;

/** It is awaited to its end: with a time limit, or until the first of several ends, it may outlast the wait. */
function waitsFor(node: SyntaxNode, ancestors: readonly SyntaxNode[]): boolean {
  const parent = ancestors.at(-1);
  if (parent?.kind === "unary") return parent.operator === "await";
  if (parent?.kind === "list" || (parent?.kind === "comprehension" && parent.element === node))
    return waitsFor(parent, ancestors.slice(0, -1));
  if (parent?.kind !== "call" || !WAITS.test(dottedName(parent.callee) ?? "")) return false;
  return Boolean(parent.isAwaited) && !parent.args.some(({ name }) => name === "timeout" || name === "return_when");
}

/** The local variable that takes a value, or the list that it is put in. */
function holderOf(ancestors: readonly SyntaxNode[]): string | undefined {
  const outer = ancestors.findLast(({ kind }) => kind !== "list" && kind !== "comprehension");
  if (outer?.kind === "declare") return boundNames(outer.declarators[0]?.target)[0]?.name;
  const callee: Expression | undefined = outer?.kind === "call" ? outer.callee : undefined;
  return callee?.kind === "member" && callee.name === "append" ? dottedName(callee.object) : undefined;
}

/** `task = create_task(...)`, and then an `await` of it that no condition can skip. */
export function isAwaitedLater({ node: start }: Site, within: SyntaxNode): boolean {
  let holder: string | undefined;
  let around: readonly SyntaxNode[] = [];
  let isAwaited = false;
  walk([within], (node, ancestors) => {
    if (node === start) [holder, around] = [holderOf(ancestors), [...ancestors]];
    const isCertain = (): boolean => ancestors.every((outer) => !/^(if|conditional|function)$/.test(outer.kind) || around.includes(outer));
    if (node === start || (node.kind === "name" && node.name === holder)) isAwaited ||= waitsFor(node, ancestors) && isCertain();
  });
  return isAwaited;
}
