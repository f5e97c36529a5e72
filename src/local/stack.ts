import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { SETUP_FUNCTION } from "../names";
import { STACK_NAME } from "./account";
import { createChannel, expectedChannels } from "./aws/channels";
import { Credentials } from "./aws/credentials";
import { Moto } from "./aws/moto";
import { AwsProxy } from "./aws/proxy";
import { createResources } from "./aws/resources";
import { readProjectTemplate, withBuild } from "./build";
import { UserPool } from "./cognito/pool";
import { Cognito } from "./cognito/service";
import { poolsOf } from "./cognito/spec";
import { isLocalDatabase } from "./database";
import { planDeployment, type Deployment } from "./deployment";
import { checkPortIsFree, openGateway } from "./gateway/server";
import { listen, type Listener } from "./http";
import type { Outcome } from "./lambda/instance";
import type { RuntimeClients } from "./lambda/launch";
import { Pool } from "./lambda/pool";
import { createSandboxes } from "./lambda/sandbox";
import { logToStderr, withoutRepeats, type Log } from "./log";
import { readEnvFile, withOwnChannels, type Variables } from "./parameters";
import { Supervisor } from "./processes";
import { pollQueues } from "./queues";
import { Tools } from "./tools";

export interface StackOptions {
  /** The folder with template.yaml. */
  dir: string;
  /** 0 takes a free port. */
  port: number;
  envFile?: string;
  /** Taken as if they were in the env file, and over what is there. */
  variables?: Variables;
  parameters?: Variables;
  /** A moto to create the resources in, which outlives the stack. By default the stack starts its own. */
  moto?: Moto;
  /** Stops the stack, or makes a start that is under way reject. */
  signal?: AbortSignal;
  /** Progress, warnings and the functions' output. The default is stderr. */
  log?: Log;
  runtimeClients?: RuntimeClients;
  /** Functions that get a new instance for each request, which shows state that is kept in memory or on disk. */
  coldStarts?: string[];
  /** Runs the project's schema set-up, if it has one and the database is on this machine, before the port opens. */
  setsUpDatabase?: boolean;
  /** The time at which user pools issue tokens. One in the past gives expired ones. */
  tokenClock?: () => number;
}

export interface Stack {
  url: string;
  port: number;
  /** Invokes the function with this name, without the stack's prefix. Undefined if there is none. */
  invoke(name: string, event: unknown): Promise<Outcome | undefined>;
  /** Waits until each message that has been sent to a queue has been delivered once. */
  delivered(): Promise<void>;
  /** Ends every process that the stack started, and removes its temporary files. */
  close(): Promise<void>;
}

const HOW_TO_SET_UP = `To run it: samshift fire ${SETUP_FUNCTION}`;

/** Builds a SAM project if needed and serves it with empty tables. Resolves when the port is open. */
export async function startStack(options: StackOptions): Promise<Stack> {
  const { signal } = options;
  const supervisor = new Supervisor(signal);
  const listeners: Listener[] = [];
  let closed: Promise<void> | undefined;
  const close = () =>
    (closed ??= Promise.all([supervisor.close(), ...listeners.map((listener) => listener.close())]).then(() => undefined));

  try {
    const running = await deploy(options, supervisor, listeners);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", close, { once: true });
    return { ...running, close };
  } catch (error) {
    await close();
    throw signal?.aborted ? signal.reason : error;
  }
}

