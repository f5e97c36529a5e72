import type { Blueprint } from "../blueprint/types";
import type { Settings } from "./settings";

interface Stage {
  stackName: string;
  isNode: boolean;
  region?: string;
  overrides?: string[];
}

/** The sections of samconfig.toml that `--config-env` chooses by `name`. */
export function stageConfig(name: string, { stackName, isNode, region, overrides = [] }: Stage): string {
  const list = overrides.length > 0 ? `parameter_overrides = [\n${overrides.map((item) => `  "${item}",\n`).join("")}]\n` : "";
  return [
    `[${name}.global.parameters]\nstack_name = "${stackName}"\n${region ? `region = "${region}"\n` : ""}`,
    isNode && `[${name}.build.parameters]\n# The functions share one node_modules, beside package.json.\nbuild_in_source = true\n`,
    `[${name}.deploy.parameters]\ncapabilities = "CAPABILITY_IAM"\nconfirm_changeset = true\nresolve_s3 = true\n${list}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function samconfigOf({ name }: Blueprint, settings: Settings, isNode: boolean, region?: string): string {
  const overrides = [...settings.storageNames].flatMap(([parameter, value]) =>
    value && /^[\w.-]+$/.test(value) ? [`${parameter}=${value.replace(/(\.fifo|[^A-Za-z\d]?)$/, "-staging$1")}`] : [],
  );
  const staging = stageConfig("default", { stackName: `${name}-staging`, isNode, region, overrides });
  const production = stageConfig("production", { stackName: `${name}-production`, isNode, region });
  return `version = 0.1\n\n# Staging is the default. Add \`--config-env production\` for the other stack.\n${staging}\n${production}`;
}
