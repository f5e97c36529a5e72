/** The template's parameters, and how each variable gets its value from them. */
import { variablesIn } from "../analysis/resources";
import { isSecretName } from "../analysis/variables";
import { SES_IDENTITY } from "../blueprint/blueprint";
import type { Plan } from "../blueprint/plan";
import type { Blueprint, LambdaFunction, Permission } from "../blueprint/types";
import { groupBy, uniqueBy } from "../collections";
import { pascal } from "../names";
import { call, literal, NO_VALUE, ref, sub } from "./yaml";

/** CloudFormation's limit for one template. Whether repeats count is not documented, so they are counted. */
const MAX_DYNAMIC_REFERENCES = 60;
/** Parameters and resources share one set of names. `AlarmTopic` is here for its condition. */
const OWN_NAMES = `Api StorageMode Schedules SecretId MonolithUrl Domain DomainMapping DomainName CertificateArn AlarmTopic AlarmTopicArn
  LogRetentionDays ThrottleRate ThrottleBurst SubnetIds SecurityGroupIds UserPool UserPoolClient`.split(/\s+/);

export class Settings {
  readonly parameters: Record<string, object> = {};
  readonly conditions: Record<string, unknown> = {};
  readonly rules: Record<string, object> = {};
  /** Parameters that name something which the stack can create, with their defaults. */
  readonly storageNames = new Map<string, string | undefined>();
  readonly secrets: string[];
  readonly secretsAreReferences: boolean;
  private readonly names = new Map<string, string>();
  private readonly naming: Set<string>;
  /** The permissions whose resource each variable names. */
  private readonly grants: Map<string, Permission[]>;
  /** The variables in the names of tables and buckets, and of the queues and topics that are created with them. */
  private readonly storage: Set<string>;
  /** Those of them whose default is built from other settings, each with that default. */
  private readonly built: Map<string, string>;

  constructor(
    private readonly plan: Plan,
    private readonly blueprint: Blueprint,
  ) {
    const all = blueprint.lambda_functions.flatMap((item) => item.environment_variables ?? []).map(({ name }) => name);
    const permissions = uniqueBy(
      blueprint.lambda_functions.flatMap((item) => item.permissions ?? []),
      ({ action, resource, index }) => `${action} ${resource} ${index}`,
    );
    const resources = permissions.flatMap(({ resource, index }) => [resource, index ?? ""]);
    const uses = permissions.flatMap((permission) => variablesIn(permission.resource).map((name) => ({ ...permission, name })));
    this.grants = groupBy(uses, ({ name }) => name);
    const channels = blueprint.created_channels?.filter(({ name }) => this.isChannelName(name)) ?? [];
    const stored = [...blueprint.dynamodb_tables, ...blueprint.s3_buckets, ...channels].flatMap(({ name }) => variablesIn(name));
    const { built } = plan.analysis;
    const isPlain = (part: string): boolean => all.includes(part) && !built.has(part) && !isSecretName(part);
    this.built = new Map([...built].filter(([name, text]) => stored.includes(name) && variablesIn(text).every(isPlain)));
    this.storage = new Set([...stored, ...[...this.built.values()].flatMap(variablesIn)]);
    this.naming = new Set([...resources.flatMap(variablesIn), ...this.storage]);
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
    // A name whose default is built from other settings follows their parameters while its own is empty.
    const parameter = this.parameterOf(name);
    const built = this.built.get(name);
    if (built) return call("If", `Has${parameter}`, ref(parameter), this.value(built));
    return `Has${parameter}` in this.conditions ? call("If", `Has${parameter}`, ref(parameter), NO_VALUE()) : ref(parameter);
  }

  /** The parameter of a variable, if a function has been given it. */
  declaredParameter(name: string): string | undefined {
    return this.names.get(name);
  }

  /** `!Sub`, for text with the names that `text` gave. */
  sub(text: string): unknown {
    const derived = [...this.names].filter(([name, parameter]) => this.built.has(name) && text.includes(`\${${parameter}}`));
    if (derived.length === 0) return sub(text);
    return call("Sub", text, Object.fromEntries(derived.map(([name, parameter]) => [parameter, this.valueOf(name)])));
  }

  /** Whether the app knows a queue or a topic by its name, and asks AWS for its address. */
  isChannelName(resource: string): boolean {
    const asks = ({ action, resource: other }: Permission): boolean =>
      other === resource && /:(GetQueueUrl|Create(Queue|Topic))$/.test(action);
    if (this.blueprint.created_channels?.some(({ name, attributes }) => attributes && name === resource)) return true;
    return this.blueprint.lambda_functions.some(({ permissions = [] }) => permissions.some(asks)) || /^[\w.-]+$/.test(resource);
  }

  /** A queue's or a topic's name, which is the last part of its URL or ARN. */
  channelName(service: "sqs" | "sns", resource: string): unknown {
    if (this.isChannelName(resource) || /[/:]/.test(resource)) return this.value(resource.replace(/.*[/:]/, ""));
    const [separator, position] = service === "sqs" ? ["/", 4] : [":", 5];
    return call("Select", position, call("Split", separator, this.value(resource)));
  }

  creationConditionOf(resource: string): string {
    const named = this.conditionOf(resource);
    if (!named) return "CreatesStorage";
    const condition = named.replace("Has", "Creates");
    this.conditions[condition] = call("And", { Condition: "CreatesStorage" }, { Condition: named });
    return condition;
  }

