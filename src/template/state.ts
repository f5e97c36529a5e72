/** The tables for sessions and rate limits, and the bucket for uploads. */
import type { Plan, PlannedFunction } from "../blueprint/plan";
import { actionsNeeded, RATE_LIMITS_TABLE, SESSIONS_TABLE, UPLOADS_BUCKET } from "../state/offers";
import type { Additions } from "./messaging";
import { allow } from "./policies";
import { expiringTable, privateBucket, RETAINED } from "./storage";
import { getAtt, ref, sub } from "./yaml";

const TABLES = {
  sessions: { id: "StoredSessions", variable: SESSIONS_TABLE },
  rate_limits: { id: "StoredRateLimits", variable: RATE_LIMITS_TABLE },
};

export function stateFor({ state }: Plan, { facts, answersRequests }: PlannedFunction): Additions[] {
  return state.taken.flatMap((offer): Additions[] => {
    const actions = actionsNeeded(offer, facts, answersRequests);
    if (actions.length === 0) return [];
    if (offer.kind !== "uploads") {
      const { id, variable } = TABLES[offer.kind];
      return [{ variables: [[variable, ref(id)]], statements: [allow(actions, getAtt(`${id}.Arn`))] }];
    }
    const onObjects = actions.filter((action) => action.endsWith("Object"));
    const statements = [
      allow(onObjects, sub("${StoredUploads.Arn}/*")),
      ...(onObjects.length < actions.length ? [allow(["s3:ListBucket"], getAtt("StoredUploads.Arn"))] : []),
    ];
    return [{ variables: [[UPLOADS_BUCKET, ref("StoredUploads")]], statements }];
  });
}

export function stateResources({ state }: Plan): Record<string, object> {
  return Object.fromEntries(
    state.taken.map(({ kind }) =>
      kind === "uploads" ? ["StoredUploads", privateBucket({}, RETAINED)] : [TABLES[kind].id, expiringTable()],
    ),
  );
}
