/** For Python, `sam build` installs the requirements and copies the rest. After an edit to a module, that file's copy is all that changes. */
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { digestOf } from "../names";
import type { Resource, Template } from "../sam/template";
import { folderOf, isBuiltLayer, isFunction, textOf } from "./rebundle";
import { surveySources } from "./sources";

/** pip installs such a requirement from the project's own modules. */
const LOCAL_REQUIREMENT = /^\s*(-e\b|\.|\/)|\bfile:/m;

const builtResources = (template: Template): Resource[] =>
  [...template.resources.values()].filter((resource) => isFunction(resource) || isBuiltLayer(resource));

const isCopied = (resource: Resource): boolean => /^python\d/.test(String(resource.metadata.BuildMethod ?? resource.properties.Runtime));

/** A hash of all that a Python build depends on, apart from what its modules say. Undefined for any other kind of build. */
export function pythonSetupHash(project: string, template: Template): string | undefined {
  const resources = builtResources(template);
  if (resources.length === 0 || !resources.every(isCopied)) return undefined;
  const folders = [...new Set(resources.map((resource) => folderOf(project, resource)))];
  if (folders.some((folder) => LOCAL_REQUIREMENT.test(textOf(join(folder, "requirements.txt"))))) return undefined;
  const parts = [template.text, textOf(join(project, "samconfig.toml"))];
  for (const folder of folders)
    surveySources(folder, (path, content) => parts.push(join(folder, path), path.endsWith(".py") ? "" : content.toString("latin1")));
  return digestOf(parts);
}

/** Replaces each module in the build that differs from its source. */
export function recopy(project: string, template: Template): void {
  for (const resource of builtResources(template)) {
    const built = join(project, ".aws-sam", "build", resource.id, isFunction(resource) ? "" : "python");
    surveySources(folderOf(project, resource), (path, content) => {
      const copy = join(built, path);
      // SAM leaves some folders out.
      if (!path.endsWith(".py") || !existsSync(copy) || content.equals(readFileSync(copy))) return;
      writeFileSync(copy, content);
      // Python does not check precompiled bytecode against its source.
      rmSync(join(dirname(copy), "__pycache__"), { recursive: true, force: true });
    });
  }
}
