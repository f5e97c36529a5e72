/**
 * Finds, for each route, the code that is its own. That code is cut out and a slot is left in its place, so the app keeps
 * every URL rule and all its middleware in their order, and no route's behaviour has to be reconstructed.
 */
import { memoized } from "../collections";
import type { Analysis } from "../analysis/analysis";
import { type Fact, factsOf } from "../analysis/evaluate/facts";
import type { Scope } from "../analysis/evaluate/scope";
import { ancestry, type Class, type Closure, type Site, type Value } from "../analysis/evaluate/values";
import { type Registration, type Rule, wrapped, straySteps } from "../analysis/frameworks/model";
import { freeReferences, referencesOf } from "../analysis/languages/references";
import {
  type Argument,
  type ClassNode,
  contains,
  type Define,
  type Expression,
  type FunctionNode,
  isTypeScript,
  type SourceFile,
  type Span,
  textOf,
} from "../analysis/languages/syntax";
import { some, type SyntaxNode, walk } from "../analysis/languages/walk";
import { uniqueNames } from "../names";
import { whyClassStays } from "./view-classes";

export type Slot =
  /** An Express registration's handlers. */
  | { kind: "arguments"; registration: Registration; args: Argument[] }
  /** An Express handler, where a controller defines it. */
  | { kind: "definition"; expression: Expression }
  /** A Python view. The first `keptDecorators` register it, and stay. */
  | { kind: "view"; statement: Define; keptDecorators: number; scope: Scope };

export interface Endpoint {
  name: string;
  rules: Rule[];
  file: SourceFile;
  slot: Slot;
  /** The code that leaves the file. */
  span: Span;
  /** The nodes around the slot, outermost first. */
  ancestors: SyntaxNode[];
  /** Set when the code has to stay where it is, behind a gate. */
  staysBecause?: string;
}

type Found = Omit<Endpoint, "name" | "rules"> & { key: object };

const ancestorsIn = memoized((file: SourceFile) => {
  const found = new Map<Span, SyntaxNode[]>();
  walk(file.body, (node, ancestors) => void (/^(call|function|class)$/.test(node.kind) && found.set(node, [...ancestors])));
  return found;
});

export const ancestorsOf = (file: SourceFile, node: Span): SyntaxNode[] => ancestorsIn(file).get(node) ?? [];

/** A function can be used above its declaration and a constant cannot, so its slot goes before the first such statement. */
export function userAbove({ file, slot, ancestors: [statement, inner] }: Endpoint): Span | undefined {
  if (slot.kind !== "definition" || statement?.kind !== "define" || inner) return undefined;
  // Another function that names it can be called from above too.
  const names = new Set([statement.node.name]);
  const functions = file.body.flatMap((each) => (each.kind === "define" && each.node.kind === "function" ? [each.node] : []));
  for (const name of names)
    for (const user of functions) if (freeReferences(file, user).some((use) => use.name === name)) names.add(user.name);
  const use = referencesOf(file).find(({ name, scope, start }) => names.has(name) && !scope && start < statement.start);
  return use && file.body.find(({ end }) => end > use.start);
}

export function findEndpoints(analysis: Analysis, nameOfRule: (rule: Rule) => string): Endpoint[] {
  const finder = new Finder(analysis);
  const unique = uniqueNames();
  // In Python an endpoint is a top-level module, which must not hide one of the app's.
  const { python } = analysis.project;
  const free = (name: string): string =>
    analysis.app.framework !== "express" && python.isOwn(name.replaceAll("-", "_")) ? `${name}-endpoint` : name;
  const endpoints = new Map<object, Endpoint>();
  for (const rule of analysis.app.rules) {
    const found = analysis.app.framework === "express" ? finder.express(rule) : finder.python(rule);
    if (!found) continue;
    const { key, ...endpoint } = found;
    if (!endpoints.has(key)) endpoints.set(key, { ...endpoint, name: unique(free(nameOfRule(rule))), rules: [] });
    endpoints.get(key)!.rules.push(rule);
  }
  return [...endpoints.values()];
}

/** Flask names an endpoint after a wrapper that does not take its view's name, so `url_for` needs it on a stand-in too. */
const hasOwnName = ({ scope: { file, frame } }: Closure): boolean =>
  frame !== undefined && !/\b(wraps|update_wrapper|__name__)\b/.test(textOf(file, frame.closure.node));

class Finder {
  /** How often each registration's call ran. */
  private readonly runs = new Map<object, Set<Registration>>();
  /** The functions and classes that something uses other than as its own handler. */
  private readonly usedElsewhere = new Set<FunctionNode | ClassNode>();
  /** The same for the handlers that one factory makes from one piece of code. Their scopes tell them apart. */
  private readonly madeAndUsedElsewhere = new Map<FunctionNode, Set<Scope>>();

  /** A hook that reads marks on views, such as "public", or Flask itself, must find them on the stand-ins too. */
  private readonly inspectsViews: boolean;

  constructor(private readonly analysis: Analysis) {
    const { app, machine, requests, jobs, project, files } = analysis;
    this.inspectsViews =
      app.framework === "flask" && [...files].some((path) => /view_functions|provide_automatic_options/.test(project.text(path)));
    for (const { registration } of app.rules) {
      if (registration) this.runs.set(registration.call, (this.runs.get(registration.call) ?? new Set<Registration>()).add(registration));
    }
    this.noteUses([...machine.startup.facts, ...jobs.flatMap(({ facts }) => facts), ...requests.factsOf(straySteps(app))], []);
    const seen = new Set<object>();
    for (const rule of app.rules) {
      const own = rule.view.kind === "class" ? [rule.view] : wrapped(rule.view);
      for (const step of [...rule.steps, ...rule.around])
        if (!seen.has(step) && seen.add(step)) this.noteUses(requests.of(step).facts, step.role === "handler" ? own : []);
    }
    for (const type of machine.classes)
      for (const base of ancestry(type).slice(1)) if (base.kind === "class") this.usedElsewhere.add(base.node);
  }

