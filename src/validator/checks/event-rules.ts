import type { Resource, TemplatePath } from "../../sam/template";
import { asFields } from "../../sam/values";
import { scheduleEvent } from "../../template/schedules";
import { type Check, error, fixOf, type Problem, warning } from "../check";
import { QUEUE } from "../stack/consumers";
import { propertyPath, type Stack } from "../stack/stack";
import { itemsOf, referencesIn, type Written } from "../stack/symbols";

const PRINCIPAL = "events.amazonaws.com";

export const eventRules: Check = {
  id: "event-rules",
  *run({ stack }) {
    const { source } = stack;
    const rules = stack.ofType("AWS::Events::Rule");
    for (const rule of rules) {
      const targets = itemsOf(rule.properties.Targets, propertyPath(rule, "Targets"));
      if (targets.length === 0)
        yield warning(
          rule.id,
          source.atKey(["Resources", rule.id]),
          `${rule.id} has no target, so the events that it matches would go nowhere.`,
        );
      for (const target of stack.hasMacros ? [] : targets) yield* targetProblems(stack, rule, target);
      yield* scheduleProblems(stack, rule.properties.ScheduleExpression, propertyPath(rule, "ScheduleExpression"), true);
    }
    const events = stack.eventsOf("Schedule", "ScheduleV2");
    for (const { type, properties, path } of events) {
      const field = type === "Schedule" ? "Schedule" : "ScheduleExpression";
      yield* scheduleProblems(stack, properties[field], [...path, field], type === "Schedule");
    }

    for (const { function: name, job, expressions, timezone } of stack.blueprint?.schedules ?? []) {
      const fn = stack.functionNamed(name);
      const isTargeted = [...rules, ...stack.ofType("AWS::Scheduler::Schedule")].some(({ properties }) =>
        referencesIn(properties).some(({ id }) => id === fn?.id),
      );
      if (!fn || isTargeted || events.some((event) => event.fn === fn) || expressions.length === 0) continue;
      const state = "Schedules" in stack.template.section("Parameters") ? { State: { Ref: "Schedules" } } : {};
      const added = Object.fromEntries(
        expressions.map((expression, index) => [`Schedule${index === 0 ? "" : index + 1}`, scheduleEvent(expression, timezone, state)]),
      );
      const fix = fn.properties.Events ? undefined : fixOf(`Schedule ${job}`, source.set(propertyPath(fn, "Events"), added));
      yield error(
        `${fn.id}:unscheduled`,
        source.atKey(["Resources", fn.id]),
        `The blueprint schedules ${job}, and nothing in the template starts ${fn.id}.`,
        fix,
      );
    }
  },
};

