/**
 * Decides, for each piece of work that requests start and do not wait for, whether it goes to a queue. It does only when
 * every place that starts it can be shown safe; otherwise it finishes inside the function, and the reason is kept.
 */
import type { Analysis } from "../analysis/analysis";
import { type Detached, type Fact, type FactOf, factsOf, nameOf } from "../analysis/evaluate/facts";
import type { Closure, Site } from "../analysis/evaluate/values";
import { layersOf, straySteps } from "../analysis/frameworks/model";
import { holdsWork } from "../analysis/hazards/memory";
import { CONNECTS } from "../analysis/hazards/work";
import { contains, isTypeScript, type Span, textOf } from "../analysis/languages/syntax";
import { Listeners } from "../analysis/libraries/background";
import { keyOfWork, namesOfWork } from "../analysis/work-names";
import type { DetachedWork, RemoteCall } from "../blueprint/types";
import { groupBy, memoized, uniqueBy } from "../collections";
import { kebab } from "../names";
import type { Slices } from "../slicing/slices";
import { isEsModule } from "../slicing/units";
import { argumentsOf } from "./arguments";
import { failuresSurface, isSafeToRepeat, mayInterfere, tieToRequest } from "./behaviour";
import { type Start, startOf } from "./starts";
import { needsObject, type Worker, workerOf } from "./workers";

export interface Work {
  name: string;
  /** As the app calls it. */
  title: string;
  site: Site;
  /** The routes that start it. */
  routes: string[];
  edited?: DetachedWork;
  /** Why it stays in the function. */
  staysBecause?: string;
  queued?: Queued;
  /** Set for a call that the app waits for. */
  wish?: RemoteCall;
}

export interface Queued {
  callee: Closure;
  worker: Worker;
  starts: Start[];
  /** What the work does. */
  facts: Fact[];
  /** Among the facts of requests and jobs, those that start it and those that are part of it. */
  triggers: Set<Fact>;
  moved: Set<Fact>;
  isSafeToRepeat: boolean;
  repeats: boolean;
  failuresSurface: boolean;
  /** The functions that start it may have to run it themselves. */
  keepsPermissions: boolean;
}

/** One time that the evaluator saw work being started. */
interface Run {
  work: Detached;
  called?: FactOf<"call">;
  facts: Fact[];
  trace: Fact[];
  routes: string[];
  isNested: boolean;
  start: Start | string;
}

const PROCESS_STATE = /^(in-memory-state|local-disk|sqlite|websocket)$/;

/** `room` is how many queues the stack can hold. */
export function findWork(
  analysis: Analysis,
  slices: Slices,
  edits: DetachedWork[],
  room: number,
  unique: (name: string) => string,
): Work[] {
  const { machine } = analysis;
  const runs = runsOf(analysis);
  const atPlace = groupBy(runs, placeOf);
  const idOf = ({ node, scope, self }: Closure): string => [node, scope, self ?? machine].map((part) => machine.idOf(part)).join();
  const startsSeveral = memoized((here: Run[]): boolean => new Set(here.map(({ called }) => called && idOf(called.callee))).size > 1);
  const keyOf = (run: Run): string => {
    const { start, called } = run;
    if (typeof start === "string" || !called || startsSeveral(atPlace.get(placeOf(run))!)) return `#${machine.idOf(placeOf(run))}`;
    const { target, onFailure, isListener } = start;
    const written = onFailure && `${onFailure.file.path} ${textOf(onFailure.file, onFailure.node)}`;
    return `${idOf(called.callee)} ${isListener ? machine.idOf(target.node) : written}`;
  };
  const groups = [...groupBy(runs, keyOf)].filter(([, group]) => group.some(({ routes }) => routes.length > 0));
  // Earlier releases numbered the work that has no name, and a deployed queue has to keep its own.
  const unnamed = edits.filter(({ callee }) => callee === "work");
  const numbersWork = unnamed.length > 0 && unnamed.every(({ name }) => /^work(-\d+)?$/.test(name));
  return groups.map(([key, group]): Work => {
    const { work, called, start } = group[0]!;
    const [callee] = called ? [called.callee] : work.callees;
    const own = callee ? nameOf(layersOf(callee).at(-1) ?? callee) : "<anonymous>";
    const refusal =
      group.map((run) => run.start).find((each) => typeof each === "string") ??
      (key.startsWith("#") ? "the same code starts several kinds of work" : undefined);
    const kinds = uniqueBy(group, (run) => `${machine.idOf(run.trace)} ${keyOfWork(machine, run.work)}`);
    const names = refusal ? [...new Set(kinds.flatMap((run) => namesOfWork(machine, run.work, run.trace)))] : [];
    const done = numbersWork && !edits.some((other) => other.callee === names.join(", ")) ? [] : names;
    const title = done.join(", ") || own.replace("<anonymous>", "work");
    const name = unique(workName(done[0] ?? (own === "<anonymous>" && !numbersWork ? (purposeOf(analysis, group[0]!) ?? title) : title)));
    const edited = edits.find((other) => other.name === name);
    const routes = [...new Set(group.flatMap((run) => run.routes))];
    const outcome =
      refusal ??
      (edited?.stay_in_function ? "the blueprint asks for that" : undefined) ??
      (room <= 0 ? "the stack has no room for another queue" : undefined) ??
      queue(analysis, slices, group, runs, edited);
    if (typeof outcome !== "string") room--;
    const site = typeof start === "string" ? work.site : start.target;
    return { name, title, site, routes, edited, ...(typeof outcome === "string" ? { staysBecause: outcome } : { queued: outcome }) };
  });
}

