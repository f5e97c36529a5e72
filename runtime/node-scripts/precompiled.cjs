// precompile.cjs puts this beside each built function. It starts the function's bundle from V8's bytecode when this is the
// Node.js that made the bytecode, and from source otherwise.
const { existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { setFlagsFromString } = require("node:v8");
const { Script } = require("node:vm");

const BUNDLE = "bundle.js";
/**
 * Bytecode may keep the file's name, so it is the one on Lambda. It is absolute for packages such as pino, which resolve
 * modules from their caller's file. The first line wraps the code in a function, and is not in the source map.
 */
const ORIGIN = { filename: `/var/task/${BUNDLE}`, lineOffset: -1 };

/**
 * V8 refuses bytecode that was made under other flags, even what Node.js carries for its own modules. Lambda's flags have
 * done their work by now: `gc` exists and the heap has its limits.
 */
function dropLambdaFlags() {
  for (const flag of process.execArgv) {
    if (flag === "--expose-gc") setFlagsFromString("--no-expose-gc");
    else if (/^--max-(old|semi)-space-size=/.test(flag)) setFlagsFromString(flag.replace(/=.*/, "=0"));
  }
}

/** Takes the young heap to its full size at once. It would get there by collections that find almost everything alive. */
function growYoungHeap() {
  setFlagsFromString("--semi-space-growth-factor=16");
  // V8 grows it when more than its first megabyte has survived.
  Array.from({ length: 32 }, () => new Array(8000));
  setFlagsFromString("--semi-space-growth-factor=2");
}

/** V8 itself compares only the length of the source, and not the platform. @param {Buffer} source */
function bytecodeName(source) {
  return `${process.platform}-${process.arch}-${process.versions.v8}-${require("node:zlib").crc32(source)}.bytecode`;
}

/** Runs the bundle, which returns its exports. @param {object} [meta] An ES module's `import.meta`. */
function run(meta) {
  dropLambdaFlags();
  growYoungHeap();
  const filename = join(__dirname, BUNDLE);
  const source = readFileSync(filename);
  const bytecode = join(__dirname, bytecodeName(source));
  const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
  const script = new Script(source.toString(), { ...ORIGIN, cachedData });
  if (script.cachedDataRejected !== false)
    console.info(`No bytecode fits Node.js ${process.version}, so this function starts from source.`);

  const module = { exports: {} };
  /** @type {(id: string, options?: ImportCallOptions) => Promise<unknown>} */
  const __import = (id, options) => import(id, options);
  const scope = { module, exports: module.exports, require, __filename: filename, __dirname, __import, __meta: meta };
  return script.runInThisContext()(scope);
}

module.exports = { BUNDLE, ORIGIN, bytecodeName, run };
