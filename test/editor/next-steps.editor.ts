import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { greeterApp, MARKUP } from "./apps";
import { lineOf, read, writeFiles } from "./files";
import { bin, scratch, useWindow } from "./session";
import { eventually } from "./workbench";

/** The first run on a machine installs sam and moto. */
const INSTALL_MS = 540_000;

function processes(): { pid: number; parent: number; command: string }[] {
  const lines = execFileSync("ps", ["-eo", "pid=,ppid=,args="], { encoding: "utf8" }).trim().split("\n");
  return lines
    .map((line) => line.trim().split(/\s+/))
    .map(([pid, parent, ...words]) => ({ pid: +pid, parent: +parent, command: words.join(" ") }));
}

// Its stand-ins are shell scripts.
(process.platform === "win32" ? describe.skip : describe)("the next steps", function () {
  this.timeout(INSTALL_MS + 60_000);
  const folder = join(scratch, "greeter");
  const out = join(folder, "greeter-sam");
  const [hangs, started] = [join(scratch, "monolith.hangs"), join(scratch, "monolith.pid")];
  const start = `echo $$ > '${started}'; if [ -e '${hangs}' ]; then exec sleep 600; fi; exec node app.js`;
  const ui = useWindow(folder, () =>
    writeFiles(folder, { ...greeterApp, ".vscode/settings.json": JSON.stringify({ "samshift.verify.start": start }) }),
  );
  const button = (name: string | RegExp) => ui().panel.getByRole("button", { name, exact: true });
  const section = (name: string) => ui().panel.getByRole("region", { name, exact: true });
  const shows = (text: string | RegExp) => ui().panel.getByText(text).first().waitFor();

  it("deploys by opening `sam build` and then `sam deploy --guided` in the project, and stops if the build fails", async () => {
    await ui().command("Migrate to SAM");
    await button("Generate").click();
    const [calls, broken] = [join(scratch, "sam.log"), join(scratch, "sam.broken")];
    writeFiles(scratch, { "sam.broken": "", "bin/sam": `#!/bin/sh\necho "$PWD $*" | tee -a '${calls}'\ntest ! -e '${broken}'\n` });
    chmodSync(join(bin, "sam"), 0o755);
    try {
      await button(/^Deploy with the SAM CLI/).click();
      await ui().terminal.getByText("exit code: 1").waitFor();
      rmSync(broken);
      await button(/^Deploy with the SAM CLI/).click();
      await eventually(() => assert.equal(read(calls), `${out} build\n${out} build\n${out} deploy --guided\n`));
      await ui().terminal.getByText("deploy --guided").first().waitFor();
    } finally {
      rmSync(join(bin, "sam"));
    }
  });

  it("runs locally until its terminal is interrupted", async () => {
    await button(/^Run locally/).click();
    const address = /http:\/\/127\.0\.0\.1:\d+/;
    await ui().terminal.filter({ hasText: address }).waitFor({ timeout: INSTALL_MS });
    const [url] = (await ui().terminal.innerText()).match(address)!;
    assert.deepEqual(await (await fetch(`${url}/health`)).json(), { ok: true });
    await ui().terminal.click({ force: true });
    await ui().page.keyboard.press("Control+c");
    await eventually(() => assert.rejects(fetch(url)));
  });

  it("cancels Verify, and leaves no process behind", async () => {
    writeFiles(scratch, { "monolith.hangs": "" });
    await ui().command("Verify Against the Monolith");
    await ui().panel.getByText("Generating cases on the monolith").waitFor({ timeout: INSTALL_MS });
    const monolith = await eventually(() => processes().find(({ pid }) => pid === Number(read(started))) ?? assert.fail());
    await eventually(() => assert.match(processes().find(({ pid }) => pid === monolith.pid)!.command, /^sleep/));
    const own = processes().filter(({ parent, command }) => parent === monolith.parent && /moto|watchdog|sleep/.test(command));
    assert.equal(own.length, 3);
    rmSync(hangs);

    await button("Cancel").click();
    await ui().panel.getByRole("tab", { name: "Verify" }).waitFor({ state: "detached" });
    assert.deepEqual(
      processes().filter(({ pid }) => own.some((other) => other.pid === pid)),
      [],
    );
    assert.equal(existsSync(join(out, "verification", "report.json")), false);
  });

  it("verifies, and shows differences by field and a route that was never reached", async () => {
    const code = join(out, "functions", "get-hello", "get-hello.js");
    const line = lineOf(code, "greeting");
    await ui().openFile(code);
    await ui().replaceLine(line, read(code).split("\n")[line - 1].replace('greeting: "hello"', `greeting: "${MARKUP}"`));
    await ui().command("Verify Against the Monolith");
    await ui().confirm("Save and Verify");
    await button("Verify Again").waitFor({ timeout: INSTALL_MS });
    await shows("2 of 3 routes reached");

    const difference = section("Different").getByRole("group", { name: "Difference in body.greeting" });
    assert.deepEqual(await difference.locator("del, ins").allInnerTexts(), ['- "hello"', `+ "${MARKUP}"`]);
    await section("Never reached").getByText("the monolith answered only").waitFor();
    assert.deepEqual(await section("Passed").getByRole("button").allInnerTexts(), ["GET /health"]);
  });

  it("links a route to its source, its function and its case", async () => {
    await section("Never reached").getByRole("button", { name: "GET /retired" }).click();
    await ui()
      .page.locator(".statusbar")
      .getByText(`Ln ${lineOf(join(folder, "app.js"), "/retired")},`)
      .waitFor();
    await section("Different").getByTitle("Open case").first().click();
    await ui().page.locator(".tab.active", { hasText: "cases.json" }).waitFor();
    await section("Different").getByRole("button", { name: "Lambda: get-hello" }).click();
    await ui().page.locator(".tab.active", { hasText: "get-hello.js" }).waitFor();
  });

  it("finds the report again in a new review, and says when the project has changed since", async () => {
    await ui().command("Close the Review");
    await ui().panel.getByRole("tab", { name: "Verify" }).waitFor({ state: "detached" });
    await ui().command("Migrate to SAM");
    await ui().panel.getByRole("tab", { name: "Verify" }).click();
    await shows("2 of 3 routes reached");
    assert.equal(await ui().panel.getByText("has changed since").count(), 0);
    writeFiles(out, { "shared/new.js": "" });
    await shows("The project has changed since this run.");
  });
});
