import { verify, type VerifyOptions } from "../../verify/verify";
import type { Link } from "../worker/protocol";

/** The report goes to the project's folder, where the view reads it. */
export async function runVerify(input: { app: string; out: string; options: VerifyOptions }, { signal, progress }: Link): Promise<void> {
  await verify(input.app, input.out, { ...input.options, signal, progress });
}
