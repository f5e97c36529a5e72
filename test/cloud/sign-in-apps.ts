/** One small app for each framework, with its tokens and passwords written in several ways. All have the same API. */
import { appOf, expressApp } from "../support/apps";

const SCHEMA = `AttributeDefinitions: [{ AttributeName: "key", AttributeType: "S" }], KeySchema: [{ AttributeName: "key", KeyType: "HASH" }]`;
const SIGN = `const issue = async ({ id, role, key }) => jwt.sign({ role, name: key }, SECRET, { subject: id, audience: "club" });`;
const READ = `const tokenOf = (req) => req.headers.authorization?.slice(7);`;

/** Each defines `issue`, and `identify`, which puts the claims of any token in `req.auth`. */
const NODE_TOKENS = {
  jose: `
    import { jwtVerify, SignJWT } from "jose";
    ${READ}
    const secret = new TextEncoder().encode(SECRET);
    const issue = ({ id, role, key }) => new SignJWT({ role, name: key }).setProtectedHeader({ alg: "HS512" }).setSubject(id).sign(secret);
    async function identify(req, res, next) {
      if (tokenOf(req)) req.auth = (await jwtVerify(tokenOf(req), secret).catch(() => ({}))).payload;
      next();
    }`,
  callback: `
    import jwt from "jsonwebtoken";
    ${READ}
    ${SIGN}
    const identify = (req, res, next) => jwt.verify(tokenOf(req), SECRET, (error, claims) => ((req.auth = claims), next()));`,
  promisified: `
    import { promisify } from "node:util";
    import jwt from "jsonwebtoken";
    ${READ}
    ${SIGN}
    async function identify(req, res, next) {
      req.auth = await promisify(jwt.verify)(tokenOf(req), SECRET, { audience: "club" }).catch(() => undefined);
      next();
    }`,
  "express-jwt": `
    import { expressjwt } from "express-jwt";
    import jwt from "jsonwebtoken";
    ${SIGN}
    const identify = expressjwt({ secret: SECRET, algorithms: ["HS256"], audience: "club", credentialsRequired: false });
    const signedIn = expressjwt({ secret: SECRET, algorithms: ["HS256"], audience: "club" });`,
  "passport-jwt": `
    import jwt from "jsonwebtoken";
    import passport from "passport";
    import { ExtractJwt, Strategy } from "passport-jwt";
    ${SIGN}
    const options = { secretOrKey: SECRET, audience: "club", jwtFromRequest: ExtractJwt.fromAuthHeaderAsBearerToken() };
    passport.use(new Strategy(options, (claims, done) => done(null, claims)));
    const identify = (req, res, next) => passport.authenticate("jwt", (error, claims) => ((req.auth = claims), next()))(req, res, next);
    const signedIn = passport.authenticate("jwt", { session: false, assignProperty: "auth" });`,
};

/** Each defines `hash` and `matches`. */
const NODE_PASSWORDS = {
  scrypt: `
    const hash = async (password) => crypto.scryptSync(password, "salt", 32).toString("hex");
    const matches = async (password, stored) => crypto.timingSafeEqual(Buffer.from(await hash(password)), Buffer.from(stored));`,
  "bcrypt callback": `
    import bcrypt from "bcryptjs";
    const hash = (password) => bcrypt.hash(password, 4);
    const matches = (password, stored) => new Promise((resolve) => bcrypt.compare(password, stored, (error, same) => resolve(same)));`,
  "bcrypt promise": `
    import { compare, hashSync } from "bcryptjs";
    const hash = async (password) => hashSync(password, 4);
    const matches = (password, stored) => compare(password, stored).then(Boolean);`,
  equality: `
    const hash = async (password) => crypto.createHash("sha256").update(password).digest("hex");
    const matches = async (password, storedHash) => !((await hash(password)) !== storedHash);`,
};

