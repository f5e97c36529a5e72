import assert from "node:assert/strict";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Moto } from "../../src/local/aws/moto";
import { Supervisor } from "../../src/local/processes";
import { failedIds } from "../../src/local/queues";
import { Tools } from "../../src/local/tools";
import { appOf } from "../support/apps";
import { eventually } from "../support/eventually";
import { migrated, serving } from "../support/migrated";
import { startTestStack } from "../support/stack";

describe("queue consumers", function () {
  this.timeout(600_000);

  it("fails the whole batch for an error or an unknown id, and ignores failures that were not asked for", () => {
    const failed = (result: unknown, { isError = false, reportsItemFailures = true } = {}) =>
      failedIds({ failed: isError, payload: Buffer.from(JSON.stringify(result)) }, ["a", "b"], {
        arn: "",
        batchSize: 10,
        reportsItemFailures,
      });
    const naming = (itemIdentifier: string) => ({ batchItemFailures: [{ itemIdentifier }] });
    assert.deepEqual(failed(null), []);
    assert.deepEqual(failed(naming("b")), ["b"]);
    assert.deepEqual(failed(naming("c")), ["a", "b"]);
    assert.deepEqual(failed({}, { isError: true }), ["a", "b"]);
    assert.deepEqual(failed(naming("b"), { reportsItemFailures: false }), []);
  });

  it("retries only the failed message, and then dead-letters it", async () => {
    const dir = mkdtempSync(join(tmpdir(), "samshift-queue-"));
    cpSync(join(__dirname, "fixtures/queue"), dir, { recursive: true });
    const supervisor = new Supervisor();
    try {
      const moto = await Moto.start(await new Tools(supervisor, () => undefined).moto(), supervisor);
      const stack = await startTestStack(dir, { moto, signal: supervisor.signal });
      const sqs = (action: string, queue: string, input = {}) =>
        moto.json<{ Messages?: { Body: string }[] }>("sqs", `AmazonSQS.${action}`, {
          QueueUrl: `${moto.url}/123456789012/local-${queue}`,
          ...input,
        });
      await sqs("SendMessageBatch", "Work", { Entries: ["good", "bad"].map((word) => ({ Id: word, MessageBody: word })) });
      const dead = await eventually("a dead letter", async () => (await sqs("ReceiveMessage", "Dead")).Messages?.[0]);
      await stack.close();
      assert.equal(dead.Body, "bad");
      assert.deepEqual(stack.logs.flatMap((line) => /got (.*)/.exec(line)?.[1] ?? []).sort(), ["bad 1", "bad 2", "good 1"]);
    } finally {
      await supervisor.close();
      rmSync(dir, { recursive: true, force: true });
    }
  });
});

describe("queues and topics that the app expects to find", function () {
  this.timeout(600_000);

  it("are there, whether a URL, an ARN or a name leads to them", async () => {
    const app = appOf({
      "requirements.txt": "flask\nboto3\n",
      ".env.example": `
        AUDIT_QUEUE_URL=http://localhost:4566/000000000000/audit.fifo
        MAILER_URL=https://sqs.eu-west-1.amazonaws.com/111122223333/mailer
        ALERTS=arn:aws:sns:eu-west-1:111122223333:alerts`,
      "app.py": `
        import os, boto3, flask
        app, sqs = flask.Flask(__name__), boto3.client("sqs")
        @app.post("/")
        def send():
            sqs.send_message(QueueUrl=os.environ["AUDIT_QUEUE_URL"], MessageBody="a", MessageGroupId="a")
            sqs.send_message(QueueUrl=os.environ["MAILER_URL"], MessageBody="a")
            sqs.send_message(QueueUrl=sqs.get_queue_url(QueueName="jobs")["QueueUrl"], MessageBody="a")
            boto3.client("sns").publish(TopicArn=os.environ["ALERTS"], Message="a")
            return "sent"`,
    });
    const { out } = await migrated(app);
    await serving(out, { envFile: join(app, ".env.example") }, async ({ url }) =>
      assert.equal(await (await fetch(url, { method: "POST" })).text(), "sent"),
    );
  });
});
