import type { Check } from "../check";
import { authorizers } from "./authorizers";
import { codeUri } from "./code-uri";
import { cognito } from "./cognito";
import { cors } from "./cors";
import { cycles } from "./cycles";
import { dependencies } from "./dependencies";
import { eventRules } from "./event-rules";
import { folders } from "./folders";
import { handler } from "./handler";
import { layers } from "./layers";
import { limits } from "./limits";
import { moduleFormat } from "./module-format";
import { pathVariables } from "./path-variables";
import { policy } from "./policy";
import { globals, properties } from "./properties";
import { queues } from "./queues";
import { references } from "./references";
import { reservedVariables } from "./reserved-variables";
import { routes } from "./routes";
import { runtimes } from "./runtimes";
import { secrets } from "./secrets";
import { syntax } from "./syntax";
import { variables } from "./variables";
import { visibilityTimeout } from "./visibility-timeout";
import { writtenSecretsCheck } from "./written-secrets";

/** In the order of docs/checks.md. */
export const CHECKS: Check[] = [
  ...[syntax, folders, codeUri],
  ...[handler, variables, policy, layers],
  ...[routes, authorizers],
  ...[queues, eventRules],
  ...[dependencies, moduleFormat],
  ...[
    reservedVariables,
    cors,
    globals,
    properties,
    references,
    cycles,
    pathVariables,
    runtimes,
    visibilityTimeout,
    cognito,
    secrets,
    writtenSecretsCheck,
    limits,
  ],
];
