import assert from "node:assert/strict";
import { analysed } from "../support/python-apps";

const SERVICES = `from dataclasses import dataclass
from typing import Iterator, NewType, Protocol
Users, Posts = NewType("Users", object), NewType("Posts", object)
class Reader(Protocol):
    def get(self): ...
class TableReader:
    def __init__(self, users: Users): self.users = users
    def get(self): self.users.get()
@dataclass
class Publish:
    reader: Reader
    posts: Posts
    def __call__(self): self.reader.get(), self.posts.put_item(Item={})`;

const DISHKA = `from dishka import FromDishka, Provider, Scope, provide
class Own(Provider):
    reader = provide(TableReader, provides=Reader)
    publish = provide(Publish)
    @provide
    def users(self) -> Users: return Store("users")
    @provide(scope=Scope.APP)
    def posts(self) -> Iterator[Posts]: yield db.Table("posts")
@app.get("/read")\ndef read(reader: FromDishka[Reader]): reader.get()
@app.get("/write")\ndef write(publish: FromDishka[Publish]): publish()`;

const INJECTOR = `import flask_injector, flask.views
from injector import Injector, Module, inject, provider, singleton
app = flask.Flask(__name__)
class Own(Module):
    def configure(self, binder):
        binder.bind(Reader, to=TableReader, scope=singleton)
        binder.bind(Posts, to=db.Table("posts"))
    @singleton
    @provider
    def users(self) -> Users: return Store("users")`;

describe("each view gets exactly the calls of what is injected into it by", () => {
  const CASES = {
    "dishka, in FastAPI": `app = fastapi.FastAPI()\n${DISHKA}`,
    "dishka, in Flask": `app = flask.Flask(__name__)\n${DISHKA}`,
    "Flask-Injector": `${INJECTOR}
@app.get("/read")\ndef read(reader: Reader): reader.get()
class Write(flask.views.MethodView):
    @inject
    def __init__(self, publish: Publish): self.publish = publish
    def get(self): self.publish()
app.add_url_rule("/write", view_func=Write.as_view("write"))
flask_injector.FlaskInjector(app=app, modules=[Own])`,
    "an injector that is asked": `${INJECTOR}\ninjector = Injector([Own()])
@app.get("/read")\ndef read(): injector.get(Reader).get()
@app.get("/write")\ndef write(): injector.get(Publish)()`,
  };
  for (const [name, code] of Object.entries(CASES))
    it(name, async () =>
      assert.deepEqual((await analysed(`${SERVICES}\n${code}`)).grants, [
        "GET /read: GetItem users",
        "GET /write: PutItem posts,GetItem users",
      ]),
    );
});
