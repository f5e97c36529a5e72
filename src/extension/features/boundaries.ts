/** "Find Service Boundaries", and what the user can do in its view. */
import { join, resolve } from "node:path";
import * as vscode from "vscode";
import { SHARED } from "../../boundaries/types";
import { UserError } from "../../errors";
import { kebab } from "../../names";
import { isInside } from "../../output/paths";
import { askForRival } from "../boundaries/compare";
import { BoundariesView } from "../boundaries/view";
import { runApart } from "../core";
import { openAt } from "../documents";
import { command } from "../feedback";
import type { Feature } from "../services";
import type { Reading } from "../worker/boundaries";

export const boundaries: Feature = (services) => {
  const { panel, secrets } = services;
  const view = new BoundariesView(services);
  panel.on("findBoundariesAgain", () => view.open(view.required().reading));
  panel.on("closeBoundaries", () => view.close());
  panel.on("showViolations", () => vscode.commands.executeCommand("workbench.panel.markers.view.focus"));
  panel.on("confirmContext", ({ name, isConfirmed }) =>
    view.edit(`${isConfirmed ? "Confirm" : "Unconfirm"} ${name}`, { type: "confirm", name, isConfirmed }),
  );
  panel.on("renameContext", async ({ name }) => {
    const to = await askForName(`Rename ${name}`, name);
    if (!to || to === name) return;
    await view.edit(`Rename ${name} to ${to}`, { type: "rename", name, to });
    await panel.show("boundaries", to);
  });
  panel.on("moveClass", async ({ id }) => {
    const { classes, contexts } = view.required().proposed;
    const [unit, from] = [classes.find((each) => each.id === id), contexts.find((context) => context.classes.includes(id))];
    if (!unit || !from) return;
    const others = [...new Set([...contexts.map(({ name }) => name), SHARED])].filter((name) => name !== from.name);
    const to = await pickContext(`Move ${id}`, others);
    if (!to || to === from.name) return;
    await view.edit(`Move ${id} to ${to}`, { type: "move", unit, to });
    await panel.show("boundaries", from.classes.length > 1 ? from.name : to);
  });
  panel.on("compareBoundaries", async () => {
    const rival = await askForRival(view.required().reading, secrets);
    if (rival) await view.setRival(rival.name, rival);
  });
  panel.on("dropMapping", ({ name }) => view.setRival(name));
  panel.on("adoptMapping", async ({ name }) => {
    const rival = view.required().reading.rivals.find((each) => each.name === name);
    if (!rival || !("edits" in rival)) return;
    await view.edit("Adopt Claude's proposal", { type: "adopt", edits: rival.edits });
    await view.setRival(name);
  });
  panel.on("exportBoundaries", () => exportTo(view.required().reading));
  panel.on("openBoundarySource", async ({ file, line }) => {
    const { folder } = view.required().reading;
    if (isInside(folder, resolve(folder, file))) await openAt(resolve(folder, file), line);
  });
  return [
    view,
    command("findBoundaries", async (uri?: unknown) => {
      const folder = uri instanceof vscode.Uri ? uri : await pickFolder();
      if (folder) await view.open({ folder: folder.fsPath });
    }),
  ];
};

async function exportTo(reading: Reading): Promise<void> {
  const text = await vscode.window.showInputBox({
    title: "Folder for the decision record, the graph, the mapping and the violations",
    prompt: "A new or empty folder, or one that samshift wrote",
    value: join(reading.folder, "boundaries"),
    ignoreFocusOut: true,
  });
  if (!text?.trim()) return;
  const out = resolve(reading.folder, text.trim());
  await runApart("exportBoundaries", { reading, out });
  await vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.file(join(out, "DECISION.md")));
}

async function pickFolder(): Promise<vscode.Uri | undefined> {
  const roots = vscode.workspace.workspaceFolders ?? [];
  if (roots.length === 0) throw new UserError("No folder is open.", "Open the folder of a Python, JavaScript, TypeScript or Java app.");
  return (roots.length === 1 ? roots[0] : await vscode.window.showWorkspaceFolderPick({ ignoreFocusOut: true }))?.uri;
}

async function pickContext(title: string, names: string[]): Promise<string | undefined> {
  const another = "New context…";
  const chosen = await vscode.window.showQuickPick([...names, another], { title, placeHolder: "Choose its context", ignoreFocusOut: true });
  return chosen === another ? askForName(title) : chosen;
}

async function askForName(title: string, value?: string): Promise<string | undefined> {
  const prompt = "Another context's name merges the two.";
  const text = await vscode.window.showInputBox({ title, value, prompt, ignoreFocusOut: true });
  return text && (kebab(text) || text);
}
