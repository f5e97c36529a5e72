import assert from "node:assert/strict";
import { join } from "node:path";
import { parseBlueprint } from "../../src/blueprint/read";
import { compile } from "../../src/pipeline";
import { APPS, compiled, expressApp, grantsOf } from "../support/apps";

const TODO = join(APPS, "todo/app");
const named = (blueprint, name) => blueprint.lambda_functions.find((item) => item.name === name);
const remove = (blueprint, name) => blueprint.lambda_functions.splice(blueprint.lambda_functions.indexOf(named(blueprint, name)), 1)[0];

describe("an edited blueprint", () => {
  it("changes nothing when it is not edited", async () => {
    for (const app of [TODO, join(APPS, "tasks-postgres/app")])
      assert.deepEqual((await compiled(app, () => {})).files, (await compiled(app)).files);
  });

  it("renames and resizes a function", async () => {
    const { text } = await compiled(TODO, (blueprint) =>
      Object.assign(named(blueprint, "get-todos"), { name: "list", memory: 256, timeout: 5 }),
    );
    assert.match(text("template.yaml"), /CodeUri: functions\/list\n\s+MemorySize: 256\n\s+Timeout: 5\n/);
    assert.match(text("functions/list/get-todos.js"), /status must be all/);
    assert.deepEqual(JSON.parse(text("shared/lambda-runtime/routes.json")).find((row) => row.function === "list").endpoints, ["get-todos"]);
  });

  describe("keeps what the user gave the function that answers for no route", () => {
    const MINE = { memory: 2048, permissions: [{ action: "s3:GetObject", resource: "mine" }], environment_variables: [{ name: "MINE" }] };
    const appWith = (middleware: string) =>
      expressApp({
        "index.js": `require("express")().use((req, res, next) => { ${middleware}; next(); }).get("/", (req, res) => res.end()).listen(3000);`,
      });
    const given = (item) => [item.memory, grantsOf(item), item.environment_variables.map(({ name }) => name)];

    it("when unmatched goes", async () => {
      const { blueprint } = await compiled(appWith(""), (edited) =>
        edited.lambda_functions.push({ ...named(edited, "catch-all"), ...MINE, name: "unmatched", trigger: { type: "unmatched" } }),
      );
      assert.deepEqual(given(named(blueprint, "catch-all")), [2048, ["s3:GetObject mine"], ["MINE"]]);
    });

    it("when unmatched comes", async () => {
      const app = appWith(`new (require("aws-sdk").DynamoDB)().scan({ TableName: "t" }, next)`);
      const { blueprint } = await compiled(app, (edited) => (remove(edited, "unmatched"), Object.assign(named(edited, "catch-all"), MINE)));
      assert.deepEqual(given(named(blueprint, "unmatched")), [2048, ["dynamodb:Scan t", "s3:GetObject mine"], ["MINE"]]);
    });
  });

  it("keeps the function of a job that has a new name", async () => {
    const app = expressApp({
      "index.js": `require("express")().get("/", (req, res) => res.end()).listen(3000);
        setInterval(async function ping() { await fetch("https://example.com"); }, 6e4);`,
    });
    const { blueprint } = await compiled(app, (edited) => {
      edited.schedules[0].job = "job-earlier";
      Object.assign(named(edited, "job-ping"), { name: "mine", memory: 256, trigger: { type: "schedule", job: "job-earlier" } });
    });
    assert.deepEqual([blueprint.schedules[0]!.function, named(blueprint, "mine").memory], ["mine", 256]);
  });

  it("keeps the functions of jobs when one gets the name that the other had", async () => {
    const app = expressApp({
      "index.js": `require("express")().get("/", (req, res) => res.end()).listen(3000);
        setInterval(async function ping() { await fetch("https://example.com"); }, 6e4);
        setInterval(() => fetch("https://example.com"), 12e4);`,
    });
    const { blueprint } = await compiled(app, (edited) => {
      Object.assign(named(edited, "job-index"), { name: "second", memory: 2048, trigger: { type: "schedule", job: "job-index-2" } });
      Object.assign(named(edited, "job-ping"), { name: "first", memory: 256, trigger: { type: "schedule", job: "job-index" } });
      [edited.schedules[0].job, edited.schedules[1].job] = ["job-index", "job-index-2"];
    });
    assert.deepEqual(
      blueprint.schedules.map((schedule) => `${schedule.function} ${named(blueprint, schedule.function).memory}`),
      ["first 256", "second 2048"],
    );
  });

  it("keeps what was accepted with its blocker when one above it goes", async () => {
    const app = expressApp({
      "index.js": `let hits = 0, likes = 0;
        require("express")().get("/a", (req, res) => res.json(++hits))
          .get("/b", (req, res) => res.json(++likes)).listen(3000);`,
    });
    const { blueprint } = await compiled(app, (edited) => {
      const [hits, likes] = edited.blockers;
      const gone = { ...hits, what: "It has been fixed.", accepted: true };
      edited.blockers = [gone, { ...hits, id: likes.id }, { ...likes, id: `${hits.id}:3`, accepted: true }];
    });
    assert.deepEqual(
      blueprint.blockers.map(({ accepted }) => accepted),
      [false, true],
    );
  });

  it("merges functions, with the permissions of both", async () => {
    const { blueprint, files } = await compiled(TODO, (edited) =>
      named(edited, "get-todos").trigger.routes.push(...remove(edited, "post-auth-login").trigger.routes),
    );
    assert.deepEqual(grantsOf(named(blueprint, "get-todos")), ["dynamodb:Query ${TODOS_TABLE}", "dynamodb:GetItem ${USERS_TABLE}"]);
    assert.deepEqual(
      [...files.keys()].filter((path) => path.includes("post-auth-login")),
      ["functions/get-todos/post-auth-login.js"],
    );
  });

  it("leaves out a route whose function was deleted, and says so", async () => {
    const { blueprint, text } = await compiled(TODO, (edited) => remove(edited, "get-admin-usage"));
    assert.match(blueprint.dropped_functions.find(({ name }) => name === "GET /admin/usage").reason, /leaves this route out/);
    assert.doesNotMatch(text("template.yaml"), /admin\/usage/);
  });

  it("gives a function to a route that the app has gained since", async () => {
    const { functionFor } = await compiled(TODO, (edited) => {
      remove(edited, "get-admin-usage");
      edited.api_gateway.routes = edited.api_gateway.routes.filter(({ path }) => path !== "/admin/usage");
    });
    assert.equal(functionFor("GET /admin/usage").name, "get-admin-usage");
  });

  it("closes a blocker that is accepted, or whose routes stay on the monolith", async () => {
    const app = expressApp({ "server.js": `let n = 0; require("express")().get("/n", (q, r) => r.json(++n)).listen(1);` });
    const accepted = await compiled(app, (edited) => void (edited.blockers[0].accepted = true));
    const avoided = await compiled(app, (edited) => edited.monolith_routes.push({ method: "GET", path: "/n" }));
    for (const { text } of [accepted, avoided]) assert.match(text("MIGRATION.md"), /Nothing blocks/);
    assert.match((await compiled(app)).text("MIGRATION.md"), /Not ready: 1 blocker/);
  });

  it("has one function for each bounded context when asked to", async () => {
    const { blueprint } = await compile(join(APPS, "coffee/app"), "plan", { group: "context" });
    const names = blueprint.lambda_functions.filter(({ trigger }) => trigger.type === "http").map(({ name }) => name);
    assert.deepEqual(names.sort(), ["loyalty", "menu", "notifications", "orders", "shared", "users"]);
  });

  it("groups routes that would not fit in a stack", async () => {
    const routes = Array.from({ length: 400 }, (_, index) => `app.get("/g${index % 20}/r${index}", (q, r) => r.json(${index}));`);
    const { blueprint, text } = await compiled(
      expressApp({ "server.js": `const app = require("express")();\n${routes.join("\n")}\napp.listen(1);` }),
    );
    assert.equal(blueprint.lambda_functions.length, 21);
    assert.equal(text("template.yaml").match(/Type: HttpApi/g).length, 300);
    assert.equal(JSON.parse(text("shared/lambda-runtime/routes.json")).length, 400);
    assert.match(blueprint.notes.join(), /grouped by path/);
  });

  const MISTAKES = [
    [`"memory": 1024`, `"memory": 64`, /memory must be >= 128/],
    [`"timeout": 29`, `"timeout": 60`, /waits 30 seconds/],
    [`"memory": 1024`, `"memroy": 1, "memory": 1024`, /"memroy" is not a field/],
    [`"name": "get-todos"`, `"name": "../up"`, /name must be lower-case/],
    [`"name": "get-todos"`, `"name": "post-auth-login"`, /already called/],
    [`"path": "/admin/usage"`, `"path": "/admin/usgae"`, /no route GET \/admin\/usgae/],
    [`"runtime": "nodejs24.x"`, `"runtime": "python3.12"`, /cannot run this app/],
    [`"monolith_routes": []`, `"monolith_routes": ["GET /todos"]`, /entry of monolith_routes must be an object with method, path/],
    [`"permissions": []`, `"permissions": [{ "action": "s3:GetObject" }]`, /entry of permissions lacks "resource"/],
    [`"type": "catch-all"`, `"type": "catch-all", "rate": 1`, /"rate" is not a field/],
    [`"form": "sliced"`, `"form": sliced`, /not valid JSON/],
  ] as const;
  for (const [good, bad, reason] of MISTAKES) {
    it(`explains ${bad} by line`, async () => {
      const text = (await compiled(TODO)).text("blueprint.json").replace(good, bad);
      const line = text.slice(0, text.lastIndexOf(bad)).split("\n").length;
      await assert.rejects(
        async () => compile(TODO, "plan", { edited: parseBlueprint("blueprint.json", text) }),
        (error) => reason.test(error.reason) && Math.abs(error.place.line - line) <= (bad.includes("path") ? 2 : 0),
      );
    });
  }
});