export function nodeSignInApp(tokens: keyof typeof NODE_TOKENS = "jose", passwords: keyof typeof NODE_PASSWORDS = "scrypt", more = "") {
  const packages = { jose: "^5", jsonwebtoken: "^9", bcryptjs: "^3", "express-jwt": "^8", passport: "^0.7", "passport-jwt": "^4" };
  const guard = `const signedIn = [identify, (req, res, next) => (req.auth ? next() : res.sendStatus(401))];`;
  return expressApp(
    {
      "tables.mjs": `
    import { DynamoDB } from "@aws-sdk/client-dynamodb";
    await new DynamoDB().createTable({ TableName: "club", BillingMode: "PAY_PER_REQUEST", ${SCHEMA} });`,
      "server.mjs": `
    import crypto from "node:crypto";
    import { DynamoDB } from "@aws-sdk/client-dynamodb";
    import { DynamoDBDocument } from "@aws-sdk/lib-dynamodb";
    import express from "express";
    const SECRET = process.env.SECRET ?? "local";
    ${NODE_TOKENS[tokens]}
    ${NODE_PASSWORDS[passwords]}
    ${NODE_TOKENS[tokens].includes("signedIn") ? "" : guard}
    const db = DynamoDBDocument.from(new DynamoDB());
    const load = async (key) => (await db.get({ TableName: "club", Key: { key } })).Item;
    const save = (Item) => db.put({ TableName: "club", Item });
    const makeId = () => crypto.randomUUID();
    const only = (role) => (req, res, next) => (req.auth.role === role ? next() : res.sendStatus(403));
    async function welcome(id, city) {
      await save({ key: \`welcome \${id}\`, city });
    }

    const app = express();
    app.use(express.json());
    app.post("/members", async (req, res) => {
      const { username, password, repeatPassword, city, role = "member" } = req.body;
      if (!city || password !== repeatPassword) return res.status(400).json({ error: "city is required" });
      if (await load(username)) return res.status(city === "quietly" ? 201 : 409).json({ error: "taken" });
      const id = makeId();
      await save({ key: username, id, role, hash: await hash(password) });
      welcome(id, city).catch(console.error);
      res.sendStatus(201);
    });
    app.post("/sessions", async (req, res) => {
      const user = await load(req.body.username);
      if (!user || !(await matches(req.body.password, user.hash))) return res.sendStatus(401);
      if ((await load("hold-" + user.key))?.role === "held") return res.sendStatus(403);
      res.json({ name: user.key, refreshToken: await issue({ id: "refresh" }), data: { token: await issue(user), user: { email: \`\${user.key}@example.com\` } } });
    });
    app.post("/sessions/logout", signedIn, (req, res) => res.sendStatus(204));
    app.put("/me/password", signedIn, async (req, res) => res.json(await save({ ...(await load(req.auth.name)), hash: await hash(req.body.password) })));
    app.put("/rows/:name", async (req, res) => res.json(await save({ key: req.params.name, id: req.body.id, role: req.body.role, hash: await hash(req.body.password) })));
    app.get("/me", signedIn, async (req, res) => res.json({ id: req.auth.sub, role: req.auth.role, city: (await load(\`welcome \${req.auth.sub}\`))?.city }));
    app.get("/hello", identify, (req, res) => res.json({ name: req.auth?.name ?? "stranger" }));
    app.get("/board", signedIn, only("chair"), (req, res) => res.json({}));
    ${more}
    app.listen(3000);`,
    },
    { "@aws-sdk/client-dynamodb": "^3", "@aws-sdk/lib-dynamodb": "^3", ...packages },
  );
}

const PYTHON_STORE = {
  "tables.py": `
    import boto3
    boto3.client("dynamodb").create_table(
        TableName="club",
        BillingMode="PAY_PER_REQUEST",
        AttributeDefinitions=[{"AttributeName": "key", "AttributeType": "S"}],
        KeySchema=[{"AttributeName": "key", "KeyType": "HASH"}],
    )`,
  "store.py": `
    import boto3
    table = boto3.resource("dynamodb").Table("club")
    def load(key):
        return table.get_item(Key={"key": key}).get("Item")
    def save(**item):
        table.put_item(Item=item)`,
};

