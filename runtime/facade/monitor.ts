/** Reads the proxy's reports from the queue: it compares shadowed requests, keeps the figures, and rolls back. */
import { compare, coversField, type Difference } from "./compare";
import { activityId, bucketOf, errorsHaveRisen, type Figures, stageId } from "./figures";
import { ask } from "./http";
import { type Observation, observe } from "./observe";
import type { Report } from "./proxy";
import { type Plan, rolledBack, type Side, type State, stateOf, type Tolerance } from "./state";
import type { Backends, Store } from "./store";

export interface QueueEvent {
  Records: { messageId: string; body: string }[];
}

const WINDOW_MS = 300_000;
const WINDOW_KEPT_SECONDS = 3600;
const MAX_FIELDS = 3;
/** A mismatch here changes what a client does, so no tolerance covers it. */
const CRITICAL = /^(status$|cookies|headers\.(location|content-type|www-authenticate|access-control-))/;

function classify({ field, expected, actual }: Difference, tolerances: Tolerance[]) {
  if (CRITICAL.test(field)) return "critical";
  const tolerance = tolerances.find((candidate) => coversField(candidate.field, field));
  if (!tolerance) return "unclassified";
  const distance = typeof expected === "number" && typeof actual === "number" ? Math.abs(expected - actual) : Infinity;
  return tolerance.within === undefined || distance <= tolerance.within ? "tolerated" : "outsideTolerance";
}

export function createMonitor({ plan, backends, store }: { plan: Plan; backends: Backends; store: Store }) {
  async function shadowFigures({ route, shadow }: Report, tolerances: Tolerance[]): Promise<Figures> {
    const { question, answer: first } = shadow!;
    const timeoutMs = plan.routes.find(({ key }) => key === route)?.timeoutMs ?? 10_000;
    const observed = (side: Side) =>
      ask(backends[side], question, timeoutMs, true).then(
        (answer) => observe(answer, backends[side]),
        (): Observation => ({ status: 0, headers: {}, cookies: {}, body: "" }),
      );
    const start = performance.now();
    const candidate = await observed("new");
    const figures: Figures = { shadowRequests: 1, [bucketOf("new", performance.now() - start)]: 1 };
    let { differences } = compare(first, first, candidate);
    if (differences.length > 0) {
      // The data may have changed since the user asked, or the field may vary by itself. Asking legacy again tells.
      const second = await observed("legacy");
      if (second.status === first.status || second.status === candidate.status) {
        differences = compare(second, second, candidate).differences.length === 0 ? [] : compare(first, second, candidate).differences;
      }
    }
    for (const difference of differences) figures[classify(difference, tolerances)] = 1;
    // Only the names of fields are kept: values are users' data.
    for (const { field } of differences.slice(0, MAX_FIELDS))
      figures[`field:${field.replace(/\[\d+\]|\.[^.]*[\d@][^.]*/g, ".*").slice(0, 100)}`] = 1;
    if (differences.length > 0) console.log(JSON.stringify({ mismatch: route, correlationId: question.headers["x-correlation-id"] }));
    return figures;
  }

  /** All of one stage of one route. */
  async function digest(reports: Report[], state: State): Promise<void> {
    const { route, stage } = reports[0]!;
    const current = stateOf(state, route);
    const isCurrent = current.stage === stage;
    const shadowed = reports.filter(({ shadow }) => shadow && isCurrent).map((report) => shadowFigures(report, current.tolerances));
    const traffic = sum(reports.map(trafficFigures));

    if (isCurrent && (current.mode === "canary" || current.mode === "new")) {
      // Over a whole stage, a long good spell would hide a sudden failure.
      const window = `${stageId(route, stage)}#${Math.floor(Date.now() / WINDOW_MS)}`;
      const recent = await store.count(window, traffic, { expires: Math.round(Date.now() / 1000) + WINDOW_KEPT_SECONDS });
      const why = `rolled back, as ${recent.newErrors} of ${recent.new} requests failed on the new side`;
      while (errorsHaveRisen(recent, state.rollback) && stateOf(state, route).stage === stage) {
        if (await store.writeState(rolledBack(state, [route], "the facade", why))) console.error(`ROLLBACK ${route}: ${why}`);
        state = await store.readState();
      }
    }
    const lastTimes = Object.fromEntries(reports.toSorted((a, b) => a.at - b.at).map(({ servedBy, at }) => [`${servedBy}At`, at]));
    await store.count(activityId(route), {}, lastTimes);
    // Last, so that a retry after a failure above does not count these twice.
    await store.count(stageId(route, stage), sum([traffic, ...(await Promise.all(shadowed))]));
  }

  return async ({ Records }: QueueEvent) => {
    const state = await store.readState();
    const groups = new Map<string, { id: string; report: Report }[]>();
    const failed: string[] = [];
    for (const { messageId: id, body } of Records) {
      try {
        const report = JSON.parse(body) as Report;
        const key = stageId(report.route, report.stage);
        groups.set(key, [...(groups.get(key) ?? []), { id, report }]);
      } catch {
        failed.push(id);
      }
    }
    const digests = [...groups.values()].map((group) =>
      digest(
        group.map(({ report }) => report),
        state,
      ).catch((error) => {
        console.error(String(error));
        failed.push(...group.map(({ id }) => id));
      }),
    );
    await Promise.all(digests);
    return { batchItemFailures: failed.map((itemIdentifier) => ({ itemIdentifier })) };
  };
}

function trafficFigures(report: Report): Figures {
  const figures: Figures = { served: 1, servedByNew: Number(report.servedBy === "new") };
  for (const side of ["legacy", "new"] as const) {
    const { failed, ms } = report[side] ?? {};
    if (failed !== undefined) Object.assign(figures, { [side]: 1, [`${side}Errors`]: Number(failed) });
    if (ms !== undefined && !failed) figures[bucketOf(side, ms)] = 1;
  }
  return figures;
}

function sum(all: Figures[]): Figures {
  const total: Figures = {};
  for (const [name, count = 0] of all.flatMap(Object.entries)) total[name] = (total[name] ?? 0) + count;
  return total;
}
