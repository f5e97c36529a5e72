/** Python's `if __name__ == "__main__"` block and the `main()` that it calls, where they do part of the start-up. */
import { type Fact, type FactOf, factsOf, sitesOf } from "./evaluate/facts";
import type { Machine } from "./evaluate/machine";
import type { Scope } from "./evaluate/scope";
import { execute } from "./evaluate/statements";
import { type Closure, knownString, lineage, type Site, type Value } from "./evaluate/values";
import { referencesOf } from "./languages/references";
import { type Call, contains, dottedName, type SourceFile, type Span, type Statement, textOf } from "./languages/syntax";
import { declaredNames, some, type SyntaxNode, walk } from "./languages/walk";
import { appInServer, isServerObject } from "./server-objects";

export interface MainBlock {
  guard: Statement & { kind: "if" };
  /** The guard's statement that leads to the server. */
  serves: Statement;
  /** The statements before that one are part of the start-up. */
  setsUp: boolean;
  /** The function that `serves` calls, which on Lambda returns the app. */
  main?: { name: string; stops: Stop[] };
  /** The code that gives the app where `serves` starts the server, which Lambda keeps as `MADE_APP`. */
  made?: Span | string;
}

/** On Lambda a function returns `app` in place of running `statement`. It may get the app from the next stop's function. */
export interface Stop {
  statement: Site<Statement>;
  app: Span | string;
  isAwaited?: boolean;
}

export const MADE_APP = "application";

const SERVER = /^(?!asyncio|anyio|subprocess)(.*\.)?(run|serve|run_simple|serve_forever|make_server)$/;

function callsIn(nodes: SyntaxNode[]): Call[] {
  const calls: Call[] = [];
  walk(nodes, (node) => (node.kind === "call" && calls.push(node), node.kind !== "function"));
  return calls;
}

/** What an app calls a function of its own that goes on to start the server. */
const STARTS = /(^|\.)_?(main|start|serve|run|listen|launch)\w*$/;
const SERVER_PACKAGE = /^(uvicorn|hypercorn|granian|waitress|flask|werkzeug|wsgiref|gevent|eventlet|cheroot|gunicorn)$/;
/** A server's own preparations, which Lambda can do without. */
const PREPARES_SERVER = /^(signal|socket|ssl|atexit|sys|logging|builtins|asyncio|tornado)$/;

const calledName = ({ callee }: Call): string => dottedName(callee) ?? (callee.kind === "member" ? callee.name : "");
const mayServe = (call: Call): boolean => SERVER.test(calledName(call));
const mayStart = (call: Call): boolean => mayServe(call) || STARTS.test(calledName(call));

/** It changes the app, a package or a module's variable. Debugging is for the development server alone. */
function configures(fact: Fact): boolean {
  if (fact.kind === "call") return some(fact.callee.node.body, ({ kind }) => kind === "global");
  if (fact.kind === "external") return fact.callee.path === "flask.config.set" && knownString(fact.invocation.positional[0]) !== "DEBUG";
  return fact.kind === "stored" && !fact.holder && !fact.isLazy && !/\bdebug\b/i.test(textOf(fact.site.file, fact.site.node));
}

const isSetUp = (fact: Fact): boolean => fact.kind === "effect" || fact.kind === "mutation" || configures(fact);

/** The block's first statements bind a name that code outside the block reads. */
function bindsForOthers(file: SourceFile, guard: Statement, statements: Statement[]): boolean {
  const names = new Set<string>();
  walk(statements, (node) => (declaredNames(node as Statement).forEach((name) => names.add(name)), node.kind !== "function"));
  const isImported = (name: string): boolean => file.body.some((other) => other.kind === "import" && declaredNames(other).includes(name));
  return referencesOf(file).some((use) => !use.scope && names.has(use.name) && !contains(guard, use) && !isImported(use.name));
}

/** One of the app's own functions, called with no arguments, that starts a server. */
function mainCalledBy({ callee, args }: Call, scope: Scope, starts = mayServe): Closure | undefined {
  const value = callee.kind === "name" && args.length === 0 ? scope.lookup(callee.name) : undefined;
  return value?.kind === "function" && value.node.decorators.length === 0 && callsIn(value.node.body).some(starts) ? value : undefined;
}

