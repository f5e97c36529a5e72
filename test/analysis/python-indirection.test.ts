import assert from "node:assert/strict";
import { analysed } from "../support/python-apps";

const FLASK = "app = flask.Flask(__name__)";
const READERS = `def one(*_): return Store("a").get()\ndef two(*_): return Store("b").get()`;
const OTHER = `@app.get("/other")\ndef other(): two()`;

describe("a Python view gets exactly its calls, and no other view gets them, through", () => {
  const CASES = {
    attrgetter: ["import operator, types", `operator.attrgetter("x.read")(types.SimpleNamespace(x=types.SimpleNamespace(read=one)))()`],
    "attrgetter of several names": [
      "import operator\nclass Own: first, second = one, two",
      `operator.attrgetter("first", "second")(Own)[0]()`,
    ],
    methodcaller: ["import operator", `operator.methodcaller("get_item", Key={})(db.Table("a"))`],
    "methodcaller in a map": ["import operator", `list(map(operator.methodcaller("get"), [Store("a")]))`],
    "a subclass of dict": [`class Own(dict): ...\nown = Own()\nown["x"] = one`, "[read() for read in own.values()]"],
    "a subclass of list": ["class Own(list):\n    def all(self): return [read() for read in self]", "Own([one]).all()"],
    "an enum that is called": [
      `import enum\nclass Own(enum.Enum):\n    A = "a"\n    def __call__(self): return Store(self.value)`,
      "Own.A().get()",
    ],
    "a signal from Flask's namespace": [`saved = flask.signals.Namespace().signal("x")\nsaved.connect(one)`, "saved.send(1)"],
    "Jinja's globals": ["app.jinja_env.globals.update(first=one, second=two)", `flask.render_template_string("{{ first() }}")`],
    "a proxy in a template": [
      "import werkzeug.local\nme = werkzeug.local.LocalProxy(one)\napp.jinja_env.globals['me'] = me",
      `flask.render_template_string("{{ me }}")`,
    ],
    "a method under wrapt": [
      "import wrapt\n@wrapt.decorator\ndef timed(work, instance, args, kwargs): return work(*args, **kwargs)\nclass Own:\n    @timed\n    def read(self, name): Store(name).get()",
      `Own().read("a")`,
    ],
    "a queue of messages": [
      `import collections\nclass A: ...\nclass B: ...\nHANDLERS = {A: one, B: two}
def raised():
    for event in []: yield event
def handle(message):
    pending = collections.deque([message])
    while pending:
        HANDLERS[type(pending.popleft())]()
        pending.extend(raised())`,
      "handle(A())",
    ],
  };
  for (const [name, [code, body]] of Object.entries(CASES)) {
    it(name, async () => {
      const { grants } = await analysed(`${FLASK}\n${READERS}\n${code}\n@app.get("/")\ndef show(): ${body}\n${OTHER}`);
      assert.deepEqual(grants, ["GET /: GetItem a", "GET /other: GetItem b"]);
    });
  }

  it("a default that keeps one round of a loop", async () => {
    const { grants } = await analysed(`${FLASK}
for name in "ab": app.add_url_rule(f"/{name}", name, lambda store=Store(name): store.get())
@app.get("/all")\ndef every(): [read() for read in [lambda name=name: Store(name).get() for name in ("a", "b")]]`);
    assert.deepEqual(grants, ["GET /a: GetItem a", "GET /b: GetItem b", "GET /all: GetItem a,GetItem b"]);
  });

  it("a default whose name is given another value later", async () => {
    const { grants } = await analysed(`${FLASK}
store = Store("a")\n@app.get("/a")\ndef a(own=store): own.get()
store = Store("b")\n@app.get("/b")\ndef b(own=store): own.get()`);
    assert.deepEqual(grants, ["GET /a: GetItem a", "GET /b: GetItem b"]);
  });

  it("a cascade from table to table", async () => {
    const { grants } = await analysed(`${FLASK}\nBELOW = {"a": ["b"], "b": ["c"], "c": ["d"], "d": []}
def cascade(name):
    for other in BELOW[name]: cascade(name=other)
    Store(name).get()
@app.get("/")\ndef show(): cascade("a")`);
    assert.deepEqual(grants, ["GET /: GetItem a,GetItem b,GetItem c,GetItem d"]);
  });

  it("a property of an object that was lost", async () => {
    const { grants } = await analysed(`${FLASK}\nclass Page:\n    @property\n    def history(self): return Store("a").get()
@app.get("/a")\ndef a(): Page().history\n@app.get("/b")\ndef b(): (Page() * 1).history`);
    assert.deepEqual(grants, ["GET /a: GetItem a", "GET /b: GetItem a"]);
  });
});

