// Calls the app's own registration and login, as a client of the monolith did.
const { randomBytes } = require("node:crypto");
const { signIn } = require("./sign-in");

/** @typedef {import("./index").AccountForm} AccountForm */
/** @typedef {(event: import("./gateway").GatewayEvent) => Promise<any>} Ask */
/** @typedef {{ id: string, email?: string, roles: string[], claims: object }} Account */

/** `__proto__` could hold any of the others. */
const PRIVILEGED = /^(_?id|user_?id|(user_?)?roles?|groups?|scopes?|permissions?|(is_?)?(admin|staff|superuser)|__proto__)$/i;
const TOKEN = /eyJ[\w-]*\.[\w-]+\.[\w-]+/g;
const ID_CLAIMS = ["sub", "id", "_id", "uid", "userId", "user_id"];

/** Nobody is told it. The start satisfies the usual rules for passwords. */
const randomPassword = () => `Aa1!${randomBytes(12).toString("base64url")}`;

/** @param {Ask} ask @param {AccountForm} form @param {string} username @param {string} password @param {object} [profile] */
function submit(ask, form, username, password, profile) {
  const fields = { ...profile, [form.username]: username, ...Object.fromEntries(form.passwords.map((name) => [name, password])) };
  return ask({
    rawPath: form.path,
    rawQueryString: "",
    headers: { host: "localhost", "content-type": form.isFormEncoded ? "application/x-www-form-urlencoded" : "application/json" },
    body: form.isFormEncoded ? String(new URLSearchParams(fields)) : JSON.stringify(fields),
    requestContext: { http: { method: "POST", sourceIp: "0.0.0.0" } },
  });
}

/**
 * Throws what the app answered if it refused.
 * @param {Ask} ask @param {AccountForm} form @param {string} username @param {string} password @param {string} sub @param {object} profile
 */
async function register(ask, form, username, password, sub, profile) {
  // A form's `role[]` is its role too.
  const isPrivileged = (/** @type {string} */ name) => PRIVILEGED.test(/[^[\].]+/.exec(name)?.[0] ?? "");
  const allowed = Object.fromEntries(Object.entries(profile).filter(([name]) => !isPrivileged(name)));
  signIn.sub = sub;
  const { statusCode, body } = await submit(ask, form, username, password, allowed).finally(() => (signIn.sub = undefined));
  if (statusCode >= 300) throw new Error(statusCode < 500 ? `${statusCode} ${body}` : String(statusCode));
}

/** What looks like a token in it, apart from refresh tokens. @param {unknown} value @returns {string[]} */
function tokensIn(value) {
  if (typeof value === "string") return value.match(TOKEN) ?? [];
  return Object.entries(value ?? {}).flatMap(([name, inner]) => (/refresh/i.test(name) ? [] : tokensIn(inner)));
}

/**
 * Without a password, the app's check of it is skipped.
 * @param {Ask} ask @param {AccountForm} form @param {string} username @param {string} [password]
 * @returns {Promise<Account>}
 */
async function logIn(ask, form, username, password) {
  signIn.issued.clear();
  signIn.isPasswordChecked = password === undefined;
  const answer = await submit(ask, form, username, password ?? randomPassword()).finally(() => (signIn.isPasswordChecked = false));
  const body = answer.body.startsWith("{") ? JSON.parse(answer.body) : answer.body;
  // The answer may repeat a name or a profile, and that can look like a token with any claims.
  const payload = tokensIn([body, answer.headers])
    .find((token) => signIn.issued.has(token))
    ?.split(".")[1];
  // The body is left out, since it may repeat the password.
  if (answer.statusCode >= 300 || !payload) throw new Error(`The app's login answered ${answer.statusCode} and no token`);

  const { iat, nbf, exp, ...claims } = JSON.parse(Buffer.from(payload, "base64url").toString());
  const signed = [claims.sub, claims, claims.user];
  const holders = [...signed, body.user, body.data?.user];
  const ids = valuesIn(signed, ID_CLAIMS).filter((id) => typeof id !== "object");
  const flagged = valuesIn(holders, ["admin", "isAdmin", "is_admin"]).includes(true) ? ["admin"] : [];
  const roles = [valuesIn(holders, ["role", "roles"])[0], flagged].flat().filter((role) => typeof role === "string");
  return { id: String(ids[0] ?? username), email: valuesIn(holders, ["email"])[0], roles, claims };
}

/** @param {any[]} holders @param {string[]} names @returns {any[]} */
const valuesIn = (holders, names) =>
  holders.flatMap((holder) => names.flatMap((name) => (holder && Object.hasOwn(holder, name) ? [holder[name]] : [])));

module.exports = { logIn, randomPassword, register };
