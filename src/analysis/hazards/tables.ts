/** Tables whose names or schemas could not be read. */
import { escapeRegExp } from "../../text";
import type { Findings } from "../analysis";
import { isAssumed } from "../evaluate/assumed";
import { type FactOf, factsOf } from "../evaluate/facts";
import { SETUP_ACTION } from "../libraries/aws-actions";
import { isTestFile } from "../project/files";
import type { Table } from "../report-types";
import { namesOf, patternOf } from "../resources";
import { indexesOf, TableSetUp } from "../tables";
import { blocker, type Found } from "./found";

export const DESCRIBE_IT = "Save the output of `aws dynamodb describe-table` as a .json file in the app, and migrate again";

const callsOf = ({ facts }: Findings): FactOf<"aws">[] => factsOf(facts, "aws").filter(({ service }) => service === "dynamodb");
const hasName = ({ resource }: FactOf<"aws">): boolean => namesOf(resource).some(Boolean);

/** The calls that may be for a table which is not known. Any other call with no name is for one of the known tables. */
export function callsToUnknownTables(findings: Findings): FactOf<"aws">[] {
  const calls = callsOf(findings);
  const unnamed = calls.filter((call) => !hasName(call) && call.action !== "ListTables");
  if (unnamed.every(({ action }) => SETUP_ACTION.test(action))) return [];
  const creations = [...calls.filter(({ action }) => action === "CreateTable"), ...findings.machine.store(TableSetUp).calls];
  const isOneLost = creations.some(({ site }) => !creations.some((other) => other.site.node === site.node && hasName(other)));
  const named = new Set(calls.flatMap(({ resource }) => namesOf(resource)));
  const tables = findings.tables.filter(({ name }) => !isOneLost || !named.has(name));
  const unknown = unnamed.filter(({ resource }) => {
    const parts = patternOf(resource, "${unknown}").split(/\$\{\w+\}/);
    const pattern = new RegExp(`^${parts.map(escapeRegExp).join(".*")}$`);
    return !tables.some(({ name, default_name }) => pattern.test(name) || pattern.test(default_name ?? name));
  });
  return unknown.every(({ action }) => SETUP_ACTION.test(action)) ? [] : unknown;
}

function schemaProblem({ name, default_name: title = name, schema }: Table, calls: FactOf<"aws">[], hasSetUp: boolean): string | false {
  const own = calls.filter(({ resource }) => namesOf(resource).includes(name));
  if (!schema)
    return (
      hasSetUp && own.length > 0 && `The schema of ${title} could not be read from the app's set-up code, so the stack cannot create it.`
    );
  // A call that may be for several tables says nothing of this one's indexes.
  const queried = own.flatMap(({ resource, index }) => (resource?.kind !== "union" && index?.kind === "constant" ? namesOf(index) : []));
  const missing = queried.find((index) => index && !indexesOf(schema).includes(index));
  return missing !== undefined && `The app reads the index ${missing}, which the schema that was found for ${title} lacks.`;
}

export function tables(findings: Findings): Found[] {
  const calls = callsOf(findings);
  const hasSetUp = findings.schemaCandidates.some((path) => !isTestFile(path));
  const unknown = callsToUnknownTables(findings);
  const assumed = calls.filter(({ resource, action }) => isAssumed(resource) && !SETUP_ACTION.test(action));
  return [
    ...unknown
      .slice(0, 1)
      .map(({ site }) =>
        blocker(
          "unknown-table",
          site,
          "A table's name could not be worked out. The stack cannot create it, and calls like this one are allowed on every table whose name may fit.",
          `${DESCRIBE_IT}. Or read the name straight from a variable.`,
          unknown,
        ),
      ),
    ...assumed
      .slice(0, 1)
      .map(({ site, resource }) =>
        blocker(
          "unknown-table",
          site,
          `A table's name is computed from a setting in a way that a template cannot repeat, so the roles cover only ${namesOf(resource).filter(Boolean).join(" and ")}.`,
          "Use the setting as it is, or accept this if every stage has that value.",
          assumed,
        ),
      ),
    ...findings.tables.flatMap((table) => {
      const problem = schemaProblem(table, calls, hasSetUp);
      return problem ? [blocker("unknown-table", table, problem, `${DESCRIBE_IT}. Or accept this, and use the existing table.`)] : [];
    }),
  ];
}
