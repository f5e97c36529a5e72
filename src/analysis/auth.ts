/** Works out who may call a route, by trying its guards with a request that has no credentials. */
import { memoized, uniqueBy } from "../collections";
import { VERIFIES_TOKEN } from "./evaluate/externals";
import { type Fact, type FactOf, factsOf, placeOf } from "./evaluate/facts";
import type { Machine } from "./evaluate/machine";
import { truthy } from "./evaluate/operators";
import { regexMethod } from "./evaluate/strings";
import { allArguments, type Closure, constant, entry, flatten, knownString, lineage, patternsOf, type Value } from "./evaluate/values";
import type { Rule, Step } from "./frameworks/model";
import { asPartOf, CREDENTIALS, Probe, USER } from "./frameworks/request";
import { contains, textOf } from "./languages/syntax";
import { some } from "./languages/walk";
import type { Auth } from "./report-types";
import type { Requests } from "./requests";
import { declaredRoles, errorsNamedIn, roleChecks } from "./roles";

const PACKAGE_GUARD =
  /^(express-jwt|express-basic-auth|connect-ensure-login|express-oauth2-jwt-bearer\.auth|@clerk\/.*\.requireAuth|.*\.requiresAuth|apifairy\.authenticate|starlette\.authentication\.requires|flask_allows2?\..*requires)|\.(fresh_)?(login|jwt|auth|roles|permissions)_required\b|\.verify_jwt_in_request$/;
const REFUSES = /\b40[13]\b|unauthori[sz]ed|unauthenticated|forbidden|login|sign.?in|Auth\w*Error/i;

type Level = "required" | "optional";

const isInTry = ({ caller, site }: Fact): boolean =>
  some(caller?.node.body ?? [], (node) => node.kind === "try" && node.body.some((statement) => contains(statement, site.node)));

function packageGuard(fact: Fact): Level | undefined {
  if (fact.kind !== "external") return undefined;
  const { callee, invocation } = fact;
  if (/^passport.*\.authenticate\(\)$/.test(callee.path)) {
    const strategies = flatten([callee.invocation?.positional[0]]).map(knownString);
    return strategies.some((name) => /jwt|bearer|basic|token|key/i.test(name ?? ""))
      ? strategies.includes("anonymous") || callee.invocation?.positional.at(-1)?.kind === "function"
        ? "optional"
        : "required"
      : undefined;
  }
  if (!PACKAGE_GUARD.test(callee.path)) return undefined;
  // What becomes of a stranger is then up to the app's handler, which the probe follows.
  if (callee.path.endsWith(".verify_jwt_in_request") && isInTry(fact)) return "optional";
  const given = [...lineage(callee).map((step) => step.invocation), invocation];
  const flag = (name: string): Value | undefined =>
    given.map((item) => item?.named.get(name) ?? entry(allArguments(item)[0], name)).find(Boolean);
  return truthy(flag("optional") ?? constant(false), "python") || !truthy(flag("credentialsRequired") ?? constant(true), "python")
    ? "optional"
    : "required";
}

const refuses = (closure: Closure): boolean => REFUSES.test([textOf(closure.scope.file, closure.node), ...errorsNamedIn(closure)].join());

const isCredentialRead = (fact: Fact): boolean =>
  fact.kind === "external" &&
  (fact.callee.path === CREDENTIALS || (fact.callee.package === "flask_login" && /current_user/.test(fact.callee.path)));

const looksAtCaller = (fact: Fact): boolean => isCredentialRead(fact) || packageGuard(fact) !== undefined;
const hasPackageGuard = memoized((facts: Fact[]): boolean => facts.some((fact) => packageGuard(fact) === "required"));
const calleesIn = memoized((facts: Fact[]): Closure[] =>
  uniqueBy(factsOf(facts, "call"), ({ callee }) => callee.node).map(({ callee }) => callee),
);
const carriedIn = memoized((facts: Fact[]) => factsOf(facts, "carried"));
const carriedBy = (requests: Requests, steps: Step[]): FactOf<"carried">[] => steps.flatMap((step) => carriedIn(requests.of(step).facts));
const readsCredentials = memoized((facts: Fact[]): boolean => facts.some(looksAtCaller));

