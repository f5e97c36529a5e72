/** The imports that a function's package does not certainly meet. */
import { memoized } from "../../collections";
import { posix } from "node:path";
import { matchesPattern } from "../../sam/policy";
import { asStrings } from "../../sam/values";
import type { Context } from "../check";
import type { Files } from "../files";
import type { FunctionCode } from "./function-code";
import type { Import } from "./imports";
import { type Layer, layerOf } from "./layout";
import { bestOf, foldersAbove, hasOtherManifest, layerSupply, nodeSupply, pythonSupply, type Supply } from "./manifests";
import { isRuntimeFile } from "./runtime-model";

export interface Unmet {
  code: FunctionCode;
  wanted: Import;
  supply: Exclude<Supply, "yes">;
  /** A layer that has it, and why that does not help. */
  cause?: { layer: Layer; fault: "detached" | "unbuilt" | "doubled" };
}

const IN_PYTHON_RUNTIME =
  /^(boto3|botocore|s3transfer|jmespath|dateutil|urllib3|six|awslambdaric|simplejson|snapshot_restore_py|aws_durable_execution_sdk_python)$/;

function isInRuntime({ isPython, runtime }: FunctionCode, name: string): boolean {
  if (isPython) return IN_PYTHON_RUNTIME.test(name);
  return Number(runtime.match(/\d+/)?.[0]) >= 18 ? /^@(aws-sdk\/|smithy\/|aws\/durable-execution-sdk-js$)/.test(name) : name === "aws-sdk";
}

export function isBundled({ bundle }: FunctionCode, { use, package: name }: Import): boolean {
  const isExternal = asStrings(bundle?.External).some((pattern) => pattern === name || matchesPattern(pattern, use.source));
  return bundle !== undefined && !isExternal && !(name && bundle.Packages === "external");
}

/** The folders whose dependency files count for an import. A bundler looks upwards, as Node does. */
export function manifestFolders(code: FunctionCode, wanted: Import): string[] {
  if (isBundled(code, wanted)) return [...new Set([...foldersAbove(posix.dirname(wanted.file.path)), ...foldersAbove(code.folder)])];
  return code.bundle ? [] : [code.folder];
}

function faultOf(files: Files, layer: Layer, wanted: Import, code: FunctionCode): Unmet["cause"] {
  const has = (other: Partial<Layer>): boolean => {
    const moved = { ...layer, ...other };
    const path = wanted.use.source.replace(/^\/opt\/(nodejs\/)?/, "");
    if (wanted.package) return layerSupply(files, moved, wanted, code) === "yes" && !hasOtherManifest(files, moved.folder);
    return (
      path !== wanted.use.source && code.project.node.file(posix.join(moved.folder, moved.isBuilt ? "" : "nodejs", path)) !== undefined
    );
  };
  const nested = posix.join(layer.folder, code.isPython ? "python" : "nodejs");
  if (!code.layers.some(({ resource }) => resource === layer.resource))
    return has({}) || has({ isBuilt: true }) || (files.isFolder(nested) && has({ folder: nested }))
      ? { layer, fault: "detached" }
      : undefined;
  if (!layer.isBuilt) return has({ isBuilt: true }) ? { layer, fault: "unbuilt" } : undefined;
  return files.isFolder(nested) && has({ folder: nested }) ? { layer, fault: "doubled" } : undefined;
}

export const unmetImports = memoized((context: Context): Unmet[] => {
  const { files, stack } = context;
  const layers = stack.layers.flatMap((resource) => layerOf(files, stack, resource) ?? []);
  return context.code.flatMap((code) => {
    const forwards = Boolean(code.generated?.handsOverTo.length);
    const open = code.imports.filter(({ targets, file }) => targets.length === 0 && (!isRuntimeFile(file.path) || code.bundle || forwards));
    const firsts = new Map(open.toSorted((a, b) => Number(b.isGuarded) - Number(a.isGuarded)).map((each) => [each.package ?? each, each]));
    return [...firsts.values()].flatMap((wanted): Unmet[] => {
      const atRunTime = !isBundled(code, wanted) && (wanted.package !== undefined || wanted.use.source.startsWith("/opt/"));
      if (atRunTime && (code.hasUnknownLayer || isInRuntime(code, wanted.package ?? ""))) return [];
      const supplies = wanted.package
        ? [
            ...manifestFolders(code, wanted).map((folder) => (code.isPython ? pythonSupply : nodeSupply)(files, folder, wanted, code)),
            ...(atRunTime ? code.layers.map((layer) => layerSupply(files, layer, wanted, code)) : []),
          ]
        : [];
      const supply = bestOf(supplies);
      if (supply === "yes") return [];
      const causes = atRunTime ? layers.flatMap((layer) => faultOf(files, layer, wanted, code) ?? []) : [];
      return [{ code, wanted, supply, cause: causes.find(({ fault }) => fault !== "detached") ?? causes[0] }];
    });
  });
});
