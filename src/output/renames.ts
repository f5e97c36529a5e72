/** A renamed function has a new folder, to which the user's edits follow it. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { listFiles } from "../analysis/project/files";
import type { Blueprint, LambdaFunction } from "../blueprint/types";
import { BLUEPRINT } from "./paths";
import { hashOf, readBase, type WriteRecord } from "./record";

/** The files that the user has edited or added in the folders of renamed functions, by the paths that they move to. */
export function movedEdits(out: string, { files: written }: WriteRecord, contents: Map<string, Buffer>): Map<string, string> {
  const moves = new Map<string, string>();
  if (!Object.keys(written).some((path) => path.startsWith("functions/") && !contents.has(path))) return moves;
  for (const [from, to] of renamesBetween(readBase(out)[written[BLUEPRINT] ?? ""], contents.get(BLUEPRINT)?.toString("latin1"))) {
    if (!existsSync(join(out, "functions", from))) continue;
    for (const file of listFiles(join(out, "functions", from))) {
      const [path, target] = [`functions/${from}/${file}`, `functions/${to}/${file}`];
      const isEdited = hashOf(readFileSync(join(out, path))) !== written[path];
      // A generated file that the new folder lacks stays a conflict where it is.
      const hasPlace = (!written[path] || contents.has(target)) && !moves.has(target) && !existsSync(join(out, target));
      if (isEdited && hasPlace) moves.set(target, path);
    }
  }
  return moves;
}

/** A name that has gone, and the new name of the function that has its trigger. */
function renamesBetween(earlier: string | undefined, later: string | undefined): [from: string, to: string][] {
  if (!earlier || !later) return [];
  const functionsIn = (text: string): LambdaFunction[] => (JSON.parse(text) as Blueprint).lambda_functions;
  const [before, after] = [functionsIn(earlier), functionsIn(later)];
  const missingFrom = (others: LambdaFunction[]) => (lambda: LambdaFunction) => !others.some(({ name }) => name === lambda.name);
  const added = after.filter(missingFrom(before));
  return before.filter(missingFrom(after)).flatMap((old): [string, string][] => {
    const heir = added.find((lambda) => triggersOf(lambda).includes(triggersOf(old)[0]!));
    return heir ? [[old.name, heir.name]] : [];
  });
}

const triggersOf = ({ trigger }: LambdaFunction): string[] =>
  (trigger.type === "http" ? trigger.routes : [trigger]).map((each) => JSON.stringify(each));
