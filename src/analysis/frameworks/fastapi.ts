import { construct } from "../evaluate/classes";
import { withMembers } from "../evaluate/externals";
import { symbolicEntriesOf } from "../evaluate/symbolic-keys";
import type { Machine } from "../evaluate/machine";
import { bindTo, classMember, getMember } from "../evaluate/members";
import type { Invocation, Native, Site, Value } from "../evaluate/values";
import {
  allArguments,
  argument,
  byDefault,
  constant,
  defaultString,
  entry,
  flatten,
  isBlank,
  isNothing,
  modelOf,
  nativeFunction,
  NEVER,
  patternsOf,
  somethingIn,
  union,
  UNKNOWN,
} from "../evaluate/values";
import { partsOf } from "../libraries/annotations";
import { readProperties, runHooks } from "../libraries/validators";
import { Dependency, Injector, useScheme, yields } from "./fastapi-dependencies";
import { guestApp } from "./flask";
import { Blueprint } from "./flask-router";
import { type Framework, HTTP_METHODS, layersOf, ownObjectFor, type Rule, type Step, type WebApp } from "./model";
import { below, starlettePath } from "./paths";
import { isRefusal } from "./refusals";
import { carrier, credentialStore, Probe, probedPath } from "./request";
import { straysAmong } from "./strays";
import { ApiRouter, ApiRouters, type Entry } from "./fastapi-router";

type Context = { text: string; isUnresolved?: boolean; dependencies: Dependency[]; middleware: Step[] };

/** Where an ASGI scope keeps the request that can be made from it. */
const REQUEST = "<request>";

export const fastapi: Framework = {
  name: "fastapi",
  library: {
    packages: /^(fastapi(_\w+)?|starlette)$/,
    calls: [
      [
        /\.get_authorization_scheme_param$/,
        (machine, { positional: [header] }) => (isBlank(header) ? machine.list([constant(""), constant("")]) : undefined),
      ],
      [/\.__call__$/, (machine, { site }, callee) => useScheme(machine, callee.parent, site)],
      [
        /\.(Request|HTTPConnection|Headers)$/,
        (machine, invocation, _, [, name]) => {
          const request = entry(argument(invocation, 0, "scope"), REQUEST);
          return request && name === "Headers" ? getMember(machine, request, "headers", invocation.site) : request;
        },
      ],
      [/^starlette\.(applications\.Starlette|routing\.Router)$/, (machine, invocation) => new ApiRouter(machine, invocation, false).value],
      // Packages for FastAPI have their own kinds of router.
      [/\.(FastAPI|[A-Z]\w*Router)$/, (machine, invocation, _, [, name]) => new ApiRouter(machine, invocation, name === "FastAPI").value],
      [
        /\.(Depends|Security)$/,
        (_, invocation) => ({
          kind: "native",
          model: new Dependency(argument(invocation, 0, "dependency"), invocation.site, invocation.named.get("scopes")),
        }),
      ],
    ],
  },
  apps(machine) {
    const { all } = machine.store(ApiRouters);
    const mounted = new Set(all.flatMap(({ entries }) => entries.flatMap((entry) => (entry.kind === "child" ? [entry.router] : []))));
    const loose = all.filter((router) => !mounted.has(router));
    const strays = straysAmong(
      machine,
      loose.filter(({ isApp }) => !isApp),
      ApiRouter,
    );
    return loose.filter(({ isApp }) => isApp).map((app) => new Lowering(machine, app).lower(strays));
  },
};

function extend(context: Context, path: Value | undefined, dependencies: Value | undefined): Context {
  const added = flatten([dependencies]).flatMap((value) => modelOf(value, Dependency));
  const next = { ...context, dependencies: [...context.dependencies, ...added] };
  if (context.isUnresolved || isNothing(path)) return next;
  const text = defaultString(path);
  return { ...next, text: context.text + (text ?? (patternsOf(path)[0] ?? "").replace(/[^/]*\*.*/, "")), isUnresolved: text === undefined };
}

/** Starlette's `HTTPEndpoint` has a method for each of HTTP's. */
function byMethod(machine: Machine, route: Entry & { kind: "route" }): (typeof route)[] {
  const { view: type } = route;
  if (type.kind !== "class") return [route];
  const self = { ...machine.dict(), class: type, others: [UNKNOWN] };
  const own = HTTP_METHODS.filter((name) => classMember(type, name));
  return own.length > 0
    ? own.map((name) => ({ ...route, methods: constant(name), view: bindTo(classMember(type, name)!, self) }))
    : [route];
}

/** What an answer holds, through its lists and plain dicts. */
function objectsIn(answer: Value): Value[] {
  const found = new Set(flatten([answer]));
  for (const item of found) if (item.kind === "dict" && item.isMapping) for (const inner of flatten(withMembers(item))) found.add(inner);
  return [...found];
}

