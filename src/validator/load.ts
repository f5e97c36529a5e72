/** Reads a project's templates and its blueprint. */
import { posix } from "node:path";
import type { Blueprint } from "../blueprint/types";
import { UserError } from "../errors";
import { BLUEPRINT } from "../output/paths";
import { Template, TEMPLATE_NAMES } from "../sam/template";
import { asFields, isFields } from "../sam/values";
import { BOM, type Files, isOutside } from "./files";
import { Stack } from "./stack/stack";

/** A file that cannot be read as what it should be. It is a finding, since files are broken for a moment while being edited. */
export interface Unreadable {
  file: string;
  line: number;
  reason: string;
}

/** The last template of each name, since an edit to code leaves it as it was. */
const parsed = new Map<string, Template>();

function templateName(files: Files): string {
  const name = TEMPLATE_NAMES.find((each) => files.isFile(each));
  if (name) return name;
  const reason = files.isFolder(".") ? `${files.root} has no template.yaml.` : `${files.root} is not a folder.`;
  throw new UserError(reason, "Pass the folder of a SAM project, such as one that `samshift migrate` wrote.");
}

/** The root stack, and then the nested ones whose templates are in the project. */
export function loadStacks(files: Files): { stacks: Stack[]; unreadable: Unreadable[] } {
  const stacks: Stack[] = [];
  const unreadable: Unreadable[] = [];
  const names = new Set([templateName(files)]);
  const blueprint = readBlueprint(files, unreadable);
  for (const file of names) {
    const template = readTemplate(files, file, unreadable);
    if (!template) continue;
    const stack = new Stack(template, stacks.length === 0 ? blueprint : undefined);
    stacks.push(stack);
    for (const { properties } of stack.ofType("AWS::Serverless::Application", "AWS::CloudFormation::Stack")) {
      const location = properties.Location ?? properties.TemplateURL;
      const path = typeof location === "string" ? posix.join(posix.dirname(file), location) : undefined;
      if (path && !isOutside(path) && files.isFile(path)) names.add(path);
    }
  }
  return { stacks, unreadable };
}

function readTemplate(files: Files, file: string, unreadable: Unreadable[]): Template | undefined {
  const text = files.text(file)!;
  try {
    const template = parsed.get(file)?.text === text ? parsed.get(file)! : new Template(file, text);
    parsed.set(file, template);
    if (template.resources.size > 0) return template;
    unreadable.push({ file, line: 1, reason: "The template has no Resources." });
  } catch (error) {
    const { reason = `The template is not valid YAML: ${(error as Error).message}`, place } = error as Partial<UserError>;
    unreadable.push({ file, line: place?.line ?? 1, reason });
  }
  return undefined;
}

/** Only what the checks read is required, so that a blueprint of a later samshift still serves. */
function readBlueprint(files: Files, unreadable: Unreadable[]): Blueprint | undefined {
  const text = files.text(BLUEPRINT)?.replace(BOM, "");
  if (text === undefined) return undefined;
  const refuse = (reason: string, line = 1): undefined =>
    void unreadable.push({ file: BLUEPRINT, line, reason: `${reason} The template is not compared with it.` });
  let data;
  try {
    data = { monolith_routes: [], sqs_queues: [], schedules: [], lambda_invoke_permissions: [], ...asFields(JSON.parse(text)) } as Record<
      string,
      unknown
    >;
  } catch (error) {
    const position = Number((error as Error).message.match(/position (\d+)/)?.[1] ?? 0);
    return refuse("The blueprint is not valid JSON.", text.slice(0, position).split("\n").length);
  }
  // Another tool's file of the same name.
  if (!("lambda_functions" in data)) return undefined;
  const isListOf = (list: unknown, ...texts: string[]): boolean =>
    Array.isArray(list) && list.every((item) => isFields(item) && texts.every((field) => typeof item[field] === "string"));
  const isRoutes = (list: unknown): boolean => isListOf(list, "method", "path");
  const { lambda_functions: functions, schedules } = data as unknown as Blueprint;
  const parts = {
    lambda_functions:
      isListOf(functions, "name", "runtime") &&
      functions.every(
        ({ trigger, permissions = [], environment_variables: variables = [], auth = "" }) =>
          isFields(trigger) &&
          (trigger.type !== "http" || isRoutes(trigger.routes)) &&
          isListOf(permissions) &&
          isListOf(variables) &&
          typeof auth === "string",
      ),
    api_gateway: isRoutes(asFields(data.api_gateway).routes),
    monolith_routes: isRoutes(data.monolith_routes),
    sqs_queues: isListOf(data.sqs_queues, "name"),
    schedules: isListOf(schedules, "function") && schedules.every(({ expressions }) => Array.isArray(expressions)),
    lambda_invoke_permissions: isListOf(data.lambda_invoke_permissions, "from", "to"),
  };
  const [wrong] = Object.entries(parts).find(([, isRight]) => !isRight) ?? [];
  return wrong ? refuse(`The blueprint's ${wrong} does not have the form that samshift writes.`) : (data as unknown as Blueprint);
}
