import { posix } from "node:path";
import { stringOf } from "../languages/syntax";
import { walk } from "../languages/walk";
import type { Project } from "./project";

/** A Python app in a subfolder may be started from there. The relative paths in its code say whether it is. */
export function workingFolderOf(project: Project, files: Iterable<string>): string {
  const [root = "."] = project.python.roots;
  const paths = new Set<string>();
  for (const file of root === "." ? [] : files)
    walk(project.source(file).body, (node, ancestors) => {
      const isFirstArgument = (call = ancestors.at(-1)): boolean =>
        call?.kind === "call" && call.args.some(({ value, name }, index) => value === node && (index === 0 || name === "directory"));
      if (node.kind === "literal" && /^[\w.]/.test(stringOf(node) ?? "") && isFirstArgument()) paths.add(stringOf(node)!);
    });
  // The name of a package is a folder too, and is what loggers and `importlib` are given.
  const isData = (path: string): boolean => project.has(path) || Boolean(project.list(path)?.every((name) => !name.endsWith(".py")));
  const countIn = (folder: string): number => [...paths].filter((path) => isData(posix.join(folder, path))).length;
  return countIn(root) > countIn(".") ? root : ".";
}
