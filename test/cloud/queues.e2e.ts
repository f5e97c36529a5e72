import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Moto } from "../../src/local/aws/moto";
import { jsonReply, type Reply } from "../../src/local/http";
import { Supervisor } from "../../src/local/processes";
import { Tools } from "../../src/local/tools";
import { eventually } from "../support/eventually";
import { startTestStack, type TestStack } from "../support/stack";
import { nodeWorkApp, pythonWorkApp } from "./apps";
import { cleanProject } from "./edited";

for (const [language, app] of Object.entries({ node: nodeWorkApp, python: pythonWorkApp })) {
  describe(`queued work in ${language}`, function () {
    this.timeout(300_000);
    const supervisor = new Supervisor();
    let moto: Moto, stack: TestStack, job: string;

    before(async () => {
      const out = await cleanProject(app(), (blueprint) => {
        job = blueprint.schedules[0].function;
        blueprint.remote_calls = [{ callee: `counters.${language === "node" ? "js" : "py"}:tally`, as: "message" }];
      });
      // A failed message would otherwise come back after six minutes.
      const template = join(out, "template.yaml");
      writeFileSync(template, readFileSync(template, "utf8").replaceAll("VisibilityTimeout: 360", "VisibilityTimeout: 1"));
      moto = await Moto.start(await new Tools(supervisor, () => undefined).moto(), supervisor);
      stack = await startTestStack(out, { moto, signal: supervisor.signal });
    });
    afterEach(function () {
      if (this.currentTest?.state === "failed") console.error(stack.logs.slice(-40).join("\n"));
    });
    after(async () => {
      await stack?.close();
      await supervisor.close();
    });

    const post = async (path: string, body = {}) => {
      const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
      assert.equal((await fetch(stack.url + path, request)).status, 202);
    };
    const logged = (text: string) => stack.logs.filter((line) => line.includes(text));
    const once = (text: string) => eventually(text, async () => logged(text)[0]);
    const item = async (TableName: string, id: string) =>
      (await moto.json<{ Item? }>("dynamodb", "DynamoDB_20120810.GetItem", { TableName, Key: { id: { S: id } } })).Item;
    const hits = async (id: string) => (await item("counters", id))?.hits.N;
    const deadLetter = (name: string) =>
      eventually(`a dead letter of ${name}`, async () => {
        const QueueUrl = `${moto.url}/123456789012/local-${name}WorkQueueDeadLetters`;
        return (await moto.json<{ Messages? }>("sqs", "AmazonSQS.ReceiveMessage", { QueueUrl })).Messages?.[0].Body as string;
      });

    /** Answers the next calls of an action in moto's place. Gives the number of calls that were made. */
    async function failing(action: string, replies: ((send: () => Promise<unknown>) => Promise<Reply>)[], run: () => Promise<void>) {
      const forward = moto.forward.bind(moto);
      let calls = 0;
      moto.forward = (request) => {
        const reply = String(request.headers?.["x-amz-target"]).endsWith(action) && replies[calls++];
        return reply ? (reply(() => forward(request)) as ReturnType<typeof forward>) : forward(request);
      };
      await run().finally(() => (moto.forward = forward));
      return calls;
    }

    it("sends an event again, before it answers, when EventBridge takes the call and not the entry", async () => {
      const refuse = async () => jsonReply(200, { FailedEntryCount: 1, Entries: [{ ErrorCode: "ThrottlingException" }] });
      assert.equal(await failing(".PutEvents", [refuse, refuse, refuse], () => post("/both", { id: "fanned" })), 5);
      await stack.delivered();
      assert.deepEqual([await hits("fanned"), logged("described 1970 false 2n 6").length], ["1", 1]);
    });

    it("sends a message again after an error, with one effect although both arrived", async () => {
      const loseAnswer = async (send: () => Promise<unknown>) => (await send(), jsonReply(500, { __type: "InternalError" }));
      assert.equal(await failing(".SendMessage", [loseAnswer], () => post("/count", { id: "resent" })), 2);
      await stack.delivered();
      assert.equal(await hits("resent"), "1");
    });

    it("answers without waiting for a call that the blueprint makes a message, whose error is dead-lettered", async () => {
      await post("/wait", { id: "tallied" });
      await deadLetter("Tally");
      assert.equal(await hits("tallied"), "1");
      assert.match(logged("nobody waits for this")[0]!, /^\[local-tally\]/);
    });

    it("gives the consumer its arguments with their types, however large", async () => {
      await post("/describe", { padding: "" });
      assert.match(await once("described 1970 true 2n 0"), /describe\]/);
      await post("/count", { id: "first" });
      await stack.delivered();
      assert.equal(await hits("first"), "1");
      await post("/describe", { padding: randomBytes(200_000).toString("hex") });
      await once("described 1970 true 2n 400000");
    });

    it("runs safe work again after a failure, and then dead-letters it", async () => {
      await post("/describe", { padding: "fail" });
      await deadLetter("Describe");
      assert.equal(logged("described 1970 true 2n 4").filter((line) => line.endsWith(" 4")).length, 5);
      if (language === "node") assert.equal(logged("caught no luck").length, 5);
    });

    it("dead-letters other work after a crash, with one effect, and ignores a second delivery of finished work", async () => {
      await post("/count", { id: "crash" });
      const message = JSON.parse(await deadLetter("Count"));
      assert.equal(await hits("crash"), "1");

      const bytes = Buffer.from(Buffer.from(message.arguments, "base64").toString("latin1").replace("crash", "twice"), "latin1");
      const record = { messageId: "m", body: JSON.stringify({ id: "again", arguments: bytes.toString("base64") }) };
      const outcome = await stack.invoke("count", { Records: [record, record] });
      assert.deepEqual(JSON.parse(outcome!.payload.toString()), { batchItemFailures: [] });
      assert.equal(await hits("twice"), "1");
    });

    it("runs work in the producer when an argument cannot be sent", async () => {
      await post("/odd");
      assert.match(await once("noted function"), /post-odd/);
      await once("cannot be sent as a message");
    });

    it("does a job's work when it is fired by hand", async () => {
      assert.equal((await stack.invoke(job, {}))!.failed, false);
      assert.equal(await hits("job"), "1");
      assert.deepEqual(logged("DENIED"), []);
    });
  });
}
