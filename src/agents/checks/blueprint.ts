/** What the Architect may not do to a blueprint, and how the compiler takes up what it may. */
import { isDeepStrictEqual } from "node:util";
import { openBlockers } from "../../blueprint/blueprint";
import { keyOf } from "../../blueprint/choices";
import { parseBlueprint } from "../../blueprint/read";
import type { Blueprint } from "../../blueprint/types";
import type { Files } from "../../codegen/sources";
import { UserError } from "../../errors";
import { BLUEPRINT } from "../../output/paths";
import { compile } from "../../pipeline";
import { json } from "../../text";
import type { Staging } from "../staging";
import { Refusal } from "../stop";

export const GUIDE = "MIGRATION.md";
const FIXED = ["name", "framework", "entry", "api_gateway", "monolith_routes", "blockers", "schedules", "sign_in"] as const;

export const blueprintIn = (text: string): Blueprint => parseBlueprint(BLUEPRINT, text.trimStart()).blueprint;

export const endpointsOf = ({ trigger }: Blueprint["lambda_functions"][number]): string[] =>
  trigger.type === "http"
    ? trigger.routes.map(keyOf)
    : [trigger.type === "schedule" ? `the job ${trigger.job}` : `the ${trigger.type} function`];

export function checkRefinement(before: Blueprint, text: string): void {
  let after: Blueprint;
  try {
    after = blueprintIn(text);
  } catch (error) {
    throw error instanceof UserError ? new Refusal(`Line ${error.place?.line}: ${error.reason}`) : error;
  }
  const [was, now] = [before.lambda_functions.flatMap(endpointsOf), after.lambda_functions.flatMap(endpointsOf)];
  const dropped = was.filter((key) => !now.includes(key));
  const invented = now.filter((key) => !was.includes(key));
  if (dropped.length > 0) throw new Refusal(`That would drop ${dropped.join(", ")}.`);
  if (invented.length > 0) throw new Refusal(`The app does not serve ${invented.join(", ")}.`);
  const fixed = FIXED.find((key) => !isDeepStrictEqual(before[key], after[key]));
  if (fixed) throw new Refusal(`${fixed} is not yours to change.`);
  // The compiler writes these anew, so the change would be lost.
  if (!isDeepStrictEqual(before.notes, after.notes)) throw new Refusal("notes is the compiler's. Add to decisions.");
  const unexplained = after.lambda_functions.find(
    ({ name, auth, auth_reason: reason }) => !reason && before.lambda_functions.some((fn) => fn.name === name && fn.auth !== auth),
  );
  if (unexplained) throw new Refusal(`Set auth_reason of ${unexplained.name} first.`);
}

/** The compiler's project for a refined blueprint. */
export async function draftFor(app: string, text: string): Promise<Files> {
  return (await compile(app, "migrate", { edited: parseBlueprint(BLUEPRINT, text.trimStart()) })).files;
}

const fixNote = (id: string): string => `The blocker ${id} is fixed in this project's code, and accepted for that reason.`;

/** A blocker comes from the monolith, which still has it, so a fixed one is recorded as accepted. */
export async function closeBlockers(app: string, staging: Staging, blueprint: Blueprint, ids: string[]): Promise<void> {
  const fixed = openBlockers(blueprint).flatMap(({ id }) => (ids.includes(id) ? id : []));
  if (fixed.length === 0) return;
  const closed: Blueprint = {
    ...blueprint,
    blockers: blueprint.blockers.map((blocker) => ({ ...blocker, accepted: blocker.accepted || fixed.includes(blocker.id) })),
    decisions: [...(blueprint.decisions ?? []), ...fixed.map(fixNote)],
  };
  // Nothing else is taken from this draft: the code must stay exactly what the checks accepted.
  staging.regenerate(new Map([...(await draftFor(app, json(closed)))].filter(([path]) => path === BLUEPRINT || path === GUIDE)), false);
}

/** Undoes `closeBlockers`. */
export const withoutFixes = (blueprint: Blueprint, ids: string[]): Blueprint => ({
  ...blueprint,
  blockers: blueprint.blockers.map((blocker) => ({ ...blocker, accepted: blocker.accepted && !ids.includes(blocker.id) })),
  decisions: blueprint.decisions?.filter((decision) => !ids.map(fixNote).includes(decision)),
});
