import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { appOf, compiled, grantsOf } from "../support/apps";

const FACTORY = `import asyncio, sys, boto3, uvicorn, waitress
from apscheduler.schedulers.background import BackgroundScheduler
from flask import Flask
scheduler = BackgroundScheduler()
def sweep(): ...
def build(name):
    app = Flask(__name__)
    @app.get("/a")
    def a(): boto3.resource("dynamodb").Table(name).scan()
    return app
`;
const migrated = (code, file = "run.py") => compiled(appOf({ "requirements.txt": "flask\nboto3\n", [file]: `${FACTORY}${code}\n` }));
const GUARD = `if __name__ == "__main__":`;

/** Starts the app as a function does, and prints something about its `server`. */
function printed(folder: string, entry: string, expression: string): string {
  const script = `import sys\nsys.path.append(${JSON.stringify(folder)})
from lambda_runtime.start import start
server = start("${entry}", [])
print(${expression})`;
  return execFileSync("python3", ["-B", "-c", script], { cwd: join(__dirname, "../../runtime/python"), encoding: "utf8" });
}

describe("an app that Python's main block starts", () => {
  const HOLDER = `class Site:\n        def __init__(self): self.app = build("t")\n        def run(self): uvicorn.run(self.app)\n    `;
  const RETURNS = [
    ["an object's field", `${HOLDER}site = Site()\n    uvicorn.Server(uvicorn.Config(site.app)).run()`, "site.app\n    uvicorn"],
    ["the field of an object that starts the server", `${HOLDER}Site().run()`, "Site().app\n    Site().run()"],
    ["a local", `server = build("t")\n    waitress.serve(server)`, "server\n    waitress.serve"],
    ["the object that runs", `build("t").run()`, `build("t")\n    build`],
    [
      "an argument, before a finally",
      `name = "t"\n    try:\n        waitress.serve(build(name))\n    finally:\n        pass`,
      "build(name)\n    try:",
    ],
    ["an argument of uvicorn's settings", `uvicorn.Server(uvicorn.Config(build("t"))).run()`, `build("t")\n    uvicorn`],
    ["a field of those settings", `config = uvicorn.Config(app=build("t"))\n    uvicorn.Server(config).run()`, "config.app\n    uvicorn"],
    ["a field of uvicorn's server", `server = uvicorn.Server(uvicorn.Config(build("t")))\n    server.run()`, "server.config.app\n"],
    [
      "a field of gevent's server",
      `from gevent.pywsgi import WSGIServer\n    server = WSGIServer(("", 80), build("t"))\n    server.serve_forever()`,
      "server.application\n",
    ],
    ["a variable that a server was given", `app = build("t")\n    uvicorn.Server(uvicorn.Config(app)).run()`, "app\n    uvicorn"],
  ];
  for (const [name, body, returned] of RETURNS) {
    it(`is returned by main() on Lambda: ${name}`, async () => {
      const { text, functionFor } = await migrated(`def main():\n    ${body}\n${GUARD}\n    sys.exit(main())`, "shop/__main__.py");
      assert.deepEqual(grantsOf(functionFor("GET /a")), ["dynamodb:Scan t"]);
      assert.ok(text("shared/shop/__main__.py").includes(`    if lambda_runtime.on_lambda():\n        return ${returned}`));
      assert.match(text("functions/get-a/handler.py"), /app="shop\.__main__:main\(\)"/);
    });
  }

  const SCHEDULES = `app = build("t")\n%\n    scheduler.add_job(sweep, "interval", hours=1)\n    `;
  for (const [name, code] of [
    ["in main()", `${SCHEDULES.replace("%", "def main():")}app.run()\n${GUARD}\n    main()`],
    ["before a try", `${SCHEDULES.replace("%", GUARD)}try:\n        app.run()\n    finally:\n        scheduler.shutdown()`],
    ["before serve_forever", `${SCHEDULES.replace("%", GUARD)}make_server("", 80, app).serve_forever()`],
  ]) {
    it(`keeps a job that is scheduled ${name}`, async () => {
      const { report, text } = await migrated(code);
      assert.deepEqual(report.jobs[0]?.expressions, ["rate(1 hour)"]);
      assert.match(text("shared/run.py"), /on_lambda\(\)/);
    });
  }

  it("is the module's own when main() adds nothing, or makes another", async () => {
    for (const served of ["app", `build("t")`]) {
      const { text } = await migrated(`app = build("t")\ndef main():\n    ${served}.run()\n${GUARD}\n    main()`);
      assert.match(text("functions/get-a/handler.py"), /app="run:app"/);
      assert.match(text("functions/get-a/get_a.py"), /def a\(\)/);
    }
  });

  it("is kept in a variable when the block makes it inside the server's call", async () => {
    const made = `if lambda_runtime.on_lambda():\n    application = build(name)\n\n${GUARD}\n    waitress.serve(build(name))`;
    for (const code of [`name = "t"\n${GUARD}`, `${GUARD}\n    name = "t"`]) {
      const { text } = await migrated(`${code}\n    waitress.serve(build(name))`);
      assert.ok(text("shared/run.py").includes(made));
      assert.equal(text("shared/run.py").includes(" or lambda_runtime.on_lambda()"), code.startsWith(GUARD));
      assert.match(text("functions/get-a/handler.py"), /app="run:application"/);
    }
  });

  it("is read from the server's object when the block keeps only that", async () => {
    const { text } = await migrated(`${GUARD}\n    config = uvicorn.Config(build("t"))\n    uvicorn.Server(config).run()`);
    assert.ok(
      text("shared/run.py").includes(
        `config = uvicorn.Config(build("t"))\n\nif lambda_runtime.on_lambda():\n    application = config.app\n`,
      ),
    );
    assert.match(text("functions/get-a/handler.py"), /app="run:application"/);
  });

  describe("and that is set up there", () => {
    const APP = `app = build("t")\ndef load():\n    global word\n    word = "hi"\n@app.get("/b")\ndef b(): return word\n`;
    const inBlock = async (step: string) =>
      (await migrated(`${APP}${GUARD}\n    ${step}\n    app.run()`))
        .text("shared/run.py")
        .includes(`or lambda_runtime.on_lambda():\n    ${step}`);
    const inMain = async (step: string) =>
      (await migrated(`${APP}def main():\n    ${step}\n    app.run()\n${GUARD}\n    main()`))
        .text("functions/get-a/handler.py")
        .includes("run:main()");

    for (const step of [`app.config["WORD"] = "hi"`, `app.secret_key = sys.argv[0]`, `app.json.sort_keys = False`, "load()"])
      it(`keeps \`${step}\``, async () => assert.deepEqual([await inBlock(step), await inMain(step)], [true, true]));

    for (const step of ["app.debug = True", `app.config["DEBUG"] = True`, "port = 80"])
      it(`leaves \`${step}\` to the development server`, async () =>
        assert.deepEqual([await inBlock(step), await inMain(step)], [false, false]));

    it("keeps a variable that a view reads", async () => assert.ok(await inBlock(`word = "hi"`)));

    it("starts from a script that sets up another module's app", async () => {
      const { text } = await compiled(
        appOf({
          "requirements.txt": "flask\n",
          "app.py": `import flask\napp = flask.Flask(__name__)\n@app.get("/a")\ndef a(): return app.config["WORD"]\n`,
          "run.py": `from app import app\ndef main():\n    app.config["WORD"] = "hi"\n    app.run()\n${GUARD}\n    main()\n`,
        }),
      );
      assert.match(text("functions/get-a/handler.py"), /app="run:main\(\)"/);
    });

    it("keeps what the app's own server object sets before it starts", async () => {
      const site = `class Site:\n    def run(self):\n        app.config["WORD"] = "hi"\n        app.run()\n`;
      const { text } = await migrated(`${APP}${site}def main():\n    Site().run()\n${GUARD}\n    main()`);
      assert.match(text("shared/run.py"), /"hi"\n {8}if lambda_runtime.on_lambda\(\):\n {12}return app\n/);
    });
  });

  it("needs no variable that only its server reads", async () => {
    for (const body of [
      `port = os.environ["PORT"]\n    app.run(port=port)`,
      `scheduler.configure()\n    app.run(port=os.environ["PORT"])`,
    ]) {
      const { report } = await migrated(`import os\napp = build("t")\ndef main():\n    ${body}\n${GUARD}\n    main()`);
      assert.deepEqual(
        report.environment_variables.map(({ name, required }) => [name, required]),
        [["PORT", false]],
      );
    }
  });

  it("does not start a server that has no guard", async () => {
    assert.match(
      (await migrated(`app = build("t")\napp.run()`)).text("shared/run.py"),
      /if not lambda_runtime.on_lambda\(\):\n {4}app.run/,
    );
  });

  describe("from a script that only calls a package's main()", () => {
    const files = (script: string) => ({
      "requirements.txt": "flask\ngevent\n",
      [script]: `from shop.main import main\n${GUARD}\n    main()\n`,
      "shop/__init__.py": `import flask\nfrom .server import Server\napp = flask.Flask(__name__)\nserver = Server()\n`,
      "shop/web.py": `import flask\nweb = flask.Blueprint("web", __name__)\n@web.get("/a")\ndef a(): ...\n`,
      "shop/main.py": `
        import sys
        from . import app, server
        def main():
            from .web import web
            app.register_blueprint(web)
            server.init_app(app)
            sys.exit(0 if server.start() else 1)`,
      "shop/server.py": `
        from gevent.pywsgi import WSGIServer
        class Server:
            def init_app(self, application): self.app = application
            def _start_gevent(self):
                self.server = WSGIServer(("", 80), self.app)
                self.server.serve_forever()
            def start(self):
                self._start_gevent()
                return True`,
    });

    it("has the routes that main() adds, and stops before its own server object starts", async () => {
      const { routes, text } = await compiled(appOf(files("start.py")));
      assert.deepEqual(routes, ["GET /a"]);
      assert.match(text("shared/shop/main.py"), /on_lambda\(\):\n {8}return app\n {4}sys.exit/);
    });

    it("has another name for a script that the package hides", async () => {
      assert.match((await compiled(appOf(files("shop.py")))).text("functions/get-a/handler.py"), /app="shop_py:main\(\)"/);
    });
  });

  it("is loaded from a script that a package of the same name hides", () => {
    const folder = appOf({ "shop.py": "from shop import app", "shop/__init__.py": "async def app(scope, receive, send): ..." });
    assert.equal(printed(folder, "shop_py:app", "server.app.__module__"), "shop\n");
  });

  it("is found when a class makes it", async () => {
    const app = `import flask\nclass Server:\n    def __init__(self):\n        self.app = flask.Flask(__name__)\n        self.app.get("/a")(str)\n`;
    const { routes } = await compiled(appOf({ "server.py": app, "serve.py": "from server import Server\napp = Server().app\n" }));
    assert.deepEqual(routes, ["GET /a"]);
  });

  for (const [how, code, entry] of [
    ["main() is async", "async def main():\n    app.loop = asyncio.get_running_loop()\n    return app", "main()"],
    ["its import needs a loop", "app.loop = asyncio.get_running_loop()", "app"],
  ]) {
    it(`is made on the loop that serves it when ${how}`, () => {
      const app = `import asyncio\nasync def app(scope, receive, send): ...\n${code}\n`;
      assert.equal(printed(appOf({ "run.py": app }), `run:${entry}`, "server.app.loop is server.loop"), "True\n");
    });
  }
});
