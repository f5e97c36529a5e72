/** The CDK's `Table` and `TableV2` constructs, in TypeScript and in Python. */
import { type FactOf, factsOf } from "./evaluate/facts";
import type { Machine } from "./evaluate/machine";
import { constant, defaultString, entry, externalBases, flatten, type Invocation, type Site, UNKNOWN, type Value } from "./evaluate/values";
import { createTableInput, type Key, type Keys, type MappedIndex } from "./libraries/mapped-tables";
import { patternOf } from "./resources";

export const USES_CDK = /aws[-_]cdk[^]*dynamodb[^]*Table(V2)?\(/;
const TABLE = /aws[-_]cdk.*dynamodb\.Table(V2)?$/;
const ADDS_INDEX = /\.add_?(global|local)_?secondary_?index$/i;

/** The options of a call or a struct, by their names in TypeScript. */
type Options = (name: string) => Value | undefined;

const optionsIn =
  (given: Invocation | undefined): Options =>
  (name) =>
    given?.named.get(name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)) ?? entry(given?.positional.at(-1), name);
const optionsOfValue = (value: Value): Options => (value.kind === "external" ? optionsIn(value.invocation) : (name) => entry(value, name));
const memberName = (value: Value | undefined): string | undefined =>
  value?.kind === "external" ? value.path.split(".").at(-1) : undefined;

function keyOf(value: Value | undefined): Key | undefined {
  const [key] = flatten([value]).map(optionsOfValue);
  return key && { name: defaultString(key("name")), type: memberName(key("type"))?.[0] };
}

const keysOf = (options: Options): Keys => ({ hash: keyOf(options("partitionKey")), range: keyOf(options("sortKey")) });

function inputOf({ invocation }: FactOf<"external">, calls: FactOf<"external">[]): Record<string, unknown> {
  const table = optionsIn(invocation);
  const index = (options: Options, isLocal: boolean): MappedIndex => ({
    ...keysOf(options),
    ...(isLocal && { hash: keysOf(table).hash }),
    name: defaultString(options("indexName")),
    isLocal,
    attributes:
      (memberName(options("projectionType")) ?? "ALL") === "ALL" ? undefined : flatten([options("nonKeyAttributes")]).map(defaultString),
  });
  const indexes = [
    ...flatten([table("globalSecondaryIndexes")]).map((item) => index(optionsOfValue(item), false)),
    ...flatten([table("localSecondaryIndexes")]).map((item) => index(optionsOfValue(item), true)),
    ...calls
      .filter(({ callee }) => ADDS_INDEX.test(callee.path) && callee.parent?.invocation === invocation)
      .map((added) => index(optionsIn(added.invocation), /local/i.test(memberName(added.callee)!))),
  ];
  const name = table("tableName");
  return {
    ...createTableInput({ ...keysOf(table), indexes }),
    // With no name of its own, the app gets the generated one from a setting.
    TableName: name ? patternOf(name, "${unknown}") : `\${${defaultString(invocation.positional[1])}}`,
    TimeToLiveSpecification: { AttributeName: defaultString(table("timeToLiveAttribute")) },
    StreamSpecification: { StreamViewType: memberName(table("stream") ?? table("dynamoStream")) },
  };
}

/** The tables of the stacks and constructs in a file that `machine` has loaded. */
export function tablesInCdk(machine: Machine): { input: Record<string, unknown>; site: Site }[] {
  for (const type of [...machine.classes])
    if (!machine.instances.has(type) && externalBases(type).some(({ path }) => /\.(\w*Stack|Construct)$/.test(path)))
      machine.call(type, [UNKNOWN, constant("id")], type.site!, { isOpen: true });
  const calls = factsOf(machine.startup.facts, "external");
  return calls.filter(({ callee }) => TABLE.test(callee.path)).map((made) => ({ input: inputOf(made, calls), site: made.site }));
}
