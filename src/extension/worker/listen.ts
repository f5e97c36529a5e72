/** A thread's end of the protocol. It gets one request at a time. */
import { parentPort } from "node:worker_threads";
import { SeveralApps } from "../../analysis/project/app-folder";
import { UserError } from "../../errors";
import type { Failure, Link, Order, Reply } from "./protocol";

const send = (reply: Reply): void => parentPort!.postMessage(reply);

export function listen(answer: (name: string, input: never, link: Link<unknown, unknown, never>) => Promise<unknown>): void {
  const cancelling = new AbortController();
  const { signal } = cancelling;
  let settle: ((answer?: never) => void) | undefined;
  const ask = (question: unknown): Promise<undefined> =>
    new Promise((resolve) => {
      settle = resolve;
      if (signal.aborted) settle();
      else send({ question });
    });
  signal.addEventListener("abort", () => settle?.());

  parentPort!.on("message", async (order: Order) => {
    if ("cancel" in order) return cancelling.abort();
    if ("answer" in order) return settle?.(order.answer as never);
    try {
      send({ result: await answer(order.name, order.input as never, { signal, ask, progress: (progress) => send({ progress }) }) });
    } catch (error) {
      send({ failure: failureOf(error as Error) });
    }
  });
}

function failureOf(error: Error): Failure {
  if (!(error instanceof UserError)) return { reason: error.message, stack: error.stack };
  const { reason, nextStep, place } = error;
  return { reason, nextStep, place, choices: error instanceof SeveralApps ? error.choices : undefined };
}
