/** Asks monoliths and their migrations, many at a time and without `sam build`. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type { Blueprint } from "../../src/blueprint/types";
import { groupBy } from "../../src/collections";
import { matchRoute } from "../../src/local/gateway/routes";
import { scratchFolder } from "../support/apps";
import { exec } from "../support/migrated";

/** A program that takes a file of jobs and a file for their results. */
export type Driver = [program: string, ...args: string[]];

export interface Event {
  rawPath: string;
  rawQueryString: string;
  headers: Record<string, string>;
  requestContext: { http: { method: string; sourceIp: string } };
}

/** Events for the monolith in `folder`, or for the function `name` of the project there, whose CodeUri is `code`. */
interface Job {
  folder: string;
  name?: string;
  code?: string;
  events: Event[];
}

export interface Result {
  statusCode?: number;
  headers?: Record<string, string>;
  body?: string;
  isBase64Encoded?: boolean;
  error?: string;
  /** The function that the event is handed to. */
  invoke?: string;
  event?: Event;
  /** The caller chose the wrong function, and goes on. */
  foreignEndpoint?: string;
}

export interface Case {
  app: string;
  out: string;
  blueprint: Blueprint;
  events: Event[];
}

async function runJobs([program, ...args]: Driver, jobs: Job[]): Promise<Result[][]> {
  const [input, output] = ["jobs", "results"].map((name) => join(scratchFolder(), name)) as [string, string];
  writeFileSync(input, JSON.stringify(jobs));
  const env = {
    ...process.env,
    PYTHONHASHSEED: "0",
    STACK_NAME: "test",
    AWS_REGION: "us-east-1",
    AWS_ACCESS_KEY_ID: "x",
    AWS_SECRET_ACCESS_KEY: "x",
  };
  await exec(program, [...args, input, output], { env, maxBuffer: 2 ** 30 });
  return JSON.parse(readFileSync(output, "utf8"));
}

export const askMonoliths = (driver: Driver, cases: Case[]): Promise<Result[][]> =>
  runJobs(
    driver,
    cases.map(({ app, events }) => ({ folder: app, events })),
  );

/** What the template says: the function for each of the gateway's routes, and where each function's code is. */
function deployed(out: string): { owners: Map<string, string>; code: Map<string, string> } {
  const { Resources } = parse(readFileSync(join(out, "template.yaml"), "utf8"), { logLevel: "error", maxAliasCount: -1 });
  const [owners, code] = [new Map(), new Map()];
  for (const { Type, Properties } of Object.values<Record<string, never>>(Resources)) {
    if (Type !== "AWS::Serverless::Function") continue;
    const { FunctionName, CodeUri, Events = {} } = Properties;
    const name = String(FunctionName).replace("${AWS::StackName}-", "");
    code.set(name, join(out, CodeUri));
    for (const { Properties: route } of Object.values<{ Properties: Record<string, string> }>(Events))
      owners.set(route.Path ? `${route.Method} ${route.Path}` : "$default", name);
  }
  return { owners, code };
}

/** Routes each event as the gateway would, and follows the hand-overs that the blueprint permits. */
export async function askMigrations(driver: Driver, cases: Case[]): Promise<Result[][]> {
  const all = cases.map(({ out, blueprint, events }) => {
    const { owners, code } = deployed(out);
    return events.map((event) => {
      const { routeKey } = matchRoute([...owners.keys()], event.requestContext.http.method, event.rawPath)!;
      return {
        out,
        blueprint,
        code,
        callers: [] as object[],
        returned: undefined,
        event,
        name: owners.get(routeKey)!,
        result: undefined as Result | undefined,
      };
    });
  });
  for (let open = all.flat(); open.length > 0; open = open.filter(({ result }) => !result)) {
    const groups = [...groupBy(open, ({ out, name }) => `${out} ${name}`).values()];
    const jobs = groups.map((group) => {
      const { out, name, code } = group[0]!;
      return { folder: out, name, code: code.get(name), events: group.map(({ event, returned }) => ({ ...event, returned })) };
    });
    const results = (await runJobs(driver, jobs)).flat();
    for (const [index, request] of groups.flat().entries()) {
      const { invoke, event, ...result } = results[index]!;
      if (result.foreignEndpoint) Object.assign(request, request.callers.pop(), { returned: result });
      else if (!invoke) request.result = result;
      else if (request.blueprint.lambda_invoke_permissions.some(({ from, to }) => from === request.name && to === invoke)) {
        request.callers.push({ name: request.name, event: request.event });
        Object.assign(request, { name: invoke, event, returned: undefined });
      } else request.result = { error: `${request.name} may not invoke ${invoke}.` };
    }
  }
  return all.map((requests) => requests.map(({ result }) => result!));
}
