import { posix } from "node:path";
import type { Resource, TemplatePath } from "../../sam/template";
import { asList } from "../../sam/values";
import { MAX_VARIABLE_BYTES } from "../../sam/variables";
import { groupBy } from "../../collections";
import { type Check, error, type Problem, warning } from "../check";
import type { Files } from "../files";
import { gatewayRoutes } from "../stack/routes";
import { propertyPath, SAM_FUNCTION, type Stack } from "../stack/stack";

const MB = 1024 * 1024;
const RANGES = { Timeout: [1, 900], MemorySize: [128, 10240] } as const;
/** What SAM makes for an event, where that is more than one resource. */
const RESOURCES_BY_EVENT: Record<string, number> = {
  Schedule: 2,
  ScheduleV2: 2,
  EventBridgeRule: 2,
  CloudWatchEvent: 2,
  SNS: 2,
  CloudWatchLogs: 2,
  IoTRule: 2,
};
/** Each adds a statement of about 400 bytes to a resource policy of 20 KB. */
const MAX_ROUTES_PER_FUNCTION = 50;

/** A lower bound: what has a condition is not counted. */
function expandedCount(stack: Stack): number {
  const own = ({ type, properties }: Resource): number => {
    if (type === SAM_FUNCTION) return 1 + Number(properties.Role === undefined) + (properties.AutoPublishAlias ? 2 : 0);
    return { "AWS::Serverless::Api": 3, "AWS::Serverless::HttpApi": 2 }[type] ?? 1;
  };
  const counts = [
    ...[...stack.template.resources.values()].map((resource) => (resource.condition ? 0 : own(resource))),
    ...stack.eventsOf().map(({ fn, type }) => (fn.condition ? 0 : (RESOURCES_BY_EVENT[type] ?? 1))),
  ];
  return counts.reduce((sum, count) => sum + count, 0);
}

/** Without what a build leaves out or installs afresh. */
function sizeOf(files: Files, path: string, sizes: Map<string, number>, depth = 0): number {
  if (!sizes.has(path)) {
    const names = depth > 12 ? [] : files.list(path).filter((name) => !/^(\..*|node_modules|__pycache__|venv|env)$/.test(name));
    sizes.set(
      path,
      files.isFolder(path)
        ? names.reduce((sum, name) => sum + sizeOf(files, posix.join(path, name), sizes, depth + 1), 0)
        : files.size(path),
    );
  }
  return sizes.get(path)!;
}

export const limits: Check = {
  id: "limits",
  *run({ files, stack, code }) {
    const { source, symbols, template } = stack;
    function* atMost(limit: number, count: number, what: string, path: TemplatePath, owner = "A template"): Iterable<Problem> {
      if (count > limit)
        yield error(
          `${owner}:${what}`,
          source.atKey(path),
          `${owner} can have ${limit} ${what} and has ${count}, so the deploy would fail.`,
        );
    }
    yield* atMost(500, expandedCount(stack), "resources, with those that SAM adds,", ["Resources"]);
    for (const section of ["Parameters", "Outputs", "Mappings"] as const)
      yield* atMost(200, Object.keys(template.section(section)).length, section.toLowerCase(), [section]);
    yield* atMost(MB, Buffer.byteLength(JSON.stringify(template.data)), "bytes", ["Resources"]);
    yield* atMost(60, new Set(template.text.match(/\{\{resolve:.*?\}\}/g)).size, "dynamic references", ["Resources"]);

    const routes = gatewayRoutes(stack);
    for (const [apiId, own] of groupBy(
      routes.filter(({ event }) => event.type === "HttpApi"),
      (route) => route.apiId,
    ))
      yield* atMost(300, own.length, "routes", ["Resources", apiId], apiId);
    for (const [fn, own] of groupBy(routes, ({ event }) => event.fn)) {
      if (own.length > MAX_ROUTES_PER_FUNCTION)
        yield warning(
          `${fn.id}:policy`,
          source.atKey(propertyPath(fn, "Events")),
          `${own.length} routes may overflow the 20 KB resource policy of ${fn.id}.`,
        );
    }

    for (const fn of stack.functions) {
      for (const [name, [low, high]] of Object.entries(RANGES)) {
        const value = Number(symbols.literal(fn.properties[name]));
        const path = stack.pathOf(fn, name);
        // Managed instances have limits of their own.
        if ((value < low || value > high) && !fn.properties.CapacityProviderConfig)
          yield error(`${path[1]}:${name}`, source.at(path), `${name} is from ${low} to ${high}, so the deploy would fail.`);
      }
      yield* atMost(
        5,
        asList(fn.properties.Layers).filter((layer) => !JSON.stringify(layer).includes("Fn::If")).length,
        "layers",
        stack.pathOf(fn, "Layers"),
        fn.id,
      );
      const text = Object.entries(stack.variablesOf(fn) ?? {}).map(([name, value]) => name + (symbols.literal(value) ?? ""));
      yield* atMost(MAX_VARIABLE_BYTES, Buffer.byteLength(text.join("")), "bytes of variables", stack.pathOf(fn, "Environment"), fn.id);
      yield* atMost(
        64,
        symbols.literal(fn.properties.FunctionName)?.length ?? 0,
        "characters in its name",
        propertyPath(fn, "FunctionName"),
        fn.id,
      );
    }
    const sizes = new Map<string, number>();
    for (const { fn, folder, bundle, layers } of code) {
      const folders = [...(bundle ? [] : [folder]), ...layers.map((layer) => layer.folder)];
      const bytes = folders.reduce((sum, each) => sum + sizeOf(files, each, sizes), 0);
      yield* atMost(250, Math.floor(bytes / MB), "MB of code and layers", stack.pathOf(fn, "CodeUri"), fn.id);
    }
  },
};
