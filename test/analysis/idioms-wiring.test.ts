import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { appOf, compiled, expressApp, grantsOf } from "../support/apps";

const python = (files: Record<string, string>, framework = "flask") => appOf({ "requirements.txt": `${framework}\nboto3`, ...files });

describe("routes, in the ways that apps find their routers", () => {
  it("finds controllers that an inversify container lists", async () => {
    const { routes } = await compiled(
      expressApp({
        "index.ts": `
          import express from "express";
          import { Container, ContainerModule, inject, injectable } from "inversify";
          const TYPES = { Path: Symbol("Path"), Controller: Symbol.for("Controller") };
          @injectable() class A { constructor(@inject(TYPES.Path) readonly path: string) {} }
          @injectable() class B { path = "/b"; }
          const container = new Container();
          container.load(new ContainerModule((bind) => { bind(TYPES.Path).toConstantValue("/a"); }));
          for (const type of [A, B]) container.bind(TYPES.Controller).to(type).inSingletonScope();
          const app = express();
          for (const { path } of container.getAll(TYPES.Controller)) app.get(path, (req, res) => res.end());
          app.listen(3000);`,
      }),
    );
    assert.deepEqual(routes, ["GET /a", "GET /b"]);
  });

  it("gives each class its own router, unless the container keeps one", async () => {
    const routesWith = async (options: string, scope: string) => {
      const index = `
        import express from "express";
        import { Container, inject } from "inversify";
        class A { constructor(@inject("R") readonly router) { router.get("/a", (req, res) => res.end()); } }
        class B { constructor(@inject("R") readonly router) { router.get("/b", (req, res) => res.end()); } }
        const container = new Container(${options});
        container.bind("R").toDynamicValue(() => express.Router())${scope};
        const [a, b] = [container.get(A), container.get(B)];
        express().use("/one", a.router.bind(a)).use("/two", b.router).listen(3000);`;
      return (await compiled(expressApp({ "index.ts": index }))).routes;
    };
    assert.deepEqual(await routesWith("", ""), ["GET /one/a", "GET /two/b"]);
    const shared = ["GET /one/a", "GET /one/b", "GET /two/a", "GET /two/b"];
    assert.deepEqual(
      [await routesWith("", ".inSingletonScope()"), await routesWith('{ defaultScope: "Singleton" }', "")],
      [shared, shared],
    );
  });

  for (const [name, routers] of Object.entries({
    vars: "(value for value in vars(views).values() if isinstance(value, APIRouter))",
    dir: "[getattr(views, name) for name in dir(views) if isinstance(getattr(views, name), APIRouter)]",
    getmembers: "[router for _, router in inspect.getmembers(views, lambda value: isinstance(value, APIRouter))]",
    chain: "itertools.chain.from_iterable([module.router] for module in [views])",
  })) {
    it(`finds routers through ${name}`, async () => {
      const files = {
        "views.py": `from fastapi import APIRouter\nLIMIT = 1\nrouter = APIRouter()\n@router.get("/a")\ndef a(): ...`,
        "app.py": `import inspect, itertools, views\nfrom fastapi import APIRouter, FastAPI\napp = FastAPI()\nfor router in ${routers}: app.include_router(router)`,
      };
      assert.deepEqual((await compiled(python(files, "fastapi"))).routes, ["GET /a"]);
    });
  }

  it("reads a blueprint's name, and an app behind DispatcherMiddleware", async () => {
    const { routes } = await compiled(
      python({
        "app.py": `
          from flask import Blueprint, Flask
          from werkzeug.middleware.dispatcher import DispatcherMiddleware
          app, api, pages = Flask("app"), Flask("api"), Blueprint("pages", "pages")
          @pages.get("/a")
          def a(): ...
          @api.get("/b")
          def b(): ...
          app.register_blueprint(pages, url_prefix=f"/{pages.name}")
          app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {"/api": api})`,
      }),
    );
    assert.deepEqual(routes.sort(), ["GET /api/b", "GET /pages/a"]);
  });

  it("finds an app that a setting may mount in itself", async () => {
    const { routes } = await compiled(
      python({
        "app.py": `
          import os
          from flask import Flask
          from werkzeug.middleware.dispatcher import DispatcherMiddleware
          app = Flask("app")
          @app.get("/a")
          def a(): ...
          if os.getenv("ROOT"):
              app.wsgi_app = DispatcherMiddleware(app.wsgi_app, {os.getenv("ROOT"): app})`,
      }),
    );
    assert.deepEqual(routes, ["GET /a"]);
  });

  it("takes a container's own cache of services for a cache", async () => {
    const { blockers } = await compiled(
      expressApp({
        "index.js": `
          const app = require("express")(), made = new Map();
          function get(name) { if (!made.has(name)) made.set(name, { greet: () => name }); return made.get(name); }
          const has = (name) => made.has(name);
          app.get("/", (req, res) => res.json([get("a").greet(), has("b")]));
          app.listen(3000);`,
      }),
    );
    assert.deepEqual(blockers, []);
  });

  it("leaves a view in the module that a container wires", async () => {
    const view = `@app.get("/")\n@wiring.inject\ndef index(): return "in place"`;
    const { text } = await compiled(
      python({ "app.py": `import flask\nfrom dependency_injector import wiring\napp = flask.Flask("app")\n${view}` }),
    );
    assert.match(text("shared/app.py"), /gate\("get-root"\)[^]*in place/);
  });

  it("reads a schema from a command that needs the app", async () => {
    const { blueprint } = await compiled(
      python({
        "app.py": `import flask, setup\napp = flask.Flask("app")\napp.config["T"] = "a"\n@app.get("/")\ndef index(): setup.db.Table("a").scan()`,
        "setup.py": `
          import boto3, flask
          db = boto3.resource("dynamodb")
          def init():
              db.create_table(TableName=flask.current_app.config["T"], KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
                  AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}])`,
      }),
    );
    assert.equal(blueprint.dynamodb_tables[0]!.schema?.KeySchema[0]!.AttributeName, "id");
  });
});

