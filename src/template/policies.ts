import { takesNoResource } from "../analysis/libraries/aws-actions";
import type { Permission } from "../blueprint/types";
import type { Settings } from "./settings";
import { call, inline, literal, ref, sub } from "./yaml";

const arn = (service: string, rest: string): string => `arn:\${AWS::Partition}:${service}:\${AWS::Region}:\${AWS::AccountId}:${rest}`;

/** What comes before a resource's name in its ARN. */
const PREFIXES: Record<string, string> = {
  dynamodb: "table/",

  events: "event-bus/",
  lambda: "function:",
  kinesis: "stream/",
  "cognito-idp": "userpool/",
  kms: "key/",
};
const ON_BUCKET = /^s3:(ListBucket\w*|CreateBucket|(Get|Put)Bucket\w+)$/;

function resourceOf({ action, resource, index, file }: Permission, settings: Settings): unknown {
  const [service = "", operation = ""] = action.split(":");
  // An unknown table is still one of this account's.
  const isAnyTable = service === "dynamodb" && file !== undefined && !takesNoResource({ service, action: operation });
  if (resource.startsWith("arn:") || (resource === "*" && !isAnyTable))
    return resource.includes("${") ? settings.value(resource) : resource;
  const name = settings.text(resource);
  if (service === "s3") return settings.sub(`arn:\${AWS::Partition}:s3:::${name}${ON_BUCKET.test(action) ? "" : "/*"}`);
  if (/^s[nq]s$/.test(service) && settings.isChannelName(resource)) return sub(arn(service, name));
  if (service === "sns" || service === "states" || /^\$\{\w*ARN\}$/i.test(resource)) return settings.value(resource);
  // Mail is often sent from another Region than the app's.
  if (service === "ses") return sub(`arn:\${AWS::Partition}:ses:*:\${AWS::AccountId}:identity/${name}`);
  // Secrets Manager adds six characters to a secret's name.
  if (service === "secretsmanager") return sub(arn(service, `secret:${name}-??????`));
  if (service === "ssm") return sub(arn(service, `parameter${resource.startsWith("/") || resource.startsWith("$") ? "" : "/"}${name}`));
  if (service === "sqs" && /^\$.*\//.test(resource)) return sub(arn(service, settings.text(resource.replace(/.*\//, ""))));
  if (service === "sqs" && (file !== undefined || /^http|URL/i.test(resource))) {
    // A queue's URL ends with its account and its name.
    const part = (position: number): unknown => call("Select", position, call("Split", "/", settings.value(resource)));
    return call("Join", ":", ["arn", ref("AWS::Partition"), "sqs", ref("AWS::Region"), part(3), part(4)]);
  }
  return settings.sub(arn(service, `${PREFIXES[service] ?? ""}${name}${index ? `/index/${settings.text(index)}` : ""}`));
}

export const allow = (actions: string[], Resource: unknown): object => ({ Effect: "Allow", Action: inline(actions), Resource });

/** One statement for each resource. */
export function statementsFor(permissions: Permission[], settings: Settings): object[] {
  const groups = new Map<string, Permission[]>();
  for (const permission of permissions) {
    const key = [permission.action.split(":")[0], permission.resource, permission.index, ON_BUCKET.test(permission.action)].join(" ");
    groups.set(key, [...(groups.get(key) ?? []), permission]);
  }
  return [...groups.values()].map((group) => allow([...new Set(group.map(({ action }) => action))], resourceOf(group[0]!, settings)));
}

/** By name and not by `!GetAtt`, because two functions may hand requests to each other. */
export function invokeStatement(names: string[]): object {
  return allow(
    ["lambda:InvokeFunction"],
    names.map((name) => sub(arn("lambda", `function:\${AWS::StackName}-${literal(name)}`))),
  );
}
