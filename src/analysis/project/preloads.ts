/** The app's own files that its start command loads before the entry, with `--require` or `--import`. */
import { packageJsonOf } from "./node-manifest";
import type { Project } from "./project";
import { sourcesOf } from "./resolve-node";

/** A bundle has no use for what compiles or resolves modules. */
const HOOKS_LOADER = /["'](tsconfig-paths|module-alias|ts-node|tsx|@babel\/register|@swc-node|(node:)?module["'])/;

export function preloadsOf(project: Project): string[] {
  const command = packageJsonOf(project).scripts?.start?.split("&&").at(-1) ?? "";
  return [...command.matchAll(/[\s"'=](?:-r|--require|--import)[\s=]["']?(\.[\w./-]+)/g)]
    .flatMap(([, path]) => sourcesOf(path!).flatMap((source) => project.node.file(source) ?? [])[0] ?? [])
    .filter((path) => !HOOKS_LOADER.test(project.text(path)));
}
