/** inversify, tsyringe and typedi, which fill in a class's constructor and fields by their types or by tokens. */
import { annotated } from "../evaluate/calls";
import { construct } from "../evaluate/classes";
import { evaluate } from "../evaluate/expressions";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { classMember, getMember } from "../evaluate/members";
import type { Scope } from "../evaluate/scope";
import type { Class, Invocation, Site, Value } from "../evaluate/values";
import { ancestry, entry, nativeFunction, somethingIn, UNDEFINED, UNKNOWN, union } from "../evaluate/values";
import { type Parameter, textOf } from "../languages/syntax";
import { provide, type Provider, Providers, resolveAll } from "./providers";

const everyOne = (machine: Machine, token: Value, site: Site): Value[] =>
  resolveAll(machine, token, site, (type, at) => build(machine, type, at));

const resolve = (machine: Machine, token: Value | undefined, site: Site): Value =>
  union(somethingIn(token).flatMap((option) => everyOne(machine, option, site)));

function supply(machine: Machine, slot: Pick<Parameter, "annotation" | "decorators">, scope: Scope, site: Site): Value {
  const marker = slot.decorators
    ?.map(({ value }) => value)
    .find((value) => value.kind === "call" && /inject/i.test(textOf(scope.file, value.callee)));
  const [written] = marker?.kind === "call" ? marker.args : [];
  const given = written ? evaluate(machine, written.value, scope) : slot.annotation && scope.lookup(textOf(scope.file, slot.annotation));
  // `@Inject(() => Users)` puts off a cycle of imports.
  const token = given?.kind === "function" ? machine.call(given, [], site) : given;
  if (token && marker?.kind === "call" && /multi|all|many/i.test(textOf(scope.file, marker.callee)))
    return machine.list(everyOne(machine, token, site));
  const value = resolve(machine, token, site);
  return value.kind === "unknown" ? (annotated(machine, slot, scope) ?? value) : value;
}

function build(machine: Machine, type: Value, site: Site): Value {
  if (type.kind !== "class") return machine.call(type, [], site);
  const constructor = classMember(type, "constructor");
  const positional =
    constructor?.kind === "function" ? constructor.node.params.map((param) => supply(machine, param, constructor.scope, site)) : [];
  const instance = construct(machine, type, { positional, named: new Map(), site });
  for (const { node, scope } of ancestry(type).filter((base): base is Class => base.kind === "class")) {
    for (const member of node.members.filter(({ decorators, value }) => decorators.length > 0 && !value))
      if (instance.kind === "dict") instance.props.set(member.name, supply(machine, member, scope, site));
  }
  return instance;
}

/** inversify's `bind(token).to...`. */
function bind(machine: Machine, { positional: [token = UNKNOWN], site }: Invocation): Value {
  const container = machine.package("inversify", "inversify.Container()");
  const context: Value = {
    kind: "native",
    get: (name, at) => (name === "container" ? container : getMember(machine, container, name, at)),
  };
  const makers: Record<string, (target: Value, at: Site) => Value> = {
    to: (target, at) => build(machine, target, at),
    toSelf: (_, at) => build(machine, token, at),
    toService: (target, at) => resolve(machine, target, at),
    toConstantValue: (target) => target,
    toDynamicValue: (target, at) => machine.call(target, [context], at),
    toFactory: (target, at) => machine.call(target, [context], at),
  };
  let provider: Provider | undefined;
  const chain: Value = {
    kind: "native",
    get: (name) =>
      nativeFunction(({ positional: [target = UNKNOWN] }) => {
        if (Object.hasOwn(makers, name)) provider = provide(machine, token, (at) => makers[name]!(target, at), site).at(-1);
        if (provider && name === "toDynamicValue") provider.isTransient = !machine.store(Providers).hasDefaultScope;
        if (provider && name === "inSingletonScope") provider.isTransient = false;
        return chain;
      }),
  };
  return chain;
}

const load: CallRule = (machine, { positional: modules, site }) => {
  const binder = {
    ...nativeFunction((invocation) => bind(machine, invocation)),
    get: (name: string): Value => (name === "bind" ? binder : UNKNOWN),
  };
  for (const module of modules) if (module.kind === "external") machine.call(module.invocation?.positional[0] ?? UNKNOWN, [binder], site);
  return UNDEFINED;
};

/** tsyringe's `register...` and typedi's `set`. */
const register: CallRule = (machine, { positional: [token = UNKNOWN, target = token], site }, callee, [, verb]) => {
  const [value, factory, alias] = ["useValue", "useFactory", "useToken"].map((name) => entry(target, name));
  const make = (at: Site): Value => {
    if (value || verb === "set" || verb === "registerInstance") return value ?? target;
    if (factory) return machine.call(factory, [callee.parent!], at);
    return alias ? resolve(machine, alias, at) : build(machine, entry(target, "useClass") ?? target, at);
  };
  provide(machine, token, make, site);
  return callee.parent;
};

export const typedContainers: Library = {
  packages: /^(inversify|tsyringe|typedi)$/,
  calls: [
    [
      /^inversify\.ContainerModule$|^tsyringe\.delay$/,
      (machine, invocation, callee) =>
        callee.package === "tsyringe" ? invocation.positional[0] : machine.extend(callee, "()", invocation),
    ],
    [
      /^inversify\.Container$/,
      (machine, { positional: [options] }) =>
        void (machine.store(Providers).hasDefaultScope ||= entry(options, "defaultScope") !== undefined),
    ],
    [/^tsyringe\.instance\w+Factory$/, (_, { positional }) => positional[0]],
    [/^inversify\..*\.(re)?bind$/, bind],
    [/^inversify\..*\.load(Sync)?$/, load],
    [/\.(register(?:Singleton|Instance|Type)?|set)$/, register],
    [/\.(resolve|get|getAsync)$/, (machine, { positional: [token], site }) => resolve(machine, token, site)],
    [/\.(resolveAll|getAll|getMany)$/, (machine, { positional: [token = UNKNOWN], site }) => machine.list(everyOne(machine, token, site))],
  ],
};
