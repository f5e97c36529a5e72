/** Sends each request to the side that its route's mode picks, and reports to the queue what happened. */
import { randomUUID } from "node:crypto";
import { Breaker } from "./breaker";
import { type GatewayEvent, type GatewayResult, jsonAnswer, toQuestion, toResult } from "./gateway";
import { type Answer, ask, type NoAnswer, type Question } from "./http";
import { findRoute, isSafeMethod } from "./match";
import { type Observation, observe } from "./observe";
import { initialState, isRepeatable, type Plan, type Side, type State, stateOf } from "./state";
import { positionOf } from "./sticky";
import type { Backends, Store } from "./store";

/** One side's part in one request. Without `ms` it was not asked, because the breaker was open. */
export interface Attempt {
  failed: boolean;
  ms?: number;
}

export interface Report extends Partial<Record<Side, Attempt>> {
  route: string;
  stage: number;
  at: number;
  servedBy: Side;
  /** For a shadowed request: what to ask the new side, and what the legacy side answered. */
  shadow?: { question: Question; answer: Observation };
}

export interface ProxyParts {
  plan: Plan;
  backends: Backends;
  store: Pick<Store, "readState">;
  enqueue(report: Report): Promise<void>;
}

/** Answers with the revision that this instance goes by. */
export const REVISION_PATH = "/_rollout/revision";
/** Stands for every request that matches no route. Such requests always go to the legacy side. */
export const OTHER_ROUTES = "other";
/** Of the 50 ms that shadowing may add, the rest is for the facade's own work and a late timer. */
const QUEUE_WAIT_MS = 35;
/** Lambda freezes a call that is left unfinished, and the automatic rollback needs to hear of each failure. */
const FAILURE_WAIT_MS = 500;
const STATE_FRESH_MS = 1000;
const STATE_USABLE_MS = 5000;
const STATE_WAIT_MS = 1000;
/** The gateway gives up after 30 s. */
const TOTAL_MS = 28_000;
const MAX_SHADOWED_BYTES = 100_000;

export function createProxy({ plan, backends, store, enqueue }: ProxyParts): (event: GatewayEvent) => Promise<GatewayResult> {
  const breaker = new Breaker();
  const currentState = cached(store);

  async function attempt(side: Side, question: Question, timeoutMs: number, isRead: boolean) {
    const start = performance.now();
    const send = (keepAlive: boolean) =>
      ask(backends[side], question, Math.max(1, Math.round(start + timeoutMs - performance.now())), keepAlive);
    // A kept connection may have been closed while this instance was frozen. A write could then not be told from a lost one.
    const sending = isRead
      ? send(true).catch((error: NoAnswer) => (/^E(CONNRESET|PIPE)/.test(error.message) ? send(false) : Promise.reject(error)))
      : send(false);
    const { answer, mayHaveArrived } = await sending.then(
      (given) => ({ answer: given, mayHaveArrived: true }),
      (error: NoAnswer) => ({ answer: jsonAnswer(502, { message: "Bad Gateway" }), mayHaveArrived: error.mayHaveArrived }),
    );
    return { answer, mayHaveArrived, noted: { failed: answer.status >= 500, ms: performance.now() - start } };
  }

  return async (event) => {
    const deadline = performance.now() + TOTAL_MS;
    const state = await currentState();
    if (event.rawPath === REVISION_PATH) return toResult(jsonAnswer(200, { revision: state.revision }));
    const question = toQuestion(event);
    const correlationId = (question.headers["x-correlation-id"] ??= randomUUID());
    const route = findRoute(plan.routes, question.method, event.rawPath);
    const { mode, percent, stage, clearedCalls } = stateOf(state, route?.key ?? OTHER_ROUTES);
    // A route for any method is a read or a write by the request's own.
    const isRead = Boolean(route && isRepeatable(route, clearedCalls)) && isSafeMethod(question.method);
    const report: Report = { route: route?.key ?? OTHER_ROUTES, stage, at: Date.now(), servedBy: "legacy" };
    let answer: Answer | undefined;

    const isChosen = mode === "new" || (mode === "canary" && positionOf(question.headers, event.requestContext.http.sourceIp) < percent);
    if (route && isChosen && breaker.isOpen(route.key)) report.new = { failed: true };
    else if (route && isChosen) {
      const tried = await attempt("new", question, route.timeoutMs, isRead);
      report.new = tried.noted;
      breaker.record(route.key, tried.noted.failed);
      // A write that may have happened is never sent again, so the user gets its failure.
      if (!tried.noted.failed || (!isRead && tried.mayHaveArrived)) [answer, report.servedBy] = [tried.answer, "new"];
    }
    if (!answer) ({ answer, noted: report.legacy } = await attempt("legacy", question, deadline - performance.now(), isRead));

    if (mode === "shadow" && isRead && !report.legacy?.failed && !question.body?.length && answer.body.length <= MAX_SHADOWED_BYTES) {
      report.shadow = { question: { ...question, body: undefined }, answer: observe(answer, backends.legacy) };
    }
    await within(report.new?.failed ? FAILURE_WAIT_MS : QUEUE_WAIT_MS, enqueue(report));
    const location = throughFacade(answer.headers.location, backends[report.servedBy]);
    return toResult({ ...answer, headers: { ...answer.headers, ...(location && { location }), "x-correlation-id": correlationId } });
  };
}

/** A redirect to a side's own address would take the user past the facade. `//host` would lead elsewhere, and stays absolute. */
function throughFacade(location: string | undefined, backend: string): string | undefined {
  const base = backend.replace(/\/$/, "");
  return location?.startsWith(base) && /^\/(?![/\\])/.test(location.slice(base.length)) ? location.slice(base.length) : location;
}

/** Reads ahead in the background. When the table cannot be read for long, a rollback could be missed, so all is legacy. */
function cached(store: ProxyParts["store"]): () => Promise<State> {
  let known = { state: initialState(), at: -Infinity };
  return async () => {
    const at = Date.now();
    if (at - known.at > STATE_FRESH_MS) {
      const reading = store.readState().then((state) => void (at > known.at && (known = { state, at })));
      await within(at - known.at > STATE_USABLE_MS ? STATE_WAIT_MS : 0, reading);
    }
    return at - known.at > STATE_USABLE_MS ? initialState() : known.state;
  };
}

/** Waits no longer than `ms`. The work goes on, and its failure is only logged. */
function within(ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    void work.catch((error) => console.warn(String(error))).then(() => resolve(clearTimeout(timer)));
  });
}
