/** A local server that speaks the Messages API, streaming included, and turns down what the real one would. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readBody } from "node:stream/consumers";
import { AwsV4Signer } from "aws4fetch";

export const KEY = "sk-ant-test-0123456789abcdefghij";
export const AWS = { accessKeyId: "TESTKEY", secretAccessKey: "test-secret", region: "eu-west-1" };

const MODELS = ["claude-opus-5-6", "claude-opus-5-5", "claude-opus-5", "anthropic.claude-opus-5-5"];
const VERSIONS = ["2023-06-01", "2026-10-21"];
const MAX_OUTPUT = 128_000;
const FIELDS = "model max_tokens messages system tools stream tool_choice thinking metadata stop_sequences output_config".split(" ");
const BLOCK_FIELDS = {
  text: ["text", "citations", "cache_control"],
  thinking: ["thinking", "signature"],
  tool_use: ["id", "name", "input", "caller", "cache_control"],
  tool_result: ["tool_use_id", "content", "is_error", "cache_control"],
};
const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

export interface Reply {
  text?: string;
  calls?: [name: string, input: object][];
  stop?: string;
  /** An HTTP error in place of an answer. */
  status?: number;
  retryAfter?: number;
  /** How the stream fails halfway. */
  breaks?: "socket" | "error" | "end" | "hang";
  outputTokens?: number;
}

const withoutMarks = (value) => JSON.stringify(value, (key, item) => (key === "cache_control" ? undefined : item));
/** A thinking block is bound to the model and to all that came before it. */
const signatureOf = ({ model, system, tools }, messages) =>
  createHash("sha256")
    .update(withoutMarks([model, system, tools, messages]))
    .digest("base64");
const blocksOf = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

function faultIn(body): string | undefined {
  const { max_tokens: limit, messages, tools = [] } = body;
  const extra = Object.keys(body).find((key) => !FIELDS.includes(key));
  if (extra) return `${extra}: Extra inputs are not permitted`;
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_OUTPUT) return "max_tokens: out of range";
  if (["disabled", "enabled"].includes(body.thinking?.type)) return "thinking.type: not supported for this model";
  if (["any", "tool"].includes(body.tool_choice?.type)) return "tool_choice: forced tool use is not supported for this model";
  if (JSON.stringify(body).split('"cache_control":{').length > 5) return "A maximum of 4 blocks with cache_control may be provided";
  if (new Set(tools.map(({ name }) => name)).size < tools.length) return "tools: Tool names must be unique";
  if (tools.some(({ name, input_schema: schema }) => !/^[\w-]{1,64}$/.test(name) || schema?.type !== "object")) return "tools: invalid";
  if (messages?.at(-1)?.role !== "user") return "messages: the conversation must end with a user message";

  for (const [index, message] of messages.entries()) {
    const blocks = blocksOf(message);
    if (blocks.length === 0) return `messages.${index}: content must not be empty`;
    for (const { type, ...fields } of blocks) {
      if (Object.keys(fields).some((key) => !BLOCK_FIELDS[type]?.includes(key))) return `messages.${index}: Extra inputs are not permitted`;
      if (type === "text" && !fields.text.trim()) return `messages.${index}: text content blocks must be non-empty`;
      if (type === "tool_result" && fields.is_error && !fields.content)
        return `messages.${index}: content cannot be empty if is_error is true`;
    }
    if (message.role === "assistant" && blocks[0].signature !== signatureOf(body, messages.slice(0, index)))
      return `messages.${index}: Invalid signature in thinking block`;
    const asked = index === 0 ? [] : blocksOf(messages[index - 1]).flatMap(({ type, id }) => (type === "tool_use" ? id : []));
    const answered = blocks.filter(({ type }) => type === "tool_result");
    const leading = blocks.slice(0, asked.length).map((block) => block.tool_use_id);
    if (answered.length !== asked.length || asked.some((id) => !leading.includes(id)))
      return `messages.${index}: each tool_use needs its tool_result at the start of the next message`;
  }
  return undefined;
}

const hasKey = (headers): boolean => headers["x-api-key"] === KEY || headers.authorization === `Bearer ${KEY}`;

async function isSigned({ headers, url, method }, body: string): Promise<boolean> {
  const names = /SignedHeaders=([^,]+)/.exec(headers.authorization ?? "")?.[1].split(";") ?? [];
  const signed = Object.fromEntries(names.filter((name) => name !== "host").map((name) => [name, headers[name]]));
  const request = { method, url: `http://${headers.host}${url}`, headers: signed, body, datetime: headers["x-amz-date"] };
  return (
    headers.authorization === (await new AwsV4Signer({ ...AWS, ...request, service: "bedrock-mantle", allHeaders: true }).authHeader())
  );
}

