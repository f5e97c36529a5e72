/** One user pool: its flows, with the triggers that Cognito runs in each, and its tokens. */
import { generateKeyPairSync, randomInt, randomUUID } from "node:crypto";
import { type JWTPayload, jwtVerify, SignJWT } from "jose";
import { asFields, asStrings, type Fields } from "../../sam/values";
import { REGION } from "../account";
import { parseJson } from "../http";
import type { Invoker } from "../lambda/pool";
import type { Log } from "../log";
import { type Attributes, checkWritable, CognitoError, Directory, type User } from "./directory";
import type { ClientSpec, PoolSpec } from "./spec";

const TOKEN_SECONDS = 3600;
const TRIGGER_MS = 5000;
const FIXED_CLAIM = /^(acr|amr|aud|at_hash|auth_time|azp|cognito:.*|exp|iat|identities|iss|jti|nbf|nonce|origin_jti|sub|token_use)$/;

/** A sign-in, which lasts until its refresh token is revoked. */
export interface Session {
  id: string;
  user: User;
  client: ClientSpec;
}

export class UserPool {
  readonly directory: Directory;
  /** By refresh token. */
  readonly sessions = new Map<string, Session>();
  private readonly keys = generateKeyPairSync("rsa", { modulusLength: 2048 });
  private readonly keyId = randomUUID();

  constructor(
    readonly spec: PoolSpec,
    private readonly lambda: Invoker,
    private readonly log: Log,
    private readonly now: () => number,
  ) {
    this.directory = new Directory(spec);
  }

  get jwks(): object {
    return { keys: [{ ...this.keys.publicKey.export({ format: "jwk" }), kid: this.keyId, alg: "RS256", use: "sig" }] };
  }

  /** Undefined unless this pool signed the token and it has not expired. */
  verify(token: string): Promise<JWTPayload | undefined> {
    return jwtVerify(token, this.keys.publicKey, { issuer: this.spec.issuer, algorithms: ["RS256"] }).then(
      ({ payload }) => payload,
      () => undefined,
    );
  }

  async signUp(client: ClientSpec, name: string, password: string, attributes: Attributes, clientMetadata: unknown): Promise<User> {
    if (!this.spec.allowsSignUp) throw new CognitoError("NotAuthorized", "SignUp is not permitted for this user pool");
    const user = this.directory.draft(name, checkWritable(client, attributes), this.directory.checkPassword(password));
    const { sub, ...userAttributes } = user.attributes;
    const decided = await this.trigger("PreSignUp", "PreSignUp_SignUp", client, user.username, { userAttributes, clientMetadata });
    if (user.attributes.email) user.attributes.email_verified = String(decided.autoVerifyEmail === true);
    this.directory.add(name, user);
    if (decided.autoConfirmUser === true) await this.confirm(client, user, "SignUp", clientMetadata);
    else this.sendCode(user, "SignUp");
    return user;
  }

  /** The user stays confirmed when the trigger fails. */
  async confirm(client: ClientSpec, user: User, flow: "SignUp" | "ForgotPassword", clientMetadata: unknown): Promise<void> {
    user.status = "CONFIRMED";
    const request = { userAttributes: attributesOf(user), clientMetadata };
    await this.trigger("PostConfirmation", `PostConfirmation_Confirm${flow}`, client, user.username, request);
  }

  /** The user of that name, whom the migration trigger may first bring in. Without a password, that is for a reset. */
  async findOrMigrate(client: ClientSpec, name: string, password?: string): Promise<User> {
    if (this.directory.find(name) || !this.spec.triggers.UserMigration) return this.directory.get(name);
    const source = `UserMigration_${password === undefined ? "ForgotPassword" : "Authentication"}`;
    const { userAttributes, finalUserStatus } = await this.trigger("UserMigration", source, client, name, { password }).catch((error) => {
      throw new CognitoError("UserNotFound", error.message);
    });
    if (!userAttributes) throw new CognitoError("UserNotFound", "Exception migrating user in app client");
    const user = this.directory.draft(name, userAttributes as Attributes, password);
    user.status = finalUserStatus === "CONFIRMED" && password !== undefined ? "CONFIRMED" : "RESET_REQUIRED";
    this.directory.add(name, user);
    return user;
  }