/** Adds each server that it opens to `listeners`. */
async function deploy(options: StackOptions, supervisor: Supervisor, listeners: Listener[]): Promise<Omit<Stack, "close">> {
  const { log = logToStderr, runtimeClients: clients = {} } = options;
  const project = resolve(options.dir);
  const warn = withoutRepeats(log);
  const tools = new Tools(supervisor, warn);
  const fromFile = readEnvFile(options.envFile);

  // The endpoint opens first because queue URLs hold its port. Nothing calls it until there are functions.
  const backend: { proxy?: AwsProxy } = {};
  const aws = await listen(0, async (request) => backend.proxy?.answer(request) ?? { status: 503 });
  listeners.push(aws);
  const settings = { parameters: options.parameters ?? {}, envFile: { ...withOwnChannels(fromFile, aws.url), ...options.variables } };

  // Faults in the template show at once, and at lines of the user's own file.
  const planned = planDeployment(readProjectTemplate(project), settings, aws.url, warn);
  if (options.port !== 0) await checkPortIsFree(options.port);

  const root = realpathSync(mkdtempSync(join(tmpdir(), "samshift-")));
  supervisor.removeAtEnd(root);

  async function startServices(): Promise<Moto> {
    const moto = options.moto ?? (await Moto.start(await tools.moto(), supervisor));
    await createResources(planned.evaluator, moto);
    for (const channel of expectedChannels(planned.functions.flatMap(({ statements }) => statements))) await createChannel(moto, channel);
    return moto;
  }
  const [moto, sandboxed] = await allOrStop(supervisor, [
    startServices(),
    withBuild(project, runtimesOf(planned), { supervisor, tools, log }, (built) =>
      createSandboxes(planDeployment(built, settings, aws.url, warn).functions, root, warn),
    ),
  ]);
  const launchables = await Promise.all(sandboxed.map(async (fn) => ({ ...fn, interpreter: await tools.interpreter(fn.spec.runtime) })));

  const credentials = new Credentials();
  const neverWarm = options.coldStarts?.map((name) => `${STACK_NAME}-${name}`);
  const pool = new Pool(launchables, { root, awsUrl: aws.url, clients, credentials, supervisor, log }, neverWarm);
  const cognito = new Cognito(poolsOf(planned.evaluator).map((spec) => new UserPool(spec, pool, log, options.tokenClock ?? Date.now)));
  backend.proxy = new AwsProxy(credentials, moto, pool, log, cognito);
  const functionNamed = (name: string) => pool.functions.find((candidate) => candidate.name === `${STACK_NAME}-${name}`);
  const setup = options.setsUpDatabase && functionNamed(SETUP_FUNCTION);
  if (setup && !isLocalDatabase(setup.variables, settings)) {
    log(`${SETUP_FUNCTION} was not run, as your settings name no database on this machine, or one elsewhere. ${HOW_TO_SET_UP}`);
  } else if (setup) {
    log(`Running ${SETUP_FUNCTION}, as the monolith does when it starts.`);
    if ((await pool.invoke(setup, Buffer.from("{}"))).failed) log(`${SETUP_FUNCTION} failed. ${HOW_TO_SET_UP}`);
  }
  const gateway = await openGateway(options.port, pool, log, { cognito });
  listeners.push(gateway);
  for (const { id } of cognito.pools.flatMap(({ spec }) => spec.clients))
    log(`Cognito's endpoint is ${gateway.url}, with the client id ${id}.`);
  const delivered = pollQueues(pool, moto, supervisor.signal, log);
  return {
    url: gateway.url,
    port: gateway.port,
    delivered,
    async invoke(name, event) {
      const fn = functionNamed(name);
      return fn && pool.invoke(fn, Buffer.from(JSON.stringify(event)));
    },
  };
}

/** The first failure stops the other task, and is thrown only when that has ended, so nothing is left writing files. */
async function allOrStop<A, B>(supervisor: Supervisor, tasks: [Promise<A>, Promise<B>]): Promise<[A, B]> {
  try {
    return await Promise.all(tasks);
  } catch (error) {
    supervisor.stopAll();
    await Promise.allSettled(tasks);
    throw error;
  }
}

function runtimesOf({ functions, evaluator }: Deployment): string[] {
  const layerMethods = evaluator.resourcesOfType("AWS::Serverless::LayerVersion").map(({ metadata }) => String(metadata.BuildMethod));
  return [...new Set([...functions.map(({ runtime }) => runtime), ...layerMethods.filter((method) => /^(python|nodejs)\d/.test(method))])];
}
