import { posix } from "node:path";
import { moduleUses } from "../languages/imports";
import type { Project } from "./project";
import { STANDARD_LIBRARY } from "./python-packages";

/** Ends the name of a file that the package beside it hides, as app/ hides app.py. The runtime imports it by that name. */
const HIDDEN = "_py";

export class PythonResolver {
  /** The folders on `sys.path`. */
  roots = ["."];

  constructor(private readonly project: Project) {}

  /**
   * The folder on `sys.path` from which an entry file is imported. It is the one above the file's outermost package, unless its
   * imports say otherwise: apps are started from inside a package too, and a folder without __init__.py can be a package.
   */
  rootOf(file: string): string {
    const sources = moduleUses(this.project.source(file)).map(({ source }) => source);
    const folders = [posix.dirname(file)];
    while (folders.at(-1) !== ".") folders.push(posix.dirname(folders.at(-1)!));
    // `python -m package` runs its __main__.py.
    const depth = Math.max(file.endsWith("/__main__.py") ? 1 : 0, ...sources.map((source) => source.match(/^\.*/)![0].length));
    const possible = folders.slice(Math.min(depth, folders.length - 1));
    const usual = possible.find((folder) => !this.project.has(`${folder}/__init__.py`))!;
    const names = sources.filter((source) => !source.startsWith(".") && !STANDARD_LIBRARY.has(source.split(".")[0]!));
    const others = depth > 0 ? possible.slice(possible.indexOf(usual)) : possible;
    return [usual, ...others].find((root) => names.some((name) => this.isIn(root, name))) ?? usual;
  }

  moduleName(file: string): string {
    const root = this.roots.find((folder) => file.startsWith(`${folder}/`));
    const name = file
      .slice(root ? root.length + 1 : 0)
      .replace(/(\/__init__)?\.py$/, "")
      .replaceAll("/", ".");
    return this.project.has(file.replace(/\.py$/, "/__init__.py")) ? name + HIDDEN : name;
  }

  absoluteName(from: string, source: string): string {
    const dots = source.match(/^\.*/)![0].length;
    if (dots === 0) return source;
    const parts = this.moduleName(from).split(".");
    const ownPackage = from.endsWith("__init__.py") ? parts : parts.slice(0, -1);
    return [...ownPackage.slice(0, ownPackage.length - dots + 1), source.slice(dots)].filter(Boolean).join(".");
  }

  /** Where Python looks for a module, in order. */
  pathsFor(name: string): string[] {
    return this.roots.map((root) => posix.join(root, name.replaceAll(".", "/"))).flatMap((base) => [`${base}/__init__.py`, `${base}.py`]);
  }

  file(name: string): string | undefined {
    const found = this.pathsFor(name).find((path) => this.project.has(path));
    if (found || !name.endsWith(HIDDEN)) return found;
    return this.pathsFor(name.slice(0, -HIDDEN.length)).find((path) => this.project.has(path) && this.moduleName(path) === name);
  }

  /** True for the app's own modules and packages, with or without __init__.py. */
  isOwn(name: string): boolean {
    return this.roots.some((root) => this.isIn(root, name)) || (name.endsWith(HIDDEN) && this.file(name) !== undefined);
  }

  private isIn(root: string, name: string): boolean {
    const base = posix.join(root, name.replaceAll(".", "/"));
    return (
      this.project.has(`${base}.py`) || Boolean(this.project.list(base)?.some((entry) => entry.endsWith(".py") || !entry.includes(".")))
    );
  }

  filesFor(from: string, source: string, names: string[]): string[] {
    const parts = this.absoluteName(from, source).split(".").filter(Boolean);
    const modules = [...parts.map((_, index) => parts.slice(0, index + 1)), ...names.map((name) => [...parts, name])];
    return modules.flatMap((name) => this.file(name.join(".")) ?? []);
  }
}
