import { once } from "node:events";
import { type Command, InvalidArgumentError } from "commander";
import { count } from "../text";
import type { VerifyOptions } from "../verify/verify";
import { collect, parsePort, parseUrl, print, progress, untilStopped } from "./options";

type VerifyFlags = Omit<VerifyOptions, "envFile"> & { env?: string; junit?: string; json?: boolean; logs?: boolean };

/** Adds `verify`, `record`, `import` and `map`. They load their code only when run. */
export function addVerifyCommands(program: Command): void {
  program
    .command("verify")
    .description("run the same cases on the monolith and on its migration, and report each difference")
    .argument("<dir>", "the monolith")
    .argument("<out>", "the generated project")
    .option("--env <file>", "NAME=value lines for both sides (default: the app's example file)")
    .option("--regenerate", "replace the generated cases")
    .option("--mutants <n>", "also seed this many faults in the monolith, and count those that are noticed", parseCount)
    .option("--ignore <field>", "do not fail on this field, such as body.*.took (repeatable)", collect)
    .option("--contract <file>", "check both sides against this OpenAPI 3.1 document")
    .option("--junit <file>", "also write the results as JUnit XML")
    .option("--url <url>", "a deployed migration, in place of the local stack", parseUrl)
    .option("--allow-writes", "send cases that write to --url too")
    .option("--allow-external", "let the app call databases and services that verify did not start")
    .option("--start <command>", "the shell command that starts the monolith on $PORT")
    .option("--setup <command>", "the shell command that migrates or seeds the empty stores")
    .option("--logs", "show what the functions print")
    .option("--json", "print the report")
    .action(runVerify);

  program
    .command("record")
    .description("add cases by recording the requests that go through a proxy to your running app")
    .argument("<url>", "the running monolith", parseUrl)
    .argument("<out>", "the generated project")
    .option("--port <n>", "the proxy's port on 127.0.0.1", parsePort, 3100)
    .option("--env <file>", "settings; a credential that equals one is stored as a reference to it")
    .action(record);

  program
    .command("import")
    .description("add cases from a HAR file or a Postman collection")
    .argument("<file>", "the HAR file or the collection")
    .argument("<out>", "the generated project")
    .option("--env <file>", "values for a collection's variables; a credential that equals one is stored as a reference to it")
    .action(importFile);

  program
    .command("map")
    .description("write capability-map.yaml and openapi.json, without running the app")
    .argument("<dir>", "the monolith")
    .requiredOption("--out <dir>", "where to write them")
    .option("--entry <file>", "the file that starts the app")
    .option("--force", "replace a map that you have edited, and any openapi.json there")
    .option("--json", "print the map")
    .action(async (dir: string, flags: { out: string; entry?: string; force?: boolean; json?: boolean }) => {
      const map = await (await import("../verify/map/write")).writeMap(dir, flags.out, flags);
      print(flags.json, map, `Wrote ${map.capabilities.length} capabilities to ${flags.out}.`);
    });
}

async function runVerify(dir: string, out: string, { env, junit, json, logs, ...options }: VerifyFlags): Promise<void> {
  const [{ verify }, { junitOf, summaryOf }, { save }] = await Promise.all([
    import("../verify/verify"),
    import("../verify/format"),
    import("../files"),
  ]);
  const report = await untilStopped((signal) =>
    verify(dir, out, { ...options, envFile: env, signal, progress, log: logs ? progress : undefined }),
  );
  if (junit) save(junit, junitOf(report));
  print(json, report, summaryOf(report));
  if (report.verdict === "different" || report.verdict === "invalid" || report.routes.every(({ reason }) => reason)) process.exitCode = 1;
}

async function record(url: string, out: string, { port, env }: { port: number; env?: string }): Promise<void> {
  const [{ startRecorder }, { addSession }] = await Promise.all([import("../verify/cases/record"), import("../verify/cases/suite")]);
  const { capture, save } = addSession(out, "recorded", env);
  await untilStopped(async (signal) => {
    const recorder = await startRecorder(url, port, capture, save);
    progress(`Recording. Send your tests or your browser to ${recorder.url}, and press Ctrl+C when they are done.`);
    await once(signal, "abort");
    await recorder.close();
  });
  progress(`Added ${count(capture.cases.length, "case")}.`);
}

async function importFile(file: string, out: string, { env }: { env?: string }): Promise<void> {
  const [{ importCases }, { addSession }, { readEnvFile }] = await Promise.all([
    import("../verify/cases/import"),
    import("../verify/cases/suite"),
    import("../local/parameters"),
  ]);
  const { capture, save } = addSession(out, "imported", env);
  for (const note of importCases(file, capture, readEnvFile(env))) progress(`Note: ${note}`);
  save();
  progress(`Added ${count(capture.cases.length, "case")}.`);
}

function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}
