/** Turns the three runs into a report. */
import { coversField, isFields } from "../../runtime/facade/compare";
import type { Route } from "../analysis/analysis";
import { placeOf } from "../analysis/evaluate/facts";
import type { Variables } from "../local/parameters";
import { redactText, redactValue } from "./cases/redact";
import { compareOutcomes, type Outcome } from "./cases/replay";
import { isAccepted } from "./cases/values";
import { type Contract, contractChecker } from "./contract";
import type { Case, CaseResult, ContractViolation, FieldDifference, RouteResult, VerifyReport } from "./types";

/** One case, with what each run made of it. */
export interface Trial {
  step: Case;
  route?: Route;
  first: Outcome;
  second: Outcome;
  candidate: Outcome;
}

export interface Judging {
  routes: Route[];
  /** Why a route was sent nothing. */
  withheld: Map<Route, string>;
  contract: Contract;
  ignore: string[];
  secrets: Variables;
}

const MAX_REFUSAL = 160;

type Findings = Omit<VerifyReport, "version" | "finishedAt" | "target" | "projectDigest" | "tablesCompared">;

export function judge(trials: Trial[], { routes, withheld, contract, ignore, secrets }: Judging): Findings {
  const check = contractChecker(contract);
  const differences: FieldDifference[] = [];
  const ignored: FieldDifference[] = [];
  const contractViolations: ContractViolation[] = [];
  const noise: Findings["noise"] = {};

  const cases = trials.map(({ step, route, first, second, candidate }): CaseResult => {
    const request = `${step.method} ${redactText(step.path, secrets)}`;
    const about = { id: step.id, name: step.name || request, route: route?.key, status: first.status };
    const expected = step.status ?? first.status;
    if (first.status === 0 || first.status !== expected || second.status !== expected) {
      return {
        ...about,
        result: "unstable",
        reason: `the monolith answered ${first.status} and ${second.status}, and ${expected} is expected`,
      };
    }
    for (const [side, answer] of [
      ["monolith", second],
      ["migration", candidate],
    ] as const) {
      const problem = route?.isListed && (step.method !== "HEAD" || route.method === "HEAD") && check(route, step, answer);
      if (problem) contractViolations.push({ case: step.id, route: route.key, side, problem });
    }
    const comparison = compareOutcomes(first, second, candidate);
    const key = route?.key ?? "other";
    if (comparison.noise.length > 0)
      noise[key] = [...new Set([...(noise[key] ?? []), ...comparison.noise.map((field) => field.replace(/\[\d+\]/g, "[*]"))])];
    const before = differences.length;
    for (const { field, expected: was, actual } of comparison.differences) {
      const [monolith, migration] = [was, actual].map((value) => redactValue(value, field, secrets));
      const list = ignore.some((pattern) => coversField(pattern, field)) ? ignored : differences;
      list.push({
        case: step.id,
        request,
        route: route?.key,
        field,
        monolith,
        migration,
        ...(field === "status" && candidate.error && { cause: candidate.error }),
      });
    }
    return { ...about, result: differences.length > before ? "different" : "passed" };
  });

  const results = routes.map((route): RouteResult => {
    const own = cases.filter((result) => result.route === route.key);
    const isReached = trials.some(
      (trial, index) => trial.route === route && isAccepted(trial.first) && cases[index]!.result !== "unstable",
    );
    const contractPassed = isReached && !contractViolations.some((violation) => violation.route === route.key);
    return {
      route: route.key,
      ...placeOf(route.rules[0]!.site),
      result: own.some(({ result }) => result === "different") ? "different" : isReached ? "passed" : "unreached",
      reason: isReached
        ? undefined
        : (withheld.get(route) ??
          whyUnreached(
            trials.filter((trial) => trial.route === route),
            secrets,
          )),
      cases: own.length,
      passedCases: own.filter(({ result }) => result === "passed").length,
      contractPassed,
    };
  });

  const verdicts = {
    invalid: cases.some(({ result }) => result === "unstable"),
    different: differences.length + contractViolations.length > 0,
    incomplete: results.some(({ result }) => result === "unreached"),
    passed: true,
  };
  const verdict = (Object.keys(verdicts) as Findings["verdict"][]).find((name) => verdicts[name])!;
  return { verdict, routes: results, cases, differences, ignored, noise, contractViolations };
}

/** The statuses, and the words of the last refusal, which tell what a case of the user's own must do better. */
function whyUnreached(trials: Trial[], secrets: Variables): string {
  const last = trials.at(-1)?.first;
  if (!last) return "no case is sent to it";
  const statuses = [...new Set(trials.map(({ first }) => first.status))].join(", ");
  const said = last.error ?? (isFields(last.body) && JSON.stringify(redactValue(last.body, "body", secrets)).slice(0, MAX_REFUSAL));
  return `the monolith answered only ${statuses}${said ? `: ${said}` : ""}`;
}
