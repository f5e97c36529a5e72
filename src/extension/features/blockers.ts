/** Open blockers, and whatever stops the app or its blueprint from compiling, in Problems. */
import { join } from "node:path";
import * as vscode from "vscode";
import type { Blocker } from "../../blueprint/types";
import { isOnLines } from "../documents";
import { command } from "../feedback";
import type { BlueprintEdit } from "../panel/messages";
import type { Review } from "../review";
import { routesBlockedBy, waysOutOf } from "../routes";
import type { Feature } from "../services";

export const blockers: Feature = ({ reviews, history }) => {
  const diagnostics = vscode.languages.createDiagnosticCollection("samshift-blockers");
  const publish = (): void => {
    diagnostics.clear();
    const { saved, planned, fault } = reviews.current ?? {};
    diagnostics.set(
      (planned?.openBlockers ?? []).map((blocker) => [vscode.Uri.file(join(saved!.folder, blocker.file)), [diagnosticOf(blocker)]]),
    );
    if (!fault?.place) return;
    const error = onLine(fault.place.line, `${fault.reason} ${fault.nextStep}`, vscode.DiagnosticSeverity.Error);
    diagnostics.set(vscode.Uri.file(fault.place.file), [error]);
  };
  return [
    diagnostics,
    reviews.onDidChange(publish),
    command("editBlueprint", (edit: BlueprintEdit) => reviews.required().edit(edit, history)),
    vscode.languages.registerCodeActionsProvider(
      { scheme: "file" },
      { provideCodeActions: ({ uri }, range) => reviews.current && actionsAt(reviews.current, uri, range) },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  ];
};

function onLine(line: number, message: string, severity: vscode.DiagnosticSeverity): vscode.Diagnostic {
  // The editor cuts the range at the end of the line.
  return Object.assign(new vscode.Diagnostic(new vscode.Range(line - 1, 0, line - 1, 1000), message, severity), { source: "samshift" });
}

function diagnosticOf({ line, what, way_out: wayOut, kind }: Blocker): vscode.Diagnostic {
  return Object.assign(onLine(line, `${what} ${wayOut}`, vscode.DiagnosticSeverity.Warning), { code: kind });
}

function actionsAt({ saved, planned }: Review, uri: vscode.Uri, range: vscode.Range): vscode.CodeAction[] {
  if (!planned) return [];
  return planned.openBlockers.filter(isOnLines(saved.folder, uri, range)).flatMap((blocker) => {
    const action = (title: string, edit: BlueprintEdit): vscode.CodeAction => ({
      title,
      kind: vscode.CodeActionKind.QuickFix,
      diagnostics: [diagnosticOf(blocker)],
      command: { title, command: "samshift.editBlueprint", arguments: [edit] },
    });
    const routes = routesBlockedBy(planned.blueprint, blocker);
    const { state } = waysOutOf(planned.blueprint, blocker);
    return [
      ...(state
        ? [action(`Move ${state.kind.replace("_", " ")} to ${state.service}`, { type: "setManagedState", kind: state.kind, enabled: true })]
        : []),
      ...(routes.length > 0 ? [action("Leave its routes on the monolith", { type: "leaveOnMonolith", routes })] : []),
      action("Accept this blocker", { type: "acceptBlocker", id: blocker.id, accepted: true }),
    ];
  });
}
