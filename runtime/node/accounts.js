// Calls the app's own registration and login, as a client of the monolith did.
const { randomBytes } = require("node:crypto");
const { signIn } = require("./sign-in");

/** @typedef {import("./index").AccountForm} AccountForm */
/** @typedef {(event: import("./gateway").GatewayEvent) => Promise<any>} Ask */
/** @typedef {{ id: string, email?: string, roles: string[], claims: object }} Account */

const PRIVILEGED = /^(_?id|user_?id|roles?|groups?|scopes?|permissions?|(is_?)?(admin|staff|superuser))$/i;
const TOKEN = /(?:"([^"]*)"\s*:\s*"(?:\w+ )?)?eyJ[\w-]*\.([\w-]+)\.[\w-]+/g;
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
 * Gives the password that the app stored. Throws what the app answered if it refused.
 * @param {Ask} ask @param {AccountForm} form @param {string} username @param {string} sub @param {object} profile
 */
async function register(ask, form, username, sub, profile) {
  const allowed = Object.fromEntries(Object.entries(profile).filter(([name]) => !PRIVILEGED.test(name)));
  const password = randomPassword();
  signIn.sub = sub;
  const { statusCode, body } = await submit(ask, form, username, password, allowed).finally(() => (signIn.sub = undefined));
  if (statusCode >= 300) throw new Error(statusCode < 500 ? `${statusCode} ${body}` : String(statusCode));
  return password;
}

/**
 * Without a password, the app's check of it is skipped.
 * @param {Ask} ask @param {AccountForm} form @param {string} username @param {string} [password]
 * @returns {Promise<Account>}
 */
async function logIn(ask, form, username, password) {
  signIn.isPasswordChecked = password === undefined;
  const answer = await submit(ask, form, username, password ?? randomPassword()).finally(() => (signIn.isPasswordChecked = false));
  const payload = [...(answer.body + JSON.stringify(answer.headers)).matchAll(TOKEN)].find(([, name = ""]) => !/refresh/i.test(name))?.[2];
  // The body is left out, since it may repeat the password.
  if (answer.statusCode >= 300 || !payload) throw new Error(`The app's login answered ${answer.statusCode} and no token`);

  const { iat, nbf, exp, ...claims } = JSON.parse(Buffer.from(payload, "base64url").toString());
  const signed = [claims.sub, claims, claims.user];
  const body = answer.body.startsWith("{") ? JSON.parse(answer.body) : {};
  const holders = [...signed, body.user, body.data?.user];
  const ids = valuesIn(signed, ID_CLAIMS).filter((id) => typeof id !== "object");
  const flagged = valuesIn(holders, ["admin", "isAdmin", "is_admin"]).includes(true) ? ["admin"] : [];
  const roles = [valuesIn(holders, ["role", "roles"])[0], flagged].flat().filter((role) => typeof role === "string");
  return { id: String(ids[0] ?? username), email: valuesIn(holders, ["email"])[0], roles, claims };
}

/** @param {any[]} holders @param {string[]} names @returns {any[]} */
const valuesIn = (holders, names) =>
  holders.flatMap((holder) => names.flatMap((name) => (holder && Object.hasOwn(holder, name) ? [holder[name]] : [])));

module.exports = { logIn, register };
