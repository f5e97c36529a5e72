import assert from "node:assert/strict";
import { planDeployment } from "../../src/local/deployment";
import { chooseParameters, type Settings } from "../../src/local/parameters";
import { Template } from "../../src/sam/template";

const HEAD = `
Parameters:
  Mode: { Type: String, AllowedValues: [create, existing] }
  Rate: { Type: Number, Default: 1.10 }
  Branch: { Type: String, Default: "" }
  Hosts: { Type: CommaDelimitedList, Default: "a, b" }
  SecretId: { Type: String }
Mappings:
  Sizes: { create: { Memory: 512 } }
Conditions:
  Create: !Equals [!Ref Mode, create]
  HasBranch: !Not [!Equals [!Ref Branch, ""]]
  Both: !And [!Condition Create, !Condition HasBranch]
Globals:
  Function:
    Runtime: nodejs24.x
    Timeout: 9
    Environment:
      Variables:
        BRANCH_NAME: !If [HasBranch, !Ref Branch, !Ref AWS::NoValue]
        TOKEN: !Sub "{{resolve:secretsmanager:\${SecretId}:SecretString:JWT_SECRET}}"
Resources:
  Table: { Type: AWS::DynamoDB::Table, Condition: Create }
  Fn:
    Type: AWS::Serverless::Function
    Properties:
`;
const FIRST_PROPERTY_LINE = HEAD.split("\n").length;

function plan(properties = "Handler: a.b", settings: Partial<Settings> = {}) {
  const warnings: string[] = [];
  const template = new Template("template.yaml", HEAD + properties.replace(/^/gm, "      "));
  const { functions, evaluator } = planDeployment(template, { parameters: {}, envFile: {}, ...settings }, "", (line) =>
    warnings.push(line),
  );
  return { fn: functions[0]!, evaluator, warnings };
}
const valueOf = (expression: string, settings?: Partial<Settings>) =>
  plan(`Environment:\n  Variables:\n    X: ${expression}`, settings).fn.variables.X;

describe("reading a template", () => {
  it("keeps the document as written, and gives long forms and lines", () => {
    const text = "Resources:\n  # Why\n  A:\n    Properties:\n      B: &b !GetAtt C.Arn\n      D: *b\n      E: N\n";
    const template = new Template("t.yaml", text);
    const getAtt = { "Fn::GetAtt": "C.Arn" };
    assert.deepEqual(template.resources.get("A")?.properties, { B: getAtt, D: getAtt, E: "N" });
    assert.equal(String(template.document), text);
    assert.deepEqual(template.placeOf(["Resources", "A", "Properties", "D", "Absent"]), { file: "t.yaml", line: 6 });
  });

  it("names the line of a syntax error", () => {
    assert.throws(() => new Template("t.yaml", "A: 1\nB: C: 2\n"), /t\.yaml:2: The template is not valid YAML/);
  });

  it("merges Globals: maps by key, lists in order, and intrinsics whole", () => {
    const globals = { Layers: ["a"], Architectures: ["arm64"], Environment: { Variables: { A: { Ref: "P" }, B: 1 } } };
    const Properties = { Layers: ["b"], Architectures: ["x86_64"], Environment: { Variables: { A: { "Fn::Sub": "x" } } } };
    const text = JSON.stringify({ Globals: { Function: globals }, Resources: { F: { Type: "AWS::Serverless::Function", Properties } } });
    assert.deepEqual(new Template("t.json", text).resources.get("F")?.properties, {
      Layers: ["a", "b"],
      Architectures: ["x86_64"],
      Environment: { Variables: { A: { "Fn::Sub": "x" }, B: 1 } },
    });
  });
});

