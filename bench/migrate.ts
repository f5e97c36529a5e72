// How long `migrate` takes as a whole process, and analysis beside bare parsing, on the test apps and on generated ones.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Language, Parser } from "web-tree-sitter";
import { analyse } from "../src/analysis/analysis";
import { forgetParsed } from "../src/analysis/languages/parse";
import { reportOf } from "../src/analysis/report";
import { assetPath } from "../src/assets";
import { appOf, APPS, BENCHMARK, scratchFolder } from "../test/support/apps";
import { median, printTable } from "./table";

const PRINTS_MEMORY = 'data:text/javascript,process.on("exit", () => console.error(String(process.resourceUsage().maxRSS)))';
const GRAMMARS: Record<string, string> = { js: "javascript", ts: "typescript", py: "python" };
const times = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");

const MAX_ROUTES = 2000;

/** Each module has 500 lines, most of them in a service. It has 10 routes, or fewer with more to call once there are 2,000. */
function generated(modules: number): string {
  const routeCount = Math.min(10, MAX_ROUTES / modules);
  const calls = (route: number): string =>
    Array.from({ length: 10 / routeCount }, (_, index) => `await service.read${route + index * routeCount}(req.params.id, req.query)`).join(
      ", ",
    );
  const files: Record<string, string> = {
    "package.json": JSON.stringify({ dependencies: { express: "5", "@aws-sdk/client-dynamodb": "3" } }),
    "server.js": `const app = require("express")();\n${times(modules, (m) => `app.use("/m${m}", require("./m${m}/routes"));`)}\napp.listen(3000);\n`,
  };
  for (let m = 0; m < modules; m++) {
    const routes = times(routeCount, (r) => `router.get("/r${r}/:id", async (req, res) => {\n  res.json([${calls(r)}]);\n});`);
    const steps = (r: number): string =>
      times(14, (s) => `  if (query.f${s} && item.size > ${r + s}) {\n    total += String(query.f${s}).length * item.price;\n  }`);
    const reads = times(
      10,
      (r) =>
        `exports.read${r} = async (id, query) => {\n  const { Item: item } = await db.getItem({ TableName: "t${m % 20}", Key: { id } });\n  let total = 0;\n${steps(r)}\n  return { id, total };\n};`,
    );
    files[`m${m}/routes.js`] =
      `const router = require("express").Router();\nconst service = require("./service");\n${routes}\nmodule.exports = router;\n`;
    files[`m${m}/service.js`] = `const db = new (require("@aws-sdk/client-dynamodb").DynamoDB)();\n${reads}\n`;
  }
  return appOf(files);
}

async function timed(rounds: number, work: () => unknown): Promise<number> {
  const samples: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    await work();
    samples.push(performance.now() - start);
  }
  return median(samples);
}

async function measure(name: string, folder: string, rounds: number): Promise<(string | number)[]> {
  const report = reportOf(await analyse(folder));
  const paths = Object.keys(report.file_tags);
  const parser = new Parser().setLanguage(await Language.load(assetPath("dist", `${GRAMMARS[paths[0]!.split(".").at(-1)!]}.wasm`)));
  const bare = await timed(rounds, () => {
    for (const path of paths) {
      const tree = parser.parse(readFileSync(join(folder, path), "utf8"))!;
      const cursor = tree.walk();
      for (let isDone = false; !isDone && cursor.nodeType;) {
        if (!cursor.gotoFirstChild()) while (!cursor.gotoNextSibling() && !(isDone = !cursor.gotoParent()));
      }
      tree.delete();
    }
  });
  const analysis = await timed(rounds, async () => (forgetParsed(), reportOf(await analyse(folder))));
  let edits = 0;
  const edited = (): Map<string, string> =>
    new Map([[paths.at(-1)!, readFileSync(join(folder, paths.at(-1)!), "utf8") + "\n".repeat(++edits)]]);
  const again = await timed(rounds, async () => reportOf(await analyse(folder, { unsaved: edited() })));
  forgetParsed();
  let kilobytes = 0;
  const whole = await timed(rounds, () => {
    const { status, stderr } = spawnSync(process.execPath, [
      `--import=${PRINTS_MEMORY}`,
      assetPath("dist", "cli.js"),
      "migrate",
      folder,
      "--out",
      join(scratchFolder(), "out"),
    ]);
    if (status === 2 || status === null) throw new Error(String(stderr));
    kilobytes = Number(String(stderr).match(/\d+(?=\s*$)/));
  });
  const lines = paths.reduce((sum, path) => sum + readFileSync(join(folder, path), "utf8").split("\n").length, 0);
  return [
    name,
    lines,
    report.entry_points.length,
    (whole / 1000).toFixed(2),
    (kilobytes / 1024).toFixed(0),
    analysis.toFixed(0),
    bare.toFixed(0),
    `${(analysis / bare).toFixed(1)}x`,
    `${((100 * again) / analysis).toFixed(0)}%`,
  ];
}

async function main(): Promise<void> {
  const rows = [];
  for (const name of BENCHMARK) rows.push(await measure(name, join(APPS, name, "app"), 5));
  for (const modules of [20, 200, 1000]) rows.push(await measure("generated", generated(modules), 1));
  printTable(
    ["App", "Lines", "Routes", "migrate, s", "Peak memory, MB", "Analysis, ms", "Bare parsing, ms", "Ratio", "After one edit"],
    rows,
  );
}

void main();
