import { readFileSync } from "node:fs";
import { type Alias, isAlias, isMap, isNode, isScalar, LineCounter, Pair, parseDocument, visit, YAMLMap, type Document } from "yaml";
import { UserError, type Place } from "../errors";
import { withGlobals } from "./globals";
import { asFields, type Fields } from "./values";

/** In the order in which the SAM CLI looks for them. */
export const TEMPLATE_NAMES = ["template.yaml", "template.yml", "template.json"];

export type TemplatePath = readonly (string | number)[];

export interface Resource {
  id: string;
  type: string;
  condition?: string;
  /** With `Globals` merged in; intrinsics are not evaluated. */
  properties: Fields;
  metadata: Fields;
}

/** A SAM template, in YAML or JSON. */
export class Template {
  /** As written, with short-form tags, comments and ranges. */
  readonly document: Document.Parsed;
  readonly lines = new LineCounter();
  /** Plain data, with every intrinsic in its long form. */
  readonly data: Fields;
  readonly resources: ReadonlyMap<string, Resource>;

  constructor(
    readonly file: string,
    readonly text: string,
  ) {
    for (const start of [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)]) this.lines.addNewLine(start);
    this.document = parseAsSamDoes(text);
    // SAM takes the last of two equal keys.
    const error = this.document.errors.find(({ code }) => code !== "DUPLICATE_KEY");
    if (error) throw new UserError(`The template is not valid YAML: ${error.message}`, "Correct that line.", this.placeAt(error.pos[0]));
    const alias = danglingAlias(this.document);
    if (alias) throw new UserError(`*${alias.source} has no anchor above it.`, "Correct its name.", this.placeAt(alias.range![0]));
    this.data = asFields(toLongForm(this.document));
    this.resources = new Map(Object.entries(this.section("Resources")).map(([id, body]) => [id, this.toResource(id, asFields(body))]));
  }

  static read(file: string): Template {
    return new Template(file, readFileSync(file, "utf8"));
  }

  section(name: "Parameters" | "Conditions" | "Mappings" | "Globals" | "Resources" | "Outputs"): Fields {
    return asFields(this.data[name]);
  }

  /** The line of the key at `path`, or of its nearest ancestor that exists. */
  placeOf(path: TemplatePath): Place {
    if (path.length === 0) return this.placeAt(0);
    const parentPath = path.slice(0, -1);
    const parent = this.document.getIn(parentPath, true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
      : this.document.getIn(path, true);
    return isNode(node) && node.range ? this.placeAt(node.range[0]) : this.placeOf(parentPath);
  }

  private placeAt(offset: number): Place {
    return { file: this.file, line: this.lines.linePos(offset).line };
  }

  private toResource(id: string, body: Fields): Resource {
    const type = String(body.Type);
    return {
      id,
      type,
      condition: typeof body.Condition === "string" ? body.Condition : undefined,
      properties: withGlobals(this.data.Globals, type, asFields(body.Properties)),
      metadata: asFields(body.Metadata),
    };
  }
}

const MAX_JOINED_LINES = 200;

/** SAM accepts the lines of a `{…}` or `[…]` at any indentation. Such a line is joined to the one before, which moves no offset. */
function parseAsSamDoes(text: string, joined = 0): Document.Parsed {
  // The core schema, because YAML 1.1 would read DynamoDB's attribute type N as false.
  const document = parseDocument(text, { schema: "core", merge: true, prettyErrors: false, logLevel: "error" });
  const at = document.errors.find(({ message }) => message.includes("sufficiently indented"))?.pos[0];
  const lineBreak = at === undefined || joined === MAX_JOINED_LINES ? undefined : text.slice(0, at).match(/\s*$/);
  if (!lineBreak) return document;
  const rest = text.slice(lineBreak.index).replace(/^\s*/, (space) => " ".repeat(space.length));
  const next = text.slice(0, lineBreak.index) + rest;
  const repaired = next === text ? document : parseAsSamDoes(next, joined + 1);
  return repaired.errors.some(({ code }) => code !== "DUPLICATE_KEY") ? document : repaired;
}

function toLongForm(document: Document): unknown {
  const copy = document.clone();
  visit(copy, {
    Value(_key, node) {
      // `Default: 1.10` is text to CloudFormation, and would lose its zero as a number.
      if (isScalar(node) && typeof node.value === "number" && node.source && node.source !== String(node.value)) node.value = node.source;
      if (!node.tag?.startsWith("!") || node.tag === "!") return undefined;
      const name = node.tag.slice(1);
      const longForm = new YAMLMap();
      longForm.items.push(new Pair(name === "Ref" || name === "Condition" ? name : `Fn::${name}`, node));
      longForm.anchor = node.anchor;
      node.tag = node.anchor = undefined;
      return longForm;
    },
  });
  return copy.toJS({ maxAliasCount: -1 });
}

function danglingAlias(document: Document): Alias | undefined {
  const anchors = new Set<string | undefined>();
  let found: Alias | undefined;
  visit(document, {
    Node(_key, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) found ??= node;
    },
  });
  return found;
}
