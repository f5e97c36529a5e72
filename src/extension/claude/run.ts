import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Progress, STAGES } from "../../agents/types";
import { BLUEPRINT } from "../../output/paths";
import { runApart } from "../core";
import { closeTabsOf, currentText, dirtyIn, openAt } from "../documents";
import { isCancelled, log } from "../feedback";
import type { ClaudeState } from "../panel/state";
import type { Job, Question, Refined, RunLink } from "../runner/claude";
import { inEditorTerms } from "../text";

/** One run of the agents, from the estimate to the changes that it offers. */
export class Run {
  state: ClaudeState = { phase: "working", stages: {}, declined: [] };
  refined?: Refined;
  private cancelling = new AbortController();
  private answer?: (answer: true | string) => void;
  /** Holds the Architect's blueprint while the user reviews it. */
  private reviewFolder?: string;

  constructor(
    readonly job: Job,
    private readonly onChange: (state: ClaudeState) => void,
  ) {}

  async start(): Promise<void> {
    this.update({});
    try {
      this.offer(await runApart("refine", this.job, this.link()));
    } finally {
      await this.dropBlueprint();
    }
  }

  choose(name: string, isChosen: boolean): void {
    const others = this.state.declined.filter((other) => other !== name);
    if (this.state.phase === "offered") this.update({ declined: isChosen ? others : [...others, name], refusal: undefined });
  }

  /** Has the ticked parts checked without the others, and offers them if they pass. Otherwise the whole offer stands. */
  async narrow(): Promise<void> {
    const { proposal } = this.refined!;
    const names = proposal.parts.map(({ name }) => name).filter((name) => !this.state.declined.includes(name));
    this.update({ phase: "working", refusal: undefined });
    try {
      const narrowed = await runApart("narrow", { job: this.job, proposal, names }, this.link());
      const { outcome, reason } = narrowed.proposal.report;
      if (outcome === "offered") this.offer(narrowed);
      else if (!this.cancelling.signal.aborted) this.update({ refusal: reason });
    } catch (error) {
      if (!isCancelled(error)) throw error;
    } finally {
      this.update({ phase: "offered" });
    }
  }

  /** Says yes to the question that is open. */
  async goOn(): Promise<void> {
    if (!this.state.question) return;
    this.update({ question: undefined });
    const file = this.blueprintFile;
    const answer = file ? await currentText(file) : true;
    await this.dropBlueprint();
    this.answer?.(answer);
  }

  cancel(): void {
    if (this.state.phase !== "working") return;
    this.update({ phase: "cancelling", question: undefined });
    this.cancelling.abort();
  }

  async editBlueprint(): Promise<void> {
    if (this.blueprintFile) await openAt(this.blueprintFile);
  }

  update(changes: Partial<ClaudeState>): void {
    this.state = { ...this.state, ...changes };
    this.onChange(this.state);
  }

  private get blueprintFile(): string | undefined {
    return this.reviewFolder && join(this.reviewFolder, BLUEPRINT);
  }

  private link(): RunLink {
    this.cancelling = new AbortController();
    return {
      signal: this.cancelling.signal,
      progress: (progress) => this.show(progress),
      ask: (question) =>
        new Promise((resolve) => {
          this.answer = resolve;
          this.ask(question);
        }),
    };
  }

  private offer(refined: Refined): void {
    const { proposal, diffs } = (this.refined = refined);
    const { report, parts } = proposal;
    log.info(refined.log);
    this.update({
      phase: diffs.length > 0 ? "offered" : "ended",
      question: undefined,
      usage: report.usage,
      report,
      diffs,
      parts,
      declined: [],
    });
  }

  private ask(question: Question): void {
    if (this.state.phase !== "working") return;
    if ("estimate" in question) return this.update({ question });
    const { after, summary, problem } = question.review;
    this.reviewFolder = mkdtempSync(join(tmpdir(), "samshift-review-"));
    writeFileSync(this.blueprintFile!, after);
    this.update({ question: { summary, problem: problem && inEditorTerms(problem), hunks: question.hunks } });
  }

  private show({ stage, step, message, usage }: Progress): void {
    if (this.state.phase !== "working") return;
    const text = step ? `${step}: ${message}` : message;
    log.info(`${STAGES[stage]}: ${text}`);
    this.update({ stage, stages: { ...this.state.stages, [stage]: text }, usage: this.state.report?.usage ?? usage });
  }

  private async dropBlueprint(): Promise<void> {
    const [folder, file] = [this.reviewFolder, this.blueprintFile];
    if (!folder || !file) return;
    this.reviewFolder = undefined;
    // Saved first, or closing it would ask.
    await dirtyIn(file)[0]?.save();
    await closeTabsOf(file);
    rmSync(folder, { recursive: true, force: true });
  }
}
