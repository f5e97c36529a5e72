import assert from "node:assert/strict";
import { compiled, expressApp, grantsOf } from "../support/apps";

/** An app whose `GET /a` runs `body`, and whose `GET /b` does nothing. */
const appWith = (setup: string, body: string, files = {}) =>
  compiled(
    expressApp(
      {
        "index.js": `const app = require("express")(), db = new (require("aws-sdk").DynamoDB.DocumentClient)();
${setup}
app.get("/a", async (req, res) => { ${body}; res.end(); }).get("/b", (req, res) => res.end()).listen(1);`,
        ...files,
      },
      { "aws-sdk": "2", "@aws-sdk/client-s3": "3", "node-cron": "4", "require-all": "3", lodash: "4", dotenv: "16" },
    ),
  );

describe("a table's name is followed", () => {
  const WAYS = {
    "through a package that merges parameters": ["", `await db.get(require("merge")({ Key: {} }, { TableName: "t" }))`],
    "through a package that goes over a list": ["", `await require("p-map")(["t"], (TableName) => db.get({ TableName }))`],
    "through a partial function": [`const all = require("lodash").partial((TableName) => db.get({ TableName }), "t");`, "await all()"],
    "through a circuit breaker": [
      `const breaker = new (require("opossum"))((params) => db.get(params));`,
      `await breaker.fire({ TableName: "t" })`,
    ],
    "to a client that Bluebird promisified": ["", `await require("bluebird").promisifyAll(db).getAsync({ TableName: "t" })`],
    "from node-config's YAML for a stage": ["", `await db.get({ TableName: require("config").get("tables.a") })`],
    "from a member of node-config": ["", `await db.get({ TableName: require("config").tables.a })`],
    "through the rest of a module": [`const { other, ...tables } = require("./tables.mjs");`, "await db.get({ TableName: tables.a })"],
    "to a command among the rest of a package": [
      `const { DynamoDBClient, ...commands } = require("@aws-sdk/client-dynamodb");`,
      `await new DynamoDBClient().send(new commands.GetItemCommand({ TableName: "t" }))`,
    ],
    "from nconf's file": [
      `const config = require("nconf").env().file({ file: __dirname + "/c.json" }).defaults({ tables: { a: "other" } });`,
      `await db.get({ TableName: config.get("tables:a") })`,
    ],
  };
  for (const [how, [setup, body]] of Object.entries(WAYS))
    it(how, async () => {
      const { functionFor } = await appWith(setup!, body!, {
        "c.json": `{ "tables": { "a": "t" } }`,
        "config/development.yaml": "tables: { a: t }",
        "tables.mjs": `export const a = "t", other = "other";`,
      });
      assert.deepEqual([grantsOf(functionFor("GET /a")), grantsOf(functionFor("GET /b"))], [["dynamodb:GetItem t"], []]);
    });

  const SETTINGS = {
    "env-schema": `require("env-schema")({ schema: { properties: { T: { type: "string" } } } })`,
    valibot: `require("valibot").parse(require("valibot").object({ T: require("valibot").string() }), process.env)`,
    "T3 Env": `require("@t3-oss/env-core").createEnv({ server: { T: require("zod").string() }, runtimeEnv: process.env })`,
    "the rest of the environment": "(({ PORT, ...rest }) => rest)(process.env)",
    "what dotenv parsed": `require("dotenv").config().parsed`,
  };
  for (const [name, code] of Object.entries(SETTINGS))
    it(`from ${name}`, async () => {
      const { functionFor } = await appWith(`const env = ${code};`, "await db.get({ TableName: env.T })");
      assert.deepEqual(grantsOf(functionFor("GET /a")), ["dynamodb:GetItem ${T}"]);
    });

  it("from the middleware of its own route, and no other's", async () => {
    const setup = `const using = (name) => (req, res, next) => { req.table = name; next(); };
const list = () => async (req, res) => res.json(await db.get({ TableName: req.table }));
app.get("/x", using("x"), list()).get("/y", using("y"), list());`;
    assert.deepEqual(grantsOf((await appWith(setup, "")).functionFor("GET /y")), ["dynamodb:GetItem y"]);
  });
});

