/** JSON Web Tokens that are signed with one of the app's own local secrets, for roles that no sign-up gives out. */
import { createHmac } from "node:crypto";
import { parseJson } from "../../local/http";
import { asFields } from "../../sam/values";

/** Under the names that apps commonly read. It never changes, so that every side gets the same token. */
const SOMEONE = {
  ...Object.fromEntries(["id", "userId", "user_id", "username", "jti"].map((name) => [name, "someone"])),
  email: "someone@example.com",
  type: "access",
  exp: Date.UTC(2100, 0) / 1000,
};

const decode = (part = ""): Record<string, unknown> => asFields(parseJson(Buffer.from(part, "base64url")));
const encode = (fields: object): string => Buffer.from(JSON.stringify(fields)).toString("base64url");

function signatureOf(header: string, claims: string, secret: string): string | undefined {
  const bits = /^HS(256|384|512)$/.exec(String(decode(header).alg))?.[1];
  return bits && createHmac(`sha${bits}`, secret).update(`${header}.${claims}`).digest("base64url");
}

export function isSignedWith(token: string, secret: string): boolean {
  const [header = "", claims = "", signature = ""] = token.split(".");
  return signatureOf(header, claims, secret) === signature;
}

/** The holder of `model`, or else a made-up person, in that role. */
export function tokenFor(role: string, secret: string, model?: string): string {
  const [header = "", given] = model?.split(".") ?? [encode({ alg: "HS256", typ: "JWT" })];
  const isAdmin = role.toLowerCase() === "admin";
  const powers = {
    role,
    roles: [role],
    scope: role,
    scopes: [role],
    permissions: [role],
    ...(isAdmin && { isAdmin, is_admin: isAdmin, admin: isAdmin }),
  };
  const held = model ? decode(given) : SOMEONE;
  // An app may refuse a claim that it does not know, so a token that has some of these gets no others.
  const own = Object.entries(powers).filter(([name]) => name in held);
  const claims = encode({ sub: "someone", ...held, ...(own.length > 0 ? Object.fromEntries(own) : powers) });
  return `${header}.${claims}.${signatureOf(header, claims, secret)}`;
}
