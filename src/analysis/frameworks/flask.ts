import { SOME_TEXT, withMethod } from "./request";
import { decorate } from "../evaluate/calls";
import { construct } from "../evaluate/classes";
import type { Machine } from "../evaluate/machine";
import { bindTo, classMember } from "../evaluate/members";
import type { Site, Value } from "../evaluate/values";
import {
  ancestry,
  defaultString,
  entry,
  flatten,
  isNothing,
  modelOf,
  nativeFunction,
  NEVER,
  optionsOf,
  patternsOf,
  somethingIn,
  UNDEFINED,
  union,
  UNKNOWN,
} from "../evaluate/values";
import { injectedInto } from "../libraries/python-containers";
import { readProperties, SERIALISES } from "../libraries/validators";
import { flaskLibrary } from "./flask-library";
import { Blueprint, Blueprints, ClassView, type Entry, type Hook } from "./flask-router";
import { type Framework, HTTP_METHODS, layersOf, type Rule, type Step, type WebApp } from "./model";
import { below, flaskPath } from "./paths";
import { isRefusal } from "./refusals";
import { straysAmong } from "./strays";

/** A prefix, of which only the beginning is known when `isUnresolved`. */
type Prefix = { text: string; isUnresolved?: boolean };

export const flask: Framework = {
  name: "flask",
  library: flaskLibrary,
  apps(machine) {
    const { all, mounts, guests } = machine.store(Blueprints);
    const mounted = [...mounts].map(([router, prefix]) => new Lowering(machine, router).lower(join({ text: "" }, prefix)));
    return all
      .filter((router) => router.kind === "app" && !mounts.has(router) && !guests.has(router))
      .map((router) => {
        const app = new Lowering(machine, router).lower({ text: "" });
        const parts = [...mounted, app];
        return { ...app, rules: parts.flatMap(({ rules }) => rules), unmatched: parts.flatMap(({ unmatched }) => unmatched) };
      });
  },
};

/** The routes of a Flask app that another framework serves below a prefix. */
export const guestApp = (machine: Machine, app: Blueprint, prefix: Prefix): WebApp => new Lowering(machine, app).lower(prefix);

const parametersOf = ({ path }: Entry & { kind: "rule" }): string[] => defaultString(path)?.match(/\w+(?=>)/g) ?? [];

/** What a path gives as text is never `None`, so a helper that lists everything for `None` does not. */
const textArguments = ({ path }: Entry & { kind: "rule" }): [string, Value][] =>
  (defaultString(path)?.match(/(?<=<(string:)?)\w+(?=>)/g) ?? []).map((name) => [name, SOME_TEXT]);

/** A view with several rules tells them apart by the arguments that only some of them give. */
function optionalArguments(own: Entry & { kind: "rule" }, { entries }: Blueprint): [string, Value][] {
  const siblings = entries.filter((other) => other.kind === "rule" && other.view === own.view) as (typeof own)[];
  const lists = siblings.map(parametersOf);
  if (siblings.some(({ path }) => defaultString(path) === undefined)) return [];
  return lists
    .flat()
    .filter((name) => lists.some((list) => !list.includes(name)))
    .map((name) => [name, parametersOf(own).includes(name) ? SOME_TEXT : (entry(own.defaults, name) ?? UNDEFINED)]);
}

function join(prefix: Prefix, value: Value | undefined): Prefix {
  if (prefix.isUnresolved || !value) return prefix;
  const text = defaultString(value);
  const own = text ?? (patternsOf(value)[0] ?? "").replace(/[^/]*\*.*/, "");
  const joined = own && prefix.text ? `${prefix.text.replace(/\/+$/, "")}/${own.replace(/^\/+/, "")}` : prefix.text || own;
  return { text: joined, isUnresolved: text === undefined };
}

function classViewOf(view: Value): ClassView | undefined {
  if (view.kind === "class") return new ClassView(view);
  if (view.kind === "function") return view.madeWith?.map(classViewOf).find((inner) => inner?.invocation);
  return modelOf(view, ClassView)[0] ?? (view.kind === "external" ? view.invocation?.positional.map(classViewOf).find(Boolean) : undefined);
}

