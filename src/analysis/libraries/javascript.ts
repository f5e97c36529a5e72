/** JavaScript's globals and Node's own modules, as far as they decide routes, names and files. */
import { posix } from "node:path";
import { callMethod } from "../evaluate/calls";
import { itemsOf, keysOf, mergeInto, pairsOf, setEntry, toList, valuesOf } from "../evaluate/collections";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { getMember, setMember } from "../evaluate/members";
import { APP_ROOT, projectPath } from "../evaluate/modules";
import { answer, asSet, joinPath, truthy } from "../evaluate/operators";
import type { Invocation, Value } from "../evaluate/values";
import {
  concatenate,
  constant,
  defaultString,
  entry,
  flatten,
  knownString,
  nativeFunction,
  NEVER,
  UNDEFINED,
  UNKNOWN,
  union,
} from "../evaluate/values";
import { filesMatching } from "./folders";

export const firstArgument: CallRule = (_, { positional }) => positional[0] ?? UNDEFINED;
const onStrings =
  (compute: (...texts: string[]) => string): CallRule =>
  (_, { positional }) => {
    const texts = positional.map(knownString);
    return texts.length === 0 || texts.includes(undefined) ? UNKNOWN : constant(compute(...(texts as string[])));
  };

function promise(machine: Machine, { positional: [executor = UNKNOWN], site }: Invocation): Value {
  const results: Value[] = [];
  machine.call(
    executor,
    [nativeFunction(({ positional }) => (results.push(positional[0] ?? UNDEFINED), UNDEFINED)), nativeFunction(() => UNDEFINED)],
    site,
  );
  return union(results);
}

function listFolder(machine: Machine, { positional: [folder, options] }: Invocation): Value | undefined {
  const path = defaultString(folder);
  const names = path === undefined || !machine.atStartup ? undefined : machine.project.list(projectPath(path));
  if (!names) return undefined;
  if (entry(options, "recursive"))
    return machine.list(filesMatching(machine, `${path}/**/*`).map((file) => constant(posix.relative(projectPath(path!), file))));
  return machine.list(names.map((name) => (entry(options, "withFileTypes") ? stats(machine, `${path}/${name}`) : constant(name))));
}

function stats(machine: Machine, path: string): Value {
  const isFile = machine.project.has(projectPath(path));
  const methods = Object.entries({ isFile, isDirectory: !isFile }).map(([name, result]): [string, Value] => [
    name,
    nativeFunction(() => constant(result)),
  ]);
  return { ...machine.dict([...methods, ["name", constant(posix.basename(path))]]), others: [UNKNOWN] };
}

const assignInto: CallRule = (machine, { positional: [target = UNKNOWN, ...sources], site }) => {
  const merged = target.kind === "dict" ? target : machine.dict();
  for (const source of sources) mergeInto(machine, merged, source, site);
  if (merged !== target) for (const [name, value] of merged.props) setMember(machine, target, name, value, site);
  return target;
};

const fromPairs: CallRule = (machine, { positional: [pairs], site }, callee) => {
  const dict = { ...machine.dict([], callee.path.endsWith("Map")), site };
  for (const pair of pairs ? itemsOf(machine, pairs, "javascript").items : []) {
    const [key = UNKNOWN, value = UNKNOWN] = pair.kind === "list" ? pair.items : [];
    setEntry(machine, dict, key, value, site);
  }
  return dict;
};

/** AsyncLocalStorage, or Python's ContextVar: what any request stores, any other may read. */
export const contextSlot: CallRule = (machine) => {
  const holder = { region: { atStartup: true } };
  let stored: Value = UNDEFINED;
  const write = nativeFunction(({ positional: [value = UNKNOWN, next, ...rest], site }) => {
    stored = machine.written(holder, stored, value);
    return next ? machine.call(next, rest, site) : UNKNOWN;
  });
  const read = nativeFunction(() => union([stored, UNKNOWN]));
  return { kind: "native", get: (name) => (/^(run|enterWith|set)$/.test(name) ? write : /^get(Store)?$/.test(name) ? read : UNKNOWN) };
};

