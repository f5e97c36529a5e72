/** What happens in a call into a package, when no library module says better. */
import { type Call, dottedName, type Expression } from "../languages/syntax";
import { noteReturned } from "./handed-over";
import type { Machine } from "./machine";
import { answersSince, isDropped, notePromise, Promises } from "./promises";
import type { Closure, Dict, External, Invocation, Value } from "./values";
import { allArguments, BASE, constant, isBlank, isNothing, knownString, NEVER, optionsIn, optionsOf, UNKNOWN, union } from "./values";

/** At start-up these call their callback as part of starting; any other callback waits for a request. */
const CONTINUES_STARTUP =
  /\.(connect|listen|getConnection|open|ready|authenticate|sync|init|initialize|start|each|forEach|map|forOwn)$|^fs\.(readdir|readFile|l?stat|access|exists)$|^@?aws-sdk.*\(\)\.(send|(list|describe|create|update|wait|head)\w+)$/;
export const isStartupEvent = (name: Value | undefined): boolean =>
  /^(open|ready|connect|connected|listening)$/.test(knownString(name) ?? "");
const HARMLESS = /^(console\.|print$|logging\.getLogger|debug\(\)|warnings\.)|\.(debug|info|warn|warning|error|log|exception)$/;
/** These register something with their package, whatever becomes of the result. */
const REGISTERS = /\.(model|define|connect|createConnection|init|initialize|initializeApp|config|configure|register|listen)$/;

/** What these return is a handler, but other middleware of their package depends on the call. */
const KEEPS_STATE = /^swagger-ui-express\.setup$/;

export const VERIFIES_TOKEN =
  /^(jsonwebtoken|jose|jwt|aws-jwt-verify|itsdangerous)\b.*\.(verify|jwtVerify|decode|loads)$|\.verify\w*Token$|^fast-jwt\.createVerifier\(\)$/;

const DIGESTS = /^(crypto\.create(Hash|Hmac)\(\)\.update\(\)\.digest|hashlib\.\w+\(\)\.hexdigest)$/;
const COMPARES_SECRETS = /\.(compare_digest|timingSafeEqual)$/;

/** It throws, unless it has a callback to give the error to. */
function refuseToken(machine: Machine, { positional, site }: Invocation): Value {
  const callback = positional.at(-1);
  if (positional.length < 3 || callback?.kind !== "function") return NEVER;
  return machine.call(callback, [{ ...machine.dict(), others: [UNKNOWN] }], site);
}

const namesCallback = (written: Expression | undefined): boolean =>
  /^(cb|callback|done|next)$/.test((written && dottedName(written)) ?? "");

export function callExternal(machine: Machine, callee: External, invocation: Invocation): Value {
  if (namesCallback(invocation.call?.callee)) machine.store(Promises).continuations++;
  machine.record(invocation.site, { kind: "external", callee, invocation });
  for (const { rule, match } of machine.rules.forCall(callee)) {
    const result = rule(machine, invocation, callee, match);
    if (result) return result;
  }
  const [target] = invocation.positional;
  if (machine.isProbing && VERIFIES_TOKEN.test(callee.path) && isBlank(target)) return refuseToken(machine, invocation);
  if (machine.isProbing && COMPARES_SECRETS.test(callee.path) && invocation.positional.some(isBlank)) return constant(false);
  if (machine.isProbing && callee.path === "Buffer.from" && isBlank(target)) return target ?? UNKNOWN;
  // The digest of a missing key matches no more than the key does.
  if (machine.isProbing && DIGESTS.test(callee.path) && isBlank(callee.parent?.invocation?.positional[0])) return constant("");
  // `Flask.__init__(self, ...)`.
  if (callee.parent && callee.path.endsWith(".__init__") && target?.kind === "dict") {
    target.props.set(
      BASE,
      callExternal(machine, callee.parent, { ...invocation, call: undefined, positional: invocation.positional.slice(1) }),
    );
    return UNKNOWN;
  }
  if (invocation.isDecorator && target) return decorated(machine, callee, target, invocation);

  const result = machine.extend(callee, "()", invocation);
  const callbacks = machine.atStartup ? closuresIn(allArguments(invocation)) : dueCallbacks(machine, allArguments(invocation));
  if (machine.atStartup) {
    const isEffect = invocation.call?.isDiscarded ? !HARMLESS.test(callee.path) : REGISTERS.test(callee.path);
    if (isEffect) machine.record(invocation.site, { kind: "effect" });
    if (KEEPS_STATE.test(callee.path)) machine.record(invocation.site, { kind: "effect", router: callee });
    const isReady = /\.(on|once)$/.test(callee.path) && isStartupEvent(target);
    if (isReady || CONTINUES_STARTUP.test(callee.path)) runCallbacks(machine, closuresIn(invocation.positional, 0), invocation, result);
    else machine.hooks.push(...callbacks.map((closure) => ({ package: hookGroupOf(callee), closure, result })));
  } else {
    const [from, { continuations }] = [machine.trace.facts.length, machine.store(Promises)];
    runCallbacks(machine, callbacks, invocation, result);
    // A callback that lets the request go on is part of it.
    if (machine.store(Promises).continuations === continuations) noteIfDropped(machine, callee, invocation, from);
  }

  return union([result, ...callWrapped(machine, callee, invocation), ...callBoto(machine, callee, invocation)]);
}

