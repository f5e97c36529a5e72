import assert from "node:assert/strict";
import { withView } from "../support/python-apps";

const blockersOf = async (code: string, body: string) =>
  (await withView(`import requests, secrets, time\n${code}`, body)).blockers.map((blocker) => blocker.split(" ")[0]);

const CLIENT = `class Api:
    def __init__(self): self._token, self._expires, self.calls = None, 0, 0
    def token(self):
        if time.time() >= self._expires:
            answer = requests.post("https://id.example").json()
            self._token, self._expires = answer["token"], time.time() + answer["expires_in"]
        return self._token
    def forget(self): self._token = None
    def count(self):
        if self.calls < 10: self.calls = self.calls + len(requests.post("https://id.example").text)
    def sign_in(self, name):
        if not self._token: self._token = requests.post("https://id.example", json=name).json()["token"]
    def remember(self):
        if not self._token: self._token = requests.post("https://id.example", json=flask.request.json).json()["token"]
api = Api()`;

describe("a value that Python code fetches when it is missing or old", () => {
  it("is no blocker in an object", async () => assert.deepEqual(await blockersOf(CLIENT, "api.token()"), []));
  it("may be forgotten", async () => assert.deepEqual(await blockersOf(CLIENT, "api.token(), api.forget()"), []));
  it("is no blocker behind `or`", async () => {
    const code = `_key = None\ndef key():\n    global _key\n    _key = _key or requests.post("https://id.example").text\n    return _key`;
    assert.deepEqual(await blockersOf(code, "key()"), []);
  });

  const api = (body: string) => `class Api:
    def __init__(self): self.kept, self.until = None, 0
    def is_expired(self): return time.time() > self.until
    def renew(self): self.kept, self.until = requests.post("https://id.example").json(), time.time() + 60
    def use(self):\n${body.replaceAll("FETCH", `requests.post("https://id.example"`).replace(/^/gm, "        ")}\napi = Api()`;
  const REFETCHED = {
    "after an early return":
      "if self.kept and time.time() < self.until: return self.kept\nself.kept = FETCH).json()\nself.until = time.time()",
    "in a method of its own": "if self.is_expired(): self.renew()\nreturn self.kept",
  };
  for (const [name, body] of Object.entries(REFETCHED))
    it(`is no blocker ${name}`, async () => assert.deepEqual(await blockersOf(api(body), "api.use()"), []));

  const KEPT = {
    "a cursor": `if self.kept != "end": self.kept = FETCH, params=self.kept).json()["next"]`,
    "a flag": "if not self.kept and not FETCH).ok: self.kept = True",
    "the time of the last call": "if time.time() > self.until:\n    FETCH)\n    self.until = time.time()",
    "what the last call gave": "answer = FETCH)\nif answer.ok: self.kept = answer.json()",
    "a count in a local": "count = self.until + 1\nif self.until < 9 and FETCH).ok: self.until = count",
    "a made-up key": "if not self.kept:\n    self.kept = secrets.token_hex()\n    FETCH)",
    "one user's data": `if not self.kept: self.kept = FETCH, params=flask.session["user"]).json()["name"]`,
  };
  for (const [name, body] of Object.entries(KEPT))
    it(`is not ${name}`, async () => assert.deepEqual(await blockersOf(api(body), "api.use()"), ["in-memory-state"]));

  const STATE = { "a count": "api.count()", "an argument": "api.sign_in(flask.request.json)", "the request": "api.remember()" };
  for (const [name, body] of Object.entries(STATE))
    it(`is a blocker when it depends on ${name}`, async () => assert.deepEqual(await blockersOf(CLIENT, body), ["in-memory-state"]));
});
