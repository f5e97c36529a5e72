/** Routers whose mounting could not be followed. They are served all the same, and listed with paths that are not known. */
import { factsOf } from "../evaluate/facts";
import type { Machine } from "../evaluate/machine";
import { allArguments, flatten, modelOf, type Value } from "../evaluate/values";

class Mounts {
  isAnyLost = false;
}

/** Notes what a router was asked to mount. */
export function noteMounted(machine: Machine, value: Value | undefined): void {
  machine.store(Mounts).isAnyLost ||= flatten([value]).some(({ kind }) => kind === "unknown");
}

/** Those of the routers that nothing visibly mounts, but that code which cannot be followed may have. */
export function straysAmong<Router>(machine: Machine, loose: Router[], type: abstract new (...args: never[]) => Router): Router[] {
  if (loose.length === 0 || machine.store(Mounts).isAnyLost) return loose;
  const handedOut = new Set(
    factsOf(machine.startup.facts, "external").flatMap(({ invocation }) =>
      flatten(allArguments(invocation)).flatMap((value) => modelOf(value, type)),
    ),
  );
  return loose.filter((router) => handedOut.has(router));
}
