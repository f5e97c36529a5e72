import { handlerFileName, handlerProperty } from "../codegen/handlers";
import type { Sources } from "../codegen/sources";
import type { PlannedFunction } from "../blueprint/plan";
import type { Blueprint, LambdaFunction } from "../blueprint/types";
import { groupBy } from "../collections";
import { pascal } from "../names";
import { cognitoFor, routeAuth } from "./cognito";
import { messagingFor } from "./messaging";
import { alarm } from "./operations";
import { invokeStatement, statementsFor } from "./policies";
import { scheduleEvents } from "./schedules";
import type { Settings } from "./settings";
import { stateFor } from "./state";
import { inline, ref, sub, when } from "./yaml";

/** A role's inline policies hold 10,240 characters and a managed one 6,144; an ARN takes up to 120. */
const ARNS_PER_POLICY = 45;

export const logicalId = (name: string): string => `${pascal(name)}Function`;

export interface FunctionContext {
  sources: Sources;
  blueprint: Blueprint;
  settings: Settings;
  /** What Globals already sets. */
  common: { memory: number; timeout: number; variables: Set<string> };
  build?: object;
}

export function functionResources(context: FunctionContext, planned: PlannedFunction, described: LambdaFunction): Record<string, object> {
  const { sources, blueprint, settings, common, build } = context;
  const { name, trigger, invokes, loadsAll, gatewayRoutes } = planned;
  const id = logicalId(name);
  const callees = [...invokes.keys()];
  const chunks =
    callees.length > ARNS_PER_POLICY
      ? Array.from({ length: Math.ceil(callees.length / ARNS_PER_POLICY) }, (_, index) =>
          callees.slice(index * ARNS_PER_POLICY, (index + 1) * ARNS_PER_POLICY),
        )
      : [];
  const additions = [messagingFor(sources.plan, planned), ...stateFor(sources.plan, planned), cognitoFor(blueprint, planned)];
  const byCondition = groupBy(described.permissions ?? [], ({ resource }) => settings.conditionOf(resource));
  const statements = [
    ...statementsFor(byCondition.get(undefined) ?? [], settings),
    ...additions.flatMap((added) => added.statements),
    ...(callees.length > 0 && chunks.length === 0 ? [invokeStatement(callees)] : []),
  ];
  const policies = [
    ...(statements.length > 0 ? [{ Statement: statements }] : []),
    ...[...byCondition].flatMap(([condition, permissions]) =>
      condition ? [when(condition, { Statement: statementsFor(permissions, settings) })] : [],
    ),
    ...chunks.map((_, index) => ref(`${id}Invoke${index + 1}`)),
  ];
  const variables = [
    ...settings
      .variablesOf(described)
      .filter((variable) => !common.variables.has(variable))
      .map((variable) => [variable, settings.valueOf(variable)]),
    ...(trigger.type === "proxy" ? [["MONOLITH_URL", ref("MonolithUrl")]] : []),
    ...additions.flatMap((added) => added.variables),
  ];
  const schedule = blueprint.schedules.find((item) => item.function === name);
  const job = sources.plan.analysis.jobs.find((item) => item.name === schedule?.job);
  const numbered = (prefix: string, index: number): string => (index === 0 ? prefix : `${prefix}${index + 1}`);
  const events = [
    ...additions.flatMap((added) => added.events ?? []),
    ...(trigger.type === "catch-all" ? [["Default", { Type: "HttpApi", Properties: { ApiId: ref("Api") } }]] : []),
    ...gatewayRoutes.map(({ method, path }, index) => [
      numbered("Http", index),
      { Type: "HttpApi", Properties: { ApiId: ref("Api"), Method: method, Path: path, Auth: routeAuth(blueprint, method, path) } },
    ]),
    ...(schedule ? scheduleEvents(schedule, job, settings) : []).map((event, index) => [numbered("Schedule", index), event]),
  ];
  // SAM installs the packages where a function's CodeUri has a package.json. Doing that once is what keeps builds short.
  const installs = build !== undefined && trigger.type === "catch-all";
  const seesAllFolders = build === undefined && loadsAll;

  const resource = {
    Type: "AWS::Serverless::Function",
    Properties: {
      FunctionName: sub(`\${AWS::StackName}-${name}`),
      CodeUri: installs ? "." : seesAllFolders ? "functions" : `functions/${name}`,
      Handler: seesAllFolders ? `${name}/${handlerProperty(sources)}` : undefined,
      MemorySize: described.memory === common.memory ? undefined : described.memory,
      Timeout: described.timeout === common.timeout ? undefined : described.timeout,
      Environment: variables.length > 0 ? { Variables: Object.fromEntries(variables) } : undefined,
      Policies: policies.length > 0 ? policies : undefined,
      // The monolith did not run a failed job again.
      EventInvokeConfig: schedule ? { MaximumRetryAttempts: 0 } : undefined,
      Events: events.length > 0 ? Object.fromEntries(events) : undefined,
    },
    Metadata: build && {
      BuildMethod: "esbuild",
      BuildProperties: installs
        ? { ...plainCopy(build), EntryPoints: inline([`functions/${name}/${handlerFileName(sources)}`]), UseNpmCi: true }
        : build,
    },
  };
  return {
    [id]: resource,
    ...Object.fromEntries(
      chunks.map((names, index) => [
        `${id}Invoke${index + 1}`,
        { Type: "AWS::IAM::ManagedPolicy", Properties: { PolicyDocument: { Version: "2012-10-17", Statement: [invokeStatement(names)] } } },
      ]),
    ),
    ...(schedule && { [`${pascal(name)}Alarm`]: alarm(`The job ${name} failed.`, "AWS/Lambda", "Errors", "FunctionName", ref(id)) }),
  };
}

const plainCopy = (value: object): object => JSON.parse(JSON.stringify(value)) as object;
