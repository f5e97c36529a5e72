import assert from "node:assert/strict";
import { formatFindings, validate } from "../../src/validator";
import { run } from "../../src/pipeline";
import { expressApp, scratchFolder } from "../support/apps";
import { withAdditions } from "./additions";
import { APPS, migrated } from "./projects";

describe("a generated project", function () {
  this.timeout(60_000);
  for (const app of APPS) {
    it(`has no findings, also after a user's additions: ${app}`, async () => {
      const project = await migrated(app);
      assert.equal(formatFindings(await validate(project.dir)), "");
      assert.equal(formatFindings(await validate(withAdditions(project).dir)), "");
    });
  }

  const findingsOf = async (app) => {
    const out = scratchFolder();
    await run(app, "migrate", { out });
    return formatFindings(await validate(out));
  };

  it("has no findings when one factory makes each router of a folder", async () => {
    const files = {
      "server.js": `const app = require("express")();
for (const file of require("fs").readdirSync(__dirname + "/routes")) app.use("/" + file.replace(".js", ""), require("./routes/" + file));
app.listen(3000);`,
      "crud.js": `const db = new (require("@aws-sdk/client-dynamodb").DynamoDB)();
module.exports = (TableName) => require("express").Router().get("/", async (req, res) => res.json(await db.scan({ TableName })));`,
      "routes/authors.js": `module.exports = require("../crud")("authors");`,
      "routes/books.js": `module.exports = require("../crud")("books");`,
    };
    assert.equal(await findingsOf(expressApp(files, { "@aws-sdk/client-dynamodb": "3" })), "");
  });

  it("misses no module that Prisma generates, and any other", async () => {
    const files = (path) => ({
      "prisma/schema.prisma": `generator client {\n  provider = "prisma-client"\n  output = "../generated/prisma"\n}\n`,
      "server.js": `const { db } = require("${path}");\nrequire("express")().get("/", (req, res) => res.json(db)).listen(1);`,
    });
    assert.equal(await findingsOf(expressApp(files("./generated/prisma/client"), { "@prisma/client": "7" })), "");
    assert.match(await findingsOf(expressApp(files("./generated/other"), { "@prisma/client": "7" })), /no module .*generated\/other/);
  });

  it("has no findings when a pattern and a wildcard share a gateway path", async () => {
    const server = `const app = require("express")();
app.get(/^.ab?cd$/, (req, res) => res.send("pattern"));
app.get("*", (req, res) => res.send("rest"));
app.listen(3000);`;
    assert.equal(await findingsOf(expressApp({ "server.js": server })), "");
  });

  it("gets an authorizer on each protected route, and on no other, when sign-in is Cognito's", async () => {
    const project = await migrated("todo");
    project.write("blueprint.json", JSON.stringify({ ...JSON.parse(project.read("blueprint.json")), cognito: {} }));
    const auth = "      Auth: { Authorizers: { Users: { JwtConfiguration: { issuer: x, audience: [y] } } } }\n";
    project.write("template.yaml", project.read("template.yaml").replace(/Serverless::HttpApi\n {4}Properties:\n/, `$&${auth}`));
    assert.equal(formatFindings((await project.fix()).remaining), "");
    assert.match(project.read("template.yaml"), /Path: \/todos\n +Auth:\n +Authorizer: Users/);
    assert.doesNotMatch(project.read("template.yaml"), /Path: \/auth\/login\n +Auth:/);
  });
});
