import assert from "node:assert/strict";
import { finishBackground } from "../../runtime/node/background";
import { perRequest } from "../../runtime/node/caches";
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
    "include each object that middleware may leave on the request": [
      `const storeOf = (TableName) => ({ all: () => db.scan({ TableName }) });
for (const store of [storeOf("a"), storeOf("b")]) app.use((req, res, next) => { req.store = store; next(); });
app.get("/", (req) => req.store.all());`,
      "Scan a",
      "Scan b",
    ],
    "follow the tasks that async runs, and no other methods of their rows": [
      `const async = require("async"), all = (TableName, done) => db.scan({ TableName }, (error) => done(error, new Row()));
function Row() {}
Row.prototype.remove = (done) => db.deleteItem({ TableName: "a" }, done);
app.get("/", (req, res) => async.parallel({ a: all.bind(null, "a"), b: async.apply(all, "b") }, (error, rows) => res.render("page", rows)));`,
      "Scan a",
      "Scan b",
    ],
    "leave out what a function's missing mark would add": [
      `const list = () => db.scan({ TableName: list.table || "a" }); app.get("/", () => (list.isAudited ? db.putItem({ TableName: "b" }) : list()));`,
      "Scan a",
    ],
    "are found when it is declared through bind": [
      `const get = app.get.bind(app); get("/", () => db.scan({ TableName: require("lodash").kebabCase("OrderLines") }));`,
      "Scan order-lines",
    ],
    "are found in a router that middleware picks": [
      `const routers = { a: require("express").Router().get("/", () => db.scan({ TableName: "a" })) };
app.use((req, res, next) => routers[req.query.version](req, res, next));`,
      "Scan a",
    ],
    "include what middleware does in place of res.json, whichever way the handler answers": [
      `const remember = (req, res, next) => { res.json = () => db.putItem({ TableName: "a" }); next(); };
app.get("/", remember, (req, res) => res.status(201).json({}));`,
      "PutItem a",
    ],
    "leave out what another route's middleware does in place of res.json": [
      `app.post("/", (req, res, next) => { res.json = () => db.putItem({ TableName: "a" }); next(); }, ok); app.get("/", (req, res) => res.json({}));`,
    ],
    "follow a traced client, and a method that is called through call": [
      `const traced = require("aws-xray-sdk").captureAWSv3Client(db); app.get("/", () => traced.scan.call(traced, { TableName: "a" }));`,
      "Scan a",
    ],
    "follow the environment over its defaults": [
      `const settings = { TABLE: "a", ...process.env }; app.get("/", () => db.scan({ TableName: settings.TABLE }));`,
      "Scan ${TABLE}",
    ],
    "follow a method that is added to a Dynamoose model": [
      `const Note = require("dynamoose").model("a", { id: String }, { initialize: false });
Note.methods.set("touch", function () { return this.update(); }); app.get("/", () => Note.touch());`,
      "UpdateItem a",
    ],
    "follow a method of what lodash picks": [
      `class Order { cancel() { db.putItem({ TableName: "a" }); } } app.post("/", () => new Order().cancel());
app.get("/", () => require("lodash").maxBy([new Order()], "at").cancel());`,
      "PutItem a",
    ],
    "name one table for a prefix that has a default": [
      `const { STAGE = "dev" } = process.env; app.get("/", () => db.scan({ TableName: STAGE ? STAGE + "-a" : "a" }));`,
      "Scan ${STAGE}-a",
    ],
    "follow the locals of a mounted app": [
      `const inner = require("express")(); inner.locals.table = "a"; app.use(inner.get("/", (req) => db.scan({ TableName: req.app.locals.table })));`,
      "Scan a",
    ],
    "follow locals that are replaced": [
      `app.use((req, res, next) => { res.locals = { ...res.locals, table: "a" }; next(); }); app.get("/", (req) => db.scan({ TableName: req.res.locals.table }));`,
      "Scan a",
    ],
    "follow a method that a package binds": [
      `class Shop { table = "a"; list() { db.scan({ TableName: this.table }); } } app.get("/", new Shop().list);`,
      "Scan a",
    ],
    "include each instance of a class whose method is only known by its name": [
      `class Store { constructor(table) { this.table = table; } everything() { db.scan({ TableName: this.table }); } }
const stores = [new Store("a"), new Store("b")]; app.get("/", () => require("lodash").sample(stores).everything());`,
      "Scan a",
      "Scan b",
    ],
    "follow a common method of the user that passport loads": [
      `class User { async update() { db.putItem({ TableName: "a" }); } } app.post("/", () => new User().update());
app.get("/", require("passport").authenticate("jwt"), async (req) => { await req.user.update(); });`,
      "PutItem a",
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
    "reads a cookie of any name": refusing("req.cookies.shop"),
    "looks the key up in a setting": refusing(`process.env.KEYS.split(",").includes(req.get("x-api-key"))`),
    "looks the key up in a Map": refusing(`new Map(JSON.parse(process.env.KEYS)).get(req.get("x-api-key"))`),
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
    Babel: ["~", { babel: { plugins: [["module-resolver", { alias: { "~": "./src" } }]] } }, ""],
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

  it("is written out for jsconfig.json", async () => {
    const { text } = await compiled(
      expressApp({
        "jsconfig.json": JSON.stringify({ compilerOptions: { baseUrl: ".", paths: { "@/*": ["./src/*"] } } }),
        "index.js": `require("stoppable")(require("http").createServer(require("express")().use(require("@/routes")))).listen(1);`,
        "src/routes.js": ROUTER.replace("ALIAS", "@"),
        "src/data.js": "",
      }),
    );
    assert.match(text("functions/get-a/get-a.js"), /require\("..\/..\/shared\/src\/data"\)/);
  });

  it("is found through a tsconfig.json whose base extends a package", async () => {
    const { routes } = await compiled(
      expressApp({
        "tsconfig.json": JSON.stringify({ extends: "./base" }),
        "base.json": JSON.stringify({ extends: "@tsconfig/node22", compilerOptions: { paths: { "@/*": ["./src/*"] } } }),
        "index.ts": `require("express")().use(require("@/routes")).listen(1);`,
        "src/routes.js": ROUTER.replace("ALIAS", "@"),
        "src/data.js": "",
      }),
    );
    assert.deepEqual(routes, ["GET /a"]);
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

  it("adds an index in a later migration", async () => {
    const key = (name: string): string => `KeySchema: [{ AttributeName: "${name}", KeyType: "HASH" }]`;
    const type = (name: string): string => `TableName: "a", AttributeDefinitions: [{ AttributeName: "${name}", AttributeType: "S" }]`;
    const { blockers } = await compiled(
      expressApp(
        {
          "index.js": `${START}app.get("/", () => db.query({ TableName: "a", IndexName: "x" }));`,
          "migrations/1.js": `exports.up = (db) => db.createTable({ ${type("id")}, ${key("id")} });`,
          "migrations/2.js": `exports.up = (db) => db.updateTable({ ${type("g")}, GlobalSecondaryIndexUpdates: [{ Create: { IndexName: "x", ${key("g")} } }] });`,
        },
        { "@aws-sdk/client-dynamodb": "3" },
      ),
    );
    assert.deepEqual(blockers, []);
  });

  it("is a blocker with a scheduler whose jobs cannot be moved", async () => {
    const { blockers } = await migrated(`new (require("bree"))();`);
    assert.ok(blockers.includes("schedule index.js:5"));
  });

  it("is a job with toad-scheduler, and a blocker when its task gets no schedule", async () => {
    const task = `const toad = require("toad-scheduler"), task = new toad.AsyncTask("t", async function sweep() { await db.scan({ TableName: "a" }); });`;
    const { report } = await migrated(
      `${task} new toad.ToadScheduler().addSimpleIntervalJob(new toad.SimpleIntervalJob({ hours: 1, minutes: 30 }, task));`,
    );
    assert.deepEqual(
      report.jobs.map(({ name, expressions }) => `${name} ${expressions}`),
      ["job-sweep rate(90 minutes)"],
    );
    assert.ok((await migrated(task)).blockers.includes("schedule index.js:5"));
  });

  it("is named after the class whose run it calls", async () => {
    const { report } = await migrated(`const list = async () => db.scan({ TableName: "a" });
class Job { start() { setInterval(() => this.run(), 60000); } }
new (class PurgeJob extends Job { async run() { await list(); } })().start();`);
    assert.equal(report.jobs[0].name, "job-purge");
  });

  for (const [how, code] of Object.entries({
    "an interval": `setInterval(sweep, Number(process.env.WHEN ?? 10) * 60000);`,
    "a duration": `setInterval(sweep, require("ms")(process.env.WHEN || "10m"));`,
    "a cron line": `require("node-cron").schedule(process.env.WHEN || "0 3 * * *", sweep);`,
  }))
    it(`gets a parameter for ${how} from a setting, and a rule against changing only that`, async () => {
      const template = (await migrated(`async function sweep() { await db.scan({ TableName: "a" }); }\n${code}`)).text("template.yaml");
      assert.match(template, /JobSweepExpression:\s+Type: String\s+Default: (rate|cron)[^]*ScheduleExpression: !Ref JobSweepExpression/);
      assert.match(template, /Assert: !Or \[!Equals \[!Ref When, ""\].*!Not \[!Equals \[!Ref JobSweepExpression/);
    });

  it("gives an interval with ms", async () => {
    const { report } = await migrated(`require("node:timers").setInterval(() => db.scan({ TableName: "a" }), require("ms")("10m"));`);
    assert.deepEqual(report.jobs[0]!.expressions, ["rate(10 minutes)"]);
  });
});

describe("a method that an Express route does not have", () => {
  it("may do what the route's guard for all methods does", async () => {
    const { blueprint } = await migrated(`app.route("/a").all((req, res, next) => db.scan({ TableName: "a" }, next)).get(ok);`);
    assert.deepEqual(grantsOf(blueprint.lambda_functions.find(({ name }) => name === "unmatched")!), ["dynamodb:Scan a"]);
  });
});

describe("a cache in memory", () => {
  const CACHES = {
    "a Map": ["const cache = new Map();", "cache.set(1, req.query)", "cache.clear()", "lambda.perRequest(new Map())"],
    "a variable": ["let cached = null;", "cached ??= req.query", "cached = null", "lambda.perRequest(() => (cached = null));"],
    "a field": [
      "class Shop { cached = null; } const shop = new Shop();",
      "shop.cached ??= req.query",
      "shop.cached = null",
      `perRequest(new Shop(), "cached")`,
    ],
    "a factory's variable": [
      "function make() {\nlet cached;\nreturn { fill: (value) => (cached ??= value), drop: () => (cached = null) }; } const shop = make();",
      "shop.fill(req.query)",
      "shop.drop()",
      "lambda.perRequest(() => (cached = undefined))",
    ],
    "a row in a field, beside its time": [
      `class Shop { async read() { if (!this.row) { this.row = (await db.getItem({ TableName: "t" })).Item; this.loadedAt = Date.now(); } } }
const shop = new Shop();`,
      "return shop.read()",
      "shop.row = null",
      `perRequest(new Shop(), "row", "loadedAt")`,
    ],
    "rows under another name": [
      `const shops = new Map(); async function read(id) { if (!shops.has(id)) shops.set(id, (await db.getItem({ TableName: "t" })).Item); }`,
      "return read(req.query.id)",
      "shops.clear()",
      "lambda.perRequest(new Map())",
    ],
    "node-cache": [`const kept = new (require("node-cache"))();`, "kept.set(1, 2)", "kept.del(1)", "lambda.perRequest(new (require"],
  };
  for (const [name, [declaration, fill, clear, marked]] of Object.entries(CACHES))
    it(`lasts for one request only when another route clears it: ${name}`, async () => {
      const isMarked = async (other?: string): Promise<boolean> => {
        const { files } = await migrated(`${declaration}\napp.get("/", (req) => { ${fill}; });\napp.post("/", () => { ${other}; });`);
        return [...files.values()].some((text) => String(text).includes(marked!));
      };
      assert.deepEqual([await isMarked(clear), await isMarked()], [true, false]);
    });

  it("lasts for one request when a POST fills it, and may keep its time apart", async () => {
    const { blockers, text } = await migrated(`let cache, expiresAt = 0;
app.post("/a", (req) => { if (Date.now() > expiresAt) { cache = req.body; expiresAt = Date.now() + 9; } }).post("/b", () => { expiresAt = 0; });`);
    assert.doesNotMatch(blockers.join(), /in-memory/);
    assert.match(text("shared/index.js"), /perRequest\(\(\) => \(expiresAt = 0\)\)/);
  });

  it("is a blocker when only start-up and a write load it, or when it is a package's own", async () => {
    const { blockers } = await migrated(`let cache; async function reload() { cache = (await db.scan({ TableName: "t" })).Items; } reload();
app.put("/", async () => { await reload(); require("memory-cache").clear(); }).get("/", (req, res) => res.json(cache));`);
    assert.deepEqual(blockers.filter((each) => each.startsWith("in-memory")).sort(), [
      "in-memory-state index.js:5",
      "in-memory-state index.js:6",
    ]);
  });

  it("is emptied once a request's work is done", async () => {
    const [map, object] = [perRequest(new Map()), perRequest({ at: 0 })];
    map.set(1, 1);
    Object.assign(object, { at: 1, extra: 1 });
    const service = Object.assign(perRequest({ cached: 0, other: 0 }, "cached"), { cached: 1, other: 1 });
    await finishBackground(100);
    assert.deepEqual([map.size, object, service], [0, { at: 0 }, { cached: 0, other: 1 }]);
  });
});

describe("an Express handler", () => {
  for (const refusal of [`res.redirect("/login")`, `res.sendStatus(require("http-status-codes").UNAUTHORIZED)`])
    it(`needs a sign-in if it starts with ${refusal}`, async () => {
      const { report } = await migrated(`app.get("/", (req, res) => { if (!req.session.user) return ${refusal}; res.end(); });`);
      assert.equal(report.entry_points[0]!.auth, "required");
    });

  it("keeps its own name inside a wrapper", async () => {
    const { report } = await migrated(`const wrap = (fn) => (req, res) => fn(req, res); const list = wrap(() => {}); function show() {}
app.get("/a", list); app.get("/b", require("express-async-handler")(show));`);
    assert.deepEqual(
      report.entry_points.map((route) => route.handler_function),
      ["list", "show"],
    );
  });

  it("may pass a request on with an error that is not there", async () => {
    const { functionFor, text } = await migrated(`app.get("/a/:id", (req, res, next) => db.scan({ TableName: "a" }, (error, found) => {
  if (error || !found) return next(error);
}));
app.get("*", (req, res) => res.end());`);
    assert.match(text(`functions/${functionFor("GET /a/{id}").name}/handler.js`), /"get-by-rest": /);
  });

  it("runs the loader of a parameter that takes the rest of the path", async () => {
    const { functionFor } = await migrated(`app.param("key", () => db.scan({ TableName: "a" })); app.get("/:key*", ok);`);
    assert.deepEqual(grantsOf(functionFor("GET /{key+}")), ["dynamodb:Scan a"]);
  });

  it("may use a singleton that its class does not declare", async () => {
    const { blockers } = await migrated(
      `class Clock { static get one() { return (this._one ??= new this()); } } app.get("/", () => Clock.one);`,
    );
    assert.deepEqual(
      blockers.filter((blocker) => blocker.startsWith("in-memory")),
      [],
    );
  });

  it("may send mail through nodemailer's SES transport", async () => {
    const { report } = await migrated(
      `const mail = require("nodemailer").createTransport({ SES: {} }); app.get("/", () => mail.sendMail({}));`,
    );
    assert.deepEqual(
      report.aws_calls.map(({ action }) => action),
      ["SendEmail", "SendRawEmail"],
    );
  });
});

describe("an entry that asks where it is", () => {
  const APP = `const app = require("express")().get("/", (req, res) => res.end());\n`;
  for (const [code, adapted] of [
    ["require.main === module && app.listen(1);", "(lambda.isMain() || require.main === module) && app.listen(1);"],
    ["if (require.main !== module) exports.app = app; else app.listen(1);", "(!lambda.isMain() && require.main !== module)"],
    [`const direct = process.argv[1].endsWith("index.js"); if (direct) app.listen(1);`, "= (lambda.isMain() || process.argv[1].endsWith("],
    [
      `app.listen(1); console.log(require.main.filename, require.resolve("./index"));`,
      `(lambda.appPath("index.js"), lambda.appPath("index.js"))`,
    ],
  ] as const)
    it(`gets the monolith's answer for ${code}`, async () => {
      const { text } = await compiled(expressApp({ "index.js": APP + code }));
      assert.ok(text("shared/index.js").includes(adapted), text("shared/index.js"));
    });
});

describe("a generated Express project", () => {
  it("enters the app's folder before an ES bundle imports a package that reads it", async () => {
    const code = `import express from "express"; import config from "config"; express().get("/", () => {}).listen(config.get("port"));`;
    const { text } = await compiled(expressApp({ "index.mjs": code, "config/default.json": "{}" }, { config: "3" }));
    assert.match(text("template.yaml"), /js=import 'data:text\/javascript,[^']*process\.chdir\(process\.env\.APP_FILES\)'; import/);
  });

  it("leaves middleware with a router that reads what it resolves to", async () => {
    const code = `const router = require("express-promise-router")(); router.get("/", async () => "next", () => {}); require("express")().use(router).listen(1);`;
    const { text } = await compiled(expressApp({ "index.js": code }, { "express-promise-router": "4" }));
    assert.ok(text("shared/index.js").includes(`router.get("/", async () => "next", lambda.endpoint("get-root"))`));
  });

  it("leaves middleware with a router whose methods the app has replaced", async () => {
    const code = `const app = require("express")(), get = app.get.bind(app);
app.get = (path, ...handlers) => get(path, handlers.map((handler) => async (req, res, next) => res.json(await handler(req, res, next))));
app.get("/", () => 1, () => 2); app.listen(1);`;
    assert.ok((await compiled(expressApp({ "index.js": code }))).text("shared/index.js").includes(`() => 1, lambda.endpoint("get-root")`));
  });

  it("lists no route for what only turns requests down", async () => {
    const { routes, text } = await compiled(
      expressApp({
        "index.js": `const app = require("express")().options("/*all", require("cors")());
app.route("/a").get(() => {}).all((req, res) => res.sendStatus(405));
app.all("/echo", (req, res) => res.sendStatus(req.body ? 200 : 404));
app.all("/{*rest}", (req, res) => res.sendStatus(404)).listen(1);`,
      }),
    );
    assert.deepEqual(routes, ["OPTIONS /{all+}", "GET /a", "ANY /echo"]);
    assert.match(text("shared/index.js"), /sendStatus\(405\)[^]*sendStatus\(404\)/);
  });

  it("moves a function's overloads with it", async () => {
    const code = `import express from "express";
function id(a: string): string;
function id(a: unknown) { return a; }
express().get("/", (req, res) => res.send(id("a"))).listen(1);`;
    assert.doesNotMatch((await compiled(expressApp({ "index.ts": code }))).text("shared/index.ts"), /function id/);
  });

  it("reads merged zod schemas from a copy of the environment", async () => {
    const code = `const { z } = require("zod"), set = Object.fromEntries(Object.entries(process.env).filter(([, value]) => value));
z.object({ A: z.string() }).merge(z.object({ B: z.preprocess(Number, z.number().default(5)) })).parse(set);
require("express")().get("/", () => {}).listen(1);`;
    const { report } = await compiled(expressApp({ "index.js": code, ".env.example": "A=a" }));
    assert.deepEqual(
      report.environment_variables.map((item) => [item.name, item.default]),
      [
        ["A", undefined],
        ["B", "5"],
      ],
    );
  });

  it("leaves in place a handler on which something is stored", async () => {
    const { text } = await compiled(
      expressApp({
        "index.js": `require("express")().get("/", require("./list").list).listen(1);`,
        "list.js": `function list(req, res) { res.json(list.title); }\nlist.title = "All";\nmodule.exports = { list };`,
      }),
    );
    assert.ok(!(text("shared/list.js") ?? "").includes("lambda.endpoint"));
  });

  it("lets a POST whose method is overridden load its parameter, before it is handed over", async () => {
    const { blueprint } = await compiled(
      expressApp({
        "index.js": `const app = require("express")(), db = new (require("@aws-sdk/client-dynamodb").DynamoDB)();
app.use(require("method-override")("_method")).param("id", async (req, res, next) => { await db.getItem({ TableName: "t" }); next(); });
app.delete("/:id", async (req, res) => res.json(await db.deleteItem({ TableName: "t" }))).listen(1);`,
      }),
    );
    const { permissions } = blueprint.lambda_functions.find(({ name }) => name === "unmatched")!;
    assert.deepEqual(
      permissions.map(({ action }) => action),
      ["dynamodb:GetItem"],
    );
  });

  it("gives `import()` its extension where TypeScript resolves as Node.js does", async () => {
    const { text } = await compiled(
      expressApp({
        "index.ts": `import express from "express";\nexpress().get("/", () => {}).listen(1);`,
        "tsconfig.json": `{ "compilerOptions": { "module": "NodeNext" } }`,
      }),
    );
    assert.match(text("functions/get-root/handler.ts"), /import\("..\/..\/shared\/index\.js"\)[^]*import\(".\/get-root\.js"\)/);
  });

  it("keeps the statements that share a line with an import that it changes", async () => {
    const { text } = await compiled(
      expressApp({
        "index.js": `const express = require("express"); const Shop = require("./shop"); const plug = require("./plug"); const port = 1;
function start() { const shop = new Shop(); express().get("/", () => shop.list(plug.name)).listen(port); } start();`,
        "shop.js": "module.exports = class { list() {} };",
        "plug.js": `require("dotenv").config(); exports.name = "a";`,
      }),
    );
    const code = text("shared/index.js");
    assert.ok(code.indexOf("lambda-runtime") < code.indexOf("lambda.part("), code);
    assert.match(code, /require\("\.\/plug"\); const port = 1;/);
  });
});
