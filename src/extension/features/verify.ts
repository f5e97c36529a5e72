/** The Verify view: a run with its progress, and the project's last report. */
import { join } from "node:path";
import * as vscode from "vscode";
import { runApart } from "../core";
import { currentText, openAt } from "../documents";
import { command, faultOf, isCancelled, log, requireTrust } from "../feedback";
import type { VerificationState } from "../panel/verification";
import { Refresher } from "../scheduling";
import type { Feature, Services } from "../services";
import { verifySettings } from "../verify-settings";
import { saveAll } from "./generate";

const PAUSE_MS = 300;

export const verify: Feature = (services) => {
  const { panel, projects, reviews } = services;
  const view = new VerifyView(services);
  panel.on("cancelVerify", () => view.cancel());
  panel.on("openCase", async ({ id }) => {
    const file = join(reviews.generated().saved.out, "verification", "cases.json");
    const lines = (await currentText(file)).split("\n");
    await openAt(file, lines.findIndex((line) => line.includes(`"id": ${JSON.stringify(id)}`)) + 1 || 1);
  });
  return [
    view,
    reviews.onDidChange(() => view.follow(reviews.current?.isGenerated ? reviews.current.saved.out : undefined)),
    projects.onDidChange((dir) => view.onChangeIn(dir)),
    command("verify", () => view.run(false)),
    command("verifyWithNewCases", () => view.run(true)),
    command("openVerifySettings", () =>
      vscode.commands.executeCommand("workbench.action.openWorkspaceSettings", { query: "samshift.verify" }),
    ),
  ];
};

class VerifyView {
  private out?: string;
  private state: VerificationState = {};
  private running?: AbortController;
  private readonly refresher = new Refresher(PAUSE_MS, () => this.readReport());

  constructor(private readonly services: Services) {}

  /** A run belongs to its review, and ends with it. */
  follow(out: string | undefined): void {
    if (out === this.out) return;
    this.dispose();
    this.out = out;
    this.update({ fault: undefined, report: undefined });
    this.refresher.request();
  }

  onChangeIn(dir: string): void {
    if (dir === this.out) this.refresher.request();
  }

  async run(regenerate: boolean): Promise<void> {
    const { panel, reviews } = this.services;
    requireTrust("Verifying runs your code.");
    const review = reviews.generated();
    if (!this.running && !(await saveAll(review, "verifying", "Save and Verify"))) return;
    if (this.running) return panel.show("verify");
    const { folder, out } = review.saved;
    const { signal } = (this.running = new AbortController());
    const progress = (step: string): void => {
      log.info(step);
      this.update({ run: { steps: [...(this.state.run?.steps ?? []), step], isCancelling: signal.aborted } });
    };
    this.update({ fault: undefined });
    progress("Preparing the monolith");
    void panel.show("verify");
    try {
      const options = { ...verifySettings(folder), regenerate };
      const done = runApart("runVerify", { app: folder, out, options }, { signal, progress });
      await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Verifying" }, () => done);
      await this.readReport();
    } catch (error) {
      if (!isCancelled(error)) this.update({ fault: faultOf(error, folder) });
    } finally {
      this.running = undefined;
      this.update({ run: undefined });
    }
  }

  cancel(): void {
    this.running?.abort();
    if (this.state.run) this.update({ run: { ...this.state.run, isCancelling: true } });
  }

  dispose(): void {
    this.cancel();
    this.refresher.dispose();
  }

  private async readReport(): Promise<void> {
    const { out } = this;
    if (!out) return;
    const changes = await this.services.core.request("lastVerification", { out }).then(
      (report) => (report?.finishedAt === this.state.report?.finishedAt ? { report } : { report, fault: undefined }),
      (error: unknown) => (isCancelled(error) ? {} : { report: undefined, fault: faultOf(error, out) }),
    );
    if (out === this.out) this.update(changes);
  }

  private update(changes: VerificationState): void {
    this.state = { ...this.state, ...changes };
    this.services.panel.update({ verification: this.state });
  }
}
