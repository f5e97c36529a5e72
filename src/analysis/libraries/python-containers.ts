/** injector and dishka, which fill in a Python function's parameters by their annotations. */
import { construct, fieldsOf, instanceOf, instancesMade } from "../evaluate/classes";
import { evaluate } from "../evaluate/expressions";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { bindTo, callSpecial, classMember } from "../evaluate/members";
import type { Scope } from "../evaluate/scope";
import type { Class, Closure, Invocation, Site, Value } from "../evaluate/values";
import { argument, flatten, knownString, nativeFunction, NONE, UNKNOWN, union } from "../evaluate/values";
import { layersOf } from "../frameworks/model";
import type { Expression } from "../languages/syntax";
import { isProvided, provide, resolveAll } from "./providers";

class Wiring {
  /** Flask-Injector fills in every view, with or without `@inject`. */
  coversViews = false;
}

const MARKED = /\.FromDishka\[\]$/;
const HOLDS_TYPE = /\.(FromDishka|Inject|Annotated|(Async)?(Iterable|Iterator|Generator))\[\]$/;

function annotationOf(machine: Machine, written: Expression | undefined, scope: Scope): Value {
  let value = UNKNOWN;
  // What an annotation does belongs to no request.
  if (written) machine.request(() => (value = evaluate(machine, written, scope)));
  return scope.lookup(knownString(value) ?? "") ?? value;
}

const tokenIn = (type: Value): Value =>
  type.kind === "external" && HOLDS_TYPE.test(type.path) ? tokenIn(type.invocation!.positional[0] ?? UNKNOWN) : type;

/** What the container gives for a type. A class that nothing provides is one that the app handed in, or one to build. */
export function provided(machine: Machine, type: Value, site: Site): Value {
  const unbound = (own: Class, at: Site): Value =>
    instancesMade(machine, own).length > 0 ? instanceOf(machine, own) : make(machine, own, at);
  return union(resolveAll(machine, tokenIn(type), site, unbound));
}

interface Slot {
  name: string;
  type: Value;
}

function slotsOf(machine: Machine, target: Value | undefined): Slot[] {
  if (target?.kind === "class" && !classMember(target, "__init__"))
    return fieldsOf(target).map(({ name, annotation, owner }) => ({ name, type: annotationOf(machine, annotation, owner.scope) }));
  const closure = layersOf(target?.kind === "class" ? classMember(target, "__init__") : target).at(-1);
  return (closure?.node.params ?? []).map(({ target: name, annotation }) => ({
    name: name.kind === "name" ? name.name : "",
    type: annotationOf(machine, annotation, closure!.scope),
  }));
}

const filled = (machine: Machine, slots: Slot[], site: Site): [string, Value][] =>
  slots
    .filter(({ type }) => tokenIn(type).kind === "class" || isProvided(machine, tokenIn(type)))
    .map(({ name, type }) => [name, provided(machine, type, site)]);

/** The arguments that a container adds to the call of a Flask view. */
export function injectedInto(machine: Machine, view: Value, site: Site): [string, Value][] {
  const { coversViews } = machine.store(Wiring);
  const mayBeMarked = layersOf(view).some(({ scope }) => scope.file.text.includes("FromDishka"));
  if (!coversViews && !mayBeMarked) return [];
  const slots = slotsOf(machine, view).filter(({ type }) => coversViews || (type.kind === "external" && MARKED.test(type.path)));
  return filled(machine, slots, site);
}

function make(machine: Machine, target: Value, site: Site): Value {
  if (target.kind !== "class" && target.kind !== "function") return target;
  const isMethod = target.kind === "function" && target.home;
  const callee = isMethod ? bindTo(target, instanceOf(machine, target.home!)) : target;
  const result = machine.call(callee, [], site, { named: new Map(filled(machine, slotsOf(machine, target), site)), isOpen: true });
  // A generator gives what it yields.
  const returns = target.kind === "function" ? annotationOf(machine, target.node.returns, target.scope) : UNKNOWN;
  return result.kind === "list" && tokenIn(returns) !== returns ? union(result.items) : result;
}

/** `provide(Class, provides=Type)`, or a decorator on a function that returns its type. */
const register: CallRule = (machine, invocation) => {
  const add = (source: Value): Value => {
    const own = source.kind === "function" ? annotationOf(machine, source.node.returns, source.scope) : source;
    const given = invocation.named.get("provides") ?? own;
    const tokens = given.kind === "external" && given.path.endsWith(".AnyOf[]") ? given.invocation!.positional : [given];
    for (const token of tokens) provide(machine, tokenIn(token), (at) => make(machine, source, at), invocation.site);
    return source;
  };
  const source = argument(invocation, 0, "source");
  return source ? add(source) : nativeFunction(({ positional: [target = UNKNOWN] }) => add(target));
};

const alias: CallRule = (machine, invocation) =>
  void provide(machine, invocation.named.get("provides") ?? UNKNOWN, (at) =>
    provided(machine, argument(invocation, 0, "source") ?? UNKNOWN, at),
  );

const bind: CallRule = (machine, invocation) => {
  const token = argument(invocation, 0, "interface") ?? UNKNOWN;
  const to = argument(invocation, 1, "to") ?? token;
  const target = to.kind === "external" && /^injector\.\w+Provider\(\)$/.test(to.path) ? argument(to.invocation, 0) : to;
  provide(machine, token, (at) => make(machine, target ?? UNKNOWN, at), invocation.site);
  return NONE;
};

function configure(machine: Machine, modules: Value | undefined, site: Site): void {
  const binder = machine.package("injector", "injector.Binder()");
  for (const module of flatten([modules])) {
    if (module.kind === "function") machine.call(module, [binder], site);
    const instance = module.kind === "class" ? construct(machine, module, { positional: [], named: new Map(), site }) : module;
    callSpecial(machine, instance, ["configure"], [binder], site);
  }
}

/** The constructor of a class of views is called by the framework, with none of these. */
const inject: CallRule = (machine, { positional: [target] }) => {
  if (target?.kind !== "function" || target.node.name !== "__init__") return target;
  const defaults: Closure["defaults"] = ({ positional, named, site }: Invocation) =>
    filled(
      machine,
      slotsOf(machine, target)
        .slice(1 + positional.length)
        .filter(({ name }) => !named.has(name)),
      site,
    );
  return { ...target, defaults };
};

export const pythonContainers: Library = {
  packages: /^(dishka|injector|flask_injector)$/,
  calls: [
    [/^dishka\b.*\.provide$|^injector\.provider$/, register],
    [/^dishka\b.*\.alias$/, alias],
    [/^injector\..*\.bind$/, bind],
    [/^injector\.inject$/, inject],
    [
      /^injector\.(Injector|.*\.install)$/,
      (machine, invocation) => configure(machine, argument(invocation, 0, "modules", "module"), invocation.site),
    ],
    [
      /\.FlaskInjector$/,
      (machine, invocation) => {
        machine.store(Wiring).coversViews = true;
        configure(machine, argument(invocation, 1, "modules"), invocation.site);
      },
    ],
    [/\)(\.injector)?\.get$/, (machine, { positional: [type = UNKNOWN], site }) => provided(machine, type, site)],
  ],
};
