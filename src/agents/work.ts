/** What a goal leaves for the agents to do. */
import { openBlockers } from "../blueprint/blueprint";
import type { Blocker, Blueprint, LambdaFunction } from "../blueprint/types";
import { UserError } from "../errors";
import { pascal } from "../names";
import type { Finding } from "../validator";
import { endpointsOf } from "./checks/blueprint";
import type { Goal } from "./types";

export interface Work {
  goal: Goal;
  /** As it was before the Architect. */
  blueprint: Blueprint;
  blockers: Blocker[];
  findings: Finding[];
  /** All that the project had before the agents began. */
  known: Finding[];
  /** The names of the functions that are to become native. */
  native: string[];
  hasBlocker(fn: LambdaFunction): boolean;
  /** Whether the project had the finding before the agents began. */
  isKnown(finding: Finding): boolean;
}

export const affects = ({ routes }: Blocker, fn: LambdaFunction): boolean => endpointsOf(fn).some((key) => routes.includes(key));

export function workFor(goal: Goal, blueprint: Blueprint, known: Finding[]): Work {
  const named = (name: string): LambdaFunction =>
    pick(blueprint.lambda_functions, (fn) => fn.name === name, `function named ${name}`, "blueprint.json lists them.");
  let blockers = openBlockers(blueprint);
  let findings = known;
  let native: string[] = [];

  if (goal.kind === "project") native = goal.native ?? [];
  else if (goal.kind === "blocker") {
    blockers = [pick(blockers, ({ id }) => id === goal.id, `open blocker ${goal.id}`, "blueprint.json lists them.")];
    findings = [];
  } else if (goal.kind === "finding") {
    blockers = [];
    findings = [pick(known, ({ id }) => id === goal.id, `finding ${goal.id}`, "`samshift check --json` lists them.")];
  } else {
    const fn = named(goal.name);
    blockers = blockers.filter((blocker) => affects(blocker, fn));
    findings = known.filter(({ id, file }) => file.startsWith(`functions/${fn.name}/`) || id.includes(`/${pascal(fn.name)}Function`));
    if (goal.native) native = [fn.name];
  }
  const unfit = native.map(named).find(({ trigger }) => trigger.type !== "http");
  if (unfit)
    throw new UserError(`${unfit.name} serves no route of its own, so a replay could not check it.`, "Name an endpoint's function.");
  return {
    goal,
    blueprint,
    blockers,
    findings,
    known,
    native,
    hasBlocker: (fn) => blockers.some((blocker) => affects(blocker, fn)),
    isKnown: ({ id, severity }) => known.some((finding) => finding.id === id && finding.severity === severity),
  };
}

function pick<Item>(items: Item[], isWanted: (item: Item) => boolean, what: string, nextStep: string): Item {
  const found = items.find(isWanted);
  if (!found) throw new UserError(`The project has no ${what}.`, nextStep);
  return found;
}
