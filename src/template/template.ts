import { posix } from "node:path";
import { workingFolderOf } from "../analysis/project/working-folder";
import { callsTo } from "../analysis/hazards/found";
import { CONNECTS } from "../analysis/hazards/work";
import type { Blueprint } from "../blueprint/types";
import { handlerFileName, handlerProperty, purposeOf } from "../codegen/handlers";
import type { NodePackaging } from "../codegen/node-packaging";
import { PACKAGES_LAYER } from "../codegen/node-project";
import { SHARED, type Sources } from "../codegen/sources";
import { buildProperties } from "./bundling";
import { apiAuth, COGNITO_COMMENTS, cognitoOutputs, cognitoResources } from "./cognito";
import { functionResources, logicalId } from "./functions";
import { messagingResources } from "./messaging";
import { apiResources, operationsConditions, operationsParameters, outputs, vpcConfig } from "./operations";
import type { Settings } from "./settings";
import { stateResources } from "./state";
import { storageResources } from "./storage";
import { call, inline, ref, toYaml } from "./yaml";

const mostCommon = (values: number[]): number =>
  values.reduce((best, value) =>
    values.filter((other) => other === value).length > values.filter((other) => other === best).length ? value : best,
  );

function layersOf({ plan }: Sources, packaging: NodePackaging | undefined): Record<string, object> {
  const { runtime } = plan.choices;
  const layer = (ContentUri: string, isBuilt: boolean): object => ({
    Type: "AWS::Serverless::LayerVersion",
    Properties: { ContentUri, CompatibleRuntimes: inline([runtime]), RetentionPolicy: "Delete" },
    Metadata: isBuilt ? { BuildMethod: runtime, BuildArchitecture: "x86_64" } : undefined,
  });
  if (!packaging) return { SharedLayer: layer(SHARED, true) };
  return {
    ...(packaging.needsFiles && { FilesLayer: layer(SHARED, false) }),
    ...(packaging.layered.length > 0 && { PackagesLayer: layer(PACKAGES_LAYER, true) }),
  };
}

function fixedVariables(sources: Sources, packaging: NodePackaging | undefined): Record<string, unknown> {
  const root = posix.relative(SHARED, sources.pythonRoot);
  const { project, files } = sources.plan.analysis;
  return {
    STACK_NAME: ref("AWS::StackName"),
    STACK_ACCOUNT: sources.plan.slices.setup.channels.length > 0 ? ref("AWS::AccountId") : undefined,
    APP_FILES: packaging
      ? packaging.needsFiles
        ? "/opt"
        : undefined
      : root
        ? posix.join("/opt/python", workingFolderOf(project, files))
        : undefined,
    // With PYTHONPATH set, Lambda no longer adds the layers' own folder.
    PYTHONPATH: !packaging && root ? `/opt/python/${root}:/opt/python` : undefined,
    // Lambda turns `require` of ES modules off, and stock Node.js has it on. SAM replaces a value that lacks the first flag.
    NODE_OPTIONS: packaging?.layered.length ? "--enable-source-maps --experimental-require-module" : undefined,
  };
}

export function templateOf(sources: Sources, blueprint: Blueprint, settings: Settings, packaging: NodePackaging | undefined): string {
  const { analysis, functions, choices } = sources.plan;
  const described = blueprint.lambda_functions;
  const startingApp = described.filter(({ trigger }) => trigger.type !== "proxy").map((item) => settings.variablesOf(item));
  const shared = new Set(startingApp[0]!.filter((name) => startingApp.every((names) => names.includes(name))));
  const common = {
    memory: mostCommon(described.map(({ memory }) => memory)),
    timeout: mostCommon(described.map(({ timeout }) => timeout)),
    variables: shared,
  };
  const usesDatabase = callsTo(analysis, CONNECTS).length > 0;
  const layers = layersOf(sources, packaging);
  const globals = {
    Runtime: choices.runtime,
    Handler: handlerProperty(sources),
    MemorySize: common.memory,
    Timeout: common.timeout,
    Layers: Object.keys(layers).length > 0 ? inline(Object.keys(layers).map(ref)) : undefined,
    LoggingConfig: { LogGroup: ref("FunctionLogs") },
    VpcConfig: usesDatabase ? vpcConfig() : undefined,
    Environment: {
      Variables: {
        ...Object.fromEntries([...shared].map((name) => [name, settings.valueOf(name)])),
        ...fixedVariables(sources, packaging),
      },
    },
  };
  const build = packaging && buildProperties(packaging, handlerFileName(sources), choices.runtime);
  const storage = storageResources(blueprint, settings);
  const hasStorage = Object.keys(storage).length > 0;
  const resources = Object.assign(
    {},
    ...functions.map((planned, index) => functionResources({ sources, blueprint, settings, common, build }, planned, described[index]!)),
  ) as object;

  const comments = new Map([...functions.map((planned) => [logicalId(planned.name), purposeOf(planned)] as const), ...COGNITO_COMMENTS]);
  const triggers = functions.find(({ trigger }) => trigger.type === "cognito");
  const first = logicalId(functions[0]!.name);
  if (packaging)
    comments.set(
      first,
      `${comments.get(first)}\nKeep it first: its build installs package.json, from which the other functions are bundled.`,
    );
  comments.set("WorkDeliveries", "Which messages have been started and finished, so that a second delivery repeats nothing.");
  comments.set("WorkMessages", "Arguments that are too large for a message.");
  comments.set("FilesLayer", "The app's templates, static files and data, which a bundle cannot hold.");
  comments.set("PackagesLayer", "Packages that are not known to work in a bundle.");
  const choice = (values: string[], Description: string): object => ({ Type: "String", AllowedValues: inline(values), Description });
  const template = {
    AWSTemplateFormatVersion: "2010-09-09",
    Transform: "AWS::Serverless-2016-10-31",
    Description: choices.name,
    Parameters: {
      StorageMode: hasStorage
        ? choice(["create", "existing"], "Whether to create the tables and buckets, or use the existing ones of the names below.")
        : undefined,
      Schedules: blueprint.schedules.some(({ expressions }) => expressions.length > 0)
        ? choice(["DISABLED", "ENABLED"], "Enable them once the monolith no longer runs the same jobs.")
        : undefined,
      MonolithUrl:
        choices.monolith.length > 0
          ? { Type: "String", AllowedPattern: "https?://.+", Description: "Where the routes that stay on the monolith are served." }
          : undefined,
      ...settings.parameters,
      ...operationsParameters(usesDatabase),
    },
    Rules: Object.keys(settings.rules).length > 0 ? settings.rules : undefined,
    Conditions: {
      CreatesStorage: hasStorage ? call("Equals", ref("StorageMode"), "create") : undefined,
      ...settings.conditions,
      ...operationsConditions(usesDatabase),
    },
    Globals: { Function: globals },
    Resources: {
      ...resources,
      ...layers,
      ...storage,
      ...stateResources(sources.plan),
      ...messagingResources(sources.plan, blueprint),
      ...(triggers && cognitoResources(blueprint.cognito!, logicalId(triggers.name))),
      ...apiResources(apiAuth(blueprint)),
    },
    Outputs: { ...outputs(), ...cognitoOutputs(blueprint) },
  };
  return toYaml(template, comments, "bundle");
}
