import assert from "node:assert/strict";
import { appOf, compiled, expressApp } from "../support/apps";

const ROUTER = `from fastapi import APIRouter\nrouter = APIRouter()\n@router.get("/a")\ndef a(): ...\n`;
const main = (importing) => `import logging\nfrom fastapi import FastAPI\n${importing}\napp = FastAPI()\napp.include_router(router)\n`;
const SERVER = `require("express")().get("/a", (req, res) => res.end()).listen(1);\n`;

describe("the layout of an app", () => {
  const ROOTS = {
    "inside a package": ["from routers.a import router", { "src/app/__init__.py": "" }, "/opt/python/src/app"],
    "above a package": ["from app.routers.a import router", { "src/app/__init__.py": "", "src/app/logging.py": "" }, "/opt/python/src"],
    "above a package with no __init__.py": ["from app.routers.a import router", {}, "/opt/python/src"],
    "above a package that imports relatively": ["from . routers.a import router", {}, "/opt/python/src"],
    "above a src folder that is a package": ["from src.app.routers.a import router", {}, undefined],
  };
  for (const [name, [importing, others, path]] of Object.entries(ROOTS)) {
    it(`starts Python ${name}`, async () => {
      const files = { "requirements.txt": "fastapi\n", "src/app/main.py": main(importing), "src/app/routers/a.py": ROUTER, ...others };
      const { routes, text } = await compiled(appOf(files));
      assert.deepEqual(routes, ["GET /a"]);
      assert.equal(text("template.yaml").match(/PYTHONPATH: (.*)/)?.[1], path && `${path}:/opt/python`);
    });
  }

  it("asks for the folder above a package that was passed by itself", async () => {
    for (const importing of ["from .a import router", "from demo.a import router"]) {
      const folder = appOf({ "requirements.txt": "fastapi\n", "__init__.py": "", "main.py": main(importing), "a.py": ROUTER });
      await assert.rejects(compiled(folder), /main\.py:3: This import needs demo to be a package\.\nPass the folder above it/);
    }
  });

  it("names no generated module as the app names one of its own", async () => {
    const { files, text } = await compiled(
      appOf({
        "requirements.txt": "fastapi\n",
        "main.py": main("import handler\nfrom get_a import router"),
        "get_a.py": ROUTER,
        "handler.py": "",
      }),
    );
    const own = [...files.keys()].filter((path) => path.startsWith("functions/get-a/"));
    assert.deepEqual(own.sort(), ["functions/get-a/function_handler.py", "functions/get-a/get_a_endpoint.py"]);
    assert.deepEqual(text("template.yaml").match(/(?<= Handler: ).*/g), ["function_handler.handler", "openapi/function_handler.handler"]);
  });

  it("reads requirements from another folder when the usual places have none", async () => {
    const { text, blockers } = await compiled(
      appOf({ "deploy/requirements.txt": "fastapi==0.115.0\n", "main.py": main("from a import router"), "a.py": ROUTER }),
    );
    assert.deepEqual([text("shared/requirements.txt"), blockers], ["fastapi==0.115.0\n", []]);
  });

  it("does not read a front end that shares the server's folder", async () => {
    const files = { "src/server.js": SERVER, "src/index.js": `import "react-dom";\nimport "./App";`, "src/App.js": "const = ;" };
    assert.deepEqual((await compiled(expressApp(files))).routes, ["GET /a"]);
  });

  it("takes the project inside a folder that also has loose code", async () => {
    const files = { "notes/try.js": SERVER.replace("/a", "/b"), "api/package.json": `{"dependencies":{}}`, "api/server.js": SERVER };
    assert.deepEqual((await compiled(appOf(files))).routes, ["GET /a"]);
  });

  it("is blocked when a package loads handlers from a folder, but not when it only reads them", async () => {
    const files = (call) => ({
      "server.js": `const app = require("express")();\n${call};\napp.get("/health", (req, res) => res.end()).listen(1);`,
      "routes/a.js": `module.exports = (app) => app.get("/a", (req, res) => res.end());`,
    });
    const blockersOf = async (call) => (await compiled(expressApp(files(call), { consign: "0", "swagger-jsdoc": "6" }))).blockers;
    assert.deepEqual(await blockersOf(`require("consign")().include("routes").into(app)`), ["unknown-routes server.js:2"]);
    assert.deepEqual(await blockersOf(`require("swagger-jsdoc")({ apis: ["./routes"] })`), []);
  });

  it("takes an empty setting for no folder", async () => {
    const server = `require("tracer").init({ key: process.env.KEY ?? "" });\nrequire("express")().get("/", (req, res) => res.end()).listen(1);`;
    const files = { "src/server.js": server, "src/unused.js": "exports.a = (req, res) => res.end();" };
    assert.deepEqual((await compiled(expressApp(files, { tracer: "1" }))).blockers, []);
  });

  it("is blocked when it has controllers and no route was found", async () => {
    const files = { "server.ts": `import express from "express";\nexpress().use(express.static("public")).listen(1);` };
    assert.deepEqual((await compiled(expressApp(files))).blockers, []);
    const controller = `export class Users {\n  @httpGet("/")\n  list() {}\n}`;
    assert.deepEqual((await compiled(expressApp({ ...files, "users.ts": controller }))).blockers, ["unknown-routes users.ts:2"]);
  });
});

