import assert from "node:assert/strict";
import { every, fromCrontab } from "../../src/analysis/libraries/cron";

describe("schedules", () => {
  const LINES = [
    ["0 9 * * 1-5", {}, ["cron(0 9 ? * MON-FRI *)"]],
    ["0 9 * * 0,7", {}, ["cron(0 9 ? * SUN *)"]],
    ["0 9 * * 0-4", { zeroIsMonday: true }, ["cron(0 9 ? * MON-FRI *)"]],
    ["0 9 * * sat-sun", { zeroIsMonday: true }, ["cron(0 9 ? * SUN,SAT *)"]],
    ["*/15 * */2 january *", {}, ["cron(0/15 * 1/2 JAN ? *)"]],
    ["30 0 3 * * *", {}, ["cron(0 3 * * ? *)"]],
    ["*/60 * * * * *", {}, ["cron(* * * * ? *)"]],
    ["@weekly", {}, ["cron(0 0 ? * SUN *)"]],
    ["0 0 1 * 1", { eitherDayMatches: true }, ["cron(0 0 1 * ? *)", "cron(0 0 ? * MON *)"]],
  ] as const;
  for (const [line, dialect, expressions] of LINES)
    it(`translates ${line}`, () => assert.deepEqual(fromCrontab(line, dialect), { expressions }));

  it("refuses what EventBridge cannot express", () => {
    for (const timing of [fromCrontab("0 0 1 * 1"), fromCrontab("*/5 * * * * *"), fromCrontab("soon"), every(30), every(90)])
      assert.ok("problem" in timing);
  });

  it("makes a rate's unit agree with its number", () => {
    assert.deepEqual(
      [3600, 7200, 900].map(every),
      ["rate(1 hour)", "rate(2 hours)", "rate(15 minutes)"].map((rate) => ({ expressions: [rate] })),
    );
  });
});
