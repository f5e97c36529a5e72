// Usage: ANTHROPIC_API_KEY=… tsx bench/claude.ts [APP...]. It spends real money: at most the default budget for each app.
// The agents get each test app's blockers, and make its first two endpoints native. Parity is the app's golden scenario,
// which neither they nor the replay that judges them can see. ANTHROPIC_BASE_URL sends the requests elsewhere.
import { join } from "node:path";
import { applyProposal, checkSettings, formatReport, proposeChanges } from "../src/agents";
import { readBlueprint } from "../src/blueprint/read";
import { table } from "../src/codegen/markdown";
import { APPS, BENCHMARK } from "../test/support/apps";
import { envOf, exec, migrated, serving } from "../test/support/migrated";

const NATIVE_FUNCTIONS = 2;

function parityOf(name: string, out: string): Promise<string> {
  return serving(out, { envFile: envOf(name) }, async ({ url }) => {
    const replay = [join(__dirname, "../test/support/replay.mjs"), join(APPS, name), url];
    const { stdout } = await exec(process.execPath, replay).catch((error) => error);
    return stdout.trim().split("\n").at(-1);
  });
}

async function main(): Promise<void> {
  const { model } = checkSettings();
  const rows: string[][] = [];
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : BENCHMARK) {
    const app = join(APPS, name, "app");
    const start = performance.now();
    const { out, blueprint } = await migrated(app);
    const native = blueprint.lambda_functions.flatMap((fn) => (fn.trigger.type === "http" ? fn.name : [])).slice(0, NATIVE_FUNCTIONS);
    const proposal = await proposeChanges({
      app,
      out,
      goal: { kind: "project", native },
      confirm: async ({ text }) => (console.error(`${name}: ${text}`), true),
    });
    applyProposal(out, proposal);
    const seconds = ((performance.now() - start) / 1000).toFixed(0);
    const { report } = proposal;
    console.error(formatReport(report));
    const blockers = `${report.fixedBlockers.length} of ${report.fixedBlockers.length + report.openBlockers.length}`;
    const made = readBlueprint(join(out, "blueprint.json")).blueprint.lambda_functions.filter(({ form }) => form === "native");
    rows.push([
      name,
      report.outcome,
      blockers,
      `${made.length} of ${native.length}`,
      await parityOf(name, out),
      `${seconds} s`,
      `$${report.usage.dollars.toFixed(2)}`,
    ]);
  }
  console.log(`${model}\n\n${table(["App", "Outcome", "Blockers fixed", "Made native", "Parity", "Time", "Cost"], rows)}`);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
