import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { applyEdits, type Finding, fixAll, validate } from "../../src/validator";
import { Folder } from "./projects";

const HEAD = "Transform: AWS::Serverless-2016-10-31\nResources:\n  Items:\n    Type: AWS::Serverless::SimpleTable\n";
const GET = "table.get_item(Key={})";
const allow = (actions: string): string =>
  `      Policies:\n        - Statement:\n            - Effect: Allow\n              Action: [${actions}]\n              Resource: !GetAtt Items.Arn\n`;

function template(runtime: string, more = ""): string {
  return `${HEAD}  Fn:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: ${runtime}
      CodeUri: src
      Handler: app.handler
      Environment:
        Variables:
          TABLE: !Ref Items # the only table
${more}`;
}

function python(body: string, more = "", files: Record<string, string> = {}): Folder {
  const code = `import os\nimport boto3\n\ntable = boto3.resource("dynamodb").Table(os.environ["TABLE"])\n\n\ndef handler(event, context):\n    ${body}\n`;
  return new Folder({ "template.yaml": template("python3.14", more), "src/app.py": code, ...files });
}

const node = (files: Record<string, string>, more = ""): Folder => new Folder({ "template.yaml": template("nodejs24.x", more), ...files });
const summary = (findings: Finding[]): string[] => findings.map(({ severity, check, fix }) => `${severity} ${check}${fix ? " +fix" : ""}`);

async function expectFindings(project: Folder, ...expected: string[]): Promise<void> {
  const findings = await validate(project.dir);
  // Every runtime is deprecated one day.
  assert.deepEqual(
    summary(findings.filter(({ check }) => check !== "runtimes")),
    expected,
    findings.map(({ message }) => message).join("\n"),
  );
}

