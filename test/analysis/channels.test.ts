import assert from "node:assert/strict";
import { appOf, compiled, grantsOf } from "../support/apps";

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

  it("are granted for the objects of a listing, and for work that a `with` block waits for", async () => {
    const { functionFor, report } = await migrated(`objects = boto3.resource("s3").Bucket("a").objects.filter(Prefix="")
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: objects.delete())
        return list(pool.map(lambda item: item.Object().content_length, objects))`);
    assert.deepEqual(grantsOf(functionFor("GET /")), ["s3:DeleteObject a", "s3:GetObject a", "s3:ListBucket a"]);
    assert.deepEqual(report.entry_point_dependencies["GET /"]!.detached, []);
  });
});