/** FastAPI validates an answer against the route's model, and then dumps it. */
function serialise(machine: Machine, answer: Value, view: Value, { call, scope, named, site }: Invocation): void {
  if (machine.isProbing) return;
  const inner = layersOf(view).at(-1);
  const written = call?.args.find(({ name }) => name === "response_model")?.value;
  const models = named.has("response_model")
    ? [...flatten([named.get("response_model")]), ...partsOf(machine, written, scope)]
    : partsOf(machine, inner?.node.returns, inner?.scope);
  const objects = objectsIn(answer);
  readProperties(machine, objects, site, models);
  runHooks(machine, models, "load", site);
  runHooks(machine, [...objects, ...models], "dump", site);
}

const admits = ({ isProbing }: Machine, answer: Value): boolean => answer !== NEVER && !(isProbing && isRefusal(answer));

class Lowering {
  private readonly result: WebApp;
  private readonly injector: Injector;
  private readonly request: Native;
  private readonly state: Native;
  private readonly dependencySteps = new Map<Value, Step>();

  constructor(
    private readonly machine: Machine,
    private readonly app: ApiRouter,
  ) {
    const store = credentialStore(machine);
    this.state = carrier(machine, machine.package("request", "request.state"));
    this.request = carrier(machine, machine.package("request"), {
      app: ownObjectFor(machine, app.value),
      state: this.state,
      headers: store,
      cookies: store,
      session: credentialStore(machine, true),
    });
    this.injector = new Injector(machine, this.request, new Map(symbolicEntriesOf(app.overrides)));
    this.result = {
      framework: "fastapi",
      site: app.options.site,
      value: app.value,
      rules: [],
      unmatched: [],
      descriptionPaths: [],
      reach: [],
    };
  }

  lower(strays: ApiRouter[]): WebApp {
    this.visit(this.app, { text: "", dependencies: [], middleware: [] }, []);
    const middleware = [...this.result.unmatched];
    for (const stray of strays) this.visit(stray, { text: "", isUnresolved: true, dependencies: [], middleware }, [this.app]);
    return this.result;
  }

  private visit(router: ApiRouter, outer: Context, parents: ApiRouter[]): void {
    if (parents.includes(router)) return;
    const { named, site } = router.options;
    const own = router.middleware.map((item) => this.middlewareStep(item)).reverse();
    this.result.unmatched.push(...own);
    // A mounted app keeps none of the dependencies around it, and its lifespan is not run.
    const inherited = { ...outer, text: outer.text.replace(/\/$/, ""), dependencies: router.isApp ? [] : outer.dependencies };
    const context = { ...extend(inherited, named.get("prefix"), named.get("dependencies")), middleware: [...outer.middleware, ...own] };
    if (!router.isApp || parents.length === 0) for (const handler of router.startup) this.start(handler, site);
    const description = named.get("openapi_url") ?? constant("/openapi.json");
    if (router.isApp && somethingIn(description).length > 0) {
      const url = somethingIn(description).map(byDefault).map(defaultString).find(Boolean);
      this.result.descriptionPaths.push(url === undefined || context.isUnresolved ? below("") : context.text + url);
    }
    const wrappers = somethingIn(named.get("route_class")).flatMap((type) => this.routeClassStep(type, site));
    for (const entry of router.entries) {
      const inner = extend(context, entry.path, entry.dependencies);
      if (entry.kind === "child") this.visit(entry.router, inner, [...parents, router]);
      else if (entry.kind === "flask") this.guest(entry.app, inner);
      else
        for (const route of byMethod(this.machine, entry)) this.route(route, { ...inner, middleware: [...inner.middleware, ...wrappers] });
    }
  }

  private guest(app: Blueprint, { text, isUnresolved, middleware }: Context): void {
    const { rules, unmatched } = guestApp(this.machine, app, { text: text.replace(/\/$/, ""), isUnresolved });
    const before = middleware.filter(({ role }) => role === "before");
    this.result.rules.push(...rules.map((rule) => ({ ...rule, steps: [...before, ...rule.steps] })));
    this.result.unmatched.push(...unmatched.map((step) => ({ ...step, mount: text })));
  }

  private start(handler: Value, site: Site): void {
    for (const yielded of flatten([this.machine.call(handler, [ownObjectFor(this.machine, this.app.value)], site)])) {
      for (const [name, value] of yielded.kind === "dict" ? yielded.props : []) this.state.set!(name, value, site);
    }
  }

