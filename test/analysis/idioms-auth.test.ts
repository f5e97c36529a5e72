import assert from "node:assert/strict";
import { appOf, compiled, expressApp } from "../support/apps";

const EXPRESS = `const express = require("express"), jwt = require("jsonwebtoken"), app = express();
app.listen(3000);
const ok = (req, res) => res.end();
function signedIn(req, res, next) {
  try { req.user = jwt.verify(req.headers.authorization.split(" ")[1], "key"); next(); } catch { res.sendStatus(401); }
}
`;
const FLASK = `import functools, jwt
from flask import Flask, abort, g, request, session
app = Flask(__name__)
def sign_in():
  try: g.user = jwt.decode(request.headers.get("Authorization", "")[7:], "key")
  except jwt.PyJWTError: abort(401)
`;
const FASTAPI = `import jwt
from fastapi import Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.security import HTTPBearer
app = FastAPI()
def user(given=Depends(HTTPBearer())): return jwt.decode(given.credentials, "key")
`;

/** The code, then the auth of each route in the order of their paths. */
type Idioms = Record<string, [code: string, ...auth: string[]]>;

const EXPRESS_IDIOMS: Idioms = {
  "a guard that relies on a TypeError": [`app.get("/a", signedIn, ok);`, "required"],
  "a handler that checks for itself inside a try": [
    `class Unauthorized extends Error {}
    function userOf(req) { if (!req.headers.authorization) throw new Unauthorized(); }
    app.get("/a", (req, res, next) => { try { if (!req.headers.authorization) return res.sendStatus(401); res.end(); } catch (e) { next(e); } });
    app.get("/b", (req, res, next) => { try { res.json(userOf(req)); } catch (e) { next(e); } });
    app.get("/c", (req, res) => { let user; try { user = userOf(req); } catch { user = null; } res.json(user); });`,
    "required",
    "required",
    "optional",
  ],
  "a user who is kept in AsyncLocalStorage": [
    `const context = new (require("async_hooks").AsyncLocalStorage)();
    app.use((req, res, next) => context.run({ user: req.headers.authorization && jwt.verify(req.headers.authorization, "key") }, next));
    app.get("/a", (req, res) => { if (!context.getStore().user) return res.sendStatus(401); res.end(); }).get("/b", ok);`,
    "required",
    "none",
  ],
  "a cookie of any name, whose guard hands next to AsyncLocalStorage": [
    `const context = new (require("async_hooks").AsyncLocalStorage)();
    function member(req, res, next) {
      let user;
      try { user = jwt.verify(req.cookies.hub, "key"); } catch { return res.sendStatus(401); }
      context.run(user, next);
    }
    app.get("/a", member, ok);`,
    "required",
  ],
  "cookies that the app or iron-session takes apart": [
    `const cookiesOf = (header = "") => Object.fromEntries(header.split(";").filter(Boolean).map((pair) => pair.trim().split("=")));
    app.get("/a", (req, res, next) => (cookiesOf(req.headers.cookie).sid ? next() : res.sendStatus(401)), ok);
    app.get("/b", (req, res) => res.json(cookiesOf(req.headers.cookie).cart));
    app.get("/c", async (req, res, next) => ((await require("iron-session").getIronSession(req, res)).userId ? next() : res.sendStatus(401)), ok);`,
    "required",
    "none",
    "required",
  ],
  "a guard on a path that ends in a star": [`app.all("/a*", signedIn); app.get("/a/1", ok).get("/b", ok);`, "required", "none"],
  "a user who is loaded for the whole API, and asked for by one route": [
    `app.use("/api", (req, res, next) => { req.user = req.headers.authorization && jwt.verify(req.headers.authorization, "key"); next(); });
    app.get("/api/a", (req, res) => res.json(req.user));
    for (const name of ["b", "c", "d", "e"]) app.get("/api/" + name, ok);`,
    "optional",
    ...Array(4).fill("none"),
  ],
  "fast-jwt's verifier": [
    `const check = require("fast-jwt").createVerifier({});
    app.get("/a", (req, res, next) => { try { check(req.headers.authorization ?? ""); } catch (error) { return res.json(error); } next(); }, ok);`,
    "required",
  ],
  "a table of permissions behind a helper, with a star and one that everybody has": [
    `const GRANTS = { admin: ["*"], editor: ["post:read", "post:write"], reader: ["post:read"] };
    const has = (role, permission) => GRANTS[role].includes("*") || GRANTS[role].includes(permission);
    const can = (permission) => (req, res, next) => (has(req.user.role, permission) ? next() : res.sendStatus(403));
    app.get("/a", signedIn, can("post:write"), ok).get("/b", signedIn, can("post:read"), ok);`,
    "role:admin,editor",
    "required",
  ],
  "the lowest of a list of ranks": [
    `const RANKS = ["reader", "editor"];
    const atLeast = (role) => (req, res, next) => (RANKS.indexOf(req.user.role) >= RANKS.indexOf(role) ? next() : res.sendStatus(403));
    app.get("/a", signedIn, atLeast("reader"), ok).get("/b", signedIn, atLeast("editor"), ok);`,
    "required",
    "role:editor",
  ],
  "a cookie that every visitor is given": [
    `app.get("/a", (req, res, next) => { if (!req.cookies.sid) res.cookie("sid", "new"); next(); }, ok);`,
    "none",
  ],
  "a table of the roles for each permission": [
    `const ALLOWED = { "post:write": ["editor"] };
    const can = (permission) => (req, res, next) => (ALLOWED[permission].includes(req.user.role) ? next() : res.sendStatus(403));
    app.get("/a", signedIn, can("post:write"), ok);`,
    "role:editor",
  ],
  "a helper that returns what it verifies, or fails": [
    `const fail = (status) => { throw { status }; };
    function claimsOf(req) { try { return jwt.verify(req.headers.authorization, "key"); } catch { return fail(401); } }
    app.get("/a", (req, res) => res.json(claimsOf(req)));`,
    "required",
  ],
  "a token that an optional chain takes from its header": [
    `app.get("/a", (req, res, next) => (req.headers.authorization?.split(" ")[1] || req.query.token ? next() : res.sendStatus(401)), ok);`,
    "required",
  ],
  "a guard that leaves it to a package to throw": [
    `app.get("/a", (req, res, next) => { jwt.verify(req.headers.token, "key"); next(); }, ok);
    app.get("/b", async (req, res, next) => { await require("firebase-admin").auth().verifyIdToken(req.headers.token); next(); }, ok);`,
    "required",
    "required",
  ],
  "one guard with a list of open paths": [
    `app.use("/api", (req, res, next) => (["/a"].includes(req.path) ? next() : signedIn(req, res, next))); app.get("/api/a", ok); app.get("/api/b", ok);`,
    "none",
    "required",
  ],
  "one guard that lets reads through": [
    `app.use((req, res, next) => (req.method === "GET" ? next() : signedIn(req, res, next))); app.get("/a", ok); app.post("/b", ok);`,
    "none",
    "required",
  ],
  "express-jwt with unless": [
    `app.use(require("express-jwt").expressjwt({ secret: "key" }).unless({ path: ["/a", /^\\/c/] })); app.get("/a", ok); app.get("/b", ok); app.get("/c", ok);`,
    "none",
    "required",
    "none",
  ],
  "a role checked at the top of the handler": [
    `app.get("/a", signedIn, (req, res) => { if (req.user.role !== "admin") return res.sendStatus(403); res.end(); });
     app.get("/b", signedIn, (req, res) => { if (req.user.id !== req.query.id && req.user.role !== "admin") return res.sendStatus(403); res.end(); });`,
    "role:admin",
    "required",
  ],
  "a guard that calls the sign-in first": [
    `const only = (role) => (req, res, next) => signedIn(req, res, () => (req.user.role === role ? next() : res.sendStatus(403))); app.get("/a", only("admin"), ok);`,
    "role:admin",
  ],
  "a guard that wraps the handler": [
    `const withRole = (role, handler) => (req, res) => signedIn(req, res, () => (req.user.role === role ? handler(req, res) : res.sendStatus(403))); app.get("/a", withRole("admin", ok));`,
    "role:admin",
  ],
  "a guard with options": [
    `const auth = ({ roles = [], optional = false } = {}) => (req, res, next) => {
       const token = req.cookies.token;
       if (!token) return optional ? next() : res.sendStatus(401);
       req.user = jwt.verify(token, "key");
       if (roles.length && !roles.includes(req.user.role)) return res.sendStatus(403);
       next();
     };
     app.get("/a", auth(), ok); app.get("/b", auth({ optional: true }), ok); app.get("/c", auth({ roles: ["x", "y"] }), ok);`,
    "required",
    "optional",
    "role:x,y",
  ],
  "a token matched by a pattern": [
    `app.get("/a", (req, res, next) => { const found = /^Bearer (.+)$/.exec(req.headers.authorization ?? ""); if (!found) throw Object.assign(new Error(), { status: 401 }); next(); }, ok);`,
    "required",
  ],
  "a key in a set": [
    `const keys = new Set(process.env.KEYS.split(",")); app.get("/a", (req, res, next) => (keys.has(req.get("x-api-key")) ? next() : res.sendStatus(401)), ok);`,
    "required",
  ],
  "a guard that is a class's method": [
    `class Guard { constructor(status) { this.status = status; } allow(...roles) { return [signedIn, (req, res, next) => next(roles.includes(req.user.role) ? undefined : new Error("Forbidden"))]; } }
     app.get("/a", ...new Guard().allow("admin"), ok);`,
    "role:admin",
  ],
  "an error class that holds the status": [
    `class Denied extends Error { status = 403; }\nconst only = (role) => (req, res, next) => next(req.user.role === role ? undefined : new Denied());\napp.get("/a", signedIn, only("x"), ok);`,
    "role:x",
  ],
  "a table of permissions": [
    `const GRANTS = { x: ["edit"], y: [] };\nconst can = (what) => (req, res, next) => (GRANTS[req.user.role].includes(what) ? next() : res.sendStatus(403));\napp.get("/a", signedIn, can("edit"), ok);`,
    "role:x",
  ],
  "a table of ranks": [
    `const RANK = { x: 0, y: 1 };\nconst least = (role) => (req, res, next) => (RANK[req.user.role] < RANK[role] ? res.sendStatus(403) : next());\napp.get("/a", signedIn, least("x"), ok); app.get("/b", signedIn, least("y"), ok);`,
    "required",
    "role:y",
  ],
  "a key compared in constant time": [
    `const same = (given) => require("crypto").timingSafeEqual(Buffer.from(given), Buffer.from(process.env.KEY));\napp.get("/a", (req, res, next) => (same(req.get("x-api-key") ?? "") ? next() : res.sendStatus(401)), ok);`,
    "required",
  ],
  "a loader for the whole app": [
    `app.use((req, res, next) => { req.member = req.session.member; next(); });\napp.get("/a", ok); app.get("/b", (req, res) => res.json(req.member));`,
    "none",
    "optional",
  ],
  "composed guards": [
    `const compose = (...ms) => (req, res, next) => { const go = (i) => (e) => e || i === ms.length ? next(e) : ms[i](req, res, go(i + 1)); go(0)(); };\nconst role = (r) => (req, res, next) => req.user.role === r ? next() : res.sendStatus(403);\napp.get("/a", compose(signedIn, role("admin")), ok);`,
    "role:admin",
  ],
  "a helper that refuses": [
    `const deny = (res) => res.status(403).json({});\nconst role = (r) => (req, res, next) => req.user.role === r ? next() : deny(res);\napp.get("/a", signedIn, role("admin"), ok);`,
    "role:admin",
  ],
  "a guard that also admits the owner": [
    `const selfOrAdmin = (req, res, next) => req.user.id === req.params.id || req.user.role === "admin" ? next() : res.sendStatus(403);\napp.get("/a/:id", signedIn, selfOrAdmin, ok);`,
    "required",
  ],
  "passport with a callback": [
    `const passport = require("passport");\nconst auth = (...roles) => (req, res, next) => passport.authenticate("jwt", { session: false }, (e, user) => { if (!user) return res.sendStatus(401); if (roles.length && !roles.includes(user.role)) return res.sendStatus(403); req.user = user; next(); })(req, res, next);\nconst maybe = (req, res, next) => passport.authenticate("jwt", { session: false }, (e, user) => { req.user = user; next(); })(req, res, next);\napp.get("/a", auth(), ok); app.get("/b", maybe, ok); app.get("/c", auth("admin"), ok);`,
    "required",
    "optional",
    "role:admin",
  ],
  "a handler that throws": [
    `class E extends Error { constructor(s) { super(); this.status = s; } }\nfunction who(req) { const t = req.headers.authorization; if (!t) throw new E(401); return jwt.verify(t, "k"); }\nfunction assertRole(u, r) { if (u.role !== r) throw new E(403); }\napp.get("/a", (req, res) => res.json(who(req))); app.get("/b", (req, res) => { assertRole(who(req), "admin"); res.end(); });`,
    "required",
    "role:admin",
  ],
  "a user in res.locals": [
    `app.use((req, res, next) => { res.locals.viewer = req.session.userId ? { id: 1 } : null; next(); });\napp.get("/a", (req, res, next) => res.locals.viewer ? next() : res.redirect("/login"), ok);`,
    "required",
  ],
  "a flag on the user": [
    `app.get("/a", signedIn, async (req, res, next) => { const { admin } = req.user; if (!admin) return res.status(403).json({ message: "Admins only" }); next(); }, ok);`,
    "role:admin",
  ],
  "a guard with a message": [
    `const role = (r, message = "Nope") => (req, res, next) => req.user.role === r ? next() : res.status(403).json({ message });\napp.get("/a", signedIn, role("admin"), ok);`,
    "role:admin",
  ],
  "a route that is narrower than its router": [
    `const role = (...r) => (req, res, next) => r.includes(req.user.role) ? next() : res.sendStatus(403);\nconst s = express.Router().use(signedIn, role("staff", "admin")); s.get("/a", role("admin"), ok); app.use("/s", s);`,
    "role:admin",
  ],
  "a claim that is read from the verified token at once": [
    `function guard(req, res, next) { try { req.who = { id: require("jsonwebtoken").verify(req.headers.authorization, "s").sub }; next(); } catch { res.sendStatus(401); } }\napp.get("/a", guard, ok);`,
    "required",
  ],
  "a list of roles in order": [
    `const ORDER = ["viewer", "editor", "admin"];\nfunction least(r) { const need = ORDER.indexOf(r); return (req, res, next) => ORDER.indexOf(req.user.role) >= need ? next() : res.sendStatus(403); }\napp.get("/a", signedIn, least("editor"), ok);`,
    "role:editor",
  ],
  "a guard that is named for its role": [
    `const { StatusCodes } = require("http-status-codes");\nconst admin = (req, res, next) => { switch (req.user.type) { case "admin": return next(); default: res.sendStatus(StatusCodes.FORBIDDEN); } };\napp.get("/a", signedIn, admin, ok);`,
    "role:admin",
  ],
  "passport inside a promise": [
    `const check = (resolve, reject) => (error, user) => (user ? resolve() : reject(new Error("Unauthorized")));\nconst auth = (req, res, next) => new Promise((resolve, reject) => require("passport").authenticate("jwt", {}, check(resolve, reject))(req, res, next)).then(() => next()).catch((error) => next(error));\napp.get("/a", auth, ok);`,
    "required",
  ],
};

