/** The part of MIGRATION.md about Cognito. */
import type { Blueprint, Cognito } from "../blueprint/types";
import type { Place } from "../errors";
import { bullets, code, fence, section } from "./markdown";

const places = (all: Place[]): string => all.map(({ file, line }) => code(`${file}:${line}`)).join(", ");
const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

function calls({ username, registration }: Cognito): string {
  const name = username === "email" ? "ana@example.com" : "ana";
  const profile = Object.fromEntries(registration?.profile_fields.map((field) => [field, "..."]) ?? []);
  const metadata = ` \\\n  --client-metadata ${quoted(JSON.stringify({ profile: JSON.stringify(profile) }))}`;
  const signUp = `# Was ${registration?.route}
aws cognito-idp sign-up --client-id "$CLIENT_ID" --username ${name} --password "$PASSWORD"${registration?.profile_fields.length ? metadata : ""}\n\n`;
  return `${registration ? signUp : ""}# Log in. The answer has IdToken, AccessToken and RefreshToken.
aws cognito-idp initiate-auth --client-id "$CLIENT_ID" --auth-flow USER_PASSWORD_AUTH \\
  --auth-parameters "USERNAME=${name},PASSWORD=$PASSWORD"

# Call the API with the ID token.
curl -H "Authorization: Bearer $ID_TOKEN" "$API_URL/..."

# Get a new one when its hour is over, and log out.
aws cognito-idp initiate-auth --client-id "$CLIENT_ID" --auth-flow REFRESH_TOKEN_AUTH --auth-parameters "REFRESH_TOKEN=$REFRESH_TOKEN"
aws cognito-idp global-sign-out --access-token "$ACCESS_TOKEN"`;
}

export function signInWithCognito({ cognito, lambda_functions: functions }: Blueprint): string {
  if (!cognito) return "";
  const { registration, login, groups, new_user_id: newId } = cognito;
  const triggers = code(`functions/${functions.find(({ trigger }) => trigger.type === "cognito")!.name}/`);
  const forClients = section(
    "Signing in",
    "Clients now get their tokens from Cognito, with any AWS SDK and no AWS credentials. `CLIENT_ID` is the stack's output `UserPoolClientId`.",
    fence("sh", calls(cognito)),
    bullets([
      "Existing users sign in with their old passwords. The monolith's tokens are refused, so everybody signs in once more.",
      registration &&
        `Registration's other fields go in \`profile\`, as JSON. When the app refuses them, the call fails with \`UserLambdaValidationException\`, whose message has the app's status and body. A password needs ${cognito.minimum_password_length} characters, and the app's other rules for it no longer apply.`,
      'Without a valid token, a protected route gets the gateway\'s 401, `{"message":"Unauthorized"}`, which has no CORS headers. A wrong role gets the app\'s own answer.',
      "Whoever gets an existing user's mail can reset their password. If a reset is asked for before their first sign-in, their old password stops working.",
      "An ID token works until it expires, also after signing out.",
      "`change-password`, `forgot-password` and `confirm-forgot-password` manage passwords. A new user can reset one only after `get-user-attribute-verification-code` and `verify-user-attribute`. Cognito sends few mails a day until the pool has an `EmailConfiguration`.",
    ]),
  );
  const forMaintainers = section(
    "How sign-in works",
    `Cognito has the passwords. The app's table still has the profiles and the roles, and the pool's triggers in ${triggers} run the app's own handlers, which the API no longer serves.`,
    bullets([
      registration
        ? `Sign-up runs ${code(registration.route)} with a random password, and logs in with that to learn the user's id. ${newId ? `The new user's id is Cognito's \`sub\` (${places([newId])}).` : "The app chooses the new user's id as before, since its ids are not UUIDs that registration makes."}`
        : "Users cannot sign up, as no registration was found. A user whom the app adds to its table signs in like an existing one.",
      `An existing user's first sign-in runs ${code(login.route)} with their password, and \`custom:user_id\` keeps their id.`,
      `Each sign-in and refresh runs that login again, skipping its check of the password (${places(cognito.password_checks)}). What it signs goes into the ID token as \`app_claims\`, which is what the guards get (${places(cognito.token_checks)}).`,
      `The user's role becomes \`cognito:groups\`${groups.length > 0 ? `, and their membership of ${groups.map(code).join(", ")}` : ""}. Change a role in the app, since the next sign-in or refresh undoes a change in Cognito.`,
      "Give a new protected route the app's guard as before, and copy `Auth` and the `USER_POOL_` variables from another in `template.yaml`.",
      `When the app deletes a user or changes their ${cognito.username}, delete them from the pool too. After a change they come back with \`forgot-password\`.`,
      "Cognito waits five seconds for a trigger, cold start included. All their requests have the address 0.0.0.0, so take any limit by address off those routes.",
      "The monolith knows neither new users' passwords nor changed ones. Outside Lambda the app signs users in as it did.",
    ]),
  );
  return forClients + forMaintainers;
}
