/** Python's built-in functions and standard library, as far as they decide routes, names and files. */
import { posix } from "node:path";
import { isAssumed } from "../evaluate/assumed";
import { callMethod, identity } from "../evaluate/calls";
import { mergeInto, setEntry, toList } from "../evaluate/collections";
import { enterWith } from "../evaluate/exits";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { getMember } from "../evaluate/members";
import { APP_ROOT, projectPath } from "../evaluate/modules";
import { answer, asSet, joinPath, truthy } from "../evaluate/operators";
import { asNamedTuple } from "../evaluate/records";
import { asText } from "../evaluate/expressions";
import type { Closure, Invocation, Site, Value } from "../evaluate/values";
import { argument, constant, defaultString, flatten, knownString, nativeFunction, NONE, union, UNKNOWN } from "../evaluate/values";
import { filesMatching } from "./folders";
import { itemsIn } from "./python-sequences";
import { copyOf } from "../evaluate/copies";
import { contextSlot, firstArgument } from "./javascript";

const binding =
  (kind: Closure["binding"]): CallRule =>
  (_, { positional: [target] }) =>
    target?.kind === "function" ? { ...target, binding: kind } : target;

/** A decorator that changes nothing of interest, used with or without arguments. */
const transparent: CallRule = (_, { positional: [target] }) =>
  target?.kind === "function" || target?.kind === "class" ? target : identity;

/** The function is followed at each call. A call that empties its cache is kept as a fact. */
function cached(machine: Machine, invocation: Invocation): Value {
  const [target] = invocation.positional;
  const isCallable = target && (/^(function|class|native)$/.test(target.kind) || (target.kind === "external" && !target.invocation));
  if (!isCallable)
    return nativeFunction((later) =>
      later.positional[0]?.kind === "function" ? cached(machine, later) : (later.positional[0] ?? UNKNOWN),
    );
  if (target.kind !== "function") return target;
  const cache = machine.extend(machine.package("functools", "functools.cache"), "()", invocation);
  target.props.set("cache_clear", machine.extend(cache, ".cache_clear"));
  return target;
}

/** `outer` may itself be decorated, so `inner` goes at the end of its layers. */
function wrapping(outer: Closure, inner: Value): Closure {
  return { ...outer, wraps: outer.wraps?.kind === "function" && outer.wraps !== inner ? wrapping(outer.wraps, inner) : inner };
}

const partial: CallRule = (machine, { positional: [target = UNKNOWN, ...first], named }) => {
  // A function stays one, so that it can be read as a guard or a dependency.
  if (target.kind === "function")
    return {
      ...target,
      bound: [...(target.bound ?? []), ...first],
      binding: "static",
      preset: new Map([...(target.preset ?? []), ...named]),
    };
  return nativeFunction(({ positional, named: more, site, isOpen }) => {
    // Partials of partials run no statement, so nothing else would count their work.
    machine.step(site);
    return machine.call(target, [...first, ...positional], site, { named: new Map([...named, ...more]), isOpen });
  });
};

const dict: CallRule = (machine, { positional: [source], named, site }, callee) => {
  const defaults = source && callee.path.endsWith("defaultdict") ? { factory: source, byClass: new Map() } : undefined;
  const result = { ...machine.dict([], true), site, defaults };
  if (callee.path.endsWith("defaultdict") || callee.path.endsWith("Counter"))
    result.others.push(source ? machine.call(source, [], site) : UNKNOWN);
  else if (source?.kind === "native" && source.item && !source.keys && named.size === 0) return source;
  else if (source) mergeInto(machine, result, source, site);
  mergeInto(machine, result, machine.dict(named, true), site);
  return result;
};

/** An app lists its own code in order to import all of it. */
function noteListed(machine: Machine, files: string[], site: Site): string[] {
  const paths = files.filter((path) => path.endsWith(".py"));
  if (paths.length > 0) machine.record(site, { kind: "dynamic-import", paths });
  return files;
}

function namesIn(machine: Machine, path: Value | undefined, site: Site): string[] | undefined {
  const folder = projectPath(defaultString(path) ?? "/");
  const names = machine.project.list(folder);
  noteListed(machine, names?.map((name) => posix.join(folder, name)) ?? [], site);
  return names;
}

function modulesIn(machine: Machine, { positional: [paths, prefix], named, site }: Invocation): Value {
  const names = flatten([paths ?? named.get("path")]).flatMap((path) => namesIn(machine, path, site) ?? []);
  const modules = names.filter((name) => /^[A-Za-z]\w*(\.py)?$/.test(name));
  return machine.list(
    modules.map((file) => {
      const [name, isPackage] = [
        constant((knownString(prefix ?? named.get("prefix")) ?? "") + file.replace(/\.py$/, "")),
        constant(!file.endsWith(".py")),
      ];
      // A named tuple is used both ways.
      return union([machine.list([UNKNOWN, name, isPackage]), { kind: "native", get: (member) => (member === "name" ? name : isPackage) }]);
    }),
  );
}

