/** The workspace's files as the editor has them, saved or not. */
import { readFile } from "node:fs/promises";
import { relative, sep } from "node:path";
import * as vscode from "vscode";
import type { Place } from "../errors";
import { isInside } from "../output/paths";
import { plain } from "./text";

const NOT_SOURCE = /(^|\/)(node_modules|__pycache__|\.?venv|\.git|\.aws-sam|\.samshift)(\/|$)|\.(log|db|sqlite3?|pyc|tmp)$/;

export const pathIn = (folder: string, path: string): string => relative(folder, path).split(sep).join("/");

export const isFileIn = (folder: string, uri: vscode.Uri): boolean => uri.scheme === "file" && isInside(folder, uri.fsPath);

/** Whether a place in `folder` is on the selected lines of a document. */
export const isOnLines =
  (folder: string, uri: vscode.Uri, { start, end }: vscode.Range) =>
  ({ file, line }: Place): boolean =>
    file === pathIn(folder, uri.fsPath) && start.line < line && line <= end.line + 1;

export const dirtyIn = (folder: string): vscode.TextDocument[] =>
  vscode.workspace.textDocuments.filter((document) => document.isDirty && isFileIn(folder, document.uri));

export const unsavedIn = (folder: string): Map<string, string> =>
  new Map(dirtyIn(folder).map((document) => [pathIn(folder, document.fileName), document.getText()]));

export async function currentText(path: string): Promise<string> {
  return dirtyIn(path)[0]?.getText() ?? plain(await readFile(path, "utf8"));
}

export const isSourceIn = (folder: string, path: string): boolean => !NOT_SOURCE.test(pathIn(folder, path));

/** Calls back when a source file below the folder changes, on disk or in an editor. */
export function watch(folder: string, onChange: (path: string) => void): vscode.Disposable {
  const changed = (uri: vscode.Uri): void => {
    if (isFileIn(folder, uri) && isSourceIn(folder, uri.fsPath)) onChange(uri.fsPath);
  };
  const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(vscode.Uri.file(folder), "**"));
  return vscode.Disposable.from(
    watcher,
    watcher.onDidChange(changed),
    watcher.onDidCreate(changed),
    watcher.onDidDelete(changed),
    vscode.workspace.onDidChangeTextDocument(({ document }) => changed(document.uri)),
    // Closing a file without saving it brings the disk's text back.
    vscode.workspace.onDidCloseTextDocument(({ uri }) => changed(uri)),
  );
}

/** Opens a file at a line, counted from 1, without covering the panel when that is an editor tab. */
export async function openAt(path: string, line = 1): Promise<void> {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const other = all.find((group) => !group.isActive)?.viewColumn ?? vscode.ViewColumn.Beside;
  await vscode.window.showTextDocument(vscode.Uri.file(path), {
    viewColumn: activeTabGroup.activeTab?.input instanceof vscode.TabInputWebview ? other : undefined,
    selection: new vscode.Range(line - 1, 0, line - 1, 0),
  });
}

export async function closeTabsOf(path: string): Promise<void> {
  const { fsPath } = vscode.Uri.file(path);
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  await vscode.window.tabGroups.close(tabs.filter(({ input }) => input instanceof vscode.TabInputText && input.uri.fsPath === fsPath));
}

/** The folder as the Explorer names it. */
export function labelOf(folder: string): string {
  const uri = vscode.Uri.file(folder);
  return vscode.workspace.workspaceFolders?.find((root) => root.uri.fsPath === uri.fsPath)?.name ?? vscode.workspace.asRelativePath(uri);
}
