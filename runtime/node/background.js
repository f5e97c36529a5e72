// Lambda freezes a function when it answers, so work that the app does not wait for has to be waited for here.
const { subscribe } = require("node:diagnostics_channel");
const { setImmediate: nextTurn } = require("node:timers/promises");
const { emptyCaches } = require("./caches");

/** @type {Set<Promise<unknown>>} */
const pending = new Set();

/**
 * @param {any} work
 * @returns {any}
 */
function background(work) {
  if (typeof work === "function") {
    /** @this {unknown} @param {unknown[]} args */
    const waitedFor = function (...args) {
      return track(work.apply(this, args));
    };
    // The async package gives a callback to any function that does not look async.
    return Object.setPrototypeOf(waitedFor, Object.getPrototypeOf(work));
  }
  // A package that gives no promise may have put the work off with a timer of no delay, which fires before this one.
  if (!(work instanceof Promise)) setTimeout(hold());
  return track(work);
}

/** @param {unknown} work */
function track(work) {
  // Other thenables, such as a query builder, only run when `then` is called, and the app did not call it.
  if (!(work instanceof Promise)) return work;
  const tracked = work.finally(() => pending.delete(settled));
  const settled = work.catch(() => {});
  pending.add(settled);
  // The copy is returned so that a rejection which nobody handles is still reported.
  return tracked;
}

/** Returns the function that ends the wait. */
function hold() {
  let release = () => {};
  track(new Promise((resolve) => (release = () => resolve(undefined))));
  return release;
}

/** @param {Function} callback */
function later(callback) {
  const release = hold();
  /** @this {unknown} @param {unknown[]} args */
  return function (...args) {
    release();
    return track(callback.apply(this, args));
  };
}

/** Also waits for outgoing HTTP requests, which covers AWS calls that nothing marked as `background`. */
function watchRequests() {
  subscribe("http.client.request.start", (/** @type {any} */ { request }) => {
    const release = hold();
    request.once("close", release).prependOnceListener("response", release);
  });
  /** @type {WeakMap<object, () => void>} */
  const fetches = new WeakMap();
  subscribe("undici:request:create", (/** @type {any} */ { request }) => {
    // Nothing is published when a tunnel or a WebSocket opens.
    if (!request.upgrade && request.method !== "CONNECT") fetches.set(request, hold());
  });
  for (const end of ["headers", "error"]) subscribe(`undici:request:${end}`, (/** @type {any} */ { request }) => fetches.get(request)?.());
}

/** @param {number} timeLeftMs */
async function finishBackground(timeLeftMs) {
  await nextTurn();
  if (pending.size === 0) return emptyCaches();
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  const deadline = new Promise((resolve) => (timer = setTimeout(resolve, timeLeftMs, "late")));
  while (pending.size > 0) {
    if ((await Promise.race([Promise.all(pending), deadline])) === "late") {
      console.error(`${pending.size} background task(s) did not finish in time.`);
      pending.clear();
    }
    await nextTurn();
  }
  clearTimeout(timer);
  emptyCaches();
}

module.exports = { background, finishBackground, later, watchRequests };
