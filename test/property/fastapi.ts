/** Writes a random FastAPI app. Each answer names the middleware, dependencies and endpoint that the request went through. */
import { HOSTILE_COMMENT, indented, joined, LITERALS, type PathForm, type Sketch } from "./sketch";

const PATHS: PathForm[] = [
  ...LITERALS,
  ["/{id}", "/7", "/x"],
  ["/{id:int}", "/7", "/x"],
  ["/{id}/", "/x/", "/x"],
  ["/a/{id}", "/a/7", "/a/b"],
  ["/{id}/b", "/7/b", "/a/b"],
  ["/{id}.json", "/7.json"],
  ["/a/{rest:path}", "/a/x/y", "/a/"],
  ["/{rest:path}", "/x/y/z"],
];
const PREFIXES = ["/a", "/b", "/a/b", "/api", ""];
const HEAD = `from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse

from helpers import guard, note, trace
`;
const HELPERS = `from fastapi import Header, HTTPException, Request

def note(request, name):
    request.scope["trace"].append(name)

def trace(name):
    def step(request: Request):
        note(request, name)
    return step

def guard(authorization: str | None = Header(None)):
    if not authorization:
        raise HTTPException(401, "no key")
`;

export function fastapiApp(sketch: Sketch): void {
  const { random } = sketch;
  const text = JSON.stringify;
  const dependency = (): string => `Depends(${random.oneIn(3) ? "guard" : `trace("${sketch.name("step")}")`})`;
  const dependencies = (): string[] => (random.oneIn(3) ? [`dependencies=[${dependency()}]`] : []);

  function endpoint(name: string, paths: string[]): string[] {
    const id = paths.every((path) => path.includes("{id")) && random.oneIn(2) ? ["id: int"] : [];
    const parameters = ["request: Request", ...id, ...random.some(0, 1, () => `given=${dependency()}`)];
    const failure = random.pick(["HTTPException(404)", `ValueError("${name}")`]);
    return [
      `${random.pick(["async def", "def"])} ${name}(${parameters.join(", ")}):`,
      ...indented([
        `"""${HOSTILE_COMMENT.replace("\\", "\\\\")}"""`,
        `note(request, "${name}")`,
        ...(random.oneIn(3) ? [`if request.query_params:\n    raise ${failure}`] : []),
        `return {"name": "${name}", "params": request.path_params, "url": request.url_for("${name}", **request.path_params).path}`,
      ]),
    ];
  }

  function fill(owner: string, isApp: boolean, prefixes: string[], imports: string[], lines: string[], depth: number): void {
    const path = (): string => sketch.path(PATHS, prefixes);
    const methods = (): string => `methods=${text(random.pick([["GET"], ["POST"], ["GET", "POST"], ["HEAD"], ["OPTIONS"]]))}`;
    const route = (name: string): string[] => {
      const paths = random.some(1, 1 + random.below(2), path);
      const decorators = paths.map((written) => {
        const kind = random.pick(["get", "get", "post", "delete", "api_route"]);
        return `@${owner}.${kind}(${[text(written), ...(kind === "api_route" ? [methods()] : []), ...dependencies()].join(", ")})`;
      });
      return [...decorators, ...endpoint(name, paths)];
    };
    const mount = (name: string): string[] => {
      if (depth === 2) return route(name);
      const isMounted = isApp && random.oneIn(4);
      const [own, outer] = [isMounted ? "" : random.pick(PREFIXES), random.pick(PREFIXES)];
      const alias = !isMounted && random.oneIn(6) ? ["/v2"] : [];
      const [ownImports, ownLines] = random.oneIn(3) ? [imports, lines] : [[HEAD], []];
      ownLines.push(`${name} = ${isMounted ? "FastAPI()" : `APIRouter(${[`prefix="${own}"`, ...dependencies()].join(", ")})`}`);
      fill(name, isMounted, joined(joined(prefixes, [outer, ...alias]), [own]), ownImports, ownLines, depth + 1);
      if (ownLines !== lines) {
        sketch.files[`${name}.py`] = [...ownImports, ...ownLines, ""].join("\n");
        imports.push(`from ${name} import ${name}`);
      }
      if (isMounted) return [`${owner}.mount("${outer}", ${name})`];
      return [outer, ...alias].map((at) => `${owner}.include_router(${[name, `prefix="${at}"`, ...dependencies()].join(", ")})`);
    };
    const added = (name: string): string[] => {
      const written = path();
      return [...endpoint(name, [written]), `${owner}.add_api_route(${text(written)}, ${name}, ${methods()})`];
    };
    const ofApps = [
      (name: string) => [
        `@${owner}.middleware("http")\nasync def ${name}(request, call_next):`,
        ...indented([`note(request, "${name}")`, "return await call_next(request)"]),
      ],
      (name: string) => [
        `@${owner}.exception_handler(${random.pick(["404", "405", "ValueError"])})\ndef ${name}(request, error):`,
        `    return JSONResponse({"by": "${name}"}, 418)`,
      ],
    ];
    for (const statement of random.some(2, 6, () => random.pick([route, route, mount, added, ...(isApp ? ofApps : [])])))
      lines.push(...statement(sketch.name("item")), "");
  }

  const imports = [HEAD];
  const lines = [
    `app = FastAPI(${[...dependencies(), ...(random.oneIn(6) ? ["redirect_slashes=False"] : [])].join(", ")})`,
    '@app.get("/health")\ndef health():\n    return {"ok": True}',
  ];
  fill("app", true, [""], imports, lines, 0);
  lines.push(
    '@app.middleware("http")\nasync def report(request, call_next):',
    ...indented(['trace = request.scope["trace"] = []', "response = await call_next(request)"]),
    ...indented(['response.headers["x-trace"] = " ".join(trace)', "return response"]),
  );
  const code = random.oneIn(2) ? lines : ["def create_app():", ...indented([...lines, "return app"]), "app = create_app()"];
  Object.assign(sketch.files, { "requirements.txt": "fastapi\n", "helpers.py": HELPERS, "main.py": [...imports, ...code, ""].join("\n") });
  sketch.paths.push("/openapi.json");
}