  /** A resource's name, for use inside `sub`. */
  text(name: string): string {
    const { variable } = this.blueprint.dynamodb_tables.find((table) => table.name === name) ?? {};
    if (variable) return `\${${this.parameterOf(variable)}}`;
    return name
      .split(/(\$\{\w+\})/)
      .map((part, index) => (index % 2 === 1 ? `\${${this.nameInSub(part.slice(2, -1))}}` : literal(part)))
      .join("");
  }

  /** Lambda sets the Region's variables itself. */
  private nameInSub(variable: string): string {
    return /^AWS_(DEFAULT_)?REGION$/.test(variable) ? "AWS::Region" : this.parameterOf(variable);
  }

  /** A resource's name, as a property's value. */
  value(name: string): unknown {
    const text = this.text(name);
    const only = text.match(/^\$\{(\w+)\}$/)?.[1];
    const [variable = ""] = variablesIn(name);
    if (only) return this.built.has(variable) ? this.valueOf(variable) : ref(only);
    return text.includes("${") ? this.sub(text) : name;
  }

  /** Many calls take an ARN in place of a name, and only a deploy decides which of the two a variable holds. */
  arnOr(resource: string, byName: unknown, byArn = (arn: unknown): unknown => arn): unknown {
    const variable = resource.match(/^\$\{(\w+)\}$/)?.[1];
    if (!variable) return byName;
    const parameter = this.parameterOf(variable);
    this.conditions[`${parameter}IsArn`] = call("Equals", call("Select", 0, call("Split", ":", ref(parameter))), "arn");
    return call("If", `${parameter}IsArn`, byArn(ref(parameter)), byName);
  }

  /** The app may do without a queue or a topic for which it has no default. */
  private mayBeEmpty(name: string): boolean {
    const variable = this.plan.analysis.variables.find((other) => other.name === name);
    const uses = this.grants.get(name) ?? [];
    const isMessaging = uses.length > 0 && uses.every(({ action, resource }) => /^(sqs|sns):/.test(action) && resource === `\${${name}}`);
    return isMessaging && variable !== undefined && !variable.required && variable.default === undefined;
  }

  /** The condition under which a resource has a name, if it may have none. */
  conditionOf(resource: string): string | undefined {
    const name = variablesIn(resource).find((each) => this.mayBeEmpty(each));
    return name && `Has${this.parameterOf(name)}`;
  }

  /** An optional prefix is one without which the app has a table of the remaining name. */
  private emptyPrefix(variable: string): "" | undefined {
    const names = this.blueprint.dynamodb_tables.map(({ name }) => name);
    const without = (name: string): string => name.replace(new RegExp(`\\$\\{${variable}\\}[-_.]?|[-_.]\\$\\{${variable}\\}$`), "");
    return names.some((name) => without(name) !== name && names.includes(without(name))) ? "" : undefined;
  }

  private parameterOf(name: string): string {
    if (this.names.has(name)) return this.names.get(name)!;
    let parameter = pascal(name).replace(/(Table|Bucket)$/, "$1Name");
    while (
      parameter in this.parameters ||
      OWN_NAMES.includes(parameter) ||
      /(Function|Alarm|Layer|Logs|Policy)$|^Stored(Sessions|RateLimits|Uploads)$|^Work(Bus|Deliveries|Messages)$|WorkQueue/.test(parameter)
    )
      parameter += "Setting";
    this.names.set(name, parameter);

    const { variables, defaultName, chosenSettings } = this.plan.analysis;
    const variable = variables.find((other) => other.name === name);
    const written = this.blueprint.dynamodb_tables.find((table) => table.variable === name);
    const isStorage = written !== undefined || this.storage.has(name);
    if (`\${${name}}` === SES_IDENTITY) {
      this.parameters[parameter] = { Type: "String", Description: "The verified SES domain or address that the app sends from." };
    } else if (this.built.has(name)) {
      this.parameters[parameter] = {
        Type: "String",
        Default: "",
        Description: `${name}. Empty makes it ${inProse(this.built.get(name)!)}.`,
      };
      this.conditions[`Has${parameter}`] = call("Not", call("Equals", ref(parameter), ""));
    } else if (written || (this.naming.has(name) && !this.mayBeEmpty(name))) {
      // The policies name this resource too, so the value cannot be left to the code's default.
      const fallback = written?.name ?? (isStorage ? (defaultName(`\${${name}}`) ?? this.emptyPrefix(name)) : variable?.default);
      this.parameters[parameter] = { Type: "String", Default: plain(fallback), Description: name };
      if (isStorage) this.storageNames.set(parameter, plain(fallback));
    } else if (chosenSettings?.has(name)) {
      this.parameters[parameter] = {
        Type: "String",
        Default: plain(chosenSettings.get(name)),
        Description: `${name}, as in the example file.`,
      };
    } else {
      const isSecret = this.isSecret(name);
      const isRequired = variable?.required || /sqlite(?!.*\/$)/.test(variable?.default ?? "");
      const hint = isRequired
        ? ""
        : variable?.default && /^[ -~]{1,80}$/.test(variable.default) && plain(variable.default)
          ? ` Empty leaves it to the app, which uses ${inProse(variable.default)}.`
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

/** cfn-lint takes `${…}` outside Fn::Sub for an error, even in a description. */
const inProse = (text: string): string => text.replace(/\$+\{/g, "{");