describe("planning a deployment", () => {
  it("lets any sender stand for an SES identity", () => {
    const template = { Parameters: { Sender: { Type: "String" } }, Resources: {}, Outputs: { A: "arn:aws:ses:*:1:identity/${Sender}" } };
    assert.deepEqual(chooseParameters(new Template("t.json", JSON.stringify(template)), { parameters: {}, envFile: {} }), { Sender: "*" });
  });

  const VALUES = {
    "!Ref Rate": "1.10",
    "!GetAtt Table.Arn": "arn:aws:dynamodb:us-east-1:123456789012:table/local-Table",
    '!Sub ["${AWS::StackName}-${n}-${!kept}-${Table}", { n: !Select [1, !Ref Hosts] }]': "local-b-${kept}-local-Table",
    '!Join ["+", !Split [",", "x,y"]]': "x+y",
    "!FindInMap [Sizes, !Ref Mode, Memory]": "512",
    "!If [Both, both, not both]": "not both",
  };
  for (const [expression, expected] of Object.entries(VALUES))
    it(`evaluates ${expression}`, () => assert.equal(valueOf(expression), expected));

  it("takes a parameter from --parameter, then the env file, then its default", () => {
    const envFile = { BRANCH_NAME: "file" };
    assert.equal(plan(undefined, { envFile, parameters: { Branch: "given" } }).fn.variables.BRANCH_NAME, "given");
    assert.equal(plan(undefined, { envFile }).fn.variables.BRANCH_NAME, "file");
    assert.ok(!("BRANCH_NAME" in plan().fn.variables));
  });

  it("takes a secret from the env file by its key, or leaves it unset and says so", () => {
    assert.deepEqual(plan(undefined, { envFile: { JWT_SECRET: "$& s", OTHER: "1" } }).fn.variables, { TOKEN: "$& s" });
    assert.deepEqual(plan().fn.variables, {});
    assert.match(plan().warnings.join(), /TOKEN is left unset.*JWT_SECRET/);
  });

  it("leaves out resources whose condition is false", () => {
    const parameters = { Mode: "existing" };
    assert.deepEqual(plan(undefined, { parameters }).evaluator.resourcesOfType("AWS::DynamoDB::Table"), []);
    assert.throws(() => valueOf("!Ref Table", { parameters }), /its condition Create is false/);
  });

  it("explains a bad parameter", () => {
    assert.throws(() => plan(undefined, { parameters: { Typo: "1" } }), /no parameter named Typo/);
    assert.throws(() => plan(undefined, { parameters: { Mode: "other" } }), /Mode must be one of create, existing/);
    assert.throws(() => plan(undefined, { parameters: { Rate: "fast" } }), /Rate must be a number/);
    const template = new Template("t.yaml", "Parameters:\n  Needed: { Type: String }\n");
    assert.throws(
      () => planDeployment(template, { parameters: {}, envFile: {} }, "", assert.fail),
      /t\.yaml:2: .*\n.*--parameter Needed=VALUE/,
    );
  });

  it("refuses what a deploy would refuse", () => {
    const events = (...paths: string[]) =>
      `Events:\n${paths.map((path, index) => `  E${index}: { Type: HttpApi, Properties: { Method: get, Path: "${path}" } }`).join("\n")}`;
    assert.throws(() => valueOf("!Ref Absent"), new RegExp(`template.yaml:${FIRST_PROPERTY_LINE + 2}: .* named Absent`));
    assert.throws(() => valueOf("x".repeat(4100)), /4 KB/);
    assert.throws(() => plan("Environment: { Variables: { AWS_REGION: x } }"), /AWS_REGION, which Lambda reserves/);
    assert.throws(() => plan(events("/a/")), /cannot have the route GET \/a\//);
    assert.throws(() => plan(events("/a/{x}", "/a/{y}")), /both have the route/);
    assert.deepEqual(plan(events("/", "/{x+}", "/a/{x}/b.json")).fn.routeKeys, ["GET /", "GET /{x+}", "GET /a/{x}/b.json"]);
  });

  it("warns of a policy that it cannot read, which then grants nothing", () => {
    const { fn, warnings } = plan("Policies: [AmazonS3FullAccess, AWSLambdaVPCAccessExecutionRole]", { envFile: { JWT_SECRET: "s" } });
    assert.deepEqual(fn.statements, []);
    assert.deepEqual(warnings, ["AmazonS3FullAccess grants nothing here, as its statements are not in the template."]);
  });
});
