/** The request as handlers see it: unknown, except that it carries no credentials while a guard is being probed. */
import { factsOf } from "../evaluate/facts";
import type { CallRule } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { getMember } from "../evaluate/members";
import type { Trace } from "../evaluate/trace";
import type { External, Native, Site, Value } from "../evaluate/values";
import { constant, defaultString, knownString, nativeFunction, NEVER, NONE, UNDEFINED, UNKNOWN, union } from "../evaluate/values";
import { textOf } from "../languages/syntax";
import { layersOf, type Rule, type Step, type WebApp } from "./model";

export const CREDENTIALS = "request.credentials";
/** A required parameter, which is at least not `None`. */
export const SOME_TEXT: Value = { kind: "text", parts: [UNKNOWN] };
const CREDENTIAL_NAME =
  /authoriz|token|jwt|key$|secret|session|(^|[_.-])sid$|^_?(current_?)?user(_?id|name)?$|^uid$|^x-(user|customer)(-id|-email)?$|logged_?in|^auth/i;

/** A session holds who is signed in under whatever the app calls its users. */
const SESSION_ENTRY =
  /^(?!cart|basket|order|visit)\w*(id|user|member|employee|account|customer|person|staff|admin|email|phone|name|role|login|profile|identity|principal|claims|who|viewer|actor)$/i;

/** `name` is that of the header, cookie or entry, when there is one. */
export function noteCredentials(machine: Machine, site: Site, name?: string): void {
  machine.record(site, {
    kind: "external",
    callee: machine.package("request", CREDENTIALS),
    invocation: { positional: name ? [constant(name)] : [], named: new Map(), site },
  });
}

const STANDARD_HEADER =
  /^(accept|content|if|sec|cache|x-(forwarded|request|real))|^(cookie|host|origin|referr?er|range|user-agent)$|signature/i;

/** Whatever its name, it is a credential when Express middleware that may answer 401 reads it and no `Authorization`. */
function isReadByGuard(machine: Machine, name: string): boolean {
  const guard = machine.stack.at(-1);
  if (guard?.scope.file.language !== "javascript" || STANDARD_HEADER.test(name)) return false;
  const code = textOf(guard.scope.file, guard.node);
  const next = guard.node.params[2]?.target;
  // It may leave the call to another, as in `context.run(user, next)`.
  const passesOn =
    next?.kind === "name" && (code.includes(`${next.name}()`) || code.slice(next.end - guard.node.start).includes(`, ${next.name})`));
  return passesOn && /\b401\b|unauthori[sz]ed/i.test(code) && !/authorization/i.test(code);
}

/** An app may take the Cookie header apart itself. */
const isSignInCookie = ({ stack }: Machine, name: string): boolean =>
  /^cookie$/i.test(name) && stack.some(({ scope, node }) => /session|token|\bsid\b|jwt/i.test(textOf(scope.file, node)));

/** A guard may take its token from the query too. Alone that says nothing, as it may be for a reset of a password. */
export const queryCredential: CallRule = (machine, { positional: [key, fallback = NONE], site }) => {
  const name = knownString(key) ?? "";
  if (/^(api_?key|access_?token)$/i.test(name)) return readCredential(machine, key, fallback, site);
  return machine.isProbing && name === "token" ? fallback : undefined;
};

export function readCredential(machine: Machine, key: Value | undefined, missing: Value, site: Site, isSession = false): Value {
  const name = defaultString(key);
  if (name === undefined || /csrf|xsrf|idempot|cart|basket/i.test(name)) return UNKNOWN;
  const isNamedSo = CREDENTIAL_NAME.test(name) || (isSession && SESSION_ENTRY.test(name));
  if (!isNamedSo && !isReadByGuard(machine, name) && !isSignInCookie(machine, name)) return UNKNOWN;
  noteCredentials(machine, site, name);
  return machine.isProbing ? missing : UNKNOWN;
}

