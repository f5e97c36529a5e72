/** What a Python function fetches whenever it is missing or old, as with a service's token. Each instance can get its own. */
import { groupBy, memoized } from "../../collections";
import type { Findings } from "../analysis";
import { type FactOf, factsOf } from "../evaluate/facts";
import type { Scope } from "../evaluate/scope";
import type { Closure } from "../evaluate/values";
import { contains, dottedName, type FunctionNode, type SourceFile, type Span, textOf } from "../languages/syntax";
import { some, type SyntaxNode, walk } from "../languages/walk";

type Write = FactOf<"state">;

const FETCHES = /^(requests|httpx|aiohttp|urllib3?|(aio)?boto3|authlib|msal|hvac)$/;
const OF_REQUEST = /(?<![\w.])(flask\.\w+|request|g|current_user)[.[]|(?<![\w.])session(\[|\.get\(["']\w+["'])/;
const ASKS_IF_OLD = /^self\.\w*(expir|stale|valid|fresh|renew)/;

/** Nor does a function around it take anything. */
function takesNothing({ node, home, scope }: Closure): boolean {
  const around = (outer: Scope | undefined): Closure | undefined => outer && (outer.frame?.closure ?? around(outer.parent));
  const maker = around(scope);
  return node.params.length <= (home ? 1 : 0) && !OF_REQUEST.test(textOf(scope.file, node)) && (!maker || takesNothing(maker));
}

const testOf = (node: SyntaxNode): SyntaxNode | undefined =>
  node.kind === "if" || node.kind === "conditional" ? node.test : node.kind === "binary" && node.operator === "||" ? node.left : undefined;

/** A test of what is kept comes before the fetch: in the function itself, or around a call of it. */
function isGuarded(file: SourceFile, fetcher: FunctionNode, fetch: Span, isKept: (node: SyntaxNode) => boolean): boolean {
  const callsFetcher = (node: SyntaxNode): boolean => node.kind === "call" && dottedName(node.callee)?.split(".").at(-1) === fetcher.name;
  return some(file.body, (node) => {
    const test = testOf(node);
    if (!test || !some([test], (inner) => isKept(inner) || ASKS_IF_OLD.test(textOf(file, inner)))) return false;
    return contains(fetcher, node) ? test.end < fetch.start : some([node], callsFetcher);
  });
}

/** What is kept goes into the fetch or is set before it, as a cursor, a count or a made-up key is. */
function isUsedEarly(fetcher: FunctionNode, fetch: Span, isKept: (node: SyntaxNode) => boolean): boolean {
  let isUsed = false;
  walk(fetcher.body, (node, ancestors) => {
    const parent = ancestors.at(-1);
    const onlyLooks = (node.kind === "return" && !contains(node, fetch)) || (parent !== undefined && testOf(parent) === node);
    const receivesFetch =
      parent?.kind === "assign" || parent?.kind === "declare" ? contains(parent, fetch) && !contains(node, fetch) : false;
    if (node.start >= fetch.end || onlyLooks || receivesFetch) return false;
    isUsed ||= isKept(node);
    return true;
  });
  return isUsed;
}

/** `writes` are all that the function makes, and `fetch` is its last call to a service. */
function refetches(writes: Write[], fetch: Span): boolean {
  const { caller, site } = writes[0]!;
  const places = new Set(writes.map((write) => textOf(site.file, write.site.node)));
  const isKept = (node: SyntaxNode): boolean => places.has(textOf(site.file, node));
  const isFlagOrTime = ({ value }: Write): boolean =>
    value.kind === "constant" || (value.kind === "external" && /time$/.test(value.package));
  return (
    takesNothing(caller!) &&
    !writes.every(isFlagOrTime) &&
    isGuarded(site.file, caller!.node, fetch, isKept) &&
    !isUsedEarly(caller!.node, fetch, isKept)
  );
}

export const refetchedWrites = memoized(({ facts }: Findings): Set<Write> => {
  const writes = factsOf(facts, "state").filter(({ caller, site }) => caller && site.file.language === "python");
  const fetches = factsOf(facts, "external").filter(({ callee }) => FETCHES.test(callee.package));
  const byFunction = groupBy(fetches, ({ caller }) => caller?.node);
  const found = [...groupBy(writes, ({ caller }) => caller!.node)].flatMap(([node, own]) => {
    const [last] = (byFunction.get(node) ?? []).map(({ site }) => site.node).sort((a, b) => b.end - a.end);
    return last && refetches(own, last) ? own : [];
  });
  return new Set(found.filter(({ how, name }) => how === "set" && name !== "[]"));
});
