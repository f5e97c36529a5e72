/** Starts either side of a comparison, each time on empty stores. */
import { isDeepStrictEqual } from "node:util";
import type { Analysis } from "../../analysis/analysis";
import { UserError } from "../../errors";
import { SETUP_FUNCTION } from "../../names";
import { readProjectTemplate } from "../../local/build";
import { freePort, LOOPBACK } from "../../local/http";
import type { Log } from "../../local/log";
import type { Variables } from "../../local/parameters";
import { Supervisor } from "../../local/processes";
import { startStack } from "../../local/stack";
import { Tools } from "../../local/tools";
import { redactText } from "../cases/redact";
import type { Tables } from "./database-clients";
import { type Edit, Monolith, type Running, shellCommand, type Surroundings } from "./monolith";
import { Printed } from "./printed";
import { checkContained, secretsFor, type Settings, settingsOf } from "./settings";
import { Stores } from "./stores";

export interface RigOptions {
  /** `NAME=value` lines. By default, the app's example file. */
  envFile?: string;
  /** Shell commands that replace the ones found: the first prepares or seeds the stores for either side. */
  setup?: string;
  start?: string;
  /** Lets the app call databases and services that were not started for it. */
  allowExternal?: boolean;
  /** Functions that get a new instance for each request. */
  coldStarts?: string[];
  signal?: AbortSignal;
  progress?: Log;
  /** What the functions print, with secrets redacted. */
  log?: Log;
}

export interface Side extends Running {
  /** Absent for a side whose stores are out of reach. */
  dump?(): Promise<Tables>;
  /** Its stores tell when its work is done, but the other side has none to compare them with. */
  hidesTables?: boolean;
  /** A monolith on this side's stores, started at the first call. There is none if they did not start as the monolith's do. */
  witness?(): Promise<Running | undefined>;
}

export class Rig {
  /** Of the stores, when the monolith last started on them. */
  private monolithOutline: unknown;

  private constructor(
    readonly settings: Settings,
    readonly stores: Stores,
    private readonly monolith: Monolith,
    private readonly supervisor: Supervisor,
    private readonly options: RigOptions,
  ) {}

  /** Gives `work` a rig, and then ends all that it started. */
  static async use<T>(analysis: Analysis, options: RigOptions, work: (rig: Rig) => Promise<T>): Promise<T> {
    const { progress: log = () => undefined } = options;
    const settings = settingsOf(analysis, options.envFile);
    if (!options.allowExternal) checkContained(analysis, settings);
    // The user's own command may create them, and would fail if they were there.
    const undescribed = options.setup ? [] : analysis.tables.flatMap(({ name, schema }) => (schema ? [] : name));
    if (undescribed.length > 0)
      log(
        `No code was found that creates ${undescribed.join(", ")}, so keys are guessed from the app's calls. To create tables yourself, pass --setup.`,
      );
    const supervisor = new Supervisor(options.signal);
    let stores: Stores | undefined;
    try {
      const tools = new Tools(supervisor, log);
      const monolith = await Monolith.install(analysis, settings, { supervisor, tools, log });
      stores = await Stores.start(analysis, settings, undescribed, tools, supervisor);
      return await work(new Rig(settings, stores, monolith, supervisor, options));
    } catch (error) {
      throw options.signal?.aborted ? options.signal.reason : error;
    } finally {
      await supervisor.close();
      await stores?.close();
    }
  }

  async startMonolith(edit?: Edit): Promise<Side> {
    const variables = await this.stores.reset();
    await this.stores.createForMonolith();
    await this.prepare(variables, edit);
    const side = await this.joinWithMonolith(variables);
    this.monolithOutline = await this.stores.outline();
    return side;
  }

  /** Starts the monolith on the stores as they are. */
  async joinWithMonolith(variables: Variables, port?: number): Promise<Side> {
    const { start } = this.options;
    const running = await this.monolith.start(
      this.surroundings(variables),
      port ?? (await freePort()),
      start ? shellCommand(start) : undefined,
    );
    return { ...running, dump: () => this.stores.dump() };
  }

  /** Routes that stay on the monolith are passed to one that runs on the same stores, as they will be. */
  async startMigration(dir: string): Promise<Side> {
    const template = readProjectTemplate(dir);
    const declared = template.section("Parameters");
    const monolithPort = await freePort();
    const standIns = Object.entries({ MonolithUrl: `http://${LOOPBACK}:${monolithPort}` });
    const variables = await this.stores.reset();
    const printed = new Printed(this.settings.secrets);
    const log: Log = (line) => {
      printed.add(line);
      this.options.log?.(redactText(line, this.settings.secrets));
    };
    const stack = await startStack({
      dir,
      port: 0,
      variables: { ...secretsFor(template), ...variables },
      parameters: Object.fromEntries(standIns.filter(([name]) => name in declared)),
      coldStarts: this.options.coldStarts,
      moto: this.stores.moto,
      signal: this.supervisor.signal,
      log,
    });
    try {
      await (declared.MonolithUrl ? this.stores.createForMonolith() : this.stores.createShared());
      await this.prepare(variables);
      const setup = await stack.invoke(SETUP_FUNCTION, {});
      if (setup?.failed) {
        throw new UserError(
          `${SETUP_FUNCTION} failed: ${redactText(String(setup.payload), this.settings.secrets)}`,
          "Run it under `samshift serve`.",
        );
      }
      // The monolith has seeded its stores by the first case, and a function does that only when a request starts it.
      if (this.settings.seeds && !declared.MonolithUrl) await (await fetch(new URL("/.samshift-start", stack.url))).arrayBuffer();
      let joined: Promise<Side | undefined> | undefined;
      if (declared.MonolithUrl) await (joined = this.joinWithMonolith(variables, monolithPort));
      const isAlike = isDeepStrictEqual(await this.stores.outline(), this.monolithOutline);
      // An app may refuse to start on stores that are in use. Its differences then stand.
      const witness = async () => (isAlike ? (joined ??= this.joinWithMonolith(variables).catch(() => undefined)) : undefined);
      const close = async () => void (await Promise.all([stack.close(), joined?.then((side) => side?.close())]));
      return { url: stack.url, close, printed, witness, dump: () => stack.delivered().then(() => this.stores.dump()) };
    } catch (error) {
      await stack.close();
      throw error;
    }
  }

  private async prepare(variables: Variables, edit?: Edit): Promise<void> {
    this.monolith.restore(this.surroundings(variables), edit);
    const { build, migrate } = this.monolith.commands;
    const setup = this.options.setup ? [shellCommand(this.options.setup)] : this.settings.database ? migrate : [];
    for (const command of [...build, ...setup]) await this.monolith.run(command, this.surroundings(variables));
  }

  private surroundings(variables: Variables): Surroundings {
    return {
      variables,
      awsUrl: this.stores.forMonolith.url,
      databaseUrl: this.stores.databaseUrl,
      ownPorts: this.options.allowExternal ? undefined : this.stores.ports,
    };
  }
}

/** Gives `work` a side, and then stops it. */
export async function using<T>(starting: Promise<Side>, work: (side: Side) => Promise<T>): Promise<T> {
  const side = await starting;
  return work(side).finally(side.close);
}
