/** The calls of Cognito's API that the local pools answer, by how each says who is calling. */
import { asFields, asList, type Fields } from "../../sam/values";
import { type Attributes, checkWritable, CognitoError, type User } from "./directory";
import type { Session, UserPool } from "./pool";
import type { ClientSpec } from "./spec";

type Operations<Caller> = Record<string, (pool: UserPool, caller: Caller, input: Fields) => unknown>;

const DELIVERY = { CodeDeliveryDetails: { AttributeName: "email", DeliveryMedium: "EMAIL" } };

export function text(input: Fields, name: string): string {
  const value = input[name];
  if (typeof value !== "string" || !value) throw new CognitoError("InvalidParameter", `Missing required parameter ${name}`);
  return value;
}

const attributesIn = ({ UserAttributes }: Fields): Attributes =>
  Object.fromEntries(asList(UserAttributes).map((item) => [text(asFields(item), "Name"), String(asFields(item).Value ?? "")]));

const describe = ({ username, attributes }: User): object => ({
  Username: username,
  UserAttributes: Object.entries(attributes).map(([Name, Value]) => ({ Name, Value })),
});

function useCode(user: User, purpose: string, code: string): void {
  if (user.codes.get(purpose) !== code) throw new CognitoError("CodeMismatch", "Invalid verification code provided, please try again.");
  user.codes.delete(purpose);
}

function signOut({ sessions }: UserPool, user: User): void {
  for (const [token, session] of sessions) if (session.user === user) sessions.delete(token);
}

function remove(pool: UserPool, user: User): void {
  signOut(pool, user);
  pool.directory.users.delete(user);
}

function groupIn({ spec }: UserPool, input: Fields): string {
  if (!spec.groups.includes(text(input, "GroupName"))) throw new CognitoError("ResourceNotFound", "Group not found.");
  return text(input, "GroupName");
}

function authenticate(pool: UserPool, client: ClientSpec, input: Fields): Promise<object> {
  const flow = text(input, "AuthFlow").replace(/^REFRESH_TOKEN$/, "$&_AUTH");
  const given = asFields(input.AuthParameters);
  if (!client.flows.includes(`ALLOW_${flow}`)) throw new CognitoError("InvalidParameter", `${flow} flow not enabled for this client`);
  if (flow === "USER_PASSWORD_AUTH") return pool.signIn(client, text(given, "USERNAME"), text(given, "PASSWORD"));
  if (flow !== "REFRESH_TOKEN_AUTH") throw new CognitoError("InvalidParameter", `The local stack does not have the flow ${flow}.`);
  const session = pool.sessions.get(text(given, "REFRESH_TOKEN"));
  if (session?.client !== client) throw new CognitoError("NotAuthorized", "Invalid Refresh Token");
  return pool.tokensFor(session, "RefreshTokens");
}

export const BY_CLIENT: Operations<ClientSpec> = {
  async SignUp(pool, client, input) {
    const user = await pool.signUp(client, text(input, "Username"), text(input, "Password"), attributesIn(input), input.ClientMetadata);
    return { UserConfirmed: user.status === "CONFIRMED", UserSub: user.attributes.sub };
  },
  ConfirmSignUp(pool, client, input) {
    const user = pool.directory.get(text(input, "Username"));
    useCode(user, "SignUp", text(input, "ConfirmationCode"));
    user.attributes.email_verified = "true";
    return pool.confirm(client, user, "SignUp", input.ClientMetadata);
  },
  InitiateAuth: async (pool, client, input) => ({ AuthenticationResult: await authenticate(pool, client, input), ChallengeParameters: {} }),
  async ForgotPassword(pool, client, input) {
    try {
      const user = await pool.findOrMigrate(client, text(input, "Username"));
      if (user.attributes.email_verified !== "true") throw new CognitoError("InvalidParameter", "The user has no verified email.");
      pool.sendCode(user, "ForgotPassword");
    } catch (error) {
      if (!client.hidesUsers || !(error instanceof CognitoError)) throw error;
    }
    return DELIVERY;
  },
  ConfirmForgotPassword(pool, client, input) {
    const user = pool.directory.get(text(input, "Username"));
    const password = pool.directory.checkPassword(text(input, "Password"));
    useCode(user, "ForgotPassword", text(input, "ConfirmationCode"));
    user.password = password;
    return pool.confirm(client, user, "ForgotPassword", input.ClientMetadata);
  },
  RevokeToken: ({ sessions }, _client, input) => void sessions.delete(text(input, "Token")),
};

export const BY_ACCESS_TOKEN: Operations<Session> = {
  GetUser: (_pool, { user }) => describe(user),
  UpdateUserAttributes: ({ directory }, { user, client }, input) => directory.update(user, checkWritable(client, attributesIn(input))),
  ChangePassword({ directory }, { user }, input) {
    if (user.password !== text(input, "PreviousPassword")) throw new CognitoError("NotAuthorized", "Incorrect username or password.");
    user.password = directory.checkPassword(text(input, "ProposedPassword"));
  },
  GetUserAttributeVerificationCode: (pool, { user }) => (pool.sendCode(user, "VerifyUserAttribute"), DELIVERY),
  VerifyUserAttribute(_pool, { user }, input) {
    useCode(user, "VerifyUserAttribute", text(input, "Code"));
    user.attributes.email_verified = "true";
  },
  GlobalSignOut: (pool, { user }) => signOut(pool, user),
  DeleteUser: (pool, { user }) => remove(pool, user),
};

export const BY_ADMIN: Operations<User> = {
  AdminGetUser: (_pool, user) => ({ ...describe(user), UserStatus: user.status, Enabled: true }),
  AdminUpdateUserAttributes: ({ directory }, user, input) => directory.update(user, attributesIn(input)),
  AdminAddUserToGroup: (pool, user, input) => void user.groups.add(groupIn(pool, input)),
  AdminRemoveUserFromGroup: (pool, user, input) => void user.groups.delete(groupIn(pool, input)),
  AdminListGroupsForUser: (_pool, { groups }) => ({ Groups: [...groups].map((GroupName) => ({ GroupName })) }),
  AdminUserGlobalSignOut: signOut,
  AdminDeleteUser: remove,
};
