/** The template's user pools, and the routes that their tokens protect. */
import type { Evaluator } from "../../sam/intrinsics";
import type { Resource } from "../../sam/template";
import { asFields, asList, asStrings, type Fields } from "../../sam/values";
import { physicalName, resourceValue } from "../names";

export interface ClientSpec {
  id: string;
  flows: string[];
  /** Empty lets users write every attribute. */
  writable: string[];
  hidesUsers: boolean;
}

export interface PoolSpec {
  id: string;
  issuer: string;
  usesEmail: boolean;
  isCaseSensitive: boolean;
  allowsSignUp: boolean;
  passwordPolicy: Fields;
  /** Custom attributes have their prefix. */
  schema: { name: string; isMutable: boolean }[];
  groups: string[];
  clients: ClientSpec[];
  /** Each trigger's function, by its ARN. */
  triggers: Record<string, string>;
}

export interface JwtAuthorizer {
  issuer: string;
  audience: string[];
  scopes: string[];
  header: string;
}

const POOL = "AWS::Cognito::UserPool";
const DEFAULT_FLOWS = ["ALLOW_REFRESH_TOKEN_AUTH", "ALLOW_USER_SRP_AUTH", "ALLOW_CUSTOM_AUTH"];
const DEFAULT_POLICY = { MinimumLength: 8, RequireLowercase: true, RequireUppercase: true, RequireNumbers: true, RequireSymbols: true };
export const STANDARD_ATTRIBUTE =
  /^(address|birthdate|email|(family|given|middle)_name|gender|locale|name|nickname|phone_number|picture|preferred_username|profile|updated_at|website|zoneinfo)$/;

export function poolsOf(evaluator: Evaluator): PoolSpec[] {
  return evaluator.resourcesOfType(POOL).map((pool) => {
    const id = physicalName(pool, evaluator);
    const property = (name: string) => evaluator.property(pool, name);
    const own = (type: string) => evaluator.resourcesOfType(type).filter((other) => evaluator.property(other, "UserPoolId") === id);
    return {
      id,
      issuer: resourceValue(pool, "ProviderURL", evaluator, ""),
      usesEmail: asStrings(property("UsernameAttributes")).includes("email"),
      isCaseSensitive: String(asFields(property("UsernameConfiguration")).CaseSensitive) !== "false",
      allowsSignUp: String(asFields(property("AdminCreateUserConfig")).AllowAdminCreateUserOnly) !== "true",
      passwordPolicy: asFields(asFields(property("Policies")).PasswordPolicy ?? DEFAULT_POLICY),
      schema: asList(property("Schema"))
        .map(asFields)
        .map(({ Name, Mutable }) => ({
          name: `${STANDARD_ATTRIBUTE.test(String(Name)) ? "" : "custom:"}${Name}`,
          isMutable: String(Mutable) === "true",
        })),
      groups: own(`${POOL}Group`).map((group) => String(evaluator.property(group, "GroupName"))),
      clients: own(`${POOL}Client`).map((client) => ({
        id: physicalName(client, evaluator),
        flows: asStrings(evaluator.property(client, "ExplicitAuthFlows") ?? DEFAULT_FLOWS),
        writable: asStrings(evaluator.property(client, "WriteAttributes")),
        hidesUsers: evaluator.property(client, "PreventUserExistenceErrors") === "ENABLED",
      })),
      triggers: { ...(asFields(property("LambdaConfig")) as Record<string, string>), ...eventTriggers(id, evaluator) },
    };
  });
}

function eventTriggers(poolId: string, evaluator: Evaluator): Record<string, string> {
  const of = (fn: Resource) =>
    Object.values(asFields(evaluator.property(fn, "Events")))
      .map((event) => asFields(asFields(event).Properties))
      .filter(({ UserPool }) => UserPool === poolId)
      .flatMap(({ Trigger }) => asStrings(Trigger).map((name) => [name, resourceValue(fn, "Arn", evaluator, "")]));
  return Object.fromEntries(evaluator.resourcesOfType("AWS::Serverless::Function").flatMap(of));
}

/** The authorizer of an `HttpApi` event. It is a name when the local stack cannot run it. */
export function authorizerOf({ ApiId, Auth }: Fields, evaluator: Evaluator): JwtAuthorizer | string | undefined {
  const api = evaluator.resourcesOfType("AWS::Serverless::HttpApi").find((each) => physicalName(each, evaluator) === ApiId);
  const { Authorizers, DefaultAuthorizer } = asFields(api && evaluator.property(api, "Auth"));
  const name = String(asFields(Auth).Authorizer ?? DefaultAuthorizer ?? "NONE");
  if (name === "NONE") return undefined;
  const { JwtConfiguration, IdentitySource, AuthorizationScopes } = asFields(asFields(Authorizers)[name]);
  const { issuer, audience } = asFields(JwtConfiguration);
  const header = /^\$request\.header\.(.+)/.exec(String(IdentitySource))?.[1]?.toLowerCase();
  const isLocal = evaluator.resourcesOfType(POOL).some((pool) => resourceValue(pool, "ProviderURL", evaluator, "") === issuer);
  if (!header || !isLocal) return name;
  return {
    issuer: String(issuer),
    audience: asStrings(audience),
    header,
    scopes: asStrings(asFields(Auth).AuthorizationScopes ?? AuthorizationScopes),
  };
}
