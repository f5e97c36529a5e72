/** Other decompositions to score beside the proposal: a file's, a list of names, or Claude's. */
import * as vscode from "vscode";
import { readInput } from "../../files";
import { readSettings } from "../claude/settings";
import { runApart } from "../core";
import { labelOf } from "../documents";
import { requireTrust, withProgress } from "../feedback";
import type { Reading, Rival } from "../worker/boundaries";

/** Undefined if the user backs out. */
export async function askForRival(reading: Reading, secrets: vscode.SecretStorage): Promise<Rival | undefined> {
  const items = [
    { label: "A mapping file…", description: "CSV with a class and a service on each line", ask: () => fromFile(reading) },
    { label: "A list of services…", description: "Classes are mapped to them by name", ask: fromNames },
    { label: "Claude's names", description: "For the contexts as they are", ask: () => fromClaude(reading, secrets, "names") },
    { label: "Claude's decomposition", description: "Its own contexts", ask: () => fromClaude(reading, secrets, "decomposition") },
  ];
  return (await vscode.window.showQuickPick(items, { placeHolder: "Choose what to score beside the proposal" }))?.ask();
}

async function fromFile({ folder }: Reading): Promise<Rival | undefined> {
  const options = { title: "Choose a mapping", defaultUri: vscode.Uri.file(folder), filters: { CSV: ["csv", "tsv", "txt"] } };
  const [file] = (await vscode.window.showOpenDialog(options)) ?? [];
  return file && { name: labelOf(file.fsPath), text: readInput(file.fsPath, "Choose another file.") };
}

async function fromNames(): Promise<Rival | undefined> {
  const names = await vscode.window.showInputBox({ title: "Services", prompt: "Their names, with commas between.", ignoreFocusOut: true });
  return names?.trim() ? { name: "services", text: `service\n${names.replaceAll(",", "\n")}` } : undefined;
}

async function fromClaude(reading: Reading, secrets: vscode.SecretStorage, kind: "names" | "decomposition"): Promise<Rival | undefined> {
  requireTrust("This sends names from the workspace's code to Claude.");
  const settings = await readSettings(secrets);
  const ask = async (detail: string): Promise<boolean> =>
    !!(await vscode.window.showInformationMessage("Send an outline of the code to Claude?", { modal: true, detail }, "Send"));
  const proposal = await withProgress("Ask Claude", (work) => runApart("proposeContexts", { reading, kind, settings }, { ...work, ask }));
  return proposal && { ...proposal.mapping, edits: proposal.edits, summary: proposal.summary };
}
