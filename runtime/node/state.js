/** What this process is, which every other module here asks. */
const state = {
  /** Handlers' imports run before they call `serve`, so Lambda's own variable counts too. */
  onLambda: Boolean(process.env.AWS_LAMBDA_FUNCTION_NAME),
  isLocal: false,
  runsSetup: false,
  isStarted: false,
  /** @type {Map<string, unknown>} The module of each endpoint that this function answers. */
  endpoints: new Map(),
  /** @type {Record<string, unknown>} */
  parts: {},
  /** @type {Map<string, () => unknown>} */
  jobs: new Map(),
  /** @type {string | undefined} The endpoint that the current request reached, if it is another function's. */
  foreignEndpoint: undefined,
};

const isMain = () => state.onLambda || state.isLocal;
const skipsSetup = () => state.onLambda && !state.runsSetup;

/** @param {Record<string, unknown>} parts */
function provideParts(parts) {
  Object.assign(state.parts, parts);
}

/** @param {() => Promise<unknown>} run */
function untilSignal(run) {
  if (!state.onLambda) return run();
  const isWaiting = new Promise((resolve) => process.on("newListener", (event) => /^SIG/.test(String(event)) && setImmediate(resolve)));
  return Promise.race([run(), isWaiting]);
}

/** @param {() => unknown} app */
function runLocally(app) {
  state.isLocal = true;
  process.chdir(require("node:path").join(__dirname, ".."));
  app();
}

module.exports = { state, isMain, skipsSetup, provideParts, runLocally, untilSignal };
