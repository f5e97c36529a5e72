/** Terraform's `aws_dynamodb_table` resources, and uses of the registry's module for one. Variables and locals are followed. */
import { type Keys, createTableInput, type MappedIndex } from "./libraries/mapped-tables";
import type { Described } from "./table-documents";

/** A block's attributes, and a list of the blocks of each type inside it. */
type Body = { [name: string]: Item };
type Item = string | Body | Item[];

const TOKEN = /#.*|\/\/.*|\/\*[^]*?\*\/|<<-?(\w+)\n[^]*?\n\s*\1|"(?:\$\{[^}]*\}|\\.|[^"\\])*"|[\w.-]+|\n|\S/g;
const LABELS = "<labels>";
const MAX_ROUNDS = 5;
const UNKNOWN_PART = "${unknown}";

class Parser {
  private readonly tokens: string[];
  private position = 0;

  constructor(text: string) {
    this.tokens = (text.match(TOKEN) ?? []).filter((token) => !/^(#|\/[/*])/.test(token));
  }

  body(): Body {
    const body = Object.create(null) as Body;
    while (this.continuesTo("}")) {
      const [name = "", ...labels] = this.takeUntil(/^[=:{\n]$/).map(unquoted);
      const sign = this.tokens[this.position++];
      if (sign === "{") body[name] = [...listOf(body[name]), { ...this.body(), [LABELS]: labels }];
      else if (sign !== "\n") body[name] = this.expression();
    }
    return body;
  }

  private continuesTo(closer: string): boolean {
    while (/^[\n,]$/.test(this.tokens[this.position] ?? "")) this.position++;
    const isOver = (this.tokens[this.position] ?? closer) === closer;
    if (isOver) this.position++;
    return !isOver;
  }

  /** Brackets are taken whole. */
  private takeUntil(end: RegExp): string[] {
    const start = this.position;
    for (let depth = 0; this.position < this.tokens.length; this.position++) {
      const token = this.tokens[this.position]!;
      if (depth <= 0 && end.test(token)) break;
      depth += Number(/^[([{]$/.test(token)) - Number(/^[)\]}]$/.test(token));
    }
    return this.tokens.slice(start, this.position);
  }

  private expression(): Item {
    const opener = this.tokens[this.position];
    if (opener === "{" || opener === "[") this.position++;
    if (opener === "{") return this.body();
    if (opener === "[") {
      const items: Item[] = [];
      while (this.continuesTo("]") && this.tokens[this.position] !== "}") items.push(this.expression());
      return items;
    }
    const [only, more] = this.takeUntil(/^[\n,\]}]$/);
    return !only || more ? UNKNOWN_PART : /^(var|local|each)\./.test(only) ? `\${${only}}` : unquoted(only);
  }
}

const unquoted = (token: string): string => token.replace(/^"([^]*)"$/, "$1");
const listOf = (item: Item | undefined): Item[] => (Array.isArray(item) ? item : item === undefined ? [] : [item]);
const bodiesOf = (...items: (Item | undefined)[]): Body[] =>
  items.flatMap(listOf).filter((item): item is Body => typeof item === "object" && !Array.isArray(item));
const labelsOf = (body: Body): Item[] => listOf(body[LABELS]);

function inputOf(table: Body, text: (item: Item | undefined) => string | undefined): object {
  const types = new Map(bodiesOf(table.attribute, table.attributes).map(({ name, type }) => [text(name), text(type)]));
  const key = (item: Item | undefined) => (item === undefined ? undefined : { name: text(item), type: types.get(text(item)) });
  const keysOf = (body: Body): Keys => ({ hash: key(body.hash_key ?? table.hash_key), range: key(body.range_key) });
  const index = (body: Body, isLocal: boolean): MappedIndex => ({
    ...keysOf(body),
    // Only a local index shares the table's partition key.
    ...(!isLocal && !body.hash_key && { hash: undefined }),
    name: text(body.name),
    isLocal,
    attributes: text(body.projection_type) === "ALL" ? undefined : listOf(body.non_key_attributes).map(text),
  });
  const indexes = [
    ...bodiesOf(table.global_secondary_index, table.global_secondary_indexes).map((body) => index(body, false)),
    ...bodiesOf(table.local_secondary_index, table.local_secondary_indexes).map((body) => index(body, true)),
  ];
  const [ttl = { attribute_name: table.ttl_attribute_name, enabled: table.ttl_enabled }] = bodiesOf(table.ttl);
  return {
    ...(!table.dynamic && createTableInput({ ...keysOf(table), indexes })),
    TimeToLiveSpecification: { AttributeName: text(ttl.attribute_name), Enabled: ttl.enabled !== "false" },
    StreamSpecification: { StreamViewType: text(table.stream_view_type) },
  };
}

/** `siblings` are the texts of the module's other files. */
export function tablesInTerraform(source: string, siblings: string[]): Described[] {
  const own = new Parser(source).body();
  const files = [own, ...siblings.map((text) => new Parser(text).body())];
  const values = new Map<string, Item | undefined>([
    ...files.flatMap(({ variable }) => bodiesOf(variable)).map((body) => [`var.${String(labelsOf(body)[0])}`, body.default] as const),
    ...files
      .flatMap(({ locals }) => bodiesOf(locals))
      .flatMap((body) => Object.entries(body).map(([name, item]) => [`local.${name}`, item] as const)),
  ]);
  // A variable that is only a part of a name is the stage, which may be any.
  const text = (item: Item | undefined): string | undefined => {
    if (typeof item !== "string") return undefined;
    for (let round = 0; round < MAX_ROUNDS; round++)
      item = item.replace(/\$\{((?:var|local)\.\w+)\}/g, (part: string, name: string, _, whole: string) => {
        const value = values.get(name);
        return typeof value === "string" && (name.startsWith("local") || part === whole) ? value : part;
      });
    return item.replace(/\$\{(var|local)\./g, "${");
  };
  const tables = [
    ...bodiesOf(own.resource).filter((body) => labelsOf(body)[0] === "aws_dynamodb_table"),
    ...bodiesOf(own.module).filter(({ source: from }) => text(from)?.includes("dynamodb")),
  ];
  return tables.map((table) => ({
    input: { ...inputOf(table, text), TableName: text(table.name) },
    anchor: `"${String(labelsOf(table).at(-1))}" {`,
  }));
}
