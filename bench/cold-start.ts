// Our functions beside the whole app behind an adapter: cold starts, cost and correctness. Usage: tsx bench/cold-start.ts [APP...]
import "../test/support/offline";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Blueprint } from "../src/blueprint/types";
import { installTools, type InstalledTools } from "../src/local/tools";
import { logicalId } from "../src/template/functions";
import { APPS, grantsOf, readCase, scratchFolder } from "../test/support/apps";
import { envOf, exec, migrated, serving } from "../test/support/migrated";
import { type Built, REQUESTS, timeBuilds } from "./cold-start/timing";
import { bundleBaseline, writeBaseline } from "./cold-start/whole-app";
import { geometricMean, printTable } from "./table";

const BUILD = ".aws-sam/build";
type Tools = InstalledTools & { python: string };

function copyOf(folder: string): string {
  const copy = scratchFolder();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

const megabytes = (...folders: string[]): number =>
  folders
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) => statSync(join(folder, path))))
    .reduce((sum, entry) => sum + (entry.isFile() ? entry.size / 2 ** 20 : 0), 0);

const precompile = (project: string, isPython: boolean, { python }: Tools): Promise<unknown> =>
  exec(isPython ? python : process.execPath, [`scripts/precompile.${isPython ? "py" : "cjs"}`], { cwd: project });

/** How many of the app's golden steps a project passes on the local stack, and how many there are. */
function replay(app: string, project: string): Promise<[number, number]> {
  return serving(project, { envFile: envOf(app) }, async ({ url }: { url: string }) => {
    const script = join(APPS, "../support/replay.mjs");
    const { stdout } = await exec(process.execPath, [script, join(APPS, app), url]).catch((error: { stdout: string }) => error);
    const [, passed, failed] = /(\d+) passed, (\d+) failed\n$/.exec(stdout)!.map(Number);
    return [passed, passed! + failed!];
  });
}

/** A regular expression is no route of the gateway, and the truth lists none. */
function routeF1(app: string, { lambda_functions }: Blueprint): number {
  const keys = (routes: { method: string; path: string }[]): Set<string> => new Set(routes.map(({ method, path }) => `${method} ${path}`));
  const truth = keys(readCase(app, "truth.json").routes);
  const made = keys(
    lambda_functions.flatMap(({ trigger }) => (trigger.type === "http" ? trigger.routes : [])).filter(({ pattern }) => !pattern),
  );
  return (2 * [...made].filter((key) => truth.has(key)).length) / (made.size + truth.size);
}

/** Our function for the timed request: as `sam build` leaves it, and deployed as MIGRATION.md says. */
async function buildOurs(app: string, tools: Tools) {
  const { out, report, blueprint } = await migrated(join(APPS, app, "app"));
  const sam = (...args: string[]) => exec(tools.sam, args, { cwd: out, env: tools.env });
  const isValid = await sam("validate", "--lint").then(Boolean, () => false);
  await sam("build");
  const { method, path } = REQUESTS[app]!;
  const functions = blueprint!.lambda_functions.filter(({ trigger }) => trigger.type === "http");
  const owner = functions.find(
    ({ trigger }) => "routes" in trigger && trigger.routes.some((route) => route.method === method && route.path === path),
  )!;
  const template = readFileSync(join(out, BUILD, "template.yaml"), "utf8");
  const files = template.includes("FilesLayer") ? [join(out, "shared")] : [];
  const at = (folder: string, layer: string): Built => ({
    folder,
    env: {
      PYTHONPATH: [folder, join(layer, "python")].join(delimiter),
      NODE_OPTIONS: /NODE_OPTIONS: '?([^'\n]*)/.exec(template)?.[1] ?? "",
      ...(files[0] && { APP_FILES: files[0] }),
    },
  });
  const [folder, layer] = [join(out, BUILD, logicalId(owner.name)), join(out, BUILD, "SharedLayer")];
  const isPython = existsSync(layer);
  const plain = at(copyOf(folder), isPython ? copyOf(layer) : layer);
  await precompile(out, isPython, tools);
  // As after Lambda has moved to another V8.
  const refused = at(copyOf(folder), layer);
  for (const name of readdirSync(refused.folder)) if (name.endsWith(".bytecode")) rmSync(join(refused.folder, name));
  const grants = functions.map((item) => grantsOf({ permissions: item.permissions ?? [] }) as string[]);
  return {
    out,
    report,
    isValid,
    builds: { ours: at(folder, layer), plain, ...(!isPython && { refused }) },
    size: megabytes(folder, ...(isPython ? [layer] : files)),
    grants: grants.flat().length / grants.length,
    allGrants: new Set(blueprint!.lambda_functions.flatMap(({ permissions = [] }) => grantsOf({ permissions }))).size,
    f1: routeF1(app, blueprint!),
  };
}

