import { evaluate } from "../evaluate/expressions";
import { fieldsOf } from "../evaluate/classes";
import { itemsOf } from "../evaluate/collections";
import type { Machine } from "../evaluate/machine";
import { bindTo, classMember } from "../evaluate/members";
import { truthy } from "../evaluate/operators";
import type { Closure, External, Site, Value } from "../evaluate/values";
import {
  argument,
  BASE,
  constant,
  isEnum,
  isNothing,
  knownString,
  modelOf,
  NEVER,
  NONE,
  optionsOf,
  somethingIn,
  UNDEFINED,
  UNKNOWN,
  union,
} from "../evaluate/values";
import type { Parameter } from "../languages/syntax";
import { some, type SyntaxNode } from "../languages/walk";
import { partsOf } from "../libraries/annotations";
import { provided } from "../libraries/python-containers";
import { runHooks } from "../libraries/validators";
import { layersOf } from "./model";
import { noteCredentials, readCredential, SOME_TEXT } from "./request";

/** `Depends(target)`. Without a target, the parameter's type is the dependency. */
export class Dependency {
  constructor(
    readonly target: Value | undefined,
    readonly site: Site,
    readonly scopes?: Value,
  ) {}
}

interface Injection {
  name: string;
  type?: Value;
  /** The models and validators in its annotation. */
  parts: Value[];
  dependency?: Dependency;
  /** `Header()`, `Cookie()` and the like. */
  marker?: External;
  fallback?: Value;
}

const MAX_DEPTH = 30;
const SECURITY_SCHEME = /^fastapi\.security\..*(Bearer|Basic|Digest|APIKey\w+|OpenIdConnect)\(\)$/;

/** What one of FastAPI's security schemes gives. */
export function useScheme(machine: Machine, scheme: Value | undefined, site: Site): Value | undefined {
  if (scheme?.kind !== "external" || !SECURITY_SCHEME.test(scheme.path)) return undefined;
  noteCredentials(machine, site, knownString(scheme.invocation?.named.get("name")) ?? "authorization");
  const isLenient = truthy(scheme.invocation?.named.get("auto_error") ?? constant(true), "python") === false;
  return machine.isProbing ? (isLenient ? NONE : NEVER) : UNKNOWN;
}

export function yields(target: Value): boolean {
  const code = target.kind === "dict" && target.class ? classMember(target.class, "__call__") : target;
  const isYield = (node: SyntaxNode): boolean => node.kind === "unary" && node.operator.startsWith("yield");
  return code?.kind !== "function" || layersOf(code).some(({ node }) => some(node.body, isYield, { intoFunctions: false }));
}

/** Calls functions as FastAPI does: with the results of their dependencies. */
export class Injector {
  private readonly injections = new Map<Value, Injection[]>();

  constructor(
    private readonly machine: Machine,
    private readonly request: Value,
    private readonly overrides: Map<Value, Value>,
  ) {}

  /** What a function depends on, at any depth, in the order in which they run. */
  dependenciesOf(target: Value, depth = 0): Dependency[] {
    if (depth > MAX_DEPTH) return [];
    const direct = this.injectionsOf(target).flatMap(({ dependency }) => dependency ?? []);
    return [...new Set(direct.flatMap((dependency) => [...this.dependenciesOf(dependency.target ?? UNKNOWN, depth + 1), dependency]))];
  }

  call(target: Value, site: Site, results = new Map<Value, Value>()): Value {
    const { machine } = this;
    if (results.has(target)) return results.get(target)!;
    results.set(target, UNKNOWN);
    const isInherited = target.kind === "dict" && target.class && !classMember(target.class, "__call__");
    const credentials = useScheme(machine, isInherited ? target.props.get(BASE) : target, site);
    if (credentials) return credentials;
    const named = new Map(this.injectionsOf(target).map((injection) => [injection.name, this.supply(injection, site, results)]));
    const isRefused = machine.isProbing && [...named.values()].includes(NEVER);
    const returned = isRefused ? NEVER : machine.call(target, [], site, { named, isOpen: true });
    // A generator gives what it yields.
    const given = returned.kind === "list" && returned.isOpen && !returned.site && yields(target) ? union(returned.items) : returned;
    // An argument that looked missing would take its default, which is the `Depends` itself.
    const result = union(optionsOf(given).map((option) => (option === UNDEFINED ? NONE : option)));
    results.set(target, result);
    return result;
  }

