import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Command, Option } from "commander";
import type {
  BlueprintReview,
  BoundariesProposal,
  BoundariesRequest,
  ClaudeReport,
  ClaudeRequest,
  ClaudeSettings,
  Goal,
  Part,
} from "../agents";
import { checkSettings, DEFAULTS } from "../agents/claude/settings";
import { UserError } from "../errors";
import { BLUEPRINT } from "../output/paths";
import { agrees, ask, collect, progress, untilStopped } from "./options";

export interface ModelFlags extends Omit<ClaudeSettings, "apiKey"> {
  yes?: boolean;
  instructions?: string;
}

export interface ClaudeFlags extends ModelFlags {
  engine?: "compiler" | "claude";
  native?: string[];
  env?: string;
}

interface FixFlags extends Omit<ClaudeFlags, "native"> {
  blocker?: string;
  finding?: string;
  function?: string;
  native?: boolean;
  json?: boolean;
}

const CLAUDE_OPTIONS = "Claude options:";

export function addModelOptions(command: Command, yesMeans: string): Command {
  return command
    .optionsGroup(CLAUDE_OPTIONS)
    .option("--yes", yesMeans)
    .option("--instructions <text>", "your own wishes for Claude")
    .option("--model <name>", `default: ${DEFAULTS.model}`)
    .option("--fallback-model <name>", "takes over a step that the model declines")
    .option("--budget <dollars>", `the most to spend (default: ${DEFAULTS.budget})`, Number)
    .addOption(new Option("--provider <name>", "where Claude runs").choices(["anthropic", "bedrock"]))
    .option("--base-url <url>", "the Messages API's address");
}

function addClaudeOptions(command: Command): Command {
  return addModelOptions(command, "send the code, and accept the changes that pass the checks, without asking")
    .option("--env <file>", "NAME=value lines for the replay (default: the app's example file)")
    .option("--parallel <n>", `functions to work on at once (default: ${DEFAULTS.parallel})`, Number)
    .addOption(
      new Option("--retrieval <kind>", `how the agents search code (default: ${DEFAULTS.retrieval})`).choices(["lexical", "embedding"]),
    )
    .option("--embedding-model <dir>", "a folder with the embedding model, in place of the download");
}

export const addEngineOptions = (migrate: Command): Command =>
  addClaudeOptions(
    migrate.addOption(new Option("--engine <name>", "claude has agents refine the compiler's project").choices(["compiler", "claude"])),
  ).option("--native <function>", "rewrite this function without the framework (repeatable)", collect);

export function addFixCommand(program: Command): void {
  const command = program
    .command("fix")
    .description("have Claude fix a blocker, a finding or a function in a generated project (default: all that is open)")
    .argument("<dir>", "the monolith")
    .argument("<out>", "the generated project")
    .addOption(new Option("--blocker <id>", "as in blueprint.json").conflicts(["finding", "function"]))
    .addOption(new Option("--finding <id>", "as in `samshift check --json`").conflicts("function"))
    .option("--function <name>", "its blockers and findings")
    .option("--native", "also rewrite that function without the framework")
    .option("--json", "print the report");
  addClaudeOptions(command).action(async (dir: string, out: string, { native, ...flags }: FixFlags) => {
    if (native && !flags.function) throw new UserError("--native needs a function.", "Name it with --function.");
    checkClaudeFlags(flags);
    const { report, isApplied } = await runClaude(dir, out, flags, goalOf({ ...flags, native }));
    if (flags.json) console.log(JSON.stringify({ applied: isApplied, ...report }, null, 2));
    const isReady = report.openBlockers.length === 0 && report.findings.every(({ severity }) => severity !== "error");
    process.exitCode = statusOf(report, isApplied) || (isReady ? 0 : 1);
  });
}

function goalOf({ blocker, finding, function: name, native }: FixFlags): Goal {
  if (blocker) return { kind: "blocker", id: blocker };
  if (finding) return { kind: "finding", id: finding };
  return name ? { kind: "function", name, native } : { kind: "project" };
}

const statusOf = ({ outcome }: ClaudeReport, isApplied: boolean): number =>
  outcome === "interrupted" ? 2 : isApplied || outcome === "unchanged" ? 0 : 1;

/** Call it before anything is written. */
export function checkEngineFlags(command: Command): void {
  const flags = command.opts<ClaudeFlags>();
  if (flags.engine === "claude") return checkClaudeFlags(flags);
  if (flags.native || flags.instructions)
    throw new UserError("Only the Claude engine takes --native and --instructions.", "Add --engine claude.");
  for (const option of command.options)
    if (option.helpGroupHeading === CLAUDE_OPTIONS && option.attributeName() in flags)
      progress(`Note: ${option.long} has no effect without --engine claude.`);
}