/** Headers, cookies or a session. */
export function credentialStore(machine: Machine, isSession = false): Native {
  const written = new WeakMap<Trace, Set<string | undefined>>();
  const read = (key: Value | undefined, missing: Value, site: Site): Value =>
    // A handler that reads back what it wrote is signing somebody in.
    written.get(machine.trace)?.has(knownString(key)) ? UNKNOWN : readCredential(machine, key, missing, site, isSession);
  const get = nativeFunction(({ positional: [key, fallback], site }) => read(key, fallback ?? NONE, site));
  return {
    kind: "native",
    has: (key, site) => (read(key, UNDEFINED, site) === UNDEFINED ? false : undefined),
    set: (name) => void (machine.conditions === 0 && written.set(machine.trace, new Set(written.get(machine.trace)).add(name))),
    // Python raises a KeyError.
    item: (key, site) => read(key, site.file.language === "python" ? NEVER : UNDEFINED, site),
    get: (name, site) => (name === "get" ? get : read(constant(name), UNDEFINED, site)),
  };
}

/** What guards store during one probe. It is dropped before the next. */
export class Probe {
  readonly stored = new Map<Native, Map<string, Value>>();
  /** What the steps that read credentials store for somebody who is signed in. */
  personal = new Set<string>();
  method: Value = UNKNOWN;
  /** The rule and step being probed, since one guard for the whole app often lets some routes through. */
  at?: { rule: Rule; step: Step };
}

/** A path that the probed rule matches, less the part at which a middleware is mounted. */
export function probedPath(machine: Machine, mount = ""): Value {
  const rule = machine.store(Probe).at?.rule;
  if (!rule || rule.isUnresolved) return UNKNOWN;
  const segments = rule.path.replace(/\{[^}]*\}/g, "1").split("/");
  return constant(`/${segments.slice(mount.replace(/\/$/, "").split("/").length).join("/")}`);
}

function probedUrl(machine: Machine, name: string, { file }: Site): Value {
  if (file.language === "python") return { ...machine.dict([["path", probedPath(machine)]]), others: [UNKNOWN] };
  const mount = name === "originalUrl" ? "" : machine.store(Probe).at?.step.mount;
  return mount === undefined ? UNKNOWN : probedPath(machine, mount);
}

/** Follows a step as one rule meets it: with that rule's path, method and endpoint. */
export function asPartOf(machine: Machine, rule: Rule, step: Step, run: () => void): Trace {
  const probe = machine.store(Probe);
  probe.at = { rule, step };
  const trace = withMethod(machine, rule.method, () => machine.request(() => (run(), UNKNOWN)));
  probe.at = undefined;
  return trace;
}

/** Follows a view that serves several methods for one of them. */
export function withMethod<Result>(machine: Machine, method: string, run: () => Result): Result {
  const probe = machine.store(Probe);
  const outer = probe.method;
  probe.method = method === "ANY" ? UNKNOWN : method === "GET" && !probe.at ? union([constant("GET"), constant("HEAD")]) : constant(method);
  const result = run();
  probe.method = outer;
  return result;
}

