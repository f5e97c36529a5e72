/** The Claude engine. */
import { join } from "node:path";
import * as agents from "../../agents";
import { EDITS_FILE, readEdits, study } from "../../boundaries";
import type { Reading } from "../worker/boundaries";
import { type Hunk, hunksOf } from "../worker/hunks";
import type { Link } from "../worker/protocol";

export type Job = Pick<agents.ClaudeRequest, "app" | "out" | "goal" | "settings" | "replay">;
export type Question = { estimate: string } | { review: agents.BlueprintReview; hunks: Hunk[] };
/** The answer to an estimate is true, and to a review the blueprint's text. */
export type RunLink = Link<agents.Progress, Question, true | string>;

export interface Refined {
  proposal: agents.Proposal;
  diffs: { path: string; hunks: Hunk[] }[];
  log: string;
}

export async function refine(job: Job, link: RunLink): Promise<Refined> {
  return refinedOf(await agents.proposeChanges(requestOf(job, link)));
}

/** Checks some parts of a proposal without the others. No model is called. */
export async function narrow(input: { job: Job; proposal: agents.Proposal; names: string[] }, link: RunLink): Promise<Refined> {
  return refinedOf(await agents.narrowProposal(requestOf(input.job, link), input.proposal, input.names));
}

export async function acceptProposal({ out, proposal }: { out: string; proposal: agents.Proposal }): Promise<void> {
  agents.applyProposal(out, proposal);
}

/** The question is the estimate. */
export async function proposeContexts(
  { reading, ...request }: Pick<agents.BoundariesRequest, "kind" | "settings"> & { reading: Reading },
  { signal, progress, ask }: Link<string, string, boolean>,
): Promise<agents.BoundariesProposal | undefined> {
  const edits = await readEdits(join(reading.folder, EDITS_FILE));
  const confirm = async ({ text }: agents.Estimate): Promise<boolean> => (await ask(text)) === true;
  return agents.proposeBoundaries({ ...request, study: await study(reading.folder, reading), edits, signal, progress, confirm });
}

function requestOf(job: Job, { signal, progress, ask }: RunLink): agents.ClaudeRequest {
  return {
    ...job,
    signal,
    progress,
    confirm: async ({ text }) => (await ask({ estimate: text })) === true,
    reviewBlueprint: (review) => ask({ review, hunks: hunksOf(review.before, review.after) }) as Promise<string | undefined>,
  };
}

function refinedOf(proposal: agents.Proposal): Refined {
  // Code first: the files at the top mostly follow from it.
  const changes = proposal.changes.toSorted((a, b) => Number(b.path.includes("/")) - Number(a.path.includes("/")));
  const diffs = changes.map(({ path, before = "", after = "" }) => ({ path, hunks: hunksOf(before, after) }));
  return { proposal, diffs, log: agents.formatReport(proposal.report) };
}
