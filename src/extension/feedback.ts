/** Commands, their progress and their errors. */
import { resolve } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../errors";
import type { Work } from "./core";
import type { Fault } from "./panel/state";

export const log = vscode.window.createOutputChannel("samshift", { log: true });

export const isCancelled = (error: unknown): boolean => (error as Error).name === "AbortError";

/** A notification turns `[text](command:…)` into a link, and messages quote the workspace. */
const asText = (message: string): string => message.replaceAll("](", "]\u200B(").replaceAll("\n", " ");

export function showError(error: unknown): void {
  if (isCancelled(error)) return log.info("Cancelled.");
  log.error(error instanceof UserError ? error.message : (error as Error));
  const message = error instanceof UserError ? error.message : `samshift failed: ${(error as Error).message}`;
  void vscode.window.showErrorMessage(asText(message), "Show Log").then((choice) => choice && log.show());
}

/** An error for the panel to show. Its place is relative to `folder`. */
export function faultOf(error: unknown, folder: string): Fault {
  if (!(error instanceof UserError)) {
    log.error(error as Error);
    return { reason: `samshift failed: ${(error as Error).message}`, nextStep: "The samshift log has the details." };
  }
  const { reason, nextStep, place } = error;
  return { reason, nextStep, place: place && { ...place, file: resolve(folder, place.file) } };
}

export function requireTrust(reason: string): void {
  if (!vscode.workspace.isTrusted) throw new UserError(reason, "Trust the workspace first.");
}

export function command<Args extends unknown[]>(name: string, run: (...args: Args) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`samshift.${name}`, async (...args: Args) => {
    try {
      await run(...args);
    } catch (error) {
      showError(error);
    }
  });
}

export async function withProgress<T>(title: string, run: (work: Work) => Promise<T>): Promise<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title, cancellable: true }, (notification, token) => {
    const cancelling = new AbortController();
    token.onCancellationRequested(() => cancelling.abort());
    const progress = (message: string): void => {
      log.info(`${message}…`);
      notification.report({ message: `${message}…` });
    };
    return run({ signal: cancelling.signal, progress });
  });
}

export const setContext = (name: string, value: boolean): void =>
  void vscode.commands.executeCommand("setContext", `samshift.${name}`, value);
