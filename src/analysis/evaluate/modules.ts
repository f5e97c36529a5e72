import { posix } from "node:path";
import { UserError } from "../../errors";
import { placeOf } from "./facts";
import { mixedExports } from "../languages/mixed-exports";
import { languageOf } from "../languages/parse";
import { type Import, isTypeScript, type Name, type SourceFile, type Statement } from "../languages/syntax";
import { declaredNames } from "../languages/walk";
import { isTestFile } from "../project/files";
import { packageOf } from "../project/resolve-node";
import { superOf } from "./classes";
import { evaluate } from "./expressions";
import type { Machine } from "./machine";
import { getMember, modelOfExternal } from "./members";
import { Scope } from "./scope";
import { starFor } from "./stars";
import { lateImports } from "../project/late-imports";
import { execute, hoist } from "./statements";
import type { Dict, Holder, Invocation, Native, Site, Value } from "./values";
import { constant, entry, knownString, modelOf, nativeFunction, patternsOf, UNDEFINED, UNKNOWN, union } from "./values";

/** The evaluator sees the app in this folder, wherever it really is. */
export const APP_ROOT = "/app";

/** The path in the project for one that the app computed. Relative paths start at the app's folder. */
export const projectPath = (path: string): string => posix.relative(APP_ROOT, posix.resolve(APP_ROOT, path)) || ".";

/** Any other name that a Python file does not define may come from `from package import *`. */
const PYTHON_BUILTIN =
  /^(str|int|float|bool|list|tuple|(frozen)?set|dict|len|zip|map|next|iter|sorted|reversed|enumerate|range|open|print|is(instance|subclass)|([gs]et|has)attr|vars|dir|type|filter|callable|globals|locals|sum|min|max|any|all|(static|class)method|property|object|\w*(Error|Exception))$/;

