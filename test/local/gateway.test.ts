import assert from "node:assert/strict";
import { matchRoute } from "../../src/local/gateway/routes";
import { checkPortIsFree, openGateway } from "../../src/local/gateway/server";
import { send, type Listener, type Outgoing } from "../../src/local/http";
import type { Outcome } from "../../src/local/lambda/instance";
import { functionSpec } from "./specs";

describe("route matching", () => {
  const KEYS = ["$default", "ANY /{all+}", "GET /a/{rest+}", "ANY /a/{id}", "GET /a/{id}", "GET /{x}/new", "GET /a/new", "GET /b", "GET /"];
  const CASES = {
    "GET /a/new": "GET /a/new",
    "GET /a/1": "GET /a/{id}",
    "HEAD /a/1": "ANY /a/{id}",
    "GET /c/new": "GET /{x}/new",
    "GET /a/1/2": "GET /a/{rest+}",
    "GET /a/": "GET /a/{rest+}",
    "GET /b/": "ANY /{all+}",
    "GET /B": "ANY /{all+}",
    "GET /": "GET /",
  };
  for (const [request, expected] of Object.entries(CASES)) {
    it(`sends ${request} to ${expected}, in any order of declaration`, () => {
      const [method = "", path = ""] = request.split(" ");
      for (const keys of [KEYS, KEYS.toReversed()]) assert.equal(matchRoute(keys, method, path)?.routeKey, expected);
    });
  }

  it("falls back to $default, if there is one", () => {
    assert.equal(matchRoute(["GET /a", "$default"], "GET", "/a/")?.routeKey, "$default");
    assert.equal(matchRoute(["GET /a"], "HEAD", "/a"), undefined);
  });
});

describe("the gateway", () => {
  let gateway: Listener;
  let answer: () => Promise<Outcome>;
  let received: Record<string, unknown> & { headers: Record<string, string> };
  const returning = (result: unknown, failed = false) => (answer = async () => ({ failed, payload: Buffer.from(JSON.stringify(result)) }));
  const ask = (request: Partial<Outgoing> = {}) => send(gateway.port, { method: "POST", path: "/files/a", ...request });

  before(async () => {
    const invoke = (_fn: unknown, event: Buffer) => ((received = JSON.parse(event.toString())), answer());
    gateway = await openGateway(0, { functions: [functionSpec({ routeKeys: ["ANY /files/{path+}"] })], invoke }, () => undefined, { timeoutMs: 500 });
  });
  beforeEach(() => void returning({ statusCode: 204 }));
  after(() => gateway.close());

  it("decodes the path once and keeps the query as sent", async () => {
    await ask({ path: "/files/50%2525%2Fcaf%C3%A9+x?a=1&a=2&b=c+d%2B" });
    assert.equal(received.rawPath, "/files/50%25/café+x");
    assert.deepEqual(received.pathParameters, { path: "50%25/café+x" });
    assert.equal(received.rawQueryString, "a=1&a=2&b=c+d%2B");
    assert.deepEqual(received.queryStringParameters, { a: "1,2", b: "c d+" });
    assert.ok(!("body" in received) && !("cookies" in received));
  });

  it("joins repeated headers, lifts cookies, and says who called", async () => {
    await ask({ headers: { "X-Many": ["1", "2"], cookie: "a=1; b=2", "x-forwarded-for": "192.0.2.1", "x-forwarded-proto": "https" } });
    const { headers } = received;
    assert.deepEqual(received.cookies, ["a=1", "b=2"]);
    assert.deepEqual([headers["x-many"], headers.cookie, headers.connection], ["1,2", undefined, undefined]);
    assert.deepEqual([headers["x-forwarded-for"], headers["x-forwarded-proto"]], ["192.0.2.1, 127.0.0.1", "http"]);
    assert.equal(headers.host, `127.0.0.1:${gateway.port}`);
  });

  it("encodes every body but text", async () => {
    await ask({ headers: { "content-type": "application/json; charset=utf-8" }, body: '"é"' });
    assert.deepEqual([received.body, received.isBase64Encoded], ['"é"', false]);
    await ask({ headers: { "content-type": "application/x-www-form-urlencoded" }, body: "a=1" });
    assert.deepEqual([received.body, received.isBase64Encoded], ["YT0x", true]);
  });

  it("sends cookies and bytes, and renames WWW-Authenticate", async () => {
    const headers = { "WWW-Authenticate": "Bearer", "Content-Length": "99" };
    returning({ statusCode: 401, headers, cookies: ["a=1", "b=2"], body: "/wA=", isBase64Encoded: true });
    const reply = await ask();
    assert.deepEqual([reply.status, reply.body], [401, Buffer.from([255, 0])]);
    assert.deepEqual(reply.headers["set-cookie"], ["a=1", "b=2"]);
    assert.deepEqual([reply.headers["x-amzn-remapped-www-authenticate"], reply.headers["www-authenticate"]], ["Bearer", undefined]);
    assert.equal((await ask({ method: "HEAD" })).headers["content-length"], "99");
  });

  it("takes a result with no status for a JSON body", async () => {
    returning({ a: 1 });
    const { status, headers, body } = await ask();
    assert.deepEqual([status, headers["content-type"], String(body)], [200, "application/json", '{"a":1}']);
  });

  it("answers 500 for an error or a malformed result", async () => {
    const malformed = [{ body: {} }, { headers: { a: ["1"] } }, { headers: { a: "1\r\nb: 2" } }, { cookies: "a=1" }, { statusCode: "ok" }];
    for (const fields of [...malformed, undefined]) {
      returning({ statusCode: 200, ...fields }, fields === undefined);
      const { status, body } = await ask();
      assert.deepEqual([status, String(body)], [500, '{"message":"Internal Server Error"}']);
    }
  });

  it("enforces its limits", async () => {
    const megabytes = (count: number) => Buffer.alloc(count * 2 ** 20);
    assert.equal(String((await ask({ path: "/other" })).body), '{"message":"Not Found"}');
    assert.equal((await ask({ path: "/files/%zz" })).status, 400);
    assert.equal((await ask({ headers: { big: "x".repeat(10_240) } })).status, 431);
    assert.equal((await ask({ body: megabytes(4) })).status, 204);
    assert.equal((await ask({ body: megabytes(5) })).status, 413);
    assert.equal((await ask({ body: megabytes(11) })).status, 413);
    answer = () => new Promise(() => undefined);
    assert.equal((await ask()).status, 503);
  });

  it("says when a port is taken", () => assert.rejects(checkPortIsFree(gateway.port), /is in use/));
});
