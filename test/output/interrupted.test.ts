import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { appOf, expressApp, scratchFolder } from "../support/apps";
import { CLI, filesIn, samshift } from "../support/cli";

const serverOf = (...paths: string[]): string =>
  `require("express")()${paths.map((path) => `.get("${path}", (req, res) => res.end("${path}"))`).join("")}.listen(1);\n`;

const FAULTS = {
  "the disk is full": 'throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" })',
  "it is killed": 'process.kill(process.pid, "SIGKILL")',
};

/** Migrates, with `fault` in place of the given call to a function of fs. */
function migrateUntil(app: string, out: string, name: string, call: number, fault: string) {
  const preload = `const fs = require("fs"), { ${name} } = fs; let calls = 0;
    fs.${name} = (...args) => { if (++calls === ${call}) ${fault}; return ${name}(...args); };
    require("module").syncBuiltinESMExports();`;
  const hook = join(appOf({ "hook.cjs": preload }), "hook.cjs");
  return spawnSync(process.execPath, ["--require", hook, CLI, "migrate", app, "--out", out], { encoding: "utf8" });
}

const contentsOf = (folder: string): string[][] =>
  filesIn(folder)
    .filter((path) => !path.startsWith(".samshift/stage/"))
    .map((path) => [path, readFileSync(join(folder, path), "latin1")]);

describe("migrate, interrupted", function () {
  this.timeout(60_000);
  const app = expressApp({ "server.js": serverOf("/a", "/b") });
  const [earlier, later] = [join(scratchFolder(), "out"), join(scratchFolder(), "out")];
  function copyOfEarlier(): string {
    const out = join(scratchFolder(), "out");
    cpSync(earlier, out, { recursive: true });
    return out;
  }
  before(() => {
    samshift("migrate", app, "--out", earlier);
    writeFileSync(join(app, "server.js"), serverOf("/b", "/c"));
    cpSync(earlier, later, { recursive: true });
    samshift("migrate", app, "--out", later);
  });

  for (const [reason, fault] of Object.entries(FAULTS)) {
    it(`leaves the old project whole when ${reason} in mid-write`, () => {
      const out = copyOfEarlier();
      const { status, signal, stderr } = migrateUntil(app, out, "writeFileSync", 4, fault);
      assert.ok(signal === "SIGKILL" || (status === 2 && /Cannot write .*ENOSPC[^]*free space/.test(stderr)), stderr);
      assert.deepEqual(contentsOf(out), contentsOf(earlier));
    });

    it(`leaves no half of a first project when ${reason}, and nothing in the way of the next run`, () => {
      const out = join(scratchFolder(), "out");
      assert.notEqual(migrateUntil(app, out, "writeFileSync", 4, fault).status, 0);
      assert.equal(existsSync(out), false);
      assert.equal(samshift("migrate", app, "--out", out).status, 0);
      assert.deepEqual(readdirSync(join(out, "..")), ["out"]);
    });
  }

  it("leaves a file whole when the disk fills during `check --fix`", () => {
    const out = copyOfEarlier();
    const template = join(out, "template.yaml");
    writeFileSync(template, readFileSync(template, "utf8").replace("CodeUri: functions/get-a", "CodeUri: functions/get-aa"));
    const before = contentsOf(out);
    const { status, stderr } = spawnSync("sh", ["-c", 'ulimit -f 1; exec "$@"', "sh", process.execPath, CLI, "check", out, "--fix"]);
    assert.match(`${status} ${stderr}`, /^2 samshift: Cannot write .*template\.yaml: file too large/);
    assert.deepEqual(contentsOf(out), before);
  });

  for (const call of [1, 2, 4, 7]) {
    it(`finishes on the next run when it is killed at rename ${call}`, () => {
      const out = copyOfEarlier();
      assert.equal(migrateUntil(app, out, "renameSync", call, FAULTS["it is killed"]).signal, "SIGKILL");
      assert.equal(samshift("migrate", app, "--out", out).status, 0);
      assert.deepEqual(contentsOf(out), contentsOf(later));
    });
  }
});
