import assert from "node:assert/strict";
import { compiled } from "../support/apps";
import { limitedApp } from "./state-apps";

describe("a rate limiter in memory", () => {
  it("counts in a table, which only the functions behind it may use", async () => {
    const { blockers, text } = await compiled(limitedApp());
    const functionOf = (id: string) => text("template.yaml").match(new RegExp(`  ${id}Function:[^]*?Metadata`))![0];
    assert.deepEqual(blockers, []);
    assert.match(functionOf("GetA"), /dynamodb:UpdateItem.*\n.*StoredRateLimits\.Arn/);
    assert.doesNotMatch(functionOf("GetHealth"), /StoredRateLimits/);
  });

  it("is a blocker when that is switched off", async () => {
    const { blockers, text } = await compiled(limitedApp(), ({ managed_state }) => (managed_state[0].enabled = false));
    assert.deepEqual(blockers, ["in-memory-state app.js:5", "in-memory-state app.js:18"]);
    assert.doesNotMatch(text("template.yaml"), /StoredRateLimits/);
  });

  it("stays in memory where an earlier blueprint accepted that", async () => {
    const { blueprint: earlier } = await compiled(limitedApp(), ({ managed_state }) => (managed_state[0].enabled = false));
    const { blueprint } = await compiled(limitedApp(), (edited) => {
      delete edited.managed_state;
      edited.blockers = earlier.blockers.map((blocker) => ({ ...blocker, accepted: true }));
    });
    assert.equal(blueprint.managed_state![0]!.enabled, false);
  });

  it("is a blocker when a factory makes two that cannot be told apart", async () => {
    const { blueprint } = await compiled(limitedApp(`app.get("/c", perMinute(3), remaining);`));
    assert.match(blueprint.managed_state![0]!.unavailable!, /app\.js:5 have the same options/);
    assert.equal(blueprint.blockers.length, 2);
  });
});
