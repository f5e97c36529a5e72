/** JSON that users write or edit. Each fault is explained with its line. */
import Ajv from "ajv";
import { findNodeAtLocation, type JSONPath, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { UserError } from "./errors";
import { readInput } from "./files";

export interface Checked<Shape> {
  data: Shape;
  /** For a fault that the caller finds at `path`. */
  error(path: JSONPath, reason: string, nextStep: string): UserError;
}

export interface Format {
  schema: object;
  /** How to get a good file. */
  nextStep: string;
  noun?: string;
  /** Words for a field's pattern, by the field's name. */
  patterns?: Record<string, string>;
}

export const readJson = (file: string, nextStep: string): unknown => parseJson(file, readInput(file, nextStep), nextStep);

export const readChecked = <Shape>(file: string, schema: object, nextStep: string): Shape =>
  parseChecked<Shape>(file, readInput(file, nextStep), { schema, nextStep }).data;

export function parseChecked<Shape>(file: string, text: string, { schema, nextStep, noun = "file", patterns }: Format): Checked<Shape> {
  const data = parseJson(file, text, nextStep);
  const error: Checked<Shape>["error"] = (path, reason, step) =>
    new UserError(reason, step, { file, line: lineAt(text, findNodeAtLocation(parseTree(text)!, path)?.offset) });
  const validate = new Ajv({ strict: false, validateSchema: false }).compile<Shape>(schema);
  const { version } = Object(data) as { version?: unknown };
  if (typeof version === "number" && version > 1) throw error(["version"], `This ${noun} is from a newer samshift.`, "Update samshift.");
  if (validate(data)) return { data, error };

  // Of the alternatives in a union, the one that got furthest is the one that was meant.
  const { instancePath, message, params, keyword } = validate.errors!.reduce((a, b) =>
    b.instancePath.length > a.instancePath.length ? b : a,
  );
  const path: JSONPath = instancePath
    .split("/")
    .slice(1)
    .map((key) => (/^\d+$/.test(key) ? Number(key) : key.replaceAll("~1", "/").replaceAll("~0", "~")));
  const extra = params.additionalProperty as string | undefined;
  if (extra) throw error([...path, extra], `"${extra}" is not a field of the ${noun}.`, "Check its spelling, or remove it.");
  const field = path.findLast((key) => typeof key === "string") ?? `The ${noun}`;
  const rule = (keyword === "pattern" && patterns?.[field]) || message;
  const allowed = [params.allowedValues ?? params.allowedValue ?? []].flat().join(", ");
  // In a file of one line, the line does not say where.
  const subject = text.trim().includes("\n") ? field : instancePath || field;
  throw error(path, `${subject} ${rule}${allowed && `: ${allowed}`}.`, nextStep);
}

function parseJson(file: string, text: string, nextStep: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // That error quotes the text, which may hold a credential, and does not always give the place.
    const errors: ParseError[] = [];
    parseTree(text, errors, { disallowComments: true });
    const [first] = errors;
    const reason = first && text.trim() ? printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&") : "it has no value";
    throw new UserError(`This is not valid JSON: ${reason.toLowerCase()}.`, nextStep, { file, line: lineAt(text, first?.offset) });
  }
}

const lineAt = (text: string, offset = 0): number => text.slice(0, offset).split("\n").length;
