import { typeorm } from "./typeorm";
import { Machine } from "../evaluate/machine";
import { express } from "../frameworks/express";
import { fastapi } from "../frameworks/fastapi";
import { flask } from "../frameworks/flask";
import type { Project } from "../project/project";
import { asyncFlow } from "./async-flow";
import { aws } from "./aws";
import { awsByShape } from "./aws-by-shape";
import { awsMiddleware } from "./aws-middleware";
import { awsWrappers } from "./aws-wrappers";
import { background } from "./background";
import { configTrees } from "./config-trees";
import { dependencyInjector } from "./dependency-injector";
import { folderLoaders } from "./folder-loaders";
import { helpers } from "./helpers";
import { objects } from "./objects";
import { pythonReflection } from "./python-reflection";
import { typedContainers } from "./typed-containers";
import { templates } from "./templates";
import { validators } from "./validators";
import { pythonSchedules } from "./python-schedules";
import { middleware } from "./middleware";
import { nodeFiles } from "./node-files";
import { pythonContainers } from "./python-containers";
import { sqlalchemyEvents } from "./sqlalchemy-events";
import { sqlalchemyRows } from "./sqlalchemy-rows";
import { signals } from "./signals";
import { currentUser } from "./current-user";
import { documents } from "./documents";
import { dotenvSafe } from "./dotenv-safe";
import { dynaconf } from "./dynaconf";
import { dynamoose } from "./dynamoose";
import { entityMappers } from "./entity-mappers";
import { pynamodb } from "./pynamodb";
import { injection } from "./injection";
import { javascript } from "./javascript";
import { python } from "./python";
import { schedules } from "./schedules";
import { pythonSequences } from "./python-sequences";
import { pythonModels } from "./python-models";
import { pythonText } from "./python-text";
import { settings } from "./settings";
import { workerQueues } from "./worker-queues";
import { pythonIndirection } from "./python-indirection";

export const FRAMEWORKS = [express, flask, fastapi];

export function createMachine(project: Project): Machine {
  return new Machine(project, [
    ...FRAMEWORKS.map(({ library }) => library),
    settings,
    dotenvSafe,
    javascript,
    objects,
    nodeFiles,
    folderLoaders,
    helpers,
    asyncFlow,
    middleware,
    signals,
    python,
    pythonSequences,
    pythonText,
    pythonModels,
    pythonReflection,
    pythonIndirection,
    configTrees,
    dynaconf,
    templates,
    validators,
    documents,
    injection,
    typedContainers,
    dependencyInjector,
    pythonContainers,
    currentUser,
    aws,
    awsMiddleware,
    awsWrappers,
    pynamodb,
    dynamoose,
    entityMappers,
    background,
    workerQueues,
    schedules,
    pythonSchedules,
    typeorm,
    sqlalchemyEvents,
    sqlalchemyRows,
    awsByShape,
  ]);
}
