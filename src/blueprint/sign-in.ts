/** The blueprint's choice about sign-in, and what follows from choosing Cognito. */
import type { Analysis, Route } from "../analysis/analysis";
import { placeOf } from "../analysis/evaluate/facts";
import { overlaps, segmentsOf } from "../analysis/frameworks/paths";
import type { AccountForm } from "../cognito/accounts";
import { findScheme, type Scheme } from "../cognito/scheme";
import { UserError } from "../errors";
import { keyOf, type Wishes } from "./choices";
import type { Plan } from "./plan";
import type { AccountRoute, Blueprint, Cognito, Dropped } from "./types";

export interface SignIn {
  /** Set when Cognito is chosen. */
  scheme?: Scheme;
  unavailable?: string;
}

/** The shortest that Cognito allows is 6, and this is its default. */
const DEFAULT_PASSWORD_LENGTH = 8;
/** The runtime takes these out of what a new user sends. */
const PRIVILEGED = /^(_?id|user_?id|(user_?)?roles?|groups?|scopes?|permissions?|(is_?)?(admin|staff|superuser))$/i;

export function chooseSignIn(analysis: Analysis, { edited, auth }: Wishes): SignIn {
  const found = findScheme(analysis);
  const unavailable = typeof found === "string" ? found : undefined;
  if ((auth ?? edited?.blueprint.sign_in?.choice) !== "cognito") return { unavailable };
  if (typeof found === "string") {
    const [reason, nextStep] = [`Sign-in cannot move to Cognito. ${found}`, "Change that in the monolith, or keep the app's own sign-in."];
    throw auth ? new UserError(reason, nextStep) : edited!.error(["sign_in", "choice"], reason, nextStep);
  }
  edited?.blueprint.monolith_routes.forEach((ref, index) => {
    const route = analysis.routes.find(({ key }) => key === keyOf(ref));
    if (route && (found.replaced.has(route) || route.auth.requirement !== "none"))
      throw edited.error(
        ["monolith_routes", index],
        `${route.key} uses sign-in, and the monolith does not know Cognito's users or tokens.`,
        "Take it out of monolith_routes, or keep the app's own sign-in.",
      );
  });
  return { scheme: found };
}

export const servedRoutes = ({ routes }: Analysis, { scheme }: SignIn): Route[] => routes.filter((route) => !scheme?.replaced.has(route));

/** A route of the gateway has the authorizer unless that would turn away requests that need no token. */
function authorizedRoutes({ analysis, choices, gateway, signIn }: Plan, { needToken }: Scheme): string[] {
  const corrected = new Map(
    choices.groups.flatMap(({ routes, edited }) => (edited?.auth_reason ? routes.map((route) => [route, edited.auth ?? ""] as const) : [])),
  );
  const needsToken = (route: Route): boolean =>
    corrected.has(route) ? !/^$|\b(none|optional)\b/.test(corrected.get(route)!) : needToken.has(route);
  const openElsewhere = servedRoutes(analysis, signIn).filter((route) => !needsToken(route) && !gateway.has(route));
  const catchesOpen = (method: string, path: string): boolean =>
    openElsewhere.some((other) => [method, "ANY"].includes(other.method) && overlaps(segmentsOf(other.path), segmentsOf(path)));
  return analysis.routes.flatMap((route) => {
    const { method } = route;
    const path = gateway.get(route);
    // ANY includes the OPTIONS of a CORS preflight, which never has a token.
    return path && needsToken(route) && method !== "ANY" && !catchesOpen(method, path) ? [`${method} ${path}`] : [];
  });
}

const routeOf = ({ route, username, passwords }: AccountForm): AccountRoute => ({
  route: route.key,
  ...placeOf(route.rules[0]!.site),
  username_field: username,
  password_fields: passwords.map(({ name }) => name),
});

function cognitoOf(plan: Plan, scheme: Scheme): Cognito {
  const { login, registration, marks } = scheme;
  const placesOf = (kind: RegExp) => marks.filter(({ through }) => kind.test(through)).map(placeOf);
  const lengths = registration?.passwords[0]!.numbers.filter((length) => length >= 6 && length <= 16) ?? [];
  return {
    username: scheme.usesEmail ? "email" : "username",
    case_sensitive: !scheme.ignoresCase,
    minimum_password_length: lengths.length > 0 ? Math.min(...lengths) : DEFAULT_PASSWORD_LENGTH,
    groups: scheme.roles,
    protected_routes: authorizedRoutes(plan, scheme),
    login: routeOf(login),
    registration: registration && {
      ...routeOf(registration),
      profile_fields: registration.others.filter((name) => !PRIVILEGED.test(name)),
    },
    token_checks: placesOf(/^cognito/),
    password_checks: placesOf(/^password/),
    new_user_id: placesOf(/^newUserId/)[0],
  };
}

export function signInOf(plan: Plan): Pick<Blueprint, "sign_in" | "cognito"> {
  const { scheme, unavailable } = plan.signIn;
  return { sign_in: { choice: scheme ? "cognito" : "keep", unavailable }, cognito: scheme ? cognitoOf(plan, scheme) : null };
}

export function replacedRoutes({ scheme }: SignIn): Dropped[] {
  return [...(scheme?.replaced ?? [])].map(([route, replacement]) => ({
    name: route.key,
    reason: `Clients call Cognito's ${replacement} instead, so it answers 404.`,
    ...placeOf(route.rules[0]!.site),
  }));
}

export function signInNotes({ scheme }: SignIn): string[] {
  const { registration } = scheme ?? {};
  const withheld = registration?.others.filter((name) => PRIVILEGED.test(name)) ?? [];
  const setting = scheme?.settingPasswords().map(({ key }) => key) ?? [];
  const unauthorized = scheme?.leftToGuards.map(({ key }) => key) ?? [];
  return [
    unauthorized.length > 0 &&
      `The app's guard may let a request to ${unauthorized.join(", ")} in without a token, so that is left to it, with no authorizer.`,
    withheld.length > 0 &&
      `${registration!.route.key} let users choose their own ${withheld.join(" and ")}. Sign-up leaves that out, so the app needs a default for it.`,
    setting.length > 0 &&
      `A password given to ${setting.join(", ")} counts only until that user first signs in through Cognito, which has its own from then on.`,
  ].filter((note) => note !== false);
}
