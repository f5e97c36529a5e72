// Reads what Node's HTTP server writes. Node's HTTP client could, but it costs more than most apps spend on a request.

/** @typedef {{ status: number, headers: { name: string, value: string }[], body: Buffer }} Answer */
/** @template T @typedef {Generator<void, T, Buffer | null>} Reading Is given each chunk, and null when the connection closes. */

/** @param {string} method @returns {Reading<Answer>} */
function* readResponse(method) {
  /** @type {Buffer} */
  let unread = Buffer.alloc(0);
  /** @type {Buffer[]} */
  const body = [];

  /** @returns {Reading<void>} */
  function* readMore() {
    const chunk = yield;
    if (chunk === null) throw new Error("The app closed the connection before its answer was whole.");
    unread = unread.length === 0 ? chunk : Buffer.concat([unread, chunk]);
  }
  /** @param {string} end @returns {Reading<string>} */
  function* readUntil(end) {
    while (!unread.includes(end)) yield* readMore();
    const text = unread.toString("latin1", 0, unread.indexOf(end));
    unread = unread.subarray(text.length + end.length);
    return text;
  }
  /** @param {number} size @returns {Reading<void>} */
  function* readBody(size) {
    for (; size > unread.length; yield* readMore()) {
      size -= unread.length;
      body.push(unread);
      unread = Buffer.alloc(0);
    }
    body.push(unread.subarray(0, size));
    unread = unread.subarray(size);
  }

  let status = 0;
  /** @type {string[]} */
  let lines = [];
  // The gateway has no way to pass on an interim answer, such as 103.
  while (status < 200) {
    lines = (yield* readUntil("\r\n\r\n")).split("\r\n");
    status = Number(lines.shift()?.split(" ")[1]);
  }
  const headers = lines.map((line) => {
    const colon = line.indexOf(":");
    return { name: line.slice(0, colon).toLowerCase(), value: line.slice(colon + ": ".length) };
  });
  const header = (/** @type {string} */ wanted) => headers.find(({ name }) => name === wanted)?.value;

  if (method === "HEAD" || status === 204 || status === 304) return { status, headers, body: Buffer.alloc(0) };
  if (/chunked/i.test(header("transfer-encoding") ?? "")) {
    for (let size; (size = parseInt(yield* readUntil("\r\n"), 16)) > 0; yield* readUntil("\r\n")) yield* readBody(size);
  } else if (header("content-length") !== undefined) {
    yield* readBody(Number(header("content-length")));
  } else {
    for (let /** @type {Buffer | null} */ chunk = unread; chunk !== null; chunk = yield) body.push(chunk);
  }
  return { status, headers, body: Buffer.concat(body) };
}

module.exports = { readResponse };
