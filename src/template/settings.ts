/** The template's parameters, and how each variable gets its value from them. */
import { variablesIn } from "../analysis/resources";
import { isSecretName } from "../analysis/variables";
import { SES_IDENTITY } from "../blueprint/blueprint";
import type { Plan } from "../blueprint/plan";
import type { Blueprint, LambdaFunction } from "../blueprint/types";
import { pascal } from "../names";
import { call, literal, NO_VALUE, ref, sub } from "./yaml";

/** CloudFormation's limit for one template. Whether repeats count is not documented, so they are counted. */
const MAX_DYNAMIC_REFERENCES = 60;
const OWN_PARAMETERS =
  "Api StorageMode Schedules SecretId MonolithUrl DomainName CertificateArn AlarmTopicArn LogRetentionDays ThrottleRate ThrottleBurst SubnetIds SecurityGroupIds UserPool UserPoolClient".split(
    " ",
  );

export class Settings {
  readonly parameters: Record<string, object> = {};
  readonly conditions: Record<string, unknown> = {};
  /** Parameters that name a table or bucket, with their defaults. */
  readonly storageNames = new Map<string, string | undefined>();
  readonly secrets: string[];
  readonly secretsAreReferences: boolean;
  private readonly names = new Map<string, string>();
  private readonly naming: Set<string>;

  constructor(
    private readonly plan: Plan,
    private readonly blueprint: Blueprint,
  ) {
    const all = blueprint.lambda_functions.flatMap((item) => item.environment_variables ?? []).map(({ name }) => name);
    const resources = blueprint.lambda_functions
      .flatMap((item) => item.permissions ?? [])
      .flatMap(({ resource, index }) => [resource, index ?? ""]);
    this.naming = new Set(
      [...resources, ...[...blueprint.dynamodb_tables, ...blueprint.s3_buckets].map(({ name }) => name)].flatMap(variablesIn),
    );
    const secrets = all.filter((name) => this.isSecret(name));
    this.secrets = [...new Set(secrets)];
    this.secretsAreReferences = secrets.length <= MAX_DYNAMIC_REFERENCES;
    if (this.secrets.length > 0 && this.secretsAreReferences) {
      this.parameters.SecretId = {
        Type: "String",
        Description: `The name or ARN of a Secrets Manager secret: a JSON object with ${this.secrets.join(", ")}.`.slice(0, 4000),
      };
    }
  }

  private isSecret(name: string): boolean {
    return (
      !this.naming.has(name) && (this.plan.analysis.variables.find((variable) => variable.name === name)?.secret ?? isSecretName(name))
    );
  }

  /** The variables that a function declares, which include those that override a written table name. */
  variablesOf({ environment_variables: variables = [], trigger }: LambdaFunction): string[] {
    return [
      ...variables.map(({ name }) => name),
      ...(trigger.type === "proxy" ? [] : this.blueprint.dynamodb_tables.flatMap(({ variable }) => variable ?? [])),
    ];
  }

  valueOf(name: string): unknown {
    if (this.isSecret(name) && this.secretsAreReferences) return sub(`{{resolve:secretsmanager:\${SecretId}:SecretString:${name}}}`);
    const parameter = this.parameterOf(name);
    return `Has${parameter}` in this.conditions ? call("If", `Has${parameter}`, ref(parameter), NO_VALUE()) : ref(parameter);
  }

  /** A resource's name, for use inside `!Sub`. */
  text(name: string): string {
    const { variable } = this.blueprint.dynamodb_tables.find((table) => table.name === name) ?? {};
    if (variable) return `\${${this.parameterOf(variable)}}`;
    return name
      .split(/(\$\{\w+\})/)
      .map((part, index) => (index % 2 === 1 ? `\${${this.parameterOf(part.slice(2, -1))}}` : literal(part)))
      .join("");
  }

  /** A resource's name, as a property's value. */
  value(name: string): unknown {
    const text = this.text(name);
    const only = text.match(/^\$\{(\w+)\}$/)?.[1];
    return only ? ref(only) : text.includes("${") ? sub(text) : name;
  }

  /** The app may do without a queue or a topic for which it has no default. */
  private mayBeEmpty(name: string): boolean {
    const variable = this.plan.analysis.variables.find((other) => other.name === name);
    const uses = this.blueprint.lambda_functions.flatMap(({ permissions = [] }) =>
      permissions.filter(({ resource }) => variablesIn(resource).includes(name)),
    );
    const isMessaging = uses.length > 0 && uses.every(({ action, resource }) => /^(sqs|sns):/.test(action) && resource === `\${${name}}`);
    return isMessaging && variable !== undefined && !variable.required && variable.default === undefined;
  }

  /** The condition under which a resource has a name, if it may have none. */
  conditionOf(resource: string): string | undefined {
    const name = variablesIn(resource).find((each) => this.mayBeEmpty(each));
    return name && `Has${this.parameterOf(name)}`;
  }

  private parameterOf(name: string): string {
    if (this.names.has(name)) return this.names.get(name)!;
    let parameter = pascal(name).replace(/(Table|Bucket)$/, "$1Name");
    while (
      parameter in this.parameters ||
      OWN_PARAMETERS.includes(parameter) ||
      /(Function|Alarm|Layer|Logs|Policy)$|^Stored(Sessions|Uploads)$|^Work(Bus|Deliveries|Messages)$|WorkQueue/.test(parameter)
    )
      parameter += "Setting";
    this.names.set(name, parameter);

    const { variables, defaultName } = this.plan.analysis;
    const variable = variables.find((other) => other.name === name);
    const written = this.blueprint.dynamodb_tables.find((table) => table.variable === name);
    const isStorage =
      written !== undefined ||
      [...this.blueprint.dynamodb_tables, ...this.blueprint.s3_buckets].some((store) => variablesIn(store.name).includes(name));
    if (`\${${name}}` === SES_IDENTITY) {
      this.parameters[parameter] = { Type: "String", Description: "The verified SES domain or address that the app sends from." };
    } else if (written || (this.naming.has(name) && !this.mayBeEmpty(name))) {
      // The policies name this resource too, so the value cannot be left to the code's default.
      const fallback = written?.name ?? (isStorage ? defaultName(`\${${name}}`) : variable?.default);
      this.parameters[parameter] = { Type: "String", Default: plain(fallback), Description: name };
      if (isStorage) this.storageNames.set(parameter, plain(fallback));
    } else {
      const isSecret = this.isSecret(name);
      const isRequired = variable?.required || /sqlite(?!.*\/$)/.test(variable?.default ?? "");
      const hint = isRequired
        ? ""
        : variable?.default && /^[ -~]{1,80}$/.test(variable.default) && plain(variable.default)
          ? ` Empty leaves it to the app, which uses ${variable.default}.`
          : " Empty leaves it unset.";
      this.parameters[parameter] = {
        Type: "String",
        Default: isRequired ? undefined : "",
        NoEcho: isSecret || undefined,
        Description: `${name}.${hint}`,
      };
      if (!isRequired) this.conditions[`Has${parameter}`] = call("Not", call("Equals", ref(parameter), ""));
    }
    return parameter;
  }
}

/** CloudFormation would resolve a dynamic reference in the app's own text. */
const plain = (text: string | undefined): string | undefined => (text?.includes("{{resolve:") ? undefined : text);
