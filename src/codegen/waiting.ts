/** Marks the promises and callbacks that the app does not wait for, and Lambda has to. */
import { type Fact, factsOf } from "../analysis/evaluate/facts";
import { ANSWERS, Promises } from "../analysis/evaluate/promises";
import { lineage, type Site } from "../analysis/evaluate/values";
import { CONNECTS, MAX_DELAY_MS, startedWork } from "../analysis/hazards/work";
import { languageOf } from "../analysis/languages/parse";
import { type Call, contains, type SourceFile, type Span, textOf } from "../analysis/languages/syntax";
import { type SyntaxNode, walk } from "../analysis/languages/walk";
import { ancestorsOf } from "../slicing/endpoints";
import { sitesOf } from "../slicing/setup";
import { distinct, type Sources } from "./sources";

export function waitForWork(sources: Sources): void {
  const { facts, files, project } = sources.plan.analysis;
  waitForDetached(sources);
  waitForConnections(sources);
  const answering = answeringCalls(facts);
  for (const path of [...files].filter(languageOf)) waitAfterAnswering(sources, project.source(path), answering);
}

/** The calls that answer, under any name or through a helper such as `created(res, item)`. */
function answeringCalls(facts: Fact[]): Set<Span> {
  const answers = factsOf(facts, "external").filter(({ callee }) => ANSWERS.test(callee.path));
  const helpers = new Set(answers.map(({ caller }) => caller?.node));
  const indirect = factsOf(facts, "call").filter(({ callee }) => helpers.has(callee.node));
  return new Set([...answers, ...indirect].map(({ site }) => site.node));
}

/** A call with the `then` and `catch` after it. */
function wholeChain({ file, node }: Site): Site {
  const around = ancestorsOf(file, node).toReversed();
  const end = around.findIndex((outer) => outer.start !== node.start || (outer.kind !== "member" && outer.kind !== "call"));
  return { file, node: around.slice(0, end).at(-1) ?? node };
}

/** The monolith was connected long before its first request. A function gets one at once. */
function waitForConnections(sources: Sources): void {
  const { analysis, slices } = sources.plan;
  const { facts } = analysis.machine.startup;
  const isSynchronous = new Set(
    factsOf(facts, "call").flatMap(({ callee, site }) =>
      callee.node.isAsync || /\breturn\b/.test(textOf(callee.scope.file, callee.node)) ? [] : [site.node],
    ),
  );
  const slow = facts.filter((fact) => {
    if (fact.kind !== "external") return fact.kind === "aws" && !slices.setup.facts.has(fact);
    return (
      /(onnect|onnection|initialize|authenticate)$/.test(fact.callee.path) && lineage(fact.callee).some(({ path }) => CONNECTS.test(path))
    );
  });
  const dropped = slow
    .flatMap((fact) => [...sitesOf(fact.within).filter(({ node }) => !isSynchronous.has(node)), fact.site])
    .map(wholeChain);
  // Where the app listens only once it is connected, there is nothing more to wait for.
  const { listens } = analysis.app;
  const listening = new Set(
    facts.flatMap((fact) => (fact.site.node === listens?.node ? sitesOf(fact.within).map((site) => wholeChain(site).node) : [])),
  );
  for (const site of distinct(dropped)) {
    const { isDiscarded, isAwaited, isNew } = site.node as Call;
    if (isDiscarded && !isAwaited && !isNew && !listening.has(site.node)) sources.wrap(site, "background");
  }
}

function waitForDetached(sources: Sources): void {
  const works = startedWork(sources.plan.analysis.facts).map(({ work }) => ({ ...work.site, work }));
  const sites = works.flatMap(({ file, node, work }) => {
    if (work.how !== "promise")
      return (work.delayMs ?? 0) > MAX_DELAY_MS ? [] : [{ file, node, name: work.how === "callback" ? "later" : "background" }];
    return [{ ...wholeChain({ file, node }), name: "background" }];
  });
  for (const site of distinct(sites)) sources.wrap(site, site.name);
}

function calleeText(file: SourceFile, node: SyntaxNode): string {
  return node.kind === "expression" && node.value.kind === "call" ? textOf(file, node.value.callee).replace(/\s+/g, "") : "";
}

/** A handler that answers and then goes on. */
function waitAfterAnswering(sources: Sources, file: SourceFile, answering: Set<Span>): void {
  const promises = sources.plan.analysis.machine.store(Promises).calls;
  const waits = new Set<Span>();
  walk(file.body, (node, ancestors) => {
    if (!ANSWERS.test(calleeText(file, node)) && !(node.kind === "expression" && answering.has(node.value))) return;
    const owner = ancestors.findLast(({ kind }) => kind === "function");
    const blocks = ancestors
      .slice(ancestors.indexOf(owner!))
      .flatMap((outer) =>
        outer.kind === "if"
          ? [outer.then, outer.otherwise]
          : outer.kind === "try"
            ? [outer.body, outer.after]
            : "body" in outer
              ? [outer.body]
              : [],
      );
    for (const block of blocks.filter((body) => body.some((statement) => contains(statement, node))).reverse()) {
      const rest = block.filter(({ start }) => start >= node.end);
      walk(rest, (inner) => {
        if (inner.kind === "unary" && inner.operator === "await") waits.add(inner.operand);
        // Express does not wait for what a handler returns.
        if (inner.kind === "return" && inner.value?.kind === "call" && promises.has(inner.value)) waits.add(inner.value);
        return inner.kind !== "function";
      });
      if (rest.some(({ kind }) => kind === "return" || kind === "throw")) break;
    }
  });
  for (const node of waits) sources.wrap({ file, node }, "background");
}
