import assert from "node:assert/strict";
import { analyse } from "../../src/analysis/analysis";
import { Rig, using } from "../../src/verify/sides/rig";
import { serving } from "../support/migrated";
import { Client } from "../support/scenario.mjs";
import { cleanProject } from "./edited";
import { enableAll, nodeStateApp, pythonStateApp } from "./state-apps";

const upload = (name: string, bytes: number[]) => ({
  file: { field: "file", name, type: "image/png", base64: Buffer.from(bytes).toString("base64") },
});

/** Each with the status that the monolith gives. */
const STEPS: [string, number, object?][] = [
  ["GET /me", 401],
  ["POST /login", 200],
  ["GET /me", 200],
  ["GET /nowhere", 404],
  ["POST /logout", 200],
  ["GET /me", 401],
  ["POST /files", 200, upload("a.png", [0, 255, 10, 13, 128])],
  ["GET /files/a.png", 200],
  ["GET /public/a.png", 200],
  ["HEAD /public/a.png", 200],
  ["GET /files/a.png", 206, { headers: { range: "bytes=1-2" } }],
  ["POST /files", 200, upload("a.png", [1, 2, 3])],
  ["GET /public/a.png", 200],
  ["POST /files", 200, upload("empty.png", [])],
  ["GET /public/empty.png", 200],
  ["GET /public/other.png", 404],
  ["DELETE /files/a.png", 200],
  ["GET /public/a.png", 404],
  ["GET /files/a.png", 404],
];

async function play(url: string) {
  const client = new Client(url);
  const answers = [];
  for (const [request, , more] of STEPS) {
    const [method, path] = request.split(" ");
    const answer = await client.send({ method, path, cookies: true, ...more });
    // Express's page for a missing file shows where the app is installed.
    answers.push({ request, ...answer, body: answer.body.replace(/ENOENT.*/s, "ENOENT") });
  }
  return answers;
}

for (const [language, make] of Object.entries({ node: nodeStateApp, python: pythonStateApp })) {
  describe(`managed state in ${language}`, function () {
    this.timeout(300_000);

    it("answers with sessions and uploads as the monolith did", async () => {
      const app = make();
      const expected = await Rig.use(await analyse(app), {}, (rig) => using(rig.startMonolith(), ({ url }) => play(url)));
      assert.deepEqual(
        expected.map(({ status }) => status),
        STEPS.map(([, status]) => status),
      );
      await serving(await cleanProject(app, enableAll), {}, async ({ url, logs }) => {
        assert.deepEqual(await play(url), expected);
        assert.deepEqual(
          logs.filter((line) => line.includes("DENIED")),
          [],
        );
      });
    });
  });
}
