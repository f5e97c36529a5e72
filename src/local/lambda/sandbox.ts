import { existsSync } from "node:fs";
import { cp, mkdir, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { UserError } from "../../errors";
import { digestOf } from "../../names";
import type { FunctionSpec } from "../deployment";
import type { Log } from "../log";

export interface Sandboxed {
  spec: FunctionSpec;
  /** The function's stand-ins for /var/task and /opt. */
  sandbox: { task: string; opt: string };
}

/**
 * Copies the build into `root`, out of reach of the project's own node_modules and of a later build:
 * `<layers>/opt` once for each set of layers, and `<layers>/var/<function>` for the code.
 */
export async function createSandboxes(functions: FunctionSpec[], root: string, warn: Log): Promise<Sandboxed[]> {
  // Ends Node's search for the package.json that decides between CommonJS and ES modules.
  await writeFile(join(root, "package.json"), "{}");
  warnOfOuterPackages(root, warn);
  const sandboxed: Sandboxed[] = [];
  for (const fn of functions) {
    const folder = join(root, digestOf([fn.runtime, ...fn.layerDirs], 8));
    const sandbox = { task: join(folder, "var", fn.id), opt: join(folder, "opt") };
    if (!existsSync(folder)) await unpackLayers(fn, sandbox.opt);
    await unpack(fn.codeDir, sandbox.task);
    sandboxed.push({ spec: fn, sandbox });
  }
  return sandboxed;
}

/** Where Lambda's Node.js looks for the packages of layers, in order. */
export function layerModuleFolders(runtime: string, opt: string): [string, string] {
  return [join(opt, "nodejs", `node${/\d+/.exec(runtime)?.[0]}`, "node_modules"), join(opt, "nodejs", "node_modules")];
}

async function unpackLayers({ layerDirs, runtime }: FunctionSpec, opt: string): Promise<void> {
  const folder = dirname(opt);
  await mkdir(opt, { recursive: true });
  await mkdir(join(folder, "var"));
  for (const layer of layerDirs) await unpack(layer, opt);
  // Lambda's `import` honours NODE_PATH and stock Node's does not, but it does look in parent folders.
  const [versioned, general] = layerModuleFolders(runtime, opt);
  if (existsSync(versioned)) await symlink(versioned, join(folder, "var", "node_modules"), "junction");
  if (existsSync(general)) await symlink(general, join(folder, "node_modules"), "junction");
}

/** Links are followed, as when SAM zips a folder. Times are kept, as shipped bytecode records them. */
async function unpack(from: string, to: string): Promise<void> {
  await cp(from, to, { recursive: true, dereference: true, preserveTimestamps: true }).catch((error: Error) => {
    throw new UserError(`Cannot package ${from}: ${error.message}`, "Check CodeUri and ContentUri, remove .aws-sam, and try again.");
  });
}

function warnOfOuterPackages(folder: string, warn: Log): void {
  const parent = dirname(folder);
  if (parent === folder) return;
  const packages = join(parent, "node_modules");
  if (existsSync(packages)) warn(`Node.js functions can load packages from ${packages}, unlike on Lambda. Remove it or set TMPDIR.`);
  warnOfOuterPackages(parent, warn);
}