/** For `migrate`, once the compiler has written its project. */
export async function refineWithClaude(app: string, out: string, flags: ClaudeFlags) {
  const { report, isApplied } = await runClaude(app, out, flags, { kind: "project", native: flags.native });
  const { blueprint } = (await import("../blueprint/read")).readBlueprint(join(out, BLUEPRINT));
  return { report, blueprint, status: statusOf(report, isApplied) };
}

export function checkClaudeFlags(flags: ModelFlags): void {
  checkSettings(flags);
  if (!flags.yes && !process.stdin.isTTY)
    throw new UserError("samshift asks before it sends anything to Claude, and there is no terminal to ask in.", "Pass --yes to agree.");
}

export async function consultOnBoundaries(
  subject: Pick<BoundariesRequest, "study" | "edits" | "kind">,
  flags: ModelFlags,
): Promise<BoundariesProposal | undefined> {
  const { formatUsage, proposeBoundaries } = await import("../agents");
  const proposal = await untilStopped((signal) =>
    proposeBoundaries({ ...subject, ...asking(flags, signal), progress: (message) => progress(`Claude: ${message}`) }),
  );
  if (proposal) progress(`Claude says: ${proposal.summary}\nUsed: ${formatUsage(proposal.usage)}.`);
  return proposal;
}

const asking = (flags: ModelFlags, signal: AbortSignal): Pick<ClaudeRequest, "signal" | "instructions" | "settings" | "confirm"> => ({
  signal,
  instructions: flags.instructions,
  settings: flags,
  confirm: async ({ text }) => (progress(text), flags.yes || agrees("Send it?", signal)),
});

async function runClaude(app: string, out: string, flags: ClaudeFlags, goal: Goal): Promise<{ report: ClaudeReport; isApplied: boolean }> {
  const { applyProposal, diffOf, formatReport, narrowProposal, proposeChanges, STAGES } = await import("../agents");
  return untilStopped(async (signal) => {
    async function reviewBlueprint({ before, after, summary, problem }: BlueprintReview): Promise<string | undefined> {
      const folder = mkdtempSync(join(tmpdir(), "samshift-review-"));
      const file = join(folder, BLUEPRINT);
      try {
        writeFileSync(file, after);
        progress(problem ?? `${before === after ? "" : diffOf([{ path: BLUEPRINT, before, after }])}The Architect says: ${summary}`);
        return (await agrees(`You can edit the blueprint in ${file} now. Go on with it?`, signal)) ? readFileSync(file, "utf8") : undefined;
      } finally {
        rmSync(folder, { recursive: true, force: true });
      }
    }

    const request: ClaudeRequest = {
      app,
      out,
      goal,
      ...asking(flags, signal),
      replay: { envFile: flags.env },
      reviewBlueprint: flags.yes ? undefined : reviewBlueprint,
      progress: ({ stage, step, message, usage }) =>
        progress(`[$${usage.dollars.toFixed(2)}] ${STAGES[stage]}${step ? ` (${step})` : ""}: ${message}`),
    };
    const whole = await proposeChanges(request);
    for (let proposal = whole; ;) {
      const { report, changes, parts } = proposal;
      progress(diffOf(changes) + formatReport(report));
      // After a choice that the checks refused, all of it is still on offer.
      const offer = changes.length > 0 ? proposal : whole;
      const names = offer.changes.length === 0 ? [] : flags.yes ? parts.map(({ name }) => name) : await choose(offer.parts, signal);
      if (names.length === 0) return { report, isApplied: false };
      if (names.length === offer.parts.length) return (applyProposal(out, offer), { report: offer.report, isApplied: true });
      proposal = await narrowProposal(request, offer, names);
    }
  });
}

/** The names of the parts to apply. */
async function choose(parts: Part[], signal: AbortSignal): Promise<string[]> {
  const answer = await ask(`Apply these changes? ${parts.length > 1 ? "[y/N, or s to select]" : "[y/N]"}`, signal);
  if (answer !== "s") return /^y(es)?$/.test(answer) ? parts.map(({ name }) => name) : [];
  const names: string[] = [];
  for (const { name, paths } of parts) if (await agrees(`Take ${name}: ${paths.join(", ") || "its settings"}?`, signal)) names.push(name);
  return names;
}
