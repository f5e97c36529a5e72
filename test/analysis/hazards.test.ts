import assert from "node:assert/strict";
import { appOf, compiled, expressApp } from "../support/apps";

const express = (code, dependencies = {}) =>
  compiled(
    expressApp({ "server.js": `const app = require("express")(); const fs = require("fs");\n${code}\napp.listen(1);` }, dependencies),
  );
const flask = (code) =>
  compiled(appOf({ "requirements.txt": "flask\n", "app.py": `import os, flask\napp = flask.Flask(__name__)\n${code}\n` }));
const kinds = ({ blueprint }) => blueprint.blockers.map(({ kind }) => kind);

describe("settings", () => {
  it("takes a switch or a limit for no secret, whatever its name", async () => {
    const { report } = await flask(`import os
os.getenv("CORS_CREDENTIALS", "true"), os.getenv("LLM_MAX_TOKENS", 500), os.getenv("ADMIN_PASSWORD", "1234"), os.getenv("MAX_API_KEY")`);
    assert.deepEqual(
      report.environment_variables.flatMap(({ name, secret }) => (secret ? [name] : [])),
      ["ADMIN_PASSWORD", "MAX_API_KEY"],
    );
  });
});

describe("a form's field of the app's own class", () => {
  it("is no state", async () => {
    const form = `import wtforms\nclass Money(wtforms.StringField): ...\nclass Bill(wtforms.Form):\n    amount = Money()\n`;
    assert.deepEqual(
      kinds(
        await flask(`${form}@app.get("/")\ndef index():\n    Bill().amount.data = flask.request.args["a"]\n    return Bill().amount.data`),
      ),
      [],
    );
  });
});

describe("a variable that is never declared", () => {
  const route = (path, code) => `app.get("${path}", async (req, res) => { ${code} });\n`;

  it("is no state when each request sets it first", async () => {
    const code = "sum = { n: 0 }; for (i = 0; i < 3; i++) sum.n += i; for (key in req.query) sum[key] = 1; res.json(sum);";
    assert.deepEqual(kinds(await express(route("/a", code) + route("/b", code))), []);
  });

  it("is state when another request reads it", async () => {
    for (const read of ["last", "globalThis.last"]) {
      const result = await express(route("/a", "last = req.query.a; res.end();") + route("/b", `res.json(${read});`));
      assert.deepEqual(kinds(result), ["in-memory-state"]);
    }
  });
});

describe("start-up that writes data", () => {
  const DB = `const db = new (require("@aws-sdk/client-dynamodb").DynamoDB)(), row = { TableName: "t", Item: {} };`;
  const blockersOf = async (code) => kinds(await express(`${DB}\n${code}`, { "@aws-sdk/client-dynamodb": "3", mongoose: "8" }));

  for (const code of [
    "db.putItem(row);",
    "(async () => { try { for (const Item of [{}, {}]) await db.putItem({ ...row, Item }); } catch {} })();",
    `require("mongoose").model("A", {}).deleteMany({});`,
  ])
    it(`is a blocker in ${code}`, async () => assert.deepEqual(await blockersOf(code), ["startup-write"]));

  for (const code of [
    `db.putItem({ ...row, ConditionExpression: "attribute_not_exists(id)" });`,
    "(async () => { if ((await db.scan(row)).Count > 0) return; await db.putItem(row); })();",
    `if (process.env.SEED === "yes") db.putItem(row);`,
  ])
    it(`is none in ${code}`, async () => assert.deepEqual(await blockersOf(code), []));
});

