import { takesNoResource } from "../analysis/libraries/aws-actions";
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../collections";
import { compareText } from "../compare";
import { type Fact, factsOf, placeOf } from "../analysis/evaluate/facts";
import { constant } from "../analysis/evaluate/values";
import { presumedResources } from "../analysis/hazards/permissions";
import { callsToUnknownTables, DESCRIBE_IT } from "../analysis/hazards/tables";
import { awsCallsOf } from "../analysis/report";
import { patternOf } from "../analysis/resources";
import { indexesOf } from "../analysis/tables";
import { droppedFiles } from "../codegen/copied-files";
import { keptFacts } from "../messaging/plan";
import { createdChannels } from "./channels";
import { GATEWAY_TIMEOUT, MAX_FUNCTIONS, refOf } from "./choices";
import { messagingOf } from "./messaging";
import type { Plan, PlannedFunction } from "./plan";
import { replacedRoutes, servedRoutes, signInNotes, signInOf } from "./sign-in";
import { concerns, managedStateOf } from "./state";
import { tableVariables } from "./table-variables";
import type { Blocker, Blueprint, Dropped, LambdaFunction, Permission } from "./types";
import { variablesByFunction } from "./variables";

/** Lambda gives CPU in proportion to memory, and starting a framework is mostly CPU. */
const DEFAULT_MEMORY = 1024;
/** A failed message waits six times its consumer's timeout, so that is kept short. */
const TIMEOUTS: Record<string, number> = { schedule: 900, setup: 900, queue: 60 };
/** The setting that names the domain or address which the app sends mail from. */
export const SES_IDENTITY = "${SES_IDENTITY}";

/** The entries that no line of the app gave, each once. */
function addedByUser<Item extends { file?: string }>(own: Item[] = [], inherited: Item[] = []): Item[] {
  const added = inherited.filter((item) => !own.some((other) => isDeepStrictEqual(item, other)));
  return [...own, ...added].filter(({ file }) => file === undefined);
}

export function blueprintOf(plan: Plan): Blueprint {
  const { analysis, choices, functions, gateway } = plan;
  const variables = variablesByFunction(plan);
  const startup = analysis.machine.startup.facts.filter((fact) => fact.kind === "aws" && !plan.slices.setup.facts.has(fact));
  const unknown = new Set<Fact>(callsToUnknownTables(analysis));
  const overridable = tableVariables(analysis);
  const named = (service: string): Blueprint["s3_buckets"] =>
    [
      ...new Map(
        awsCallsOf(analysis.facts)
          .toReversed()
          .flatMap((call) => (call.service === service && call.resource ? [[call.resource, call] as const] : [])),
      ),
    ].map(([name, { file, line }]) => ({ name, file, line }));

  const describe = (planned: PlannedFunction): LambdaFunction => {
    const { name, trigger, edited, predecessor, routes, site } = planned;
    const startsApp =
      trigger.type !== "proxy" && !(trigger.type === "catch-all" && functions.some((other) => other.trigger.type === "unmatched"));
    const auths = [...new Set(routes.map(({ auth }) => auth.requirement))];
    const { file, line } = routes.find(({ auth }) => auth.file)?.auth ?? {};
    const own = keptFacts(planned.facts, planned.sends).filter((fact) => trigger.type === "setup" || !plan.slices.setup.facts.has(fact));
    const derived = variables.get(planned)!.map((variable) => ({ name: variable.name, file: variable.file, line: variable.line }));
    return {
      name,
      // The compiler drafts a native function like any other, and the written handler is kept as an edit.
      ...(edited?.form === "native" ? { form: edited.form, form_reason: edited.form_reason } : formOf(planned)),
      trigger,
      ...placeOf(site),
      runtime: choices.runtime,
      memory: Math.max(edited?.memory ?? 0, predecessor?.memory ?? 0) || DEFAULT_MEMORY,
      timeout: edited?.timeout ?? TIMEOUTS[trigger.type] ?? GATEWAY_TIMEOUT - 1,
      auth: trigger.type === "http" ? auths.join(" | ") : undefined,
      auth_evidence: trigger.type === "http" && file && line ? { file, line } : undefined,
      source_files: [...new Set([site.file.path, ...factsOf(planned.facts, "call").map(({ callee }) => callee.scope.file.path)])].sort(
        compareText,
      ),
      environment_variables: [
        ...derived,
        ...addedByUser(edited?.environment_variables, predecessor?.environment_variables).filter(
          (item) => !derived.some((other) => other.name === item.name),
        ),
      ],
      permissions: [
        ...permissionsOf(plan, unknown, [...(startsApp ? startup : []), ...own]),
        ...addedByUser(edited?.permissions, predecessor?.permissions),
      ],
    };
  };

  const messaging = messagingOf(plan);
  return {
    version: 1,
    name: choices.name,
    framework: analysis.app.framework,
    entry: analysis.entry.file,
    lambda_functions: functions.map(describe),
    monolith_routes: choices.monolith.map(refOf),
    blockers: blockersOf(plan),
    api_gateway: {
      type: "HTTP",
      routes: servedRoutes(analysis, plan.signIn).map((route) => ({
        ...refOf(route),
        gateway_path: gateway.get(route),
        ...placeOf(route.rules[0]!.site),
      })),
    },
    dynamodb_tables: analysis.tables.map((table) => ({ ...table, variable: overridable.get(table.name)?.variable })),
    s3_buckets: named("s3").map((bucket) => ({ ...bucket, default_name: analysis.defaultName(bucket.name) })),
    created_channels: createdChannels(analysis, plan.slices.setup),
    ...signInOf(plan),
    managed_state: managedStateOf(plan.state),
    ...messaging,
    sqs_queues: [...named("sqs"), ...messaging.sqs_queues],
    schedules: functions.flatMap(({ name, job }) =>
      job
        ? [
            {
              job: job.name,
              function: name,
              written: job.written,
              expressions: "expressions" in job.timing ? job.timing.expressions : [],
              timezone: job.timezone,
              ...placeOf(job.site),
            },
          ]
        : [],
    ),
    lambda_invoke_permissions: functions.flatMap(({ name, invokes }) =>
      [...invokes].map(([to, site]) => ({ from: name, to, ...placeOf(site) })),
    ),
    dropped_functions: [...replacedRoutes(plan.signIn), ...droppedOf(plan)],
    notes: [...notesOf(plan), ...signInNotes(plan.signIn)],
  };
}

