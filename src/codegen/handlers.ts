/** Each function's Lambda handler. */
import { clusterRoleOf } from "../analysis/cluster";
import type { Site } from "../analysis/evaluate/values";
import { preloadsOf } from "../analysis/project/preloads";
import { REGISTERS_ALIASES } from "../analysis/project/resolve-node";
import { posix } from "node:path";
import type { PlannedFunction } from "../blueprint/plan";
import { uniqueBy } from "../collections";
import type { Part } from "../slicing/parts";
import { triggerOptions } from "./cognito";
import { failureHandler, pythonWorker, workerModule } from "./queueing";
import { type Files, NODE_RUNTIME, PYTHON_RUNTIME, SHARED, type Sources, styleOf } from "./sources";

const PURPOSES: Record<string, string> = {
  "catch-all": "Gets what no route of the API matches. It passes a variant of a route to its owner, and lets the app answer the rest.",
  unmatched: "Lets the app answer a request that belongs to no route.",
  description: "Serves the API's description, for which it loads every endpoint.",
  proxy: "Passes requests to the monolith.",
  setup: "Runs the app's schema set-up. Invoke it by hand after a deploy that changes the schema.",
  cognito: "Gets the user pool's triggers, for which it runs the app's own login and registration.",
};

const NODE_SERVERS: Record<string, string> = {
  schedule: "serveJob",
  queue: "serveQueue",
  invoke: "serveCalls",
  setup: "serveSetup",
  cognito: "serveTriggers",
};

export function purposeOf({ trigger, routes, job, consumes }: PlannedFunction): string {
  if (consumes)
    return `Runs ${consumes.title} for ${trigger.type === "queue" ? "each message in its queue" : "the functions that invoke it"}.`;
  const purpose = job ? `Runs ${job.worker} on a schedule.` : (PURPOSES[trigger.type] ?? routes.map(({ key }) => key).join(", "));
  return purpose.replace(/[\r\n\u2028\u2029]/g, " ");
}

export function handlerFileName({ plan }: Sources): string {
  const { project, entry } = plan.analysis;
  // A function's own folder comes first on Python's path, and would hide a module of the app.
  if (entry.file.endsWith(".py")) return project.python.isOwn("handler") ? "function_handler.py" : "handler.py";
  return `handler${styleOf(plan, project.source(entry.file)).isTypeScript ? ".ts" : entry.file.endsWith(".mjs") ? ".mjs" : entry.file.endsWith(".cjs") ? ".cjs" : ".js"}`;
}

export const handlerProperty = (sources: Sources): string => `${posix.parse(handlerFileName(sources)).name}.handler`;

/** What a handler file says. An endpoint has the path of its own module, or of the shared one in which it stays. */
interface Handler extends Pick<PlannedFunction, "parts" | "loadsAll" | "forwards" | "consumes"> {
  path: string;
  purpose: string;
  type: PlannedFunction["trigger"]["type"];
  job?: string;
  /** The part of start-up that it is there for, if not the server. */
  startedAt?: Site;
  endpoints: { name: string; path: string; stays?: boolean }[];
}

const write = (sources: Sources, handler: Handler): string =>
  (handler.path.endsWith(".py") ? pythonHandler : nodeHandler)(sources, handler);

export function handlers(sources: Sources): Files {
  return new Map(
    sources.plan.functions.map((planned) => {
      const path = `functions/${planned.name}/${handlerFileName(sources)}`;
      const endpoints = planned.endpoints.map((endpoint) => {
        const stays = endpoint.staysBecause !== undefined;
        return { name: endpoint.name, stays, path: stays ? `${SHARED}/${endpoint.file.path}` : sources.pathOf(endpoint) };
      });
      const { type } = planned.trigger;
      const startedAt = type === "schedule" || type === "setup" ? planned.site : undefined;
      return [path, write(sources, { ...planned, path, endpoints, purpose: purposeOf(planned), type, job: planned.job?.name, startedAt })];
    }),
  );
}

