import { getSystemErrorMap } from "node:util";

export interface Place {
  file: string;
  line: number;
}

/** A fault in the user's input or machine, shown without a stack trace. */
export class UserError extends Error {
  constructor(
    readonly reason: string,
    readonly nextStep: string,
    readonly place?: Place,
  ) {
    super(`${place ? `${place.file}:${place.line}: ` : ""}${reason}\n${nextStep}`);
    this.name = "UserError";
  }
}

/** The system's own words for why a call failed, such as "permission denied". */
export function systemReason(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}
