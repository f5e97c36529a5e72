/** Follows every step of every route, and every job, to find what each can reach. */
import { memoized } from "../collections";
import { hookGroupOf, withMembers } from "./evaluate/externals";
import { type Fact, factsOf, siteOf } from "./evaluate/facts";
import { isView } from "./evaluate/guesses";
import type { Machine } from "./evaluate/machine";
import { keptPromises } from "./evaluate/promises";
import { Scope } from "./evaluate/scope";
import type { Trace } from "./evaluate/trace";
import { type Closure, type External, flatten, UNKNOWN, type Value } from "./evaluate/values";
import { layersOf, type Outcome, type Rule, type Step, type WebApp } from "./frameworks/model";
import { withoutNeedlessGuesses } from "./libraries/aws-by-shape";
import { strategiesOf } from "./libraries/middleware";
import { Course, splitByMethod } from "./frameworks/request";
import { type ScheduledJob, ScheduledJobs } from "./libraries/schedules";

export interface Followed extends Outcome {
  /** What it does, and then what packages may run of the app's code. */
  facts: Fact[];
  hooks: Trace[];
}

const CALLS_NO_HOOKS = /^(global|builtins|process|https?|click|request|flask|fastapi|express|atexit|signal)$/;
/** Flask-Login loads the user for every template. */
const RENDERS = /^flask\.(render|stream)_template/;
const ONLY_PREPARES = /^passport\.initialize\(\)$/;
const FEW_RULES = 5;
const MOST = 0.75;
const ORDER = { before: 0, handler: 1, after: 2 };

/** Middleware from one package may serve an object from another, as `expressMiddleware(apolloServer)` does. */
const adaptedBy = ({ invocation }: External): string[] =>
  flatten((invocation?.positional ?? []).flatMap(withMembers)).flatMap((value) =>
    value.kind === "external" && !CALLS_NO_HOOKS.test(value.package) ? [hookGroupOf(value)] : [],
  );

export class Requests {
  private readonly steps = new Map<Step, Followed>();
  private readonly jobs = new Map<ScheduledJob, Fact[]>();
  private readonly hooks = new Map<string, Trace>();

  constructor(
    private readonly machine: Machine,
    private readonly app: WebApp,
  ) {
    splitByMethod(machine, app);
    for (const { view } of app.rules) for (const { node } of layersOf(view)) machine.handlers.add(node);
    const { rulesOf } = machine.store(Course);
    const courses = app.rules.map(({ steps, around, later, onOptions = [] }) => [...steps, ...around, ...later, ...onOptions]);
    for (const steps of [app.unmatched, ...courses])
      for (const step of steps) rulesOf.set(step, (rulesOf.get(step) ?? new Set<object>()).add(steps));
    const runs = [
      ...[...rulesOf.keys()].sort((a, b) => ORDER[a.role] - ORDER[b.role]).map((step) => () => this.follow(step)),
      ...machine.store(ScheduledJobs).all.map((job) => () => this.followJob(job)),
    ];
    const traces = runs.map((run) => run());
    const hooked = [...new Set(traces.flatMap(({ facts }) => this.hooksOf(facts)))];
    this.findUntracked([...traces, ...hooked].flatMap(({ facts }) => facts));

    // One handler may change what those before it do.
    const lastChanges = new Map(
      [...traces, ...hooked].flatMap(({ widened }, index) => [...widened].map((holder) => [holder, index] as const)),
    );
    const guessable = new Set([...machine.untracked].flatMap((type) => [...type.methods.keys()]));
    const isStale = ({ facts, used }: Trace, index: number): boolean =>
      [...lastChanges].some(([holder, last]) => index <= last && (holder instanceof Scope || used.has(holder))) ||
      facts.some((fact) => fact.kind === "unresolved" && guessable.has(fact.name));
    const final = traces.map((trace, index) => (isStale(trace, index) ? runs[index]!() : trace));
    if (lastChanges.size > 0 || guessable.size > 0) this.hooks.clear();
    for (const followed of this.steps.values()) followed.hooks = this.hooksOf(followed.facts);
    for (const { facts } of final) for (const hook of this.hooksOf(facts)) for (const fact of hook.facts) facts.push(fact);
  }

  private findUntracked(facts: Fact[]): void {
    const { machine } = this;
    const reached = new Set(
      factsOf([...facts, ...machine.startup.facts], "call").flatMap(({ callee }) =>
        /^(constructor|__init__)$/.test(callee.node.name ?? "") ? [] : [callee.node],
      ),
    );
    const unresolved = new Set(factsOf(facts, "unresolved").map(({ name }) => name));
    for (const type of machine.classes) {
      const isTracked = [...type.methods.values()].some((method) => method.kind === "function" && reached.has(method.node));
      const isCallable =
        type.bases.every(({ kind }) => kind === "class") &&
        [...type.methods].some(([name, method]) => method.kind === "function" && unresolved.has(name));
      if (!isTracked && isCallable && !isView(type)) machine.untracked.add(type);
    }
  }

