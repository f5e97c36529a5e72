/** Without `OmitName`, SAM names a schedule after its logical id, which a second stack in the account could not use again. */
export const scheduleEvent = (expression: string, timezone: string | undefined, more: object): object => ({
  Type: "ScheduleV2",
  Properties: { ScheduleExpression: expression, ...(timezone && { ScheduleExpressionTimezone: timezone }), OmitName: true, ...more },
});