/** `retrying(table.put_item)(Item=...)` and `retry(table.put_item, Item=...)`. Only boto3's arguments are in capitals. */
function callBoto(machine: Machine, callee: External, { positional: [first], named, site }: Invocation): Value[] {
  if (site.file.language !== "python" || callee.package.includes("boto")) return [];
  const isMethod = (value: Value): boolean =>
    value.kind === "external" && value.package.includes("boto") && /\(\)\.[a-z]\w+$/.test(value.path);
  const wrapped = optionsOf(callee.invocation?.positional[0]).filter(isMethod);
  const given = [...named.keys()].some((name) => /^[A-Z]/.test(name)) ? optionsOf(first).filter(isMethod) : [];
  return [...wrapped, ...given].map((method) => machine.call(method, [], site, { named }));
}

/** `asyncHandler(f)(req, res)` and `promisify(f)(x)` call `f` with their own arguments, and middleware may call its options' functions. */
function callWrapped(machine: Machine, callee: External, { positional, named, site }: Invocation): Value[] {
  const due = callee.invocation ? dueCallbacks(machine, allArguments(callee.invocation)) : [];
  return due.map((closure) => machine.maybe(() => machine.call(closure, positional, site, { named, isOpen: true })));
}

/** The functions among a call's arguments. One that sits deeper, in an object that is passed around, is followed once. */
function dueCallbacks(machine: Machine, given: Value[]): Closure[] {
  const { called, searched } = machine.trace;
  if (given.every(holdsNoCode)) return [];
  const fresh = optionsIn(given).filter((value) => "region" in value && !searched.has(value) && searched.add(value));
  const due = [...closuresIn(given, 0), ...closuresIn(fresh).filter((closure) => !called.has(closure.node))];
  for (const { node } of due) called.add(node);
  return [...new Set(due)].filter((closure) => !machine.stack.includes(closure));
}

const holdsNoCode = (value: Value): boolean =>
  value.kind === "union" ? value.options.every(holdsNoCode) : value.kind === "external" ? !value.invocation : !("region" in value);

const SIGNS_IN =
  /^flask_(jwt_extended|login)\..*(create_\w+_token|set_\w+_cookies|(additional_\w+|user_identity|encode_key)_loader|login_user|user_logged_in\.connect.*)$/;

/** Which of the functions given to a package a use of it may run. Signing somebody in does not run those that check a request. */
export const hookGroupOf = ({ package: name, path }: External): string => (SIGNS_IN.test(path) ? `${name} sign-in` : name);

export const UNFOLLOWED = "unfollowed";

/** The name in `object.name()`, `object[name]()` or `getattr(object, name)()`. */
function methodNamesOf({ call, scope }: Invocation): string[] {
  const callee = call?.callee;
  if (callee?.kind === "member") return [callee.name];
  const key = callee?.kind === "index" ? callee.index : callee?.kind === "call" ? callee.args[1]?.value : undefined;
  return key?.kind === "name" ? optionsOf(scope?.lookup(key.name)).flatMap((option) => knownString(option) ?? []) : [];
}

export function callUnknown(machine: Machine, invocation: Invocation): Value {
  if (namesCallback(invocation.call?.callee)) machine.store(Promises).continuations++;
  for (const name of methodNamesOf(invocation)) {
    const method = machine.package(UNFOLLOWED, `${UNFOLLOWED}.${name}`);
    for (const { rule, match } of machine.rules.forCall(method)) rule(machine, invocation, method, match);
  }
  if (machine.atStartup) machine.record(invocation.site, { kind: "external", callee: machine.package(UNFOLLOWED), invocation });
  if (machine.atStartup && invocation.call?.isDiscarded) machine.record(invocation.site, { kind: "effect" });
  runCallbacks(machine, closuresIn(allArguments(invocation), 0), invocation, UNKNOWN);
  return UNKNOWN;
}

const WRAPPING_PACKAGE = /^(functools|tenacity|backoff|retry(ing)?|stamina|cachetools|aiocache|async_lru|aws_xray_sdk)$/;

/** The decorator's package calls the function when the app calls the result, and at no other time. */
export const onlyWraps = ({ package: name, path }: External): boolean =>
  WRAPPING_PACKAGE.test(name) || /^flask_(jwt_extended|login)\.\w+_required\b/.test(path);

/** These hand the function back as it is, so their package calls it whether or not the app does too. */
const ONLY_REGISTERS = /\.(\w+_loader|\w+_handler|verify_(password|token)|get_(password|user_roles)|connect)$/;

