/** Python's ways to hand out one object again and again, so that what start-up does to it is there for each request. */
import { textOf } from "../languages/syntax";
import { evaluate } from "./expressions";
import { type Machine, outlive } from "./machine";
import { classMember } from "./members";
import { ancestry, type Class, type Closure, type Dict, type Invocation, optionsOf, type Value } from "./values";

class Singletons {
  /** By what `__new__` gave for it, by its class, or by the cached function that made it. */
  readonly made = new Map<object, Dict>();
}

export function metaclassOf(machine: Machine, type: Class): Class | undefined {
  const [meta] = ancestry(type).flatMap((base) => {
    const written = base.kind === "class" ? base.node.bases.find(({ name }) => name === "metaclass") : undefined;
    return written && base.kind === "class" ? [evaluate(machine, written.value, base.scope)] : [];
  });
  return meta?.kind === "class" ? meta : undefined;
}

/** The lasting object that was first made under one of these keys, or else `fresh`. */
function firstMade(machine: Machine, keys: object[], fresh: Dict): Dict {
  const { made } = machine.store(Singletons);
  const first = keys.map((key) => made.get(key)).find((other) => other?.class === fresh.class);
  if (!first && fresh.region.atStartup) for (const key of keys) made.set(key, fresh);
  return first ?? fresh;
}

/** `allocated` is what the class's own `__new__` returned. */
export function instanceFor(machine: Machine, fresh: Dict, allocated: Value | undefined): Dict {
  const objects = optionsOf(allocated).filter(({ kind }) => kind === "dict" || kind === "external");
  return firstMade(machine, objects, fresh);
}

/** The one instance of a class whose metaclass keeps its instances. */
export function keptByMetaclass(machine: Machine, type: Class): Dict | undefined {
  const made = type.scope.file.language === "python" ? machine.instances.get(type) : undefined;
  const meta = made && metaclassOf(machine, type);
  const keeps = meta && classMember(meta, "__call__") && /(\b|_)instances?\b|singleton/i.test(textOf(meta.scope.file, meta.node));
  return keeps ? made : undefined;
}

/** What a function under `functools.cache` gives when it takes no arguments. */
export function cachedResult(machine: Machine, callee: Closure, { positional, named }: Invocation, result: Value): Value {
  const isCached = callee.props.has("cache_clear") && !callee.self && positional.length + named.size === 0;
  if (!isCached || result.kind !== "dict") return result;
  // One that a request makes first lasts too, so what requests then store in it is state.
  if (!machine.atStartup && result.class) outlive(result, callee.scope.module.region);
  return firstMade(machine, [callee.node], result);
}
