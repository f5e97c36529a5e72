import assert from "node:assert/strict";
import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readProjectTemplate, withBuild } from "../../src/local/build";
import { Supervisor } from "../../src/local/processes";
import { Tools } from "../../src/local/tools";
import { folderWith } from "./projects";

/** Run as `node build`, it stands in for `sam build`. */
const FAKE_SAM = `
const fs = require("fs");
if (fs.existsSync("broken")) throw new Error("esbuild failed");
const installs = !process.argv.includes("--manifest");
const folder = installs ? ".aws-sam/build" : process.argv[process.argv.indexOf("--build-dir") + 1];
fs.rmSync(folder, { recursive: true, force: true });
fs.cpSync("functions", folder + "/A", { recursive: true });
if (installs) fs.writeFileSync("package-lock.json", String(Math.random()));
fs.copyFileSync("template.yaml", folder + "/template.yaml");
fs.writeFileSync("excluded.log", process.argv.filter((_, at) => process.argv[at - 1] === "-x").join());
fs.appendFileSync("builds.log", installs ? "x" : "q");
`;
const BUNDLED = {
  "samconfig.toml": "build_in_source = true",
  "node_modules/.package-lock.json": "",
  "package.json": "{}",
  "layer/schema.prisma": "",
  "template.yaml": `Resources:
    A: { Type: AWS::Serverless::Function, Properties: { CodeUri: functions }, Metadata: { BuildMethod: esbuild } }
    L: { Type: AWS::Serverless::LayerVersion, Properties: { ContentUri: layer }, Metadata: { BuildMethod: nodejs24.x } }`,
};