const placeOf = ({ start, work }: Run): Span => (typeof start === "string" ? work.site.node : start.target.node);

/** A function with no name is known by the event that it listens to, or else by the first function that it calls. */
function purposeOf({ machine }: Analysis, { work, facts }: Run): string | undefined {
  const event = machine.store(Listeners).all.find(({ site }) => site.node === work.site.node)?.event;
  if (event) return `on-${kebab(event)}`;
  return factsOf(facts, "call")
    .map(({ callee }) => nameOf(callee))
    .find((name) => !name.endsWith("<anonymous>"));
}

export const workName = (title: string): string =>
  kebab(title.split(".").at(-1)!)
    .replace(/^(?![a-z])/, "work-")
    .replace(/-$/, "");

/** The facts of each step of a request, and of each job. */
export function tracesOf({ jobs, requests, app }: Analysis): Fact[][] {
  const steps = new Set([...straySteps(app), ...app.rules.flatMap((rule) => requests.stepsOf(rule))]);
  return [...[...steps].map((step) => requests.of(step).facts), ...jobs.map(({ facts }) => facts)];
}

function runsOf(analysis: Analysis): Run[] {
  const starters = new Map<Detached, Set<string>>();
  for (const { key, facts } of analysis.routes)
    for (const { work } of factsOf(facts, "detached")) starters.set(work, (starters.get(work) ?? new Set<string>()).add(key));
  return tracesOf(analysis).flatMap((trace) => {
    const started = factsOf(trace, "detached");
    if (started.length === 0) return [];
    const byStart = groupBy(started, ({ work }) => work.site.node.start);
    const byWork = groupBy(trace, ({ detached }) => detached);
    // The `catch` after a dropped call is recorded as well as the call.
    const isChain = ({ how, site }: Detached): boolean =>
      how === "promise" &&
      byStart
        .get(site.node.start)!
        .some(({ work }) => work.site.file === site.file && work.site.node !== site.node && contains(site.node, work.site.node));
    let index = 0;
    return started
      .filter(({ work }) => !isChain(work))
      .map((fact): Run => {
        const { work, detached: outer } = fact;
        index = trace.indexOf(fact, index);
        const facts = byWork.get(outer ?? work) ?? [];
        // A dropped call is recorded just before it is known to be detached.
        const calls = work.how === "promise" ? trace.slice(index - 1, index) : facts;
        const called = factsOf(calls, "call").find(({ callee }) => work.callees.length === 1 && callee.node === work.callees[0]!.node);
        const start = called ? startOf(work, called, trace) : "it is not one call of one of the app's functions";
        const isNested = outer !== undefined && outer !== work;
        return { work, called, facts, trace, routes: isNested ? [] : [...(starters.get(work) ?? [])], isNested, start };
      });
  });
}

const connects = memoized((facts: Fact[]): boolean => factsOf(facts, "external").some(({ callee }) => CONNECTS.test(callee.path)));

