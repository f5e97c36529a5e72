// precompile.cjs puts this beside each built function. It starts the function's bundle from V8's bytecode when this is the
// Node.js that made the bytecode, and from source otherwise.
const { existsSync, readFileSync } = require("node:fs");
const Module = require("node:module");
const { join } = require("node:path");
const { setFlagsFromString } = require("node:v8");
const { Script } = require("node:vm");

const BUNDLE = "bundle.js";
/** The first line wraps the code in a function, and is not in the source map. */
const ORIGIN = { filename: BUNDLE, lineOffset: -1 };

/** Lambda starts Node.js with these. They have done their work by now, and do not change bytecode. */
const fromLambda = process.execArgv.filter((flag) => /^--(expose-gc|max-(old|semi)-space-size=\d+)$/.test(flag));
/** The young heap goes to its full size at once, and not by collections that find almost everything alive. */
const flags = [...fromLambda, "--semi-space-growth-factor=16"];
const defaults = [
  ...fromLambda.map((flag) => (flag.includes("=") ? flag.replace(/\d+/, "0") : flag.replace("--", "--no-"))),
  "--semi-space-growth-factor=2",
];

/**
 * V8 refuses bytecode that was made under other flags. No code of the app may run in `load`.
 * @template T
 * @param {() => T} load
 */
function withoutLambdaFlags(load) {
  setFlagsFromString(defaults.join(" "));
  try {
    return load();
  } finally {
    setFlagsFromString(flags.join(" "));
  }
}

/** Node.js carries bytecode for its own modules, which Lambda's flags also make useless. */
function useBuiltinBytecode() {
  const load = Module.prototype.require;
  const loaded = new Set();
  /** @param {string} id */
  Module.prototype.require = function (id) {
    if (Module.isBuiltin(id) && !loaded.has(id)) {
      loaded.add(id);
      withoutLambdaFlags(() => process.getBuiltinModule(id));
    }
    return load.call(this, id);
  };
}

/** V8 itself compares only the length of the source, and not the platform. @param {Buffer} source */
function bytecodeName(source) {
  return `${process.platform}-${process.arch}-${process.versions.v8}-${require("node:zlib").crc32(source)}.bytecode`;
}

/** Runs the bundle, which returns its exports. @param {object} [meta] An ES module's `import.meta`. */
function run(meta) {
  useBuiltinBytecode();
  const filename = join(__dirname, BUNDLE);
  const source = readFileSync(filename);
  const bytecode = join(__dirname, bytecodeName(source));
  const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
  const script = withoutLambdaFlags(() => new Script(source.toString(), { ...ORIGIN, cachedData }));
  if (script.cachedDataRejected !== false)
    console.info(`No bytecode fits Node.js ${process.version}, so this function starts from source.`);

  const module = { exports: {} };
  /** @type {(id: string, options?: ImportCallOptions) => Promise<unknown>} */
  const __import = (id, options) => import(id, options);
  const scope = { module, exports: module.exports, require, __filename: filename, __dirname, __import, __meta: meta };
  return script.runInThisContext()(scope);
}

module.exports = { BUNDLE, ORIGIN, bytecodeName, run };
