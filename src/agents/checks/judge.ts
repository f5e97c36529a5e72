/** Decides whether the agents' work is offered. It asks the validator and the replay, never a model. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { languageOf } from "../../analysis/languages/parse";
import { readText } from "../../analysis/project/files";
import type { Blocker, Blueprint } from "../../blueprint/types";
import { UserError } from "../../errors";
import { BLUEPRINT } from "../../output/paths";
import type { Finding } from "../../validator";
import { verificationFile } from "../../verify/cases/suite";
import { LOCAL_STATE } from "../../verify/effects";
import { save } from "../../files";
import type { VerifyReport } from "../../verify/types";
import type { verify, VerifyOptions } from "../../verify/verify";
import type { Contents, Staging } from "../staging";
import { Stop } from "../stop";
import type { ClaudeReport } from "../types";
import type { Work } from "../work";
import { endpointsOf, GUIDE } from "./blueprint";
import { type Check, describeFinding, TEMPLATE } from "./findings";
import { falseNatives } from "./native";
import { newDependencies, type Power, powersOf } from "./widenings";

export type Replay = typeof verify;

export interface Rejection {
  /** Who can put it right. */
  agent: "developer" | "engineer";
  problems: string[];
  /** What the functions printed. */
  logs?: string[];
}

export type Acceptance = Pick<ClaudeReport, "fixedBlockers" | "unverified" | "widenings" | "findings" | "replayed">;

export interface JudgeOptions {
  app: string;
  out: string;
  staging: Staging;
  work: Work;
  check: Check;
  replay: Replay;
  options: VerifyOptions;
}

const MAX_PROBLEMS = 20;
const MAX_LOG_LINES = 40;

export class Judge {
  private readonly powers: Power[];
  private cases?: string;
  private runs = 0;
  private baseline?: Promise<VerifyReport | undefined>;

  constructor(private readonly given: JudgeOptions) {
    this.powers = powersOf(given.staging.checkOut(given.staging.original));
    const file = verificationFile(given.out, "cases.json");
    if (existsSync(file)) this.cases = readFileSync(file, "utf8");
  }

  async judge(blueprint: Blueprint): Promise<Rejection | Acceptance> {
    const { staging, work, check } = this.given;
    const project = staging.checkOut();
    const findings = await check();
    const added = findings.filter((finding) => finding.severity === "error" && !work.isKnown(finding));
    if (added.length > 0) return { agent: agentFor(added), problems: added.map(describeFinding) };
    const wider = powersOf(project).filter(({ text }) => !this.powers.some((power) => power.text === text));
    const unbounded = wider.filter(({ isUnbounded }) => isUnbounded);
    if (unbounded.length > 0)
      return { agent: "engineer", problems: unbounded.map(({ text }) => `${text}. Name each action and resource.`) };
    const unwritten = await falseNatives(project);
    if (unwritten.length > 0)
      return {
        agent: "developer",
        problems: unwritten.map((name) => `${name} is to be native, and still loads the app or its framework.`),
      };

    const logs: string[] = [];
    const report = await this.run(staging.contents, blueprint, logs);
    if (report instanceof UserError) {
      if (!(await this.before(blueprint)))
        throw new Stop("interrupted", `The replay cannot run, so nothing can be checked. ${report.message}`);
      return { agent: /parameter|template/i.test(report.reason) ? "engineer" : "developer", problems: [report.reason] };
    }

    // A fault that the compiler's version has too is not the agents', unless they claim to have fixed that route.
    const gone = work.blockers.filter((blocker) => this.isGone(blocker));
    const claimed = [
      ...gone.flatMap(({ routes }) => routes),
      ...blueprint.lambda_functions.filter(({ form }) => form === "native").flatMap(endpointsOf),
    ];
    const faults = faultsIn(report);
    const isExcusable = ({ route }: Fault): boolean => !claimed.includes(route ?? "");
    const known = faults.some(isExcusable) ? faultsIn(await this.before(blueprint)) : [];
    const fresh = faults.filter((fault) => !isExcusable(fault) || !known.some(({ key }) => key === fault.key));
    if (fresh.length > 0)
      return { agent: "developer", problems: fresh.slice(0, MAX_PROBLEMS).map(({ text }) => text), logs: logs.slice(-MAX_LOG_LINES) };

    const fixedBlockers: string[] = [];
    const unshown: Acceptance["unverified"] = [];
    for (const blocker of work.blockers) {
      const results = resultsFor(blocker, report);
      if (results.length < Math.max(blocker.routes.length, 1) || results.some((result) => result !== "passed")) continue;
      // State can be reworded and still be there, so only cases that showed the fault can show the fix.
      const isEnough = gone.includes(blocker) && !LOCAL_STATE.includes(blocker.kind);
      if (isEnough || resultsFor(blocker, await this.before(blueprint)).includes("different")) fixedBlockers.push(blocker.id);
      else if (gone.includes(blocker))
        unshown.push(...blocker.routes.map((route) => ({ route, reason: `no case shows the blocker ${blocker.id}` })));
    }
    return {
      fixedBlockers,
      findings,
      unverified: [...this.unverified(blueprint, report), ...unshown],
      widenings: [...wider.map(({ text }) => text), ...newDependencies(staging.changes())],
      replayed: { cases: report.cases.length, passed: report.cases.filter(({ result }) => result === "passed").length },
    };
  }

