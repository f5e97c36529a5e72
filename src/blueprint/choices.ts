/** What the user can decide: from an edited blueprint where there is one, and by default otherwise. */
import { basename } from "node:path";
import type { Analysis, Route } from "../analysis/analysis";
import { segmentsOf } from "../analysis/frameworks/paths";
import type { NamedJob } from "../analysis/jobs";
import { groupBy } from "../collections";
import { kebab, pascal, uniqueNames } from "../names";
import type { Slices } from "../slicing/slices";
import type { EditedBlueprint } from "./read";
import { isPythonRuntime, nearestRuntime, type Runtime } from "./runtimes";
import type { Blocker, Blueprint, LambdaFunction, RouteRef, SignInChoice, Trigger } from "./types";

/** A stack holds 500 resources, and each function takes three. This leaves room for tables, alarms and schedules. */
export const MAX_FUNCTIONS = 150;
const MAX_ROUTES_IN_GROUP = 20;
export const GATEWAY_TIMEOUT = 30;

export interface FunctionChoice {
  name: string;
  routes: Route[];
  edited?: LambdaFunction;
  /** Another function of the edited blueprint whose work this one has taken over, with what the user gave it for that. */
  predecessor?: LambdaFunction;
}

export interface Choices {
  name: string;
  runtime: Runtime;
  groups: FunctionChoice[];
  monolith: Route[];
  leftOut: Route[];
  /** As the edited blueprint has them. */
  blockers: Blocker[];
  /** Routes were grouped to fit the stack's limits. */
  isGrouped: boolean;
  /** The function of the edited blueprint that let the app answer requests for no route. */
  fallback?: LambdaFunction;
  /** The choice for a function that samshift adds by itself. */
  special(trigger: Exclude<Trigger, { type: "http" }>, defaultName: string): FunctionChoice;
}

export const keyOf = ({ method, path, pattern }: RouteRef): string => `${method.toUpperCase()} ${path}${pattern ? " (pattern)" : ""}`;
export const refOf = ({ method, path, isListed }: Route): RouteRef => ({ method, path, pattern: isListed ? undefined : true });

export interface Wishes {
  edited?: EditedBlueprint;
  /** One function for each endpoint, or for each of these names. */
  regroup?: "endpoint" | Map<Route, string>;
  auth?: SignInChoice["choice"];
}

