import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../errors";
import { BLUEPRINT } from "../output/paths";
import type { Core, Work } from "./core";
import { setContext } from "./feedback";
import type { History } from "./history";
import type { Panel } from "./panel/panel";
import { Review, type SavedReview } from "./review";
import type { App } from "./worker/protocol";

const KEY = "reviews.v1";

/** The workspace's reviews, the latest first. One is open at a time, and the others keep their decisions. */
export class Reviews {
  current?: Review;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly core: Core,
    private readonly panel: Panel,
    private readonly history: History,
  ) {}

  private get stored(): SavedReview[] {
    return this.context.workspaceState.get<SavedReview[]>(KEY, []);
  }

  required(): Review {
    if (!this.current) throw new UserError("No app is under review.", "Run Migrate to SAM first.");
    return this.current;
  }

  generated(): Review {
    if (!this.required().isGenerated) throw new UserError("There is no SAM project yet.", "Press Generate first.");
    return this.required();
  }

  async restore(): Promise<void> {
    const [saved] = this.stored;
    if (!saved || !existsSync(saved.folder)) return;
    this.panel.update({ loading: "Analysing the app" });
    await this.select(new Review(saved, this.core))!.refresh();
    this.panel.update({ loading: null });
  }

  /** Opens the app's earlier review if it has one, so that no decision is lost. */
  async open(app: App, work: Work): Promise<void> {
    const earlier = this.stored.find(({ folder, entry }) => folder === app.folder && entry === app.entry);
    const storage = (this.context.storageUri ?? this.context.globalStorageUri).fsPath;
    const review = new Review(earlier ?? { ...app, out: this.freeFolder(app), draft: join(storage, randomUUID(), BLUEPRINT) }, this.core);
    try {
      // A blueprint that is already there opens even when it is broken, since the panel is the way to it.
      await (existsSync(review.blueprintFile) ? review.refresh(work) : review.load(work));
      work.signal?.throwIfAborted();
    } catch (error) {
      review.dispose();
      throw error;
    }
    await this.store(review.saved);
    this.select(review);
  }

  async moveTo(out: string): Promise<void> {
    const review = new Review({ ...this.required().saved, out }, this.core);
    await this.store(review.saved);
    await review.refresh();
    this.select(review);
  }

  /** Forgets the review. A generated project stays. */
  async close(): Promise<void> {
    const review = this.required();
    this.select(undefined);
    await review.dropDraft();
    await this.context.workspaceState.update(KEY, this.without(review.saved));
  }

  dispose(): void {
    this.current?.dispose();
  }

  private without({ draft }: SavedReview): SavedReview[] {
    return this.stored.filter((other) => other.draft !== draft);
  }

  private async store(saved: SavedReview): Promise<void> {
    await this.context.workspaceState.update(KEY, [saved, ...this.without(saved)]);
  }

  /** Beside the app where that is in the workspace, and otherwise inside it. */
  private freeFolder({ folder }: App): string {
    const parent = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(dirname(folder))) ? dirname(folder) : folder;
    for (let number = 1; ; number++) {
      const out = join(parent, `${basename(folder)}-sam${number > 1 ? `-${number}` : ""}`);
      if (!this.stored.some((other) => other.out === out)) return out;
    }
  }

  private select(review: Review | undefined): Review | undefined {
    this.current?.dispose();
    this.current = review;
    review?.onDidChange(() => this.publish());
    this.history.clear();
    this.panel.update({ preview: null });
    this.publish();
    return review;
  }

  private publish(): void {
    this.panel.update({ review: this.current?.state ?? null, fault: this.current?.fault ?? null });
    setContext("hasReview", this.current !== undefined);
    setContext("isGenerated", this.current?.isGenerated ?? false);
    this.changed.fire();
  }
}
