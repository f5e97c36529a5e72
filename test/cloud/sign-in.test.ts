import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { parseBlueprint } from "../../src/blueprint/read";
import { compile } from "../../src/pipeline";
import { APPS, compiled, readCase } from "../support/apps";
import { withCognito } from "./edited";
import { hookSignInApp, nodeSignInApp } from "./sign-in-apps";

const caseOf = (name: string): string => join(APPS, name, "app");
const withRoutes = (routes: string): string => nodeSignInApp("callback", "bcrypt promise", routes);

function changed(app: string, from: string, to: string): string {
  const file = join(app, "server.mjs");
  writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
  return app;
}

/** The gateway's routes that have an authorizer, without their variables' names. */
function authorized(template: string): string[] {
  const { Resources } = parse(template, { logLevel: "silent" });
  return Object.values<{ Properties: { Events?: Record<string, { Properties: Record<string, string> }> } }>(Resources)
    .flatMap(({ Properties }) => Object.values(Properties.Events ?? {}))
    .flatMap(({ Properties: { Auth, Method, Path } }) => (Auth ? [shapeOf(Method!, Path!)] : []))
    .sort();
}

const shapeOf = (method: string, path: string): string => `${method} ${path.replace(/\{\w+/g, "{").replace(/\/$/, "")}`;

