/** Writes a random Flask app. Each answer names the hooks and the view that the request went through. */
import { HOSTILE_COMMENT, indented, joined, LITERALS, type PathForm, type Sketch } from "./sketch";

const PATHS: PathForm[] = [
  ...LITERALS,
  ["/<id>", "/7", "/x"],
  ["/<int:id>", "/7", "/x"],
  ["/<id>/", "/x/", "/x"],
  ["/a/<id>", "/a/7", "/a/b"],
  ["/<int:id>/b", "/7/b", "/a/b"],
  ["/<id>.json", "/7.json"],
  ["/<any(a, b):id>", "/a", "/x"],
  ["/a/<path:rest>", "/a/x/y", "/a/"],
  ["/<path:rest>", "/x/y/z"],
];
const PREFIXES = ["/a", "/b", "/a/b", "/api", ""];
const HEAD = `from flask import Blueprint, Flask, abort, current_app, g, request, url_for
from flask.views import MethodView

from helpers import guarded, note, public
`;
const HELPERS = `from functools import wraps

from flask import g, request

def note(name):
    g.setdefault("trace", []).append(name)

def public(view):
    view.is_public = True
    return view

def guarded(view):
    @wraps(view)
    def check(*args, **kwargs):
        return view(*args, **kwargs) if "authorization" in request.headers else ({"error": "no key"}, 401)
    return check
`;

export function flaskApp(sketch: Sketch): void {
  const { random } = sketch;
  const text = JSON.stringify;

  function body(name: string): string[] {
    const answer = `return {"name": "${name}", "args": args, "endpoint": request.endpoint, "url": url_for(request.endpoint, **args)}`;
    const failure = random.pick(["abort(404)", "abort(403)", `raise ValueError("${name}")`]);
    return indented([`# ${HOSTILE_COMMENT}`, `note("${name}")`, ...(random.oneIn(3) ? [`if request.args:\n    ${failure}`] : []), answer]);
  }

  function fill(owner: string, prefixes: string[], imports: string[], lines: string[], depth: number): void {
    const rule = (): string => text(sketch.path(PATHS, prefixes)) + (random.oneIn(6) ? ", strict_slashes=False" : "");
    const methods = (): string => text(random.pick([["GET"], ["POST"], ["GET", "POST"], ["DELETE"], ["GET", "OPTIONS"], ["HEAD"]]));
    const view = (name: string): string[] => [...random.pick([[], [], ["@guarded"], ["@public"]]), `def ${name}(**args):`, ...body(name)];
    const decorator = (): string =>
      random.pick([() => `route(${rule()}, methods=${methods()})`, () => `get(${rule()})`, () => `post(${rule()})`])();
    const route = (name: string) => [...random.some(1, 1 + random.below(2), () => `@${owner}.${decorator()}`), ...view(name)];
    const hook = (name: string, kind: string, ...code: string[]) => [
      `@${owner}.${kind}`,
      `def ${name}(${/^before/.test(kind) ? "" : "given"}):`,
      ...indented(code),
    ];
    const mount = (name: string): string[] => {
      if (depth === 2) return route(name);
      const prefix = random.pick(PREFIXES);
      const [ownImports, ownLines] = random.oneIn(3) ? [imports, lines] : [[HEAD], []];
      const [atCreation, atMount] = random.pick([
        [`, url_prefix="${prefix}"`, ""],
        ["", `, url_prefix="${prefix}"`],
      ]);
      const alias = random.oneIn(6) ? ["/v2"] : [];
      ownLines.push(`${name} = Blueprint("${name}", __name__${atCreation})`);
      fill(name, joined(prefixes, [prefix, ...alias]), ownImports, ownLines, depth + 1);
      if (ownLines !== lines) {
        sketch.files[`${name}.py`] = [...ownImports, ...ownLines, ""].join("\n");
        imports.push(`from ${name} import ${name}`);
      }
      return [atMount, ...alias.map((at) => `, name="${name}v2", url_prefix="${at}"`)].map(
        (rest) => `${owner}.register_blueprint(${name}${rest})`,
      );
    };
    const others = [
      (name: string) => hook(name, "before_request", `note("${name}")`),
      (name: string) => hook(name, owner === "app" ? "before_request" : "before_app_request", `note("${name}:" + str(request.endpoint))`),
      (name: string) =>
        hook(
          name,
          "before_request",
          'is_public = getattr(current_app.view_functions.get(request.endpoint), "is_public", False)',
          'if not is_public and "authorization" not in request.headers:\n    abort(401)',
        ),
      (name: string) => hook(name, "after_request", `note("${name}")`, "return given"),
      (name: string) =>
        hook(name, `errorhandler(${random.pick(["404", "405", "ValueError", "Exception"])})`, `return {"by": "${name}"}, 418`),
      (name: string) => [...view(name), `${owner}.add_url_rule(${rule()}, view_func=${name}, methods=${methods()})`],
      (name: string) => [
        `class View_${name}(MethodView):`,
        ...(random.oneIn(3) ? ["    decorators = [guarded]"] : []),
        ...indented(["get", "post"].slice(random.below(2)).flatMap((method) => [`def ${method}(self, **args):`, ...body(name + method)])),
        `${owner}.add_url_rule(${rule()}, view_func=View_${name}.as_view("${name}"))`,
      ],
    ];
    for (const statement of random.some(2, 6, () => random.pick([route, route, mount, random.pick(others), random.pick(others)])))
      lines.push(...statement(sketch.name("item")), "");
  }

  const imports = [HEAD];
  const lines = [
    "app = Flask(__name__)",
    '@app.after_request\ndef report(response):\n    response.headers["x-trace"] = " ".join(g.get("trace", []))\n    return response',
    '@app.get("/health")\ndef health():\n    return {"ok": True}',
  ];
  fill("app", [""], imports, lines, 0);
  const code = random.oneIn(2) ? lines : ["def create_app():", ...indented([...lines, "return app"]), "app = create_app()"];
  Object.assign(sketch.files, { "requirements.txt": "flask\n", "helpers.py": HELPERS, "main.py": [...imports, ...code, ""].join("\n") });
}