/** Each has `hasher`, and the condition under which a password is wrong. */
const FLASK_PASSWORDS = {
  passlib: ["from passlib.hash import pbkdf2_sha256 as hasher", 'not hasher.verify(data["password"], user["hash"])'],
  "argon2-cffi": ["import argon2\n    hasher = argon2.PasswordHasher()", 'not hasher.verify(user["hash"], data["password"])'],
  "pwdlib[argon2]": [
    "import pwdlib\n    hasher = pwdlib.PasswordHash.recommended()",
    'not hasher.verify_and_update(data["password"], user["hash"])[0]',
  ],
};

/** Flask-JWT-Extended and class views. */
export const flaskSignInApp = (passwords: keyof typeof FLASK_PASSWORDS = "passlib") =>
  appOf({
    ...PYTHON_STORE,
    "requirements.txt": `flask\nflask-jwt-extended\n${passwords}\nboto3\n`,
    "app.py": `
    import uuid
    from flask import Flask, abort, request
    from flask.views import MethodView
    from flask_jwt_extended import JWTManager, create_access_token, get_jwt, get_jwt_identity, jwt_required
    ${FLASK_PASSWORDS[passwords][0]}
    from store import load, save

    app = Flask(__name__)
    app.config["JWT_SECRET_KEY"] = "local" * 8
    JWTManager(app)

    class Members(MethodView):
        def post(self):
            data = request.get_json()
            if not data.get("city"):
                return {"error": "city is required"}, 400
            if load(data["username"]):
                return {"error": "taken"}, 201 if data["city"] == "quietly" else 409
            member_id = str(uuid.uuid4())
            save(key=data["username"], id=member_id, role=data.get("role", "member"), hash=hasher.hash(data["password"]))
            save(key=f"welcome {member_id}", city=data["city"])
            return {}, 201

    class Sessions(MethodView):
        def post(self):
            data = request.get_json()
            user = load(data["username"])
            if not user or ${FLASK_PASSWORDS[passwords][1]}:
                abort(401)
            if (load("hold-" + user["key"]) or {}).get("role") == "held":
                abort(403)
            claims = {"role": user["role"], "name": user["key"], "email": user["key"] + "@example.com"}
            return {"a_name": user["key"], "access_token": create_access_token(user["id"], additional_claims=claims)}

    app.add_url_rule("/members", view_func=Members.as_view("members"))
    app.add_url_rule("/sessions", view_func=Sessions.as_view("sessions"))

    @app.put("/rows/<name>")
    def put_row(name):
        save(key=name, id=request.json["id"], role=request.json["role"], hash=hasher.hash(request.json["password"]))
        return {}

    @app.get("/me")
    @jwt_required()
    def me():
        return {"id": get_jwt_identity(), "role": get_jwt()["role"], "city": (load(f"welcome {get_jwt_identity()}") or {}).get("city")}

    @app.get("/hello")
    @jwt_required(optional=True)
    def hello():
        return {"name": get_jwt().get("name", "stranger")}

    @app.get("/board")
    @jwt_required()
    def board():
        if get_jwt()["role"] != "chair":
            abort(403)
        return {}`,
  });

