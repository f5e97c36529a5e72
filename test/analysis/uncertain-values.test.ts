import assert from "node:assert/strict";
import { appOf, compiled, expressApp, grantsOf } from "../support/apps";

const START = `const app = require("express")(), db = new (require("@aws-sdk/client-dynamodb").DynamoDB)();
const put = (TableName) => db.putItem({ TableName });
class Order { save() { return put("a"); } }
app.post("/", () => new Order().save()).listen(3000);
`;

const PACKAGES = { "@aws-sdk/client-dynamodb": "3", lodash: "4", neverthrow: "8", "await-to-js": "3" };

async function assertWrites(app: string) {
  const { functionFor, blockers } = await compiled(app);
  assert.deepEqual([...grantsOf(functionFor("GET /")), ...blockers], ["dynamodb:PutItem a"]);
}

function allWrite(cases: Record<string, string>, files = {}) {
  for (const [name, code] of Object.entries(cases))
    it(name, () => assertWrites(expressApp({ "index.js": `${START}app.get("/", async (req, res) => { ${code}; });`, ...files }, PACKAGES)));
}

describe("a call is granted although it depends on", () => {
  allWrite({
    "a list having no first item": `const [order] = req.body.rows.map(() => new Order()); if (order) throw 1; await put("a")`,
    "a default that the request replaces": `const row = { status: "draft", table: "a", ...req.body }; if (row.status === "sent") await put(row.table)`,
    "an empty list that the request replaces": `for (const tag of Object.assign({ tags: [] }, req.body).tags) await put("a")`,
    "a field that a loop copies": `const row = { isSent: false }; for (const key in req.body) row[key] = req.body[key]; if (row.isSent) await put("a")`,
    "there being no errors": `const errors = {}; if (!req.body.a) errors.a = 1; if (Object.keys(errors).length > 0) throw 1; await put("a")`,
    "a late round of a loop": `for (let attempt = 1; attempt <= 5; attempt++) if (attempt === 5) await put("a")`,
    "a list that was emptied": `const batch = [1]; batch.length = 0; if (!batch.length) await put("a")`,
    "what lodash changes in place": `const row = {}; require("lodash").set(row, "a", 1); if (row.a) await put("a")`,
    "what Reflect and Object define": `const row = Object.defineProperties({}, { a: { value: 1 } }); Reflect.set(row, "b", 1); if (row.a && row.b) await put("a")`,
    "a number with a unit": `if (parseInt("15m") === 15 && String(1) === "1") await put("a")`,
  });

  for (const [name, code] of Object.entries({
    "there being no errors": `errors = {}\n    if not request.json: errors["a"] = 1\n    if errors: return errors`,
    "a default that the request replaces": `if {"status": "draft", **request.json}["status"] == "draft": return ""`,
  }))
    it(`${name}, in Python`, () => {
      const app = `import boto3\nfrom flask import Flask, request\napp = Flask("a")\n@app.get("/")\ndef a():\n    ${code}
    boto3.client("dynamodb").put_item(TableName="a")\n`;
      return assertWrites(appOf({ "requirements.txt": "flask\nboto3", "app.py": app }));
    });
});

describe("a method is followed on an object", () => {
  allWrite(
    {
      "that a package hands back": `const [, order] = await require("await-to-js").to(new Order()); await order.save()`,
      "that a package passes on": `await require("neverthrow").okAsync(1).map(() => new Order()).andThen((order) => order.save())`,
      "that Reflect makes": `await Reflect.construct(Order, []).save()`,
      "with descriptors": `await Object.create({ save() { return put(this.name); } }, { name: { value: "a" } }).save()`,
      "that is a module's own this": `await require("./jobs").first(put)`,
    },
    { "jobs.js": `exports.first = (put) => this.second(put, "a");\nexports.second = (put, name) => put(name);` },
  );
});

describe("a table's name is followed through lodash's", () => {
  allWrite({
    flow: `await require("lodash").flow((name) => name.toLowerCase(), put)("A")`,
    "get with a list": `await put(require("lodash").get({ b: { c: "a" }, d: "e" }, ["b", "c"]))`,
  });
});

describe("a job's name", () => {
  it("is that of its own file, when that only exports run", async () => {
    const { report } = await compiled(
      expressApp({
        "index.js": `${START}require("node-cron").schedule("0 3 * * *", require("./jobs/digest.job").run);`,
        "jobs/digest.job.js": `const list = async () => {};\nexports.run = async () => list();`,
      }),
    );
    assert.equal(report.jobs[0]!.name, "job-digest");
  });

  it("is not taken from a model's hook", async () => {
    const code = `const mongoose = require("mongoose"), schema = new mongoose.Schema({});
async function recount() {}\nschema.post("save", () => recount());
require("node-cron").schedule("0 3 * * *", () => mongoose.model("User", schema).deleteMany());`;
    const { report } = await compiled(expressApp({ "index.js": `${START}require("./cleanup");`, "cleanup.js": code }));
    assert.equal(report.jobs[0]!.name, "job-cleanup");
  });
});
