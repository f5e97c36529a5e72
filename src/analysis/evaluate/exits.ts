/**
 * Code that runs after its caller has gone on: `__exit__`, and the second half of a Python generator that yields once, which
 * is a context manager or a dependency. A unit of work commits there, so it has to see what the caller added.
 */
import { memoized } from "../../collections";
import type { FunctionNode, Statement } from "../languages/syntax";
import { some } from "../languages/walk";
import type { Machine } from "./machine";
import { callSpecial } from "./members";
import type { Scope } from "./scope";
import { optionsOf, type Site, UNKNOWN, union, type Value } from "./values";

type Halves = [before: Statement[], after: Statement[]];

const exits = new WeakMap<Value, () => void>();

const yields = (statement: Statement): boolean =>
  some([statement], (node) => node.kind === "unary" && node.operator.startsWith("yield"), { intoFunctions: false });

function split(body: Statement[]): Halves | undefined {
  const [statement, another] = body.filter(yields);
  if (!statement || another) return undefined;
  const [before, after] = [body.slice(0, body.indexOf(statement)), body.slice(body.indexOf(statement) + 1)];
  if (statement.kind === "expression") return [[...before, statement], after];
  const inner = statement.kind === "block" || statement.kind === "try" ? split(statement.body) : undefined;
  if (!inner) return undefined;
  const rest = statement.kind === "try" ? [{ ...statement, body: inner[1] }] : inner[1];
  return [
    [...before, ...inner[0]],
    [...rest, ...after],
  ];
}

export const isGenerator = memoized((node: FunctionNode) => node.body.some(yields));

export const halvesOf = memoized((node: FunctionNode) => split(node.body));

/** Keeps a generator's second half for the `with` that takes it, or else for the end of the request. */
export function suspend(machine: Machine, generator: Value, resume: () => void): void {
  const { detached } = machine;
  let hasRun = false;
  exits.set(generator, () => ((hasRun = true), resume()));
  machine.trace.exits.push(() => {
    machine.detached = detached;
    if (!hasRun) resume();
    machine.detached = undefined;
  });
}

/** Python's `with`. A generator made into a context manager gives what it yields. */
export function enterWith(machine: Machine, value: Value, site: Site, scope: Scope | undefined): Value {
  const enter = (manager: Value): Value => {
    const protocol = (name: string, given: Value[]): Value | undefined =>
      callSpecial(machine, manager, [`__${name}__`, `__a${name}__`], given, site);
    const entered = manager.kind === "list" ? union(manager.items) : (protocol("enter", []) ?? manager);
    const exit = exits.get(manager) ?? (() => protocol("exit", [UNKNOWN, UNKNOWN, UNKNOWN]));
    if (scope?.frame && !machine.atStartup) scope.frame.exits.push(exit);
    else exit();
    return entered;
  };
  return union(optionsOf(value).map(enter));
}

/** Runs them last to first, with any that they add. */
export function runExits(pending: (() => void)[]): void {
  for (let exit = pending.pop(); exit; exit = pending.pop()) exit();
}
