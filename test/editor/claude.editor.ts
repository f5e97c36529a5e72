import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { saveCases } from "../../src/verify/cases/suite";
import { KEY, startMessagesApi } from "../agents/messages-api";
import { counterProject, nativeHealth, playing, replace, type Script, snapshot, TO_DYNAMODB } from "../agents/scenario";
import { blueprintIn, read, writeFiles } from "./files";
import { scratch, setMachineSettings, useWindow } from "./session";

/** The first replay on a machine installs sam and moto. */
const REPLAY_MS = 540_000;

describe("the Claude engine", function () {
  this.timeout(REPLAY_MS + 60_000);
  const folder = join(scratch, "counter");
  const out = join(folder, "counter-sam");
  let api: Awaited<ReturnType<typeof startMessagesApi>>;
  let script: Script | undefined;
  let compiled: object;

  before(async () => {
    cpSync((await counterProject()).app, folder, { recursive: true });
    api = await startMessagesApi((request) => (script ? playing(script)(request) : { breaks: "hang" }));
  });
  after(() => api.close());
  const ui = useWindow(folder, () => setMachineSettings({ "samshift.claude.baseUrl": api.url, "samshift.claude.budget": 7 }));
  const button = (name: string) => ui().panel.getByRole("button", { name, exact: true });
  const shows = (text: string | RegExp) => ui().panel.getByText(text).first().waitFor();
  const offered = () => button("Accept").or(button("Close")).waitFor({ timeout: REPLAY_MS });
  const send = async (): Promise<void> => {
    await shows(`at ${new URL(api.url).host} will be sent`);
    await button("Send").click();
  };

  it("says how to set a key, and writes nothing without one", async () => {
    await ui().command("Migrate to SAM");
    await button("Fix with Claude").click();
    await ui().notification("Set the Claude API Key").waitFor();
    assert.equal(existsSync(out), false);
  });

  it("generates the project, and gives an estimate before it sends anything", async () => {
    await ui().setClaudeKey(KEY);
    await ui().command("Refine with Claude");
    await ui().confirm("Generate");
    await shows(/estimate of the cost is \$[\d.]+, and it stops before \$7/);
    assert.equal(api.requests.length, 0);
    saveCases(
      out,
      [1, 2].map((count) => ({ id: `visit${count}`, source: "generated" as const, method: "POST", path: "/visits" })),
    );
    compiled = snapshot(out);
  });

  it("cancels in the middle of an answer", async () => {
    await send();
    await ui().panel.getByRole("listitem", { name: "Architect" }).getByText("Thinking").waitFor();
    await button("Cancel").click();
    await shows("It was cancelled.");
    assert.deepEqual(snapshot(out), compiled);
  });

  it("starts from a blocker's code action, and pauses after the Architect", async () => {
    script = TO_DYNAMODB;
    await ui().openFile(join(folder, "server.js"));
    await ui().goToLine(blueprintIn(out).blockers[0]!.line);
    await ui().quickFix("Fix with Claude: in-memory-state");
    await send();
    await shows("The counter moves to a table.");
    await shows(/[1-9][\d,]+ tokens in, 300 out/);
    assert.equal(api.requests.length, 4);
    await button("Continue").click();
  });

  it("offers the changes with what they widen", async () => {
    await offered();
    await shows("2 of 2 replayed cases pass");
    await shows("Wider than before: PostVisitsFunction may dynamodb:UpdateItem");
    await shows("Unverified: GET /health");
    await button("shared/server.js").click();
    await ui().page.locator(".monaco-diff-editor").getByText("countVisit").first().waitFor();
    assert.deepEqual(snapshot(out), compiled);
  });

  it("refuses a part that does not pass without the others, and keeps the offer", async () => {
    const part = ui().panel.getByRole("checkbox", { name: "post-visits" });
    await part.click();
    await button("Check Selected").click();
    await shows("These parts change the same lines as the others.");
    await part.click();
    await button("Accept").waitFor();
    assert.deepEqual(snapshot(out), compiled);
  });

  it("writes nothing over a file that has changed since, on disk or in the editor", async () => {
    const original = read(out, "template.yaml");
    writeFiles(out, { "template.yaml": `# Mine\n${original}` });
    await button("Accept").click();
    await ui().notification("template.yaml changed while Claude worked").waitFor();
    writeFiles(out, { "template.yaml": original });

    await ui().openFile(join(out, "shared", "server.js"));
    await ui().replaceLine(1, "// Mine");
    await button("Accept").click();
    await ui().notification("shared/server.js has unsaved edits").waitFor();
    await ui().revert();
    await ui().clearNotifications();
    assert.deepEqual(snapshot(out), compiled);
  });

  it("writes the changes from a code action in a file that they touch", async () => {
    await ui().goToLine(2);
    await ui().quickFix("Accept all of Claude's changes");
    await shows("The changes are in the project.");
    assert.match(read(out, "shared", "server.js"), /await countVisit\(\)/);
  });

  it("rewrites one function, and Reject leaves the project as it was", async () => {
    script = nativeHealth("{ ok: true }");
    const before = snapshot(out);
    await ui().panel.getByRole("tab", { name: "Blueprint" }).click();
    const row = ui().panel.getByRole("listitem", { name: "get-health" });
    await row.getByRole("button").click();
    await row.getByRole("button", { name: "Fix with Claude" }).click();
    await ui().pick("without the framework");
    await send();
    await button("Continue").click();
    await offered();
    await ui().panel.getByRole("group", { name: "Change to functions/get-health/handler.js" }).waitFor();
    await button("Reject").click();
    await ui().panel.getByRole("tab", { name: "Claude" }).waitFor({ state: "detached" });
    assert.deepEqual(snapshot(out), before);
  });

  it("fixes a finding that has no mechanical fix", async () => {
    const [file, fault] = ["functions/get-health/handler.js", 'require("./gone");\n'];
    script = { "Consistency Validator": [{ calls: [replace(file, fault, "")] }] };
    const good = read(out, file);
    writeFiles(out, { [file]: good + fault });
    await ui().panel.getByRole("tab", { name: "Findings" }).click();
    await ui().panel.getByRole("article").filter({ hasText: "./gone" }).getByRole("button", { name: "Fix with Claude" }).click();
    await send();
    await offered();
    await button("Accept").click();
    await shows("The changes are in the project.");
    assert.equal(read(out, file), good);
    assert.deepEqual(api.rejected, []);
  });
});
