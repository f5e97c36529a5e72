import assert from "node:assert/strict";
import { join } from "node:path";
import { parseBlueprint } from "../../src/blueprint/read";
import { compile } from "../../src/pipeline";
import { appOf, APPS, expressApp } from "../support/apps";

const server = (path) => `const app = require("express")();\napp.get("${path}", (req, res) => res.json({}));\napp.listen(3000);\n`;
const preview = (folder, options = {}) => compile(folder, "migrate", { ...options, isPreview: true });
const pathsOf = ({ report }) => report.entry_points.map(({ path }) => path);

describe("a preview in the editor", () => {
  for (const name of ["coffee", "ecommerce"]) {
    it(`plans ${name} again from the last analysis, and other choices leave no trace in it`, async () => {
      const folder = join(APPS, name, "app");
      const first = await preview(folder);
      await preview(folder, { auth: "cognito", group: "context" });
      const again = await preview(folder, { edited: parseBlueprint("blueprint.json", first.files.get("blueprint.json")) });
      assert.equal(again.report, first.report);
      assert.deepEqual(again.files, (await compile(folder, "migrate")).files);
    });
  }

  it("sees a file that was typed in, saved or added, and another entry", async () => {
    const folder = expressApp({ "server.js": server("/a") });
    assert.deepEqual(pathsOf(await preview(folder)), ["/a"]);
    assert.deepEqual(pathsOf(await preview(folder, { unsaved: new Map([["server.js", server("/b")]]) })), ["/b"]);
    assert.deepEqual(pathsOf(await preview(folder)), ["/a"]);
    appOf({ "server.js": server("/c") }, folder);
    assert.deepEqual(pathsOf(await preview(folder)), ["/c"]);
    appOf({ "admin.js": server("/d") }, folder);
    await assert.rejects(preview(folder), /several apps/);
    assert.deepEqual(pathsOf(await preview(folder, { entry: "admin.js" })), ["/d"]);
    assert.deepEqual(pathsOf(await preview(folder, { entry: "server.js" })), ["/c"]);
  });
});
