import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Finding } from "../../src/validator";
import { CHECKS } from "../../src/validator/checks";
import { Folder } from "./projects";

const ROOT = join(__dirname, "../..");
const TEMPLATE = `Transform: AWS::Serverless-2016-10-31
Resources:
  Fn:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: provided.al2023
      Handler: bootstrap
      CodeUri: s3://bucket/key
      Environment:
        Variables:
          AWS_REGION: eu-west-1
          DB_PASSWORD: hunter2hunter2 # samshift-ignore secrets: a test
  Topic:
    Type: AWS::SNS::Topic
    Properties:
      Colour: red
`;

/** With only the project's own bin/ on the path, so that whether cfn-lint is installed does not matter. */
function check(project: Folder, ...flags: string[]): { status: number | null; stdout: string; stderr: string } {
  const env = { ...process.env, PATH: project.path("bin") };
  return spawnSync(process.execPath, [join(ROOT, "dist/cli.js"), "check", project.dir, ...flags], { encoding: "utf8", env });
}

const findingsIn = (stdout: string): Finding[] => JSON.parse(stdout).findings;

describe("samshift check", function () {
  this.timeout(60_000);

  it("prints findings, fixes them, and tells by its exit status", () => {
    const project = new Folder({ "template.yaml": TEMPLATE });
    const first = check(project);
    assert.equal(first.status, 1);
    assert.match(
      first.stdout,
      /^template\.yaml:11:11: error \(reserved-variables\): .*\n {2}Fix: Remove AWS_REGION\n.*checks\.md#reserved-variables/,
    );
    assert.equal(check(project, "--fix").status, 0);
    assert.equal(project.read("template.yaml"), TEMPLATE.replace(/.*AWS_REGION.*\n/, ""));
  });

  it("explains a folder that is no SAM project", () => {
    const { status, stderr } = check(new Folder());
    assert.equal(status, 2);
    assert.match(stderr, /has no template\.yaml/);
  });

  it("prints SARIF", () => {
    const { version, runs } = JSON.parse(check(new Folder({ "template.yaml": TEMPLATE }), "--sarif").stdout);
    const [{ ruleId, level, locations, fixes }] = runs[0].results;
    assert.deepEqual([version, ruleId, level, fixes.length], ["2.1.0", "reserved-variables", "error", 1]);
    assert.deepEqual(locations[0].physicalLocation.region, { startLine: 11, startColumn: 11, endLine: 11, endColumn: 21 });
  });

  it("doubles braces in a SARIF message, where they would mark a placeholder", () => {
    const project = new Folder({ "template.yaml": TEMPLATE.replace("s3://bucket/key", "src/{0}") });
    assert.match(check(project, "--sarif").stdout, /"text": ?"[^"]*src\/\{\{0\}\}/);
  });

  it("lints against the schemas with no Python", () => {
    const findings = findingsIn(check(new Folder({ "template.yaml": TEMPLATE }), "--lint", "--json").stdout);
    assert.ok(findings.some((each) => each.check === "schema" && each.message.includes("Colour") && each.range.start.line === 15));
  });

  it("merges what cfn-lint reports, by level, without secrets or what we found too", function () {
    if (process.platform === "win32") this.skip();
    const place = { Start: { LineNumber: 16, ColumnNumber: 7 }, End: { LineNumber: 16, ColumnNumber: 13 }, Path: ["Resources"] };
    const ours = { Start: { LineNumber: 11, ColumnNumber: 11 }, End: { LineNumber: 11, ColumnNumber: 21 }, Path: ["Resources"] };
    const report = [
      { Rule: { Id: "E3663" }, Level: "Error", Message: "A reserved variable", Location: ours },
      { Rule: { Id: "E3002" }, Level: "Error", Message: "No Colour", Location: place },
      { Rule: { Id: "W2501" }, Level: "Warning", Message: "hunter2hunter2 is weak", Location: place },
    ];
    const project = new Folder({ "template.yaml": TEMPLATE, "bin/cfn-lint": `#!/bin/sh\necho '${JSON.stringify(report)}'\nexit 6\n` });
    chmodSync(project.path("bin/cfn-lint"), 0o755);
    const findings = findingsIn(check(project, "--lint", "--json").stdout).filter((each) => each.check === "cfn-lint");
    assert.deepEqual(
      findings.map(({ severity, message, range }) => [severity, message, TEMPLATE.slice(range.start.offset, range.end.offset)]),
      [
        ["error", "E3002: No Colour", "Colour"],
        ["warning", "W2501: *** is weak", "Colour"],
      ],
    );
  });

  it("has an entry in the manual for every check", () => {
    const manual = readFileSync(join(ROOT, "docs/checks.md"), "utf8");
    assert.deepEqual(
      [...CHECKS.map(({ id }) => id), "schema", "cfn-lint"].filter((id) => !manual.includes(`### ${id}\n`)),
      [],
    );
  });
});
