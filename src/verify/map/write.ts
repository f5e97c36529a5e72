import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseDocument, stringify } from "yaml";
import { analyse } from "../../analysis/analysis";
import { readText } from "../../analysis/project/files";
import { UserError } from "../../errors";
import { asFields, asList } from "../../sam/values";
import { contractOf } from "../contract";
import { save } from "../../files";
import { capabilityMapOf } from "./capabilities";
import type { BusinessRule, CapabilityMap } from "./types";

const identityOf = ({ file, when, then }: BusinessRule): string => JSON.stringify([file, when, then]);

/** Writes capability-map.yaml, keeping what people have decided about its rules, and openapi.json if there is none. */
export async function writeMap(
  dir: string,
  out: string,
  { entry, force }: { entry?: string; force?: boolean } = {},
): Promise<CapabilityMap> {
  const analysis = await analyse(dir, { entry });
  const [file, contract] = [join(out, "capability-map.yaml"), join(out, "openapi.json")];
  const map = capabilityMapOf(analysis);
  const decided = existsSync(file) && !force ? decisionsIn(file) : new Map<string, BusinessRule["status"]>();
  for (const rule of map.capabilities.flatMap(({ business_rules }) => business_rules))
    rule.status = decided.get(identityOf(rule)) ?? rule.status;
  save(
    file,
    `# Set each rule's status: it is kept when this file is written again. Other edits are not.\n${stringify(map, { lineWidth: 0 })}`,
  );
  if (force || !existsSync(contract)) save(contract, contractOf(analysis));
  return map;
}

function decisionsIn(file: string): Map<string, BusinessRule["status"]> {
  const document = parseDocument(readText(file));
  const [error] = document.errors;
  if (error)
    throw new UserError("This is not valid YAML.", "Correct it, or pass --force to lose its edits.", {
      file,
      line: error.linePos?.[0].line ?? 1,
    });
  const rules = asList(asFields(document.toJS()).capabilities).flatMap((capability) =>
    asList(asFields(capability).business_rules),
  ) as BusinessRule[];
  return new Map(rules.filter((rule) => rule?.status && rule.status !== "unconfirmed").map((rule) => [identityOf(rule), rule.status]));
}