/** The handler of a new endpoint, for MIGRATION.md. It needs what the app's middleware needs. */
export function handlerOf(sources: Sources, name: string, purpose: string, module: string): string {
  const { analysis, slices } = sources.plan;
  const needed = slices.parts.neededBy(
    analysis.app.unmatched.map(({ value }) => value),
    [],
  );
  const parts = slices.parts.all.filter((part) => needed.has(part));
  return write(sources, {
    path: `functions/${name}/${handlerFileName(sources)}`,
    purpose,
    type: "http",
    endpoints: [{ name, path: module }],
    parts,
    loadsAll: false,
    forwards: false,
  });
}

function pythonHandler(sources: Sources, { type, purpose, endpoints, loadsAll, forwards, job, consumes }: Handler): string {
  const { analysis } = sources.plan;
  const { scheme } = sources.plan.signIn;
  const { file, expression, mainBlock } = analysis.entry;
  const app = `app=${JSON.stringify(`${analysis.project.python.moduleName(file)}:${mainBlock?.main ? `${mainBlock.main.name}()` : expression}`)}`;
  const names = loadsAll ? "None" : `[${endpoints.map(({ name }) => JSON.stringify(name)).join(", ")}]`;
  const work = consumes
    ? [
        `work="${pythonWorker(sources, consumes)}"`,
        ...(endpoints.length > 0 ? [`endpoints=${names}`] : []),
        ...(consumes.queued.repeats ? ["repeats=True"] : []),
      ]
    : [];
  const calls: Partial<Record<Handler["type"], string[]>> = {
    schedule: ["serve_job", app, `job="${job}"`],
    queue: ["serve_queue", app, ...work],
    invoke: ["serve_calls", app, ...work],
    setup: ["serve_setup", app],
    cognito: scheme && ["serve_triggers", app, `endpoints=${names}`, ...triggerOptions(scheme, true, JSON.stringify)],
    proxy: ["serve_proxy", 'os.environ["MONOLITH_URL"]'],
  };
  const [serve, ...args] = calls[type] ?? [
    "serve",
    app,
    `endpoints=${names}`,
    ...(forwards ? [`forwards=${forwards === true ? "True" : JSON.stringify(forwards).replaceAll(",", ", ")}`] : []),
  ];
  const imports = `${type === "proxy" ? "import os\n\n" : ""}from ${PYTHON_RUNTIME} import ${serve}`;
  const written = type === "cognito" ? `\n${args.map((arg) => `    ${arg},\n`).join("")}` : args.join(", ");
  return `# ${purpose}\n${imports}\n\nhandler = ${serve}(${written})\n`;
}

export function partImports(sources: Sources, parts: Part[], path: string): string[] {
  const { project, entry } = sources.plan.analysis;
  const file = project.source(entry.file);
  const style = styleOf(sources.plan, file);
  // Parts load before the app does, so they need what the app's first lines set up, such as reflect-metadata.
  const preludes =
    parts.length === 0
      ? []
      : file.body.flatMap((statement) =>
          statement.kind === "import" &&
          statement.bindings.length === 0 &&
          !statement.source.startsWith("dotenv") &&
          !REGISTERS_ALIASES.test(statement.source) &&
          !project.node.resolve(file.path, statement.source)
            ? [`import ${style.string(statement.source)}${style.semicolon}`]
            : [],
        );
  const lines = uniqueBy(parts, (part) => part.name).map(({ name, imported, path: source }) => {
    const clause =
      imported === "*" || (imported === "default" && style.isEsModule)
        ? name
        : `{ ${imported === name ? name : `${imported} as ${name}`} }`;
    return style.importLine(clause, path, `${SHARED}/${source}`);
  });
  const preloads = (parts.length === 0 ? [] : preloadsOf(project)).map((preload) => {
    const source = style.string(style.specifier(path, `${SHARED}/${preload}`));
    return `${style.isEsModule ? `import ${source}` : `require(${source})`}${style.semicolon}`;
  });
  return [...preloads, ...preludes, ...lines];
}

export const partNames = (parts: Part[]): string => `{ ${[...new Set(parts.map(({ name }) => name))].join(", ")} }`;

