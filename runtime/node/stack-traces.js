// Node's --enable-source-maps reads the whole map on every cold start. This reads it when a stack trace is first wanted.
const { existsSync, readFileSync } = require("node:fs");
const Module = require("node:module");
const { resolve } = require("node:path");

/** A place in what `sam build` made, or in what scripts/precompile.cjs made of that. */
const IN_BUNDLE = /(?:file:\/\/)?(?:(\/[^\s()]*\/handler\.[cm]js)|\/var\/task\/bundle\.js):(\d+):(\d+)/g;
const TASK_ROOT = process.env.LAMBDA_TASK_ROOT ?? process.cwd();

/** @type {Map<string, Module.SourceMap>} */
const maps = new Map();

/** @param {string} place @param {string | undefined} handler @param {string} line @param {string} column */
function inSource(place, handler, line, column) {
  const file = resolve(TASK_ROOT, `${handler ?? "bundle.js"}.map`);
  if (!maps.has(file) && existsSync(file)) maps.set(file, new Module.SourceMap(JSON.parse(readFileSync(file, "utf8"))));
  const entry = maps.get(file)?.findEntry(Number(line) - 1, Number(column) - 1);
  if (!entry || !("originalSource" in entry)) return place;
  return `${entry.originalSource.replace(/^(\.\.\/)+/, "")}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
}

function mapStackTraces() {
  process.setSourceMapsEnabled(false);
  const format = Error.prepareStackTrace;
  if (format) Error.prepareStackTrace = (error, frames) => String(format(error, frames)).replace(IN_BUNDLE, inSource);
}

module.exports = { mapStackTraces };
