import assert from "node:assert/strict";
import { grantsOf } from "../support/apps";
import { analysed } from "../support/python-apps";

describe("a pydantic model's own code is granted to the routes that run it, and to no other:", () => {
  const MODELS = `from typing import Annotated, Generic, Optional, TypeVar
from pydantic import AfterValidator, BaseModel, PlainSerializer, TypeAdapter, computed_field, field_validator
app = fastapi.FastAPI()
def known(value): return Store("a").get()
Owner = Annotated[str, AfterValidator(known)]
class Line(BaseModel):
    @field_validator("sku")
    def check(cls, value): return known(value)
class Picture(BaseModel):
    @computed_field
    @property
    def url(self): return known(self)
class Page(BaseModel, Generic[TypeVar("T")]): ...
@app.get("/direct")
def direct(): Line(), Picture().model_dump()
@app.get("/plain")
def plain(): ...`;
  const model = (annotation: string) => `class Own(BaseModel):\n    field: ${annotation}\n`;
  const takes = (annotation: string) => `@app.post("/")\ndef view(body: ${annotation}): ...`;
  const gives = (annotation: string) => `@app.post("/", response_model=${annotation})\ndef view(): ...`;
  const CASES = {
    "a list in the body": takes("list[Line]"),
    "an optional body": takes("Line | None"),
    "a nested model": model("Optional[list[Line]]") + takes("Own"),
    "a model named in quotes": model(`list["Line"]`) + takes("Own"),
    "a validator in an alias": model("Owner") + takes("Own"),
    "a validator on a parameter": takes("Owner"),
    "a serializer in an annotation": model("Annotated[str, PlainSerializer(lambda value: known(value))]") + gives("Own"),
    "a computed field of the answer": gives("list[Picture]"),
    "a computed field in a generic page": gives("Page[Picture]"),
    "a return annotation": `${model("Picture")}@app.post("/")\ndef view() -> Own: ...`,
    "a model deep in the answer": `@app.post("/")\ndef view(): return {"page": {"items": [{"picture": Picture()}]}}`,
    "a type adapter": `LINES = TypeAdapter(list[Line])\n@app.post("/")\ndef view(): LINES.validate_python([])`,
    "a model that is returned": `@app.post("/")\ndef view(): return {"items": [Picture()]}`,
  };
  for (const [name, code] of Object.entries(CASES))
    it(name, async () =>
      assert.deepEqual((await analysed(`${MODELS}\n${code}`)).grants, ["GET /direct: GetItem a", "GET /plain: ", "POST /: GetItem a"]),
    );
});

describe("a unit of work that a dependency commits", () => {
  const WORK = `app = fastapi.FastAPI()
class Work:
    def __init__(self): self.items = []
    def put(self, name): self.items.append({"Put": {"TableName": name}})
    def commit(self):
        for at in range(0, len(self.items), 100): db.meta.client.transact_write_items(TransactItems=self.items[at:at + 100])
def work():
    unit = Work()
    yield unit
    unit.commit()
    Store("log").get()`;

  it("is granted what each view adds to it", async () => {
    const { grants } = await analysed(`${WORK}
@app.get("/a")\ndef a(unit=fastapi.Depends(work)): unit.put("a")
@app.get("/b", dependencies=[fastapi.Depends(work)])\ndef b(unit=fastapi.Depends(work)): unit.put("b")
@app.get("/c", dependencies=[fastapi.Depends(work)])\ndef c(): ...`);
    assert.deepEqual(grants, ["GET /a: PutItem a,GetItem log", "GET /b: PutItem b,GetItem log", "GET /c: GetItem log"]);
  });
});

describe("PynamoDB", () => {
  it("needs only a batch for a batch, and only a query to count by key", async () => {
    const { grants } = await analysed(`from pynamodb.models import Model
app = flask.Flask(__name__)
class Row(Model):
    class Meta: table_name = "a"
    def save(self): super().save()
    def delete(self): super().delete()
@app.get("/batch")
def batch():
    with Row.batch_write() as rows: rows.save(Row()), rows.delete(Row())
@app.get("/some")\ndef some(): Row.count("key")
@app.get("/all")\ndef every(): Row.count()`);
    assert.deepEqual(grants, ["GET /batch: BatchWriteItem a", "GET /some: Query a", "GET /all: DescribeTable a,Query a"]);
  });
});

