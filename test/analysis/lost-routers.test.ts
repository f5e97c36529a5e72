import assert from "node:assert/strict";
import { appOf, compiled, expressApp, grantsOf } from "../support/apps";

const python = (files: Record<string, string>) => appOf({ "requirements.txt": "flask\nfastapi\nmystery", ...files });

const APPS: Record<string, () => string> = {
  "Express, from a module whose name is not known": () =>
    expressApp({
      "index.js": `const app = require("express")();\nfor (const name of JSON.parse(process.env.PARTS)) app.use(require(name));\napp.listen(1);`,
      "parts/a.js": `module.exports = require("express").Router().get("/a", (req, res) => res.end());`,
    }),
  "Flask, from a module whose name is not known": () =>
    python({
      "app.py": `import flask, importlib, mystery\napp = flask.Flask(__name__)\napp.register_blueprint(importlib.import_module(mystery.name()).bp)`,
      "parts.py": `import flask\nbp = flask.Blueprint("a", __name__)\n@bp.get("/a")\ndef a(): return ""`,
    }),
  "flask-openapi3, from a module whose name is not known": () =>
    python({
      "app.py": `import flask_openapi3, importlib, mystery\napp = flask_openapi3.OpenAPI(__name__)\napp.register_api(importlib.import_module(mystery.name()).books)`,
      "parts.py": `from flask_openapi3 import APIBlueprint\nbooks = APIBlueprint("a", __name__)\n@books.get("/a")\ndef a(): return ""`,
    }),
  "FastAPI, through a package": () =>
    python({
      "app.py": `import fastapi, mystery\napp, router = fastapi.FastAPI(), fastapi.APIRouter()\n@router.get("/a")\ndef a(): return ""\nmystery.mount(app, router)`,
    }),
};

describe("a router whose mounting is lost", () => {
  for (const [name, write] of Object.entries(APPS))
    it(`is listed in ${name}`, async () => {
      const { entry_points, unlisted_routes } = (await compiled(write())).report;
      assert.deepEqual(
        [...entry_points, ...unlisted_routes].map(({ method }) => method),
        ["GET"],
      );
    });
});

describe("a route that changes its request's URL", () => {
  it("loads the other handlers", async () => {
    const { functionFor } = await compiled(
      expressApp({
        "index.js": `const app = require("express")();
app.get("/old", (req, res, next) => { req.url = "/new"; next(); });\napp.get("/new", (req, res) => res.end()).listen(1);`,
      }),
    );
    assert.deepEqual([functionFor("GET /old").form, functionFor("GET /new").form], ["wrapped", "sliced"]);
  });
});

describe("routes that a loop finds among marked methods", () => {
  it("each have their own path, also when the order of the loop is not known", async () => {
    const { routes } = await compiled(
      python({
        "app.py": `
          import flask, inspect
          app = flask.Flask(__name__)
          def route(path):
              def mark(view):
                  view.path = path
                  return view
              return mark
          class Views:
              @route("/a")
              def a(self): pass
              @route("/b")
              def b(self): pass
              def helper(self): pass
          for name, view in sorted(inspect.getmembers(Views(), inspect.ismethod), key=id):
              if hasattr(view, "path"):
                  path = view.path
                  app.add_url_rule(path, name, view)`,
      }),
    );
    assert.deepEqual(routes, ["GET /a", "GET /b"]);
  });
});

describe("a route that looks at the other handlers", () => {
  it("loads them all", async () => {
    const { functionFor, report } = await compiled(
      python({
        "app.py": `
          import flask
          app = flask.Flask(__name__)
          @app.get("/a")
          def a(): return flask.request.environ["PATH_INFO"]
          @app.get("/help")
          def describe(): return [view.__doc__ for view in app.view_functions.values()]
          def middleware(environ, start): return environ["PATH_INFO"]`,
      }),
    );
    assert.deepEqual([functionFor("GET /a").form, functionFor("GET /help").form], ["sliced", "wrapped"]);
    assert.deepEqual(report.environment_variables, []);
  });

  it("has their permissions when it sends them requests", async () => {
    const { functionFor } = await compiled(
      python({
        "app.py": `
          import boto3, flask
          app = flask.Flask(__name__)
          @app.get("/a")
          def a(): return boto3.client("dynamodb").scan(TableName="a")
          @app.post("/batch")
          def batch(): return [app.test_client().get(path).json for path in flask.request.json]`,
      }),
    );
    assert.deepEqual(grantsOf(functionFor("POST /batch")), ["dynamodb:Scan a"]);
  });
});

describe("a Starlette app inside FastAPI", () => {
  it("has its routes listed", async () => {
    const { routes } = await compiled(
      python({
        "app.py": `
          from fastapi import FastAPI
          from starlette.applications import Starlette
          from starlette.routing import Mount, Route
          def view(request): pass
          app = FastAPI()
          app.mount("/old", Starlette(routes=[Route("/a", view), Mount("/b", routes=[Route("/c", view, methods=["POST"])])]))`,
      }),
    );
    assert.deepEqual(routes, ["GET /old/a", "POST /old/b/c"]);
  });
});