describe("a factory that leaves the making to another", () => {
  it("is the entry", async () => {
    const { routes } = await compiled(
      appOf({
        "requirements.txt": "flask\n",
        "shop/factory.py": `from flask import Flask\ndef create_app(parts=()):\n    app = Flask(__name__)\n    app.get("/health")(lambda: "")\n    for part in parts:\n        app.register_blueprint(part)\n    return app\n`,
        "shop/__init__.py": `from flask import Blueprint\nfrom shop import factory\nitems = Blueprint("items", __name__)\nimport mystery\nmystery.wrap(items)\n@items.get("/items")\ndef index(): return ""\ndef create_app():\n    return factory.create_app([items])\n`,
      }),
    );
    assert.deepEqual(routes, ["GET /health", "GET /items"]);
  });
});

describe("an app beside many scripts", () => {
  it("is found", async () => {
    const script = `import asyncio\nif __name__ == "__main__":\n    asyncio.run(asyncio.sleep(0))`;
    const scripts = Object.fromEntries(Array.from({ length: 15 }, (_, index) => [`backfill_${index}.py`, script]));
    const main = `import fastapi\napp = fastapi.FastAPI()\n@app.get("/a")\ndef a(): ...`;
    assert.deepEqual((await compiled(appOf({ "requirements.txt": "fastapi", "api/main.py": main, ...scripts }))).routes, ["GET /a"]);
  });
});

describe("a package with a list of requirements of its own", () => {
  it("is part of the app around it", async () => {
    const main = `import fastapi\nfrom . import names\napp = fastapi.FastAPI()\n@app.get(names.PATH)\ndef a(): ...`;
    const files = { "app/__init__.py": "", "app/main.py": main, "app/names.py": "PATH = '/a'", "app/requirements.txt": "fastapi" };
    assert.deepEqual((await compiled(appOf({ "requirements.txt": "fastapi", ...files }))).routes, ["GET /a"]);
  });
});

describe("an app that is easy to miss", () => {
  it("is found above the package that has its requirements", async () => {
    const files = {
      "app/__init__.py": "",
      "app/requirements.txt": "fastapi",
      "app/routes.py": `import fastapi\nrouter = fastapi.APIRouter()\n@router.get("/a")\ndef a(): ...`,
    };
    const main = "import fastapi\nfrom app.routes import router\napp = fastapi.FastAPI()\napp.include_router(router)";
    assert.deepEqual((await compiled(appOf({ "main.py": main, ...files }))).routes, ["GET /a"]);
  });

  it("is found when it listens on an event of a package", async () => {
    const { routes, text } = await compiled(
      appOf({
        "package.json": JSON.stringify({ scripts: { start: "node index.js" }, dependencies: { express: "5", pg: "8" } }),
        "index.js": `const app = require("express")().get("/a", (req, res) => res.end());\nnew (require("pg").Pool)().once("acquire", () => app.listen(1));`,
      }),
    );
    assert.deepEqual(routes, ["GET /a"]);
    assert.match(text("functions/get-a/handler.js"), /app: \(\) => require\("..\/..\/shared\/index"\),/);
  });

  it("has the routes of a namespace class of its own", async () => {
    const main = `
      import flask, flask_restx
      from flask_restx.namespace import Namespace
      class Own(Namespace): ...
      class Users(flask_restx.Resource):
          def get(self): ...
      users, app = Own("users"), flask.Flask(__name__)
      users.add_resource(Users, "/all")
      flask_restx.Api(app).add_namespace(users)`;
    assert.deepEqual((await compiled(appOf({ "requirements.txt": "flask-restx", "app.py": main }))).routes, ["GET /users/all"]);
  });
});

describe("Python code that .gitignore names", () => {
  const migrated = (code: string) =>
    compiled(
      appOf({
        ".gitignore": "lib/\nlocal.py\n*.log\n",
        "requirements.txt": "flask",
        "app.py": `import flask, os\n${code}\napp = flask.Flask(__name__)\n@app.get("/")\ndef index(): ...\n`,
        "lib/__init__.py": "",
        "lib/text.py": "",
        "lib/old.log": "",
        "local.py": "KEY = 1",
      }),
    );

  it("is packaged when it only shares its name with build output", async () => {
    const { files, blockers } = await migrated("from lib import text");
    assert.deepEqual(blockers, []);
    assert.deepEqual([files.has("shared/lib/text.py"), files.has("shared/lib/old.log")], [true, false]);
  });

  it("is a blocker when the app cannot do without it", async () =>
    assert.deepEqual((await migrated("from local import KEY")).blockers, ["undeclared-dependency app.py:2"]));

  for (const code of [`if os.path.exists("local.py"): import local`, "try: import local\nexcept ImportError: pass"])
    it(`is left out with no blocker: ${code.split(" ")[0]}`, async () => {
      const { files, blockers } = await migrated(code);
      assert.deepEqual([blockers, files.has("shared/local.py")], [[], false]);
    });
});

describe("a Python package named env", () => {
  it("is a blocker, since sam build would leave it out", async () => {
    const app = `import flask, config.env.live, config.envoy\napp = flask.Flask(__name__)\n@app.get("/")\ndef index(): ...\n`;
    const { blockers } = await compiled(
      appOf({ "requirements.txt": "flask", "app.py": app, "config/env/live.py": "", "config/envoy.py": "" }),
    );
    assert.deepEqual(blockers, ["undeclared-dependency config/env/live.py:1"]);
  });
});
