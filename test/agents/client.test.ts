import assert from "node:assert/strict";
import { Client } from "../../src/agents/claude/client";
import { converse } from "../../src/agents/claude/conversation";
import { Journal } from "../../src/agents/claude/journal";
import { checkSettings } from "../../src/agents/claude/settings";
import { defineTool } from "../../src/agents/tools/tool";
import { scratchFolder } from "../support/apps";
import { AWS, KEY, type Reply, startMessagesApi } from "./messages-api";

const NOTE: Reply = { calls: [["Note", { text: "a text that is long enough to come in several pieces" }]] };
const DONE: Reply = { text: "Done." };

describe("talking to the Messages API", () => {
  let api: Awaited<ReturnType<typeof startMessagesApi>>;
  afterEach(() => api?.close());

  /** The replies are given in order, and the last one again and again. */
  async function prepare(
    replies: Reply[],
    settings = {},
    { out = scratchFolder(), signal = new AbortController().signal, path = "" } = {},
  ) {
    api?.close();
    api = await startMessagesApi(() => (replies.length > 1 ? replies.shift()! : replies[0]));
    const client = new Client(checkSettings({ apiKey: KEY, baseUrl: api.url + path, ...settings }), signal, new Journal(out));
    const notes: string[] = [];
    const note = defineTool<{ text: string }>(
      { name: "Note", description: "Notes.", properties: { text: { type: "string" } } },
      ({ text }) => {
        notes.push(text);
        return "Noted.";
      },
    );
    const talk = (task = "Take a note.", say = () => undefined) =>
      converse(client, { name: "The agent", system: "Be brief.", task, tools: [note], say, onIncident: () => undefined });
    return { talk, notes, usage: client.budget.usage };
  }

  it("streams a tool call, sends the thinking back, and reads the prompt from the cache", async () => {
    const { talk, notes, usage } = await prepare([NOTE, DONE]);
    assert.equal(await talk(), "Done.");
    assert.deepEqual([api.rejected, notes.length, usage.requests, usage.outputTokens, usage.inputTokens], [[], 1, 2, 200, 0]);
    assert.ok(usage.cacheReadTokens > 0 && api.requests.every(({ stream }) => stream));
    assert.ok(Math.abs(usage.dollars - (usage.cacheWriteTokens * 5 + usage.cacheReadTokens * 0.2 + 200 * 20) / 1e6) < 1e-9);
  });

  it("is tested against a server that turns down what the API would", async () => {
    await prepare([DONE]);
    const user = { role: "user", content: "Hello." };
    for (const fault of [
      { max_tokens: undefined },
      { temperature: 0 },
      { tool_choice: { type: "any" } },
      { messages: [user, { role: "assistant", content: "Hi." }] },
      { messages: [{ role: "user", content: [{ type: "tool_result", tool_use_id: "toolu_1", content: "" }] }] },
      { messages: [user, { role: "assistant", content: [{ type: "thinking", thinking: "", signature: "other" }] }, user] },
    ]) {
      const body = JSON.stringify({ model: "claude-opus-5-5", max_tokens: 10, messages: [user], ...fault });
      const headers = { "x-api-key": KEY, "anthropic-version": "2023-06-01" };
      assert.equal((await fetch(`${api.url}/v1/messages`, { method: "POST", headers, body })).status, 400, body);
    }
  });

  for (const failure of [{ status: 429 }, { status: 529 }, { breaks: "socket" }, { breaks: "error" }, { breaks: "end" }] as Reply[]) {
    it(`asks again after ${JSON.stringify(failure)}`, async () => {
      const { talk, notes } = await prepare([failure, NOTE, DONE]);
      assert.deepEqual([await talk(), notes.length, api.requests.length], ["Done.", 1, 3]);
    });
  }

  it("runs no tool call that max_tokens cut off, and asks again with a higher limit", async () => {
    const { talk, notes } = await prepare([{ ...NOTE, stop: "max_tokens" }, NOTE, DONE]);
    await talk();
    assert.deepEqual([notes.length, api.requests.map((request) => request.max_tokens)], [1, [16_000, 32_000, 16_000]]);
  });

  it("stops at a refusal, or goes to the fallback model", async () => {
    const refusal = { ...NOTE, stop: "refusal" };
    await assert.rejects((await prepare([refusal])).talk(), /declined the task/);
    const { talk, notes } = await prepare([refusal, DONE], { fallbackModel: "claude-opus-5" });
    assert.deepEqual([await talk(), notes, api.requests[1].model], ["Done.", [], "claude-opus-5"]);
  });

  it("says what is wrong with a key or a model's name, and does not ask again", async () => {
    await assert.rejects((await prepare([DONE], { apiKey: "other" })).talk(), /status 401.*Check the API key/);
    await assert.rejects((await prepare([DONE], { model: "claude-none" })).talk(), /status 404.*Check the model's name/);
    assert.equal(api.rejected.length, 1);
  });

  it("stays within the budget, in parallel too", async () => {
    const { talk, usage } = await prepare([{ ...NOTE, outputTokens: 16_000 }], { budget: 0.7 });
    const results = await Promise.allSettled(["a", "b", "c", "d"].map((task) => talk(task)));
    for (const result of results) assert.match(String(result.status === "rejected" && result.reason), /budget of \$0\.7/);
    assert.ok(usage.dollars > 0.6 && usage.dollars <= 0.7, String(usage.dollars));
  });

  for (const wait of [{ breaks: "hang" }, { status: 429, retryAfter: 50 }] as Reply[]) {
    it(`cancels during ${JSON.stringify(wait)}`, async () => {
      const { talk } = await prepare([wait], {}, { signal: AbortSignal.timeout(500) });
      await assert.rejects(talk(), { name: "TimeoutError" });
    });
  }

  it("resumes without paying twice", async () => {
    const out = scratchFolder();
    await assert.rejects((await prepare([NOTE, { status: 529 }], {}, { out })).talk(), /status 529/);
    const { talk, notes, usage } = await prepare([DONE], {}, { out });
    assert.deepEqual([await talk(), notes.length, usage.requests], ["Done.", 1, 1]);
  });

  it("signs its requests to Amazon Bedrock", async () => {
    const original = process.env;
    const aws = { AWS_ACCESS_KEY_ID: AWS.accessKeyId, AWS_SECRET_ACCESS_KEY: AWS.secretAccessKey, AWS_REGION: AWS.region };
    process.env = { ...aws, AWS_EC2_METADATA_DISABLED: "true" };
    try {
      const { talk } = await prepare([NOTE, DONE], { provider: "bedrock" }, { path: "/anthropic" });
      assert.deepEqual([await talk(), api.rejected, api.requests[0].model], ["Done.", [], "anthropic.claude-opus-5-5"]);
    } finally {
      process.env = original;
    }
  });

  it("refuses settings that cannot work", () => {
    assert.throws(() => checkSettings({}, {}), /set ANTHROPIC_API_KEY/);
    assert.throws(() => checkSettings({ provider: "bedrock" }, {}), /Set AWS_REGION/);
    assert.throws(() => checkSettings({ apiKey: KEY, budget: NaN }, {}), /budget must be above 0/);
    assert.throws(() => checkSettings({ apiKey: KEY, baseUrl: "http://proxy.example" }, {}), /https/);
  });
});
