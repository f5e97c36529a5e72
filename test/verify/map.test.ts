import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { parse } from "yaml";
import schema from "../../schemas/capability_map.schema.json";
import { findRoute } from "../../runtime/facade/match";
import { analyse } from "../../src/analysis/analysis";
import { Project } from "../../src/analysis/project/project";
import { contractChecker, contractOf } from "../../src/verify/contract";
import { writes } from "../../src/verify/effects";
import { writeMap } from "../../src/verify/map/write";
import { analyseFor } from "../../src/verify/routes";
import { nodeMigration, prismaCommand, pythonMigration } from "../../src/verify/sides/commands";
import { checkContained, settingsOf } from "../../src/verify/sides/settings";
import { appFolder, expressApp, folderWith } from "./projects";

const SHOP = expressApp(
  `const orders = require("./orders"); const bus = new (require("events"))();
  app.post("/api/v1/orders", async (req, res) => res.json(await orders.placeOrder(req.body.total)));
  app.get("/api/v1/rates", async (req, res) => res.json(await axios.get("https://rates.example.com")));
  bus.on("basket:paid", (basket) => orders.placeOrder(basket.total));`,
  {
    "orders.js": `const db = require("./db");
      exports.placeOrder = async (total) => {
        if (total > 500) throw new Error("Too large");
        await db.put({ TableName: "orders", Item: { total } });
      };`,
    "scripts/backfill.js": 'require("../orders").placeOrder(1);',
    "scripts/hello.js": 'console.log("hello");',
    "cli.js": 'const { placeOrder } = require("./orders");\nrequire("commander").program.command("reorder <n>").action(placeOrder);',
  },
);

describe("the capability map", () => {
  it("has every way into a capability, what it touches and its rules, each with its place", async () => {
    const out = folderWith();
    const [orders, rates] = (await writeMap(SHOP, out)).capabilities;
    const entries = orders!.entry_points.map(({ kind, name }) => `${kind} ${name}`).sort();
    assert.deepEqual(entries, ["command reorder", "listener basket:paid", "route POST /api/v1/orders", "script scripts/backfill.js"]);
    assert.deepEqual(orders!.writes, [{ target: "dynamodb:orders", operation: "PutItem", file: "orders.js", line: 4 }]);
    assert.deepEqual(orders!.business_rules, [
      { when: "total > 500", then: 'throw new Error("Too large");', status: "unconfirmed", file: "orders.js", line: 3 },
    ]);
    assert.deepEqual([rates!.external_calls[0]?.target, rates!.open_questions[0]?.line], ["axios", 4]);
    assert.ok(new Ajv().validate(schema, parse(readFileSync(join(out, "capability-map.yaml"), "utf8"))));
  });

  it("keeps a person's decision on a rule", async () => {
    const out = folderWith();
    const file = join(out, "capability-map.yaml");
    await writeMap(SHOP, out);
    writeFileSync(file, readFileSync(file, "utf8").replace("status: unconfirmed", "status: confirmed"));
    assert.equal((await writeMap(SHOP, out)).capabilities[0]!.business_rules[0]!.status, "confirmed");
  });

  it("tells reads from writes in MongoDB and SQL", async () => {
    for (const name of ["notes-mongo", "tasks-postgres"]) {
      const { routes } = await analyse(appFolder(name));
      const writing = (method: string) =>
        routes.filter((route) => route.method === method).map((route) => writes({ ...route, method: "GET" }));
      assert.ok(writing("DELETE").every(Boolean), name);
      assert.ok(writing("GET").filter((isWriting) => !isWriting).length >= 4, name);
    }
  });
});

