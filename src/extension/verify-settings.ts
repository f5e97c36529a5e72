import { resolve } from "node:path";
import * as vscode from "vscode";
import type { VerifyOptions } from "../verify/verify";

type Settings = Pick<VerifyOptions, "envFile" | "setup" | "start" | "ignore" | "allowExternal">;

/** How to run the app in `folder`, for Verify and for the replay of Claude's work. An empty setting is one that is not set. */
export function verifySettings(folder: string): Settings {
  const settings = vscode.workspace.getConfiguration("samshift", vscode.Uri.file(folder)).get<Settings>("verify", {});
  const { envFile, setup, start, ignore = [], allowExternal } = settings;
  return {
    envFile: envFile ? resolve(folder, envFile) : undefined,
    setup: setup || undefined,
    start: start || undefined,
    ignore: [...ignore],
    allowExternal: allowExternal === true,
  };
}
