import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { unescape } from "node:querystring";
import { ACCOUNT } from "../account";
import { endToEndHeaders } from "../http";
import type { Match } from "./routes";

const TEXT_TYPE = /^(text\/|application\/(json|javascript|xml)\s*(;|$))/i;

export interface Target {
  /** Decoded once, so `%2F` cannot be told from `/`, and cut at a decoded `?`. */
  path: string;
  query: string;
}

/** Undefined for a URL that the gateway refuses. */
export function parseTarget(url: string): Target | undefined {
  const [, path, query = ""] = /^(\/[^?]*)(?:\?(.*))?$/s.exec(url) ?? [];
  if (!path || /%(?![0-9a-f]{2})/i.test(path)) return undefined;
  return { path: unescape(path).replace(/\?.*/s, ""), query };
}

/** The event of payload format 2.0. Undefined fields are left out, as the gateway leaves them out. */
export function toEvent(
  request: IncomingMessage,
  body: Buffer,
  target: Target,
  match: Match,
  requestId: string,
  authorizer?: object,
): object {
  const sourceIp = request.socket.remoteAddress;
  const sent = Object.entries(request.headersDistinct).map(([name, values = []]) => [name, values.join(name === "cookie" ? "; " : ",")]);
  const { cookie, ...headers } = endToEndHeaders(Object.fromEntries(sent)) as Record<string, string | undefined>;
  const now = new Date();
  const isBase64Encoded = body.length > 0 && (!TEXT_TYPE.test(headers["content-type"] ?? "") || "content-encoding" in headers);
  return {
    version: "2.0",
    routeKey: match.routeKey,
    rawPath: target.path,
    rawQueryString: target.query,
    cookies: cookie?.split(/;\s*/).filter(Boolean),
    headers: {
      ...headers,
      "content-length": String(body.length),
      "x-amzn-trace-id": `Root=1-${Math.floor(now.getTime() / 1000).toString(16)}-${randomBytes(12).toString("hex")}`,
      "x-forwarded-for": [headers["x-forwarded-for"], sourceIp].filter(Boolean).join(", "),
      "x-forwarded-port": String(request.socket.localPort),
      "x-forwarded-proto": "http",
    },
    queryStringParameters: joinedParameters(target.query),
    requestContext: {
      accountId: ACCOUNT,
      apiId: "local",
      authorizer,
      domainName: headers.host,
      domainPrefix: headers.host?.split(/[.:]/)[0],
      http: { method: request.method, path: target.path, protocol: "HTTP/1.1", sourceIp, userAgent: headers["user-agent"] ?? "" },
      requestId,
      routeKey: match.routeKey,
      stage: "$default",
      time: commonLogTime(now),
      timeEpoch: now.getTime(),
    },
    pathParameters: match.pathParameters,
    body: body.length > 0 ? body.toString(isBase64Encoded ? "base64" : "utf8") : undefined,
    isBase64Encoded,
  };
}

function joinedParameters(query: string): Record<string, string> | undefined {
  const parameters = new URLSearchParams(query);
  const names = [...new Set(parameters.keys())];
  return names.length > 0 ? Object.fromEntries(names.map((name) => [name, parameters.getAll(name).join(",")])) : undefined;
}

/** Such as 10/Jul/2026:19:19:05 +0000. */
function commonLogTime(date: Date): string {
  const [, day, month, year, time] = date.toUTCString().split(" ");
  return `${day}/${month}/${year}:${time} +0000`;
}
