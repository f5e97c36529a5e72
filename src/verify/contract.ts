/** An OpenAPI 3.1 contract: requests as the code describes them, and answers as the monolith gave them. */
import Ajv from "ajv/dist/2020";
import { isFields, looksRandom } from "../../runtime/facade/compare";
import { findRoute } from "../../runtime/facade/match";
import type { Observation } from "../../runtime/facade/observe";
import type { Analysis, Route } from "../analysis/analysis";
import { placeOf } from "../analysis/evaluate/facts";
import { parse } from "yaml";
import { UserError } from "../errors";
import { asFields, type Fields } from "../sam/values";
import { readText } from "../analysis/project/files";
import { Definitions } from "../analysis/fields/code";
import { FieldFinder } from "../analysis/fields/fields";
import { type Field, kindOf } from "../analysis/fields/hints";
import type { Case } from "./types";

export interface Contract extends Fields {
  paths: Record<string, Record<string, Fields>>;
}

const METHODS = ["get", "post", "put", "patch", "delete"];
const mediaTypeOf = ({ headers }: Observation): string | undefined => headers["content-type"]?.split(";")[0]?.trim();
const isInBody = (field: Field): boolean => field.in === "body" || field.in === "form";
const methodsOf = ({ method }: Route): string[] => (method === "ANY" ? METHODS : [method.toLowerCase()]);

export function contractOf(analysis: Analysis, answersOf: (route: Route) => Observation[] = () => []): Contract {
  const definitions = new Definitions(analysis.project);
  const paths: Contract["paths"] = {};
  // OpenAPI allows one spelling of the variables for each path.
  const spellings = new Map<string, string>();
  for (const route of analysis.routes.filter(({ isListed }) => isListed)) {
    const shape = route.path.replace(/\{.*?\}/g, "{}");
    const path = spellings.get(shape) ?? spellings.set(shape, route.path.replaceAll("+}", "}")).get(shape)!;
    const operation = operationOf(route, path, new FieldFinder(route, definitions).find(), answersOf(route));
    for (const method of methodsOf(route)) (paths[path] ??= {})[method] ??= operation;
  }
  return { openapi: "3.1.0", info: { title: analysis.manifest.name ?? "API", version: "1" }, paths };
}

function operationOf(route: Route, path: string, fields: Field[], answers: Observation[]): Fields {
  const { file, line } = placeOf(route.rules[0]!.site);
  const variables = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({ name, in: "path", required: true, schema: { type: "string" } }));
  const query = fields
    .filter((field) => !isInBody(field))
    .map((field) => ({ name: field.name, in: field.in, schema: schemaOfField(field) }));
  const sent = fields.filter(isInBody);
  const formType = sent.some((field) => kindOf(field) === "file") ? "multipart/form-data" : "application/x-www-form-urlencoded";
  const type = sent.some((field) => field.in === "form") ? formType : "application/json";
  const responses = [...new Set(answers.map(({ status }) => status))].map((status) => {
    const alike = answers.filter((answer) => answer.status === status);
    const types = [...new Set(alike.flatMap((answer) => mediaTypeOf(answer) ?? []))];
    const bodiesOf = (wanted: string) => alike.filter((answer) => mediaTypeOf(answer) === wanted).map(({ body }) => body);
    const content = types.map((media) => [media, media.includes("json") ? { schema: schemaOfValues(bodiesOf(media)) } : {}]);
    return [status, { description: "Seen on the monolith.", content: Object.fromEntries(content) }];
  });
  return {
    "x-source": `${file}:${line}`,
    "x-auth": route.auth.requirement,
    parameters: [...variables, ...query],
    ...(sent.length > 0 && { requestBody: { content: { [type]: { schema: objectOf(sent) } } } }),
    responses: responses.length > 0 ? Object.fromEntries(responses) : { default: { description: "No answer has been seen yet." } },
  };
}

