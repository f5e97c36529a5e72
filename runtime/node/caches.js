// A function's cache would not see what other functions change, so on Lambda these last for one request.

/** @type {(() => void)[]} */
const resets = [];

/**
 * @param {any} cache A Map, an object, a package's cache, a memoized function, or a function that empties one.
 * @param {string[]} fields The object's fields that are the cache, if not all are.
 */
function perRequest(cache, ...fields) {
  const initial = { ...cache };
  resets.push(() => {
    if (fields.length > 0) return fields.forEach((field) => (cache[field] = initial[field]));
    if (typeof cache === "function" && cache.cache) return cache.cache.clear ? cache.cache.clear() : (cache.cache = {});
    if (typeof cache === "function") return cache.clear ? cache.clear() : cache();
    if (Object.getPrototypeOf(cache)?.clear || cache.flushAll) return cache.flushAll ? cache.flushAll() : cache.clear();
    for (const key of Object.keys(cache)) delete cache[key];
    Object.assign(cache, initial);
  });
  return cache;
}

const emptyCaches = () => resets.forEach((reset) => reset());

module.exports = { emptyCaches, perRequest };
