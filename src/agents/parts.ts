/** The parts of a proposal that can be accepted apart: each function's own changes, and all the rest. */
import { isDeepStrictEqual } from "node:util";
import type { Blueprint, LambdaFunction } from "../blueprint/types";
import { BLUEPRINT } from "../output/paths";
import { blueprintIn, GUIDE } from "./checks/blueprint";
import { TEMPLATE } from "./checks/findings";
import type { Staging } from "./staging";
import { type Part, type Proposal, SHARED_PART } from "./types";

const functionIn = ({ lambda_functions: functions }: Blueprint, name: string): LambdaFunction | undefined =>
  functions.find((fn) => fn.name === name);

export function partsOf(staging: Staging): Part[] {
  const [before, after] = [staging.original, staging.contents].map((contents) => blueprintIn(String(contents.get(BLUEPRINT))));
  const paths = staging.changes().map(({ path }) => path);
  const functions = after!.lambda_functions.flatMap((fn): Part[] => {
    const earlier = functionIn(before!, fn.name);
    const own = paths.filter((path) => path.startsWith(`functions/${fn.name}/`));
    // Functions that have traded routes only make sense together.
    const standsAlone = isDeepStrictEqual(earlier?.trigger, fn.trigger);
    return standsAlone && (own.length > 0 || !isDeepStrictEqual(earlier, fn)) ? [{ name: fn.name, paths: own }] : [];
  });
  const rest = paths.filter((path) => !functions.some((part) => part.paths.includes(path)));
  // These follow from the functions' entries, so alone they are no choice.
  const isDerived = (path: string) => [BLUEPRINT, GUIDE].includes(path) || (path === TEMPLATE && !staging.isEdited(TEMPLATE));
  return functions.length > 0 && rest.every(isDerived) ? functions : [{ name: SHARED_PART, paths: rest }, ...functions];
}

/** Puts the named parts' files into a fresh staging copy, and gives their blueprint. Its blockers are open again. */
export function stageParts(staging: Staging, { parts, changes, record }: Proposal, names: string[]): Blueprint {
  const before = blueprintIn(staging.text(BLUEPRINT)!);
  const after = blueprintIn(changes.find(({ path }) => path === BLUEPRINT)?.after ?? staging.text(BLUEPRINT)!);
  const kept = parts.filter(({ name }) => names.includes(name));
  for (const { path, after: text } of changes.filter((change) => kept.some(({ paths }) => paths.includes(change.path)))) {
    if (text === undefined) staging.contents.delete(path);
    else staging.write(path, text);
  }
  const hasShared = names.includes(SHARED_PART);
  if (hasShared) for (const [path, bytes] of Object.entries(record)) staging.contents.set(path, Buffer.from(bytes, "base64"));
  const whole = hasShared ? after : before;
  const entryFor = (fn: LambdaFunction): LambdaFunction =>
    parts.some(({ name }) => name === fn.name) ? functionIn(names.includes(fn.name) ? after : before, fn.name)! : fn;
  return { ...whole, lambda_functions: whole.lambda_functions.map(entryFor) };
}
