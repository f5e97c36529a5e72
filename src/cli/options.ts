/** What the commands have in common. */
import { createInterface } from "node:readline/promises";
import { stripVTControlCharacters } from "node:util";
import { InvalidArgumentError } from "commander";
import { UserError } from "../errors";

const STOP_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;

/** Text from an app or a model must not steer the terminal. */
const plain = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "");

export const progress = (line: string): void => void process.stderr.write(`${plain(line)}\n`);
export const print = (asJson: boolean | undefined, data: unknown, text: string): void =>
  console.log(asJson ? JSON.stringify(data, null, 2) : plain(text));
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Gives `work` a signal that aborts when this process is told to stop. */
export async function untilStopped<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const stopping = new AbortController();
  const stop = () => stopping.abort(new UserError("Stopped.", "Run the command again to start over."));
  for (const name of STOP_SIGNALS) process.on(name, stop);
  try {
    return await work(stopping.signal);
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, stop);
  }
}

/** The answer in lower case. Ctrl+C and Ctrl+D give an empty one. */
export async function ask(question: string, signal?: AbortSignal): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question(`${question} `, { signal }).catch(() => ""), closed]);
  terminal.close();
  return answer.trim().toLowerCase();
}

/** Anything but a yes is a no. */
export const agrees = async (question: string, signal?: AbortSignal): Promise<boolean> =>
  /^y(es)?$/.test(await ask(`${question} [y/N]`, signal));

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError("A port is a number from 0 to 65535.");
  return Number(text);
}

export function parseUrl(text: string): string {
  if (!/^https?:\/\/[^@]+$/i.test(text) || !URL.canParse(text))
    throw new InvalidArgumentError("Give an http or https address, with no password in it.");
  return text;
}
