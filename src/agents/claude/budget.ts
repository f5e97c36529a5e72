import type Anthropic from "@anthropic-ai/sdk";
import { Stop } from "../stop";
import type { Usage } from "../types";

/** US dollars for a million tokens. Where a model reads its cache for less, the budget errs on the safe side. */
interface Price {
  input: number;
  output: number;
  cacheRead: number;
}

const PRICES: [RegExp, Price][] = [
  [/claude-opus-5-[56]$/, { input: 4, output: 20, cacheRead: 0.2 }],
  [/claude-opus-(5|4-[5-8])$/, { input: 5, output: 25, cacheRead: 0.5 }],
  [/claude-sonnet-5(-[56])?$/, { input: 2, output: 10, cacheRead: 0.2 }],
  [/claude-fable-5-2$/, { input: 8, output: 40, cacheRead: 0.8 }],
  [/claude-sonnet-4-[56]$/, { input: 3, output: 15, cacheRead: 0.3 }],
  [/claude-haiku-4-5$/, { input: 1, output: 5, cacheRead: 0.1 }],
];
/** For any other model: the highest price of a current one, so that the budget still holds. */
const HIGHEST: Price = { input: 10, output: 50, cacheRead: 1 };
const CACHE_WRITE_FACTOR = 1.25;
/** Low on purpose: code takes more tokens than prose. */
const BYTES_PER_TOKEN = 2.5;
const MIN_OUTPUT_TOKENS = 2000;

export const priceOf = (model: string): Price | undefined => PRICES.find(([name]) => name.test(model.replace(/-\d{8}$/, "")))?.[1];
export const tokensIn = (bytes: number): number => Math.ceil(bytes / BYTES_PER_TOKEN);

type Tokens = Partial<Omit<Usage, "dollars" | "requests">>;

export function costOf(model: string, { inputTokens = 0, outputTokens = 0, cacheWriteTokens = 0, cacheReadTokens = 0 }: Tokens): number {
  const { input, output, cacheRead } = priceOf(model) ?? HIGHEST;
  return ((inputTokens + cacheWriteTokens * CACHE_WRITE_FACTOR) * input + cacheReadTokens * cacheRead + outputTokens * output) / 1e6;
}

export interface Reservation {
  maxTokens: number;
  /** Replaces what was held back with what the API counted. */
  settle(usage?: Anthropic.Usage): void;
}

/** Holds back the most that a request can cost before it is sent, so that parallel requests cannot overspend either. */
export class Budget {
  readonly usage: Usage = { requests: 0, inputTokens: 0, outputTokens: 0, cacheWriteTokens: 0, cacheReadTokens: 0, dollars: 0 };
  private readonly held = new Map<Promise<void>, number>();

  constructor(private readonly limit: number) {}

  async reserve(model: string, requestBytes: number, wantedTokens: number): Promise<Reservation> {
    const input = costOf(model, { cacheWriteTokens: tokensIn(requestBytes) });
    const affordable = (): number => {
      const left = [...this.held.values()].reduce((rest, dollars) => rest - dollars, this.limit - this.usage.dollars - input);
      return Math.floor(left / costOf(model, { outputTokens: 1 }));
    };
    while (affordable() < wantedTokens && this.held.size > 0) await Promise.race(this.held.keys());
    const maxTokens = Math.min(wantedTokens, affordable());
    if (maxTokens < MIN_OUTPUT_TOKENS) throw this.exhausted();

    let release!: () => void;
    const settled = new Promise<void>((resolve) => (release = resolve));
    this.held.set(settled, input + costOf(model, { outputTokens: maxTokens }));
    return {
      maxTokens,
      settle: (usage) => {
        if (usage) this.add(model, usage);
        this.held.delete(settled);
        release();
      },
    };
  }

  exhausted(): Stop {
    return new Stop("interrupted", `The next request could exceed the budget of $${this.limit}.`);
  }

  private add(model: string, usage: Anthropic.Usage): void {
    const tokens = {
      inputTokens: usage.input_tokens,
      outputTokens: usage.output_tokens,
      cacheWriteTokens: usage.cache_creation_input_tokens ?? 0,
      cacheReadTokens: usage.cache_read_input_tokens ?? 0,
    };
    for (const [name, count] of Object.entries({ ...tokens, requests: 1, dollars: costOf(model, tokens) }))
      this.usage[name as keyof Usage] += count;
  }
}