const DECLARES_ROUTES = /(Router|Blueprint)\(|^@\w+\.route\(|\b(app|router)\.(get|post|put|patch|delete|route)\(["'`]\//m;
/** Python itself stops before 150, and three times this would overflow the stack. */
const MAX_IMPORT_DEPTH = 250;
const MAKES_APP = /\b(express|Flask|FastAPI)\(|\.listen\(/;

/** The name under which an ES module exports what it gave to `module.exports`. */
export const WHOLE_EXPORTS = "moduleExports";

export class Module {
  readonly exports = new Map<string, () => Value>();
  readonly stars: Value[] = [];
  /** The Python names that other modules assign to, as in `routes.table = ...`. */
  readonly assignedOutside = new Set<string>();
  /** Where an ES module is loaded by `require`. */
  readonly requiredAt: Site[] = [];
  /** `module` in CommonJS. */
  commonJs?: Dict;
  namespace: Native = { kind: "native" };
  require?: Native;

  constructor(readonly scope: Scope) {}

  /** What `require` returns. */
  get value(): Value {
    return this.commonJs?.props.get("exports") ?? this.namespace;
  }
}

export class Modules {
  readonly loaded = new Map<string, Module>();
  private readonly data = new Map<string, Value>();
  /** For a module that was asked for while it was loading, the modules that led back to it, and itself. */
  readonly cycles = new Map<string, Set<string>>();
  /** The files that read each Python module as an attribute of its package. */
  readonly readAsAttribute = new Map<string, Set<SourceFile>>();
  private readonly exporters = new Map<Holder, SourceFile>();
  private readonly loading: string[] = [];

  constructor(private readonly machine: Machine) {}

  /** A module is loaded as part of start-up even when a handler asks for it, since its state lasts. */
  load(path: string, site?: Site, asScript = false): Module {
    const { machine } = this;
    const known = this.loaded.get(path);
    const cycle = known && site && this.loading.includes(path) ? this.loading.slice(this.loading.indexOf(path)) : [];
    if (cycle.length > 1) this.cycles.set(path, new Set([...(this.cycles.get(path) ?? []), ...cycle]));
    if (known) return known;
    if (site) machine.record(site, { kind: "load", path });
    if (site && this.loading.length >= MAX_IMPORT_DEPTH)
      throw new UserError(`Imports are nested more than ${MAX_IMPORT_DEPTH} files deep.`, "Import the deepest files first.", placeOf(site));
    const file = machine.project.source(path);
    const module = new Module(new Scope(file, { atStartup: true }));
    this.loaded.set(path, module);
    if (file.language === "python") this.preparePython(module, file);
    else this.prepareJavaScript(module, file);
    if (asScript) module.scope.variables.set("__name__", constant("__main__"));

    const { trace, region, origin, within, detached, conditions, isProbing } = machine;
    const stack = machine.stack.splice(0);
    Object.assign(machine, {
      trace: machine.startup,
      region: module.scope.region,
      within: undefined,
      detached: undefined,
      conditions: 0,
      isProbing: false,
    });
    this.loading.push(path);
    hoist(machine, file.body, module.scope);
    const late = lateImports(machine.project, file);
    const isHoisted = (statement: Statement): boolean =>
      file.language === "javascript" && statement.kind === "import" && !late.includes(statement);
    for (const statement of [...file.body.filter(isHoisted), ...file.body.filter((other) => !isHoisted(other))]) {
      machine.origin = { file, node: statement };
      execute(machine, statement, module.scope);
    }
    Object.assign(machine, { trace, region, origin, within, detached, conditions, isProbing });
    machine.stack.push(...stack);
    this.loading.pop();
    for (const { assignment, name = WHOLE_EXPORTS } of mixedExports(file).written) {
      const exported = entry(module.scope.lookup("module"), "exports") ?? UNKNOWN;
      module.exports.set(name, () => (name === WHOLE_EXPORTS ? exported : getMember(machine, exported, name, { file, node: assignment })));
    }
    return module;
  }

  global(node: Name, scope: Scope): Value {
    const { machine } = this;
    const { name } = node;
    const site = { file: scope.file, node: { start: node.start, end: node.end } };
    if (name === "super") return superOf(machine, scope);
    const isPython = scope.file.language === "python";
    const stored = isPython
      ? undefined
      : ["global", "globalThis"].map((holder) => machine.package("global", holder).props.get(name)).find(Boolean);
    const star = isPython && !PYTHON_BUILTIN.test(name) ? starFor(this.loaded.get(scope.file.path)?.stars ?? [], name) : undefined;
    if (star) return getMember(machine, star, name, site);
    const external = machine.package(isPython ? "builtins" : "global", name);
    return stored ?? modelOfExternal(machine, external, site) ?? external;
  }

  import(statement: Import, scope: Scope): void {
    if (scope.file.language === "python") this.importPython(statement, scope);
    else if (!statement.isType) this.importJavaScript(statement, scope);
  }

  export(statement: Statement & { kind: "export" }, scope: Scope): void {
    const { exports } = this.loaded.get(scope.file.path)!;
    for (const { name, value } of statement.entries) {
      const fixed = value.kind === "name" ? undefined : evaluate(this.machine, value, scope);
      exports.set(name, () => fixed ?? evaluate(this.machine, value, scope));
    }
  }

  private prepareJavaScript(module: Module, file: SourceFile): void {
    const { machine } = this;
    const { scope, exports } = module;
    let isEsModule = false;
    for (const statement of file.body) {
      isEsModule ||= statement.kind === "export" || (statement.kind === "import" && Boolean(statement.isReexport));
      if (!("exported" in statement) || !statement.exported) continue;
      isEsModule = true;
      for (const name of declaredNames(statement))
        exports.set(statement.exported === "default" ? "default" : name, () => scope.lookup(name) ?? UNKNOWN);
    }
    const starKeys = (star: Value): string[] =>
      star.kind === "native" ? (star.keys?.() ?? []) : star.kind === "dict" ? [...star.props.keys()] : [];
    module.namespace = {
      kind: "native",
      model: module,
      keys: () => [...exports.keys(), ...module.stars.flatMap(starKeys)],
      get(name, site) {
        if (exports.has(name)) return exports.get(name)!();
        const star =
          module.stars.find((other) => starKeys(other).includes(name)) ?? module.stars.find((other) => other.kind === "external");
        return star ? getMember(machine, star, name, site) : UNDEFINED;
      },
    };

    const filename = constant(`${APP_ROOT}/${file.path}`);
    const dirname = constant(posix.dirname(`${APP_ROOT}/${file.path}`));
    const own = (entries: [string, Value][]): Dict => ({ ...machine.dict(entries), region: scope.region });
    const exported = own([]);
    this.exporters.set(exported, file);
    const commonJs = own([
      ["exports", exported],
      ["parent", UNKNOWN],
    ]);
    if (!isEsModule) module.commonJs = commonJs;
    const resolve = nativeFunction(({ positional: [name] }) => {
      const path = machine.project.node.resolve(file.path, knownString(name) ?? "");
      return path ? constant(`${APP_ROOT}/${path}`) : UNKNOWN;
    });
    module.require = {
      ...nativeFunction((invocation) => this.require(file, invocation, false)),
      get: (name) => (name === "resolve" ? resolve : undefined),
    };
    scope.variables
      .set("module", commonJs)
      .set("exports", exported)
      .set("this", isEsModule ? UNDEFINED : exported)
      .set("require", module.require)
      .set(
        "import",
        nativeFunction((invocation) => this.require(file, invocation, true)),
      )
      .set("__dirname", dirname)
      .set("__filename", filename)
      .set("import.meta", {
        ...own([
          ["url", filename],
          ["filename", filename],
          ["dirname", dirname],
        ]),
        others: [UNKNOWN],
      });
  }

  private require(from: SourceFile, { positional: [target], site, call }: Invocation, asNamespace: boolean): Value {
    const { project } = this.machine;
    const loadAs = (path: string): Value => {
      const value = this.file(path, site);
      if (asNamespace) return this.namespaceOf(value, from, path);
      const module = this.loaded.get(path);
      if (module && !module.commonJs) module.requiredAt.push(site);
      return (module && mixedExports(module.scope.file).written.length > 0 && module.exports.get(WHOLE_EXPORTS)?.()) || value;
    };
    const specifiers = patternsOf(target?.kind === "setting" ? UNKNOWN : target).map((specifier) => specifier.replace(/^file:\/\//, ""));
    const isWritten = call?.args[0]?.value.kind === "literal";
    const paths = specifiers.flatMap((specifier) => {
      const isAbsolute = specifier.startsWith(APP_ROOT);
      if (!isAbsolute && target?.kind !== "text") return project.node.resolve(from.path, specifier) ?? [];
      if (!isAbsolute && !specifier.startsWith(".")) return [];
      const path = isAbsolute ? projectPath(specifier) : posix.join(posix.dirname(from.path), specifier);
      if (target?.kind !== "text") return project.node.file(path) ?? [];
      // The name depends on a setting, so it may be any module in that folder.
      const folder = posix.dirname(path.split("*")[0]! + "x");
      return (project.list(folder) ?? [])
        .flatMap((name) => project.node.file(posix.join(folder, name)) ?? [])
        .filter((other) => other !== from.path && (languageOf(other) || other.endsWith(".json")));
    });
    if (paths.length === 0 && specifiers.some((specifier) => specifier === "*")) paths.push(...this.unloadedRouters(from));
    if (!isWritten) this.machine.record(site, { kind: "dynamic-import", paths });
    if (paths.length > 0) return union(paths.map(loadAs));
    if (isWritten && call.isDiscarded) this.machine.record(site, { kind: "effect" });
    return specifiers.length === 1 ? this.package(specifiers[0]!) : UNKNOWN;
  }

  /** What an import whose name is not known may be meant for, so that no route is lost with it. */
  unloadedRouters({ language }: SourceFile): string[] {
    const { project, atStartup } = this.machine;
    const holdsRoutes = (text: string): boolean => DECLARES_ROUTES.test(text) && !MAKES_APP.test(text);
    return (atStartup ? project.codeFiles() : []).filter(
      (path) => languageOf(path) === language && !this.loaded.has(path) && !isTestFile(path) && holdsRoutes(project.text(path)),
    );
  }

  /** Whether an import's `default` is all that the module exports. Node says so of any CommonJS, and compilers unless it is marked. */
  private isDefaultWhole(value: Value, from: SourceFile, path: string | undefined): boolean {
    if (!path || !this.loaded.get(path)?.commonJs) return value.kind !== "native";
    return !isTypeScript(from.path) || !this.machine.project.text(path).includes("__esModule");
  }

  private namespaceOf(value: Value, from: SourceFile, path: string | undefined): Value {
    if (!this.isDefaultWhole(value, from, path)) return value;
    return this.machine.dict([...(value.kind === "dict" ? value.props : []), ["default", value]]);
  }

  /** Whether this is the `exports` that another module than `file` was given. */
  isOthersExports(holder: Holder, file: SourceFile | undefined): boolean {
    return (this.exporters.get(holder) ?? file) !== file;
  }

  private package(specifier: string): Value {
    const name = specifier.replace(/^node:/, "");
    return /^[./*]/.test(name) ? UNKNOWN : this.machine.package(packageOf(specifier) ?? name.split("/")[0]!, name);
  }

  private file(path: string, site: Site): Value {
    if (languageOf(path)) return this.load(path, site).value;
    if (!this.data.has(path))
      this.data.set(
        path,
        path.endsWith(".json") ? this.fromJson(this.machine.project.json(path), { file: site.file, node: site.node }) : UNKNOWN,
      );
    return this.data.get(path)!;
  }

  fromJson(json: unknown, site: Site): Value {
    const { machine } = this;
    if (Array.isArray(json))
      return { ...machine.list(json.length > 200 ? [UNKNOWN] : json.map((item) => this.fromJson(item, site)), json.length > 200), site };
    if (json === null || typeof json !== "object") return constant(json as string);
    return {
      ...machine.dict(
        Object.entries(json).map(([key, item]) => [key, this.fromJson(item, site)]),
        site.file.language === "python",
      ),
      site,
    };
  }

  private importJavaScript(statement: Import, scope: Scope): void {
    const { machine } = this;
    const bindings = statement.bindings.filter((binding) => !binding.isType);
    if (bindings.length === 0 && statement.bindings.length > 0) return;
    const site = { file: scope.file, node: statement };
    const path = machine.project.node.resolve(scope.file.path, statement.source);
    const first = path ? this.file(path, site) : this.package(statement.source);
    const current = (): Value => (path && this.loaded.get(path)?.value) || first;
    if (!path && statement.bindings.length === 0) machine.record(site, { kind: "effect" });
    const module = this.loaded.get(scope.file.path)!;

    for (const { imported, local } of bindings) {
      const isWhole = imported === "*" || (imported === "default" && this.isDefaultWhole(first, scope.file, path));
      const readsDefault = path && imported === "*" && scope.file.text.includes(`${local}.default`);
      const read = (): Value =>
        readsDefault ? this.namespaceOf(current(), scope.file, path) : isWhole ? current() : getMember(machine, current(), imported, site);
      if (!statement.isReexport) scope.variables.set(local, first.kind === "external" ? read() : { kind: "alias", read });
      else if (local === "*") module.stars.push(first);
      else module.exports.set(local, read);
    }
  }

  private preparePython(module: Module, file: SourceFile): void {
    const { scope } = module;
    const name = this.machine.project.python.moduleName(file.path);
    const path = `${APP_ROOT}/${file.path}`;
    scope.variables
      .set("__name__", constant(name))
      .set("__file__", constant(path))
      .set("__path__", this.machine.list([constant(posix.dirname(path))]));
    scope.variables.set("__package__", constant(file.path.endsWith("__init__.py") ? name : name.split(".").slice(0, -1).join(".")));
    module.namespace = {
      kind: "native",
      model: module,
      keys: () => [...scope.variables.keys()].filter((key) => !key.startsWith("_")),
      get: (member, site) =>
        scope.lookup(member) ??
        this.submodule(name, member, site) ??
        (scope.variables.has("__getattr__") ? this.machine.call(scope.lookup("__getattr__")!, [constant(member)], site) : undefined) ??
        (module.stars[0] && getMember(this.machine, starFor(module.stars, member)!, member, site)),
      set: (member, value, site) => {
        module.assignedOutside.add(member);
        scope.variables.set(member, this.machine.written(scope, scope.lookup(member), value));
        this.machine.noteWrite({ region: scope.region, site: { file, node: file.body[0] ?? site.node } }, member, value, site);
      },
    };
  }

  private submodule(parent: string, member: string, site: Site): Value | undefined {
    const name = parent ? `${parent}.${member}` : member;
    if (!this.machine.project.python.isOwn(name)) return undefined;
    if ("kind" in site.node && site.node.kind === "member")
      this.readAsAttribute.set(name, (this.readAsAttribute.get(name) ?? new Set<SourceFile>()).add(site.file));
    return this.python(name, site);
  }

  /** Imports a Python module by its absolute name, and its packages before it. */
  python(name: string, site: Site): Value {
    const { machine } = this;
    const { python } = machine.project;
    const [root = "", ...rest] = name.split(".");
    if (root && !python.isOwn(name)) {
      if (python.file(root)) return UNKNOWN;
      return rest.reduce<Value>((parent, member) => getMember(machine, parent, member, site), machine.package(root));
    }
    for (const path of python.filesFor(site.file.path, name, [])) this.load(path, site);
    const path = python.file(name);
    return path ? this.load(path, site).namespace : { kind: "native", get: (member, at) => this.submodule(name, member, at) };
  }

  private importPython(statement: Import, scope: Scope): void {
    const { machine } = this;
    const site = { file: scope.file, node: statement };
    const name = machine.project.python.absoluteName(scope.file.path, statement.source);
    const module = this.python(name, site);
    for (const { imported, local } of statement.bindings) {
      if (local === "*") {
        const inherited = module.kind === "external" ? [module] : modelOf(module, Module).flatMap(({ stars }) => stars);
        this.loaded.get(scope.file.path)!.stars.push(...inherited);
        for (const key of module.kind === "native" ? (module.keys?.() ?? []) : [])
          scope.variables.set(key, getMember(machine, module, key, site));
      } else if (imported !== "*") scope.variables.set(local, getMember(machine, module, imported, site));
      else scope.variables.set(local, statement.bindsRoot ? this.python(local, site) : module);
    }
  }
}
