import { isBuiltin } from "node:module";
import { join, posix, relative, sep } from "node:path";
import { createPathsMatcher, parseTsconfig } from "get-tsconfig";
import { parse as parseJsonc } from "jsonc-parser";
import type { Project } from "./project";

const EXTENSIONS = [".js", ".ts", ".tsx", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json"];

interface BabelSettings {
  plugins?: unknown;
}

/** The options of Babel's plug-in for aliases. */
function moduleResolverIn(settings: BabelSettings | undefined): { alias?: Record<string, unknown>; root?: unknown } {
  const plugins: unknown[] = Array.isArray(settings?.plugins) ? settings.plugins : [];
  return plugins.filter(Array.isArray).find(([name]) => String(name).endsWith("module-resolver"))?.[1] ?? {};
}

interface AliasSettings {
  _moduleAliases?: Record<string, unknown>;
  babel?: BabelSettings;
  scripts?: Record<string, unknown>;
  dependencies?: Record<string, unknown>;
}

/** What makes the aliases work in the monolith. They are written out in its migration. */
export const REGISTERS_ALIASES = /^(module-alias|tsconfig-paths)\/register(\.js)?$/;

const isRelative = (specifier: string): boolean => /^\.\.?(\/|$)/.test(specifier);

/** Where the source may be of a file that the app's build writes. */
export const sourcesOf = (path: string): string[] => [
  path.replace(/^(\.\/)?(dist|build|lib|out)\//, "src/"),
  path.replace(/^(\.\/)?(dist|build|out)\//, ""),
  path,
];

export class NodeResolver {
  private readonly matchers = new Map<string, ReturnType<typeof createPathsMatcher>>();

  constructor(private readonly project: Project) {}

  /** The app's own file for an import, or undefined for a package. */
  resolve(from: string, specifier: string): string | undefined {
    return this.bundled(from, specifier) ?? this.redirected(from, specifier);
  }

  /** The file for an import that a bundler would not find: it needs an alias that is not TypeScript's, or the compiler's output. */
  redirected(from: string, specifier: string): string | undefined {
    if (isBuiltin(specifier) || this.bundled(from, specifier)) return undefined;
    const paths = isRelative(specifier)
      ? [posix.join(posix.dirname(from), specifier)]
      : [...this.aliased(specifier), ...this.configured(from, specifier, "jsconfig.json")];
    return paths
      .flatMap((path) => [path, ...sourcesOf(path)])
      .map((path) => this.file(path))
      .find(Boolean);
  }

  private aliased(specifier: string): string[] {
    const { project } = this;
    const {
      _moduleAliases,
      babel,
      scripts = {},
      dependencies = {},
    } = project.has("package.json") ? project.json<AliasSettings>("package.json") : {};
    const babelFile = [".babelrc", ".babelrc.json", "babel.config.json"].find((path) => project.has(path));
    const resolver = moduleResolverIn(babelFile ? parseJsonc(project.text(babelFile)) : babel);
    const aliases = { ...resolver.alias, ..._moduleAliases };
    const [alias] = Object.keys(aliases)
      .filter((name) => `${specifier}/`.startsWith(`${name}/`))
      .sort((a, b) => b.length - a.length);
    if (alias) return [posix.join(String(aliases[alias]), specifier.slice(alias.length))];
    // Installed packages come before NODE_PATH.
    if (Object.hasOwn(dependencies, packageOf(specifier) ?? "")) return [];
    const folders =
      Object.values(scripts)
        .join(" ")
        .match(/\bNODE_PATH=["']?([\w./:-]+)/)?.[1]
        ?.split(":") ?? [];
    return [...folders, ...[resolver.root ?? []].flat()].map((folder) => posix.join(String(folder), specifier));
  }

  private bundled(from: string, specifier: string): string | undefined {
    if (isRelative(specifier)) return this.file(posix.join(posix.dirname(from), specifier));
    if (isBuiltin(specifier)) return undefined;
    const candidates = [...this.configured(from, specifier, "tsconfig.json"), ...this.subpathImport(from, specifier)];
    return candidates.map((path) => this.file(path)).find(Boolean);
  }

  /** The file that Node or TypeScript loads for a path, which may lack its extension or name the compiled file. */
  file(path: string): string | undefined {
    const base = posix.normalize(path).replace(/\/$/, "");
    const candidates = [
      base,
      base.replace(/\.([cm]?)js(x?)$/, ".$1ts$2"),
      ...EXTENSIONS.map((extension) => base + extension),
      ...EXTENSIONS.map((extension) => posix.join(base, `index${extension}`)),
    ];
    return candidates.find((candidate) => this.project.has(candidate));
  }

  /** The nearest file of this name, in the folder or above it. */
  nearest(folder: string, name: string): string | undefined {
    const path = posix.join(folder, name);
    if (this.project.has(path)) return path;
    return folder === "." ? undefined : this.nearest(posix.dirname(folder), name);
  }

  private subpathImport(from: string, specifier: string): string[] {
    const manifest = specifier.startsWith("#") ? this.nearest(posix.dirname(from), "package.json") : undefined;
    if (!manifest) return [];
    const { imports = {} } = this.project.json<{ imports?: Record<string, string | Record<string, string>> }>(manifest);
    return Object.entries(imports).flatMap(([pattern, target]) => {
      const [before = "", after] = pattern.split("*");
      if (after === undefined ? specifier !== pattern : !specifier.startsWith(before) || !specifier.endsWith(after)) return [];
      const middle = specifier.slice(before.length, specifier.length - (after?.length ?? 0));
      const targets = typeof target === "string" ? [target] : Object.values(target).map(String);
      return targets.map((path) => posix.join(posix.dirname(manifest), path.replace("*", middle)));
    });
  }

  /** Where the `paths` and `baseUrl` of the nearest file of this name lead. */
  private configured(from: string, specifier: string, name: string): string[] {
    const config = this.nearest(posix.dirname(from), name);
    if (!config) return [];
    const { root } = this.project;
    if (!this.matchers.has(config)) {
      const matchers = this.withBases(config).map((path) => createPathsMatcher({ path: join(root, path), config: this.tsconfig(path) }));
      this.matchers.set(config, matchers.find(Boolean) ?? null);
    }
    return (this.matchers.get(config)?.(specifier) ?? []).map((path) => relative(root, path).replaceAll(sep, "/"));
  }

  /** A tsconfig and the app's own files that it extends. They are read one by one when the last extends a package. */
  private withBases(config: string): string[] {
    const paths = new Set([config]);
    for (const path of paths) {
      const { extends: base } = (parseJsonc(this.project.text(path)) ?? {}) as { extends?: unknown };
      const file = typeof base === "string" && isRelative(base) && this.file(posix.join(posix.dirname(path), base));
      if (file) paths.add(file);
    }
    return [...paths];
  }

  tsconfig(path: string): ReturnType<typeof parseTsconfig> {
    try {
      return parseTsconfig(join(this.project.root, path));
    } catch {
      // It extends a package that is not installed. Such bases set no paths, so the file's own options are enough.
      return parseJsonc(this.project.text(path)) ?? {};
    }
  }
}

/** "@scope/name" for "@scope/name/sub", or undefined for a relative path or a built-in module. */
export function packageOf(specifier: string): string | undefined {
  if (isBuiltin(specifier)) return undefined;
  return specifier.match(/^(@[\w.-]+\/)?\w[\w.-]*/)?.[0];
}
