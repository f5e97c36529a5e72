import { mergeInto } from "../evaluate/collections";
import type { Machine } from "../evaluate/machine";
import { getMember } from "../evaluate/members";
import { APP_ROOT } from "../evaluate/modules";
import type { Class, Dict, Invocation, Native, Site, Value } from "../evaluate/values";
import {
  allArguments,
  argument,
  concatenate,
  constant,
  type External,
  flatten,
  isBlank,
  knownString,
  modelOf,
  nativeFunction,
  NONE,
  optionsOf,
  somethingIn,
  UNDEFINED,
  union,
  UNKNOWN,
} from "../evaluate/values";
import { TemplateHelpers } from "../libraries/templates";
import { configOf } from "./flask-config";
import { HTTP_METHODS, ownObjectFor } from "./model";
import { probedViews } from "./request";
import { noteMounted } from "./strays";

/** A rule's view is `UNDEFINED` when only its endpoint's name leads to it. */
export type Entry =
  | { kind: "rule"; path: Value; methods?: Value; endpoint?: Value; defaults?: Value; view: Value; site: Site }
  | { kind: "child"; router: Blueprint; prefix?: Value; site: Site };

export interface Hook {
  role: "before" | "after";
  value: Value;
  site: Site;
  isAppWide: boolean;
}

/** What `View.as_view()` returns. */
export class ClassView {
  constructor(
    readonly type: Class,
    readonly invocation?: Invocation,
    /** The endpoint's name. */
    readonly name = type.node.name,
  ) {}
}

export class Blueprints {
  readonly all: Blueprint[] = [];
  /** The apps that `DispatcherMiddleware` serves, with their prefixes. */
  readonly mounts = new Map<Blueprint, Value>();
  /** The apps that a FastAPI app serves. */
  readonly guests = new Set<Blueprint>();
  /** A package describes the API by looking at its views. */
  isDescribed = false;
  /** The places where routes are limited to a host or a subdomain. */
  readonly hosts: Site[] = [];
}

export function noteHost(machine: Machine, { named, site }: Invocation): void {
  if (["subdomain", "host"].some((name) => !isBlank(named.get(name)))) machine.store(Blueprints).hosts.push(site);
}

const HOOK = /^(before_(app_)?(first_)?request|after_(app_)?request|teardown_\w+|(app_)?url_(value_preprocessor|defaults))$/;
const TEMPLATE_HELPER = /^(add_)?(app_)?template_(filter|global|test)$/;

/** An app, a blueprint, or an API or namespace of Flask-RESTful, RESTX or Smorest: all hold rules and other routers. */
export class Blueprint {
  readonly entries: Entry[] = [];
  readonly hooks: Hook[] = [];
  /** The functions that `record` holds until the blueprint is registered. */
  readonly deferred: Value[] = [];
  readonly config: Dict;
  /** The settings that an extension puts behind `config`. */
  readonly extraConfig: Value[] = [];
  readonly converters: Dict;
  readonly value: Native;
  /** `view_functions`, of which only what the app itself stores is known. */
  private readonly views: External;
  /** The decorators that an API puts on all of its resources. */
  decorators?: Value;
  name?: string;
  /** An extension's `Api`, which adds nothing to the names of endpoints. */
  isApi = false;

