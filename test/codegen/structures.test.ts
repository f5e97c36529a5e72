import assert from "node:assert/strict";
import { appOf, compiled, expressApp } from "../support/apps";
import { answerOf } from "./answers";

const CONTAINER = `const Service = require("./service");\nexports.service = new Service();`;

/** /a answers with `word`, and /b, which is another function, with `other`. */
const server = (head: string, word: string, other = `""`) =>
  `${head}\nconst app = require("express")();
app.get("/a", (req, res) => res.send(${word}));\napp.get("/b", (req, res) => res.send(${other}));\napp.listen(1);`;

function allAnswerReady(apps: Record<string, Record<string, string>>) {
  for (const [title, files] of Object.entries(apps)) it(title, async () => assert.equal(await answerOf(files), "ready"));
}

describe("a part keeps its place in start-up", () => {
  const below = (setUp: string, read: string) => ({
    "service.js": `const word = ${read};\nmodule.exports = class { word() { return word; } };`,
    "container.js": CONTAINER,
    "server.js": server(`${setUp}\nconst { service } = require("./container");`, "service.word()"),
  });
  allAnswerReady({
    "after a module that sets a variable": { ...below(`require("./env");`, "process.env.WORD"), "env.js": `process.env.WORD = "ready";` },
    "after a global is set": below(`global.words = { first: "ready" };`, "global.words.first"),
    "after a connection is made": {
      ...below(`require("./db").connect();`, `require("./db").get()`),
      "db.js": `let db;\nexports.connect = () => { db = "ready"; };\nexports.get = () => db;`,
    },
  });
});

describe("a part is loaded by every function", () => {
  const usedBy = (code: string) => ({
    "service.js": `module.exports = class { size = "ready"; word() {} };`,
    "container.js": `const Service = require("./service");\nconst service = new Service();\n${code}`,
    "server.js": server(`const { word } = require("./container");`, "word"),
  });
  allAnswerReady({
    "when start-up spreads it": usedBy("exports.word = { ...service }.size;"),
    "when start-up asks for its type": usedBy(`exports.word = typeof service === "object" ? "ready" : "";`),
    "when start-up asks for its class": usedBy(`exports.word = service instanceof Function ? "" : "ready";`),
  });
});

describe("a part is loaded", () => {
  const named = (name: string) => ({
    "service.ts": `export default () => ({ word() { return "ready"; } });`,
    "container.ts": `import ${name} from "./service";\nexport const service = ${name}();`,
    "server.ts": server(`import { service } from "./container";`, "service.word()"),
  });
  allAnswerReady({
    "where a handler requires the container": {
      "service.js": `module.exports = class { word = "ready"; };`,
      "container.js": CONTAINER,
      "server.js": server(`require("./container");`, `require("./container").service.word`),
    },
    "when its name is handler": named("handler"),
    "when its name is lambda": named("lambda"),
    "above a later import": { ...named("make"), "container.ts": `${named("make")["container.ts"]}\nimport "./other";`, "other.ts": "" },
    "where its arrow function hears another part's event": {
      "sender.js": `module.exports = class extends require("events") { word() { const heard = []; this.emit("ask", heard); return heard[0]; } };`,
      "listener.js": `module.exports = class { hear = (heard) => { heard.push("ready"); }; };`,
      "container.js": `const Sender = require("./sender");\nconst Listener = require("./listener");
exports.sender = new Sender();\nexports.sender.on("ask", new Listener().hear);`,
      "server.js": server(`const { sender } = require("./container");`, "sender.word()"),
    },
  });
});

const TSCONFIG = { "tsconfig.json": `{ "compilerOptions": { "module": "commonjs", "esModuleInterop": true } }` };

describe("a TypeScript module", () => {
  const required = (code: string, word: string) => ({
    ...TSCONFIG,
    "words.ts": `export const unused = 1;\n${code}`,
    "server.ts": server(`const words = require("./words");`, word),
  });
  allAnswerReady({
    "may also replace module.exports": required(`module.exports = () => "ready";`, "words()"),
    "may also add to it": required(`const dy = "dy";\nexports.rea = "rea";\nmodule.exports.dy = dy;`, "words.rea + words.dy"),
    "may give a router both ways": {
      ...TSCONFIG,
      "router.ts": `import { Router } from "express";\nconst router = Router();\nrouter.get("/a", (req, res) => res.send("ready"));
export default router;\nmodule.exports = router;`,
      "server.ts": `import express from "express";\nexpress().use(require("./router")).listen(1);`,
    },
    "stays strict, whatever tsconfig.json says": {
      ...TSCONFIG,
      "word.ts": `export function word() { return this === undefined ? "ready" : "sloppy"; }`,
      "server.ts": server(`import { word } from "./word";`, "word()"),
    },
  });

  it("is a blocker when it has export and uses module.exports in another way", async () => {
    const { blockers } = await compiled(expressApp(required(`Object.assign(module.exports, { word: "" });`, "words.word")));
    assert.deepEqual(blockers, ["build-step words.ts:2"]);
  });
});

