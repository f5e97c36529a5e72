import { posix } from "node:path";
import { escapeRegExp } from "../../text";
import type { Project } from "./project";

export class PythonResolver {
  /** The folders on `sys.path`. */
  roots = ["."];

  constructor(private readonly project: Project) {}

  /** The folder on `sys.path` from which a file is imported: the one above its outermost package. */
  rootOf(file: string): string {
    let folder = posix.dirname(file);
    while (folder !== "." && this.project.has(`${folder}/__init__.py`)) folder = posix.dirname(folder);
    if (folder === ".") return folder;
    // A folder without __init__.py is still a package when the code imports through it.
    const top = escapeRegExp(folder.split("/")[0]!);
    const isPackage = new RegExp(`^\\s*(from|import) ${top}\\.${folder === posix.dirname(file) ? "|^from \\." : ""}`, "m");
    return isPackage.test(this.project.text(file)) ? "." : folder;
  }

  moduleName(file: string): string {
    const root = this.roots.find((folder) => file.startsWith(`${folder}/`));
    return file
      .slice(root ? root.length + 1 : 0)
      .replace(/(\/__init__)?\.py$/, "")
      .replaceAll("/", ".");
  }

  absoluteName(from: string, source: string): string {
    const dots = source.match(/^\.*/)![0].length;
    if (dots === 0) return source;
    const parts = this.moduleName(from).split(".");
    const ownPackage = from.endsWith("__init__.py") ? parts : parts.slice(0, -1);
    return [...ownPackage.slice(0, ownPackage.length - dots + 1), source.slice(dots)].filter(Boolean).join(".");
  }

  file(name: string): string | undefined {
    const bases = this.roots.map((root) => posix.join(root, name.replaceAll(".", "/")));
    return bases.flatMap((base) => [`${base}/__init__.py`, `${base}.py`]).find((path) => this.project.has(path));
  }

  /** True for the app's own modules and packages, with or without __init__.py. */
  isOwn(name: string): boolean {
    const holdsCode = (root: string): boolean =>
      this.project.list(posix.join(root, name.replaceAll(".", "/")))?.some((entry) => entry.endsWith(".py") || !entry.includes(".")) ??
      false;
    return this.file(name) !== undefined || this.roots.some(holdsCode);
  }

  filesFor(from: string, source: string, names: string[]): string[] {
    const parts = this.absoluteName(from, source).split(".").filter(Boolean);
    const modules = [...parts.map((_, index) => parts.slice(0, index + 1)), ...names.map((name) => [...parts, name])];
    return modules.flatMap((name) => this.file(name.join(".")) ?? []);
  }
}