/** `routes` are those that the API still has. */
export function choose(analysis: Analysis, routes: Route[], slices: Slices, { edited, regroup }: Wishes): Choices {
  const { manifest, project, app } = analysis;
  const isPython = app.framework !== "express";
  const given = edited?.blueprint;
  const { groups: listed, monolith } = edited ? readRoutes(edited, routes, isPython) : { groups: [], monolith: [] };
  const placed = new Set([...listed.flatMap((group) => group.routes), ...monolith]);
  const known = new Set(given?.api_gateway.routes.map(keyOf));
  const leftOut = routes.filter((route) => !placed.has(route) && known.has(route.key));
  const isKept = (group: FunctionChoice): boolean => !regroup || (regroup === "endpoint" && group.routes.length === 1);
  const groups = listed.filter(isKept);
  const settled = new Set([...groups.flatMap((group) => group.routes), ...monolith, ...leftOut]);
  const fresh = routes.filter((route) => !settled.has(route));
  const unique = uniqueNames(
    given?.lambda_functions.filter((item) => !listed.some((group) => group.edited === item && !isKept(group))).map(({ name }) => name),
  );
  const wanted = [...groupBy(fresh, (route) => (regroup instanceof Map ? regroup : slices.names).get(route)!)].map(([name, members]) => ({
    name,
    routes: members,
  }));
  const room = MAX_FUNCTIONS - groups.length - analysis.jobs.length;
  const isGrouped = wanted.length > room && wanted.length > 0;
  const added = isGrouped ? byPrefix(fresh, Math.max(room, 1)) : wanted;

  const withTrigger = (wanted: Trigger): LambdaFunction | undefined =>
    given?.lambda_functions.find(
      (other) => JSON.stringify(Object.entries(other.trigger).sort()) === JSON.stringify(Object.entries(wanted).sort()),
    );
  const earlierNames = renamedJobs(analysis, given?.schedules ?? []);
  const folder = basename(project.root) === "app" ? basename(project.root.slice(0, -4)) : basename(project.root);
  const words = kebab(manifest.name?.replace(/^@.*\//, "") ?? folder).replace(/^[\d-]+/, "");
  return {
    name:
      given?.name ??
      (`${words}-`
        .slice(0, 17)
        .replace(/-[^-]*$/, "")
        .slice(0, 16) ||
        "app"),
    runtime: given?.lambda_functions[0]?.runtime ?? nearestRuntime(isPython, manifest.runtimeVersion),
    groups: [...groups, ...added.map((group) => ({ ...group, name: unique(group.name) }))],
    monolith,
    leftOut,
    blockers: given?.blockers ?? [],
    isGrouped,
    fallback: withTrigger({ type: "unmatched" }) ?? withTrigger({ type: "catch-all" }),
    special(trigger, defaultName) {
      const earlier = trigger.type === "schedule" ? earlierNames.get(trigger.job) : undefined;
      const isTaken = trigger.type === "schedule" && [...earlierNames.values()].includes(trigger.job);
      const found = earlier ? withTrigger({ type: "schedule", job: earlier }) : isTaken ? undefined : withTrigger(trigger);
      return { name: found?.name ?? unique(defaultName), routes: [], edited: found };
    },
  };
}

/** A job is named after its code, so it may get a new name, even one that another had. It is then known by its file and its schedule. */
function renamedJobs({ jobs }: Analysis, schedules: Blueprint["schedules"]): Map<string, string> {
  const isSame = ({ name, site, written }: NamedJob, earlier: Blueprint["schedules"][number]): boolean =>
    name === earlier.job && site.file.path === earlier.file && written === earlier.written;
  const gone = groupBy(
    schedules.filter((earlier) => !jobs.some((job) => isSame(job, earlier))),
    ({ file, written }) => `${file} ${written}`,
  );
  return new Map(
    jobs
      .filter((job) => !schedules.some((earlier) => isSame(job, earlier)))
      .flatMap(({ name, site, written }) => {
        const earlier = gone.get(`${site.file.path} ${written}`)?.shift();
        return earlier ? [[name, earlier.job] as const] : [];
      }),
  );
}

/** Groups routes by as much of their paths as leaves few enough groups. */
function byPrefix(routes: Route[], limit: number): FunctionChoice[] {
  for (let depth = 4; ; depth--) {
    const groups = groupBy(routes, ({ path }) =>
      segmentsOf(path)
        .slice(0, depth)
        .filter((segment) => !segment.includes("{"))
        .join(" "),
    );
    const size = depth === 0 ? Math.max(MAX_ROUTES_IN_GROUP, Math.ceil(routes.length / limit)) : Infinity;
    const chunks = [...groups].flatMap(([prefix, members]) =>
      Array.from({ length: Math.max(Math.ceil(members.length / size), 1) }, (_, index) => ({
        name: kebab(`routes ${prefix}`),
        routes: size === Infinity ? members : members.slice(index * size, (index + 1) * size),
      })),
    );
    const isEven = depth === 0 || chunks.every((chunk) => chunk.routes.length <= Math.max(2 * MAX_ROUTES_IN_GROUP, routes.length / 10));
    if (depth === 0 || (chunks.length <= limit && isEven)) return chunks;
  }
}

function readRoutes({ blueprint, error }: EditedBlueprint, routes: Route[], isPython: boolean): Pick<Choices, "groups" | "monolith"> {
  const byKey = new Map(routes.map((route) => [route.key, route]));
  const listed = new Set(blueprint.api_gateway.routes.map(keyOf));
  const owners = new Map<string, string>();
  const take = (ref: RouteRef, owner: string, path: (string | number)[]): Route[] => {
    const key = keyOf(ref);
    if (owners.has(key))
      throw error(path, `${key} is also in ${owners.get(key)}.`, "A route can be in one place only; remove one of them.");
    owners.set(key, owner);
    // A route that the blueprint knew and the app has since lost is no mistake.
    if (!byKey.has(key) && !listed.has(key))
      throw error(path, `The app has no route ${key}.`, "Copy the method and path from api_gateway.routes.");
    return [byKey.get(key) ?? []].flat();
  };
  const monolith = blueprint.monolith_routes.flatMap((ref, index) => take(ref, "monolith_routes", ["monolith_routes", index]));
  const onMonolith = new Set(blueprint.monolith_routes.map(keyOf));

  const names = new Set<string>();
  const groups = blueprint.lambda_functions.flatMap((edited, index): FunctionChoice[] => {
    const at = (...path: (string | number)[]): (string | number)[] => ["lambda_functions", index, ...path];
    const { name, runtime, trigger, timeout } = edited;
    if (names.has(pascal(name)))
      throw error(
        at("name"),
        `Another function is already called ${name}.`,
        "Rename one. To merge them, move the routes into one function and delete the other.",
      );
    names.add(pascal(name));
    if (isPythonRuntime(runtime) !== isPython)
      throw error(at("runtime"), `${runtime} cannot run this app.`, `Use a ${isPython ? "python" : "nodejs"} runtime.`);
    if (runtime !== blueprint.lambda_functions[0]!.runtime)
      throw error(
        at("runtime"),
        "The functions share their dependencies, so they need the same runtime.",
        `Change every function, or use ${blueprint.lambda_functions[0]!.runtime} here.`,
      );
    if (timeout > GATEWAY_TIMEOUT && !["schedule", "setup", "queue", "invoke"].includes(trigger.type))
      throw error(at("timeout"), `API Gateway waits ${GATEWAY_TIMEOUT} seconds at most.`, "Lower the timeout.");
    edited.permissions?.forEach(({ resource, file }, position) => {
      if (!file && !/^(arn:\S+|[\w.${}/-]+|\*)$/.test(resource))
        throw error(at("permissions", position, "resource"), `"${resource}" does not name a resource.`, "Give its name or ARN.");
    });
    if (trigger.type !== "http") return [];
    // Listing a route under monolith_routes is enough to take it from its function.
    const own = trigger.routes.flatMap((ref, position) =>
      onMonolith.has(keyOf(ref)) ? [] : take(ref, name, at("trigger", "routes", position)),
    );
    return own.length > 0 ? [{ name, routes: own, edited }] : [];
  });
  return { groups, monolith };
}
