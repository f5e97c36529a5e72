/** Ways to break a generated project. Each picks its place by a seed, and says so when the project has no such place. */
import { cpSync, readdirSync, renameSync, rmSync } from "node:fs";
import { isPython } from "./additions";
import type { Folder } from "./projects";

class NoPlace extends Error {}

export class Breaker {
  constructor(
    readonly project: Folder,
    private seed: number,
  ) {}

  pick<Item>(items: Item[]): Item {
    if (items.length === 0) throw new NoPlace();
    this.seed = (this.seed * 48271) % 0x7fffffff;
    return items[this.seed % items.length]!;
  }

  /** Replaces one match, in one of the files whose path fits. */
  edit(paths: RegExp, pattern: RegExp, replacement: string | ((...groups: string[]) => string)): void {
    const files = readdirSync(this.project.dir, { recursive: true, encoding: "utf8" }).map((path) => path.replaceAll("\\", "/"));
    const matches = files
      .filter((path) => paths.test(path) && !/lambda.runtime/.test(path))
      .sort()
      .flatMap((path) => [...this.project.read(path).matchAll(new RegExp(pattern, "gm"))].map((match) => ({ path, match })));
    const { path, match } = this.pick(matches);
    const text =
      typeof replacement === "string" ? replacement.replace(/\$(\d)/g, (_, group: number) => match[group]!) : replacement(...match);
    this.project.write(path, match.input.slice(0, match.index) + text + match.input.slice(match.index + match[0].length));
  }

  functionFolder(): string {
    return this.project.path(
      `functions/${this.pick(readdirSync(this.project.path("functions")).filter((name) => name.startsWith("get-")))}`,
    );
  }
}

export interface Fault {
  check: string;
  name: string;
  isFixable: boolean;
  apply(breaker: Breaker): void;
}

type Change = Parameters<Breaker["edit"]>[2];
const inFiles = (paths: RegExp) => (pattern: RegExp, change: Change) => (breaker: Breaker) => breaker.edit(paths, pattern, change);
const inTemplate = inFiles(/^template\.yaml$/);
const inHandler = inFiles(/^functions\/(get|post)-[^/]*\/handler\.\w+$/);
const inShared = inFiles(/^shared\/.*\.(py|[jt]s)$/);
const inManifest = inFiles(/^(package\.json|shared\/requirements\.txt)$/);
const inReader = inFiles(/^workers\/report-reader\/.*\.js(on)?$/);
const addVariable = (line: string): Fault["apply"] => inTemplate(/^ {8}STACK_NAME: .*\n/, `$0        ${line}\n`);
const addToFunction = (lines: string): Fault["apply"] => inTemplate(/^ {6}CodeUri: functions\/get-.*\n/, `$0      ${lines}\n`);
const addCode = (node: string, python: string) => (breaker: Breaker) =>
  breaker.edit(/^functions\/get-[^/]*\/handler\.\w+$/, /\n(?![^])/, `\n${isPython(breaker.project) ? python : node}\n`);
const fixable = (check: string, name: string, apply: Fault["apply"]): Fault => ({ check, name, apply, isFixable: true });
const reported = (check: string, name: string, apply: Fault["apply"]): Fault => ({ check, name, apply, isFixable: false });

/** The first statement of a function, if it has one action, on a table. */
const ONE_ACTION =
  /^( {8}- Statement:\n {12}- Effect: Allow\n {14}Action: )\[(dynamodb:\w+)\](\n {14}Resource: )(!Sub \S*table\/\$\{\w+\})$/;
const EVENT = /^( {12}Method: )(\w+)(\n {12}Path: )(\/[\w/-]+)\n/;
const MANY_TOPICS = Array.from({ length: 500 }, (_, index) => `  Topic${index}:\n    Type: AWS::SNS::Topic\n`).join("");

