import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../errors";
import { BLUEPRINT, isInside, RECORD } from "../output/paths";
import { applyEdit } from "./blueprint-edits";
import type { Core, Work } from "./core";
import { closeTabsOf, currentText, labelOf, unsavedIn, watch } from "./documents";
import { faultOf, isCancelled } from "./feedback";
import type { History } from "./history";
import type { BlueprintEdit } from "./panel/messages";
import type { Fault, ReviewState } from "./panel/state";
import { inTurn, Refresher } from "./scheduling";
import type { Input, Planned } from "./worker/plan";
import type { App } from "./worker/protocol";

const PAUSE_MS = 150;

/** What is stored of a review. The user's decisions are all in its blueprint.json. */
export interface SavedReview extends App {
  out: string;
  /** Where the blueprint is until there is a project: in the editor's storage, outside the workspace. */
  draft: string;
}

/** One app under review: its blueprint, compiled again whenever that or the app changes. */
export class Review {
  planned?: Planned;
  fault?: Fault;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly enqueue = inTurn();
  private readonly refresher = new Refresher(PAUSE_MS, () => this.refresh());
  private readonly watchers: vscode.Disposable[];

  constructor(
    readonly saved: SavedReview,
    private readonly core: Core,
  ) {
    const { folder, out, draft } = saved;
    const onChange = (path: string): void => {
      if (!isInside(out, path) || path === this.projectBlueprint || path === out) this.refresher.request();
    };
    this.watchers = [folder, out, dirname(draft)].map((each) => watch(each, onChange));
  }

  get isGenerated(): boolean {
    return existsSync(join(this.saved.out, RECORD)) && existsSync(join(this.saved.out, "template.yaml"));
  }

  get blueprintFile(): string {
    return existsSync(this.projectBlueprint) && !existsSync(this.saved.draft) ? this.projectBlueprint : this.saved.draft;
  }

  private get projectBlueprint(): string {
    return join(this.saved.out, BLUEPRINT);
  }

  get state(): ReviewState | null {
    if (!this.planned) return null;
    const { blueprint, openBlockers, callSites, isOutdated } = this.planned;
    return { blueprint, openBlockers, callSites, isOutdated, out: labelOf(this.saved.out), isGenerated: this.isGenerated };
  }

  async input(): Promise<Input> {
    const { folder, entry } = this.saved;
    const file = this.blueprintFile;
    return { folder, entry, unsaved: unsavedIn(folder), blueprint: existsSync(file) ? { file, text: await currentText(file) } : undefined };
  }

  /** A fault in the app or the blueprint is kept in `fault`, beside the last good blueprint. */
  refresh(work?: Work): Promise<void> {
    return this.enqueue(async () => {
      try {
        await this.load(work);
      } catch (error) {
        if (isCancelled(error)) return;
        this.fault = faultOf(error, this.saved.folder);
      }
      this.changed.fire();
    });
  }

  async load(work?: Work): Promise<void> {
    const input = await this.input();
    const planned = await this.plan(input, work);
    if (!input.blueprint) {
      await mkdir(dirname(this.saved.draft), { recursive: true });
      await writeFile(this.saved.draft, planned.text);
    }
    [this.planned, this.fault] = [planned, undefined];
  }

  /** Only an edit that compiles reaches the file, with all that follows from it, as one step to undo. */
  edit(edit: BlueprintEdit, history: History): Promise<void> {
    return this.enqueue(async () => {
      try {
        const input = await this.input();
        const { file, text: before } = input.blueprint!;
        const blueprint = structuredClone((before === this.planned?.text ? this.planned : await this.plan(input)).blueprint);
        const label = applyEdit(blueprint, edit);
        const planned = await this.plan({ ...input, blueprint: { file, text: JSON.stringify(blueprint) } }).catch((error: unknown) => {
          throw error instanceof UserError
            ? new UserError(error.reason, error.nextStep.replace("Remove this entry.", "Nothing was changed."))
            : error;
        });
        if (!(await history.apply(label, [{ path: file, before, after: planned.text }])))
          throw new UserError("blueprint.json changed while the edit was being checked.", "Make the edit again.");
        this.planned = planned;
      } finally {
        // After a refusal too, so that the panel's fields go back to the blueprint's values.
        this.changed.fire();
      }
    });
  }

  async dropDraft(): Promise<void> {
    await closeTabsOf(this.saved.draft);
    await rm(dirname(this.saved.draft), { recursive: true, force: true });
  }

  dispose(): void {
    vscode.Disposable.from(this.refresher, this.changed, ...this.watchers).dispose();
  }

  private plan(input: Input, work?: Work): Promise<Planned> {
    return this.core.request("plan", { ...input, generated: this.isGenerated ? this.saved.out : undefined }, work);
  }
}