  private noteUses(facts: Fact[], own: (Closure | Class)[]): void {
    const made = this.madeAndUsedElsewhere;
    for (const { callee } of factsOf(facts, "call")) {
      const { node, scope, home } = callee;
      for (const code of [node, home?.node]) if (code && !own.some((layer) => layer.node === code)) this.usedElsewhere.add(code);
      if (scope.frame && !own.some((layer) => layer.node === node && layer.scope === scope))
        made.set(node, (made.get(node) ?? new Set<Scope>()).add(scope));
    }
  }

  express(rule: Rule): Found | undefined {
    const { registration, view, site } = rule;
    const definition = this.definition(view);
    const runsOnce = registration && this.runs.get(registration.call)!.size === 1;
    const isInline = definition && registration && definition.file === site.file && contains(registration.call, definition.span);
    if (!runsOnce) return isInline ? undefined : definition;
    return definition && definition.file !== site.file ? definition : this.arguments(rule, registration);
  }

  private arguments({ site: { file } }: Rule, registration: Registration): Found {
    const { handlers, call } = registration;
    const { registering } = this.analysis.machine;
    const usesLocal = (argument: Argument): boolean => freeReferences(file, argument).some(({ scope }) => scope);
    // Such a router acts on what a handler resolves to, so it has to see each one.
    const readsResults = registration.isIntercepted || this.analysis.manifest.used.some(({ name }) => name === "express-promise-router");
    // Middleware that the surrounding function made stays there, ahead of the slot.
    const first = handlers.slice(0, -1).findLastIndex((argument) => readsResults || usesLocal(argument) || registering.has(argument)) + 1;
    const args = handlers.slice(first);
    const staysBecause = registering.has(args.at(-1)!) ? "making its handler registers something else" : undefined;
    const span = { start: args[0]!.start, end: args.at(-1)!.end };
    return {
      key: call,
      file,
      slot: { kind: "arguments", registration, args },
      span,
      ancestors: [...ancestorsOf(file, call), call],
      staysBecause,
    };
  }

  /** The module-level expression that makes a handler: preferably the one in which its code is written. */
  private definition(view: Value): Found | undefined {
    const layers = wrapped(view);
    const innermost = layers.at(-1);
    const origins = [view, ...layers].flatMap((layer) => this.analysis.machine.origins.get(layer) ?? []) as Site<Expression>[];
    const origin = origins.find(({ file, node }) => file === innermost?.scope.file && contains(node, innermost.node)) ?? origins[0];
    // What is stored on a handler would be left on its stand-in.
    if (!origin || !innermost || innermost.props.size > 0) return undefined;
    const { file, node } = origin;
    const isWrittenThere = file === innermost.scope.file && contains(node, innermost.node);
    if (isWrittenThere && this.usedElsewhere.has(innermost.node)) return undefined;
    if (layers.some((layer) => this.madeAndUsedElsewhere.get(layer.node)?.has(layer.scope))) return undefined;
    const ancestors = ancestorsOf(file, node);
    const parent = ancestors.at(-1);
    const usesThis = some([node], (inner) => inner.kind === "name" && inner.name === "this");
    const isRepeated = ancestors.some(({ kind }) => kind === "each" || kind === "while" || kind === "class");
    // In TypeScript, anything but a declaration may take its parameters' types from where it stands.
    const isTyped = !isTypeScript(file.path) || parent?.kind === "define" || parent?.kind === "declare" || parent?.kind === "export";
    return usesThis || isRepeated || !isTyped
      ? undefined
      : { key: node, file, slot: { kind: "definition", expression: node }, span: node, ancestors };
  }

  python({ view }: Rule): Found | undefined {
    const target: Closure | Class | undefined = view.kind === "class" ? view : wrapped(view).at(-1);
    if (!target || this.analysis.machine.instantiations.get(target.node) !== 1 || this.usedElsewhere.has(target.node)) return undefined;
    const { file } = target.scope;
    const ancestors = ancestorsOf(file, target.node);
    const statement = ancestors.at(-1);
    if (statement?.kind !== "define" || ancestors.some(({ kind }) => kind === "class")) return undefined;
    const { decorators } = target.node;
    const { registering, marking } = this.analysis.machine;
    const isRenamed = this.analysis.app.framework === "flask" && wrapped(view).slice(0, -1).some(hasOwnName);
    const keptDecorators = isRenamed
      ? decorators.length
      : decorators.findLastIndex((decorator) => registering.has(decorator) || (this.inspectsViews && marking.has(decorator))) + 1;
    const span = { start: decorators[keptDecorators]?.start ?? target.node.start, end: statement.end };
    const scope = target.kind === "class" ? target.scope.parent! : target.scope;
    // A wrapper that is given its function, as wrapt's is, fills in only the call's own arguments.
    const isWired = (view.kind === "class" ? [...view.props.values()] : [view])
      .flatMap(wrapped)
      .some(({ defaults, preset }) => defaults && !preset);
    const staysBecause = isWired
      ? "a container wires it by its module"
      : target.kind === "class"
        ? whyClassStays(this.analysis, target)
        : undefined;
    return {
      key: statement,
      file,
      slot: { kind: "view", statement, keptDecorators, scope },
      span,
      ancestors: ancestors.slice(0, -1),
      staysBecause,
    };
  }
}