describe("jobs, in the ways that apps list them", () => {
  const EXPRESS = `const app = require("express")(); app.get("/", (req, res) => res.end()); app.listen(3000);\nfunction one() {}\nfunction two() {}\n`;
  const FLASK = `import flask\napp = flask.Flask("app")\n@app.get("/")\ndef index(): ...\ndef one(): ...\n`;
  const schedulesOf = ({ jobs }) => jobs.map(({ expressions, timezone }) => `${expressions} ${timezone}`);

  it("names each job of a loop, and drops a package that only the loop required", async () => {
    const loop = `for (const [line, job] of [["0 1 * * *", one], ["0 2 * * *", two]]) require("node-cron").schedule(line, job);`;
    const { text } = await compiled(expressApp({ "index.js": EXPRESS + loop }, { "node-cron": "^3.0.0" }));
    assert.match(text("shared/index.js"), /scheduled\(\["job-one", "job-two"\], job\)/);
    assert.equal(JSON.parse(text("package.json")).dependencies["node-cron"], undefined);
  });

  for (const start of ["sweep();", "setTimeout(sweep, 1000);"]) {
    it(`makes a job of a timer that sets itself again, from ${start}`, async () => {
      const sweep = `const { DynamoDB } = require("@aws-sdk/client-dynamodb");
async function sweep() { try { await new DynamoDB().scan({ TableName: "a" }); } finally { setTimeout(sweep, 3600000); } }\n`;
      const app = expressApp({ "index.js": EXPRESS + sweep + start }, { "@aws-sdk/client-dynamodb": "^3.0.0" });
      const { report, text, blockers, functionFor, blueprint } = await compiled(app);
      assert.deepEqual([schedulesOf(report), blockers], [["rate(1 hour) undefined"], []]);
      assert.deepEqual(grantsOf(functionFor("GET /")), []);
      assert.deepEqual(grantsOf(blueprint.lambda_functions.find(({ name }) => name === "job-sweep")!), ["dynamodb:Scan a"]);
      assert.match(text("shared/index.js"), /scheduled\("job-sweep", sweep\)/);
      assert.doesNotMatch(text("shared/index.js"), /setTimeout/);
    });
  }

  it("takes a list of names in turn when the app runs", () => {
    const printed = (runtime: string, command: string, ...args: string[]) =>
      execFileSync(command, args, { cwd: join(__dirname, "../../runtime", runtime), encoding: "utf8" });
    const inNode = `for (const word of ["x", "y"]) require("./slots.js").scheduled(["a", "b"], console.log, word);
require("./state.js").state.jobs.get("b")();`;
    const inPython = `import lambda_runtime\nfrom lambda_runtime.state import state
for word in "xy": lambda_runtime.scheduled(["a", "b"], "builtins:print", [word])\nstate.jobs["b"]()`;
    assert.equal(printed("node", process.execPath, "-e", inNode), "y\n");
    assert.equal(printed("python", "python3", "-B", "-c", inPython), "y\n");
  });

  it("reads node-schedule's rules", async () => {
    const rules = `const schedule = require("node-schedule"), rule = new schedule.RecurrenceRule();
rule.dayOfWeek = [new schedule.Range(1, 5)]; rule.hour = 2; rule.minute = 15; rule.tz = "Asia/Tokyo";
schedule.scheduleJob(rule, one); schedule.scheduleJob({ month: 0, date: 1, hour: 0, minute: 0 }, two);`;
    const { report } = await compiled(expressApp({ "index.js": EXPRESS + rules }, { "node-schedule": "^2.0.0" }));
    assert.deepEqual(schedulesOf(report), ["cron(15 2 ? * MON-FRI *) Asia/Tokyo", "cron(0 0 1 1 ? *) undefined"]);
  });

  it("moves a job out of Flask-APScheduler's config", async () => {
    const listed = `import flask_apscheduler
app.config.update(SCHEDULER_TIMEZONE="Europe/Paris", JOBS=[{"id": "x", "func": "app:one", "trigger": "cron", "hour": 3}])
scheduler = flask_apscheduler.APScheduler(app=app)\nscheduler.start()`;
    const { report, text } = await compiled(python({ "app.py": FLASK + listed }));
    assert.deepEqual(schedulesOf(report), ["cron(0 3 * * ? *) Europe/Paris"]);
    assert.match(text("shared/app.py"), /scheduled\("job-one", "app:one"\), "next_run_time": None/);
  });

  it("gives APScheduler's zone only to the triggers that it makes itself", async () => {
    const added = `from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.cron import CronTrigger
scheduler = BackgroundScheduler(timezone="Europe/Paris")
scheduler.add_job(one, "cron", hour=1)
scheduler.add_job(one, CronTrigger(hour=2))
scheduler.add_job(one, CronTrigger.from_crontab("0 3 * * *", "Asia/Tokyo"))
scheduler.add_job(one, CronTrigger(hour=4, timezone=scheduler.timezone))\nscheduler.start()`;
    const { report } = await compiled(python({ "app.py": FLASK + added }));
    assert.deepEqual(
      report.jobs.map(({ timezone }) => timezone),
      ["Europe/Paris", undefined, "Asia/Tokyo", "Europe/Paris"],
    );
  });

  it("reads schedule's decorator", async () => {
    const decorated = `import schedule\n@schedule.repeat(schedule.every().day.at("23:30", "Asia/Tokyo"))\ndef two(): ...`;
    assert.deepEqual(schedulesOf((await compiled(python({ "app.py": FLASK + decorated }))).report), ["cron(30 23 * * ? *) Asia/Tokyo"]);
  });
});