const FLASK_IDIOMS: Idioms = {
  "a token that may come in the query": [
    `@app.get("/a")
def a():
  if not (request.headers.get("Authorization") or request.args.get("token")): abort(401)
@app.get("/b")
def b():
  if not request.args.get("token"): abort(401)`,
    "required",
    "none",
  ],
  "Flask-JWT-Extended's functions": [
    `from flask_jwt_extended import get_jwt_identity, jwt_required, verify_jwt_in_request
@app.get("/a")
def a():
  try: verify_jwt_in_request()
  except Exception: pass
  return {}
@app.get("/b")
def b():
  try: verify_jwt_in_request()
  except Exception: return {}, 401
  return {}
@app.get("/c")
@jwt_required(optional=True)
def c():
  if get_jwt_identity() is None: abort(401)`,
    "optional",
    "required",
    "required",
  ],
  "a role that is turned away, one from the settings, and a kind of user": [
    `app.config["STAFF_ROLES"] = ("clerk", "boss")
def only(check):
  def decorate(view):
    @functools.wraps(view)
    def wrapper():
      sign_in()
      if g.user["role"] == "guest": abort(403)
      return view()
    return wrapper
  return decorate
@app.get("/a")
@only(None)
def a(): pass
@app.get("/b")
def b():
  sign_in()
  if g.user["role"] not in app.config["STAFF_ROLES"]: abort(403)
def check_seller():
  if g.user["user_type"] != "seller": return {}, 403
@app.get("/c")
def c():
  sign_in()
  if refusal := check_seller(): return refusal`,
    "required",
    "role:clerk,boss",
    "role:seller",
  ],
  "a session that holds a phone number": [`@app.get("/a")\ndef a():\n  if "phone" not in session: abort(401)`, "required"],
  "the names of cookies": [
    `@app.get("/a")
def a():
  if not request.cookies.get("shop_sid"): abort(401)
@app.get("/b")
def b(): return request.cookies.get("cart_token")`,
    "required",
    "none",
  ],
  "a view that asks for a role inside a test, a try, or the other way round": [
    `def user():
  sign_in()
  return g.user
def is_admin(who): return who["role"] == "admin"
@app.get("/a")
def a():
  if not is_admin(user()): abort(403)
@app.get("/b")
def b():
  try:
    if user().get("role") not in ("admin", "manager"): return {}, 403
    return {}
  except Exception: return {}, 500
@app.get("/c")
def c():
  if user()["role"] == "admin": return {}
  return {}, 403
@app.get("/d")
def d():
  if not request.json: return {}, 400
  if "user_id" not in session: return {}, 401
  return {}`,
    "role:admin",
    "role:admin,manager",
    "role:admin",
    "required",
  ],
  "one guard that asks for a role by method or by endpoint": [
    `@app.before_request
def guard():
  sign_in()
  if request.method != "GET" and g.user["role"] != "editor": abort(403)
  if request.endpoint == "c" and g.user["role"] != "admin": abort(403)
@app.get("/a")
def a(): return {}
@app.post("/b")
def b(): return {}
@app.get("/c")
def c(): return {}`,
    "required",
    "role:editor",
    "role:admin",
  ],
  "one hook with a set of open endpoints": [
    `@app.before_request\ndef guard():\n  if request.endpoint not in {"a"}: sign_in()\n@app.get("/a")\ndef a(): return ""\n@app.get("/b")\ndef b(): return ""`,
    "none",
    "required",
  ],
  "one hook that reads a mark on the view": [
    `def public(view):\n  view.is_public = True\n  return view\n@app.before_request\ndef guard():\n  if not getattr(app.view_functions[request.endpoint], "is_public", False): sign_in()\n@app.get("/a")\n@public\ndef a(): return ""\n@app.get("/b")\ndef b(): return ""`,
    "none",
    "required",
  ],
  "a role checked by a helper": [
    `def check(role):\n  sign_in()\n  if g.user["role"] != role: abort(403)\ndef only(role):\n  def decorate(view):\n    @functools.wraps(view)\n    def inner():\n      check(role)\n      return view()\n    return inner\n  return decorate\n@app.get("/a")\n@only("vet")\ndef a(): return ""`,
    "role:vet",
  ],
  "helpers that the view calls itself": [
    `def require(role):\n  sign_in()\n  if role not in g.user["roles"]: abort(403)\n@app.get("/a")\ndef a():\n  sign_in()\n  return ""\n@app.get("/b")\ndef b():\n  require("admin")\n  return ""`,
    "required",
    "role:admin",
  ],
  "a key that the session lacks": [`@app.get("/a")\ndef a():\n  if "user_id" not in session: abort(401)\n  return ""`, "required"],
  "a header that the request lacks": [
    `@app.get("/a")\ndef a():\n  if "Authorization" not in request.headers: return {}, 401\n  return ""`,
    "required",
  ],
  "Flask-HTTPAuth's roles": [
    `import flask_httpauth\nauth = flask_httpauth.HTTPTokenAuth()\n@app.get("/a")\n@auth.login_required(role="x")\ndef a(): ...`,
    "role:x",
  ],
  "a switch on the guard": [
    `def guard(admin=False):\n  def wrap(view):\n    def inner():\n      sign_in()\n      if admin and g.user != "root": abort(403)\n      return view()\n    return functools.wraps(view)(inner)\n  return wrap\n@app.get("/a")\n@guard()\ndef a(): ...\n@app.get("/b")\n@guard(admin=True)\ndef b(): ...`,
    "required",
    "role:admin",
  ],
  "a role marked on the view": [`app.before_request(sign_in)\n@app.get("/a")\ndef a(): ...\na.role = "x"`, "role:x"],
  "a role that the view's class names": [
    `import flask.views\nfrom http import HTTPStatus\nclass Needs(flask.views.MethodView):\n  role = None\n  def dispatch_request(self, **k):\n    if "user" not in session: abort(HTTPStatus.UNAUTHORIZED)\n    if self.role and session["role"] != self.role: abort(HTTPStatus.FORBIDDEN)\n    return super().dispatch_request(**k)\nclass A(Needs):\n  role = "admin"\n  def get(self): ...\napp.add_url_rule("/a", view_func=A.as_view("a"))`,
    "role:admin",
  ],
  "a partial as a guard": [
    `import flask\ndef require(role):\n  if not session.get("uid"): abort(401)\n  if role not in session["roles"]: abort(403)\nbp = flask.Blueprint("x", "x")\nbp.before_request(functools.partial(require, "admin"))\n@bp.get("/a")\ndef a(): ...\napp.register_blueprint(bp, url_prefix="/x")`,
    "role:admin",
  ],
};