/** The statement that holds the call. A `try` that begins with it is left out too, since its `finally` shuts the app down. */
function stopFor({ node: { body } }: Closure, call: Span): Statement {
  let stop = body[0]!;
  walk(body, (node, ancestors) => {
    if (!contains(node, call) || !/^(expression|declare|return)$/.test(node.kind)) return;
    const outer = ancestors.find((other) => other.kind === "try" && contains(other.body[0]!, call));
    stop = (outer ?? node) as Statement;
  });
  return stop;
}

type Server = FactOf<"external" | "call">;

/** Whether the code that leads to the server only gets that server ready. */
function onlyServes({ callee: { self } }: FactOf<"call">, facts: Fact[]): boolean {
  const ofServer = factsOf(facts, "external").filter(
    ({ callee }) => SERVER_PACKAGE.test(callee.package) || PREPARES_SERVER.test(callee.package),
  );
  const keepsServer = ({ site: { file, node } }: Fact): boolean =>
    ofServer.some(({ site }) => site.file === file && file.lineAt(site.node.start) === file.lineAt(node.start));
  return facts.every((fact) => {
    if (fact.kind === "effect") return !fact.router && ofServer.some(({ site }) => site.node === fact.site.node);
    if (fact.kind === "mutation" || fact.kind === "stored") return fact.holder === self ? keepsServer(fact) : !isSetUp(fact);
    return fact.kind !== "aws" && !configures(fact);
  });
}

/** The calls from `main` down to the one that starts the server: a package's, or the app's own that does nothing else. */
function callsToServer(facts: Fact[], main: Closure | undefined): Server[] {
  const isInMain = ({ caller }: Fact): boolean => caller?.node === main?.node;
  const servers = factsOf(facts, "external").filter(({ callee }) => SERVER.test(callee.path));
  const direct = servers.find(isInMain);
  const inner = servers.find(({ callee }) => SERVER_PACKAGE.test(callee.package));
  if (direct || !inner || !main) return direct ? [direct] : [];
  const before = facts.slice(0, facts.indexOf(inner));
  const calls = sitesOf(inner.within)
    .slice(1)
    .flatMap(({ node }) => factsOf(before, "call").findLast(({ site }) => site.node === node) ?? []);
  const last = calls.findIndex((call) => onlyServes(call, before.slice(before.indexOf(call))));
  return last === -1 ? [...calls, inner] : calls.slice(0, last + 1);
}

export class Main {
  private main?: { name?: string; closure?: Closure; calls: Server[]; setsUp: boolean };

  /** The block was followed for nothing: it starts no server. */
  isAstray = false;

  private constructor(private readonly block: MainBlock) {}

  /** Follows the main block as far as its server, if it has one. */
  static follow(machine: Machine, file: SourceFile, entersMain: boolean): Main | undefined {
    const guard = file.body.find((statement) => statement.kind === "if" && /^__name__\s*==/.test(textOf(file, statement.test)));
    if (guard?.kind !== "if") return undefined;
    const { scope } = machine.modules.load(file.path);
    const plain = guard.then.find((statement) => callsIn([statement]).some((call) => mayServe(call) || mainCalledBy(call, scope)));
    const serves =
      plain ?? guard.then.findLast((statement) => entersMain && callsIn([statement]).some((call) => mainCalledBy(call, scope, mayStart)));
    if (!serves) return undefined;

    const { facts } = machine.startup;
    const before = facts.length;
    machine.origin = { file, node: guard };
    machine.region = scope.region;
    const first = guard.then.slice(0, guard.then.indexOf(serves));
    for (const statement of first) execute(machine, statement, scope);
    const found = new Main({ guard, serves, setsUp: facts.slice(before).some(isSetUp) || bindsForOthers(file, guard, first) });
    const starts = plain ? mayServe : mayStart;
    const call = callsIn([serves]).find((each) => mainCalledBy(each, scope, starts));
    const closure = call && mainCalledBy(call, scope, starts);
    const makesApp = ({ callee, args }: Call): boolean =>
      callee.kind === "name" && args.length > 0 && /^(function|class)$/.test(scope.lookup(callee.name)?.kind ?? "");
    const holdsServer = [...scope.variables.keys()].some((name) => isServerObject(scope.lookup(name)));
    if (entersMain && closure)
      found.enter(machine, () => machine.call(closure, [], { file, node: call }), closure, dottedName(call.callee));
    else if (entersMain && serves.kind === "expression" && (callsIn([serves]).some(makesApp) || holdsServer))
      found.enter(machine, () => execute(machine, serves, scope));
    machine.origin = undefined;
    found.isAstray = !plain && !found.main;
    return found;
  }

