/** Carries npm's lock over, so that what the dependencies bring along keeps its versions too. */
import { isBuiltin } from "node:module";
import type { Project } from "../analysis/project/project";
import { type LockedPackage, lockedPackages } from "../analysis/project/node-manifest";

/**
 * For `overrides`: each package that the wanted ones need and that the lock has in one version only. SAM installs with
 * `npm update`, which reads no lock file but obeys these.
 */
export function transitivePins(project: Project, wanted: string[], direct: Set<string>): Record<string, string> {
  const locked = lockedPackages(project);
  const nameOf = (path: string): string => path.slice(path.lastIndexOf("node_modules/") + "node_modules/".length);
  const find = (from: string, name: string): string | undefined => {
    const path = `${from ? `${from}/` : ""}node_modules/${name}`;
    return path in locked ? path : from ? find(from.slice(0, Math.max(from.lastIndexOf("/node_modules/"), 0)), name) : undefined;
  };
  const needs = (item: LockedPackage): string[] => Object.keys({ ...item.requires, ...item.dependencies, ...item.optionalDependencies });
  const reached = new Set(wanted.flatMap((name) => find("", name) ?? []));
  for (const path of reached) for (const next of needs(locked[path]!).flatMap((name) => find(path, name) ?? [])) reached.add(next);

  const versions = new Map<string, Set<string | undefined>>();
  for (const [path, { version, name }] of Object.entries(locked))
    versions.set(nameOf(path), (versions.get(nameOf(path)) ?? new Set<string | undefined>()).add(name ? undefined : version));
  const pins = [...new Set([...reached].map(nameOf))].sort().flatMap((name) => {
    const [version, ...others] = versions.get(name)!;
    // Packages named after Node's own modules are never loaded, and old releases of some were withdrawn.
    return others.length === 0 && !isBuiltin(name) && /^\d/.test(version ?? "") && !direct.has(name) ? [[name, version!]] : [];
  });
  return Object.fromEntries(pins) as Record<string, string>;
}