describe("a global that a module makes without a declaration", () => {
  allAnswerReady({
    "is there for an endpoint that does not import it": {
      "words.js": `word = () => "ready";\nexports.other = "";`,
      "server.js": server(`const { other } = require("./words");`, "word()", "other"),
    },
  });
});

describe("a file that the start command preloads", () => {
  const startedWith = (start: string, files: Record<string, string>) => ({
    "package.json": JSON.stringify({ name: "demo", scripts: { start }, dependencies: { express: "5" } }),
    ...files,
  });
  allAnswerReady({
    "runs before the entry": startedWith("node -r dotenv/config -r ./first.js server.js", {
      "first.js": `globalThis.word = "ready";`,
      "server.js": server("const first = word;", "first"),
    }),
    "runs before a part": startedWith("node --require=./first server.js", {
      "first.js": `process.env.WORD = "ready";`,
      "service.js": `const word = process.env.WORD;\nmodule.exports = class { word() { return word; } };`,
      "container.js": CONTAINER,
      "server.js": server(`const { service } = require("./container");`, "service.word()"),
    }),
    "is found from its compiled name, unless it only sets up the loader": startedWith(
      "node -r ./paths.js --import ./dist/first.js dist/server.js",
      {
        ...TSCONFIG,
        "paths.js": `require("tsconfig-paths").register();`,
        "first.ts": `(globalThis as any).word = "ready";`,
        "server.ts": server("", "(globalThis as any).word"),
      },
    ),
  });
});

describe("a folder of routers is loaded", () => {
  const loadedBy = (call: string) => ({
    "routes/a.js": `module.exports = require("express").Router().get("/", (req, res) => res.send("ready"));`,
    "routes/b-c.js": `module.exports = require("express").Router().get("/", (req, res) => res.end());`,
    "server.js": `const app = require("express")();
for (const [name, router] of Object.entries(${call})) app.use("/" + name, router);\napp.listen(1);`,
  });
  allAnswerReady({
    "by require-dir": loadedBy(`require("require-dir")("./routes")`),
    "by require-all": loadedBy(`require("require-all")({ dirname: __dirname + "/routes", filter: /(.+)\\.js$/ })`),
    "by require-directory": loadedBy(`require("require-directory")(module, "./routes")`),
    "by a statement of its own, after a comment": {
      "server.js": `global.app = require("express")();\n// The routes:\nrequire("require-dir")("./routes");\napp.listen(1);`,
      "routes/a.js": `app.get("/a", (req, res) => res.send("ready"));`,
      "routes/b.js": `app.get("/b", (req, res) => res.end());`,
    },
    "beside a folder of the same name": {
      "server.js": `require("express")().use(require("require-all")(__dirname + "/routes").a).listen(1);`,
      "routes/a.js": `module.exports = require("express").Router().get("/a", require("./a/show"));`,
      "routes/a/show.js": `module.exports = (req, res) => res.send("ready");`,
    },
  });
});

describe("a module that awaits the signal to stop", () => {
  for (const wait of [`once(process, "SIGTERM")`, `new Promise((resolve) => process.once("SIGINT", resolve))`])
    it(`finishes loading with ${wait}`, async () => {
      const code = `import { once } from "node:events";\nimport express from "express";
const server = express().get("/a", (req, res) => res.send("ready")).listen(1);\nawait ${wait};\nserver.close();`;
      const { text } = await compiled(expressApp({ "server.mjs": code }));
      assert.match(text("shared/server.mjs"), /await lambda\.untilSignal\(async \(\) => {\n +await .*\n +server\.close\(\);\n}\);/);
    });
});

