import { siteOf } from "../evaluate/facts";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { classMember } from "../evaluate/members";
import { truthy } from "../evaluate/operators";
import type { Class, External, Invocation, Site, Value } from "../evaluate/values";
import {
  ancestry,
  argument,
  BASE,
  constant,
  externalBases,
  isNothing,
  knownString,
  lineage,
  NONE,
  optionsOf,
  UNKNOWN,
  union,
} from "../evaluate/values";
import { toJson } from "../resources";
import { type Key, type Keys, type MappedIndex, type MappedTable, recordAccess } from "./mapped-tables";

const ACTIONS: Record<string, string[]> = {
  get: ["GetItem"],
  refresh: ["GetItem"],
  save: ["PutItem"],
  update: ["UpdateItem"],
  delete: ["DeleteItem"],
  query: ["Query"],
  scan: ["Scan"],
  count: ["Query", "DescribeTable"],
  count_by_key: ["Query"],
  batch_get: ["BatchGetItem"],
  batch_write: ["BatchWriteItem"],
  condition_check: ["ConditionCheckItem"],
  exists: ["DescribeTable"],
  describe_table: ["DescribeTable"],
  create_table: ["CreateTable", "DescribeTable"],
  delete_table: ["DeleteTable"],
};
const METHODS = Object.keys(ACTIONS).join("|");
const KEY_TYPES: Record<string, string> = {
  Unicode: "S",
  UTCDateTime: "S",
  JSON: "S",
  Discriminator: "S",
  Number: "N",
  TTL: "N",
  Version: "N",
  Binary: "B",
};

const baseOf = (type: Class | undefined, path: RegExp): External | undefined => externalBases(type).find((base) => path.test(base.path));
const modelBase = (type: Class | undefined): External | undefined => baseOf(type, /^pynamodb\.models\.Model/);
const modelsOf = (machine: Machine): Class[] => machine.classes.filter((type) => modelBase(type) && meta(type, "table_name"));

function meta(type: Class, name: string): Value | undefined {
  const settings = classMember(type, "Meta");
  // `type("Meta", (), {...})` makes one too.
  const made = settings?.kind === "native" ? settings.get?.(name, siteOf(type)) : undefined;
  return settings?.kind === "class" ? classMember(settings, name) : isNothing(made) ? undefined : made;
}

const membersOf = (type: Class): [string, Value][] => [
  ...new Map(
    ancestry(type)
      .toReversed()
      .flatMap((base) => (base.kind === "class" ? [...base.props] : [])),
  ),
];

/** The class's attributes, as the calls that made them. One of the app's own kinds keeps that call as its base. */
function attributesOf(type: Class): (Key & { made: External })[] {
  return membersOf(type).flatMap(([member, value]) => {
    const made = value.kind === "dict" ? value.props.get(BASE) : value;
    if (made?.kind !== "external" || !made.path.startsWith("pynamodb.attributes.")) return [];
    const own = value.kind === "dict" && value.class ? classMember(value.class, "attr_type") : undefined;
    const keyType = own?.kind === "external" ? own.path.match(/\.([SNB])(TRING|UMBER|INARY)$/)?.[1] : knownString(own);
    const name = knownString(made.invocation?.named.get("attr_name")) ?? member;
    return [{ made, name, type: keyType ?? KEY_TYPES[made.path.match(/(\w+)Attribute/)?.[1] ?? ""] }];
  });
}

function keysOf(type: Class): Keys {
  const marked = (flag: string): Key | undefined =>
    attributesOf(type).find(({ made }) => truthy(made.invocation?.named.get(flag) ?? NONE, "python"));
  return { hash: marked("hash_key"), range: marked("range_key") };
}

function indexesOf(model: Class): (MappedIndex & { type: Class })[] {
  return membersOf(model).flatMap(([member, value]) => {
    const type = value.kind === "dict" ? value.class : undefined;
    const base = baseOf(type, /^pynamodb\.indexes\./);
    if (!type || !base) return [];
    const projection = meta(type, "projection");
    const isPartial = projection?.kind === "external" && !projection.path.includes("AllProjection");
    const listed = isPartial ? (projection.invocation?.positional[0] ?? projection.invocation?.named.get("non_attr_keys")) : undefined;
    const name = meta(type, "index_name");
    return [
      {
        type,
        name: name ? (toJson(name) as string | undefined) : member,
        isLocal: base.path.includes("Local"),
        attributes: isPartial ? ((toJson(listed) as unknown[] | undefined) ?? []) : undefined,
        ...keysOf(type),
      },
    ];
  });
}

