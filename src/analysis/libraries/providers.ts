/** What a container gives for each type or token. */
import type { Machine } from "../evaluate/machine";
import { identityOf } from "../evaluate/shapes";
import { type Class, type Site, UNKNOWN, type Value } from "../evaluate/values";

export interface Provider {
  make(site: Site): Value;
  made?: Value;
  /** Each class that asks gets its own, as it must of a router. */
  isTransient?: boolean;
}

/** All of an app's containers are taken as one, and the instances of its classes as singletons. */
export class Providers {
  readonly byToken = new Map<unknown, Provider[]>();
  hasDefaultScope = false;
}

export function provide(machine: Machine, token: Value, make: Provider["make"], site?: Site): Provider[] {
  if (site) machine.record(site, { kind: "effect" });
  const { byToken } = machine.store(Providers);
  return byToken.set(identityOf(token), [...(byToken.get(identityOf(token)) ?? []), { make }]).get(identityOf(token))!;
}

export const isProvided = (machine: Machine, token: Value): boolean =>
  token.kind !== "unknown" && machine.store(Providers).byToken.has(identityOf(token));

/** `build` makes a class that has no provider. */
export function resolveAll(machine: Machine, token: Value, site: Site, build: (type: Class, site: Site) => Value): Value[] {
  const known = machine.store(Providers).byToken.get(identityOf(token));
  const providers = known ?? (token.kind === "class" ? provide(machine, token, (at) => build(token, at)) : []);
  return providers.map((provider) => {
    if (provider.made) return provider.made;
    // A cycle finds it unknown.
    provider.made = UNKNOWN;
    const value = provider.make(site);
    // What a request builds belongs to every request that gets here, so it is not kept.
    provider.made = machine.atStartup && !provider.isTransient ? value : undefined;
    return value;
  });
}
