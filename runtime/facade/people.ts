/** People with tokens of their own. Once there are any, only they can give the new side more to do, and only in their own name. */
import { createHash } from "node:crypto";
import { type State, stateOf } from "./state";

/** Names by the digest of their token. */
export type People = Map<string, string>;

export const digestOf = (token: string): string => createHash("sha256").update(token).digest("hex");

/** From `name:digest,name:digest`. */
export const parsePeople = (text = ""): People =>
  new Map([...text.matchAll(/([^\s,:]+):([\da-f]{64})/g)].map(([, name, digest]) => [digest!, name!]));

/** Why `person`, or without one the holder of the shared token, may not make this change. */
export function overreach(before: State, after: State, people: People, person: string | undefined): string | undefined {
  if (people.size === 0) return undefined;
  const routes = Object.entries(after.routes).map(([key, now]) => ({ now, was: stateOf(before, key) }));
  const approvals = routes.flatMap(({ now, was }) =>
    now.approvals.filter(({ role, by }) => !was.approvals.some((known) => known.role === role && known.by === by)),
  );
  const signatures = [after.history.at(-1)?.by, ...approvals.map(({ by }) => by)];
  if (person) return signatures.every((name) => name === person) ? undefined : `This token is ${person}'s, and acts in no other name.`;
  const givesMore =
    routes.some(({ now, was }) => now.percent > was.percent || (now.mode === "new" && was.mode !== "new")) ||
    Object.entries(after.jobs).some(([job, { side }]) => side === "new" && before.jobs[job]?.side !== "new") ||
    Object.keys(after.retired).some((name) => !Object.hasOwn(before.retired, name));
  return givesMore || approvals.length > 0 ? "Only a person takes this step, with a token of their own." : undefined;
}
