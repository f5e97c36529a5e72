/** The open proposal: its reading of the code, the user's edits to it, and its violations in Problems. */
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import * as vscode from "vscode";
import { EDITS_FILE, type Violation } from "../../boundaries/types";
import { groupBy } from "../../collections";
import { UserError } from "../../errors";
import { SeveralApps } from "../core";
import { labelOf, unsavedIn } from "../documents";
import { showError, withProgress } from "../feedback";
import { inTurn } from "../scheduling";
import type { Services } from "../services";
import type { BoundaryEdit, Proposed, Reading, Rival } from "../worker/boundaries";
import type { App } from "../worker/protocol";

const TITLE = "Find Service Boundaries";

export class BoundariesView {
  private current?: { reading: Reading; proposed: Proposed };
  private watcher?: vscode.FileSystemWatcher;
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("samshift-boundaries");
  private readonly enqueue = inTurn();

  constructor(private readonly services: Services) {}

  required(): { reading: Reading; proposed: Proposed } {
    if (!this.current) throw new UserError("No boundaries are open.", `Run ${TITLE}.`);
    return this.current;
  }

  async open({ folder, entry, rivals = [] }: App & { rivals?: Rival[] }): Promise<void> {
    const { core, panel } = this.services;
    const reading = { id: randomUUID(), folder, entry, unsaved: unsavedIn(folder), rivals };
    try {
      await withProgress(TITLE, (work) =>
        this.enqueue(async () => this.publish(reading, await core.request("scoreBoundaries", reading, work))),
      );
    } catch (error) {
      if (!(error instanceof SeveralApps)) throw error;
      const items = error.choices.map((app) => ({ label: app.entry ?? labelOf(app.folder), app }));
      const chosen = await vscode.window.showQuickPick(items, { title: TITLE, placeHolder: "Choose the app", ignoreFocusOut: true });
      return chosen && this.open(chosen.app);
    }
    this.watchEdits(folder);
    await panel.show("boundaries");
  }

  edit(label: string, edit: BoundaryEdit): Promise<void> {
    const { core, history } = this.services;
    return this.enqueue(async () => {
      const change = await core.request("changeOfBoundaries", { folder: this.required().reading.folder, edit });
      if (!(await history.apply(label, [change])))
        throw new UserError(`${EDITS_FILE} could not be changed.`, "Save or revert it, and try again.");
      await this.rescore();
    });
  }

  /** Scores `rival` in place of any mapping of that name, or drops the mapping. One that cannot be scored changes nothing. */
  setRival(name: string, rival?: Rival): Promise<void> {
    return this.enqueue(() => {
      const { reading } = this.required();
      return this.rescore({ ...reading, rivals: reading.rivals.filter((other) => other.name !== name).concat(rival ?? []) });
    });
  }

  close(): Promise<void> {
    return this.enqueue(async () => {
      this.current = undefined;
      this.watcher?.dispose();
      this.diagnostics.clear();
      this.services.panel.update({ boundaries: null });
    });
  }

  dispose(): void {
    this.watcher?.dispose();
    this.diagnostics.dispose();
  }

  /** Undo, a checkout and the user's own typing all change the file. */
  private watchEdits(folder: string): void {
    this.watcher?.dispose();
    this.watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(vscode.Uri.file(folder), EDITS_FILE));
    const { onDidChange, onDidCreate, onDidDelete } = this.watcher;
    for (const on of [onDidChange, onDidCreate, onDidDelete]) on(() => this.enqueue(() => this.rescore()).catch(showError));
  }

  private async rescore(reading = this.current?.reading): Promise<void> {
    if (reading) this.publish(reading, await this.services.core.request("scoreBoundaries", reading));
  }

  private publish(reading: Reading, proposed: Proposed): void {
    this.current = { reading, proposed };
    const { violations, ...shown } = proposed;
    this.services.panel.update({ boundaries: { ...shown, label: labelOf(reading.folder) } });
    const byFile = [...groupBy(violations, ({ file }) => file)];
    this.diagnostics.clear();
    this.diagnostics.set(byFile.map(([file, found]) => [vscode.Uri.file(join(reading.folder, file)), found.map(diagnosticOf)]));
  }
}

/** Information, since a violation is a cost of the proposal and no fault in the code. */
function diagnosticOf({ from, to, from_service: source, to_service: target, type, line }: Violation): vscode.Diagnostic {
  const message = `${from} (${source}) depends on ${to} (${target}): ${type}.`;
  const diagnostic = new vscode.Diagnostic(new vscode.Range(line - 1, 0, line - 1, 1000), message, vscode.DiagnosticSeverity.Information);
  return Object.assign(diagnostic, { source: "samshift", code: "boundary-violation" });
}