export function pynamodbTables(machine: Machine): MappedTable[] {
  return modelsOf(machine).map((model) => ({
    name: meta(model, "table_name")!,
    site: siteOf(model),
    indexes: indexesOf(model),
    expiry: attributesOf(model).find(({ made }) => made.path.includes(".TTLAttribute"))?.name,
    ...keysOf(model),
  }));
}

/** The app's class through which a method of the package's was reached. */
const classBehind = (callee: External): Class | undefined =>
  lineage(callee)
    .map(({ invocation }) => invocation?.positional[0])
    .findLast((value) => value?.kind === "class");

function rowOf(machine: Machine, model: Class, site: Site): Value {
  const viewed = machine.extend(modelBase(model)!, "", { positional: [model], named: new Map(), site });
  const base = machine.extend(viewed, "()", { positional: [], named: new Map(), site });
  // Its attributes hold the item's values, not the class's descriptions of them.
  const values = membersOf(model).flatMap(([name, { kind }]): [string, Value][] => (kind === "external" ? [[name, UNKNOWN]] : []));
  return { ...machine.dict([...values, [BASE, base]]), class: model, site };
}

function access(machine: Machine, site: Site, models: Class[], method: string, index?: Value): Value {
  for (const model of models) recordAccess(machine, site, ACTIONS[method]!, meta(model, "table_name") ?? UNKNOWN, index);
  const rows = models.map((model) => rowOf(machine, model, site));
  // A batch's `save` and `delete` only add to it. Like boto3's own objects, it never leads to the app's methods of those names.
  if (method === "batch_write") return machine.package("boto3", "pynamodb.models.BatchWrite()");
  if (method === "get") return union(rows);
  return /^(query|scan|batch_get)$/.test(method) ? machine.list(rows, true) : UNKNOWN;
}

/** With a key, `count` is only a query. */
function methodOf(invocation: Invocation, name: string): string {
  const key = argument(invocation, 0, "hash_key");
  return name === "count" && key && !optionsOf(key).some(isNothing) ? "count_by_key" : name;
}

const modelMethod: CallRule = (machine, invocation, callee, [, name]) => {
  const { named, site } = invocation;
  const method = methodOf(invocation, name!);
  const model = classBehind(callee);
  const index = named.get("index_name");
  if (!isNothing(index) && optionsOf(index).some(isNothing)) access(machine, site, model ? [model] : modelsOf(machine), method);
  return access(machine, site, model ? [model] : modelsOf(machine), method, isNothing(index) ? undefined : index);
};

const indexMethod: CallRule = (machine, invocation, callee, [, called]) => {
  const { site } = invocation;
  const method = methodOf(invocation, called!);
  const results = modelsOf(machine).flatMap((model) =>
    indexesOf(model)
      .filter(({ type }) => type === classBehind(callee))
      .map(({ name }) => access(machine, site, [model], method, name === undefined ? UNKNOWN : constant(name))),
  );
  if (results.length === 0) recordAccess(machine, site, ACTIONS[method]!, UNKNOWN, UNKNOWN);
  return union(results);
};

const inTransaction: CallRule = (machine, { positional: [target], site }, _, [, method]) => {
  const types = optionsOf(target).map((option) => (option.kind === "class" ? option : option.kind === "dict" ? option.class : undefined));
  const known = types.filter((type): type is Class => modelBase(type) !== undefined);
  access(machine, site, known.length > 0 ? known : modelsOf(machine), method!);
};

export const pynamodb: Library = {
  packages: /^(pynamodb|flask_login)$/,
  calls: [
    [new RegExp(`^pynamodb\\.models\\.Model(?:\\[\\])?(?:\\(\\))?\\.(${METHODS})$`), modelMethod],
    [/^pynamodb\.indexes\.\w+Index(?:\[\]|\.[A-Z]\w*)?(?:\(\))?\.(query|scan|count)$/, indexMethod],
    [/^pynamodb\.transactions\.\w+\(\)\.(get|save|update|delete|condition_check)$/, inTransaction],
    [
      /^flask_login\.current_user\.(save|update|delete|refresh)$/,
      (machine, { site }, _, [, method]) => void access(machine, site, modelsOf(machine), method!),
    ],
  ],
};
