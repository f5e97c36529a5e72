/**
 * The evaluator can lose a function in a container, a registry or a package that it does not know. A lost AWS call would be
 * refused on Lambda, so each function that the app uses and no request was seen to reach is run by itself. What it does
 * goes to the routes that name it, or to all of them.
 */
import { groupBy, memoized } from "../../collections";
import { instanceOf } from "../evaluate/classes";
import { closuresIn } from "../evaluate/externals";
import { type Fact, factsOf, siteOf } from "../evaluate/facts";
import type { Machine } from "../evaluate/machine";
import { bindTo } from "../evaluate/members";
import { ancestry, type Closure, externalBases, type Site, union, type Value } from "../evaluate/values";
import { layersOf, type Step, type WebApp, straySteps } from "../frameworks/model";
import { type FunctionNode, type SourceFile, type Span, textOf } from "../languages/syntax";
import { SETUP_ACTION } from "../libraries/aws-actions";
import { guessesAmong } from "../libraries/aws-by-shape";
import { ScheduledJobs } from "../libraries/schedules";
import type { Requests } from "../requests";
import { wrappingDecorators } from "./decorators";
import { type Mention, type Names, namesIn } from "./mentions";

/** Lists, dicts and strings have these too. */
const BUILT_IN_METHOD =
  /^(get|set|add|has|pop|push|map|filter|find|sort|join|split|keys|values|items|entries|update|delete|remove|append|extend|insert|copy|clear|count|index|replace|format|match|test|search|next|close|write|read)$/;