describe("a moved handler finds", () => {
  allAnswerReady({
    "a variable between its file's exports and itself": {
      "controller.js": `module.exports = { show };\nconst words = [];\nwords.push("ready");\nfunction show(req, res) { res.send(words[0]); }`,
      "server.js": `require("express")().get("/a", require("./controller").show).listen(1);`,
    },
    "its place above a function that is called before it is declared": {
      "controller.js": `module.exports = all();\nfunction show(req, res) { res.send("ready"); }\nfunction all() { return { show }; }`,
      "server.js": `require("express")().get("/a", require("./controller").show).listen(1);`,
    },
    "the last value of a var that is declared twice": {
      "server.js": `var app = require("express")();\nvar word = String(app.settings.env);
app.get("/a", (req, res) => res.send(word));\nvar word = "ready";\napp.listen(1);`,
    },
    "an alias of a namespace's member": {
      "words.ts": `export namespace Words { export const first = "ready"; }`,
      "server.ts": server(`import { Words } from "./words";\nimport word = Words.first;`, "word"),
    },
    "the object that another endpoint's declaration set up": {
      "store.js": `let store;\nexports.init = (word) => { if (!store) store = { word }; return store; };\nexports.get = () => store;`,
      "server.js": server(`const { init, get } = require("./store");\nconst store = init("ready");`, "get().word", "store.word"),
    },
  });
});

describe("a router that is a whole CommonJS module", () => {
  const ROUTER = `require("express").Router().get("/a", (req, res) => res.send("ready"))`;
  const main = { "server.ts": `import express from "express";\nimport router from "./routes";\nexpress().use(router).listen(1);` };
  allAnswerReady({
    "is the default import of module.exports": { ...main, "routes.js": `module.exports = ${ROUTER};` },
    "is the default of a namespace": {
      "server.ts": main["server.ts"].replace("import router", "import * as routes").replace("(router)", "(routes.default)"),
      "routes.js": `module.exports = ${ROUTER};`,
    },
    "is not the default import of compiled code": { ...main, "routes.js": `exports.__esModule = true;\nexports.default = ${ROUTER};` },
    "is the default import of export =": { ...main, "routes.ts": `export = ${ROUTER};` },
  });
});

describe("an `import * as` without esModuleInterop", () => {
  allAnswerReady({
    "can be changed": { "server.ts": server(`import * as http from "http";\n(<any>http).word = "ready";`, "(<any>http).word") },
    "is the `this` of its methods": {
      "words.js": `module.exports = new (class { #word = "ready"; first() { return this.#word; } })();`,
      "server.ts": server(`import * as words from "./words";`, "words.first()"),
    },
    "is the list in a JSON file": {
      "words.json": `["ready"]`,
      "server.ts": server(`import * as words from "./words.json";`, "words.join()"),
    },
    "can be called, where it stays and where it moves": {
      "word.js": `module.exports = () => "ready";`,
      "server.ts": `import * as express from "express";\nimport * as word from "./word";
express().get("/a", (req, res) => res.send(word())).listen(1);`,
    },
  });
});

describe("a declaration keeps the value that it had", () => {
  const before = (read: string, change: string) => ({
    "config.js": `module.exports = { word: "ready", list: [] };`,
    "server.js": server(`const config = require("./config");\nconst word = ${read};\n${change}`, "word"),
  });
  allAnswerReady({
    "before an object changed": before("config.word", `config.word = "late";`),
    "before a list grew": before(`config.list.length ? "late" : "ready"`, "config.list.push(1);"),
    "before a variable was set": before(`process.env.WORD ?? "ready"`, `process.env.WORD = "late";`),
  });
});

describe("a module is still loaded where only another endpoint uses it", () => {
  allAnswerReady({
    "when it changes another module's exports": {
      "config.js": `exports.word = "late";`,
      "patch.js": `require("./config").word = "ready";\nexports.other = "";`,
      "server.js": server(`const config = require("./config");\nconst { other } = require("./patch");`, "config.word", "other"),
    },
    "when it is the way into a cycle": {
      "child.ts": `import { Base } from "./base";\nexport class Child extends Base {}`,
      "base.ts": `import { Child } from "./child";\nexport class Base { word = "ready"; static make() { return new Child(); } }`,
      "server.ts": server(`import { Child } from "./child";\nimport { Base } from "./base";`, "Base.make().word", "new Child().word"),
    },
  });
});

