/** One request to the Messages API, seen through to a whole answer. */
import { setTimeout as sleep } from "node:timers/promises";
import type Anthropic from "@anthropic-ai/sdk";
import { Stop } from "../stop";
import { Budget } from "./budget";
import type { Answer, Journal } from "./journal";
import { PREVIOUS_MODEL, type Settings } from "./settings";

export type Question = Pick<Anthropic.MessageCreateParams, "model" | "system" | "tools" | "messages">;
export type Say = (message: string) => void;

/** An answer that is cut off may end in half a tool call, so it is asked for again with the next limit. */
const OUTPUT_LIMITS = [16_000, 32_000, 64_000];
const STREAM_RETRIES = 3;
const FIRST_WAIT_MS = 500;
const ADVICE: Record<number, string> = {
  401: "Check the API key, or the AWS credentials.",
  402: "Check the account's billing.",
  403: "Check that the account may use this model.",
  404: "Check the model's name and the base URL.",
};

export class Client {
  readonly budget: Budget;
  private messages?: Promise<Anthropic.Messages>;

  constructor(
    readonly settings: Settings,
    private readonly signal: AbortSignal,
    private readonly journal?: Journal,
  ) {
    this.budget = new Budget(settings.budget);
  }

  async ask(question: Question, say: Say): Promise<Answer> {
    this.signal.throwIfAborted();
    const known = this.journal?.find(question);
    if (known) return known;
    for (const limit of OUTPUT_LIMITS) {
      const { content, stop_reason, wasShortened } = await this.withRetries(question, limit, say);
      if (stop_reason !== "max_tokens") {
        this.journal?.add(question, { content, stop_reason });
        return { content, stop_reason };
      }
      if (wasShortened) throw this.budget.exhausted();
      say(`The answer was cut off at ${limit} tokens`);
    }
    throw new Stop("rejected", `The model's answer did not fit in ${OUTPUT_LIMITS.at(-1)} tokens.`);
  }

  /** The SDK retries until an answer begins. A stream that breaks after that is ours to ask for again. */
  private async withRetries(question: Question, limit: number, say: Say): Promise<Answer & { wasShortened: boolean }> {
    const messages = await (this.messages ??= import("./claude-sdk.js").then((sdk) => sdk.messagesOf(this.settings)));
    for (let retries = 0; ; retries++) {
      const { maxTokens, settle } = await this.budget.reserve(question.model, Buffer.byteLength(JSON.stringify(question)), limit);
      const seen: { isConnected?: boolean; usage?: Anthropic.Usage } = {};
      try {
        const stream = messages.stream({ ...question, max_tokens: maxTokens }, { signal: this.signal });
        stream.on("connect", () => (seen.isConnected = true));
        stream.on("streamEvent", (event, { usage }) => {
          seen.usage = usage;
          if (event.type === "content_block_start" && event.content_block.type === "thinking") say("Thinking");
        });
        return { ...(await stream.finalMessage()), wasShortened: maxTokens < limit };
      } catch (error) {
        this.signal.throwIfAborted();
        if (!seen.isConnected || retries === STREAM_RETRIES) throw this.failure(error as Error);
        say("The answer broke off, and is asked for again");
      } finally {
        settle(seen.usage);
      }
      await sleep(FIRST_WAIT_MS * 2 ** retries, undefined, { signal: this.signal });
    }
  }

  private failure(error: Error & { status?: number; error?: { error?: { message?: string } } }): Stop {
    const { apiKey, baseUrl } = this.settings;
    const { status } = error;
    const detail = (error.error?.error?.message ?? error.message).replace(/\.$/, "");
    const safe = apiKey ? detail.replaceAll(apiKey, "***") : detail;
    const what = `The request to ${new URL(baseUrl).host} failed${status ? ` with status ${status}` : ""}`;
    const advice = /retention/i.test(detail) ? `Choose the model ${PREVIOUS_MODEL}, which needs no data retention.` : ADVICE[status ?? 0];
    return new Stop("interrupted", `${what}: ${safe}. ${advice ?? ""}`.trim());
  }
}
