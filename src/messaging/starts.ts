/** The place where work is started: what to mark there, and whether anything there depends on the work's outcome. */
import { memoized } from "../collections";
import { type Detached, type Fact, type FactOf, factsOf } from "../analysis/evaluate/facts";
import type { Site } from "../analysis/evaluate/values";
import { freeReferences, isParameter, referencesOf } from "../analysis/languages/references";
import { type Call, contains, dottedName, type Expression, type SourceFile, textOf } from "../analysis/languages/syntax";
import { some, type SyntaxNode } from "../analysis/languages/walk";
import { ancestorsOf } from "../slicing/endpoints";
import { type Unit, unitsOf } from "../slicing/units";

export interface Start {
  /** The expression that names the function. */
  target: Site<Expression>;
  /** The argument of the `catch` after the call. */
  onFailure?: Site<Expression>;
  isListener?: boolean;
  /** FastAPI runs a request's tasks one after another. */
  isInOrder?: boolean;
}

const WAITED_FOR = "the code around it may wait for it or use its result";
const LOGS = /(^|\.)(error|warn|warning|info|debug|log|fatal|captureException|noop)$/;

/** A string says why the work cannot be moved. `trace` has the facts of the request that starts it. */
export function startOf(work: Detached, called: FactOf<"call">, trace: Fact[]): Start | string {
  if (work.delayMs !== undefined || work.how === "callback") return "it is a timer or a callback";
  if (work.how === "listener") return listenerStart(work.site, trace);
  if (work.how === "promise") return promiseStart(called);
  const starter = factsOf(trace, "external").find(({ site }) => site.node === work.site.node);
  const start = starter && pythonStart(starter, called);
  if (!start || typeof start === "string") return start ?? "it is started in a way that is not understood";
  const { file, node } = start.target;
  const isPassedIn = node.kind === "name" && isParameter(file, node);
  return dottedName(node) && !isPassedIn ? start : "the function that it runs is passed in";
}

const waitsForListeners = memoized((trace: Fact[]) => factsOf(trace, "external").some(({ callee }) => callee.path.endsWith(".emitAsync")));

