// The user pool's triggers. Cognito has the passwords, and the app's own table goes on saying who each user is.
const { logIn, register } = require("./accounts");
const aws = require("./aws");

/** @typedef {import("./index").TriggerOptions & { ask: import("./accounts").Ask }} App */

/** Ties a user of the pool to one of the app. Users cannot write it, and get no tokens without it. */
const USER_ID = "custom:user_id";

/** Stands in `USER_ID` from registration until the first login tells the app's id. @param {any} event */
const unlinked = (event) => `new:${event.request.userAttributes.sub}`;

/** @param {any} event @param {App} app */
const usernameOf = (event, app) => (app.usesEmail ? event.request.userAttributes.email : event.userName);

/** @param {any} event @param {string} action @param {object} [input] */
const admin = (event, action, input) =>
  aws.call("cognito-idp", action, { UserPoolId: event.userPoolId, Username: event.userName, ...input });

/** @param {any} event @param {string} id */
const link = (event, id) => admin(event, "AdminUpdateUserAttributes", { UserAttributes: [{ Name: USER_ID, Value: id }] });

/** @param {any} event @param {App} app */
async function signUp(event, app) {
  const { userAttributes, clientMetadata } = event.request;
  try {
    if (!app.registration) throw new Error("Users cannot register");
    const profile = { ...JSON.parse(clientMetadata?.profile ?? "{}") };
    await register(app.ask, app.registration, usernameOf(event, app), userAttributes.sub, profile);
  } catch (error) {
    // Cognito would keep the user, and the name may belong to someone who has yet to be migrated.
    await admin(event, "AdminDeleteUser");
    throw error;
  }
  await link(event, unlinked(event));
}

/** @param {any} event @param {App} app @param {string} [password] */
async function migrate(event, app, password) {
  const account = await logIn(app.ask, app.login, event.userName, password);
  const email = app.usesEmail ? event.userName : account.email;
  if (!email && password === undefined) throw new Error("There is no address to send a code to");
  return {
    userAttributes: { [USER_ID]: account.id, ...(email && { email, email_verified: "true" }) },
    finalUserStatus: password === undefined ? "RESET_REQUIRED" : "CONFIRMED",
    messageAction: "SUPPRESS",
  };
}

/** @param {any} event @param {App} app */
async function describeUser(event, app) {
  const { userAttributes, groupConfiguration } = event.request;
  if (!userAttributes[USER_ID]) throw new Error("This user has no account in the app");
  const { id, roles, claims } = await logIn(app.ask, app.login, usernameOf(event, app));
  if (userAttributes[USER_ID] === unlinked(event)) await link(event, id);
  else if (userAttributes[USER_ID] !== id) throw new Error("This name now belongs to another account in the app");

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
