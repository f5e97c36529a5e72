/** package.json, tsconfig.json and the rest of what makes the output a Node.js project. */
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import type { Analysis } from "../analysis/analysis";
import { isCompiledToRequire } from "../analysis/project/late-imports";
import { isTestFile } from "../analysis/project/files";
import { languageOf } from "../analysis/languages/parse";
import { isTypeScript } from "../analysis/languages/syntax";
import type { Requirement } from "../analysis/project/manifest";
import { lockedPackages, packageJsonOf } from "../analysis/project/node-manifest";
import { assetPath } from "../assets";
import { compareText } from "../compare";
import { isEsModule } from "../slicing/units";
import { json } from "../text";
import { appLoader, handlerFileName, partImports, partNames } from "./handlers";
import type { NodePackaging } from "./node-packaging";
import { transitivePins } from "./node-lock";
import { prismaOf } from "./prisma";
import { type Files, NODE_RUNTIME, SHARED, type Sources, styleOf } from "./sources";

export const PACKAGES_LAYER = "layers/packages";
/** `sam build` bundles with esbuild, the runtime signs its hand-overs with aws4fetch, and `npm start` runs TypeScript with tsx. */
const TOOLS = { esbuild: "0.28.2", aws4fetch: "1.0.20", "aws-jwt-verify": "5.2.1", tsx: "4.23.18" };
const LIFECYCLE = /^(pre|post)?(install|prepare|publish|pack|start)$/;

const versions = (items: Pick<Requirement, "name" | "spec">[]): Record<string, string> =>
  Object.fromEntries(items.toSorted((a, b) => compareText(a.name, b.name)).map(({ name, spec }) => [name, spec]));

export function runtimeFiles(from: string, to: string): Files {
  return new Map(
    readdirSync(assetPath("runtime", from))
      .filter((name) => name.includes("."))
      .map((name) => [`${to}/${name}`, readFileSync(assetPath("runtime", from, name), "utf8")]),
  );
}

export function nodeProject(sources: Sources, packaging: NodePackaging): Files {
  const { analysis, choices } = sources.plan;
  const { project, manifest, entry } = analysis;
  const { dependencies, devDependencies, optionalDependencies, overrides, engines, ...own } = packageJsonOf(project);

  const style = styleOf(sources.plan, project.source(entry.file));
  const local = handlerFileName(sources).replace("handler", "local");
  const tool = (name: keyof typeof TOOLS): Pick<Requirement, "name" | "spec"> => ({ name, spec: TOOLS[name] });
  const scripts = Object.keys(own.scripts ?? {}).filter((name) => !LIFECYCLE.test(name) && /^[\w:.-]+$/.test(name));
  const needsTsx = [...analysis.files].some(isTypeScript);
  const isChecked = style.isTypeScript && project.has("tsconfig.json");

  const files = new Map([...runtimeFiles("node", NODE_RUNTIME), ...runtimeFiles("node-scripts", "scripts")]);
  const { scheme } = sources.plan.signIn;
  // They need aws-jwt-verify.
  if (!scheme) for (const name of ["cognito.js", "cognito.d.ts"]) files.delete(`${NODE_RUNTIME}/${name}`);
  files.set(`${SHARED}/package.json`, json(own));
  files.set(
    "package.json",
    json({
      name: choices.name,
      private: true,
      type: own.type,
      // For the app's scripts and tests. module-alias reads the package.json beside node_modules.
      _moduleAliases:
        own._moduleAliases &&
        Object.fromEntries(Object.entries(own._moduleAliases).map(([name, path]) => [name, posix.join(SHARED, String(path))])),
      scripts: {
        ...Object.fromEntries(scripts.map((name) => [name, `npm --prefix ${SHARED} run ${name} --`])),
        start: `${needsTsx ? "tsx" : "node"} ${local}`,
        ...(isChecked && { typecheck: "tsc" }),
      },
      dependencies: versions([
        ...(scheme ? [tool("aws-jwt-verify")] : []),
        tool("aws4fetch"),
        tool("esbuild"),
        ...packaging.bundled,
        ...packaging.layered,
      ]),
      devDependencies: versions([
        ...(needsTsx ? [tool("tsx")] : []),
        ...manifest.development.filter(({ name }) => name !== "esbuild"),
        ...packaging.replaced,
      ]),
      overrides: overridesFor(sources, packaging.bundled, [...manifest.used, ...manifest.development]),
    }),
  );
  if (packaging.layered.length > 0) for (const [path, content] of packagesLayer(sources, packaging)) files.set(path, content);
  // Yarn and pnpm install in spite of a conflict between peers, and so did npm before version 7.
  if (!("" in lockedPackages(project)) && ["yarn.lock", "pnpm-lock.yaml", "package-lock.json"].some((name) => project.lockFile(name)))
    files.set(".npmrc", "legacy-peer-deps=true\n");
  if (isChecked) files.set("tsconfig.json", rootTsconfig(sources));
  return new Map([...files, ...localEntry(sources, local)]);
}