const objectOf = (fields: Field[]): Fields => ({
  type: "object",
  properties: Object.fromEntries(fields.map((field) => [field.name, schemaOfField(field)])),
});

function schemaOfField(field: Field): Fields {
  const kind = kindOf(field);
  if (kind === "list") return { type: "array", items: field.fields.length > 0 ? objectOf(field.fields) : {} };
  if (kind === "file") return { contentMediaType: "application/octet-stream" };
  return kind === "object" ? objectOf(field.fields) : kind ? { type: kind } : {};
}

/** A property is required when every sample has it. */
function schemaOfValues(values: unknown[]): Fields {
  if (values.length === 0) return {};
  const types = [...new Set(values.map((value) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value)))];
  const [objects, lists] = [values.filter(isFields), values.filter(Array.isArray)];
  const names = [...new Set(objects.flatMap(Object.keys))].filter((name) => !looksRandom(name));
  const having = (name: string) => objects.filter((object) => Object.hasOwn(object, name));
  return {
    type: types.length === 1 ? types[0] : types,
    ...(objects.length > 0 && {
      properties: Object.fromEntries(names.map((name) => [name, schemaOfValues(having(name).map((object) => object[name]))])),
      required: names.filter((name) => having(name).length === objects.length),
    }),
    ...(lists.length > 0 && { items: schemaOfValues(lists.flat()) }),
  };
}

export function readContract(file: string): Contract {
  const nextStep = "Give --contract an OpenAPI 3.1 document, in JSON or YAML.";
  let data: Fields;
  try {
    data = asFields(parse(readText(file)));
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${(error as Error).message.split("\n")[0]}`, nextStep);
  }
  if (!String(data.openapi).startsWith("3.1") || !isFields(data.paths)) throw new UserError(`${file} is not OpenAPI 3.1.`, nextStep);
  return data as Contract;
}

/** Gives a function that says what is wrong with an answer, if anything is. */
export function contractChecker(contract: Contract): (route: Route, step: Case, answer: Observation) => string | undefined {
  const ajv = new Ajv({ strict: false, validateSchema: false, validateFormats: false }).addSchema(contract, "contract");
  const pointerTo = (...keys: string[]) => keys.map((key) => encodeURIComponent(key.replaceAll("~", "~0").replaceAll("/", "~1"))).join("/");
  const shapeOf = (path: string) => path.replace(/\{.*?\}/g, "{}");
  const listed = Object.keys(contract.paths).map((path) => ({ method: "ANY", path }));

  return (route, step, answer) => {
    const path = (listed.find((other) => shapeOf(other.path) === shapeOf(route.path)) ?? findRoute(listed, "ANY", step.path))?.path ?? "";
    const method = (route.method === "ANY" ? step.method : route.method).toLowerCase();
    const { responses } = asFields(contract.paths[path]?.[method]);
    if (!responses) return route.method === "ANY" && path ? undefined : "the contract does not have this operation";
    const status = [String(answer.status), `${String(answer.status)[0]}XX`, "default"].find((key) => key in asFields(responses));
    if (!status) return `the contract does not have the status ${answer.status}`;

    const { $ref } = asFields(asFields(responses)[status]);
    const at = $ref ? String($ref) : `#/${pointerTo("paths", path, method, "responses", status)}`;
    const content = asFields(asFields(ajv.getSchema(`contract${at}`)?.schema).content);
    const type = mediaTypeOf(answer);
    if (!type || step.method === "HEAD" || Object.keys(content).length === 0) return undefined;
    const media = [type, type.replace(/\/.*/, "/*"), "*/*"].find((key) => key in content);
    if (!media) return `the contract does not have the type ${type} for ${status}`;
    const validate =
      type.includes("json") &&
      isFields(asFields(content[media]).schema) &&
      ajv.getSchema(`contract${at}/${pointerTo("content", media, "schema")}`);
    return !validate || validate(answer.body) ? undefined : ajv.errorsText(validate.errors, { dataVar: "body" });
  };
}