  private route(
    { view, methods, site, declaration }: Entry & { kind: "route" },
    { text, isUnresolved, dependencies, middleware }: Context,
  ): void {
    const { injector } = this;
    const outer = dependencies.flatMap((item) => [...injector.dependenciesOf(item.target ?? UNKNOWN), item]);
    const all = [...outer, ...injector.dependenciesOf(view)];
    const run: Step["run"] = (machine) => {
      const results = new Map<Value, Value>();
      // What follows a dependency's `yield` has to see what the view did.
      for (const { target, site: at } of machine.isProbing ? [] : outer) if (target && yields(target)) injector.call(target, at, results);
      const answer = injector.call(view, site, results);
      serialise(machine, answer, view, declaration);
      return { passes: admits(machine, answer) };
    };
    const handler: Step = { role: "handler", value: view, site, run, guards: layersOf(view).slice(0, -1) };
    const steps = [
      ...middleware.filter(({ role }) => role === "before"),
      ...new Set(all.map((item) => this.dependencyStep(item))),
      handler,
    ];
    const parsed = starlettePath(text || "/");
    const path = isUnresolved ? { path: below(parsed.path), isConstrained: true, isUnresolved } : parsed;
    const names = flatten([methods]).map((method) => defaultString(method)?.toUpperCase() ?? "ANY");
    const scopes = all.flatMap((item) => flatten([item.scopes]));
    const around = middleware.filter(({ role }) => role === "after");
    this.result.rules.push(
      ...(names.length > 0 ? names : ["GET"]).map((method): Rule => ({ ...path, method, site, view, steps, around, later: [], scopes })),
    );
  }

  /** A route class wraps each of its router's handlers in the function that it returns. */
  private routeClassStep(type: Value, site: Site): Step[] {
    const value = type.kind === "class" && classMember(type, "get_route_handler");
    if (!value) return [];
    const run: Step["run"] = (machine) => {
      const handler = machine.call(bindTo(value, { ...machine.dict(), class: type, others: [UNKNOWN] }), [], site);
      return { passes: machine.call(handler, [this.request], site) !== NEVER };
    };
    return [{ role: "before", value, site, run }];
  }

  private dependencyStep({ target: value = UNKNOWN, site }: Dependency): Step {
    const run: Step["run"] = ({ trace }) => {
      const passes = this.injector.call(value, site) !== NEVER;
      // The handler's step runs those.
      trace.exits.length = 0;
      return { passes };
    };
    const callable = value.kind === "dict" && value.class ? classMember(value.class, "__call__") : value;
    const guards = layersOf(callable).map((closure) => (value.kind === "dict" ? { ...closure, self: value } : closure));
    if (!this.dependencySteps.has(value)) this.dependencySteps.set(value, { role: "before", value, site, run, guards });
    return this.dependencySteps.get(value)!;
  }

  /** What plain ASGI middleware is given. */
  private scope(machine: Machine): Value {
    const headers = getMember(machine, this.request, "headers", this.result.site);
    const known = {
      type: constant("http"),
      path: probedPath(machine),
      method: machine.store(Probe).method,
      headers,
      state: this.state,
      [REQUEST]: this.request,
    };
    return { ...machine.dict(Object.entries(known), true), others: [UNKNOWN] };
  }

  /** Starlette's backend gives the credentials and the user, or nothing for a stranger. */
  private authenticate(backend: Value, site: Site): boolean {
    const { machine, request } = this;
    const result = machine.call(getMember(machine, backend, "authenticate", site), [request], site);
    const users = somethingIn(result).map((pair) => (pair.kind === "list" && pair.items[1]) || UNKNOWN);
    const stranger = { ...machine.dict([["is_authenticated", constant(false)]]), others: [UNKNOWN] };
    request.set!("user", machine.isProbing ? union([stranger, ...users]) : union([UNKNOWN, ...users]), site);
    return result !== NEVER;
  }

  private middlewareStep({ value, invocation, site, role }: ApiRouter["middleware"][number]): Step {
    const run: Step["run"] = (machine) => {
      let passes =
        value.kind !== "function" && !(value.kind === "class" && (classMember(value, "dispatch") ?? classMember(value, "__call__")));
      const next = nativeFunction(() => ((passes = true), UNKNOWN));
      if (value.kind === "class") {
        const instance = construct(machine, value, { ...invocation!, positional: [next, ...invocation!.positional.slice(1)] });
        for (const name of ["dispatch", "__call__"].filter((method) => classMember(value, method))) {
          machine.call(getMember(machine, instance, name, site), name === "dispatch" ? [this.request, next] : [this.scope(machine)], site, {
            isOpen: true,
          });
        }
      } else if (value.kind === "external" && value.path.endsWith(".AuthenticationMiddleware")) {
        passes = this.authenticate(argument(invocation, 1, "backend") ?? UNKNOWN, site);
      } else {
        for (const callee of [value, ...allArguments(invocation).filter(({ kind }) => kind === "function")])
          machine.call(callee, [this.request, role === "before" ? next : UNKNOWN], site);
      }
      return { passes };
    };
    const code = value.kind === "class" ? (classMember(value, "dispatch") ?? classMember(value, "__call__")) : value;
    return { role, value, site, run, guards: role === "before" ? layersOf(code) : [] };
  }
}
