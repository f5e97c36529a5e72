/** What the DynamoDB mappers have in common: a model declares its table, and its methods make the calls. */
import type { Machine } from "../evaluate/machine";
import type { Site, Value } from "../evaluate/values";

export interface Key {
  name: string | undefined;
  /** S, N or B. */
  type: string | undefined;
}

export interface Keys {
  hash?: Key;
  range?: Key;
}

export interface MappedIndex extends Keys {
  name: string | undefined;
  isLocal: boolean;
  /** The attributes that it holds besides its keys. Undefined for all. */
  attributes?: unknown[];
}

export interface MappedTable extends Keys {
  name: Value;
  site: Site;
  indexes: MappedIndex[];
  expiry?: string;
}

export function recordAccess(machine: Machine, site: Site, actions: string[], resource: Value, index?: Value): void {
  for (const action of actions) machine.record(site, { kind: "aws", service: "dynamodb", action, resource, index });
}

/** The table as `CreateTable` would be given it. */
export function createTableInput(table: Omit<MappedTable, "name" | "site">): object {
  const keySchema = ({ hash, range }: Keys): object[] => [
    { AttributeName: hash?.name, KeyType: "HASH" },
    ...(range ? [{ AttributeName: range.name, KeyType: "RANGE" }] : []),
  ];
  const projection = (attributes: unknown[] | undefined): object =>
    attributes?.length ? { ProjectionType: "INCLUDE", NonKeyAttributes: attributes } : { ProjectionType: attributes ? "KEYS_ONLY" : "ALL" };
  const indexes = (isLocal: boolean): object[] =>
    table.indexes
      .filter((index) => index.isLocal === isLocal)
      .map((index) => ({ IndexName: index.name, KeySchema: keySchema(index), Projection: projection(index.attributes) }));
  const keys = [table, ...table.indexes].flatMap(({ hash, range }) => [hash ?? [], range ?? []].flat());
  return {
    KeySchema: keySchema(table),
    AttributeDefinitions: keys.map(({ name, type }) => ({ AttributeName: name, AttributeType: type })),
    GlobalSecondaryIndexes: indexes(false),
    LocalSecondaryIndexes: indexes(true),
  };
}
