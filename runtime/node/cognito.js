// Finds out who is calling, from an ID token of the user pool.
const { bearerToken, signIn } = require("./sign-in");

/** @type {{ verify(token: string): Promise<Record<string, any>> } | undefined} */
let verifier;

function makeVerifier() {
  const { USER_POOL_ID: userPoolId = "", USER_POOL_CLIENT_ID: clientId = "", AWS_ENDPOINT_URL } = process.env;
  const { CognitoJwtVerifier } = require("aws-jwt-verify");
  const { SimpleJwksCache } = require("aws-jwt-verify/jwk");
  const fetcher = AWS_ENDPOINT_URL
    ? { fetch: async (/** @type {string} */ uri) => (await fetch(AWS_ENDPOINT_URL + new URL(uri).pathname)).arrayBuffer() }
    : undefined;
  return CognitoJwtVerifier.create({ userPoolId, clientId, tokenUse: "id" }, { jwksCache: new SimpleJwksCache({ fetcher }) });
}

/** Undefined for a token that is not valid. @param {string} token */
function verified(token) {
  if (!process.env.USER_POOL_ID) return console.warn("This function has no USER_POOL_ID, so it takes no token.");
  const { FetchError, JwtBaseError } = require("aws-jwt-verify/error");
  return (verifier ??= makeVerifier()).verify(token).catch((error) => {
    if (error instanceof FetchError || !(error instanceof JwtBaseError)) throw error;
    return undefined;
  });
}

/**
 * The gateway's authorizer has checked the token on a protected route. Where sign-in is optional, and for a variant of a
 * route that came through the catch-all, it is checked here.
 * @param {any} event
 */
async function identify(event) {
  signIn.caller = undefined;
  const token = bearerToken(event);
  if (!token) return;
  const claims = event.requestContext.authorizer?.jwt?.claims ?? (await verified(token));
  // The authorizer also takes access tokens, which say nothing of the app's user.
  if (claims?.token_use !== "id" || !claims.app_claims) return;
  const { iat, exp } = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
  signIn.caller = { token, claims: { ...JSON.parse(claims.app_claims), iat, exp } };
}

module.exports = { identify };
