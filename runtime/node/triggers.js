// The user pool's triggers. Cognito has the passwords, and the app's own table goes on saying who each user is.
const { logIn, randomPassword, register } = require("./accounts");
const aws = require("./aws");

/** @typedef {import("./index").TriggerOptions & { ask: import("./accounts").Ask }} App */

/** Ties a user of the pool to one of the app. Users cannot write it, and get no tokens without it. */
const USER_ID = "custom:user_id";

/** Until the app has let a new user log in, `USER_ID` is this and the password that proves the new account theirs. */
const PENDING = "pending:";

/** @param {any} event @param {App} app */
const usernameOf = (event, app) => (app.usesEmail ? event.request.userAttributes.email : event.userName);

/** @param {any} event @param {string} action @param {object} [input] */
const admin = (event, action, input) =>
  aws.call("cognito-idp", action, { UserPoolId: event.userPoolId, Username: event.userName, ...input });

/** @param {any} event @param {string} id */
const link = (event, id) => admin(event, "AdminUpdateUserAttributes", { UserAttributes: [{ Name: USER_ID, Value: id }] });

/**
 * Registers the user with the app. Gives their account, unless the app does not let them log in yet.
 * @param {any} event @param {App} app @param {string} password
 */
async function newAccount(event, app, password) {
  if (!app.registration) throw new Error("Users cannot register");
  const { userAttributes, clientMetadata } = event.request;
  const username = usernameOf(event, app);
  const profile = { ...JSON.parse(clientMetadata?.profile ?? "{}") };
  await register(app.ask, app.registration, username, password, userAttributes.sub, profile);
  const find = (/** @type {string | undefined} */ given) => logIn(app.ask, app.login, username, given).catch(() => undefined);
  const account = await find(password);
  // Some apps answer a registration with success although the name is taken.
  if (!account && (await find(undefined))) throw new Error("The name is taken");
  return account;
}

/** @param {any} event @param {App} app */
async function signUp(event, app) {
  const password = randomPassword();
  let account;
  try {
    // Cognito calls again after five seconds, while the first call goes on. Registering twice would find the name taken.
    const { UserAttributes } = await admin(event, "AdminGetUser");
    if (UserAttributes.some((/** @type {{ Name: string }} */ { Name }) => Name === USER_ID)) return;
    await link(event, PENDING + password);
    account = await newAccount(event, app, password);
  } catch (error) {
    // Cognito would keep the user, and the name may belong to someone who has yet to be migrated.
    await admin(event, "AdminDeleteUser");
    throw error;
  }
  if (account) await link(event, account.id);
}

/**
 * A database may take `ana@exämple.com` for `ana@example.com`, and the code for a reset would go to the first.
 * @param {string} typed @param {string} [stored]
 */
const isSameAddress = (typed, stored) =>
  typed === stored || (/^[!-~]+$/.test(typed) && typed.toLowerCase() === (stored ?? typed).toLowerCase());

/** @param {any} event @param {App} app @param {string} [password] */
async function migrate(event, app, password) {
  const account = await logIn(app.ask, app.login, event.userName, password);
  const email = app.usesEmail ? event.userName : account.email;
  if (!email && password === undefined) throw new Error("There is no address to send a code to");
  if (app.usesEmail && password === undefined && !isSameAddress(email, account.email)) throw new Error("The account has another address");
  return {
    userAttributes: { [USER_ID]: account.id, ...(email && { email, email_verified: "true" }) },
    finalUserStatus: password === undefined ? "RESET_REQUIRED" : "CONFIRMED",
    messageAction: "SUPPRESS",
  };
}

/** @param {any} event @param {App} app */
async function describeUser(event, app) {
  const { userAttributes, groupConfiguration } = event.request;
  const linked = userAttributes[USER_ID];
  if (!linked) throw new Error("This user has no account in the app");
  const proof = linked.startsWith(PENDING) ? linked.slice(PENDING.length) : undefined;
  const { id, roles, claims } = await logIn(app.ask, app.login, usernameOf(event, app), proof);
  if (proof !== undefined) await link(event, id);
  else if (linked !== id) throw new Error("This name now belongs to another account in the app");

  const memberships = groupConfiguration.groupsToOverride ?? [];
  for (const GroupName of app.groups)
    if (roles.includes(GroupName) !== memberships.includes(GroupName))
      await admin(event, roles.includes(GroupName) ? "AdminAddUserToGroup" : "AdminRemoveUserFromGroup", { GroupName });
  return {
    claimsOverrideDetails: {
      // As JSON, because these claims can only be strings.
      claimsToAddOrOverride: { [USER_ID]: id, app_claims: JSON.stringify(claims) },
      groupOverrideDetails: { groupsToOverride: roles },
    },
  };
}

/** Never log the event: it may hold a password. @param {any} event @param {App} app */
async function responseTo(event, app) {
  const source = event.triggerSource;
  // The monolith sent no code to a new user either.
  if (source === "PreSignUp_SignUp") return { autoConfirmUser: true };
  if (source === "PostConfirmation_ConfirmSignUp") return signUp(event, app);
  if (source === "UserMigration_Authentication") return migrate(event, app, String(event.request.password));
  if (source === "UserMigration_ForgotPassword") return migrate(event, app);
  return source.startsWith("TokenGeneration_") ? describeUser(event, app) : undefined;
}

module.exports = { responseTo };
