/** The runtime's stored sessions, rate limits and uploads, as the evaluator sees them: the app's own call, and the AWS calls behind it. */
import { call } from "../analysis/evaluate/calls";
import type { Machine } from "../analysis/evaluate/machine";
import { getMember } from "../analysis/evaluate/members";
import {
  type Invocation,
  knownString,
  type Native,
  nativeFunction,
  type Site,
  somethingIn,
  UNKNOWN,
  type Value,
} from "../analysis/evaluate/values";
import { recordOwnCall } from "../messaging/work-model";
import {
  actionsOf,
  COUNT_REQUEST,
  RATE_LIMITS_TABLE,
  READ_UPLOAD,
  RECEIVE_UPLOAD,
  SESSION_ACTIONS,
  SESSIONS_TABLE,
  UPLOADS_BUCKET,
} from "./offers";

export function stateMembers(machine: Machine): Record<string, Native> {
  const record = (site: Site, actions: string[], variable = UPLOADS_BUCKET): void =>
    actions.forEach((action) => recordOwnCall(machine, site, action, variable));
  const middleware = (actions: string[], site: Site): Value =>
    nativeFunction(({ positional: [, , next = UNKNOWN] }) => (record(site, actions), machine.call(next, [], site)));
  return {
    // Only the functions that are given the table are held to these.
    storedSessions: nativeFunction(({ positional: [session = UNKNOWN], site }) => {
      record(site, SESSION_ACTIONS[site.file.language], SESSIONS_TABLE);
      return session;
    }),
    storedRateLimit: nativeFunction(({ positional: [rateLimit = UNKNOWN], site }) => {
      record(site, COUNT_REQUEST, RATE_LIMITS_TABLE);
      return rateLimit;
    }),
    countedApart: nativeFunction(({ positional: [made = UNKNOWN] }) => made),
    storedUploads: nativeFunction(({ site }) =>
      nativeFunction(() => ({ kind: "native", get: () => nativeFunction(() => middleware(RECEIVE_UPLOAD, site)) })),
    ),
    staticUploads: nativeFunction(({ site }) => nativeFunction(() => middleware(READ_UPLOAD, site))),
    withUploads: nativeFunction(({ positional: [target = UNKNOWN, method], site }) => {
      const member = knownString(method);
      const action = member ? getMember(machine, target, member, site, true) : target;
      const names = somethingIn(action).flatMap((option) => (option.kind === "external" ? option.path.split(".").slice(-1) : []));
      return nativeFunction((invocation: Invocation) => {
        record(site, (member ? [member] : names).flatMap(actionsOf));
        return call(machine, action, invocation);
      });
    }),
  };
}
