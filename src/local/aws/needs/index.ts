import { asFields, asList, asStrings } from "../../../sam/values";
import { arn } from "../../account";
import type { Call } from "../call";
import { invokedFunctionArn } from "../invoke";
import { dynamoDbNeeds } from "./dynamodb";
import type { Need } from "./need";
import { s3Needs } from "./s3";
import { sesNeeds } from "./ses";

/** The permissions that IAM would ask for. A call that we do not know needs its action on every resource. */
export function needsOf(call: Call): Need[] {
  const operation = call.operation || `${call.method} ${call.path}`;
  return (
    BY_SERVICE[call.service]?.(call) ?? [{ action: `${call.service.replace("monitoring", "cloudwatch")}:${operation}`, resource: "*" }]
  );
}

/** The ARN of something that a call may name in either way. */
function toArn({ service, region }: Call, prefix: string, nameOrArn: unknown): string {
  if (nameOrArn === undefined) return "*";
  return String(nameOrArn).startsWith("arn:") ? String(nameOrArn) : arn(service, `${prefix}${nameOrArn}`, region);
}

function sqsNeeds(call: Call): Need[] {
  const queue = call.input.QueueName ?? call.input.QueueUrl?.toString().split("/").at(-1);
  return [{ action: `sqs:${call.operation.replace(/Batch$/, "")}`, resource: toArn(call, "", queue) }];
}

function snsNeeds(call: Call): Need[] {
  const { TopicArn, TargetArn, Name } = call.input;
  return [{ action: `sns:${call.operation.replace(/Batch$/, "")}`, resource: toArn(call, "", TopicArn ?? TargetArn ?? Name) }];
}

function secretsManagerNeeds(call: Call): Need[] {
  // A secret's ARN ends in six random characters, so a policy that names it without them does not match.
  const secretArn = (id: unknown) => toArn(call, "secret:", id === undefined || String(id).startsWith("arn:") ? id : `${id}-a1B2c3`);
  return [
    { action: `secretsmanager:${call.operation}`, resource: secretArn(call.input.SecretId ?? call.input.Name) },
    ...asList(call.input.SecretIdList).map((id) => ({ action: "secretsmanager:GetSecretValue", resource: secretArn(id) })),
  ];
}

function ssmNeeds(call: Call): Need[] {
  const names = asStrings(call.input.Names ?? call.input.Name ?? call.input.Path);
  const resources = names.map((name) => toArn(call, "parameter/", name.startsWith("arn:") ? name : name.replace(/^\/|:.*$/g, "")));
  return (resources.length > 0 ? resources : ["*"]).map((resource) => ({ action: `ssm:${call.operation}`, resource }));
}

function eventBridgeNeeds(call: Call): Need[] | undefined {
  if (call.operation !== "PutEvents") return undefined;
  return asList(call.input.Entries)
    .map(asFields)
    .map((entry) => ({
      action: "events:PutEvents",
      resource: toArn(call, "event-bus/", entry.EventBusName ?? "default"),
      context: { "events:source": asStrings(entry.Source), "events:detail-type": asStrings(entry.DetailType) },
    }));
}

function lambdaNeeds(call: Call): Need[] | undefined {
  const resource = invokedFunctionArn(call);
  return resource ? [{ action: "lambda:InvokeFunction", resource }] : undefined;
}

const BY_SERVICE: Record<string, (call: Call) => Need[] | undefined> = {
  "cognito-idp": (call) => [{ action: `cognito-idp:${call.operation}`, resource: toArn(call, "userpool/", call.input.UserPoolId) }],
  dynamodb: dynamoDbNeeds,
  events: eventBridgeNeeds,
  lambda: lambdaNeeds,
  s3: s3Needs,
  secretsmanager: secretsManagerNeeds,
  ses: sesNeeds,
  sns: snsNeeds,
  sqs: sqsNeeds,
  ssm: ssmNeeds,
  sts: ({ operation }) => (operation === "GetCallerIdentity" ? [] : undefined),
};
