/** require-dir, require-all and require-directory, which load a folder's modules into an object. */
import { posix } from "node:path";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { APP_ROOT, projectPath } from "../evaluate/modules";
import { byDefault, constant, defaultString, entry, type Site, UNKNOWN, type Value } from "../evaluate/values";
import { isTypeScript } from "../languages/syntax";

/** A module's path, or a folder, by its key. */
export type ModuleTree = Map<string, string | ModuleTree>;

export class LoadedFolders {
  readonly all: (Site & { tree: ModuleTree })[] = [];
}

interface Search {
  folder: string;
  /** Its first group is the key. */
  files: RegExp;
  /** The folders to leave out. */
  skips?: RegExp;
  keepsEmpty?: boolean;
  /** Of a folder and files with one name. Otherwise the last replaces the others. */
  keepsFirst?: boolean;
}

const ANY = /^/;

function treeOf(machine: Machine, search: Search, caller: string): ModuleTree {
  const { project } = machine;
  const tree: ModuleTree = new Map();
  for (const name of (project.list(search.folder) ?? []).toSorted()) {
    const path = posix.join(search.folder, name);
    if (!project.has(path)) {
      const inner = search.skips?.test(name) ? undefined : treeOf(machine, { ...search, folder: path }, caller);
      if (inner && (inner.size > 0 || search.keepsEmpty)) tree.set(name, inner);
      continue;
    }
    // The monolith sees what TypeScript was compiled to.
    const [whole, key = whole] = (isTypeScript(path) ? name.replace(/(?<!\.d)\.ts$/, ".js") : name).match(search.files) ?? [];
    if (key && path !== caller && !(search.keepsFirst && tree.has(key))) tree.set(key, path);
  }
  return tree;
}

function load(machine: Machine, search: Search, site: Site): Value | undefined {
  const { all } = machine.store(LoadedFolders);
  const earlier = all.find(({ node }) => node === site.node);
  // The call is replaced by what it loads, so it can only stand for one folder.
  if (!machine.project.list(search.folder) || earlier) return undefined;
  const tree = treeOf(machine, search, site.file.path);
  all.push({ ...site, tree });
  const { require } = machine.modules.loaded.get(site.file.path)!;
  const valueOf = (item: string | ModuleTree): Value =>
    typeof item === "string"
      ? machine.call(require ?? UNKNOWN, [constant(`${APP_ROOT}/${item}`)], site)
      : machine.dict([...item].map(([key, inner]) => [key, valueOf(inner)]));
  return valueOf(tree);
}

/** With any other option, the app's own functions decide what is loaded. */
const hasOnly = (options: Value | undefined, names: RegExp): boolean =>
  !options ||
  (options.kind === "dict" &&
    [...options.props].every(([name, value]) => names.test(name) && /^(constant|regex)$/.test(byDefault(value)?.kind ?? "")));

const isOn = (options: Value | undefined, name: string, otherwise: boolean): boolean => {
  const given = byDefault(entry(options, name));
  return given?.kind === "constant" ? Boolean(given.value) : otherwise;
};

const patternIn = (value: Value | undefined): RegExp | undefined =>
  value?.kind === "regex" ? new RegExp(value.source, value.flags.replace("g", "")) : undefined;

function beside({ file }: Site, given: Value | undefined): string | undefined {
  const path = given ? defaultString(given) : ".";
  return path === undefined ? undefined : projectPath(path.startsWith("/") ? path : posix.join(posix.dirname(file.path), path));
}

const requireDir: CallRule = (machine, { positional: [given, options], site }) => {
  const folder = beside(site, given);
  if (!folder || !hasOnly(options, /^recurse$/)) return undefined;
  const skips = isOn(options, "recurse", false) ? /^node_modules$/ : ANY;
  return load(machine, { folder, files: /^(.+)\.js(on)?$/, skips, keepsEmpty: true, keepsFirst: true }, site);
};

const requireAll: CallRule = (machine, { positional: [given], site }) => {
  const options = given?.kind === "dict" ? given : undefined;
  const folder = defaultString(entry(options, "dirname") ?? given);
  if (!folder || !hasOnly(options, /^(dirname|filter|excludeDirs|recursive)$/)) return undefined;
  const files = patternIn(entry(options, "filter")) ?? /^([^.].*)\.js(on)?$/;
  const skips = isOn(options, "recursive", true) ? (patternIn(entry(options, "excludeDirs")) ?? /^\./) : ANY;
  return load(machine, { folder: projectPath(folder), files, skips }, site);
};

const requireDirectory: CallRule = (machine, { positional: [, ...rest], site }) => {
  const [given, options] = rest[0]?.kind === "dict" ? [undefined, rest[0]] : rest;
  const folder = beside(site, given);
  if (!folder || !hasOnly(options, /^recurse$/)) return undefined;
  return load(machine, { folder, files: /^(.+)\.js(on)?$/, skips: isOn(options, "recurse", true) ? undefined : ANY }, site);
};

export const folderLoaders: Library = {
  packages: /^require-(dir|all|directory)$/,
  calls: [
    [/^require-dir$/, requireDir],
    [/^require-all$/, requireAll],
    [/^require-directory$/, requireDirectory],
  ],
};
