import { existsSync } from "node:fs";
import { join } from "node:path";
import schema from "../../../schemas/verify_report.schema.json";
import { groupBy } from "../../collections";
import { surveySources, VERIFICATION_FOLDER } from "../../local/sources";
import { readChecked } from "../../json-files";
import { VERDICTS } from "../../verify/format";
import type { FieldDifference, RouteResult, VerifyReport } from "../../verify/types";
import type { ShownDifference, ShownReport, ShownRoute } from "../panel/verification";
import { inEditorTerms } from "../text";

const MAX_VALUE = 600;

/** The project's last report, from the editor or the command line. */
export async function lastVerification({ out }: { out: string }): Promise<ShownReport | undefined> {
  const file = join(out, VERIFICATION_FOLDER, "report.json");
  if (!existsSync(file)) return undefined;
  const report = readChecked<VerifyReport>(file, schema, "Verify again.");
  const { verdict, finishedAt, cases } = report;
  const unrouted = differencesOf(report, undefined);
  return {
    verdict,
    finishedAt,
    conclusion: VERDICTS[verdict],
    isStale: report.projectDigest !== surveySources(out).hashWithoutLockFiles,
    cases: cases.length,
    routes: [
      ...report.routes.map((route) => shownRoute(report, route)),
      ...(unrouted.length > 0 ? [{ result: "different" as const, cases: 0, differences: unrouted, problems: [] }] : []),
    ],
    unstable: cases.filter(({ result }) => result === "unstable"),
    ignored: [...new Set(report.ignored.map(fieldOf))],
  };
}

function shownRoute(report: VerifyReport, { route, file, line, result, reason, cases }: RouteResult): ShownRoute {
  const violations = report.contractViolations.filter((violation) => violation.route === route);
  const agreed = result === "passed" && report.verdict === "invalid" ? "unproven" : result;
  return {
    route,
    file,
    line,
    cases,
    result: violations.length > 0 ? "different" : agreed,
    reason: reason && inEditorTerms(reason),
    differences: differencesOf(report, route),
    problems: [...new Set(violations.map(({ side, problem }) => `Against the contract, on the ${side}: ${problem}`))],
  };
}

/** The items of a list count as one field. */
const fieldOf = ({ field }: FieldDifference): string => field.replace(/\[\d+\]/g, "[*]");

/** Without a route, those of all requests that are not for one of the report's routes. */
function differencesOf({ differences, routes }: VerifyReport, route: string | undefined): ShownDifference[] {
  const own = differences.filter((each) => (route ? each.route === route : !routes.some((listed) => listed.route === each.route)));
  return [...groupBy(own, fieldOf)].map(([field, all]) => {
    const { case: id, request, monolith, migration } = all[0]!;
    const cases = new Set(all.map((each) => each.case)).size;
    return { field, cases, case: id, request, monolith: textOf(monolith), migration: textOf(migration) };
  });
}

function textOf(value: unknown): string | undefined {
  const text = JSON.stringify(value) as string | undefined;
  return text && text.length > MAX_VALUE ? `${text.slice(0, MAX_VALUE)}…` : text;
}
