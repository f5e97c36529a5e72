import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { takeTurn } from "../../runtime/facade/control";
import { isOurTurn } from "../../runtime/facade/guards/job-guard";
import { sideOfJob, withRoutes } from "../../runtime/facade/state";
import { jsonReply, listen, type Listener } from "../../src/local/http";
import * as rollout from "../../src/rollout";
import { readConfig, readPlan } from "../../src/rollout/config";
import { writeMap } from "../../src/verify/map/write";
import { appFolder, expressApp, folderWith } from "../verify/projects";
import { serveControl } from "./control";
import { MemoryStore } from "./memory-store";
import { JOB_TOKEN, projectsFor, TOKEN } from "./projects";

const APP = appFolder("coffee");

describe("a job that calls a migrated capability", function () {
  this.timeout(120_000);
  const store = new MemoryStore();
  const backends = { legacy: "", new: "" };
  let servers: Listener[];
  let folder: string;
  let facade: rollout.Facade;
  let job: string;

  before(async () => {
    const front = await serveControl({ store, backends });
    // Each side knows only what was written to it.
    const side = (names: string[] = []) =>
      listen(0, async (request) => (request.method === "POST" && names.push(await text(request)), jsonReply(200, names)));
    servers = [front, await side(), await side()];
    Object.assign(backends, { legacy: servers[1]!.url, new: servers[2]!.url });
    ({ folder } = await projectsFor(APP));
    facade = new rollout.Facade(folder, front.url, TOKEN);
    [job = ""] = Object.keys(facade.jobs);
    const menu = facade.select(["menu"]).map(({ key }) => key);
    store.state = withRoutes(store.state, menu, () => ({ mode: "new", percent: 100 }), "test", "moved");
  });
  after(() => Promise.all(servers.map((server) => server.close())));

  it("is in the map, with the line of its call", async () => {
    const { capabilities } = await writeMap(APP, folderWith());
    const jobs = capabilities.flatMap(({ name, entry_points }) =>
      entry_points.flatMap((entry) => (entry.kind === "job" ? [{ ...entry, of: name }] : [])),
    );
    assert.deepEqual(
      jobs.map(({ of, name }) => [of, name]),
      [["menu", job]],
    );
    const { file, line } = jobs[0]!.calls!.find((call) => call.function === "restockToPar")!;
    assert.match(readFileSync(join(APP, file), "utf8").split("\n")[line - 1]!, /restockToPar\(/);
  });

  it("has its schedule in the facade", () => {
    const template = readFileSync(join(folder, "template.yaml"), "utf8");
    assert.match(template, /ScheduleExpression: cron\(30 5 [^]*OmitName: true[^]*aws\.scheduler\.scheduled-time/);
    assert.match(template, /NewStackName:(\n.*){3}Default: ordering-api-production/);
  });

  it("is not switched while the sides have stores of their own", async () => {
    const pairing = {
      writes: [{ id: "make", method: "POST", path: "/api/menu", json: { name: "{{env.MARKER}}" } }],
      reads: [{ id: "list", method: "GET", path: "/api/menu" }],
      attested: {},
    };
    const { routes } = facade;
    for (const step of [...pairing.writes, ...pairing.reads]) step.path = routes.find(({ path }) => path.endsWith("/menu"))!.path;
    writeFileSync(join(folder, "rollout.json"), JSON.stringify({ ...readConfig(folder), pairing }));
    facade = new rollout.Facade(folder, servers[0]!.url, TOKEN);
    assert.deepEqual((await rollout.checkPairing(facade, {}, "Ada")).stores, []);
    await assert.rejects(rollout.switchJob(facade, job, "new", "Ada"), /has not shown that both sides share dynamodb:\$\{MENU_TABLE\}/);
    backends.new = backends.legacy;
    assert.deepEqual((await rollout.checkPairing(facade, {}, "Ada")).stores, ["dynamodb:${MENU_TABLE}"]);
  });

  it("blocks completion until it is switched, and the monolith is seen to skip it", async () => {
    Object.assign(process.env, { ROLLOUT_URL: servers[0]!.url, ROLLOUT_JOB_TOKEN: JOB_TOKEN });
    const left = async () =>
      (await rollout.checkCompletion(facade, ["menu"])).map(({ name, evidence }) => `${name}: ${evidence}`).join("\n");
    const turns = async () => [await isOurTurn(job), await takeTurn(store, job, "new", Date.now())];
    assert.deepEqual(await turns(), [true, false]);
    assert.match(await left(), /^job-.*: its switch is on legacy; the old code last ran for it at 2\S+$/);

    await rollout.switchJob(facade, job, "new", "Ada", Date.now() - 120_000);
    assert.match(await left(), /has not yet been seen to skip/);
    assert.deepEqual(await turns(), [false, true]);
    assert.equal(await left(), "");
    assert.ok((await rollout.checkCompletion(facade)).some(({ kind }) => kind === "route"));
  });

  it("gives a run that was due before a switch to the side that had it", async () => {
    const now = Date.UTC(2040, 0, 1, 5, 30, 2);
    const state = await rollout.switchJob(facade, job, "legacy", "Ada", now);
    assert.deepEqual(
      [now - 2000, now + 3000, now + 58_000].map((dueAt) => sideOfJob(state, job, dueAt)),
      ["new", "new", "legacy"],
    );
  });

  it("lets neither a wrong token nor the monolith's read or change the state", async () => {
    for (const token of ["wrong", JOB_TOKEN])
      await assert.rejects(new rollout.Facade(folder, servers[0]!.url, token).read(), /refused the token/);
  });

  it("has a guard for Python too", async () => {
    const env = { ...process.env, ROLLOUT_URL: servers[0]!.url, ROLLOUT_JOB_TOKEN: JOB_TOKEN };
    const cwd = join(__dirname, "../../runtime/facade/guards");
    const { stdout } = await promisify(execFile)("python3", ["-B", "-c", "import job_guard; print(job_guard.is_our_turn('other'))"], {
      cwd,
      env,
    });
    assert.equal(stdout.trim(), "True");
  });

  it("is let through by the guard's copy in the migrated project", async () => {
    const env = { PATH: process.env.PATH, AWS_LAMBDA_FUNCTION_NAME: "job" };
    const guard = JSON.stringify(join(__dirname, "../../runtime/facade/guards/job-guard.js"));
    const { stdout } = await promisify(execFile)(process.execPath, ["-e", `require(${guard}).isOurTurn("job").then(console.log)`], { env });
    assert.equal(stdout.trim(), "true");
  });

  it("is run from the command line, which exits with 1 for a refusal", async () => {
    const env = { ...process.env, ROLLOUT_URL: servers[0]!.url, ROLLOUT_TOKEN: TOKEN };
    const main = join(__dirname, "../../src/cli/main.ts");
    const samshift = (...args: string[]) =>
      promisify(execFile)(process.execPath, ["--import", "tsx", main, "rollout", ...args, "--facade", folder], { env });
    assert.match((await samshift("status")).stdout, /GET \S+\/menu +3 menu +new [^]*% of traffic has moved/);
    await assert.rejects(samshift("promote", "orders", "--by", "Ada"), { code: 1, stdout: /Refused:[^]*no valid report/ });
    await assert.rejects(samshift("promote", "orders"), { code: 2, stderr: /--by/ });
  });

  it("is rolled back with one write", async () => {
    const { revision } = store.state;
    await rollout.rollback(facade, facade.select(["all"]), "Ada");
    assert.equal(store.state.revision, revision + 1);
    assert.ok(rollout.statusOf(facade.routes, await facade.read()).routes.every(({ mode }) => mode === "legacy"));
  });
});

describe("the facade's plan", () => {
  it("counts memory as a store, and gives a read time for what it waits on", async function () {
    this.timeout(120_000);
    const app = expressApp(`const notes = [];
      app.post("/notes", (req, res) => res.json(notes.push(req.body)));
      app.get("/notes", (req, res) => res.json(notes));
      app.get("/rate", async (req, res) => res.json(await axios.get("https://rates.example.com")));
      app.get("/ping", (req, res) => res.end());`);
    const routes = Object.fromEntries(readPlan((await projectsFor(app)).folder).routes.map((route) => [route.key, route]));
    assert.deepEqual(routes["POST /notes"]!.stores, ["in-memory-state"]);
    assert.deepEqual(routes["GET /rate"]!.externalCalls, ["axios"]);
    assert.ok(routes["GET /rate"]!.timeoutMs > routes["GET /ping"]!.timeoutMs);
  });
});
