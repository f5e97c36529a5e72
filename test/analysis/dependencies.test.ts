import assert from "node:assert/strict";
import { join } from "node:path";
import { nearestRuntime } from "../../src/blueprint/runtimes";
import { appOf, compiled, expressApp } from "../support/apps";

const SERVER = `const app = require("express")(); app.set("view engine", "ejs"); app.listen(1);`;
const DEPENDENCIES = { ejs: "^3.0.0", unused: "^1.0.0" };
const FLASK = "import flask, jwt\napp = flask.Flask(__name__)\n";

describe("dependencies", () => {
  it("takes from a second list what the app imports and the first lacks", async () => {
    const { text } = await compiled(
      appOf({
        "app.py": `${FLASK}import arrow, tabulate\n`,
        "requirements.txt": "flask\nPyJWT\narrow",
        "pyproject.toml": `[project]\ndependencies = ["flask", "tabulate>=0.9", "stale"]`,
      }),
    );
    assert.deepEqual(text("shared/requirements.txt").match(/^(arrow|tabulate.*|stale)$/gm), ["arrow", "tabulate>=0.9"]);
  });

  it("bounds what an old Flask brings along, and runs it on the oldest Python with the names that it needs", async () => {
    const { text, files, blueprint, blockers } = await compiled(
      appOf({ "app.py": FLASK, "requirements.txt": "Flask==1.0.2\nPyJWT\nclick==6.7\n" }),
    );
    assert.deepEqual(text("shared/constraints.txt").trim().split("\n").slice(1), [
      "click==6.7",
      "itsdangerous<2",
      "jinja2<3",
      "markupsafe<2.1",
      "werkzeug<1",
    ]);
    assert.deepEqual([blueprint.lambda_functions[0].runtime, blockers], ["python3.11", []]);
    assert.ok(files.has("shared/lambda_runtime/old_packages.py"));
    const ranged = await compiled(appOf({ "app.py": FLASK, "requirements.txt": "flask>=0.10,<2\nPyJWT\n" }));
    assert.match(ranged.text("shared/constraints.txt"), /^markupsafe<2.1$/m);
    const current = await compiled(appOf({ "app.py": FLASK, "requirements.txt": "Flask==3.1.0\nPyJWT\n" }));
    assert.ok(!current.files.has("shared/lambda_runtime/old_packages.py"));
  });

  it("takes the Python that has wheels for the app's pins, and raises a pin that has none", async () => {
    const pinned = async (line) => {
      const { text, blueprint } = await compiled(appOf({ "app.py": `${FLASK}import yaml`, "requirements.txt": `flask\nPyJWT\n${line}\n` }));
      return [blueprint.lambda_functions[0].runtime, text("shared/requirements.txt").match(/PyYAML.*/)![0]];
    };
    assert.deepEqual(await pinned("PyYAML==6.0.1"), ["python3.12", "PyYAML==6.0.1"]);
    assert.deepEqual(await pinned("PyYAML==6.0"), ["python3.11", "PyYAML==6.0"]);
    assert.deepEqual(await pinned("PyYAML==5.4.1"), ["python3.11", "PyYAML==6.0"]);
  });

  it("ships pino-pretty when the app names it as a transport, though it is a development package", async () => {
    const manifest = { dependencies: { express: "5", pino: "9" }, devDependencies: { "pino-pretty": "13", nodemon: "3" } };
    const server = `require("pino")({ transport: { target: "pino-pretty" } }); require("express")().listen(1);`;
    const { text } = await compiled(appOf({ "package.json": JSON.stringify(manifest), "server.js": server }));
    assert.deepEqual(JSON.parse(text("layers/packages/package.json")).dependencies, { pino: "9", "pino-pretty": "13" });
  });

  it("gives a layer the app's own copy of a likely peer when no lock names the peers, and bcrypt with its binary", async () => {
    const server = `require("joi"); require("fs"); require("bcrypt"); require("express-validation"); ${SERVER}`;
    const { text } = await compiled(
      expressApp({ "server.js": server }, { joi: "10.6.0", fs: "0.0.1-security", bcrypt: "^3.0.6", "express-validation": "1.0.2" }),
    );
    assert.deepEqual(JSON.parse(text("layers/packages/package.json")).dependencies, {
      bcrypt: "6.0.0",
      express: "^5.1.0",
      "express-validation": "1.0.2",
      joi: "10.6.0",
    });
  });

  it("packages the names of dotenv-safe's example file without its values, and requires each", async () => {
    const { text, report } = await compiled(
      expressApp(
        { "server.js": `require("dotenv-safe").config(); ${SERVER}`, ".env.example": "# Local\nTOKEN=hunter2\nAWS_REGION=x\n" },
        { "dotenv-safe": "9" },
      ),
    );
    assert.equal(text("shared/.env.example"), "TOKEN=\n");
    assert.equal(report.environment_variables.find(({ name }) => name === "TOKEN")!.required, true);
  });

  it("requires a secret that has a written default, but not one that is built from other secrets", async () => {
    const code = `import os\npassword = os.getenv("DB_PASSWORD", "dev")\nurl = os.getenv("DB_URL", f"postgresql://app:{password}@db")\n`;
    const { report } = await compiled(appOf({ "app.py": FLASK + code, "requirements.txt": "flask\nPyJWT" }));
    assert.deepEqual(
      report.environment_variables.map(({ name, required }) => [name, required]),
      [
        ["DB_PASSWORD", true],
        ["DB_URL", false],
      ],
    );
  });

  it("pins each version of a package that an old lock holds twice, newest first", async () => {
    const ejs = { version: "3.1.9", requires: { jake: "1", async: "2" }, dependencies: { async: { version: "2.0.0" } } };
    const lock = JSON.stringify({ lockfileVersion: 1, dependencies: { ejs, jake: { version: "1.0.0" }, async: { version: "3.0.0" } } });
    const { text } = await compiled(expressApp({ "server.js": SERVER, "package-lock.json": lock }, DEPENDENCIES));
    const { overrides } = JSON.parse(text("layers/packages/package.json"));
    assert.equal(JSON.stringify(overrides), `{"async@3.0.0":"3.0.0","async@2.0.0":"2.0.0","jake":"1.0.0"}`);
  });

  it("puts a package whose files the app serves in the layer, and leads the path there", async () => {
    const server = `${SERVER}\napp.use(require("express").static(require("path").join(__dirname, "node_modules", "axios")));`;
    const { text } = await compiled(expressApp({ "server.js": server }, { axios: "1.0.0" }));
    assert.deepEqual(JSON.parse(text("layers/packages/package.json")).dependencies, { axios: "1.0.0" });
    assert.match(text("shared/server.js"), /lambda.packagePath\("node_modules"\), "axios"/);
  });

  const NODE_LOCKS = {
    "package-lock.json": JSON.stringify({
      packages: { "node_modules/express": { version: "5.1.7" }, "node_modules/ejs": { version: "3.1.9" } },
    }),
    "yarn.lock": `ejs@^3.0.0:\n  version "3.1.9"\n\n"express@npm:^5.0.0, express@npm:^5.1.0":\n  version: 5.1.7\n`,
    "pnpm-lock.yaml": `importers:\n  .:\n    dependencies:\n      ejs: {version: 3.1.9}\n      express: {version: 5.1.7(peer@1)}\npackages:\n  x: {}\n`,
  };
  for (const [name, lock] of Object.entries(NODE_LOCKS)) {
    it(`lists what is used at the versions in ${name}`, async () => {
      const { text } = await compiled(expressApp({ "server.js": SERVER, [name]: lock }, DEPENDENCIES));
      const { esbuild, aws4fetch, ...own } = JSON.parse(text("package.json")).dependencies;
      assert.deepEqual(own, { ejs: "3.1.9", express: "5.1.7" });
      assert.deepEqual(JSON.parse(text("layers/packages/package.json")).dependencies, { ejs: "3.1.9" });
    });
  }

  it("leaves out a backport that would hide the standard library, and keeps pydantic 1 for code that needs it", async () => {
    const app = `import fastapi, uuid\nfrom pydantic import BaseSettings\napp = fastapi.FastAPI()\n`;
    const { text } = await compiled(appOf({ "requirements.txt": "fastapi\nuuid==1.30\n", "app.py": app }));
    assert.equal(text("shared/requirements.txt"), "-c constraints.txt\nfastapi\n");
    assert.match(text("shared/constraints.txt"), /^pydantic<2$/m);
  });

  it("reads a workspace's lock, and pins what dependencies bring along", async () => {
    const packages = { "node_modules/express": { version: "5.1.7", dependencies: { qs: "^6" } }, "node_modules/qs": { version: "6.1.0" } };
    const root = appOf({ "package.json": `{"workspaces": ["api"]}`, "package-lock.json": JSON.stringify({ packages }) });
    const app = appOf(
      { "package.json": `{"dependencies": {"express": "5"}}`, "server.js": `require("express")().listen(1);` },
      join(root, "api"),
    );
    const { dependencies, overrides } = JSON.parse((await compiled(app)).text("package.json"));
    assert.deepEqual([dependencies.express, overrides], ["5.1.7", { qs: "6.1.0" }]);
  });

  it("keeps a plug-in and its host in the same layer", async () => {
    const server = `require("express-session"); require("connect-redis"); require("express")().listen(1);`;
    const { text } = await compiled(expressApp({ "server.js": server }, { "express-session": "1", "connect-redis": "1" }));
    assert.deepEqual(Object.keys(JSON.parse(text("layers/packages/package.json")).dependencies), ["connect-redis", "express-session"]);
  });

  const LOCK = `[[package]]\nname = "flask"\nversion = "3.1.0"\n[[package]]\nname = "pyjwt"\nversion = "2.9.0"\n`;
  const PYTHON_PROJECTS = {
    "requirements.txt": {
      "requirements.txt": "\uFEFF-r base.txt\r\nPyJWT==2.9.0  # tokens\r\ngunicorn\r\npandas\r\n",
      "base.txt": "flask==3.1.0 \\\n --hash=sha256:0\n",
    },
    uv: { "pyproject.toml": `[project]\ndependencies = ["flask>=3", "PyJWT", "pandas"]`, "uv.lock": LOCK },
    Poetry: {
      "pyproject.toml": `[tool.poetry.dependencies]\npython = "^3.12"\nflask = "^3"\nPyJWT = "*"\npandas = "*"`,
      "poetry.lock": LOCK,
    },
    Pipenv: {
      Pipfile: `[packages]\nflask = "*"\nPyJWT = "*"`,
      "Pipfile.lock": `{"default": {"flask": {"version": "==3.1.0"}, "pyjwt": {"version": "==2.9.0"}}}`,
    },
    "a stale list beside the real one": {
      "requirements.txt": "flask\n",
      "pyproject.toml": `[project]\ndependencies = ["flask", "PyJWT"]`,
      "uv.lock": LOCK,
    },
  };
  for (const [name, files] of Object.entries(PYTHON_PROJECTS)) {
    it(`lists what is used from ${name}`, async () => {
      const { text } = await compiled(appOf({ "app.py": FLASK, ...files }));
      assert.equal(text("shared/requirements.txt").replace("-c constraints.txt\n", ""), "flask==3.1.0\nPyJWT==2.9.0\n");
    });
  }

  it("keeps what an unfamiliar package may load, and swaps psycopg2 for its wheels", async () => {
    const { text } = await compiled(
      appOf({ "app.py": `import rare\n${FLASK}`, "requirements.txt": "flask\nrare\nhelper\npsycopg2==2.8\npytest\nPyJWT" }),
    );
    assert.equal(text("shared/requirements.txt"), "flask\nhelper\npsycopg2-binary>=2.9.10,<3\nPyJWT\nrare\n");
  });

  it("chooses Python 3.14 for signatures that only it can load", async () => {
    const runtimeFor = async (annotation) => {
      const code = `${FLASK}import typing\nif typing.TYPE_CHECKING:\n    from decimal import Decimal\nclass Cart:\n    def add(self, price: ${annotation}): ...\n`;
      const { blueprint } = await compiled(appOf({ "app.py": code, "requirements.txt": "flask\nPyJWT" }));
      return blueprint.lambda_functions[0]!.runtime;
    };
    assert.equal(await runtimeFor("Decimal | None"), "python3.14");
    assert.equal(await runtimeFor('"Decimal"'), await runtimeFor("int"));
    assert.notEqual(await runtimeFor("int"), "python3.14");
  });

  it("chooses the supported runtime nearest the app's own", () => {
    assert.deepEqual(
      ["18", "22.x", ">=20", "26", undefined].map((wanted) => nearestRuntime(false, wanted)),
      ["nodejs22.x", "nodejs22.x", "nodejs24.x", "nodejs24.x", "nodejs24.x"],
    );
    assert.deepEqual(
      ["3.8", ">=3.9", "~=3.13.1", ">=3.14,<4.0"].map((wanted) => nearestRuntime(true, wanted)),
      ["python3.11", "python3.12", "python3.13", "python3.14"],
    );
  });
});
