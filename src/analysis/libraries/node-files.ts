/** Node's paths, folders and process, from which apps find their own files. */
import { posix } from "node:path";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { APP_ROOT, projectPath } from "../evaluate/modules";
import { joinPath } from "../evaluate/operators";
import type { Invocation, Value } from "../evaluate/values";
import { concatenate, constant, defaultString, entry, knownString, nativeFunction, NEVER, UNKNOWN } from "../evaluate/values";
import { filesMatching } from "./folders";

const onStrings =
  (compute: (...texts: string[]) => string): CallRule =>
  (_, { positional }) => {
    const texts = positional.map(knownString);
    return texts.length === 0 || texts.includes(undefined) ? UNKNOWN : constant(compute(...(texts as string[])));
  };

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

export const nodeFiles: Library = {
  packages: /^(global|path|url|module|process|fs|fs-extra|glob|fast-glob)$/,
  calls: [
    [
      /^(url\.)?URL$/,
      (_, { positional: [path, base] }) => {
        const from = knownString(base)?.replace(/^file:\/\//, "");
        return path && from?.startsWith(APP_ROOT) ? joinPath([constant(from.replace(/\/[^/]*$/, "")), path]) : undefined;
      },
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
  ],
  members: [[/^path\.sep$/, () => constant("/")]],
};