describe("building", () => {
  let supervisor: Supervisor;
  let project: string;
  beforeEach(() => {
    supervisor = new Supervisor();
    project = folderWith({ "template.yaml": "Resources: {}", "build.js": FAKE_SAM, "functions/a.js": "1", "builds.log": "" });
  });
  afterEach(() => supervisor.close());

  /** Gives the number of builds so far. */
  async function build(): Promise<number> {
    const log = () => undefined;
    const tools = Object.assign(new Tools(supervisor, log), { sam: async () => process.execPath });
    return withBuild(project, [], { supervisor, tools, log }, async () => readFileSync(join(project, "builds.log")).length);
  }
  async function buildByHand(): Promise<void> {
    await supervisor.run(process.execPath, ["build"], { cwd: project });
    await sleep(20);
  }

  it("builds again only when a source's content changes", async () => {
    assert.equal(await build(), 1);
    utimesSync(join(project, "functions/a.js"), new Date(), new Date(Date.now() + 5000));
    mkdirSync(join(project, "node_modules"));
    writeFileSync(join(project, "node_modules/b.js"), "");
    assert.equal(await build(), 1);
    writeFileSync(join(project, "functions/a.js"), "2");
    assert.equal(await build(), 2);
  });

  it("only bundles when nothing but code has changed", async () => {
    cpSync(folderWith(BUNDLED), project, { recursive: true });
    await build();
    const kindAfterEditing = async (file: string, text = "\n") => {
      appendFileSync(join(project, file), text);
      appendFileSync(join(project, "functions/a.js"), "1");
      await build();
      assert.deepEqual(readFileSync(join(project, ".aws-sam/build/A/a.js")), readFileSync(join(project, "functions/a.js")));
      return readFileSync(join(project, "builds.log"), "utf8").at(-1);
    };
    for (const file of Object.keys(BUNDLED)) assert.equal(await kindAfterEditing(file), "x", file);
    assert.equal(await kindAfterEditing("shared.js"), "q");
    assert.equal(await kindAfterEditing("shared.js"), "q");
    await kindAfterEditing("functions/package.json", '{ "dependencies": { "own": "file:own" } }');
    assert.equal(await kindAfterEditing("shared.js"), "x");
  });

  describe("after an edit to code, bundles", () => {
    const functionIn = (id: string) =>
      `    ${id}: { Type: AWS::Serverless::Function, Properties: { CodeUri: functions/${id}/ }, Metadata: { BuildMethod: esbuild } }`;
    const STARTS_IN_ONE = `Resources:\n${functionIn("One")}\n${functionIn("Two").replace("esbuild", "esbuild, BuildProperties: { EntryPoints: [../One/a.js] }")}`;
    const cases: [string, Record<string, string>, string, string[]][] = [
      ["only the function whose folder it is in", {}, "functions/One/a.js", ["One"]],
      ["all functions for shared code", {}, "shared.js", ["One", "Two"]],
      [
        "all if another file imports from that folder",
        { "functions/Two/b.js": 'require("../One/a")' },
        "functions/One/a.js",
        ["One", "Two"],
      ],
      ["all if another file imports the folder", { "shared.js": "import './functions/One'" }, "functions/One/a.js", ["One", "Two"]],
      ["all if another file builds its path", { "functions/Two/b.js": "require(`../${name}/a`)" }, "functions/One/a.js", ["One", "Two"]],
      ["all if another function starts in that folder", { "template.yaml": STARTS_IN_ONE }, "functions/One/a.js", ["One", "Two"]],
      ["nothing for the migration's guide", {}, "MIGRATION.md", []],
    ];
    for (const [title, files, edited, bundled] of cases) {
      it(title, async () => {
        const template = ["Resources:", functionIn("One"), functionIn("Two")].join("\n");
        const own = { "template.yaml": template, "functions/One/a.js": 'require("./One/more")', "functions/Two/b.js": "" };
        cpSync(folderWith({ ...BUNDLED, ...own, ...files }), project, { recursive: true });
        await build();
        rmSync(join(project, "excluded.log"));
        appendFileSync(join(project, edited), "\n");
        await build();
        const excluded = existsSync(join(project, "excluded.log")) ? readFileSync(join(project, "excluded.log"), "utf8") : "One,Two";
        assert.deepEqual(
          ["One", "Two"].filter((id) => !excluded.includes(id)),
          bundled,
        );
      });
    }
  });

  describe("a Python project", () => {
    const PYTHON = {
      "template.yaml": `Globals: { Function: { Runtime: python3.12 } }
Resources:
  A: { Type: AWS::Serverless::Function, Properties: { CodeUri: functions } }
  L: { Type: AWS::Serverless::LayerVersion, Properties: { ContentUri: layer }, Metadata: { BuildMethod: python3.12 } }`,
      "build.js": `${FAKE_SAM}fs.cpSync("layer", folder + "/L/python", { recursive: true });`,
      "functions/a.py": "",
      "layer/shop/b.py": "",
      "layer/verification/c.py": "",
      "layer/requirements.txt": "flask\n",
    };
    const edit = (file: string, text = "x") => appendFileSync(join(project, file), text);
    beforeEach(async () => {
      cpSync(folderWith(PYTHON), project, { recursive: true });
      await build();
    });

    it("has only its edited modules copied, and loses their bytecode", async () => {
      const built = join(project, ".aws-sam/build");
      mkdirSync(join(built, "A/__pycache__"));
      edit("functions/a.py");
      edit("layer/shop/b.py");
      edit("layer/verification/c.py");
      assert.equal(await build(), 1);
      assert.deepEqual(
        ["A/a.py", "L/python/shop/b.py", "L/python/verification/c.py"].map((file) => readFileSync(join(built, file), "utf8")),
        ["x", "x", "x"],
      );
      assert.ok(!existsSync(join(built, "A/__pycache__")));
    });

    it("is built again for a new module, a requirement, or a module that pip may install", async () => {
      edit("functions/new.py");
      assert.equal(await build(), 2);
      edit("layer/requirements.txt", "./shop");
      assert.equal(await build(), 3);
      edit("layer/shop/b.py");
      assert.equal(await build(), 4);
    });
  });

  it("reuses the user's own build", async () => {
    await buildByHand();
    assert.equal(await build(), 1);
  });

  it("notices a file deleted after the user's own build", async () => {
    await buildByHand();
    rmSync(join(project, "functions/a.js"));
    assert.equal(await build(), 2);
  });

  it("builds once for two stacks that start together", async () => assert.deepEqual(await Promise.all([build(), build()]), [1, 1]));

  it("shows why a build failed, and keeps no older one", async () => {
    await build();
    writeFileSync(join(project, "broken"), "");
    await assert.rejects(build(), /sam build failed:[^]*esbuild failed/);
    assert.ok(!existsSync(join(project, ".aws-sam/build/template.yaml")));
  });

  it("explains a folder with no template", () => assert.throws(() => readProjectTemplate(folderWith()), /There is no template\.yaml/));
});
