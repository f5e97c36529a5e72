import { type Command, Option } from "commander";
import type { BoundariesOptions } from "../boundaries/run";
import { addModelOptions, checkClaudeFlags, consultOnBoundaries, type ModelFlags } from "./claude";
import { collect, progress } from "./options";

type Flags = BoundariesOptions & ModelFlags & { claude?: "names" | "decomposition"; json?: boolean };

export function addBoundariesCommand(program: Command): void {
  const command = program
    .command("boundaries")
    .description("propose service boundaries, score them beside your own, and order the work")
    .argument("<dir>", "a Python, JavaScript, TypeScript or Java app, or a folder of services, which is only read")
    .requiredOption("--out <dir>", "a new or empty folder, or one that samshift wrote")
    .option("--mapping <csv>", "a class,service file to score; repeat it to compare", collect)
    .option("--services <names>", "services to map by name and score, with commas between", (names) => names.split(/\s*,\s*/))
    .option("--edits <file>", "your renames and moves (default: boundaries.edits.json in the output folder, or in the app's)")
    .option("--entry <file>", "the file that starts the app, when there are several")
    .option("--force", "replace files in the output that you have edited")
    .option("--json", "print the result to stdout")
    .addOption(new Option("--claude <what>", "have Claude propose this, and score it").choices(["names", "decomposition"]));
  addModelOptions(command, "send the names in the code without asking").action(report);
}

async function report(dir: string, { claude, ...flags }: Flags): Promise<void> {
  if (claude) checkClaudeFlags(flags);
  progress("Analysing the code…");
  const [{ runBoundaries }, { scoreTable }, { listed }] = await Promise.all([
    import("../boundaries/run"),
    import("../boundaries/exports"),
    import("../boundaries/words"),
  ]);
  const boundaries = await runBoundaries(dir, {
    ...flags,
    consult: claude && ((study, edits) => consultOnBoundaries({ study, edits, kind: claude }, flags)),
  });
  const { notes, findings, waves, scores, plan } = boundaries;
  for (const note of notes) progress(`Note: ${note}`);
  for (const { file, line, kind, what } of findings) progress(`${file}:${line}: ${kind}: ${what}`);
  for (const { name, ambiguous, unknown } of scores) {
    if (ambiguous.length > 0)
      progress(`${name}: left for you to place: ${listed(ambiguous.map((each) => `${each.class} (${each.candidates.join(" or ")})`))}.`);
    if (unknown.length > 0) progress(`${name}: not classes of this app: ${listed(unknown)}.`);
  }
  progress(`\n${scoreTable(scores)}\n`);
  for (const { number, name, contexts } of waves) progress(`Wave ${number} (${name}): ${contexts.join(", ") || "none"}`);
  if (plan.consolidate_first) progress("Consolidate the services before you split them again.");
  else if (plan.first_slice) progress(`First slice: ${plan.first_slice.name}.`);
  progress(`Written to ${flags.out}. Next: read DECISION.md there.`);
  if (claude && scores.some(({ name }) => name === "claude"))
    progress("To adopt Claude's proposal, rename claude.edits.json there to boundaries.edits.json, and run this again.");
  if (flags.json) console.log(JSON.stringify(boundaries, null, 2));
  // The findings are advice on a proposal; only a distributed monolith stops the work.
  process.exitCode = plan.consolidate_first ? 1 : 0;
}
