import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";

const RUNTIME = join(__dirname, "../../runtime");
const tokenFor = (claims: object): string => `eyJ.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.x`;

interface Case {
  events: object[];
  /** What login signs. */
  signed?: string;
  /** What login answers, whatever the name. */
  body: object;
}

// Each runs the events against an app that takes one registration, and a pool of one user. It prints what came of them.
const NODE = `
const { events, signed, body } = JSON.parse(process.argv[1]);
const { issuedToken, signIn } = require("./node/sign-in");
const [calls, results] = [[], []];
let UserAttributes = [];
signIn.getsTriggers = true;
require("./node/aws").call = async (_service, action, input) => {
  if (action === "AdminDeleteUser") calls.push("delete");
  UserAttributes = input.UserAttributes ?? UserAttributes;
  return { UserAttributes };
};
async function ask({ rawPath }) {
  if (rawPath === "/join") return { statusCode: calls.push("register") > 1 ? 409 : 201, body: "" };
  await new Promise((resolve) => issuedToken((callback) => callback(null, signed))(resolve));
  return { statusCode: 200, headers: {}, body: JSON.stringify(body) };
}
const form = (path) => ({ path, username: "email", passwords: ["password"] });
const app = { ask, login: form("/login"), registration: form("/join"), usesEmail: true, groups: [] };
(async () => {
  for (const event of events)
    results.push(await require("./node/triggers").responseTo(event, app).then(() => "ok", (error) => error.message));
  console.log(JSON.stringify({ calls, results, linked: UserAttributes[0]?.Value ?? null }));
})();`;

const PYTHON = `
import json, sys
sys.path.insert(0, "python")
from lambda_runtime import issued_token, triggers
from lambda_runtime.sign_in import sign_in
case, calls, results, user = json.loads(sys.argv[1]), [], [], {"UserAttributes": []}
sign_in.gets_triggers = True
def admin(_event, action, **more):
    if action == "admin_delete_user":
        calls.append("delete")
    user.update(more)
    return user
triggers._admin = admin
def ask(event):
    if event["rawPath"] == "/join":
        calls.append("register")
        return {"statusCode": 409 if len(calls) > 1 else 201, "body": "", "isBase64Encoded": False}
    issued_token(case.get("signed"))
    return {"statusCode": 200, "headers": {}, "body": json.dumps(case["body"]), "isBase64Encoded": False}
login, join = ({"path": path, "username": "email", "passwords": ["password"]} for path in ("/login", "/join"))
for event in case["events"]:
    try:
        triggers.Triggers(ask, login, [], True, join).response_to(event)
        results.append("ok")
    except RuntimeError as error:
        results.append(str(error))
print(json.dumps({"calls": calls, "results": results, "linked": next((item["Value"] for item in user["UserAttributes"]), None)}))`;

const SIGN_UP = {
  triggerSource: "PostConfirmation_ConfirmSignUp",
  userName: "1",
  request: { userAttributes: { sub: "1", email: "ana@example.com" } },
};
const reset = (userName: string) => ({ triggerSource: "UserMigration_ForgotPassword", userName, request: {} });

for (const [language, [program, ...args]] of Object.entries({
  "Node.js": [process.execPath, "-e", NODE],
  Python: ["python3", "-B", "-c", PYTHON],
})) {
  describe(`the user pool's triggers in ${language}`, () => {
    const run = (given: Case) => JSON.parse(execFileSync(program!, [...args, JSON.stringify(given)], { cwd: RUNTIME, encoding: "utf8" }));
    const signed = tokenFor({ sub: "7" });

    it("registers once and keeps the user when Cognito repeats a slow call", () => {
      const outcome = run({ events: [SIGN_UP, SIGN_UP], signed, body: { token: signed } });
      assert.deepEqual(outcome, { calls: ["register"], results: ["ok", "ok"], linked: "7" });
    });

    it("reads only a token that login signed", () => {
      const name = tokenFor({ sub: "1", role: "admin" });
      assert.equal(run({ events: [SIGN_UP], signed, body: { user: { name }, token: signed } }).linked, "7");
      const events = [{ triggerSource: "UserMigration_Authentication", userName: name, request: { password: "wrong" } }];
      assert.match(run({ events, body: { error: `There is no user ${name}` } }).results[0], /200 and no token/);
    });

    it("sends a reset code to no address but the account's own", () => {
      const events = ["Ana@example.com", "ana@ex\u00e4mple.com", "ana@example.com.test"].map(reset);
      const refused = "The account has another address";
      assert.deepEqual(run({ events, signed, body: { token: signed, user: { email: "ana@example.com" } } }).results, [
        "ok",
        refused,
        refused,
      ]);
      assert.deepEqual(run({ events: events.slice(0, 2), signed, body: { token: signed } }).results, ["ok", refused]);
    });
  });
}
