/** The types of the fields that analysis reads from an app's own manifest, so that a slip in one gets a message. */
import * as v from "valibot";
import { UserError } from "../../errors";
import { lineOf } from "./manifest";

const text = v.optional(v.string());
const table = v.optional(v.record(v.string(), v.union([v.string(), v.object({ version: text })])));

const SHAPES = new Map<string, v.GenericSchema>([
  [
    "package.json",
    v.object({
      name: v.nullish(v.string()),
      main: v.nullish(v.string()),
      engines: v.nullish(v.union([v.string(), v.object({ node: v.nullish(v.string()) })])),
      scripts: v.optional(v.object({ start: text })),
      dependencies: v.optional(v.record(v.string(), v.string())),
    }),
  ],
  [
    "pyproject.toml",
    v.object({
      project: v.optional(v.object({ name: text, "requires-python": text, dependencies: v.optional(v.array(v.unknown())) })),
      tool: v.optional(v.object({ poetry: v.optional(v.object({ name: text, dependencies: table })) })),
    }),
  ],
]);

/** Returns `data`, which is `source` parsed. Any file but a manifest passes. */
export function checkManifest<Data>(file: string, source: string, data: Data): Data {
  const [issue] = v.safeParse(SHAPES.get(file) ?? v.unknown(), data).issues ?? [];
  if (!issue) return data;
  const place = { file, line: lineOf(source, String(issue.path?.at(-1)?.key ?? "")) };
  throw new UserError(`${v.getDotPath(issue) ?? "The file"} has a value of the wrong type.`, "Fix it and run samshift again.", place);
}
