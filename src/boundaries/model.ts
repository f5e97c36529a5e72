/** What the readers find in the code, whatever its language. Nothing here depends on where the boundaries are drawn. */
import { groupBy } from "../collections";
import { compareText } from "../compare";
import type { Place } from "../errors";
import type { Dependency, DependencyType, HttpRoute, Unit } from "./types";

export interface Effect extends Place {
  kind: "read" | "write" | "publish" | "subscribe" | "external" | "schedule" | "state" | "background";
  unit: Unit;
  /** The table, channel, system, job or new state. */
  subject: string;
  /** The operation and the functions that lead to it, innermost first. */
  via: string[];
  /** For a write, the transaction that it is part of. */
  transaction?: string;
  /** For a message, whether it never leaves the process. */
  isInProcess?: boolean;
  /** For background work, the class that does it. */
  worker?: Unit;
}

export interface Table {
  name: string;
  /** What it holds, in the code's own word. */
  noun: string;
  /** The entity that maps it. */
  entity?: Unit;
}

export interface Member {
  name: string;
  /** The fields, sibling members and classes that it uses. */
  uses: string[];
}

export interface Model {
  units: Unit[];
  dependencies: Dependency[];
  routes: HttpRoute[];
  effects: Effect[];
  tables: Table[];
  members: Map<Unit, Member[]>;
  notes: string[];
}

export const distinct = (names: Iterable<string>): string[] => [...new Set(names)].sort(compareText);

/** Keys by their total weight, heaviest first and then by name. */
export function ranked(weights: Iterable<readonly [string, number]>): [string, number][] {
  const totals = new Map<string, number>();
  for (const [key, weight] of weights) totals.set(key, (totals.get(key) ?? 0) + weight);
  return [...totals].sort((a, b) => b[1] - a[1] || compareText(a[0], b[0]));
}

export const isAccess = ({ kind }: Effect): boolean => kind === "read" || kind === "write";

export class ModelBuilder {
  readonly tables: Table[] = [];
  readonly members = new Map<Unit, Member[]>();
  readonly notes: string[] = [];
  private readonly units: Unit[] = [];
  private readonly edges = new Map<string, Place & { from: Unit; to: Unit; type: DependencyType }>();
  private readonly routes: (Omit<HttpRoute, "class"> & { unit: Unit })[] = [];
  private readonly effects = new Map<string, Effect>();

  /** Until `build`, a unit's id is its number. */
  unit(unit: Omit<Unit, "id">): Unit {
    this.units.push({ id: String(this.units.length), ...unit });
    return this.units.at(-1)!;
  }

  /** Keeps the first place of each type of dependency. */
  depend(from: Unit, to: Unit | undefined, type: DependencyType, line: number): void {
    const key = `${from.id} ${to?.id} ${type}`;
    if (to && to !== from && line < (this.edges.get(key)?.line ?? Infinity)) this.edges.set(key, { from, to, type, file: from.file, line });
  }

  route(unit: Unit, route: Omit<HttpRoute, "class">): void {
    this.routes.push({ ...route, unit });
  }

  effect(effect: Effect): void {
    const { kind, unit, subject, line, via, transaction } = effect;
    this.effects.set([kind, unit.id, subject, line, transaction, ...via].join(" "), effect);
  }

  build(): Model {
    for (const twins of groupBy(this.units, ({ qualified }) => qualified).values())
      if (twins.length > 1) for (const unit of twins) unit.qualified = `${unit.file}#${unit.name}`;
    for (const namesakes of groupBy(this.units, ({ name }) => name).values())
      for (const unit of namesakes) unit.id = namesakes.length > 1 ? unit.qualified : unit.name;
    const dependencies = [...this.edges.values()].map((edge) => ({ ...edge, from: edge.from.id, to: edge.to.id }));
    return {
      units: this.units,
      dependencies: dependencies.sort((a, b) => compareText(a.file, b.file) || a.line - b.line || compareText(a.to, b.to)),
      routes: this.routes.map(({ unit, ...route }) => ({ ...route, class: unit.id })),
      effects: [...this.effects.values()],
      tables: this.tables,
      members: this.members,
      notes: this.notes,
    };
  }
}
