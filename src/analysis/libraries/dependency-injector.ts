/** The providers of Python's dependency-injector. A provider is a function that gives its service. */
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { getItem, getMember } from "../evaluate/members";
import { evaluate } from "../evaluate/expressions";
import type { Invocation, Native, Site, Value } from "../evaluate/values";
import { argument, entry, flatten, knownString, modelOf, nativeFunction, NONE, somethingIn, UNKNOWN, union } from "../evaluate/values";
import { readSetting } from "./settings";

class Provider {
  constructor(readonly give: (invocation: Invocation) => Value) {}
}

const at = (site: Site): Invocation => ({ positional: [], named: new Map(), site });
const given = (value: Value, site: Site): Value => modelOf(value, Provider)[0]?.give(at(site)) ?? value;

/** A part of what another provider gives: `settings.provided.name`, or an option of a configuration. */
function partOf(machine: Machine, give: Provider["give"], own?: (name: string) => Value | undefined): Native {
  return {
    kind: "native",
    model: new Provider(give),
    call: give,
    item: (key) => partOf(machine, ({ site }) => getItem(machine, give(at(site)), key, site)),
    get(name) {
      if (name === "provided") return partOf(machine, give);
      if (name === "provider") return nativeFunction(give);
      if (name === "call")
        return nativeFunction((first) =>
          partOf(machine, ({ site }) =>
            machine.call(
              give(at(site)),
              first.positional.map((value) => given(value, site)),
              site,
              { named: first.named },
            ),
          ),
        );
      return own?.(name) ?? partOf(machine, ({ site }) => getMember(machine, give(at(site)), name, site));
    },
  };
}

const factory: CallRule = (machine, { positional: [target = UNKNOWN, ...first], named }, _, [, kind]) => {
  let made: Value | undefined;
  return partOf(machine, ({ site, positional, named: later }) => {
    if (made || kind === "Object") return made ?? target;
    const options = [...named].map(([name, value]) => [name, given(value, site)] as const);
    const result = machine.call(target, [...first.map((value) => given(value, site)), ...positional], site, {
      named: new Map([...options, ...later]),
    });
    const value = kind === "Resource" && result.kind === "list" ? union(result.items) : result;
    if (machine.atStartup && !/Factory|Callable/.test(kind!)) made = value;
    return value;
  });
};

/** `config.db.name`, which the `from_...` methods of any option above it fill in. */
function option(machine: Machine, inherited: (site: Site) => Value[]): Native {
  const sources: Value[] = [];
  const children = new Map<string, Native>();
  const read = (site: Site): Value[] => (sources.length > 0 ? sources : inherited(site));
  const self: Native = partOf(
    machine,
    ({ site }) => union(read(site)),
    (name) => {
      if (/^(as_\w*|required)$/.test(name)) return nativeFunction(() => self);
      if (name.startsWith("from_"))
        return nativeFunction((invocation) => {
          const [source = UNKNOWN] = invocation.positional;
          machine.record(invocation.site, { kind: "effect" });
          const fallback = argument(invocation, 1, "default");
          sources.push(
            name === "from_env"
              ? readSetting(machine, source, invocation.site, { fallback })
              : source.kind === "dict" || name === "from_value"
                ? source
                : UNKNOWN,
          );
          return NONE;
        });
      const pick = (site: Site): Value[] =>
        read(site).flatMap((holder) => somethingIn(entry(holder, name) ?? getMember(machine, holder, name, site)));
      return children.get(name) ?? children.set(name, option(machine, pick)).get(name);
    },
  );
  return self;
}

/** `@inject` replaces each default of `Provide[...]` with its service. */
const inject: CallRule = (machine, { positional: [target], site }) => {
  if (target?.kind !== "function") return target;
  // A container wires it by its module, so it cannot move.
  machine.record(site, { kind: "effect" });
  const defaults = (invocation: Invocation): [string, Value][] =>
    target.node.params.flatMap(({ target: name, fallback }) => {
      const [provider] = modelOf(fallback && evaluate(machine, fallback, target.scope), Provider);
      return provider && name.kind === "name" ? [[name.name, provider.give(at(invocation.site))] as [string, Value]] : [];
    });
  return { ...target, defaults };
};

/** `Provide["name"]` means that provider of whichever container wires the module. */
const providerNamed = (machine: Machine, name: Value): Value | undefined =>
  machine.classes.map(({ props }) => props.get(knownString(name) ?? "")).find((member) => modelOf(member, Provider).length > 0);

export const dependencyInjector: Library = {
  packages: /^dependency_injector$/,
  calls: [
    [/\.providers\.(\w*Singleton|Factory|Callable|Resource|Object|Coroutine)$/, factory],
    [
      /\.providers\.Configuration$/,
      (machine, { named }) => option(machine, () => flatten([named.get("pydantic_settings"), named.get("default")])),
    ],
    [/\.wiring\.inject$/, inject],
  ],
  members: [[/\.wiring\.Provide$/, (machine) => ({ kind: "native", item: (marker) => providerNamed(machine, marker) ?? marker })]],
};