export function authOf(machine: Machine, requests: Requests, rule: Rule): Auth {
  const { steps } = rule;
  const reads = steps.filter(
    (step) =>
      readsCredentials(requests.of(step).facts) &&
      !isExempt(machine, step, rule) &&
      probe(machine, rule, step, looksAtCaller).facts.some(looksAtCaller),
  );
  const [first] = reads;
  if (!first) return { requirement: "none" };

  let refuser = reads.find((step) => hasPackageGuard(requests.of(step).facts));
  const personal = new Set(carriedBy(requests, reads).flatMap(({ name, isWrite }) => (isWrite ? [name] : [])));
  Object.assign(machine.store(Probe), { personal }).stored.clear();

  const guarded = steps.slice(steps.indexOf(first));
  refuser ??= guarded.find((step) => refusesAnonymous(machine, requests, rule, step));
  machine.store(Probe).personal = new Set();
  if (!refuser && reads.every((step) => givesCookie(machine, rule, step))) return { requirement: "none" };
  if (!refuser && isOnlyLoaded(requests, rule, reads, personal)) return { requirement: "none" };
  if (!refuser) return { requirement: "optional", ...placeOf(first.site) };

  const [check, ...others] = [
    ...guarded.flatMap((step) => roleChecks(machine, step, requests.of(step).facts, rule)),
    ...declaredRoles(rule, requests.factsOf(guarded)),
  ];
  // A route may be narrower than its router.
  const common = check?.roles.filter((role) => others.every(({ roles }) => roles.includes(role))) ?? [];
  if (check) return { requirement: `role:${(common.length > 0 ? common : check.roles).join(",")}`, ...placeOf(check.site) };
  return { requirement: "required", ...placeOf(refuser.site) };
}

/** A cookie that anybody is given, as for a cart, signs nobody in. */
const givesCookie = (machine: Machine, rule: Rule, step: Step): boolean =>
  step.role === "before" && factsOf(probe(machine, rule, step).facts, "external").some(({ callee }) => callee.path === "response.cookie");

/** A step of the whole app finds out who is signed in, and nothing on this route asks. */
function isOnlyLoaded(requests: Requests, { steps }: Rule, reads: Step[], stored: Set<string>): boolean {
  if (!reads.every((step) => requests.isEverywhere(step))) return false;
  const own = steps.filter((step) => !requests.isEverywhere(step));
  return !carriedBy(requests, own).some(({ name, isWrite }) => !isWrite && (stored.has(name) || USER.test(name)));
}

/** `guard.unless({ path: [...] })`. */
function isExempt(machine: Machine, { value }: Step, rule: Rule): boolean {
  if (value.kind !== "external" || !value.path.endsWith(".unless()")) return false;
  return flatten([entry(value.invocation?.positional[0], "path")]).some((item) => {
    const methods = flatten([entry(item, "methods") ?? entry(item, "method")]).map(knownString);
    const url = entry(item, "url") ?? item;
    const matches =
      url.kind === "regex"
        ? regexMethod(machine, url, "test", { positional: [constant(rule.path)], named: new Map(), site: rule.site })
        : undefined;
    return (
      (matches ? truthy(matches, "javascript") : knownString(url) === rule.path) && (methods.length === 0 || methods.includes(rule.method))
    );
  });
}

function probe(machine: Machine, rule: Rule, step: Step, until?: (fact: Fact) => boolean): { passes: boolean; facts: Fact[] } {
  let passes = true;
  machine.isProbing = true;
  const { facts } = asPartOf(machine, rule, step, () => {
    machine.trace.until = until;
    passes = step.run(machine).passes;
  });
  machine.isProbing = false;
  return { passes, facts };
}

function refusesAnonymous(machine: Machine, requests: Requests, rule: Rule, step: Step): boolean {
  // Later steps see what this one stores, even if it refuses nobody.
  const { passes, facts } = probe(machine, rule, step);
  const callees = calleesIn(requests.of(step).facts);
  const isScheme = step.value.kind === "external" || callees.length === 0 || step.site.file.language === "python";
  const isAnswered =
    step.site.file.language === "javascript" && (factsOf(facts, "external").some(isRefusal) || factsOf(facts, "call").some(passes401));
  if (isAnswered && step.role !== "before") return true;
  const verifies = factsOf(facts, "external").some(({ callee }) => VERIFIES_TOKEN.test(callee.path));
  if (!isScheme && !isAnswered && !verifies && !callees.some(refuses)) return false;
  if (step.role === "before" || step.site.file.language === "python") return !passes;
  // An Express handler never passes a request on, so only its answer or its error shows a refusal.
  return factsOf(facts, "throw").some(({ isConditional, caller }) => !isConditional && caller && refuses(caller));
}

/** A helper of the app's, such as `fail(401)`, is given the status. */
const passes401 = ({ invocation, isConditional }: FactOf<"call">): boolean =>
  !isConditional && allArguments(invocation).some((value) => value.kind === "constant" && value.value === 401);

/** The status 401, under any name, or a redirect to the sign-in page. */
function isRefusal({ callee, invocation, isConditional }: FactOf<"external">): boolean {
  const [first] = invocation.positional;
  if (isConditional) return false;
  if (callee.path === "response.redirect") return /log.?in|sign.?in/i.test(patternsOf(invocation.positional.at(-1)).join());
  return first?.kind === "constant" ? first.value === 401 : first?.kind === "external" && first.path.endsWith(".UNAUTHORIZED");
}
