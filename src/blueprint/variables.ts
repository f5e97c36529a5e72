/** Which variables each function needs. */
import { type Fact, factsOf } from "../analysis/evaluate/facts";
import type { Site } from "../analysis/evaluate/values";
import { contains, type Span } from "../analysis/languages/syntax";
import type { Variable } from "../analysis/report-types";
import { groupBy } from "../collections";
import { movedSpan } from "../slicing/cut";
import type { Plan, PlannedFunction } from "./plan";

/** The server's address means nothing on Lambda, so these are declared only when the app insists on them. */
const SERVER_ADDRESS = /^((APP|SERVER|HTTP|FLASK_RUN)_)?(HOST|PORT)$/;

const isDeclarable = ({ name, reserved, required, default: fallback }: Variable): boolean =>
  !reserved && /^[A-Za-z]\w+$/.test(name) && (required || fallback === undefined || !SERVER_ADDRESS.test(name));

/**
 * A variable that is only read by code which moved out of the shared modules, or only while a request runs, belongs to the
 * functions that have or reach that code. Any other read may happen in every function.
 */
export function variablesByFunction({ analysis, slices, functions }: Plan): Map<PlannedFunction, Variable[]> {
  const reads = groupBy(factsOf(analysis.facts, "setting"), ({ setting }) => setting.name);
  const atStartup = new Set<Fact>(factsOf(analysis.machine.startup.facts, "setting"));

  const ownersOf = ({ file, node }: Site): PlannedFunction[] | undefined => {
    const cut = slices.cuts.get(file);
    const holds = (spans: Span[]): boolean => spans.some((span) => contains(span, node));
    const isHelper = holds(cut?.helpers.units.map(({ statement }) => statement) ?? []);
    const endpoints = [...(cut?.excerpts ?? [])].filter(([endpoint, { units, fromHelpers }]) =>
      isHelper ? fromHelpers.length > 0 : holds([movedSpan(endpoint), ...units.map(({ statement }) => statement)]),
    );
    return endpoints.length > 0
      ? functions.filter(
          (planned) =>
            endpoints.some(([endpoint]) => planned.endpoints.includes(endpoint)) ||
            (isHelper && planned.consumes?.queued.worker.home.file === file),
        )
      : undefined;
  };
  const reached = new Map(
    functions.map((planned) => [planned, new Set(factsOf(planned.facts, "setting").map(({ setting }) => setting.name))]),
  );
  const result = new Map(functions.map((planned): [PlannedFunction, Variable[]] => [planned, []]));

  for (const variable of analysis.variables.filter(isDeclarable)) {
    const facts = reads.get(variable.name) ?? [];
    const unreached = (analysis.reads.get(variable.name) ?? []).filter(
      (site) => !facts.some((fact) => fact.site.file === site.file && contains(fact.site.node, site.node)),
    );
    const loadTime = [
      ...facts
        .filter((fact) => atStartup.has(fact))
        .map((fact) => (fact.origin && ownersOf(fact.site) ? fact.site : (fact.origin ?? fact.site))),
      ...unreached,
    ].map(ownersOf);
    const isEverywhere = !analysis.reads.has(variable.name) || loadTime.includes(undefined);
    for (const planned of functions.filter(({ trigger }) => trigger.type !== "proxy")) {
      if (isEverywhere || reached.get(planned)!.has(variable.name) || loadTime.some((owners) => owners?.includes(planned)))
        result.get(planned)!.push(variable);
    }
  }
  return result;
}
