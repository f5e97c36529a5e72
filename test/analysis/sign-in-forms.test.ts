import assert from "node:assert/strict";
import { compile } from "../../src/pipeline";
import { appOf } from "../support/apps";

const appWith = (reading: string, check: string): string => `import asyncio, bcrypt, jwt
from flask import Flask, request
app = Flask(__name__)
def required(*names):
    sent = request.get_json()
    return [sent[name] for name in names]
@app.post("/login")
async def login():
    ${reading}
    if not ${check}:
        return {}, 401
    return jwt.encode({"sub": email}, "key")
@app.get("/me")
def me():
    return jwt.decode(request.headers["Authorization"][7:], "key")
`;
const ASKED = `email, password = required("email", "password")`;
const CHECK = `bcrypt.checkpw(password, b"")`;

describe("a login that can move to Cognito", () => {
  for (const [name, reading, check] of [
    ["asks a helper for its fields", ASKED, CHECK],
    ["has its own name for the body", `b, n = request.get_json(), 1\n    email, password = b["email"], b["password"]`, CHECK],
    ["checks the password in a thread", ASKED, `await asyncio.to_thread(bcrypt.checkpw, password, b"")`],
  ] as const) {
    it(name, async () => {
      const folder = appOf({ "app.py": appWith(reading, check), "requirements.txt": "flask\nbcrypt\npyjwt" });
      const { files } = await compile(folder, "migrate", { auth: "cognito" });
      assert.ok([...files.values()].some((text) => String(text).includes("password_check(bcrypt.checkpw)")));
    });
  }
});
