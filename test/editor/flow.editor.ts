import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { blueprintIn, copyApp, lineOf, read } from "./files";
import { scratch, useWindow } from "./session";
import { eventually } from "./workbench";

const CASES = [
  { framework: "Express", app: "todo", routes: 9, file: "routes/todos.js", lambda: "get-todos", other: "post-todos", comment: "//" },
  {
    framework: "Flask",
    app: "ecommerce",
    routes: 31,
    file: "shop/routes/auth.py",
    lambda: "post-auth-login",
    other: "get-auth-me",
    comment: "#",
  },
];

for (const { framework, app, routes, file, lambda, other, comment } of CASES) {
  describe(`migrating the ${framework} app`, () => {
    const folder = join(scratch, app);
    const out = join(folder, `${app}-sam`);
    const template = join(out, "template.yaml");
    const ui = useWindow(folder, () => copyApp(app, folder));
    const button = (name: string | RegExp) => ui().panel.getByRole("button", { name, exact: true });
    const row = (name: string) => ui().panel.getByRole("listitem", { name, exact: true });
    const listing = () => readdirSync(folder, { recursive: true }).sort();
    let untouched: unknown[];

    const fill = async (name: string, label: string, text: string): Promise<void> => {
      await row(name).getByRole("textbox", { name: label }).fill(text);
      await ui().page.keyboard.press("Enter");
    };

    it("opens the blueprint", async () => {
      untouched = listing();
      await ui().command("Migrate to SAM");
      await ui().panel.getByText(`Ready: ${routes} routes can move`).waitFor();
    });

    it("links a function's route to its source", async () => {
      await row(lambda).getByRole("button").click();
      await row(lambda).getByTitle(file).first().click();
      await ui().editor.getByText(`Lambda: ${lambda}`, { exact: true }).waitFor();
    });

    it("edits the blueprint, refuses a bad edit, and undoes", async () => {
      await fill(lambda, "Name", "renamed");
      await fill("renamed", "Memory", "7");
      await ui().notification("memory must be >= 128").waitFor();
      await fill("renamed", "Memory", "512");
      await button("Undo: Resize renamed").waitFor();

      await row("renamed").getByRole("button", { name: "Merge…" }).click();
      await ui().page.locator(".quick-input-box input").fill(other);
      await ui().pick(other);
      await ui().page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
      await row(other).waitFor({ state: "detached" });
      await button(/^Undo: Merge/).click();
      await row(other).waitFor();
    });

    it("keeps the review over a reload, and has written nothing", async () => {
      await ui().reload();
      await eventually(async () => assert.equal(await row("renamed").getByRole("textbox", { name: "Memory" }).inputValue(), "512"));
      assert.deepEqual(listing(), untouched);
    });

    it("generates the project as edited", async () => {
      await button("Generate").click();
      await ui().panel.getByText("No findings").waitFor();
      await button(/^Run locally/).waitFor();
      assert.equal(blueprintIn(out).lambda_functions.find(({ name }) => name === "renamed")?.memory, 512);
      assert.match(read(template), /CodeUri: functions\/renamed/);
    });

    it("goes from a route to its function and back", async () => {
      await ui().openFile(join(folder, file));
      await ui().followLens("Lambda: renamed", ui().page.locator(".breadcrumbs-control").getByText("renamed", { exact: true }));
      await ui().followLens("Monolith: ", ui().editor.getByText("Lambda: renamed"));
    });

    const broken = "CodeUri: functions/renamde";
    const finding = () => ui().panel.getByRole("article", { name: "code-uri" });

    it("offers a diff for an unsaved fault in the template, and works it out again after more typing", async () => {
      await ui().openFile(template);
      const line = lineOf(template, "CodeUri: functions/renamed");
      await ui().replaceLine(line, "CodeUri: functions/nowhere");
      await finding().locator("del", { hasText: "functions/nowhere" }).waitFor();
      await ui().replaceLine(line, broken);
      await finding().locator("del", { hasText: broken }).waitFor();
      await finding().locator("ins", { hasText: "CodeUri: functions/renamed" }).waitFor();
    });

    it("rejects the diff, accepts it, and undoes that in the editor", async () => {
      await finding().getByRole("button", { name: "Reject" }).click();
      await finding().getByRole("button", { name: "Show it again" }).click();
      await finding().getByRole("button", { name: "Accept" }).click();
      await ui().panel.getByText("No findings").waitFor();
      await ui().editor.getByText("functions/renamed").click();
      await ui().page.keyboard.press("ControlOrMeta+z");
      await finding().locator("del", { hasText: broken }).waitFor();
    });

    it("has the finding in Problems, and fixes it with a code action", async () => {
      await ui().command("Problems: Focus on Problems View");
      await ui().problem("functions/renamde does not exist").dblclick();
      await ui().quickFix("Use functions/renamed");
      await ui().panel.getByText("No findings").waitFor();
      await ui().revert();
    });

    it("fixes several at once, from the panel and with Fix All", async () => {
      const generated = read(template);
      const faulty = generated.replace("CodeUri: functions/renamed", broken).replace(/^( +)Variables:\n/m, "$&$1  AWS_REGION: eu-west-1\n");
      writeFileSync(template, faulty);
      await ui().editor.getByText("functions/renamde").waitFor();
      await button("Accept All").click();
      await eventually(() => assert.equal(read(template), generated));
      await button(/^Undo: Accept/).click();
      await button(/^Redo: Accept/).waitFor();
      assert.equal(read(template), faulty);
      await button("Accept All").waitFor();

      await ui().openFile(template);
      // The editor drops its request for actions when diagnostics arrive, as the slow linters' may just now.
      await eventually(async () => {
        await ui().command("Fix All");
        await ui().panel.getByText("No findings").waitFor({ timeout: 5000 });
      });
      await ui().page.keyboard.press("ControlOrMeta+s");
      await eventually(() => assert.equal(read(template), generated));
    });

    it("merges a change in the monolith with edits to the project, and shows a conflict", async () => {
      const shared = join(out, "shared", file);
      const retitled = (text: string, title: string): string => `${comment} ${title}\n${text}`;
      writeFileSync(template, `# My note\n${read(template)}`);
      writeFileSync(shared, retitled(read(shared), "mine"));
      writeFileSync(join(folder, file), retitled(read(folder, file), "theirs"));
      await ui().panel.getByText("Out of date").waitFor();
      await ui().panel.getByRole("tab", { name: "Blueprint" }).click();
      await fill("renamed", "Timeout", "11");
      await button("Undo: Resize renamed").waitFor();

      await button("Generate Again").click();
      const conflict = ui().panel.getByRole("article", { name: `Conflict in shared/${file}` });
      await conflict.getByText(`${comment} theirs`).waitFor();
      await ui().panel.getByRole("region", { name: "Merged with your edits" }).getByText("template.yaml").click();
      await ui().page.locator(".monaco-diff-editor").getByText("Timeout: 11").first().waitFor();
      assert.doesNotMatch(read(template), /Timeout: 11/);
      assert.equal(await button("Apply Changes").isDisabled(), true);

      await conflict.getByRole("radio", { name: "Keep both" }).click();
      await button("Apply Changes").click();
      await ui().panel.getByText("Up to date").waitFor();
      assert.match(read(template), /^# My note\n[^]*Timeout: 11/);
      assert.match(read(shared), /^<<<<<<< yours\n.* mine\n=======\n.* theirs\n>>>>>>> generated\n/);
    });
  });
}
