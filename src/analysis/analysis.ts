import { UNFOLLOWED } from "./evaluate/externals";
import { type Site, UNKNOWN } from "./evaluate/values";
import { below } from "./frameworks/paths";
import { factsOf } from "./evaluate/facts";
import type { Fact } from "./evaluate/facts";
import { waitsAfterAnswering } from "./after-answer";
import { authOf } from "./auth";
import type { Rule } from "./frameworks/model";
import { findHazards } from "./hazards";
import { findJobs, type NamedJob } from "./jobs";
import { languageOf } from "./languages/parse";
import { noEntry, openApp } from "./project/app-folder";
import { isTestFile } from "./project/files";
import type { Manifest } from "./project/manifest";
import { nodeManifest } from "./project/node-manifest";
import type { Project } from "./project/project";
import { pythonManifest } from "./project/python-manifest";
import type { Auth, Hazard, Table } from "./report-types";
import { Requests } from "./requests";
import { namesOf } from "./resources";
import { followStartup, type Startup } from "./startup";
import { withoutUnusedStores } from "./switches";
import { findTables, mergeTwins } from "./tables";
import { followTheRest } from "./unfollowed/unfollowed";
import { findVariables, nameByDefault, type Variables } from "./variables";

/** One method and path, with every rule that declares it. */
export interface Route {
  /** `METHOD /path`. */
  key: string;
  method: string;
  path: string;
  /** False for a regular expression, or a path that could not be worked out. */
  isListed: boolean;
  rules: Rule[];
  auth: Auth;
  facts: Fact[];
}

export interface Findings extends Startup, Variables {
  project: Project;
  requests: Requests;
  /** Functions that call AWS and are reached in a way that could not be followed. */
  unfollowed: Site[];
  /** The promises that JavaScript waits for once it has answered. */
  afterAnswer: Site[];
  routes: Route[];
  jobs: NamedJob[];
  /** The files that the app can load. */
  files: Set<string>;
  /** What start-up, the routes and the jobs do, each fact once. */
  facts: Fact[];
  manifest: Manifest;
  tables: Table[];
  schemaCandidates: string[];
  /** A resource's name when no setting is changed. */
  defaultName(name: string): string | undefined;
}

export interface Analysis extends Findings {
  hazards: Hazard[];
  /** The example file's values that the stack must have, or the app would use a store of its own process. */
  chosenSettings?: Map<string, string>;
}

export interface AnalysisOptions {
  /** The file that starts the app, when it cannot be found or there are several. */
  entry?: string;
  unsaved?: ReadonlyMap<string, string>;
}

export async function analyse(folder: string, options: AnalysisOptions = {}): Promise<Analysis> {
  const project = await openApp(folder, options.unsaved);
  const startup = followStartup(project, options.entry);
  return withoutUnusedStores(analysisOf(project, startup), (only) => {
    const again = startup.again();
    if (!again) throw noEntry(project);
    return analysisOf(project, again, only);
  });
}

/** With `only`, the app is taken to have no routes but those of an earlier analysis. */
function analysisOf(project: Project, startup: Startup, only?: Route[]): Analysis {
  const { machine, app, entry } = startup;
  app.rules.push(...unfollowedRules(startup));
  if (only) app.rules = app.rules.filter((rule) => only.some(({ method, path }) => method === rule.method && path === rule.path));
  const requests = new Requests(machine, app);
  const unfollowed = only ? [] : followTheRest(machine, app, requests);
  const routes = routesOf(startup, requests);
  const files = project.closure([
    entry.file,
    ...machine.modules.loaded.keys(),
    ...factsOf(machine.startup.facts, "dynamic-import").flatMap(({ paths }) => paths),
  ]);
  const facts = [...machine.startup.facts, ...requests.all()];

  const variables = findVariables(project, files, facts);
  const found = findTables(machine, facts, (name) => nameByDefault(name, variables));
  const scriptVariables = findVariables(project, new Set(), found.scriptFacts).variables;
  const defaultName = (name: string): string | undefined =>
    nameByDefault(name, { ...variables, variables: [...variables.variables, ...scriptVariables] });
  const used = new Set(factsOf(facts, "aws").flatMap(({ resource }) => namesOf(resource)));
  const hasUnnamedTable = factsOf(facts, "aws").some(
    ({ service, resource }) => service === "dynamodb" && resource && !namesOf(resource).every(Boolean),
  );
  const isUsed = (name: string): boolean => used.has(name);
  const named = found.tables.map((table) => ({ ...table, default_name: defaultName(table.name) }));
  const exampleName = ({ name }: Table): string | undefined =>
    defaultName(name.replace(/\$\{(\w+)\}/g, (whole, variable: string) => variables.examples.get(variable) ?? whole));
  const byDefault = mergeTwins(named, isUsed, (table) => table.default_name);
  // Two that the app uses stay apart, since other settings may tell them apart.
  const byExample = (table: Table): string | undefined =>
    byDefault.filter((other) => isUsed(other.name) && exampleName(other) === exampleName(table)).length === 1
      ? exampleName(table)
      : undefined;
  const tables = mergeTwins(byDefault, isUsed, byExample)
    // A table that only tests make is none of the app's, unless it may be one whose name is not known.
    .filter(({ name, file }) => isUsed(name) || !isTestFile(file) || hasUnnamedTable);

  const manifest = languageOf(entry.file) === "python" ? pythonManifest(project, files, loadsUnknown(facts)) : nodeManifest(project, files);
  const jobs = findJobs(machine, requests);
  const findings = {
    ...startup,
    ...variables,
    project,
    requests,
    unfollowed,
    afterAnswer: waitsAfterAnswering(machine, files, facts),
    routes,
    jobs,
    files,
    facts,
    manifest,
    tables,
    schemaCandidates: found.candidates,
    defaultName,
  };
  return { ...findings, hazards: findHazards(findings) };
}

const loadsUnknown = (facts: Fact[]): boolean => facts.some((fact) => fact.kind === "dynamic-import" && fact.paths.length === 0);

/** Code that is handed the app, and cannot be followed, may add routes anywhere. */
function unfollowedRules({ machine, app }: Startup): Rule[] {
  const handed = factsOf(machine.startup.facts, "external").find(
    ({ callee, invocation }) => callee.path === UNFOLLOWED && invocation.call?.isDiscarded && invocation.positional[0] === app.value,
  );
  if (!handed || !loadsUnknown(machine.startup.facts)) return [];
  return [
    {
      method: "ANY",
      path: below(""),
      isConstrained: true,
      isUnresolved: true,
      site: handed.site,
      view: UNKNOWN,
      steps: app.unmatched,
      around: [],
      later: [],
    },
  ];
}

function routesOf({ machine, app }: Startup, requests: Requests): Route[] {
  const groups = new Map<string, Rule[]>();
  for (const rule of app.rules) {
    const isListed = !rule.isPattern && !rule.isUnresolved;
    const key = `${isListed} ${rule.method} ${rule.path.replace(/\{\w+/g, "{")}`;
    (groups.get(key) ?? groups.set(key, []).get(key)!).push(rule);
  }
  return [...groups].map(([key, rules]): Route => {
    const { method, path } = rules[0]!;
    const isListed = key.startsWith("true");
    const facts = requests.factsOf(rules.flatMap((rule) => requests.stepsOf(rule)));
    return {
      key: `${method} ${path}${isListed ? "" : " (pattern)"}`,
      method,
      path,
      isListed,
      rules,
      auth: authOf(machine, requests, rules[0]!),
      facts,
    };
  });
}
