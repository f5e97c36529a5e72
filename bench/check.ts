/** `npx tsx bench/check.ts [--faults]`, after a build and with cfn-lint on the path. */
import { spawnSync } from "node:child_process";
import { assetPath } from "../src/assets";
import { validate } from "../src/validator";
import { withAdditions } from "../test/validator/additions";
import { Breaker, FAULTS, seed } from "../test/validator/faults";
import { type Folder, migrated } from "../test/validator/projects";

const RUNS = 3;
const SEED = 2027;
/** Each fault goes into the first of these that has a place for it. */
const APPS = ["todo", "helpdesk", "coffee", "ecommerce"];

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

function cfnLint(...templates: string[]): { Filename: string; Rule: { Id: string } }[] {
  const { stdout, error } = spawnSync("cfn-lint", ["--format", "json", "--template", ...templates], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  if (error) throw error;
  return JSON.parse(stdout || "[]");
}

async function speed(): Promise<void> {
  const project = await migrated("ecommerce");
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    ours.push(await timed(() => spawnSync(process.execPath, [assetPath("dist", "cli.js"), "check", project.dir])));
    theirs.push(await timed(() => cfnLint(project.path("template.yaml"))));
  }
  const again = async (file: string): Promise<string> => {
    const times = [];
    for (let run = 0; run < 5 * RUNS; run++)
      times.push(await timed(() => validate(project.dir, { unsaved: new Map([[file, `${project.read(file)}# ${run}\n`]]) })));
    return median(times).toFixed(0);
  };
  console.log("| On the 31-route project | Median |\n|---|---|");
  console.log(`| \`samshift check\`, whole process | ${median(ours).toFixed(0)} ms |`);
  console.log(`| \`cfn-lint\`, whole process | ${median(theirs).toFixed(0)} ms |`);
  console.log(`| Ratio | ${(median(theirs) / median(ours)).toFixed(1)}x |`);
  console.log(`| Again after an edit to the code, as in the editor | ${await again("shared/shop/services/order_service.py")} ms |`);
  console.log(`| Again after an edit to the template | ${await again("template.yaml")} ms |`);
}

async function faults(): Promise<void> {
  const intact = new Map<string, Folder>();
  for (const app of APPS) intact.set(app, withAdditions(await migrated(app)));
  const broken = [];
  for (const fault of FAULTS) {
    for (const app of APPS) {
      const project = withAdditions(await migrated(app));
      if (!seed(fault, new Breaker(project, SEED))) continue;
      broken.push({ fault, project, before: intact.get(app)! });
      break;
    }
  }
  // cfn-lint reads nothing but the template, so one that is unchanged needs no run of its own.
  const changed = broken.filter(({ project, before }) => project.read("template.yaml") !== before.read("template.yaml"));
  const matches = cfnLint(
    ...[...intact.values(), ...changed.map(({ project }) => project)].map((project) => project.path("template.yaml")),
  );
  const rulesOf = (project: Folder): string[] =>
    matches.filter(({ Filename }) => Filename.includes(project.dir)).map(({ Rule }) => Rule.Id);

  console.log("| Seeded fault | cfn-lint | samshift | `--fix` |\n|---|---|---|---|");
  const totals = { theirs: 0, ours: 0, fixed: 0 };
  for (const { fault, project, before } of broken) {
    const rules = [...new Set(rulesOf(project).filter((rule) => !rulesOf(before).includes(rule)))];
    const { fixed, remaining } = await project.fix();
    const isFound = [...fixed, ...remaining].some(({ check }) => check === fault.check);
    const isFixed = isFound && remaining.length === 0;
    totals.theirs += Number(rules.length > 0);
    totals.ours += Number(isFound);
    totals.fixed += Number(isFixed);
    console.log(`| ${fault.name} | ${rules.join(", ") || "no"} | ${isFound ? fault.check : "no"} | ${isFixed ? "yes" : "no"} |`);
  }
  console.log(`| **Of ${broken.length}** | **${totals.theirs}** | **${totals.ours}** | **${totals.fixed}** |`);
}

void (process.argv.includes("--faults") ? faults() : speed());