describe("an app that insists on its .env file", () => {
  it("gets the function's variables in its place", async () => {
    const { text } = await appWith(`if (require("dotenv").config().error) throw new Error("No .env");`, "");
    assert.match(text("shared/index.js"), /if \(lambda\.envFile\(require\("dotenv"\)\.config\(\)\)\.error\)/);
  });
});

describe("work that a request leaves to", () => {
  const SAVE = `db.put({ TableName: "t" }).promise()`;

  it("an interval or a debounced function is a blocker", async () => {
    const ticking = await appWith("", `const timer = setInterval(async () => { await ${SAVE}; clearInterval(timer); }, 100)`);
    const debounced = await appWith(`const save = require("lodash").debounce(() => ${SAVE}, 100);`, "save()");
    assert.deepEqual([ticking.blockers, debounced.blockers], [["background-work index.js:3"], ["background-work index.js:3"]]);
  });

  it("an interval that it ends itself is not", async () => {
    const { blockers } = await appWith("", `const lease = setInterval(() => ${SAVE}, 100); await ${SAVE}; clearInterval(lease)`);
    assert.deepEqual(blockers, []);
  });

  it("a listener on the app is its own", async () => {
    const { report } = await appWith(`app.on("seen", async () => { await ${SAVE}; });`, `req.app.emit("seen")`);
    assert.deepEqual(
      ["GET /a", "GET /b"].map((key) => report.entry_point_dependencies[key]!.detached.length),
      [1, 0],
    );
  });
});

describe("a bucket", () => {
  const S3 = `const s3 = new (require("aws-sdk").S3)();\napp.put("/", () => s3.putObject({ Bucket: "own" }));`;

  it("that a stored item names is one of the app's own, unlike one that the request names", async () => {
    const stored = await appWith(S3, `await s3.deleteObject({ Bucket: (await db.get({ TableName: "t" }).promise()).Item.bucket })`);
    assert.deepEqual([stored.blockers, grantsOf(stored.functionFor("GET /a"))], [[], ["s3:DeleteObject own", "dynamodb:GetItem t"]]);
    assert.deepEqual((await appWith(S3, "await s3.deleteObject({ Bucket: req.query.from })")).blockers, ["unknown-permission index.js:4"]);
  });

  it("is found in the encoded source of a copy", async () => {
    const { functionFor } = await appWith(S3, 'await s3.copyObject({ Bucket: "own", CopySource: encodeURI(`other/${req.query.key}`) })');
    assert.ok(grantsOf(functionFor("GET /a")).includes("s3:GetObject other"));
  });
});

describe("memory that no answer depends on", () => {
  const KINDS = {
    "the last tick of a clock": `let last = 0; const use = () => new Date((last = Math.max(Date.now(), last + 1))).toISOString();`,
    "a queue's address": `const sqs = new (require("aws-sdk").SQS)(), urls = {};
const use = async (name) => (urls[name] ??= (await sqs.getQueueUrl({ QueueName: "q" }).promise()).QueueUrl);`,
    "settings that are read on first use": `let settings; const use = () => (settings ??= { mode: process.env.MODE });`,
    "a count of open requests": `let open = 0; function use(name, res) { open++; res.on("finish", () => open--); }`,
  };
  for (const [kind, setup] of Object.entries(KINDS))
    it(`such as ${kind} is no blocker`, async () => assert.deepEqual((await appWith(setup, "await use(req.query.n, res)")).blockers, []));
});

