// `npm run bench` runs each benchmark in turn, and `npm run bench -- NAME [ARGUMENT...]` runs one.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { APPS, BENCHMARK } from "../test/support/apps";

/** Each with its default arguments. claude.ts is left out, since it spends money. */
const BENCHMARKS: Record<string, string[]> = {
  migrate: [],
  "cold-start": [],
  build: [],
  check: [],
  boundaries: BENCHMARK.map((name) => join(APPS, name, "app")),
  verify: [],
  rollout: [],
  retrieval: [],
  editor: [],
};

const [chosen, ...args] = process.argv.slice(2);
if (chosen !== undefined && !Object.hasOwn(BENCHMARKS, chosen)) {
  console.error(`There is no benchmark ${chosen}. Choose from ${Object.keys(BENCHMARKS).join(", ")}.`);
  process.exit(2);
}
const failed = (chosen ? [chosen] : Object.keys(BENCHMARKS)).filter((name) => {
  console.log(`\n## ${name}\n`);
  const command = ["--import=tsx", join(__dirname, `${name}.ts`), ...(args.length > 0 ? args : BENCHMARKS[name]!)];
  return spawnSync(process.execPath, command, { stdio: "inherit" }).status !== 0;
});
if (failed.length > 0) {
  console.error(`Failed: ${failed.join(", ")}.`);
  process.exitCode = 1;
}
