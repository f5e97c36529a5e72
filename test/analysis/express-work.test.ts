import assert from "node:assert/strict";
import { compiled, expressApp, grantsOf } from "../support/apps";

const START = `const app = require("express")();
const db = new (require("@aws-sdk/client-dynamodb").DynamoDB)();
async function save(TableName) { await db.putItem({ TableName }); }
app.listen(3000);
`;

async function migrated(code: string, handler: string) {
  const project = await compiled(expressApp({ "index.js": `${START}${code}\napp.post("/", async (req, res) => { ${handler} });` }));
  const own = [...project.files].filter(([path]) => /^(shared\/(index|endpoints)|functions\/post)/.test(path));
  const blockers = project.blockers.filter((blocker) => !/^(unknown-table|undeclared-dependency)/.test(blocker));
  return { ...project, blockers, code: own.map(([, text]) => text).join("\n") };
}

describe("work that an Express request leaves running", () => {
  const WAITED_FOR: Record<string, [code: string, handler: string, marked: string]> = {
    "a timer that a helper returns": [`const defer = (task) => setTimeout(task, 5);`, `defer(() => save("a"));`, "later(task)"],
    "a timer that does not hold the process": ["", `clearTimeout(0); setTimeout(() => save("a"), 5).unref();`, "later(() => save"],
    "a promise that a plain function hands on": [`const note = () => save("a");`, "note();", `background(lambda.queued("note", note)())`],
    "one whose function may throw first": [
      `function note(n) { if (!n) throw new Error(); return save("a"); }`,
      "note(req.query.n);",
      "background(note(req.query.n))",
    ],
    "promises that are gathered and dropped": ["", `Promise.allSettled([save("a")]);`, `[lambda.background(lambda.queued("save"`],
    "a branch of a ternary": ["", `req.body ? save("a") : 0;`, "? lambda.background("],
    "a chain of promises": [`let last = Promise.resolve();`, `last = last.then(() => save("a"));`, "last = lambda.background(last.then("],
    "a set of promises": [
      `const open = new Set(); function track(work) { open.add(work); work.finally(() => open.delete(work)); }`,
      `track(save("a"));`,
      "background(work.finally(",
    ],
    "a promise that is only kept for shutdown": [
      `const open = new Set(); function track(task) { const work = task().finally(() => open.delete(work)); open.add(work); }`,
      `track(() => save("a"));`,
      "const work = lambda.background(task().finally(",
    ],
    "one that is handed on in a variable or a branch": [
      `function note(task) { const work = task(); return task.name ? work : undefined; }`,
      `note(() => save("a"));`,
      "background(note(",
    ],
    "a plain function that is passed to forEach": [
      `const note = (name) => save("a").catch(name);`,
      "req.body.forEach(note); [req].forEach(note);",
      "[req].forEach(lambda.background(note))",
    ],
    "a pool of the app's own": [
      `const tasks = []; let active = 0;
      function next() { while (active < 2 && tasks.length) { active++; tasks.shift()().finally(() => { active--; next(); }); } }`,
      `tasks.push(() => save("a")); next();`,
      "background(tasks.shift()().finally(",
    ],
    "a timer for one of several functions": [
      `const jobs = { a: () => save("a"), b() {} };`,
      "setImmediate(jobs[req.query.n]);",
      "later(jobs[",
    ],
    "a plain listener that returns a promise": [
      `const bus = new (require("events"))(); bus.on("a", function (n) { return save(n.table); });`,
      `bus.emit("a", req);`,
      `"a", lambda.background(`,
    ],
    "a list that the request empties": [
      `const jobs = []; async function drain() { while (jobs.length) await jobs.shift()(); }`,
      `jobs.push(() => save("a")); setImmediate(drain);`,
      "later(drain)",
    ],
    "what a handler returns after its answer": ["", `res.end(); return save("a");`, "return lambda.background(save("],
    "a listener of mitt": [
      `const bus = require("mitt")(); bus.on("a", async (n) => save(n.table));`,
      `bus.emit("a", req);`,
      `"a", lambda.background(`,
    ],
    "work behind a flag that is lowered again": [
      `let busy = false; async function sweep() { if (busy) return; busy = true; try { await save("a"); } finally { busy = false; } }`,
      "sweep();",
      "background(",
    ],
    "p-queue": [`const queue = new (require("p-queue").default)();`, `queue.add(() => save("a"));`, "background(queue.add("],
    "on-finished": ["", `require("on-finished")(res, () => save("a"));`, "res, lambda.background("],
    "what follows a helper's answer": [`const done = (res) => res.status(202).end();`, `done(res); await save("a");`, "background(save("],
  };
  for (const [name, [code, handler, marked]] of Object.entries(WAITED_FOR))
    it(`is waited for: ${name}`, async () => {
      const project = await migrated(code, handler);
      assert.ok(project.code.includes(marked), project.code);
      assert.deepEqual(project.blockers, []);
    });

  for (const [name, handler] of Object.entries({
    "a time limit in a promise": `await Promise.race([save("a"), new Promise((_, fail) => { setTimeout(() => fail(), 5000); })]);`,
    "a time limit on the answer": `setTimeout(() => res.headersSent || res.sendStatus(503), 5000);`,
    "a timer that is cleared": `const timer = setTimeout(() => save("a"), 5000); clearTimeout(timer);`,
    "a long timer that only tidies memory": `setTimeout(() => cache.clear(), 60000);`,
    "a timer that aborts a call": `const limit = new AbortController(); setTimeout(() => limit.abort(), 5000);`,
    "a helper's promise that ends in the answer": `const send = (out) => save("a").then(() => out.end()); send(res);`,
    "a callback that leads to the answer": `const answer = () => res.end(); db.scan({ TableName: "a" }, (error) => answer(error));`,
  }))
    it(`is not ${name}`, async () => {
      const { code, blockers } = await migrated("const cache = new Map();", handler);
      assert.doesNotMatch(code, /lambda\.(later|background)/);
      assert.deepEqual(blockers, []);
    });

  for (const [name, [code, handler]] of Object.entries({
    "a helper that is given a function": [`const defer = (task) => { task().catch(console.error); };`, `defer(() => save("a"));`],
    "a helper that is given a promise": [`function forget(work) { work.catch(console.error); }`, `forget(save("a"));`],
    "a timer": [`const note = () => {};`, `setImmediate(async () => { note(); await save("a"); });`],
    "a package's queue": [`const queue = new (require("p-queue"))();`, `queue.add(() => save("a"));`],
    "a `finally` after the answer": ["", `try { return res.end(); } finally { await save("a"); }`],
    "a `catch` that has answered": ["", `try { JSON.parse(req.body); } catch { res.end(); await save("a"); }`],
    "the end of a handler that has answered": ["", `res.end(); await save("a");`],
  }))
    it(`is reported by the function that does it, in ${name}`, async () => {
      const { report } = await migrated(code!, handler!);
      assert.deepEqual(
        report.entry_point_dependencies["POST /"]!.detached.map(({ callees }) => callees),
        [["save"]],
      );
    });

  it("leaves a function its permission when it also waits for the same call", async () => {
    const { functionFor } = await migrated("", `save("b"); save("a"); await save("a");`);
    assert.deepEqual(grantsOf(functionFor("POST /")), ["dynamodb:PutItem a"]);
  });

  it("is no blocker to remember compiled templates or the clock's last tick", async () => {
    const { blockers } = await migrated(
      `const made = {}; const page = (name) => (made[name] ??= require("handlebars").compile(name));
let last = 0; const now = () => (last = Math.max(Date.now(), last + 1));`,
      "res.send(page(req.query.name)(now()));",
    );
    assert.deepEqual(blockers, []);
  });

  it("is scheduled as the example file says when only a setting does, under the name of its class", async () => {
    const job = `class SweepJob { execute() { return save("a"); } } require("node-cron").schedule(process.env.WHEN, () => new SweepJob().execute());`;
    const { report } = await compiled(
      expressApp({ "index.js": `${START}${job} app.get("/", save);`, ".env.example": `WHEN="*/5 4 * * *" # UTC` }),
    );
    assert.deepEqual(
      report.jobs.map(({ name, schedule }) => [name, schedule]),
      [["job-sweep", "*/5 4 * * *"]],
    );
    assert.match(report.hazards.find(({ kind }) => kind === "schedule")!.remedy, /take the place of WHEN/);
  });

  for (const [name, code] of Object.entries({
    "a timer that is kept": `let timer; const loop = async () => { await save("a"); timer = setTimeout(loop, 6e4); }; timer = setTimeout(loop, 5);`,
    "a first round at start-up": `let timer; const loop = async () => { await save("a"); timer = setTimeout(loop, 6e4); }; void loop();`,
    "a function that sets the next timer": `function next() { setTimeout(() => save("a").catch(console.error).finally(next), 6e4).unref(); } next();`,
    "an interval that the app parses": `const UNITS = { s: 1000, m: 6e4 }, [, count, unit] = /^(\\d+)([sm])$/.exec(process.env.EVERY ?? "1m");
setInterval(() => save("a"), Number(count) * UNITS[unit]);`,
    "a helper that takes a lock": `const now = () => Date.now(); async function locked(at, work) { await work(); }
setInterval(() => locked(now(), () => save("a")), 6e4);`,
  }))
    it(`is a job that is named after its work, with ${name}`, async () => {
      const { report, blockers, code: written } = await migrated(code, "");
      assert.deepEqual([report.jobs.map((job) => `${job.name} ${job.expressions}`), blockers], [["job-save rate(1 minute)"], []]);
      assert.doesNotMatch(written, /setTimeout/);
    });

  for (const [start, isSkipped] of Object.entries({
    "sweep().catch(console.error);": true,
    "tick();": true,
    "setTimeout(tick, 5000);": true,
    "const run = () => { sweep(); }; setTimeout(run, 5).unref(); setInterval(run, 6e4);": false,
    "let sweeping; const once = () => (sweeping ??= sweep().finally(() => { sweeping = null; })); once(); setInterval(once, 6e4);": true,
    "fill(); setInterval(fill, 6e4);": false,
  }))
    it(`is ${isSkipped ? "not " : ""}run on a cold start by ${start}`, async () => {
      const { code, functionFor } = await migrated(
        `let isRunning = false;
async function sweep() { isRunning = true; try { await db.scan({ TableName: "a" }); } finally { isRunning = false; } }
async function fill() { await db.scan({ TableName: "a" }); await save("a"); }
const tick = () => sweep().catch(console.error); setInterval(tick, 6e4); ${start}`,
        "",
      );
      assert.equal(code.includes("skipsSetup"), isSkipped);
      assert.equal(grantsOf(functionFor("POST /")).length === 0, isSkipped);
    });

  const RUNNER = `class Runner {
  waiting = []; isBusy = false; done = 0;
  add(run) { this.waiting.push({ run, tries: 0 }); if (!this.isBusy) void this.drain(); }
  async drain() {
    this.isBusy = true;
    for (let task; (task = this.waiting.shift()); ) try { await task.run(); this.done++; } catch { if (++task.tries < 3) this.waiting.push(task); }
    this.isBusy = false;
  }
} const runner = new Runner();`;
  for (const [name, [code, handler]] of Object.entries({
    "its own flags and counts": [RUNNER, `runner.add(() => save("a"));`],
    "the promise of its worker": [
      `const names = []; let worker; async function work() { while (names.length) await save(names.shift()); }
function add(name) { names.push(name); worker ??= work().finally(() => { worker = undefined; }); }`,
      `add("a");`,
    ],
    "a map of what is under way": [
      `const open = new Map(); let id = 0; function add(run) { const key = ++id; open.set(key, run().finally(() => open.delete(key))); }`,
      `add(() => save("a"));`,
    ],
  }))
    it(`is waited for, and no blocker, in a runner with ${name}`, async () => {
      const { code: written, blockers } = await migrated(code!, handler!);
      assert.deepEqual(blockers, []);
      assert.match(written, /lambda\.background/);
    });

  it("is a blocker when a route shows its runner's count", async () => {
    const { blockers } = await migrated(`${RUNNER} app.get("/", (req, res) => res.json(runner.done));`, `runner.add(() => save("a"));`);
    assert.deepEqual(blockers, ["in-memory-state index.js:10"]);
  });

  it("is a job that is named after its file, when that exports one unnamed function", async () => {
    const { report } = await compiled(
      expressApp({
        "index.js": `${START}const job = require("./tidy-up"); require("node-cron").schedule("0 * * * *", () => job()); app.get("/", save);`,
        "tidy-up.js": `module.exports = async () => { await fetch(process.env.ADMIN_PIN); };`,
      }),
    );
    assert.deepEqual([report.jobs[0]!.name, report.environment_variables[0]!.secret], ["job-tidy-up", true]);
  });

  it("may keep in memory what no route reads, unless its next round goes on from there", async () => {
    const { blockers } = await migrated(
      `let inFlight, failures = 0, since = 0;
setInterval(() => { inFlight ??= save("a").then(() => { failures = 0; }, () => console.error(++failures)).finally(() => { inFlight = null; }); }, 6e4);
setInterval(async () => { await db.scan({ TableName: "a", since }); since = Date.now(); }, 6e4);`,
      "",
    );
    assert.deepEqual(blockers, ["in-memory-state index.js:7"]);
  });

  it("is no blocker to note that a check has passed, to track open answers, or to take files of 5 MB", async () => {
    const { blockers, report } = await migrated(
      `let isUp = false; async function check() { if (isUp) return; await db.scan({ TableName: "a" }); isUp = true; }
const open = new Set(); app.use((req, res, next) => { open.add(res); res.on("close", () => open.delete(res)); next(); });
app.use(require("multer")({ limits: { fileSize: 5 * 1024 * 1024 } }).any());`,
      "await check();",
    );
    assert.deepEqual(blockers, []);
    assert.ok(report.hazards.some(({ kind }) => kind === "request-limits"));
  });

  const STATE: Record<string, [code: string, handler: string]> = {
    "sessions that hold a fetched row": [
      "const sessions = new Map();",
      `const { Item } = await db.getItem({ TableName: "a" }); if (Item) sessions.set(req.query.token, Item); res.json(sessions.size);`,
    ],
    "codes in what is called a cache": [
      "function createCache() { const m = new Map(); return { put(k, v) { m.set(k, v); }, read: (k) => m.get(k) }; } const codes = createCache();",
      "res.json(codes.read(req.query.id)); codes.put(req.query.id, Math.random());",
    ],
    "codes that are drawn in the usual way": [
      `const otpCache = new Map(); app.put("/", (req, res) => res.json(otpCache.delete(req.query.id)));`,
      "const code = String(Math.floor(Math.random() * 1e6)); if (req.query.id) otpCache.set(req.query.id, { code });",
    ],
    "codes in a package's cache": [
      `const codes = new (require("node-cache"))();`,
      "codes.set(req.query.id, require('crypto').randomUUID());",
    ],
    "answers that another request gives": [
      `const open = new Set(); app.get("/", (req, res) => { open.add(res); req.on("close", () => open.delete(res)); });`,
      "for (const other of open) other.json(req.body);",
    ],
    "a lock": [
      "const locks = new Map(); function locked(id, run) { if (locks.has(id)) throw new Error(); const p = run(); locks.set(id, p); return p.finally(() => locks.delete(id)); }",
      `await locked(req.query.id, () => save("a"));`,
    ],
    "a prize that is won once": [
      "let won = false; function claim() { if (won) return false; won = true; return true; }",
      "res.json(claim());",
    ],
    "a batch that is written when it is full": [
      `const batch = []; async function flush() { while (batch.length) await db.putItem({ TableName: "a", Item: batch.shift() }); }`,
      "batch.push(req.body); if (batch.length >= 25) await flush();",
    ],
    "a job's place": [
      `let current = 0; setInterval(async () => { await db.scan({ TableName: "a", current }); current = current + 1; }, 6e4);`,
      "",
    ],
    "a job's count that decides": [`let ticks = 0; setInterval(async () => { if (ticks++ % 10) await save("a"); }, 6e4);`, ""],
  };
  for (const [name, [code, handler]] of Object.entries(STATE))
    it(`is a blocker to keep in memory ${name}`, async () =>
      assert.match((await migrated(code, handler)).blockers.join(), /^in-memory-state index.js:\d$/));

  it("keeps a job's first round that may create a row or writes a file, and names the job after its own function", async () => {
    const { blueprint } = await migrated(
      `async function rates() { await db.updateItem({ TableName: "a" }); } setInterval(rates, 6e4); rates();
async function places() { require("fs").writeFileSync("/tmp/a", await db.scan({ TableName: "a" })); } setInterval(places, 6e4); places();
function remind() { save("a").then(console.log); } setInterval(remind, 6e4);
async function waitForRow() { if (!(await db.getItem({ TableName: "a" })).Item) setTimeout(waitForRow, 6e4); } waitForRow();`,
      "",
    );
    assert.deepEqual(
      blueprint.schedules.map(({ job }) => job),
      ["job-rates", "job-places", "job-remind"],
    );
    assert.ok(!blueprint.dropped_functions.some(({ reason }) => reason.includes("schedule")));
  });

  it("is a job for each timer that a helper starts, and a request's own when it asks for a round", async () => {
    const { blueprint, functionFor, code } = await migrated(
      `function every(table, ms) { async function again() { await save(table); setTimeout(again, ms); } setTimeout(again, ms); }
every("a", 6e4); every("b", 12e4);
async function flush() { await save("c"); setTimeout(flush, 6e4); } setTimeout(flush, 6e4);`,
      "setTimeout(flush, 10);",
    );
    const jobs = blueprint.lambda_functions.filter(({ trigger }) => trigger.type === "schedule");
    assert.deepEqual(jobs.map(grantsOf), [["dynamodb:PutItem a"], ["dynamodb:PutItem b"], ["dynamodb:PutItem c"]]);
    assert.match(code, /scheduled\(\["[\w-]+", "[\w-]+"\], again\)/);
    assert.ok(grantsOf(functionFor("POST /")).length > 0);
  });

  it("lists a route that serves something before it answers 404 or 405", async () => {
    const { routes } = await migrated(
      `app.get("/pages/*rest", async (req, res, next) => { await save("a"); next(); }, (req, res) => res.sendStatus(404));
app.get("/files/*rest", (req, res) => { try { res.send(require("fs").readFileSync("a")); } catch { res.sendStatus(404); } });
app.all("/items", (req, res) => { switch (req.method) { case "PUT": return res.end(); default: res.sendStatus(405); } });`,
      "",
    );
    assert.deepEqual(routes.sort(), ["ANY /items", "GET /files/{rest+}", "GET /pages/{rest+}", "POST /"]);
  });

  it("is no job when a timer only tries again, and a blocker when its times cannot be read", async () => {
    const { report, blockers } = await migrated(
      `function open() { db.scan({ TableName: "a" }).catch(() => setTimeout(open, 6e4)); } open();
function next() { setTimeout(() => save("a").then(next), new Date().setHours(24) - Date.now()); } next();
require("timers/promises").setInterval(6e4);`,
      "",
    );
    assert.deepEqual([report.jobs.length, blockers.sort()], [1, ["background-work index.js:7", "schedule index.js:6"]]);
  });

  it("is a blocker when start-up polls for ever, and not when it tries until it succeeds", async () => {
    const { blockers } = await migrated(
      `async function poll() { while (true) await save("a"); }
async function connect() { for (;;) try { return await save("a"); } catch {} }
poll(); connect();`,
      "",
    );
    assert.deepEqual(blockers, ["background-work index.js:7"]);
  });
});
