/** Gathers what the gate reads: characterization from the last `verify`, and the rest from the facade. */
import { existsSync } from "node:fs";
import type { Snapshot } from "../../runtime/facade/control";
import { errorRate, type Figures, p95, stageId } from "../../runtime/facade/figures";
import { isRepeatable, type PlannedRoute, stateOf } from "../../runtime/facade/state";
import schema from "../../schemas/verify_report.schema.json";
import { surveySources } from "../local/sources";
import { verificationFile } from "../verify/cases/suite";
import { readChecked } from "../json-files";
import type { VerifyReport } from "../verify/types";
import type { Facade } from "./facade";
import type { Evidence } from "./types";

/** Undefined when there is none that counts: its suite must have passed on the monolith, and the project be as it was then. */
export function currentReport({ project }: Facade): VerifyReport | undefined {
  const file = verificationFile(project, "report.json");
  const report = existsSync(file) ? readChecked<VerifyReport>(file, schema, "Run `samshift verify` again.") : undefined;
  return report && report.verdict !== "invalid" && report.projectDigest === surveySources(project).hashWithoutLockFiles
    ? report
    : undefined;
}

export const clearedCallsOf = ({ config }: Facade, { key }: PlannedRoute): string[] =>
  config.clearedCalls[key]?.flatMap(({ call, approvedBy }) => (approvedBy.trim() ? [call] : [])) ?? [];

function latencyRatio(figures: Figures): number | null {
  const [legacy, migrated] = [p95(figures, "legacy"), p95(figures, "new")];
  return legacy && migrated ? Number((migrated / legacy).toFixed(3)) : null;
}

export function evidenceFor(route: PlannedRoute, { state, figures }: Snapshot, report: VerifyReport | undefined): Evidence {
  const { mode, stage, shadowStage, clearedCalls, rollbackRehearsed, approvals } = stateOf(state, route.key);
  const verified = report?.routes.find((result) => result.route === route.key && !result.reason);
  const shadow = shadowStage === undefined ? undefined : (figures[stageId(route.key, shadowStage)] ?? {});
  const canary = figures[stageId(route.key, stage)] ?? {};
  const { shadowRequests = 0, unclassified = 0, critical = 0, outsideTolerance = 0 } = shadow ?? {};
  const shadowable = isRepeatable(route, clearedCalls);
  return {
    version: 1,
    route: route.key,
    characterizationPassRate: verified ? verified.passedCases / verified.cases : null,
    contractTestsPassed: verified?.contractPassed ?? null,
    shadowable,
    ...(shadowable
      ? {
          shadowRequests,
          mismatches: shadow ? { unclassified, critical, outsideTolerance } : null,
          p95LatencyRatio: latencyRatio(shadow ?? {}),
        }
      : { tablesCompared: report?.tablesCompared ?? null }),
    ...(mode === "canary" && {
      canary: {
        requests: canary.new ?? 0,
        errorRateRise: errorRate(canary, "new") - errorRate(canary, "legacy"),
        p95LatencyRatio: latencyRatio(canary),
      },
    }),
    rollbackRehearsed,
    approvals,
  };
}
