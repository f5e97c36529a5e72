/** The app's own runner of background tasks keeps flags and counts beside its list. They matter only if an answer can show them. */
import { memoized } from "../../collections";
import { escapeRegExp } from "../../text";
import type { Findings } from "../analysis";
import { type Fact, type FactOf, factsOf, siteOf } from "../evaluate/facts";
import type { Closure, Site } from "../evaluate/values";
import { layersOf } from "../frameworks/model";
import { type Call, contains, type FunctionNode, textOf } from "../languages/syntax";
import { some } from "../languages/walk";
import { isHistory } from "./records";

type Write = FactOf<"state">;

const NAMES_RUNNER = /queue|task|job|runner|worker|background/i;
const WAITS_TO_FILL = /^[;\s]*if \([\w.#]+\.length (>=?|<|===?) (?![01]\b)/;

const isIn = (outer: Site, inner: Site): boolean => outer.file === inner.file && contains(outer.node, inner.node);

/** The functions that some routes or jobs call. */
const calledBy = memoized((users: { facts: Fact[] }[]): Site[] => {
  const called = new Map<FunctionNode, Closure>();
  for (const { facts } of users) for (const { callee } of factsOf(facts, "call")) called.set(callee.node, callee);
  return [...called.values()].map(siteOf);
});

/** The request that adds to the list also takes from it until it is empty. */
export function isDrainedAtOnce({ routes }: Findings, writes: Write[]): boolean {
  const [adding, taking] = [".push(", ".shift()"].map((call) => writes.filter(({ site }) => textOf(site.file, site.node).includes(call)));
  const drains = taking!.filter(
    ({ site, caller }) =>
      !(site.node as Call).isDiscarded && caller?.node.isAsync && /\bwhile ?\(.*\.length/.test(textOf(site.file, caller.node)),
  );
  // One that is drained only when it is full holds what earlier requests left.
  if (adding!.some(({ site, caller }) => caller && WAITS_TO_FILL.test(site.file.text.slice(site.node.end, caller.node.end)))) return false;
  return routes.some(({ facts }) => drains.some((write) => facts.includes(write)) && adding!.some((write) => facts.includes(write)));
}

/** A route goes through the answers that are held open, as long polling does. */
export function isAnsweredByOthers({ routes }: Findings, { site }: Write): boolean {
  const name = textOf(site.file, site.node).match(/^([\w.#]+)\.add\(res\w*\)$/)?.[1];
  if (!name) return false;
  const goesThrough = new RegExp(`(\\bof |\\.\\.\\.)${escapeRegExp(name)}\\b|\\b${escapeRegExp(name)}\\.forEach\\(`);
  return calledBy(routes).some(({ file, node }) => file === site.file && goesThrough.test(textOf(file, node)));
}

const LOGS = /\b(console|log|logger)\.\w+\(/;
const MARKS_A_RUN = /running|busy|flight|progress|current|active/i;

/** What only jobs write and no route mentions, when it says whether one is under way or is at most logged. */
export function isJobsOwn({ routes, jobs }: Findings, write: Write): boolean {
  if (write.site.file.language !== "javascript" || routes.some(({ facts }) => facts.includes(write))) return false;
  const name = textOf(write.site.file, write.site.node).match(/(#?\w+)(\.(add|delete)\(.*)?$/)?.[1];
  if (!name) return false;
  const word = `(?<!\\w)${escapeRegExp(name)}\\b`;
  const mention = new RegExp(word);
  const statementsIn = (users: { facts: Fact[] }[]): string[] =>
    calledBy(users)
      .map(({ file, node }) => textOf(file, node))
      .flatMap((code) => (code.includes(name) ? code.split(/[;\n]/) : []))
      .filter((code) => mention.test(code));
  const isWriteOrLog = (code: string): boolean => LOGS.test(code) || new RegExp(`${word}\\s*(=(?!=)|\\+=|\\+\\+\\s*($|}))`).test(code);
  const { value, caller, site } = write;
  const isUndone =
    (value.kind === "constant" && typeof value.value !== "number") || /\bfinally\b/.test(textOf(site.file, caller?.node ?? site.node));
  return (
    statementsIn(routes).length === 0 &&
    ((MARKS_A_RUN.test(name) && (isUndone || write.how === "remove")) || statementsIn(jobs).every(isWriteOrLog))
  );
}

/** `keeping` are the writes to what holds the work. Says of any other write whether it is the runner's own affair. */
export function bookkeepingOf({ app, routes }: Findings, keeping: Write[]): (write: Write) => boolean {
  const handlers = new Set(app.rules.flatMap(({ view }) => layersOf(view).map(({ node }) => node)));
  const runners = keeping.flatMap(({ caller }) =>
    caller?.scope.file.language === "javascript" && !handlers.has(caller.node) ? [siteOf(caller)] : [],
  );
  if (runners.length === 0) return () => false;
  const others = calledBy(routes).filter((site) => !runners.some((runner) => isIn(runner, site) || isIn(site, runner)));
  return (write) => {
    const { site, caller, detached, value } = write;
    if (!caller || !runners.some((runner) => isIn(runner, site)) || isHistory(write)) return false;
    const gives = some(caller.node.body, (node) => node.kind === "return" && node.value !== undefined, { intoFunctions: false });
    const isFlag = value.kind === "constant" && typeof value.value !== "number";
    if (gives && !detached && !isFlag && !caller.node.isArrow) return false;
    const name = textOf(site.file, site.node).match(/^(?:this\.)?(#?\w+)/)?.[1];
    const mention = new RegExp(`(?<!\\w)${escapeRegExp(name ?? "")}\\b`);
    return !others.some(
      ({ file, node }) => mention.test(textOf(file, node)) && (file === site.file || NAMES_RUNNER.test(textOf(file, node))),
    );
  };
}
