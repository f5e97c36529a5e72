/** JSON, YAML and TOML files that start-up reads, which may hold routes, names or table schemas. */
import { parse as parseToml, TomlError } from "smol-toml";
import { parseDocument } from "yaml";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { projectPath } from "../evaluate/modules";
import { defaultString, knownString, lineage, type Value } from "../evaluate/values";

const READS = /(^|\.)(open|read_text|read_bytes|readFile(Sync)?)\(\)$/;
const MAX_BYTES = 100_000;

function yamlIn(text: string): unknown {
  const document = parseDocument(text, { logLevel: "silent", merge: true });
  return document.errors.length > 0 ? undefined : document.toJS();
}

function tomlIn(text: string): unknown {
  try {
    return parseToml(text);
  } catch (error) {
    if (error instanceof TomlError) return undefined;
    throw error;
  }
}

function textOf({ project }: Machine, source: Value | undefined): string | undefined {
  if (source?.kind !== "external") return knownString(source);
  const path = projectPath(defaultString(lineage(source).find((step) => READS.test(step.path))?.invocation?.positional[0]) ?? "/");
  return project.has(path) && project.size(path) <= MAX_BYTES ? project.text(path) : undefined;
}

const parse: CallRule = (machine, { positional: [source], site }, callee) => {
  const text = machine.atStartup ? textOf(machine, source) : undefined;
  const content = text === undefined ? undefined : (callee.package.includes("toml") ? tomlIn : yamlIn)(text);
  return content === undefined ? undefined : machine.modules.fromJson(content, site);
};

export const documents: Library = {
  packages: /^(global|json|yaml|js-yaml|toml|tomli|tomllib)$/,
  calls: [[/^(JSON\.parse|(json|toml|tomli|tomllib)\.loads?|(js-)?yaml\.(parse|(safe_|full_)?load))$/, parse]],
};
