import assert from "node:assert/strict";
import { appOf, compiled, expressApp, grantsOf } from "../support/apps";

async function expressGrants(code) {
  const sdk = Object.fromEntries(
    ["s3", "sqs", "sns", "ses", "secrets-manager", "dynamodb"].map((name) => [`@aws-sdk/client-${name}`, "3"]),
  );
  const result = await compiled(
    expressApp({ "server.js": `const app = require("express")();\n${code}\napp.listen(1);` }, { ...sdk, "aws-sdk": "2" }),
  );
  return { ...result, grants: (key) => grantsOf(result.functionFor(key)) };
}

describe("AWS calls", () => {
  it("grants on * only the actions that IAM cannot limit to a resource", async () => {
    const app = `import boto3, flask
app = flask.Flask(__name__)
@app.get("/")
def index():
    boto3.client("rekognition").detect_labels(Image={})
    boto3.client("sqs").list_queues()
    boto3.client("sqs").purge_queue(QueueUrl=flask.request.args["url"])`;
    const { functionFor, blockers } = await compiled(appOf({ "requirements.txt": "flask\nboto3", "app.py": app }));
    assert.deepEqual(grantsOf(functionFor("GET /")), ["rekognition:DetectLabels *", "sqs:ListQueues *"]);
    assert.deepEqual(blockers, ["unknown-permission app.py:7"]);
  });

  it("grants S3, SQS, SNS, SES and Secrets Manager calls in SDK v3", async () => {
    const { grants, text } = await expressGrants(`
      const send = (service, command, input) => { const sdk = require("@aws-sdk/client-" + service); return new sdk.Client().send(new sdk[command](input)); };
      app.post("/", async (req, res) => {
        await send("s3", "HeadObjectCommand", { Bucket: process.env.BUCKET });
        await send("sqs", "SendMessageBatchCommand", { QueueUrl: process.env.QUEUE_URL });
        await send("sns", "PublishCommand", { TopicArn: process.env.TOPIC_ARN });
        await send("ses", "SendRawEmailCommand", {});
        await send("secrets-manager", "GetSecretValueCommand", { SecretId: "shop/stripe" });
      });`);
    assert.deepEqual(grants("POST /"), [
      "s3:GetObject ${BUCKET}",
      "s3:ListBucket ${BUCKET}",
      "sqs:SendMessage ${QUEUE_URL}",
      "ses:SendRawEmail ${SES_IDENTITY}",
      "sns:Publish ${TOPIC_ARN}",
      "secretsmanager:GetSecretValue shop/stripe",
    ]);
    assert.match(text("template.yaml"), /Action: \[s3:GetObject\]\n\s+Resource: !Sub arn:\$\{AWS::Partition\}:s3:::\$\{BucketName\}\/\*/);
  });

  it("grants SDK v2 calls, and takes fixed keys out of its options", async () => {
    const { grants, text } = await expressGrants(`
      const AWS = require("aws-sdk");
      AWS.config.update({ accessKeyId: process.env.AWS_ACCESS_KEY_ID, endpoint: "http://localhost:8000" });
      app.get("/", (req, res) => new AWS.S3().upload({ Bucket: "photos" }, () => res.end()));`);
    assert.deepEqual(grants("GET /"), ["s3:AbortMultipartUpload photos", "s3:PutObject photos"]);
    assert.match(text("shared/server.js"), /AWS\.config\.update\(lambda\.awsOptions\(\{ accessKeyId/);
  });

  it("grants what a branch needs when another route can switch it on, and what a lazy value needs to every user", async () => {
    const { grants } = await expressGrants(`
      const db = new (require("@aws-sdk/client-dynamodb").DynamoDB)();
      const flags = { audit: false }; let cachedConfig;
      const config = async () => (cachedConfig ??= await db.getItem({ TableName: "config" }));
      app.get("/a", async (req, res) => { await config(); if (flags.audit) await db.putItem({ TableName: "audit" }); });
      app.get("/b", async (req, res) => { await config(); flags.audit = true; });`);
    assert.deepEqual(grants("GET /a"), ["dynamodb:PutItem audit", "dynamodb:GetItem config"]);
    assert.deepEqual(grants("GET /b"), ["dynamodb:GetItem config"]);
  });

  it("keeps data permissions off the catch-all when middleware needs them", async () => {
    const { blueprint } = await expressGrants(`
      const db = new (require("@aws-sdk/client-dynamodb").DynamoDB)();
      app.use(async (req, res, next) => { await db.getItem({ TableName: "keys" }); next(); });
      app.get("/", (req, res) => res.end());`);
    const byType = Object.fromEntries(blueprint.lambda_functions.map((item) => [item.trigger.type, grantsOf(item)]));
    assert.deepEqual(byType, { "catch-all": [], http: ["dynamodb:GetItem keys"], unmatched: ["dynamodb:GetItem keys"] });
  });

  it("grants boto3's clients, resources, paginators and each method of one view apart", async () => {
    const { functionFor } = await compiled(
      appOf({
        "requirements.txt": "flask\nboto3\n",
        "app.py": `
          import os, boto3, flask
          app = flask.Flask(__name__)
          session = boto3.Session()
          @app.route("/", methods=["GET", "POST"])
          def index():
              if flask.request.method == "POST":
                  with session.resource("dynamodb").Table("notes").batch_writer() as batch:
                      batch.put_item(Item={})
                  boto3.client("s3").upload_fileobj(None, os.environ["BUCKET"], "key")
              else:
                  list(boto3.client("dynamodb").get_paginator("query").paginate(TableName="notes", IndexName="by-day"))`,
      }),
    );
    assert.deepEqual(grantsOf(functionFor("GET /")), ["dynamodb:Query notes/index/by-day"]);
    assert.deepEqual(grantsOf(functionFor("POST /")), [
      "s3:AbortMultipartUpload ${BUCKET}",
      "s3:PutObject ${BUCKET}",
      "dynamodb:BatchWriteItem notes",
    ]);
  });

  it("reads a schema from a JSON file, and says so when there is none", async () => {
    const schema = {
      KeySchema: [{ AttributeName: "id", KeyType: "HASH" }],
      AttributeDefinitions: [{ AttributeName: "id", AttributeType: "N" }],
    };
    const { blueprint } = await compiled(
      expressApp({
        "infra/tables.json": JSON.stringify([{ TableName: "a", ...schema }]),
        "server.js": `const db = new (require("@aws-sdk/client-dynamodb").DynamoDB)();
          require("express")().get("/", async () => [await db.scan({ TableName: "a" }), await db.scan({ TableName: "b" })]).listen(1);`,
      }),
    );
    assert.deepEqual(JSON.parse(JSON.stringify(blueprint.dynamodb_tables.map((table) => table.schema))), [schema, null]);
    assert.match(blueprint.blockers.at(-1)!.what, /The schema of b could not be read/);
  });
});