/** `answer` plays the model. Bedrock's endpoint is under /anthropic. */
export async function startMessagesApi(answer: (request) => Reply | Promise<Reply>) {
  const requests = [];
  const rejected: string[] = [];
  const cache = new Set<string>();

  /** Prefixes up to a cache mark are written, and the longest one that is known is read. */
  function usageOf({ model, tools, system, messages }) {
    const blocks = [...(tools ?? []), ...(system ?? []), ...messages.flatMap(blocksOf)];
    const prefixes = blocks.map((_, index) => model + withoutMarks(blocks.slice(0, index + 1)));
    const marked = prefixes.filter((_, index) => blocks[index].cache_control);
    const [read, upToMark, all] = [prefixes.findLast((prefix) => cache.has(prefix)), marked.at(-1), prefixes.at(-1)].map((prefix = "") =>
      Math.ceil(prefix.length / 4),
    );
    for (const prefix of marked) cache.add(prefix);
    return { input_tokens: all - upToMark, cache_creation_input_tokens: upToMark - read, cache_read_input_tokens: read, output_tokens: 1 };
  }

  const server = createServer(async (request, response) => {
    const fail = (status: number, message: string, headers = {}) => {
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(JSON.stringify({ type: "error", error: { type: ERROR_TYPES[status], message } }));
    };
    const reject = (status: number, message: string) => (rejected.push(message), fail(status, message));
    const raw = await readBody(request);
    const isBedrock = request.url === "/anthropic/v1/messages";
    if (request.method !== "POST" || !(isBedrock || request.url === "/v1/messages")) return reject(404, "Not found");
    if (!(isBedrock ? await isSigned(request, raw) : hasKey(request.headers))) return reject(401, "invalid API key");
    if (!VERSIONS.includes(String(request.headers["anthropic-version"]))) return reject(400, "anthropic-version: not a valid version");
    const body = JSON.parse(raw);
    if (!MODELS.includes(body.model) || isBedrock !== body.model.startsWith("anthropic.")) return reject(404, `model: ${body.model}`);
    const fault = faultIn(body);
    if (fault) return reject(400, fault);

    requests.push(body);
    const reply = await answer(body);
    if (reply.status) return fail(reply.status, "Try later", { "retry-after": String(reply.retryAfter ?? 0.01) });
    stream(response, body, reply, usageOf(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    requests,
    rejected,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

function stream(response, body, { text, calls = [], stop, breaks, outputTokens = 100 }: Reply, usage): void {
  const send = (type: string, data = {}) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  let index = 0;
  const block = (start: object, ...deltas: object[]) => {
    send("content_block_start", { index, content_block: start });
    for (const delta of deltas) send("content_block_delta", { index, delta });
    send("content_block_stop", { index: index++ });
  };
  response.writeHead(200, { "content-type": "text/event-stream" });
  const message = { id: "msg_1", type: "message", role: "assistant", model: body.model, content: [], stop_reason: null, usage };
  send("message_start", { message });
  send("ping");
  block({ type: "thinking", thinking: "", signature: "" }, { type: "signature_delta", signature: signatureOf(body, body.messages) });
  if (breaks === "hang") return;
  if (breaks === "socket") return response.write("event: content_bl", () => response.destroy());
  if (breaks === "error") send("error", { error: { type: "overloaded_error", message: "Overloaded" } });
  if (breaks) return response.end();

  if (text) block({ type: "text", text: "" }, { type: "text_delta", text });
  for (const [name, input] of calls) {
    const pieces = JSON.stringify(input).match(/[^]{1,40}/g)!;
    const sent = stop === "max_tokens" ? pieces.slice(0, -1) : pieces;
    const start = { type: "tool_use", id: `toolu_${body.messages.length}_${index}`, name, input: {}, caller: { type: "direct" } };
    block(start, ...sent.map((piece) => ({ type: "input_json_delta", partial_json: piece })));
  }
  const delta = { stop_reason: stop ?? (calls.length > 0 ? "tool_use" : "end_turn"), stop_sequence: null };
  send("message_delta", { delta, usage: { output_tokens: Math.min(outputTokens, body.max_tokens) } });
  send("message_stop");
  response.end();
}
