/** The functions of a generated project share one app, which is followed once. Each gets the rules that it answers. */
import { groupBy } from "../../collections";
import { posix } from "node:path";
import { authOf } from "../../analysis/auth";
import type { Fact } from "../../analysis/evaluate/facts";
import type { Machine } from "../../analysis/evaluate/machine";
import { Trace } from "../../analysis/evaluate/trace";
import { knownString, modelOf } from "../../analysis/evaluate/values";
import { type Rule, straySteps } from "../../analysis/frameworks/model";
import { overlaps, segmentsOf } from "../../analysis/frameworks/paths";
import { createMachine, FRAMEWORKS } from "../../analysis/libraries";
import { ScheduledJobs } from "../../analysis/libraries/schedules";
import { Requests } from "../../analysis/requests";
import { findUnfollowed } from "../../analysis/unfollowed/unfollowed";
import { asFields, asList } from "../../sam/values";
import { gatewayRoutes, type Route, shapeOf } from "../stack/routes";
import type { Stack } from "../stack/stack";
import { loadHandler } from "./exports";
import type { FunctionCode } from "./function-code";
import { followPlain } from "./plain";
import { RuntimeModel, Served } from "./runtime-model";

export interface AppRule {
  rule: Rule;
  endpoints: string[];
  auth(): string;
}

export interface Generated {
  served: Served;
  runtime: RuntimeModel;
  /** Every rule of the app; undefined when the app could not be followed. */
  rules?: AppRule[];
  /** The rules for the routes that are this function's. */
  own: AppRule[];
  /** The names of the functions that it passes requests to. */
  handsOverTo: string[];
  /** Empty when it never starts the app. */
  startup: Fact[];
}

type Row = Route & { function: unknown };

/** Rules that differ only in their variables' names are one route. */
const routeKey = ({ method, path }: Route): string => `${method} ${path.replace(/\{\w+/g, "{")}`;

