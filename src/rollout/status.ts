import type { Snapshot } from "../../runtime/facade/control";
import { type Figures, stageId } from "../../runtime/facade/figures";
import { OTHER_ROUTES } from "../../runtime/facade/proxy";
import { type Mode, type PlannedRoute, type State, stateOf } from "../../runtime/facade/state";
import { section } from "../verify/format";

export interface RouteStatus extends Pick<PlannedRoute, "context" | "wave"> {
  route: string;
  mode: Mode;
  percent: number;
  /** In the current stage. */
  requests: number;
  servedByNew: number;
  shadowRequests: number;
  mismatches: number;
  mismatchedFields: string[];
  rollbacks: number;
  /** From first leaving legacy to new, or to now. */
  leadTimeHours?: number;
}

export interface Status extends Pick<State, "jobs" | "history"> {
  /** From 0 to 1: each route's share of users on the new side, weighted by all the requests that the route has had. */
  trafficMoved: number;
  routes: RouteStatus[];
}

const HOUR_MS = 3_600_000;
const total = (numbers: number[]): number => numbers.reduce((sum, number) => sum + number, 0);

export function statusOf(planned: PlannedRoute[], { state, figures }: Snapshot): Status {
  const routes = planned.map(({ key, context, wave }): RouteStatus => {
    const { mode, percent, stage, shadowStage, rollbacks, startedAt, movedAt } = stateOf(state, key);
    const { served = 0, servedByNew = 0 } = figures[stageId(key, stage)] ?? {};
    const shadow: Figures = figures[stageId(key, shadowStage ?? -1)] ?? {};
    const { shadowRequests = 0, critical = 0, unclassified = 0, outsideTolerance = 0 } = shadow;
    const end = movedAt ? Date.parse(movedAt) : Date.now();
    return {
      route: key,
      context,
      wave,
      mode,
      percent,
      requests: served,
      servedByNew,
      shadowRequests,
      mismatches: critical + unclassified + outsideTolerance,
      mismatchedFields: Object.keys(shadow).flatMap((name) => /^field:(.*)/.exec(name)?.[1] ?? []),
      rollbacks,
      leadTimeHours: startedAt ? Number(((end - Date.parse(startedAt)) / HOUR_MS).toFixed(1)) : undefined,
    };
  });
  const requestsTo = (key: string) =>
    total(Object.entries(figures).map(([id, { served = 0 }]) => (id.startsWith(`stage#${key}#`) ? served : 0)));
  const all = total([...planned.map(({ key }) => key), OTHER_ROUTES].map(requestsTo));
  const moved = total(routes.map(({ route, percent }) => (requestsTo(route) * percent) / 100));
  return { trafficMoved: moved / (all || 1), routes, jobs: state.jobs, history: state.history };
}

export function formatStatus({ trafficMoved, routes, jobs, history }: Status): string {
  const rows = [
    ["Route", "Wave", "Mode", "Requests", "By new", "Shadowed", "Mismatches", "Rollbacks", "Lead time"],
    ...routes
      .toSorted((a, b) => (a.wave ?? 0) - (b.wave ?? 0))
      .map(({ route, context, wave, mode, percent, requests, servedByNew, shadowRequests, mismatches, rollbacks, leadTimeHours }) => [
        route,
        wave ? `${wave} ${context}` : "",
        mode === "canary" ? `canary ${percent}%` : mode,
        ...[requests, servedByNew, shadowRequests, mismatches, rollbacks].map(String),
        leadTimeHours === undefined ? "" : `${leadTimeHours} h`,
      ]),
  ];
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  return [
    ...rows.map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column]!))
        .join("  ")
        .trimEnd(),
    ),
    "",
    ...section(
      "Fields that differ",
      routes.flatMap(({ route, mismatchedFields }) => mismatchedFields.map((field) => `${route}: ${field}`)),
    ),
    ...section(
      "Jobs",
      Object.entries(jobs).map(([job, { side }]) => `${job}: ${side}`),
    ),
    ...section(
      "Latest changes",
      history.slice(-5).map(({ at, by, what }) => `${at} ${what} (${by})`),
    ),
    `${(trafficMoved * 100).toFixed(1)}% of traffic has moved.`,
  ].join("\n");
}