const USES_OTHERS = "It describes or calls the other handlers.";

function formOf({ loadsAll, unsliced, trigger, endpoints, edited }: PlannedFunction): Pick<LambdaFunction, "form" | "form_reason"> {
  if (trigger.type === "proxy") return { form: "sliced", form_reason: "It passes requests to the monolith and loads none of the app." };
  if (loadsAll && trigger.type !== "http") return { form: "wrapped", form_reason: "Describing the API needs every handler." };
  const isAsked = edited?.form === "wrapped" && edited.form_reason !== USES_OTHERS;
  if (loadsAll) return { form: "wrapped", form_reason: isAsked ? "The blueprint asks for the whole app." : USES_OTHERS };
  if (unsliced && !unsliced.isUnresolved && unsliced.view.kind !== "unknown") {
    return { form: "sliced", form_reason: "Other routes or other code use its handler too, so that stays in shared code." };
  }
  if (unsliced) return { form: "wrapped", form_reason: "Its handler cannot be told apart from shared code, so every function loads it." };
  const reason = endpoints.find(({ staysBecause }) => staysBecause)?.staysBecause;
  return { form: "sliced", form_reason: reason && `Its handler stays in shared code, behind a gate, because ${reason}.` };
}

function permissionsOf({ analysis }: Plan, toUnknownTables: Set<Fact>, facts: Fact[]): Permission[] {
  // A blocker says that these are allowed on every table that fits.
  const widened = factsOf(facts, "aws").map((fact) =>
    toUnknownTables.has(fact) ? { ...fact, resource: constant(patternOf(fact.resource, "*")) } : fact,
  );
  const permissions = awsCallsOf(widened).flatMap(({ service, action, resource, index, file, line }) => {
    if (takesNoResource({ service, action })) return [{ action: `${service}:${action}`, resource: "*", file, line }];
    // A resource that is only known at run time is one of the app's own.
    const own = service === "dynamodb" ? analysis.tables.map(({ name }) => name) : presumedResources(analysis, { service, action });
    const resources = service === "ses" ? [SES_IDENTITY] : resource === null ? own : [resource];
    return resources.flatMap((name) => {
      const schema = analysis.tables.find((table) => table.name === name)?.schema;
      const indexes = index === "*" ? [undefined, ...(schema ? indexesOf(schema) : ["*"])] : [index];
      return indexes.map((each): Permission => ({ action: `${service}:${action}`, resource: name, index: each, file, line }));
    });
  });
  return [...new Map(permissions.toReversed().map((item) => [`${item.resource} ${item.index ?? ""} ${item.action}`, item]))]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, item]) => item);
}