function loadOf({ plan }: Sources, from: string, to: string): string {
  const { project, entry } = plan.analysis;
  const options = project.has("tsconfig.json") ? project.node.tsconfig("tsconfig.json").compilerOptions : undefined;
  const resolvesAsNode = /^node(1[68]|2\d|next)$/i.test(options?.moduleResolution ?? options?.module ?? "");
  return styleOf(plan, project.source(entry.file)).loader(from, to, resolvesAsNode);
}

/** The expression that starts the app. One that is only exported is told to listen, which opens no port on Lambda. */
export function appLoader(sources: Sources, path: string): string {
  const { project, entry, app, machine } = sources.plan.analysis;
  const style = styleOf(sources.plan, project.source(entry.file));
  const loads = [...preloadsOf(project), entry.file].map((file) => loadOf(sources, path, `${SHARED}/${file}`));
  const inTurn = (): string =>
    loads[0]!.startsWith("import") ? loads.reduce((all, next) => `${all}.then(() => ${next})`) : `(${loads.join(", ")})`;
  const load = loads.length > 1 ? inTurn() : loads[0]!;
  if (app.listens) return `() => ${load}`;
  const { value, exports } = machine.modules.load(entry.file);
  const member =
    value === app.value ? (style.isEsModule ? ".default" : "") : exports.get("default")?.() === app.value ? ".default" : ".app";
  const listen = `${member}.listen(process.env.PORT ?? 3000)`;
  return style.isEsModule ? `async () => (await ${load})${listen}` : `() => ${load}${listen}`;
}

function nodeHandler(sources: Sources, { path, type, purpose, endpoints, parts, forwards, job, consumes, startedAt }: Handler): string {
  const { project, entry } = sources.plan.analysis;
  const style = styleOf(sources.plan, project.source(entry.file));
  const loaderOf = (module: string): string => `() => ${loadOf(sources, path, module)}`;
  const home = consumes && workerModule(sources, consumes);
  const onFailure = consumes && failureHandler(sources, consumes, path);
  const entries = endpoints.map((endpoint) => {
    const loader = endpoint.stays ? `true, // In ${endpoint.path}.` : `${loaderOf(endpoint.path)},`;
    return `    ${style.string(endpoint.name)}: ${loader}\n`;
  });
  const { scheme } = sources.plan.signIn;
  const serve = NODE_SERVERS[type] ?? "serve";
  const identifies = scheme && serve === "serve" && type !== "proxy";
  const role = clusterRoleOf(sources.plan.analysis, startedAt);
  const options = [
    `app: ${appLoader(sources, path)}`,
    ...(role ? [`cluster: ${style.string(role)}`] : []),
    ...(entries.length > 0 ? [`endpoints: {\n${entries.join("")}  }`] : []),
    ...(parts.length > 0 ? [`parts: ${partNames(parts)}`] : []),
    ...(job ? [`job: ${style.string(job)}`] : []),
    ...(consumes ? [`work: ${style.string(consumes.name)}`] : []),
    ...(home && home !== `${SHARED}/${entry.file}` ? [`load: ${loaderOf(home)}`] : []),
    ...(consumes?.queued.repeats ? ["repeats: true"] : []),
    ...(onFailure ? [`onFailure: ${onFailure.code}`] : []),
    ...(forwards ? [`forwards: ${forwards === true ? "true" : `[${forwards.map((name) => style.string(name)).join(", ")}]`}`] : []),
    ...(identifies ? ["identify"] : []),
    ...(scheme && type === "cognito" ? triggerOptions(scheme, false, (text) => style.string(text)) : []),
  ];
  const call =
    type === "proxy" ? "serveProxy(process.env.MONOLITH_URL)" : `${serve}({\n${options.map((option) => `  ${option},\n`).join("")}})`;
  const start = style.isEsModule ? "export const handler" : "exports.handler";
  return [
    `// ${purpose}`,
    style.runtimeImport(path),
    ...(identifies ? [style.importLine("{ identify }", path, `${NODE_RUNTIME}/cognito.js`)] : []),
    ...partImports(sources, parts, path),
    ...(onFailure?.imports ?? []),
    "",
    `${start} = ${style.runtime}.${call}${style.semicolon}`,
    "",
  ].join("\n");
}
