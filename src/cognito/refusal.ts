import { placeOf } from "../analysis/evaluate/facts";
import type { Site } from "../analysis/evaluate/values";

/** Why an app's sign-in cannot move to Cognito. */
export class Refusal extends Error {}

export function at(site: Site): string {
  const { file, line } = placeOf(site);
  return `${file}:${line}`;
}
