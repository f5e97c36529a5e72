import type { Findings } from "../analysis";
import type { Hazard } from "../report-types";
import { caches } from "./caches";
import { disk } from "./disk";
import { frameworks } from "./frameworks";
import { memory } from "./memory";
import { lostExports } from "./mixed-exports";
import { packaging } from "./packaging";
import { permissions } from "./permissions";
import { processes } from "./processes";
import { requests } from "./requests";
import { routes } from "./routes";
import { seeding } from "./seeding";
import { tables } from "./tables";
import { work } from "./work";

/** What changes on Lambda, blockers first. */
export function findHazards(findings: Findings): Hazard[] {
  const everyFound = [
    disk,
    memory,
    caches,
    work,
    processes,
    requests,
    packaging,
    lostExports,
    permissions,
    tables,
    routes,
    frameworks,
    seeding,
  ].flatMap((find) => find(findings));
  const routesByFact = new Map(everyFound.flatMap(({ evidence = [] }) => evidence.map((fact) => [fact, [] as string[]])));
  for (const { key, facts } of findings.routes) for (const fact of facts) routesByFact.get(fact)?.push(key);
  const hazards = new Map<string, Hazard>();
  for (const { evidence = [], ...found } of everyFound) {
    const key = `${found.kind} ${found.file}:${found.line}`;
    const affected = [...(hazards.get(key)?.routes ?? []), ...evidence.flatMap((fact) => routesByFact.get(fact)!)];
    hazards.set(key, { ...found, ...(hazards.get(key)?.status === "blocker" && hazards.get(key)), routes: [...new Set(affected)] });
  }
  const all = [...hazards.values()];
  // Making a folder for a file is part of writing that file.
  const writing = new Set(all.flatMap(({ kind, what, routes }) => (kind === "local-disk" && !what.includes("folder") ? routes : [])));
  const repeatsWrite = ({ kind, what, routes }: Hazard): boolean =>
    kind === "local-disk" && what.includes("folder") && routes.length > 0 && routes.some((route) => writing.has(route));
  return all.filter((hazard) => !repeatsWrite(hazard)).sort((a, b) => Number(a.status === "handled") - Number(b.status === "handled"));
}
