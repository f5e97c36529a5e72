/**
 * Photographs every view in a real editor, in the side bar and wide at once, into .tools/screenshots. Run `npm run package`
 * first. Arguments name the scenes to take.
 */
import "../test/support/offline";
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assetPath } from "../src/assets";
import { KEY, startMessagesApi } from "../test/agents/messages-api";
import { counterProject, nativeHealth, playing, TO_DYNAMODB } from "../test/agents/scenario";
import { nodeStateApp } from "../test/cloud/state-apps";
import { blockedApp, greeterApp, largeApp } from "../test/editor/apps";
import { copyApp, read, writeFiles } from "../test/editor/files";
import { launch } from "../test/editor/launch";
import { Workbench } from "../test/editor/workbench";

const THEMES = { "Dark Modern": "vscode-dark", "Default High Contrast": "vscode-high-contrast", "Light Modern": "vscode-light" };
const RUN_MS = 540_000;

/** The panel in the side bar and in an editor tab, worked together. */
class Studio {
  constructor(
    readonly ui: Workbench,
    private readonly root: string,
  ) {}

  async click(role: "tab" | "button", name: string | RegExp): Promise<void> {
    for (const view of [this.ui.panel, this.ui.wide]) await view.getByRole(role, { name }).first().click();
  }

  change(path: string, edit: (text: string) => string): void {
    writeFileSync(join(this.root, path), edit(read(this.root, path)));
  }

  async shoot(name: string): Promise<void> {
    for (const [theme, kind] of Object.entries(THEMES)) {
      this.change(".vscode/settings.json", () => JSON.stringify({ "workbench.colorTheme": theme }));
      for (const view of [this.ui.panel, this.ui.wide]) await view.locator(`body.${kind}`).waitFor();
      await this.ui.page.screenshot({ path: assetPath(".tools", "screenshots", `${name}-${kind.replace("vscode-", "")}.png`) });
    }
  }

  async migrate(app: string, sign: string): Promise<void> {
    await this.ui.command("Migrate to SAM");
    await this.ui.pick(app);
    await this.ui.panel.getByRole("tab", { name: "Blueprint" }).click();
    await this.ui.wide.getByText(sign).first().waitFor();
  }

  async generate(): Promise<void> {
    await this.ui.panel.getByRole("button", { name: "Generate" }).click();
    await this.ui.panel.getByRole("region", { name: "Next steps" }).waitFor();
  }
}