class Lowering {
  private readonly rules: (Omit<Rule, "around"> & { parents: Blueprint[] })[] = [];
  private readonly visited = new Set<Blueprint>();
  /** What converters made of the parts of a path, by name. */
  private readonly converted = new Map<string, Value>();
  private readonly hookSteps = new Map<Hook, Step>();

  constructor(
    private readonly machine: Machine,
    private readonly app: Blueprint,
  ) {}

  lower(prefix: Prefix): WebApp {
    const { app, machine } = this;
    this.visit(app, prefix, []);
    const { all } = machine.store(Blueprints);
    const children = new Set(all.flatMap(({ entries }) => entries.flatMap((entry) => (entry.kind === "child" ? [entry.router] : []))));
    const loose = all.filter((router) => router.kind !== "app" && !children.has(router));
    for (const stray of straysAmong(machine, loose, Blueprint)) this.visit(stray, { text: "", isUnresolved: true }, [app]);

    const everywhere = [...this.visited].flatMap((router) => router.hooks.filter((hook) => hook.isAppWide || router === app));
    const rules = this.rules.map(({ parents, ...rule }): Rule => {
      const hooks = [...new Set([...everywhere, ...parents.flatMap((router) => router.hooks)])].map((hook) => this.hookStep(hook));
      return {
        ...rule,
        steps: [...hooks.filter(({ role }) => role === "before"), ...rule.steps],
        around: hooks.filter(({ role }) => role === "after"),
        onOptions: [...hooks, ...rule.steps.filter(({ role }) => role === "before")],
      };
    });
    const descriptionPaths = machine.store(Blueprints).isDescribed ? [below("")] : [];
    return {
      framework: "flask",
      site: app.site,
      value: app.value,
      rules,
      unmatched: everywhere.map((hook) => this.hookStep(hook)),
      descriptionPaths,
      reach: [],
    };
  }

  private visit(router: Blueprint, prefix: Prefix, outer: Blueprint[]): void {
    if (outer.includes(router)) return;
    this.visited.add(router);
    const parents = [...outer, router];
    for (const entry of router.entries) {
      if (entry.kind === "child") this.visit(entry.router, join(prefix, entry.prefix ?? entry.router.prefix), parents);
      else if (entry.view !== UNDEFINED) this.rule(entry, join(prefix, entry.path), parents);
      else {
        // A rule that no view ever answers only serves `url_for`.
        const name = defaultString(entry.endpoint) ?? "";
        const view = router.viewNamed(name) ?? this.app.viewNamed(router.name ? `${router.name}.${name}` : name);
        if (view) this.rule({ ...entry, view }, join(prefix, entry.path), parents);
      }
    }
  }

  private rule(declaration: Entry & { kind: "rule" }, { text, isUnresolved }: Prefix, parents: Blueprint[]): void {
    const { view, methods: given, endpoint: name, site } = declaration;
    const optional = [...textArguments(declaration), ...optionalArguments(declaration, parents.at(-1)!)];
    const classView = classViewOf(view);
    const declared = flatten([given]).length > 0 ? given : classView && classMember(classView.type, "methods");
    const implemented = classView ? HTTP_METHODS.filter((method) => classMember(classView.type, method)) : [];
    const named = flatten([declared]).map((method) => defaultString(method) ?? "any");
    const methods = named.length > 0 ? named : implemented.length > 0 ? implemented : ["get"];
    const parsed = flaskPath(text || "/");
    const path = isUnresolved ? { path: below(parsed.path), isConstrained: true, isUnresolved } : parsed;

    const own = defaultString(name) ?? (view.kind === "function" ? (view.name ?? view.node.name) : classView?.name);
    const names = [...parents.slice(1).flatMap((parent) => (parent.isApi ? [] : [parent.name])), own];
    const endpoint = names.includes(undefined) ? undefined : names.join(".");

    for (const method of methods) {
      const general = classView
        ? this.classStep(view, classView, method.toLowerCase(), site, parents, optional)
        : this.viewStep(view, site, () => view, optional);
      const step = { ...general, run: (machine: Machine) => withMethod(machine, method.toUpperCase(), () => general.run(machine)) };
      this.rules.push({
        ...path,
        method: method.toUpperCase(),
        site,
        endpoint,
        view: classView?.type ?? view,
        steps: [...this.converterSteps(text, site), step],
        later: [],
        parents,
      });
    }
  }

