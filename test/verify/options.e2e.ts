import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jsonReply, listen, type Listener } from "../../src/local/http";
import { run } from "../../src/pipeline";
import { readCases, saveCases } from "../../src/verify/cases/suite";
import { verify } from "../../src/verify/verify";
import { folderWith } from "./projects";

/** Its socket is one that the analysis does not take for a client's, its admins have no sign-up, and a bad sum ends it. */
const SERVER = `const express = require("express");
const jwt = require("jsonwebtoken");
const net = require("net");
const app = express().use(express.json());
const adminOnly = (req, res, next) =>
  jwt.verify(String(req.get("authorization")).slice(7), process.env.JWT_SECRET, (error, user) =>
    error ? res.sendStatus(401) : user.role === "admin" ? next() : res.sendStatus(403),
  );
app.post("/sum", async (req, res) => res.json(req.body.amount.toFixed(2)));
app.get("/ring", (req, res) => {
  const socket = net.connect(Number(process.env.BELL_PORT), "127.0.0.1").on("error", () => res.sendStatus(502));
  socket.on("data", () => res.sendStatus(204)).write("GET / HTTP/1.0\\r\\n\\r\\n");
});
app.get("/secrets", adminOnly, (req, res) => res.json({ host: process.env.AWS_LAMBDA_FUNCTION_NAME ? "lambda" : "server" }));
app.get("/old", (req, res) => res.json(process.env.AWS_LAMBDA_FUNCTION_NAME ?? "monolith"));
app.listen(process.env.PORT);
`;

describe("verify, on an app that is hard to try out", function () {
  this.timeout(600_000);
  let bell: Listener;
  let rings = 0;
  let [app, out] = ["", ""];
  before(async () => {
    bell = await listen(0, async () => (rings++, jsonReply(200, {})));
    [app, out] = [
      folderWith({
        "package.json": JSON.stringify({ name: "hard", dependencies: { express: "^4", jsonwebtoken: "^9" } }),
        ".env.example": `JWT_SECRET=a-local-secret\nBELL_PORT=${new URL(bell.url).port}\n`,
        "server.js": SERVER,
      }),
      folderWith(),
    ];
    await run(app, "migrate", { out });
    const blueprint = join(out, "blueprint.json");
    const stays = { monolith_routes: [{ method: "GET", path: "/old" }] };
    writeFileSync(blueprint, JSON.stringify({ ...JSON.parse(readFileSync(blueprint, "utf8")), ...stays }));
    await run(app, "migrate", { out });
  });
  after(() => bell.close());

  it("signs its own token, outlives a crash, ignores a field when told to, runs a monolith behind the stack, and lets nothing out", async () => {
    const { routes, verdict, ignored } = await verify(app, out, { ignore: ["body.host"] });
    assert.deepEqual(
      routes.map(({ result }) => result),
      ["passed", "unreached", "passed", "passed"],
    );
    assert.match(routes[1].reason, /it connects to 127\.0\.0\.1:\d+; pass --allow-external/);
    assert.deepEqual([verdict, rings, ignored[0].migration], ["incomplete", 0, "lambda"]);
    assert.ok(readCases(out).some(({ headers }) => headers?.authorization === "Bearer {{jwt.JWT_SECRET.admin}}"));
  });

  it("takes the user's commands and contract, and lets a call out when told to", async () => {
    saveCases(out, [{ id: "ring", source: "generated", method: "GET", path: "/ring" }]);
    const contract = join(folderWith(), "openapi.json");
    writeFileSync(contract, JSON.stringify({ openapi: "3.1.0", paths: { "/ring": { get: { responses: { 200: {} } } } } }));
    const commands = { setup: "cp server.js copy.js", start: "node copy.js" };
    const { contractViolations } = await verify(app, out, { ...commands, contract, allowExternal: true });
    assert.equal(rings, 3);
    assert.deepEqual(
      contractViolations.map(({ side, problem }) => `${side}: ${problem}`),
      ["monolith", "migration"].map((side) => `${side}: the contract does not have the status 204`),
    );
  });
});

describe("verify, on an app that names another Region", function () {
  this.timeout(600_000);

  it("gives the monolith its tables there", async () => {
    const client = `import boto3\ndb = boto3.client("dynamodb", region_name="eu-west-1")\n`;
    const app = folderWith({
      "requirements.txt": "flask\nboto3\n",
      "app.py": `${client}import flask\napp = flask.Flask(__name__)\n@app.post("/a")\ndef add():\n    db.put_item(TableName="notes", Item={"id": {"S": "1"}})\n    return {}\n`,
      "create_tables.py": `${client}db.create_table(TableName="notes", KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}], AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}])\n`,
    });
    const out = folderWith();
    await run(app, "migrate", { out });
    const { routes, differences } = await verify(app, out, {});
    assert.deepEqual([routes.map(({ result }) => result), differences], [["passed"], []]);
  });
});
