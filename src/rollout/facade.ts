/** A running facade, local or deployed, with the folder that it was built from. */
import { resolve } from "node:path";
import { STATE_PATH, type Snapshot } from "../../runtime/facade/control";
import { ask, type NoAnswer } from "../../runtime/facade/http";
import { REVISION_PATH } from "../../runtime/facade/proxy";
import type { Plan, PlannedRoute, State } from "../../runtime/facade/state";
import { UserError } from "../errors";
import { parseJson } from "../local/http";
import { asFields } from "../sam/values";
import { capabilityOf } from "../verify/map/capabilities";
import { readConfig, readPlan } from "./config";
import type { RolloutConfig } from "./types";

const TIMEOUT_MS = 30_000;
const MAX_CONFLICTS = 5;

/** A step that the evidence does not allow. It is a finding, and not bad input. */
export class Refusal extends Error {
  constructor(readonly blockers: string[]) {
    super(blockers.join("\n"));
  }
}

export class Facade {
  readonly routes: PlannedRoute[];
  readonly jobs: Plan["jobs"];
  private knownConfig?: RolloutConfig;

  constructor(
    private readonly folder: string,
    private readonly url: string,
    private readonly token: string,
  ) {
    if (!/^https:|^http:\/\/(127\.0\.0\.1|localhost|\[::1\])([:/]|$)/i.test(url)) {
      throw new UserError("The token would travel unencrypted.", "Give --url an https address, or one on this machine.");
    }
    ({ routes: this.routes, jobs: this.jobs } = readPlan(folder));
  }

  /** Read on first use, so that a slip in the file cannot hold up a rollback. */
  get config(): RolloutConfig {
    return (this.knownConfig ??= readConfig(this.folder));
  }

  /** The monolith's folder. */
  get app(): string {
    return resolve(this.folder, this.config.app);
  }

  /** The generated project's folder. */
  get project(): string {
    return resolve(this.folder, this.config.project);
  }

  /** Each name is `METHOD /path`, a capability, `all`, or failing those a context or a wave such as `wave-2`. */
  select(names: string[]): PlannedRoute[] {
    const chosen = names.flatMap((name) => {
      const wanted = name.trim().replace(/^\w+\s+/, (method) => `${method.trim().toUpperCase()} `);
      const found = this.routes.filter((route) => [route.key, capabilityOf(route), "all"].includes(wanted));
      if (found.length > 0) return found;
      const together = this.routes.filter(({ context, wave }) => [context, `wave-${wave}`].includes(wanted));
      if (together.length > 0) return together;
      throw new UserError(
        `The app has no route, capability, context or wave named ${name}.`,
        "`samshift rollout status` lists the routes.",
      );
    });
    return [...new Set(chosen)];
  }

  async read(): Promise<Snapshot> {
    return (await this.call("GET", STATE_PATH)).data as unknown as Snapshot;
  }

  /** The name that a step is taken in: the token's holder's, or for the shared token the one given. */
  async nameFor(given: string | undefined): Promise<string> {
    const name = given ?? (await this.read()).person;
    if (!name) throw new UserError("The shared token does not say who takes this step.", "Give your name with --by.");
    return name;
  }

  /** The revision that the proxy goes by. */
  async seenRevision(): Promise<number> {
    return Number((await this.call("GET", REVISION_PATH)).data.revision);
  }

  /** One conditional write. If the state has changed meanwhile, as by a rollback, `change` decides again. */
  async update(change: (snapshot: Snapshot) => State): Promise<State> {
    for (let tries = 0; tries < MAX_CONFLICTS; tries++) {
      const snapshot = await this.read();
      const state = change(snapshot);
      if (state === snapshot.state || (await this.call("PUT", STATE_PATH, state)).status !== 409) return state;
    }
    throw new UserError("The facade's state keeps changing.", "See who is changing it with `samshift rollout status`, and try again.");
  }

  private async call(method: string, path: string, body?: object) {
    const headers = { authorization: `Bearer ${this.token}`, "content-type": "application/json" };
    const { status, body: bytes } = await ask(
      this.url,
      { method, path, headers, body: body && Buffer.from(JSON.stringify(body)) },
      TIMEOUT_MS,
    ).catch((error: NoAnswer) =>
      Promise.reject(new UserError(`${this.url} does not answer (${error.message}).`, "Give --url the facade's address.")),
    );
    const data = asFields(parseJson(bytes));
    if (status === 401)
      throw new UserError(
        "The facade refused the token.",
        "Set ROLLOUT_TOKEN to your own token, or to the one in its secret, of 16 characters or more.",
      );
    if (status === 403 && body && typeof data.message === "string") throw new Refusal([data.message]);
    if (status === 409 || (status === 200 && (body || "state" in data || "revision" in data))) return { status, data };
    throw new UserError(`${this.url} answered ${status}, and not as a facade does.`, "Check --url, and the facade's log.");
  }
}
