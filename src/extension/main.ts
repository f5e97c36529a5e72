import type * as vscode from "vscode";
import { Core } from "./core";
import { blockers } from "./features/blockers";
import { blueprint } from "./features/blueprint";
import { boundaries } from "./features/boundaries";
import { claude } from "./features/claude";
import { fixes } from "./features/fixes";
import { generate } from "./features/generate";
import { lenses } from "./features/lenses";
import { migrate } from "./features/migrate";
import { nextSteps } from "./features/next-steps";
import { verify } from "./features/verify";
import { log, showError } from "./feedback";
import { History } from "./history";
import { Panel } from "./panel/panel";
import { Projects } from "./projects";
import { Reviews } from "./reviews";

const FEATURES = [migrate, blueprint, blockers, generate, fixes, lenses, boundaries, nextSteps, verify, claude];

export function activate(context: vscode.ExtensionContext): void {
  const core = new Core();
  const panel = new Panel(context);
  const history = new History(panel);
  const reviews = new Reviews(context, core, panel, history);
  const projects = new Projects(context.workspaceState, panel);
  context.subscriptions.push(
    log,
    core,
    reviews,
    projects,
    ...FEATURES.flatMap((feature) => feature({ core, panel, history, reviews, projects, secrets: context.secrets })),
  );
  Promise.all([reviews.restore(), projects.discover()]).catch(showError);
}