export function followGenerated(stack: Stack, runtimeFile: string, group: [FunctionCode, ...FunctionCode[]]): void {
  const { project } = group[0];
  const machine = createMachine(project);
  const runtime = new RuntimeModel(machine, runtimeFile);
  const folders = group.map(({ handler }) => posix.dirname(handler.file!));
  const roots = [...new Set([runtime.shared, posix.join(runtime.shared, "endpoints"), ...folders, ...group.flatMap((code) => code.roots)])];
  project.python.roots = roots;
  const servers = group.map((code) => ({ code, served: modelOf(loadHandler(machine, code).value, Served)[0] }));
  const starter = servers.find(({ served }) => served?.app && served.kind !== "proxy")?.served;
  if (starter) runtime.start(starter);
  // The app may add to `sys.path`.
  for (const code of group) code.roots = [...code.roots, ...project.python.roots.slice(roots.length)];
  const [app] = FRAMEWORKS.flatMap((framework) => framework.apps(machine)).sort((a, b) => b.rules.length - a.rules.length);
  const jobs = new Map([...runtime.jobs].map(([name, job]) => [name, { ...job, kept: [], written: name, timing: { expressions: [] } }]));
  machine.store(ScheduledJobs).all.push(...jobs.values());
  const requests = app && new Requests(machine, app);
  const unfollowed = requests && findUnfollowed(machine, requests);
  const factsOf = (rules: AppRule[]): Fact[] => requests!.factsOf(rules.flatMap(({ rule }) => requests!.stepsOf(rule)));
  const rules = app?.rules.map((rule): AppRule => {
    const endpoints = runtime.endpointsOf(rule, requests!.factsOf(rule.steps));
    let auth: string | undefined;
    return { rule, endpoints, auth: () => (auth ??= authOf(machine, requests!, rule).requirement) };
  });
  const startup = startupOf(machine);
  const table = posix.join(posix.dirname(runtimeFile), "routes.json");
  const rows = asList(project.has(table) ? project.json(table) : [])
    .map(asFields)
    .map((row): Row => ({ method: String(row.method), path: String(row.path), function: row.function }));
  const gateway = gatewayRoutes(stack);
  // It comes after the app's own route for every path, if the app has one.
  const forAll = rows.filter((row) => shapeOf(row) === "ANY /{+}");
  const fallback = forAll.slice(Number(rules?.some(({ rule }) => shapeOf(rule) === "ANY /{+}") ?? false)).at(-1);

  const rowsByRoute = groupBy(rows, routeKey);
  const listed = (rules ?? []).map((appRule) => {
    const { rule } = appRule;
    return { appRule, shape: shapeOf(rule), rows: rowsByRoute.get(routeKey(rule)) };
  });

  for (const { code, served } of servers) {
    if (!served) continue;
    const name = stack.nameOf(code.fn);
    const routes = [...rows.filter((row) => row.function === name), ...gateway.filter(({ event }) => event.fn === code.fn)];
    const shapes = new Set(routes.map(shapeOf));
    const loaded = served.endpoints;
    const isLoaded = ({ endpoints }: AppRule): boolean => endpoints.every((endpoint) => loaded?.includes(endpoint) ?? true);
    const isOwn = ({ appRule, shape, rows: its }: (typeof listed)[number]): boolean => {
      // Patterns share a path in the table, so only what the function loads tells them apart.
      if (its?.[1] || appRule.rule.isPattern) return isLoaded(appRule) && shapes.has(shape);
      return its ? its[0].function === name : shapes.has(shape);
    };
    // The pool's triggers call routes that the API no longer has.
    const isTriggered = ({ appRule, rows: its }: (typeof listed)[number]): boolean => its?.[0].function === null && isLoaded(appRule);
    const own = listed
      .filter(served.kind === "triggers" ? isTriggered : (each) => served.kind === "http" && isOwn(each))
      .map(({ appRule }) => appRule);
    const startsApp = served.kind !== "proxy" && !(served.forwards && fallback);
    const planned = stack.blueprint?.lambda_invoke_permissions.filter(({ from }) => from === stack.planned.get(code.fn)?.name) ?? [];
    const targets = served.forwards ? rows.map((row) => row.function) : [...served.forwardsTo, ...planned.map(({ to }) => to)];
    const handsOverTo = [...new Set(targets.filter((to): to is string => typeof to === "string" && to !== name))];
    code.generated = { served, runtime, rules, own, handsOverTo, startup: startsApp ? startup : [] };
    // Set-up runs what every other function skips, which this evaluation has skipped too.
    if (!requests || !rules || served.kind === "setup") continue;

    const isNear = ({ rule }: AppRule): boolean => own.some((mine) => overlaps(segmentsOf(mine.rule.path), segmentsOf(rule.path)));
    const job = jobs.get(served.job ?? "");
    const unmatched = startsApp && served.kind === "http" ? requests.factsOf(straySteps(app)) : [];
    const sure = [
      ...factsOf(own.filter(isLoaded)),
      ...(job ? requests.ofJob(job) : []),
      ...(served.forwards || fallback?.function === name ? unmatched : []),
    ];
    const near = rules.filter((other) => isLoaded(other) && isNear(other));
    const possible = [...sure, ...factsOf(near), ...(own.length === 0 ? unmatched : [])];
    code.reach = { sure, likely: sure, possible: [...possible, ...requests.factsOf(unfollowed?.stepsAfter(possible) ?? [])] };
  }
  // A handler written by hand may use the runtime's helpers and no more.
  for (const { code, served } of servers) if (!served && code.isExported !== false) followPlain([code], runtimeFile);
}

/** What the checks read of start-up, for each function in turn. A long one passes the same places very often. */
function startupOf({ startup }: Machine): Fact[] {
  const seen = new Trace();
  return startup.facts.filter((fact) =>
    fact.kind === "external" ? !seen.isRepeat(fact.site, fact, false) : /^(aws|setting|dynamic-import)$/.test(fact.kind),
  );
}

/** The Python modules that the runtime imports by name: the app, and the endpoints. It also extends the path, as the runtime does. */
export function generatedEntries(code: FunctionCode): string[] {
  if (!code.generated) return [];
  const { served, runtime, rules = [] } = code.generated;
  const { project, folder } = code;
  const homes = served.endpoints ? [] : (project.list(folder) ?? []).map((name) => posix.join(folder, name));
  project.python.roots = code.roots = [...code.roots, posix.join(runtime.shared, "endpoints"), ...homes];
  const endpoints = served.endpoints ?? rules.flatMap((rule) => rule.endpoints);
  const modules = [knownString(served.app)?.split(":")[0] ?? [], endpoints.map((name) => name.replaceAll("-", "_"))].flat();
  return modules.flatMap((name) => project.python.filesFor(code.handler.file!, name, []));
}
