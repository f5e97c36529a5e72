import { UserError } from "../../errors";
import type { ClaudeSettings } from "../types";

export const DEFAULTS = { model: "claude-opus-5-6", budget: 10, parallel: 4, retrieval: "lexical" } as const;
/** The newest that needs no data retention, and the newest on Bedrock's Messages endpoint. */
export const PREVIOUS_MODEL = "claude-opus-5-5";

export type Settings = ClaudeSettings & Required<Pick<ClaudeSettings, "provider" | keyof typeof DEFAULTS>> & { baseUrl: string };

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Fills in the defaults. It sends nothing, so call it before anything is written. */
export function checkSettings(given: ClaudeSettings = {}, env = process.env): Settings {
  const { provider = "anthropic", budget = DEFAULTS.budget, parallel = DEFAULTS.parallel, retrieval = DEFAULTS.retrieval } = given;
  const isBedrock = provider === "bedrock";
  const apiKey = isBedrock ? undefined : (given.apiKey || env.ANTHROPIC_API_KEY)?.trim();
  if (!isBedrock && !apiKey) {
    throw new UserError(
      "The Claude engine needs an API key.",
      "Create one at https://platform.claude.com and set ANTHROPIC_API_KEY, or store it in the editor. To use your AWS account, choose the provider bedrock.",
    );
  }
  if (apiKey && !/^[!-~]+$/.test(apiKey)) throw new UserError("The API key has a space or a line break in it.", "Copy it again.");
  if (!(budget > 0 && Number.isFinite(budget))) throw new UserError("The budget must be above 0.", "Give it in US dollars, such as 5.");
  if (!Number.isInteger(parallel) || parallel < 1)
    throw new UserError("The number of functions to work on at once must be a whole number above 0.", "Give one such as 4.");

  const baseUrl = given.baseUrl || (isBedrock ? bedrockUrl(env) : env.ANTHROPIC_BASE_URL || "https://api.anthropic.com");
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (!url || url.password || !(url.protocol === "https:" || (url.protocol === "http:" && LOOPBACK.test(url.hostname))))
    throw new UserError(
      "The base URL is not safe to send your code to.",
      "Give an https address, or one on this machine, with no password.",
    );
  const model = given.model || (isBedrock ? `anthropic.${PREVIOUS_MODEL}` : DEFAULTS.model);
  return { ...given, provider, apiKey, baseUrl, model, budget, parallel, retrieval };
}

function bedrockUrl(env: NodeJS.ProcessEnv): string {
  const region = env.AWS_REGION || env.AWS_DEFAULT_REGION;
  if (!region) throw new UserError("Amazon Bedrock needs a Region.", "Set AWS_REGION, for example to us-east-1.");
  return `https://bedrock-mantle.${region}.api.aws/anthropic`;
}
