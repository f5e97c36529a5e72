import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { installTools } from "../../src/local/tools";
import { validate } from "../../src/validator";
import { compile } from "../../src/pipeline";
import { scratchFolder } from "../support/apps";
import { exec, migrated } from "../support/migrated";

/** Migrates with an edited blueprint, and gives the folder of a project that both `samshift check` and SAM's linter pass. */
export async function cleanProject(app: string, edit: (blueprint) => unknown): Promise<string> {
  const { blueprint } = await compile(app, "plan");
  edit(blueprint);
  const file = join(scratchFolder(), "blueprint.json");
  writeFileSync(file, JSON.stringify(blueprint));
  const { out } = await migrated(app, { blueprint: file });
  assert.deepEqual(await validate(out), []);
  const { sam, env } = await installTools();
  assert.match((await exec(sam, ["validate", "--lint"], { cwd: out, env })).stdout, /is a valid SAM Template/);
  return out;
}

export const withCognito = (blueprint) => (blueprint.sign_in.choice = "cognito");
