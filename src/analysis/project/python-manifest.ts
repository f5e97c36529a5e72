import { needsLazyAnnotations } from "./lazy-annotations";
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import { UserError } from "../../errors";
import { moduleUses } from "../languages/imports";
import { lineOf, type Manifest, type Requirement } from "./manifest";
import { checkManifest } from "./manifest-shapes";
import { boundsFor, hidesStandardLibrary, installable, needsOldestPython } from "./old-packages";
import type { Project } from "./project";
import { BROUGHT_ALONG, distributionOf, importNamesOf, isWellKnown, loadedBy, normalise, STANDARD_LIBRARY, TOOLS } from "./python-packages";

type Table = Record<string, string | { version?: string; extras?: string[]; git?: string }>;
interface Toml {
  project?: { name?: string; "requires-python"?: string; dependencies?: string[]; "optional-dependencies"?: Record<string, string[]> };
  "dependency-groups"?: Record<string, unknown[]>;
  tool?: { poetry?: { name?: string; dependencies?: Table; group?: Record<string, { dependencies?: Table }> } };
  package?: { name: string; version?: string; dependencies?: { name: string }[] | Table }[];
  packages?: Table;
  "dev-packages"?: Table;
  requires?: { python_version?: string };
}

const PRODUCTION_FILES = ["requirements/prod.txt", "requirements/production.txt", "requirements/base.txt", "requirements/common.txt"];
const DEVELOPMENT_FILES = [
  "requirements-dev.txt",
  "requirements_dev.txt",
  "dev-requirements.txt",
  "requirements-test.txt",
  "requirements/dev.txt",
];

function toml(project: Project, path: string): Toml {
  const text = path.endsWith(".lock") ? project.lockFile(path)?.text : project.has(path) ? project.text(path) : undefined;
  let data: Toml;
  try {
    data = parseToml(text ?? "") as Toml;
  } catch (error) {
    const { message, line = 1 } = error as Error & { line?: number };
    throw new UserError(message.split("\n")[0]!, "Fix it and run samshift again.", { file: path, line });
  }
  return checkManifest(path, text ?? "", data);
}

