/** What a template calls: the properties and methods of the objects that it is given, and the app's own globals and filters. */
import { posix } from "node:path";
import { containerOf, itemsOf } from "../evaluate/collections";
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { classMember, getMember } from "../evaluate/members";
import type { Site, Value } from "../evaluate/values";
import { allArguments, ancestry, type Dict, flatten, knownString, UNKNOWN } from "../evaluate/values";
import { loadedUsers } from "./current-user";

const TEMPLATE = /\.(html?|jinja2?|j2|ejs|pug|hbs|handlebars|njk|txt|xml)$/;
const INCLUDES = /\b(?:extends|include|import|from)\b[\s(]*["']?([\w./-]+)/g;
const MAX_BYTES = 500_000;
const MAX_DEPTH = 3;

export class TemplateHelpers {
  /** Context processors, which run for every template. */
  readonly processors: Value[] = [];
  readonly byName = new Map<string, Value>();
  /** The `globals`, `filters` and `tests` of Jinja's environments. */
  shared?: Dict;
  readonly words = new Map<string | undefined, Set<string>>();
}

/** The words in a template and in those that it includes. A template whose name is not known may be any. */
function wordsOf(machine: Machine, name: string | undefined): Set<string> {
  const { project } = machine;
  const { words } = machine.store(TemplateHelpers);
  if (words.has(name)) return words.get(name)!;
  const found = words.set(name, new Set()).get(name)!;
  const stem = (path: string): string => posix.basename(path).replace(TEMPLATE, "");
  const files = project.files.filter((path) => TEMPLATE.test(path) && (name === undefined || stem(path) === stem(name)));
  for (const text of files.filter((path) => project.size(path) < MAX_BYTES).map((path) => project.text(path))) {
    for (const word of text.match(/\w+/g) ?? []) found.add(word);
    for (const [, other] of name === undefined ? [] : text.matchAll(INCLUDES)) for (const word of wordsOf(machine, other)) found.add(word);
  }
  return found;
}

function use(machine: Machine, values: Value[], words: Set<string>, site: Site, depth = MAX_DEPTH): void {
  for (const value of depth > 0 ? flatten(values) : []) {
    if (value.kind === "native" && value.current) use(machine, [value.current(site)], words, site, depth);
    const isNew = value.kind === "function" && !machine.stack.includes(value);
    if (isNew) use(machine, [machine.call(value, [], site, { isOpen: true })], words, site, depth - 1);
    if (value.kind !== "dict") continue;
    // The template may loop over it.
    if (value.class && words.has("for") && classMember(value.class, "__iter__"))
      use(machine, itemsOf(machine, value, "python").items, words, site, depth - 1);
    use(machine, [containerOf(value) ?? UNKNOWN], words, site, depth);
    const methods = value.class ? ancestry(value.class).flatMap((base) => (base.kind === "class" ? [...base.methods.keys()] : [])) : [];
    for (const name of new Set([...value.props.keys(), ...methods].filter((each) => words.has(each))))
      use(machine, [value.isMapping ? value.props.get(name)! : getMember(machine, value, name, site, true)], words, site, depth - 1);
  }
}

const render: CallRule = (machine, invocation, callee) => {
  if (machine.atStartup || machine.isProbing) return;
  const { named, site } = invocation;
  const given = allArguments(invocation);
  const template = callee.path.endsWith("().render") && site.file.language === "python" ? callee.parent?.invocation : undefined;
  const [first] = (template ? allArguments(template) : given).flatMap((value) => knownString(value) ?? []);
  const words = /_string(\(\)\.render)?$|\.Template\(\)\.render$/.test(callee.path)
    ? new Set(first?.match(/\w+/g))
    : wordsOf(machine, first);
  const { processors, byName, shared = UNKNOWN } = machine.store(TemplateHelpers);
  const users = words.has("current_user") ? loadedUsers(machine, site) : [];
  const contexts = [...given.filter(({ kind }) => kind === "dict"), ...users];
  machine.maybe(() =>
    use(machine, [...processors, machine.dict(byName, true), shared, machine.dict(named, true), ...contexts], words, site, MAX_DEPTH + 1),
  );
};

export const templates: Library = {
  packages: /^(flask|fastapi|starlette|jinja2|request)$/,
  calls: [
    [/^flask\.(render|stream)_template(_string)?$|\.TemplateResponse$|^response(\.\w+\(\))*\.render$/, render],
    [/\.(get_template|from_string|Template)\(\)\.render$/, render],
    [
      /\.Jinja2Templates$/,
      (machine, { named }) => void machine.store(TemplateHelpers).processors.push(...flatten([named.get("context_processors")])),
    ],
  ],
  members: [
    [
      /\.(jinja_env|Jinja2Templates\(\)\.env|Environment\(\))\.(globals|filters|tests)$/,
      (machine, site) => {
        if (!machine.atStartup) return undefined;
        machine.record(site, { kind: "effect" });
        return (machine.store(TemplateHelpers).shared ??= { ...machine.dict([], true), others: [UNKNOWN] });
      },
    ],
  ],
};
