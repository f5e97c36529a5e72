import assert from "node:assert/strict";
import { analyse } from "../../src/analysis/analysis";
import { boundariesOf, NO_EDITS, renameContext, routeContexts, study } from "../../src/boundaries";
import type { Boundaries } from "../../src/boundaries/types";
import { contextOf, edgesOf, folderWith, testApp } from "./support";

const read = async (folder: string): Promise<Boundaries> => boundariesOf(await study(folder));
const namesIn = ({ contexts }: Boundaries): string[] => contexts.map(({ name }) => name);

describe("boundaries of Python and Node apps", () => {
  let ecommerce: Boundaries;
  let coffee: Boundaries;
  before(async () => ([ecommerce, coffee] = [await read(testApp("ecommerce")), await read(testApp("coffee"))]));

  it("finds the domains of an app that is laid out in layers", () => {
    assert.deepEqual(namesIn(ecommerce), ["delivery", "order", "payment", "product", "user", "warehouse", "shared"]);
    const ids = ["shop/services/pricing_service", "shop/routes/auth", "Stock", "shop/utils/money"];
    assert.deepEqual(
      ids.map((id) => contextOf(ecommerce, id)),
      ["order", "user", "warehouse", "shared"],
    );
  });

  it("finds the domains of an app that is laid out in features", () => {
    assert.deepEqual(namesIn(coffee), ["loyalty", "menu", "notifications", "orders", "users", "shared"]);
    assert.deepEqual(
      ["src/container", "src/http/routes"].map((id) => contextOf(coffee, id)),
      ["shared", "shared"],
    );
  });

  it("follows injection through an options object, and imports through a package", () => {
    assert.ok(edgesOf(coffee, "injection").includes("OrderService injection LoyaltyService"));
    assert.ok(edgesOf(coffee, "inheritance").includes("NotFoundError inheritance AppError"));
    assert.ok(edgesOf(ecommerce, "import").includes("shop/services/pricing_service import Product"));
    assert.ok(!edgesOf(ecommerce, "call").some((edge) => edge.startsWith("shop/decorators call shop/routes")));
  });

  it("names events after the business, and knows who acts on them", () => {
    const placed = ecommerce.events.find(({ name }) => name === "OrderPlaced");
    assert.ok(placed?.producers.some((each) => each.class === "shop/services/order_service"));
    assert.ok(placed?.consumers.some((each) => each.class === "shop/services/warehouse_service"));
    assert.ok(coffee.events.some(({ name }) => name === "PointsAwarded"));
  });

  it("merges for a transaction, and synchronises for a reader", () => {
    assert.equal(coffee.findings.find(({ subject }) => subject === "coffee-loyalty")?.decision, "merge");
    assert.equal(ecommerce.findings.find(({ subject }) => subject === "shop-products")?.decision, "synchronise");
  });

  it("plans four waves, and a layer with a fallback for each extraction", () => {
    assert.deepEqual(
      coffee.waves.slice(0, 2).map(({ contexts }) => contexts),
      [["shared"], ["users"]],
    );
    assert.equal(coffee.waves[2]?.contexts.at(-1), "orders");
    assert.equal(coffee.plan.first_slice?.name, "notifications");
    const payment = ecommerce.plan.extractions.find(({ context }) => context === "payment");
    assert.equal(payment?.strategy, "parallel run");
    assert.ok(payment.adapters.some(({ context }) => context === "order"));
    assert.match(payment.fallback, /monolith/);
  });

  it("gives each route its context, after the user's edits", async () => {
    const contexts = routeContexts(await analyse(testApp("coffee")), renameContext(NO_EDITS, "orders", "Sales"));
    const [, sales] = [...contexts].find(([{ method, path }]) => method === "POST" && path.endsWith("/orders"))!;
    assert.equal(sales, "sales");
    assert.deepEqual([...new Set(contexts.values())].sort(), ["loyalty", "menu", "notifications", "sales", "shared", "users"]);
  });

  it("finds an event emitter, and the tables of an ORM", async () => {
    assert.ok(
      (await read(testApp("bookings"))).findings.some(({ kind, subject }) => kind === "implicit-events" && subject === "booking:confirmed"),
    );
    assert.ok(edgesOf(await read(testApp("tasks-postgres")), "association").includes("Task association Project"));
  });

  it("keeps the details of an aggregate, and the kinds of an entity, with it", async () => {
    const entity = (name: string, table: string, more = "") =>
      `from db import db\nclass ${name}(db.Model):\n    __tablename__ = "${table}"\n    id = db.Column(db.Integer)\n${more}`;
    const helpers = (noun: string) =>
      ["Rules", "Report", "Timer", "Grader", "Export"].map((job) => `class ${noun}${job}:\n    pass\n`).join("");
    const route = (name: string) =>
      `from flask import Blueprint\nbp = Blueprint("${name}", __name__)\n@bp.get("/${name}")\ndef index():\n    return {}\n`;
    const modules = {
      quiz:
        entity("Quizzes", "quizzes", `class Exam(Quizzes):\n    __mapper_args__ = {"polymorphic_identity": "exam"}\n`) + helpers("Quiz"),
      hint: entity("Hints", "hints", '    quiz_id = db.Column(db.ForeignKey("quizzes.id"))\n'),
      team: entity("Teams", "teams") + helpers("Team"),
      venue: entity("Venues", "venues") + helpers("Venue"),
    };
    const names = Object.keys(modules);
    const found = await read(
      folderWith({
        "requirements.txt": "flask\nflask-sqlalchemy\n",
        "db.py": "from flask_sqlalchemy import SQLAlchemy\ndb = SQLAlchemy()\n",
        "app.py": `from flask import Flask\napp = Flask(__name__)\n${names.map((name) => `import ${name}\napp.register_blueprint(${name}.bp)\n`).join("")}`,
        ...Object.fromEntries(names.map((name) => [`${name}.py`, modules[name] + route(name)])),
      }),
    );
    assert.deepEqual(namesIn(found), ["quiz", "team", "venue", "shared"]);
    assert.deepEqual(found.contexts[0].tables, ["hints", "quizzes"]);
  });

  it("advises consolidating services that share a table", async () => {
    const { plan, findings } = await read(
      folderWith({
        "billing/requirements.txt": "flask\nboto3\n",
        "billing/app.py": `import boto3\nfrom flask import Flask\napp = Flask(__name__)\n@app.get("/due")\ndef due():\n    return boto3.resource("dynamodb").Table("orders").scan()\n`,
        "sales/package.json": `{ "dependencies": { "express": "5", "pg": "8" } }`,
        "sales/server.js": `const app = require("express")();\nconst pool = new (require("pg").Pool)();\napp.post("/orders", () => pool.query("INSERT INTO orders VALUES (1)"));\napp.listen(0);`,
      }),
    );
    assert.equal(plan.consolidate_first, true);
    assert.match(findings[0]!.what, /billing, sales share the table orders/);
  });
});
