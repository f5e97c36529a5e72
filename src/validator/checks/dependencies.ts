import type { Project } from "../../analysis/project/project";
import { posix } from "node:path";
import { languageOf } from "../../analysis/languages/parse";
import { isTestFile } from "../../analysis/project/files";
import { loggingFiles } from "../../analysis/project/python-manifest";
import { BROUGHT_ALONG, importNamesOf, loadedBy } from "../../analysis/project/python-packages";
import { asFields } from "../../sam/values";
import { groupBy } from "../../collections";
import { type Check, type Context, error, fixOf, listOf, type Problem, warning } from "../check";
import type { FunctionCode } from "../code/function-code";
import { dependenciesIn, foldersAbove, jsonSource, provides, readJson, requirementsIn } from "../code/manifests";
import { isBundled, manifestFolders, type Unmet, unmetImports } from "../code/unmet";
import { BOM, type Files, isInside, lineEndingOf } from "../files";
import type { Fix } from "../finding";

/** Only these are added by name: to guess a distribution from an import could install a stranger's package. */
const DISTRIBUTIONS =
  `APScheduler aws-lambda-powertools aws-xray-sdk bcrypt beautifulsoup4 cryptography fastapi Flask flask-cors httpx mangum numpy
  pandas Pillow pydantic pydantic-settings PyJWT pymongo python-dotenv PyYAML redis requests SQLAlchemy uvicorn`.split(/\s+/);
/** Used by the build, or loaded by name by another package. */
const NEVER_IMPORTED =
  /^(esbuild|typescript|tslib|@types\/.*|pg(-.*)?|mysql2?|mariadb|(better-)?sqlite3|tedious|mongodb|prisma|reflect-metadata|js-yaml|json5|aws-crt|@aws-sdk\/signature.*|source-map-support|boto3|botocore|setuptools|wheel|tzdata)$/;

export const dependencies: Check = {
  id: "dependencies",
  *run(context) {
    yield* missing(context);
    yield* unreachable(context);
    const owners = context.code.flatMap((code) => {
      const own = code.bundle ? foldersAbove(code.folder) : [code.folder];
      const name = code.isPython ? "requirements.txt" : "package.json";
      const paths = [...own, ...code.layers.filter(({ isBuilt }) => isBuilt).map(({ folder }) => folder)].map((folder) =>
        posix.join(folder, name),
      );
      return paths.filter((path) => context.files.isFile(path)).map((path) => ({ path, code }));
    });
    for (const [path, group] of groupBy(owners, (owner) => owner.path)) {
      const users = group.map(({ code }) => code);
      if (path.endsWith(".json")) yield* invalidJson(context.files, path);
      const isFollowed = users.every(
        ({ handler, failure, imports }) => handler.file && !failure && imports.every((each) => each.package ?? each.targets.length > 0),
      );
      if (isFollowed) yield* path.endsWith(".json") ? unusedPackages(context, path, users) : unusedRequirements(context, path, users);
    }
  },
};

/** The folders that `prisma generate` writes, which the build runs. */
const prismaOutputs = (project: Project): string[] =>
  project.files.flatMap((path) => {
    const outputs = path.endsWith(".prisma") ? project.text(path).matchAll(/^\s*output\s*=\s*"(.+?)"/gm) : [];
    return Array.from(outputs, ([, folder]) => posix.join(posix.dirname(path), folder!));
  });

