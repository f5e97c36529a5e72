import assert from "node:assert/strict";
import { compiled, expressApp } from "../support/apps";
import { withView } from "../support/python-apps";

const kindsOf = ({ blockers }) => blockers.map((blocker) => blocker.split(" ")[0]);

describe("a record of what has happened is state:", () => {
  const PYTHON = {
    "the keys that were seen": "if key not in seen: seen[key] = True",
    "when each key was seen": "if key not in seen: seen[key] = time.time()",
    "when the last alert went": "if time.time() - last > 60: last = time.time()",
    "a key that is made up on first use": "if not last: last = secrets.token_hex()",
  };
  for (const [name, body] of Object.entries(PYTHON))
    it(name, async () => {
      const code = `import secrets, time\nseen, last = {}, 0\ndef note(key):\n    global last\n    ${body}`;
      assert.deepEqual(kindsOf(await withView(code, "note(flask.request.json)")), ["in-memory-state"]);
    });

  it("but not the tables that are known to exist", async () => {
    const code = `ensured = {}\ndef ensure(name):\n    if name not in ensured: ensured[name] = True`;
    assert.deepEqual(kindsOf(await withView(code, `ensure("a")`)), []);
  });

  const enqueuing = async (code: string) => {
    const route = `require("express")().post("/:id", (req, res) => { enqueue(req.params.id, async () => {}); res.end(); }).listen(3000);`;
    return kindsOf(await compiled(expressApp({ "index.js": `${code}\n${route}` })));
  };
  const runner = (afterwards: string) => `const queue = [], seen = new Set(); let running = false;
async function drain() {
  if (running) return;
  running = true;
  try { while (queue.length) { const job = queue.shift(); await job.run(); ${afterwards} } } finally { running = false; }
}
function enqueue(id, run) { if (seen.has(id)) return; seen.add(id); queue.push({ id, run }); drain(); }`;

  it("the tasks that a runner has ever taken", async () => assert.deepEqual(await enqueuing(runner("")), ["in-memory-state"]));
  it("but not those that are still waiting", async () => assert.deepEqual(await enqueuing(runner("seen.delete(job.id);")), []));
  it("a Map of when each id came", async () => {
    const code = "const seen = new Map(); function enqueue(id, run) { if (!seen.has(id)) { seen.set(id, Date.now()); run(); } }";
    assert.deepEqual(await enqueuing(code), ["in-memory-state"]);
  });
});
