/** Marks the promises and callbacks that the app does not wait for, and Lambda has to. */
import { distinctSites, factsOf, sitesOf } from "../analysis/evaluate/facts";
import { givesPromise, Promises } from "../analysis/evaluate/promises";
import { entry, knownString, lineage, type Site, type Value } from "../analysis/evaluate/values";
import { CONNECTS, MAX_DELAY_MS, startedWork } from "../analysis/hazards/work";
import { type Call, contains, textOf } from "../analysis/languages/syntax";
import { some } from "../analysis/languages/walk";
import { ancestorsOf } from "../slicing/endpoints";
import { indentUnit } from "./edits";
import { type Sources, styleOf } from "./sources";

export function waitForWork(sources: Sources): void {
  waitForDetached(sources);
  waitForSubscribers(sources);
  waitForConnections(sources);
  goOnBeforeSignal(sources);
  for (const site of sources.plan.analysis.afterAnswer) sources.wrap(site, "background");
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
  for (const site of distinctSites(dropped)) {
    const { isDiscarded, isAwaited, isNew } = site.node as Call;
    if (isDiscarded && !isAwaited && !isNew && !listening.has(site.node)) sources.wrap(site, "background");
  }
}

const SUBSCRIBES = /\.subscribe(Once|All)?$|^rxjs\b.*\.(tap|(concat|merge|switch|exhaust)Map)$/;

/** A package that calls its subscribers drops their promises, or at least keeps them from the request that published. */
function waitForSubscribers(sources: Sources): void {
  const { machine } = sources.plan.analysis;
  const isAsync = (value: Value | undefined): boolean => value?.kind === "function" && givesPromise(machine, value.node);
  const sites = factsOf(machine.startup.facts, "external").flatMap(({ callee, invocation: { call, positional }, site: { file } }) => {
    if (!call || file.language !== "javascript" || !SUBSCRIBES.test(callee.path) || call.args.some(({ spread }) => spread)) return [];
    return call.args.flatMap(({ value: node }, position): Site[] => {
      if (node.kind !== "object") return isAsync(positional[position]) ? [{ file, node }] : [];
      // Only what follows a colon is an expression that can be wrapped.
      const next = node.entries.find((written) => /^next\s*:/.test(textOf(file, written)));
      return next && isAsync(entry(positional[position], "next")) ? [{ file, node: next.value }] : [];
    });
  });
  for (const site of distinctSites(sites)) sources.wrap(site, "background");
}

/** A module that awaits the signal to stop would never finish loading. */
function goOnBeforeSignal(sources: Sources): void {
  const { machine } = sources.plan.analysis;
  const { executors } = machine.store(Promises);
  const waiting = factsOf(machine.startup.facts, "external").find(
    ({ callee, invocation, caller, origin }) =>
      (callee.path === "events.once" || (/^process\.(on|once)$/.test(callee.path) && caller && executors.has(caller.node))) &&
      invocation.positional.some((value) => /^SIG[A-Z]+$/.test(knownString(value) ?? "")) &&
      origin &&
      some([origin.node], (node) => node.kind === "unary" && node.operator === "await", { intoFunctions: false }),
  );
  if (!waiting?.origin) return;
  const { file, node } = waiting.origin;
  const style = styleOf(sources.plan, file);
  const rest = file.body.slice(file.body.indexOf(node));
  const end = rest.findIndex((statement) => /^(define|export)$/.test(statement.kind) || ("exported" in statement && statement.exported));
  const span = { start: node.start, end: rest.slice(0, end === -1 ? undefined : Math.max(end, 1)).at(-1)!.end };
  const indented = (code: string): string =>
    file.multilineStrings.some((string) => contains(span, string)) ? code : code.replace(/^(?=.)/gm, indentUnit(file));
  sources
    .editsOf(file)
    .replace(span, (text) => `await ${style.runtime}.untilSignal(async () => {\n${indented(text(span))}\n})${style.semicolon}`);
}

function waitForDetached(sources: Sources): void {
  const works = startedWork(sources.plan.analysis.facts).map(({ work }) => ({ ...work.site, work }));
  const sites = works.flatMap(({ file, node, work }) => {
    if (work.how !== "promise")
      return (work.delayMs ?? 0) > MAX_DELAY_MS ? [] : [{ file, node, name: work.how === "callback" ? "later" : "background" }];
    return [{ ...wholeChain({ file, node }), name: "background" }];
  });
  for (const site of distinctSites(sites)) sources.wrap(site, site.name);
}
