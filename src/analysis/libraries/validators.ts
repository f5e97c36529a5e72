/** The methods of a schema or a form that its package calls, which may look something up: marshmallow, pydantic, zod and the like. */
import { fieldsOf } from "../evaluate/classes";
import { closuresIn } from "../evaluate/externals";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { bindTo, classMember, getMember } from "../evaluate/members";
import type { Class, External, Site, Value } from "../evaluate/values";
import { allArguments, ancestry, externalBases, flatten, knownString, lineage, UNKNOWN } from "../evaluate/values";
import { partsOf } from "./annotations";
import { rowsFor } from "./sqlalchemy-rows";

type Direction = "load" | "dump";

const SCHEMA_PACKAGE = /^((flask_)?marshmallow|pydantic|sqlmodel|wtforms|flask_wtf)$/;
const MAX_NESTING = 6;
const HOOKS = { load: /valid|_load/, dump: /_dump|serializer|computed_field/ };

const MARKERS = { load: /^pydantic\..*Validator\(\)$/, dump: /^pydantic\..*Serializer\(\)$/ };

/** The function in `Annotated[str, AfterValidator(check)]`. */
const markedHooks = (part: Value, direction: Direction): Value[] =>
  part.kind === "external" && MARKERS[direction].test(part.path) ? closuresIn(allArguments(part.invocation), 0) : [];

function hooksOf(machine: Machine, type: Class, direction: Direction, seen: Set<Class>): [owner: Class, hook: Value][] {
  if (seen.has(type) || !externalBases(type).some((base) => SCHEMA_PACKAGE.test(base.package))) return [];
  seen.add(type);
  const ofField = (given: Value, field: External): [Class, Value][] => {
    const nested = given.kind === "dict" ? given.class : given;
    if (nested?.kind === "class") return hooksOf(machine, nested, direction, seen);
    const isComputed = /\.(Method|Function)\(\)$/.test(field.path);
    const hook = isComputed && given.kind === "constant" ? classMember(type, knownString(given) ?? "") : given;
    if (hook?.kind === "external") return flatten(allArguments(hook.invocation)).flatMap((inner) => ofField(inner, hook));
    return hook?.kind === "function" && isComputed === (direction === "dump") ? [[type, hook]] : [];
  };
  const annotated = fieldsOf(type)
    .flatMap(({ annotation, owner }) => partsOf(machine, annotation, owner.scope))
    .flatMap((part) =>
      part.kind === "class"
        ? hooksOf(machine, part, direction, seen)
        : markedHooks(part, direction).map((hook): [Class, Value] => [type, hook]),
    );
  const own = ancestry(type)
    .flatMap((base) => (base.kind === "class" ? [...base.props] : []))
    .flatMap(([name, member]): [Class, Value][] => {
      if (member.kind === "external") return ofField(member, member);
      if (member.kind !== "function") return [];
      const marks = [name.startsWith("validate_") ? name : "", ...(member.decorators ?? []).map(({ path }) => path)];
      return marks.some((mark) => HOOKS[direction].test(mark)) ? [[type, member]] : [];
    });
  return [...annotated, ...own];
}

export function runHooks(machine: Machine, schemas: Value[], direction: Direction, site: Site): void {
  if (machine.atStartup || machine.isProbing) return;
  const seen = new Set<Class>();
  for (const schema of schemas) {
    const type = schema.kind === "dict" ? schema.class : schema;
    for (const hook of markedHooks(schema, direction)) machine.maybe(() => machine.call(hook, [], site, { isOpen: true }));
    for (const [owner, hook] of type?.kind === "class" ? hooksOf(machine, type, direction, seen) : []) {
      if (hook.kind !== "function" || machine.trace.visits.has(hook.node)) continue;
      const self = schema.kind === "dict" && owner === type ? schema : { ...machine.dict(), class: owner, others: [UNKNOWN] };
      machine.maybe(() => machine.call(hook.home ? bindTo(hook, self) : hook, [], site, { isOpen: true }));
    }
  }
}