describe("a FastAPI app on packages of its kind", () => {
  it("gives each route on a package's router the calls of the class that dishka injects", async () => {
    const { functionFor } = await compiled(
      appOf({
        "requirements.txt": "fastapi\nfastapi-utils\ndishka\naioboto3",
        "main.py": `
          from dataclasses import dataclass
          import aioboto3
          from sqlalchemy.ext.asyncio import AsyncSession
          from dishka import FromDishka
          from fastapi import FastAPI
          from fastapi_utils.inferring_router import InferringRouter

          async def client():
              return await aioboto3.Session().client("s3").__aenter__()

          class Read:
              async def execute(self):
                  await (await client()).get_object(Bucket="files", Key="a")

          @dataclass
          class Drop:
              session: AsyncSession

              async def execute(self):
                  await self.session.execute("delete")
                  await (await client()).delete_object(Bucket="files", Key="a")

          router = InferringRouter()

          @router.get("/a")
          async def read(work: FromDishka[Read]):
              await work.execute()

          @router.delete("/a")
          async def drop(work: FromDishka[Drop]):
              await work.execute()

          app = FastAPI()
          app.include_router(router)`,
      }),
    );
    const actions = (route) => functionFor(route).permissions!.map(({ action }) => action);
    assert.deepEqual([actions("GET /a").includes("s3:GetObject"), actions("DELETE /a")], [true, ["s3:DeleteObject"]]);
  });
});
