/** Starts a real editor with a clean profile and the packaged extension: code-server in Chromium, or desktop VS Code. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { downloadAndUnzipVSCode, runVSCodeCommand } from "@vscode/test-electron";
import { _electron, chromium, type Page } from "playwright-core";
import which from "which";
import { assetPath } from "../../src/assets";

export const VSIX = assetPath("samshift.vsix");
const CODE_SERVER = assetPath(".tools", "code-server");

export interface Profile {
  /** An empty folder. */
  dir: string;
  extensions?: string[];
  /** Whether the editor asks for trust, and so starts without it. */
  asksForTrust?: boolean;
  /** A folder that comes first on the editor's PATH. */
  bin?: string;
}

export interface Launched {
  /** Opens a folder or a .code-workspace file in a new window. */
  open(workspace: string): Promise<{ page: Page; close(): Promise<void> }>;
  stop(): Promise<void>;
}

interface Options {
  profile: string[];
  install: string[];
  flags: string[];
  env: Record<string, string>;
}

const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "remote.autoForwardPorts": false,
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "typescript.tsserver.useSyntaxServer": "always",
  "npm.fetchOnlinePackageInfo": false,
  "editor.minimap.enabled": false,
  "editor.autoClosingQuotes": "never",
  "editor.autoClosingBrackets": "never",
  "editor.autoSurround": "never",
  "files.autoSave": "off",
  "files.simpleDialog.enable": true,
  "window.dialogStyle": "custom",
  "security.workspace.trust.startupPrompt": "never",
  "terminal.integrated.gpuAcceleration": "off",
  "samshift.localPort": 0,
};

export function launch({ dir, extensions = [VSIX], asksForTrust, bin }: Profile): Promise<Launched> {
  mkdirSync(join(dir, "data", "User"), { recursive: true });
  writeFileSync(join(dir, "data", "User", "settings.json"), JSON.stringify(SETTINGS));
  const profile = [`--user-data-dir=${join(dir, "data")}`, `--extensions-dir=${join(dir, "extensions")}`];
  const install = extensions.flatMap((file) => ["--install-extension", file]);
  const flags = ["--disable-telemetry", ...(asksForTrust ? [] : ["--disable-workspace-trust"])];
  const PATH = [bin ?? [], process.env.PATH ?? []].flat().join(delimiter);
  // VSCODE_CLI keeps the editor from taking a login shell's variables, and with them its PATH and AWS settings.
  const env = { ...process.env, ANTHROPIC_API_KEY: "", VSCODE_CLI: "1", PATH };
  const options = { profile, install, flags, env };
  return process.env.SAMSHIFT_EDITOR === "desktop" ? desktop(options) : codeServer(dir, options);
}

async function desktop({ profile, install, flags, env }: Options): Promise<Launched> {
  const executablePath = await downloadAndUnzipVSCode();
  await runVSCodeCommand([...profile, ...install]);
  return {
    async open(workspace) {
      const app = await _electron.launch({ executablePath, env, args: [...profile, ...flags, "--skip-release-notes", workspace] });
      // Closing politely would wait on a question about unsaved files.
      return { page: await app.firstWindow(), close: () => app.evaluate(({ app }) => app.exit()).catch(() => undefined) };
    },
    stop: async () => undefined,
  };
}

async function codeServer(dir: string, { profile, install, flags, env: given }: Options): Promise<Launched> {
  const executablePath = process.env.CHROMIUM ?? (await which("chromium", { nothrow: true }));
  if (!existsSync(CODE_SERVER) || !executablePath) throw new Error("code-server or Chromium is missing. Run scripts/install-editor.sh.");
  const node = join(CODE_SERVER, "bin", "node");
  const start = [join(CODE_SERVER, "share", "code-server", "out", "node", "entry.js"), `--config=${join(dir, "config.yaml")}`, ...profile];
  const env = { ...given, EXTENSIONS_GALLERY: "{}", XDG_DATA_HOME: dir };
  await promisify(execFile)(node, [...start, ...install], { env });

  const serve = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-update-check", "--disable-proxy", ...flags];
  // In a process group of its own, so that its extension hosts and watchers end with it.
  const server = spawn(node, [...start, ...serve], { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(server, "exit");
  const kill = (): void => void (server.exitCode === null && server.signalCode === null && process.kill(-server.pid!, "SIGKILL"));
  process.once("exit", kill);
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(server.stdout).on("line", (line) =>
      line
        .match(/listening on (http\S+)/)
        ?.slice(1)
        .forEach(resolve),
    );
    void exited.then(() => reject(new Error("code-server did not start.")));
  });
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  return {
    async open(workspace) {
      const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
      const page = await context.newPage();
      await page.goto(`${url}?${workspace.endsWith(".code-workspace") ? "workspace" : "folder"}=${encodeURIComponent(workspace)}`);
      return { page, close: () => context.close() };
    },
    async stop() {
      await browser.close();
      kill();
      await exited;
    },
  };
}