describe("the checks, on projects without a blueprint", () => {
  it("accept a correct project", () => expectFindings(python(GET, allow("dynamodb:GetItem"))));
  it("find a call that the role does not allow", () => expectFindings(python(GET), "error policy +fix"));
  it("need an index's own ARN", () =>
    expectFindings(python(`table.query(IndexName="a")\n    table.query()`, allow("dynamodb:Query")), "error policy +fix"));
  it("read policy templates", () =>
    expectFindings(
      python("table.delete_item(Key={})\n    table.scan()", "      Policies:\n        - DynamoDBReadPolicy: { TableName: !Ref Items }\n"),
      "error policy +fix",
      "warning policy",
    ));
  it("refuse a parameter with the name of a resource", () =>
    expectFindings(python("return 1", "Parameters:\n  Items: { Type: String }\n"), "error references"));
  it("do not guess what a managed policy allows", () => expectFindings(python(GET, "      Policies: AmazonDynamoDBFullAccess\n")));
  it("do not guess what a connector allows", () =>
    expectFindings(python(GET, "    Connectors:\n      Read:\n        Properties: { Destination: { Id: Items }, Permissions: [Read] }\n")));
  it("leave a client with other credentials alone", () =>
    expectFindings(python('boto3.client("s3", aws_session_token=event["t"]).put_object(Bucket="b")')));
  it("let a variable with a default or a test go undeclared", () =>
    expectFindings(python('os.getenv("A1", "x")\n    if "B1" in os.environ:\n        return os.environ["B1"]')));
  it("report a variable whose absence throws", () => expectFindings(python('return os.environ["OTHER"]'), "error variables"));
  it("treat a copied boto3 as the package", () =>
    expectFindings(python(GET, "", { "src/boto3/__init__.py": "def resource(name): pass\n" }), "error policy +fix"));
  it("report a syntax error in code at its line", async () => {
    const [finding] = await validate(python("return (").dir);
    assert.deepEqual([finding?.check, finding?.file, finding?.severity], ["syntax", "src/app.py", "error"]);
  });

  describe("narrowing", () => {
    const wide = allow("dynamodb:GetItem, dynamodb:DeleteItem");
    it("is offered when every call is known", () => expectFindings(python(GET, wide), "warning policy +fix"));
    it("is not offered beside a call by computed name", () =>
      expectFindings(python(`${GET}\n    getattr(table, event["op"])()`, wide), "warning policy"));
    it("is not offered beside a call on an unknown object", () =>
      expectFindings(python(`${GET}\n    event["t"].delete_item(event["key"])`, wide), "warning policy"));
    it("is not suggested when a call on an unknown object has the action's shape", () =>
      expectFindings(python(`${GET}\n    event["t"].delete_item(Key={})`, wide)));
    it("is not offered beside an unknown package", () =>
      expectFindings(python(`${GET}\n    import acme`, wide, { "src/requirements.txt": "acme\n" }), "warning policy"));
    it("is not suggested when a package may use AWS", () =>
      expectFindings(python(`${GET}\n    import pynamodb`, wide, { "src/requirements.txt": "pynamodb\n" })));
  });

  describe("layers", () => {
    const layer = (metadata: string): string =>
      `      Layers: [!Ref Shared]\n  Shared:\n    Type: AWS::Serverless::LayerVersion\n    Properties:\n      ContentUri: layer\n${metadata}`;
    const built = "    Metadata:\n      BuildMethod: python3.14\n";
    const using = (more: string, path: string): Folder =>
      python("pass", more, { "src/app.py": "import util\n\ndef handler(event, context):\n    pass\n", [path]: "" });
    it("resolve under python/ when not built", () => expectFindings(using(layer(""), "layer/python/util.py")));
    it("resolve at the top when built", () => expectFindings(using(layer(built), "layer/util.py")));
    it("are hidden by a PYTHONPATH that lacks their folder", async () => {
      const project = using(`          PYTHONPATH: /opt/python/src\n${layer(built)}`, "layer/util.py");
      await expectFindings(project, "warning layers +fix");
      await project.fix();
      assert.match(project.read("template.yaml"), /PYTHONPATH: "?\/opt\/python\/src:\/opt\/python\b/);
      await expectFindings(project);
    });
    it("fail without python/", () => expectFindings(using(layer(""), "layer/util.py"), "error layers +fix"));
    it("fail with python/ twice", () => expectFindings(using(layer(built), "layer/python/util.py"), "error layers +fix"));
    it("may hold anything when given by ARN", () =>
      expectFindings(using("      Layers: [arn:aws:lambda:eu-west-1:1:layer:x:1]\n", "other.py")));
  });

  describe("Node", () => {
    const handler = "exports.handler = async () => {};\n";
    it("has version 3 of the SDK", () => expectFindings(node({ "src/app.js": `require("@aws-sdk/client-s3");\n${handler}` })));
    it("lacks version 2", () => expectFindings(node({ "src/app.js": `require("aws-sdk");\n${handler}` }), "error dependencies"));
    it("cannot require an ES module", () =>
      expectFindings(node({ "src/app.js": `require("./b.mjs");\n${handler}`, "src/b.mjs": "export {};" }), "error module-format"));
    it("cannot leave its folder", () =>
      expectFindings(node({ "src/app.js": `require("../b");\n${handler}`, "b.js": "" }), "error dependencies"));
    it("refuses a callback handler", () =>
      expectFindings(node({ "src/app.js": "exports.handler = (a, b, done) => done();" }), "error handler"));
    it("does not install development dependencies", () =>
      expectFindings(
        node({
          "src/app.js": `require("zod");\n${handler}`,
          "src/package.json": '{ "name": "a", "devDependencies": { "zod": "^3.0.0" } }',
        }),
        "error dependencies +fix",
      ));
    it("ignores imports of types", () =>
      expectFindings(
        node(
          { "src/app.ts": 'import { Handler } from "aws-lambda";\nexport const handler: Handler = async () => {};\n' },
          "    Metadata:\n      BuildMethod: esbuild\n",
        ),
      ));
  });

  it("let a rule send to its queue", async () => {
    const rule =
      "  Jobs:\n    Type: AWS::SQS::Queue\n  Rule:\n    Type: AWS::Events::Rule\n    Properties:\n      ScheduleExpression: rate(1 hours)\n";
    const project = python("pass", `${rule}      Targets: [{ Id: a, Arn: !GetAtt Jobs.Arn }]\n`);
    await expectFindings(project, "error event-rules +fix", "error event-rules +fix");
    await project.fix();
    await expectFindings(project);
  });

  it("want a partial batch to be reported", () => {
    const event =
      "      Events:\n        Jobs:\n          Type: SQS\n          Properties:\n            Queue: arn:aws:sqs:eu-west-1:1:jobs\n";
    return expectFindings(python('return {"batchItemFailures": []}', event), "warning queues +fix");
  });

  it("follow nested stacks", async () => {
    const root = "Resources:\n  Child:\n    Type: AWS::Serverless::Application\n    Properties:\n      Location: child/template.yaml\n";
    const [finding] = await validate(new Folder({ "template.yaml": root, "child/template.yaml": template("python3.14") }).dir);
    assert.match(finding!.message, /^child\/src does not exist/);
  });

  it("read YAML as leniently as SAM does", () =>
    expectFindings(python("pass", '      Tags: {\n      "a": "b"\n      }\n      Timeout: 3\n      Timeout: 4\n'), "warning syntax"));

  it("report a broken template or blueprint as a finding", async () => {
    await expectFindings(new Folder({ "template.yaml": "Resources:\n  A: [\n" }), "error syntax");
    await expectFindings(python("pass", "", { "blueprint.json": '{ "lambda_functions": [null] }' }), "error syntax");
  });

  it("never quote a secret", async () => {
    const findings = await validate(python("pass", "          DB_URL: postgres://app:hunter2hunter2@db/app\n").dir);
    assert.deepEqual(summary(findings), ["error secrets"]);
    assert.doesNotMatch(JSON.stringify(findings), /hunter2/);
  });
});

describe("a finding", () => {
  const variants = { plain: (text: string) => text, "CRLF and a BOM": (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}` };
  for (const [name, encode] of Object.entries(variants)) {
    it(`has an exact range and a minimal fix: ${name}`, async () => {
      const project = python(GET, "          AWS_REGION: eu-west-1\n      # More to come.\n");
      for (const file of ["template.yaml", "src/app.py"]) project.write(file, encode(project.read(file)));
      const [call, reserved] = await validate(project.dir);
      assert.equal(project.read("src/app.py").slice(call!.range.start.offset, call!.range.end.offset), GET);
      assert.deepEqual([call!.range.start.line, call!.range.start.character], [7, 4]);
      assert.equal(project.read("template.yaml").slice(reserved!.range.start.offset, reserved!.range.end.offset), "AWS_REGION");

      await project.fix();
      const policy = allow("dynamodb:GetItem").replace(
        "!GetAtt Items.Arn",
        "!Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Items}",
      );
      assert.equal(project.read("template.yaml"), encode(template("python3.14", `${policy}      # More to come.\n`)));
    });
  }

  it("is fixed in a JSON template as JSON", async () => {
    const properties = { Runtime: "python3.14", CodeUri: "src", Handler: "app.handler", Environment: { Variables: { AWS_REGION: "x" } } };
    const text = JSON.stringify({ Resources: { Fn: { Type: "AWS::Serverless::Function", Properties: properties } } }, null, 2);
    const code = 'import boto3\n\ndef handler(event, context):\n    boto3.client("s3").put_object(Bucket="files")\n';
    const project = new Folder({ "template.json": text, "src/app.py": code });
    assert.deepEqual((await project.fix()).remaining, []);
    const { Environment, Policies } = JSON.parse(project.read("template.json")).Resources.Fn.Properties;
    assert.equal(Environment, undefined);
    assert.deepEqual(Policies[0].Statement[0].Resource, { "Fn::Sub": "arn:${AWS::Partition}:s3:::files/*" });
  });

  it("keeps its id when lines move, and follows unsaved text", async () => {
    const project = python(GET);
    const [before] = await validate(project.dir);
    const [after] = await validate(project.dir, { unsaved: new Map([["src/app.py", `# A note.\n${project.read("src/app.py")}`]]) });
    assert.deepEqual([after!.id, after!.range.start.line], [before!.id, before!.range.start.line + 1]);
    const fixed = applyEdits(project.read("template.yaml"), before!.fix!.edits);
    assert.deepEqual(await validate(project.dir, { unsaved: new Map([["template.yaml", fixed]]) }), []);
  });

  it("is silenced on its line or above it, only with a reason", async () => {
    await expectFindings(python(`${GET}  # samshift-ignore policy: granted by the table's own policy`));
    await expectFindings(python(`# samshift-ignore policy: granted elsewhere\n    ${GET}`));
    await expectFindings(python(`${GET}  # samshift-ignore variables: another check`), "error policy +fix");
    assert.match((await validate(python(`${GET}  # samshift-ignore policy`).dir))[0]!.message, /needs a reason/);
  });

  it("is left alone by fixAll when it has no fix, and nothing is written", async () => {
    const project = python(`${GET}\n    return os.environ["OTHER"]`);
    const { fixed, remaining, changed } = await fixAll(project.dir);
    assert.deepEqual(
      [summary(fixed), summary(remaining), [...changed.keys()]],
      [["error policy +fix"], ["error variables"], ["template.yaml"]],
    );
    assert.equal(project.read("template.yaml"), template("python3.14"));
  });

  it("has no fix in a file that is not UTF-8", async () => {
    const project = python(GET);
    writeFileSync(project.path("template.yaml"), `# caf\xe9\n${project.read("template.yaml")}`, "latin1");
    await expectFindings(project, "error policy");
  });

  it("is not made after the signal aborts", () =>
    assert.rejects(validate(python(GET).dir, { signal: AbortSignal.abort() }), { name: "AbortError" }));
});
