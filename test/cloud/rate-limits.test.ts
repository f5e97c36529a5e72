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

  for (const [how, code] of Object.entries({
    "the same options": `app.get("/c", perMinute(3), remaining);`,
    "a setting that may have the same value": `app.get("/c", perMinute(process.env.MAX_C), remaining);`,
  }))
    it(`marks the calls of a factory that is given ${how}`, async () => {
      const { blockers, text } = await compiled(limitedApp(code));
      assert.deepEqual(blockers, []);
      assert.match(text("shared/app.js"), /lambda\.countedApart\(perMinute\(3\), "app", "2"\)/);
      assert.match(text("functions/get-c/get-c.js"), /lambda\.countedApart\(perMinute\(.*\), "app", "3"\)/);
    });

  for (const [how, code] of Object.entries({
    "a package wraps it": `app.get("/c", require("compose-middleware").compose([signIn]), remaining);`,
    "only production has it": `if (process.env.NODE_ENV === "production") app.use("/c", rateLimit()); app.get("/c", remaining);`,
    "its store is optional": `app.get("/c", rateLimit({ store: process.env.REDIS_URL ? new (require("rate-limit-redis"))() : undefined }), remaining);`,
  }))
    it(`may use the table when ${how}`, async () => {
      const { text } = await compiled(limitedApp(code));
      assert.match(text("template.yaml").match(/ {2}GetCFunction:[^]*?Metadata/)![0], /StoredRateLimits\.Arn/);
    });

  it("is a blocker when the app holds its MemoryStore, or requests make it", async () => {
    const held = await compiled(limitedApp(`app.use(rateLimit({ store: new rateLimit.MemoryStore() }));`));
    assert.deepEqual(held.blockers, ["in-memory-state app.js:19"]);
    const { blueprint } = await compiled(limitedApp(`app.get("/c", (req, res, next) => rateLimit()(req, res, next), remaining);`));
    assert.match(blueprint.managed_state![0]!.unavailable!, /Requests make limiters at app\.js:19/);
  });

  it("is a blocker when a loop makes two that cannot be told apart", async () => {
    const { blueprint } = await compiled(limitedApp(`for (const path of ["/c", "/d"]) app.get(path, perMinute(9), remaining);`));
    assert.match(blueprint.managed_state![0]!.unavailable!, /app\.js:5 may have the same options/);
    assert.equal(blueprint.blockers.length, 2);
  });
});