describe("a SQLAlchemy listener is granted to", () => {
  const grantsWith = async (listener: string, cascade = "all") => {
    const { grants } = await analysed(`import flask_sqlalchemy\nfrom sqlalchemy import event
app = flask.Flask(__name__)
sql = flask_sqlalchemy.SQLAlchemy(app)
class Row(sql.Model):
    parts = sql.relationship("Part", cascade="${cascade}")
${listener}
@app.get("/read")\ndef read(): Row.query.all()
@app.get("/change")\ndef change(): sql.session.commit()
@app.get("/delete")\ndef delete(): sql.session.delete(Row.query.first())`);
    return grants.filter((line) => line.endsWith("GetItem a")).map((line) => line.match(/\/(\w+)/)![1]);
  };
  const ON_DELETE = `@event.listens_for(Row, "after_delete")\ndef gone(*_): Store("a").get()`;

  it("the routes that delete", async () => assert.deepEqual(await grantsWith(ON_DELETE), ["delete"]));
  it("those that may leave an orphan too", async () =>
    assert.deepEqual(await grantsWith(ON_DELETE, "all, delete-orphan"), ["change", "delete"]));
  it("the routes that write", async () =>
    assert.deepEqual(await grantsWith(`event.listen(Row, "after_update", lambda *_: Store("a").get())`), ["change", "delete"]));
});

describe("the code of a SQLAlchemy model is granted to a route that reaches it through", () => {
  const MODELS = `import pydantic, marshmallow
from sqlalchemy import orm, select
app = fastapi.FastAPI()
class Base(orm.DeclarativeBase): ...
class Files:
    def purge(self): Store("a").get()
class Photo(Files, Base):
    def delete(self): Store("a").get()
    @property
    def url(self): return Store("a").get()
class Album(Base):
    photos = orm.relationship("Photo")
    def delete(self): ...
class Shown(pydantic.BaseModel): url: str
class Listed(pydantic.BaseModel): photos: list[Shown]
class Brief(pydantic.BaseModel): name: str
@app.get("/direct")\ndef direct(): Photo().purge(), Photo().delete(), Photo().url
@app.get("/other", response_model=Brief)
def other(session: orm.Session):
    session.get(Album, 1).delete(), session.delete(1), session.query(Photo).delete()
    return session.get(Photo, 1)`;
  const CASES = {
    "a mixin": "session.get(Photo, 1).purge()",
    "a method with a common name": "session.execute(select(Photo)).scalar_one().delete()",
    "a property": "[photo.url for photo in session.query(Photo).all()]",
    "a relationship": "[photo.delete() for photo in session.get(Album, 1).photos]",
    "a response model": "return session.get(Album, 1)",
    model_validate: "Shown.model_validate(session.get(Photo, 1))",
    "marshmallow's dump": "marshmallow.Schema().dump(session.get(Photo, 1))",
  };
  for (const [name, body] of Object.entries(CASES))
    it(name, async () => {
      const { grants } = await analysed(`${MODELS}\n@app.get("/", response_model=Listed)\ndef view(session: orm.Session): ${body}`);
      assert.deepEqual(grants, ["GET /direct: GetItem a", "GET /other: ", "GET /: GetItem a"]);
    });
});

describe("a function that a sign-in package calls is granted to the routes that it guards, though the app calls it too:", () => {
  const CASES = {
    "Flask-Login": ["flask_login.LoginManager(app)", "auth.user_loader", "flask_login.login_required"],
    "Flask-HTTPAuth": ["flask_httpauth.HTTPBasicAuth()", "auth.verify_password", "auth.login_required"],
    "Flask-JWT-Extended": ["flask_jwt_extended.JWTManager(app)", "auth.token_in_blocklist_loader", "flask_jwt_extended.jwt_required()"],
  };
  for (const [name, [made, registers, guard]] of Object.entries(CASES))
    it(name, async () => {
      const { grants } = await analysed(`import ${made!.split(".")[0]}
app = flask.Flask(__name__)\nauth = ${made}
@${registers}\ndef load(*given): return Store("users").get()
@app.post("/login")\ndef login(): return load("name")
@app.get("/")\n@${guard}\ndef show(): ...`);
      assert.deepEqual(grants, ["POST /login: GetItem users", "GET /: GetItem users"]);
    });
});

describe("an OPTIONS request, which Flask answers after a blueprint's hooks", () => {
  const answering = async (hook: string) => {
    const { blueprint } = await analysed(`import os
app = flask.Flask(__name__)
part = flask.Blueprint("part", __name__)
@part.before_request
def hook():
    ${hook}
@part.get("/a")
def a(): Store("rows").get()
app.register_blueprint(part)`);
    const last = blueprint.lambda_functions.findLast(({ trigger }) => trigger.type !== "http")!;
    return [last.name, ...grantsOf(last), ...(last.environment_variables ?? []).map(({ name }) => name)];
  };

  it("has their permissions, and not the view's", async () =>
    assert.deepEqual(await answering(`Store("users").get()`), ["unmatched", "dynamodb:GetItem users"]));

  it("has a variable that they read only for it", async () =>
    assert.deepEqual(await answering(`if flask.request.method == "OPTIONS": return os.environ["ORIGIN"]`), ["catch-all", "ORIGIN"]));

  it("needs nothing when they let it through at once", async () =>
    assert.deepEqual(await answering(`if flask.request.method == "OPTIONS": return\n    Store("users").get()`), ["catch-all"]));
});
