/** The four stages. Each starts from what is in the staging copy, and skips what needs no judgement. */
import type { AnalysisReport } from "../analysis/report-types";
import { openBlockers } from "../blueprint/blueprint";
import type { Blueprint, LambdaFunction } from "../blueprint/types";
import { groupBy } from "../collections";
import { UserError } from "../errors";
import { BLUEPRINT } from "../output/paths";
import { type Finding, fixAll } from "../validator";
import { capabilityOf } from "../verify/map/capabilities";
import { blueprintIn, checkRefinement, draftFor, endpointsOf } from "./checks/blueprint";
import { describeFinding, TEMPLATE } from "./checks/findings";
import type { Rejection } from "./checks/judge";
import { quoted } from "./prompts";
import { Stop } from "./stop";
import type { Team } from "./team";
import { affects, type Work } from "./work";

const SHARED_CODE = ["shared/", "layers/", "package.json"];
const ALL_CODE = ["functions/", ...SHARED_CODE];
const MAX_ROUNDS = 3;

/** Refines the blueprint, lets the user review it, and has the compiler draft the project for it. */
export async function architect(team: Team, work: Work): Promise<Blueprint> {
  const { staging } = team.workspace;
  const { goal, blueprint } = work;
  const before = staging.text(BLUEPRINT)!;
  const { unlisted_routes: unlisted = [] } = JSON.parse(staging.text("analysis_report.json") ?? "{}") as Partial<AnalysisReport>;
  const isNamed = ({ name }: LambdaFunction): boolean => work.native.includes(name) || (goal.kind === "function" && goal.name === name);
  const isWhole = goal.kind === "project";
  const summary = await team.assign({
    agent: "architect",
    task: [
      isWhole ? "Review the plan for the whole project." : "Plan only what follows.",
      quoted("Plan a way out of each of these blockers that has one", work.blockers),
      quoted("Make these functions native", work.native),
      quoted("Routes that the compiler could not resolve", isWhole ? unlisted : []),
      quoted(
        "The functions in question",
        blueprint.lambda_functions.filter((fn) => isNamed(fn) || work.hasBlocker(fn)),
      ),
      quoted("The others", isWhole ? blueprint.lambda_functions.map((fn) => [fn.name, fn.form, fn.auth, ...endpointsOf(fn)]) : []),
    ],
    artefacts: { paths: [BLUEPRINT], check: (text) => checkRefinement(blueprint, text) },
  });

  const { reviewBlueprint, app } = team.request;
  let after: string | undefined = staging.text(BLUEPRINT)!;
  for (let problem: string | undefined; ;) {
    if (reviewBlueprint) after = await reviewBlueprint({ before, after, summary, problem });
    team.signal.throwIfAborted();
    if (after === undefined) throw new Stop("declined", "You stopped after the Architect.");
    try {
      if (after === before) staging.write(BLUEPRINT, before);
      else staging.regenerate(await draftFor(app, after));
      return blueprintIn(staging.text(BLUEPRINT)!);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (!reviewBlueprint || error.message === problem)
        throw new Stop("rejected", `The compiler cannot use the blueprint. ${error.reason}`);
      problem = error.message;
    }
  }
}

/** What the Architect has added or changed. */
function plannedIn(blueprint: Blueprint, work: Work) {
  const fresh = <Item>(itemsOf: (each: Blueprint) => Item[], keyOf = (item: Item): unknown => item): Item[] => {
    const known = new Set(itemsOf(work.blueprint).map((item) => JSON.stringify(keyOf(item))));
    return itemsOf(blueprint).filter((item) => !known.has(JSON.stringify(keyOf(item))));
  };
  const isOwn = ({ file }: { file?: string }): boolean => !file;
  const needsOf = ({ form, permissions = [], environment_variables: variables = [] }: LambdaFunction) =>
    [...(form === "native" ? [form] : []), ...permissions.filter(isOwn), ...variables.filter(isOwn)] as unknown[];
  return {
    resources: fresh((each) => [...each.dynamodb_tables, ...each.s3_buckets, ...each.sqs_queues]),
    decisions: fresh((each) => each.decisions ?? []),
    functions: fresh(
      (each) => each.lambda_functions.filter((fn) => needsOf(fn).length > 0),
      (fn) => [fn.name, needsOf(fn)],
    ),
  };
}

