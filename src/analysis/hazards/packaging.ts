import { existsSync } from "node:fs";
import { join } from "node:path";
import { uniqueBy } from "../../collections";
import { moduleUses } from "../languages/imports";
import { lineOf } from "../project/manifest";
import { usesDroppedNames } from "../project/old-packages";
import { packageJsonOf } from "../project/node-manifest";
import type { Findings } from "../analysis";
import { blocker, type Found, handled } from "./found";

const NATIVE =
  /^(bcrypt|argon2(-cffi)?|sharp|canvas|(better-)?sqlite3|@node-rs\/.*|@napi-rs\/.*|@prisma\/client|re2|oracledb|psycopg.*|asyncpg|mysqlclient|cryptography|pillow|numpy|pandas|lxml|pwdlib|gevent|grpcio)$/;
/** These compile, or download a binary, for the machine that installs them. */
const BUILT_FOR_HOST: Record<string, string> = {
  mysqlclient: "Use PyMySQL, or build with `sam build --use-container`.",
  canvas: "Use @napi-rs/canvas, which ships a binary for Lambda.",
};
const TOO_LARGE = /^(torch|tensorflow|transformers|sentence-transformers|spacy|opencv-python|puppeteer|playwright|@tensorflow\/tfjs-node)$/;
const MAX_PACKAGE_BYTES = 200 * 1024 * 1024;

/** What the monolith's install or build made is not in the app's own files, and `sam build` does not make it. */
function buildSteps({ project }: Findings): Found[] {
  const steps =
    packageJsonOf(project)
      .scripts?.postinstall?.split("&&")
      .filter((step) => !/^\s*(npx )?(husky|prisma generate|tsc|npm run build)\b/.test(step)) ?? [];
  if (steps.length === 0) return [];
  const place = { file: "package.json", line: lineOf(project.text("package.json"), '"postinstall"') };
  return [
    blocker(
      "build-step",
      place,
      "The postinstall script changes packages or makes files, and `sam build` does not run it.",
      "Commit what it makes, or run it in the generated project before each build, and accept this.",
    ),
  ];
}

/** A Python module that is there, and that .gitignore keeps out of the project, perhaps for its secrets. */
function ignoredImports({ project, files }: Findings): Found[] {
  const { python, root } = project;
  const isIgnored = (path: string): boolean => !project.has(path) && existsSync(join(root, path));
  const ignoredFile = (name: string): string | undefined => (python.file(name) ? undefined : python.pathsFor(name).find(isIgnored));
  const uses = [...files]
    .filter((path) => path.endsWith(".py"))
    .flatMap((path) => moduleUses(project.source(path)).map((node) => ({ file: project.source(path), node })))
    .filter(({ node }) => !node.isGuarded);
  const found = uses.flatMap(({ file, node }) => {
    const module = python.absoluteName(file.path, node.source);
    const members = python.file(module)?.endsWith("__init__.py") || (!python.file(module) && python.isOwn(module)) ? node.names : [];
    const path = [module, ...members.map((name) => `${module}.${name}`)].map(ignoredFile).find(Boolean);
    return path ? [{ path, site: { file, node } }] : [];
  });
  return uniqueBy(found, ({ path }) => path).map(({ path, site }) =>
    blocker(
      "undeclared-dependency",
      site,
      `The app imports ${path}, which .gitignore names, so it is not packaged.`,
      "Move any secrets in it to settings, take it out of .gitignore, and migrate again.",
    ),
  );
}

/** `sam build` takes a folder of these names for a virtual environment, at any depth. */
const NOT_BUILT = /(^|\/)(env|ENV|venv)\/(?=.*\.py$)/;

function unbuiltFolders({ files }: Findings): Found[] {
  const folderOf = (path: string): string => path.slice(0, path.search(NOT_BUILT)) + NOT_BUILT.exec(path)![0];
  return uniqueBy(
    [...files].filter((path) => NOT_BUILT.test(path)),
    folderOf,
  ).map((file) =>
    blocker(
      "undeclared-dependency",
      { file, line: 1 },
      `The app imports code from ${folderOf(file)}, which sam build leaves out, as it does any folder of that name.`,
      "Rename the folder, and migrate again.",
    ),
  );
}

export function packaging(findings: Findings): Found[] {
  const { manifest, project } = findings;
  const totalBytes = project.files.reduce((sum, path) => sum + project.size(path), 0);
  const largest = totalBytes > MAX_PACKAGE_BYTES ? project.files.reduce((a, b) => (project.size(b) > project.size(a) ? b : a)) : undefined;
  return [
    ...manifest.used.flatMap((item) => {
      const what = `${item.name} has compiled code.`;
      if (TOO_LARGE.test(item.name))
        return [
          blocker(
            "package-size",
            item,
            `${item.name} does not fit in Lambda's 250 MB.`,
            "Deploy the functions that need it as container images, or leave their routes on the monolith.",
          ),
        ];
      if (Object.hasOwn(BUILT_FOR_HOST, item.name))
        return [
          blocker("native-dependency", item, `${what} It would be built for your machine, not for Lambda.`, BUILT_FOR_HOST[item.name]!),
        ];
      return NATIVE.test(item.name)
        ? [handled("native-dependency", item, what, "`sam build` installs its Linux x86-64 binary into a layer.")]
        : [];
    }),
    ...(largest
      ? [
          blocker(
            "package-size",
            { file: largest, line: 1 },
            `The app's files take ${Math.round(totalBytes / 2 ** 20)} MB, and Lambda allows 250 MB with dependencies.`,
            "Move large files to S3, or list them in .gitignore.",
          ),
        ]
      : []),
    ...manifest.used
      .filter(usesDroppedNames)
      .slice(0, 1)
      .map((item) =>
        handled(
          "runtime-version",
          item,
          `${item.spec} is older than every Python that Lambda supports.`,
          "The functions run on Python 3.11, and lambda_runtime/old_packages.py brings back names that it dropped. Run `samshift verify`, and plan an update.",
        ),
      ),
    ...manifest.raised.map((item) =>
      handled("runtime-version", item, `${item.spec} comes with no binary for Lambda, or no longer builds.`, `It is raised to ${item.to}.`),
    ),
    ...buildSteps(findings),
    ...ignoredImports(findings),
    ...unbuiltFolders(findings),
    ...manifest.undeclared.map((item) =>
      blocker(
        "undeclared-dependency",
        item,
        `The app imports ${item.name}, which is in no dependency list and is none of its files. Letter case and .gitignore count.`,
        "Add it to the app and migrate again.",
      ),
    ),
  ];
}
