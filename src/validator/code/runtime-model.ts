/** The runtime that ships in generated projects, as the evaluator sees it: every slot holds the code that it stands for. */
import { functionAt } from "../../analysis/libraries/python-schedules";
import { posix } from "node:path";
import { identity } from "../../analysis/evaluate/calls";
import { evaluate } from "../../analysis/evaluate/expressions";
import { callUnknown } from "../../analysis/evaluate/externals";
import { type Fact, factsOf } from "../../analysis/evaluate/facts";
import { itemsOf } from "../../analysis/evaluate/collections";
import type { Machine } from "../../analysis/evaluate/machine";
import { getMember } from "../../analysis/evaluate/members";
import { APP_ROOT, Module } from "../../analysis/evaluate/modules";
import { Scope } from "../../analysis/evaluate/scope";
import type { Invocation, Native, Site, Value } from "../../analysis/evaluate/values";
import { argument, constant, entry, flatten, knownString, nativeFunction, UNDEFINED, UNKNOWN, union } from "../../analysis/evaluate/values";
import type { Rule } from "../../analysis/frameworks/model";
import { parse } from "../../analysis/languages/parse";
import { SIGN_IN_MARKS } from "../../cognito/tokens";
import { WorkModel } from "../../messaging/work-model";
import { stateMembers } from "../../state/state-model";

export const isRuntimeEntry = (path: string): boolean => /(^|\/)(lambda-runtime\/index\.js|lambda_runtime\/__init__\.py)$/.test(path);
export const isRuntimeFile = (path: string): boolean => /(^|\/)lambda[-_]runtime\//.test(path);

const PACKAGE = "lambda-runtime";

/** What a handler file asks the runtime for. */
export class Served {
  constructor(
    readonly kind: "http" | "job" | "setup" | "proxy" | "triggers",
    readonly site: Site,
    private readonly option: (name: string) => Value | undefined,
  ) {}

  get app(): Value | undefined {
    return this.option("app");
  }

  get job(): string | undefined {
    return knownString(this.option("job") ?? this.option("work"));
  }

  get forwards(): boolean {
    const value = this.option("forwards");
    return value?.kind === "constant" && value.value === true;
  }

  /** The functions that it passes their own requests to, when it is not the catch-all. */
  get forwardsTo(): string[] {
    return flatten([this.option("forwards") ?? UNKNOWN]).flatMap((name) => knownString(name) ?? []);
  }

  /** Undefined stands for all of them. */
  get endpoints(): string[] | undefined {
    const value = this.option("endpoints");
    if (!value) return [];
    if (value.kind === "dict") return [...value.props.keys()];
    return value.kind === "list" ? value.items.flatMap((item) => knownString(item) ?? []) : undefined;
  }
}

export class RuntimeModel {
  readonly jobs = new Map<string, Pick<Invocation, "positional" | "named" | "site"> & { callback: Value }>();
  /** In Python, the slots whose code is in a module of its own. */
  readonly moved = new Set<string>();
  /** Where the app asks for the path of one of its files. */
  readonly locatesFiles: Site[] = [];
  private readonly work: WorkModel;
  private readonly loaders = new Map<string, Value>();
  private readonly modules = new Map<string, Value>();
  private readonly parts = new Map<string, Value>();
  private readonly classes = new Map<Value, string>();
  private readonly pending: (() => void)[] = [];
  private readonly isPython: boolean;
  /** The folder of the app's shared code. */
  readonly shared: string;

