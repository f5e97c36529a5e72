/** All that the panel shows. The extension owns it, and sends the fields that change. */
import type { ClaudeReport, Part, Stage, Usage } from "../../agents/types";
import type { Blocker, Blueprint } from "../../blueprint/types";
import type { Place } from "../../errors";
import type { Resolution } from "../../output/changes";
import type { ShownFinding } from "../worker/findings";
import type { PreviewedFile } from "../worker/generate";
import type { BoundariesState } from "./boundaries";
import type { VerificationState } from "./verification";
import type { Hunk } from "../worker/hunks";

export interface ReviewState {
  /** The last one that compiled. */
  blueprint: Blueprint;
  openBlockers: Blocker[];
  /** Where each of the blueprint's remote calls is first made, by its callee. */
  callSites: Record<string, Place>;
  out: string;
  isGenerated: boolean;
  isOutdated: boolean;
}

export interface Fault {
  reason: string;
  nextStep: string;
  /** With an absolute path. */
  place?: Place;
}

export interface ProjectState {
  dir: string;
  label: string;
  /** Absent until the first check has ended. */
  findings?: (ShownFinding & { isRejected: boolean })[];
  fault?: string;
}

export type ChangeState = Omit<PreviewedFile, "before" | "after"> & { resolution?: Resolution };

export interface ClaudeState {
  /** `ended` is with nothing to offer. */
  phase: "working" | "cancelling" | "offered" | "accepted" | "ended";
  /** The stage that spoke last, and the last words of each. */
  stage?: Stage;
  stages: Partial<Record<Stage, string>>;
  usage?: Usage;
  /** What the run is waiting on. */
  question?: { estimate: string } | { summary: string; problem?: string; hunks: Hunk[] };
  report?: ClaudeReport;
  diffs?: { path: string; hunks: Hunk[] }[];
  parts?: Part[];
  /** The parts that the user has unticked. */
  declined: string[];
  /** Why the parts that the user chose last cannot be accepted without the others. */
  refusal?: string;
}

export interface PanelState {
  review: ReviewState | null;
  /** Why the app or its blueprint does not compile now. */
  fault: Fault | null;
  boundaries: BoundariesState | null;
  /** What is being done, while there is nothing to show yet. */
  loading: string | null;
  projects: ProjectState[];
  verification: VerificationState;
  preview: ChangeState[] | null;
  history: { undo?: string; redo?: string };
  /** The last request to bring a tab, or a function in it, into view. */
  focus: { tab: string; name?: string; id: string } | null;
  isTrusted: boolean;
  hasToolkit: boolean;
  claude: ClaudeState | null;
}

export const EMPTY_STATE: PanelState = {
  review: null,
  fault: null,
  boundaries: null,
  loading: null,
  projects: [],
  verification: {},
  preview: null,
  history: {},
  focus: null,
  isTrusted: false,
  hasToolkit: false,
  claude: null,
};
