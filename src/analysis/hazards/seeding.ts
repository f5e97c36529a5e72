/** The monolith starts once for each deploy. Its functions start again and again, so start-up must not undo what users wrote. */
import type { Findings } from "../analysis";
import type { Fact } from "../evaluate/facts";
import { entry } from "../evaluate/values";
import { blocker, type Found } from "./found";

const EMPTIES_STORE =
  /^(mongoose|mongodb|pymongo|motor|@prisma\/client|(flask_)?sqlalchemy|sqlmodel|(io)?redis)\b.*\.(drop_all|drop_?(database|collection)|delete_?many|flush(all|db))$/i;
const READS_STORE = /^(mongo|pymongo|motor|@prisma).*\.(find\w*|count\w*|exists)$/;

function overwrites(fact: Fact): boolean {
  if (fact.kind === "external") return EMPTIES_STORE.test(fact.callee.path);
  if (fact.kind !== "aws" || fact.service !== "dynamodb") return false;
  return /^((Put|Delete|BatchWrite)Item)$/.test(fact.action) && !entry(fact.input, "ConditionExpression");
}

const looksFirst = (fact: Fact): boolean =>
  fact.kind === "aws"
    ? /^(GetItem|BatchGetItem|Query|Scan)$/.test(fact.action)
    : fact.kind === "external" && READS_STORE.test(fact.callee.path);

export function seeding({ machine: { startup } }: Findings): Found[] {
  // What follows a read is taken to depend on it.
  const first = startup.facts.find((fact) => looksFirst(fact) || (!fact.isConditional && overwrites(fact)));
  const what = "Start-up overwrites or removes data. Every cold start of every function would do that again.";
  const wayOut = "Write only what is missing, with a condition or a read before it, or move this to a script.";
  return first && overwrites(first) ? [blocker("startup-write", first.site, what, wayOut)] : [];
}
