/**
 * A quicker `sam build`, for when only code has changed. A project's functions share one install, so SAM has to build them
 * in turn. With nothing to install, it can bundle at once all that an edit may have changed.
 */
import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { digestOf } from "../names";
import type { Resource, Template } from "../sam/template";
import { bundleHashes } from "./bundle-inputs";
import { surveySources } from "./sources";

/** Runs `sam build` with these further arguments. */
export type SamBuild = (args: string[]) => Promise<void>;

/** npm writes the last one with each install. */
const INSTALL_FILES = ["package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc", "node_modules/.package-lock.json"];
/** Such a package is copied when it is installed. */
const LOCAL_PACKAGE = /": *"(file:|\.\.?\/)/;

export const textOf = (file: string): string => (existsSync(file) ? readFileSync(file, "utf8") : "");
export const isFunction = ({ type }: Resource): boolean => type === "AWS::Serverless::Function";
export const isBuiltLayer = ({ type, metadata }: Resource): boolean =>
  type === "AWS::Serverless::LayerVersion" && "BuildMethod" in metadata;
export const folderOf = (project: string, { properties }: Resource): string =>
  resolve(project, String(properties.CodeUri ?? properties.ContentUri ?? "."));

/** A hash of all that a build depends on, apart from the functions' code. Undefined if the project always needs a whole build. */
export function setupHash(project: string, template: Template): string | undefined {
  const resources = [...template.resources.values()];
  const [functions, layers] = [resources.filter(isFunction), resources.filter(isBuiltLayer)];
  const config = textOf(join(project, "samconfig.toml"));
  if (!/^build_in_source *= *true/m.test(config) || functions.some(({ metadata }) => metadata.BuildMethod !== "esbuild")) return undefined;

  const folders = [project, ...[...functions, ...layers].map((resource) => folderOf(project, resource))];
  if (folders.some((folder) => LOCAL_PACKAGE.test(textOf(join(folder, "package.json"))))) return undefined;
  const parts = [
    template.text,
    config,
    ...folders.flatMap((folder) => INSTALL_FILES.map((name) => textOf(join(folder, name)))),
    ...layers.map((layer) => surveySources(folderOf(project, layer)).hash),
  ];
  return digestOf(parts);
}

/** A line for each function, which changes when its bundle may. */
export const bundleLines = (project: string, template: Template): string[] =>
  [...bundleHashes(project, [...template.resources.values()].filter(isFunction))].map((entry) => entry.join(" "));

/** Replaces the functions whose lines are not among the `known` ones. The build's template and layers stay. */
export async function rebundle(project: string, template: Template, known: string[], samBuild: SamBuild): Promise<void> {
  const resources = [...template.resources.values()];
  const unchanged = bundleLines(project, template).flatMap((line) => (known.includes(line) ? line.split(" ", 1) : []));
  const changed = resources.filter((item) => isFunction(item) && !unchanged.includes(item.id));
  if (changed.length === 0) return;
  const fresh = join(project, ".aws-sam", "rebundled");
  const excluded = [...resources.filter(isBuiltLayer).map(({ id }) => id), ...unchanged].flatMap((id) => ["-x", id]);
  try {
    // SAM installs nothing when the manifest does not exist.
    await samBuild(["--parallel", "--manifest", join(fresh, "none"), "--build-dir", fresh, ...excluded]);
    for (const { id } of changed.filter((item) => existsSync(join(fresh, item.id)))) {
      const built = join(project, ".aws-sam", "build", id);
      rmSync(built, { recursive: true, force: true });
      renameSync(join(fresh, id), built);
    }
  } finally {
    rmSync(fresh, { recursive: true, force: true });
  }
}