/** A decorator that turns a view's result into its answer. */
export const SERIALISES = /\.(response|output|marshal(_list)?_with)\(\)$/;

/** The names of the fields of pydantic models, and of the models inside them. */
function fieldNames(machine: Machine, models: Value[]): Set<string> {
  const types = new Set(models.filter((model) => model.kind === "class"));
  for (const type of types)
    for (const { annotation, owner } of fieldsOf(type))
      for (const part of partsOf(machine, annotation, owner.scope)) if (part.kind === "class") types.add(part);
  return new Set([...types].flatMap(fieldsOf).map(({ name }) => name));
}

/** A schema may read any property of the objects that it is given. pydantic's `models` read only their fields. */
export function readProperties(machine: Machine, objects: Value[], site: Site, models?: Value[]): void {
  if (machine.atStartup || machine.isProbing) return;
  const wanted = models && fieldNames(machine, models);
  for (const object of flatten(objects).flatMap((given) => [given, ...rowsFor(machine, given, wanted !== undefined)])) {
    const members = object.kind === "dict" && object.class ? ancestry(object.class).flatMap((base) => [...base.props]) : [];
    for (const [name, member] of members)
      if (member.kind === "function" && member.binding === "property" && wanted?.has(name) !== false)
        machine.maybe(() => getMember(machine, object, name, site));
  }
}

/** JavaScript's schemas hold the app's checks somewhere in their chains, and only those run. */
const chained: CallRule = (machine, invocation, callee) => {
  const result = machine.extend(callee, "()", invocation);
  if (machine.atStartup)
    return closuresIn(allArguments(invocation), MAX_NESTING).length > 0 && !invocation.call?.isDiscarded ? result : undefined;
  const seen = new Set<Value>();
  const run = (value: Value): void => {
    if (seen.has(value) || !seen.add(value)) return;
    if (value.kind === "function" && !machine.stack.includes(value))
      machine.maybe(() => machine.call(value, [], invocation.site, { isOpen: true }));
    if (value.kind === "dict" && !value.class) flatten([...value.props.values()]).forEach(run);
    if (value.kind === "external") flatten(lineage(value).flatMap((step) => allArguments(step.invocation))).forEach(run);
  };
  // A guard's `next` is among the call's own arguments, and those are left to the usual treatment.
  run(callee);
  return undefined;
};

export const validators: Library = {
  packages:
    /^(zod|joi|@hapi\/joi|yup|celebrate|express-validator|flask|apifairy|webargs|flask_apispec|(flask_)?marshmallow|pydantic|wtforms|flask_wtf|flask_rest\w+)$/,
  calls: [
    [/^(zod|joi|@hapi|yup|celebrate|express-validator)\b/, chained],
    [/\.(dumps?|marshal|from_orm)$/, (machine, { positional, site }) => readProperties(machine, positional.slice(0, 1), site)],
    [
      /(?<!^flask\..*)\.(?:model_)?(load|dump|validate|parse_obj|jsonify)(?:s|_json|_python|_on_submit)?$/,
      // The first step of the way here that was given anything holds the app's class.
      (machine, { site }, callee, [, verb]) => {
        const given = lineage(callee).findLast((step) => step.invocation)?.invocation;
        const adapted = callee.path.includes(".TypeAdapter()") ? partsOf(machine, given?.call?.args[0]?.value, given?.scope) : [];
        runHooks(machine, [...(given?.positional ?? []), ...adapted], /dump|json/.test(verb!) ? "dump" : "load", site);
      },
    ],
  ],
  decorators: [
    [
      /\.(arguments|use_args|use_kwargs|body|input|response|output|marshal_with)\(\)$/,
      (machine, { path, invocation }, site) => runHooks(machine, allArguments(invocation), SERIALISES.test(path) ? "dump" : "load", site),
    ],
  ],
  instances: [[/^pydantic\.BaseModel$/, (machine, instance, _, { site }) => runHooks(machine, [instance], "load", site)]],
};
