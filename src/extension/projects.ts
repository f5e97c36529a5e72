import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import { UserError } from "../errors";
import { RECORD } from "../output/paths";
import { Core } from "./core";
import { dirtyIn, isFileIn, isSourceIn, labelOf, unsavedIn, watch } from "./documents";
import { isCancelled, log } from "./feedback";
import { watchSubfolders } from "./folder-watcher";
import type { Panel } from "./panel/panel";
import { Refresher } from "./scheduling";
import type { ShownFinding } from "./worker/findings";

const REJECTED = "rejectedFixes.v1";
const TYPING_PAUSE_MS = 15;
const LINT_PAUSE_MS = 1500;

export interface Project {
  dir: string;
  findings?: ShownFinding[];
  fault?: string;
  /** Counts changes, so that a slow answer about older text can be dropped. */
  version: number;
  diagnostics: vscode.DiagnosticCollection;
  resources: vscode.Disposable[];
}

/** The SAM projects that the validator watches, with their findings in Problems and in the panel. */
export class Projects {
  /** Findings must not wait behind an analysis of the monolith, nor behind the slow linters. */
  readonly validator = new Core();
  private readonly linter = new Core();
  private readonly byDir = new Map<string, Project>();
  private readonly changed = new vscode.EventEmitter<string>();
  /** Gives the folder of a project in which a file has changed. */
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly memento: vscode.Memento,
    private readonly panel: Panel,
  ) {}

  async discover(): Promise<void> {
    for (const record of await vscode.workspace.findFiles(`**/${RECORD}`, "**/node_modules/**", 20)) {
      const dir = dirname(dirname(record.fsPath));
      if (existsSync(join(dir, "template.yaml"))) this.add(dir);
    }
  }

  get(dir: string): Project | undefined {
    return this.byDir.get(dir);
  }

  holding(uri: vscode.Uri): Project | undefined {
    return [...this.byDir.values()].filter(({ dir }) => isFileIn(dir, uri)).sort((a, b) => b.dir.length - a.dir.length)[0];
  }

  add(dir: string): Project {
    const known = this.byDir.get(dir);
    if (known) return known;
    const project: Project = { dir, version: 0, diagnostics: vscode.languages.createDiagnosticCollection("samshift"), resources: [] };
    const quick = new Refresher(TYPING_PAUSE_MS, () => this.check(project));
    // The slow linters include a program from the user's PATH, which reads the workspace's settings.
    const slow = new Refresher(
      LINT_PAUSE_MS,
      async () => vscode.workspace.isTrusted && dirtyIn(dir).length === 0 && this.check(project, true),
    );
    const onChange = (): void => {
      project.version++;
      quick.request();
      slow.request();
      this.changed.fire(dir);
    };
    project.resources.push(project.diagnostics, quick, slow, watch(dir, onChange));
    project.resources.push(watchSubfolders(dir, (path) => isSourceIn(dir, path), onChange));
    this.byDir.set(dir, project);
    onChange();
    this.publish();
    return project;
  }

  async check(project: Project, external = false): Promise<void> {
    const { dir, version } = project;
    if (!existsSync(dir)) return this.remove(project);
    let result: Pick<Project, "findings" | "fault">;
    try {
      const findings = await (external ? this.linter : this.validator).request("validate", { dir, unsaved: unsavedIn(dir), external });
      result = { findings, fault: undefined };
    } catch (error) {
      if (isCancelled(error)) return;
      if (!(error instanceof UserError)) log.error(error as Error);
      if (external) return;
      result = { findings: [], fault: (error as Error).message };
    }
    if ((external && version !== project.version) || this.byDir.get(dir) !== project) return;
    Object.assign(project, result);
    project.diagnostics.clear();
    project.diagnostics.set(project.findings!.map((finding) => [vscode.Uri.file(join(dir, finding.file)), [diagnosticOf(finding)]]));
    this.publish();
  }

  async reject(dir: string, id: string, isRejected: boolean): Promise<void> {
    const others = this.rejected.filter((key) => key !== join(dir, id));
    await this.memento.update(REJECTED, isRejected ? [...others, join(dir, id)] : others);
    this.publish();
  }

  dispose(): void {
    vscode.Disposable.from(this.validator, this.linter, ...[...this.byDir.values()].flatMap(({ resources }) => resources)).dispose();
  }

  private get rejected(): string[] {
    return this.memento.get<string[]>(REJECTED, []);
  }

  private remove({ dir, resources }: Project): void {
    vscode.Disposable.from(...resources).dispose();
    this.byDir.delete(dir);
    this.publish();
  }

  private publish(): void {
    const rejected = new Set(this.rejected);
    this.panel.update({
      projects: [...this.byDir.values()].map(({ dir, findings, fault }) => ({
        dir,
        fault,
        label: labelOf(dir),
        findings: findings?.map((finding) => ({ ...finding, isRejected: rejected.has(join(dir, finding.id)) })),
      })),
    });
  }
}

export function diagnosticOf({ range: { start, end }, message, severity, check, docs }: ShownFinding): vscode.Diagnostic {
  const level = severity === "error" ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning;
  const diagnostic = new vscode.Diagnostic(new vscode.Range(start.line, start.character, end.line, end.character), message, level);
  return Object.assign(diagnostic, { source: "samshift", code: { value: check, target: vscode.Uri.parse(docs) } });
}
