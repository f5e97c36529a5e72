import { openApp, SeveralApps } from "../../analysis/project/app-folder";
import type { CallEdge } from "../../analysis/report-types";
import { openBlockers } from "../../blueprint/blueprint";
import type { Blocker, Blueprint } from "../../blueprint/types";
import { groupBy, uniqueBy } from "../../collections";
import { compareText } from "../../compare";
import { type Place, UserError } from "../../errors";
import { contentsOf, isUpToDate } from "../../output/changes";
import { BLUEPRINT } from "../../output/paths";
import { checkOutput } from "../../output/write";
import { compile, type Compiled, type CompileOptions, type Stage } from "../../pipeline";
import type { App, Progress } from "./protocol";

export interface Input extends App {
  blueprint?: { file: string; text: string };
  unsaved?: ReadonlyMap<string, string>;
}

export interface Planned {
  blueprint: Blueprint;
  text: string;
  openBlockers: Blocker[];
  callSites: Record<string, Place>;
  /** Generating again would change the project. */
  isOutdated: boolean;
}

export async function compileInput(input: Input & Pick<CompileOptions, "isPreview">, stage: Stage, progress: Progress): Promise<Compiled> {
  const { folder, entry, blueprint, unsaved, isPreview } = input;
  const edited = blueprint && (await import("../../blueprint/read")).parseBlueprint(blueprint.file, blueprint.text);
  return compile(folder, stage, { entry: edited ? undefined : entry, edited, unsaved, isPreview, progress });
}

/** `generated` is the project's folder, once there is one. */
export async function plan(input: Input & { generated?: string }, progress: Progress): Promise<Planned> {
  const { blueprint, report, files } = await compileInput({ ...input, isPreview: true }, input.generated ? "migrate" : "plan", progress);
  const remote = firstCalls(report.call_graph).filter((call) => blueprint!.remote_calls?.some(({ callee }) => callee === call.callee));
  return {
    blueprint: blueprint!,
    text: files.get(BLUEPRINT) as string,
    openBlockers: openBlockers(blueprint!),
    callSites: Object.fromEntries(remote.map(({ callee, file, line }) => [callee, { file, line }])),
    isOutdated: input.generated !== undefined && !isUpToDate(input.generated, contentsOf(files)),
  };
}

const firstCalls = (calls: CallEdge[]): CallEdge[] => [...groupBy(calls, ({ callee }) => callee).values()].map(([first]) => first!);

/** One call of each named function that other code of the app waits for. Whether it can run elsewhere is the planner's to say. */
export async function waitedCalls(input: Input, progress: Progress): Promise<CallEdge[]> {
  const { report, blueprint } = await compileInput({ ...input, isPreview: true }, "plan", progress);
  const isDetached = ({ file, line }: CallEdge): boolean =>
    !!blueprint!.detached_work?.some((work) => work.file === file && work.line === line);
  // A JavaScript caller can wait for another Lambda function only where it awaits already.
  const canWait = (call: CallEdge): boolean => call.is_awaited || blueprint!.framework !== "express";
  const isNamed = ({ caller, callee }: CallEdge): boolean => !caller.endsWith("<module>") && !/(>|\.__init__)$/.test(callee);
  const calls = report.call_graph.filter((call) => canWait(call) && isNamed(call) && !isDetached(call));
  return firstCalls(calls).sort((a, b) => compareText(a.callee, b.callee));
}

/** The apps in the given folders. A folder without one is a fault only if none has any. */
export async function findApps(folders: string[], progress: Progress): Promise<App[]> {
  progress("Looking for the app");
  const apps: App[] = [];
  const faults: UserError[] = [];
  for (const folder of folders) {
    try {
      apps.push({ folder: (await openApp(folder)).root });
    } catch (error) {
      if (error instanceof SeveralApps) apps.push(...error.choices);
      else if (error instanceof UserError) faults.push(error);
      else throw error;
    }
  }
  if (apps.length === 0) throw faults.find(({ place }) => place) ?? faults[0];
  return uniqueBy(apps, (app) => app.folder);
}

export async function checkFolder({ folder, out }: { folder: string; out: string }): Promise<void> {
  checkOutput(folder, out);
}