  constructor(
    private readonly machine: Machine,
    readonly site: Site,
    readonly kind: "app" | "blueprint" | "api",
    readonly prefix?: Value,
  ) {
    machine.store(Blueprints).all.push(this);
    this.converters = machine.dict([], true);
    this.config = { ...machine.dict([], true), others: [UNKNOWN] };
    const rest = machine.package("flask", kind === "app" ? "flask.Flask()" : "flask.Blueprint()");
    const urlMap = machine.extend(rest, ".url_map");
    urlMap.props.set("converters", this.converters).set(
      "add",
      nativeFunction(({ positional, site: at }) => (machine.record(at, { kind: "effect", router: this }), this.addRules(positional), NONE)),
    );
    this.views = machine.extend(rest, ".view_functions");
    const config = configOf(machine, this.config, this.extraConfig);
    const props = new Map<string, Value>([
      ["url_map", urlMap],
      ["view_functions", this.views],
      ["config", config],
      ["extensions", { ...machine.dict([], true), others: [UNKNOWN] }],
      ["instance_path", constant(`${APP_ROOT}/instance`)],
      ["root_path", constant(`${APP_ROOT}/${site.file.path}`.replace(/\/[^/]*$/, ""))],
    ]);
    this.value = {
      kind: "native",
      model: this,
      typeName: kind === "app" ? "Flask" : "Blueprint",
      set: (name, value, at) => {
        if (name === "wsgi_app") this.hooks.push({ role: "after", value, site: at, isAppWide: true });
        if (name === "secret_key") config.set!("SECRET_KEY", value, at);
        props.set(name, value);
      },
      get: (name, at) => {
        if (name === "view_functions" && machine.isProbing) return probedViews(machine);
        if (name === "name" && this.name) return constant(this.name);
        if (name === "url_prefix") return this.prefix ?? NONE;
        const method = this.method(name);
        if (!method) return props.get(name) ?? getMember(machine, rest, name, at);
        if (machine.atStartup) machine.record(at, { kind: "effect", router: this });
        return machine.atStartup ? nativeFunction((invocation) => (noteHost(machine, invocation), method(invocation) ?? NONE)) : UNKNOWN;
      },
    };
  }

  viewNamed(name: string): Value | undefined {
    const nameOf = ({ endpoint, view }: Entry & { kind: "rule" }): string | undefined =>
      knownString(endpoint) ?? (view.kind === "function" ? (view.name ?? view.node.name) : modelOf(view, ClassView)[0]?.name);
    const rules = this.entries.filter((entry) => entry.kind === "rule").filter(({ view }) => view !== UNDEFINED);
    return (
      optionsOf(this.views.props.get(name)).findLast(({ kind }) => kind !== "external") ?? rules.find((rule) => nameOf(rule) === name)?.view
    );
  }

  /** Werkzeug's own rules, which take any method unless they name some. */
  private addRules(rules: Value[], prefix: Value = constant("")): void {
    for (const rule of flatten(rules)) {
      if (rule.kind !== "external" || !rule.invocation) continue;
      const { named, site } = rule.invocation;
      const path = concatenate([prefix, argument(rule.invocation, 0, "string", "path") ?? UNKNOWN]);
      if (rule.path.endsWith(".Submount()")) this.addRules([argument(rule.invocation, 1, "rules") ?? NONE], path);
      else {
        const [endpoint, defaults, methods = constant("any")] = ["endpoint", "defaults", "methods"].map((name) => named.get(name));
        this.entries.push({ kind: "rule", path, methods, endpoint, defaults, view: UNDEFINED, site });
      }
    }
  }

