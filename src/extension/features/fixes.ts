/** The validator's fixes: in the Findings tab, and as code actions. */
import { dirname, resolve } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../../errors";
import { isInside } from "../../output/paths";
import { count } from "../../text";
import { labelOf, openAt, pathIn, unsavedIn } from "../documents";
import { command } from "../feedback";
import { workspaceEditOf } from "../history";
import { diagnosticOf, type Projects } from "../projects";
import type { Feature, Services } from "../services";
import { type TextChange } from "../text";

const FIX_ALL = vscode.CodeActionKind.SourceFixAll.append("samshift");

/** Its edit is worked out when it is chosen, from the text as it is then. */
class FixAction extends vscode.CodeAction {
  constructor(
    title: string,
    kind: vscode.CodeActionKind,
    readonly changes: () => Promise<TextChange[] | undefined>,
  ) {
    super(title, kind);
  }
}

export const fixes: Feature = (services) => {
  const { panel, projects, reviews } = services;
  panel.on("acceptFixes", ({ dir, shown }) => accept(services, dir, shown));
  panel.on("explainFinding", ({ dir, id }) => {
    const docs = projects.get(dir)?.findings?.find((finding) => finding.id === id)?.docs;
    return docs && vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.parse(docs));
  });
  panel.on("rejectFix", ({ dir, id, isRejected }) => projects.reject(dir, id, isRejected));
  panel.on(
    "openFinding",
    ({ dir, file, line }) => projects.get(dir) && isInside(dir, resolve(dir, file)) && openAt(resolve(dir, file), line),
  );
  return [
    reviews.onDidChange(() => reviews.current?.isGenerated && projects.add(reviews.current.saved.out)),
    command("check", (template?: unknown) => check(services, template)),
    vscode.languages.registerCodeActionsProvider(
      { scheme: "file" },
      {
        provideCodeActions: ({ uri }, range, { only }) => actionsAt(projects, uri, range, only),
        resolveCodeAction: async (action: FixAction) =>
          Object.assign(action, { edit: await workspaceEditOf((await action.changes()) ?? []) }),
      },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix, FIX_ALL] },
    ),
  ];
};

async function accept({ projects, history }: Services, dir: string, shown: { id: string; digest: string }[]): Promise<void> {
  const project = projects.get(dir);
  if (!project) return;
  const title = shown.length === 1 ? project.findings?.find(({ id }) => id === shown[0]!.id)?.fix?.title : undefined;
  const changes = await projects.validator.request("fix", { dir, unsaved: unsavedIn(dir), shown });
  if (!changes || !(await history.apply(title ?? `Accept ${count(shown.length, "change")}`, changes)))
    void vscode.window.showInformationMessage("The file changed after the diff was made. Nothing was applied; the panel has the new diff.");
  await projects.check(project);
}

function actionsAt(projects: Projects, uri: vscode.Uri, range: vscode.Range, only?: vscode.CodeActionKind): FixAction[] {
  const { dir = "", findings = [] } = projects.holding(uri) ?? {};
  const fixable = findings.filter(({ fix }) => fix);
  const fixAll = (kind: vscode.CodeActionKind): FixAction =>
    new FixAction("Fix all samshift findings", kind, () => projects.validator.request("fixEverything", { dir, unsaved: unsavedIn(dir) }));
  // The findings may be a keystroke behind the text, so this is offered without them.
  if (only?.contains(FIX_ALL)) return dir ? [fixAll(FIX_ALL)] : [];

  const actions = fixable
    .filter(
      ({ file, range: { start, end } }) => file === pathIn(dir, uri.fsPath) && start.line <= range.end.line && range.start.line <= end.line,
    )
    .map((finding) => {
      const changes = () => projects.validator.request("fix", { dir, unsaved: unsavedIn(dir), shown: [{ id: finding.id }] });
      const action = new FixAction(finding.fix!.title, vscode.CodeActionKind.QuickFix, changes);
      return Object.assign(action, { diagnostics: [diagnosticOf(finding)], isPreferred: true });
    });
  return actions.length > 0 && fixable.length > 1 ? [...actions, fixAll(vscode.CodeActionKind.QuickFix)] : actions;
}

/** The validator works on any SAM project, but only samshift's own are watched unasked. */
async function check({ projects, panel }: Services, given: unknown): Promise<void> {
  const templates =
    given instanceof vscode.Uri ? [given] : await vscode.workspace.findFiles("**/template.{yaml,yml}", "**/{node_modules,.aws-sam}/**");
  const items = templates.map(({ fsPath }) => ({ label: labelOf(dirname(fsPath)), dir: dirname(fsPath) }));
  if (items.length === 0) throw new UserError("The workspace has no template.yaml.", "Open a SAM project, or run Migrate to SAM.");
  const picked =
    items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { placeHolder: "Choose the SAM project to check" });
  if (!picked) return;
  await Promise.all([panel.show("findings"), projects.check(projects.add(picked.dir))]);
}
