import { dirname, resolve } from "node:path";
import { UserError } from "../errors";
import { Evaluator } from "../sam/intrinsics";
import type { Statement } from "../sam/policy";
import { roleOf } from "../sam/role";
import type { Resource, Template } from "../sam/template";
import { asFields, asStrings, type Fields } from "../sam/values";
import { ACCOUNT, arn, REGION, STACK_NAME } from "./account";
import { authorizerOf, type JwtAuthorizer } from "./cognito/spec";
import type { Log } from "./log";
import { physicalName, resourceValue } from "./names";
import { chooseParameters, type Settings, type Variables } from "./parameters";
import { declaredVariables } from "./variables";

export interface FunctionSpec {
  id: string;
  name: string;
  arn: string;
  runtime: string;
  handler: string;
  codeDir: string;
  layerDirs: string[];
  timeoutSeconds: number;
  memoryMb: number;
  variables: Variables;
  statements: Statement[];
  /** Such as `GET /todos/{id}` or `$default`. */
  routeKeys: string[];
  /** By route key. */
  authorizers?: Record<string, JwtAuthorizer>;
  /** `input` replaces the event that the schedule sends. */
  schedules: { input?: string }[];
  queues: QueueSource[];
}

export interface QueueSource {
  arn: string;
  batchSize: number;
  reportsItemFailures: boolean;
}

/** A template with everything decided that a deploy decides. */
export interface Deployment {
  evaluator: Evaluator;
  functions: FunctionSpec[];
}

const SUPPORTED_RUNTIME = /^(nodejs\d+\.x|python3\.\d+)$/;
const UNSUPPORTED_API_PROPERTIES = ["CorsConfiguration", "StageName"];
const LAYER = "AWS::Serverless::LayerVersion";

/** `awsUrl` is where functions reach the other services; queue URLs start with it. */
export function planDeployment(template: Template, settings: Settings, awsUrl: string, warn: Log): Deployment {
  const evaluator: Evaluator = new Evaluator(template, {
    parameters: {
      ...chooseParameters(template, settings),
      "AWS::AccountId": ACCOUNT,
      "AWS::Partition": "aws",
      "AWS::Region": REGION,
      "AWS::StackId": arn("cloudformation", `stack/${STACK_NAME}/00000000-0000-0000-0000-000000000000`),
      "AWS::StackName": STACK_NAME,
      "AWS::URLSuffix": "amazonaws.com",
    },
    resourceValue: (resource, attribute) => resourceValue(resource, attribute, evaluator, awsUrl),
  });
  const functions = evaluator.resourcesOfType("AWS::Serverless::Function").map((fn) => toFunction(fn, evaluator, settings, warn));
  if (functions.length === 0) {
    throw new UserError(
      "The template has no functions.",
      "Name the folder that `samshift migrate` wrote.",
      template.placeOf(["Resources"]),
    );
  }
  checkRoutes(functions, template);
  for (const api of evaluator.resourcesOfType("AWS::Serverless::HttpApi")) {
    const ignored = UNSUPPORTED_API_PROPERTIES.filter((name) => ![undefined, "$default"].includes(evaluator.property(api, name) as string));
    for (const name of ignored) warn(`${name} of ${api.id} has no effect in the local stack.`);
  }
  return { evaluator, functions };
}