function blockersOf({ analysis, choices, state }: Plan): Blocker[] {
  const elsewhere = new Set([...choices.monolith, ...choices.leftOut].map(({ key }) => key));
  const counts = new Map<string, number>();
  const hazards = analysis.hazards.filter(({ status }) => status === "blocker");
  // An id passes to the next blocker in the file when one comes or goes, and what was accepted must not pass with it.
  const wordsOf = ({ kind, file, what }: Pick<Blocker, "kind" | "file" | "what">): string => `${kind} ${file} ${what}`;
  const earlier = groupBy(choices.blockers, wordsOf);
  const present = new Set(hazards.map(wordsOf));
  const reworded = choices.blockers.filter((blocker) => !present.has(wordsOf(blocker)));
  return hazards
    .map(({ kind, file, line, what, remedy, routes }) => {
      // Not the line, which any edit above it would change.
      const base = `${kind}:${file}`;
      counts.set(base, (counts.get(base) ?? 0) + 1);
      const id = counts.get(base) === 1 ? base : `${base}:${counts.get(base)}`;
      const avoided = (routes.length > 0 && routes.every((key) => elsewhere.has(key))) || undefined;
      const isOffered = concerns(
        state.offered.filter(({ obstacle }) => !obstacle),
        { kind, file, line },
      );
      const wayOut = isOffered ? `Enable it under managed_state in blueprint.json. Or: ${remedy}` : remedy;
      const before = earlier.get(wordsOf({ kind, file, what }))?.shift() ?? reworded.find((blocker) => blocker.id === id);
      return { id, kind, file, line, what, way_out: wayOut, routes, accepted: before?.accepted ?? false, avoided };
    })
    .filter((blocker) => !concerns(state.taken, blocker));
}

export const openBlockers = ({ blockers }: Blueprint): Blocker[] => blockers.filter(({ accepted, avoided }) => !accepted && !avoided);

function droppedOf({ analysis, slices, choices }: Plan): Dropped[] {
  const { app, entry, project } = analysis;
  const server = app.listens ?? (entry.mainBlock && { file: project.source(entry.file), node: entry.mainBlock.serves });
  return [
    ...choices.leftOut.map(({ key, rules }) => ({
      name: key,
      reason: "The blueprint leaves this route out, so it answers 404.",
      ...placeOf(rules[0]!.site),
    })),
    ...(server
      ? [
          {
            name: "Opening a port",
            reason: "API Gateway receives the requests. The call is still made, and opens nothing.",
            ...placeOf(server),
          },
        ]
      : []),
    ...slices.setup.calls.map((site) => ({
      name: site.file.text.slice(site.node.callee.start, site.node.callee.end).replace(/\s+/g, ""),
      reason: site.isJob ? "The job runs on its schedule, and not on each cold start." : "Set-up does not run on each cold start.",
      ...placeOf(site),
    })),
    ...droppedFiles(analysis).map(({ path, reason }) => ({ name: posix.basename(path), reason, file: path, line: 1 })),
  ];
}

function notesOf({ analysis, choices, gateway }: Plan): string[] {
  const indirect = choices.groups.flatMap(({ routes }) => routes).filter((route) => !gateway.has(route) || /.\/$/.test(route.path));
  const schemaless = analysis.tables.filter(({ schema }) => !schema).map((table) => table.default_name ?? table.name);
  return [
    choices.isGrouped && `A stack holds about ${MAX_FUNCTIONS} functions, so the ${analysis.routes.length} routes are grouped by path.`,
    indirect.length > 0 &&
      `API Gateway has no route for ${indirect.length > 6 ? `${indirect.length} paths` : indirect.map(({ key }) => key).join(", ")} (a trailing slash, a pattern, or its limits). The catch-all passes them on, which adds one function call.`,
    schemaless.length > 0 &&
      !analysis.hazards.some(({ kind }) => kind === "unknown-table") &&
      `No set-up code was found for ${schemaless.join(", ")}, so the stack cannot create ${schemaless.length === 1 ? "it" : "them"}. ${DESCRIBE_IT}.`,
  ].filter((note) => note !== false);
}
