/** The key of a table that no set-up code describes. */
import type { Analysis } from "../../analysis/analysis";
import { factsOf } from "../../analysis/evaluate/facts";
import { entry, somethingIn } from "../../analysis/evaluate/values";
import type { TableSchema } from "../../analysis/report-types";
import { namesOf } from "../../analysis/resources";

/** From the first `Key` that the app uses on it. A key is text unless a call marks it as a number, and there are no indexes. */
export function guessSchema({ facts }: Analysis, table: string): TableSchema | undefined {
  const calls = factsOf(facts, "aws").filter(({ service, resource }) => service === "dynamodb" && namesOf(resource).includes(table));
  const keys = calls.flatMap(({ input }) => somethingIn(entry(input, "Key")).map((key) => (key.kind === "dict" ? [...key.props] : [])));
  const parts = keys.find(({ length }) => length === 1 || length === 2);
  return (
    parts && {
      KeySchema: parts.map(([AttributeName], at) => ({ AttributeName, KeyType: at === 0 ? "HASH" : "RANGE" })),
      AttributeDefinitions: parts.map(([AttributeName, value]) => ({ AttributeName, AttributeType: entry(value, "N") ? "N" : "S" })),
    }
  );
}
