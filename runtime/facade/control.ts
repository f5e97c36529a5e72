/** The API that `samshift rollout` and the monolith's job guard use, and the switch in front of the new side's jobs. */
import { timingSafeEqual } from "node:crypto";
import { activityId, type Figures } from "./figures";
import { type GatewayEvent, type GatewayResult, jsonAnswer, toQuestion, toResult } from "./gateway";
import type { Answer } from "./http";
import { digestOf, overreach, type People } from "./people";
import { type Side, sideOfJob, type State } from "./state";
import type { Backends, Store } from "./store";

export interface Snapshot {
  state: State;
  figures: Record<string, Figures>;
  backends: Backends;
  /** Whose token was used, if it is a personal one. */
  person?: string;
  /** The shared token was used, and some people have their own. */
  needsPerson?: boolean;
}

export interface ControlParts {
  store: Store;
  backends: Backends;
  /** The second only lets the monolith ask whose turn a job is. */
  tokens: { operator?: string; job?: string };
  people?: People;
}

export const STATE_PATH = "/_rollout/state";
const JOBS_PATH = "/_rollout/jobs/";
const RUNS_PATH = "/_rollout/runs";
const MIN_TOKEN_LENGTH = 16;
const MAX_NAME_LENGTH = 300;

const isToken = (digest: string, token = ""): boolean =>
  token.length >= MIN_TOKEN_LENGTH && timingSafeEqual(Buffer.from(digest), Buffer.from(digestOf(token)));

/** Whether this run of a job is `side`'s. It also notes that the side has asked, which shows that its guard is in place. */
export async function takeTurn(store: Store, job: string, side: Side, dueAt: number): Promise<boolean> {
  const isOurs = sideOfJob(await store.readState(), job, dueAt) === side;
  await store.count(activityId(job), {}, { [isOurs ? `${side}At` : `${side}SkippedAt`]: dueAt });
  return isOurs;
}

export function createControl({
  store,
  backends,
  tokens,
  people = new Map(),
}: ControlParts): (event: GatewayEvent) => Promise<GatewayResult> {
  async function answerMonolith(path: string, body: string): Promise<Answer> {
    if (path !== RUNS_PATH) return jsonAnswer(200, { run: await takeTurn(store, path.slice(JOBS_PATH.length), "legacy", Date.now()) });
    await store.count(activityId(body.slice(0, MAX_NAME_LENGTH)), {}, { legacyAt: Date.now() });
    return jsonAnswer(200, {});
  }

  async function answerOperator(method: string, body: string, person: string | undefined): Promise<Answer> {
    const before = await store.readState();
    if (method === "GET") {
      const needsPerson = people.size > 0 && !person;
      return jsonAnswer(200, { state: before, figures: await store.readFigures(), backends, person, needsPerson } satisfies Snapshot);
    }
    const state = parseState(body);
    if (!state) return jsonAnswer(400, { message: "The body is not a state of version 1." });
    const isCurrent = state.revision === before.revision + 1;
    const message = isCurrent && overreach(before, state, people, person);
    if (message) return jsonAnswer(403, { message });
    return isCurrent && (await store.writeState(state)) ? jsonAnswer(200, {}) : jsonAnswer(409, { message: "The state has changed." });
  }

  return async (event) => {
    const { method, body } = toQuestion(event);
    const digest = digestOf(/^Bearer (.*)/.exec(event.headers.authorization ?? "")?.[1] ?? "");
    const isMonolith = event.rawPath.startsWith(JOBS_PATH) || event.rawPath === RUNS_PATH;
    const isAllowed = isMonolith ? isToken(digest, tokens.job) : people.has(digest) || isToken(digest, tokens.operator);
    if (!isAllowed) return toResult(jsonAnswer(401, { message: "Unauthorized" }));
    return toResult(
      await (isMonolith ? answerMonolith(event.rawPath, String(body)) : answerOperator(method, String(body), people.get(digest))),
    );
  };
}

function parseState(text: string): State | undefined {
  try {
    const state = JSON.parse(text) as State;
    const isWhole = [state.routes, state.jobs, state.retired, state.rollback, state.history].every(
      (part) => part && typeof part === "object",
    );
    return state.version === 1 && Number.isInteger(state.revision) && isWhole ? state : undefined;
  } catch {
    return undefined;
  }
}
