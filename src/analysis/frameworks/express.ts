import { escapeRegExp } from "../../text";
import { closuresIn, withMembers } from "../evaluate/externals";
import { factsOf } from "../evaluate/facts";
import type { Machine } from "../evaluate/machine";
import { Promises } from "../evaluate/promises";
import type { Invocation, Native, Site, Value } from "../evaluate/values";
import {
  byDefault,
  constant,
  isNothing,
  knownString,
  modelOf,
  nativeFunction,
  optionsOf,
  patternsOf,
  UNDEFINED,
  union,
  UNKNOWN,
} from "../evaluate/values";
import { freeReferences } from "../languages/references";
import { dottedName, type Expression, textOf } from "../languages/syntax";
import { some } from "../languages/walk";
import { expressLibrary, type Layer, Router, Routers } from "./express-router";
import { type Framework, layersOf, type Rule, type Step, type WebApp } from "./model";
import { below, covers, expressPaths, overlaps, type ParsedPath, regexPath, segmentsOf } from "./paths";
import { carrier, credentialStore, noteCredentials, readCredential } from "./request";
import { noteMounted, straysAmong } from "./strays";

type Path = ParsedPath & { isUnresolved?: boolean };
type Middleware = { segments: string[]; step: Step; position: number };

const ADDS_NO_ROUTES = /^(global|unfollowed|express|https?|util|debug)$/;
const ROOT: Path = { path: "", isConstrained: false };

export const express: Framework = {
  name: "express",
  library: expressLibrary,
  apps(machine) {
    const { all } = machine.store(Routers);
    const used = all.flatMap(({ layers }) => layers.flatMap((layer) => (layer.kind === "use" ? layer.values : [])));
    const mounted = new Set(used.flatMap((value) => [...modelOf(value, Router), ...routersCalledBy(value)]));
    const loose = all.filter((router) => !mounted.has(router));
    for (const value of used) noteMounted(machine, value);
    const strays = straysAmong(
      machine,
      loose.filter((router) => !router.isApp),
      Router,
    );
    return loose.filter((router) => router.isApp).map((app) => new Lowering(machine, app).lower(strays));
  },
};

function pathsOf(value: Value | undefined): Path[] {
  if (!value) return [ROOT];
  if (value.kind === "list") return value.items.flatMap(pathsOf);
  if (value.kind === "regex") return [regexPath(value.source)];
  const text = knownString(byDefault(value));
  if (text !== undefined) return expressPaths(text);
  const known = patternsOf(value)[0]?.split("*")[0] ?? "";
  return [{ path: below(expressPaths(known.slice(0, known.lastIndexOf("/") + 1))[0]!.path), isConstrained: true, isUnresolved: true }];
}

function join(prefix: Path, path: Path): Path {
  if (prefix.isUnresolved || prefix.isPattern) return prefix;
  const joined = `${prefix.path.replace(/\/$/, "")}${path.path === "/" ? "" : path.path}`;
  return { ...path, path: joined || "/", isConstrained: prefix.isConstrained || path.isConstrained };
}

const isErrorHandler = (value: Value): boolean => value.kind === "function" && value.node.params.length - (value.bound?.length ?? 0) === 4;

/** `router.all(path, guard)` is middleware under another name when the guard passes requests on. */
function passesOn(value: Value | undefined): boolean {
  const node = layersOf(value).at(-1)?.node;
  const next = node?.params[2]?.target;
  if (!node || next?.kind !== "name") return value?.kind === "external" && closuresIn([value]).length === 0;
  return some(node.body, (inner) => inner.kind === "call" && dottedName(inner.callee) === next.name && mayBeEmpty(inner.args[0]?.value));
}

/** As in `next(allowed ? null : error)`. */
function mayBeEmpty(value: Expression | undefined): boolean {
  if (value?.kind === "conditional") return mayBeEmpty(value.then) || mayBeEmpty(value.otherwise);
  if (value?.kind === "binary") return value.operator === "&&" || mayBeEmpty(value.right);
  return !value || (value.kind === "literal" && !value.value) || dottedName(value) === "undefined";
}