/** The baseline as its guide says, and tuned: given our bundling and our bytecode. */
async function buildBaseline(app: string, { out, report }: Awaited<ReturnType<typeof buildOurs>>, tools: Tools) {
  const project = copyOf(join(APPS, app, "app"));
  const isPython = report.language === "python";
  writeBaseline(project, report, out);
  await exec(tools.sam, ["build", ...(report.language === "typescript" ? ["--build-in-source"] : [])], { cwd: project, env: tools.env });
  const folder = join(project, BUILD, "App");
  const tuned = isPython ? copyOf(project) : scratchFolder();
  cpSync(join(out, "scripts"), join(tuned, "scripts"), { recursive: true });
  if (!isPython) {
    await bundleBaseline(report.language === "typescript" ? project : folder, tuned, report.language === "typescript");
    cpSync(join(project, BUILD, "template.yaml"), join(tuned, BUILD, "template.yaml"));
    symlinkSync(join(out, "node_modules"), join(tuned, "node_modules"));
  }
  await precompile(tuned, isPython, tools);
  return { project, size: megabytes(folder), builds: { adapter: { folder }, tuned: { folder: join(tuned, BUILD, "App") } } };
}

async function prepare(app: string, tools: Tools) {
  console.error(`Building and replaying ${app}`);
  const ours = await buildOurs(app, tools);
  const baseline = await buildBaseline(app, ours, tools);
  return { app, ours, baseline, passed: await replay(app, ours.out), baselinePassed: await replay(app, baseline.project) };
}

async function main(): Promise<void> {
  const installed = await installTools();
  const tools = { ...installed, python: installed.interpreters["python3.12"]! };
  const waiting = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(REQUESTS);
  const prepared: Awaited<ReturnType<typeof prepare>>[] = [];
  // Building is not timed, so two apps go at once.
  const work = async (): Promise<void> => {
    for (let app; (app = waiting.shift());) prepared.push(await prepare(app, tools));
  };
  await Promise.all([work(), work()]);
  const apps = [];
  for (const one of prepared.sort((a, b) => a.app.localeCompare(b.app))) {
    console.error(`Timing ${one.app}`);
    apps.push({ ...one, times: await timeBuilds<string>(one.app, { ...one.ours.builds, ...one.baseline.builds }, tools.python) });
  }

  const gain = ({ times }: (typeof apps)[number], over = "adapter", figure: "cold" | "cpu" = "cold"): number =>
    times[over]![figure] / times.ours![figure];
  const times = (ratio: number): string => `${ratio.toFixed(2)}x`;
  const pair = (digits: number, ...values: number[]): string => values.map((value) => value.toFixed(digits)).join(" / ");
  const builtins = process.features.cached_builtins ? "" : ", a build with no bytecode for its own modules";
  console.log(`Node.js ${process.version}${builtins}. Cold starts, in ms:\n`);
  printTable(
    ["App", "Ours", "Ours, bytecode refused", "Ours, plain build", "Adapter", "Tuned adapter", "Gain", "Gain in CPU time", "Over tuned"],
    apps.map((one) => [
      one.app,
      ...["ours", "refused", "plain", "adapter", "tuned"].map((build) => one.times[build]?.cold.toFixed(0) ?? ""),
      ...[gain(one), gain(one, "adapter", "cpu"), gain(one, "tuned")].map(times),
    ]),
  );
  console.log("\nOurs / the adapter:\n");
  printTable(
    ["App", "Warm request, ms", "Memory, MB", "Package, MB", "Permissions per function", "Replay steps passed", "Of", "Route F1"],
    apps.map(({ app, ours, baseline, passed, baselinePassed, times }) => [
      app,
      pair(2, times.ours!.warm, times.adapter!.warm),
      pair(0, times.ours!.memory, times.adapter!.memory),
      pair(1, ours.size, baseline.size),
      `${ours.grants.toFixed(1)} / ${ours.allGrants}`,
      pair(0, passed[0], baselinePassed[0]),
      passed[1],
      ours.f1.toFixed(2),
    ]),
  );
  console.log();
  for (const language of ["Node.js", "Python"]) {
    const own = apps.filter(({ ours }) => (ours.report.language === "python") === (language === "Python"));
    if (own.length > 0) console.log(`- ${language}: a geometric mean of ${times(geometricMean(own.map((one) => gain(one))))}.`);
  }
  const steps = (index: 0 | 1): number => apps.reduce((sum, { passed }) => sum + passed[index], 0);
  console.log(`- ${apps.filter(({ ours }) => ours.isValid).length} of ${apps.length} projects validate and build.`);
  console.log(`- ${steps(0)} of ${steps(1)} replay steps pass.`);
}

void main();
