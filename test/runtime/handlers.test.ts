import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { EVENT, inPython, RUNTIME } from "./invoke";

const SEEN = { ip: "203.0.113.9", forwarded: "203.0.113.9", secure: true, cookie: "a=1; b=2", body: "00ff" };

function inNode(app, extra = "", options = "") {
  const main = `const lambda = require(${JSON.stringify(join(RUNTIME, "node"))}); const done = [];
    lambda.serve({ app: () => { ${app} }, ${options} })(${EVENT}, { getRemainingTimeInMillis: () => 9000 })
      .then((answer) => process.stdout.write(JSON.stringify({ answer, done, ${extra} }), () => process.exit()));`;
  return JSON.parse(execFileSync(process.execPath, ["-e", main], { encoding: "utf8", stdio: "pipe" }));
}

describe("the runtime in generated projects", () => {
  it("gives a Node.js app the client's address, HTTPS, cookies, path and bytes", () => {
    const { answer } = inNode(`require("http").createServer(async (req, res) => {
      const body = Buffer.concat(await req.toArray()).toString("hex"), { socket, headers } = req;
      res.setHeader("set-cookie", ["x=1", "y=2"]);
      res.end(JSON.stringify({ ip: socket.remoteAddress, forwarded: headers["x-forwarded-for"], secure: socket.encrypted, cookie: headers.cookie, body, url: req.url }));
    }).listen(1);`);
    assert.deepEqual([JSON.parse(answer.body), answer.cookies], [{ ...SEEN, url: "/caf%C3%A9%20100%25?a=%2B" }, ["x=1", "y=2"]]);
  });

  it("starts an app that forks itself as one of its workers", () => {
    const app = `const cluster = require("cluster");
      if (cluster.isPrimary) throw new Error("It would fork.");
      require("http").createServer((req, res) => res.end("worker " + cluster.worker.id)).listen(1, () => process.send("ready"));`;
    assert.equal(inNode(app, "", `cluster: "worker"`).answer.body, "worker 1");
  });

  it("passes on what any of an endpoint's handlers rejects, whether or not the router would", () => {
    const { done } =
      inNode(`class Route { all(_, steps) { this.steps = steps; } dispatch(req, res, next) { this.steps[0](req, res, next); } }
      require(${JSON.stringify(join(RUNTIME, "node/state"))}).state.endpoints.set("a", [async () => { throw "refused"; }, () => {}]);
      require("http").createServer((req, res) => {
        lambda.endpoint("a")(Object.assign(req, { route: new Route() }), res, (error) => res.end(String(done.push(error))));
      }).listen(1);`);
    assert.deepEqual(done, ["refused"]);
  });

  it("empties a Python app's marked caches after a request", () => {
    const { done } = inPython(`import lambda_runtime
done = {"dict": lambda_runtime.per_request({}), "reset": False}
lambda_runtime.per_request(lambda: done.update(reset=True))
def app(environ, start_response):
    done["dict"]["a"] = 1
    start_response("200 OK", [])
    return []`);
    assert.deepEqual(done, { dict: {}, reset: true });
  });

  const ANSWERS = {
    "in chunks, after an interim answer": [
      `res.writeEarlyHints({ link: "</a>; rel=preload" }); res.write("a\\r\\n"); setTimeout(() => res.end("b"), 5);`,
      "a\r\nb",
    ],
    "of a stated length, from a buffer that is used again": [
      `const b = Buffer.from("a"); res.setHeader("content-length", 2); res.write(b, () => res.write(b.fill("b")));`,
      "ab",
    ],
    "that ends with its connection": [`res.removeHeader("transfer-encoding"); res.write("a"); res.end("b");`, "ab"],
    "that is larger than a stream's buffer": [
      `require("stream").Readable.from(Array(300).fill("ab".repeat(500))).pipe(res);`,
      "ab".repeat(150_000),
    ],
    "with no content": [`res.writeHead(204).end();`, ""],
  };
  for (const [kind, [code, body]] of Object.entries(ANSWERS)) {
    it(`reads a Node.js answer ${kind}`, () =>
      assert.equal(inNode(`require("http").createServer((req, res) => { ${code} }).listen(1);`).answer.body, body));
  }

  it("fails when a Node.js app hangs up in mid-answer", () => {
    const app = `require("http").createServer((req, res) => res.write("a", () => res.destroy())).listen(1);`;
    assert.throws(() => inNode(app), /closed the connection before its answer was whole/);
  });

  it("carries header text beyond Latin-1 as UTF-8 bytes, both ways", () => {
    const node = inNode(`require("http").createServer((req, res) =>
      res.setHeader("x-name", req.headers["x-name"]).end(Buffer.from(req.headers["x-name"], "latin1"))).listen(1);`).answer;
    const python = inPython(`
      done = []
      def app(env, start):
          start("200 OK", [("x-name", env["HTTP_X_NAME"])])
          return [env["HTTP_X_NAME"].encode("latin-1")]`).answer;
    for (const { headers, body, isBase64Encoded } of [node, python])
      assert.deepEqual([headers["x-name"], String(Buffer.from(body, isBase64Encoded ? "base64" : "utf8"))], ["\u017deljko", "\u017deljko"]);
  });

  it("finishes Node.js work that starts more work, and a connection that start-up did not wait for", () => {
    const { answer, done } = inNode(`let isConnected = false; const pause = () => new Promise((resolve) => setTimeout(resolve, 20));
      require("http").createServer((req, res) => {
        res.end(String(isConnected));
        lambda.background(pause().then(() => { done.push(1); setTimeout(lambda.later(async () => { await pause(); done.push(2); }), 20); }));
      }).listen(1);
      lambda.background(pause().then(() => (isConnected = true)));`);
    assert.deepEqual([answer.body, done], ["true", [1, 2]]);
  });

  for (const [client, ask] of Object.entries({ http: `require("http").get(url)`, fetch: "fetch(url).catch(() => {})" }))
    for (const [outcome, end] of Object.entries({ answers: `end("HTTP/1.1 204 No Content\\r\\n\\r\\n")`, fails: "destroy()" }))
      it(`waits for an unmarked request with ${client}, until it ${outcome}`, () => {
        const { done } = inNode(
          `const other = require("net").createServer((socket) => setTimeout(() => (done.push("asked"), socket.${end}), 50));
          require("http").createServer((req, res) => other.listen(0, "127.0.0.1", () => {
            const url = "http://127.0.0.1:" + other.address().port;
            ${ask}.on?.("error", () => {});
            res.end();
          })).listen(1);
          console.error = (message) => done.push(message);`,
        );
        assert.deepEqual(done, ["asked"]);
      });

  it("waits for a subscriber that a package calls from a timer", () => {
    const { done } =
      inNode(`const subscriber = lambda.background(async () => done.push(await require("timers/promises").setTimeout(20, "heard")));
      const start = setTimeout;
      // On a slow machine, a timer of no delay would be due before the answer is out.
      globalThis.setTimeout = (callback, ms = 0, ...args) => start(callback, ms + 100, ...args);
      const publish = () => (setTimeout(subscriber, 0), true);
      require("http").createServer((req, res) => { res.end(); lambda.background(publish()); }).listen(1);`);
    assert.deepEqual(done, ["heard"]);
  });

  it("drops a local endpoint, fixed keys and the Region on Lambda, and keeps another provider's", () => {
    const options = (endpoint, how = "{}") => `lambda.awsOptions({ region: "r", endpoint: "${endpoint}", credentials: 1, x: 1 }, ${how})`;
    const { local, kept, foreign } = inNode(
      `require("http").createServer((q, r) => r.end()).listen(1);`,
      `local: ${options("http://dynamodb:8000")}, kept: ${options("", "{ keepRegion: true }")}, foreign: ${options("https://s3.example.com")}`,
    );
    assert.deepEqual([local, kept, foreign.credentials], [{ x: 1 }, { region: "r", x: 1 }, 1]);
  });

  it("gives a WSGI app the same, and finishes its threads and executors", () => {
    const { answer, done } = inPython(`
      import json, threading, time
      from concurrent.futures import ThreadPoolExecutor
      done, pool = [], ThreadPoolExecutor()
      def slowly(then):
          time.sleep(0.02)
          then()
      def app(env, start):
          threading.Thread(target=slowly, args=(lambda: pool.submit(slowly, lambda: done.append(1)),), daemon=True).start()
          start("200 OK", [])
          seen = dict(ip=env["REMOTE_ADDR"], forwarded=env["HTTP_X_FORWARDED_FOR"], secure=env["wsgi.url_scheme"] == "https", cookie=env["HTTP_COOKIE"])
          return [json.dumps(dict(seen, body=env["wsgi.input"].read().hex(), path=env["PATH_INFO"].encode("latin-1").decode())).encode()]`);
    assert.deepEqual([JSON.parse(answer.body), done], [{ ...SEEN, path: "/caf\u00e9 100%" }, [1]]);
  });

  it("waits for a thread or a task that works through a queue", () => {
    const threaded = inPython(`import lambda_runtime, queue, threading, time
done, jobs = [], lambda_runtime.drained(queue.Queue())
def work():
    while True:
        job = jobs.get()
        time.sleep(0.05)
        done.append(job)
threading.Thread(target=work, daemon=True).start()
def app(environ, start):
    jobs.put(1), jobs.put(2)
    start("200 OK", [])
    return []`);
    const asynchronous = inPython(`import asyncio, lambda_runtime
done, jobs = [], lambda_runtime.drained(asyncio.Queue())
async def work():
    while True:
        job = await jobs.get()
        await asyncio.sleep(0.05)
        done.append(job)
        jobs.task_done()
async def app(scope, receive, send):
    if scope["type"] == "lifespan":
        app.worker = asyncio.create_task(work())
        return await send({"type": "lifespan.startup.complete"})
    jobs.put_nowait(1), jobs.put_nowait(2)
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body"})`);
    assert.deepEqual(
      [threaded.done, asynchronous.done],
      [
        [1, 2],
        [1, 2],
      ],
    );
  });

  it("gives an ASGI app the same, and finishes its tasks", () => {
    const { answer, done } = inPython(`
      import asyncio, json
      done = []
      async def slowly():
          await asyncio.sleep(0.02)
          done.append(1)
      async def app(scope, receive, send):
          if scope["type"] != "http":
              return
          headers = {name.decode(): value.decode() for name, value in scope["headers"]}
          asyncio.create_task(asyncio.wait_for(slowly(), 5))
          seen = dict(ip=scope["client"][0], forwarded=headers["x-forwarded-for"], secure=scope["scheme"] == "https", cookie=headers["cookie"])
          await send({"type": "http.response.start", "status": 200})
          await send({"type": "http.response.body", "body": json.dumps(dict(seen, body=(await receive())["body"].hex())).encode()})`);
    assert.deepEqual([JSON.parse(answer.body), done], [SEEN, [1]]);
  });
});