const importModule: CallRule = (machine, { positional: [name, base], named, site }) => {
  const [text, from] = [defaultString(name), defaultString(base ?? named.get("package"))];
  if (text === undefined) {
    machine.record(site, { kind: "dynamic-import", paths: [] });
    const { modules, project } = machine;
    return union([...modules.unloadedRouters(site.file).map((path) => modules.python(project.python.moduleName(path), site)), UNKNOWN]);
  }
  const absolute = text.startsWith(".") ? `${from}${text}` : text;
  const [module, member] = machine.project.python.isOwn(absolute) ? [absolute] : absolute.split(/:|\.(?=\w+$)/);
  const loaded = machine.modules.python(module!, site);
  return member ? getMember(machine, loaded, member, site) : loaded;
};

const namedTuple: CallRule = (machine, { positional: [, fields], named: options }) => {
  const names = flatten([fields]).flatMap((field) => knownString(field)?.match(/\w+/g) ?? []);
  const defaults = itemsIn(machine, options.get("defaults")).items;
  return nativeFunction(({ positional, named, site }) =>
    asNamedTuple(
      machine,
      { ...machine.dict(), others: [UNKNOWN], site },
      names,
      (name, index) => named.get(name) ?? positional[index] ?? defaults[index - names.length + defaults.length] ?? UNKNOWN,
    ),
  );
};

class HookImplementations {
  readonly all: Closure[] = [];
}

const implement = (machine: Machine): Value =>
  nativeFunction(({ positional: [target], site }) => {
    if (target?.kind !== "function") return implement(machine);
    machine.store(HookImplementations).all.push(target);
    machine.record(site, { kind: "effect" });
    return target;
  });

