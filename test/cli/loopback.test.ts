import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Server } from "node:net";
import { join } from "node:path";
import { mock } from "node:test";
import { listen } from "../../src/local/http";
import { filesIn } from "../support/cli";

describe("samshift's own servers", () => {
  it("are all opened by one function", () => {
    const source = join(__dirname, "../../src");
    const opens = (path: string): boolean => /import .*\bcreateServer\b|\bnew Server\(/.test(readFileSync(join(source, path), "utf8"));
    assert.deepEqual(filesIn(source).filter(opens), ["local/http.ts"]);
  });

  it("listen on loopback only", async () => {
    const spy = mock.method(Server.prototype, "listen");
    const { close } = await listen(0, async () => ({ status: 204 })).finally(() => spy.mock.restore());
    const { address } = (spy.mock.calls[0]!.this as Server).address() as { address: string };
    await close();
    assert.equal(address, "127.0.0.1");
  });
});