describe("the contract", () => {
  it("describes a request from the code, and refuses an answer unlike the monolith's", async () => {
    const analysis = await analyse(SHOP);
    const answer = (body: unknown, status = 200) => ({ status, headers: { "content-type": "application/json" }, cookies: {}, body });
    const contract = contractOf(analysis, () => [answer({ id: 1, note: "a" }), answer({ id: 2 })]);
    assert.match(JSON.stringify(contract.paths["/api/v1/orders"]!.post!.requestBody), /"properties":\{"total"/);
    const check = (...given: Parameters<typeof answer>) =>
      contractChecker(contract)(analysis.routes[0]!, { id: "a", method: "POST", path: "/" }, answer(...given));
    const problems = [check({ id: 3 }), check({ id: "3" }), check({}), check({}, 500)];
    assert.deepEqual(problems, [
      undefined,
      "body/id must be number",
      "body must have required property 'id'",
      "the contract does not have the status 500",
    ]);
  });
});

describe("what verify will not run", () => {
  it("refuses a project whose sign-in has moved to Cognito", async () => {
    await assert.rejects(analyseFor(SHOP, folderWith({ "blueprint.json": '{"cognito":{}}' })), /--auth keep/);
  });

  const check = async (code: string, more?: Record<string, string>) => {
    const analysis = await analyse(expressApp(`app.get("/", (req, res) => res.end());\n${code}`, more));
    checkContained(analysis, settingsOf(analysis, undefined));
  };

  it("refuses a store or service that it did not start", async () => {
    await assert.rejects(
      check('require("mongoose").connect("mongodb://db.example.com/shop");'),
      /server\.js:3: The address of a service is written/,
    );
    await assert.rejects(check('require("redis").createClient({ url: process.env.REDIS_URL });'), /throwaway redis/);
    await assert.rejects(check('axios.post("https://hooks.example.com/started");'), /Start-up or a job calls axios/);
    await check('require("mongoose").connect(process.env.MONGO_URL); axios.create({});');
  });

  it("refuses a written AWS endpoint, unless it is an emulator's, which is replaced", async () => {
    const client = (endpoint: string) => `new (require("@aws-sdk/client-dynamodb").DynamoDB)({ endpoint: ${endpoint} });`;
    await assert.rejects(check(client('"https://storage.example.com"')), /The address of a service is written/);
    const analysis = await analyse(
      expressApp(`app.get("/", () => 1); ${client('"http://localhost:8000"')} ${client("process.env.STORE")}`),
    );
    const { emulators, endpoints } = settingsOf(analysis, undefined);
    assert.deepEqual([emulators, endpoints], [["http://localhost:8000"], ["STORE"]]);
  });

  it("takes settings from the example file, and never from .env", async () => {
    const analysis = await analyse(
      expressApp("app.get('/', () => process.env.A + process.env.JWT_SECRET);", {
        ".env": "A=real\nJWT_SECRET=real",
        ".env.example": "A=example",
      }),
    );
    const { variables } = settingsOf(analysis, undefined);
    assert.equal(variables.A, "example");
    assert.match(variables.JWT_SECRET!, /^[\da-f]{48}$/);
  });
});

describe("a request's route", () => {
  it("is the one that Flask picks, whatever the order in the source", async () => {
    const main = `from flask import Flask
app = Flask(__name__)
app.add_url_rule("/items/<key>", "show", lambda key: key)
app.add_url_rule("/items/export", "export", lambda: "all")
`;
    const { routes } = await analyseFor(folderWith({ "requirements.txt": "flask", "app.py": main }), folderWith());
    assert.equal(findRoute(routes, "GET", "/items/export")?.path, "/items/export");
  });
});

describe("an app's own migrations", () => {
  it("go by Prisma's configuration file where there is one, and never by `migrate dev`", async () => {
    const scripts = JSON.stringify({ scripts: { migrate: "prisma migrate dev" } });
    const project = await Project.open(folderWith({ "package.json": scripts, "prisma.config.ts": "", "prisma/user.prisma": "" }));
    assert.match(nodeMigration(project)!.join(" "), /prisma db push$/);
    assert.match(prismaCommand(project, "generate")!.join(" "), /prisma generate$/);
  });

  it("are found for Prisma, an npm script, Alembic and Flask-Migrate", async () => {
    const holding = (...paths: string[]) =>
      Project.open(
        folderWith({ "package.json": '{"scripts":{"db:migrate":"knex"}}', ...Object.fromEntries(paths.map((path) => [path, ""])) }),
      );
    const prisma = await holding("src/prisma/schema.prisma", "src/prisma/migrations/1/migration.sql");
    assert.match(nodeMigration(prisma).join(" "), /prisma migrate deploy --schema src\/prisma\/schema\.prisma$/);
    assert.equal(nodeMigration(await holding()).at(-1), "db:migrate");
    assert.equal(pythonMigration(await holding("alembic.ini"), "app:app")[0], "alembic");
    assert.equal(pythonMigration(await holding("migrations/alembic.ini"), "app:app").join(" "), "flask --app app:app db upgrade");
  });
});
