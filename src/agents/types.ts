/** What the command line and the editor exchange with the Claude engine. All of it but the callbacks is plain data. */
import type { Finding } from "../validator";
import type { VerifyOptions } from "../verify/verify";

export interface ClaudeSettings {
  provider?: "anthropic" | "bedrock";
  /** By default `ANTHROPIC_API_KEY`. Bedrock takes AWS credentials instead. */
  apiKey?: string;
  baseUrl?: string;
  model?: string;
  /** Takes over a step that `model` refuses. */
  fallbackModel?: string;
  /** In US dollars, for one run. */
  budget?: number;
  /** How many functions are worked on at once. */
  parallel?: number;
  retrieval?: "lexical" | "embedding";
  /** A folder with the embedding model, in place of the download. */
  embeddingModel?: string;
}

export type Goal =
  /** Every open blocker and finding, and a native handler for each function in `native`. */
  | { kind: "project"; native?: string[] }
  | { kind: "blocker"; id: string }
  | { kind: "finding"; id: string }
  /** Its blockers and findings, and with `native` a handler without the framework. */
  | { kind: "function"; name: string; native?: boolean };

export const STAGES = {
  architect: "Architect",
  developer: "Code Developer",
  engineer: "SAM Engineer",
  validator: "Consistency Validator",
  replay: "Replay",
} as const;

export type Stage = keyof typeof STAGES;
export type Agent = Exclude<Stage, "replay">;

export interface Usage {
  requests: number;
  inputTokens: number;
  outputTokens: number;
  cacheWriteTokens: number;
  cacheReadTokens: number;
  /** At list prices. */
  dollars: number;
}

export interface Progress {
  stage: Stage;
  /** The stage's part, such as a function's name. */
  step?: string;
  message: string;
  /** Of the whole run so far. */
  usage: Usage;
}

export interface Estimate {
  /** What will be sent, where, and what it may cost: ready to show. */
  text: string;
  /** The files that the agents may read. */
  files: string[];
  dollars: number;
  budget: number;
}

export interface BlueprintReview {
  before: string;
  after: string;
  /** The Architect's own words. */
  summary: string;
  /** Why the text that the user gave last time cannot be used. */
  problem?: string;
}

export interface ClaudeRequest {
  /** The monolith, which is only read. */
  app: string;
  /** The project that the compiler wrote. Only its folder `verification` is written to. */
  out: string;
  goal?: Goal;
  /** The user's own wishes, in plain words. */
  instructions?: string;
  settings?: ClaudeSettings;
  replay?: Pick<VerifyOptions, "envFile" | "setup" | "start" | "ignore">;
  signal?: AbortSignal;
  /** Asked once, before anything is sent. */
  confirm(estimate: Estimate): Promise<boolean>;
  /** The pause after the Architect. Gives the blueprint to go on with, edited or not, or nothing to stop. */
  reviewBlueprint?(review: BlueprintReview): Promise<string | undefined>;
  progress?(progress: Progress): void;
}

export interface FileChange {
  /** Relative to the project, with forward slashes. */
  path: string;
  /** Absent for a new file. */
  before?: string;
  /** Absent for a file that goes. */
  after?: string;
}

export interface ClaudeReport {
  version: 1;
  /**
   * Only `offered` has changes. `rejected`: the checks did not accept them, or an agent got stuck. `interrupted` and
   * `declined`: the next run goes on from here.
   */
  outcome: "offered" | "unchanged" | "rejected" | "interrupted" | "declined";
  /** Why nothing is offered. */
  reason?: string;
  model: string;
  /** What each agent said it did. The checks do not rely on it. */
  steps: { stage: Stage; step?: string; summary: string }[];
  /** Tool calls that were refused, and work that the checks sent back. */
  incidents: { stage: Stage; what: string }[];
  /** Ids. A blocker is fixed when the checks show it, whatever the agents say. */
  fixedBlockers: string[];
  openBlockers: string[];
  /** Routes that the change can affect and that no case reaches. */
  unverified: { route: string; reason: string }[];
  /** To call out beside the diff: wider permissions and new dependencies. */
  widenings: string[];
  /** The validator's findings that are left. */
  findings: Finding[];
  replayed?: { cases: number; passed: number };
  usage: Usage;
}

/** The part with all that is no one function's own. No function can have this name. */
export const SHARED_PART = "(shared)";

export interface Part {
  /** A function's name, for its folder and its entry in the blueprint, or `SHARED_PART`. */
  name: string;
  paths: string[];
}

/** The changes were checked together. To accept only some `parts`, have `narrowProposal` check those. */
export interface Proposal {
  report: ClaudeReport;
  changes: FileChange[];
  parts: Part[];
  /** samshift's own files that go with the changes, in base64. */
  record: Record<string, string>;
}
