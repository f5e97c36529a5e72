/** A call on an object that could not be followed is still an AWS call when its name and its fields are an operation's. */
import type { Fact } from "../evaluate/facts";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { NAMES_RESOURCES } from "../evaluate/shapes";
import { entry, UNKNOWN } from "../evaluate/values";
import { recordCall } from "./aws";

const SHAPES: [service: string, operation: RegExp, fields: string[]][] = [
  ["dynamodb", /^((get|put|update|delete)(_?item)?|query|scan|paginate|describe_?table)$/i, ["TableName", "KeyConditionExpression"]],
  ["dynamodb", /^(batch|transact)_?(get|write)(_?items?)?$/i, ["RequestItems", "TransactItems"]],
  ["s3", /^((get|put|delete|head|copy)_?object|list_?objects(_?v2)?|upload)$/i, ["Bucket"]],
  ["sqs", /^send_?message(_?batch)?$/i, ["QueueUrl"]],
  ["sns", /^publish$/, ["TopicArn"]],
  ["ses", /^send_?(raw_?)?email$/i, ["Source", "FromEmailAddress"]],
  ["secretsmanager", /^get_?secret_?value$/i, ["SecretId"]],
];
/** boto3's `Table` knows its own name. */
const TABLE_METHOD = /^((get|put|update|delete)_item|batch_writer|scan)$/;

class Guesses {
  readonly facts = new Set<Fact>();
}

const guess: CallRule = (machine, { positional, named, site }, _, [, method = ""]) => {
  if (!machine.usesAws) return;
  const isPython = site.file.language === "python";
  const input = isPython ? machine.dict(named, true) : positional[0];
  const [service] = SHAPES.find(([, operation, fields]) => operation.test(method) && fields.some((field) => entry(input, field))) ?? [];
  if (!service && !(isPython && positional.length === 0 && TABLE_METHOD.test(method))) return;
  const { facts } = machine.trace;
  const before = facts.length;
  for (const operation of method === "paginate" ? ["query", "scan"] : [method])
    recordCall(machine, site, service ?? "dynamodb", operation, input ?? UNKNOWN);
  for (const fact of facts.slice(before)) machine.store(Guesses).facts.add(fact);
};

/** An object is often known on one path and unknown on another. What is known of a call is then all there is to it. */
export function withoutNeedlessGuesses(machine: Machine, facts: Fact[]): Fact[] {
  const guesses = machine.store(Guesses).facts;
  if (guesses.size === 0) return facts;
  const isKnown = (fact: Fact): boolean =>
    fact.kind === "aws" ? !guesses.has(fact) : fact.kind === "external" && NAMES_RESOURCES.test(fact.callee.package);
  const known = new Set(facts.filter(isKnown).map(({ site }) => site.node));
  return facts.filter((fact) => !guesses.has(fact) || !known.has(fact.site.node));
}

export const guessesAmong = (machine: Machine, facts: Fact[]): Fact[] => facts.filter((fact) => machine.store(Guesses).facts.has(fact));

export const awsByShape: Library = {
  packages: /^(?!.*(aws|boto|dynam|redis|mongo|elastic|sqlalchemy))/,
  calls: [[/\.((?:get|put|update|delete|query|scan|batch|transact|head|copy|list|upload|send|publish|paginate|describe)\w*)$/, guess]],
};
