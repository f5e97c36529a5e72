/** Code actions: Fix with Claude on a blocker, a finding or a route, and then the changes that it offers. */
import * as vscode from "vscode";
import { type Goal, SHARED_PART } from "../../agents/types";
import { isFileIn, isOnLines, pathIn } from "../documents";
import { isAmong, routesOf } from "../routes";
import type { Services } from "../services";
import type { Run } from "./run";

const { QuickFix, RefactorRewrite } = vscode.CodeActionKind;
export const ACTION_KINDS = [QuickFix, RefactorRewrite];

function action(subject: string, kind: vscode.CodeActionKind, goal: Goal): vscode.CodeAction {
  const title = `Fix with Claude: ${subject}`;
  return { title, kind, command: { title, command: "samshift.fixWithClaude", arguments: [goal] } };
}

/** In a file that the offer changes, and on a blocker that it fixes. */
export function offersAt({ reviews }: Services, { job, refined }: Run, uri: vscode.Uri, range: vscode.Range): vscode.CodeAction[] {
  const { changes, parts, report } = refined!.proposal;
  const offer = (title: string, name: string, ...args: string[]): vscode.CodeAction => ({
    title,
    kind: QuickFix,
    command: { title, command: `samshift.${name}`, arguments: args },
  });
  const all = offer("Accept all of Claude's changes", "acceptClaudeChanges");
  const path = pathIn(job.out, uri.fsPath);
  if (!changes.some((change) => change.path === path)) {
    const blockers = reviews.current?.planned?.openBlockers.filter(isOnLines(job.app, uri, range)) ?? [];
    return blockers.some(({ id }) => report.fixedBlockers.includes(id)) ? [all] : [];
  }
  const own = parts.filter(({ name, paths }) => parts.length > 1 && name !== SHARED_PART && paths.includes(path));
  return [
    offer("Show Claude's change to this file", "openClaudeChange", path),
    ...own.map(({ name }) => offer(`Check only Claude's changes to ${name}`, "acceptClaudeChanges", name)),
    all,
  ];
}

export function actionsAt({ reviews, projects }: Services, uri: vscode.Uri, selection: vscode.Range): vscode.CodeAction[] {
  const { start, end } = selection;
  const { saved, planned } = reviews.current ?? {};
  if (!saved || !planned || !vscode.workspace.isTrusted) return [];
  if (isFileIn(saved.out, uri)) {
    return (projects.get(saved.out)?.findings ?? [])
      .filter(({ file, range }) => file === pathIn(saved.out, uri.fsPath) && range.start.line <= end.line && start.line <= range.end.line)
      .map(({ id, check }) => action(check, QuickFix, { kind: "finding", id }));
  }
  const isHere = isOnLines(saved.folder, uri, selection);
  const routes = planned.blueprint.api_gateway.routes.filter(isHere);
  return [
    ...planned.openBlockers.filter(isHere).map(({ id, kind }) => action(kind, QuickFix, { kind: "blocker", id })),
    ...planned.blueprint.lambda_functions
      .filter((lambda) => routes.some((route) => isAmong(routesOf(lambda), route)))
      .map(({ name }) => action(name, RefactorRewrite, { kind: "function", name })),
  ];
}
