/** Refine with Claude and Fix with Claude: starting a run, and what the user does with its changes. */
import { randomUUID } from "node:crypto";
import { basename, join } from "node:path";
import * as vscode from "vscode";
import type { Goal } from "../../agents/types";
import { UserError } from "../../errors";
import { ACTION_KINDS, actionsAt, offersAt } from "../claude/actions";
import { Run } from "../claude/run";
import { askForKey, readSettings } from "../claude/settings";
import { runApart } from "../core";
import { dirtyIn } from "../documents";
import { command, requireTrust } from "../feedback";
import { inTurn } from "../scheduling";
import type { Feature, Services } from "../services";
import type { Job } from "../runner/claude";
import { verifySettings } from "../verify-settings";
import { saveAll } from "./generate";

const SCHEME = "samshift-claude";

export const claude: Feature = (services) => {
  const { panel, secrets } = services;
  const enqueue = inTurn();
  let run: Run | undefined;

  const close = (): void => {
    run = undefined;
    panel.update({ claude: null });
  };
  const requireIdle = (): void => {
    if (!run || run.state.phase === "ended" || run.state.phase === "accepted") return;
    void panel.show("claude");
    throw new UserError("Claude's last run is still open.", "Cancel it, or accept or reject its changes.");
  };
  const start = async (goal: Goal): Promise<void> => {
    requireIdle();
    const job = await prepare(services, goal);
    if (!job) return;
    requireIdle();
    run = new Run(job, (state) => panel.update({ claude: state }));
    const ended = run.start();
    void panel.show("claude");
    await ended.catch((error: unknown) => {
      close();
      throw error;
    });
  };

  const replies = {
    goOn: () => run?.goOn(),
    cancel: () => run?.cancel(),
    editBlueprint: () => run?.editBlueprint(),
    accept: () => enqueue(async () => run && accept(services, run)),
    close: () => enqueue(async () => run?.refined && close()),
  };
  panel.on("replyToClaude", ({ reply }) => replies[reply]());
  panel.on("fixWithClaude", ({ goal }) => start(goal));
  panel.on("chooseClaudePart", ({ name, isChosen }) => run?.choose(name, isChosen));
  panel.on("openClaudeChange", ({ path }) => openChange(path));

  return [
    { dispose: () => run?.cancel() },
    command("refineWithClaude", () => start({ kind: "project" })),
    command("fixWithClaude", start),
    command("openClaudeChange", openChange),
    command("acceptClaudeChanges", (only?: string) => {
      for (const { name } of run?.state.parts ?? []) run!.choose(name, only === undefined || name === only);
      void panel.show("claude");
      return replies.accept();
    }),
    command("setClaudeKey", () => askForKey(secrets)),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ path, query }) =>
        run?.refined?.proposal.changes.find((change) => `/${change.path}` === path)?.[query === "before" ? "before" : "after"] ?? "",
    }),
    vscode.languages.registerCodeActionsProvider(
      { scheme: "file" },
      {
        provideCodeActions: ({ uri }, range) =>
          run?.state.phase === "offered" ? offersAt(services, run, uri, range) : actionsAt(services, uri, range),
      },
      { providedCodeActionKinds: ACTION_KINDS },
    ),
  ];
};

function openChange(path: string): Thenable<unknown> {
  const side = (query: string): vscode.Uri => vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query, fragment: randomUUID() });
  return vscode.commands.executeCommand("vscode.diff", side("before"), side("after"), `${basename(path)} (Yours ↔ Claude's)`);
}

/** Undefined if the user backs out. Nothing is written until the settings are known to be good. */
async function prepare({ reviews, secrets }: Services, wanted: Goal): Promise<Job | undefined> {
  requireTrust("Claude's work is checked by running your code.");
  const review = reviews.required();
  const settings = await readSettings(secrets);
  const goal = wanted.kind === "function" ? await goalFor(wanted.name) : wanted;
  if (!goal) return undefined;
  if (!review.isGenerated) {
    const question = "Claude starts from the compiler's project. Generate it now?";
    if (await vscode.window.showInformationMessage(question, { modal: true, detail: review.saved.out }, "Generate"))
      await vscode.commands.executeCommand("samshift.generate");
  }
  if (!review.isGenerated || !(await saveAll(review, "Claude starts", "Save and Continue"))) return undefined;
  const { folder, out } = review.saved;
  const { envFile, setup, start, ignore } = verifySettings(folder);
  return { app: folder, out, goal, settings, replay: { envFile, setup, start, ignore } };
}

async function goalFor(name: string): Promise<Goal | undefined> {
  const items = [
    { label: "Fix its blockers and findings", native: false },
    { label: "Also rewrite it without the framework", native: true },
  ];
  const picked = await vscode.window.showQuickPick(items, { placeHolder: `Choose what Claude does with ${name}` });
  return picked && { kind: "function", name, native: picked.native };
}

/** Some parts alone are checked and offered again first, since what they leave unverified may differ. */
async function accept({ history, projects, reviews }: Services, run: Run): Promise<void> {
  if (run.state.phase !== "offered") return;
  if (run.state.declined.length > 0) return run.narrow();
  const { out } = run.job;
  const { proposal } = run.refined!;
  const unsaved = proposal.changes.find(({ path }) => dirtyIn(join(out, path)).length > 0);
  if (unsaved) throw new UserError(`Nothing was written, because ${unsaved.path} has unsaved edits.`, "Revert them, and accept again.");
  await runApart("acceptProposal", { out, proposal });
  run.update({ phase: "accepted" });
  history.clear();
  void projects.check(projects.add(out));
  await reviews.current?.refresh();
}
