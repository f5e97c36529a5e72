/** Detached work is known by the app's functions that it runs, whatever helpers and unnamed functions lie between. */
import { groupBy, memoized, uniqueBy } from "../collections";
import { escapeRegExp } from "../text";
import type { Analysis } from "./analysis";
import { type Detached, type Fact, type FactOf, factsOf, nameOf, placeOf } from "./evaluate/facts";
import type { Machine } from "./evaluate/machine";
import { givesPromise } from "./evaluate/promises";
import type { Closure, Site } from "./evaluate/values";
import { freeReferences } from "./languages/references";
import { contains, type FunctionNode, type SourceFile } from "./languages/syntax";
import type { DetachedWork } from "./report-types";

const MAX_DECLARATION = 200;

/** An unnamed function also takes the name of any parameter or variable that it passes through, which says nothing. */
export const hasOwnName = memoized(({ name, node, scope }: Closure): boolean => {
  if (node.name || !name) return Boolean(node.name);
  const before = scope.file.text.slice(Math.max(node.start - MAX_DECLARATION, 0), node.start);
  return new RegExp(`(?<!\\w)${escapeRegExp(name)}["']?\\s*(:[^=;]*)?[=:]\\s*$`).test(before);
});

/** The function comes from a parameter, a variable of the caller's, or a table. */
const isOfGivenFunction = ({ site, call, callee }: FactOf<"call">): boolean =>
  call?.callee.kind === "index" ||
  (call?.callee.kind === "name" && call.callee.name !== callee.node.name && freeReferences(site.file, call.callee)[0]?.scope !== undefined);

/** A request's calls, of which a large one makes thousands. */
interface Calls {
  byCaller: Map<FunctionNode | undefined, FactOf<"call">[]>;
  byFile: Map<SourceFile, FactOf<"call">[]>;
  byCalleeFile: Map<SourceFile, FactOf<"call">[]>;
  /** The functions that call AWS, themselves or through others. */
  reachAws: Set<FunctionNode | undefined>;
}

const callsIn = memoized((facts: Fact[]): Calls => {
  const calls = factsOf(facts, "call");
  const byCallee = groupBy(calls, ({ callee }): FunctionNode | undefined => callee.node);
  const reachAws = new Set(factsOf(facts, "aws").map(({ caller }) => caller?.node));
  for (const node of reachAws) for (const { caller } of byCallee.get(node) ?? []) reachAws.add(caller?.node);
  return {
    reachAws,
    byCaller: groupBy(calls, ({ caller }) => caller?.node),
    byFile: groupBy(calls, ({ site }) => site.file),
    byCalleeFile: groupBy(calls, ({ callee }) => callee.scope.file),
  };
});

function namesOf(machine: Machine, callees: Closure[], calls: Calls, seen = new Set<FunctionNode>()): string[] {
  const names = uniqueBy(callees, ({ node }) => node).flatMap((callee) => {
    const inner = calls.byCaller.get(callee.node) ?? [];
    // A helper such as `run_safely(work)` is known by what it is given.
    const given = inner.filter(isOfGivenFunction);
    if (hasOwnName(callee) && (given.length === 0 || seen.has(callee.node))) return [nameOf(callee)];
    if (seen.has(callee.node)) return [];
    seen.add(callee.node);
    if (hasOwnName(callee)) {
      const names = namesOf(machine, workAmong(machine, given, calls), calls, seen);
      return names.length > 0 ? names : [nameOf(callee)];
    }
    return namesOf(machine, workAmong(machine, inner, calls), calls, seen);
  });
  return [...new Set(names)];
}

/** Less the calls that only log or compute. */
const workAmong = (machine: Machine, made: FactOf<"call">[], { reachAws }: Calls): Closure[] =>
  made
    .map(({ callee }) => callee)
    .filter(
      (callee) =>
        callee.scope.file.language === "python" || !hasOwnName(callee) || reachAws.has(callee.node) || givesPromise(machine, callee.node),
    );

/** The calls that are written at a place, less those that its callbacks make. */
function callsAt(site: Site, { byFile }: Calls): FactOf<"call">[] {
  return (byFile.get(site.file) ?? []).filter(
    (call) => contains(site.node, call.site.node) && !(call.caller?.scope.file === site.file && contains(site.node, call.caller.node)),
  );
}

/** The same for two times that one piece of work is started. */
export const keyOfWork = (machine: Machine, { how, site, callees }: Detached): string =>
  [how, ...[site.node, ...callees.map(({ node }) => node)].map((node) => machine.idOf(node))].join();

/** `facts` are those of the request that starts it. */
export function namesOfWork(machine: Machine, { how, site, callees }: Detached, facts: Fact[]): string[] {
  const calls = callsIn(facts);
  const chained = how === "promise" ? workAmong(machine, callsAt(site, calls), calls) : [];
  const names = namesOf(machine, [...chained, ...callees], calls);
  if (names.length > 0 || how !== "promise") return names;
  // A helper such as `forget(send())` is given work that has already begun.
  const given = (calls.byCalleeFile.get(site.file) ?? [])
    .filter(({ callee }) => contains(callee.node, site.node))
    .flatMap(({ call, site: { file } }) => (call ? callsAt({ file, node: call.argsSpan }, calls) : []));
  return workAmong(machine, given, calls).filter(hasOwnName).map(nameOf);
}

export function detachedWorkIn({ machine, afterAnswer }: Analysis, facts: Fact[]): DetachedWork[] {
  const describe = (how: string, work: Detached): DetachedWork => ({
    how,
    callees: namesOfWork(machine, work, facts),
    ...placeOf(work.site),
  });
  const late = afterAnswer.filter((site) => facts.some((fact) => fact.site.node === site.node));
  const all = [
    ...uniqueBy(factsOf(facts, "detached"), ({ work }) => keyOfWork(machine, work)).map(({ work }) => describe(work.how, work)),
    ...late.map((site) => describe("after-answer", { how: "promise", site, callees: [] })),
  ];
  // Each link of a chain of promises is recorded.
  const isPartOf = (part: DetachedWork, whole: DetachedWork): boolean =>
    part.file === whole.file &&
    part.line === whole.line &&
    part.callees.length < whole.callees.length &&
    part.callees.every((name) => whole.callees.includes(name));
  return all.filter((part) => !all.some((whole) => isPartOf(part, whole)));
}
