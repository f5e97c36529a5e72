/** Starts a built function in a new process, as Lambda does, and times it against a stand-in for DynamoDB on loopback. */
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseEnv } from "node:util";
import { appOf } from "../../test/support/apps";
import { envOf, exec } from "../../test/support/migrated";
import { median } from "../table";

const ROUNDS = 11;
const login = JSON.stringify({ email: "nobody@example.com", password: "not-the-password" });
const form = { type: "application/x-www-form-urlencoded", body: "username=a&password=b" };
/** A sign-in with an unknown address makes one DynamoDB call and answers 401. edges-express makes no AWS calls. */
export const REQUESTS: Record<string, { method: string; path: string; status: number; type?: string; body?: string }> = {
  todo: { method: "POST", path: "/auth/login", status: 401, body: login },
  coffee: { method: "POST", path: "/api/v1/auth/login", status: 401, body: login },
  "edges-express": { method: "GET", path: "/items", status: 200 },
  ecommerce: { method: "POST", path: "/api/auth/login", status: 401, body: login },
  library: { method: "POST", path: "/api/v1/auth/token", status: 401, ...form },
};

/** What Lambda's bootstrap passes for 1,024 MB. */
const NODE_FLAGS = ["--expose-gc", "--max-semi-space-size=17", "--max-old-space-size=922", "--no-experimental-detect-module"];
/** Each driver first loads what AWS's runtime interface client does, and prints a `Sample` with the time of the first answer. */
const NODE_DRIVER = `for (const name of ["http", "module", "net", "os", "worker_threads"]) require(name);
const event = JSON.parse(process.env.EVENT), context = { getRemainingTimeInMillis: () => 9000 };
import(process.env.HANDLER).then(async ({ handler }) => {
  const { statusCode: status } = await handler(event, context), cold = Date.now(), { user, system } = process.cpuUsage();
  const memory = process.memoryUsage.rss() / 2 ** 20, times = [];
  for (let i = 0; i < 41; i++) { const start = performance.now(); await handler(event, context); times.push(performance.now() - start); }
  console.log("\\n" + JSON.stringify({ status, cold, cpu: (user + system) / 1000, warm: times.sort((a, b) => a - b)[20], memory }));
  process.exit();
});`;
const PYTHON_DRIVER = `import decimal, json, logging, os, resource, time, timeit, traceback, types
event, context = json.loads(os.environ["EVENT"]), types.SimpleNamespace(get_remaining_time_in_millis=lambda: 9000)
from handler import handler
status, cold, cpu = handler(event, context)["statusCode"], time.time() * 1000, time.process_time() * 1000
memory = int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() / 2**20
warm = sorted(timeit.repeat(lambda: handler(event, context), "gc.enable()", number=1, repeat=41))[20] * 1000
print(json.dumps(dict(status=status, cold=cold, cpu=cpu, warm=warm, memory=memory)), flush=True)
os._exit(0)`;

export interface Built {
  folder: string;
  env?: Record<string, string>;
}

/** Milliseconds, and megabytes. */
export type Sample = Record<"cold" | "cpu" | "warm" | "memory", number>;

function eventOf(app: string): object {
  const { method, path, body, type = "application/json" } = REQUESTS[app]!;
  const headers = { host: "localhost", "content-type": type, ...(body && { "content-length": String(body.length) }) };
  const requestContext = { http: { method, path, sourceIp: "127.0.0.1", protocol: "HTTP/1.1" } };
  return { version: "2.0", rawPath: path, rawQueryString: "", headers, body, isBase64Encoded: false, requestContext };
}

async function sample(app: string, { folder, env: own }: Built, python: string, endpoint: string): Promise<Sample> {
  const handler = readdirSync(folder).find((file) => /^handler\.([cm]?js|py)$/.test(file))!;
  const env = {
    ...parseEnv(readFileSync(envOf(app), "utf8")),
    ...own,
    AWS_ENDPOINT_URL: endpoint,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_REGION: "us-east-1",
    AWS_DEFAULT_REGION: "us-east-1",
    AWS_ACCESS_KEY_ID: "x",
    AWS_SECRET_ACCESS_KEY: "x",
    AWS_LAMBDA_FUNCTION_NAME: "bench",
    EVENT: JSON.stringify(eventOf(app)),
    HANDLER: pathToFileURL(join(folder, handler)).href,
  };
  // With -B, Python writes no bytecode, as on a read-only disk. Node.js writes nothing anyway.
  const [program, ...args] = handler.endsWith(".py")
    ? [python, "-B", "-c", PYTHON_DRIVER]
    : [process.execPath, ...NODE_FLAGS, join(appOf({ "driver.cjs": NODE_DRIVER }), "driver.cjs")];
  const start = Date.now();
  const { stdout } = await exec(program, args, { cwd: folder, env }).catch(({ stderr }: { stderr: string }) => {
    throw new Error(`${folder} failed:\n${stderr.slice(-1000)}`);
  });
  const result = JSON.parse(stdout.trim().split("\n").at(-1)!) as Sample & { status: number };
  if (result.status !== REQUESTS[app]!.status) throw new Error(`${app} in ${folder} answered ${result.status}.`);
  return { ...result, cold: result.cold - start };
}

/** The median of each figure, over rounds in which the builds take turns. */
export async function timeBuilds<Name extends string>(
  app: string,
  builds: Record<Name, Built>,
  python: string,
): Promise<Record<Name, Sample>> {
  const dynamo = createServer((request, response) =>
    request.resume().on("end", () => response.setHeader("content-type", "application/x-amz-json-1.0").end("{}")),
  );
  await once(dynamo.listen(0, "127.0.0.1"), "listening");
  const endpoint = `http://127.0.0.1:${(dynamo.address() as AddressInfo).port}`;
  const runs = Object.entries<Built>(builds).map(([name, built]) => ({ name, built, samples: [] as Sample[] }));
  try {
    for (let round = 0; round < ROUNDS; round++)
      for (const { built, samples } of runs) samples.push(await sample(app, built, python, endpoint));
  } finally {
    dynamo.close();
  }
  const medians = (samples: Sample[]): object =>
    Object.fromEntries((["cold", "cpu", "warm", "memory"] as const).map((key) => [key, median(samples.map((one) => one[key]))]));
  return Object.fromEntries(runs.map(({ name, samples }) => [name, medians(samples)])) as Record<Name, Sample>;
}