/** These packages never hand the app's own objects back. */
const HOLDS_ONLY_DATA = /aws|boto|^(request|response|global|builtins|express|flask|fastapi|os|re|json|logging)$/;
/** Except for what the app has stored on their objects. */
const STORED_BY_APP = /^(flask\.(Flask|Blueprint)\(\)|fastapi\.FastAPI\(\)|g|request\.(state|scope))\.(?!logger\b)\w+\./;
const CHANGES_NOTHING = /^(static|class|abstract)method$|property$|cache|contextmanager|^wraps|^override/;
/** These run outside any request. */
const RUNS_ELSEWHERE = /\b(command|group|cli|(shared_)?task|fixture|shell_context_processor)\b|shutdown/;
const CALLS_ITS_SUBCLASSES = /^(werkzeug|starlette|fastapi|flask\w*|threading|stream|passport.*|marshmallow|wtforms|json|logging)$/;
const SEARCHED_OBJECT = /(?<=\b(?:getattr|getmembers|vars|dir)\(\s*(?:\w+\.)*)\w+(?![\w.])|\w+(?=\.__dict__)/g;
const TEMPLATE = /\.(html?|j2|jinja2?|ejs|pug|hbs|njk)$/;

const callsAws = (facts: Fact[]): boolean => factsOf(facts, "aws").some(({ action }) => !SETUP_ACTION.test(action));

function enteredIn(facts: Fact[]): Set<FunctionNode> {
  const entered = new Set<FunctionNode>();
  for (const fact of facts) if (fact.kind === "call") entered.add(fact.callee.node);
  return entered;
}

/** What a function does when it is run by itself. Each route asks again. */
const summaryOf = memoized((facts: Fact[]) => ({ entered: [...enteredIn(facts)], callsAws: callsAws(facts) }));

/** The files whose functions may be called with no mention. A Python module has to be found or searched by name for that. */
function searchable(files: SourceFile[], facts: Fact[]): SourceFile[] {
  const imports = factsOf(facts, "dynamic-import").map(({ paths }) => paths);
  const searched = new Set(files.flatMap(({ language, text }) => (language === "python" && text.match(SEARCHED_OBJECT)) || []));
  const isFound = (path: string): boolean => imports.some((paths) => paths.length === 0 || paths.includes(path));
  return files.filter(
    ({ language, path }) => language !== "python" || isFound(path) || path.split(/\/|\.py$/).some((name) => searched.has(name)),
  );
}

export interface Unfollowed {
  /** Where the lost functions are. */
  sites: Site[];
  /** What else a request or a job that did these things may reach. */
  stepsAfter(facts: Fact[]): Step[];
}

export function findUnfollowed(machine: Machine, requests: Requests): Unfollowed | undefined {
  if (!machine.usesAws) return undefined;
  const followed = requests.all();
  const rest = new Rest(machine, requests, followed);
  const sites = [...rest.lost().map(siteOf), ...guessesAmong(machine, followed).map(({ site }) => site)];
  if (sites.length === 0) return undefined;
  const steps = new Map<Closure, Step>();
  const stepOf = (closure: Closure): Step =>
    steps.get(closure) ?? steps.set(closure, requests.add(closure, rest.factsOf(closure))).get(closure)!;
  return { sites, stepsAfter: (facts) => rest.reachedBy(facts).map(stepOf) };
}

/** Adds what lost functions do to the rules and jobs. */
export function followTheRest(machine: Machine, app: WebApp, requests: Requests): Site[] {
  const { sites = [], stepsAfter } = findUnfollowed(machine, requests) ?? {};
  if (!stepsAfter) return sites;
  for (const rule of app.rules) rule.around = [...rule.around, ...stepsAfter(requests.factsOf(requests.stepsOf(rule)))];
  app.unmatched = [...app.unmatched, ...stepsAfter(requests.factsOf(straySteps(app)))];
  for (const facts of machine.store(ScheduledJobs).all.map((job) => requests.ofJob(job)))
    facts.push(...requests.factsOf(stepsAfter(facts)));
  return sites;
}

class Rest {
  private readonly names: Names;
  private readonly entered: Set<FunctionNode>;
  private readonly inRequests: Set<FunctionNode>;
  private readonly runs = new Map<Closure, Fact[]>();
  /** The calls that are known to reach a function of the app, or a package's own. */
  private readonly settled = new Set<Span>();
  private readonly wrapping: Set<Span>;
  private readonly escaping: Closure[];
  /** For each function, the names in it, each with the functions that it may mean. */
  private readonly usesByFunction: Map<FunctionNode | undefined, (Mention & { closures: Closure[] })[]>;

  constructor(
    private readonly machine: Machine,
    private readonly requests: Requests,
    facts: Fact[],
  ) {
    this.inRequests = enteredIn(facts);
    this.entered = new Set([...enteredIn(machine.startup.facts), ...this.inRequests]);
    this.settle([...machine.startup.facts, ...facts]);
    // A function that is a field's value only exists once its class has an instance.
    for (const type of [...machine.classes])
      if (type.node.members.some(({ value }) => value?.kind === "function" && !machine.closures.has(value)))
        requests.request(() => instanceOf(machine, type));
    const closures = [...machine.closures.values()];
    const files = [...machine.modules.loaded.values()].map(({ scope }) => scope.file);
    this.names = namesIn(files);
    this.wrapping = wrappingDecorators(machine);
    const known = closures.filter(({ node }) => this.names.definitions.has(node));
    const usedFiles = new Set(known.flatMap(({ node, scope }) => (this.entered.has(node) ? [scope.file] : [])));
    const lostFiles = new Set(searchable(files, [...machine.startup.facts, ...facts]).filter((file) => !usedFiles.has(file)));
    this.escaping = known.filter(
      (closure) =>
        !this.entered.has(closure.node) && !this.runsElsewhere(closure) && (this.escapes(closure) || lostFiles.has(closure.scope.file)),
    );
    const namesakes = groupBy(known, ({ node }) => this.names.definitions.get(node)!.name ?? node);
    const uses = [...namesakes.values()].flatMap((closures) => this.mentionsOf(closures[0]!).map((mention) => ({ ...mention, closures })));
    this.usesByFunction = groupBy(uses, ({ within }) => within);
  }

  /** The functions that are used, were not reached, and call AWS. */
  lost(): Closure[] {
    return this.search(this.inRequests, ({ call, closure }) => !this.entered.has(closure.node) && !(call && this.isBuiltIn(closure)));
  }

  /** Once something is lost, any call on an unknown object may be one of the app's methods, whoever else reaches that. */
  reachedBy(facts: Fact[]): Closure[] {
    return this.search(enteredIn(facts), ({ call, closure }) => call?.callee.kind === "member" || !this.entered.has(closure.node));
  }

  factsOf(closure: Closure): Fact[] {
    if (!this.runs.has(closure)) {
      const { machine } = this;
      const call = (value: Value): Value => machine.call(value, [], siteOf(closure), { isOpen: true });
      // What it returns may be the function that does the work.
      const { facts } = this.requests.request(() => union(closuresIn([call(this.bound(closure))], 1).map(call)));
      this.settle(facts);
      // Run out of its place, it says nothing sure about state or about work that could be queued.
      this.runs.set(
        closure,
        facts.flatMap((fact) => (/^(aws|setting|call)$/.test(fact.kind) ? [{ ...fact, detached: undefined }] : [])),
      );
    }
    return this.runs.get(closure)!;
  }

  private search(from: Set<FunctionNode>, mayBeUsed: (use: Mention & { closure: Closure }) => boolean): Closure[] {
    const found = new Set(this.escaping);
    const functions = new Set([...from, ...this.escaping.flatMap((closure) => summaryOf(this.factsOf(closure)).entered)]);
    for (const node of functions) {
      for (const { call, closures } of this.usesByFunction.get(node) ?? []) {
        for (const closure of call && this.settled.has(call) ? [] : closures) {
          if (found.has(closure) || !mayBeUsed({ call, closure })) continue;
          found.add(closure);
          for (const next of summaryOf(this.factsOf(closure)).entered) functions.add(next);
        }
      }
    }
    return [...found].filter((closure) => summaryOf(this.factsOf(closure)).callsAws);
  }

  private settle(facts: Fact[]): void {
    for (const fact of facts)
      if (
        fact.kind === "call" ||
        (fact.kind === "external" && HOLDS_ONLY_DATA.test(fact.callee.package) && !STORED_BY_APP.test(fact.callee.path))
      )
        this.settled.add(fact.site.node);
  }

  /** A function without a name is used by the one that it is written in. */
  private mentionsOf({ node }: Closure): Mention[] {
    const { name, parent } = this.names.definitions.get(node)!;
    return name === undefined ? [{ within: parent }] : (this.names.mentions.get(name) ?? []);
  }

  private isBuiltIn({ node }: Closure): boolean {
    return BUILT_IN_METHOD.test(this.names.definitions.get(node)!.name ?? "");
  }

  private runsElsewhere({ node, scope }: Closure): boolean {
    return node.decorators.some((decorator) => RUNS_ELSEWHERE.test(textOf(scope.file, decorator)));
  }

  /** Start-up handed it to something, or a package or the language may call it, so any request may. */
  private escapes(closure: Closure): boolean {
    if (this.wrapping.has(closure.node)) return false;
    const { project, classes } = this.machine;
    const { name = "", owner, file } = this.names.definitions.get(closure.node)!;
    const decorators = [...closure.node.decorators, ...(owner?.members.find(({ value }) => value === closure.node)?.decorators ?? [])];
    const isAtStartup = (within: FunctionNode | undefined): boolean =>
      !within || (this.entered.has(within) && !this.inRequests.has(within));
    const isProperty = closure.node.isGetter || decorators.some(({ value }) => textOf(file, value).endsWith("property"));
    return (
      /^__\w+__$|^\[Symbol/.test(name) ||
      decorators.some((decorator) => !this.wrapping.has(decorator) && !CHANGES_NOTHING.test(textOf(file, decorator.value))) ||
      this.mentionsOf(closure).some(({ within, call }) => !call && isAtStartup(within)) ||
      (owner !== undefined &&
        externalBases(classes.find(({ node }) => node === owner)).some((base) => CALLS_ITS_SUBCLASSES.test(base.package))) ||
      (isProperty && project.files.some((path) => TEMPLATE.test(path) && project.text(path).includes(`.${name}`)))
    );
  }

  /** A function runs inside its decorators. A method runs on each of its class's instances, and those of its subclasses. */
  private bound(closure: Closure): Value {
    const { machine } = this;
    const { owner } = this.names.definitions.get(closure.node)!;
    const home = machine.classes.find(({ node }) => node === owner);
    const decorated = closure.node.name === undefined ? undefined : closure.scope.lookup(closure.node.name);
    if (!home) return layersOf(decorated).includes(closure) ? decorated! : closure;
    const method = [...home.methods.values(), ...home.props.values()].find(
      (value) => value.kind === "function" && value.node === closure.node,
    );
    const family = machine.classes.filter((type) => ancestry(type).includes(home));
    const leaves = family.filter((type) => machine.instances.has(type) || !family.some(({ bases }) => bases.includes(type)));
    const isStatic = owner!.members.some(({ value, isStatic: own }) => value === closure.node && own);
    const made = factsOf(machine.startup.facts, "make");
    const selves = leaves.flatMap((type) => {
      const own = made.flatMap(({ maker, result }) => (maker === type ? [result] : []));
      return isStatic ? [type] : own.length > 0 ? own : [instanceOf(machine, type)];
    });
    return union(selves.map((self) => bindTo(method ?? closure, self)));
  }
}