  async signIn(client: ClientSpec, name: string, password: string): Promise<object> {
    const user = await this.findOrMigrate(client, name, password).catch((error) => {
      if (!client.hidesUsers || error.type !== "UserNotFound") throw error;
    });
    if (user?.status === "RESET_REQUIRED") throw new CognitoError("PasswordResetRequired", "Password reset required for the user");
    if (!user || user.password !== password) throw new CognitoError("NotAuthorized", "Incorrect username or password.");
    if (user.status === "UNCONFIRMED") throw new CognitoError("UserNotConfirmed", "User is not confirmed.");
    const [RefreshToken, session] = [randomUUID(), { id: randomUUID(), user, client }];
    const tokens = await this.tokensFor(session, "Authentication");
    this.sessions.set(RefreshToken, session);
    return { ...tokens, RefreshToken };
  }

  async tokensFor({ id, user, client }: Session, flow: "Authentication" | "RefreshTokens"): Promise<object> {
    const groupConfiguration = { groupsToOverride: [...user.groups], iamRolesToOverride: [], preferredRole: null };
    const request = { userAttributes: attributesOf(user), groupConfiguration };
    const attributes = { ...user.attributes };
    const decided = await this.trigger("PreTokenGeneration", `TokenGeneration_${flow}`, client, user.username, request);
    const { claimsToAddOrOverride, claimsToSuppress, groupOverrideDetails } = asFields(decided.claimsOverrideDetails);
    const added = Object.entries(asFields(claimsToAddOrOverride));
    if (added.some(([, value]) => typeof value !== "string"))
      throw new CognitoError("InvalidLambdaResponse", "Unrecognizable lambda output");
    const claims = [...Object.entries(attributes), ...added]
      .filter(([name]) => !FIXED_CLAIM.test(name) && !asStrings(claimsToSuppress).includes(name))
      .map(([name, value]) => [name, /^(email|phone_number)_verified$/.test(name) ? value === "true" : value]);
    const groups = asStrings(asFields(groupOverrideDetails === undefined ? groupConfiguration : groupOverrideDetails).groupsToOverride);

    const iat = Math.floor(this.now() / 1000);
    const common = { sub: attributes.sub, iss: this.spec.issuer, origin_jti: id, auth_time: iat, iat, exp: iat + TOKEN_SECONDS };
    const sign = (own: object): Promise<string> =>
      new SignJWT({ ...own, ...common, ...(groups.length > 0 && { "cognito:groups": groups }), jti: randomUUID() })
        .setProtectedHeader({ kid: this.keyId, alg: "RS256" })
        .sign(this.keys.privateKey);
    return {
      IdToken: await sign({ ...Object.fromEntries(claims), token_use: "id", aud: client.id, "cognito:username": user.username }),
      AccessToken: await sign({
        token_use: "access",
        client_id: client.id,
        username: user.username,
        scope: "aws.cognito.signin.user.admin",
      }),
      ExpiresIn: TOKEN_SECONDS,
      TokenType: "Bearer",
    };
  }

  /** No mail is sent, so the log has the code. */
  sendCode(user: User, purpose: string): void {
    const code = String(randomInt(100_000, 1_000_000));
    user.codes.set(purpose, code);
    this.log(`[cognito] The ${purpose} code for ${user.attributes.email ?? user.username} is ${code}.`);
  }

  /** The `response` of the event that the function returns. */
  private async trigger(name: string, triggerSource: string, client: ClientSpec, userName: string, request: object): Promise<Fields> {
    const fn = this.lambda.functions.find(({ arn }) => arn === this.spec.triggers[name]);
    if (!fn) return {};
    const callerContext = { awsSdkVersion: "aws-sdk-unknown-unknown", clientId: client.id };
    const event = { version: "1", region: REGION, userPoolId: this.spec.id, userName, callerContext, triggerSource, request, response: {} };
    const started = performance.now();
    const { failed, payload } = await this.lambda.invoke(fn, Buffer.from(JSON.stringify(event)));
    if (performance.now() - started > TRIGGER_MS) this.log(`[cognito] ${name} took more than the 5 seconds that Cognito waits.`);
    const result = asFields(parseJson(payload));
    if (failed) throw new CognitoError("UserLambdaValidation", `${name} failed with error ${result.errorMessage}.`);
    if (result.triggerSource !== triggerSource) throw new CognitoError("InvalidLambdaResponse", "Unrecognizable lambda output");
    return asFields(result.response);
  }
}

const attributesOf = ({ attributes, status }: User): Attributes => ({ ...attributes, "cognito:user_status": status });
