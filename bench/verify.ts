// What `verify` reaches and notices with no scenario: npx tsx bench/verify.ts [--mutants N] [APP...]
// An APP is a test app's name, or a folder that holds an app in app/.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { run } from "../src/pipeline";
import { summaryOf } from "../src/verify/format";
import { verify } from "../src/verify/verify";

const APPS = join(__dirname, "../test/apps");

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({ options: { mutants: { type: "string", default: "20" } }, allowPositionals: true });
  const names = positionals.length > 0 ? positionals : readdirSync(APPS).filter((name) => !name.includes("."));
  const totals = [0, 0, 0, 0, 0, 0];
  const row = (name: string, [reached, routes, cases, differences, caught, faults]: number[]) =>
    console.log(`| ${name} | ${reached} of ${routes} | ${cases} | ${differences} | ${caught} of ${faults} |`);
  console.log("| App | Routes reached | Cases | Differences | Seeded faults noticed |\n|---|---|---|---|---|");
  for (const name of names) {
    const [app, out] = [resolve(APPS, name, "app"), mkdtempSync(join(tmpdir(), "samshift-bench-"))];
    try {
      await run(app, "migrate", { out });
      const report = await verify(app, out, { mutants: Number(values.mutants) });
      const { routes, cases, differences, contractViolations, mutants = [] } = report;
      const faults = [differences, contractViolations, cases.filter(({ reason }) => reason)].flat();
      const figures = [routes.filter(({ reason }) => !reason), routes, cases, faults, mutants.filter(({ caughtBy }) => caughtBy), mutants];
      figures.forEach(({ length }, at) => (totals[at]! += length));
      row(
        basename(name),
        figures.map(({ length }) => length),
      );
      console.error(summaryOf(report));
    } finally {
      rmSync(out, { recursive: true, force: true });
    }
  }
  row("All", totals);
}

void main();
