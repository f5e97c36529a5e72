import assert from "node:assert/strict";
import { appOf, compiled } from "../support/apps";
import { analysed } from "../support/python-apps";

describe("where a Python app's files are", () => {
  it("adds no helpers to a package whose modules are all imported", async () => {
    const { files } = await analysed(
      `import importlib, pkgutil, views
app = flask.Flask(__name__)
for module in pkgutil.iter_modules(views.__path__): app.register_blueprint(importlib.import_module("views." + module.name).part)`,
      {
        "views/__init__.py": "",
        "views/books.py": `import flask\npart = flask.Blueprint("books", __name__)\ndef title(): ...
@part.get("/a")\ndef a(): title()\n@part.get("/b")\ndef b(): title()\n`,
      },
    );
    assert.deepEqual(
      [...files.keys()].filter((path) => path.includes("helpers")),
      ["shared/endpoints/views_books_helpers.py"],
    );
    assert.match(files.get("functions/get-a/get_a.py") as string, /from endpoints.views_books_helpers import title/);
  });

  it("leaves a view beside a variable that another module assigns to", async () => {
    const { text } = await analysed(
      `import views\napp = flask.Flask(__name__)\napp.register_blueprint(views.part)\nviews.store = Store("a")`,
      {
        "views.py": `import flask\npart = flask.Blueprint("part", __name__)\nstore = None\n@part.get("/")\ndef show(): store.get()\n`,
      },
    );
    assert.match(text("shared/views.py"), /gate\(.*\)\ndef show\(\): store.get/);
  });

  it("keeps the AWS type packages that are imported at run time", async () => {
    const { text } = await analysed(`from types_aiobotocore_s3 import S3Client\napp = flask.Flask(__name__)`, {
      "requirements.txt": "flask\nfastapi\nboto3\ntypes-aiobotocore[s3]\ntypes-requests\n",
    });
    assert.deepEqual(text("shared/requirements.txt").match(/types-\w+/g), ["types-aiobotocore"]);
  });

  it("reads the requirements in setup.cfg", async () => {
    const files = {
      "app.py": "import flask\napp = flask.Flask(__name__)\n",
      "setup.cfg": "[options]\ninstall_requires =\n    flask==3.1.0\n",
    };
    assert.equal((await compiled(appOf(files))).text("shared/requirements.txt"), "flask==3.1.0\n");
  });

  it("reads a schema through the script that runs its file", async () => {
    const { report } = await analysed(`app = flask.Flask(__name__)\napp.get("/")(lambda: (Store("a").get(), Store("b").get()))`, {
      "migrate.py": `import boto3, runpy\nrunpy.run_path("steps/one.py")["up"](boto3.resource("dynamodb"), ["a", "b"])\n`,
      "steps/one.py": `def up(db, names):\n    for name in names: db.create_table(TableName=name,
        KeySchema=[{"AttributeName": name, "KeyType": "HASH"}], AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"}])\n`,
    });
    assert.deepEqual(
      report.dynamodb_tables.map(({ schema }) => schema?.KeySchema[0]?.AttributeName),
      ["a", "b"],
    );
  });

  it("leaves models of one name in their modules, after which OpenAPI names them", async () => {
    const model = "import pydantic\nclass Item(pydantic.BaseModel): ...\n";
    const view = `import other\napp = fastapi.FastAPI()\n@app.post("/")\ndef add(item: Item): ...`;
    assert.match((await analysed(model + view, { "other.py": model })).text("shared/app.py"), /class Item/);
  });

  it("follows sys.path", async () => {
    const { grants } = await analysed(
      `import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), "lib"))\nimport names
app = flask.Flask(__name__)\napp.get("/")(lambda: Store(names.TABLE).get())`,
      { "lib/names.py": `TABLE = "a"\n` },
    );
    assert.deepEqual(grants, ["GET /: GetItem a"]);
  });

  it("starts in the folder from which its relative paths lead somewhere", async () => {
    for (const [data, folder] of [
      ["service/", "/opt/python/service"],
      ["", "/opt/python"],
    ]) {
      const main = `import fastapi\napp = fastapi.FastAPI()\n@app.get("/")\ndef show(): open("rates.json")\n`;
      const { text } = await compiled(appOf({ "service/main.py": main, [`${data}rates.json`]: "{}" }));
      assert.equal(text("template.yaml").match(/APP_FILES: (.*)/)?.[1], folder);
    }
  });

  it("keeps a requirement that only logging's settings name", async () => {
    const { text } = await analysed(`app = flask.Flask(__name__)`, {
      "requirements.txt": "flask\nfastapi\nboto3\npython-json-logger\n",
      "logging.ini": "[formatter_json]\nclass=pythonjsonlogger.json.JsonFormatter\n",
    });
    assert.match(text("shared/requirements.txt"), /python-json-logger/);
  });
});

