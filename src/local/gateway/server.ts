import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { UserError } from "../../errors";
import { parseCall } from "../aws/call";
import { Cognito } from "../cognito/service";
import { isListening, jsonReply, listen, type Listener, type Reply } from "../http";
import { MAX_PAYLOAD_BYTES } from "../lambda/instance";
import type { Invoker } from "../lambda/pool";
import type { Log } from "../log";
import { answerFire, isFireRequest } from "../schedules";
import { authorize } from "./authorizer";
import { parseTarget, toEvent } from "./event";
import { toReply } from "./response";
import { matchRoute } from "./routes";

const MAX_BODY_BYTES = 10 * 2 ** 20;
const MAX_HEAD_BYTES = 10_240;
const TIMEOUT_MS = 30_000;

const ERRORS = {
  400: "Bad Request",
  401: "Unauthorized",
  403: "Forbidden",
  404: "Not Found",
  413: "Request Entity Too Large",
  431: "Request Header Fields Too Large",
  500: "Internal Server Error",
  503: "Service Unavailable",
};

/** Serves an HTTP API's `$default` stage. */
export async function openGateway(
  port: number,
  lambda: Invoker,
  log: Log,
  { timeoutMs = TIMEOUT_MS, cognito = new Cognito() } = {},
): Promise<Listener> {
  const owners = new Map(lambda.functions.flatMap((fn) => fn.routeKeys.map((key) => [key, fn])));

  async function answer(request: IncomingMessage, requestId: string): Promise<Reply> {
    const { method = "GET", url = "/" } = request;
    function refuse(status: keyof typeof ERRORS, reason: string): Reply {
      // The query is left out, as it may hold a token.
      log(`[gateway] ${method} ${url.split("?")[0]?.slice(0, 200)} gets ${status}: ${reason}.`);
      return jsonReply(status, { message: ERRORS[status] });
    }

    const body = await readUpTo(request, MAX_BODY_BYTES);
    const target = parseTarget(url);
    if (headSize(request) > MAX_HEAD_BYTES) return refuse(431, "the request line and headers exceed 10,240 bytes");
    if (!body) return refuse(413, "the body exceeds the gateway's 10 MB");
    if (!target) return refuse(400, "the path is not validly encoded");
    const fromCognito = cognito.pools.length > 0 && (await cognito.answerClient(parseCall(method, url, request.headers, body)));
    if (fromCognito) return fromCognito;
    const match = matchRoute([...owners.keys()], method, target.path);
    const fn = match && owners.get(match.routeKey);
    if (!fn) return refuse(404, "no route matches");
    const authorizer = fn.authorizers?.[match.routeKey];
    const granted = authorizer && (await authorize(request, authorizer, cognito));
    if (typeof granted === "number") return refuse(granted, "the authorizer refuses the token");

    const event = Buffer.from(JSON.stringify(toEvent(request, body, target, match, requestId, granted)));
    if (event.length > MAX_PAYLOAD_BYTES) return refuse(413, "the event exceeds Lambda's 6 MB");
    const outcome = await within(timeoutMs, lambda.invoke(fn, event));
    if (!outcome) return refuse(503, `${fn.name} did not answer in ${timeoutMs / 1000} seconds`);
    if (outcome.failed) return refuse(500, `${fn.name} failed`);
    try {
      return toReply(outcome.payload, method);
    } catch (error) {
      return refuse(500, `the result of ${fn.name} is malformed: ${(error as Error).message}`);
    }
  }

  async function route(request: IncomingMessage): Promise<Reply> {
    if (isFireRequest(request)) return answerFire(request, lambda);
    const requestId = randomBytes(11).toString("base64");
    const reply = await answer(request, requestId);
    return { ...reply, headers: { ...reply.headers, "apigw-requestid": requestId } };
  }

  return listen(port, route, { maxHeaderSize: 8 * MAX_HEAD_BYTES }).catch((error) => explainPortError(port, error));
}

/** Fails early, before a long build, if the port cannot be had. */
export async function checkPortIsFree(port: number): Promise<void> {
  // Listening to find out would let a client that polls the port connect too early.
  if (await isListening(port)) explainPortError(port, { code: "EADDRINUSE" });
}

export function explainPortError(port: number, { code }: { code?: string }): never {
  throw new UserError(
    code === "EADDRINUSE" ? `Port ${port} is in use.` : `Cannot open port ${port} (${code}).`,
    "Choose another with --port.",
  );
}

/** Undefined if the body is longer. It is still read to its end, so that the client gets our answer. */
async function readUpTo(request: IncomingMessage, limit: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) if ((size += chunk.length) <= limit) chunks.push(chunk);
  return size <= limit ? Buffer.concat(chunks) : undefined;
}

function headSize({ method, url, rawHeaders }: IncomingMessage): number {
  return `${method} ${url} HTTP/1.1`.length + rawHeaders.join("").length;
}

function within<T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, milliseconds, undefined);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