function* targetProblems(stack: Stack, rule: Resource, { value, path }: Written): Iterable<Problem> {
  const { source, symbols } = stack;
  const { Arn: arn, RoleArn: role } = asFields(value);
  const target = stack.resourceIn(arn);
  if (!target || (target.type !== QUEUE && !stack.functions.includes(target))) return;
  const at = source.at([...path, "Arn"]);
  const subject = `${rule.id}:${target.id}`;
  if (asFields(arn).Ref === target.id) {
    const fix = fixOf("Use the ARN", source.set([...path, "Arn"], { "Fn::GetAtt": `${target.id}.Arn` }));
    yield error(`${subject}:arn`, at, `A target takes an ARN, and Ref to ${target.id} does not give one, so the deploy would fail.`, fix);
  }
  const isConnected =
    "Connectors" in asFields(stack.template.section("Resources")[rule.id]) ||
    stack.ofType("AWS::Serverless::Connector").some(({ properties }) => asFields(properties.Source).Id === rule.id);
  if (role !== undefined || rule.properties.RoleArn !== undefined || isConnected) return;

  const isQueue = target.type === QUEUE;
  const policies = isQueue ? stack.ofType("AWS::SQS::QueuePolicy", "AWS::SQS::QueueInlinePolicy") : stack.ofType("AWS::Lambda::Permission");
  const isAllowed = policies.some(({ properties }) => {
    const holder = properties.FunctionName ?? properties.Queues ?? properties.Queue;
    const holders = referencesIn(holder).filter(({ id }) => stack.template.resources.has(id));
    const sourceRule = stack.resourceIn(properties.SourceArn);
    const isOfTarget =
      holders.length === 0 || holders.some(({ id }) => id === target.id || /Alias|Version/.test(stack.template.resources.get(id)!.type));
    const principals = isQueue ? JSON.stringify(properties) : symbols.textsOf(properties.Principal).join();
    return isOfTarget && /events\.|\*/.test(principals) && (sourceRule?.type !== rule.type || sourceRule === rule);
  });
  if (isAllowed) return;
  const ruleArn = { "Fn::GetAtt": `${rule.id}.Arn` };
  const statement = {
    Effect: "Allow",
    Principal: { Service: PRINCIPAL },
    Action: "sqs:SendMessage",
    Resource: arn,
    Condition: { ArnEquals: { "aws:SourceArn": ruleArn } },
  };
  const added = isQueue
    ? { Type: "AWS::SQS::QueuePolicy", Properties: { Queues: [{ Ref: target.id }], PolicyDocument: { Statement: [statement] } } }
    : {
        Type: "AWS::Lambda::Permission",
        Properties: { FunctionName: arn, Action: "lambda:InvokeFunction", Principal: PRINCIPAL, SourceArn: ruleArn },
      };
  const id = `${rule.id}${target.id}Permission`;
  // A queue has one policy, which a second resource would replace.
  const canAdd =
    !stack.template.resources.has(id) &&
    !path.includes("Fn::If") &&
    !(isQueue && policies.some(({ properties }) => referencesIn(properties).some((use) => use.id === target.id)));
  const fix = canAdd
    ? fixOf(
        `Let ${rule.id} reach ${target.id}`,
        source.set(["Resources", id], { ...added, ...(rule.condition && { Condition: rule.condition }) }),
      )
    : undefined;
  yield error(
    subject,
    at,
    `Nothing allows ${rule.id} to ${isQueue ? "send to" : "invoke"} ${target.id}, so its events would be dropped.`,
    fix,
  );
}

function* scheduleProblems({ source }: Stack, expression: unknown, path: TemplatePath, isRule: boolean): Iterable<Problem> {
  if (typeof expression !== "string") return;
  const subject = `${path[1]}:${expression}`;
  const fields = expression
    .match(/^cron\((.*)\)$/)?.[1]
    ?.trim()
    .split(/,?\s+/);
  const [, count, unit, plural] = expression.match(/^rate\((\d+) (minute|hour|day)(s?)\)$/) ?? [];
  if (fields && (fields.length !== 6 || (fields[2] === "?") === (fields[4] === "?"))) {
    const [minute, hour, day, month, weekday, year = "*"] = fields;
    // Unix numbers weekdays from 0 and AWS from 1, so a number leaves the intended day open.
    const days = weekday === "*" ? [day, month, "?"] : day === "*" && /^[A-Z,-]+$/i.test(weekday ?? "") ? ["?", month, weekday] : undefined;
    const right = days && fields.length <= 6 && `cron(${[minute, hour, ...days, year].join(" ")})`;
    const message =
      "A cron expression has six fields, with ? for either the day of the month or the day of the week, so the deploy would fail.";
    yield error(subject, source.at(path), message, right ? fixOf(`Use ${right}`, source.set(path, right)) : undefined);
  } else if (isRule && count && (count === "1") === (plural === "s")) {
    const right = `rate(${count} ${unit}${plural ? "" : "s"})`;
    yield error(
      subject,
      source.at(path),
      "The unit of a rate must agree in number, so the deploy would fail.",
      fixOf(`Use ${right}`, source.set(path, right)),
    );
  }
}
