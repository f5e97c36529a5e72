export interface RoutePattern {
  /** In capitals, or ANY. */
  method: string;
  /** In the form `/users/{id}` or `/files/{rest+}`. */
  path: string;
}

export const isSafeMethod = (method: string): boolean => ["GET", "HEAD", "OPTIONS"].includes(method);

const expressions = new Map<string, RegExp>();

function expressionOf(path: string): RegExp {
  const source = path
    .replace(/\/$/, "")
    .replace(/\{[^}]*\}|[^\w/]/g, (part) => (part.length === 1 ? `\\${part}` : part.endsWith("+}") ? ".*" : "[^/]+"));
  return expressions.get(path) ?? expressions.set(path, new RegExp(`^${source}/?$`)).get(path)!;
}

/** The first route that matches, as the frameworks pick it. `routes` are in the order in which the app tries them. */
export function findRoute<Route extends RoutePattern>(routes: Route[], method: string, path: string): Route | undefined {
  const [pathname = ""] = path.split("?");
  const [first, ...later] = routes.filter((route) => ["ANY", method].includes(route.method) && expressionOf(route.path).test(pathname));
  // An app that has both `/a` and `/a/` tells them apart.
  const twin =
    first && later.find((route) => [`${first.path}/`, first.path.replace(/\/$/, "")].includes(route.path) && route.path !== first.path);
  const found = twin && twin.path.endsWith("/") === pathname.endsWith("/") ? twin : first;
  return found ?? (method === "HEAD" ? findRoute(routes, "GET", path) : undefined);
}

/** Encodes no more than it must. API Gateway decodes a path, so `%40` would reach only the monolith as it was written. */
export const encodePath = (path: string): string => encodeURI(path).replace(/[?#]/g, encodeURIComponent);
