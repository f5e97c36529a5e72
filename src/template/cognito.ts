/** The user pool, the API's authorizer, and what the functions need of them. */
import type { PlannedFunction } from "../blueprint/plan";
import type { Blueprint, Cognito } from "../blueprint/types";
import { pascal, uniqueNames } from "../names";
import type { Additions } from "./messaging";
import { allow } from "./policies";
import { RETAINED } from "./storage";
import { getAtt, inline, ref } from "./yaml";

const AUTHORIZER = "Cognito";
const TRIGGERS = ["PreSignUp", "PostConfirmation", "UserMigration", "PreTokenGeneration"];

export function cognitoFor({ cognito }: Blueprint, { trigger, answersRequests }: PlannedFunction): Additions {
  if (trigger.type === "cognito") {
    const Properties = { UserPool: ref("UserPool"), Trigger: inline(cognito!.registration ? TRIGGERS : TRIGGERS.slice(2)) };
    return { variables: [], statements: [], events: [["UserPool", { Type: "Cognito", Properties }]] };
  }
  // Not in Globals: the pool waits for its triggers, so they cannot name it.
  const variables: Additions["variables"] = [
    ["USER_POOL_ID", ref("UserPool")],
    ["USER_POOL_CLIENT_ID", ref("UserPoolClient")],
  ];
  return { variables: cognito && (answersRequests || trigger.type === "catch-all") ? variables : [], statements: [] };
}

export const routeAuth = ({ cognito }: Blueprint, method: string, path: string): object | undefined =>
  cognito?.protected_routes.includes(`${method} ${path}`) ? { Authorizer: AUTHORIZER } : undefined;

export function apiAuth({ cognito }: Blueprint): object | undefined {
  if (!cognito) return undefined;
  const JwtConfiguration = { issuer: getAtt("UserPool.ProviderURL"), audience: inline([ref("UserPoolClient")]) };
  return { Authorizers: { [AUTHORIZER]: { IdentitySource: "$request.header.Authorization", JwtConfiguration } } };
}

function poolProperties({
  username,
  case_sensitive: CaseSensitive,
  minimum_password_length: MinimumLength,
  registration,
}: Cognito): object {
  const usesEmail = username === "email";
  return {
    UserPoolName: ref("AWS::StackName"),
    UsernameAttributes: usesEmail ? inline(["email"]) : undefined,
    UsernameConfiguration: { CaseSensitive },
    AutoVerifiedAttributes: inline(["email"]),
    AccountRecoverySetting: { RecoveryMechanisms: [{ Name: "verified_email", Priority: 1 }] },
    AdminCreateUserConfig: { AllowAdminCreateUserOnly: !registration },
    Policies: { PasswordPolicy: { MinimumLength } },
    Schema: [
      // The app finds the user by it.
      ...(usesEmail ? [{ Name: "email", AttributeDataType: "String", Required: true, Mutable: false }] : []),
      { Name: "user_id", AttributeDataType: "String", Mutable: true },
    ],
  };
}

/** `triggersId` is the logical id of the function that gets the pool's triggers. */
export function cognitoResources(cognito: Cognito, triggersId: string): Record<string, object> {
  const unique = uniqueNames([], 200);
  const actions = [
    ...(cognito.registration ? ["AdminGetUser", "AdminUpdateUserAttributes", "AdminDeleteUser"] : []),
    ...(cognito.groups.length > 0 ? ["AdminAddUserToGroup", "AdminRemoveUserFromGroup"] : []),
  ].map((action) => `cognito-idp:${action}`);
  const groups = cognito.groups.map((GroupName) => [
    `UserPool${pascal(unique(GroupName.toLowerCase().replace(/[^a-z\d]+/g, "-")))}Group`,
    { Type: "AWS::Cognito::UserPoolGroup", ...RETAINED, Properties: { UserPoolId: ref("UserPool"), GroupName } },
  ]);
  const policy = {
    Type: "AWS::IAM::RolePolicy",
    Properties: {
      RoleName: ref(`${triggersId}Role`),
      PolicyName: "user-pool",
      PolicyDocument: { Version: "2012-10-17", Statement: [allow(actions, getAtt("UserPool.Arn"))] },
    },
  };
  return {
    UserPool: { Type: "AWS::Cognito::UserPool", ...RETAINED, Properties: poolProperties(cognito) },
    UserPoolClient: {
      Type: "AWS::Cognito::UserPoolClient",
      Properties: {
        UserPoolId: ref("UserPool"),
        ExplicitAuthFlows: inline(["ALLOW_USER_PASSWORD_AUTH", "ALLOW_REFRESH_TOKEN_AUTH"]),
        PreventUserExistenceErrors: "ENABLED",
        WriteAttributes: inline(["email"]),
      },
    },
    ...Object.fromEntries(groups),
    ...(actions.length > 0 && { UserPoolTriggersPolicy: policy }),
  };
}

export const COGNITO_COMMENTS: [string, string][] = [
  ["UserPool", "A deployed pool cannot change how users sign in, or its attributes. custom:user_id is the user's id in the app."],
  ["UserPoolClient", "Keep custom:user_id out of WriteAttributes, and the list not empty: whoever can write it can become any user."],
  ["UserPoolTriggersPolicy", "Apart from the function, because the pool waits for that."],
];

export const cognitoOutputs = ({ cognito }: Blueprint): Record<string, object> =>
  cognito ? { UserPoolId: { Value: ref("UserPool") }, UserPoolClientId: { Value: ref("UserPoolClient") } } : {};