describe("moving sign-in to Cognito", () => {
  for (const name of ["todo", "coffee", "ecommerce", "library", "notes-mongo"]) {
    it(`protects exactly the protected routes of ${name}, and drops its registration and login`, async () => {
      const { routes } = readCase(name, "truth.json");
      const { blueprint, text } = await compiled(caseOf(name), withCognito);
      const guarded = routes.filter(({ auth }) => /^(required|role:)/.test(auth));
      assert.deepEqual(authorized(text("template.yaml")), guarded.map(({ method, path }) => shapeOf(method, path)).sort());
      assert.deepEqual(blueprint.cognito!.groups, [...new Set(routes.flatMap(({ auth }) => auth.split(/^role:|,/).slice(1)))].sort());
      assert.deepEqual(
        blueprint.dropped_functions.flatMap((item) => (item.name.startsWith("POST ") ? [item.name] : [])).sort(),
        routes.flatMap(({ method, path, auth, kind }) => (kind === "auth" && auth === "none" ? [`${method} ${path}`] : [])).sort(),
      );
    });
  }

  it("gives the same project again from its own blueprint, and the first one when the choice is undone", async () => {
    const [kept, moved] = [await compile(caseOf("todo"), "migrate"), await compile(caseOf("todo"), "migrate", { auth: "cognito" })];
    const edited = parseBlueprint("blueprint.json", moved.files.get("blueprint.json") as string);
    assert.deepEqual((await compile(caseOf("todo"), "migrate", { edited })).files, moved.files);
    const undone = await compile(caseOf("todo"), "migrate", { edited, auth: "keep" });
    assert.deepEqual([...undone.files.keys()].sort(), [...kept.files.keys()].sort());
    assert.equal(undone.blueprint!.cognito, null);
  });

  it("drops logout and password changes, and says which routes still take a password", async () => {
    const { blueprint } = await compiled(nodeSignInApp(), withCognito);
    assert.deepEqual(
      blueprint.dropped_functions.slice(0, 4).map(({ name, reason }) => `${name} ${/Cognito's (\w+)/.exec(reason)![1]}`),
      ["POST /sessions InitiateAuth", "POST /members SignUp", "POST /sessions/logout GlobalSignOut", "PUT /me/password ChangePassword"],
    );
    assert.match(blueprint.notes.join("\n"), /choose their own role[^]*PUT \/rows\/\{name\}/);
  });

  it("keeps the routes that only sound like sign-in", async () => {
    const app = withRoutes(`
    app.post("/tools/:id/sign-out", signedIn, (req, res) => res.json({}));
    app.put("/wifi/password", signedIn, async (req, res) => res.json(await save({ key: "wifi", secret: req.body.secret })));
    app.post("/feeds/refresh", signedIn, (req, res) => res.json({}));
    app.delete("/sessions", signedIn, (req, res) => res.json({}));`);
    const { functionFor } = await compiled(app, withCognito);
    const keys = ["POST /tools/{id}/sign-out", "PUT /wifi/password", "POST /feeds/refresh", "DELETE /sessions"];
    assert.deepEqual(keys.filter(functionFor), keys.slice(0, 3));
  });

  it("finds the public routes behind a guard for the whole app", async () => {
    assert.deepEqual((await compiled(hookSignInApp(), withCognito)).blueprint.cognito!.protected_routes, ["GET /me", "GET /board"]);
  });

  it("puts no authorizer where it would turn away a request that needs no token", async () => {
    const app = withRoutes(`
    app.post("/hook", (req, res) => (req.get("x-api-key") ? res.json({}) : res.sendStatus(401)));
    app.all("/any", signedIn, (req, res) => res.json({}));
    app.get("/files/:name.pdf", signedIn, (req, res) => res.json({}));
    app.get("/files/:name.png", (req, res) => res.json({}));`);
    assert.deepEqual(authorized((await compiled(app, withCognito)).text("template.yaml")), ["GET /board", "GET /me"]);
  });

  it("follows a correction of a function's auth", async () => {
    const { blueprint } = await compiled(nodeSignInApp(), (draft) => {
      withCognito(draft);
      const named = (name: string) => draft.lambda_functions.find((item) => item.name === name);
      Object.assign(named("get-me"), { auth: "optional", auth_reason: "It has a default." });
      Object.assign(named("get-hello"), { auth: "required", auth_reason: "Members only." });
    });
    assert.deepEqual(blueprint.cognito!.protected_routes, ["GET /hello", "GET /board"]);
  });

  it("does not let a route that needs sign-in stay on the monolith", async () => {
    const edit = (blueprint) => (withCognito(blueprint), blueprint.monolith_routes.push({ method: "GET", path: "/todos" }));
    await assert.rejects(compiled(caseOf("todo"), edit), /GET \/todos uses sign-in/);
  });

  const REFUSED: [string, () => string, RegExp][] = [
    ["tokens of its own kind", () => caseOf("tasks-postgres"), /No route issues a JSON Web Token/],
    ["a login without a password", () => caseOf("bookings"), /POST \/sessions issues a token, and no check of a password/],
    [
      "a token in a cookie",
      () => changed(withRoutes(""), "req.headers.authorization?.slice(7)", "req.cookies.token"),
      /takes a credential from `token` at server.mjs:\d+/,
    ],
    [
      "a second factor",
      () => changed(withRoutes(""), "if (!user ||", "if (!user || req.body.otp !== user.otp ||"),
      /POST \/sessions also takes `otp`/,
    ],
    [
      "another guard",
      () =>
        withRoutes(
          `app.get("/old", (req, res, next) => (req.get("authorization") ? next() : res.sendStatus(401)), (req, res) => res.json({}));`,
        ),
      /guard of GET \/old .* something other than a JSON Web Token/,
    ],
    [
      "a route that issues tokens",
      () => withRoutes(`app.post("/as/:name", signedIn, async (req, res) => res.json(await issue(await load(req.params.name))));`),
      /POST \/as\/\{name\} issues a token/,
    ],
    [
      "a token in a link",
      () => withRoutes(`app.get("/download", (req, res) => res.json(jwt.verify(req.query.t, SECRET)));`),
      /GET \/download checks a token .* does not come from the Authorization header/,
    ],
    [
      "a route that asks for the password again",
      () => withRoutes(`app.post("/quit", signedIn, async (req, res) => res.json(await matches(req.body.password, "x")));`),
      /POST \/quit checks the user's password/,
    ],
    [
      "two logins",
      () => withRoutes(`app.post("/staff/login", async (req, res) => res.json((await matches(req.body.password, "x")) && issue({})));`),
      /two different logins/,
    ],
  ];
  for (const [what, app, reason] of REFUSED) {
    it(`refuses an app with ${what}, and says so in the blueprint`, async () => {
      const folder = app();
      assert.match((await compile(folder, "plan")).blueprint!.sign_in!.unavailable ?? "", reason);
      await assert.rejects(compile(folder, "migrate", { auth: "cognito" }), reason);
    });
  }
});
