/** Generate, and the preview that comes first when there already is a project. */
import { basename, dirname, resolve } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../../errors";
import type { Resolution } from "../../output/changes";
import { count } from "../../text";
import { dirtyIn, openAt } from "../documents";
import { command, log, withProgress } from "../feedback";
import type { Review } from "../review";
import { inTurn } from "../scheduling";
import type { Feature, Services } from "../services";
import type { Approval, Preview } from "../worker/generate";

const SCHEME = "samshift-preview";

export const generate: Feature = (services) => {
  const { panel, reviews, projects, history, core } = services;
  const enqueue = inTurn();
  let preview: Preview | undefined;
  const resolutions = new Map<string, Resolution>();

  const publish = (): void =>
    panel.update({
      preview:
        preview?.files.map(({ before: _before, after: _after, ...file }) => ({ ...file, resolution: resolutions.get(file.path) })) ?? null,
    });

  const run = async (approval?: Approval): Promise<void> => {
    const review = reviews.required();
    const { out } = review.saved;
    if (!(await saveAll(review, "generating", "Save and Generate"))) return;
    preview = await withProgress("Generate", async (work) => core.request("generate", { ...(await review.input()), out, approval }, work));
    resolutions.clear();
    publish();
    if (preview) {
      if (approval)
        void vscode.window.showInformationMessage(
          "Files changed after the preview was made. Nothing was written; this is the new preview.",
        );
      return panel.show("changes");
    }
    log.info(`Wrote ${out}.`);
    await review.dropDraft();
    history.clear();
    void projects.check(projects.add(out));
    await review.refresh();
    await panel.show("findings");
    for (const [path, resolution] of approval?.resolutions ?? []) if (resolution === "markers") await openAt(resolve(out, path));
  };

  panel.on("resolveConflict", ({ path, resolution }) => {
    resolutions.set(path, resolution);
    publish();
  });
  panel.on("closePreview", ({ isApproved }) =>
    enqueue(async () => {
      if (isApproved && preview) return run({ digest: preview.digest, resolutions: new Map(resolutions) });
      preview = undefined;
      publish();
    }),
  );
  panel.on("openChange", ({ path }) => {
    const side = (query: string): vscode.Uri => vscode.Uri.from({ scheme: SCHEME, path: `/${path}`, query, fragment: preview?.digest });
    return vscode.commands.executeCommand("vscode.diff", side("before"), side("after"), `${basename(path)} (Yours ↔ New)`);
  });

  return [
    command("generate", () => enqueue(run)),
    command("chooseFolder", () => chooseFolder(services)),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ path, query }) =>
        preview?.files.find((file) => `/${file.path}` === path)?.[query === "before" ? "before" : "after"],
    }),
  ];
};

/** For work that reads the app and the project as they are on disk. */
export async function saveAll({ saved, blueprintFile }: Review, before: string, button: string): Promise<boolean> {
  const dirty = new Set([saved.folder, saved.out, blueprintFile].flatMap(dirtyIn));
  const names = [...dirty].flatMap(({ fileName }) => (fileName === blueprintFile ? [] : [basename(fileName)]));
  const question = `Save ${count(names.length, "file")} before ${before}?`;
  if (names.length > 0 && !(await vscode.window.showWarningMessage(question, { modal: true, detail: names.join(", ") }, button)))
    return false;
  return (await Promise.all([...dirty].map((document) => document.save()))).every(Boolean);
}

async function chooseFolder({ reviews, core }: Services): Promise<void> {
  const { saved, isGenerated } = reviews.required();
  if (isGenerated) throw new UserError("The project has been generated.", "To generate it elsewhere, close the review and start again.");
  const outOf = (text: string): string => vscode.Uri.file(resolve(dirname(saved.out), text.trim())).fsPath;
  const text = await vscode.window.showInputBox({
    title: "Folder for the SAM project",
    prompt: "A new or empty folder, or one that samshift wrote",
    value: saved.out,
    valueSelection: [dirname(saved.out).length + 1, saved.out.length],
    validateInput: (value) =>
      core.request("checkFolder", { folder: saved.folder, out: outOf(value) }).catch((error: UserError) => error.reason) as Promise<string>,
  });
  if (text) await reviews.moveTo(outOf(text));
}