describe("a Python cache that one route fills and another empties", () => {
  const CASES = [
    ["cache = {}", `cache["a"] = Store("a").get()`, `cache.pop("a")`, "cache = lambda_runtime.per_request({})"],
    [
      "cache = None",
      `global cache; cache = Store("a").get()`,
      "global cache; cache = None",
      "per_request(lambda: globals().update(cache=None))",
    ],
    ["import cachetools\ncache = cachetools.TTLCache(9, 9)", "cache[1] = 1", "cache.clear()", "per_request(cachetools.TTLCache(9, 9))"],
    [
      "import flask_caching\ncache = flask_caching.Cache(app)",
      "cache.set(1, 1)",
      "cache.delete(1)",
      "per_request(flask_caching.Cache(app))",
    ],
    ["import functools\n@functools.lru_cache(1)\ndef load(): ...", "load()", "load.cache_clear()", "per_request(load.cache_clear)"],
  ];
  for (const [made, fills, empties, mark] of CASES) {
    it(`lasts for one request: ${empties}`, async () => {
      const app = (write) =>
        `app = flask.Flask(__name__)\n${made}\n@app.get("/")\ndef show(): ${fills}\n@app.put("/")\ndef save(): ${write}`;
      const isMarked = async (write) => [...(await analysed(app(write))).files.values()].some((text) => String(text).includes(mark!));
      assert.deepEqual([await isMarked(empties), await isMarked("pass")], [true, false]);
    });
  }
});

describe("a Python singleton that start-up connects", () => {
  const KINDS = {
    __new__: `class Db:
    def __new__(cls):
        if not hasattr(cls, "only"): cls.only = object.__new__(cls)
        return cls.only`,
    "a metaclass": `class Single(type):
    _instances = {}
    def __call__(cls): return cls._instances.setdefault(cls, super().__call__())
class Db(metaclass=Single): ...`,
    lru_cache: `import functools\nclass Plain: ...\n@functools.lru_cache\ndef Db(): return Plain()`,
  };
  for (const [name, code] of Object.entries(KINDS)) {
    it(`is the one that requests get, by ${name}`, async () => {
      const app = `${code}\nDb().store = Store("a")\napp = flask.Flask(__name__)\napp.get("/")(lambda: Db().store.get())`;
      assert.deepEqual((await analysed(app)).grants, ["GET /: GetItem a"]);
    });
  }
});

describe("an object that a cached function makes for the first request", () => {
  it("holds state when requests store in it, and not when it only connects", async () => {
    const kindsWith = async (body) => {
      const { blueprint } = await analysed(`import functools
class Cart:
    def __init__(self): self.items, self.store = {}, None
    def use(self):
        ${body}
@functools.cache
def cart(): return Cart()
app = flask.Flask(__name__)
app.post("/")(lambda: cart().use())`);
      return blueprint.blockers.filter(({ kind }) => kind === "in-memory-state").length;
    };
    assert.deepEqual(
      [await kindsWith("self.items[flask.request.path] = 1"), await kindsWith(`if not self.store: self.store = Store("a")`)],
      [1, 0],
    );
  });
});

describe("a variable with several defaults", () => {
  it("does not take that of the tests", async () => {
    const { report } = await analysed(`import os
class TestConfig: TABLE = os.getenv("TABLE", "test")
class Config: TABLE = os.getenv("TABLE", "live")
app = flask.Flask(__name__)`);
    assert.equal(report.environment_variables[0]!.default, "live");
  });
});

describe("a Flask app of classes", () => {
  it("finds the marked methods among an object's members, and takes no HTTP client's call for a view", async () => {
    const { grants, report } = await analysed(`import flask.views, requests
app = flask.Flask(__name__)
class Item(flask.views.MethodView):
    def post(self): Store("a").get()
app.add_url_rule("/a", view_func=Item.as_view("a"))
class Pages:
    title = "Pages"
    def __init__(self): self.store = Store("b")
    def ping(self): requests.post("http://localhost")
    ping.rule = "/b"
pages = Pages()
for view in [getattr(pages, name) for name in dir(pages)]:
    if hasattr(view, "rule"): app.add_url_rule(view.rule, view_func=view)`);
    assert.deepEqual([grants, report.unlisted_routes], [["POST /a: GetItem a", "GET /b: "], []]);
  });

  it("reads a schema through the command that imports its file", async () => {
    const { report } = await analysed(
      `app = flask.Flask(__name__)\napp.get("/")(lambda: (Store("a").get(), Store("b").get()))
@app.cli.command()\ndef init():\n    import schema\n    schema.create(db, ["a", "b"])`,
      {
        "schema.py": `def create(db, names):\n    for name in names: db.create_table(TableName=name,
        KeySchema=[{"AttributeName": name, "KeyType": "HASH"}], AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"}])\n`,
      },
    );
    assert.deepEqual(
      report.dynamodb_tables.map(({ schema }) => schema?.KeySchema[0]?.AttributeName),
      ["a", "b"],
    );
  });
});
