import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Credentials } from "../../src/local/aws/credentials";
import type { FunctionSpec } from "../../src/local/deployment";
import { Pool } from "../../src/local/lambda/pool";
import { createSandboxes } from "../../src/local/lambda/sandbox";
import { Supervisor } from "../../src/local/processes";
import { findPython } from "../../src/local/python";
import { folderWith, until } from "./projects";
import { functionSpec } from "./specs";

describe("function processes", () => {
  let supervisor: Supervisor;
  let logs: string[];
  beforeEach(() => {
    supervisor = new Supervisor();
    logs = [];
  });
  afterEach(() => supervisor.close());

  /** Gives a function that invokes the handler and parses what it returns or throws. */
  async function deploy(files: Record<string, string>, fields: Partial<FunctionSpec> = {}, interpreter = process.execPath) {
    const spec = functionSpec({ codeDir: folderWith(files), ...fields });
    const root = realpathSync(folderWith());
    const log = (line: string) => void logs.push(line);
    const launchables = (await createSandboxes([spec], root, log)).map((fn) => ({ ...fn, interpreter }));
    const pool = new Pool(launchables, {
      root,
      awsUrl: "http://127.0.0.1:1",
      clients: {},
      credentials: new Credentials(),
      supervisor,
      log,
    });
    return async (event: unknown = {}) => JSON.parse(String((await pool.invoke(spec, Buffer.from(JSON.stringify(event)))).payload));
  }
  const node = (handler: string, fields?: Partial<FunctionSpec>, files = {}) =>
    deploy({ "handler.js": `exports.handler = ${handler}`, ...files }, fields);

  it("reuses a warm instance, and starts more under concurrency", async () => {
    const invoke = await node("() => new Promise((done) => setTimeout(done, 50, process.pid))");
    const pid = await invoke();
    assert.equal(await invoke(), pid);
    assert.equal(new Set(await Promise.all([invoke(), invoke(), invoke()])).size, 3);
  });

  it("labels output with the function's name", async () => {
    await (
      await node("async () => console.log('hello')")
    )();
    await until("it is logged", () => logs.includes("[local-fn] hello"));
  });

  it("enforces the timeout, and recovers from it and from a crash", async () => {
    const invoke = await node("async (event) => { while (event.spin); if (event.exit) process.exit(3); return 'fine' }", {
      timeoutSeconds: 0.5,
    });
    assert.equal((await invoke({ spin: true })).errorType, "Sandbox.Timedout");
    assert.equal((await invoke({ exit: true })).errorType, "Runtime.ExitError");
    assert.equal(await invoke(), "fine");
  });

  it("refuses a response over 6 MB", async () => {
    assert.equal((await (await node("async () => 'x'.repeat(7e6)"))()).errorType, "Function.ResponseSizeTooLarge");
  });

  it("refuses a callback handler on Node.js 24 only", async () => {
    const handler = "(event, context, callback) => callback(null, 'called back')";
    assert.equal((await (await node(handler))()).errorType, "Runtime.CallbackHandlerDeprecated");
    assert.equal(await (await node(handler, { runtime: "nodejs22.x" }))(), "called back");
  });

  it("allows require() of an ES module only when NODE_OPTIONS does", async () => {
    const [handler, files] = ["async () => require('./value.mjs').default", { "value.mjs": "export default 7" }];
    assert.match((await (await node(handler, {}, files))()).errorMessage, /require\(\) of ES Module/);
    assert.equal(await (await node(handler, { variables: { NODE_OPTIONS: "--experimental-require-module" } }, files))(), 7);
  });

  it("finds a handler in a folder, and reports one that is missing", async () => {
    const files = { "get-todos/handler.cjs": "module.exports = (() => ({ handler: async () => 'found' }))()" };
    assert.equal(await (await deploy(files, { handler: "get-todos/handler.handler" }))(), "found");
    assert.equal((await (await deploy(files, { handler: "get-todos/handler.other" }))()).errorType, "Runtime.HandlerNotFound");
    assert.equal((await (await deploy(files))()).errorType, "Runtime.ImportModuleError");
  });

  it("unpacks layers together, the later over the earlier", async () => {
    const first = folderWith({ "nodejs/node_modules/a/index.js": "module.exports = 'a'", "data/b.txt": "first" });
    const fields = { layerDirs: [first, folderWith({ "data/b.txt": "second" })], variables: { B: "/opt/data/b.txt", C: "/optional" } };
    const invoke = await node("async () => [require('a'), require('fs').readFileSync(process.env.B, 'utf8'), process.env.C]", fields);
    assert.deepEqual(await invoke(), ["a", "second", "/optional"]);
  });

  it("refuses every way of writing to the code", async () => {
    const invoke = await node(`async () => {
      const fs = require("fs");
      const attempts = [
        async () => fs.mkdirSync("uploads"),
        async () => fs.unlinkSync("handler.js"),
        () => fs.promises.writeFile("a.txt", ""),
        () => require("util").promisify(fs.appendFile)("a.txt", ""),
        () => require("events").once(fs.createWriteStream("a.txt"), "open"),
        async () => (await import("node:fs")).copyFileSync("handler.js", "a.txt"),
      ];
      return Promise.all(attempts.map((attempt) => attempt().catch((error) => error.code)));
    }`);
    assert.deepEqual([...new Set(await invoke())], ["EROFS"]);
  });

  describe("in Python", () => {
    let python: string;
    before(async () => {
      const finder = new Supervisor();
      python =
        (await findPython(["3.12", "3.13", "3.11", "3.14", "3.10"], finder).finally(() => finder.close())) ?? assert.fail("No Python");
    });
    const deployPython = (files: Record<string, string>, fields = {}) => deploy(files, { runtime: "python3.12", ...fields }, python);

    it("sends an old botocore's requests for AWS to the stack, and no others", async () => {
      const invoke = await deployPython({
        "botocore/__init__.py": "",
        "botocore/endpoint.py": "class Endpoint:\n    def prepare_request(self, request):\n        return request\n",
        "handler.py": `import types, botocore.endpoint
def handler(urls, context):
    return [botocore.endpoint.Endpoint().prepare_request(types.SimpleNamespace(url=url)).url for url in urls]`,
      });
      const other = "https://amazonaws.com.example.org/";
      assert.deepEqual(await invoke(["https://dynamodb.eu-west-1.amazonaws.com/", "https://my.files.s3.amazonaws.com/a?b", other]), [
        "http://127.0.0.1:1/",
        "http://127.0.0.1:1/my.files/a?b",
        other,
      ]);
    });

    it("finds a layer's modules only if a PYTHONPATH lists their folder", async () => {
      const layerDirs = [folderWith({ "python/util.py": "" })];
      const files = { "handler.py": "import util\ndef handler(event, context):\n    return {}" };
      const errorWith = async (PYTHONPATH: string) =>
        (await (await deployPython(files, { layerDirs, variables: { PYTHONPATH } }))()).errorType;
      assert.deepEqual([await errorWith("/opt/python/src"), await errorWith("/opt/python")], ["Runtime.ImportModuleError", undefined]);
    });

    it("uses shipped bytecode, and writes none into the build", async () => {
      const codeDir = folderWith({ "get-todos/handler.py": "def handler(event, context): return 'bytecode'" });
      execFileSync(python, ["-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", codeDir]);
      writeFileSync(join(codeDir, "get-todos/handler.py"), "def handler(event, context): return 'source'");
      writeFileSync(join(codeDir, "other.py"), "def handler(event, context): return 'other'");
      assert.equal(await (await deployPython({}, { codeDir, handler: "get-todos/handler.handler" }))(), "bytecode");
      assert.equal(await (await deployPython({}, { codeDir, handler: "other.handler" }))(), "other");
      assert.deepEqual(readdirSync(codeDir).sort(), ["get-todos", "other.py"]);
    });

    it("reports errors as Lambda does", async () => {
      const invoke = await deployPython({ "handler.py": "def handler(event, context): return {1} if event else 1 / 0" });
      assert.equal((await invoke()).errorType, "ZeroDivisionError");
      assert.equal((await invoke({ set: true })).errorType, "Runtime.MarshalError");
    });

    it("allows temporary files, and folders that exist", async () => {
      const lines = [
        "import os, tempfile",
        "def handler(event, context):",
        "    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile(), open(os.path.join(folder, 'a'), 'w'):",
        "        os.makedirs(event['folder'], exist_ok=True)",
      ];
      const invoke = await deployPython({ "handler.py": lines.join("\n"), "static/a.txt": "" });
      assert.equal(await invoke({ folder: "static" }), null);
      assert.match((await invoke({ folder: "uploads" })).errorMessage, /Read-only file system/);
    });
  });
});
