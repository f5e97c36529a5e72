/** The blueprint as a graph in three columns: what starts a function, the functions, and what they use. */
import type { Blueprint, LambdaFunction } from "../../src/blueprint/types";
import type { Place } from "../../src/errors";
import { groupBy, uniqueBy } from "../../src/collections";
import { routeLabel, routesOf } from "../../src/extension/routes";
import { count } from "../../src/text";
import { matches, purposeOf, resourceName } from "../words";

export const COLUMNS = { endpoint: 0, schedule: 0, function: 1, monolith: 2, table: 2, bucket: 2, queue: 2, bus: 2, service: 2 };
export type Kind = keyof typeof COLUMNS;

export interface MapNode {
  id: string;
  kind: Kind;
  label: string;
  place?: Partial<Place>;
  /** The path prefix under which it can be folded away. */
  group?: string;
  /** It stands for all of its group. */
  isFolded?: boolean;
}

export interface Edge {
  from: string;
  to: string;
}

export interface Graph {
  nodes: MapNode[];
  edges: Edge[];
}

/** Adds a node unless it is there, and gives its id. */
type Add = (kind: Kind, name: string, rest?: Partial<MapNode>) => string;

const KIND_OF_SERVICE: Record<string, Kind> = { dynamodb: "table", s3: "bucket", sqs: "queue", events: "bus" };
const MAX_IN_GROUP = 30;

const idOf = (kind: Kind, name: string): string => `${kind} ${name}`;
const distinct = (edges: Edge[]): Edge[] => uniqueBy(edges, (edge) => `${edge.from}\n${edge.to}`);

export function graphOf(blueprint: Blueprint): Graph {
  const nodes = new Map<string, MapNode>();
  const edges: Edge[] = [];
  const add: Add = (kind, name, rest = {}) => {
    const id = idOf(kind, name);
    if (!nodes.has(id)) nodes.set(id, { id, kind, label: COLUMNS[kind] === 2 ? resourceName(blueprint, name) : name, ...rest });
    return id;
  };
  const { api_gateway: api, lambda_functions: functions } = blueprint;
  const groups = groupsOf(api.routes.map(({ path }) => path));
  const served = new Set([...functions.flatMap(routesOf), ...blueprint.monolith_routes].map(routeLabel));
  for (const [group, routes] of groupBy(api.routes, ({ path }) => groups.get(path)!))
    for (const route of routes) if (served.has(routeLabel(route))) add("endpoint", routeLabel(route), { place: route, group });
  for (const table of blueprint.dynamodb_tables) add("table", table.name, { place: table });
  for (const bucket of blueprint.s3_buckets) add("bucket", bucket.name, { place: bucket });
  for (const queue of blueprint.sqs_queues) add("queue", queue.name, { place: queue });

  for (const lambda of functions) {
    const routes = lambda.trigger.type === "proxy" ? blueprint.monolith_routes : routesOf(lambda);
    const [group, other] = new Set(routes.map(({ path }) => groups.get(path)));
    const id = add("function", lambda.name, { place: lambda, group: other ? undefined : group });
    const sources = routes.length > 0 ? routes.map((route) => add("endpoint", routeLabel(route))) : startersOf(blueprint, lambda, add);
    edges.push(...sources.map((from) => ({ from, to: id })));
    if (lambda.trigger.type === "proxy") edges.push({ from: id, to: add("monolith", "The monolith") });
    for (const permission of lambda.permissions ?? []) {
      const to = add(KIND_OF_SERVICE[permission.action.split(":")[0]!] ?? "service", permission.resource, { place: permission });
      if (!sources.includes(to)) edges.push({ from: id, to });
    }
  }
  for (const { name, producers = [] } of blueprint.sqs_queues)
    edges.push(...producers.map((producer) => ({ from: idOf("function", producer), to: idOf("queue", name) })));
  // The stack has one bus. Each producer's events are drawn apart, or every producer would seem to reach every consumer.
  for (const rule of blueprint.eventbridge_rules) {
    for (const producer of rule.producers) {
      const bus = add("bus", producer, { label: `Events of ${producer}`, place: rule });
      edges.push({ from: idOf("function", producer), to: bus }, { from: bus, to: idOf("queue", rule.queue) });
    }
  }
  return { nodes: [...nodes.values()], edges: distinct(edges) };
}

/** What starts a function that has no routes. */
function startersOf(blueprint: Blueprint, lambda: LambdaFunction, add: Add): string[] {
  const { name, trigger } = lambda;
  if (trigger.type === "queue") return [add("queue", trigger.queue)];
  if (trigger.type === "invoke")
    return blueprint.lambda_invoke_permissions.filter(({ to }) => to === name).map(({ from }) => idOf("function", from));
  const place = blueprint.schedules.find((schedule) => schedule.function === name) ?? lambda;
  return [add(trigger.type === "schedule" ? "schedule" : "endpoint", name, { label: purposeOf(blueprint, lambda), place })];
}

/** Gives each path the shortest prefix that it does not share with too many others. */
function groupsOf(paths: string[], depth = 1): Map<string, string> {
  const prefixOf = (path: string): string =>
    path
      .split("/")
      .slice(0, depth + 1)
      .join("/");
  return new Map(
    [...groupBy(paths, prefixOf)].flatMap(([prefix, members]) =>
      members.length > MAX_IN_GROUP && members.some((path) => path !== prefix)
        ? [...groupsOf(members, depth + 1)]
        : members.map((path): [string, string] => [path, prefix]),
    ),
  );
}

/** Makes one node of each group's endpoints and one of its functions, except in the groups that are open. */
export function fold({ nodes, edges }: Graph, isOpen: (group: string) => boolean): Graph {
  const foldedId = (node: MapNode): string => (node.group === undefined || isOpen(node.group) ? node.id : `${node.kind}s ${node.group}`);
  const ids = new Map<string, string>();
  const folded = [...groupBy(nodes, foldedId)].map(([id, members]): MapNode => {
    const { kind, group } = members[0]!;
    if (members.length === 1) return members[0]!;
    for (const member of members) ids.set(member.id, id);
    return {
      id,
      kind,
      group,
      isFolded: true,
      label: kind === "endpoint" ? `${group} (${members.length})` : count(members.length, "function"),
    };
  });
  return { nodes: folded, edges: distinct(edges.map(({ from, to }) => ({ from: ids.get(from) ?? from, to: ids.get(to) ?? to }))) };
}

/** The given nodes, all that they lead to, and all that leads to them. */
export function touchedBy({ edges }: Graph, ids: string[]): Set<string> {
  const follow = (near: keyof Edge, far: keyof Edge): Set<string> => {
    const leaving = groupBy(edges, (edge) => edge[near]);
    const found = new Set(ids);
    for (const id of found) for (const edge of leaving.get(id) ?? []) found.add(edge[far]);
    return found;
  };
  return new Set([...follow("from", "to"), ...follow("to", "from")]);
}

export function search(graph: Graph, query: string): Graph {
  const kept = touchedBy(
    graph,
    graph.nodes.flatMap(({ id, kind, label }) => (matches(query, `${kind} ${label}`) ? [id] : [])),
  );
  return {
    nodes: graph.nodes.filter(({ id }) => kept.has(id)),
    edges: graph.edges.filter(({ from, to }) => kept.has(from) && kept.has(to)),
  };
}
