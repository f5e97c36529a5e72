/** What start-up declares on a FastAPI app or router. */
import type { Machine } from "../evaluate/machine";
import { getMember } from "../evaluate/members";
import type { Dict, Invocation, Native, Site, Value } from "../evaluate/values";
import { argument, constant, defaultString, flatten, modelOf, nativeFunction, NONE, union, UNKNOWN } from "../evaluate/values";
import { Blueprint, Blueprints } from "./flask-router";
import { HTTP_METHODS } from "./model";
import { noteMounted } from "./strays";

export type Entry = { path?: Value; dependencies?: Value; site: Site } & (
  | { kind: "route"; methods?: Value; view: Value; declaration: Invocation }
  | { kind: "child"; router: ApiRouter }
  | { kind: "flask"; app: Blueprint }
);

/** Where a list of routes keeps its router. */
const OWNER = "<owner>";

export class ApiRouters {
  readonly all: ApiRouter[] = [];
}

export class ApiRouter {
  readonly entries: Entry[] = [];
  readonly middleware: { value: Value; invocation?: Invocation; site: Site; role: "before" | "after" }[] = [];
  readonly startup: Value[];
  readonly state: Dict;
  readonly overrides: Dict;
  readonly value: Native;

  constructor(
    private readonly machine: Machine,
    readonly options: Invocation,
    readonly isApp: boolean,
  ) {
    machine.store(ApiRouters).all.push(this);
    this.state = { ...machine.dict(), others: [UNKNOWN] };
    this.overrides = machine.dict([], true);
    this.startup = flatten([options.named.get("lifespan"), options.named.get("on_startup")]);
    for (const item of flatten([options.named.get("middleware")])) {
      const given = item.kind === "external" ? item.invocation : undefined;
      if (given) this.addMiddleware(given);
    }
    this.addRoutes(options.named.get("routes"));
    const rest = machine.package("fastapi", isApp ? "fastapi.FastAPI()" : "fastapi.APIRouter()");
    const routes = machine.extend(rest, ".routes");
    const adding = nativeFunction(({ positional, site }) => {
      if (machine.atStartup) machine.record(site, { kind: "effect", router: this });
      if (machine.atStartup) this.addRoutes(positional.at(-1));
      return NONE;
    });
    routes.props.set("append", adding).set("extend", adding).set("insert", adding).set(OWNER, { kind: "native", model: this });
    const props = new Map<string, Value>([
      ["state", this.state],
      ["routes", routes],
    ]);
    this.value = {
      set: (name, value) =>
        void props.set(name, machine.conditions > 0 || !machine.atStartup ? union([props.get(name) ?? UNKNOWN, value]) : value),
      kind: "native",
      model: this,
      typeName: isApp ? "FastAPI" : "APIRouter",
      get: (name, site) => {
        if (name === "dependency_overrides") return (machine.record(site, { kind: "effect", router: this }), this.overrides);
        const method = this.method(name);
        if (!method) return name === "router" ? this.value : (props.get(name) ?? getMember(machine, rest, name, site));
        if (machine.atStartup) machine.record(site, { kind: "effect", router: this });
        return machine.atStartup ? nativeFunction((invocation) => method(invocation) ?? NONE) : UNKNOWN;
      },
    };
  }

  /** Route objects, or the `routes` of another router. */
  private addRoutes(routes: Value | undefined): void {
    for (const item of flatten([routes])) {
      if (item.kind !== "external") continue;
      const [router] = modelOf(item.props.get(OWNER), ApiRouter);
      if (router) this.entries.push({ kind: "child", router, site: router.options.site });
      else if (item.invocation) this.method(/\.(API)?Route\(\)$/.test(item.path) ? "add_route" : "mount")!(item.invocation);
    }
  }

  private addMiddleware(invocation: Invocation): void {
    const [value = UNKNOWN, ...rest] = invocation.positional;
    this.middleware.push({
      value,
      invocation: { ...invocation, call: undefined, positional: [UNKNOWN, ...rest] },
      site: invocation.site,
      role: "before",
    });
  }

  private method(name: string): ((invocation: Invocation) => Value | void) | undefined {
    const decorator = (use: (target: Value) => void): Value =>
      nativeFunction(({ positional: [target = UNKNOWN] }) => (use(target), target));
    const add = (invocation: Invocation, view: Value): void => {
      const { named, site } = invocation;
      const methods = HTTP_METHODS.includes(name) ? constant(name) : named.get("methods");
      this.entries.push({
        kind: "route",
        path: argument(invocation, 0, "path") ?? UNKNOWN,
        methods,
        view,
        declaration: invocation,
        dependencies: named.get("dependencies"),
        site,
      });
    };
    if (HTTP_METHODS.includes(name) || name === "api_route" || name === "route")
      return (invocation) => decorator((view) => add(invocation, view));
    switch (name) {
      case "add_api_route":
      case "add_route":
        return (invocation) => add(invocation, argument(invocation, 1, "endpoint", "route") ?? UNKNOWN);
      case "include_router":
      case "mount":
        return (invocation) => {
          const { named, site } = invocation;
          const [path, child] =
            name === "mount"
              ? [argument(invocation, 0, "path"), argument(invocation, 1, "app")]
              : [named.get("prefix"), argument(invocation, 0, "router")];
          if (name !== "mount") noteMounted(this.machine, child);
          const listed = named.has("routes") ? [new ApiRouter(this.machine, invocation, false)] : [];
          // Middleware, such as `WSGIMiddleware`, may stand around a mounted app.
          const inner = child?.kind === "external" ? argument(child.invocation, 0, "app") : child;
          for (const router of [...modelOf(inner, ApiRouter), ...listed])
            this.entries.push({ kind: "child", router, path, dependencies: named.get("dependencies"), site });
          for (const app of modelOf(inner, Blueprint)) {
            this.machine.store(Blueprints).guests.add(app);
            this.entries.push({ kind: "flask", app, path, site });
          }
        };
      case "host":
        return ({ site }) => void this.machine.store(Blueprints).hosts.push(site);
      case "add_middleware":
        return (invocation) => this.addMiddleware(invocation);
      case "middleware":
      case "exception_handler":
        return ({ site }) => decorator((value) => this.middleware.push({ value, site, role: name === "middleware" ? "before" : "after" }));
      case "add_exception_handler":
        return ({ positional: [, value = UNKNOWN], site }) => void this.middleware.push({ value, site, role: "after" });
      case "on_event":
        return ({ positional: [event] }) => decorator((value) => defaultString(event) === "startup" && this.startup.push(value));
      case "add_event_handler":
        return ({ positional: [event, value = UNKNOWN] }) => void (defaultString(event) === "startup" && this.startup.push(value));
      default:
        return undefined;
    }
  }
}