const FASTAPI_IDIOMS: Idioms = {
  "a role that a service asks for, unless the owner gets in too": [
    `def require_role(who, role):
  if who["role"] != role: raise HTTPException(403)
class Orders:
  def purge(self, who):
    if who["role"] != "admin": raise PermissionError()
  def ship(self, who): require_role(who, "packer")
  def read(self, who, order):
    if order["owner_id"] == who["sub"]: return order
    if who["role"] != "admin": raise PermissionError()
@app.get("/a")
def a(who=Depends(user)): return Orders().purge(who)
@app.get("/b")
def b(who=Depends(user)): return Orders().ship(who)
@app.get("/c")
def c(order: dict, who=Depends(user)): return Orders().read(who, order)`,
    "role:admin",
    "role:packer",
    "required",
  ],
  "a token that may come in the query": [
    `@app.get("/a")
def a(token: str | None = None, authorization: str = Header(None)):
  if not (token or authorization): raise HTTPException(401)`,
    "required",
  ],
  "a key that is looked up without a test that it is there": [
    `import boto3, hashlib
keys = boto3.resource("dynamodb").Table("keys")
def key(x_api_key: str = Header("")):
  if not keys.get_item(Key={"id": hashlib.sha256(x_api_key.encode()).hexdigest()}).get("Item"): raise HTTPException(401)
@app.get("/a", dependencies=[Depends(key)])
def a(): pass`,
    "required",
  ],
  "middleware that asks for a role under one path": [
    `@app.middleware("http")
async def guard(request, call_next):
  path = request.url.path
  if not request.headers.get("authorization"): return Response(status_code=401)
  if path.startswith("/b"):
    if not jwt.decode(request.headers["authorization"]).get("is_admin"): return Response(status_code=403)
  return await call_next(request)
@app.get("/a")
def a(): pass
@app.get("/b/c")
def b(): pass`,
    "required",
    "role:admin",
  ],
  "roles that a property names": [
    `class Person:
  @property
  def is_clinician(self): return self.role in ("nurse", "doctor")
def person(claims=Depends(user)): return Person()
def clinician(who=Depends(person)):
  if not who.is_clinician: raise HTTPException(403)
@app.get("/a", dependencies=[Depends(clinician)])
def a(): pass`,
    "role:nurse,doctor",
  ],
  "middleware with open paths": [
    `@app.middleware("http")\nasync def guard(request, call_next):\n  if not request.url.path.startswith("/a") and not request.headers.get("authorization"): return Response(status_code=401)\n  return await call_next(request)\n@app.get("/a")\ndef a(): ...\n@app.get("/b")\ndef b(): ...`,
    "none",
    "required",
  ],
  "a key in a header parameter": [
    `def key(x_api_key: str = Header()):\n  if x_api_key != "k": raise HTTPException(401)\n@app.get("/a", dependencies=[Depends(key)])\ndef a(): ...`,
    "required",
  ],
  "a role checked in the view": [
    `@app.get("/a")\ndef a(who=Depends(user)):\n  if not who.is_admin: raise HTTPException(403)`,
    "role:admin",
  ],
  "a factory that returns Depends": [
    `def only(*roles):\n  def check(who=Depends(user)):\n    if who["role"] not in roles: raise HTTPException(403)\n  return Depends(check)\n@app.get("/a", dependencies=[only("x", "y")])\ndef a(): ...`,
    "role:x,y",
  ],
  scopes: [`from fastapi import Security\n@app.get("/a", dependencies=[Security(user, scopes=["x"])])\ndef a(): ...`, "role:x"],
  "a missing entry of the session": [
    `def staff(request: Request):\n  try: return request.session["employee"]\n  except KeyError: raise HTTPException(401)\n@app.get("/a")\ndef a(who=Depends(staff)): ...`,
    "required",
  ],
  "plain ASGI middleware": [
    `from starlette.datastructures import Headers\nfrom starlette.responses import JSONResponse\nclass M:\n  def __init__(self, app): self.app = app\n  async def __call__(self, scope, receive, send):\n    if not Headers(scope=scope).get("authorization"):\n      return await JSONResponse({}, 401)(scope, receive, send)\n    await self.app(scope, receive, send)\napp.add_middleware(M)\n@app.get("/a")\ndef a(): ...`,
    "required",
  ],
  "a partial as a dependency": [
    `import functools\ndef check(role, u=Depends(user)):\n  if u["role"] != role: raise HTTPException(403)\n@app.get("/a", dependencies=[Depends(functools.partial(check, "admin"))])\ndef a(): ...`,
    "role:admin",
  ],
  "an exception that is made once": [
    `DENIED = HTTPException(403)\ndef admin(u=Depends(user)):\n  if u["role"] != "admin": raise DENIED\n@app.get("/a")\ndef a(u=Depends(admin)): ...`,
    "role:admin",
  ],
  "a role that is only asked for under one path": [
    `def guard(request: Request, u=Depends(user)):\n  if request.url.path.startswith("/admin") and not u.get("admin"): raise HTTPException(403)\n@app.get("/a", dependencies=[Depends(guard)])\ndef a(): ...\n@app.get("/admin/b", dependencies=[Depends(guard)])\ndef b(): ...`,
    "required",
    "role:admin",
  ],
  "a dependency of a class-based view": [
    `from fastapi import APIRouter\nfrom fastapi_utils.cbv import cbv\nr = APIRouter()\n@cbv(r)\nclass V:\n  u: dict = Depends(user)\n  @r.get("/a")\n  def a(self): ...\napp.include_router(r)`,
    "required",
  ],
  "a helper that knows its role": [
    `def manager_only(u):\n  if "manager" not in u["roles"]: raise HTTPException(403)\n@app.get("/a")\ndef a(u=Depends(user)):\n  manager_only(u)`,
    "role:manager",
  ],
  "a subclass of a scheme": [
    `class J(HTTPBearer):\n  async def __call__(self, request: Request):\n    c = await super().__call__(request)\n    return jwt.decode(c.credentials, "k")\n@app.get("/a", dependencies=[Depends(J())])\ndef a(): ...`,
    "required",
  ],
};

const python = (head: string, framework: string) => (code: string) =>
  appOf({ "app.py": head + code, "requirements.txt": `${framework}\npyjwt` });

for (const [framework, idioms, write] of [
  ["Express", EXPRESS_IDIOMS, (code: string) => expressApp({ "index.js": EXPRESS + code })],
  ["Flask", FLASK_IDIOMS, python(FLASK, "flask")],
  ["FastAPI", FASTAPI_IDIOMS, python(FASTAPI, "fastapi")],
] as const) {
  describe(`auth, in the ways that ${framework} apps write it`, () => {
    for (const [name, [code, ...expected]] of Object.entries(idioms)) {
      it(`reads ${name}`, async () => {
        const { report } = await compiled(write(code));
        const routes = report.entry_points.toSorted((a, b) => a.path.localeCompare(b.path));
        assert.deepEqual(
          routes.map(({ auth }) => auth),
          expected,
        );
      });
    }
  });
}