  /** The replay of the project as it was. It is only run when a verdict depends on it. */
  private before(blueprint: Blueprint): Promise<VerifyReport | undefined> {
    return (this.baseline ??= this.run(this.given.staging.original, blueprint, []).then((report) =>
      report instanceof UserError ? undefined : report,
    ));
  }

  /** Every run gets the same cases, from memory: the user's, and those that the first run generated on the monolith. */
  private async run(contents: Contents, blueprint: Blueprint, logs: string[]): Promise<VerifyReport | UserError> {
    const { app, staging, work, replay, options } = this.given;
    const project = staging.checkOut(contents);
    const file = verificationFile(project, "cases.json");
    const isFirst = this.runs++ === 0;
    if (this.cases) save(file, this.cases);
    // State that is still in memory passes on a warm instance.
    const coldStarts = [...work.blueprint.lambda_functions, ...blueprint.lambda_functions].filter(work.hasBlocker).map(({ name }) => name);
    try {
      return await replay(app, project, { ...options, coldStarts, log: (line) => logs.push(line) });
    } catch (error) {
      options.signal?.throwIfAborted();
      if (error instanceof UserError) return error;
      throw error;
    } finally {
      if (isFirst && existsSync(file)) this.cases = readFileSync(file, "utf8");
    }
  }

  /** Whether the line that is the blocker's evidence was in the project's code, and no longer is. */
  private isGone({ file, line }: Blocker): boolean {
    const { app, staging } = this.given;
    const evidence = existsSync(join(app, file)) && readText(join(app, file)).split("\n")[line - 1]?.trim();
    const count = (contents: Contents): number =>
      evidence
        ? [...contents].reduce((sum, [path, bytes]) => sum + (languageOf(path) ? bytes.toString().split(evidence).length - 1 : 0), 0)
        : 0;
    return count(staging.contents) < count(staging.original);
  }

  private unverified(blueprint: Blueprint, report: VerifyReport): Acceptance["unverified"] {
    const paths = this.given.staging.changes().flatMap(({ path }) => ([BLUEPRINT, GUIDE].includes(path) ? [] : path));
    const isAffected = (name: string): boolean =>
      paths.some((path) => !path.startsWith("functions/") || path.startsWith(`functions/${name}/`));
    return blueprint.lambda_functions
      .filter(({ name, trigger }) => isAffected(name) && (trigger.type === "http" || trigger.type === "schedule"))
      .flatMap(endpointsOf)
      .flatMap((route) => {
        const { result, reason = "no case is sent to it" } = report.routes.find((each) => each.route === route) ?? {};
        if (result === "passed") return [];
        return { route, reason: result === "different" ? "it differs from the monolith, as it did before" : reason };
      });
  }
}

const resultsFor = ({ routes }: Blocker, report?: VerifyReport): string[] =>
  (report?.routes ?? []).flatMap(({ route, result }) => (routes.length === 0 || routes.includes(route) ? result : []));

const agentFor = (findings: Finding[]): Rejection["agent"] => (findings.every(({ file }) => file === TEMPLATE) ? "engineer" : "developer");

interface Fault {
  key: string;
  route?: string;
  text: string;
}

function faultsIn(report?: VerifyReport): Fault[] {
  const shown = (value: unknown): string => JSON.stringify(value)?.slice(0, 300) ?? "nothing";
  return [
    ...(report?.differences ?? []).map(({ case: id, request, route, field, monolith, migration }) => ({
      key: `${id} ${field}`,
      route,
      text: `${request}: ${field} is ${shown(migration)}, and on the monolith ${shown(monolith)}.`,
    })),
    ...(report?.contractViolations ?? [])
      .filter(({ side }) => side === "migration")
      .map(({ case: id, route, problem }) => ({ key: id, route, text: `${route} breaks its contract: ${problem}` })),
  ];
}
