/**
 * A composition root builds every controller and service. Each class or factory that it imports is a part: a function
 * loads it only when one of its handlers can reach what the part makes, and gets an inert stand-in otherwise.
 */
import { memoized } from "../collections";
import type { Analysis } from "../analysis/analysis";
import { type CallChain, type Fact, type FactOf, factsOf } from "../analysis/evaluate/facts";
import { Module } from "../analysis/evaluate/modules";
import { allArguments, modelOf, optionsOf, type Value } from "../analysis/evaluate/values";
import { Router, Routers } from "../analysis/frameworks/express-router";
import { moduleUses } from "../analysis/languages/imports";
import { freeReferences, referencesOf } from "../analysis/languages/references";
import { contains, type SourceFile, type Span, type Statement, stringOf, textOf } from "../analysis/languages/syntax";
import { some } from "../analysis/languages/walk";
import { lateImports } from "../analysis/project/late-imports";
import type { Effects } from "./effects";
import type { Endpoint } from "./endpoints";
import { requireOf, type Unit, unitsOf } from "./units";

export interface Part {
  /** As the importing file calls it. */
  name: string;
  file: SourceFile;
  unit: Unit;
  /** The module that exports it, and the export: "default", a name, or "*" for a whole CommonJS module. */
  path: string;
  imported: string;
  makes: FactOf<"make">[];
}

/** A handler imports its parts by their names, beside these. */
const NAMED_IN_HANDLERS = /^(handler|identify|lambda|lambdaRuntime)$/;

const isWithin = (chain: CallChain | undefined, calls: Set<Span>): boolean =>
  chain !== undefined && (calls.has(chain.site.node) || isWithin(chain.outer, calls));

const actsOf = memoized(({ machine }: Analysis) => machine.startup.facts.filter(({ kind }) => /^(effect|mutation|aws)$/.test(kind)));

export class Parts {
  readonly all: Part[];
  private readonly possible: Part[];
  /** Several factories may hand out one object. */
  private readonly byResult = new Map<Value, Part[]>();

  constructor(
    private readonly analysis: Analysis,
    effects: Effects,
    endpoints: Endpoint[],
  ) {
    const { machine, app } = analysis;
    const candidates = app.framework === "express" ? this.candidates(effects, endpoints) : [];
    this.possible = candidates;
    for (const part of candidates)
      for (const { result } of part.makes) this.byResult.set(result, [...(this.byResult.get(result) ?? []), part]);
    const calls = new Set(candidates.flatMap(({ makes }) => makes.map(({ site }) => site.node)));
    const outside = machine.startup.facts.filter(({ within }) => !isWithin(within, calls));
    const mounts = machine
      .store(Routers)
      .all.flatMap(({ layers }) => layers.flatMap((layer) => (layer.kind === "use" ? [layer.site] : [])));

    // What start-up itself depends on has to be real in every function.
    const used = outside.flatMap((fact): Value[] => {
      if (fact.kind === "external")
        return allArguments(fact.invocation).filter((value) => value.kind !== "function" && modelOf(value, Router).length === 0);
      if (fact.kind === "call") return fact.call && !calls.has(fact.call) && this.isMadeByPart(fact, calls) ? [fact.callee] : [];
      if (fact.kind !== "read" || !this.byResult.has(fact.object)) return [];
      const isHandle = optionsOf(fact.result).every((option) => option.kind === "function" || modelOf(option, Router).length > 0);
      return isHandle || mounts.some(({ file, node }) => file === fact.site.file && contains(node, fact.site.node)) ? [] : [fact.object];
    });
    const stored = machine.store(Routers).all.flatMap((router) => [router.value.get!("locals", router.site)!, ...router.settings.values()]);
    const hooked = machine.hooks.filter(({ result }) => !machine.invoked.has(result)).map(({ closure }) => closure);
    const essential = this.neededBy([...used, ...stored, ...hooked], []);
    const repeated = candidates.filter((part) => candidates.some((other) => other.name === part.name && other.path !== part.path));
    for (const part of this.withDependencies(new Set(repeated))) essential.add(part);
    this.all = candidates.filter((part) => !essential.has(part));
  }