function requirement(project: Project, file: string, spec: string): Requirement[] {
  const name = spec.match(/#egg=([\w.-]+)/)?.[1] ?? spec.match(/^[A-Za-z0-9][\w.-]*(?=\s*($|[[<>=!~;@(]))/)?.[0];
  return name ? [{ name: normalise(name), spec, file, line: lineOf(project.text(file), name) }] : [];
}

function requirementsFile(project: Project, path: string, seen = new Set<string>()): Requirement[] {
  if (!project.has(path) || seen.has(path)) return [];
  // `pip freeze > requirements.txt` writes UTF-16 in Windows PowerShell, and pip reads that.
  const text = project.text(path).includes("\0")
    ? new TextDecoder("utf-16le").decode(readFileSync(join(project.root, path)))
    : project.text(path);
  return text
    .replace(/\\\r?\n/g, " ")
    .split(/[\r\n]/)
    .flatMap((line) => {
      const spec = line.replace(/(^|\s)#.*|\s--hash=\S+/g, "").trim();
      const included = spec.match(/^(?:-r|--requirement)\s*(\S+)/)?.[1];
      return included
        ? requirementsFile(project, posix.join(posix.dirname(path), included), seen.add(path))
        : requirement(project, path, spec.replace(/^-e\s+/, ""));
    });
}

/** Poetry's `^1.2` and `~1.2` in pip's words. */
function pipRange(range: string): string {
  const [, operator, version] = range.match(/^([\^~]?)(\d[\d.]*)$/) ?? [];
  if (!version) return range === "*" ? "" : range;
  if (!operator) return `==${version}`;
  const parts = version.split(".").map(Number);
  const fixed = operator === "~" ? Math.min(1, parts.length - 1) : Math.max(parts.findIndex(Boolean), 0);
  return `>=${version},<${[...parts.slice(0, fixed), parts[fixed]! + 1].join(".")}`;
}

function fromTable(project: Project, file: string, table: Table = {}): Requirement[] {
  return Object.entries(table).flatMap(([name, item]) => {
    const { version = "*", extras, git } = typeof item === "string" ? { version: item, extras: undefined, git: undefined } : item;
    return name === "python"
      ? []
      : requirement(project, file, `${name}${extras ? `[${extras.join(",")}]` : ""}${git ? ` @ git+${git}` : pipRange(version)}`);
  });
}

function pinsOf(project: Project): Map<string, string> {
  const pipenv = project.has("Pipfile.lock")
    ? project.json<{ default?: Record<string, { version?: string }> }>("Pipfile.lock").default
    : {};
  const locked = [
    ...["uv.lock", "poetry.lock", "pdm.lock"].flatMap((path) => toml(project, path).package ?? []),
    ...Object.entries(pipenv ?? {}).map(([name, { version }]) => ({ name, version: version?.replace("==", "") })),
  ];
  // A lock may hold several versions of a package, one for each Python.
  const single = locked.filter(({ name }) => new Set(locked.flatMap((other) => (other.name === name ? [other.version] : []))).size === 1);
  return new Map(single.flatMap(({ name, version }) => (version ? [[normalise(name), version]] : [])));
}

function declared(project: Project, imported: Set<string>): { production: Requirement[]; development: Requirement[] } {
  const [pyproject, pipfile] = [toml(project, "pyproject.toml"), toml(project, "Pipfile")];
  const poetry = pyproject.tool?.poetry;
  const listed = (specs: unknown[] = []): Requirement[] =>
    specs.flatMap((spec) => (typeof spec === "string" ? requirement(project, "pyproject.toml", spec) : []));
  const setup = project.has("setup.py")
    ? (project.text("setup.py").match(/install_requires\s*=\s*\[((?:[^\]"']|"[^"]*"|'[^']*')*)/)?.[1] ?? "")
    : "";
  const config = project.has("setup.cfg") ? project.text("setup.cfg").match(/^install_requires *=(.*(\n[ \t].*)*)/m)?.[1] : undefined;
  const sources = [
    requirementsFile(project, "requirements.txt"),
    listed(pyproject.project?.dependencies),
    fromTable(project, "pyproject.toml", poetry?.dependencies),
    fromTable(project, "Pipfile", pipfile.packages),
    ...PRODUCTION_FILES.map((path) => requirementsFile(project, path)),
    [...setup.matchAll(/["']([^"']+)["']/g)].flatMap(([, spec]) => requirement(project, "setup.py", spec!)),
    (config ?? "").split("\n").flatMap((spec) => requirement(project, "setup.cfg", spec.trim())),
  ];
  const development = [
    ...DEVELOPMENT_FILES.flatMap((path) => requirementsFile(project, path)),
    ...Object.values({ ...pyproject["dependency-groups"], ...pyproject.project?.["optional-dependencies"] }).flatMap(listed),
    ...Object.values(poetry?.group ?? {}).flatMap((group) => fromTable(project, "pyproject.toml", group.dependencies)),
    ...fromTable(project, "Pipfile", pipfile["dev-packages"]),
  ];
  // An app may keep a stale list beside the real one, which is the one that covers more of its imports.
  const coverage = (list: Requirement[]): number =>
    list.filter(({ name }) => importNamesOf(name).some((each) => imported.has(each))).length;
  const bestOf = (lists: Requirement[][]): Requirement[] | undefined =>
    lists.filter((list) => list.length > 0).sort((a, b) => coverage(b) - coverage(a))[0];
  const elsewhere = project.files.filter((path) => /requirements.*\.(txt|in)$/i.test(path) && !/dev|test|doc|lint/i.test(path));
  const production = bestOf(sources) ?? bestOf(elsewhere.map((path) => requirementsFile(project, path))) ?? [];
  // What only another list has is taken if the app imports it.
  return { production, development: [...sources.flat(), ...development] };
}

function versionOf(project: Project): string | undefined {
  const written = (path: string, pattern: RegExp): string | undefined =>
    project.has(path) ? project.text(path).match(pattern)?.[1] : undefined;
  const pyproject = toml(project, "pyproject.toml");
  const poetry = pyproject.tool?.poetry?.dependencies?.python;
  return (
    written(".python-version", /^(3\.\d+)/m) ??
    written("runtime.txt", /(3\.\d+)/) ??
    written("Dockerfile", /^FROM\s.*python:?(3\.\d+)/im) ??
    toml(project, "Pipfile").requires?.python_version ??
    pyproject.project?.["requires-python"] ??
    (typeof poetry === "string" ? poetry : undefined)
  );
}

/** The texts of the files that may configure `logging`. */
export const loggingFiles = (project: Project): string[] =>
  project.files.filter((path) => /log[^/]*\.(ini|conf|cfg|ya?ml|json|toml)$/i.test(path)).map((path) => project.text(path));

/** Logging's settings load formatters and handlers by their dotted names. */
const modulesNamedIn = (texts: string[]): Set<string> =>
  new Set(texts.flatMap((text) => Array.from(text.matchAll(/(?:class|\(\))["']?\s*[:=]\s*["']?(\w+)\./g), ([, name]) => name!)));

const binaryPsycopg = (spec: string): string => `psycopg2-binary${spec.match(/==2\.9\.\d\d/)?.[0] ?? ">=2.9.10,<3"}`;

/** With `loadsUnknown`, the app imports modules whose names are computed, so it may need any requirement. */
export function pythonManifest(project: Project, files: Set<string>, loadsUnknown: boolean): Manifest {
  const sources = [...files].map((path) => project.source(path));
  const uses = sources.flatMap((file) =>
    moduleUses(file).flatMap(({ source, start, isOptional }) => {
      const name = source.split(".")[0]!;
      return !name || project.python.isOwn(source)
        ? []
        : [{ name: name.toLowerCase(), file: file.path, line: file.lineAt(start), isOptional }];
    }),
  );
  const imported = new Set(uses.map(({ name }) => name));
  const pins = pinsOf(project);
  const pinned = (item: Requirement): Requirement => {
    const pin = item.spec.includes("://") ? undefined : pins.get(item.name);
    const spec = pin ? item.spec.replace(/^([\w.-]+(?:\s*\[.*?\])?)[^;]*/, `$1==${pin}`) : item.spec;
    // psycopg2 compiles against the machine that installs it. The same code has wheels for every current Python from 2.9.10.
    return { ...item, spec: item.name === "psycopg2" || item.name === "psycopg2-binary" ? binaryPsycopg(spec) : spec };
  };
  const { production, development } = declared(project, imported);
  const all = [
    ...new Map(
      [...development, ...production].filter((item) => !hidesStandardLibrary(item)).map((item) => [item.name, pinned(item)]),
    ).values(),
  ].sort((a, b) => (a.name < b.name ? -1 : 1));
  const isProduction = ({ name }: Requirement): boolean => production.some((item) => item.name === name);

  const provided = new Set(all.flatMap(({ name }) => importNamesOf(name)));
  const unmatched = uses.filter(
    ({ name }) =>
      !provided.has(name) &&
      !STANDARD_LIBRARY.has(name) &&
      !project.python.isOwn(name) &&
      !(production.length > 0 && BROUGHT_ALONG.has(name)),
  );
  const loaded = new Set([...imported].flatMap(loadedBy));
  const required = new Set(uses.flatMap(({ name, isOptional }) => (isOptional ? [] : [name])));
  // An import that no requirement is known to provide may come from any of them.
  const keepsAll = loadsUnknown || unmatched.some(({ isOptional }) => !isOptional);
  // So may a package that is not known here load any other one, if it finds it installed.
  const mayLoadOthers = [...imported].some((name) => !STANDARD_LIBRARY.has(name) && !isWellKnown(name));
  const named = modulesNamedIn([...sources.map(({ text }) => text), ...loggingFiles(project)]);
  const isUsed = (item: Requirement): boolean =>
    isProduction(item)
      ? ((keepsAll || mayLoadOthers) && !TOOLS.test(item.name)) ||
        loaded.has(item.name) ||
        (!TOOLS.test(item.name) && importNamesOf(item.name).some((name) => named.has(name))) ||
        importNamesOf(item.name).some((name) => imported.has(name))
      : importNamesOf(item.name).some((name) => required.has(name));
  const pyproject = toml(project, "pyproject.toml");
  const name = pyproject.project?.name ?? pyproject.tool?.poetry?.name;
  // pip would install a published copy of the app for these.
  const dependents = (toml(project, "uv.lock").package ?? []).filter(
    ({ dependencies }) => Array.isArray(dependencies) && dependencies.some((other) => other.name === normalise(name ?? "")),
  );
  const plugIns = all.filter((item) => isProduction(item) && dependents.some((other) => other.name === item.name));
  const used = all.filter((item) => isUsed(item) && !plugIns.includes(item));
  const guessed = [
    ...new Map(
      unmatched
        .filter(({ isOptional }) => !isOptional)
        .map(({ name, file, line }) => [name, { name: distributionOf(name), spec: distributionOf(name), file, line }]),
    ).values(),
  ];
  const rest = all.filter((item) => !isUsed(item));
  const version = versionOf(project);
  const constraints = new Map([...pins].map(([name, version]) => [name, `${name}==${version}`]));
  for (const item of rest)
    if (isProduction(item) && /[<>=~]/.test(item.spec) && !item.spec.includes("://"))
      constraints.set(item.name, item.spec.replace(/\[.*?\]/, ""));
  for (const known of [...used.map((item) => item.name), normalise(name ?? "")]) constraints.delete(known);

  for (const [each, bound] of boundsFor([...used, ...rest.filter(isProduction)], sources))
    if (!pins.has(each)) constraints.set(each, bound);
  const bounded = [...constraints].map(([each, spec]) => ({ name: each, spec }));
  const isOld = [...used, ...bounded].some(needsOldestPython);
  const raised = used.map((item) => ({ ...item, to: installable(item) })).filter(({ spec, to }) => to !== spec);

  return {
    name,
    runtimeVersion:
      isOld && (!version || !/^\D*3\.1[2-9]/.test(version))
        ? "3.11"
        : !/^\d/.test(version ?? "") && sources.some(needsLazyAnnotations)
          ? "3.14"
          : version,
    raised,
    // An app that lists nothing gets the packages that it imports, and any other gets the well-known ones that its list leaves out.
    used: [
      ...used.map((item) => ({ ...item, spec: installable(item) })),
      ...guessed.filter(({ name: each }) => production.length === 0 || importNamesOf(each).some(isWellKnown)),
    ],
    development: rest,
    plugIns,
    // A raised package may need newer types than the lock has.
    constraints: bounded
      .filter((item) => raised.length === 0 || item.name !== "typing-extensions")
      .map(installable)
      .sort(),
    undeclared:
      production.length > 0 ? [] : guessed.slice(0, 1).map((item) => ({ ...item, name: guessed.map(({ name: each }) => each).join(", ") })),
  };
}
