import assert from "node:assert/strict";
import { compiled, expressApp, grantsOf } from "../support/apps";

const START = `const app = require("express")();
const db = new (require("@aws-sdk/client-dynamodb").DynamoDB)();
const ok = (req, res) => res.end();
app.listen(3000);
`;
const migrated = (code: string) => compiled(expressApp({ "index.js": START + code }));

describe("the grants of an Express route", () => {
  const CASES: Record<string, [code: string, ...grants: string[]]> = {
    "include what the app's own session store does": [
      `const session = require("express-session");
class Store extends session.Store { get() { db.getItem({ TableName: "s" }); } set() { db.putItem({ TableName: "s" }); } }
app.use(session({ store: new Store() })); app.get("/", ok);`,
      "GetItem s",
      "PutItem s",
    ],
    "include only the passport strategy that it names": [
      `const passport = require("passport");
passport.use(new (require("passport-local").Strategy)(() => db.scan({ TableName: "a" })));
passport.use("api", new (require("passport-jwt").Strategy)({}, () => db.scan({ TableName: "b" })));
app.post("/", passport.authenticate("local"), ok); app.get("/", passport.authenticate("api"), ok);`,
      "Scan b",
    ],
    "name no table after a base class": [
      `class Model { destroy() { return db.deleteItem({ TableName: this.constructor.name }); } } class Book extends Model {}
app.get("/", async (req) => { await req.body.map((item) => item.destroy()); });`,
      "DeleteItem Book",
    ],
  };
  for (const [name, [code, ...grants]] of Object.entries(CASES))
    it(name, async () => {
      const { functionFor } = await migrated(code);
      assert.deepEqual(
        grantsOf(functionFor("GET /")).sort(),
        grants.map((grant) => `dynamodb:${grant}`),
      );
    });
});

describe("an Express guard", () => {
  const refusing = (test: string): string => `(req, res, next) => (${test} ? next() : res.sendStatus(401))`;
  for (const [name, guard] of Object.entries({
    "compares digests": refusing(`crypto.timingSafeEqual(crypto.createHash("sha256").update(req.get("x-api-key") ?? "").digest(), KEY)`),
    "reads a key in the query": refusing("req.query.api_key === process.env.KEY"),
    "trusts a header for the user": refusing(`req.get("x-user-id")`),
    "uses basic-auth": refusing(`require("basic-auth")(req)`),
    "parses its own cookies": refusing(`require("cookie").parse(req.headers.cookie).session`),
    "is the first of a list that the app runs": `(req, res) => { let index = 0; [${refusing("req.headers.authorization")}][index++](req, res, ok); }`,
  }))
    it(`is seen when it ${name}`, async () => {
      const { report } = await migrated(`const crypto = require("crypto"); app.get("/", ${guard}, ok);`);
      assert.equal(report.entry_points[0]!.auth, "required");
    });
});

describe("an import that a bundler would not find", () => {
  const ROUTER = `module.exports = require("express").Router().get("/a", (req, res) => res.json(require("ALIAS/data")));`;
  for (const [name, [alias, settings, first]] of Object.entries({
    "module-alias": ["@src", { _moduleAliases: { "@src": "src" } }, `require("module-alias/register");\n`],
    NODE_PATH: ["src", { scripts: { start: "NODE_PATH=. node index.js" } }, ""],
  } as const))
    it(`is written out for ${name}`, async () => {
      const { routes, blockers, text } = await compiled(
        expressApp({
          "package.json": JSON.stringify({ ...settings, dependencies: { express: "5", "module-alias": "2" } }),
          "index.js": `${first}require("express")().use(require("${alias}/routes")).listen(1);`,
          "src/routes.js": ROUTER.replace("ALIAS", alias),
          "src/data.js": "",
        }),
      );
      assert.deepEqual([routes, blockers], [["GET /a"], []]);
      assert.match(text("shared/index.js"), /^require\("express"\)\(\)\.use\(require\("\.\/src\/routes"\)\)/);
      assert.match(text("functions/get-a/get-a.js"), /require\("..\/..\/shared\/src\/data"\)/);
    });

  it("is written out for the compiler's output", async () => {
    const app = `import express from "express"; export default express().get("/a", (req, res) => res.end());`;
    const { text } = await compiled(expressApp({ "index.js": `require("./build/app").default.listen(1);`, "src/app.ts": app }));
    assert.match(text("shared/index.js"), /require\("\.\/src\/app"\)/);
    assert.equal(JSON.parse(text("package.json")).scripts.start, "tsx local.js");
  });
});

describe("start-up that uses a package", () => {
  it("makes tables with async", async () => {
    const { report } =
      await migrated(`const key = { KeySchema: [{ AttributeName: "id", KeyType: "HASH" }], AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }] };
require("async").eachSeries(["one", "two"], (TableName, done) => db.createTable({ TableName, ...key }, done));`);
    assert.deepEqual(report.dynamodb_tables.map(({ name }) => name).sort(), ["one", "two"]);
  });

  it("gives an interval with ms", async () => {
    const { report } = await migrated(`setInterval(() => db.scan({ TableName: "a" }), require("ms")("10m"));`);
    assert.deepEqual(report.jobs[0]!.expressions, ["rate(10 minutes)"]);
  });
});