  private isMadeByPart({ callee }: FactOf<"call">, calls: Set<Span>): boolean {
    return (
      (callee.self !== undefined && this.byResult.has(callee.self)) ||
      this.possible.some(({ makes }) =>
        makes.some(
          ({ maker, site }) => calls.has(site.node) && maker.scope.file === callee.scope.file && contains(maker.node, callee.node),
        ),
      )
    );
  }

  private candidates(effects: Effects, endpoints: Endpoint[]): Part[] {
    const { machine, project, entry } = this.analysis;
    const isMoved = ({ site }: Fact): boolean =>
      endpoints.some(({ file, span, staysBecause }) => file === site.file && !staysBecause && contains(span, site.node));
    const byCallee = new Map<SourceFile, Map<string, FactOf<"make">[]>>();
    for (const fact of factsOf(machine.startup.facts, "make")) {
      const callee = fact.invocation.call?.callee;
      if (callee?.kind !== "name" || fact.maker.scope.file === fact.site.file || fact.result.kind !== "dict") continue;
      // A helper that hands back what it was given makes nothing.
      if (allArguments(fact.invocation).includes(fact.result)) continue;
      const names = byCallee.get(fact.site.file) ?? byCallee.set(fact.site.file, new Map()).get(fact.site.file)!;
      names.set(callee.name, [...(names.get(callee.name) ?? []), fact]);
    }

    const found = [...byCallee].flatMap(([file, names]) =>
      unitsOf(file, new Set()).flatMap((unit) =>
        unit.role !== "import"
          ? []
          : unit.names.flatMap((name): Part[] => {
              const makes = names.get(name) ?? [];
              const uses = referencesOf(file).filter((use) => use.name === name && !use.scope && !use.isType);
              const source = sourceOf(unit, name);
              const path = source && project.node.resolve(file.path, source.specifier);
              if (
                !path ||
                NAMED_IN_HANDLERS.test(name) ||
                makes.length === 0 ||
                makes.some(isMoved) ||
                uses.length !== new Set(makes.map(({ site }) => site.node)).size
              )
                return [];
              const loads = project.closure([path]);
              if (
                loads.has(file.path) ||
                loads.has(entry.file) ||
                effects.isActive(path) ||
                // A function loads its parts before the app.
                this.needsItsTurn(loads, effects) ||
                (effects.followsSetUp(file, unit.statement) &&
                  (unit.statement.kind !== "import" || lateImports(project, file).includes(unit.statement))) ||
                !makes.every((make) => this.isSelfContained(make))
              )
                return [];
              return [{ name, file, unit, path, imported: source.imported, makes }];
            }),
      ),
    );
    // A module-level instance in a file of routes moves with its handlers instead.
    const holdsEndpoints = (part: Part): boolean =>
      endpoints.some(({ file }) => file === part.file) && part.makes.every(({ caller }) => !caller);
    const parts = found.filter((part) => !holdsEndpoints(part));
    // A function loads its parts before it can give any out, so none may ask for another.
    const roots = new Set(parts.map(({ file }) => file.path));
    return parts.filter(({ path }) => ![...project.closure([path])].some((loaded) => roots.has(loaded)));
  }

  /** One of these modules may read what other code has set up for it, or is the way into a cycle. */
  private needsItsTurn(loads: Set<string>, effects: Effects): boolean {
    const { project, entry, machine } = this.analysis;
    // A handler repeats the packages that the entry imports for their effects.
    const isMissed = ({ origin }: Fact): boolean =>
      !loads.has(origin!.file.path) && !(origin!.file.path === entry.file && (origin!.node as Statement).kind === "import");
    return [...loads].some(
      (path) =>
        effects.cycleEntries.has(path) ||
        (machine.modules.loaded.has(path) && effects.preparationsFor(path).some(isMissed) && readsAsItLoads(project.source(path))),
    );
  }

  /** It makes an object with behaviour, and does nothing else than fill a router of its own. */
  private isSelfContained({ site, result, maker }: FactOf<"make">): boolean {
    const calls = new Set([site.node]);
    const isOwn = (value: Value): boolean => value.kind === "function" && value.scope.file === maker.scope.file;
    const hasBehaviour = result.kind === "dict" && (result.class !== undefined || [...result.props.values()].some(isOwn));
    const isOwnRouter = (router: object | undefined): boolean =>
      router instanceof Router && !router.isApp && isWithin(router.within, calls);
    const reachesOut = (fact: Fact): boolean => isWithin(fact.within, calls) && !(fact.kind === "effect" && isOwnRouter(fact.router));
    return hasBehaviour && !actsOf(this.analysis).some(reachesOut);
  }

