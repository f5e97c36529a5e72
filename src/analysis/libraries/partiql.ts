/** The action and the table of a PartiQL statement, which are both in its text. */
import { partsOf } from "../evaluate/text-size";
import { concatenate, constant, knownString, somethingIn, UNKNOWN, type Value } from "../evaluate/values";

export interface Statement {
  action: string;
  table?: Value;
  index?: Value;
}

const VERBS = ["Select", "Insert", "Update", "Delete"];
const TARGET = /\b(?:from|into|update)\s+(?:"([^"]+)"|([\w<>]+))(?:\."?([\w<>.-]+))?/i;

export function statementsOf(value: Value | undefined): Statement[] {
  return somethingIn(value ?? UNKNOWN).flatMap((option) => {
    const parts = partsOf(option);
    const [first, ...rest] = parts;
    if (first?.kind === "union") return first.options.flatMap((beginning) => statementsOf(concatenate([beginning, ...rest])));
    // A part that is not known stands in the text as its position.
    const text = parts.map((part, position) => knownString(part) ?? `<${position}>`).join("");
    const restore = (name: string | undefined): Value | undefined =>
      name === undefined
        ? undefined
        : concatenate(name.split(/<(\d+)>/).map((piece, at) => (at % 2 === 0 ? constant(piece) : (parts[Number(piece)] ?? UNKNOWN))));
    const [, quoted, bare, index] = text.match(TARGET) ?? [];
    const written = VERBS.filter((verb) => text.trimStart().toLowerCase().startsWith(verb.toLowerCase()));
    return (written.length > 0 ? written : VERBS).map((verb) => ({
      action: `PartiQL${verb}`,
      table: restore(quoted ?? bare),
      index: restore(index),
    }));
  });
}