describe("a Python guard is read", () => {
  const GUARDS = {
    "under wrapt": "import wrapt\n@wrapt.decorator\ndef guard(view, instance, args, kwargs):",
    "under the decorator package": "import decorator\n@decorator.decorator\ndef guard(view, *args, **kwargs):",
  };
  for (const [name, head] of Object.entries(GUARDS)) {
    it(name, async () => {
      const { report, grants, text } = await analysed(`import werkzeug.local\n${FLASK}\n${READERS}
me = werkzeug.local.LocalProxy(lambda: flask.session.get("user"))
${head}\n    if not me: flask.abort(401)\n    return view(*args, **kwargs)
@app.get("/")\n@guard\ndef show(): one()\n@app.get("/other")\n@guard\ndef other(): two()`);
      assert.equal(report.entry_points[0]!.auth, "required");
      assert.deepEqual(grants, ["GET /: GetItem a", "GET /other: GetItem b"]);
      assert.match(text("functions/get-other/get_other.py"), /@guard\ndef other/);
    });
  }
});

describe("Python routes are listed", () => {
  it("when Flask's rule and view meet by the endpoint's name", async () => {
    const { grants } = await analysed(`from werkzeug.routing import Rule, Submount\n${FLASK}\n${READERS}
app.add_url_rule("/a", endpoint="first", methods=["POST"])
app.url_map.add(Submount("/in", [Rule("/b", endpoint="second", methods=["GET"])]))
app.add_url_rule("/only-for-links", "nobody")
app.endpoint("first")(one)
app.view_functions["second"] = two
@app.get("/c")\ndef third(): ...
app.add_url_rule("/d", "third")`);
    assert.deepEqual(grants, ["POST /a: GetItem a", "GET /in/b: GetItem b", "GET /c: ", "GET /d: "]);
  });

  it("when they are added to FastAPI's list", async () => {
    const { grants } = await analysed(`app, inner = fastapi.FastAPI(), fastapi.APIRouter(prefix="/in")\n${READERS}
app.routes.append(fastapi.routing.APIRoute("/a", one, methods=["POST"]))
inner.get("/b")(two)
app.router.routes.extend(inner.routes)`);
    assert.deepEqual(grants, ["POST /a: GetItem a", "GET /in/b: GetItem b"]);
  });
});

describe("a Python request", () => {
  it("does not run a thread of start-up when it uses threading", async () => {
    const { blockers } = await analysed(`import schedule, threading, time\n${FLASK}\n${READERS}
def clock():
    schedule.every().hour.do(one)
    while True:
        schedule.run_pending()
        time.sleep(30)
threading.Thread(target=clock).start()
@app.get("/")\ndef show(): threading.get_ident()`);
    assert.deepEqual(blockers, []);
  });

  it("has a text for a parameter that FastAPI requires", async () => {
    const { grants } = await analysed(`app = fastapi.FastAPI()\n${READERS}
@app.get("/a/{name}")\ndef show(name: str): two() if name is None else one()\n${OTHER}`);
    assert.deepEqual(grants, ["GET /a/{name}: GetItem a", "GET /other: GetItem b"]);
  });
});

describe("a Python entry", () => {
  it("gives the schema that its own command creates", async () => {
    const { blueprint } = await analysed(
      `import sys, schema\n${FLASK}\nschema.KEYS["a"] = "id"\n${READERS}\napp.get("/")(one)
if __name__ == "__main__":\n    if sys.argv[1] == "setup": schema.create(db)\n    else: app.run()`,
      {
        "schema.py": `KEYS = {}\ndef create(db):\n    for name, key in KEYS.items():
        db.create_table(TableName=name, KeySchema=[{"AttributeName": key, "KeyType": "HASH"}], AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"}])`,
      },
    );
    assert.equal(blueprint.dynamodb_tables[0]!.schema?.KeySchema[0]!.AttributeName, "id");
  });

  it("moves a deeply nested view to one level of indentation", async () => {
    const { text } = await analysed(`def create_app():\n    ${FLASK}\n    store = Store("a")\n    if store:
        @app.get("/a")\n        def show():\n            return store.get()\n    return app\napp = create_app()`);
    assert.match(text("functions/get-a/get_a.py"), /def bind\(store\):\n {4}def show\(\):\n {8}return store.get\(\)\n\n {4}return show\n/);
  });
});