  /** The parts behind some handlers: whatever they hold, can name, or were seen to call. */
  neededBy(values: Value[], facts: Fact[], routers: object[] = []): Set<Part> {
    if (this.byResult.size === 0) return new Set();
    const called = factsOf(facts, "call").map(({ callee }) => callee);
    const seen = reachableFrom(this.analysis, [...values, ...called.flatMap(({ self }) => self ?? [])]);
    const code = [...new Set([...seen, ...called])].flatMap((value) => (value.kind === "function" ? [value] : []));
    const found = [...this.byResult].filter(
      ([result, parts]) =>
        seen.has(result) ||
        (result.kind === "dict" &&
          [...result.props.values()].some((value) => modelOf(value, Router).some((router) => routers.includes(router)))) ||
        parts.some(({ makes }) =>
          makes.some(({ maker }) => code.some(({ scope, node }) => scope.file === maker.scope.file && contains(maker.node, node))),
        ),
    );
    return this.withDependencies(new Set(found.flatMap(([, parts]) => parts)));
  }

  private withDependencies(parts: Set<Part>): Set<Part> {
    for (const part of parts) {
      for (const value of reachableFrom(
        this.analysis,
        part.makes.flatMap(({ invocation }) => allArguments(invocation)),
      ))
        for (const other of this.byResult.get(value) ?? []) parts.add(other);
    }
    return parts;
  }
}

/** Whether a module does more than import, define and export. */
const readsAsItLoads = (file: SourceFile): boolean =>
  some(
    file.body.filter((statement) => !requireOf(statement)),
    (node) => /^(member|index|call)$/.test(node.kind) && !/^(module\.)?exports(\.\w+)?$/.test(textOf(file, node)),
    { intoFunctions: false },
  );

function sourceOf({ statement }: Unit, name: string): { specifier: string; imported: string } | undefined {
  if (statement.kind === "import") {
    const { imported } = statement.bindings.find(({ local }) => local === name)!;
    return imported === "*" ? undefined : { specifier: statement.source, imported };
  }
  const { target, value } = statement.kind === "declare" ? statement.declarators[0]! : { target: undefined, value: undefined };
  if (value?.kind !== "call") return undefined;
  const key =
    target?.kind === "objectPattern"
      ? stringOf(target.entries.find((entry) => entry.target.kind === "name" && entry.target.name === name)?.key)
      : "*";
  return key === undefined ? undefined : { specifier: stringOf(requireOf(statement))!, imported: key };
}

function reachableFrom({ machine, project }: Analysis, roots: Value[]): Set<Value> {
  const seen = new Set(roots);
  const add = (value: Value | undefined): void => void (value && seen.add(value));
  for (const value of seen) {
    if (value.kind === "union") value.options.forEach(add);
    else if (value.kind === "list") value.items.forEach(add);
    else if (value.kind === "dict") [...value.props.values(), ...value.others, value.class].forEach(add);
    else if (value.kind === "class") [...value.props.values(), ...value.methods.values(), ...value.bases].forEach(add);
    else if (value.kind === "external") [...allArguments(value.invocation), value.parent].forEach(add);
    else if (value.kind === "native" && value.model instanceof Module) for (const read of value.model.exports.values()) add(read());
    else if (value.kind === "function") {
      [value.self, ...(value.bound ?? [])].forEach(add);
      const { file } = value.scope;
      for (const use of moduleUses(file))
        if (contains(value.node, use)) add(machine.modules.loaded.get(project.node.resolve(file.path, use.source) ?? "")?.value);
      for (const { name, members, isType } of freeReferences(value.scope.file, value.node)) {
        let held = isType || name === "module" ? undefined : value.scope.lookup(name);
        // `container.orders.list` reaches the orders and nothing else in the container.
        for (const member of members) {
          const inner: Value | undefined = held?.kind === "dict" && !held.class ? held.props.get(member) : undefined;
          if (inner?.kind !== "dict" && inner?.kind !== "constant" && inner?.kind !== "setting") break;
          held = inner;
        }
        add(held);
      }
    }
  }
  return seen;
}
