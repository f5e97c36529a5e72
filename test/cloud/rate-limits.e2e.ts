import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { serving } from "../support/migrated";
import { cleanProject } from "./edited";
import { limitedApp } from "./state-apps";

const MORE = `app.get("/twin", perMinute(3), remaining);
        app.get("/no-window", rateLimit({ windowMs: process.env.MINUTES * 60000, max: 9 }), remaining);`;

for (const version of ["^5.5.1", "^8.0.0"])
  describe(`express-rate-limit ${version}`, function () {
    this.timeout(300_000);

    it("keeps one count for each limiter, whichever function is asked", async () => {
      await serving(await cleanProject(limitedApp(MORE, version), () => {}), {}, async ({ url, logs }) => {
        async function statusesOf(...requests: string[]) {
          const statuses = [];
          for (const [method, path] of requests.map((request) => request.split(" ")))
            statuses.push((await fetch(url + path, { method })).status);
          return statuses;
        }
        assert.deepEqual(
          await statusesOf("GET /api/a", "GET /api/b", "GET /api/none", "GET /api/a", "GET /health"),
          [200, 200, 404, 429, 200],
        );
        assert.deepEqual(await statusesOf("GET /twin", "GET /no-window"), [200, 200]);
        const [good, bad] = ["POST /login?ok=1", "POST /login"];
        assert.deepEqual(
          await statusesOf(good, good, good, bad, bad, good, "POST /unlock", good),
          [200, 200, 200, 401, 401, 429, 200, 200],
        );
        assert.deepEqual(await statusesOf("GET /brief", "GET /brief"), [200, 429]);
        await sleep(1600);
        assert.deepEqual(await statusesOf("GET /brief"), [200]);
        assert.deepEqual(
          logs.filter((line) => /DENIED|Error/.test(line)),
          [],
        );
      });
    });
  });
