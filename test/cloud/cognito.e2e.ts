import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { analyse } from "../../src/analysis/analysis";
import { Rig, using } from "../../src/verify/sides/rig";
import { APPS, readCase } from "../support/apps";
import { serving } from "../support/migrated";
import { claimsOf, CognitoClient } from "./cognito-client";
import { replayWithCognito, type User } from "./cognito-replay";
import { cleanProject, withCognito } from "./edited";

/** One in each language, unless all are asked for. */
const CASES = process.env.SAMSHIFT_TEST_ALL ? ["todo", "coffee", "ecommerce", "library"] : ["todo", "library"];

/** The same header and claims, signed by somebody else. */
function foreign(token: string): string {
  const signed = token.replace(/\.[^.]*$/, "");
  return `${signed}.${sign("sha256", Buffer.from(signed), generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey).toString("base64url")}`;
}

/** Each route as the gateway has it, and the variants that reach it through the catch-all. */
function variantsOf({ method, path }: { method: string; path: string }, isExpress: boolean): [string, string][] {
  const filled = path.replace(/\{[^}]*\}/g, "1");
  return [
    [method, filled],
    [method, filled.endsWith("/") ? filled.slice(0, -1) : `${filled}/`],
    ...(isExpress ? [[method, filled.toUpperCase()] as [string, string]] : []),
    ...(method === "GET" ? [["HEAD", filled] as [string, string]] : []),
  ];
}

for (const name of CASES) {
  describe(`${name} with Cognito`, function () {
    this.timeout(600_000);

    it("serves new and existing users as the monolith did, and nobody else", async () => {
      const app = join(APPS, name, "app");
      const out = await cleanProject(app, withCognito);
      const { cognito, framework } = JSON.parse(readFileSync(join(out, "blueprint.json"), "utf8"));
      let shift = 0;
      await Rig.use(await analyse(app), {}, async (rig) => {
        const variables = await rig.stores.reset();
        await serving(out, { variables, moto: rig.stores.moto, tokenClock: () => Date.now() + shift }, ({ url, logs }) =>
          using(rig.joinWithMonolith(variables), async (monolith) => {
            const { users, oldToken, business } = await replayWithCognito(name, cognito, { stack: url, monolith: monolith.url });
            assert.ok(business > 40, String(business));
            const pool = new CognitoClient(url);
            const tokensOf = (user: User) => pool.tokens(user.name, user.password);
            const signedIn = [];
            for (const user of users) signedIn.push({ user, ...(await tokensOf(user)) });
            if (cognito.new_user_id)
              for (const { user, IdToken } of signedIn) assert.equal(claimsOf(IdToken)["custom:user_id"] === user.sub, Boolean(user.sub));

            const inGroup = ({ IdToken }: { IdToken: string }) =>
              claimsOf(IdToken)["cognito:groups"].some((group: string) => cognito.groups.includes(group));
            const [staff, plain] = [signedIn.find(inGroup)!, signedIn.find((each) => !inGroup(each))!];
            shift = -2 * 3600_000;
            const expired = (await tokensOf(staff.user)).IdToken;
            const refused = { missing: undefined, expired, foreign: foreign(staff.IdToken), monolith: oldToken, access: staff.AccessToken };
            const statusOf = async (base: string, [method, path]: [string, string], token?: string) =>
              (await fetch(base + path, { method, redirect: "manual", headers: token ? { authorization: `Bearer ${token}` } : {} })).status;

            for (const route of readCase(name, "truth.json").routes.filter(({ auth }) => /^(required|role:)/.test(auth))) {
              for (const variant of variantsOf(route, framework === "express")) {
                // A variant that the monolith did not serve is redirected or not found.
                const before = await statusOf(monolith.url, variant);
                const expect = async (what: string, token: string | undefined, status: number) => {
                  const actual = await statusOf(url, variant, token);
                  assert.ok(before === 401 ? actual === status : [before, 401].includes(actual), `${variant}, ${what} token: ${actual}`);
                };
                for (const [what, token] of Object.entries(refused)) await expect(what, token, 401);
                if (route.auth.startsWith("role:")) await expect("a plain user's", plain.IdToken, 403);
              }
            }
            for (const key of [cognito.login.route, cognito.registration.route])
              for (const path of [key.slice(5), `${key.slice(5)}/`]) assert.equal(await statusOf(url, ["POST", path]), 404, path);
            assert.deepEqual(
              logs.filter((line) => line.includes("DENIED") || line.includes(plain.user.password)),
              [],
            );
          }),
        );
      });
    });
  });
}
