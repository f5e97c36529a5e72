import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { assetPath } from "../assets";
import type { Log } from "./log";

export const IS_WINDOWS = process.platform === "win32";

/** Lets `process.execPath` act as Node.js when it is the editor. */
const RUN_AS_NODE = process.versions.electron ? { ELECTRON_RUN_AS_NODE: "1" } : {};

export interface StartOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** Receives the lines of both stdout and stderr. */
  log?: Log;
}

export interface Child {
  /** Resolves to the exit status or the signal's name, once all output has been read. */
  ended: Promise<number | string>;
  /** Signals the process and all that it started. */
  signal(name: "SIGSTOP" | "SIGCONT" | "SIGKILL"): void;
}

/** This process's variables, with nothing left that could lead an AWS client to a real account. */
export function hostEnvironment(): NodeJS.ProcessEnv {
  const harmless = Object.entries(process.env).filter(([name]) => !name.toUpperCase().startsWith("AWS_"));
  return { ...Object.fromEntries(harmless), ...NO_AMBIENT_CREDENTIALS, AWS_ENDPOINT_URL: "http://127.0.0.1:1", SAM_CLI_TELEMETRY: "0" };
}

export const NO_AMBIENT_CREDENTIALS = {
  AWS_CONFIG_FILE: assetPath("local", "no-such-file"),
  AWS_SHARED_CREDENTIALS_FILE: assetPath("local", "no-such-file"),
  AWS_EC2_METADATA_DISABLED: "true",
};

/** Starts processes that end when it is closed, when `signal` aborts, or when this process dies in any way. */
export class Supervisor {
  private readonly children = new Set<Child>();
  private readonly watchdog = spawn(process.execPath, [assetPath("local", "watchdog.cjs")], {
    stdio: ["pipe", "ignore", "ignore"],
    env: { ...hostEnvironment(), ...RUN_AS_NODE, NODE_OPTIONS: "" },
    detached: true,
    windowsHide: true,
  });
  private readonly watchdogEnded = once(this.watchdog, "close").catch(() => undefined);
  private readonly closing = new AbortController();
  /** Aborted once no more processes may start. */
  readonly signal = this.closing.signal;

  constructor(private readonly outerSignal?: AbortSignal) {
    this.watchdog.stdin.on("error", () => undefined);
    if (outerSignal?.aborted) this.stopAll();
    outerSignal?.addEventListener("abort", this.stopAll);
  }

  start(command: string, args: string[], { cwd, env = hostEnvironment(), log }: StartOptions = {}): Child {
    this.signal.throwIfAborted();
    // Windows runs a .cmd file, which the SAM CLI's installer provides, only through its shell.
    const shell = /\.(cmd|bat)$/i.test(command);
    const quote = (word: string) => (shell ? `"${word}"` : word);
    // A process group of its own lets one signal reach whatever it starts.
    const options = { cwd, env, shell, detached: !IS_WINDOWS, windowsHide: true };
    const spawned = spawn(quote(command), args.map(quote), { ...options, stdio: ["ignore", "pipe", "pipe"] });
    for (const input of [spawned.stdout, spawned.stderr]) createInterface({ input, crlfDelay: Infinity }).on("line", (line) => log?.(line));

    let exited = false;
    const child: Child = {
      signal: (name) => void (exited || signalGroup(spawned, name)),
      ended: new Promise((resolve) => {
        spawned.on("error", (error) => resolve(error.message));
        spawned.on("close", (status, signal) => resolve(status ?? String(signal)));
      }),
    };
    if (spawned.pid === undefined) return child;
    this.children.add(child);
    this.tellWatchdog({ started: spawned.pid });
    spawned.on("exit", () => {
      if (!IS_WINDOWS) child.signal("SIGKILL");
      exited = true;
      this.children.delete(child);
      this.tellWatchdog({ ended: spawned.pid });
    });
    return child;
  }

  /** Runs a command to its end. */
  async run(command: string, args: string[], options: Omit<StartOptions, "log"> = {}): Promise<{ ok: boolean; output: string }> {
    const lines: string[] = [];
    const status = await this.start(command, args, { ...options, log: (line) => lines.push(line) }).ended;
    this.signal.throwIfAborted();
    return { ok: status === 0, output: lines.join("\n") };
  }

  /** The folder is removed once the processes have ended. */
  removeAtEnd(folder: string): void {
    this.tellWatchdog({ folder });
  }

  async close(): Promise<void> {
    this.stopAll();
    this.outerSignal?.removeEventListener("abort", this.stopAll);
    await Promise.all([...this.children].map((child) => child.ended));
    this.watchdog.stdin.end();
    await this.watchdogEnded;
  }

  readonly stopAll = (): void => {
    this.closing.abort(this.outerSignal?.reason);
    for (const child of this.children) child.signal("SIGKILL");
  };

  private tellWatchdog(message: object): void {
    this.watchdog.stdin.write(`${JSON.stringify(message)}\n`);
  }
}

function signalGroup({ pid }: ChildProcess, name: NodeJS.Signals): void {
  if (pid === undefined) return;
  try {
    if (!IS_WINDOWS) process.kill(-pid, name);
    else if (name === "SIGKILL") spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
  } catch {
    // The group has already gone.
  }
}

/** The end of a command's output, where its error is. */
export function lastLines(output: string): string {
  return output.trim().split("\n").slice(-25).join("\n");
}
