import { groupBy } from "../collections";
import { compareText } from "../compare";
import { distinct, isAccess, type Model } from "./model";
import { type Assignment, violationsOf } from "./score";
import { type Context, type Dependency, type DomainEvent, SHARED, type Unit, type Violation } from "./types";
import { ADMIN, IDENTITY, mentions } from "./words";

/** Everything that is worked out once for an app. */
export interface Study {
  model: Model;
  pairs: Dependency[];
  events: DomainEvent[];
  proposal: Assignment;
  /** For each table, the class whose context owns it. */
  owners: Map<string, Unit>;
  teams: string[];
}

/** A study under one assignment of its classes. */
export interface Split extends Study {
  contextOf(id: string): string;
  ownerOf(table: string): string | undefined;
  crossings: Violation[];
}

export function splitOf(study: Study, assignment: Assignment): Split {
  const contextOf = (id: string): string => assignment.get(id) ?? SHARED;
  const ownerOf = (table: string): string | undefined => assignment.get(study.owners.get(table)?.id ?? "");
  return { ...study, contextOf, ownerOf, crossings: violationsOf(study.pairs, assignment) };
}

export function contextsOf({ model, events, owners, contextOf, ownerOf, crossings }: Split, confirmed: string[]): Context[] {
  const contexts = [...groupBy(model.units, ({ id }) => contextOf(id))].map(([name, units]): Context => {
    const usedTables = model.effects.filter((effect) => isAccess(effect) && contextOf(effect.unit.id) === name);
    const needed = [
      ...crossings.filter((each) => each.from_service === name).map((each) => each.to_service),
      ...usedTables.flatMap(({ subject }) => ownerOf(subject) ?? []),
    ];
    return {
      name,
      kind:
        name === SHARED
          ? "infrastructure"
          : mentions(name, IDENTITY) || name.startsWith("user")
            ? "identity"
            : mentions(name, ADMIN)
              ? "admin"
              : "core",
      confirmed: confirmed.includes(name),
      classes: distinct(units.map(({ id }) => id)),
      tables: distinct([...owners.keys()].filter((table) => ownerOf(table) === name)),
      routes: distinct(model.routes.filter((route) => contextOf(route.class) === name).map(({ method, path }) => `${method} ${path}`)),
      events: events.filter(({ producers }) => producers.some((producer) => contextOf(producer.class) === name)).map((event) => event.name),
      depends_on: name === SHARED ? [] : distinct(needed).filter((other) => other !== name && other !== SHARED),
    };
  });
  // Beside a context for users, an account is a bank's or a customer's.
  const account = contexts.find(({ name }) => /^accounts?$/.test(name));
  if (account && contexts.some(({ name }) => name.startsWith("user"))) account.kind = "core";
  // What the core needs cannot wait for the last wave, whatever it is called.
  for (const context of contexts.filter(({ kind }) => kind === "admin"))
    if (contexts.filter((other) => other.depends_on.includes(context.name)).length > 1) context.kind = "core";
  // Data that others build on: far more dependencies lead to it than from it.
  for (const context of contexts.filter(({ kind, tables }) => kind === "core" && tables.length > 0)) {
    const [incoming, outgoing] = (["to_service", "from_service"] as const).map(
      (end) => crossings.filter((each) => each[end] === context.name).length,
    );
    const dependents = contexts.filter((other) => other.depends_on.includes(context.name));
    if (dependents.length > 1 && incoming! > 2 * outgoing!) context.kind = "data";
  }
  return contexts.sort((a, b) => Number(a.name === SHARED) - Number(b.name === SHARED) || compareText(a.name, b.name));
}
