import type { Findings } from "../analysis";
import type { FactOf } from "../evaluate/facts";
import {
  allArguments,
  argument,
  defaultString,
  entry,
  flatten,
  optionsOf,
  patternsOf,
  somethingIn,
  union,
  type Value,
} from "../evaluate/values";
import { projectPath } from "../evaluate/modules";
import { lineOf } from "../project/manifest";
import { blocker, callsTo, type Found, handled, isAtStartup, withUses } from "./found";

const USE_S3 = "Store the file in S3, or leave the route on the monolith. Only /tmp is writable, and it is not shared or kept.";
const USE_SERVER = "Move the data to a database server or DynamoDB. Each function would have its own read-only copy of the file.";
const WRITES =
  /^(fs|fs-extra|graceful-fs)\b.*\.(writeFile|appendFile|createWriteStream|outputFile|outputJson|writeJson)(Sync)?$|^pathlib\.Path\(\)\.(write_\w+|touch)$|^request\.files.*\.mv$|^sharp\(.*\.toFile$|^(flask\.request\.files|flask_wtf).*\.save$/;
const COPIES =
  /^(fs|fs-extra)\b.*\.(rename|copyFile|cp|copy|move)(Sync)?$|^(shutil\.(copy\w?|copyfile|copytree|move)|os\.(rename|replace))$/;
/** As in runtime/node/read-only.js, which prints these. */
const LOG_FILE = /\.log\b[^/]*$|(^|\/)logs?\/[^/]+$/;
const MAKES_FOLDER = /^(fs|fs-extra)\b.*\.(mkdir|ensureDir)(Sync)?$|^(os\.(makedirs|mkdir)|pathlib\.Path\(\)\.mkdir)$/;

function isTemporary(value: Value | undefined): boolean {
  return somethingIn(value).some((option) => {
    if (option.kind === "external" && /\.mkdtemp(Sync)?\(\)$/.test(option.path) && option.package !== "tempfile")
      return isTemporary(option.invocation?.positional[0]);
    if (option.kind === "external") return /tmpdir|tempfile|^tmp\b/.test(option.path);
    return option.kind === "text" ? isTemporary(option.parts[0]) : /^\/(tmp|dev)(\/|$)/.test(patternsOf(option)[0] ?? "");
  });
}

/** A setting with no default names no file until someone sets it. */
const isLasting = (path: Value | undefined): boolean =>
  somethingIn(path).some((option) => option.kind !== "setting" || somethingIn(option.fallback).length > 0) && !isTemporary(path);

/** As opposed to a stream, a function or a file descriptor. */
const isPath = (value: Value): boolean =>
  value.kind === "external"
    ? /^(pathlib|os\.path|path\.)/.test(value.path)
    : /^(text|setting)$/.test(value.kind) || defaultString(value) !== undefined;

/** Whether the argument of `logging.config.dictConfig` has a handler that opens a file. */
function configuresLogFile(config: Value | undefined): boolean {
  const handlers = optionsOf(config).flatMap((option) => optionsOf(entry(option, "handlers")));
  return handlers
    .flatMap((table) => (table.kind === "dict" ? [...table.props.values()] : []))
    .some((handler) => defaultString(entry(handler, "class"))?.endsWith("FileHandler") && isLasting(entry(handler, "filename")));
}

function writes(findings: Findings): Found[] {
  const opens = callsTo(findings, /^((aiofiles\.|io\.)?open|pathlib\.Path\(\)\.open)$/).filter(({ invocation }) =>
    /[wax+]/.test(patternsOf(argument(invocation, 1, "mode"))[0]!),
  );
  const saves = callsTo(
    findings,
    /^(PIL|openpyxl)\..*\.save$|^pandas\..*\.to_(csv|excel|json|parquet)$|^(shelve|dbm)\.open$|^tinydb\.TinyDB$/,
  ).filter(({ invocation }) => /^(text|constant)$/.test(invocation.positional[0]?.kind ?? ""));
  const targets = [
    ...[...callsTo(findings, WRITES), ...opens, ...saves].map((fact) => ({ fact, path: fact.invocation.positional[0] })),
    ...callsTo(findings, COPIES).map((fact) => ({ fact, path: fact.invocation.positional[1] })),
  ];
  const uploads = callsTo(findings, /^multer$/).filter(({ invocation: { positional } }) => {
    const storage = optionsOf(entry(positional[0], "storage")).find(
      (option) => option.kind === "external" && option.path.includes("diskStorage"),
    );
    const folder =
      entry(positional[0], "dest") ?? (storage?.kind === "external" ? entry(storage.invocation?.positional[0], "destination") : undefined);
    return folder && !isTemporary(folder);
  });
  const logs = callsTo(findings, /^winston.*\.(File|DailyRotateFile)$|^winston-daily-rotate-file$|^logging\..*FileHandler$/).filter(
    ({ invocation }) => !isTemporary(entry(invocation.positional[0], "filename") ?? invocation.positional[0]),
  );
  logs.push(...callsTo(findings, /^logging\.config\.dictConfig$/).filter(({ invocation }) => configuresLogFile(invocation.positional[0])));
  logs.push(...callsTo(findings, /^logging\.basicConfig$/).filter(({ invocation }) => isLasting(invocation.named.get("filename"))));

  const appendsLog = ({ fact, path }: (typeof targets)[number]): boolean =>
    fact.callee.path.endsWith("createWriteStream") &&
    /^a/.test(defaultString(entry(fact.invocation.positional[1], "flags")) ?? "") &&
    patternsOf(path).every((text) => LOG_FILE.test(text));
  logs.push(...targets.filter(appendsLog).map(({ fact }) => fact));
  const opensFile = ({ invocation }: FactOf<"external">): boolean => {
    const handlers = flatten([invocation.named.get("handlers")]).map((handler) => entry(handler, "sink"));
    return [argument(invocation, 0, "sink"), ...handlers].some((sink) => somethingIn(sink).some(isPath) && !isTemporary(sink));
  };
  logs.push(...callsTo(findings, /^loguru\.logger\.(add|configure)$/).filter(opensFile));
  const otherLogs = callsTo(findings, /^pino\.destination$/).filter(opensFile);

  return [
    ...targets
      .filter((target) => !isTemporary(target.path) && !appendsLog(target))
      .map(({ fact }) => blocker("local-disk", fact.site, "A file is written to the local disk.", USE_S3, [fact])),
    ...uploads.map((fact) => blocker("local-disk", fact.site, "Uploads are saved to the local disk.", USE_S3, withUses(findings, fact))),
    ...logs
      .slice(0, 1)
      .map(({ site }) =>
        handled("local-disk", site, "Logs are written to a file.", "On Lambda they go to standard output, and so to CloudWatch."),
      ),
    ...callsTo(findings, /^flask_assets\.Environment$/).map(({ site }) =>
      blocker(
        "local-disk",
        site,
        "Flask-Assets writes its bundles when a page first needs them.",
        "Run `flask assets build`, keep its output with the app, set ASSETS_AUTO_BUILD and ASSETS_CACHE to False, and accept this.",
      ),
    ),
    ...otherLogs.map(({ site }) =>
      blocker(
        "local-disk",
        site,
        "Logs are written to a file, which fails at start-up.",
        "Log to standard output, which Lambda sends to CloudWatch.",
      ),
    ),
    ...callsTo(findings, MAKES_FOLDER)
      .filter(({ invocation }) => !isTemporary(invocation.positional[0]))
      .map((fact) =>
        isAtStartup(findings, fact)
          ? handled("local-disk", fact.site, "Start-up creates a folder.", "On Lambda the folder is not created, and start-up goes on.")
          : blocker("local-disk", fact.site, "A folder is created on the local disk.", USE_S3, [fact]),
      ),
  ];
}

const isSqliteUrl = (value: Value | undefined): boolean => patternsOf(value).some((text) => /^(better-)?sqlite/.test(text));

/** SQLite is no blocker when a setting can name another database. */
function sqliteFallback(fact: FactOf<"external">, url: Value): Found {
  const setting = somethingIn(url).find((option) => option.kind === "setting");
  if (!setting)
    return blocker(
      "sqlite",
      somethingIn(url).find((option) => option.kind === "constant")?.site ?? fact.site,
      "The database is a SQLite file.",
      USE_SERVER,
    );
  return handled(
    "sqlite",
    setting.site,
    `The database is a SQLite file unless ${setting.name} is set.`,
    `Set ${setting.name} to a database server, and deploy the configuration that reads it.`,
  );
}

function sqlite(findings: Findings): Found[] {
  const { project } = findings;
  const urls = callsTo(
    findings,
    /^flask\.config\.set$|\.create_(async_)?engine$|^sequelize(\.Sequelize)?$|^knex(\.knex)?$|^typeorm\.DataSource$|^databases\.Database$/,
  ).flatMap((fact) => {
    const given = allArguments(fact.invocation).flatMap((value) => [
      value,
      ...["dialect", "client", "type"].flatMap((name) => entry(value, name) ?? []),
    ]);
    const isTestOnly = (url: Value): boolean =>
      patternsOf(url).every((text) => /^sqlite:\/\/(\/:memory:)?$/.test(text)) && fact.isConditional;
    const files = given.filter((url) => isSqliteUrl(url) && !isTestOnly(url));
    if (files.length === 0) return [];
    const key = fact.callee.path === "flask.config.set" ? patternsOf(given[0])[0] : undefined;
    const alternatives = callsTo(findings, /^flask\.config\.set$/).flatMap(
      ({
        invocation: {
          positional: [other, value],
        },
      }) => (key !== undefined && patternsOf(other)[0] === key ? somethingIn(value) : []),
    );
    return files.map((url) => sqliteFallback(fact, union([url, ...alternatives])));
  });
  const schemas = project.files.filter((path) => path.endsWith(".prisma") && /provider\s*=\s*"sqlite"/.test(project.text(path)));
  return [
    ...urls,
    ...callsTo(
      findings,
      /^(better-sqlite3|(aio)?sqlite3?\.connect|sqlite3(\.verbose\(\))?\.Database|sqlite\.(open|DatabaseSync)|peewee\.SqliteDatabase)$/,
    ).map((fact) => blocker("sqlite", fact.site, "The database is a SQLite file.", USE_SERVER, withUses(findings, fact))),
    ...schemas.map((file) =>
      blocker("sqlite", { file, line: lineOf(project.text(file), '"sqlite"') }, "The database is a SQLite file.", USE_SERVER),
    ),
  ];
}

function staticFiles(findings: Findings): Found[] {
  const { app, project } = findings;
  const folder = `${app.site.file.path.replace(/[^/]*$/, "")}static`;
  const calls = callsTo(findings, /^(express\.static|serve-static|.*\.StaticFiles|fastapi\.FastAPI\(\)\.frontend)$/);
  const isMissing = ({ invocation }: FactOf<"external">): boolean => {
    const served = defaultString(argument(invocation, 0, "directory"));
    return (
      served !== undefined &&
      ![".", project.python.roots[0]!].some((root) => project.list(projectPath(served.startsWith("/") ? served : `${root}/${served}`)))
    );
  };
  const missing = calls
    .filter(isMissing)
    .map(({ site }) =>
      handled(
        "static-files",
        site,
        "The app serves a folder that is not among its files, or that .gitignore names.",
        "If a build makes it, copy it into shared/ before `sam build`.",
      ),
    );
  const sites = calls.filter((fact) => !isMissing(fact)).map(({ site }) => site);
  if (app.framework === "flask" && project.list(folder)) sites.push(app.site);
  return [
    ...missing,
    ...sites.map((site) =>
      handled(
        "static-files",
        site,
        "The app serves static files.",
        "They are packaged with the functions and served as before, up to 4.5 MB each.",
      ),
    ),
  ];
}

export const disk = (findings: Findings): Found[] => [...writes(findings), ...sqlite(findings), ...staticFiles(findings)];