  of(step: Step): Followed {
    return this.steps.get(step)!;
  }

  /** Whether every route passes through the step, or nearly, as under `/api`. */
  isEverywhere(step: Step): boolean {
    const { rules, unmatched } = this.app;
    if (step.role !== "before") return false;
    if (unmatched.some(({ value, mount }) => value === step.value && !mount)) return true;
    const served = this.machine.store(Course).rulesOf.get(step)?.size ?? 0;
    return step.mount !== undefined && served > Math.max(FEW_RULES, rules.length * MOST);
  }

  ofJob(job: ScheduledJob): Fact[] {
    return this.jobs.get(job)!;
  }

  /** Whether a request can leave the rule unanswered, and go on to later ones. */
  fallsThrough(rule: Rule): boolean {
    if (this.app.framework !== "express") return false;
    return rule.steps.some((step) => this.of(step).skipsRoute || (step.role === "handler" && this.of(step).passes));
  }

  stepsOf(rule: Rule): Step[] {
    return [...rule.steps, ...rule.around, ...(rule.isConstrained || this.fallsThrough(rule) ? rule.later : [])];
  }

  factsOf(steps: Iterable<Step>): Fact[] {
    const facts: Fact[] = [];
    // Many steps share the same hooks, which are often most of the facts.
    const shared = new Set<Trace>();
    for (const step of new Set(steps)) {
      const { facts: all, hooks } = this.of(step);
      const ownCount = hooks.reduce((count, hook) => count - hook.facts.length, all.length);
      for (let index = 0; index < ownCount; index++) facts.push(all[index]!);
      for (const hook of hooks) shared.add(hook);
    }
    for (const hook of shared) for (const fact of hook.facts) facts.push(fact);
    return facts;
  }

  all(): Fact[] {
    return [...new Set(this.factsOf(this.steps.keys()).concat(...this.jobs.values()))];
  }

  /** A step for a function that no rule was seen to reach. */
  add(value: Closure, facts: Fact[]): Step {
    const step: Step = { role: "after", value, site: siteOf(value), run: () => ({ passes: true }) };
    this.steps.set(step, { passes: true, facts, hooks: [] });
    return step;
  }

  request(run: () => Value): Trace {
    const trace = this.machine.request(run);
    trace.facts = withoutNeedlessGuesses(this.machine, trace.facts).concat(keptPromises(this.machine, trace.facts));
    return trace;
  }

  private follow(step: Step): Trace {
    let outcome: Outcome = { passes: true };
    const course = this.machine.store(Course);
    course.step = step;
    const trace = this.request(() => ((outcome = step.run(this.machine)), UNKNOWN));
    course.step = undefined;
    this.steps.set(step, { ...outcome, facts: trace.facts, hooks: [] });
    return trace;
  }

  private followJob(job: ScheduledJob): Trace {
    const trace = this.request(() => this.machine.call(job.callback, job.positional, job.site, { named: job.named }));
    this.jobs.set(job, trace.facts);
    return trace;
  }

  /** Code that uses a package may run what start-up registered with it: a passport strategy, a user loader, a model hook. */
  private hooksOf(facts: Fact[]): Trace[] {
    const packages = new Set(this.packagesIn(facts));
    for (const name of packages) for (const next of this.packagesIn(this.followHooks(name).facts)) packages.add(next);
    return [...packages].map((name) => this.followHooks(name));
  }

  private readonly packagesIn = memoized((facts: Fact[]): Set<string> => {
    const packages = new Set<string>();
    for (const { callee } of factsOf(facts, "external")) {
      if (RENDERS.test(callee.path)) packages.add("flask_login");
      else if (!CALLS_NO_HOOKS.test(callee.package) && !ONLY_PREPARES.test(callee.path))
        for (const name of [hookGroupOf(callee), ...strategiesOf(this.machine, callee), ...adaptedBy(callee)]) packages.add(name);
    }
    return packages;
  });

  private followHooks(name: string): Trace {
    const { machine } = this;
    if (!this.hooks.has(name)) {
      const reachedElsewhere = new Set(machine.handlers);
      for (const { closure, result } of machine.hooks) if (machine.invoked.has(result)) reachedElsewhere.add(closure.node);
      for (const { loop } of machine.store(ScheduledJobs).all) if (loop) reachedElsewhere.add(loop.worker.node);
      const waiting = machine.hooks.flatMap((hook) =>
        hook.package === name && !reachedElsewhere.has(hook.closure.node) ? [hook.closure] : [],
      );
      const run = (): typeof UNKNOWN => (
        waiting.forEach((closure) => machine.maybe(() => machine.call(closure, [], closure.site!, { isOpen: true }))),
        UNKNOWN
      );
      this.hooks.set(name, this.request(run));
    }
    return this.hooks.get(name)!;
  }
}
