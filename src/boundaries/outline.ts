/** An app in few enough lines for a reader who has no code: its classes, or in a large app its folders. */
import { posix } from "node:path";
import { groupBy } from "../collections";
import type { Study } from "./contexts";
import { distinct, ranked } from "./model";
import type { Assignment } from "./score";
import type { Unit } from "./types";

const MOST = { members: 400, links: 800, examples: 5 };

interface Member {
  /** A class's id, or a folder with its slash. */
  name: string;
  context: string;
  file?: string;
  role?: Unit["role"];
  /** In a folder. */
  classes?: number;
  tables?: string[];
  routes?: string[];
}

export interface Outline {
  members: Member[];
  links: [from: string, to: string, dependencies: number][];
  /** The ids that a class's id, or any folder with its slash, stands for. */
  classesOf(name: string): string[];
}

export function outlineOf({ model: { units, routes }, pairs, owners }: Study, assignment: Assignment): Outline {
  const groups = groupsOf(units);
  const nameOf = new Map([...groups].flatMap(([name, group]) => group.map(({ id }) => [id, name] as const)));
  const examples = (items: (readonly [id: string, text: string])[]) => {
    const byMember = groupBy(items, ([id]) => nameOf.get(id));
    return (name: string) =>
      byMember.has(name) ? distinct(byMember.get(name)!.map(([, text]) => text)).slice(0, MOST.examples) : undefined;
  };
  const tablesOf = examples([...owners].map(([table, { id }]) => [id, table] as const));
  const routesOf = examples(routes.map((route) => [route.class, route.path] as const));
  const ends = pairs.map(({ from, to }) => [nameOf.get(from)!, nameOf.get(to)!]).filter(([from, to]) => from !== to);
  return {
    members: [...groups].map(([name, group]) => ({
      name,
      context: ranked(group.map(({ id }) => [assignment.get(id)!, 1] as const))[0]![0],
      ...(name.endsWith("/") ? { classes: group.length } : { file: group[0]!.file, role: group[0]!.role }),
      tables: tablesOf(name),
      routes: routesOf(name),
    })),
    links: ranked(ends.map((pair) => [pair.join("\n"), 1] as const))
      .slice(0, MOST.links)
      .map(([pair, count]) => [...(pair.split("\n") as [string, string]), count]),
    classesOf: (name) =>
      units.filter(({ id, file }) => (name.endsWith("/") ? name === "./" || file.startsWith(name) : id === name)).map(({ id }) => id),
  };
}

/** By class, or else by folder, at the greatest depth that gives few enough. */
function groupsOf(units: Unit[]): Map<string, Unit[]> {
  let groups = groupBy(units, ({ id }) => id);
  for (let depth = Math.max(...units.map(({ file }) => file.split("/").length)); groups.size > MOST.members && depth > 0; depth--)
    groups = groupBy(units, ({ file }) => `${posix.dirname(file).split("/").slice(0, depth).join("/")}/`);
  return groups;
}