  private method(name: string): ((invocation: Invocation) => Value | void) | undefined {
    const decorator = (use: (target: Value) => void): Value =>
      nativeFunction(({ positional: [target = UNKNOWN] }) => (use(target), target));
    const hook = (value: Value, site: Site): void =>
      void this.hooks.push({ role: name.startsWith("before") ? "before" : "after", value, site, isAppWide: /(^|_)app_/.test(name) });

    if (HOOK.test(name)) return ({ positional: [value = UNKNOWN], site }) => (hook(value, site), value);
    if (/^(app_)?errorhandler$/.test(name)) return ({ site }) => decorator((value) => hook(value, site));
    const helpers = this.machine.store(TemplateHelpers);
    if (/^(app_)?context_processor$/.test(name)) return ({ positional: [value = UNKNOWN] }) => (helpers.processors.push(value), value);
    if (TEMPLATE_HELPER.test(name)) {
      return (invocation) => {
        const given = allArguments(invocation);
        const alias = given.map(knownString).find(Boolean);
        const add = (value: Value): unknown =>
          value.kind === "function" && helpers.byName.set(alias ?? value.name ?? value.node.name ?? "", value);
        const direct = given.find(({ kind }) => kind === "function");
        return direct ? (add(direct), direct) : decorator(add);
      };
    }
    if (name === "route" || name === "resource" || HTTP_METHODS.includes(name)) {
      return (invocation) => {
        const methods = HTTP_METHODS.includes(name) ? constant(name) : invocation.named.get("methods");
        const paths = this.kind === "api" ? invocation.positional : [argument(invocation, 0, "rule") ?? UNKNOWN];
        return decorator((view) =>
          this.entries.push(
            ...paths.map((path): Entry => ({
              kind: "rule",
              path,
              methods,
              endpoint: invocation.named.get("endpoint"),
              defaults: invocation.named.get("defaults"),
              view,
              site: invocation.site,
            })),
          ),
        );
      };
    }
    switch (name) {
      case "endpoint":
        return ({ positional: [endpoint] }) => decorator((view) => this.views.props.set(knownString(endpoint) ?? "", view));
      case "add_url_rule":
        return (invocation) => {
          const [view = UNDEFINED] = somethingIn(argument(invocation, 2, "view_func"));
          const path = argument(invocation, 0, "rule") ?? UNKNOWN;

          this.entries.push({
            kind: "rule",
            path,
            methods: invocation.named.get("methods"),
            endpoint: argument(invocation, 1, "endpoint"),
            defaults: invocation.named.get("defaults"),
            view,
            site: invocation.site,
          });
        };
      case "add_resource":
        return ({ positional: [type = UNKNOWN, ...paths], named, site }) => {
          const given = this.machine.dict([], true);
          mergeInto(this.machine, given, named.get("resource_class_kwargs") ?? NONE, site);
          const positional = somethingIn(named.get("resource_class_args")).flatMap((list) => (list.kind === "list" ? list.items : []));
          const view: Value =
            type.kind === "class"
              ? { kind: "native", model: new ClassView(type, { positional, named: given.props, site }, type.node.name?.toLowerCase()) }
              : type;
          this.entries.push(
            ...paths.map((path): Entry => ({
              kind: "rule",
              path,
              methods: named.get("methods"),
              endpoint: named.get("endpoint"),
              view,
              site,
            })),
          );
        };
      case "register_blueprint":
      case "register_api":
      case "add_namespace":
        return (invocation) => {
          const [prefix] = somethingIn(name === "add_namespace" ? argument(invocation, 1, "path") : invocation.named.get("url_prefix"));
          const child = argument(invocation, 0, "blueprint", "blp", "ns");
          noteMounted(this.machine, child);
          for (const router of modelOf(child, Blueprint)) {
            this.entries.push({ kind: "child", router, prefix, site: invocation.site });
            const state = { ...this.machine.dict([["app", currentApp(this.machine)]]), others: [UNKNOWN] };
            for (const work of router.deferred) this.machine.call(work, [state], invocation.site);
          }
        };
      case "record":
      case "record_once":
        return ({ positional: [work = UNKNOWN] }) => (this.deferred.push(work), work);
      case "namespace":
        return (invocation) => {
          const router = namespace(this.machine, invocation);
          this.entries.push({ kind: "child", router, site: invocation.site });
          return router.value;
        };
      case "init_app":
        return (invocation) => this.attachTo(argument(invocation, 0, "app"));
      case "register_error_handler":
        return ({ positional, site }) => positional.filter((value) => value.kind === "function").forEach((value) => hook(value, site));
      default:
        return undefined;
    }
  }

  attachTo(parent: Value | undefined): void {
    for (const router of modelOf(parent, Blueprint)) router.entries.push({ kind: "child", router: this, site: this.site });
  }
}

export function namespace(machine: Machine, invocation: Invocation): Blueprint {
  const path = somethingIn(argument(invocation, 2, "path"))[0] ?? concatenate([constant("/"), argument(invocation, 0, "name") ?? UNKNOWN]);
  return Object.assign(new Blueprint(machine, invocation.site, "api", path), { decorators: invocation.named.get("decorators") });
}

export function currentApp(machine: Machine): Value {
  const apps = machine.store(Blueprints).all.filter(({ kind }) => kind === "app");
  return union(apps.map(({ value }) => ownObjectFor(machine, value)));
}
