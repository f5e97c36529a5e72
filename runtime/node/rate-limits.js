// A store for express-rate-limit and express-slow-down that every function shares.
const aws = require("./aws");
const { background } = require("./background");
const { state } = require("./state");

const DEFAULT_WINDOW_MS = 60_000;

/** @param {number} value */
const number = (value) => ({ N: String(value) });

/** Resolves to the item, or to undefined when the condition does not hold. @param {object} input */
async function updateIf(input) {
  try {
    return (
      await aws.call("dynamodb", "UpdateItem", { TableName: process.env.LAMBDA_RATE_LIMITS_TABLE, ReturnValues: "ALL_NEW", ...input })
    ).Attributes;
  } catch (error) {
    if (!String(error).includes("ConditionalCheckFailed")) throw error;
  }
}

/** Changes the count of a window that is still open. @param {object} Key @param {number} change */
const add = (Key, change) =>
  updateIf({
    Key,
    UpdateExpression: "ADD hits :change",
    ConditionExpression: "resets_at > :now AND hits >= :least",
    ExpressionAttributeValues: { ":change": number(change), ":now": number(Date.now()), ":least": number(-change) },
  });

/** @param {object} Key @param {number} windowMs */
function openWindow(Key, windowMs) {
  const now = Date.now();
  return updateIf({
    Key,
    UpdateExpression: "SET hits = :one, resets_at = :end, expires_at = :expiry",
    ConditionExpression: "attribute_not_exists(resets_at) OR resets_at <= :now",
    ExpressionAttributeValues: {
      ":one": number(1),
      ":now": number(now),
      ":end": number(now + windowMs),
      ":expiry": number(Math.ceil((now + windowMs) / 1000)),
    },
  });
}

/** @param {object} Key */
const closeWindow = (Key) => updateIf({ Key, UpdateExpression: "REMOVE resets_at", ConditionExpression: "attribute_exists(resets_at)" });

/** @param {any} item */
const countOf = (item) => item && { totalHits: Number(item.hits.N), resetTime: new Date(Number(item.resets_at.N)) };

/** A client's window opens with its first request, as in the package's own store. @param {unknown[]} identity @param {number} windowMs */
function storeFor(identity, windowMs) {
  /** A client's key may be a token, and of any length. @param {string} key */
  const keyOf = (key) => ({
    id: {
      S: require("node:crypto")
        .createHash("sha256")
        .update(`${JSON.stringify(identity)} ${key}`)
        .digest("hex"),
    },
  });
  /** @param {string} key */
  async function increment(key) {
    // Another request may open the window between the two.
    for (;;) {
      const item = (await add(keyOf(key), 1)) ?? (await openWindow(keyOf(key), windowMs));
      if (item) return countOf(item);
    }
  }
  return {
    increment,
    /** Before version 6. @param {string} key @param {(error: unknown, hits?: number, resetTime?: Date) => void} done */
    incr: (key, done) => void increment(key).then(({ totalHits, resetTime }) => done(null, totalHits, resetTime), done),
    get: async (/** @type {string} */ key) => countOf(await add(keyOf(key), 0)),
    decrement: (/** @type {string} */ key) => background(add(keyOf(key), -1).catch(console.error)),
    resetKey: (/** @type {string} */ key) => background(closeWindow(keyOf(key))),
  };
}

/** The identity of the limiter that each place made last. @type {Map<string, unknown[]>} */
const lastMade = new Map();

/** @param {(options: object) => unknown} rateLimit @param {string} name The same in every function. */
function storedRateLimit(rateLimit, name) {
  if (!state.onLambda) return rateLimit;
  return (/** @type {any} */ options = {}) => {
    const { windowMs = DEFAULT_WINDOW_MS, max, limit = max, delayAfter, message } = options;
    // A factory makes several limiters at one place.
    const identity = [name, windowMs, limit, delayAfter, message];
    lastMade.set(name, identity);
    return rateLimit({
      ...options,
      // A window computed from a missing setting is NaN, which DynamoDB refuses. The package's own store then forgets at once.
      store: options.store ?? storeFor(identity, Number(windowMs) || 0),
      // Its checks take the gateway's X-Forwarded-For for a mistake, though the socket's address is already the client's.
      validate: false,
    });
  };
}

/** @param {unknown} made What a factory returned. @param {string} name As given to `storedRateLimit`. @param {string} caller */
function countedApart(made, name, caller) {
  lastMade.get(name)?.push(caller);
  lastMade.delete(name);
  return made;
}

module.exports = { countedApart, storedRateLimit };