function queue(analysis: Analysis, slices: Slices, group: Run[], all: Run[], edited: DetachedWork | undefined): Queued | string {
  const { machine, hazards, project, entry } = analysis;
  const { callee } = group[0]!.called!;
  const own = group.filter(({ isNested }) => !isNested);
  const starts = [...new Map(group.map((run) => [placeOf(run), run.start as Start])).values()];
  const worker = workerOf(analysis, slices, callee);
  if (typeof worker === "string") return worker;
  const verdicts = group.map(({ called }) => argumentsOf(called!));
  const obstacle = verdicts.find((verdict) => typeof verdict === "object")?.obstacle;
  if (obstacle) return `its arguments include ${obstacle}, which a message cannot hold`;
  const facts = [...new Set(own.flatMap((run) => [run.called!, ...run.facts, ...hookFacts(analysis, run.facts, run.trace)]))];
  const tie = tieToRequest(facts);
  if (tie) return tie;
  if (factsOf(facts, "state").some(holdsWork)) return "it takes its work from this process's memory";

  const starters = new Set(own.flatMap((run) => run.routes));
  const isMine = (routes: string[]): boolean => routes.length === 0 || routes.some((key) => starters.has(key));
  if (hazards.some(({ kind, status, routes }) => status === "blocker" && PROCESS_STATE.test(kind) && isMine(routes)))
    return "its request keeps state in the process, which another function would not share";
  if (!connects(facts) && analysis.routes.some((route) => isMine([route.key]) && connects(route.facts)))
    return "it may need a connection that its request opens";
  const followsOther = (run: Run): boolean =>
    (run.start as Start).isInOrder === true &&
    all.some((other) => other.trace === run.trace && placeOf(other) !== placeOf(run) && mayInterfere(run.facts, other.facts));
  if (own.some(followsOther)) return "it runs in order with another task that uses the same data";
  const isStartedEarly = factsOf(machine.startup.facts, "call").some(
    (fact) =>
      fact.callee.node === callee.node &&
      starts.some(({ target }) => target.file === fact.site.file && (target.node === fact.call?.callee || !fact.call)),
  );
  if (isStartedEarly) return "start-up starts it too";
  if (worker.mark && !starts.every((start) => canBeMarked(start, callee, worker))) return "it is called in a way that is not understood";
  const [{ onFailure }] = starts as [Start];
  const main = project.source(entry.file);
  if (onFailure && (isEsModule(onFailure.file) !== isEsModule(main) || isTypeScript(onFailure.file.path) !== isTypeScript(main.path)))
    return "its `catch` is written in another dialect than the app's entry";

  const isSafe = isSafeToRepeat(facts);
  return {
    callee,
    worker,
    starts,
    facts,
    triggers: new Set(own.map(({ called }) => called!)),
    moved: new Set(own.flatMap((run) => run.facts)),
    isSafeToRepeat: isSafe,
    repeats: isSafe || edited?.repeat_anyway === true,
    failuresSurface: failuresSurface(layersOf(callee).at(-1) ?? callee),
    keepsPermissions: verdicts.includes("unsure") || own.length < group.length || edited?.keep_permissions === true,
  };
}

/** The runtime sends a call only when it is of the very function, and object, that the consumer has. */
export function canBeMarked({ target: { node }, isListener }: Start, callee: Closure, { mark }: Worker): boolean {
  if (isListener) return callee.node.isAsync && !callee.bound && !needsObject(callee);
  return !needsObject(callee) || (node.kind === "member" && node.name === mark!.method);
}

/** What a package may run of the app's code, such as a model's hooks, is followed once and put at the end of each trace. */
export function hookFacts({ machine }: Analysis, facts: Fact[], trace: Fact[]): Fact[] {
  const packages = new Set(factsOf(facts, "external").map(({ callee }) => callee.package));
  const due = new Set(machine.hooks.flatMap((hook) => (packages.has(hook.package) && hook.package !== "global" ? [hook.closure] : [])));
  const first = outermostCallsOf(trace).find(({ callee }) => due.has(callee));
  return first ? trace.slice(trace.indexOf(first)) : [];
}

const outermostCallsOf = memoized((trace: Fact[]) => factsOf(trace, "call").filter(({ caller, call }) => !caller && !call));