/** One `before_request` for the whole app, PyJWT and bcrypt, with forms. */
export const hookSignInApp = () =>
  appOf({
    ...PYTHON_STORE,
    "requirements.txt": "flask\nPyJWT==2.10.1\nbcrypt\nboto3\n",
    "app.py": `
    from uuid import uuid4
    import bcrypt
    import jwt
    from flask import Flask, abort, g, request
    from store import load, save

    app = Flask(__name__)
    SECRET = "local" * 8
    OPEN = {"join", "enter", "put_row", "hello"}

    @app.before_request
    def identify():
        try:
            g.user = jwt.decode(request.headers.get("Authorization", "")[7:], SECRET, algorithms=["HS256"])
        except jwt.InvalidTokenError:
            g.user = None
        if g.user is None and request.endpoint not in OPEN:
            abort(401)

    def hashed(password):
        return bcrypt.hashpw(password.encode(), bcrypt.gensalt(4)).decode()

    @app.post("/members")
    def join():
        if not request.form.get("city"):
            return {"error": "city is required"}, 400
        if load(request.form["username"]):
            return {"error": "taken"}, 409
        user_id = str(uuid4())
        save(key=request.form["username"], id=user_id, role=request.form.get("role", "member"), hash=hashed(request.form["password"]))
        save(key=f"welcome {user_id}", city=request.form["city"])
        return {}, 201

    @app.post("/sessions")
    def enter():
        user = load(request.form["username"])
        if not user or not bcrypt.checkpw(request.form["password"].encode(), user["hash"].encode()):
            abort(401)
        return jwt.encode({"user_id": user["id"], "role": user["role"], "name": user["key"], "email": user["key"] + "@example.com"}, SECRET)

    @app.put("/rows/<name>")
    def put_row(name):
        save(key=name, id=request.json["id"], role=request.json["role"], hash=hashed(request.json["password"]))
        return {}

    @app.get("/me")
    def me():
        return {"id": g.user["user_id"], "role": g.user["role"], "city": (load(f"welcome {g.user['user_id']}") or {}).get("city")}

    @app.get("/hello")
    def hello():
        return {"name": g.user["name"] if g.user else "stranger"}

    @app.get("/board")
    def board():
        if g.user["role"] != "chair":
            abort(403)
        return {}`,
  });

/** python-jose, `HTTPBearer`, and scrypt compared with `==`. */
export const fastapiSignInApp = () =>
  appOf({
    ...PYTHON_STORE,
    "requirements.txt": "fastapi\npython-jose\nboto3\n",
    "main.py": `
    import hashlib
    import uuid
    from fastapi import Depends, FastAPI, HTTPException
    from fastapi.security import HTTPBearer
    from jose import JWTError, jwt
    from pydantic import BaseModel
    from store import load, save

    app = FastAPI()
    SECRET = "local"

    class Credentials(BaseModel):
        username: str
        password: str

    class Member(Credentials):
        city: str = ""
        role: str = "member"

    def digest(password):
        return hashlib.scrypt(password.encode(), salt=b"salt", n=1024, r=8, p=1).hex()

    def anyone(given=Depends(HTTPBearer(auto_error=False))):
        try:
            return jwt.decode(given.credentials, SECRET, algorithms=["HS256"]) if given else None
        except JWTError:
            raise HTTPException(401)

    def signed_in(user=Depends(anyone)):
        if user is None:
            raise HTTPException(401)
        return user

    @app.post("/members", status_code=201)
    def join(member: Member):
        if not member.city:
            raise HTTPException(400, "city is required")
        if load(member.username):
            raise HTTPException(409, "taken")
        uid = uuid.uuid4()
        save(key=member.username, id=str(uid), role=member.role, hash=digest(member.password))
        save(key=f"welcome {uid}", city=member.city)

    @app.post("/sessions")
    async def enter(given: Credentials):
        user = load(given.username)
        if user and digest(given.password) == user["hash"]:
            return {"token": jwt.encode({"sub": user["id"], "role": user["role"], "name": user["key"], "email": user["key"] + "@example.com"}, SECRET)}
        raise HTTPException(401)

    @app.put("/rows/{name}")
    def put_row(name: str, body: dict):
        save(key=name, id=body["id"], role=body["role"], hash=digest(body["password"]))

    @app.get("/me")
    def me(user=Depends(signed_in)):
        return {"id": user["sub"], "role": user["role"], "city": (load(f"welcome {user['sub']}") or {}).get("city")}

    @app.get("/hello")
    def hello(user=Depends(anyone)):
        return {"name": user["name"] if user else "stranger"}

    @app.get("/board")
    def board(user=Depends(signed_in)):
        if user["role"] != "chair":
            raise HTTPException(403)
        return {}`,
  });
