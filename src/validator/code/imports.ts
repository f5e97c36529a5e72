/** Follows a function's imports as its package would resolve them. */
import { memoized } from "../../collections";
import { isBuiltin } from "node:module";
import { posix } from "node:path";
import { importsOnlyTypes, type ModuleUse, moduleUses } from "../../analysis/languages/imports";
import { languageOf } from "../../analysis/languages/parse";
import { contains, type SourceFile } from "../../analysis/languages/syntax";
import { walk } from "../../analysis/languages/walk";
import type { Project } from "../../analysis/project/project";
import { STANDARD_LIBRARY } from "../../analysis/project/python-packages";
import { packageOf } from "../../analysis/project/resolve-node";
import { type Layout, nodeRootOf } from "./layout";

export interface Import {
  file: SourceFile;
  use: ModuleUse;
  /** The project's files that it loads. */
  targets: string[];
  /** Set for what only a dependency can provide. With neither this nor targets, it names a file that is not there. */
  package?: string;
  /** Under a `try`, a condition or a function, so that it may never run. */
  isGuarded: boolean;
}

export interface Imports {
  files: Set<string>;
  imports: Import[];
}

export function followImports(project: Project, layout: Layout, entries: string[], known: Map<string, Import[]>): Imports {
  const files = new Set(entries);
  const imports: Import[] = [];
  for (const path of files) {
    if (!languageOf(path)) continue;
    if (!known.has(path)) known.set(path, importsOf(project, layout, project.source(path)));
    for (const each of known.get(path)!) {
      imports.push(each);
      for (const target of each.targets) files.add(target);
    }
  }
  return { files, imports };
}

function importsOf(project: Project, layout: Layout, file: SourceFile): Import[] {
  return runtimeUses(file).flatMap((use): Import[] => {
    const found = layout.isPython ? resolvePython(project, file, use) : resolveNode(project, layout, file, use);
    return found ? [{ file, use, isGuarded: use.isOptional, ...found }] : [];
  });
}

type Resolved = Pick<Import, "targets" | "package"> | undefined;

function resolvePython({ python }: Project, file: SourceFile, { source, names }: ModuleUse): Resolved {
  const name = python.absoluteName(file.path, source);
  const [top = ""] = name.split(".");
  if (!python.file(top) && STANDARD_LIBRARY.has(top) && !source.startsWith(".")) return undefined;
  if (name === "" || python.isOwn(name)) {
    const targets = python.filesFor(file.path, source, names);
    return targets.length > 0 ? { targets } : undefined;
  }
  return source.startsWith(".") || python.file(top) ? { targets: [] } : { targets: [], package: top };
}

function resolveNode(project: Project, { layers }: Layout, file: SourceFile, { source }: ModuleUse): Resolved {
  if (isBuiltin(source) || source.startsWith("node:")) return undefined;
  const inLayers = layers.flatMap((layer) => {
    if (source.startsWith("/opt/nodejs/")) return posix.join(nodeRootOf(layer), source.slice("/opt/nodejs/".length));
    return source.startsWith("/opt/") && !layer.isBuilt ? posix.join(layer.folder, source.slice("/opt/".length)) : [];
  });
  const target = inLayers.map((path) => project.node.file(path)).find(Boolean) ?? project.node.resolve(file.path, source);
  return target ? { targets: [target] } : { targets: [], package: packageOf(source) };
}

/** Without the imports that only a type checker sees. */
const runtimeUses = memoized((file: SourceFile): ModuleUse[] => {
  const erased: { start: number; end: number }[] = [];
  if (file.text.includes("TYPE_CHECKING")) {
    walk(file.body, (node) => {
      if (node.kind === "if" && file.text.slice(node.test.start, node.test.end).endsWith("TYPE_CHECKING")) erased.push(...node.then);
    });
  }
  return moduleUses(file).filter((use) => !use.isType && !importsOnlyTypes(file, use) && !erased.some((span) => contains(span, use)));
});
