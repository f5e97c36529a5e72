/** The blueprint's choices about sessions, rate limits and uploads. */
import type { Analysis } from "../analysis/analysis";
import { placeOf } from "../analysis/evaluate/facts";
import type { Place } from "../errors";
import { type Offer, offersOf } from "../state/offers";
import type { EditedBlueprint } from "./read";
import { BLOCKER_OF } from "./state-kinds";
import type { ManagedState } from "./types";

export interface StateChoices {
  offered: Offer[];
  taken: Offer[];
}

/** Counts have nothing to carry over from the monolith, so nobody has to agree to their move. One who accepted them in memory keeps that. */
const isTakenByDefault = ({ kind, obstacle }: Offer, edited: EditedBlueprint | undefined): boolean =>
  kind === "rate_limits" &&
  !obstacle &&
  !edited?.blueprint.blockers.some(({ accepted, what }) => accepted && what.includes("rate limiter"));

export function chooseState(analysis: Analysis, edited: EditedBlueprint | undefined): StateChoices {
  const offered = offersOf(analysis);
  const taken = offered.filter((offer) => {
    const { kind, obstacle } = offer;
    if (!edited?.blueprint.managed_state?.some((item) => item.kind === kind)) return isTakenByDefault(offer, edited);
    const index = edited.blueprint.managed_state.findIndex((item) => item.kind === kind && item.enabled);
    if (index !== -1 && obstacle)
      throw edited.error(["managed_state", index, "enabled"], obstacle, "Change that code in the monolith, or set this back to false.");
    return index !== -1;
  });
  return { offered, taken };
}

export const managedStateOf = ({ offered, taken }: StateChoices): ManagedState[] =>
  offered.map((offer) => ({
    kind: offer.kind,
    service: offer.kind === "uploads" ? "S3" : "DynamoDB",
    ...placeOf(offer.evidence[0]!.site),
    unavailable: offer.obstacle,
    enabled: taken.includes(offer),
  }));

/** Whether one of these offers settles the blocker. */
export const concerns = (offers: Offer[], blocker: Place & { kind: string }): boolean =>
  offers.some(
    ({ kind, evidence }) =>
      BLOCKER_OF[kind] === blocker.kind &&
      evidence.map(({ site }) => placeOf(site)).some(({ file, line }) => file === blocker.file && line === blocker.line),
  );
