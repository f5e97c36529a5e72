/** samshift's core, on threads other than the extension host's. */
import { Worker } from "node:worker_threads";
import { assetPath } from "../assets";
import { UserError } from "../errors";
import type * as runs from "./runner/runs";
import { inTurn } from "./scheduling";
import { inEditorTerms } from "./text";
import type { App, Failure, Link, Order, Progress, Reply } from "./worker/protocol";
import type * as requests from "./worker/requests";

type Requests = typeof requests;
type Runs = typeof runs;

export interface Work {
  signal?: AbortSignal;
  progress?: Progress;
}

export class SeveralApps extends Error {
  constructor(readonly choices: App[]) {
    super("There are several apps here.");
  }
}

/** A thread for quick requests, which starts on first use and answers one at a time. */
export class Core {
  private worker?: Worker;
  private readonly enqueue = inTurn();

  request<Name extends keyof Requests>(
    name: Name,
    input: Parameters<Requests[Name]>[0],
    work: Work = {},
  ): Promise<Awaited<ReturnType<Requests[Name]>>> {
    return this.enqueue(() => {
      work.signal?.throwIfAborted();
      // Analysis never yields, so the way to cancel it is to end its thread.
      return exchange(this.thread(), { name, input }, work, (giveUp) => {
        this.dispose();
        giveUp();
      });
    });
  }

  dispose(): void {
    void this.worker?.terminate();
    this.worker = undefined;
  }

  private thread(): Worker {
    if (this.worker) return this.worker;
    const worker = new Worker(assetPath("dist", "worker.js"));
    return (this.worker = worker.once("error", () => this.worker === worker && this.dispose()));
  }
}

/** Long work, on a thread of its own. Cancelling asks it to stop and waits, so that it leaves no process or folder behind. */
export async function runApart<Name extends keyof Runs>(
  name: Name,
  input: Parameters<Runs[Name]>[0],
  link: Partial<Parameters<Runs[Name]>[1]> = {},
): Promise<Awaited<ReturnType<Runs[Name]>>> {
  (link as Work).signal?.throwIfAborted();
  const worker = new Worker(assetPath("dist", "runner.js"));
  try {
    return await exchange<never>(worker, { name, input }, link, () => worker.postMessage({ cancel: true } satisfies Order));
  } finally {
    await worker.terminate();
  }
}

function exchange<Result>(
  worker: Worker,
  order: Order,
  link: Partial<Link<never, never, unknown>>,
  onCancel: (giveUp: () => void) => void,
): Promise<Result> {
  const { signal, progress, ask } = link;
  return new Promise((resolve, reject) => {
    const end = (): void => {
      worker.off("message", receive).off("error", fail).off("exit", exited);
      signal?.removeEventListener("abort", cancel);
    };
    const fail = (error: unknown): void => (end(), reject(signal?.aborted ? signal.reason : error));
    const exited = (): void => fail(new DOMException("The thread was stopped.", "AbortError"));
    const cancel = (): void => onCancel(exited);
    const receive = (reply: Reply): void => {
      if ("progress" in reply) progress?.(reply.progress as never);
      else if ("question" in reply) void ask!(reply.question as never).then((answer) => worker.postMessage({ answer } satisfies Order));
      else if ("failure" in reply) fail(errorOf(reply.failure));
      else {
        end();
        resolve(reply.result as Result);
      }
    };
    worker.on("message", receive).on("error", fail).on("exit", exited);
    signal?.addEventListener("abort", cancel);
    worker.postMessage(order);
  });
}

function errorOf({ reason, nextStep, place, stack, choices }: Failure): Error {
  if (choices) return new SeveralApps(choices);
  return nextStep === undefined ? Object.assign(new Error(reason), { stack }) : new UserError(reason, inEditorTerms(nextStep), place);
}
