import assert from "node:assert/strict";
import { appOf, compiled, expressApp } from "../support/apps";
import { analysed } from "../support/python-apps";

describe("slicing", () => {
  const inFactory = (steps: string) =>
    compiled(
      expressApp({
        "store.mjs": "export class Store {}",
        "server.mjs": `import express from "express";\nimport { Store } from "./store.mjs";
async function start(store) { express().get("/a", ${steps}).listen(1); }\nstart(new Store());`,
      }),
    );

  it("imports no type into JavaScript", async () => {
    const { text } = await inFactory("(req, res) => res.json(store)");
    assert.doesNotMatch(text("functions/get-a/get-a.mjs"), /import type/);
  });

  it("leaves in place a route whose middleware start-up awaits", async () => {
    const { functionFor } = await inFactory("await Promise.resolve(express.json()), (req, res) => res.end()");
    assert.match(functionFor("GET /a").form_reason!, /awaits one of its steps/);
  });

  it("moves a route that has two block comments above it", async () => {
    const routes = `const app = require("express")();\n/** Old. */\n/** Says a. */\napp.get("/a", (req, res) => res.end());\napp.listen(1);`;
    const { text } = await compiled(expressApp({ "server.js": routes }));
    assert.match(text("functions/get-a/get-a.js"), /Old\. \*\/\n\/\*\* Says a/);
  });

  it("leaves in its controller a factory's handler that another route uses as middleware", async () => {
    const { text } = await compiled(
      expressApp({
        "server.js": `
          const { save, saveNote, drop } = require("./controller");
          const app = require("express")();
          app.put("/a", save);
          app.put("/b", save, saveNote);
          app.delete("/a", drop);
          app.listen(1);`,
        "factory.js": `exports.write = (name) => (req, res, next) => (req.query.more ? next() : res.send(name));`,
        "controller.js": `
          const { write } = require("./factory");
          exports.save = write("a");
          exports.saveNote = write("b");
          exports.drop = write("c");`,
      }),
    );
    assert.match(text("shared/controller.js"), /save = write\("a"\);\n.*endpoint\("put-b"\);\n.*endpoint\("delete-a"\)/);
  });

  it("moves statements that share a line", async () => {
    const app = `import flask\nimport json; codec = json.JSONEncoder(); kept = 1\napp = flask.Flask(str(kept))\n@app.get("/a")\ndef a():\n    return codec.encode(1)\n`;
    const { text } = await compiled(appOf({ "requirements.txt": "flask", "app.py": app }));
    assert.match(text("shared/app.py"), /^kept = 1$/m);
  });

  it("leaves on a stand-in the marks and the docstring that the app reads from its views", async () => {
    const { text } = await compiled(
      appOf({
        "requirements.txt": "flask",
        "app.py": `
            import flask
            app = flask.Flask(__name__)

            def public(view):
                view.is_public = True
                return view

            @app.before_request
            def check():
                view = app.view_functions[flask.request.endpoint]
                return None if hasattr(view, "is_public") else view.__doc__

            @app.get("/a")
            @public
            def a():
                """Says a."""
                return "a"`,
      }),
    );
    assert.match(text("shared/app.py"), /@public\n@lambda_runtime.endpoint\("get-a"\)\ndef a\(\):\n {4}"""Says a."""\n$/);
  });

  it("moves a controller's handler with its comment and its own helper, and keeps a model's registration", async () => {
    const { text } = await compiled(
      expressApp(
        {
          "server.js": `const c = require("./controller");\nrequire("express")().get("/a", c.a).get("/b", c.b).listen(1);`,
          "model.js": `module.exports = require("mongoose").model("Cat", {});`,
          "pure.js": `exports.double = (n) => n * 2;`,
          "controller.js": `
            const Cat = require("./model");
            const { double } = require("./pure");

            const LIMIT = 10; // For one page.

            // Lists the cats.
            exports.a = async (req, res) => res.json(await Cat.find().limit(LIMIT));

            exports.b = (req, res) => res.json(double(2));`,
        },
        { mongoose: "8" },
      ),
    );
    assert.equal(
      text("functions/get-a/get-a.js"),
      `// GET /a. Its URL rule is in shared/server.js.
const Cat = require("../../shared/model");

const LIMIT = 10; // For one page.

// Lists the cats.
module.exports = async (req, res) => res.json(await Cat.find().limit(LIMIT));
`,
    );
    assert.equal(
      text("shared/controller.js"),
      `require("./model"); // For what it registers.
const lambda = require("./lambda-runtime");

exports.a = lambda.endpoint("get-a");

exports.b = lambda.endpoint("get-b");
`,
    );
  });

  it("leaves a handler in place when it uses a variable that is assigned later", async () => {
    const { text, functionFor } = await compiled(
      expressApp({
        "server.js": `let db;\nconst app = require("express")();\napp.get("/", (q, r) => r.json(db));\ndb = 1;\napp.listen(1);`,
      }),
    );
    assert.match(text("shared/server.js"), /app\.get\("\/", lambda\.gate\("get-root"\), \(q, r\) => r\.json\(db\)\)/);
    assert.match(functionFor("GET /").form_reason, /`db`, which is assigned more than once/);
  });

  it("leaves a handler that several routes share where it is, and says so", async () => {
    const server = `const express = require("express"); const crud = (name) => express.Router().get("/", (q, r) => r.json(name));
      express().use("/a", crud("a")).use("/b", crud("b")).listen(1);`;
    assert.match((await compiled(expressApp({ "server.js": server }))).functionFor("GET /a").form_reason, /stays in shared code/);
  });

  it("waits for work after the answer, in timers and in listeners", async () => {
    const server = `const events = new (require("events"))(); const save = async () => {};
      events.on("seen", async () => save());
      require("express")().get("/", async (req, res) => { res.end(); await save(); setTimeout(save, 5); events.emit("seen"); }).listen(1);`;
    const { text } = await compiled(expressApp({ "server.js": server }));
    assert.match(text("functions/get-root/get-root.js"), /await lambda\.background\(save\(\)\); setTimeout\(lambda\.later\(save\), 5\)/);
    assert.match(text("shared/server.js"), /events\.on\("seen", lambda\.background\(lambda\.queued.*async/);
  });

  it("waits at start-up for a connection that the app does not wait for", async () => {
    const server = `const db = new (require("mongodb").MongoClient)(process.env.DB_URL); async function open() { await db.connect(); }
      require("express")().listen(1); open().catch(console.error);`;
    const { text } = await compiled(expressApp({ "server.js": server }, { mongodb: "6" }));
    assert.match(text("shared/server.js"), /lambda\.background\(open\(\)\.catch\(console\.error\)\)/);
  });

  it("moves a method whose name is a reserved word, and a view with a future import", async () => {
    const files = {
      "c.js": `module.exports = { async delete(req, res) { res.end(); } };`,
      "server.js": `require("express")().delete("/", require("./c").delete).listen(1);`,
    };
    assert.match((await compiled(expressApp(files))).text("functions/delete-root/delete-root.js"), /= async function \(req, res\) \{/);
    const app = `from __future__ import annotations\nimport flask\napp = flask.Flask("a")\n@app.get("/")\ndef a() -> str: return ""\n`;
    const { text } = await compiled(appOf({ "requirements.txt": "flask", "app.py": app }));
    assert.match(text("functions/get-root/get_root.py"), /^# .*\nfrom __future__ import annotations\n/);
  });

  it("sends a variant that lands on a wildcard route to its owner before any middleware", async () => {
    const server = `const ok = (q, r) => r.end(); require("express")().get("/users", ok).get("/*rest", (q, r) => r.end()).listen(1);`;
    assert.match(
      (await compiled(expressApp({ "server.js": server }))).text("functions/get-by-rest/handler.js"),
      /forwards: \["get-users"\]/,
    );
  });

  it("states the types and entities that TypeORM would get from tsc and the disk", async () => {
    const { text } = await compiled(
      expressApp(
        {
          "tsconfig.json": `{"compilerOptions": {"emitDecoratorMetadata": true}}`,
          "src/cat.entity.ts": `import { Column, Entity } from "typeorm";\n@Entity()\nexport class Cat {\n  @Column()\n  age: number;\n}`,
          "src/server.ts": `import express from "express"; import { DataSource } from "typeorm";
            new DataSource({ entities: ["dist/**/*.entity.js"], synchronize: true }).initialize().then(() => express().listen(1));`,
        },
        { typeorm: "0.3" },
      ),
    );
    assert.match(text("shared/src/cat.entity.ts"), /@Column\(\)\n {2}@lambda\.designType\("design:type", Number\)\n {2}age/);
    assert.match(text("shared/src/server.ts"), /lambda\.classesIn\(require\("\.\/cat\.entity"\)\).*synchronize: !lambda\.skipsSetup\(\)/);
  });

  it("generates Prisma's client for Lambda in the layer", async () => {
    const files = {
      "prisma/schema.prisma": `generator client {\n  provider = "prisma-client-js"\n}\ndatasource db {\n  url = env("DATABASE_URL")\n}\n`,
      "server.js": `new (require("@prisma/client").PrismaClient)(); require("express")().listen(1);`,
    };
    const { text } = await compiled(expressApp(files, { "@prisma/client": "6.0.0" }));
    assert.match(text("shared/prisma/schema.prisma"), /binaryTargets = \["native", "rhel-openssl-3\.0\.x"\]/);
    assert.match(JSON.parse(text("layers/packages/package.json")).scripts.prepack, /prisma generate/);
    assert.match(text("template.yaml"), /DATABASE_URL: !Sub "\{\{resolve:[^]*VpcConfig|VpcConfig[^]*DATABASE_URL: !Sub "\{\{resolve:/);
  });

  it("keeps a string's lines when it takes a Python view out of a factory", async () => {
    const { text } = await compiled(
      appOf({
        "requirements.txt": "flask",
        "app.py": `import flask\ndef create_app():\n\tapp = flask.Flask(__name__)\n\t@app.get("/")\n\tdef index():\n\t\treturn """a\n\t\tb"""\n\treturn app\n`,
      }),
    );
    assert.match(text("functions/get-root/get_root.py"), /\ndef index\(\):\n\treturn """a\n\t\tb"""\n$/);
  });

  it("keeps secrets, and the app's text, from where they do not belong", async () => {
    const { files, text, blueprint } = await compiled(
      expressApp({
        ".env": "API_KEY=planted-1",
        ".env.example": "API_KEY=planted-2",
        "keys/server.pem": "-----BEGIN PRIVATE KEY-----\nplanted-3",
        "server.js": `const key = process.env.API_KEY; const motto = process.env.MOTTO || "a: \${b} {{resolve:ssm:x}}";
          require("express")().get("/it's/@me: #1", (q, r) => r.json([key, motto])).listen(1);`,
      }),
    );
    assert.deepEqual(
      [...files].filter(([path, content]) => /\.env|\.pem/.test(path) || String(content).includes("planted")),
      [],
    );
    assert.deepEqual(blueprint.dropped_functions.map(({ file }) => file).slice(1), [".env", "keys/server.pem"]);
    assert.doesNotMatch(text("template.yaml"), /Path:/);
    assert.equal(JSON.parse(text("shared/lambda-runtime/routes.json"))[0].path, "/it's/@me: #1");
    assert.doesNotMatch(text("template.yaml"), /resolve:ssm/);
  });

  it("keeps a Python module that registers something under a name that clashes with none", async () => {
    const { text } = await compiled(
      appOf({
        "requirements.txt": "flask\nflask-login",
        "shop/__init__.py": "",
        "shop/guards.py":
          "import flask_login\nmanager = flask_login.LoginManager()\n@manager.user_loader\ndef load(key): pass\ndef check(): pass\n",
        "app.py": `import flask\nfrom shop.guards import check\napp = flask.Flask(__name__)\n@app.get("/")\ndef index(): return check()\n`,
      }),
    );
    assert.match(text("shared/app.py"), /^import shop\.guards as _guards {2}# For what it registers\.$/m);
  });
});

describe("a class of views with attributes", () => {
  const stays = async (use: string) => {
    const { text } = await analysed(`from flask.views import MethodView
app = flask.Flask(__name__)
class Item(MethodView):
    path = "/item"
    parser = object()
    def get(self): return Item.parser, self.path
class Other(MethodView):
    parser = object()
    def get(self): return Other.parser
app.add_url_rule("/other", view_func=Other.as_view("other"))
app.add_url_rule("/item", view_func=Item.as_view("item"))
${use}`);
    return /gate\("get-item"\)\nclass Item/.test(text("shared/app.py"));
  };

  it("leaves when only its own code reads them", async () => assert.equal(await stays(""), false));
  const READERS = {
    "start-up": `for cls in [Item]: print(cls.path)`,
    "another view": `@app.get("/x")\ndef x(): return Item.parser.parse_args()`,
    "a hook": `@app.before_request\ndef guard(): getattr(app.view_functions[flask.request.endpoint].view_class, "path", None)`,
  };
  for (const [reader, use] of Object.entries(READERS)) it(`stays when ${reader} reads one`, async () => assert.ok(await stays(use)));
});

describe("a Python module that loses a group of imports", () => {
  it("keeps one blank line between the groups that are left", async () => {
    const code = `import flask\n\nfrom text import WORD\n\napp = flask.Flask(__name__)\n\n\n@app.get("/")\ndef show(): return WORD\n`;
    const { text } = await compiled(appOf({ "requirements.txt": "flask", "app.py": code, "text.py": "WORD = 'a'" }));
    assert.match(text("shared/app.py"), /^import flask\n\nimport lambda_runtime\n/);
  });
});

describe("a class of views whose definition runs the app's code", () => {
  const BASES = {
    __init_subclass__: `class Base(MethodView):\n    def __init_subclass__(cls): VIEWS.append(cls)`,
    "a metaclass": `class Meta(type):\n    def __init__(cls, *args): VIEWS.append(cls)\nclass Base(MethodView, metaclass=Meta): ...`,
  };
  for (const [how, base] of Object.entries(BASES))
    it(`is defined only once, with ${how}`, async () => {
      const { text } = await analysed(`from flask.views import MethodView
app = flask.Flask(__name__)
VIEWS = []
${base}
class Item(Base):
    def get(self): return "item"
app.add_url_rule("/item", view_func=Item.as_view("item"))`);
      assert.match(text("shared/app.py"), /gate\("get-item"\)\nclass Item\(Base\):\n {4}def get\(self\): return "item"/);
    });
});
