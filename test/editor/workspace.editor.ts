import assert from "node:assert/strict";
import { join } from "node:path";
import { blockedApp, largeApp, MARKUP } from "./apps";
import { blueprintIn, lineOf, read, writeFiles } from "./files";
import { scratch, useWindow } from "./session";
import { eventually } from "./workbench";

describe("an untrusted workspace with several roots", () => {
  const root = join(scratch, "several");
  const app = join(root, "visits", "app.js");
  const out = join(root, "visits", "visits-sam");
  const prepare = (): void => {
    writeFiles(join(root, "visits"), blockedApp);
    writeFiles(join(root, "large"), largeApp(30));
    writeFiles(root, {
      "notes/README.md": "No app.",
      "all.code-workspace": JSON.stringify({ folders: ["visits", "large", "notes"].map((path) => ({ path })) }),
    });
  };
  const ui = useWindow(join(root, "all.code-workspace"), prepare, true);
  const status = (text: string) => ui().panel.getByRole("status").getByText(text).waitFor();

  it("leads from the empty panel to the walkthrough, and to a choice of app", async () => {
    await ui().openPanel();
    await ui().panel.getByRole("button", { name: "Take the walkthrough" }).click();
    await ui().page.getByText("Review the blueprint, then generate").first().waitFor();
    await ui().panel.getByRole("button", { name: "Migrate to SAM" }).click();
    await ui().pick("visits");
    await status("Not ready: 2 blockers");
  });

  it("shows markup in a route as text", async () => {
    await ui().panel.getByText(`/${MARKUP}`).first().waitFor();
    assert.equal(await ui().panel.locator("b").count(), 0);
  });

  it("has blockers in Problems, and follows unsaved edits", async () => {
    await ui().command("Problems: Focus on Problems View");
    await ui().problem("local-disk").waitFor();
    await ui().openFile(app);
    await ui().replaceLine(lineOf(app, "writeFileSync"), "res.status(201);");
    await status("Not ready: 1 blocker.");
    await ui().problem("local-disk").waitFor({ state: "detached" });
    await ui().replaceLine(lineOf(app, "writeFileSync"), "res.status(201 +* ;");
    await ui().panel.getByRole("alert").getByText("app.js:").waitFor();
    await ui().revert();
    await status("Not ready: 2 blockers");
  });

  it("does not start Claude", async () => {
    await ui().panel.getByRole("button", { name: "Fix with Claude" }).first().click();
    await ui().notification("Trust the workspace first").waitFor();
    await ui().clearNotifications();
  });

  it("accepts one blocker in the panel, and leaves the other's route on the monolith with a code action", async () => {
    await ui().panel.getByRole("article").filter({ hasText: "POST /reports" }).getByRole("button", { name: "Accept" }).click();
    await status("Not ready: 1 blocker.");
    await ui().problem("in-memory-state").dblclick();
    await ui().quickFix("Leave its routes on the monolith");
    await status("Ready: 3 routes");
    await ui().panel.getByRole("region", { name: "Not moving" }).getByText("/visits").waitFor();
  });

  it("generates, but runs nothing without trust", async () => {
    await ui().panel.getByRole("button", { name: "Generate" }).click();
    await ui().panel.getByText("Trust this workspace").waitFor();
    for (const name of [/^Run locally/, /^Verify/, /^Deploy with the SAM CLI/, /^Refine with Claude/])
      assert.equal(await ui().panel.getByRole("button", { name }).isDisabled(), true);
    assert.deepEqual(blueprintIn(out).monolith_routes, [{ method: "POST", path: "/visits" }]);
  });

  it("shows edits to blueprint.json, and completes from its schema", async () => {
    const file = join(out, "blueprint.json");
    await ui().panel.getByRole("tab", { name: "Blueprint" }).click();
    await ui().openFile(file);
    await ui().replaceLine(lineOf(file, '"name"'), '"name": "by-hand",');
    await ui().panel.getByRole("heading", { name: "by-hand" }).waitFor();
    await ui().replaceLine(lineOf(file, '"form"'), '"form": ');
    await eventually(async () => {
      await ui().page.keyboard.press("Control+Space");
      await ui().page.locator(".suggest-widget").getByText("wrapped").first().waitFor({ timeout: 3000 });
    });
    await ui().panel.getByRole("alert").getByText("not valid JSON").waitFor();
    await ui().revert();
  });

  it("folds a map of 300 endpoints, and searches, highlights, zooms and exports it", async () => {
    await ui().command("Migrate to SAM");
    await ui().pick("large");
    await status("Ready: 300 routes");
    await ui().command("Open the Panel in an Editor Tab");
    const { wide, page } = ui();
    const node = (name: string) => wide.getByRole("button", { name, exact: true });
    await wide.getByRole("tab", { name: "Map" }).click();
    await node("endpoint /api/area3 (10)").click();
    await node("endpoint GET /api/area3/view0").focus();
    for (const key of ["ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await wide.getByText("area3-items touches 10 endpoints").waitFor();

    await wide.getByRole("textbox", { name: "Search the map" }).fill("area17-items");
    await node("endpoint GET /api/area17/view9").waitFor();
    assert.equal(await wide.locator(".kind-endpoint").count(), 10);
    const width = async () => (await node("table area17-items").boundingBox())!.width;
    const before = await width();
    await node("Zoom In").click();
    await eventually(async () => assert.ok((await width()) > before));

    await node("Export as SVG").click();
    await page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await eventually(() => assert.match(read(root, "large", "map.svg"), /^<svg [^>]*xmlns=[^]*fill="rgb[^]*GET \/api\/area17\/view9/));
    await node("Show as List").click();
    await wide.getByRole("row", { name: /view9.*area17-items/ }).waitFor();
  });

  it("comes back to the first app's decisions", async () => {
    await ui().command("Migrate to SAM");
    await ui().pick("visits");
    await ui().wide.getByText("Ready: 3 routes").waitFor();
  });
});
