/** Run locally and deploy. Each is a task, so that it has a terminal and can be stopped. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import which from "which";
import { assetPath } from "../../assets";
import { command, requireTrust } from "../feedback";
import type { SavedReview } from "../review";
import type { Feature } from "../services";

const TOOLKIT = "amazonwebservices.aws-toolkit-vscode";
const TOOLKIT_DEPLOY = "aws.deploySamApplication";
const SAM_INSTALL = "https://docs.aws.amazon.com/serverless-application-model/latest/developerguide/install-sam-cli.html";

export const nextSteps: Feature = ({ panel, reviews }) => {
  const publish = (): void =>
    panel.update({ isTrusted: vscode.workspace.isTrusted, hasToolkit: !!vscode.extensions.getExtension(TOOLKIT) });
  publish();

  const trusted = (run: (saved: SavedReview) => Promise<unknown>) => (): Promise<unknown> => {
    requireTrust("This runs the workspace's code.");
    return run(reviews.generated().saved);
  };

  return [
    vscode.workspace.onDidGrantWorkspaceTrust(publish),
    vscode.extensions.onDidChange(publish),
    command("openGuide", () =>
      vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.file(join(reviews.generated().saved.out, "MIGRATION.md"))),
    ),
    command("serve", trusted(serve)),
    command("deploy", trusted(deploy)),
    command("deployWithToolkit", trusted(deployWithToolkit)),
  ];
};

async function runTask(name: string, execution: vscode.ProcessExecution | vscode.ShellExecution): Promise<vscode.TaskExecution> {
  const task = new vscode.Task({ type: "samshift", step: name }, vscode.TaskScope.Workspace, name, "samshift", execution);
  task.presentationOptions = { focus: true, panel: vscode.TaskPanelKind.Dedicated };
  return vscode.tasks.executeTask(task);
}

/** A real .env is used only when the user names it. */
async function serve({ folder, out }: SavedReview): Promise<unknown> {
  const names = [".env.example", ".env.sample", ".env.test", ".env.local", ".env"].filter((name) => existsSync(join(folder, name)));
  const items = [...names.map((label) => ({ label, args: ["--env", join(folder, label)] })), { label: "No settings file", args: [] }];
  const picked =
    names.length > 0 ? await vscode.window.showQuickPick(items, { placeHolder: "Choose the settings and secrets to run with" }) : items[0];
  const port = vscode.workspace.getConfiguration("samshift").get("localPort", 3000);
  if (!picked) return undefined;
  // The editor's own program can act as Node.js, so the user needs none.
  const args = [assetPath("dist", "cli.js"), "serve", out, "--port", String(port), ...picked.args];
  return runTask("Run locally", new vscode.ProcessExecution(process.execPath, args, { env: { ELECTRON_RUN_AS_NODE: "1" } }));
}

async function deploy({ out }: SavedReview): Promise<void> {
  if (!(await which("sam", { nothrow: true }))) {
    const choice = vscode.window.showErrorMessage("The SAM CLI was not found. Install it, and restart the editor.", "How to Install");
    return void choice.then((chosen) => chosen && vscode.env.openExternal(vscode.Uri.parse(SAM_INSTALL)));
  }
  // Two tasks, since shells do not agree on how to run a command only if the one before it succeeded.
  const sam = (name: string, ...args: string[]) => runTask(name, new vscode.ShellExecution("sam", args, { cwd: out }));
  const build = await sam("Build", "build");
  const exitCode = await new Promise((resolve) => {
    const listener = vscode.tasks.onDidEndTaskProcess((event) => {
      if (event.execution !== build) return;
      listener.dispose();
      resolve(event.exitCode);
    });
  });
  if (exitCode === 0) await sam("Deploy", "deploy", "--guided");
}

/** The Toolkit's commands are not a documented API, so the SAM CLI stands in when this one is missing. */
async function deployWithToolkit(saved: SavedReview): Promise<unknown> {
  const toolkit = vscode.extensions.getExtension(TOOLKIT);
  if (!toolkit) return vscode.commands.executeCommand("extension.open", TOOLKIT);
  await toolkit.activate();
  if (!(await vscode.commands.getCommands()).includes(TOOLKIT_DEPLOY)) return deploy(saved);
  return vscode.commands.executeCommand(TOOLKIT_DEPLOY, vscode.Uri.file(join(saved.out, "template.yaml")));
}
