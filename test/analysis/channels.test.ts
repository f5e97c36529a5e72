import assert from "node:assert/strict";
import { appOf, compiled, expressApp, grantsOf } from "../support/apps";
import { withView } from "../support/python-apps";

const migrated = (body: string, files = {}) =>
  compiled(
    appOf({
      "requirements.txt": "flask\nboto3",
      "app.py": `import os, boto3, flask\nfrom concurrent.futures import ThreadPoolExecutor\napp = flask.Flask(__name__)\nsqs, sns = boto3.client("sqs"), boto3.client("sns")\n@app.get("/")\ndef index():\n    ${body}`,
      ...files,
    }),
  );

describe("the app's own queues, topics and buckets", () => {
  it("are known by the name that their address is asked with", async () => {
    const { text, blockers } = await migrated(`sqs.send_message(QueueUrl=sqs.get_queue_url(QueueName="jobs")["QueueUrl"])
    boto3.resource("sns").create_topic(Name="news").publish(Message="")`);
    assert.deepEqual(blockers, []);
    assert.match(text("template.yaml"), /\[sqs:GetQueueUrl, sqs:SendMessage\]\s+Resource: .*:sqs:.*:jobs\n/);
    assert.match(text("template.yaml"), /\[sns:CreateTopic, sns:Publish\]\s+Resource: .*:sns:.*:news\n/);
  });

  it("are created with the tables when a set-up script creates them", async () => {
    const body = `sqs.send_message(QueueUrl=os.environ["JOBS"])\n    sns.publish(TopicArn=os.environ["NEWS"])`;
    const { text } = await migrated(body, { "set-up.sh": "aws sqs create-queue --queue-name jobs" });
    assert.match(text("template.yaml"), /QueueName: !Select \[4, !Split \[\/, !Ref Jobs\]\]/);
    assert.doesNotMatch(text("template.yaml"), /TopicName/);
  });

  describe("that start-up creates", () => {
    const started = (code: string, body: string) => withView(`import os\nsqs = boto3.client("sqs")\n${code}`, body);

    it("are left to the stack, with their attributes", async () => {
      const { grants, text } = await started(
        `url = sqs.create_queue(QueueName="jobs", Attributes={"VisibilityTimeout": "90"})["QueueUrl"]`,
        "sqs.send_message(QueueUrl=url)",
      );
      assert.deepEqual(grants, ["GET /: SendMessage jobs"]);
      assert.match(text("template.yaml"), /QueueName: jobs\n\s+VisibilityTimeout: 90\n/);
      assert.match(text("shared/app.py"), /url = lambda_runtime.from_stack\(sqs\).create_queue/);
    });

    it("have another name in staging", async () => {
      const { text } = await started(
        `url = sqs.create_queue(QueueName=os.getenv("JOBS", "jobs.fifo"))["QueueUrl"]`,
        "sqs.send_message(QueueUrl=url)",
      );
      assert.match(text("samconfig.toml"), /"Jobs=jobs-staging.fifo"/);
    });

    it("are created once when the routes know them by address", async () => {
      const { grants, blueprint } = await started(`sqs.create_queue(QueueName="jobs")`, `sqs.send_message(QueueUrl=os.environ["JOBS"])`);
      assert.deepEqual(grants, ["GET /: SendMessage ${JOBS}"]);
      assert.deepEqual(
        blueprint.created_channels!.map(({ name }) => name),
        ["${JOBS}"],
      );
    });

    it("stay the app's when it asks for more than the template says", async () => {
      const { grants, blueprint } = await started(
        `url = sqs.create_queue(QueueName="jobs", Attributes={"RedrivePolicy": "{}"})["QueueUrl"]`,
        "sqs.send_message(QueueUrl=url)",
      );
      assert.deepEqual(grants, ["GET /: CreateQueue jobs,SendMessage jobs"]);
      assert.equal(blueprint.created_channels, undefined);
    });
  });

  it("are granted for the source of a copy, and for its tags", async () => {
    const { functionFor } = await migrated(
      `boto3.client("s3").copy_object(Bucket="b", CopySource=f"{os.environ['FROM']}/key", Tagging="a=b")`,
    );
    const grants = grantsOf(functionFor("GET /"));
    assert.deepEqual(
      grants.filter((grant) => /FROM|Tagging/.test(grant)),
      ["s3:GetObject ${FROM}", "s3:PutObjectTagging b"],
    );
  });

  it("are granted for the tags of an upload", async () => {
    const upload = `new (require("@aws-sdk/lib-storage").Upload)({ params: { Bucket: "b" }, tags: [] }).done()`;
    const { functionFor } = await compiled(
      expressApp({ "index.js": `require("express")().post("/", async () => await ${upload}).listen(1);` }),
    );
    assert.ok(grantsOf(functionFor("POST /")).includes("s3:PutObjectTagging b"));
  });

  it("are granted for multer-s3 and connect-dynamodb", async () => {
    const { functionFor, blueprint } = await compiled(
      expressApp({
        "index.js": `const session = require("express-session"), Store = require("connect-dynamodb")({ session });
const upload = require("multer")({ storage: require("multer-s3")({ bucket: "pictures" }) });
require("express")().use(session({ store: new Store({ table: "s" }) })).post("/", upload.single("f"), (req, res) => res.end()).listen(1);`,
      }),
    );
    assert.deepEqual(
      grantsOf(functionFor("POST /")).filter((grant) => grant.includes(":Put")),
      ["s3:PutObject pictures", "s3:PutObjectAcl pictures", "dynamodb:PutItem s"],
    );
    assert.equal(blueprint.dynamodb_tables[0]!.schema?.KeySchema[0]!.AttributeName, "id");
  });

  it("are granted for the objects of a listing, and for work that a `with` block waits for", async () => {
    const { functionFor, report } = await migrated(`objects = boto3.resource("s3").Bucket("a").objects.filter(Prefix="")
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: objects.delete())
        return list(pool.map(lambda item: item.Object().content_length, objects))`);
    assert.deepEqual(grantsOf(functionFor("GET /")), ["s3:DeleteObject a", "s3:GetObject a", "s3:ListBucket a"]);
    assert.deepEqual(report.entry_point_dependencies["GET /"]!.detached, []);
  });

  it("are granted for a picture that another service reads, and for ending a subscription", async () => {
    const { functionFor, blockers } = await migrated(`boto3.client("rekognition").detect_labels(Image={"S3Object": {"Bucket": "pictures"}})
    sns.unsubscribe(SubscriptionArn=sns.subscribe(TopicArn=os.environ["NEWS"])["SubscriptionArn"])
    boto3.client("ssm").get_parameters(Names=["/a", "/b"])`);
    assert.deepEqual(blockers, []);
    for (const grant of ["s3:GetObject pictures", "sns:Unsubscribe ${NEWS}", "ssm:GetParameters /b"])
      assert.ok(grantsOf(functionFor("GET /")).includes(grant), grant);
  });
});
