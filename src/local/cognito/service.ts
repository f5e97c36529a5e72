/** Stands in for Cognito. moto has user pools, but runs no triggers and lets users write any attribute. */
import { jsonReply, type Reply } from "../http";
import type { Call } from "../aws/call";
import { errorReply } from "../aws/errors";
import { CognitoError } from "./directory";
import { BY_ACCESS_TOKEN, BY_ADMIN, BY_CLIENT, text } from "./operations";
import type { UserPool } from "./pool";

const isForCognito = ({ headers }: Call): boolean => String(headers["x-amz-target"]).startsWith("AWSCognitoIdentityProviderService.");

export class Cognito {
  constructor(readonly pools: UserPool[] = []) {}

  /** The answer to a call that needs no credentials. Undefined for any other. */
  async answerPublic(call: Call): Promise<Reply | undefined> {
    const published = this.pools.find(({ spec }) => call.path === `/${spec.id}/.well-known/jwks.json`);
    if (published) return jsonReply(200, published.jwks);
    const { operation, input } = call;
    if (!isForCognito(call) || this.pools.length === 0) return undefined;
    if (Object.hasOwn(BY_CLIENT, operation))
      return replyTo(call, async () => {
        for (const pool of this.pools)
          for (const client of pool.spec.clients) if (client.id === input.ClientId) return BY_CLIENT[operation]!(pool, client, input);
        throw new CognitoError("ResourceNotFound", `User pool client ${input.ClientId} does not exist.`);
      });
    if (!Object.hasOwn(BY_ACCESS_TOKEN, operation)) return undefined;
    return replyTo(call, async () => {
      for (const pool of this.pools) {
        const claims = await pool.verify(text(input, "AccessToken"));
        const session = [...pool.sessions.values()].find(({ id }) => claims?.token_use === "access" && id === claims.origin_jti);
        if (session) return BY_ACCESS_TOKEN[operation]!(pool, session, input);
      }
      throw new CognitoError("NotAuthorized", "Invalid Access Token");
    });
  }

  /** The answer to a call that IAM has allowed. Undefined unless it is about one of the template's pools. */
  async answerAllowed(call: Call): Promise<Reply | undefined> {
    const { operation, input } = call;
    const pool = this.pools.find(({ spec }) => isForCognito(call) && spec.id === input.UserPoolId);
    if (!pool) return undefined;
    return replyTo(call, async () => {
      if (!Object.hasOwn(BY_ADMIN, operation)) throw new CognitoError("UnknownOperation", `The local stack does not have ${operation}.`);
      return BY_ADMIN[operation]!(pool, pool.directory.get(text(input, "Username")), input);
    });
  }

  /** The answer to a client of the API, which reaches Cognito at the gateway's port. Undefined for the app's own requests. */
  async answerClient(call: Call): Promise<Reply | undefined> {
    const reply = await this.answerPublic(call);
    if (reply || !isForCognito(call) || this.pools.length === 0) return reply;
    return errorReply(call, 400, "UnknownOperationException", `The local stack does not offer ${call.operation} to clients.`);
  }
}

async function replyTo(call: Call, run: () => Promise<unknown>): Promise<Reply> {
  try {
    return jsonReply(200, (await run()) ?? {}, { "content-type": "application/x-amz-json-1.1" });
  } catch (error) {
    if (error instanceof CognitoError) return errorReply(call, 400, `${error.type}Exception`, error.message);
    throw error;
  }
}
