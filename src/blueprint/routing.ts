/** Where API Gateway's matching and the app's differ, and what each function needs so that the app's wins. */
import type { Route } from "../analysis/analysis";
import type { Rule } from "../analysis/frameworks/model";
import { covers, isRest, isVariable, segmentsOf } from "../analysis/frameworks/paths";
import type { Analysis } from "../analysis/analysis";
import { callsTo } from "../analysis/hazards/found";
import type { Slices } from "../slicing/slices";
import { PathIndex } from "./path-index";

/** One is the catch-all's. */
const MAX_GATEWAY_ROUTES = 299;
/** Each route adds a statement to the function's resource policy, which holds 20 KB. */
const MAX_ROUTES_PER_FUNCTION = 40;
const GATEWAY_METHOD = /^(ANY|GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/;
const PLAIN_SEGMENT = /^[\w.:-]+$/;

/**
 * The gateway's path for each route that can have one. It has no trailing slash, its variables are whole segments, and
 * siblings share their variables' names. The others are reached through the catch-all.
 */
export function gatewayPaths(groups: Route[][], spareResources: number): Map<Route, string> {
  const paths = new Map<Route, string>();
  const taken = new Set<string>();
  const names = new Map<string, string>();
  const limit = Math.min(MAX_GATEWAY_ROUTES, spareResources);
  const wanted = groups.flatMap((routes) =>
    routes
      .filter(({ isListed, method }) => isListed && GATEWAY_METHOD.test(method))
      .slice(0, MAX_ROUTES_PER_FUNCTION)
      .map((route, position) => ({ route, position })),
  );
  const rank = ({ route, position }: (typeof wanted)[number]): number => 2 * position + Number(/.\/$/.test(route.path));
  for (const { route } of wanted.sort((a, b) => rank(a) - rank(b))) {
    let path = "";
    for (const segment of segmentsOf(route.path)) {
      const suffix = isRest(segment) ? "+" : "";
      let name = segment.match(/\{(\w+)/)?.[1] ?? "segment";
      while (path.includes(`{${name}}`)) name += "2";
      if (!PLAIN_SEGMENT.test(segment) && !names.has(path + suffix)) names.set(path + suffix, name);
      path += PLAIN_SEGMENT.test(segment) ? `/${segment}` : `/{${names.get(path + suffix)}${suffix}}`;
      if (suffix) break;
    }
    const key = `${route.method} ${path}`;
    if (taken.has(key) || taken.size >= limit) continue;
    taken.add(key);
    paths.set(route, path || "/");
  }
  return paths;
}

/** The order in which the catch-all tries routes: as the gateway would, literal segments first. */
export function bySpecificity(a: Pick<Route, "path" | "method">, b: Pick<Route, "path" | "method">): number {
  const weigh = ({ path, method }: typeof a): string =>
    `${segmentsOf(path)
      .map((segment) => (isRest(segment) ? 3 : isVariable(segment) ? 2 : 1))
      .join("")}${method === "ANY" ? "0b" : "0a"}`;
  const restFirst = Number(a.path.includes("+}")) - Number(b.path.includes("+}"));
  return restFirst || (weigh(a) < weigh(b) ? -1 : weigh(a) > weigh(b) ? 1 : 0);
}

export interface Reach {
  /** The rules that the function answers by itself. */
  served: Set<Rule>;
  /** Rules that its requests may turn out to be for, which their own functions answer. */
  handedOver: Set<Rule>;
}

export class Routing {
  private readonly order: Map<Rule, number>;
  private readonly segments: Map<Rule, string[]>;
  private readonly index = new PathIndex<Rule>();
  private readonly rewritesMethod: boolean;

  constructor(
    private readonly analysis: Analysis,
    private readonly slices: Slices,
    private readonly onGateway: Set<Rule>,
  ) {
    const { rules } = analysis.app;
    this.order = new Map(rules.map((rule, index) => [rule, index]));
    this.segments = new Map(rules.map((rule) => [rule, segmentsOf(rule.path.toLowerCase())]));
    for (const rule of rules) this.index.add(this.segments.get(rule)!, rule);
    this.rewritesMethod = callsTo(analysis, /^method-override$|^request\.method=$/).length > 0;
  }

  reachOf(routes: Route[], canServe: (rule: Rule) => boolean): Reach {
    const { requests, app } = this.analysis;
    const own = routes.flatMap(({ rules }) => rules);
    const served = new Set(own);
    const handedOver = new Set<Rule>();
    for (const rule of own) {
      const rivals = this.rivalsOf(rule);
      let passedOnAt = Infinity;
      for (const other of [...rivals, rule].sort((a, b) => this.order.get(a)! - this.order.get(b)!)) {
        const isLater = this.order.get(other)! > this.order.get(rule)!;
        const isSameMethod = other.method === rule.method || other.method === "ANY";
        const alwaysFirst =
          app.framework !== "flask" &&
          !isLater &&
          isSameMethod &&
          !other.isPattern &&
          !other.isUnresolved &&
          covers(this.segments.get(other)!, this.segments.get(rule)!);
        const endpoint = this.slices.endpointOf.get(other);
        const isLoaded = !endpoint || [...served].some((mine) => this.slices.endpointOf.get(mine) === endpoint);
        const isReached = served.has(other) || passedOnAt < this.order.get(other)! || this.mayReach(rule, other, isLater);
        if (!isReached) continue;
        if (served.has(other) || (canServe(other) && (alwaysFirst || isLoaded || (passedOnAt < Infinity && isSameMethod))))
          served.add(other);
        else handedOver.add(other);
        if (served.has(other) && requests.fallsThrough(other)) passedOnAt = Math.min(passedOnAt, this.order.get(other)!);
      }
      for (const other of this.parentsOf(rule)) handedOver.add(other);
    }
    return { served, handedOver: new Set([...handedOver].filter((rule) => !served.has(rule))) };
  }

  private rivalsOf(rule: Rule): Rule[] {
    const anyMethod = rule.method === "ANY" || (this.rewritesMethod && rule.method === "POST");
    const methods = [rule.method, "ANY", ...(rule.method === "HEAD" ? ["GET"] : [])];
    return this.index
      .overlapping(this.segments.get(rule)!)
      .filter((other) => other !== rule && (anyMethod || methods.includes(other.method)));
  }

  /** The gateway is reported to let a last variable match nothing, so that `/todos/` would reach `/todos/{id}`. */
  private parentsOf(rule: Rule): Rule[] {
    const segments = this.segments.get(rule)!;
    if (!isVariable(segments.at(-1) ?? "")) return [];
    const takesSlash = (other: Rule): boolean => this.analysis.app.framework !== "flask" || other.path.endsWith("/");
    return this.index
      .overlapping(segments.slice(0, -1))
      .filter(
        (other) =>
          other.method === rule.method &&
          other !== rule &&
          takesSlash(other) &&
          !other.path.includes("+}") &&
          covers(this.segments.get(other)!, segments.slice(0, -1)),
      );
  }

  /** Whether the app may choose `other` for a request that the gateway sent to `rule`. */
  private mayReach(rule: Rule, other: Rule, isLater: boolean): boolean {
    const { framework } = this.analysis.app;
    const [mine, theirs] = [this.segments.get(rule)!, this.segments.get(other)!];
    const isNarrower = covers(mine, theirs) && !covers(theirs, mine);
    if (rule.isConstrained || (rule.method !== other.method && other.method !== "ANY") || rule.path.includes("+}")) return true;
    if (framework === "express") return !isLater;
    // Python's routers mind letter case and slashes as the gateway does.
    if (rule.path.endsWith("/") !== other.path.endsWith("/")) return true;
    if (isNarrower && this.onGateway.has(other)) return false;
    return framework === "fastapi" ? !isLater : isNarrower || !covers(theirs, mine);
  }
}