function decorated(machine: Machine, decorator: External, target: Value, { site }: Invocation): Value {
  // A decorator that belongs to an object, such as `@login_manager.user_loader`, registers the function with it.
  if (machine.atStartup && /\(\)\.|listens_for|\.connect|receiver/.test(decorator.path)) machine.record(site, { kind: "effect" });
  if (target.kind !== "function") return target;
  const result: Closure = { ...target, decorators: [decorator, ...(target.decorators ?? [])] };
  if (machine.atStartup && !target.scope.isClassBody && !onlyWraps(decorator)) {
    const wrapper = ONLY_REGISTERS.test(decorator.path) ? machine.extend(decorator, "()") : result;
    machine.hooks.push({ package: hookGroupOf(decorator), closure: target, result: wrapper });
  }
  return result;
}

function runCallbacks(machine: Machine, callbacks: Closure[], { site, call, positional: [first] }: Invocation, result: Value): void {
  // A package that is given a list and a function is likely to call the one with each item of the other.
  const item = union([result, ...(first?.kind === "list" ? first.items : [])]);
  const returned: Value[] = [];
  for (const callback of callbacks) {
    const run = (): Value =>
      machine.call(
        callback,
        callback.node.params.map((_, position) => (position === 0 ? item : result)),
        site,
      );
    const isForgotten = isDropped(call) && call?.callee.kind === "member" && call.callee.name === "forEach";
    const written = call?.args.find(({ value }) => value === callback.node);
    if (isForgotten && written && callback.node.isAsync)
      machine.detach({ how: "listener", site: { file: site.file, node: written }, callees: [callback] }, run);
    else returned.push(machine.repeatedly(run));
  }
  if (result.kind === "external") noteReturned(result, returned);
}

/** Packages whose calls finish at once, so that a dropped result is not dropped work. */
const SYNCHRONOUS =
  /^(global|request|express|path|url|util|crypto|assert|events|stream|zlib|debug|winston|pino|bunyan|loglevel|log4js|lodash|jsonwebtoken|joi|zod|moment|dayjs|express-validator|ajv|pdfkit|archiver|csv-\w+|fast-csv|exceljs|(node|lru)-cache|prom-client|@sentry\/.*)$/;
const SUBSCRIBES =
  /\.(on|once|addListener|addEventListener|off|removeListener|use|pipe|set|add|push|append|sort|forEach|where|select)$|Sync$/;

/** These give a promise, in spite of their names or of the function that they take. */
const QUEUES_WORK = /^(p-queue\(\)\.add|fastq\.promise\(\)\.push|bottleneck\(\)\.schedule|p-limit\(\)|p-retry|async-retry)$/;

const GIVES_PROMISES = /^(@aws-sdk\/|(node-)?fetch$|axios|\w+\/promises\.)|\.(promise|sendMail|go)$/;

/** The facts of the call's callbacks begin at `from`. */
function noteIfDropped(machine: Machine, callee: External, invocation: Invocation, from: number): void {
  const { call, site, positional } = invocation;
  if (!call || site.file.language !== "javascript") return;
  if (QUEUES_WORK.test(callee.path)) return notePromise(machine, invocation);
  if ((SYNCHRONOUS.test(callee.package) && callee.path !== "fetch") || SUBSCRIBES.test(callee.path) || HARMLESS.test(callee.path)) return;
  const [last, written] = [positional.at(-1), call.args.at(-1)];
  const isPlain = last?.kind !== "function" || !written;
  // What another package returns is only taken for a promise where dropping it would otherwise make no sense.
  if (!isDropped(call) && !(isPlain && GIVES_PROMISES.test(callee.path))) return;
  if (isPlain) return namesCallback(written?.value) && !isNothing(last) ? undefined : notePromise(machine, invocation);
  const first = last.node.params[0]?.target;
  if (callee.invocation || first?.kind !== "name" || !/^_?(e|err|error)$/.test(first.name)) return;
  // A callback that answers is the request itself.
  if (answersSince(machine, from)) return;
  machine.record(site, { kind: "detached", work: { how: "callback", site: { file: site.file, node: written }, callees: [last] } });
}

/** The functions among some values, and inside their options objects. */
export function closuresIn(values: Value[], depth = 3): Closure[] {
  const found = new Set<Closure>();
  const searched = new Map<Value, number>();
  const search = (value: Value, left: number): void => {
    if (value.kind === "function") return void found.add(value);
    if (value.kind === "union") return value.options.forEach((option) => search(option, left));
    if (left <= (searched.get(value) ?? 0)) return;
    searched.set(value, left);
    for (const inner of heldBy(value)) search(inner, left - 1);
  };
  for (const value of values) search(value, depth);
  return [...found];
}

/** An argument, or what it holds if it is an object of options. */
export const withMembers = (value: Value): Value[] => (value.kind === "dict" ? [...value.props.values()] : [value]);

/** What a request makes with a constructor function is data, whose methods a package does not call. */
const isRow = ({ region, site, isMapping }: Dict): boolean =>
  !region.atStartup && !isMapping && Boolean((site?.node as Call | undefined)?.isNew);

function heldBy(value: Value): Iterable<Value> {
  if (value.kind === "list") return value.items;
  if (value.kind === "dict") return value.class || isRow(value) ? [] : value.props.values();
  return value.kind === "external" ? allArguments(value.invocation) : [];
}
