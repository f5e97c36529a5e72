import assert from "node:assert/strict";
import { analyse } from "../../src/analysis/analysis";
import { Rig, using } from "../../src/verify/sides/rig";
import { folderWith } from "./projects";

/** Each has a row only if its migration has run, and says what the row holds. */
const DATABASES = {
  PostgreSQL: {
    dependencies: { pg: "^8" },
    db: `module.exports = new (require("pg").Pool)({ connectionString: process.env.DATABASE_URL });`,
    migrate: `db.query("create table plans as select 'free' as name").then(() => db.end())`,
    read: `(await db.query("select name from plans")).rows`,
  },
  MongoDB: {
    dependencies: { mongodb: "^6" },
    db: `module.exports = new (require("mongodb").MongoClient)(process.env.DATABASE_URL);`,
    migrate: `db.db().collection("plans").insertOne({ name: "free" }).then(() => db.close())`,
    read: `await db.db().collection("plans").find().project({ _id: 0 }).toArray()`,
  },
};

describe("an app's own migrations", function () {
  this.timeout(300_000);

  for (const [kind, { dependencies, db, migrate, read }] of Object.entries(DATABASES)) {
    it(`run on an empty ${kind} database before each start`, async () => {
      const app = folderWith({
        "package.json": JSON.stringify({ scripts: { "db:migrate": "node migrate.js" }, dependencies: { express: "^5", ...dependencies } }),
        "db.js": db,
        "migrate.js": `const db = require("./db"); ${migrate};`,
        "server.js": `const db = require("./db"); const app = require("express")();
          app.get("/plans", async (req, res) => res.json(${read})); app.listen(3000);`,
      });
      await Rig.use(await analyse(app), {}, async (rig) => {
        const plans = () => using(rig.startMonolith(), async ({ url }) => (await fetch(`${url}/plans`)).json());
        assert.deepEqual([await plans(), await plans()], [[{ name: "free" }], [{ name: "free" }]]);
      });
    });
  }
});