const TURNS_DOWN = /\b40[45]\b|not.?(found|allowed)|can.?t find/i;
const MAY_SERVE = /\b(await|switch|20\d)\b|\.\w+\(req, res\b/;

/** `all("*", notFound)` and `all(path, notAllowed)` stand behind the routes, and are none themselves. */
function isFallback(method: string, { path }: Path, view: Value, earlier: Value[]): boolean {
  const handler = layersOf(view).at(-1);
  if (!handler || !(method === "all" || (method === "get" && path.endsWith("+}")))) return false;
  const code = textOf(handler.scope.file, handler.node);
  const doesMore = some(handler.node.body, ({ kind }) => /^(if|conditional|try|function)$/.test(kind)) || MAY_SERVE.test(code);
  return !doesMore && earlier.every(({ kind }) => kind === "external") && TURNS_DOWN.test(code);
}

/** Middleware may hand its request to a router itself, as one that picks a version of the API does. */
function routersCalledBy(value: Value): Router[] {
  if (value.kind !== "function") return [];
  const held = freeReferences(value.scope.file, value.node).flatMap(({ name, members }) => {
    const named = members.length === 0 || members[0] === "handle" ? value.scope.lookup(name) : undefined;
    return named?.kind === "dict" ? [...named.props.values()] : [named];
  });
  return [...new Set(held.flatMap((each) => modelOf(each, Router)))].filter(({ isApp }) => !isApp);
}

/** `if (error || !item) return next(error)`. */
function mayHaveNoError({ call, site }: Invocation): boolean {
  const error = call?.args[0]?.value;
  if (error?.kind !== "name") return false;
  const before = site.file.text.slice(Math.max(call!.start - 200, 0), call!.start);
  return new RegExp(`if ?\\(${escapeRegExp(error.name)} ?\\|\\|.*\\)\\s*{?\\s*(return )?$`).test(before);
}

class Lowering {
  private readonly middleware: Middleware[] = [];
  private readonly routes: (Omit<Rule, "around" | "later"> & { position: number })[] = [];
  /** What `route(path).all(guard)` runs for a method that the route does not have. */
  private readonly otherMethods: Step[] = [];
  private readonly reach: WebApp["reach"] = [];
  private readonly steps = new Map<Value, Map<string, Step>>();
  private readonly request: Native;
  private readonly response: Native;
  private position = 0;

  constructor(
    private readonly machine: Machine,
    private readonly app: Router,
  ) {
    const store = credentialStore(machine);
    const header = nativeFunction(({ positional: [name], site }) => readCredential(machine, name, UNDEFINED, site));
    const isAuthenticated = nativeFunction(({ site }) => (noteCredentials(machine, site), machine.isProbing ? constant(false) : UNKNOWN));
    // In a mounted app, `req.app` is that one.
    const apps = union(machine.store(Routers).all.flatMap(({ isApp, value }) => (isApp ? [value] : [])));
    const fixed: Record<string, Value> = {
      headers: store,
      cookies: store,
      signedCookies: store,
      session: credentialStore(machine, true),
      get: header,
      header,
      isAuthenticated,
      app: apps,
    };
    this.request = carrier(machine, machine.package("request"), fixed);
    const locals = carrier(machine, machine.package("request", "response.locals"));
    this.response = carrier(machine, machine.package("request", "response"), { locals, app: apps, req: this.request });
    fixed.res = this.response;
  }

  lower(strays: Router[]): WebApp {
    this.visit(this.app, ROOT, []);
    for (const stray of strays) this.visit(stray, { path: below(""), isConstrained: true, isUnresolved: true }, []);
    const rules = this.routes.map(({ position, ...route }): Rule => {
      const segments = segmentsOf(route.path);
      const near = this.middleware.filter((item) => overlaps(item.segments, segments));
      const isCertain = (item: Middleware): boolean =>
        item.step.role === "before" && item.position < position && covers(item.segments, segments);
      const isLater = (item: Middleware): boolean => item.step.role === "before" && item.position > position;
      const stepsOf = (test: (item: Middleware) => boolean): Step[] => near.filter(test).map((item) => item.step);
      return {
        ...route,
        steps: [...stepsOf(isCertain), ...route.steps],
        around: stepsOf((item) => !isCertain(item) && !isLater(item)),
        later: stepsOf(isLater),
      };
    });
    const { site, listens, value } = this.app;
    return {
      framework: "express",
      site,
      listens,
      value,
      rules,
      unmatched: [...this.middleware.map(({ step }) => step), ...this.otherMethods, ...this.addedByPackages()],
      descriptionPaths: [],
      reach: this.reach,
    };
  }

  /** A package that is handed a router may add routes to it, which run what the app gave that package. */
  private addedByPackages(): Step[] {
    const { machine } = this;
    return factsOf(machine.startup.facts, "external").flatMap(({ callee, invocation, site }) => {
      const isHanded = invocation.positional.flatMap(withMembers).some((value) => modelOf(value, Router).length > 0);
      return isHanded && !ADDS_NO_ROUTES.test(callee.package) ? [this.step(machine.extend(callee, "()", invocation), "after", site)] : [];
    });
  }

  private visit(router: Router, prefix: Path, parents: Router[]): void {
    if (parents.includes(router)) return;
    for (const layer of router.layers) {
      for (const own of pathsOf(layer.path)) {
        const path = join(prefix, own);
        const params = router.params
          .filter(({ name }) => own.path.replaceAll("+}", "}").includes(`{${name}}`))
          .map(({ value, site }) => this.step(value, "param", site));
        if (layer.kind === "route") this.route(router, layer, path, params);
        else this.use(router, layer, path, params, [...parents, router]);
      }
    }
  }

  private use(router: Router, layer: Layer, path: Path, params: Step[], parents: Router[]): void {
    const scope = path.isUnresolved || path.isPattern ? path.path : below(path.path);
    for (const step of params) this.add(router, scope, step);
    for (const value of layer.values) {
      const [inner] = modelOf(value, Router);
      if (inner) this.visit(inner, path, parents);
      else this.add(router, scope, this.step(value, isErrorHandler(value) ? "after" : "before", layer.site));
      for (const called of routersCalledBy(value)) this.visit(called, path, parents);
    }
  }

  private add(router: Router, path: string, step: Step): void {
    step.mount ??= path.replace(/\/\{\w+\+\}$/, "");
    this.middleware.push({ segments: segmentsOf(path), step, position: this.position++ });
    this.reach.push({ path, router, site: step.site });
  }

  private route(router: Router, layer: Layer & { kind: "route" }, path: Path, params: Step[]): void {
    const values = [...layer.guards, ...layer.values];
    const view = values.findLast((value) => !isErrorHandler(value)) ?? UNKNOWN;
    const isGuard = layer.leads || (layer.method === "all" && passesOn(view));
    const roleOf = (value: Value): Step["role"] => (isErrorHandler(value) ? "after" : value === view && !isGuard ? "handler" : "before");
    const steps = [...params, ...values.map((value) => this.step(value, roleOf(value), layer.site))];
    if (layer.leads) return void this.otherMethods.push(...steps.map((step) => ({ ...step, mount: path.path })));
    if (isGuard || isFallback(layer.method, path, view, layer.values.slice(0, layer.values.indexOf(view))))
      return steps.forEach((step) => this.add(router, path.path, step));
    const method = layer.method === "all" ? "ANY" : layer.method.toUpperCase();
    this.routes.push({ ...path, method, site: layer.site, registration: layer.registration, view, steps, position: this.position++ });
    this.reach.push({ path: path.path, router, site: layer.site });
  }

  private step(value: Value, kind: Step["role"] | "param", site: Site): Step {
    const known = this.steps.get(value) ?? this.steps.set(value, new Map()).get(value)!;
    const run: Step["run"] = (machine) => {
      const outcome = { passes: false, skipsRoute: false };
      const next = nativeFunction((invocation) => {
        const [signal] = invocation.positional;
        machine.store(Promises).continuations++;
        outcome.passes ||= (!signal && !invocation.isOpen) || optionsOf(signal).some(isNothing) || mayHaveNoError(invocation);
        outcome.skipsRoute ||= optionsOf(signal).some((option) => /^router?$/.test(knownString(option) ?? ""));
        return UNDEFINED;
      });
      const before = machine.trace.facts.length;
      machine.call(
        value,
        [...(kind === "after" ? [UNKNOWN] : []), this.request, this.response, next, ...(kind === "param" ? [UNKNOWN] : [])],
        site,
      );
      // A package that is given `next` may call it, unless it is there to wrap a function of the app.
      const isHandedOn = factsOf(machine.trace.facts.slice(before), "external").some(
        ({ invocation, callee }) =>
          invocation.positional.includes(next) &&
          callee.package !== "request" &&
          !closuresIn(callee.invocation?.positional ?? [], 0).some(({ node }) => node.params.length >= 2),
      );
      return { ...outcome, passes: outcome.passes || isHandedOn || value.kind === "unknown" };
    };
    if (!known.has(kind))
      known.set(kind, {
        role: kind === "param" ? "before" : kind,
        value,
        site,
        run,
        guards: kind === "before" ? layersOf(value) : kind === "handler" ? layersOf(value).slice(0, -1) : [],
      });
    return known.get(kind)!;
  }
}
