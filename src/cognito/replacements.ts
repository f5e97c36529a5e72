/** The routes beside login and registration that Cognito takes over. */
import type { Route } from "../analysis/analysis";
import { callsIn, isProtected, signingIn } from "./tokens";

const LOGS_OUT = /^[^{]*\/(log|sign)[-_]?out([-_/]?all)?\/?$/i;
const REFRESHES = /^[^{]*refresh([-_]?tokens?)?\/?$/i;
const MANAGES_PASSWORD =
  /\/((forgot|reset|recover|change|update)[-_]?)?password([-_/]?(reset|recovery|change|forgot))?(\/(confirm|\{[^/]*))?\/?$/i;
const HASHES = /bcrypt|argon2|passlib|pwdlib|password.hash|scrypt|pbkdf2|createHash|^hashlib\./;

/** The call that clients make in place of the route, if any. */
export function replacementOf(route: Route, login?: Route): string | undefined {
  const { method, path, facts } = route;
  if (LOGS_OUT.test(path) || (method === "DELETE" && path === login?.path)) return "GlobalSignOut";
  if (REFRESHES.test(path) && signingIn(route)) return "InitiateAuth with the refresh token";
  if (method === "GET" || !MANAGES_PASSWORD.test(path)) return undefined;
  // A password that is not hashed is not one that users sign in with.
  const setsPassword = callsIn(facts, HASHES).length > 0;
  if (isProtected(route)) return setsPassword ? "ChangePassword" : undefined;
  return setsPassword || /forgot|reset|recover/i.test(path) ? "ForgotPassword" : undefined;
}
