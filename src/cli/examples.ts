import type { Command } from "commander";

/** By command, with `samshift` left out. The first entry is the program's own. */
const EXAMPLES: Record<string, string[]> = {
  samshift: ["migrate my-app --out my-app-sam", "serve my-app-sam --env my-app/.env.example", "verify my-app my-app-sam"],
  analyze: ["analyze my-app --out report --json"],
  plan: ["plan my-app --out my-app-sam", "plan my-app --out my-app-sam --entry src/server.ts"],
  migrate: ["migrate my-app --out my-app-sam", "migrate my-app --out my-app-sam --blueprint edited.json"],
  check: ["check my-app-sam --fix", "check my-app-sam --sarif > findings.sarif"],
  fix: ["fix my-app my-app-sam --budget 2"],
  boundaries: ["boundaries my-app --out boundaries --mapping teams.csv"],
  serve: ["serve my-app-sam --port 3000 --env my-app/.env.example"],
  fire: ["fire nightly-report --port 3000"],
  verify: ["verify my-app my-app-sam", "verify my-app my-app-sam --mutants 10 --junit results.xml"],
  record: ["record http://127.0.0.1:3000 my-app-sam"],
  import: ["import session.har my-app-sam"],
  map: ["map my-app --out map"],
  rollout: ["rollout init my-app my-app-sam --out facade", "rollout help promote"],
  gate: ["gate evidence.json"],
};

export function addExamples(program: Command): void {
  for (const command of [program, ...program.commands]) {
    const lines = EXAMPLES[command.name()]?.map((example) => `  samshift ${example}`);
    if (lines) command.addHelpText("after", `\nExamples:\n${lines.join("\n")}`);
  }
}
