/** Writes a random Express app. Each answer names the middleware and handlers that the request went through. */
import { HOSTILE_COMMENT, joined, LITERALS, type PathForm, type Sketch } from "./sketch";

const PATHS: PathForm[] = [
  ...LITERALS,
  ["/:id", "/7", "/x"],
  ["/a/:id", "/a/7", "/a/b"],
  ["/:id/b", "/7/b", "/a/b"],
  ["/:id/:part", "/x/y"],
  ["/:id.json", "/7.json"],
];
const PATHS_OF: Record<number, PathForm[]> = {
  4: [
    ["/a/*", "/a/x/y", "/a/"],
    ["*", "/x/y/z"],
    ["/b/:id?", "/b", "/b/7"],
    ["/:id(\\d+)", "/7", "/x"],
  ],
  5: [
    ["/a/*rest", "/a/x/y", "/a/"],
    ["/{*all}", "/x/y/z"],
    ["/b{/:id}", "/b", "/b/7"],
  ],
};
const PREFIXES: PathForm[] = [...LITERALS.slice(0, 3), ["/", "/"], ["/api", "/api"], ["/:org", "/acme"]];
const HELPERS = `const note = (res, name) => res.append("x-trace", name);
const trace = (name) => (req, res, next) => (note(res, name), next());
const guard = (req, res, next) => (req.get("authorization") ? next() : res.status(401).json({ error: "no key" }));
const wrap = (handler) => (req, res, next) => Promise.resolve(handler(req, res, next)).catch(next);
`;

export function expressApp(sketch: Sketch): void {
  const { random } = sketch;
  const version = random.pick([4, 5]);
  const isEsModule = random.oneIn(2);
  const text = JSON.stringify;
  const load = (names: string, from: string): string =>
    isEsModule ? `import ${names} from "${from}";` : `const ${names} = require("${from}");`;
  const exporting = (names: string[]): string => `${isEsModule ? "export" : "module.exports ="} { ${names.join(", ")} };`;
  const head = [load("express", "express"), load("{ note, trace, guard, wrap }", "./helpers.js")];
  const controllers = new Map<string, string>();

  function handler(imports: string[], lines: string[]): string {
    const name = sketch.name("handle");
    const answer = `res.json({ name: "${name}", params: req.params, base: req.baseUrl, route: String(req.route.path) });`;
    const passOn = random.pick(["next()", 'next("route")', 'next("router")', `next(new Error("${name}"))`]);
    const body = random.pick([answer, answer, answer, `if (req.query.pass) return ${passOn};\n  ${answer}`, `${passOn};`]);
    const code = `(req, res, next) => {\n  // ${HOSTILE_COMMENT}\n  note(res, "${name}");\n  ${body}\n}`;
    const place = random.pick(["inline", "inline", "wrapped", "named", "controller", "again"]);
    if (place === "inline") return code;
    if (place === "wrapped") return `wrap(async ${code})`;
    if (place === "named") return (lines.push(`const ${name} = ${code};`), name);
    const shared = place === "again" && controllers.size > 0 ? random.pick([...controllers.keys()]) : name;
    if (shared === name) controllers.set(name, `const ${name} = ${code};`);
    imports.push(load(`{ ${shared} }`, "./controllers.js"));
    return shared;
  }

  function fill(router: string, prefixes: string[], imports: string[], lines: string[], depth: number): void {
    const middleware = (): string => (random.oneIn(3) ? "guard" : `trace("${sketch.name("step")}")`);
    const path = (): string => text(sketch.path([...PATHS, ...PATHS_OF[version]!], prefixes));
    const handlers = (): string =>
      [...random.some(0, 1, middleware), ...random.some(1, 1 + random.below(2), () => handler(imports, lines))].join(", ");
    const method = (): string => random.pick(["get", "get", "get", "post", "delete", "all", "head", "options"]);
    const route = () => `${router}.${method()}(${path()}, ${handlers()});`;
    const mount = (): string => {
      if (depth === 2) return route();
      const [prefix, ...examples] = random.pick(PREFIXES);
      const name = sketch.name("router");
      const options = random.pick(["", "", "{ mergeParams: true }", "{ strict: true }", "{ caseSensitive: true }"]);
      const [ownImports, ownLines] = random.oneIn(3) ? [imports, lines] : [[...head], []];
      ownLines.push(`const ${name} = ${random.oneIn(8) ? "express()" : `express.Router(${options})`};`);
      const alias = random.oneIn(6) ? ["/v2"] : [];
      fill(name, joined(prefixes, [...examples, ...alias]), ownImports, ownLines, depth + 1);
      if (ownLines !== lines) {
        sketch.files[`${name}.js`] = [...new Set(ownImports), ...ownLines, exporting([name])].join("\n");
        imports.push(load(`{ ${name} }`, `./${name}.js`));
      }
      return [prefix, ...alias].map((at) => `${router}.use(${[text(at), ...random.some(0, 1, middleware), name].join(", ")});`).join("\n");
    };
    const others = [
      () => `${router}.use(${middleware()});`,
      () => `${router}.use(${text(random.pick(PREFIXES)[0])}, ${middleware()});`,
      () => `${router}.route(${path()}).${method()}(${handlers()}).${method()}(${handlers()});`,
      () => `${router}.${method()}([${path()}, ${path()}], ${handlers()});`,
      () => `${router}.get(/^\\/a+$/, ${handlers()});`,
      () => `${router}.param("id", (req, res, next, id) => (id === "x" ? next("route") : (note(res, "id"), next())));`,
      () => `${router}.use((error, req, res, next) => res.status(500).json({ error: error.message, by: "${router}" }));`,
    ];
    for (const statement of random.some(2, 6, () => random.pick([route, route, mount, random.pick(others), random.pick(others)])))
      lines.push(statement());
  }

  const [imports, lines] = [[...head], ["const app = express();"]];
  if (random.oneIn(6)) lines.push(`app.set("${random.pick(["strict routing", "case sensitive routing"])}", true);`);
  lines.push('app.get("/health", (req, res) => res.json({ ok: true }));');
  fill("app", [""], imports, lines, 0);
  if (random.oneIn(2)) lines.push('app.use((req, res) => res.status(404).json({ error: "none" }));');
  lines.push("app.use((error, req, res, next) => res.status(500).json({ error: error.message }));");
  Object.assign(sketch.files, {
    "package.json": text({ type: isEsModule ? "module" : undefined, dependencies: { express: `^${version}.0.0` } }),
    "helpers.js": HELPERS + exporting(["note", "trace", "guard", "wrap"]),
    "controllers.js": [head[1], ...controllers.values(), exporting([...controllers.keys()])].join("\n"),
    "server.js": [...new Set(imports), ...lines, 'app.listen(0, "127.0.0.1");'].join("\n"),
  });
}