describe("Python code that another view's code sets up", () => {
  /** What stays of an app whose /a answers with `first` and whose /b with `second`. */
  async function shared(head: string, first: string, second: string, files: Record<string, string>) {
    const views = [first, second].map((word, index) => `@app.get("/${"ab"[index]}")\ndef view${index}():\n    return str(${word})\n`);
    const app = ["from flask import Flask", head, "app = Flask(__name__)", ...views].join("\n");
    return (await compiled(appOf({ "requirements.txt": "flask", "app.py": app, ...files }))).text("shared/app.py");
  }

  it("keeps a module that is read as its package's attribute", async () => {
    const files = { "words/__init__.py": "", "words/first.py": "WORD = 1" };
    assert.match(await shared("import words\nfrom words.first import WORD", "WORD", "words.first.WORD", files), /import words\.first/);
    assert.doesNotMatch(await shared("import words.first", "words.first.WORD", "1", files), /words/);
  });

  it("keeps the classes that __subclasses__ lists", async () => {
    const files = { "base.py": "class Base: ...", "one.py": "from base import Base\nclass One(Base): ..." };
    const text = await shared(
      "from base import Base\nfrom one import One\nclass Two(Base): ...",
      "[One, Two]",
      "Base.__subclasses__()",
      files,
    );
    assert.match(text, /import one\b[^]*class Two/);
  });

  it("keeps the call that gives a singleton its arguments", async () => {
    const makers = [
      "_made = None\ndef Store(word=None):\n    global _made\n    if _made is None:\n        _made = [word]\n    return _made",
      "class Store:\n    made = None\n    def __new__(cls, *args):\n        if cls.made is None:\n            cls.made = super().__new__(cls)\n        return cls.made",
    ];
    for (const maker of makers)
      assert.match(
        await shared("from store import Store\nstore = Store(1)", "store", "Store()", { "store.py": maker }),
        /store = Store\(1\)/,
      );
  });
});

describe("a Python view's code stays in its module", () => {
  const STATE = `word = "early"\nwords = {}\nclass Config:\n    word = "early"\ndef get():\n    return word\ndef init():\n    global word\n    word = "late"\npool = None\ndef fill():\n    global pool\n    if pool is None:\n        pool = "late"`;
  /** The code above a view that answers with `word`, and what has to be left of it. */
  const cases: Record<string, [string, string]> = {
    "when an imported variable is replaced later": ["from state import word\nstate.init()", "return word"],
    "when a name is only imported for type checkers": [
      "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from state import word",
      "return word",
    ],
    "when an import may fail": ["try:\n    import word\nexcept ImportError:\n    pass", "return word"],
    "when it copies a variable": ["word = state.word\nstate.init()", "word = state.word"],
    "when it calls a getter": ["word = state.get()\nstate.init()", "word = state.get()"],
    "when it looks into a dict": ["word = state.words.get('a')\nstate.words['a'] = 1", "word = state.words"],
    "when it copies a class's attribute": ["word = state.Config.word\nstate.Config.word = 1", "word = state.Config"],
    "when it reads a setting before its default": ["import os\nword = os.getenv('A')\nos.environ.setdefault('A', '1')", "word = os"],
    "when it advances an iterator": ["word = next(state.words)", "word = next"],
    "when only a function defines a variable": ["def init():\n    global word\n    word = 1\ninit()", "return word"],
    "when an imported variable is filled on first use": ["from state import pool as word\nstate.fill()", "return word"],
    "when a star import may replace it": ["word = 1\nfrom state import *", "word = 1"],
    "when the module looks up its own names": ["word = 1\ndef find(name):\n    return globals()[name]", "word = 1"],
  };
  const VIEW = `app = Flask(__name__)\n@app.get("/a")\ndef view():\n    return word\n`;
  const factory = (head: string) => `def create_app():\n${`${head}\n${VIEW}return app`.replace(/^/gm, "    ")}\napp = create_app()\n`;
  const keeps = (title: string, code: string, kept: string) =>
    it(title, async () => {
      const app = `import state\nfrom flask import Flask\n${code}`;
      const { text } = await compiled(appOf({ "requirements.txt": "flask", "app.py": app, "state.py": STATE }));
      assert.ok(text("shared/app.py").includes(kept), text("shared/app.py"));
    });
  for (const [title, [head, kept]] of Object.entries(cases)) keeps(title, `${head}\n${VIEW}`, kept);
  keeps("when it follows set-up below the view", `${VIEW}state.words["a"] = 1\nword = state.words["a"]`, "word = state.words");
  keeps("when a factory may not define its variable", factory("if state.other():\n    word = 1"), "return word");
  keeps("when a factory's view uses a later import", `${factory("")}from state import word`, "return word");
  keeps("when a star import follows", `${VIEW}from state import *`, "return word");
  keeps("when it reads the module's docstring", VIEW.replace("word", "__doc__"), "return __doc__");
  keeps(
    "when a decorator gives the endpoint its name",
    `def plain(f):\n    def inner():\n        return f()\n    return inner\n${VIEW.replace("def view", "@plain\ndef view")}`,
    "@plain",
  );
});

describe("a required name keeps its value", () => {
  allAnswerReady({
    "when start-up replaces the export later": {
      "state.js": `exports.word = "ready";\nexports.init = () => { exports.word = "late"; };`,
      "server.js": server(`const { word, init } = require("./state");\ninit();`, "word"),
    },
  });
});