const LOOKS_AT_METHOD = /\b(req|request)\.method\b|\bscope\[["']method\b/;

/** Middleware that looks at the method, as an audit log does, is followed once for each, so that reads are not granted its writes. */
export function splitByMethod(machine: Machine, { rules }: WebApp): void {
  const mayChange = factsOf(machine.startup.facts, "external").some(({ callee }) => callee.package === "method-override");
  const copies = new Map<Step, Map<string, Step> | undefined>();
  const forMethod = (step: Step, method: string): Step => {
    if (!copies.has(step)) {
      const code = step.value.kind === "class" ? [step.value] : layersOf(step.value);
      const looks = code.some(({ scope, node }) => LOOKS_AT_METHOD.test(textOf(scope.file, node)));
      copies.set(step, looks && step.role !== "handler" ? new Map() : undefined);
    }
    const known = copies.get(step);
    if (known && !known.has(method)) known.set(method, { ...step, run: (given) => withMethod(given, method, () => step.run(given)) });
    return known?.get(method) ?? step;
  };
  for (const rule of mayChange ? [] : rules) {
    for (const part of ["steps", "around"] as const) rule[part] = rule[part].map((step) => forMethod(step, rule.method));
    rule.onOptions &&= rule.onOptions.map((step) => forMethod(step, "OPTIONS"));
  }
}

export const USER = /^(user|auth|current_?user|user_?id|principal)$/i;

const SENDS = /^(json|send|end|write|writeHead|render|redirect)$/;

/** Which step is being followed, and the rules that each step is part of. */
export class Course {
  step?: Step;
  readonly rulesOf = new Map<Step, Set<object>>();

  /** Whether one request may pass through both this step and the current one. */
  meets(other: Step | undefined): boolean {
    const [own, its] = [this.step, other].map((step) => step && this.rulesOf.get(step));
    // A handler may pass its request on to another rule.
    if (!own || !its || other?.role === "handler") return true;
    const [few, many] = own.size < its.size ? [own, its] : [its, own];
    return [...few].some((rule) => many.has(rule));
  }
}

/** An object that steps hand values on in: `req`, `res.locals`, `flask.g`. What one step stores, those of the same rules may see. */
export function carrier(machine: Machine, base: External, fixed: Record<string, Value> = {}): Native {
  const course = machine.store(Course);
  const stored = new Map<string, Map<Step | undefined, Value>>();
  const probed = (): Map<string, Value> => {
    const { stored: all } = machine.store(Probe);
    return all.get(self) ?? all.set(self, new Map()).get(self)!;
  };
  const read = (name: string, site: Site): Value => {
    if (machine.isProbing && (probed().has(name) || USER.test(name) || machine.store(Probe).personal.has(name)))
      return probed().get(name) ?? UNDEFINED;
    if (stored.has(name) || USER.test(name)) machine.record(site, { kind: "carried", name, isWrite: false });
    const seen = [...(stored.get(name) ?? [])].flatMap(([writer, value]) => (course.meets(writer) ? [value] : []));
    return union([getMember(machine, base, name, site), ...seen]);
  };
  const self: Native = {
    kind: "native",
    get(name, site) {
      if (Object.hasOwn(fixed, name)) return fixed[name];
      if (name === "method" && (machine.isProbing || (base.path === "request" && machine.store(Probe).method !== UNKNOWN)))
        return machine.store(Probe).method;
      if (/^(path|url|originalUrl)$/.test(name) && machine.store(Probe).at && base.path === "request")
        return probedUrl(machine, name, site);
      if (name !== "get" && name !== "pop" && name !== "setdefault") return read(name, site);
      return nativeFunction(({ positional: [key, fallback] }) => {
        if (name === "setdefault" && fallback) machine.maybe(() => self.set!(knownString(key) ?? "", fallback, site));
        return union([read(knownString(key) ?? "", site), fallback ?? NONE]);
      });
    },
    set(name, value, site) {
      // `res.locals = { ...res.locals, user }`.
      if (name === "locals" && fixed.locals?.kind === "native" && value.kind === "dict")
        for (const [key, item] of value.props) fixed.locals.set?.(key, item, site);
      if (machine.isProbing) return void probed().set(name, machine.conditions > 0 ? union([read(name, site), value]) : value);
      // Whichever way the handler answers, it gets to the replacement, and only the routes behind this step do.
      if (base.path === "response" && SENDS.test(name)) return void machine.maybe(() => machine.call(value, [], site, { isOpen: true }));
      machine.record(site, { kind: "carried", name, isWrite: true });
      if (base.path === "request")
        machine.record(site, {
          kind: "external",
          callee: machine.extend(base, `.${name}=`),
          invocation: { positional: [value], named: new Map(), site },
        });
      const byWriter = stored.get(name) ?? stored.set(name, new Map()).get(name)!;
      byWriter.set(course.step, union([byWriter.get(course.step) ?? [], value].flat()));
    },
  };
  return self;
}

/** A Flask guard looks the view up to read the marks that decorators left on it. */
export function probedViews(machine: Machine): Value {
  const layers = layersOf(machine.store(Probe).at?.rule.view);
  const view = layers.length > 0 ? machine.dict(layers.toReversed().flatMap(({ props }) => [...props])) : UNKNOWN;
  return { kind: "native", item: () => view, get: () => nativeFunction(() => view) };
}

export function probedEndpoint(machine: Machine, part: string): Value | undefined {
  const endpoint = machine.store(Probe).at?.rule.endpoint;
  if (endpoint === undefined) return undefined;
  return constant(part === "endpoint" ? endpoint : endpoint.split(".").slice(0, -1).join(".") || null);
}