  constructor(
    private readonly machine: Machine,
    readonly entryFile: string,
  ) {
    this.isPython = entryFile.endsWith(".py");
    this.shared = posix.dirname(posix.dirname(entryFile));
    const module = new Module(new Scope(machine.project.source(entryFile), { atStartup: true }));
    this.work = new WorkModel(machine);
    const members = this.members();
    // Both runtimes have the same members, in their own language's letter case.
    const get = (name: string): Value =>
      name === "default"
        ? module.namespace
        : (members[name.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase())] ??
          nativeFunction((call) => callUnknown(machine, call)));
    module.namespace = { kind: "native", get };
    machine.modules.loaded.set(entryFile, module);
  }

  /** Starts the app, as the runtime does once the handler file has loaded. */
  start({ app, site }: Served): void {
    const { machine } = this;
    const [module = "", expression = ""] = knownString(app)?.split(":") ?? [];
    if (this.isPython) {
      const value = getMember(machine, machine.modules.python(module, site), expression.replace("()", ""), site);
      if (expression.endsWith("()")) machine.call(value, [], site);
    } else machine.call(app ?? UNKNOWN, [], site);
    for (const prepare of this.pending.splice(0)) prepare();
  }

  /** The slots that a rule's requests pass through. */
  endpointsOf(rule: Rule, facts: Fact[]): string[] {
    const marks = factsOf(facts, "external").flatMap(({ callee }) => (callee.package === PACKAGE ? [callee.path] : []));
    return [...new Set([...marks, this.classes.get(rule.view) ?? []].flat())];
  }

  private members(): Record<string, Native> {
    const { machine } = this;
    const nameIn = ({ positional }: Invocation): string => knownString(positional[0]) ?? "";
    const always = (value: Value): Native => nativeFunction(() => value);
    const serve = (kind: Served["kind"]): Native => nativeFunction((call) => this.serve(kind, call));
    const locate = nativeFunction((call) => (this.locatesFiles.push(call.site), constant(posix.join(APP_ROOT, this.shared, nameIn(call)))));
    const schedule = (call: Invocation, callback: Value, from: number): void => {
      const named = argument(call, from + 1, "kwargs");
      const names = flatten([call.positional[0]]).map(knownString);
      this.jobs.set(names.find((name) => !this.jobs.has(name ?? "")) ?? names[0] ?? "", {
        callback: functionAt(machine, callback, call.site),
        site: call.site,
        positional: this.isPython
          ? itemsOf(machine, argument(call, from, "args") ?? machine.list([]), "python").items
          : call.positional.slice(from),
        named: this.isPython && named?.kind === "dict" ? named.props : new Map(),
      });
    };
    const serveWork = nativeFunction((call) => {
      const served = this.serve("job", call);
      const option = (name: string): Value | undefined => call.named.get(name) ?? entry(call.positional[0], name);
      const name = knownString(option("work")) ?? "";
      const callback = this.work.consumer(name, call.site);
      this.pending.push(() => this.work.load(name, option("load"), call.site));
      this.jobs.set(name, { callback, site: call.site, positional: [], named: new Map() });
      return served;
    });
    return {
      serve: serve("http"),
      serveJob: serve("job"),
      serveQueue: serveWork,
      serveCalls: serveWork,
      ...this.work.members(),
      ...stateMembers(machine),
      serveSetup: serve("setup"),
      serveProxy: serve("proxy"),
      serveTriggers: serve("triggers"),
      ...Object.fromEntries(SIGN_IN_MARKS.map((name) => [name, identity])),
      endpoint: nativeFunction((call) => (this.isPython ? this.view(nameIn(call), call) : this.handlers(nameIn(call), call))),
      gate: nativeFunction((call) =>
        this.isPython
          ? nativeFunction(({ positional: [view = UNKNOWN] }) => this.marked(nameIn(call), view))
          : this.middleware(nameIn(call), call.site, ({ positional: [, , next = UNKNOWN], site }) => machine.call(next, [], site)),
      ),
      route: nativeFunction(({ positional }) => machine.list(positional.slice(1))),
      part: nativeFunction((call) => this.parts.get(nameIn(call)) ?? UNKNOWN),
      scheduled: nativeFunction(
        (call) => (schedule(call, call.positional[1] ?? UNKNOWN, 2), (this.isPython && call.positional[1]) || UNKNOWN),
      ),
      scheduledJob: nativeFunction((call) =>
        nativeFunction(({ positional: [job = UNKNOWN] }) => {
          const isStarted = call.named.has("starts");
          if (!isStarted || knownString(call.positional[0])) schedule(call, job, 1);
          const start = ({ positional, named }: Invocation): Value => {
            schedule({ ...call, positional: [call.positional[0]!, machine.list(positional), machine.dict(named, true)] }, job, 1);
            return UNKNOWN;
          };
          return isStarted ? { ...nativeFunction(start), isMethod: true } : job;
        }),
      ),
      setting: nativeFunction(({ positional, site }) => machine.call(machine.package("os", "os.getenv"), positional, site)),
      drained: nativeFunction(({ positional }) => positional[0] ?? UNKNOWN),
      fromStack: nativeFunction(({ positional: [client = UNKNOWN] }) => this.fromStack(client)),
      envFile: nativeFunction(({ positional }) => positional[0] ?? UNKNOWN),
      awsOptions: nativeFunction(({ positional, named }) => positional[0] ?? machine.dict(named, true)),
      loadModule: nativeFunction((call) => this.loadModule(call)),
      perRequest: identity,
      background: identity,
      later: identity,
      appPath: locate,
      appUrl: locate,
      packagePath: identity,
      skipsSetup: always(constant(true)),
      onLambda: always(constant(true)),
      isMain: always(constant(true)),
    };
  }

  /** Its calls give what the client's would, and reach nothing. */
  private fromStack(client: Value): Native {
    const { machine } = this;
    const quietly = (name: string, { positional, site, named }: Invocation): Value =>
      machine.request(() => machine.call(getMember(machine, client, name, site), positional, site, { named })).result;
    return { kind: "native", get: (name) => nativeFunction((call) => quietly(name, call)) };
  }

  /** The module that is named, or any of those listed when the name is not known. */
  private loadModule({ positional: [name, folder, modules], site }: Invocation): Value {
    const listed = modules?.kind === "dict" ? [...modules.props] : [];
    const shared = posix.join(APP_ROOT, this.shared);
    const stemOf = (...path: string[]): string => posix.resolve(shared, ...path).replace(/(\/index)?(\.[cm]?[jt]s)?$/, "");
    const wanted = stemOf(knownString(folder) ?? "", knownString(name)?.replace(/^file:\/\//, "") ?? "*");
    const named = listed.filter(([file]) => stemOf(file) === wanted);
    return union((named.length > 0 ? named : listed).map(([, load]) => this.machine.call(load, [], site)));
  }

  private serve(kind: Served["kind"], call: Invocation): Value {
    const option = (name: string): Value | undefined =>
      this.isPython ? argument(call, { app: 0, endpoints: 1, job: 1, forwards: 2 }[name] ?? -1, name) : entry(call.positional[0], name);
    for (const [name, store] of [["endpoints", this.loaders] as const, ["parts", this.parts] as const]) {
      const given = option(name);
      for (const [key, value] of given?.kind === "dict" ? given.props : []) store.set(key, value);
    }
    return { kind: "native", model: new Served(kind, call.site, option) };
  }

  /** Packages that wrap a handler are only followed into real functions, so a slot is one. */
  private middleware(name: string, site: Site, run: (call: Invocation) => Value): Value {
    const file = parse("slot.js", "(...given) => run(...given)");
    const scope = new Scope(file, { atStartup: true });
    scope.variables.set(
      "run",
      nativeFunction((call) => run({ ...call, site })),
    );
    const [statement] = file.body;
    return this.marked(name, statement?.kind === "expression" ? evaluate(this.machine, statement.value, scope) : UNKNOWN);
  }

  private handlers(name: string, { positional: [, scope], site }: Invocation): Value {
    const { machine } = this;
    let handlers: Value[] = [];
    this.pending.push(() => {
      if (!this.modules.has(name)) this.modules.set(name, machine.call(this.loaders.get(name) ?? UNKNOWN, [], site));
      const module = this.modules.get(name)!;
      const exported = module.kind === "native" ? getMember(machine, module, "default", site) : (entry(module, "default") ?? module);
      handlers = flatten([scope ? machine.call(exported, [scope], site) : exported]);
    });
    return this.middleware(name, site, ({ positional }) => {
      const last = handlers.at(-1);
      for (const handler of handlers)
        machine.call(handler, handler === last ? positional : [...positional.slice(0, 2), nativeFunction(() => UNDEFINED)], site);
      return UNKNOWN;
    });
  }

  private view(name: string, { named, site }: Invocation): Value {
    const { machine } = this;
    return nativeFunction(({ positional: [stub = UNKNOWN] }) => {
      this.moved.add(name);
      const moduleName = name.replaceAll("-", "_");
      if (!machine.project.python.file(moduleName)) return this.marked(name, stub);
      const own = (member: string): Value => getMember(machine, machine.modules.python(moduleName, site), member, site);
      const stubName = stub.kind === "function" || stub.kind === "class" ? stub.node.name : undefined;
      return this.marked(name, named.size > 0 ? machine.call(own("bind"), [], site, { named }) : own(stubName ?? ""));
    });
  }

  /** A function's decorators are recorded at each call, which shows what rule has what slot. */
  private marked(name: string, view: Value): Value {
    if (view.kind === "class") this.classes.set(view, name);
    return view.kind === "function" ? { ...view, decorators: [this.machine.package(PACKAGE, name), ...(view.decorators ?? [])] } : view;
  }
}