function* missing(context: Context): Iterable<Problem> {
  const { files } = context;
  const unmet = unmetImports(context).filter(({ cause }) => !cause);
  const subjectOf = (each: Unmet): string =>
    `${each.wanted.package ? manifestFor(files, each) : each.wanted.file.path}:${each.wanted.package ?? each.wanted.use.source}`;
  for (const [subject, group] of groupBy(unmet, subjectOf)) {
    const first = group.find(({ wanted }) => !wanted.isGuarded) ?? group[0];
    const { code, wanted, supply } = first;
    const { file, use, package: name } = wanted;
    const at = files.inCode(file.path, use);
    const who = listOf(group.map((each) => each.code.fn.id));
    const isFatal = !wanted.isGuarded || (code.generated !== undefined && !code.isPython && !/\btry\b/.test(file.text));
    const outcome = isBundled(code, wanted) ? `${who} would fail to build` : `${who} would fail to load it`;
    if (!name) {
      const base = posix.join(posix.dirname(file.path), use.source);
      // The analysis leaves out what .gitignore names, and follows no folder's package.json.
      const isOnDisk = !code.isPython && ["", ".js", ".ts", ".d.ts", ".node"].some((ending) => files.exists(base + ending));
      if (!isOnDisk && !prismaOutputs(code.project).some((folder) => isInside(folder, base)))
        yield (isFatal ? error : warning)(subject, at, `There is no module ${use.source}, so ${outcome}.`);
      continue;
    }
    const manifest = manifestFor(files, first);
    const isAlteringPath =
      code.isPython && [...code.files].some((path) => code.project.text(path).includes("sys.path.") && !code.generated);
    const fix = code.isPython ? addRequirement(files, manifest, name) : addPackage(context, manifest, name, code);
    if (supply === "no" && isFatal && !isAlteringPath) yield error(subject, at, `${manifest} does not list ${name}, so ${outcome}.`, fix);
    else if (!wanted.isGuarded)
      yield warning(subject, at, `${manifest} does not list ${name}, so ${who} can load it only if something else brings it along.`, fix);
  }
}

/** The file in which a missing package belongs. */
function manifestFor(files: Files, { code, wanted }: Unmet): string {
  const name = code.isPython ? "requirements.txt" : "package.json";
  const layers = isBundled(code, wanted) ? [] : code.layers.filter(({ isBuilt }) => isBuilt).map(({ folder }) => folder);
  const own = isBundled(code, wanted) ? foldersAbove(code.folder) : manifestFolders(code, wanted);
  const folders = [...layers.filter((folder) => isInside(folder, wanted.file.path)), ...own, ...layers];
  return folders.map((folder) => posix.join(folder, name)).find((path) => files.isFile(path)) ?? posix.join(code.folder, name);
}

function addRequirement(files: Files, file: string, imported: string): Fix | undefined {
  const name = DISTRIBUTIONS.find((each) => provides({ name: each }, imported));
  const text = files.text(file) ?? "";
  const newline = lineEndingOf(text);
  const line = `${/(^|\n)$/.test(text.replace(BOM, "")) ? "" : newline}${name}${newline}`;
  return name ? fixOf(`Add ${name} to ${file}`, { file, start: text.length, end: text.length, text: line }) : undefined;
}

/** Only at a version that the project already names, and never so that the lock file would disagree. */
function addPackage({ files }: Context, file: string, name: string, { project }: FunctionCode): Fix | undefined {
  const folder = posix.dirname(file);
  const own = readJson(files, file);
  const lock = readJson(files, posix.join(folder, "package-lock.json")).packages;
  const ranges = project.files
    .filter((path) => posix.basename(path) === "package.json")
    .flatMap((path) => dependenciesIn(readJson(files, path))[name] ?? []);
  const sibling = name.startsWith("@aws-sdk/")
    ? Object.entries(dependenciesIn(own)).find(([other]) => other.startsWith("@aws-sdk/client-"))?.[1]
    : undefined;
  const locked = asFields(asFields(lock)[`node_modules/${name}`]);
  const installed = readJson(files, posix.join(folder, "node_modules", name, "package.json")).version;
  const development = asFields(own.devDependencies)[name];
  const version = lock ? !locked.dev && locked.version : (development ?? ranges[0] ?? installed ?? sibling);
  if (typeof version !== "string" || Object.keys(own).length === 0) return undefined;
  const source = jsonSource(files, file);
  return fixOf(
    `Add ${name} to ${file}`,
    source.set(["dependencies", name], version),
    ...(development ? source.remove(["devDependencies"], [name]) : []),
  );
}

/** Without a bundler, only the function's own folder and its layers are deployed. */
function* unreachable({ files, code: all }: Context): Iterable<Problem> {
  for (const { fn, imports, folder, layers } of all.filter(({ isPython, bundle }) => !isPython && !bundle)) {
    const homes = [folder, ...layers.map((layer) => layer.folder)];
    const homeOf = (path: string): string | undefined => homes.find((home) => isInside(home, path));
    for (const { file, use, targets, isGuarded } of imports) {
      const home = homeOf(file.path);
      if (!home || isGuarded || !use.source.startsWith(".") || targets.every((target) => isInside(home, target))) continue;
      yield error(
        `${file.path}:${use.source}`,
        files.inCode(file.path, use),
        `${use.source} is outside ${home}, so it is not deployed with ${fn.id}.`,
      );
    }
  }
}

