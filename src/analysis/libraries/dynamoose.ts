import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { truthy } from "../evaluate/operators";
import type { External, Invocation, Value } from "../evaluate/values";
import { concatenate, constant, entry, flatten, knownString, lineage, NONE, somethingIn, UNKNOWN, union } from "../evaluate/values";
import { toJson } from "../resources";
import { type Key, type MappedIndex, type MappedTable, recordAccess } from "./mapped-tables";

const ACTIONS: Record<string, string> = {
  get: "GetItem",
  populate: "GetItem",
  create: "PutItem",
  save: "PutItem",
  update: "UpdateItem",
  delete: "DeleteItem",
  query: "Query",
  scan: "Scan",
  batchGet: "BatchGetItem",
  batchPut: "BatchWriteItem",
  batchDelete: "BatchWriteItem",
  condition: "ConditionCheckItem",
};
const KEY_TYPES: Record<string, string> = { String: "S", Number: "N", Date: "N", Buffer: "B" };

class Models {
  /** Each call of `model`, with the `Table` that it was then put in. */
  readonly tables = new Map<Invocation, Invocation | undefined>();
  defaults?: Value;
}

const isSet = (value: Value | undefined): boolean => truthy(value ?? NONE, "javascript") !== false;
const modelBehind = (value: External): Invocation | undefined =>
  lineage(value).find(({ path, invocation }) => invocation && path === "dynamoose.model()")?.invocation;

function optionOf(machine: Machine, model: Invocation, name: string): Value | undefined {
  const { tables, defaults } = machine.store(Models);
  return entry((tables.get(model) ?? model).positional[2], name) ?? entry(defaults, name);
}

function nameOf(machine: Machine, model: Invocation): Value {
  const own =
    machine.store(Models).tables.get(model)?.positional[0] ?? entry(model.positional[2], "tableName") ?? model.positional[0] ?? UNKNOWN;
  const [prefix, suffix] = ["prefix", "suffix"].map((part) => optionOf(machine, model, part));
  return prefix || suffix ? concatenate([prefix ?? constant(""), own, suffix ?? constant("")]) : own;
}

function tableOf(machine: Machine, model: Invocation): MappedTable {
  const [schema] = flatten([model.positional[1]]);
  const definition = schema?.kind === "external" ? schema.invocation?.positional[0] : schema;
  const attributes = definition?.kind === "dict" ? definition.props : new Map<string, Value>();
  const key = (name: string | undefined): Key | undefined => {
    const attribute = attributes.get(name ?? "");
    const type = entry(attribute, "type") ?? attribute;
    return name === undefined ? undefined : { name, type: type?.kind === "external" ? KEY_TYPES[type.path] : undefined };
  };
  const marked = (flag: string): string | undefined => [...attributes].find(([, attribute]) => isSet(entry(attribute, flag)))?.[0];
  const hash = key(marked("hashKey") ?? [...attributes.keys()][0]);
  const indexes = [...attributes].flatMap(([attribute, value]) =>
    flatten([entry(value, "index")])
      .filter(isSet)
      .map((index): MappedIndex => {
        const isLocal = knownString(entry(index, "type")) === "local";
        const projected = toJson(entry(index, "project")) ?? true;
        return {
          name: (toJson(entry(index, "name")) as string | undefined) ?? `${attribute}${isLocal ? "Local" : "Global"}Index`,
          isLocal,
          hash: isLocal ? hash : key(attribute),
          range: key(isLocal ? attribute : knownString(entry(index, "rangeKey"))),
          attributes: Array.isArray(projected) ? projected : projected ? undefined : [],
        };
      }),
  );
  const expires = optionOf(machine, model, "expires");
  const expiry = isSet(expires) ? (knownString(entry(expires, "attribute")) ?? "ttl") : undefined;
  return { name: nameOf(machine, model), site: model.site, hash, range: key(marked("rangeKey")), indexes, expiry };
}

export const dynamooseTables = (machine: Machine): MappedTable[] =>
  [...machine.store(Models).tables.keys()].map((model) => tableOf(machine, model));

/** Unless told not to, a table asks whether it exists before its first call, and sets its expiry. */
function preparations(machine: Machine, model: Invocation): string[] {
  const isOn = (name: string): boolean => isSet(optionOf(machine, model, name) ?? constant(true));
  if (!isOn("initialize") || !(isOn("create") || isOn("waitForActive"))) return [];
  return ["DescribeTable", ...(isSet(optionOf(machine, model, "expires")) ? ["DescribeTimeToLive"] : [])];
}

const modelMethod: CallRule = (machine, { site }, callee, [, method]) => {
  const own = modelBehind(callee);
  // `populate` reads other models' items, and `model(name)` finds one by its name.
  const all = [...machine.store(Models).tables.keys()];
  const models =
    method === "populate"
      ? all
      : all.filter(
          (model) => model === own || (own?.positional.length === 1 && knownString(model.positional[0]) === knownString(own.positional[0])),
        );
  for (const model of models) {
    const name = nameOf(machine, model);
    recordAccess(machine, site, preparations(machine, model), name);
    // Which index a query takes depends on its conditions.
    recordAccess(machine, site, [ACTIONS[method!]!], name, /^(query|scan)$/.test(method!) ? UNKNOWN : undefined);
  }
};

/** A method that the app adds gets the model, or one of its items, as `this`. */
const addMethod: CallRule = (machine, { positional: [name, method], site }, callee, [, onItem]) => {
  const model = lineage(callee).find(({ path }) => path === "dynamoose.model()");
  const key = knownString(name);
  if (!model || !key || method?.kind !== "function") return undefined;
  if (onItem) machine.attached.set(key, [...(machine.attached.get(key) ?? []), { ...method, self: machine.extend(model, "()") }]);
  else model.props.set(key, { ...method, name: key, self: model });
  machine.record(site, { kind: "effect" });
  return UNKNOWN;
};

const table: CallRule = (machine, invocation) => {
  for (const value of flatten([invocation.positional[1]])) {
    const model = value.kind === "external" ? modelBehind(value) : undefined;
    if (!model) continue;
    machine.store(Models).tables.set(model, invocation);
    recordAccess(machine, invocation.site, preparations(machine, model), nameOf(machine, model));
  }
};

export const dynamoose: Library = {
  packages: /^dynamoose$/,
  calls: [
    [
      /^dynamoose\.model$/,
      (machine, invocation) => void (invocation.positional.length > 1 && machine.store(Models).tables.set(invocation, undefined)),
    ],
    [/^dynamoose\.Table$/, table],
    [/^dynamoose\.model\(\)\.methods(\.item|\.document)?\.set$/, addMethod],
    [
      /^dynamoose\.Table\.defaults\.set$/,
      (machine, { positional }) => void (machine.store(Models).defaults = union(somethingIn(positional[0]))),
    ],
    [new RegExp(`^dynamoose\\.model\\(\\)(?:\\.transaction)?\\.(${Object.keys(ACTIONS).join("|")})$`), modelMethod],
    [
      /^dynamoose\.model\(\)[(.].*[)\]\w]\.(save|delete|populate)$|^dynamoose\.model\(\)\(\)\.(?=save|delete)/,
      (machine, invocation, callee) => modelMethod(machine, invocation, callee, callee.path.match(/(\w+)$/)!),
    ],
  ],
};
