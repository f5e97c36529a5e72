/** Runs the app's set-up scripts, whose calls say what its tables are. */
import { posix } from "node:path";
import type { Machine } from "./evaluate/machine";
import type { Module } from "./evaluate/modules";
import { type Closure, constant, type Site, UNKNOWN, type Value } from "./evaluate/values";
import { languageOf } from "./languages/parse";
import { type Parameter, textOf } from "./languages/syntax";
import { createMachine } from "./libraries";
import type { Project } from "./project/project";

const SET_UP = /(set-?up|create|init(?!__)|migrat|provision|bootstrap|manage)[^/]*$|(^|\/)(cli|scripts?|tools|bin)[./]/i;

const TAKES_COMMANDS = /^(?=[^]*__main__)[^]*\b(sys\.argv|argparse)\b/;

/** The client to hand to a set-up function that takes one. */
function anyClient(machine: Machine, site: Site): Value {
  if (site.file.language === "javascript") return machine.package("@aws-sdk/client-dynamodb", "@aws-sdk/client-dynamodb.DynamoDB()");
  return machine.call(machine.package("boto3", "boto3.client"), [constant("dynamodb")], site);
}

/** A module may only offer the function that a command or a test calls. */
export function callOffered(machine: Machine, { scope, value: exported }: Module): void {
  const offered = [exported, ...(exported.kind === "dict" ? exported.props.values() : []), ...scope.variables.values()];
  const requiredBy = ({ node }: Closure): Parameter[] => node.params.filter(({ fallback }) => !fallback);
  const own = offered.filter((value): value is Closure => value.kind === "function" && value.scope.file === scope.file);
  // A helper is best reached through its caller, which knows its arguments.
  for (const value of own.sort((a, b) => Math.sign(requiredBy(a).length) - Math.sign(requiredBy(b).length))) {
    if (machine.atStartup && machine.invoked.has(value)) continue;
    const required = requiredBy(value);
    machine.call(
      value,
      required.map(({ target }, index) => {
        const isOption = target.kind === "name" && /table$|prefix|stage/i.test(target.name) && value.node.decorators.length > 0;
        return isOption ? machine.package("global", `options.${target.name}`) : index === 0 ? anyClient(machine, value.site!) : UNKNOWN;
      }),
      value.site!,
    );
  }
}

/** A Python script imports from its own folder, and from those that it adds to `sys.path`. */
function importRootsOf(project: Project, path: string): string[] {
  const added =
    project
      .text(path)
      .match(/sys\.path\..*/g)
      ?.join()
      .match(/(?<=["'/])\w+(?=["'])/g) ?? [];
  return [posix.dirname(path), ...added].filter((folder) => project.list(folder) && !project.has(`${folder}/__init__.py`));
}

/** The scripts that may run one of these files, and give it the settings that name its tables. */
export function runnersOf({ project, modules }: Machine, files: string[]): string[] {
  const names = files.filter(languageOf).flatMap((path) =>
    path
      .replace(/\.\w+$/, "")
      .split("/")
      .slice(-2),
  );
  // The app's own entry may set the tables up when its command line says so.
  const isRunner = (path: string): boolean =>
    ((SET_UP.test(path) && !modules.loaded.has(path)) || TAKES_COMMANDS.test(project.text(path))) && !files.includes(path);
  return names.length === 0
    ? []
    : project.codeFiles().filter((path) => isRunner(path) && names.some((name) => project.text(path).includes(name)));
}

export const commandsOf = ({ closures }: Machine): Closure[] =>
  [...closures.values()].filter(({ node, scope }) =>
    node.decorators.some((decorator) => /\.command\b/.test(textOf(scope.file, decorator))),
  );

export function runScript(project: Project, path: string): Machine {
  const machine = createMachine(project);
  const { roots } = project.python;
  project.python.roots = [...new Set([...roots, ...importRootsOf(project, path)])];
  callOffered(machine, machine.modules.load(path, undefined, true));
  // A command-line package calls the function that it was given for a command.
  for (const { closure } of [...machine.hooks])
    if (closure.scope.file.path === path && !closure.node.decorators.length) machine.call(closure, [], closure.site!, { isOpen: true });
  // A factory may declare commands inside itself.
  for (const command of commandsOf(machine))
    if (command.scope.file.path === path && command.scope.frame) machine.call(command, [], command.site!, { isOpen: true });
  project.python.roots = roots;
  return machine;
}