const listOf =
  (read: typeof keysOf): CallRule =>
  (machine, { positional }) =>
    toList(machine, read(machine, positional[0] ?? UNKNOWN));

export const javascript: Library = {
  packages: /^(global|stream|path|url|util|async_hooks|module|process|fs|fs-extra|glob|fast-glob|lodash|auto-bind)$/,
  calls: [
    [
      /^(Object\.(freeze|seal)|Promise\.(resolve|all)|structuredClone|String|util\.promisify|url\.(fileURLToPath|pathToFileURL)|path\.normalize)$/,
      firstArgument,
    ],
    [
      /^(Number|parseInt|parseFloat|Number\.parse\w+)$/,
      (_, { positional: [value] }) =>
        value?.kind === "constant" ? constant(Number(value.value)) : value?.kind === "setting" ? value : UNKNOWN,
    ],
    [/^Boolean$/, (_, { positional }) => answer(truthy(positional[0] ?? UNDEFINED, "javascript"))],
    [
      /^Array\.isArray$/,
      (_, { positional: [value] }) =>
        value && /^(list|dict|function|constant)$/.test(value.kind) ? constant(value.kind === "list") : UNKNOWN,
    ],
    [/^Object\.(keys|getOwnPropertyNames)$/, listOf(keysOf)],
    [/^Object\.values$/, listOf(valuesOf)],
    [/^Object\.entries$/, listOf(pairsOf)],
    [/^(Object\.assign|util\._extend|lodash\.(merge|assign|extend))$/, assignInto],
    [/^(Object\.fromEntries|Map|WeakMap)$/, fromPairs],
    [/^Object\.create$/, (machine, { positional: [base], site }) => ({ ...machine.dict(base?.kind === "dict" ? base.props : []), site })],
    [
      /^Object\.defineProperty$/,
      (machine, { positional: [target = UNKNOWN, name, descriptor], site }) => {
        const getter = entry(descriptor, "get");
        setMember(
          machine,
          target,
          knownString(name) ?? "",
          entry(descriptor, "value") ?? (getter ? machine.call(getter, [], site) : UNKNOWN),
          site,
        );
        return target;
      },
    ],
    [
      /^(Set|Array\.from)$/,
      (machine, invocation, callee) => {
        const [source = machine.list([]), mapper] = invocation.positional;
        const list = toList(machine, itemsOf(machine, source, "javascript"));
        if (callee.path === "Set") return Object.assign(asSet(machine, list.items, list.isOpen), { site: invocation.site });
        return mapper ? callMethod(machine, list, "map", { ...invocation, positional: [mapper] }) : list;
      },
    ],
    [
      /^JSON\.parse$/,
      (_, { positional: [text] }) =>
        text?.kind === "external" && text.path === "JSON.stringify()" ? text.invocation?.positional[0] : undefined,
    ],
    [
      /^util\.inherits$/,
      (machine, { positional: [type = UNKNOWN, base = UNKNOWN], site }) => {
        const [own, inherited] = [type, base].map((value) => getMember(machine, value, "prototype", site));
        if (own?.kind === "dict" && inherited?.kind === "dict") own.props = new Map([...inherited.props, ...own.props]);
      },
    ],
    [
      /^Object\.getPrototypeOf$/,
      (machine, { positional: [value], site }) =>
        value?.kind === "dict" && value.class ? getMember(machine, value.class, "prototype", site) : undefined,
    ],
    [/^async_hooks\.AsyncLocalStorage$/, contextSlot],
    [
      /^Symbol(\.for)?$/,
      (machine, { positional: [name], site }, _, [, isShared]) =>
        constant(`Symbol(${(isShared && knownString(name)) || machine.idOf(site.node)})`),
    ],
    [
      /^Array\.fromAsync$|^stream\.Readable\.from$/,
      (machine, { positional: [source = UNKNOWN] }, callee) => {
        const list = toList(machine, itemsOf(machine, source, "javascript"));
        return callee.package === "stream" ? undefined : list;
      },
    ],
    [/^Promise$/, promise],
    [/^Promise\.(race|any)$/, (_, { positional }) => union(flatten(positional))],
    [
      /^RegExp$/,
      (_, { positional: [source, flags] }) =>
        knownString(source) === undefined ? UNKNOWN : { kind: "regex", source: knownString(source)!, flags: knownString(flags) ?? "" },
    ],
    [
      /^(url\.)?URL$/,
      (_, { positional: [path, base] }) =>
        path && knownString(base)?.startsWith(APP_ROOT) ? joinPath([base!, constant(".."), path]) : undefined,
    ],
    [/^process\.cwd$/, () => constant(APP_ROOT)],
    [/^process\.exit$/, (machine) => (machine.isProbing ? NEVER : undefined)],
    [/^module\.createRequire$/, (machine, { site }) => machine.modules.loaded.get(site.file.path)?.require],
    [/^path(\.posix)?\.join$/, (_, { positional }) => joinPath(positional)],
    [
      /^path\.resolve$/,
      (_, { positional }) => {
        const from = positional.findLastIndex((part) => defaultString(part)?.startsWith("/"));
        return joinPath(from === -1 ? [constant(APP_ROOT), ...positional] : positional.slice(from));
      },
    ],
    [/^path\.dirname$/, onStrings(posix.dirname)],
    [/^path\.basename$/, onStrings(posix.basename)],
    [/^path\.extname$/, onStrings(posix.extname)],
    [/^path\.relative$/, onStrings(posix.relative)],
    [
      /^path\.parse$/,
      (machine, { positional: [path], site }) =>
        knownString(path) === undefined ? UNKNOWN : machine.modules.fromJson(posix.parse(knownString(path)!), site),
    ],
    [
      /^fs.*\.readdir(Sync)?$/,
      (machine, invocation) => {
        const [names, callback] = [listFolder(machine, invocation), invocation.positional.at(-1)];
        return names && callback?.kind === "function" ? machine.call(callback, [constant(null), names], invocation.site) : names;
      },
    ],
    [
      /^fs.*\.existsSync$/,
      (machine, { positional: [given] }) => {
        const path = knownString(given);
        // A file that is not in the project may still be there when the app runs.
        if (!machine.atStartup || path === undefined) return undefined;
        return machine.project.has(projectPath(path)) ? constant(true) : undefined;
      },
    ],
    [
      /^fs.*\.l?stat(Sync)?$/,
      (machine, { positional: [path] }) => (machine.atStartup && knownString(path) ? stats(machine, knownString(path)!) : undefined),
    ],
    [
      /^(fast-)?glob(\.(sync|glob|globSync))*$|^fs.*\.glob(Sync)?$/,
      (machine, { positional: [pattern, options] }) => {
        const [text, folder = APP_ROOT] = [defaultString(pattern), defaultString(entry(options, "cwd"))];
        if (text === undefined) return undefined;
        const isAbsolute = text.startsWith("/") || entry(options, "absolute");
        const files = filesMatching(machine, posix.resolve(APP_ROOT, folder, text));
        return machine.list(
          files.map((file) =>
            isAbsolute
              ? concatenate([constant(`${APP_ROOT}/`), constant(file)])
              : constant((text.startsWith("./") ? "./" : "") + posix.relative(projectPath(folder), file)),
          ),
        );
      },
    ],
    [
      /^auto-bind$/,
      (_, { positional: [self] }) => {
        if (self?.kind !== "dict") return undefined;
        for (const [name, method] of self.class?.methods ?? []) if (method.kind === "function") self.props.set(name, { ...method, self });
        return self;
      },
    ],
  ],
  members: [
    [/^path\.sep$/, () => constant("/")],
    // As a class writes the name of such a method.
    [/^Symbol\.(asyncI|i)terator$/, (_, __, [path]) => constant(`[${path}]`)],
  ],
};