/** The app's own overrides, over the lock's versions of what the packages bring along. */
function overridesFor({ plan: { analysis } }: Sources, packages: Requirement[], listed: Pick<Requirement, "name">[]): object | undefined {
  const direct = new Set([...Object.keys(TOOLS), ...listed.map(({ name }) => name)]);
  const pins = transitivePins(
    analysis.project,
    packages.map(({ name }) => name),
    direct,
  );
  const all = { ...pins, ...(packageJsonOf(analysis.project).overrides as object | undefined) };
  return Object.keys(all).length > 0 ? all : undefined;
}

function packagesLayer(sources: Sources, { layered }: NodePackaging): Files {
  const { analysis, choices } = sources.plan;
  const client = layered.find(({ name }) => name === "@prisma/client");
  const prisma = client && prismaOf(analysis.project, PACKAGES_LAYER);
  const manifest = {
    name: `${choices.name}-packages`,
    version: "1.0.0",
    private: true,
    scripts: prisma && { prepack: prisma.prepack },
    dependencies: versions(layered),
    devDependencies: prisma && { prisma: client.spec },
    overrides: overridesFor(sources, layered, [...layered, { name: "prisma" }]),
  };
  return new Map([
    ...(prisma?.files ?? []),
    [`${PACKAGES_LAYER}/package.json`, json(manifest)],
    [
      `${PACKAGES_LAYER}/.npmrc`,
      "# Native packages are installed for Lambda, whatever this machine is.\nos=linux\ncpu=x64\nlibc=glibc\n# The same, for packages that download their binary.\nplatform=linux\narch=x64\ntarget_platform=linux\ntarget_arch=x64\ntarget_libc=glibc\n",
    ],
  ]);
}

/** tsc makes each module strict, and esbuild only a bundle whose tsconfig.json says so. */
function needsStrictMode({ project, files, entry }: Analysis): boolean {
  const { strict, alwaysStrict = strict } = project.node.tsconfig("tsconfig.json").compilerOptions ?? {};
  const isStrict = (path: string): boolean => isEsModule(project.source(path)) || /^\s*["']use strict/m.test(project.text(path));
  return !alwaysStrict && isCompiledToRequire(project, entry.file) && [...files].filter(languageOf).every(isStrict);
}

function rootTsconfig({ plan: { analysis } }: Sources): string {
  const { include, files } = analysis.project.node.tsconfig("tsconfig.json");
  const own =
    include?.length || files?.length ? [...(include ?? []), ...(files ?? [])] : include ? [analysis.entry.file, "**/*.d.ts"] : ["."];
  return json({
    extends: `./${SHARED}/tsconfig.json`,
    compilerOptions: {
      noEmit: true,
      rootDir: ".",
      composite: false,
      declaration: false,
      declarationMap: false,
      alwaysStrict: needsStrictMode(analysis) || undefined,
    },
    files: [`${SHARED}/${analysis.entry.file}`],
    include: ["functions", ...own.map((pattern) => posix.join(SHARED, pattern))],
  });
}

/** `npm start`, and the module that gives the whole app all its parts. */
function localEntry(sources: Sources, path: string): Files {
  const { analysis, slices } = sources.plan;
  const { project, entry } = analysis;
  const style = styleOf(sources.plan, project.source(entry.file));
  const parts = slices.parts.all;
  const allParts = posix.join(SHARED, posix.dirname(entry.file), path.replace("local", "all-parts"));
  const lines = (...items: string[]): string => `${items.join("\n")}\n`;
  const start = `${style.runtime}.runLocally(${appLoader(sources, path)})${style.semicolon}`;
  const files: Files = new Map([
    [
      path,
      lines(
        "// Runs the whole app in one process, as the monolith ran.",
        style.runtimeImport(path),
        ...(parts.length > 0 ? [style.importLine("", path, allParts)] : []),
        "",
        start,
      ),
    ],
  ]);
  if (parts.length === 0) return files;

  const provide = `${style.runtime}.provideParts(${partNames(parts)})${style.semicolon}`;
  files.set(
    allParts,
    lines(
      "// Outside Lambda, import this before the app.",
      style.runtimeImport(allParts),
      ...partImports(sources, parts, allParts),
      "",
      provide,
    ),
  );
  const roots = new Set(parts.map(({ file }) => file.path));
  const others = project
    .codeFiles()
    .filter(
      (other) =>
        !analysis.files.has(other) &&
        languageOf(other) === "javascript" &&
        (isTestFile(other) || /(^|\/)(scripts?|bin|seed\w*)\//.test(other)),
    );
  for (const other of others) {
    try {
      if (![...project.closure([other])].some((loaded) => roots.has(loaded))) continue;
      const line = styleOf(sources.plan, project.source(other)).importLine("", `${SHARED}/${other}`, allParts);
      files.set(
        `${SHARED}/${other}`,
        project.text(other).replace(/^(#!.*\n)?/, (shebang) => `${shebang}${line}\n`),
      );
    } catch {
      // A test or script that does not parse is copied as it is.
    }
  }
  return files;
}
