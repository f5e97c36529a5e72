/** The architect: from the analysis and the user's choices to the functions that the project will have. */
import type { Analysis, Route } from "../analysis/analysis";
import { type Fact, factsOf } from "../analysis/evaluate/facts";
import type { Site } from "../analysis/evaluate/values";
import { type Rule, type Step, straySteps } from "../analysis/frameworks/model";
import { below, covers, overlaps, segmentsOf } from "../analysis/frameworks/paths";
import type { NamedJob } from "../analysis/jobs";
import { isInvoked, isQueued, type QueuedWork, type Sending, sendingsOf } from "../messaging/plan";
import { findRemoteCalls } from "../messaging/remote-calls";
import { findWork, type Work } from "../messaging/work";
import { SETUP_FUNCTION, uniqueNames } from "../names";
import type { Endpoint } from "../slicing/endpoints";
import type { Part } from "../slicing/parts";
import { slice, type Slices } from "../slicing/slices";
import { actionsNeeded } from "../state/offers";
import { choose, type Choices, type FunctionChoice, refOf, type Wishes } from "./choices";

import { useOfOtherRoutes } from "./introspection";
import { bySpecificity, gatewayPaths, Routing } from "./routing";
import { chooseSignIn, servedRoutes, type SignIn } from "./sign-in";
import { chooseState, type StateChoices } from "./state";
import type { Trigger } from "./types";

export interface PlannedFunction extends FunctionChoice {
  trigger: Trigger;
  site: Site;
  /** What its requests or its job can do, leaving start-up aside. */
  facts: Fact[];
  endpoints: Endpoint[];
  parts: Part[];
  loadsAll: boolean;
  /** Set when a handler that it serves is registered by code that every function runs. */
  unsliced?: Rule;
  /** The functions to which it sends a request at once, when the route table names them. True for any. */
  forwards: boolean | string[];
  gatewayRoutes: { method: string; path: string }[];
  /** The functions that it hands requests to, each with the route that makes that necessary. */
  invokes: Map<string, Site>;
  job?: NamedJob;
  /** Requests pass through the app in it. */
  answersRequests: boolean;
  sends: Sending[];
  consumes?: QueuedWork;
}

/** A line of routes.json. */
export interface TableRow {
  method: string;
  path: string;
  function: string | null;
  endpoints?: string[];
}

export interface Plan {
  analysis: Analysis;
  slices: Slices;
  choices: Choices;
  functions: PlannedFunction[];
  gateway: Map<Route, string>;
  table: TableRow[];
  work: Work[];
  state: StateChoices;
  signIn: SignIn;
}

/** What the API, its log groups, alarms, domain and policies take of a stack's 500 resources. */
const SHARED_RESOURCES = 25;
/** A consumer with its role, mapping, two queues, alarm, rule and policy. */
const RESOURCES_PER_QUEUE = 8;
/** A user pool, its client, and its triggers' function with its role, policy and permission. */
const RESOURCES_PER_POOL = 6;

