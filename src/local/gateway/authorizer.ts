import type { IncomingMessage } from "node:http";
import type { Cognito } from "../cognito/service";
import type { JwtAuthorizer } from "../cognito/spec";

/** What a JWT authorizer adds to the event, or the status with which it refuses. */
export async function authorize({ headers }: IncomingMessage, authorizer: JwtAuthorizer, { pools }: Cognito): Promise<object | 401 | 403> {
  const { issuer, audience, scopes, header } = authorizer;
  const token = String(headers[header] ?? "").replace(/^bearer /i, "");
  const claims = await pools.find(({ spec }) => spec.issuer === issuer)?.verify(token);
  if (!claims || !audience.includes(String(claims.aud ?? claims.client_id))) return 401;
  const granted = typeof claims.scope === "string" ? claims.scope.split(" ") : [];
  if (scopes.length > 0 && !scopes.some((scope) => granted.includes(scope))) return 403;
  const texts = Object.entries(claims).map(([name, value]) => [name, Array.isArray(value) ? `[${value.join(" ")}]` : String(value)]);
  return { jwt: { claims: Object.fromEntries(texts), scopes: scopes.length > 0 ? granted : null } };
}
