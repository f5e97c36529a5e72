import assert from "node:assert/strict";
import { analyse } from "../../src/analysis/analysis";
import { factsOf } from "../../src/analysis/evaluate/facts";
import { optionsOf } from "../../src/analysis/evaluate/values";
import { reportOf } from "../../src/analysis/report";
import { namesOf } from "../../src/analysis/resources";
import { appOf } from "../support/apps";

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");
const flask = (code) =>
  appOf({
    "requirements.txt": "flask\nboto3\n",
    "app.py": `import boto3\nfrom flask import Flask, request\napp = Flask(__name__)\n${code}`,
  });
const tablesOf = (analysis, route) =>
  reportOf(analysis)
    .entry_point_dependencies[route].aws_calls.map(({ resource }) => resource)
    .sort();

describe("the work of following an app", () => {
  it("does not multiply when each loop fills the list that the next one reads", async () => {
    const stage = (index) =>
      `    parts${index + 1} = []\n    for part in parts${index}:\n        if part:\n            parts${index + 1}.append(part.lower())\n            parts${index + 1}.append(Part(part))\n`;
    const analysis = await analyse(
      flask(
        `class Part:\n    def __init__(self, text):\n        self.text = None\n\ndef parse(parts0):\n${lines(25, stage)}\nparse(open("q").read().split())\n\n@app.get("/")\ndef index():\n    parse(request.args["q"].split())\n`,
      ),
    );
    assert.ok(analysis.machine.startup.steps < 5000, `${analysis.machine.startup.steps} steps`);
  });

  it("reads text that was built up in many branches", async () => {
    const parts = lines(60, (index) => `    if request.args.get("${index}"):\n        name = name + "${index}"`);
    const analysis = await analyse(flask(`@app.get("/")\ndef index():\n    name = "out"\n${parts}\n    open("/tmp/" + name, "w")\n`));
    assert.deepEqual(analysis.hazards, []);
  });

  it("keeps the beginning of such text, wherever it goes", async () => {
    const parts = lines(60, (index) => `    if request.args.get("${index}"):\n        query += " AND a${index} = ?"`);
    const run = `def run(query):\n    boto3.client("dynamodb").execute_statement(Statement=query)\n`;
    const start = `    table = "orders" if request.args else "drafts"\n    query = f"SELECT * FROM {table} WHERE id = ?"`;
    const analysis = await analyse(
      flask(`${run}\n@app.get("/")\ndef index():\n${start}\n${parts}\n    run(query)\n    run(query + " ")\n`),
    );
    assert.deepEqual([...new Set(tablesOf(analysis, "GET /"))], ["drafts", "orders"]);
  });

  for (const update of [
    "value = [value, value]",
    "value = [a + b for a in value for b in value]",
    'value = value.replace("a", "aaaa")',
    'if request.args: value = os.environ.get("NAME_#", value) + value',
    'if request.args: value = "a" + value',
  ])
    it(`comes to an end when \`${update}\` is repeated`, async () => {
      const body = `    value = "ab"\n${lines(40, (index) => `    ${update.replace("#", index)}`)}\n    open(value)\n    db.execute_statement(Statement=value)\n    db.scan(TableName="last")`;
      const analysis = await analyse(flask(`import os\ndb = boto3.client("dynamodb")\n\n@app.get("/")\ndef index():\n${body}\n`));
      assert.ok(tablesOf(analysis, "GET /").includes("last"));
    });

  for (const update of ["value = [value, value]", "value = merge(value, value)"])
    it(`comes to an end when JavaScript's \`${update}\` is repeated`, async () => {
      const head = `const { DynamoDB } = require("@aws-sdk/client-dynamodb");\nconst merge = require("deepmerge");\nconst app = require("express")();`;
      const body = `let value = { TableName: "first" };\n${lines(40, () => `${update};`)}\nnew DynamoDB().scan([value].flat(Infinity)[0]);\nnew DynamoDB().scan({ TableName: "last" });`;
      const analysis = await analyse(
        appOf({
          "package.json": JSON.stringify({ main: "app.js", dependencies: { express: "4" } }),
          "app.js": `${head}\napp.get("/", (req, res) => {\n${body}\n});\napp.listen(3000);\n`,
        }),
      );
      assert.ok(tablesOf(analysis, "GET /").includes("last"));
    });

  it("says that it does not know a table that can have too many names", async () => {
    const parts = lines(7, (index) => `    name += "${index}" if request.args else "x"`);
    const analysis = await analyse(
      flask(`@app.get("/")\ndef index():\n    name = "t"\n${parts}\n    boto3.client("dynamodb").scan(TableName=name)\n`),
    );
    assert.deepEqual(
      factsOf(analysis.facts, "aws").flatMap(({ resource }) => namesOf(resource)),
      [undefined],
    );
  });

  it("is refused when code keeps wrapping hundreds of functions", async () => {
    const functions = lines(500, (index) => `def f${index}(): ...`);
    const choice = `[${lines(500, (index) => `f${index},`)}][int(input())]`;
    const code = `${functions}\nchosen = ${choice}\nkept = None\n${lines(300, () => "if input():\n    kept = chosen")}\n`;
    await assert.rejects(analyse(flask(code)), /app\.py:\d+: This code can mean too many functions/);
  });

  it("keeps one of a method that is read again and again", async () => {
    const reads = lines(200, () => "    if request.args:\n        chosen = Model.clean");
    const analysis = await analyse(
      flask(
        `class Model:\n    @classmethod\n    def clean(cls):\n        print(1)\n\n@app.get("/")\ndef index():\n    chosen = None\n${reads}\n    [].append(chosen)\n    print(chosen)\n`,
      ),
    );
    const printed = factsOf(analysis.facts, "external").findLast(
      ({ callee, caller }) => callee.path === "print" && caller?.node.name === "index",
    )!;
    assert.ok(optionsOf(printed.invocation.positional[0]).length <= 3);
  });

  it("does not multiply when start-up logs what it has logged", async () => {
    const logger = `kept = []\ndef log(text):\n    if input():\n        if input():\n            if input():\n                kept.append({"text": text})\n\ndef flush():\n    for record in kept:\n        log(record["text"] + ".")\n`;
    const analysis = await analyse(
      flask(
        `${logger}\n${lines(100, (index) => `log("${index}")`)}\n${lines(6, () => "flush()")}\n\n@app.get("/")\ndef index():\n    return ""\n`,
      ),
    );
    assert.ok(analysis.machine.startup.steps < 3000, `${analysis.machine.startup.steps} steps`);
  });

  it("takes neither a constructor nor a handler for a method of an unknown object", async () => {
    const classes = ["Repository", "Controller"].map(
      (name) =>
        `class ${name}:\n    def __init__(self):\n        self.table = db.Table("${name}")\n    def get_one(self):\n        self.table.scan()\n`,
    );
    const analysis = await analyse(
      flask(
        `db = boto3.resource("dynamodb")\n${classes.join("\n")}\nRepository()\napp.add_url_rule("/one", view_func=Controller().get_one)\n\n@app.get("/")\ndef index():\n    (-input()).get_one()\n\n@app.get("/new")\ndef new():\n    (-input()).__init__()\n`,
      ),
    );
    const [index, made] = ["/", "/new"].map(
      (path) => analysis.requests.of(analysis.app.rules.find((rule) => rule.path === path)!.steps.at(-1)!).facts,
    );
    assert.deepEqual(
      factsOf(index!, "aws").flatMap(({ resource }) => namesOf(resource)),
      ["Repository"],
    );
    assert.equal(factsOf(made!, "call").length, 1);
  });

  it("takes no view that is not mounted for an unknown object", async () => {
    const views = `from flask.views import MethodView\nclass Base(MethodView): ...\nclass Unused(Base):\n    def get(self):\n        boto3.resource("dynamodb").Table("a").scan()\n`;
    const analysis = await analyse(flask(`${views}\n@app.get("/")\ndef index():\n    (-input()).get()\n`));
    assert.deepEqual(factsOf(analysis.requests.of(analysis.app.rules[0]!.steps.at(-1)!).facts, "aws"), []);
  });

  it("leaves a loop at start-up that never ends", async () => {
    const analysis = await analyse(
      flask(
        `def work():\n${lines(200, (index) => `    print(${index})`)}\n\ndef run(limit=None):\n    while limit is None:\n        work()\n\nrun()\n\n@app.get("/")\ndef index():\n    return ""\n`,
      ),
    );
    assert.ok(analysis.machine.startup.steps < 15_000, `${analysis.machine.startup.steps} steps`);
  });

  it("keeps every table of objects that look alike, in a long request too", async () => {
    const names = ["a", "b", "c", "d", "e", "f"];
    const analysis = await analyse(
      flask(
        `db = boto3.resource("dynamodb")\n\nclass Store:\n    def __init__(self, name):\n        self.table = db.Table(name)\n\ndef make(name):\n    return Store(name)\n\ndef read(store):\n    store.table.scan()\n\n@app.get("/")\ndef index():\n${lines(1100, () => "    pass_time = 1")}\n    stores = []\n${lines(6, (index) => `    if request.args.get("x"):\n        stores.append(make("${names[index]}"))`)}\n    for store in stores:\n        read(store)\n`,
      ),
    );
    assert.deepEqual(tablesOf(analysis, "GET /"), names);
  });

  it("follows a handler again when a later one adds to what it reads", async () => {
    const analysis = await analyse(
      flask(
        `db = boto3.resource("dynamodb")\nhooks = []\n\n@app.get("/run")\ndef run():\n    for hook in hooks:\n        hook()\n\n@app.post("/add")\ndef add():\n    hooks.append(lambda: db.Table("late").scan())\n`,
      ),
    );
    assert.deepEqual(tablesOf(analysis, "GET /run"), ["late"]);
  });
});
