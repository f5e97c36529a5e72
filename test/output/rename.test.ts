import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../src/pipeline";
import { validate } from "../../src/validator";
import { APPS_FOLDER, type Folder, migrated } from "../validator/projects";

describe("renaming a function that the user has edited", () => {
  const change = (project: Folder, file: string, from: string, to: string): void => {
    assert.ok(project.read(file).includes(from), `${file} has no ${from}`);
    project.write(file, project.read(file).replace(from, to));
  };
  const rename = (project: Folder, app: string, name: string): Promise<{ keptEdits: string[] }> => {
    change(project, "blueprint.json", `"name": "${name}"`, '"name": "new-name"');
    return run(join(APPS_FOLDER, app, "app"), "migrate", { out: project.dir });
  };

  it("takes a Python module's edits, and an added file, to the new folder", async () => {
    const project = await migrated("ecommerce");
    change(project, "functions/post-auth-login/post_auth_login.py", "def login():\n", 'def login():\n    print("mine")\n');
    project.write("functions/post-auth-login/notes/why.md", "Mine.");
    const { keptEdits } = await rename(project, "ecommerce", "post-auth-login");
    assert.deepEqual(keptEdits.sort(), ["functions/new-name/notes/why.md", "functions/new-name/post_auth_login.py"]);
    assert.match(project.read("functions/new-name/post_auth_login.py"), /print\("mine"\)/);
    assert.equal(existsSync(project.path("functions/post-auth-login")), false);
    assert.deepEqual(await validate(project.dir), []);
  });

  it("keeps edits to its handler and its part of the template, then and afterwards", async () => {
    const project = await migrated("todo");
    project.write("functions/get-todos/handler.js", `// Mine.\n${project.read("functions/get-todos/handler.js")}`);
    change(project, "template.yaml", "Path: /todos\n", "Path: /todos\n            TimeoutInMillis: 9000\n");
    await rename(project, "todo", "get-todos");
    await run(join(APPS_FOLDER, "todo", "app"), "migrate", { out: project.dir });
    assert.match(project.read("functions/new-name/handler.js"), /^\/\/ Mine\.\n/);
    assert.match(project.read("template.yaml"), /TimeoutInMillis: 9000/);
    assert.deepEqual(await validate(project.dir), []);
  });

  it("writes nothing when the new code changes a line that the user changed", async () => {
    const project = await migrated("ecommerce");
    change(project, "functions/post-auth-login/handler.py", '["post-auth-login"])', '["post-auth-login"])  # Mine.');
    project.write(
      "blueprint.json",
      project.read("blueprint.json").replace(/("name": "post-auth-login",[^]*?"form": )"sliced"/, '$1"wrapped"'),
    );
    const before = readdirSync(project.path("functions"));
    await assert.rejects(rename(project, "ecommerce", "post-auth-login"), /Nothing was written.*functions\/post-auth-login\/handler\.py/);
    assert.deepEqual(readdirSync(project.path("functions")), before);
  });
});