  private enter(machine: Machine, run: () => unknown, closure?: Closure, name?: string): void {
    const { facts } = machine.startup;
    const before = facts.length;
    run();
    const calls = callsToServer(facts.slice(before), closure);
    const server = calls.at(-1);
    if (!server) return;
    const end = facts.indexOf(server);
    const setsUp = facts.slice(before, end).some(isSetUp);
    // Lambda runs none of it when it sets nothing up, and never the server's own options or the shutdown after it.
    const isOption = ({ kind, site }: Fact): boolean =>
      kind === "setting" && site.file === server.site.file && contains(server.site.node, site.node);
    const runs = (fact: Fact, at: number): boolean =>
      fact.origin?.node !== this.block.guard || (setsUp && before + at < end && !isOption(fact));
    for (const fact of facts.splice(before).filter(runs)) facts.push(fact);
    this.main = { name, closure, calls, setsUp };
  }

  get hasEnteredMain(): boolean {
    return this.main !== undefined;
  }

  /** What Lambda has to run of it, if anything. `variable` is the module's own name for the app. */
  neededFor(isApp: (value: Value | undefined) => boolean, variable: string | undefined): MainBlock | undefined {
    const { block, main } = this;
    const app = main && (!variable || main.setsUp) ? appAt(main.calls.at(-1)!, isApp) : undefined;
    if (!variable && app && !main?.closure) return { ...block, setsUp: block.guard.then[0] !== block.serves, made: app };
    if (!main?.name || !main.closure || !app) return block.setsUp && variable ? block : undefined;
    const stops = main.calls.map(({ caller, site: { file, node } }, index): Stop => {
      const statement = { file, node: stopFor(caller!, node) };
      return index === main.calls.length - 1 ? { statement, app } : { statement, app: node, isAwaited: (node as Call).isAwaited };
    });
    return { ...block, main: { name: main.name, stops } };
  }
}

/** What the calls that made a value were given, however deep, each with its code. */
const argumentsIn = (made: Value): [Value, Span][] =>
  (made.kind === "external" ? lineage(made) : []).flatMap(({ invocation }) =>
    (invocation?.call?.args ?? []).flatMap(({ name, value: node }, index): [Value, Span][] => {
      const value = name ? invocation!.named.get(name) : invocation!.positional[index];
      return value ? [[value, node], ...argumentsIn(value)] : [];
    }),
  );

/** The code that gives the app at the place where the server starts. */
function appAt({ invocation, callee, site }: Server, isApp: (value?: Value) => boolean): Span | string | undefined {
  const { scope, call, positional } = invocation!;
  const fieldOf = (holder: string, value: Value | undefined): string[] => {
    if (value?.kind !== "dict" || !value.class) return appInServer(holder, value, isApp);
    return [...value.props].flatMap(([name, item]) => (isApp(item) ? [`${holder}.${name}`] : []));
  };
  const [own] =
    callee.kind === "function" && call?.callee.kind === "member" ? fieldOf(textOf(site.file, call.callee.object), callee.self) : [];
  const names = scope ? [...scope.variables.keys(), ...scope.module.variables.keys()] : [];
  const isMethod = callee.kind === "external" && callee.path.startsWith("flask.Flask()");
  const written = call?.callee.kind === "member" && isMethod ? call.callee.object : call?.args[positional.findIndex(isApp)]?.value;
  return (
    written ??
    ["app", ...names].find((name) => isApp(scope?.lookup(name))) ??
    own ??
    names.flatMap((name) => fieldOf(name, scope?.lookup(name)))[0] ??
    argumentsIn(callee).find(([value, node]) => isApp(value) && contains(site.node, node))?.[1]
  );
}
