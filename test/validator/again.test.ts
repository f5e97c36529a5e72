/** The validator keeps its reading of the code between runs, which must never change what it finds. */
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { validate } from "../../src/validator";
import { type Folder, migrated } from "./projects";

describe("validating again", () => {
  const checksOf = async ({ dir }: Folder, unsaved: Record<string, string> = {}): Promise<string[]> => [
    ...new Set((await validate(dir, { unsaved: new Map(Object.entries(unsaved)) })).map(({ check }) => check)),
  ];

  it("follows edits to the template, to the code and to the set of files", async () => {
    const project = await migrated("todo");
    const template = project.read("template.yaml");
    const handler = "functions/get-todos/handler.js";
    assert.deepEqual(await checksOf(project), []);
    assert.deepEqual(await checksOf(project, { "template.yaml": template.replace("dynamodb:PutItem", "dynamodb:GetItem") }), ["policy"]);
    assert.deepEqual(await checksOf(project, { "template.yaml": template.replace("handler.handler", "handler.other") }), ["handler"]);
    assert.deepEqual(await checksOf(project), []);
    assert.deepEqual(await checksOf(project, { [handler]: `require("left-pad");\n${project.read(handler)}` }), ["dependencies"]);
    assert.deepEqual(await checksOf(project), []);
    rmSync(project.path(handler));
    assert.ok((await checksOf(project)).includes("handler"));
  });

  it("finds a Python module that has been added since", async () => {
    const project = await migrated("ecommerce");
    const handler = "functions/post-auth-login/handler.py";
    project.write(handler, `import helper\n${project.read(handler)}`);
    assert.deepEqual(await checksOf(project), ["dependencies"]);
    project.write("functions/post-auth-login/helper.py", "");
    assert.deepEqual(await checksOf(project), []);
  });
});
