/** Whether a statement's resource is the one that a call uses, as far as can be told before a deploy. */
import { isOnBucket } from "../../analysis/libraries/aws-actions";
import { matchesPattern } from "../../sam/policy";
import type { Stack } from "./stack";
import { ANYTHING, ARN_PREFIXES, arnOf, tokensIn } from "./symbols";

export interface Access {
  /** With its service, as in `s3:GetObject`. */
  action: string;
  /** The table, bucket, queue, topic, function or bus, when it is known. */
  name?: string;
  /** `*` when the call may or may not use one. */
  index?: string;
}

const SEGMENT = String.raw`(?:\$\{[^}]*\}|[^:])*`;
const ARN = new RegExp(`^arn:${SEGMENT}:([\\w-]+):${SEGMENT}:${SEGMENT}:(.+)$`);

export const serviceIn = (action: string): string => action.split(":")[0]!.toLowerCase();

function parseArn(text: string): { service: string; name: string; rest: string } | undefined {
  const [, service = "", tail = ""] = text.match(ARN) ?? [];
  const prefix = ARN_PREFIXES[service];
  if (prefix === undefined || !tail.startsWith(prefix) || tail.includes(ANYTHING)) return undefined;
  const [, name = "", rest = ""] = tail.slice(prefix.length).match(/^((?:\$\{[^}]*\}|[^:/])*)(.*)$/) ?? [];
  return { service, name, rest };
}

/** The name in what the code gives the SDK, which may be an ARN or a queue's URL. */
export function nameIn(stack: Stack, service: string, text: string): string | undefined {
  if (!(service in ARN_PREFIXES) || text.includes(ANYTHING) || text === "") return undefined;
  if (text.startsWith("arn:")) return parseArn(text)?.name;
  if (text.startsWith("https://")) return service === "sqs" ? text.split("/").at(-1) : undefined;
  // For these, a parameter may hold a name, an ARN or a URL.
  const isAmbiguous = service !== "dynamodb" && service !== "s3" && /^\$\{\w+\}$/.test(text) && stack.symbols.hasParameter(text);
  return isAmbiguous || service === "sns" || /[:/]/.test(text.replace(/\$\{[^}]*\}/g, "")) ? undefined : text;
}

export function arnFor({ action, name, index }: Access): string | undefined {
  const service = serviceIn(action);
  if (name === undefined || index === "*") return undefined;
  const rest = index ? `/index/${index}` : service === "s3" && !isOnBucket(action) ? "/*" : "";
  return arnOf(service, ARN_PREFIXES[service] + name + rest);
}

/** False only when the resource is certainly another. */
export function mayCover(stack: Stack, resource: string, { action, name, index }: Access): boolean {
  const granted = parseArn(resource);
  if (!granted) return true;
  if (granted.service !== serviceIn(action)) return false;
  if (name !== undefined && !mayBeSame(stack, granted.name, name)) return false;
  if (granted.name.endsWith("*")) return true;
  if (granted.service === "s3") return isOnBucket(action) === (granted.rest === "");
  if (granted.service !== "dynamodb" || index === "*" || /Stream|Records|Shard/.test(action)) return true;
  if (index === undefined) return granted.rest === "";
  return (index + granted.rest).includes("${") ? granted.rest !== "" : matchesPattern(granted.rest, `/index/${index}`);
}

function mayBeSame({ symbols, template }: Stack, pattern: string, name: string): boolean {
  const [wanted, given] = [symbols.withDefaults(pattern), symbols.withDefaults(name)];
  if (matchesPattern(pattern, name) || matchesPattern(wanted, given)) return true;
  // CloudFormation makes a name up for a resource that has none, and no other name or parameter is meant to equal that.
  const isMadeUp = (text: string): boolean => tokensIn(text).some((token) => template.resources.has(token.split(".")[0]!));
  if (isMadeUp(pattern)) return false;
  if (/[*?]/.test(pattern)) return given.includes("${");
  if (isMadeUp(name) || (symbols.hasParameter(pattern) && symbols.hasParameter(name))) return false;
  return tokensIn(wanted).join() !== tokensIn(given).join();
}
