/** Finds the file that starts the app, and follows its start-up. */
import { basename, posix } from "node:path";
import { UserError } from "../errors";
import { placeOf } from "./evaluate/facts";
import type { Machine } from "./evaluate/machine";
import { allArguments, BASE, entry as entryOf, optionsOf, type Value } from "./evaluate/values";
import type { WebApp } from "./frameworks/model";
import { type ModuleUse, moduleUses } from "./languages/imports";
import { languageOf } from "./languages/parse";
import { textOf } from "./languages/syntax";
import { createMachine, FRAMEWORKS } from "./libraries";
import { MADE_APP, Main, type MainBlock } from "./main-block";
import { nestedProjects, noEntry, SeveralApps } from "./project/app-folder";
import { isTestFile } from "./project/files";
import { packageJsonOf } from "./project/node-manifest";
import { isServerObject } from "./server-objects";
import { preloadsOf } from "./project/preloads";
import type { Project } from "./project/project";
import { sourcesOf } from "./project/resolve-node";

export interface Entry {
  file: string;
  /** In Python, the variable that holds the app, or a factory's name and `()`. */
  expression?: string;
  /** Python's `if __name__ == "__main__"` block, when it does more than start a server. */
  mainBlock?: MainBlock;
}

export interface Startup {
  machine: Machine;
  entry: Entry;
  app: WebApp;
  /** Python's `sys.path`, as this entry has it. */
  roots: string[];
  /** Starts it from the same entry on a new machine. */
  again(): Startup | undefined;
}