describe("hazards", () => {
  it("notes loguru's files however they are named, and not its streams", async () => {
    const statusWith = async (call) =>
      (await flask(`import pathlib, sys\nfrom loguru import logger\nlogger.${call}`)).report.hazards.map(({ status }) => status);
    assert.deepEqual(await statusWith(`configure(handlers=[dict(sink=pathlib.Path("logs").joinpath("a.log"))])`), ["handled"]);
    assert.deepEqual(await statusWith(`add(sink="a.log")`), ["handled"]);
    assert.deepEqual(await statusWith(`configure(handlers=[dict(sink=sys.stderr)])`), []);
  });

  it("sees no shared state in a model's default list, which each instance copies", async () => {
    const app = (base) => `import fastapi, pydantic
app = fastapi.FastAPI()
class Event(${base}):
    hosts: list[str] = []
@app.post("/")
def create():
    Event().hosts.append("me")`;
    const kindsWith = async (base) => kinds(await compiled(appOf({ "requirements.txt": "fastapi\npydantic", "app.py": app(base) })));
    assert.deepEqual([await kindsWith("pydantic.BaseModel"), await kindsWith("object")], [[], ["in-memory-state"]]);
  });

  it("blocks a DynamoDB package that hides its calls, but not a helper beside the SDK", async () => {
    const hidden = `const db = new (require("dynamodb-doc").DynamoDB)(); app.get("/", (req, res) => db.getItem({ TableName: "t" }, res.json));`;
    assert.deepEqual(kinds(await express(hidden, { "dynamodb-doc": "1" })), ["unknown-permission"]);
    const helped = `const db = new (require("aws-sdk").DynamoDB)();
      app.get("/", (req, res) => db.updateItem({ TableName: "t", ...require("dynamodb-expressions").of(req.body) }, res.json));`;
    assert.deepEqual(kinds(await express(helped, { "aws-sdk": "2", "dynamodb-expressions": "1" })), []);
  });

  const BLOCKERS = [
    ["in-memory-state", `let count = 0; app.get("/", (req, res) => res.json(++count));`],
    ["in-memory-state", `const users = new Map(); app.put("/:id", (req, res) => res.json(users.set(req.params.id, req.body)));`],
    ["in-memory-state", `new (require("rate-limiter-flexible").RateLimiterMemory)({ points: 5 });`, "rate-limiter-flexible"],
    ["in-memory-session", `app.use(require("express-session")({ secret: process.env.S }));`, "express-session"],
    ["local-disk", `app.post("/", (req, res) => fs.writeFile("uploads/" + req.query.name, req.body, () => res.end()));`],
    ["local-disk", `app.post("/", require("multer")({ dest: "uploads" }).any(), (req, res) => res.end());`, "multer"],
    ["sqlite", `const db = require("better-sqlite3")("app.db");`, "better-sqlite3"],
    ["websocket", `new (require("ws").Server)({ noServer: true });`, "ws"],
    ["streaming", `app.get("/", (req, res) => res.type("text/event-stream").write("x"));`],
    ["background-work", `new (require("bullmq").Worker)("mail", async () => {});`, "bullmq"],
    ["background-work", `app.get("/", (req, res) => { setTimeout(() => console.log(1), 3600 * 1000); res.end(); });`],
    ["schedule", `require("node-cron").schedule("*/10 * * * * *", () => fetch("http://127.0.0.1"));`, "node-cron"],
    [
      "request-limits",
      `app.post("/", require("multer")({ limits: { fileSize: 50 * 1024 * 1024 } }).any(), (req, res) => res.end());`,
      "multer",
    ],
    ["package-size", `require("puppeteer");`, "puppeteer"],
    ["undeclared-dependency", `require("left-pad");`],
    ["undeclared-dependency", `require("./local-config");`],
  ];
  for (const [kind, code, name] of BLOCKERS) {
    it(`blocks on ${kind}: ${code.slice(0, 50)}`, async () => {
      assert.deepEqual(kinds(await express(code, name ? { [name]: "1" } : {})), [kind]);
    });
  }

  it("names the routes that a blocker affects, and no others", async () => {
    const { blueprint } = await express(
      `const seen = []; app.post("/a", (q, r) => r.json(seen.push(1))); app.get("/b", (q, r) => r.end());`,
    );
    assert.deepEqual(
      blueprint.blockers.map(({ routes, line }) => [routes, line]),
      [[["POST /a"], 2]],
    );
  });

  it("raises no alarm for constants, caches, lazy clients, /tmp or a shared store", async () => {
    const result = await express(
      `const RATES = { a: 1 }; const squares = {}; let mailer;
      function square(n) { if (!squares[n]) squares[n] = n * n; return squares[n]; }
      const getMailer = () => (mailer ??= require("nodemailer").createTransport({}));
      app.use(require("express-session")({ store: require("connect-mongo").create({}) }));
      app.get("/", (req, res) => {
        const local = []; local.push(square(RATES[req.query.n])); getMailer();
        fs.writeFileSync(require("path").join(require("os").tmpdir(), "x"), ""); res.json(local);
      });`,
      { nodemailer: "1", "express-session": "1", "connect-mongo": "1" },
    );
    assert.deepEqual(result.blockers, []);
  });

  it("finds Python's state, files, SQLite and Celery", async () => {
    const result = await flask(`
import sqlite3, celery
hits = 0
queue = celery.Celery()
@queue.task
def mail(): ...
@app.post("/")
def upload():
    global hits
    hits += 1
    flask.request.files["f"].save("uploads/f")
    sqlite3.connect("app.db")
    mail.delay()`);
    assert.deepEqual(kinds(result).sort(), ["background-work", "in-memory-state", "local-disk", "sqlite"]);
  });

  it("takes a SQLite fallback for handled, and then requires the setting", async () => {
    const result = await flask(`app.config["SQLALCHEMY_DATABASE_URI"] = os.getenv("DATABASE_URL", "sqlite:///dev.db")`);
    assert.deepEqual(
      result.report.hazards.map(({ kind, status }) => [kind, status]),
      [["sqlite", "handled"]],
    );
    assert.match(result.text("template.yaml"), /DATABASE_URL: !Sub "\{\{resolve:secretsmanager:/);
  });
});

describe("Python's logging configuration", () => {
  const handler = (fields) => `logging.config.dictConfig({"version": 1, "handlers": {"main": {${fields}}}})`;
  for (const [code, isReported] of [
    [handler(`"class": "logging.handlers.RotatingFileHandler", "filename": "logs/app.log"`), true],
    [handler(`"class": "logging.FileHandler", "filename": "/tmp/app.log"`), false],
    [handler(`"class": "logging.StreamHandler"`), false],
    [`logging.basicConfig(filename="app.log")`, true],
    [`logging.basicConfig(filename=os.environ.get("LOG_FILE"))`, false],
    [`logging.basicConfig(level="INFO")`, false],
  ]) {
    it(`is ${isReported ? "reported as handled" : "not reported"}: ${code}`, async () => {
      const app = `import flask, logging.config, os\n${code}\napp = flask.Flask(__name__)\n`;
      const { report } = await compiled(appOf({ "app.py": app, "requirements.txt": "flask" }));
      const found = report.hazards.filter(({ kind }) => kind === "local-disk").map(({ status, line }) => `${status} ${line}`);
      assert.deepEqual(found, isReported ? ["handled 2"] : []);
    });
  }
});
