/** What every framework is lowered to. */
import type { Scope } from "../evaluate/scope";
import type { Argument, Call } from "../languages/syntax";
import type { Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { BASE, type Closure, type Site, type Value } from "../evaluate/values";
import type { ParsedPath } from "./paths";

export type FrameworkName = "express" | "flask" | "fastapi";

/** One piece of code that a request passes through. Steps are shared between rules, so each is followed once. */
export interface Step {
  role: "before" | "handler" | "after";
  value: Value;
  site: Site;
  /** Calls it as the framework would, and says whether it can let the request go on. */
  run(machine: Machine): Outcome;
  /** The functions that stand between the request and the step's own code. */
  guards?: Closure[];
  /** Where Express middleware is mounted; it sees only the rest of the path. */
  mount?: string;
}

export interface Outcome {
  passes: boolean;
  /** Express's `next("route")`. */
  skipsRoute?: boolean;
}

/** One run of a call that gives Express some handlers. */
export interface Registration {
  call: Call;
  scope: Scope;
  handlers: Argument[];
  /** The app has replaced the router's method, and may wrap each handler that it is given. */
  isIntercepted?: boolean;
}

/** One method and path, as one registration declares it. */
export interface Rule extends ParsedPath {
  /** In capitals, or ANY. */
  method: string;
  site: Site;
  registration?: Registration;
  /** What was registered: a function, or a class of views. */
  view: Value;
  /** Flask's name for it, with those of its blueprints. */
  endpoint?: string;
  /** What FastAPI's `Security` asks for. */
  scopes?: Value[];
  /** In order, ending with the handler. */
  steps: Step[];
  /** Hooks, error handlers, and middleware that only some of the rule's requests meet. */
  around: Step[];
  /** Middleware that a request meets when the handler passes it on. */
  later: Step[];
  /** What runs when Flask answers OPTIONS on the rule's path by itself. No route's function gets that request. */
  onOptions?: Step[];
  /** The path could not be worked out; `path` holds its known beginning. */
  isUnresolved?: boolean;
}

export interface WebApp {
  framework: FrameworkName;
  site: Site;
  /** In the order in which the framework tries them. */
  rules: Rule[];
  /** What a request that matches no rule can meet. */
  unmatched: Step[];
  /** Paths that describe the API by looking at every handler. */
  descriptionPaths: string[];
  /** Every place where a router has something on a path, for telling which routers a request can touch. */
  reach: { path: string; router: object; site: Site }[];
  /** The call that starts the server, or the file and expression that give a WSGI or ASGI app. */
  listens?: Site;
  value: Value;
}

/** What can run for a request that no route's function gets. */
export const straySteps = ({ unmatched, rules }: WebApp): Step[] => [...unmatched, ...rules.flatMap(({ onOptions = [] }) => onOptions)];

export interface Framework {
  name: FrameworkName;
  library: Library;
  /** The apps that start-up made, less those mounted in others. */
  apps(machine: Machine): WebApp[];
}

export const HTTP_METHODS = ["get", "post", "put", "patch", "delete", "head", "options"];

/** The function inside a stack of decorators or wrappers, and those around it, outermost first. */
export function layersOf(value: Value | undefined): Closure[] {
  const layers: Closure[] = [];
  for (let layer = value; layer?.kind === "function" && !layers.includes(layer); layer = layer.wraps) layers.push(layer);
  return layers;
}

/** The app as its own code sees it: an instance of its own class, when it extends the framework's. */
export const ownObjectFor = (machine: Machine, app: Value): Value =>
  [...machine.instances.values()].find(({ props }) => props.get(BASE) === app) ?? app;

/** Like `layersOf`, and also through a wrapper from a package. */
export function wrapped(view: Value): Closure[] {
  const inner =
    view.kind === "external" ? view.invocation?.positional.find(({ kind }) => kind === "function" || kind === "external") : undefined;
  const layers = layersOf(view);
  const next = inner ?? layers.at(-1)?.wraps;
  return next?.kind === "external" || inner ? [...layers, ...wrapped(next!)] : layers;
}
