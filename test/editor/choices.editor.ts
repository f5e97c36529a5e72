import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, constants, cpSync, existsSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { nodeStateApp } from "../cloud/state-apps";
import { blueprintIn, copyApp, writeFiles } from "./files";
import { scratch, useWindow } from "./session";

const TEMPLATE = `Transform: AWS::Serverless-2016-10-31
Resources:
  Hello:
    Type: AWS::Serverless::Function
    Properties: { Runtime: python3.13, Handler: app.handler, CodeUri: gone }
`;

describe("the choices in a review", () => {
  const root = join(scratch, "choices");
  const out = join(root, "infra", "cafe");
  const ui = useWindow(root, () => {
    copyApp("coffee", join(root, "coffee"));
    cpSync(nodeStateApp(), join(root, "files"), { recursive: true });
    writeFiles(root, { "other/template.yaml": TEMPLATE });
  });
  const button = (name: string | RegExp) => ui().panel.getByRole("button", { name, exact: true });
  const section = (name: string) => ui().panel.getByRole("region", { name });
  const row = (within: string, name: string) => section(within).getByRole("listitem", { name, exact: true });
  const shows = (text: string | RegExp) => ui().panel.getByText(text).first().waitFor();
  const isAt = async (file: string, line: number): Promise<void> => {
    await ui().page.locator(".tab.active", { hasText: file }).waitFor();
    await ui().page.locator(".statusbar").getByText(`Ln ${line},`).waitFor();
  };

  it("cancels an analysis that does not end", async function () {
    if (process.platform === "win32") this.skip();
    // Reading a pipe that nobody writes to takes for ever.
    const pipe = join(root, ".gitignore");
    execFileSync("mkfifo", [pipe]);
    await ui().command("Migrate to SAM");
    await ui().notification("Looking for the app").getByRole("button", { name: "Cancel" }).click();
    await button("Take the walkthrough").waitFor();
    const writer = openSync(pipe, constants.O_RDWR);
    rmSync(pipe);
    closeSync(writer);
  });

  it("moves sessions and uploads to managed services, which settles their blockers", async () => {
    await ui().command("Migrate to SAM");
    await ui().pick("files");
    await shows("Not ready: 2 blockers");
    await ui().panel.getByRole("checkbox", { name: "Sessions in DynamoDB" }).click();
    await shows("Not ready: 1 blocker.");
    await button("Move to S3").click();
    await shows("Ready: 6 routes");
    await section("Managed state").getByRole("button", { name: "app.js:10" }).click();
    await isAt("app.js", 10);
    await button("Undo: Move uploads").click();
    await ui().panel.getByRole("checkbox", { name: "Uploads in S3", checked: false }).waitFor();
  });

  it("says why Cognito cannot be chosen for an app that signs in with a session", async () => {
    assert.equal(await ui().panel.getByRole("radio", { name: "Amazon Cognito" }).isDisabled(), true);
    await section("Sign-in").getByText("No route issues a JSON Web Token").waitFor();
  });

  it("asks before closing a review that was never generated, and forgets its edits", async () => {
    await ui().command("Close the Review");
    await ui().confirm("Discard");
    await button("Migrate to SAM").click();
    await ui().pick("files");
    await shows("Not ready: 2 blockers");
  });

  it("changes how background work runs", async () => {
    await ui().command("Migrate to SAM");
    await ui().pick("coffee");
    const points = row("Background work", "award-points");
    await points.getByRole("button", { name: "award-points EventBridge" }).click();
    await points.getByRole("button", { name: "LoyaltyService.awardPoints" }).click();
    await isAt("order.service.ts", 73);
    await points.getByRole("checkbox", { name: "Retry it all the same" }).click();
    await points.getByText("A failure is retried").waitFor();

    const notice = row("Background work", "notify-order-ready");
    await notice.getByRole("button", { name: "notify-order-ready SQS" }).click();
    await notice.getByRole("checkbox", { name: "Finish it before answering" }).click();
    await row("Functions", "notify-order-ready").waitFor({ state: "detached" });
  });

  it("gives a call its own function, and refuses to queue one whose result is used", async () => {
    await button("Give a call its own function…").click();
    await ui().page.locator(".quick-input-box input").fill("LoyaltyService.summary");
    await ui().pick("LoyaltyService.summary");
    const call = row("Calls between functions", "LoyaltyService.summary");
    await call.getByRole("button", { name: /^loyalty.*\.ts:\d+$/ }).waitFor();
    await call.getByRole("radio", { name: "Queue it" }).click();
    await ui().notification("a caller uses its result").waitFor();
    await call.getByRole("radio", { name: "Invoke it", checked: true }).waitFor();
    await ui().clearNotifications();
  });

  it("makes a function load the whole app", async () => {
    const lambda = row("Functions", "get-orders");
    await lambda.getByRole("button").click();
    await lambda.getByRole("radio", { name: "Load the whole app" }).click();
    await lambda.getByRole("img", { name: "Loads the whole app" }).waitFor();
  });

  it("chooses Cognito, with links to what it replaces", async () => {
    await ui().panel.getByRole("radio", { name: "Amazon Cognito" }).click();
    await section("Sign-in")
      .getByRole("button", { name: /^POST .*login$/ })
      .waitFor();
    await row("Functions", "post-auth-login").waitFor({ state: "detached" });
  });

  it("refuses a folder that has other files, and generates all of the choices into another", async () => {
    await section("Project folder").getByRole("button", { name: "Change" }).click();
    await ui().page.locator(".quick-input-box input").fill(join(root, "other"));
    await ui().page.locator(".quick-input-message", { hasText: "samshift did not write" }).waitFor();
    await ui().answer("Folder for the SAM project", out);
    await section("Project folder").getByText("infra/cafe").waitFor();
    await button("Generate").click();
    await shows("No findings");

    const { detached_work: work, remote_calls: calls, lambda_functions: functions, cognito } = blueprintIn(out);
    assert.deepEqual(
      work!.map(({ name, runs_in: place, repeat_anyway: repeats }) => [name, place, !!repeats]),
      [
        ["notify-order-ready", "function", false],
        ["award-points", "consumer", true],
        ["record-sales", "consumer", false],
      ],
    );
    assert.deepEqual(
      calls!.map(({ as }) => as),
      ["invoke"],
    );
    assert.equal(functions.find(({ name }) => name === "get-orders")!.form, "wrapped");
    assert.notEqual(cognito, null);
  });

  it("maps the queues, the bus and the invoked function", async () => {
    await ui().panel.getByRole("tab", { name: "Map" }).click();
    await ui()
      .panel.getByRole("row", { name: /collect.*Events of post-orders-collect/ })
      .waitFor();
    await ui()
      .panel.getByRole("row", { name: /^award-points queue/ })
      .waitFor();
    await ui()
      .panel.getByRole("row", { name: /^get-me-loyalty function.*summary/ })
      .waitFor();
  });

  it("closes a generated review and keeps its project, and checks a project that samshift did not write", async () => {
    await ui().command("Close the Review");
    await ui().panel.getByRole("tab", { name: "Blueprint" }).waitFor({ state: "detached" });
    assert.ok(existsSync(join(out, "template.yaml")));
    await ui().command("Check a SAM Project");
    await ui().pick("other");
    await section("other").getByRole("article", { name: "code-uri" }).waitFor();
  });
});