function toFunction(fn: Resource, evaluator: Evaluator, settings: Settings, warn: Log): FunctionSpec {
  const property = (name: string) => evaluator.property(fn, name);
  const runtime = String(property("Runtime"));
  if (!SUPPORTED_RUNTIME.test(runtime)) {
    const place = evaluator.template.placeOf(["Resources", fn.id, "Properties", "Runtime"]);
    throw new UserError(`${fn.id} has the runtime ${runtime}.`, "The local stack runs only Node.js and Python functions.", place);
  }
  const role = roleOf(fn, evaluator);
  for (const policy of role.unknownPolicies) warn(`${policy} grants nothing here, as its statements are not in the template.`);

  const events = Object.values(asFields(property("Events"))).map(asFields);
  const eventsOfType = (...types: string[]) =>
    events.filter((event) => types.includes(String(event.Type))).map((event) => asFields(event.Properties));
  for (const { Type } of events) {
    if (!["HttpApi", "Schedule", "ScheduleV2", "SQS", "Cognito"].includes(String(Type)))
      warn(`Events of type ${Type} are not delivered by the local stack.`);
  }

  const authorizers = eventsOfType("HttpApi").flatMap((event) => {
    const authorizer = authorizerOf(event, evaluator);
    if (typeof authorizer === "string") warn(`The authorizer ${authorizer} has no effect in the local stack.`);
    return typeof authorizer === "object" ? [[toRouteKey(event), authorizer] as const] : [];
  });

  const name = physicalName(fn, evaluator);
  return {
    id: fn.id,
    name,
    arn: arn("lambda", `function:${name}`),
    runtime,
    handler: String(property("Handler")),
    codeDir: localFolder(fn, "CodeUri", evaluator),
    layerDirs: asStrings(property("Layers")).flatMap((layerArn) => layerFolder(layerArn, evaluator, warn)),
    timeoutSeconds: Number(property("Timeout") ?? 3),
    memoryMb: Number(property("MemorySize") ?? 128),
    variables: declaredVariables(fn, evaluator, settings.envFile, warn),
    statements: role.statements,
    routeKeys: eventsOfType("HttpApi").map(toRouteKey),
    authorizers: Object.fromEntries(authorizers),
    schedules: eventsOfType("Schedule", "ScheduleV2").map(({ Input }) => ({ input: Input === undefined ? undefined : String(Input) })),
    queues: eventsOfType("SQS")
      .filter(({ Enabled }) => String(Enabled) !== "false")
      .map(toQueueSource),
  };
}

function toQueueSource({ Queue, BatchSize = 10, FunctionResponseTypes }: Fields): QueueSource {
  const reportsItemFailures = asStrings(FunctionResponseTypes).includes("ReportBatchItemFailures");
  return { arn: String(Queue), batchSize: Number(BatchSize), reportsItemFailures };
}

function toRouteKey({ Method, Path }: Fields): string {
  return Path === undefined || Path === "$default" ? "$default" : `${String(Method).toUpperCase()} ${Path}`;
}

function layerFolder(layerArn: string, evaluator: Evaluator, warn: Log): string[] {
  const layer = evaluator.resourcesOfType(LAYER).find(({ id }) => evaluator.evaluate({ Ref: id }) === layerArn);
  if (!layer) warn(`The layer ${layerArn} is left out, as it is not in the template.`);
  return layer ? [localFolder(layer, "ContentUri", evaluator)] : [];
}

function localFolder(resource: Resource, property: string, evaluator: Evaluator): string {
  const uri = evaluator.property(resource, property) ?? ".";
  if (typeof uri === "string" && !uri.startsWith("s3://")) return resolve(dirname(evaluator.template.file), uri);
  const place = evaluator.template.placeOf(["Resources", resource.id, "Properties", property]);
  throw new UserError(`The code of ${resource.id} is not on this machine.`, `Set ${property} to a folder.`, place);
}

function checkRoutes(functions: FunctionSpec[], template: Template): void {
  const owners = new Map<string, string>();
  for (const { id, routeKeys } of functions) {
    const refuse = (reason: string, nextStep: string) =>
      new UserError(reason, nextStep, template.placeOf(["Resources", id, "Properties", "Events"]));
    for (const key of routeKeys) {
      if (key !== "$default" && !/^[A-Z]+ (\/|(\/([^/{}]+|\{[^/{}+]+\}))*(\/\{[^/{}+]+\+\})?)$/.test(key)) {
        throw refuse(
          `An HTTP API cannot have the route ${key}.`,
          "Use whole-segment variables, a greedy one only last, and no trailing slash.",
        );
      }
      const shape = key.replace(/\{[^}+]+/g, "{");
      if (owners.has(shape)) throw refuse(`${id} and ${owners.get(shape)} both have the route ${key}.`, "Remove one of the two events.");
      owners.set(shape, id);
    }
  }
}