const SCENES: Record<string, (studio: Studio, ui: Workbench) => Promise<void>> = {
  async blockers(studio, ui) {
    await studio.shoot("welcome");
    await studio.migrate("visits", "2 blockers");
    await ui.wide.getByRole("button", { name: /^post-mail/ }).click();
    await studio.shoot("blockers");
    await studio.migrate("files", "6 routes");
    await ui.panel.getByRole("checkbox", { name: "Sessions in" }).click();
    await ui.wide.getByText("1 blocker.").waitFor();
    await studio.shoot("state");
  },
  async large(studio, ui) {
    await studio.migrate("large", "300 routes");
    await studio.shoot("large-blueprint");
    await studio.click("tab", "Map");
    await ui.panel.getByRole("button", { name: "Show as Diagram" }).click();
    await studio.click("button", "endpoint /api/area2 (10)");
    await studio.shoot("large-map");
    await ui.panel.getByRole("button", { name: "Show as List" }).click();
  },
  async coffee(studio, ui) {
    await studio.migrate("coffee", "16 routes");
    await studio.click("button", "award-points EventBridge");
    await ui.wide.getByRole("button", { name: /^post-auth-login/ }).click();
    await studio.shoot("blueprint");
    await studio.click("tab", "Map");
    await ui.wide.getByRole("button", { name: "function post-orders-collect", exact: true }).click();
    await ui.wide.getByRole("button", { name: "function job-restock-to-par" }).scrollIntoViewIfNeeded();
    await studio.shoot("map");

    await studio.generate();
    studio.change("coffee-sam/template.yaml", (text) =>
      text
        .replace("CodeUri: functions/get-orders\n", "CodeUri: functions/get-order\n")
        .replace(/^( +)Variables:\n/m, "$&$1  AWS_REGION: eu-west-1\n"),
    );
    await ui.wide.getByRole("button", { name: "Accept All" }).waitFor();
    await studio.shoot("findings");

    studio.change("coffee-sam/shared/src/config.ts", (text) => `// Read once, at start-up.\n${text}`);
    studio.change(
      "coffee/src/config.ts",
      (text) => `// All of the app's settings.\n${text}export const retries = Number(process.env.RETRIES ?? 3);\n`,
    );
    await ui.panel.getByRole("button", { name: "Generate Again" }).click();
    await ui.wide.getByText("Settle 1 conflict").waitFor();
    await studio.shoot("changes");
  },
  async verify(studio, ui) {
    await studio.migrate("greeter", "3 routes");
    await studio.generate();
    studio.change("greeter-sam/functions/get-hello/get-hello.js", (text) => text.replace('"hello", language: "en"', '"Hello"'));
    await ui.command("Verify Against the Monolith");
    await ui.wide.getByText("cases on the monolith again").waitFor({ timeout: RUN_MS });
    await studio.shoot("verifying");
    await ui.wide.getByRole("button", { name: "Verify Again" }).waitFor({ timeout: RUN_MS });
    await studio.shoot("verify");
  },
  async boundaries(studio, ui) {
    await ui.command("Find Service Boundaries");
    await ui.panel.getByRole("button", { name: "Compare with…" }).click();
    await ui.pick("A list of services");
    await ui.answer("Services", "orders, menu, users");
    await ui.wide.getByRole("article", { name: "services" }).waitFor();
    await studio.click("button", /^\S+ \d+ class/);
    await studio.shoot("boundaries");
  },
  async claude(studio, ui) {
    await studio.migrate("counter", "1 blocker");
    await studio.generate();
    await ui.setClaudeKey(KEY);
    await ui.command("Refine with Claude");
    const button = (name: string) => ui.panel.getByRole("button", { name, exact: true });
    for (const [next, name] of Object.entries({ Send: "claude-estimate", Continue: "claude-plan", Accept: "claude" })) {
      await button(next).waitFor({ timeout: RUN_MS });
      await studio.shoot(name);
      if (next !== "Accept") await button(next).click();
    }
    await ui.panel.getByRole("checkbox", { name: "post-visits" }).click();
    await ui.panel.getByRole("checkbox", { name: "Shared code" }).click();
    await button("Check Selected").click();
    await button("Accept").waitFor({ timeout: RUN_MS });
    await studio.shoot("claude-part");
  },
};

async function main(wanted: string[]): Promise<void> {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "samshift-screenshots-")));
  const root = join(dir, "services");
  const native = nativeHealth("{ ok: true }");
  const api = await startMessagesApi(
    playing({ ...TO_DYNAMODB, ...native, Architect: TO_DYNAMODB.Architect!.toSpliced(2, 0, ...native.Architect!) }),
  );
  copyApp("coffee", join(root, "coffee"));
  cpSync(nodeStateApp(), join(root, "files"), { recursive: true });
  cpSync((await counterProject()).app, join(root, "counter"), { recursive: true });
  for (const [name, files] of Object.entries({ visits: blockedApp, greeter: greeterApp, large: largeApp(30) }))
    writeFiles(join(root, name), files);
  writeFiles(root, { ".vscode/settings.json": "{}" });
  writeFiles(dir, { "data/Machine/settings.json": JSON.stringify({ "samshift.claude.baseUrl": api.url }) });
  const editor = await launch({ dir });
  try {
    const ui = new Workbench((await editor.open(root)).page);
    await ui.ready();
    await ui.openPanel();
    await ui.command("Open the Panel in an Editor Tab");
    for (const name of wanted) await SCENES[name]!(new Studio(ui, root), ui);
  } finally {
    api.close();
    await editor.stop();
    rmSync(dir, { recursive: true, force: true });
  }
}

void main(process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENES));
