/** The Blueprint and Map tabs. */
import { join, resolve } from "node:path";
import * as vscode from "vscode";
import { isInside } from "../../output/paths";
import { openAt } from "../documents";
import { command } from "../feedback";
import { routeLabel, routesOf } from "../routes";
import type { Feature, Services } from "../services";
import { calleeName } from "../text";

export const blueprint: Feature = (services) => {
  const { panel, reviews, history } = services;
  panel.on("edit", ({ edit }) => reviews.required().edit(edit, history));
  panel.on("pickMerge", ({ name }) => pickMerge(services, name));
  panel.on("pickRemoteCall", () => pickRemoteCall(services));
  panel.on("exportMap", ({ svg }) => exportMap(services, svg));
  panel.on("openSource", async ({ file, line }) => {
    const { saved, blueprintFile } = reviews.required();
    const path = resolve(saved.folder, file);
    if (isInside(saved.folder, path) || isInside(saved.out, path) || path === blueprintFile) await openAt(path, line);
  });
  return [
    command("openBlueprint", () => openAt(reviews.required().blueprintFile)),
    command("showMap", () => panel.show("map")),
    command("undo", () => history.undo()),
    command("redo", () => history.redo()),
  ];
};

async function pickMerge({ reviews, history }: Services, name: string): Promise<void> {
  const review = reviews.required();
  const items = (review.planned?.blueprint.lambda_functions ?? [])
    .filter((other) => other.name !== name && other.trigger.type === "http")
    .map((other) => ({ label: other.name, description: routesOf(other).map(routeLabel).join(", ") }));
  const picked = await vscode.window.showQuickPick(items, {
    title: `Merge into ${name}`,
    placeHolder: "Choose the functions whose routes and permissions it takes over",
    canPickMany: true,
    matchOnDescription: true,
  });
  if (picked?.length) await review.edit({ type: "merge", name, others: picked.map(({ label }) => label) }, history);
}

async function pickRemoteCall({ core, reviews, history }: Services): Promise<void> {
  const review = reviews.required();
  const isRemote = (callee: string): boolean => callee in (review.planned?.callSites ?? {});
  const items = core
    .request("waitedCalls", await review.input())
    .then((calls) =>
      calls
        .filter(({ callee }) => !isRemote(callee))
        .map(({ callee, file, line }) => ({ label: calleeName(callee), description: `called at ${file}:${line}`, callee })),
    );
  const picked = await vscode.window.showQuickPick(items, {
    title: "Give a call a Lambda function of its own",
    placeHolder: "Choose a function that requests wait for",
    matchOnDescription: true,
  });
  if (picked) await review.edit({ type: "setRemoteCall", callee: picked.callee, as: "invoke" }, history);
}

async function exportMap({ reviews }: Services, svg: string): Promise<void> {
  const { saved, isGenerated } = reviews.required();
  const defaultUri = vscode.Uri.file(join(isGenerated ? saved.out : saved.folder, "map.svg"));
  const target = await vscode.window.showSaveDialog({ title: "Export the map", defaultUri, filters: { "SVG image": ["svg"] } });
  if (target) await vscode.workspace.fs.writeFile(target, Buffer.from(svg));
}
