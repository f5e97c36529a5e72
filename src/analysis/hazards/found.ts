import { groupBy, memoized } from "../../collections";
import type { Place } from "../../errors";
import { escapeRegExp } from "../../text";
import type { Findings } from "../analysis";
import { type Fact, type FactOf, factsOf, placeOf } from "../evaluate/facts";
import { lineage, type Site } from "../evaluate/values";
import type { Hazard, HazardKind } from "../report-types";

/** A hazard, with the facts that tie it to routes. */
export type Found = Omit<Hazard, "routes"> & { evidence?: Fact[] };

const hazard =
  (status: Hazard["status"]) =>
  (kind: HazardKind, at: Site | Place, what: string, remedy: string, evidence?: Fact[]): Found => ({
    kind,
    status,
    ...("node" in at ? placeOf(at) : { file: at.file, line: at.line }),
    what,
    remedy,
    evidence,
  });

export const blocker = hazard("blocker");
export const handled = hazard("handled");

const callsByPath = memoized(({ facts }: Findings) => groupBy(factsOf(facts, "external"), ({ callee }) => callee.path));

/** Calls into packages, by the path of what is called. */
export function callsTo(findings: Findings, path: RegExp): FactOf<"external">[] {
  return [...callsByPath(findings)].flatMap(([called, facts]) => (path.test(called) ? facts : []));
}

/** A call, and every use of the object that it made. */
export function withUses(findings: Findings, made: FactOf<"external">): Fact[] {
  const derived = callsTo(findings, new RegExp(`^${escapeRegExp(made.callee.path)}\\(\\)`));
  return [made, ...derived.filter(({ callee }) => lineage(callee).some((step) => step.site?.node === made.site.node))];
}

const startupFacts = memoized(({ machine }: Findings) => new Set(machine.startup.facts));

export const isAtStartup = (findings: Findings, fact: Fact): boolean => fact.origin !== undefined || startupFacts(findings).has(fact);
