/** What a query gives is an instance of one of the app's models, whose methods and properties may call AWS. */
import type { Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { bindTo, classMember, getMember } from "../evaluate/members";
import type { Class, Dict, External, Site, Value } from "../evaluate/values";
import { allArguments, externalBases, flatten, lineage, UNKNOWN, union } from "../evaluate/values";

const PACKAGES = /^((flask_)?sqlalchemy|sqlmodel)$/;
/** These have a `delete` and an `update` of their own. */
const NO_ROW =
  /^[^(]*$|(SQLAlchemy|Session|sessionmaker|scoped_session)(\(\))+$|\.(session|query|(query|filter|filter_by|where|begin)\(\))$/;

const modelsOf = ({ classes }: Machine): Class[] =>
  classes.filter((type) => externalBases(type).some((base) => PACKAGES.test(base.package)));

const rowOf = (machine: Machine, type: Class): Dict => ({ ...machine.dict(), class: type, others: [UNKNOWN] });

/** The classes that went into a value, as in `session.scalars(select(Photo))` or `Photo.query`. */
const classesIn = (value: Value, depth = 4): Value[] =>
  value.kind === "external" && depth > 0
    ? flatten(lineage(value).flatMap(({ invocation }) => allArguments(invocation))).flatMap((given) => classesIn(given, depth - 1))
    : [value];

/** A row of each model that it may be. One that `isRelated` may be of a model that the query does not name. */
export function rowsFor(machine: Machine, value: Value, isRelated = false): Dict[] {
  if (value.kind !== "external" || !PACKAGES.test(value.package) || NO_ROW.test(value.path)) return [];
  const models = modelsOf(machine);
  const given = classesIn(value);
  const named = models.filter((type) => given.includes(type));
  const isRelationship = (name: string): boolean => named.some((type) => classMember(type, name)?.kind === "external");
  const isExact = named.length > 0 && !isRelated && !value.path.match(/\w+/g)!.some(isRelationship);
  return (isExact ? named : models).map((type) => rowOf(machine, type));
}

function ownMember(machine: Machine, site: Site, [, name]: RegExpMatchArray, member: External): Value | undefined {
  if (machine.atStartup || machine.isProbing || !machine.usesAws || machine.classesWith(name!).length === 0) return undefined;
  const found = rowsFor(machine, member.parent!).flatMap((row) => {
    const own = classMember(row.class!, name!);
    if (own?.kind !== "function") return [];
    return [own.binding === "property" ? machine.maybe(() => getMember(machine, row, name!, site)) : bindTo(own, row)];
  });
  return found.length > 0 ? union([...found, member]) : undefined;
}

export const sqlalchemyRows: Library = { packages: PACKAGES, members: [[/\.(\w+)$/, ownMember]] };
