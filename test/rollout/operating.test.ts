import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { noteRun } from "../../runtime/facade/guards/job-guard";
import { parsePeople } from "../../runtime/facade/people";
import { stateOf, withRoutes } from "../../runtime/facade/state";
import type { Listener } from "../../src/local/http";
import * as rollout from "../../src/rollout";
import { exec } from "../support/migrated";
import { appFolder, expressApp, folderWith } from "../verify/projects";
import { serveControl } from "./control";
import { MemoryStore } from "./memory-store";
import { JOB_TOKEN, projectsFor, TOKEN } from "./projects";

const CLI = join(__dirname, "../../dist/cli.js");
const backends = { legacy: "", new: "" };

describe("operating a facade", function () {
  this.timeout(120_000);
  let store: MemoryStore;
  let server: Listener;
  let shop: string;
  const open = async (people = "") =>
    (server = await serveControl({ store: (store = new MemoryStore()), backends, people: parsePeople(people) }));
  const samshift = (token: string, ...args: string[]) =>
    exec(process.execPath, [CLI, "rollout", ...args, "--facade", shop], {
      env: { ...process.env, ROLLOUT_URL: server.url, ROLLOUT_TOKEN: token },
    });
  before(async () => {
    const app = expressApp(
      `const orders = require("./orders");
      app.post("/orders", async (req, res) => res.json(await orders.placeOrder(req.body.total)));
      app.get("/where", async (req, res) => res.json(await require("geo-lookup").find(req.query.q)));
      app.get("/id", (req, res) => res.json(require("crypto").randomUUID()));`,
      {
        "orders.js": 'exports.placeOrder = (total) => require("./db").put({ TableName: "orders", Item: { total } });',
        "scripts/backfill.js": 'require("../orders").placeOrder(1);',
      },
    );
    ({ folder: shop } = await projectsFor(app));
  });
  afterEach(() => server.close());

  it("is not complete while the migration passes a route on to the monolith", async () => {
    const facade = new rollout.Facade(shop, (await open()).url, TOKEN);
    store.state = withRoutes(store.state, ["GET /id"], () => ({ mode: "new", percent: 100 }), "test", "moved");
    assert.deepEqual(await rollout.checkCompletion(facade, ["id"]), []);
    const monolith_routes = [{ method: "GET", path: "/id" }];
    facade.config.project = folderWith({ "blueprint.json": JSON.stringify({ monolith_routes }) });
    assert.match((await rollout.checkCompletion(facade, ["id"]))[0]!.evidence, /passes it on to the monolith/);
  });

  it("rolls back although rollout.json is broken", async () => {
    const broken = folderWith({ "rollout.json": "{", "src/plan.json": readFileSync(join(shop, "src/plan.json"), "utf8") });
    const facade = new rollout.Facade(broken, (await open()).url, TOKEN);
    store.state = withRoutes(store.state, ["GET /id"], () => ({ mode: "new", percent: 100 }), "test", "moved");
    await rollout.rollback(facade, facade.select(["all"]), "ada");
    assert.equal(stateOf(store.state, "GET /id").mode, "legacy");
    await assert.rejects(rollout.shadow(facade, facade.select(["GET /id"]), "ada"), /rollout\.json:1: This is not valid JSON/);
  });

  it("does not run a route twice that calls a package of which nothing is known", async () => {
    await open();
    await assert.rejects(samshift(TOKEN, "shadow", "where", "--by", "Ada"), { code: 1, stdout: /does not clear geo-lookup/ });
    assert.match((await samshift(TOKEN, "shadow", "id", "--by", "Ada")).stdout, /GET \/id .* shadow/);
  });

  it("shows a script's runs, and takes it back from retirement if it runs again", async () => {
    await open();
    Object.assign(process.env, { ROLLOUT_URL: server.url, ROLLOUT_JOB_TOKEN: JOB_TOKEN });
    const script = "scripts/backfill.js";
    const facade = new rollout.Facade(shop, server.url, TOKEN);
    const evidence = async () => (await rollout.checkCompletion(facade)).find(({ name }) => name === script)?.evidence;
    assert.match(await evidence(), /has not seen the old code run/);
    await noteRun(script);
    assert.match(await evidence(), /last ran for it at 2/);
    await assert.rejects(samshift(TOKEN, "retire", "backfill", "--by", "Ada"), { code: 2, stderr: /These are: scripts\/backfill\.js/ });
    await samshift(TOKEN, "retire", script, "--by", "Ada");
    assert.equal(await evidence(), undefined);
    const cwd = join(__dirname, "../../runtime/facade/guards");
    await exec("python3", ["-B", "-c", `import job_guard; job_guard.note_run("${script}")`], { cwd });
    assert.match(await evidence(), /after Ada retired it/);
  });

  it("lets only a person with a token of their own approve and promote, once there is one", async () => {
    const { token, entry } = JSON.parse((await exec(process.execPath, [CLI, "rollout", "token", "ada", "--json"])).stdout);
    await open(entry);
    const approval = ["approve", "id", "--role", "capability-owner"];
    await assert.rejects(samshift(TOKEN, ...approval, "--by", "ci"), { code: 1, stdout: /Only a person/ });
    await assert.rejects(samshift(token, ...approval, "--by", "grace"), { code: 1, stdout: /This token is ada's/ });
    await samshift(token, ...approval);
    assert.deepEqual(stateOf(store.state, "GET /id").approvals, [{ role: "capability-owner", by: "ada" }]);

    const [shared, own] = [TOKEN, token].map((each) => new rollout.Facade(shop, server.url, each));
    const move = (facade: rollout.Facade, by: string) =>
      facade.update(({ state }) => withRoutes(state, ["GET /id"], () => ({ mode: "canary", percent: 10 }), by, "promoted"));
    await assert.rejects(move(shared, "ada"), /Only a person/);
    await move(own, "ada");
    await assert.rejects(rollout.rehearse(shared, shared.select(["id"]), "ci"), /only a person could put its users back/);
    await rollout.rollback(shared, shared.select(["all"]), "ci");
    assert.equal(stateOf(store.state, "GET /id").mode, "legacy");
  });

  it("follows the waves, except for the first slice", async () => {
    await open();
    const facade = new rollout.Facade((await projectsFor(appFolder("ecommerce"))).folder, server.url, TOKEN);
    const waits = (routes, options = {}) =>
      rollout.promote(facade, routes, "Ada", options).then(assert.fail, ({ message }) => message.includes("earlier waves"));
    const [orders, earlier] = [facade.select(["order"]), facade.routes.filter(({ wave }) => wave < 3)];
    assert.deepEqual([...new Set(orders.map(({ wave }) => wave))], [3]);
    assert.ok(facade.select(["wave-2"]).some(({ path }) => path.includes("login")));
    const firstSlice = facade.routes.filter(({ isFirstSlice }) => isFirstSlice);
    assert.ok(firstSlice.length > 0);
    const results = [
      await waits(orders),
      await waits(orders, { outOfOrder: true }),
      await waits([...earlier, ...orders]),
      await waits(firstSlice),
    ];
    assert.deepEqual(results, [true, false, false, false]);
    store.state = withRoutes(
      store.state,
      earlier.map(({ key }) => key),
      () => ({ mode: "canary", percent: 1 }),
      "test",
      "moved",
    );
    assert.equal(await waits(orders), false);
  });
});
