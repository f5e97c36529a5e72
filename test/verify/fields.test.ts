import assert from "node:assert/strict";
import { analyse } from "../../src/analysis/analysis";
import { Definitions } from "../../src/analysis/fields/code";
import { FieldFinder } from "../../src/analysis/fields/fields";
import { type Field, kindOf } from "../../src/analysis/fields/hints";
import { namesMissed, valuesTold } from "../../src/verify/generate/refusals";
import { expressApp, folderWith } from "./projects";

const show = (field: Field): string =>
  `${field.in === "body" ? "" : `${field.in} `}${field.name}:${kindOf(field) ?? "?"}${field.fields.length > 0 ? `(${field.fields.map(show).join(" ")})` : ""}`;

async function fieldsOf(folder: string): Promise<string> {
  const { routes, project } = await analyse(folder);
  return new FieldFinder(routes[0]!, new Definitions(project)).find().map(show).join(", ");
}

const EXPRESS = {
  "a zod schema": [
    `const { z } = require("zod"); const line = z.object({ count: z.number().int() }); const order = z.object({ lines: z.array(line) });
    app.post("/", (req, res) => res.json(order.parse(req.body)));`,
    "lines:list(count:integer)",
  ],
  "express-validator chains": [
    `const { body, query } = require("express-validator"); app.post("/", body("age").isInt(), query("dry").isBoolean(), (req, res) => res.end());`,
    "age:integer, query dry:boolean",
  ],
  "a service that gets a part of the body": [
    `function signUp(input) { return input.email.trim(); } app.post("/", (req, res) => res.json(signUp({ ...req.body.user, role: 1 })));`,
    "user:object(email:string)",
  ],
  "a service that unpacks the body": [
    `const make = ({ title }) => title.trim(); app.post("/", (req, res) => res.json(make(req.body)));`,
    "title:string",
  ],
  "a list of editable fields": [
    `const EDITABLE = ["title", "stars"]; app.post("/", (req, res) => res.json(EDITABLE.map((key) => req.body[key])));`,
    "title:?, stars:?",
  ],
  "a Mongoose model": [
    `const mongoose = require("mongoose"); const Note = mongoose.model("Note", new mongoose.Schema({ stars: { type: Number, required: [true, "Needed"] }, tags: [String] }));
    app.post("/", async (req, res) => res.json(await Note.create(req.body)));`,
    "stars:number, tags:list",
  ],
};

describe("the fields of a request", () => {
  for (const [name, [code = "", expected]] of Object.entries(EXPRESS)) {
    it(`are read from ${name}`, async () => assert.equal(await fieldsOf(expressApp(code)), expected));
  }

  it("are read from FastAPI's parameters and models", async () => {
    const main = `from fastapi import FastAPI, Header
from pydantic import BaseModel, field_validator
app = FastAPI()
class Base(BaseModel):
    name: str
class Item(Base):
    count: int = 1
    @field_validator("name")
    @classmethod
    def check(cls, name: str):
        return name
@app.post("/{shop}")
def make(shop: str, item: Item, dry: bool = False, x_voter: str = Header()):
    return item
`;
    const fields = await fieldsOf(folderWith({ "requirements.txt": "fastapi", "main.py": main }));
    assert.equal(fields, "name:string, count:integer, query dry:boolean, header x-voter:string");
  });
});

describe("a refusal", () => {
  it("says how long a field must be", () => {
    assert.equal(valuesTold({ from: ["String must contain exactly 3 character(s)"] }, "from", false)[0], "AAA");
  });

  it("names the fields that are missing, in each validator's words", () => {
    const refusals = [
      { detail: [{ type: "missing", loc: ["body", "city"], msg: "Field required" }] },
      { issues: [{ code: "invalid_type", path: ["city"], message: "Required" }] },
      { errors: { city: ["Missing data for required field."] } },
      { message: { city: "Missing required parameter in the JSON body" } },
      { error: '"city" is required' },
      { error: "must have required property 'city'" },
      { error: "Missing field: city" },
    ];
    for (const body of refusals) assert.deepEqual(namesMissed(body), ["city"], JSON.stringify(body));
    assert.deepEqual(namesMissed({ error: "Authentication required" }), []);
  });

  it("names each field of a list", () => {
    for (const error of ["missing sku, name", "Missing required fields: ['sku', 'name']", "sku and name are required."])
      assert.deepEqual(namesMissed({ error }), ["sku", "name"], error);
    assert.deepEqual(namesMissed({ error: "Missing or invalid token" }), []);
  });
});

describe("the fields of a Flask route", () => {
  for (const view of ["@body(Line)\ndef add(line): pass", "def add(): Line.model_validate(flask.request.get_json())"])
    it(`reads the pydantic model of a Flask view: ${view.split("\n")[0]}`, async () => {
      const code = `import flask, pydantic\napp = flask.Flask(__name__)\nclass Line(pydantic.BaseModel):\n  count: int\ndef body(model): return lambda view: view\n@app.post("/")\n${view}\n`;
      assert.equal(await fieldsOf(folderWith({ "requirements.txt": "flask\npydantic", "app.py": code })), "count:integer");
    });
});