  private supply({ name, type, parts, dependency, marker, fallback }: Injection, site: Site, results: Map<Value, Value>): Value {
    const { machine } = this;
    if (dependency) return union(somethingIn(dependency.target).map((target) => this.call(target, dependency.site, results)));
    const given = fallback === marker ? argument(marker?.invocation, 0, "default") : fallback;
    if (marker && /\.(Header|Cookie)$/.test(marker.parent!.path)) {
      const missing = given?.kind === "constant" ? given : NEVER;
      return readCredential(machine, marker.invocation?.named.get("alias") ?? constant(name), missing, site);
    }
    // A guard may take its token from the query, in place of a header.

    if (machine.isProbing && /^(access_)?token$/.test(name) && given?.kind === "constant") return given;
    if (type?.kind === "class" && isEnum(type)) return union(itemsOf(machine, type, "python").items);
    runHooks(machine, [...somethingIn(type), ...parts], "load", site);
    // Starlette's own routes are given the request, whatever their annotations.
    if (!type && name === "request") return this.request;
    if (type?.kind !== "external") return UNKNOWN;
    if (type.path.endsWith(".FromDishka[]")) return provided(machine, type, site);
    if (type.path === "str" && !given) return SOME_TEXT;
    if (type.path.endsWith(".Literal[]")) return union(type.invocation!.positional);
    if (/\.(Request|HTTPConnection)$/.test(type.path)) return this.request;
    return /\.(BackgroundTasks|UploadFile)$/.test(type.path) ? machine.extend(type, "()") : UNKNOWN;
  }

  private injectionsOf(target: Value): Injection[] {
    const known = this.injections.get(target);
    if (known) return known;
    let injections: Injection[] = [];
    // Annotations are evaluated once, and what that does belongs to no request.
    this.machine.request(() => ((injections = this.read(target)), UNKNOWN));
    this.injections.set(target, injections);
    return injections;
  }

  private read(target: Value): Injection[] {
    const method =
      target.kind === "class"
        ? classMember(target, "__init__")
        : target.kind === "dict" && target.class
          ? classMember(target.class, "__call__")
          : undefined;
    if (target.kind === "class" && !method) {
      return fieldsOf(target).map((field) =>
        this.injection({ target: field.target, annotation: field.annotation, fallback: field.value }, field.owner.scope),
      );
    }
    const outer = method ? bindTo(method, target) : target;
    const closure = layersOf(outer).at(-1);
    const { self, bound = [], preset } = outer.kind === "function" ? outer : ({} as Partial<Closure>);
    const params = closure?.node.params.slice((self ? 1 : 0) + bound.length).filter((param) => !param.rest) ?? [];
    const injections = params.map((param) => this.injection(param, closure!.scope)).filter(({ name }) => !preset?.has(name));
    // `@cbv(router)` makes the class a dependency of each of its routes.
    if (closure?.home && injections[0]?.name === "self") injections[0].dependency = new Dependency(closure.home, closure.home.site!);
    return injections;
  }

  private injection(param: Parameter, scope: Closure["scope"]): Injection {
    const [written, fallback] = [param.annotation, param.fallback].map(
      (node) => node && evaluate(this.machine, node, scope.asAt(node.start)),
    );
    // A name in quotes is looked up later.
    const annotation = scope.lookup(knownString(written) ?? "") ?? written;
    const isAnnotated = annotation?.kind === "external" && annotation.path.endsWith(".Annotated[]");
    const [type, ...extras] = isAnnotated ? annotation.invocation!.positional : [annotation];
    const markers = [...extras, fallback].flatMap(somethingIn);
    const [given] = markers.flatMap((value) => modelOf(value, Dependency));
    const dependency = given && isNothing(given.target) ? new Dependency(type, given.site) : given;
    const override = dependency?.target && this.overrides.get(dependency.target);
    const marker = markers.find(
      (value): value is External => value.kind === "external" && value.package === "fastapi" && value.parent !== undefined,
    );
    return {
      name: param.target.kind === "name" ? param.target.name : "",
      type,
      parts: dependency ? [] : partsOf(this.machine, param.annotation, scope),
      dependency: override ? new Dependency(override, dependency.site) : dependency,
      marker,
      fallback,
    };
  }
}
