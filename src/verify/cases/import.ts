/** Reads HAR 1.2 files and Postman 2.x collections. */
import { observe } from "../../../runtime/facade/observe";
import { UserError } from "../../errors";
import { asFields, asList, type Fields } from "../../sam/values";
import { readJson } from "../../json-files";
import type { Capture } from "./capture";

const NEXT_STEP = "Give a HAR file, or a Postman collection in format 2.0 or 2.1.";
/** `pm.environment.set("token", pm.response.json().token)`, also through a variable that holds the body. */
const SETS_VARIABLE =
  /(?:\.set|\.set(?:Environment|Global)Variable)\(\s*["'](\w+)["']\s*,\s*(?:pm\.response\.json\(\)|\w+)((?:\.\w+|\[\d+\])+)\s*\)/g;

type Pair = [name: string, value: string];

const pairsOf = (list: unknown): Pair[] =>
  asList(list)
    .map(asFields)
    .flatMap(({ name, key = name, value = "", disabled }) => (disabled ? [] : [[String(key), String(value)] as Pair]));
const headersOf = (pairs: Pair[]) => Object.fromEntries(pairs.map(([name, value]) => [name.toLowerCase(), value]));
/** References stay as they are. */
const encode = (text: string) => text.replace(/\{\{.*?\}\}|[^{]+|\{/g, (part) => (part.startsWith("{{") ? part : encodeURIComponent(part)));
const formOf = (pairs: Pair[]) => pairs.map((pair) => pair.map(encode).join("=")).join("&");

function methodOf({ method = "GET" }: Fields): string {
  const name = String(method).trim().toUpperCase();
  if (/^[A-Z]+$/.test(name)) return name;
  throw new UserError(
    `A request has the method ${JSON.stringify(method)}, which a case cannot have.`,
    "Remove that request from the file.",
  );
}

export function importCases(file: string, capture: Capture): void {
  const data = asFields(readJson(file, NEXT_STEP));
  const { entries } = asFields(data.log);
  if (Array.isArray(entries)) importHar(entries.map(asFields), capture);
  else if (Array.isArray(data.item)) importFolder(data, new Map(pairsOf(data.variable)), undefined, capture);
  else throw new UserError(`${file} is neither a HAR file nor a Postman collection.`, NEXT_STEP);
}

/** A browser also records fonts and trackers, so only the origin that was asked most is taken. */
function importHar(entries: Fields[], capture: Capture): void {
  const exchanges = entries.flatMap(({ request, response }) => {
    const { url } = asFields(request);
    const status = Number(asFields(response).status);
    // A request that was cancelled has the status 0.
    return URL.canParse(String(url)) && Number.isInteger(status) && status > 0
      ? [{ url: new URL(String(url)), request: asFields(request), response: asFields(response) }]
      : [];
  });
  const counts = new Map<string, number>();
  for (const { url } of exchanges) counts.set(url.origin, (counts.get(url.origin) ?? 0) + 1);
  const origin = [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];

  for (const { url, request, response } of exchanges.filter((exchange) => exchange.url.origin === origin)) {
    const { text, params, mimeType } = asFields(request.postData);
    const headers = { ...(mimeType ? { "content-type": String(mimeType) } : {}), ...headersOf(pairsOf(request.headers)) };
    const body = Buffer.from(String(text || formOf(pairsOf(params))));
    const content = asFields(response.content);
    const answered = pairsOf(response.headers);
    const answer = {
      status: Number(response.status),
      // A HAR file holds the body unpacked.
      headers: { "content-type": String(content.mimeType), ...headersOf(answered), "content-encoding": "" },
      cookies: answered.flatMap(([name, value]) => (/^set-cookie$/i.test(name) ? value.split("\n") : [])),
      body: Buffer.from(String(content.text ?? ""), content.encoding === "base64" ? "base64" : "utf8"),
    };
    capture.add({ method: methodOf(request), path: url.pathname + url.search, headers, body }, observe(answer, url.origin));
  }
}

/** Scripts are not run. A plain assignment of a field of the answer to a variable becomes a reference. */
function importFolder(folder: Fields, variables: Map<string, string>, inheritedAuth: unknown, capture: Capture): void {
  const fill = (text: unknown) => String(text).replace(/\{\{(\w+)\}\}/g, (all, name: string) => variables.get(name) ?? all);
  const filled = (list: unknown) => pairsOf(list).map(([name, value]): Pair => [name, fill(value)]);
  const auth = folder.auth ?? inheritedAuth;
  for (const item of asList(folder.item).map(asFields)) {
    if (!item.request) {
      importFolder(item, variables, auth, capture);
      continue;
    }
    const request = typeof item.request === "string" ? { url: item.request } : asFields(item.request);
    const url = asFields(request.url);
    const named = new Map(filled(url.variable));
    const written = typeof request.url === "string" ? request.url : (url.raw ?? `host/${asList(url.path).join("/")}`);
    const path = fill(written)
      .replace(/^(\w+:\/\/)?[^/?]*\/?/, "/")
      .replace(/(?<=\/):(\w+)/g, (all, name: string) => named.get(name) ?? all);
    const { mode, raw = "", ...bodies } = asFields(request.body);
    const isForm = mode === "urlencoded" || mode === "formdata";
    const text = isForm ? formOf(filled(bodies[mode])) : fill(raw);
    const type = isForm ? "application/x-www-form-urlencoded" : /^\s*[{[]/.test(text) ? "application/json" : undefined;
    const headers = headersOf([
      ...(type ? [["content-type", type] as Pair] : []),
      ...authHeader(asFields(request.auth ?? auth), fill),
      ...filled(request.header),
    ]);
    const step = capture.add({ method: methodOf(request), path, headers, body: Buffer.from(text) }, undefined, String(item.name ?? ""));
    const scripts = asList(item.event).flatMap((event) => asFields(asFields(event).script).exec ?? []);
    for (const [, name = "", field = ""] of scripts.join("\n").matchAll(SETS_VARIABLE)) {
      variables.set(name, `{{${step.id}.body${field.replace(/\[(\d+)\]/g, ".$1")}}}`);
    }
  }
}

function authHeader(auth: Fields, fill: (text: unknown) => string): Pair[] {
  const given = auth[String(auth.type)];
  const { token, key, value, username, password } = Array.isArray(given) ? Object.fromEntries(pairsOf(given)) : asFields(given);
  if (auth.type === "bearer") return [["authorization", `Bearer ${fill(token)}`]];
  if (auth.type === "basic") return [["authorization", `Basic ${Buffer.from(fill(`${username}:${password}`)).toString("base64")}`]];
  return auth.type === "apikey" ? [[fill(key), fill(value)]] : [];
}