const MAX_CANDIDATES = 12;
const NOT_THE_APP = /(^|\/)(migrations|alembic|docs?|examples?|scripts?|tools|seed(er)?s?|dist|build)\/|celery|worker|\.config\./;
/** A front end in the same folder is never read, so its syntax cannot stop a migration. */
const STARTS_PAGE = /["'](react-dom(\/client)?|vue)["']/;
const MAKES_PYTHON_APP = /(Flask|FastAPI|\bOpenAPI)\w*\(|^class \w+\([\w.]*(Flask|FastAPI)\)/m;
const STARTS_PYTHON_SERVER = /uvicorn|hypercorn|waitress|serve_forever|app\w*(\(.*\))?\.run\(/;

/** A script that only calls a function which it imports. */
const IMPORTS_MAIN = /^from \S+ import .*\b((?:main|start|serve|run)\w*)\b[^]*__main__[^]*\b\1\(\)/m;

export function followStartup(project: Project, chosen?: string): Startup {
  const startup = findStartup(project, chosen);
  project.python.roots = startup.roots;
  const file = project.source(startup.entry.file);
  const own = basename(project.root);
  const leaves = ({ source }: ModuleUse): boolean =>
    source.startsWith(".")
      ? source.match(/^\.+/)![0].length >= file.path.split("/").length
      : project.has("__init__.py") && source.split(".")[0] === own && !project.python.isOwn(own);
  const use = file.language === "python" ? moduleUses(file).find((each) => !each.isOptional && leaves(each)) : undefined;
  if (use) throw new UserError(`This import needs ${own} to be a package.`, "Pass the folder above it.", placeOf({ file, node: use }));
  return startup;
}

function findStartup(project: Project, chosen?: string): Startup {
  if (chosen) {
    const [file = "", expression] = posix.normalize(chosen.replaceAll("\\", "/")).split(":");
    // A Python file may hold only a factory, which the app's own start command or the file itself then names.
    const others =
      expression || languageOf(file) !== "python"
        ? []
        : [...declaredEntries(project), ...likelyEntries(project)].filter((entry) => entry.file === file && entry.expression);
    for (const entry of project.has(file) && languageOf(file) ? [{ file, expression }, ...others] : []) {
      const startup = tryEntry(project, entry);
      if (startup) return startup;
    }
    const reason = project.has(file)
      ? `${file} does not start an Express, Flask or FastAPI app.`
      : `${file} is not a file in ${project.root}.`;
    throw new UserError(reason, "Give --entry the file that starts the server, relative to the app's folder.");
  }
  for (const entry of declaredEntries(project)) {
    const startup = tryEntry(project, entry);
    if (startup) return startup;
  }
  const found = likelyEntries(project).flatMap((entry) => tryEntry(project, entry) ?? []);
  const best = new Map<string, Startup>();
  for (const startup of found.filter(({ app }) => app.rules.length > 0 || found.every((other) => other.app.rules.length === 0))) {
    const key = `${startup.app.site.file.path}:${startup.app.site.node.start}`;
    if (!best.has(key) || completeness(startup) > completeness(best.get(key)!)) best.set(key, startup);
  }
  // An app that another entry mounts is part of that one.
  const all = [...best.values()];
  const outer = all.filter(
    ({ app }) => !all.some((other) => other.app.rules.length > app.rules.length && other.machine.modules.loaded.has(app.site.file.path)),
  );
  if (outer.length > 1) throw new SeveralApps(outer.map(({ entry }) => ({ folder: project.root, entry: entry.file })));
  const startup = outer[0] ?? listeningLater(project);
  if (!startup) throw noEntry(project);
  return startup;
}

/** Of the entries to one app, the best mounts the most rules, or else goes on to set the app up. */
const completeness = ({ app, entry }: Startup): number =>
  2 * app.rules.filter(({ isUnresolved }) => !isUnresolved).length + Number(entry.mainBlock?.main !== undefined);

/** The start command's app may listen on an event that is not followed. The runtime waits for that, wherever it happens. */
function listeningLater(project: Project): Startup | undefined {
  const entry = declaredEntries(project).find(({ file }) => languageOf(file) === "javascript");
  if (!entry) return undefined;
  const machine = createMachine(project);
  machine.modules.load(entry.file);
  const [app, another] = appsOf(machine).filter(({ rules }) => rules.length > 0);
  const again = (): Startup | undefined => listeningLater(project);
  return app && !another ? { machine, entry, app: { ...app, listens: app.site }, roots: project.python.roots, again } : undefined;
}

const appsOf = (machine: Machine): WebApp[] =>
  FRAMEWORKS.flatMap((framework) => framework.apps(machine)).sort((a, b) => b.rules.length - a.rules.length);

/** What the app's own start command names. */
function declaredEntries(project: Project): Entry[] {
  const { scripts = {}, main, bin } = packageJsonOf(project);
  const launchers = ["Procfile", "Dockerfile", ".flaskenv", "pyproject.toml", "app.yaml"].flatMap((path) =>
    project.has(path) ? [project.text(path)] : [],
  );
  const found = (file: RegExp, command: RegExp): string[] =>
    project.files.flatMap((path) => (file.test(path) ? (project.text(path).match(command) ?? []) : []));
  const nodePaths = [
    ...found(/^Procfile$/, /^web:.*/gm),
    scripts.start,
    ...found(/^(ecosystem|pm2|process(es)?)(\.\w+)*\.([cm]?js|json|ya?ml)$/, /\bscript["']?\s*:\s*\S+/g),
    ...found(/^Dockerfile$/, /^(CMD|ENTRYPOINT)\b.*/gm),
    scripts.serve,
    scripts.dev,
    main,
    ...Object.values(typeof bin === "string" ? [bin] : (bin ?? {})),
  ].flatMap((command) => command?.replaceAll("\\", "/").match(/[\w./-]+/g) ?? []);
  const nodeFiles = nodePaths.flatMap(
    (path) =>
      sourcesOf(path)
        .map((source) => project.node.file(source))
        .find(Boolean) ?? [],
  );
  // `main` often names the module that only exports the app, while another file connects and listens.
  const listens = (file: string): boolean =>
    languageOf(file) === "javascript" && [...project.closure([file])].some((path) => /\.listen\(/.test(project.text(path)));

  const pythonEntries = launchers.flatMap((text) =>
    [...text.matchAll(/(?:corn|waitress|entrypoint|FLASK_APP)\b.*?[\s"'=]([A-Za-z_][\w.]*):([A-Za-z_]\w*(?:\(\))?)/g)].flatMap(
      ([, module, expression]): Entry[] => {
        const path = module!.replaceAll(".", "/");
        const file = [`${path}.py`, `${path}/__init__.py`, `src/${path}.py`, `src/${path}/__init__.py`].find((candidate) =>
          project.has(candidate),
        );
        return file ? [{ file, expression }] : [];
      },
    ),
  );
  return [...[...new Set(nodeFiles)].filter(listens).map((file) => ({ file })), ...pythonEntries];
}

function likelyEntries(project: Project): Entry[] {
  const nested = nestedProjects(project).filter((folder) => !project.has(`${folder}/__init__.py`));
  const own = project.codeFiles().filter((path) => !isTestFile(path) && !nested.some((folder) => path.startsWith(`${folder}/`)));
  const files = own.filter((path) => !NOT_THE_APP.test(path)).sort((a, b) => a.split("/").length - b.split("/").length);
  const matching = (language: string, pattern: RegExp): string[] =>
    files.filter((path) => languageOf(path) === language && pattern.test(project.text(path)));

  const makers = matching("python", MAKES_PYTHON_APP);
  const functionsIn = (paths: string[], body: RegExp): { file: string; name: string; needsArguments: boolean }[] =>
    paths.flatMap((file) =>
      project.source(file).body.flatMap((statement) => {
        const node = statement.kind === "define" && statement.node.kind === "function" ? statement.node : undefined;
        if (!node || !body.test(textOf(project.source(file), { start: node.body[0]?.start ?? node.end, end: node.end }))) return [];
        return [{ file, name: node.name!, needsArguments: node.params.some((param) => !param.fallback && !param.rest) }];
      }),
    );
  const inner = functionsIn(makers, MAKES_PYTHON_APP);
  // The factory that Flask's command looks for may leave the making to another.
  const callsInner = new RegExp(`\\b(${inner.map(({ name }) => name).join("|")})\\(`);
  const wrappers = inner.length > 0 ? functionsIn(matching("python", /^def (create|make)_app\(/m), callsInner) : [];
  const factories = [...inner, ...wrappers.filter(({ name }) => /^(create|make)_app$/.test(name))];
  // A class may be the app, or make it in one of its methods.
  const classes = makers.flatMap((file) =>
    project.source(file).body.flatMap((statement) => {
      const node = statement.kind === "define" && statement.node.kind === "class" ? statement.node : undefined;
      return node && MAKES_PYTHON_APP.test(textOf(project.source(file), node)) ? [`${node.name}(\\.\\w+)?`] : [];
    }),
  );
  const callsMaker = new RegExp(
    `^(    |\\t)?\\w[\\w, ]*(:.*)?=.*\\b(\\w*Flask\\w*|\\w*FastAPI|OpenAPI|${["create_app", ...classes, ...factories.map(({ name }) => name)].join("|")})\\(`,
    "m",
  );
  const servers = [
    ...files.filter((path) => /(^|\/)[aw]sgi\.py$/.test(path)),
    ...matching("python", /__main__[^]*(?<!asyncio|subprocess)\.run\(/),
    ...matching("python", /__main__/).filter((path) => STARTS_PYTHON_SERVER.test(project.text(path))),
    ...matching("python", callsMaker),
    ...matching("python", /__main__/).filter((path) => path.endsWith("__main__.py")),
    ...(makers.length > 0 ? matching("python", IMPORTS_MAIN) : []),
  ];

  const listening = matching("javascript", /\.listen\(/);
  const startsListener = matching("javascript", /./).filter(
    (path) => /(^|\/)(index|main|server|app)\.\w+$/.test(path) && path.split("/").length <= 2 && !STARTS_PAGE.test(project.text(path)),
  );
  const nodeFiles =
    listening.length > 0
      ? [...startsListener.filter((path) => listening.some((other) => project.closure([path]).has(other))), ...listening]
      : matching("javascript", /\bexpress\(\)|["']express["']\)\(\)/);
  return [
    ...[...new Set([...nodeFiles, ...servers])].slice(0, MAX_CANDIDATES).map((file) => ({ file })),
    ...factories.filter(({ needsArguments }) => !needsArguments).map(({ file, name }) => ({ file, expression: `${name}()` })),
  ];
}

function tryEntry(project: Project, entry: Entry, entersMain = true): Startup | undefined {
  const machine = createMachine(project);
  const file = project.source(entry.file);
  const isPython = file.language === "python";
  if (isPython) {
    project.python.roots = [...new Set([project.python.rootOf(file.path), "."])];
    for (const path of project.python.filesFor(file.path, project.python.moduleName(file.path), [])) machine.modules.load(path);
  } else for (const path of preloadsOf(project)) machine.modules.load(path);
  const { scope, value: exported } = machine.modules.load(file.path);
  const main = isPython && !entry.expression ? Main.follow(machine, file, entersMain) : undefined;
  if (main?.isAstray) return tryEntry(project, entry, false);
  const made = entry.expression?.endsWith("()")
    ? machine.call(scope.lookup(entry.expression.slice(0, -2)) ?? exported, [], { file, node: file.body[0]! })
    : undefined;
  const apps = appsOf(machine);
  // `main()` may make a second app, beside the one that the module holds for other servers.
  const exportedOne = apps.length > 1 && main?.hasEnteredMain && tryEntry(project, entry, false);
  if (exportedOne) return exportedOne;

  const { roots } = project.python;
  const again = (): Startup | undefined => tryEntry(project, entry);
  for (const app of apps) {
    const isApp = (value: Value | undefined): boolean =>
      optionsOf(value).some(
        (option) =>
          option === app.value ||
          entryOf(option, BASE) === app.value ||
          (option.kind === "external" && !isServerObject(option) && allArguments(option.invocation).includes(app.value)),
      );
    if (isPython) {
      const holds = (name: string): boolean => (name === entry.expression && made ? isApp(made) : isApp(scope.lookup(name)));
      const variable = [entry.expression ?? [], "application", "app", ...scope.variables.keys()].flat().find(holds);
      const mainBlock = main?.neededFor(isApp, variable);
      const expression = variable ?? (mainBlock?.main ? `${mainBlock.main.name}()` : mainBlock?.made && MADE_APP);
      if (expression) return { machine, app, roots, again, entry: { ...entry, expression, mainBlock } };
    } else {
      const site = { file, node: { start: 0, end: 0 } };
      const members = ["default", "app"].map((name) =>
        exported.kind === "native" ? exported.get?.(name, site) : exported.kind === "dict" ? exported.props.get(name) : undefined,
      );
      if (app.listens || (!apps.some(({ listens }) => listens) && [exported, ...members].some(isApp)))
        return { machine, app, roots, again, entry };
    }
  }
  return undefined;
}
