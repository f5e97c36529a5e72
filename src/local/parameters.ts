import { parse } from "dotenv";
import { UserError } from "../errors";
import { readInput } from "../files";
import type { Template } from "../sam/template";
import { asFields, asIntrinsic, asList, asStrings, type Fields } from "../sam/values";
import { ACCOUNT, arn } from "./account";

export type Variables = Record<string, string>;

/** What the user gave in place of a deploy's parameters and secrets. */
export interface Settings {
  parameters: Variables;
  envFile: Variables;
}

export function readEnvFile(file: string | undefined): Variables {
  return file === undefined ? {} : parse(readInput(file, "Give --env a file of NAME=value lines."));
}

const NAMES_QUEUE = /QUEUE|SQS/i;
const ON_SQS = /^https:\/\/sqs\./;
const QUEUE_URL = /^https?:\/\/[^/]+\/(?:\d{12}|queue)\/([\w.-]+)$/;
const CHANNEL_ARN = /^arn:aws:(sns|sqs):[\w-]+:\d{12}:([\w.-]+)$/;

/** An env file has its queues and topics on an emulator or in an account. The SDK would send to a queue's own host. */
export function withOwnChannels(variables: Variables, awsUrl: string): Variables {
  const moved = ([name, value]: [string, string]): [string, string] => [
    name,
    (NAMES_QUEUE.test(name) || ON_SQS.test(value) ? value.replace(QUEUE_URL, `${awsUrl}/${ACCOUNT}/$1`) : value).replace(
      CHANNEL_ARN,
      (_, service: string, channel: string) => arn(service, channel),
    ),
  ];
  return Object.fromEntries(Object.entries(variables).map(moved));
}

/** A value for each parameter: the one given, else the env file's, else the default, else the first allowed. */
export function chooseParameters(template: Template, settings: Settings): Record<string, string | string[]> {
  const declared = template.section("Parameters");
  const unknown = Object.keys(settings.parameters).find((name) => !Object.hasOwn(declared, name));
  if (unknown) {
    throw new UserError(
      `The template has no parameter named ${unknown}.`,
      `Its parameters: ${Object.keys(declared).join(", ") || "none"}.`,
    );
  }
  const bindings = variableBindings(template);

  function choose(name: string, definition: Fields): string | string[] {
    const variables = bindings.filter(({ parameter }) => parameter === name).map(({ variable }) => variable);
    const fromFile = variables.map((variable) => settings.envFile[variable]).find((value) => value !== undefined);
    const allowed = asStrings(definition.AllowedValues);
    const chosen = settings.parameters[name] ?? fromFile ?? definition.Default ?? allowed[0] ?? standIn(template, name);
    const place = template.placeOf(["Parameters", name]);
    const howToSet = `Pass --parameter ${name}=VALUE${variables[0] ? `, or set ${variables[0]} in the file that --env names` : ""}.`;
    if (chosen === undefined) throw new UserError(`The parameter ${name} has no value.`, howToSet, place);

    const isList = /^(CommaDelimitedList|List<)/.test(String(definition.Type));
    const value = isList ? String(chosen).split(/\s*,\s*/) : String(chosen);
    const fault = asStrings(value)
      .map((item) => faultIn(item, definition))
      .find(Boolean);
    // The value is left out of the message, as it may be a secret.
    if (fault) throw new UserError(`The parameter ${name} must ${fault}.`, howToSet, place);
    return value;
  }

  return Object.fromEntries(Object.entries(declared).map(([name, definition]) => [name, choose(name, asFields(definition))]));
}

function faultIn(value: string, definition: Fields): string | undefined {
  const allowed = asStrings(definition.AllowedValues);
  if (allowed.length > 0 && !allowed.includes(value)) return `be one of ${allowed.join(", ")}`;
  if (String(definition.Type).includes("Number") && Number.isNaN(Number(value.trim() || NaN))) return "be a number";
  return undefined;
}

/** A parameter needs no real value to say where secrets are kept, as they come from the env file, or who may send mail. */
function standIn(template: Template, name: string): string | undefined {
  const text = JSON.stringify(template.data);
  if (text.includes(`:identity/\${${name}}"`)) return "*";
  return new RegExp(`\\{\\{resolve:[\\w-]+:[^"]*\\$\\{${name}\\}`).test(text) ? "local" : undefined;
}

function variableBindings(template: Template): { variable: string; parameter: string }[] {
  return [...template.resources.values()]
    .filter(({ type }) => type === "AWS::Serverless::Function")
    .flatMap(({ properties }) => Object.entries(asFields(asFields(properties.Environment).Variables)))
    .flatMap(([variable, value]) => referencesIn(value).map((parameter) => ({ variable, parameter })));
}

function referencesIn(value: unknown): string[] {
  const intrinsic = asIntrinsic(value);
  if (intrinsic?.name === "Ref") return [String(intrinsic.argument)];
  return intrinsic?.name === "Fn::If" ? asList(intrinsic.argument).slice(1).flatMap(referencesIn) : [];
}