export function planOf(analysis: Analysis, wishes: Wishes = {}): Plan {
  const slices = slice(analysis);
  const signIn = chooseSignIn(analysis, wishes);
  const { scheme } = signIn;
  const choices = choose(analysis, servedRoutes(analysis, signIn), slices, wishes);
  const { app, requests, jobs, tables } = analysis;
  const pool = scheme ? RESOURCES_PER_POOL + scheme.roles.length : 0;
  const free = 500 - SHARED_RESOURCES - pool - tables.length - 7 * jobs.length - 2 * choices.groups.length;
  const room = Math.floor((free - analysis.routes.length) / RESOURCES_PER_QUEUE) - 1;
  const unique = uniqueNames();
  const work = [
    ...findWork(analysis, slices, wishes.edited?.blueprint.detached_work ?? [], room, unique),
    ...findRemoteCalls(analysis, slices, wishes.edited, unique),
  ];
  const state = chooseState(analysis, wishes.edited);
  const queued = work.filter(isQueued);
  const spare = free - RESOURCES_PER_QUEUE * queued.length;
  const gateway = gatewayPaths([...choices.groups.map(({ routes }) => routes), choices.monolith], spare);
  const routing = new Routing(analysis, slices, new Set([...gateway.keys()].flatMap(({ rules }) => rules)));

  const build = (
    choice: FunctionChoice,
    trigger: Trigger,
    steps: Step[],
    more: Partial<PlannedFunction> = {},
    routers: object[] = [],
  ): PlannedFunction => {
    const facts = more.facts ?? requests.factsOf(steps);
    const loadsAll =
      more.loadsAll ??
      (choice.edited?.form === "wrapped" &&
        !more.unsliced?.isUnresolved &&
        more.unsliced?.view.kind !== "unknown" &&
        trigger.type === "http");
    const worker = more.consumes ? [more.consumes.queued.callee, ...more.consumes.queued.worker.builtWith] : [];
    const roots = [...steps.map(({ value }) => value), ...(more.job ? [more.job.callback] : []), ...worker];
    const needed = slices.parts.neededBy(roots, facts, routers);
    const gatewayRoutes = choice.routes.flatMap((route) =>
      gateway.has(route) ? [{ method: route.method, path: gateway.get(route)! }] : [],
    );
    const parts = slices.parts.all.filter((part) => loadsAll || needed.has(part));
    const planned = {
      ...choice,
      trigger,
      site: app.site,
      facts,
      parts,
      forwards: false,
      gatewayRoutes,
      invokes: new Map(),
      endpoints: [],
      answersRequests: ["http", "unmatched", "description", "cognito"].includes(trigger.type),
      sends: more.consumes ? [] : sendingsOf(queued, facts, choice.routes),
      ...more,
      loadsAll,
    };
    return loadsAll ? { ...planned, endpoints: slices.endpoints } : planned;
  };
  const special = (
    trigger: Exclude<Trigger, { type: "http" }>,
    name: string,
    steps: Step[],
    more?: Partial<PlannedFunction>,
    routers?: object[],
  ): PlannedFunction => build(choices.special(trigger, name), trigger, steps, more, routers);

  const proxy =
    choices.monolith.length > 0
      ? build({ ...choices.special({ type: "proxy" }, "monolith-proxy"), routes: choices.monolith }, { type: "proxy" }, [])
      : undefined;
  const owners = new Map<Rule, string>(
    [...choices.groups, ...(proxy ? [proxy] : [])].flatMap(({ name, routes }) =>
      routes.flatMap(({ rules }) => rules.map((rule) => [rule, name] as const)),
    ),
  );
  const reach = app.reach.map((item) => ({ ...item, segments: segmentsOf(item.path) }));
  const serving = (choice: FunctionChoice, trigger: Trigger): PlannedFunction => {
    const { served, handedOver } = routing.reachOf(choice.routes, (rule) => owners.has(rule) && owners.get(rule) !== proxy?.name);
    const paths = choice.routes.map(({ path }) => segmentsOf(path));
    const routers =
      slices.parts.all.length > 0
        ? reach.filter(({ segments }) => paths.some((path) => overlaps(segments, path))).map(({ router }) => router)
        : [];
    const use = useOfOtherRoutes(analysis, choice.routes);
    const rules = use === "calls" ? app.rules : [...served];
    // A narrower route is known from the path alone, so its requests need not meet this function's middleware first.
    const isNarrower = (rule: Rule): boolean =>
      rule.method === choice.routes[0]!.method && paths.every((path) => !covers(segmentsOf(rule.path), path));
    const narrower = [...new Set([...handedOver].filter(isNarrower).flatMap((rule) => owners.get(rule) ?? []))].filter(
      (name) => name !== choice.name,
    );
    return build(
      choice,
      trigger,
      [...rules.flatMap((rule) => requests.stepsOf(rule)), ...routing.stepsAfterOverride(handedOver)],
      {
        site: choice.routes[0]!.rules[0]!.site,
        loadsAll: use && true,
        forwards: narrower.length > 0 && narrower,
        endpoints: [...new Set(rules.flatMap((rule) => slices.endpointOf.get(rule) ?? []))],
        unsliced: choice.routes.flatMap((route) => route.rules).find((rule) => !slices.endpointOf.has(rule)),
        invokes: new Map(
          [...handedOver].flatMap((rule) =>
            owners.has(rule) && owners.get(rule) !== choice.name ? [[owners.get(rule)!, rule.site] as const] : [],
          ),
        ),
      },
      routers,
    );
  };
  const http = choices.groups.map((choice) => serving(choice, { type: "http", routes: choice.routes.map(refOf) }));
  const accountRoutes = [scheme?.login, scheme?.registration].flatMap((form) => form?.route ?? []);
  const triggers = (scheme ? [{ type: "cognito" } as const] : []).map((trigger): PlannedFunction => ({
    ...serving({ ...choices.special(trigger, "cognito-triggers"), routes: accountRoutes }, trigger),
    forwards: false,
    invokes: new Map(),
  }));

  // The catch-all has no permissions on data, so it passes on what it could not answer without them.
  const everyRouter = reach.map(({ router }) => router);
  const describesAnywhere = app.descriptionPaths.includes(below(""));
  const strays = [...straySteps(app), ...routing.stepsAfterOverride(app.rules)];
  const needsData =
    state.taken.some((offer) => actionsNeeded(offer, requests.factsOf(straySteps(app)), true).length > 0) ||
    factsOf([...requests.factsOf(strays), ...analysis.machine.startup.facts.filter((fact) => !slices.setup.facts.has(fact))], "aws")
      .length > 0;
  const unmatched =
    describesAnywhere || needsData
      ? special({ type: "unmatched" }, "unmatched", strays, { loadsAll: describesAnywhere }, everyRouter)
      : undefined;
  const described = describesAnywhere
    ? []
    : app.descriptionPaths
        .filter((path) => !analysis.routes.some(({ key }) => key === `GET ${path}`))
        .map((path) => ({ method: "GET", path }));
  const description =
    described.length > 0
      ? special({ type: "description" }, "openapi", app.unmatched, { loadsAll: true, gatewayRoutes: described })
      : undefined;
  const catchAll = special({ type: "catch-all" }, "catch-all", unmatched ? [] : strays, { forwards: true }, unmatched ? [] : everyRouter);
  const fallback = unmatched ?? catchAll;
  if (fallback.edited !== choices.fallback) fallback.predecessor = choices.fallback;
  const answering = [...http, proxy, description, unmatched].flatMap((item) => item ?? []);
  catchAll.invokes = new Map(answering.map(({ name, site }) => [name, site]));

  const rows = analysis.routes.map(({ method, path, rules }): TableRow => {
    const endpoints = [...new Set(rules.flatMap((rule) => slices.endpointOf.get(rule)?.name ?? []))];
    const owner = owners.get(rules[0]!) ?? null;
    return {
      method,
      path,
      function: owner,
      endpoints:
        endpoints.join() === owner && rules.every((rule) => slices.endpointOf.get(rule)?.rules.length === 1) ? undefined : endpoints,
    };
  });
  const table = [
    ...[...rows, ...described.map((route) => ({ ...route, function: description!.name }))].sort(bySpecificity),
    ...(unmatched ? [{ method: "ANY", path: below(""), function: unmatched.name }] : []),
  ];
  const scheduled = jobs.map((job) =>
    special({ type: "schedule", job: job.name }, job.name, [], { job, facts: job.facts, site: job.site }),
  );
  const consumers = queued.map((consumes) => {
    const { facts, worker } = consumes.queued;
    const endpoints = typeof worker.home.movedTo === "object" ? [worker.home.movedTo] : [];
    const { name } = consumes;
    return special(isInvoked(consumes) ? { type: "invoke", call: name } : { type: "queue", queue: name }, name, [], {
      consumes,
      facts,
      endpoints,
      site: consumes.site,
    });
  });
  for (const caller of [catchAll, ...answering, ...triggers, ...scheduled])
    for (const { name, consumes, site } of consumers)
      if (caller.sends.some((sent) => sent.work === consumes && sent.via === "callee")) caller.invokes.set(name, site);
  const [migration] = slices.setup.migrations;
  const setup = migration ? [special({ type: "setup" }, SETUP_FUNCTION, [], { site: migration, facts: [...slices.setup.facts] })] : [];
  return {
    analysis,
    slices,
    choices,
    gateway,
    table,
    work,
    state,
    signIn,
    functions: [catchAll, ...answering, ...triggers, ...scheduled, ...consumers, ...setup],
  };
}
