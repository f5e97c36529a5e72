import type { NamedJob } from "../analysis/jobs";
import type { Schedule } from "../blueprint/types";
import { pascal } from "../names";
import type { Settings } from "./settings";
import { call, ref } from "./yaml";

/** Without `OmitName`, SAM names a schedule after its logical id, which a second stack in the account could not use again. */
export const scheduleEvent = (expression: unknown, timezone: unknown, more: object): object => ({
  Type: "ScheduleV2",
  Properties: { ScheduleExpression: expression, ...(timezone ? { ScheduleExpressionTimezone: timezone } : {}), OmitName: true, ...more },
});

/**
 * A template cannot turn milliseconds or a cron line into a schedule. So what the app took from a variable gets a parameter
 * of its own, and a rule refuses a deploy that changes only the variable.
 */
export function scheduleEvents({ expressions, timezone }: Schedule, job: NamedJob | undefined, settings: Settings): object[] {
  const chosen = (value: string, suffix: string, isZone: boolean): unknown => {
    const variables = job?.settings.filter((setting) => setting.isZone === isZone) ?? [];
    if (!job || variables.length === 0) return value;
    const parameter = pascal(job.name) + suffix;
    settings.parameters[parameter] = {
      Type: "String",
      Default: value,
      Description: `${isZone ? "The time zone of" : "When EventBridge Scheduler starts"} ${job.name}, in place of ${variables.map(({ name }) => name).join(" and ")}.`,
    };
    const assertions = variables.flatMap(({ name, value: assumed }) => {
      const own = settings.declaredParameter(name);
      if (!own) return [];
      const isChanged = call("Not", call("Equals", ref(parameter), value));
      return {
        Assert: call("Or", call("Equals", ref(own), ""), call("Equals", ref(own), assumed), isChanged),
        AssertDescription: `${own} does not change the schedule. Set ${parameter} to match it.`,
      };
    });
    if (assertions.length > 0) settings.rules[`${parameter}Matches`] = { Assertions: assertions };
    return ref(parameter);
  };
  return expressions.map((expression, index) =>
    scheduleEvent(
      chosen(expression, `Expression${index === 0 ? "" : index + 1}`, false),
      timezone && chosen(timezone, "ScheduleZone", true),
      {
        State: ref("Schedules"),
      },
    ),
  );
}
