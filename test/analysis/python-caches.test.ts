import assert from "node:assert/strict";
import { withView } from "../support/python-apps";

const blockersOf = async (code: string, body: string) =>
  (await withView(`import requests, time\n${code}`, body)).blockers.map((blocker) => blocker.split(" ")[0]);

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

  const STATE = { "a count": "api.count()", "an argument": "api.sign_in(flask.request.json)", "the request": "api.remember()" };
  for (const [name, body] of Object.entries(STATE))
    it(`is a blocker when it depends on ${name}`, async () => assert.deepEqual(await blockersOf(CLIENT, body), ["in-memory-state"]));
});
