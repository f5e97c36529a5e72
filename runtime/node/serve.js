// The Lambda handlers.
const { finishBackground } = require("./background");
const { askServer, send } = require("./gateway");
const { forward, handOver } = require("./hand-over");
const { start } = require("./start");
const { state } = require("./state");
const { runWorker } = require("./work");

/** @typedef {import("./index").FunctionOptions} FunctionOptions */
/** @typedef {import("./gateway").GatewayEvent} GatewayEvent */
/** @typedef {{ getRemainingTimeInMillis(): number }} Context */

/** Kept back from background work, so that the answer still gets out. */
const MARGIN_MS = 500;

/** A failed start ends the process, as it ended the monolith, so that Lambda tries again with a new one. */
function startOrExit(/** @type {FunctionOptions} */ options) {
  return start(options).catch((error) => {
    console.error(error);
    process.exit(1);
  });
}

/** @param {import("node:net").Server} server @param {GatewayEvent} event @param {Context} context */
const answerOf = (server, event, context) =>
  askServer(server, event).finally(() => finishBackground(context.getRemainingTimeInMillis() - MARGIN_MS));

/** @param {FunctionOptions} options */
function serve(options) {
  // A function that mostly forwards starts the app only when it has to answer by itself.
  let starting = options.forwards === true ? undefined : startOrExit(options);
  return async (/** @type {GatewayEvent} */ event, /** @type {Context} */ context) => {
    const forwarded = options.forwards && (await forward(event, options.forwards));
    if (forwarded) return forwarded;

    const server = await (starting ??= startOrExit(options));
    await options.identify?.(event);
    const response = await answerOf(server, event, context);
    const foreign = state.foreignEndpoint;
    state.foreignEndpoint = undefined;
    return foreign === undefined ? response : handOver(foreign, event);
  };
}

/** @param {FunctionOptions & { job: string }} options */
function serveJob(options) {
  const starting = startOrExit(options);
  return async (/** @type {unknown} */ _event, /** @type {Context} */ context) => {
    await starting;
    await finishBackground(context.getRemainingTimeInMillis() - MARGIN_MS);
    const job = state.jobs.get(options.job);
    if (!job) return console.log(`With these settings, start-up does not schedule ${options.job}.`);
    try {
      await job();
    } finally {
      await finishBackground(context.getRemainingTimeInMillis() - MARGIN_MS);
    }
  };
}

/**
 * @param {import("./index").WorkOptions} options
 * @param {(event: any, run: (args: unknown[]) => Promise<unknown>) => unknown} handle
 */
function serveWork(options, handle) {
  const starting = startOrExit(options).then(options.load);
  return async (/** @type {unknown} */ event, /** @type {Context} */ context) => {
    await starting;
    return handle(event, async (args) => {
      try {
        return await runWorker(options.work, args);
      } catch (error) {
        await options.onFailure?.(error);
        throw error;
      } finally {
        await finishBackground(context.getRemainingTimeInMillis() - MARGIN_MS);
      }
    });
  };
}

/** @param {import("./index").WorkOptions} options */
const serveQueue = (options) =>
  serveWork(options, (event, run) => require("./deliveries").deliverAll(event, options.repeats ?? false, run));

/** @param {import("./index").WorkOptions} options */
const serveCalls = (options) => serveWork(options, require("./calls").answer);

/** @param {import("./index").TriggerOptions} options */
function serveTriggers(options) {
  require("./sign-in").signIn.getsTriggers = true;
  const starting = startOrExit(options);
  return async (/** @type {{ response: object }} */ event, /** @type {Context} */ context) => {
    const server = await starting;
    const response = await require("./triggers").responseTo(event, { ...options, ask: (request) => answerOf(server, request, context) });
    return { ...event, response: { ...event.response, ...response } };
  };
}

/** Starts the app with its schema set-up, which other functions skip. @param {FunctionOptions} options */
function serveSetup(options) {
  state.runsSetup = true;
  return async (/** @type {unknown} */ _event, /** @type {Context} */ context) => {
    if (state.isStarted) throw new Error("This instance has already run the set-up.");
    await start(options);
    await finishBackground(context.getRemainingTimeInMillis() - MARGIN_MS);
  };
}

/** @param {string} origin The monolith's address. */
function serveProxy(origin) {
  const { protocol, hostname, host, port, pathname } = new URL(origin);
  const { request } = protocol === "https:" ? require("node:https") : require("node:http");
  return (/** @type {GatewayEvent} */ event) =>
    // A kept connection could be closed by the monolith while the function is frozen.
    send(
      event,
      { hostname, port, path: pathname.replace(/\/$/, ""), agent: false, headers: { host, "x-forwarded-host": event.headers.host } },
      request,
    );
}

module.exports = { serve, serveCalls, serveJob, serveProxy, serveQueue, serveSetup, serveTriggers };
