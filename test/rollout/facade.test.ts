import assert from "node:assert/strict";
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { p95, bucketOf, stageId } from "../../runtime/facade/figures";
import type { GatewayEvent } from "../../runtime/facade/gateway";
import { createMonitor } from "../../runtime/facade/monitor";
import { createProxy, type Report } from "../../runtime/facade/proxy";
import { type Plan, type RouteState, stateOf, withRoutes } from "../../runtime/facade/state";
import { positionOf } from "../../runtime/facade/sticky";
import { jsonReply, listen, type Listener, type Reply } from "../../src/local/http";
import { MemoryStore } from "./memory-store";

const route = (method: string, path: string, fields = {}) => ({
  ...{
    key: `${method} ${path}`,
    method,
    path,
    writes: method !== "GET",
    externalCalls: [],
    stores: [],
    needsCredentials: false,
    timeoutMs: 5000,
  },
  ...fields,
});
const routes = [
  route("GET", "/a/{id}"),
  route("POST", "/a"),
  route("GET", "/visit", { writes: true }),
  route("GET", "/rate", { externalCalls: ["axios"] }),
];
const plan: Plan = { routes, jobs: {} };

describe("the facade", () => {
  let servers: Listener[];
  let asked: Record<"legacy" | "new", IncomingMessage[]>;
  let answers: Record<"legacy" | "new", (request: IncomingMessage) => Reply>;
  let store: MemoryStore;
  let reports: Report[];

  beforeEach(async () => {
    [asked, store, reports] = [{ legacy: [], new: [] }, new MemoryStore(), []];
    answers = { legacy: () => jsonReply(200, { side: "legacy" }), new: () => jsonReply(200, { side: "new" }) };
    const serve = (side: "legacy" | "new") => listen(0, async (request) => (asked[side].push(request), answers[side](request)));
    servers = [await serve("legacy"), await serve("new")];
  });
  afterEach(() => Promise.all(servers.map((server) => server.close())));

  function start(state: Partial<RouteState>, enqueue = async (report: Report) => void reports.push(report)) {
    store.state = withRoutes(
      store.state,
      routes.map(({ key }) => key),
      () => ({ stage: 1, ...state }),
      "test",
      "set up",
    );
    const parts = { plan, store, backends: { legacy: servers[0]!.url, new: servers[1]!.url } };
    const proxy = createProxy({ ...parts, enqueue });
    return {
      async send(method: string, rawPath: string, headers = {}) {
        const event: GatewayEvent = {
          rawPath,
          rawQueryString: "",
          headers,
          isBase64Encoded: false,
          requestContext: { http: { method, sourceIp: "::1" } },
        };
        const result = await proxy(event);
        return { ...result, side: JSON.parse(Buffer.from(result.body, "base64").toString()).side };
      },
      drain: () =>
        createMonitor(parts)({ Records: reports.splice(0).map((report, at) => ({ messageId: `${at}`, body: JSON.stringify(report) })) }),
    };
  }

  it("answers a shadowed request from legacy although the queue never answers", async () => {
    const { send } = start({ mode: "shadow" }, () => new Promise(() => undefined));
    assert.equal((await send("GET", "/a/1")).side, "legacy");
    assert.equal(asked.new.length, 0);
  });

  it("waits until a slow queue has taken a failure of the new side", async () => {
    answers.new = () => jsonReply(500, {});
    const { send } = start({ mode: "new" }, (report) => sleep(100).then(() => void reports.push(report)));
    await send("GET", "/a/1");
    assert.equal(reports[0]?.new?.failed, true);
  });

  it("gives both sides one correlation id and the same path, and keeps only the names of differing fields", async () => {
    const { send, drain } = start({ mode: "shadow" });
    const { headers } = await send("GET", "/a/é 1%");
    await drain();
    const seen = [asked.legacy[0]!, asked.new[0]!].map((request) => [request.url, request.headers["x-correlation-id"]]);
    assert.deepEqual(seen, Array(2).fill(["/a/%C3%A9%201%25", headers["x-correlation-id"]]));
    const { shadowRequests, unclassified, "field:body.side": named } = store.figures[stageId("GET /a/{id}", 1)]!;
    assert.deepEqual([shadowRequests, unclassified, named], [1, 1, 1]);
  });

  it("never runs a write or an uncleared call twice, whatever the state says", async () => {
    const { send, drain } = start({ mode: "shadow" });
    for (const [method, path] of [
      ["POST", "/a"],
      ["GET", "/visit"],
      ["GET", "/rate"],
      ["GET", "/unknown"],
    ])
      await send(method!, path!);
    await drain();
    assert.deepEqual([asked.legacy.length, asked.new.length], [4, 0]);
  });

  it("tells noise, tolerated and critical differences apart", async () => {
    let count = 0;
    answers.legacy = () => jsonReply(200, { count: count++, near: 1, far: 1 });
    answers.new = ({ url }) => jsonReply(url === "/a/2" ? 404 : 200, { count: 99, near: 1.05, far: 2 });
    const tolerances = ["body.near", "body.far", "status"].map((field) => ({ field, within: 0.1, approvedBy: "Grace" }));
    const { send, drain } = start({ mode: "shadow", tolerances });
    for (const path of ["/a/1", "/a/2"]) await send("GET", path);
    await drain();
    const { unclassified, tolerated, outsideTolerance, critical } = store.figures[stageId("GET /a/{id}", 1)]!;
    assert.deepEqual([unclassified, tolerated, outsideTolerance, critical], [undefined, 2, 2, 1]);
  });

  it("keeps a user on one side across routes and renewed tokens", async () => {
    const { send } = start({ mode: "canary", percent: 50 });
    const token = (sub: number, iat: number) => ({
      authorization: `Bearer e30.${Buffer.from(JSON.stringify({ sub, iat })).toString("base64url")}.x`,
    });
    const sides = new Set<string>();
    for (let user = 0; user < 12; user++) {
      const { side } = await send("GET", "/a/1", token(user, 1));
      assert.equal((await send("POST", "/a", token(user, 2))).side, side);
      sides.add(side);
    }
    assert.equal(sides.size, 2);
    const share =
      Array.from({ length: 5000 }, (_, user) => positionOf({ cookie: `theme=dark; sid=${user}` }, "::1")).filter((at) => at < 10).length /
      5000;
    assert.ok(Math.abs(share - 0.1) < 0.02, String(share));
  });

  it("falls back for a read, but not for a write that may have happened", async () => {
    answers.new = (request) => (request.socket.destroy(), { status: 200 });
    const { send } = start({ mode: "new", percent: 100 });
    assert.equal((await send("GET", "/a/1")).side, "legacy");
    assert.deepEqual([(await send("POST", "/a")).statusCode, (await send("GET", "/visit")).statusCode], [502, 502]);
    assert.equal(asked.legacy.length, 1);
    await servers[1]!.close();
    assert.equal((await send("POST", "/a")).side, "legacy");
  });

  it("opens the breaker after three failures, and rolls back after five", async () => {
    answers.new = () => jsonReply(500, {});
    const { send, drain } = start({ mode: "new", percent: 100 });
    const statuses = [];
    for (let count = 0; count < 4; count++) statuses.push((await send("POST", "/a")).statusCode);
    assert.deepEqual(statuses, [500, 500, 500, 200]);
    await drain();
    assert.equal(stateOf(store.state, "POST /a").mode, "new");
    await send("POST", "/a");
    await drain();
    assert.deepEqual(
      routes.map(({ key }) => stateOf(store.state, key).mode),
      ["new", "legacy", "new", "new"],
    );
  });

  it("sends everything to legacy when it cannot read its state", async () => {
    const { send } = start({ mode: "new", percent: 100 });
    store.readState = () => Promise.reject(new Error("the table is away"));
    assert.equal((await send("GET", "/a/1")).side, "legacy");
  });

  it("keeps a redirect behind the facade", async () => {
    answers.legacy = ({ url }) => jsonReply(302, {}, { location: servers[0]!.url + (url === "/a/1" ? "/b" : "//example.com") });
    const { send } = start({});
    assert.equal((await send("GET", "/a/1")).headers.location, "/b");
    assert.equal((await send("GET", "/a/2")).headers.location, `${servers[0]!.url}//example.com`);
  });

  it("reads the 95th percentile from its buckets", () => {
    const figures = { [bucketOf("new", 10)]: 94, [bucketOf("new", 200)]: 2, [bucketOf("new", 900)]: 4 };
    assert.ok(Math.abs(p95(figures, "new")! / 200 - 1) < 0.04);
    assert.equal(p95(figures, "legacy"), null);
  });
});