  /** The app's own converters run before anything else does. */
  private converterSteps(path: string, site: Site): Step[] {
    return [...path.matchAll(/<(\w+)[^:>]*:(\w+)>/g)].flatMap(([, name, parameter]): Step[] => {
      const [type] = somethingIn(this.app.converters.props.get(name!));
      const value = type?.kind === "class" && classMember(type, "to_python");
      if (!value) return [];
      const run: Step["run"] = (machine) => {
        const self = construct(machine, type, { positional: [], named: new Map(), site, isOpen: true });
        const result = machine.call(bindTo(value, self), [UNKNOWN], site);
        if (!machine.isProbing) this.converted.set(parameter!, union([result, UNKNOWN]));
        return { passes: true };
      };
      return [{ role: "before", value, site, run }];
    });
  }

  private hookStep(hook: Hook): Step {
    const { role, value, site } = hook;
    const run: Step["run"] = (machine) => {
      const result = machine.call(value, [], site, { isOpen: true });
      return { passes: result !== NEVER && optionsOf(result).some((option) => isNothing(option) || option.kind === "unknown") };
    };
    if (!this.hookSteps.has(hook)) this.hookSteps.set(hook, { role, value, site, run, guards: layersOf(value) });
    return this.hookSteps.get(hook)!;
  }

  private viewStep(
    value: Value,
    site: Site,
    prepare: (machine: Machine) => Value,
    optional: [string, Value][],
    decorators: Value[] = [],
  ): Step {
    const layers = layersOf(value);
    const run: Step["run"] = (machine) => {
      const named = new Map([...injectedInto(machine, value, site), ...optional, ...this.converted]);
      const result = machine.call(prepare(machine), [], site, { isOpen: true, named });
      if (layers.some(({ decorators = [] }) => decorators.some(({ path }) => SERIALISES.test(path))))
        readProperties(machine, [result], site);
      const innermost = layers.at(-1)?.node;
      if (machine.isProbing && isRefusal(result)) return { passes: false };
      return { passes: result !== NEVER && (!innermost || machine.trace.visits.has(innermost)) };
    };
    const applied = decorators.flatMap((decorator) =>
      layersOf(this.machine.request(() => decorate(this.machine, decorator, UNKNOWN, site)).result),
    );
    return { role: "handler", value, site, run, guards: [...applied, ...layers.slice(0, -1)] };
  }

  private classStep(
    view: Value,
    { type, invocation }: ClassView,
    method: string,
    site: Site,
    parents: Blueprint[],
    optional: [string, Value][],
  ): Step {
    const dispatch = classMember(type, "dispatch_request");
    const handler = classMember(type, method) ?? (method === "head" ? classMember(type, "get") : undefined) ?? dispatch ?? UNKNOWN;
    const listed = [classMember(type, "method_decorators"), classMember(type, "decorators"), ...parents.map((router) => router.decorators)];
    const decorators = flatten(listed).flatMap((item) =>
      item.kind === "dict" && item.isMapping ? flatten([item.props.get(method)]) : [item],
    );
    const prepare = (machine: Machine): Value => {
      const instance = construct(machine, type, invocation ?? { positional: [], named: new Map(), site, isOpen: true });
      // What wraps the view from outside, and an overridden dispatch, run for every method.
      for (const outer of [view.kind === "class" ? undefined : view, dispatch === handler ? undefined : dispatch]) {
        const result = outer && outer.kind !== "native" && machine.call(bindTo(outer, instance), [], site, { isOpen: true });
        if (machine.isProbing && result === NEVER) return nativeFunction(() => NEVER);
      }
      return decorators.reduce((target, decorator) => decorate(machine, decorator, target, site), bindTo(handler, instance));
    };
    const step = this.viewStep(handler, site, prepare, optional, decorators);
    // Its `dispatch_request` may check a role that the class names.
    const self = this.machine.dict(
      ancestry(type)
        .toReversed()
        .flatMap((base) => (base.kind === "class" ? [...base.props].filter(([name]) => /role/i.test(name)) : [])),
    );
    return { ...step, guards: [...(dispatch === handler ? [] : layersOf(dispatch).map((layer) => ({ ...layer, self }))), ...step.guards!] };
  }
}