export const FAULTS: Fault[] = [
  reported("folders", "A function's folder is deleted", (breaker) => rmSync(breaker.functionFolder(), { recursive: true })),
  reported("folders", "A folder has no function", (breaker) =>
    cpSync(breaker.functionFolder(), breaker.project.path("functions/stray"), { recursive: true }),
  ),
  reported(
    "folders",
    "A function is deleted from the template",
    inTemplate(/^ {2}Get\w+Function:\n(^ {4}.*\n)+(?<!&bundle[^]{0,400})/, ""),
  ),
  fixable("code-uri", "`CodeUri` is misspelt", inTemplate(/CodeUri: functions\/post-/, "CodeUri: function/post-")),
  fixable("code-uri", "A layer's `ContentUri` is misspelt", inTemplate(/ContentUri: shared/, "ContentUri: Shared")),
  fixable("handler", "`Handler` names another export", addToFunction("Handler: handler.main")),
  fixable(
    "handler",
    "`Handler` names another module",
    inTemplate(/^ {6}CodeUri: workers\/report-sender\n/, "$0      Handler: index.handler\n"),
  ),
  fixable("handler", "The code renames its handler", inHandler(/(exports\.|const |^)handler =/, "$1lambda_handler =")),
  reported("handler", "The handler's file is renamed", (breaker) => {
    const folder = breaker.functionFolder();
    for (const name of readdirSync(folder)) renameSync(`${folder}/${name}`, `${folder}/old_${name}.bak`);
  }),
  reported("handler", "A handler does not list its endpoint", inHandler(/(endpoints: \{\s*['"]|endpoints=\[")/, "$1old-")),
  fixable("variables", "A secret's variable is removed", inTemplate(/^ {8}\w+: !Sub "\{\{resolve.*\n/, "")),
  fixable("variables", "A table's variable is removed", inTemplate(/^ {8}\w+: !Ref \w+TableName\n(?<!TableName: .*\n)/, "")),
  reported(
    "variables",
    "The code reads a new variable",
    addCode("console.log(process.env.AUDIT_URL);", 'import os\nAUDIT = os.environ["AUDIT_URL"]'),
  ),
  fixable("policy", "An action is removed", inTemplate(/Action: \[dynamodb:\w+, (?=dynamodb)/, "Action: [")),
  fixable(
    "policy",
    "A function's policy is removed",
    inTemplate(/^ {6}Policies:\n {8}- Statement:\n.*\n.*\[dynamodb:\w+\]\n.*table\/\$\{\w+\}\n(?= {6}\w)/, ""),
  ),
  fixable(
    "policy",
    "A statement names the wrong table",
    inTemplate(ONE_ACTION, "$1[$2]$3!Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/other"),
  ),
  fixable(
    "policy",
    "The catch-all may not invoke a function",
    inTemplate(/(?<=CatchAllFunction:\n( {4}.*\n)*)^ {16}- !Sub .*function:.*-post-.*\n/, ""),
  ),
  fixable("policy", "The code makes a new call", (breaker) => {
    const table = breaker.pick([...breaker.project.read("template.yaml").matchAll(/^ {8}(\w+_TABLE): !Ref/gm)])[1];
    if (!isPython(breaker.project) && !breaker.project.read("package.json").includes("client-dynamodb")) throw new NoPlace();
    const node = `import("@aws-sdk/client-dynamodb").then(({ DynamoDB }) => process.env.TZ === "never" && new DynamoDB().describeTable({ TableName: process.env.${table} }));`;
    addCode(
      node,
      `import os, boto3\nif os.getenv("TZ") == "never":\n    boto3.client("dynamodb").describe_table(TableName=os.environ["${table}"])`,
    )(breaker);
  }),
  fixable("policy", "An unused action is granted", inTemplate(ONE_ACTION, "$1[$2, dynamodb:DeleteTable]$3$4")),
  fixable("policy", "Every action is granted", inTemplate(ONE_ACTION, '$1["dynamodb:*"]$3$4')),
  fixable("policy", "Every resource is granted", inTemplate(ONE_ACTION, '$1[$2]$3"*"')),
  fixable("layers", "A layer is not attached", inTemplate(/^ {4}Layers: \[!Ref \w+\]\n/, "")),
  fixable("layers", "A layer is not built", inTemplate(/^ {6}BuildMethod: (python|nodejs).*\n/, "")),
  fixable("routes", "A method is changed", inTemplate(EVENT, "$1OPTIONS$3$4\n")),
  fixable("routes", "A path is changed", inTemplate(EVENT, "$1$2$3$4-old\n")),
  fixable("routes", "A route's event is removed", inTemplate(/^ {6}Events:\n {8}Http:\n( {10}.*\n)+(?! {8})/, "")),
  reported("routes", "The code changes a path", inShared(/(\.post\(['"]\/\w+)(?=.*\n?.*\.(endpoint|gate)\()/, "$1-new")),
  reported("authorizers", "A route names an undefined authorizer", inTemplate(EVENT, "$0            Auth: { Authorizer: Staff }\n")),
  reported(
    "authorizers",
    "An authorizer closes public routes",
    inTemplate(/Serverless::HttpApi\n {4}Properties:\n/, "$0      Auth: { EnableIamAuthorizer: true, DefaultAuthorizer: AWS_IAM }\n"),
  ),
  reported(
    "authorizers",
    "The code drops its sign-in check",
    inFiles(/^functions\/get-[^/]*\/get_\w+\.py$/)(/^@login_required\n(?=def)/, ""),
  ),
  fixable("references", "A consumer's queue does not exist", inTemplate(/Queue: !GetAtt ReportsQueue/, "Queue: !GetAtt ReportQueue")),
  fixable("queues", "A consumer is given the queue's URL", inTemplate(/ Queue: !GetAtt ReportsQueue.Arn/, " Queue: !Ref ReportsQueue")),
  fixable("queues", "A consumer may not poll", inTemplate(/^.*SQSQueueExecutionRole\n/, "")),
  fixable("queues", "A producer is given the queue's ARN", inTemplate(/_URL: !Ref ReportsQueue/, "_URL: !GetAtt ReportsQueue.Arn")),
  reported("queues", "A queue has no consumer", inTemplate(/^ {6}Events:\n {8}Reports:\n( {10}.*\n)+/, "")),
  fixable("variables", "A producer has no variable", inTemplate(/^ {6}Environment:\n.*\n.*REPORTS_QUEUE_URL.*\n/, "")),
  fixable("policy", "A producer may not send", inTemplate(/^ {6}Policies:\n.*\n.*\n.*Action: sqs:SendMessage\n.*\n/, "")),
  reported("event-rules", "A rule has no target", inTemplate(/^ {6}Targets:\n.*\n/, "")),
  fixable("event-rules", "A rule may not invoke its target", inTemplate(/^ {2}NightlyPermission:\n( {4}.*\n)+/, "")),
  fixable("event-rules", "A schedule is in Unix form", inTemplate(/cron\(0 3 \* \* \? \*\)/, "cron(0 3 * * *)")),
  fixable("event-rules", "A job loses its schedule", inTemplate(/^ {6}Events:\n {8}Schedule:\n( {10}.*\n)+/, "")),
  fixable("dependencies", "A requirement is removed", inFiles(/^shared\/requirements\.txt$/)(/^(PyJWT|APScheduler).*\n/, "")),
  reported("dependencies", "A package is removed", inManifest(/^ {4}"(cors|helmet|compression)": .*,\n/, "")),
  reported(
    "dependencies",
    "The code imports a new package",
    addCode('import left from "left-pad";\nconsole.log(left);', "import humanize"),
  ),
  fixable(
    "dependencies",
    "A dependency is unused",
    inManifest(/"dependencies": \{\n|^(?=boto3|fastapi)/, (all) => (all ? `${all}    "left-pad": "1.3.0",\n` : "humanize==4.9.0\n")),
  ),
  fixable("module-format", "An ES bundle is named .js", inTemplate(/^ {8}OutExtension: \[.*mjs.*\n/, "")),
  fixable("module-format", "An ES module is loaded as CommonJS", inReader(/,\n {2}"type": "module"/, "")),
  fixable("module-format", "An import lacks its extension", inReader(/count\.js/, "count")),
  fixable("reserved-variables", "`AWS_REGION` is declared", addVariable("AWS_REGION: eu-west-1")),
  reported(
    "cors",
    "CORS `*` with credentials",
    inTemplate(/Serverless::HttpApi\n {4}Properties:\n/, '$0      CorsConfiguration: { AllowOrigins: ["*"], AllowCredentials: true }\n'),
  ),
  reported("globals", "`Policies` in `Globals`", inTemplate(/^Globals:\n {2}Function:\n/, "$0    Policies: [AWSXrayWriteOnlyAccess]\n")),
  fixable("properties", "A property is misspelt", addToFunction("Memorysize: 512")),
  fixable(
    "path-variables",
    "Sibling path variables differ",
    inTemplate(/(?<=Path: (\/[\w/-]+)\/\{\w+\}\n[^]*)Path: \1\/\{\w+\}$/, "Path: $1/{other}"),
  ),
  fixable(
    "runtimes",
    "The runtime is deprecated",
    inTemplate(/^ {4}Runtime: (nodejs|python).*/, (_, name) => `    Runtime: ${name}${name === "python" ? "3.9" : "18.x"}`),
  ),
  fixable("visibility-timeout", "The visibility timeout is too short", inTemplate(/VisibilityTimeout: 174/, "VisibilityTimeout: 10")),
  fixable("cognito", "A custom attribute is required", inTemplate(/Required: false/, "Required: true")),
  reported("cognito", "Users can write a custom attribute", inTemplate(/^ {6}WriteAttributes: .*\n/, "")),
  reported("cycles", "A trigger names its own pool", addVariable("POOL_ID: !Ref StaffPool")),
  reported("secrets", "A secret is written out", addVariable("PAYMENT_API_KEY: 9f8e7d6c5b4a39281706")),
  reported("limits", "Variables exceed 4 KB", addVariable(`BANNER: ${"x".repeat(4100)}`)),
  reported("limits", "The timeout exceeds 900 s", inTemplate(/^ {6}CodeUri: workers\/report-sender\n/, "$0      Timeout: 1200\n")),
  reported("limits", "The stack exceeds 500 resources", inTemplate(/^Resources:\n/, `$0${MANY_TOPICS}`)),
];

/** False when the project has no place for the fault. */
export function seed(fault: Fault, breaker: Breaker): boolean {
  try {
    fault.apply(breaker);
    return true;
  } catch (error) {
    if (error instanceof NoPlace) return false;
    throw error;
  }
}