export const python: Library = {
  packages:
    /^(builtins|os|pathlib|functools|contextlib|dataclasses|typing|abc|collections|copy|importlib|pkgutil|glob|werkzeug|types|contextvars|pluggy|attrs?|sys|runpy)$/,
  calls: [
    [
      /^str$/,
      (machine, { positional: [value], site }) =>
        value?.kind === "dict" || value?.kind === "constant" ? asText(machine, value, site) : undefined,
    ],
    [
      /^iter$/,
      (machine, { positional: [source = UNKNOWN, sentinel], site }) =>
        sentinel ? machine.list([machine.call(source, [], site)], true) : toList(machine, itemsIn(machine, source)),
    ],
    [
      /^copy\.(deep)?copy$/,
      (machine, { positional: [value] }, _, [, isDeep]) =>
        value && "region" in value ? copyOf(machine, value, isDeep ? undefined : 1) : undefined,
    ],
    [/^types\.MappingProxyType$/, firstArgument],
    [
      /^collections\.ChainMap$/,
      (machine, { positional, site }) => {
        const result = { ...machine.dict([], true), site };
        for (const source of positional.toReversed()) mergeInto(machine, result, source, site);
        return result;
      },
    ],
    [
      /^(str|copy\.(deep)?copy|os\.fspath|os\.path\.(abspath|realpath|normpath)|contextlib\.closing)$/,
      (machine, invocation, callee, match) =>
        /^(constant|setting|text|list|dict|external)$/.test(invocation.positional[0]?.kind ?? "")
          ? firstArgument(machine, invocation, callee, match)
          : UNKNOWN,
    ],
    [
      /^(int|float)$/,
      (_, { positional: [value] }) =>
        value?.kind === "constant" ? constant(Number(value.value)) : value?.kind === "setting" || isAssumed(value) ? value : UNKNOWN,
    ],
    [/^bool$/, (_, { positional }) => answer(truthy(positional[0] ?? NONE, "python"))],
    [/^typing\.cast$/, (_, { positional }) => positional[1]],
    [/^staticmethod$/, binding("static")],
    [/^classmethod$/, binding("class")],
    [/^(property|functools\.cached_property|werkzeug\.utils\.cached_property)$/, binding("property")],
    [
      /^(contextlib\.(async)?contextmanager|dataclasses\.dataclass|attrs?\.(define|frozen|s|dataclass)|abc\.abstractmethod|typing\.(override|final|overload))$/,
      transparent,
    ],
    [
      /^functools\.wraps$/,
      (_, { positional: [inner] }) =>
        nativeFunction(({ positional: [outer = UNKNOWN] }) =>
          outer.kind === "function" && inner
            ? { ...wrapping(outer, inner), name: inner.kind === "function" ? (inner.name ?? inner.node.name) : outer.name }
            : outer,
        ),
    ],
    [/^functools\.(lru_)?cache$/, (machine, invocation) => cached(machine, invocation)],
    [/^functools\.partial$/, partial],
    [
      /^functools\.partialmethod$/,
      (machine, invocation, ...rest) => {
        const [target] = invocation.positional;
        return target?.kind === "function" ? { ...(partial(machine, invocation, ...rest) as Closure), binding: target.binding } : undefined;
      },
    ],
    [
      /^(dataclasses|attrs?)\.field$/,
      (machine, invocation) => {
        const factory = argument(invocation, -1, "default_factory", "factory");
        return invocation.named.get("default") ?? (factory ? machine.call(factory, [], invocation.site) : UNKNOWN);
      },
    ],
    [
      /^(dataclasses\.replace|attrs?\.evolve)$/,
      (machine, { positional: [source], named }) =>
        source?.kind === "dict" ? { ...source, props: new Map([...source.props, ...named]), region: machine.region } : undefined,
    ],
    [
      /^functools\.reduce$/,
      (machine, { positional: [step = UNKNOWN, source, ...start], named, site }) =>
        callMethod(machine, toList(machine, itemsIn(machine, source)), "reduce", { positional: [step, ...start], named, site }),
    ],
    [
      /^(list|tuple|collections\.(deque|UserList))$/,
      (machine, { positional, site }) => ({ ...toList(machine, itemsIn(machine, positional[0])), site }),
    ],
    [
      /^(frozen)?set$/,
      (machine, { positional: [source], site }) =>
        Object.assign(asSet(machine, itemsIn(machine, source).items, itemsIn(machine, source).isOpen), { site }),
    ],
    [/^(dict|collections\.(OrderedDict|UserDict|defaultdict|Counter))$/, dict],
    [
      /^(dict|collections\.OrderedDict)\.fromkeys$/,
      (machine, { positional: [keys, value = NONE], site }) => {
        const result = { ...machine.dict([], true), site };
        const { items, isOpen } = itemsIn(machine, keys);
        for (const key of isOpen ? [...items, UNKNOWN] : items) setEntry(machine, result, key, value, site);
        return result;
      },
    ],
    [
      /^contextlib\.\w*ExitStack\(\)\.enter_(async_)?context$/,
      (machine, { positional: [manager = UNKNOWN], site, scope }) => enterWith(machine, manager, site, scope),
    ],
    [/^types\.SimpleNamespace$/, (machine, { named, isOpen, site }) => ({ ...machine.dict(named), others: isOpen ? [UNKNOWN] : [], site })],

    [/^contextvars\.ContextVar$/, contextSlot],
    [/^collections\.namedtuple$/, namedTuple],
    [/^(os\.path\.join|pathlib\.(Pure)?Path)$/, (_, { positional }) => joinPath(positional)],
    [
      /^os\.path\.(dirname|basename|splitext)$/,
      (machine, { positional }, _, [, part]) => {
        const path = knownString(positional[0]);
        if (path === undefined) return UNKNOWN;
        if (part !== "splitext") return constant(part === "dirname" ? posix.dirname(path) : posix.basename(path));
        return machine.list([path.slice(0, path.length - posix.extname(path).length), posix.extname(path)].map(constant));
      },
    ],
    [/^(os\.getcwd|pathlib\.Path\.cwd)$/, () => constant(APP_ROOT)],
    [
      /^os\.listdir$/,
      (machine, { positional: [path], site }) => {
        const names = machine.atStartup ? namesIn(machine, path, site) : undefined;
        return names && machine.list(names.map(constant));
      },
    ],
    [
      /^(glob\.glob|pathlib\.Path\(\)\.(glob|iterdir))$/,
      (machine, { positional, site }, callee) => {
        const pattern = defaultString(joinPath(callee.path.endsWith("iterdir") ? [...positional, constant("*")] : positional));
        return machine.atStartup && pattern
          ? machine.list(noteListed(machine, filesMatching(machine, pattern), site).map((file) => constant(`${APP_ROOT}/${file}`)))
          : undefined;
      },
    ],
    [
      /^sys\.path\.(insert|append)$/,
      ({ project, modules }, { positional }) => {
        const folder = projectPath(defaultString(positional.at(-1)) ?? "/");
        // A module that is already loaded keeps its name.
        const isNew = ![...modules.loaded.keys()].some((path) => path.startsWith(`${folder}/`));
        if (isNew && project.list(folder)) project.python.roots = [...new Set([...project.python.roots, folder])];
      },
    ],
    [
      /^runpy\.run_path$/,
      ({ project, modules }, { positional: [path], site }) => {
        const file = projectPath(knownString(path) ?? "/");
        return project.has(file) && file.endsWith(".py") ? modules.load(file, site).namespace : undefined;
      },
    ],
    [/^pkgutil\.(iter_modules|walk_packages)$/, modulesIn],
    [/^(importlib\.import_module|__import__|werkzeug\.utils\.import_string)$/, importModule],
    [/^pluggy\.HookimplMarker$/, implement],
    [
      /^pluggy\.PluginManager\(\)\.hook\.(\w+)$/,
      (machine, invocation, _, [, name]) => {
        const found = machine.store(HookImplementations).all.filter(({ node }) => node.name === name);
        for (const hook of found) machine.call(hook, invocation.positional, invocation.site, { named: invocation.named });
        return UNKNOWN;
      },
    ],
  ],
  members: [[/^typing\.TYPE_CHECKING$/, () => constant(false)]],
};
