/** A run of the Claude engine, from the compiler's project to changes that the checks have accepted. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { openBlockers } from "../blueprint/blueprint";
import type { Blueprint } from "../blueprint/types";
import { UserError } from "../errors";
import { BLUEPRINT } from "../output/paths";
import { json } from "../text";
import { verificationFile } from "../verify/cases/suite";
import { save } from "../files";
import { checkComparable } from "../verify/routes";
import { verify } from "../verify/verify";
import { checkFresh } from "./apply";
import { blueprintIn, closeBlockers, draftFor, withoutFixes } from "./checks/blueprint";
import { checkOf, TEMPLATE } from "./checks/findings";
import { type Acceptance, Judge, type JudgeOptions, type Rejection, type Replay } from "./checks/judge";
import { Client } from "./claude/client";
import { clearJournal, Journal } from "./claude/journal";
import { checkSettings } from "./claude/settings";
import { estimateFor } from "./estimate";
import { partsOf, stageParts } from "./parts";
import { architect, develop, engineer, reconcile, repair } from "./stages";
import { RECORD_FILES, Staging } from "./staging";
import { Stop } from "./stop";
import { Team } from "./team";
import { Workspace } from "./tools/workspace";
import type { ClaudeReport, ClaudeRequest, Proposal } from "./types";
import { type Work, workFor } from "./work";

const MAX_REPAIRS = 2;

/** A staging copy of the project, with what is to be done in it. */
type Bench = Omit<JudgeOptions, "replay" | "options"> & { signal: AbortSignal };
type Effort = Pick<ClaudeReport, "model" | "steps" | "incidents" | "usage">;
type Result = Pick<ClaudeReport, "outcome" | "reason"> & Partial<Acceptance>;

/**
 * Changes nothing in the project: show the proposal, and give it to `applyProposal` if the user accepts. It throws only for
 * bad input; what goes wrong later is in the report, which is also saved as verification/claude-report.json.
 */
export async function proposeChanges(request: ClaudeRequest, replay: Replay = verify): Promise<Proposal> {
  const settings = checkSettings(request.settings);
  return atBench(request, async (bench) => {
    const { app, out, staging, work, check, signal } = bench;
    const journal = new Journal(out);
    const team = new Team(new Client(settings, signal, journal), new Workspace(app, staging), check, request, signal);
    const effort = { model: settings.model, steps: team.steps, incidents: team.incidents, usage: team.client.budget.usage };
    if (!(await request.confirm(estimateFor(work, team.workspace, settings, journal.size))))
      return proposalOf(bench, effort, { outcome: "declined", reason: "Nothing was sent." });

    const options = { ...request.replay, signal, progress: (message: string) => team.say("replay", message) };
    const result = await resultOf(runStages(team, work, new Judge({ ...bench, replay, options })), request);
    // The same answers would only fail in the same way.
    if (result.outcome === "rejected" || result.outcome === "unchanged") clearJournal(out);
    return saved(out, proposalOf(bench, effort, result));
  });
}

/** The proposal with only the named parts, checked again as a whole. It calls no model. */
export async function narrowProposal(request: ClaudeRequest, whole: Proposal, names: string[], replay: Replay = verify): Promise<Proposal> {
  const known = whole.parts.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown || names.length === 0)
    throw new UserError(unknown ? `The changes have no part named ${unknown}.` : "No part is chosen.", `Choose from: ${known.join(", ")}.`);
  if (known.every((name) => names.includes(name))) return whole;
  checkFresh(request.out, whole);
  const { model, steps, incidents, usage } = whole.report;

  return atBench(request, async (bench) => {
    const { app, out, staging, work, signal } = bench;
    const progress = (message: string) => request.progress?.({ stage: "replay", message, usage });
    const judge = new Judge({ ...bench, replay, options: { ...request.replay, signal, progress } });
    async function checkParts(): Promise<Acceptance> {
      const chosen = withoutFixes(stageParts(staging, whole, names), whole.report.fixedBlockers);
      const draft = await draftFor(app, json(chosen));
      try {
        staging.regenerate(draft);
      } catch (error) {
        throw error instanceof UserError ? new Stop("rejected", "These parts change the same lines as the others.") : error;
      }
      const blueprint = blueprintIn(staging.text(BLUEPRINT)!);
      const verdict = await judge.judge(blueprint);
      if ("problems" in verdict) throw new Stop("rejected", `These parts do not pass without the others: ${firstOf(verdict)}`);
      return accept(verdict, { app, staging, work }, blueprint);
    }
    return saved(out, proposalOf(bench, { model, steps, incidents, usage }, await resultOf(checkParts(), request)));
  });
}