/** The shared code first, and then the functions side by side, each in its own folder. */
export async function develop(team: Team, work: Work, blueprint: Blueprint): Promise<void> {
  const { resources, decisions, functions: changed } = plannedIn(blueprint, work);
  const { goal } = work;
  // The review, or a choice that the compiler carries out, may have closed some.
  const blockers = openBlockers(blueprint).filter(({ id }) => work.blockers.some((blocker) => blocker.id === id));
  const functions = blueprint.lambda_functions.filter(
    (fn) => changed.includes(fn) || blockers.some((blocker) => affects(blocker, fn)) || (goal.kind === "function" && goal.name === fn.name),
  );
  const plan = [quoted("Blockers", blockers), quoted("New resources", resources), quoted("The Architect's decisions", decisions)];
  let shared: string[] = [];
  if (functions.length + blockers.length + decisions.length > 0) {
    const task = [
      "Write the shared code and the dependencies that this plan needs, if any. Each function's own folder comes next.",
      ...plan,
    ];
    const artefacts = { paths: SHARED_CODE };
    shared = [await team.assign({ agent: "developer", step: "shared code", task: [...task, quoted("Functions", functions)], artefacts })];
  }
  await inParallel(functions, team.client.settings.parallel, (fn) =>
    team.assign({
      agent: "developer",
      step: fn.name,
      task: [
        fn.form === "native"
          ? "Write this function's handler as a native one."
          : "Change this function's own code as the plan needs, if at all.",
        quoted("The function", [fn]),
        ...plan,
        quoted("What was done in shared code", shared),
      ],
      artefacts: { paths: [`functions/${fn.name}/`] },
    }),
  );
}

async function inParallel<Item>(items: Item[], limit: number, run: (item: Item) => Promise<unknown>): Promise<void> {
  const queue = items.values();
  const workers = Array.from({ length: Math.min(limit, items.length) }, async () => {
    for (const item of queue) await run(item);
  });
  await Promise.all(workers);
}

const domainOf = ({ trigger }: LambdaFunction): string =>
  trigger.type === "http" && trigger.routes[0] ? capabilityOf(trigger.routes[0]) : "other";

export async function engineer(team: Team, work: Work, blueprint: Blueprint): Promise<void> {
  const { resources, functions } = plannedIn(blueprint, work);
  const { staging } = team.workspace;
  const wired = functions.filter(
    ({ permissions = [], environment_variables: variables = [] }) => permissions.length + variables.length > 0,
  );
  if (resources.length + wired.length === 0) return;
  const step = (name: string, ...task: string[]) => team.assign({ agent: "engineer", step: name, task, artefacts: { paths: [TEMPLATE] } });

  if (resources.length > 0) await step("shared resources", quoted("Add these resources, and give their parameters defaults", resources));
  for (const [domain, members] of groupBy(wired, domainOf))
    await step(
      `functions: ${domain}`,
      quoted("See that each of these has the variables, permissions and events that its code needs", members),
    );
  const changed = staging.changes().map(({ path }) => path);
  await step(
    "rules and outputs",
    "Add the event rules, queue mappings and outputs that are missing, if any.",
    quoted("Changed files", changed),
  );

  const findingsNow = async (): Promise<Finding[]> =>
    (await team.check()).filter((finding) => finding.file === TEMPLATE && !finding.fix && !work.isKnown(finding));
  await whileProgressing(findingsNow, (findings) => step("validate and fix", quoted("Fix these findings", findings.map(describeFinding))));
}

/** Mechanical fixes first. What is left goes to the agent in one batch. */
export async function reconcile(team: Team, work: Work): Promise<void> {
  const { staging } = team.workspace;
  const isWanted = (finding: Finding): boolean => !work.isKnown(finding) || work.findings.some(({ id }) => id === finding.id);
  const findingsNow = async (): Promise<Finding[]> => {
    team.say("validator", "Checking the project");
    const findings = (await team.check()).filter(isWanted);
    if (!findings.some(({ fix }) => fix)) return findings;
    const { changed } = await fixAll(staging.checkOut(), { signal: team.signal });
    for (const [path, text] of changed) staging.write(path, text);
    return (await team.check()).filter(isWanted);
  };
  await whileProgressing(findingsNow, (findings) =>
    team.assign({
      agent: "validator",
      task: [quoted("Fix these findings", findings.map(describeFinding))],
      artefacts: { paths: [TEMPLATE, ...ALL_CODE] },
    }),
  );
}

/** Progress is fewer findings than in the round before. */
async function whileProgressing(findingsNow: () => Promise<Finding[]>, fix: (findings: Finding[]) => Promise<unknown>): Promise<void> {
  for (let round = 0, earlier = Infinity; round < MAX_ROUNDS; round++) {
    const findings = await findingsNow();
    if (findings.length === 0 || findings.length >= earlier) return;
    earlier = findings.length;
    await fix(findings);
  }
}

export async function repair(team: Team, { agent, problems, logs = [] }: Rejection, attempt: number): Promise<void> {
  const changed = team.workspace.staging.changes().map(({ path }) => path);
  await team.assign({
    agent,
    step: `repair ${attempt}`,
    task: [
      `The checks rejected attempt ${attempt}. Find the cause and fix it; never special-case a request.`,
      quoted("Problems", problems),
      quoted("What the functions printed", logs),
      quoted("Changed files", changed),
    ],
    artefacts: { paths: agent === "engineer" ? [TEMPLATE] : ALL_CODE },
  });
}