describe("a blocker names", () => {
  it("a command that is sent and was not seen to be made", async () => {
    const { blockers } = await appWith(`const s3 = new (require("@aws-sdk/client-s3").S3Client)();`, "await s3.send(req.command)");
    assert.deepEqual(blockers, ["unknown-permission index.js:3"]);
  });

  it("a request that runs a job through its scheduler", async () => {
    const { blockers } = await appWith(`const job = require("node-cron").schedule("0 * * * *", () => {});`, "await job.execute()");
    assert.deepEqual(blockers, ["schedule index.js:3"]);
  });

  it("a package that loads handlers from a folder's full path", async () => {
    const { blockers } = await appWith(`require("require-all")({ dirname: __dirname + "/views", resolve: (view) => view.a });`, "", {
      "views/a.js": "exports.a = (req, res) => {};",
    });
    assert.deepEqual(blockers, ["unknown-routes index.js:2"]);
  });
});

describe("a function that creates its table and goes on to use it", () => {
  it("skips the command alone", async () => {
    const setup = `const sdk = require("@aws-sdk/client-dynamodb"), client = new sdk.DynamoDBClient();
async function open(TableName) {
  await client.send(new sdk.CreateTableCommand({ TableName, KeySchema: [{ AttributeName: "id", KeyType: "HASH" }], AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }] }));
  return TableName;
}
const table = open("t");`;
    const { functionFor, text } = await appWith(setup, "await db.get({ TableName: await table })");
    assert.deepEqual(grantsOf(functionFor("GET /a")), ["dynamodb:GetItem t"]);
    assert.match(text("shared/index.js"), /if \(!lambda\.skipsSetup\(\)\) await client\.send/);
  });
});

describe("a set-up script that only passes on what it imports", () => {
  it("gives the table its schema", async () => {
    const { blueprint } = await appWith("", `await db.get({ TableName: "t" })`, {
      "store.js": `exports.client = new (require("aws-sdk").DynamoDB)();
exports.all = [{ TableName: "t", KeySchema: [{ AttributeName: "id", KeyType: "HASH" }], AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }] }];`,
      "tools/up.js": `const { client, all } = require("../store");\nall.forEach((each) => client.createTable(each));`,
    });
    assert.equal(blueprint.dynamodb_tables[0]!.schema?.KeySchema[0]!.AttributeName, "id");
  });
});

describe("awilix-express", () => {
  const SETUP = `const { createContainer, asValue } = require("awilix"), wiring = require("awilix-express");
const container = createContainer().register({ table: asValue("t") });\napp.use(wiring.scopePerRequest(container));`;

  it("gives handlers the container's services", async () => {
    const routes = `class Api { constructor({ table }) { this.table = table; } list() { return db.scan({ TableName: this.table }); } }
app.get("/x", wiring.makeInvoker(Api)("list")).get("/y", wiring.inject(({ table }) => () => db.put({ TableName: table })));`;
    const { functionFor } = await appWith(`${SETUP}\n${routes}`, `await db.get({ TableName: req.container.resolve("table") })`);
    assert.deepEqual(
      ["/x", "/y", "/a"].map((path) => grantsOf(functionFor(`GET ${path}`))),
      [["dynamodb:Scan t"], ["dynamodb:PutItem t"], ["dynamodb:GetItem t"]],
    );
  });

  it("is a blocker where it loads modules or declares routes", async () => {
    const { blockers } = await appWith(`${SETUP}\ncontainer.loadModules(["*.js"]);\napp.use(wiring.loadControllers("*.js"));`, "");
    assert.deepEqual(
      blockers.filter((blocker) => !blocker.startsWith("undeclared")),
      ["unknown-routes index.js:6", "build-step index.js:5"],
    );
  });
});

describe("a handler that refuses through a helper", () => {
  it("requires sign-in", async () => {
    const { functionFor } = await appWith("const fail = (status) => { throw { status }; };", "if (!req.headers.authorization) fail(401)");
    assert.equal(functionFor("GET /a").auth, "required");
  });
});
