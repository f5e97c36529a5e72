import assert from "node:assert/strict";
import { appOf, compiled, expressApp } from "../support/apps";

const flask = (code) =>
  compiled(
    appOf({ "requirements.txt": "flask\nboto3\npynamodb\n", "app.py": `import boto3, flask, os\napp = flask.Flask(__name__)\n${code}` }),
  );
const regionsIn = ({ text }) => text("samconfig.toml").match(/(?<=^region = ").*(?=")/gm);
const allCode = ({ files }) => [...files].flatMap(([path, text]) => (/lambda.runtime/.test(path) ? [] : [text])).join("\n");

describe("an app that names its Region", () => {
  it("is deployed there, follows the stack, and keeps a client that is meant for another", async () => {
    const project = await flask(`table = boto3.resource("dynamodb", "eu-west-1").Table("notes")
s3 = boto3.client("s3", region_name="eu-west-1")
mail = boto3.client("ses", region_name="us-west-2", aws_access_key_id=os.getenv("KEY"))
vision = boto3.client("rekognition", region_name="us-west-2")
@app.get("/")
def index():
    return table.scan(), s3.get_object(Bucket="b"), mail.send_email(), vision.detect_labels()`);
    assert.deepEqual(regionsIn(project), ["eu-west-1", "eu-west-1"]);
    for (const call of [
      `boto3.resource("dynamodb", **lambda_runtime.aws_options(region_name="eu-west-1"))`,
      `boto3.client("s3", **lambda_runtime.aws_options(region_name="eu-west-1"))`,
      `aws_access_key_id=os.getenv("KEY"), keep_region=True))`,
      `boto3.client("rekognition", region_name="us-west-2")`,
    ])
      assert.ok(allCode(project).includes(call), call);
    assert.match(project.text("template.yaml"), /:ses:\*:/);
  });

  it("may name it in the SDK's configuration, through a variable of its own", async () => {
    const server = `const AWS = require("aws-sdk");
AWS.config.update({ region: process.env.DB_REGION || "ap-south-1" });
require("express")().get("/", (req, res) => new AWS.DynamoDB().scan({ TableName: "t" }, res.json)).listen(1);`;
    const project = await compiled(expressApp({ "server.js": server }, { "aws-sdk": "2" }));
    assert.deepEqual(regionsIn(project), ["ap-south-1", "ap-south-1"]);
    assert.match(allCode(project), /AWS\.config\.update\(lambda\.awsOptions\(\{ region: [^}]*\}\)\)/);
  });

  it("may assign it to the SDK's configuration", async () => {
    const server = `const AWS = require("aws-sdk");
AWS.config.region = "ap-south-1";
require("express")().get("/", (req, res) => new AWS.DynamoDB().scan({ TableName: "t" }, res.json)).listen(1);`;
    const project = await compiled(expressApp({ "server.js": server }, { "aws-sdk": "2" }));
    assert.deepEqual(regionsIn(project), ["ap-south-1", "ap-south-1"]);
    assert.ok(allCode(project).includes(`Object.assign(AWS.config, lambda.awsOptions({ region: "ap-south-1" }));`));
  });

  it("may name it in a PynamoDB model, beside a local host", async () => {
    const project = await flask(`from pynamodb.models import Model
from pynamodb.attributes import UnicodeAttribute
class Note(Model):
    class Meta:
        table_name = "notes"
        region = "us-west-1"
        if os.getenv("LOCAL"):
            host = "http://localhost:8000"
    id = UnicodeAttribute(hash_key=True)
@app.get("/")
def index():
    return Note.get("1")`);
    assert.deepEqual(regionsIn(project), ["us-west-1", "us-west-1"]);
    assert.match(allCode(project), /region = None if lambda_runtime\.on_lambda\(\) else "us-west-1"\n.*\n +host = None if /);
  });

  it("is left as it is when it reads Lambda's own variable, or stores nothing", async () => {
    const own = await flask(`db = boto3.client("dynamodb", region_name=os.environ["AWS_REGION"])
app.get("/")(lambda: db.scan(TableName="t"))`);
    const none = await flask(`vision = boto3.Session(region_name="us-west-2").client("rekognition")
app.get("/")(lambda: vision.detect_labels())`);
    for (const project of [own, none]) assert.deepEqual([regionsIn(project), /aws_options/.test(allCode(project))], [null, false]);
  });
});
