import assert from "node:assert/strict";
import { background } from "../../runtime/node/background";
import { perRequest, emptyCaches } from "../../runtime/node/caches";
import { compiled, expressApp } from "../support/apps";

const START = `const app = require("express")(), db = new (require("aws-sdk").DynamoDB.DocumentClient)();
const ok = (req, res) => res.end();
app.listen(3000);
`;
const migrated = (code: string) => compiled(expressApp({ "index.js": START + code }));
const workOf = async (code: string) =>
  (await migrated(code)).report.entry_point_dependencies["GET /"].detached.map(({ callees }) => callees);

describe("a callback of the AWS SDK", () => {
  for (const [how, code] of Object.entries({
    "calls next": `app.get("/", (req, res, next) => { db.get({ TableName: "a" }, (error) => { next(error); }); }, ok);`,
    "calls a package's callback": `const passport = require("passport");
passport.deserializeUser((id, done) => { db.get({ TableName: "a" }, (error, row) => { done(error, row); }); });
app.get("/", passport.session(), ok);`,
    "is one of a series": `app.get("/", (req, res) => { require("async").series([(cb) => { db.put({ TableName: "a" }, cb); }], (error) => res.end()); });`,
  }))
    it(`is part of the request when it ${how}`, async () => assert.deepEqual(await workOf(code), []));
});

describe("work beside a request", () => {
  it("is named after a function that reaches AWS through a package's wrapper", async () => {
    const code = `const count = () => require("neverthrow").fromPromise(db.put({ TableName: "a" }).promise()).map(String);
app.get("/", (req, res) => { res.once("finish", () => { count(); }); res.end(); });`;
    assert.deepEqual(await workOf(code), [["count"]]);
  });
});

describe("a flow of the async package", () => {
  async function handlerWith(code: string) {
    const { text } = await migrated(`const async = require("async"), mail = require("nodemailer").createTransport({});
const outbox = async.queue((to, cb) => { mail.sendMail({ to }, cb); });
const later = async.queue(async (to) => mail.sendMail({ to }));
app.get("/", (req, res, next) => { ${code} });`);
    return text("shared/index.js") + text("functions/get-root/get-root.js");
  }

  for (const code of [
    `async.each(req.query.to, (to, cb) => mail.sendMail({ to }, cb), (error) => console.error(error))`,
    `async.series([(cb) => { mail.sendMail({}, (error) => cb(error)); }])`,
    `async.waterfall([(cb) => { async.each(req.query.to, (to, done) => mail.sendMail({ to }, done), cb); }])`,
    `outbox.push(req.query.to)`,
  ])
    it(`is waited for in ${code}`, async () => assert.match(await handlerWith(`${code}; res.end();`), /sendMail\(.*, lambda\.later\(/));

  for (const [code, waiting] of Object.entries({
    "async.each(req.query.to, async (to) => mail.sendMail({ to }))": /lambda\.background\(async\.each/,
    "async.each(req.query.to, async (to) => mail.sendMail({ to }), (error) => console.error(error))": /lambda\.later\(\(error\)/,
    "later.push(1)": /async\.queue\(lambda\.background\(async/,
  }))
    it(`is waited for in ${code}`, async () => assert.match(await handlerWith(`${code}; res.end();`), waiting));

  it("still sees that a worker is async when it is waited for", () =>
    assert.equal(background(async () => {})[Symbol.toStringTag], "AsyncFunction"));

  for (const done of ["next", "() => res.end()"])
    it(`is part of the request when it ends with ${done}`, async () =>
      assert.doesNotMatch(await handlerWith(`async.series([(cb) => { mail.sendMail({}, cb); }], ${done});`), /lambda\.later/));
});

describe("a subscriber that start-up gives to a package", () => {
  const sharedWith = async (code: string) =>
    (
      await migrated(`const { Subject, concatMap } = require("rxjs"), PubSub = require("pubsub-js"), events = new Subject();
const save = (Item) => db.put({ TableName: "a", Item }).promise();
${code};
app.get("/", (req, res) => { events.next({}); PubSub.publish("a", {}); res.end(); });`)
    ).text("shared/index.js");

  for (const code of [
    "events.subscribe(<save>)",
    "events.subscribe({ next: <async (item) => { await save(item); }> })",
    "events.pipe(concatMap(<(item) => save(item)>)).subscribe()",
    'PubSub.subscribe("a", <async (topic, item) => save(item)>)',
    "events.subscribe((item) => { console.log(item); })",
  ])
    it(`is waited for at the marks in ${code}`, async () => {
      const marked = (before: string, after: string) => code.replace(/<(.*[^=])>/, `${before}$1${after}`);
      assert.ok((await sharedWith(marked("", ""))).includes(marked("lambda.background(", ")")));
    });
});

describe("a guard under all()", () => {
  it("may give next an error or nothing", async () => {
    const { report } =
      await migrated(`app.all("/admin/*rest", (req, res, next) => next(req.headers.authorization ? null : { status: 401 }));
app.get("/admin/a", ok);`);
    assert.deepEqual(
      report.entry_points.map(({ path, auth }) => `${path} ${auth}`),
      ["/admin/a required"],
    );
  });
});

describe("a memoized function that a request empties", () => {
  const usedBy = (memoize: string, empty: string) =>
    migrated(`const load = require("${memoize}")((id) => db.get({ TableName: "a" }).promise());
app.get("/", async (req, res) => res.json(await load(1))).put("/", (req, res) => { ${empty}; res.end(); });`);

  for (const [memoize, empty] of Object.entries({ "lodash/memoize": "load.cache.delete(1)", memoizee: "load.clear()" }))
    it(`lasts for one request with ${memoize}`, async () =>
      assert.match((await usedBy(memoize, empty)).text("shared/index.js"), /const load = lambda\.perRequest\(require/));

  it("lasts for one request when its cache is replaced", async () =>
    assert.match((await usedBy("lodash/memoize", "load.cache = new Map()")).text("shared/index.js"), /const load = lambda\.perRequest\(/));

  it("is a blocker with mem", async () =>
    assert.ok((await usedBy("mem", `require("mem").clear(load)`)).blockers.includes("in-memory-state index.js:5")));

  it("is emptied, and not called, after a request", () => {
    const cache = new Map([[1, 1]]);
    perRequest(Object.assign(() => assert.fail(), { cache }));
    emptyCaches();
    assert.equal(cache.size, 0);
  });
});