function* invalidJson(files: Files, file: string): Iterable<Problem> {
  try {
    JSON.parse(files.text(file)!.replace(BOM, ""));
  } catch {
    yield error(file, { file, start: 0, end: 1 }, `${file} is not valid JSON, so the build would fail.`);
  }
}

/** The text of the code that a dependency file serves, whether or not a handler was seen to load it. */
function textsFor(path: string, users: FunctionCode[]): string[] {
  const [{ project }] = users as [FunctionCode];
  const near = project.codeFiles().filter((file) => isInside(posix.dirname(path), file) && !isTestFile(file));
  return [...new Set([...near, ...users.flatMap((code) => [...code.files].filter(languageOf))])].map((file) => project.text(file));
}

function* unusedPackages({ files }: Context, path: string, users: FunctionCode[]): Iterable<Problem> {
  const manifest = readJson(files, path);
  const imported = [...new Set(users.flatMap(({ imports }) => imports.flatMap((each) => each.package ?? [])))];
  const locked = asFields(readJson(files, posix.join(posix.dirname(path), "package-lock.json")).packages);
  const isPeer = (name: string): boolean =>
    imported.some(
      (other) =>
        name in asFields(asFields(locked[`node_modules/${other}`]).peerDependencies) ||
        other.split(/[/-]/).includes(name) ||
        (other.startsWith("@") && name.startsWith(other.split("/")[0]!) && (!name.startsWith("@aws-sdk/") || other.includes("/lib-"))),
    );
  const idle = Object.keys(asFields(manifest.dependencies)).filter(
    (name) => !imported.includes(name) && !NEVER_IMPORTED.test(name) && !isPeer(name),
  );
  const texts = idle.length > 0 ? [...textsFor(path, users), JSON.stringify(manifest.scripts ?? {})] : [];
  for (const name of idle.filter((each) => !texts.some((text) => text.includes(each)))) {
    const source = jsonSource(files, path);
    const fix = fixOf(`Remove ${name}`, ...source.remove(["dependencies"], [name]));
    yield warning(`${path}:${name}`, source.atKey(["dependencies", name]), `No code uses ${name}, so it only makes the build larger.`, fix);
  }
}

function* unusedRequirements({ files }: Context, path: string, users: FunctionCode[]): Iterable<Problem> {
  const requirements = requirementsIn(files, path) ?? [];
  const imported = [...new Set(users.flatMap(({ imports }) => imports.flatMap((each) => each.package?.toLowerCase() ?? [])))];
  const extras = imported.flatMap(loadedBy);
  const idle = requirements.filter(
    (each) => !imported.some((name) => provides(each, name)) && !extras.includes(each.name) && !NEVER_IMPORTED.test(each.name),
  );
  const isUnexplained = imported.some(
    (name) => !BROUGHT_ALONG.has(name) && !NEVER_IMPORTED.test(name) && !requirements.some((each) => provides(each, name)),
  );
  // A frozen list pins what other packages need.
  const isFrozen = idle.some((each) => [...BROUGHT_ALONG].some((name) => provides(each, name)));
  if (idle.length === 0 || isUnexplained || isFrozen) return;
  const words = new Set(
    [...textsFor(path, users), ...loggingFiles(users[0]!.project)].flatMap((text) => text.toLowerCase().match(/\w+/g) ?? []),
  );
  for (const each of idle.filter((one) => !importNamesOf(one.name).some((name) => words.has(name)))) {
    const { name, at } = each;
    const rest = files
      .text(at.file)!
      .slice(at.end)
      .match(/^[ \t]*(\r?\n|$)/)?.[0];
    const isPlain = rest !== undefined && !files.text(at.file)!.slice(at.start, at.end).endsWith("\\");
    const fix = isPlain ? fixOf(`Remove ${name}`, { ...at, end: at.end + rest.length, text: "" }) : undefined;
    yield warning(`${path}:${name}`, at, `No code imports ${name}, so it only makes the package larger.`, fix);
  }
}
