/** Carries npm's lock over, so that what the dependencies bring along keeps its versions too. */
import { isBuiltin } from "node:module";
import rsort from "semver/functions/rsort";
import valid from "semver/functions/valid";
import type { Project } from "../analysis/project/project";
import { type LockedPackage, lockedPackages } from "../analysis/project/node-manifest";

/**
 * For `overrides`: each package that the wanted ones need. SAM installs with `npm update`, which reads no lock file but
 * obeys these. None may be left out, since its newest release may not work with the pinned ones.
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
    const locks = [...versions.get(name)!];
    // Packages named after Node's own modules are never loaded, and old releases of some were withdrawn.
    if (isBuiltin(name) || direct.has(name) || !locks.every((version): version is string => valid(version) !== null)) return [];
    // npm takes the first rule whose version fits the range that a package asks for.
    return rsort(locks).map((version) => [locks.length === 1 ? name : `${name}@${version}`, version]);
  });
  return Object.fromEntries(pins) as Record<string, string>;
}
