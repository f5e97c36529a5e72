import { setTimeout as sleep } from "node:timers/promises";
import type { Variables } from "../../local/parameters";
import { redactText } from "../cases/redact";

const MAX_LINES = 100;
/** A server may log an error just after it has answered. */
const DELAY_MS = 30;
const MAX_ERROR = 200;

/** The last lines that a side has printed. */
export class Printed {
  private readonly lines: string[] = [];

  constructor(private readonly secrets: Variables) {}

  add(line: string): void {
    if (this.lines.push(line) > MAX_LINES) this.lines.shift();
  }

  clear(): void {
    this.lines.length = 0;
  }

  /** Secrets are redacted. */
  async read(): Promise<string> {
    await sleep(DELAY_MS);
    return redactText(this.lines.join("\n"), this.secrets);
  }
}

/** The line that names the error, in a traceback or a stack trace. */
export const errorIn = (printed: string): string | undefined =>
  printed
    .match(/(?<!\S)[\w.]*(Error|Exception)( \[\w+\])?: .*/g)
    ?.at(-1)
    ?.slice(0, MAX_ERROR);
