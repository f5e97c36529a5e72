/** Where the app issues its tokens and where it checks them. */
import type { Analysis, Route } from "../analysis/analysis";
import { type Fact, type FactOf, factsOf } from "../analysis/evaluate/facts";
import { allArguments, flatten, knownString, type Site, type Value } from "../analysis/evaluate/values";
import { CREDENTIALS } from "../analysis/frameworks/request";
import { callsTo } from "../analysis/hazards/found";
import { at, Refusal } from "./refusal";

type Call = FactOf<"external">;

/** Functions of the runtime, named as in JavaScript. Each stands for its argument outside Lambda. */
export const SIGN_IN_MARKS = [
  "cognitoToken",
  "cognitoOptions",
  "cognitoManager",
  "issuedToken",
  "passwordCheck",
  "passwordMatches",
  "passwordDiffers",
  "newUserId",
] as const;

/** An expression of the app that goes through one of them. */
export interface Mark extends Site {
  through: (typeof SIGN_IN_MARKS)[number];
}

const SIGNS = /^(jsonwebtoken\.sign|jose\.SignJWT\(\).*\.sign|(jose\.)?jwt\.encode|flask_jwt_extended\.create_access_token)$/;
const VERIFIES = /^(jsonwebtoken\.verify|jose\.jwtVerify|(jose\.)?jwt\.decode)$/;
/** Packages that read the header and check the token by themselves, once start-up has set them up. */
const OPTIONS_TAKER = /^(express-jwt(\.expressjwt)?|passport-jwt\.Strategy)$/;
const MANAGER = /^flask_jwt_extended\.JWTManager$/;
const PACKAGE_GUARD = /^(express-jwt\b|flask_jwt_extended\.(jwt_required|verify_jwt_in_request)\b)/;
const TOKEN_ELSEWHERE = /^(flask_jwt_extended\.set_access_cookies|passport-jwt\.ExtractJwt\.from(?!AuthHeaderAsBearerToken)\w+)$/;
const API_KEY = /key$|secret/i;

export const callsIn = (facts: Fact[], path: RegExp): Call[] => factsOf(facts, "external").filter(({ callee }) => path.test(callee.path));

export const signingIn = ({ facts }: Route): Call | undefined => callsIn(facts, SIGNS)[0];
export const verifyingIn = ({ facts }: Route): Call[] => callsIn(facts, VERIFIES);
export const isProtected = ({ auth }: Route): boolean => /^(required|role:)/.test(auth.requirement);

/** The arguments of each `passport.authenticate("jwt")` that it meets. */
const passportGuards = ({ facts }: Route): Value[][] =>
  callsIn(facts, /^passport.*\.authenticate\(\)$/)
    .map(({ callee }) => allArguments(callee.invocation))
    .filter(([strategies]) => flatten([strategies]).some((strategy) => /jwt/i.test(knownString(strategy) ?? "")));

/**
 * False when the app may let a request in without a token: for an API key, or as a callback of Passport decides. Refuses a
 * guard that Cognito's tokens would not satisfy.
 */
export function takesOnlyTokens(route: Route): boolean {
  const reads = factsOf(route.facts, "external")
    .filter(({ callee }) => callee.path === CREDENTIALS)
    .map(({ invocation, site }) => ({ site, name: knownString(invocation.positional[0]) ?? "session" }));
  const others = reads.filter(({ name }) => name.toLowerCase() !== "authorization");
  const foreign = others.find(({ name }) => !API_KEY.test(name));
  if (foreign)
    throw new Refusal(
      `${route.key} takes a credential from \`${foreign.name}\` at ${at(foreign.site)}. Only a token in the Authorization header is understood.`,
    );
  if (others.length > 0) return false;
  const guards = passportGuards(route);
  if (guards.length > 0) return guards.every((given) => given.slice(1).every(({ kind }) => kind === "dict"));
  if (callsIn(route.facts, PACKAGE_GUARD).length > 0 || verifyingIn(route).length > 0) return true;
  const { file, line } = route.auth;
  throw new Refusal(`The guard of ${route.key} at ${file}:${line} checks something other than a JSON Web Token.`);
}

/** Where login signs, so that a trigger can tell its token from text in its answer that looks like one. */
export function tokenIssues({ facts }: Route): Mark[] {
  return callsIn(facts, SIGNS).map(({ site, callee, invocation: { call } }) => {
    if (!call) throw new Refusal(`The token at ${at(site)} is not signed in a plain call, so a trigger could not read it.`);
    // jsonwebtoken may give the token to a callback.
    return { file: site.file, node: callee.path === "jsonwebtoken.sign" ? call.callee : call, through: "issuedToken" };
  });
}

/** The calls that have to accept Cognito's tokens for these routes. */
export function tokenChecks(analysis: Analysis, guarded: Route[]): Mark[] {
  const [elsewhere] = callsTo(analysis, TOKEN_ELSEWHERE);
  if (elsewhere) throw new Refusal(`${at(elsewhere.site)} has the token travel outside the Authorization header.`);
  const mark = (through: Mark["through"]) => (fact: Call) => {
    const { call } = fact.invocation;
    const node = through === "cognitoOptions" ? call?.args[0]?.value : call?.callee;
    if (!node) throw new Refusal(`The token check at ${at(fact.site)} is not a plain call, so it cannot be redirected.`);
    return { file: fact.site.file, node, through };
  };
  return [
    ...guarded.flatMap(verifyingIn).map(mark("cognitoToken")),
    ...callsTo(analysis, OPTIONS_TAKER).map(mark("cognitoOptions")),
    ...callsTo(analysis, MANAGER).map(mark("cognitoManager")),
  ];
}
