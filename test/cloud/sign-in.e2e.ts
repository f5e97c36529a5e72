import assert from "node:assert/strict";
import { eventually } from "../support/eventually";
import { startTestStack, type TestStack } from "../support/stack";
import { claimsOf, CognitoClient } from "./cognito-client";
import { cleanProject, withCognito } from "./edited";
import { fastapiSignInApp, flaskSignInApp, hookSignInApp, nodeSignInApp } from "./sign-in-apps";

const APPS: Record<string, () => string> = {
  "jose and scrypt": nodeSignInApp,
  "Flask-JWT-Extended and passlib": flaskSignInApp,
  ...(process.env.SAMSHIFT_TEST_ALL && {
    callbacks: () => nodeSignInApp("callback", "bcrypt callback"),
    promises: () => nodeSignInApp("promisified", "bcrypt promise"),
    "express-jwt and equal hashes": () => nodeSignInApp("express-jwt", "equality"),
    "passport-jwt": () => nodeSignInApp("passport-jwt"),
    argon2: () => flaskSignInApp("argon2-cffi"),
    pwdlib: () => flaskSignInApp("pwdlib[argon2]"),
    "before_request, forms and bcrypt": hookSignInApp,
    "python-jose and equal hashes": fastapiSignInApp,
  }),
};
const PASSWORD = "correct horse";

for (const [index, [style, app]] of Object.entries(APPS).entries()) {
  describe(`Cognito for an app with ${style}`, function () {
    this.timeout(300_000);
    let stack: TestStack;
    let pool: CognitoClient;
    before(async () => {
      stack = await startTestStack(await cleanProject(app(), withCognito));
      pool = new CognitoClient(stack.url);
    });
    after(() => stack?.close());

    const get = (path: string, token?: string) => fetch(stack.url + path, { headers: token ? { authorization: `Bearer ${token}` } : {} });
    const read = async (path: string, token?: string) => JSON.parse(await (await get(path, token)).text());
    /** Writes a user to the app's table, as the monolith did. */
    async function putRow(name: string, id: string, role = "member"): Promise<void> {
      const body = JSON.stringify({ id, role, password: PASSWORD });
      assert.ok((await fetch(`${stack.url}/rows/${name}`, { method: "PUT", headers: { "content-type": "application/json" }, body })).ok);
    }

    it("registers a new user under Cognito's sub, without the role or id that they ask for", async () => {
      const { UserSub, message } = await pool.signUp("ana", PASSWORD, { city: "Graz", role: "chair", id: "1" });
      assert.ok(UserSub, message);
      const { IdToken, AccessToken } = await pool.tokens("ana", PASSWORD);
      await eventually("the welcome", async () => (await read("/me", IdToken)).city);
      assert.deepEqual(await read("/me", IdToken), { id: UserSub, role: "member", city: "Graz" });
      assert.equal((await get("/board", IdToken)).status, 403);

      const UserAttributes = [{ Name: "custom:user_id", Value: "1" }];
      assert.equal((await pool.call("UpdateUserAttributes", { AccessToken, UserAttributes })).__type, "NotAuthorizedException");
      assert.equal((await pool.signUp("eve", PASSWORD, { city: "Graz" }, { UserAttributes })).__type, "NotAuthorizedException");
    });

    it("passes on the app's refusal, and lets the user try again", async () => {
      assert.match((await pool.signUp("bo", PASSWORD)).message, /400 .*city is required/);
      assert.equal((await pool.signUp("bo", PASSWORD, { city: "Linz" })).UserConfirmed, true);
    });

    it("gives an existing account only to whoever knows its password", async () => {
      await putRow("cy", "17");
      assert.match((await pool.signUp("cy", "another password", { city: "Wien" })).message, /409 .*taken/);
      assert.equal((await pool.signIn("cy", "another password")).__type, "NotAuthorizedException");
      assert.equal((await read("/me", (await pool.tokens("cy", PASSWORD)).IdToken)).id, "17");
      await putRow("cy", "18");
      assert.match((await pool.signIn("cy", PASSWORD)).message, /belongs to another account/);
    });

    // One app in each language has these habits.
    if (index < 2) {
      it("takes no claims from a name that looks like a token, which login repeats", async () => {
        const name = `eyJ.${Buffer.from('{"sub":"17","role":"chair"}').toString("base64url")}.x`;
        const { UserSub } = await pool.signUp(name, PASSWORD, { city: "Graz" });
        const { id, role } = await read("/me", (await pool.tokens(name, PASSWORD)).IdToken);
        assert.deepEqual([id, role], [UserSub, "member"]);
      });

      it("gives nobody an existing account when registration hides that the name is taken", async () => {
        await putRow("gil", "22");
        assert.match((await pool.signUp("gil", "another password", { city: "quietly" })).message, /The name is taken/);
        await putRow("hal", "23");
        await putRow("hold-hal", "0", "held");
        await pool.signUp("hal", "another password", { city: "quietly" });
        await putRow("hold-hal", "0");
        for (const name of ["gil", "hal"]) assert.equal((await pool.signIn(name, "another password")).AuthenticationResult, undefined);
      });

      it("lets a new user in once the app does", async () => {
        await putRow("hold-ivy", "0", "held");
        const { UserSub } = await pool.signUp("ivy", PASSWORD, { city: "Graz" });
        assert.match((await pool.signIn("ivy", PASSWORD)).message, /answered 403/);
        await putRow("hold-ivy", "0");
        assert.equal((await read("/me", (await pool.tokens("ivy", PASSWORD)).IdToken)).id, UserSub);
      });
    }

    it("follows a change of role at the next refresh", async () => {
      await putRow("di", "19", "chair");
      const { IdToken, RefreshToken } = await pool.tokens("di", PASSWORD);
      assert.deepEqual([claimsOf(IdToken)["cognito:groups"], (await get("/board", IdToken)).status], [["chair"], 200]);
      await putRow("di", "19");
      const refreshed = await pool.call("InitiateAuth", {
        AuthFlow: "REFRESH_TOKEN_AUTH",
        AuthParameters: { REFRESH_TOKEN: RefreshToken },
      });
      assert.equal((await get("/board", refreshed.AuthenticationResult.IdToken)).status, 403);
    });

    it("lets an existing user who forgot their password set a new one", async () => {
      await putRow("ed", "20");
      await pool.call("ForgotPassword", { Username: "ed" });
      const ConfirmationCode = /code for ed@example.com is (\d+)/.exec(stack.logs.join("\n"))![1];
      assert.deepEqual(await pool.call("ConfirmForgotPassword", { Username: "ed", Password: "a new password", ConfirmationCode }), {});
      assert.equal((await pool.signIn("ed", PASSWORD)).__type, "NotAuthorizedException");
      assert.equal((await read("/me", (await pool.tokens("ed", "a new password")).IdToken)).id, "20");
    });

    it("checks the token itself where sign-in is optional", async () => {
      await putRow("flo", "21");
      const { IdToken, AccessToken } = await pool.tokens("flo", PASSWORD);
      assert.deepEqual([await read("/hello", IdToken), await read("/hello")], [{ name: "flo" }, { name: "stranger" }]);
      const unsigned = IdToken.replace(/[^.]*$/, AccessToken.split(".")[2]!);
      for (const token of [unsigned, AccessToken]) {
        const response = await get("/hello", token);
        assert.ok(response.status < 500 && !(await response.text()).includes("flo"), String(response.status));
      }
      assert.deepEqual(
        stack.logs.filter((line) => line.includes("DENIED") || line.includes(PASSWORD)),
        [],
      );
    });
  });
}
