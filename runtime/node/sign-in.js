// What the app's own sign-in code is passed through when Cognito has the users. Outside Lambda, none of it changes anything.
const { state } = require("./state");

const signIn = {
  /** No client reaches the function with the triggers, and the login that it runs may read back the token that it signed. */
  getsTriggers: false,
  /** @type {{ token: string, claims: object } | undefined} The request's verified ID token, and the app's claims in it. */
  caller: undefined,
  /** Only the pool's triggers set this, for a user whom Cognito has already authenticated. */
  isPasswordChecked: false,
  /** @type {string | undefined} Cognito's `sub`, while the app registers that user. */
  sub: undefined,
  /** @type {Set<unknown>} The tokens signed by the login that a trigger is running. */
  issued: new Set(),
};

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
const ALGORITHMS = ["HS256"];

/** @type {Buffer | undefined} */
let key;
const processKey = () => (key ??= require("node:crypto").randomBytes(32));

/** @param {{ headers: Record<string, any> }} request @returns {string | undefined} */
const bearerToken = ({ headers }) => headers.authorization?.replace(/^bearer +/i, "");

/**
 * Cognito's verified token, as one that only this process can sign. The app's JWT library then returns the claims, and
 * refuses any other token, in the way that the code around it expects.
 * @param {unknown} token
 */
function exchanged(token) {
  if (!signIn.caller || token !== signIn.caller.token) return token;
  const parts = [{ alg: ALGORITHMS[0] }, signIn.caller.claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"));
  return [...parts, require("node:crypto").createHmac("sha256", processKey()).update(parts.join(".")).digest("base64url")].join(".");
}

/** @param {Function} verify */
function cognitoToken(verify) {
  if (!state.onLambda || signIn.getsTriggers) return verify;
  return (/** @type {unknown} */ token, /** @type {unknown} */ _secret, /** @type {any[]} */ ...rest) =>
    verify(
      exchanged(token),
      processKey(),
      { algorithms: ALGORITHMS, complete: rest[0]?.complete },
      ...rest.filter((callback) => typeof callback === "function"),
    );
}

/** @param {Record<string, unknown>} options */
function cognitoOptions(options) {
  if (!state.onLambda) return options;
  const { issuer, audience, secretOrKeyProvider, jsonWebTokenOptions, ...kept } = options;
  const getToken = (/** @type {any} */ request) => exchanged(bearerToken(request));
  return { ...kept, algorithms: ALGORITHMS, secret: processKey(), secretOrKey: processKey(), getToken, jwtFromRequest: getToken };
}

/** @param {any} signed The token, a promise of it, or the function that signs. @returns {any} */
function issuedToken(signed) {
  if (!signIn.getsTriggers) return signed;
  if (signed instanceof Promise) return signed.then(issuedToken);
  if (typeof signed !== "function") return (signIn.issued.add(signed), signed);
  return (/** @type {any[]} */ ...args) => {
    const callback = args.at(-1);
    if (typeof callback !== "function") return issuedToken(signed(...args));
    return signed(...args.slice(0, -1), (/** @type {unknown} */ error, /** @type {unknown} */ token) =>
      callback(error, issuedToken(token)),
    );
  };
}

/** @param {Function} check */
function passwordCheck(check) {
  if (!signIn.isPasswordChecked) return check;
  return (/** @type {any[]} */ ...args) => {
    if (typeof args.at(-1) === "function") return void setImmediate(args.at(-1), null, true);
    // Only the call itself shows whether the caller expects a promise.
    const result = check(...args);
    return result instanceof Promise ? result.then(() => true) : true;
  };
}

const passwordMatches = (/** @type {boolean} */ isSame) => signIn.isPasswordChecked || isSame;
const passwordDiffers = (/** @type {boolean} */ isOther) => !signIn.isPasswordChecked && isOther;

/** @param {string} id */
function newUserId(id) {
  const { sub } = signIn;
  signIn.sub = undefined;
  return sub ? id.replace(UUID, sub) : id;
}

module.exports = {
  bearerToken,
  cognitoOptions,
  cognitoToken,
  issuedToken,
  newUserId,
  passwordCheck,
  passwordDiffers,
  passwordMatches,
  signIn,
};
