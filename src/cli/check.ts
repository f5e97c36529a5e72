import { join } from "node:path";
import { type Command, Option } from "commander";
import { print, progress } from "./options";

interface Flags {
  fix?: boolean;
  lint?: boolean;
  json?: boolean;
  sarif?: boolean;
}

export function addCheckCommand(program: Command): void {
  program
    .command("check")
    .description("find what would fail at deploy or at run time in a SAM project")
    .argument("<dir>", "the folder with template.yaml")
    .option("--fix", "apply the fixes that have one right answer")
    .option("--lint", "also check every resource's schema, with cfn-lint if it is installed (slower)")
    .option("--json", "print the findings as JSON")
    .addOption(new Option("--sarif", "print the findings as SARIF").conflicts("json"))
    .action(check);
}

async function check(dir: string, flags: Flags): Promise<void> {
  const { fixAll, formatFindings, validate } = await import("../validator");
  if (flags.lint) progress("Checking the project, and each resource's schema…");
  const options = { external: flags.lint };
  const { fixed, remaining, changed } = flags.fix
    ? await fixAll(dir, options)
    : { fixed: [], remaining: await validate(dir, options), changed: [] };
  for (const [file, text] of changed) (await import("../files")).save(join(dir, file), text);

  if (flags.sarif) console.log(JSON.stringify((await import("../validator/output/sarif")).toSarif(remaining), null, 2));
  else if (flags.json || remaining.length > 0) print(flags.json, { version: 1, findings: remaining, fixed }, formatFindings(remaining));

  for (const { fix } of fixed) progress(`Fixed: ${fix!.title}`);
  const errors = remaining.filter(({ severity }) => severity === "error").length;
  const fixable = flags.fix ? 0 : remaining.filter(({ fix }) => fix).length;
  const hint = fixable > 0 ? ` --fix can correct ${fixable}.` : "";
  progress(remaining.length === 0 ? "No findings." : `Errors: ${errors}. Warnings: ${remaining.length - errors}.${hint}`);
  process.exitCode = remaining.length > 0 ? 1 : 0;
}
