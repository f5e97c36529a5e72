// Lambda's disk is read-only, and apps often create a folder or open a log file as they start.
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { resolve } = require("node:path");
const { Writable } = require("node:stream");

const LOG_FILE = /\.log\b[^/]*$|(^|\/)logs?\/[^/]+$/;

/** Returns the undo. */
function tolerateFolders() {
  const { mkdirSync } = fs;
  fs.mkdirSync = /** @type {any} */ (
    (/** @type {Parameters<typeof mkdirSync>} */ ...args) => {
      try {
        return mkdirSync(...args);
      } catch (error) {
        if (!/^(EROFS|EACCES|ENOENT)$/.test(/** @type {any} */ (error).code)) throw error;
      }
    }
  );
  // For `import { mkdirSync } from "fs"`.
  syncBuiltinESMExports();
  return () => {
    fs.mkdirSync = mkdirSync;
    syncBuiltinESMExports();
  };
}

/** A log file becomes standard output, which Lambda sends to CloudWatch. */
function printLogFiles() {
  const { createWriteStream } = fs;
  fs.createWriteStream = (path, options) => {
    const isAppended = typeof options === "object" && options?.flags?.startsWith("a");
    if (!isAppended || !LOG_FILE.test(String(path)) || resolve(String(path)).startsWith(`${process.env.TMPDIR ?? "/tmp"}/`))
      return createWriteStream(path, options);
    const stream = new Writable({ write: (chunk, _, done) => void (process.stdout.write(chunk), done()) });
    process.nextTick(() => stream.emit("open"));
    return /** @type {any} */ (Object.assign(stream, { path, close: stream.end }));
  };
  syncBuiltinESMExports();
}

module.exports = { printLogFiles, tolerateFolders };
