/** The pydantic models and dataclasses that an app fills in itself, to hold its settings or to describe its tables. */
import { fieldsOf } from "../evaluate/classes";
import { mergeInto } from "../evaluate/collections";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { classMember, getMember } from "../evaluate/members";
import { truthy } from "../evaluate/operators";
import type { Class, Dict, Invocation, Site, Value } from "../evaluate/values";
import { withFallback } from "../evaluate/assign";
import {
  ancestry,
  argument,
  externalBases,
  isEnum,
  isNothing,
  knownString,
  nativeFunction,
  optionsOf,
  UNDEFINED,
  union,
  UNKNOWN,
} from "../evaluate/values";
import { readProperties } from "./validators";

const MAX_DEPTH = 6;

/** The arguments of the field's `Field(...)`. */
function optionsOfField(type: Class, name: string): Invocation | undefined {
  const written = classMember(type, name);
  return written?.kind === "external" && written.path.endsWith(".Field()") ? written.invocation : undefined;
}

const hasValidators = (type: Class): boolean =>
  ancestry(type)
    .flatMap((base) => (base.kind === "class" ? [...base.props.values()] : []))
    .some((member) => member.kind === "function" && member.decorators?.some(({ path }) => path.includes("validator")));

const isSettings = (type: Class): boolean => externalBases(type).some(({ path }) => path.endsWith(".BaseSettings"));

function dumped(machine: Machine, value: Value, invocation: Invocation, depth = 0): Value {
  const dump = (inner: Value): Value => dumped(machine, inner, invocation, depth + 1);
  const isOn = (option: string): boolean => truthy(invocation.named.get(option) ?? UNKNOWN, "python") === true;
  if (depth === MAX_DEPTH) return value;
  if (value.kind === "list") return machine.list(value.items.map(dump), value.isOpen);
  if (value.kind !== "dict" || !value.class) return value;
  const { class: type } = value;
  if (isEnum(type)) return value;
  const entries = fieldsOf(type).map(({ name }): [string, Value] => {
    const alias = isOn("by_alias") ? knownString(argument(optionsOfField(type, name), -1, "serialization_alias", "alias")) : undefined;
    return [alias ?? name, dump(getMember(machine, value, name, invocation.site))];
  });
  return machine.dict(
    entries.filter(([, item]) => !isOn("exclude_none") || !isNothing(item)),
    true,
  );
}

function defaultOf(machine: Machine, options: Invocation | undefined, site: Site): Value | undefined {
  const factory = options?.named.get("default_factory");
  return factory ? machine.call(factory, [], site) : argument(options, 0, "default");
}

/** With no validator to change them, the fields hold what was passed. */
function fillExactly(machine: Machine, instance: Dict, type: Class, { named, isOpen, site }: Invocation): void {
  if (!machine.atStartup || hasValidators(type)) return;
  for (const { name } of fieldsOf(type)) {
    const options = optionsOfField(type, name);
    const passed = named.get(knownString(options?.named.get("alias")) ?? name) ?? named.get(name);
    if (!passed && isOpen) continue;
    const own = (): Value =>
      defaultOf(machine, options, site) ?? union(optionsOf(instance.props.get(name)).filter((option) => option !== UNKNOWN));
    const value = passed && !optionsOf(passed).includes(UNDEFINED) ? passed : passed && options ? withFallback(passed, own) : own();
    instance.props.set(name, value);
  }
}

function addDump(machine: Machine, instance: Dict, type: Class): void {
  if (classMember(type, "model_dump") || (!machine.atStartup && !isSettings(type))) return;
  instance.props.set(
    "model_dump",
    nativeFunction((invocation) => dumped(machine, instance, invocation)),
  );
}

/** `Model.model_validate(data)` is `Model(**data)`. */
const validated: CallRule = (machine, { positional: [data], site }, callee) => {
  const type = callee.parent?.invocation?.positional[0];
  if (type?.kind !== "class") return undefined;
  const known = machine.dict([], true);
  const isMapping = data?.kind === "native" || (data?.kind === "dict" && data.isMapping);
  if (isMapping) mergeInto(machine, known, data, site);
  else readProperties(machine, [data ?? UNKNOWN], site, [type]);
  return machine.call(type, [], site, { named: known.props, isOpen: !isMapping || known.others.length > 0 });
};

export const pythonModels: Library = {
  packages: /^(pydantic(_settings)?|dataclasses)$/,
  calls: [
    [/^dataclasses\.asdict$/, (machine, invocation) => dumped(machine, invocation.positional[0] ?? UNKNOWN, invocation)],
    [/\.BaseModel\.(model_validate(_json)?|parse_(obj|raw))$/, validated],
  ],
  instances: [
    [/\.BaseModel$/, fillExactly],
    [/\.Base(Model|Settings)$/, addDump],
  ],
};
