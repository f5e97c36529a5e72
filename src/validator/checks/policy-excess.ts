/** The second half of the policy check: what a role allows that the code does not need. */
import { asFields } from "../../sam/values";
import { groupBy } from "../../collections";
import { type Context, fixOf, listOf, type Problem, warning } from "../check";
import { type Call, callsOf, handOversOf } from "../code/calls";
import { certaintyOf, hasUnfollowedCall } from "../code/certainty";
import type { FunctionCode } from "../code/function-code";
import { unmetImports } from "../code/unmet";
import type { Edit } from "../finding";
import { arnFor, mayCover } from "../stack/access";
import { allows, type Grant, type Role } from "../stack/grants";
import type { Stack } from "../stack/stack";
import { asTemplateValue, referencesIn, type Written } from "../stack/symbols";

/** Services that only code calls. Others, such as KMS and logs, are also used on the function's behalf. */
const JUDGED = /^(\*$|(dynamodb|s3|sqs|sns|events|lambda|states|secretsmanager|ssm|ses):)/i;
const FOR_EVENT_SOURCES =
  /^(sqs:(Receive|Delete|GetQueue|Change|\*)|dynamodb:(\w*Stream|GetRecords|GetShard|ListShards|\*)|secretsmanager:)/;

const isWild = (text: string): boolean => text.includes("*");

export function* excessOf(context: Context, code: FunctionCode, role: Role): Iterable<Problem> {
  const { stack } = context;
  const { fn, reach } = code;
  const owner = role.declared ?? fn;
  const isShared = role.declared && referencesIn(stack.template.section("Resources")).filter(({ id }) => id === owner.id).length > 1;
  // A module that does not resolve may be the one that makes the calls.
  if (!reach || isShared || unmetImports(context).some((each) => each.code === code && !each.wanted.isGuarded)) return;
  const calls = [...callsOf(stack, fn, reach.possible), ...handOversOf(stack, code)];
  const polls =
    stack.eventsOf().some((event) => event.fn === fn && /^(SQS|DynamoDB|MSK|MQ|SelfManagedKafka|DocumentDB)$/.test(event.type)) ||
    stack.ofType("AWS::Lambda::EventSourceMapping").some(({ properties }) => stack.resourceIn(properties.FunctionName) === fn);
  const hasDestinations =
    /"(DestinationConfig|DeadLetter\w+)"/.test(JSON.stringify(fn.properties)) || stack.ofType("AWS::Lambda::EventInvokeConfig").length > 0;
  const accepted = stack.planned.get(fn)?.permissions?.flatMap(({ action, file }) => (file ? [] : [action])) ?? [];
  const isJudged = (action: string): boolean =>
    JUDGED.test(action) &&
    !accepted.includes(action) &&
    // Other services read and write a bucket with their caller's permissions.
    !(action.startsWith("s3:") && calls.some((call) => !JUDGED.test(call.action))) &&
    !(polls && FOR_EVENT_SOURCES.test(action)) &&
    !(hasDestinations && /^(sqs:Send|sns:Publish|events:Put|lambda:Invoke|s3:(Put|List))/.test(action)) &&
    // Without the blueprint, nothing says which requests a generated function passes on.
    !(code.generated && !stack.planned.has(fn) && action === "lambda:InvokeFunction");

  const own = role.grants.filter(({ written }) => written?.path[1] === owner.id);
  for (const [, grants] of groupBy(own, ({ written }) => written!.path.join())) {
    const excess = grants.map((grant) => excessIn(stack, grant, calls, isJudged)).find(Boolean);
    const certainty = excess && certaintyOf(code);
    if (!excess || certainty === "hidden") continue;
    const [{ written, template }] = grants;
    const isSafe = certainty === "complete" && !template && !excess.actions.some((action) => hasUnfollowedCall(code, context.code, action));
    const edits =
      isSafe && !written!.path.includes("Fn::If") && !stack.source.isShared([...written!.path, excess.field]) ? excess.edits(written!) : [];
    const at = stack.source.at(template ? [...written!.path, template] : [...written!.path, excess.field]);
    const message = `${template ?? "This statement"} allows ${fn.id} ${excess.what}, which no call that was found in its code needs.`;
    yield warning(
      `${fn.id}:excess:${template ?? ""}${excess.what}:${grants[0].resources.join()}`,
      at,
      message,
      fixOf(`Narrow the policy of ${fn.id}`, ...edits),
    );
  }
}

interface Excess {
  field: "Action" | "Resource";
  what: string;
  /** Those whose calls decide whether narrowing is safe. */
  actions: string[];
  edits(written: Written): (Edit | undefined)[];
}

function excessIn(stack: Stack, grant: Grant, calls: Call[], isJudged: (action: string) => boolean): Excess | undefined {
  const { source, symbols } = stack;
  const made = calls.filter((call) => allows(grant, call.action) && grant.resources.some((resource) => mayCover(stack, resource, call)));
  const isNeeded = (action: string): boolean => !isJudged(action) || made.some((call) => allows({ actions: [action] }, call.action));
  const without = ({ value, path }: Written, field: string, gone: string[]): (Edit | undefined)[] => {
    const items = asFields(value)[field];
    const indexes = Array.isArray(items)
      ? items.flatMap((item, index) => (symbols.textsOf(item).every((text) => gone.includes(text)) ? [index] : []))
      : [];
    return source.remove([...path, field], indexes, Infinity);
  };

  const unused = grant.actions.filter((action) => !isNeeded(action));
  if (unused.length > 0) {
    const isAll = unused.length === grant.actions.length;
    const edits: Excess["edits"] = (written) => {
      if (unused.some(isWild)) return [];
      // A role's named policy cannot be left without statements.
      const keep = written.path.includes("PolicyDocument") ? Infinity : 3;
      return isAll ? source.remove(written.path.slice(0, -1), written.path.slice(-1), keep) : without(written, "Action", unused);
    };
    return { field: "Action", what: listOf(unused), actions: unused, edits };
  }
  if (grant.template || !grant.actions.every(isJudged)) return undefined;

  const needed = [...new Set(made.map(({ action }) => action))].sort();
  const wild = grant.actions.filter(isWild);
  if (wild.length > 0) {
    const edits: Excess["edits"] = ({ path }) => [source.set([...path, "Action"], needed)];
    return { field: "Action", what: `all of ${listOf(wild)}`, actions: wild, edits };
  }
  if (grant.resources.includes("*")) {
    const arns = [...new Set(made.map((call) => (call.isUnset ? undefined : arnFor(call))))];
    if (arns.includes(undefined)) return undefined;
    const values = arns.map((arn) => asTemplateValue(arn!));
    const edits: Excess["edits"] = ({ path }) => [source.set([...path, "Resource"], values.length === 1 ? values[0] : values)];
    return { field: "Resource", what: `${listOf(needed)} on every resource`, actions: needed, edits };
  }
  const idle = grant.resources.filter((resource) => !made.some((call) => mayCover(stack, resource, call)));
  // A table's indexes and a bucket's objects are commonly listed beside it.
  const foreign = idle.filter(
    (resource) =>
      !grant.resources.some((other) => !idle.includes(other) && (resource.startsWith(`${other}/`) || other.startsWith(`${resource}/`))),
  );
  if (foreign.length === 0) return undefined;
  const names = foreign.map((resource) => resource.replace(/^.*(?<!:):(?!:)|^.*:::/, ""));
  return {
    field: "Resource",
    what: `${listOf(needed)} on ${listOf(names)}`,
    actions: needed,
    edits: (written) => without(written, "Resource", foreign),
  };
}
