/**
 * Whether the app's sign-in can move to Cognito, and what that takes. The app's code keeps deciding who a user is: the pool's
 * triggers call its registration and its login, and its guards get the claims that its login would have signed.
 */
import type { Analysis, Route } from "../analysis/analysis";
import { factsOf } from "../analysis/evaluate/facts";
import { contains } from "../analysis/languages/syntax";
import { uniqueBy } from "../collections";
import { type AccountForm, Accounts, isEmail } from "./accounts";
import { newUserId, passwordChecks } from "./passwords";
import { at, Refusal } from "./refusal";
import { replacementOf } from "./replacements";
import { isProtected, type Mark, signingIn, takesOnlyTokens, tokenChecks, tokenIssues, verifyingIn } from "./tokens";

export interface Scheme {
  login: AccountForm;
  registration?: AccountForm;
  usesEmail: boolean;
  ignoresCase: boolean;
  /** The routes that leave the API, each with the call of Cognito that clients make instead. */
  replaced: Map<Route, string>;
  /** The protected routes that nothing but a token opens. */
  needToken: Set<Route>;
  /** Protected routes that only the app's guard can decide on. */
  leftToGuards: Route[];
  roles: string[];
  marks: Mark[];
  /** Routes that stay, and take a password that Cognito does not hear of. */
  settingPasswords(): Route[];
}

/** The scheme, or why there is none. */
export function findScheme(analysis: Analysis): Scheme | string {
  try {
    return schemeOf(analysis);
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

function schemeOf(analysis: Analysis): Scheme {
  if (!analysis.routes.some(isProtected)) throw new Refusal("No route was found to need sign-in.");
  const unknown = analysis.routes.find(({ rules }) => rules.some(({ isUnresolved }) => isUnresolved));
  if (unknown) throw new Refusal(`The routes at ${at(unknown.rules[0]!.site)} could not be worked out, nor who may call them.`);
  const accounts = new Accounts(analysis);
  const [login, ...aliases] = accounts.logins();
  const registration = accounts.registration(login);
  const replaced = new Map([login.route, ...aliases].map((route) => [route, "InitiateAuth"]));
  if (registration) replaced.set(registration.route, "SignUp");
  for (const route of analysis.routes) {
    const replacement = replacementOf(route, login.route);
    if (replacement && !replaced.has(route)) replaced.set(route, replacement);
  }

  const staying = analysis.routes.filter((route) => !replaced.has(route));
  const guarded = staying.filter((route) => isProtected(route) || (route.auth.requirement === "optional" && verifyingIn(route).length > 0));
  const needToken = new Set(guarded.filter((route) => takesOnlyTokens(route) && isProtected(route)));
  const tokenMarks = tokenChecks(analysis, guarded);
  if (tokenMarks.length === 0) throw new Refusal(`No protected route checks the token that ${login.route.key} issues.`);
  const passwordMarks = passwordChecks(login.route);
  for (const route of staying) refuseLeftovers(route, guarded.includes(route), tokenMarks, passwordMarks, accounts);

  const id = registration && newUserId(registration.route, login.route);
  const marks = [...tokenMarks, ...tokenIssues(login.route), ...passwordMarks, ...(id ? [id] : [])];
  const roles = guarded.flatMap(({ auth }) => /^role:(.*)/.exec(auth.requirement)?.[1]!.split(",") ?? []);
  return {
    login,
    registration,
    usesEmail: registration ? isEmail(registration.username) : accounts.looksUpByEmail(login),
    ignoresCase: accounts.ignoresCase(registration ?? login),
    replaced,
    needToken,
    leftToGuards: guarded.filter((route) => isProtected(route) && !needToken.has(route)),
    roles: [...new Set(roles)].filter((role) => /^\S+$/.test(role)).sort(),
    marks: uniqueBy(marks, (mark) => mark.node),
    settingPasswords: () => staying.filter((route) => accounts.takesPassword(route)),
  };
}

/** A route that stays must not need the app's own tokens, or the passwords in its table. */
function refuseLeftovers(route: Route, isGuarded: boolean, tokenMarks: Mark[], passwordMarks: Mark[], accounts: Accounts): void {
  const signing = signingIn(route);
  if (signing) throw new Refusal(`${route.key} issues a token at ${at(signing.site)}, and only Cognito's tokens would be accepted.`);

  // A guard for the whole app is reached by the public routes too, and lets them through.
  const takesToken = (): boolean => /token/i.test([route.path, ...accounts.fieldsOf(route).map(({ name }) => name)].join());
  const verifying = isGuarded
    ? undefined
    : verifyingIn(route).find(({ invocation }) => !tokenMarks.some(({ node }) => node === invocation.call?.callee) || takesToken());
  if (verifying)
    throw new Refusal(`${route.key} checks a token at ${at(verifying.site)} that does not come from the Authorization header.`);

  const called = factsOf(route.facts, "call").map(({ callee }) => callee);
  const checking = passwordMarks.find((mark) => called.some(({ scope, node }) => scope.file === mark.file && contains(node, mark.node)));
  if (checking && accounts.takesPassword(route))
    throw new Refusal(`${route.key} checks the user's password at ${at(checking)}, and only Cognito would know it.`);
}
