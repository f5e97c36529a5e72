import type { Place } from "../../errors";

/** One dependency, as the app declares it. */
export interface Requirement extends Place {
  name: string;
  /** npm's range, or the whole line for pip. Exact when a lock file pins it. */
  spec: string;
}

export interface Manifest {
  name?: string;
  /** The version or range of Node or Python that the app asks for. */
  runtimeVersion?: string;
  /** What the running app needs. */
  used: Requirement[];
  /** What only its scripts, tests and tools need. */
  development: Requirement[];
  /** Packages that depend on the app itself, which a layer cannot install. */
  plugIns?: Requirement[];
  /** Those of `used` whose pins were too old to install for Lambda, as the app wrote them. */
  raised: (Requirement & { to: string })[];
  /** Pins for what `used` may bring along, as pip lines. */
  constraints: string[];
  /** Packages that the app imports and does not declare. */
  undeclared: (Place & { name: string })[];
}

export function lineOf(text: string, needle: string): number {
  return text.slice(0, Math.max(text.indexOf(needle), 0)).split("\n").length;
}
