// npm runs this to build a checkout, and to build its own clone when it installs from a git URL.
// With --global it mistakes that clone for a package to link (https://github.com/npm/cli/issues/3692): it installs none of
// the build's tools, and then unpacks the result through a link to the clone, which it deletes.
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join, sep } from "node:path";

const { npm_config_cache: cache, npm_config_global: global, npm_config_location: location } = process.env;
const here = realpathSync(".");
const isGlobalClone = (global === "true" || location === "global") && existsSync(cache) && here.startsWith(realpathSync(cache) + sep);

if (!isGlobalClone) {
  await import("./build.mjs");
} else if (!existsSync("node_modules")) {
  // npm calls twice: first when it links the clone. A local install runs this script again, and so builds.
  const env = { ...process.env, npm_config_global: "false", npm_config_location: "project" };
  execSync("npm ci --include=dev --no-audit", { stdio: "inherit", env });
} else {
  // The second call comes just before it unpacks.
  const installed = join(execSync("npm root --global", { encoding: "utf8" }).trim(), "samshift");
  if (existsSync(installed) && realpathSync(installed) === here) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}