async function atBench(request: ClaudeRequest, use: (bench: Bench) => Promise<Proposal>): Promise<Proposal> {
  const { app, out, goal = { kind: "project" } } = request;
  if (![BLUEPRINT, TEMPLATE].every((name) => existsSync(join(out, name))))
    throw new UserError(`${out} is not a project that samshift wrote.`, "Run `samshift migrate` first.");
  checkComparable(out);
  // When one of several agents fails, this stops the others.
  const ending = new AbortController();
  const signal = AbortSignal.any([ending.signal, ...(request.signal ? [request.signal] : [])]);
  const staging = new Staging(out);
  try {
    const check = checkOf(staging, signal);
    const work = workFor(goal, blueprintIn(staging.text(BLUEPRINT)!), await check());
    return await use({ app, out, staging, work, check, signal });
  } finally {
    ending.abort();
    staging.close();
  }
}

async function runStages(team: Team, work: Work, judge: Judge): Promise<Acceptance> {
  const { staging } = team.workspace;
  let { blueprint } = work;
  if (work.goal.kind !== "finding") {
    blueprint = await architect(team, work);
    for (const { name, form } of blueprint.lambda_functions)
      if (work.native.includes(name) && form !== "native") team.note("architect", `${name} was to become native, and stays ${form}.`);
    await develop(team, work, blueprint);
    await engineer(team, work, blueprint);
  }
  for (let attempt = 1; ; attempt++) {
    await reconcile(team, work);
    if (staging.changes().length === 0) throw new Stop("unchanged", "The agents changed nothing.");
    const verdict = await judge.judge(blueprint);
    if (!("problems" in verdict)) return accept(verdict, { app: team.request.app, staging, work }, blueprint);
    team.note("replay", `The checks rejected attempt ${attempt}: ${firstOf(verdict)}`);
    const rejected = new Map(staging.contents);
    if (attempt <= MAX_REPAIRS) await repair(team, verdict, attempt);
    if (staging.changes(rejected).length === 0) throw new Stop("rejected", "The checks did not accept the agents' work.");
  }
}

const firstOf = ({ problems: [first, ...more] }: Rejection): string => `${first}${more.length > 0 ? ` (and ${more.length} more)` : ""}`;

async function accept(verdict: Acceptance, { app, staging, work }: Pick<Bench, "app" | "staging" | "work">, blueprint: Blueprint) {
  if (work.goal.kind === "finding" && verdict.findings.some(({ id }) => id === work.findings[0]!.id))
    throw new Stop("rejected", "The finding is still there.");
  await closeBlockers(app, staging, blueprint, verdict.fixedBlockers);
  return verdict;
}

function resultOf(run: Promise<Acceptance>, { signal }: ClaudeRequest): Promise<Result> {
  return run.then(
    (acceptance): Result => ({ outcome: "offered", ...acceptance }),
    (error: unknown): Result => {
      if (signal?.aborted) return { outcome: "interrupted", reason: "It was cancelled." };
      if (!(error instanceof Stop || error instanceof UserError)) throw error;
      return { outcome: error instanceof Stop ? error.outcome : "interrupted", reason: error.message };
    },
  );
}

function proposalOf({ staging, work }: Bench, effort: Effort, result: Result): Proposal {
  const isOffered = result.outcome === "offered";
  const report: ClaudeReport = {
    version: 1,
    fixedBlockers: [],
    openBlockers: openBlockers(isOffered ? blueprintIn(staging.text(BLUEPRINT)!) : work.blueprint).map(({ id }) => id),
    unverified: [],
    widenings: [],
    findings: work.known,
    ...result,
    ...structuredClone(effort),
  };
  if (!isOffered) return { report, changes: [], parts: [], record: {} };
  const record = RECORD_FILES.flatMap((path) =>
    staging.contents.has(path) ? [[path, staging.contents.get(path)!.toString("base64")]] : [],
  );
  return { report, changes: staging.changes(), parts: partsOf(staging), record: Object.fromEntries(record) };
}

function saved(out: string, proposal: Proposal): Proposal {
  save(verificationFile(out, "claude-report.json"), proposal.report);
  return proposal;
}