function listenerStart({ file, node }: Site, trace: Fact[]): Start | string {
  const { value } = node as Call["args"][number];
  const subscription = value && ancestorsOf(file, value).at(-1);
  const isLasting =
    subscription?.kind === "call" && subscription.callee.kind === "member" && /^(on|addListener)$/.test(subscription.callee.name);
  if (waitsForListeners(trace)) return WAITED_FOR;
  const isSubscribed = isLasting || (value?.kind !== "function" && /\.(on|addListener)\([^()]*$/.test(file.text.slice(0, node.start)));
  return isSubscribed ? { target: { file, node: value }, isListener: true } : "it is a callback that does not last";
}

/** Whether the call names its function, plainly enough to be marked. */
export const isDirectCall = ({ site: { file }, call, callee }: FactOf<"call">): boolean =>
  call !== undefined &&
  /^(name|member)$/.test(call.callee.kind) &&
  !callee.bound &&
  !/\?\.|\bsuper\b|\.(call|apply)$/.test(file.text.slice(call.start, call.argsSpan.start));

function promiseStart(called: FactOf<"call">): Start | string {
  const { call, site } = called;
  const { file } = site;
  if (!call || !isDirectCall(called)) return "it is called in a way that is not understood";
  const { isAsync, body } = called.callee.node;
  if (!isAsync && body.some(({ kind }) => kind !== "declare" && kind !== "return")) return "it may act or fail before it gives its promise";
  const target = { file, node: call.callee };
  const [member, chained, next] = ancestorsOf(file, call).toReversed();
  if (member?.kind !== "member") return { target };
  const handler = chained?.kind === "call" && member.name === "catch" && next?.kind !== "member" ? chained.args[0]?.value : undefined;
  if (!handler) return "the code after it uses its result";
  const isLog = (node: SyntaxNode): boolean => node.kind !== "throw" && (node.kind !== "call" || LOGS.test(dottedName(node.callee) ?? ""));
  const onlyLogs = handler.kind === "function" ? !some(handler.body, (node) => !isLog(node)) : LOGS.test(dottedName(handler) ?? "");
  const onFailure = { file, node: handler };
  if (!onlyLogs) return "its `catch` does more than log, and would not see a failure in another function";
  return importsOf(onFailure) ? { target, onFailure } : "its `catch` uses variables that another function would not have";
}

/** The imports that an expression needs in another file. Undefined when it needs anything else. */
export function importsOf({ file, node }: Site): Map<Unit, Set<string>> | undefined {
  const units = unitsOf(file, new Set());
  const imports = new Map<Unit, Set<string>>();
  for (const { name, scope } of freeReferences(file, node)) {
    const unit = units.find(({ names }) => names.includes(name));
    if (scope || (unit && unit.role !== "import") || /^(this|module|exports|require|__\w+)$/.test(name)) return undefined;
    if (unit) imports.set(unit, (imports.get(unit) ?? new Set<string>()).add(name));
  }
  return imports;
}

function pythonStart({ callee, invocation, site }: FactOf<"external">, called: FactOf<"call">): Start | string | undefined {
  const { call } = invocation;
  const { file } = site;
  const first = call?.args[0]?.spread ? undefined : call?.args[0]?.value;
  if (!call) return undefined;
  if (/Queue\b.*\.put(_nowait)?$/.test(callee.path)) return "a worker takes it from a queue in memory";
  if (callee.path.endsWith(".add_task")) return first && { target: { file, node: first }, isInOrder: true };
  if (/^concurrent\..*\.submit$/.test(callee.path)) {
    const pool = callee.parent!;
    const size = pool.invocation?.named.get("max_workers") ?? pool.invocation?.positional[0];
    if (size?.kind === "constant" && size.value === 1) return "its executor runs one task at a time, in order";
    // Leaving a `with` block waits for the pool's tasks.
    return call.isDiscarded && pool.region.atStartup ? first && { target: { file, node: first } } : WAITED_FOR;
  }
  if (/^asyncio\.(get_\w+_loop\(\)\.)?(create_task|ensure_future)$/.test(callee.path)) {
    if (!isForgotten(file, call, /^(\w+\.add\(_\)|_\.add_done_callback\(\w+\.discard\))$/)) return WAITED_FOR;
    const isGiven = called.call && (first === called.call || (first?.kind === "name" && isParameter(file, first)));
    return isGiven ? { target: { file: called.site.file, node: called.call!.callee } } : undefined;
  }
  const thread = callee.path === "threading.Thread().start" ? callee.parent?.invocation : undefined;
  const target = thread?.call?.args.find(({ name }) => name === "target")?.value;
  if (!thread?.call || !target) return undefined;
  const isStartedAtOnce = contains(call, thread.call);
  return isStartedAtOnce || isForgotten(thread.site.file, thread.call, /^_\.(start\(\)|daemon = \w+)$/)
    ? { target: { file: thread.site.file, node: target } }
    : WAITED_FOR;
}

/** Whether a call's result is dropped, or kept in a local variable that only the `allowed` statements use, with `_` for its name. */
function isForgotten(file: SourceFile, call: Call, allowed: RegExp): boolean {
  const ancestors = ancestorsOf(file, call);
  const parent = ancestors.at(-1);
  const variable = parent?.kind === "declare" ? parent.declarators[0]!.target : undefined;
  const owner = ancestors.findLast(({ kind }) => kind === "function");
  if (variable?.kind !== "name" || !owner) return Boolean(call.isDiscarded);
  const lines = file.text.split("\n");
  const uses = referencesOf(file).filter(
    ({ name, start }) => name === variable.name && contains(owner, { start, end: start }) && start !== variable.start,
  );
  const isAllowed = ({ start }: { start: number }): boolean =>
    allowed.test(
      lines[file.lineAt(start) - 1]!.replace(/#.*/, "")
        .trim()
        .replace(new RegExp(`\\b${variable.name}\\b`), "_"),
    );
  return uses.every(isAllowed) && !/\b(global|nonlocal)\b/.test(textOf(file, owner));
}
