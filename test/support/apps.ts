import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseBlueprint } from "../../src/blueprint/read";
import { compile } from "../../src/pipeline";
import { folderWith } from "./folders";

export const APPS = join(__dirname, "../apps");
export const BENCHMARK = ["todo", "coffee", "ecommerce", "library", "edges-express"];
export const CASES = readdirSync(APPS).filter((name) => !name.includes("."));

export const readCase = (name, file) => JSON.parse(readFileSync(join(APPS, name, file), "utf8"));

export const scratchFolder = () => folderWith();

/** Writes an app whose files are given as indented template strings. */
export function appOf(files, folder = join(scratchFolder(), "demo")) {
  const unindented = Object.entries<string>(files).map(([path, text]) => {
    const indent = text.match(/^\n( *)/)?.[1];
    return [path, indent === undefined ? text : `${text.replaceAll(`\n${indent}`, "\n").trim()}\n`];
  });
  return folderWith(Object.fromEntries(unindented), folder);
}

export const expressApp = (files, dependencies = {}) =>
  appOf({ "package.json": JSON.stringify({ name: "demo", dependencies: { express: "^5.1.0", ...dependencies } }), ...files });

/** Migrates in memory. `edit` changes the first blueprint, as a user would. */
export async function compiled(folder, edit?) {
  let result = await compile(folder, "migrate");
  if (edit) {
    edit(result.blueprint);
    result = await compile(folder, "migrate", { edited: parseBlueprint("blueprint.json", JSON.stringify(result.blueprint, null, 2)) });
  }
  const { report, blueprint, files } = result;
  return {
    report,
    blueprint: blueprint!,
    files,
    text: (path) => files.get(path) as string,
    routes: report.entry_points.map(({ method, path }) => `${method} ${path}`),
    blockers: blueprint!.blockers.map(({ kind, file, line }) => `${kind} ${file}:${line}`),
    functionFor: (key) =>
      blueprint!.lambda_functions.find(
        ({ trigger }) => trigger.type === "http" && trigger.routes.some(({ method, path }) => `${method} ${path}` === key),
      )!,
  };
}

export const grantsOf = ({ permissions }) =>
  permissions.map(({ action, resource, index }) => `${action} ${resource}${index ? `/index/${index}` : ""}`);
