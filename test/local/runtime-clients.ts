import { execFile } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { RuntimeClients } from "../../src/local/lambda/launch";
import { logToStderr } from "../../src/local/log";
import { installOnce, toolCache, withTools } from "../../src/local/tools";

/** Installs AWS's runtime interface client for a language into the tool cache. Both build only on Linux. */
export async function installRuntimeClient(language: keyof RuntimeClients): Promise<RuntimeClients> {
  return { [language]: language === "node" ? await installNodeClient() : await installPythonClient() };
}

/** Needs cmake, make and a C++ compiler, and takes about half a minute the first time. */
async function installNodeClient(): Promise<string> {
  const cwd = join(toolCache(), "aws-lambda-ric");
  await installOnce(cwd, new AbortController().signal, async () => {
    mkdirSync(cwd, { recursive: true });
    writeFileSync(join(cwd, "package.json"), JSON.stringify({ dependencies: { "aws-lambda-ric": "4.0.2" } }));
    // With Node's own headers, node-gyp has nothing to download.
    const prefix = dirname(dirname(realpathSync(process.execPath)));
    const headers = existsSync(join(prefix, "include", "node")) ? { npm_config_nodedir: prefix } : {};
    await promisify(execFile)("npm", ["install"], { cwd, env: { ...process.env, ...headers }, maxBuffer: Infinity });
  });
  return join(cwd, "node_modules", "aws-lambda-ric", "index.mjs");
}

async function installPythonClient(): Promise<string> {
  const venv = await withTools(logToStderr, (tools) => tools.environment("awslambdaric", ["awslambdaric"], ["3.12"]));
  return join(venv, "lib", "python3.12", "site-packages");
}
