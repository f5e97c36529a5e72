/** Tables in JSON and YAML files: plain requests, commands, CloudFormation templates and serverless.yml. */
import { parseDocument } from "yaml";
import { tableCommands } from "./table-commands";

export interface Described {
  /** The request's fields. A name has `${...}` for each part that is only known at deployment. */
  input: Record<string, unknown>;
  /** Text that is found where the table is described. */
  anchor: string;
}

type Fields = Record<string, unknown>;

const MAX_ROUNDS = 5;
const isFields = (node: unknown): node is Fields => typeof node === "object" && node !== null;
const at = (node: unknown, path: string[]): unknown => path.reduce((held, key) => (isFields(held) ? held[key] : undefined), node);

/** `!Ref`, `!Sub` and `!Join`, in either spelling. The parser drops a tag and keeps its value. */
function textOf(node: unknown, root: unknown): string {
  if (typeof node === "string") return at(root, ["Parameters", node]) || node.startsWith("AWS::") ? `\${${node}}` : node;
  if (Array.isArray(node))
    return Array.isArray(node[1]) ? node[1].map((part) => textOf(part, root)).join(String(node[0])) : textOf(node[0], root);
  return isFields(node) ? textOf(Object.values(node)[0], root) : "${unknown}";
}

function nameOf(node: unknown, root: unknown): string {
  // A script may fill in a placeholder of its own.
  let name = textOf(node, root).replace(/\{\{\s*(\w+)\s*\}\}|(?<!\$)\{(\w+)\}/g, "${$1$2}");
  for (let round = 0; round < MAX_ROUNDS; round++)
    name = name.replace(/\$\{(self|env):([\w.-]+)[^{}]*\}|\$\{[^{}]*:[^{}]*\}/g, (_, source?: string, key = "unknown") =>
      source === "self" ? textOf(at(root, key.split(".")), root) : `\${${key}}`,
    );
  // A parameter that is the whole name says no more than its default.
  const fallback = at(root, ["Parameters", name.match(/^\$\{(\w+)\}$/)?.[1] ?? "", "Default"]);
  return typeof fallback === "string" ? fallback : name;
}

/** SAM's `SimpleTable`, whose key is `id` unless it says otherwise. */
function simpleTable(properties: unknown): Fields {
  const [AttributeName = "id", type = "String"] = ["Name", "Type"].map((field) => at(properties, ["PrimaryKey", field]));
  return {
    TableName: at(properties, ["TableName"]),
    KeySchema: [{ AttributeName, KeyType: "HASH" }],
    AttributeDefinitions: [{ AttributeName, AttributeType: String(type)[0] }],
  };
}

export function tablesInDocument(text: string, read: (path: string) => string): Described[] {
  const document = parseDocument(text, { logLevel: "silent", merge: true });
  const root: unknown = document.errors.length > 0 ? undefined : document.toJS();
  const visit = (node: unknown, key: string): Described[] => {
    // A command in package.json or in a Compose file.
    if (typeof node === "string" && node.includes("create-table"))
      return tableCommands(node.replace(/^\s*(\/bin\/)?(ba)?sh -c\s+(["'])([^]*)\3\s*$/, "$4"), read).map(({ input }) => ({
        input,
        anchor: "create-table",
      }));
    if (!isFields(node)) return [];
    if (node.Type === "AWS::Serverless::SimpleTable") return visit(simpleTable(node.Properties), key);
    if (!node.KeySchema) return Object.entries(node).flatMap(([inner, item]) => visit(item, inner === "Properties" ? key : inner));
    // CloudFormation names a table after its resource, and the app gets that name from a setting.
    const TableName = node.TableName ? nameOf(node.TableName, root) : `\${${key}}`;
    return [{ input: { ...node, TableName }, anchor: typeof node.TableName === "string" ? node.TableName : key }];
  };
  return visit(root, "");
}
