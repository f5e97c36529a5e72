import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { scratchFolder } from "../support/apps";
import { exec } from "../support/migrated";

const ROOT = join(__dirname, "../..");

const SOURCES = {
  "npm pack": async (): Promise<string> => {
    const folder = scratchFolder();
    const { stdout } = await exec("npm", ["pack", "--ignore-scripts", "--pack-destination", folder], { cwd: ROOT });
    return join(folder, stdout.trim().split("\n").at(-1)!);
  },
  // It installs what is committed, and builds it.
  "a git URL": async (): Promise<string> => `git+${pathToFileURL(ROOT)}`,
};

for (const [name, source] of Object.entries(SOURCES)) {
  describe(`the CLI, installed globally from ${name}`, function () {
    this.timeout(420_000);

    it("migrates and checks an app outside the checkout", async function () {
      if (name === "a git URL" && !existsSync(join(ROOT, ".git"))) this.skip();
      const cwd = scratchFolder();
      await exec("npm", ["install", "--global", "--prefix", cwd, "--no-audit", "--no-fund", await source()], { cwd });
      cpSync(join(ROOT, "examples/guestbook"), join(cwd, "app"), { recursive: true });
      const samshift = (...args: string[]) => exec(join(cwd, "bin/samshift"), args, { cwd });
      assert.equal(JSON.parse((await samshift("migrate", "app", "--out", "out", "--json")).stdout).ready, true);
      assert.match((await samshift("check", "out", "--lint")).stderr, /No findings/);
      assert.match((await samshift("boundaries", "--help")).stdout, /Examples:\n {2}samshift boundaries /);
    });
  });
}
