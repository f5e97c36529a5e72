/** The cases that are kept beside a generated project. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import schema from "../../../schemas/cases.schema.json";
import { isSecretName } from "../../analysis/variables";
import { groupBy } from "../../collections";
import { UserError } from "../../errors";
import { readProjectTemplate } from "../../local/build";
import { readEnvFile } from "../../local/parameters";
import { VERIFICATION_FOLDER } from "../../local/sources";
import { save } from "../../files";
import { readChecked } from "../../json-files";
import type { Case, Suite } from "../types";
import { Capture } from "./capture";
import { sessionOf, sourcesOf } from "./client";

export const verificationFile = (out: string, name: string): string => join(out, VERIFICATION_FOLDER, name);

export function readCases(out: string): Case[] {
  const file = verificationFile(out, "cases.json");
  if (!existsSync(file)) return [];
  const { cases } = readChecked<Suite>(file, schema, "Correct it, or delete it to start again.");
  const earlier = new Set<string>();
  for (const step of cases) {
    const missing = sourcesOf(step).find((source) => !earlier.has(source));
    if (earlier.has(step.id)) throw new UserError(`${file} has two cases named ${step.id}.`, "Give each case its own id.");
    if (missing)
      throw new UserError(`In ${file}, ${step.id} refers to ${missing}, which is not an earlier case.`, "Correct the reference.");
    earlier.add(step.id);
  }
  return cases;
}

export function saveCases(out: string, cases: Case[]): void {
  save(verificationFile(out, "cases.json"), { version: 1, cases } satisfies Suite);
}

/** Starts a recording or an import. `save` writes its cases so far after those that were there. */
export function addSession(out: string, source: Case["source"], envFile?: string): { capture: Capture; save(): void } {
  readProjectTemplate(out);
  const earlier = readCases(out);
  const number = Math.max(0, ...earlier.map(({ id }) => Number(sessionOf(id).slice(1, -1)))) + 1;
  const secrets = Object.entries(readEnvFile(envFile)).filter(([name]) => isSecretName(name));
  const capture = new Capture(`s${number}-`, source, Object.fromEntries(secrets));
  return { capture, save: () => saveCases(out, [...earlier, ...capture.cases]) };
}

/** The cases that run together, each group from empty stores: the generated ones, and each recording or import. */
export const sessionsOf = (cases: Case[]): Case[][] => [...groupBy(cases, ({ id }) => sessionOf(id)).values()];

/** Leaves out the cases that are not allowed, and those that need their answers. */
export function onlyAllowed(cases: Case[], isAllowed: (step: Case) => boolean): Case[] {
  const kept = new Set<string>();
  return cases.filter((step) => isAllowed(step) && sourcesOf(step).every((source) => kept.has(source)) && kept.add(step.id));
}
