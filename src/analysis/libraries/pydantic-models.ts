/** The pydantic models that start-up fills in itself, to hold its settings or to describe its tables. */
import { fieldsOf } from "../evaluate/classes";
import type { Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { classMember, getMember } from "../evaluate/members";
import { truthy } from "../evaluate/operators";
import type { Class, Dict, Invocation, Site, Value } from "../evaluate/values";
import { ancestry, argument, isNothing, knownString, nativeFunction, optionsOf, union, UNKNOWN } from "../evaluate/values";

/** The arguments of the field's `Field(...)`. */
function optionsOfField(type: Class, name: string): Invocation | undefined {
  const written = classMember(type, name);
  return written?.kind === "external" && written.path.endsWith(".Field()") ? written.invocation : undefined;
}

const hasValidators = (type: Class): boolean =>
  ancestry(type)
    .flatMap((base) => (base.kind === "class" ? [...base.props.values()] : []))
    .some((member) => member.kind === "function" && member.decorators?.some(({ path }) => path.includes("validator")));

function dumped(machine: Machine, value: Value, invocation: Invocation): Value {
  const dump = (inner: Value): Value => dumped(machine, inner, invocation);
  const isOn = (option: string): boolean => truthy(invocation.named.get(option) ?? UNKNOWN, "python") === true;
  if (value.kind === "list") return machine.list(value.items.map(dump), value.isOpen);
  if (value.kind !== "dict" || !value.class) return value;
  const { class: type } = value;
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
  if (!machine.atStartup || isOpen || hasValidators(type)) return;
  for (const { name } of fieldsOf(type)) {
    const options = optionsOfField(type, name);
    const given = named.get(knownString(options?.named.get("alias")) ?? name) ?? named.get(name) ?? defaultOf(machine, options, site);
    const value = given ?? union(optionsOf(instance.props.get(name)).filter((option) => option !== UNKNOWN));
    instance.props.set(name, value);
  }
  if (classMember(type, "model_dump")) return;
  instance.props.set(
    "model_dump",
    nativeFunction((invocation) => dumped(machine, instance, invocation)),
  );
}

export const pydanticModels: Library = {
  packages: /^pydantic$/,
  instances: [[/\.BaseModel$/, fillExactly]],
};
