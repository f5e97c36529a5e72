/** Plays a case's scenario with Cognito's tokens, while the monolith runs on the same tables. */
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import type { Cognito } from "../../src/blueprint/types";
import { readCase } from "../support/apps";
import { eventually } from "../support/eventually";
import { Client } from "../support/scenario.mjs";
import { claimsOf, CognitoClient } from "./cognito-client";

export interface User {
  name: string;
  password: string;
  /** Cognito's, for a user who signed up there. Every other user registered on the monolith. */
  sub?: string;
}

/** Sign-in shows ids that the business steps then repeat, so the numbers of the masks differ from the recorded ones. */
class Masks {
  private readonly recorded = new Map<string, string>();

  align(actual: unknown, expected: unknown) {
    const wanted = JSON.stringify(expected).match(/<id\d+>/g) ?? [];
    const known = new Map(this.recorded);
    const text = JSON.stringify(actual).replace(/<id\d+>/g, (mask) => {
      const next = wanted.shift();
      if (!known.has(mask) && next && ![...known.values()].includes(next)) known.set(mask, next);
      return known.get(mask) ?? `<other ${mask}>`;
    });
    if (text === JSON.stringify(expected)) known.forEach((value, mask) => this.recorded.set(mask, value));
    return JSON.parse(text);
  }
}

/**
 * Every second user registers on the monolith, and uses it for the first half of the scenario. So the second half shows that
 * they sign in with their old password and find their data. Gives the users, and the number of business steps.
 */
export async function replayWithCognito(name: string, { login, registration }: Cognito, urls: { stack: string; monolith: string }) {
  const [steps, golden] = [readCase(name, "scenario.json"), readCase(name, "golden.json")];
  const [pool, client, masks] = [new CognitoClient(urls.stack), new Client(urls.stack), new Masks()];
  const users: User[] = [];
  /** By the name under which the scenario captures a token. */
  const sessions = new Map<string, { user: User; oldToken?: string; idToken?: string }>();
  const find = (given: string) => users.find((user) => user.name.toLowerCase() === given.toLowerCase());

  async function onMonolith(step) {
    const body = step.form ? new URLSearchParams(step.form) : JSON.stringify(step.json);
    const headers = step.form ? undefined : { "content-type": "application/json" };
    const response = await fetch(urls.monolith + step.path, { method: "POST", headers, body });
    assert.equal(response.status, golden[step.name].status, step.name);
    return JSON.parse(await response.text());
  }

  async function account(step): Promise<void> {
    const isLogin = step.route === login.route;
    const { [(isLogin ? login : registration!).username_field]: given, password, ...profile } = step.json ?? step.form ?? {};
    // Cognito has no malformed bodies, and no choice of encoding.
    if (!given || !password || (isLogin && ![200, 401].includes(step.status))) return;
    const username = given.trim();
    if (step.status >= 400) {
      const answer = await (isLogin ? pool.signIn(username, password) : pool.signUp(username, password, profile));
      return assert.match(answer.__type, isLogin ? /^NotAuthorized/ : /^(UserLambdaValidation|UsernameExists|Invalid)/, step.name);
    }
    const user = find(username) ?? { name: username, password };
    if (!isLogin && users.push(user) % 2 === 0) {
      const answer = await pool.signUp(username, password, profile);
      assert.ok((user.sub = answer.UserSub), answer.message);
    }
    const answer = user.sub ? undefined : await onMonolith(step);
    for (const [variable, path] of Object.entries<string>(step.capture ?? {})) sessions.set(variable, { user, oldToken: answer?.[path] });
  }

  let business = 0;
  for (const [index, step] of steps.entries()) {
    if ([login.route, registration!.route].includes(step.route)) {
      await account(step);
      continue;
    }
    const session = sessions.get(/\{\{(\w+)\}\}/.exec(step.headers?.authorization ?? "")?.[1] ?? "");
    let token = index < steps.length / 2 ? session?.oldToken : undefined;
    client.baseUrl = token ? urls.monolith : urls.stack;
    if (session && !token) token = session.idToken ??= (await pool.tokens(session.user.name, session.user.password)).IdToken;
    const sent = token
      ? { ...step, headers: { ...step.headers, authorization: step.headers.authorization.replace(/\{\{\w+\}\}/, token) } }
      : step;
    const expected = golden[step.name];
    const ask = async () => masks.align(await client.send(sent), expected);
    if (step.eventually) await eventually(step.name, async () => isDeepStrictEqual(await ask(), expected));
    else {
      const actual = await ask();
      // The gateway has its own words for a missing token, and says them before the app can find fault with the body.
      if (!session && actual.body.message === "Unauthorized") assert.ok([400, 401].includes(expected.status), step.name);
      else assert.deepEqual({ [step.name]: actual }, { [step.name]: expected });
    }
    business++;
  }
  for (const { user, oldToken, idToken } of sessions.values())
    if (oldToken && idToken) assert.equal(claimsOf(idToken)["custom:user_id"], claimsOf(oldToken).sub, user.name);
  return { users, business, oldToken: [...sessions.values()].find(({ oldToken }) => oldToken)!.oldToken! };
}
