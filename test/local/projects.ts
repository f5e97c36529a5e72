import { cpSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { folderWith } from "../support/folders";

export { folderWith };

export function copyOfFixture(name: "node" | "python"): string {
  const folder = folderWith();
  cpSync(join(__dirname, "fixtures", name), folder, { recursive: true });
  return folder;
}

/** With a byte order mark and CRLF, as Windows editors write it. */
export function fixtureEnvFile(): string {
  const lines = [
    "BRANCH=Riverside",
    "JWT_SECRET='from the file'",
    "NOTES_TABLE=my-notes",
    "UNDECLARED=1",
    "AWS_ACCESS_KEY_ID=from-the-file",
  ];
  return join(folderWith({ "settings.env": `\uFEFF${lines.join("\r\n")}\r\n` }), "settings.env");
}

export interface ProbeResult {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- whatever JSON the action gives
  value?: any;
  error?: string;
}

/** Has a fixture's probe function do something. `path` is such as `writer/env`. */
export async function probe({ url }: { url: string }, path: string, input: object = {}): Promise<ProbeResult> {
  const response = await fetch(`${url}/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(input),
  });
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return (await response.json()) as ProbeResult;
}

export async function until(what: string, condition: () => unknown, seconds = 10): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
    await sleep(50);
  }
}
