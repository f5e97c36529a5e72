/** AWS calls that a role cannot be narrowed to, or that cannot be seen at all. */
import { memoized } from "../../collections";
import type { Findings } from "../analysis";
import { type Fact, type FactOf, factsOf } from "../evaluate/facts";
import { optionsOf } from "../evaluate/values";
import { SETUP_ACTION, takesNoResource } from "../libraries/aws-actions";
import { builderOf } from "../libraries/entity-mappers";
import { namesOf } from "../resources";
import { blocker, callsTo, type Found, handled } from "./found";

/** Of DynamoDB-Toolbox, only the calls of version 0 and of repositories are hidden. */
const MAPPER =
  /^(dynamodb-toolbox\.\w+\(\)\.(get|put|update|delete|query|scan|batch\w+|transact\w+)|(dynamodb-onetable|vogels|dynogels|dyntastic|flask_dynamo)\b.*)$/;
const CALLS_BOTO =
  /^(s3fs|awswrangler|watchtower|flask_(boto3|s3)|boto3\..*\.(S3Transfer|BatchWriter)|aws_lambda_powertools\.utilities\.(parameters|idempotency))\b/;
/** Such a package may only build expressions, so it counts where the app makes no call of its own. */
const NAMED_AFTER_DYNAMODB =
  /^(?!@aws-sdk|aws-sdk|(mypy_|types_)?(aio)?boto|dynamoose|pynamodb|connect-dynamodb|request|unfollowed)(@[\w-]+\/)?[\w-]*dynamo/;

const awsFacts = memoized((facts: Fact[]) => factsOf(facts, "aws"));

const MADE_BY: [using: RegExp, making: RegExp][] = [
  [/^s3:/, /^PutObject$/],
  [/^kms:Decrypt$/, /^(Encrypt|GenerateDataKey)/],
  [/^sns:(Unsubscribe|[GS]etSubscriptionAttributes)$/, /^Subscribe$/],
];

/**
 * What a call that names no resource is taken to be for. A ciphertext names one of the keys that the app encrypts with, a stored
 * item one of the buckets that it writes to, and a subscription one of the topics that it subscribes to.
 */
export function presumedResources(findings: Findings, { service, action }: { service: string; action: string }): string[] {
  const makes = MADE_BY.find(([using]) => using.test(`${service}:${action}`))?.[1];
  const making = makes ? awsFacts(findings.facts).filter((fact) => fact.service === service && makes.test(fact.action)) : [];
  return [...new Set(making.flatMap(({ resource }) => namesOf(resource)))].filter((name) => name !== undefined);
}

/** The request, or a name that is built as the app runs, may lead anywhere. */
const mayBeAnother = ({ resource, action }: FactOf<"aws">): boolean =>
  action === "PutObject" ||
  optionsOf(resource).some((option) => option.kind === "text" || (option.kind === "external" && option.package === "request"));

/** A command is counted where it is made. In a request that makes none, one that is sent was made out of sight. */
function unseenCommands(findings: Findings): Found[] {
  const sending = new Set<Fact>(callsTo(findings, /^@aws-sdk\/.*\(\)\.send$/));
  if (sending.size === 0) return [];
  return [...findings.routes, ...findings.jobs].flatMap(({ facts }) => {
    const sent = facts.some(({ kind }) => kind === "aws") ? undefined : facts.find((fact) => sending.has(fact));
    const what = "The command that is sent here could not be worked out, so nothing is granted for it.";
    return sent
      ? [blocker("unknown-permission", sent.site, what, "Add its permission to the function in the blueprint, and accept this.", [sent])]
      : [];
  });
}

export function permissions(findings: Findings): Found[] {
  const calls = awsFacts(findings.facts);
  const unnamed = calls.filter(
    (fact) =>
      !/^(ses|dynamodb)$/.test(fact.service) &&
      !takesNoResource(fact) &&
      !(fact.origin && SETUP_ACTION.test(fact.action)) &&
      namesOf(fact.resource).every((name) => !name),
  );
  const usesTables = calls.some(({ service, action }) => service === "dynamodb" && !SETUP_ACTION.test(action));
  const repositories = callsTo(findings, /^dynamodb-toolbox.*\.build$/).filter(({ invocation }) =>
    builderOf(invocation).endsWith("Repository"),
  );
  const hiding = [
    ...callsTo(findings, MAPPER),
    ...callsTo(findings, CALLS_BOTO),
    ...repositories,
    ...(usesTables ? [] : callsTo(findings, NAMED_AFTER_DYNAMODB)),
  ];
  return [
    ...findings.unfollowed.map((site) =>
      handled(
        "unknown-permission",
        site,
        "This code calls AWS in a way that could not be followed in full.",
        "Its permissions go to each function that may reach it, so some have more than they need.",
      ),
    ),
    ...unnamed.map((fact) => {
      const presumed = presumedResources(findings, fact).join(", ");
      const what = `This ${fact.service}:${fact.action} call names no resource that is known before it runs`;
      if (presumed && !mayBeAnother(fact))
        return handled("unknown-permission", fact.site, `${what}.`, `It is granted on the app's own: ${presumed}.`, [fact]);
      return blocker(
        "unknown-permission",
        fact.site,
        `${what}, so ${presumed ? `it is granted only on ${presumed}` : "nothing is granted for it"}.`,
        "Add a permission to the function in the blueprint, with an ARN or `*` as its resource, and accept this.",
        [fact],
      );
    }),
    ...unseenCommands(findings),
    ...hiding
      .slice(0, 1)
      .map((fact) =>
        blocker(
          "unknown-permission",
          fact.site,
          `${fact.callee.package} makes AWS calls that samshift cannot see.`,
          "Add their permissions to the functions in the blueprint, and accept this.",
        ),
      ),
  ];
}
