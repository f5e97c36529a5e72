import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fireSchedules } from "../../src/local/schedules";
import { startTestStack, type TestStack } from "../support/stack";
import { copyOfFixture, fixtureEnvFile, probe, until } from "./projects";
import { installRuntimeClient } from "./runtime-clients";

const TableName = "my-notes";
const key = (id: string) => ({ id: { S: id } });

const LANGUAGES = {
  node: {
    operation: (name: string) => name.replace(/_(.)/g, (_all, letter: string) => letter.toUpperCase()),
    leftBehind: "left-behind.txt",
    // The first is in the project's own node_modules; the second is in a layer of another function.
    foreignPackages: ["esbuild", "ms"],
    importError: "ERR_MODULE_NOT_FOUND",
  },
  python: {
    operation: (name: string) => name,
    leftBehind: "env/left-behind.txt",
    // These are installed beside the stack's other tools.
    foreignPackages: ["moto", "samcli"],
    importError: "ModuleNotFoundError",
  },
};

for (const language of ["node", "python"] as const) {
  describe(`the local stack with ${language} functions`, function () {
    this.timeout(60_000);
    const { operation, leftBehind, foreignPackages, importError } = LANGUAGES[language];
    let project: string;
    let stack: TestStack;
    const aws = (fn: string, service: string, name: string, input: object, keys?: object) =>
      probe(stack, `${fn}/aws`, { service, operation: operation(name), input, keys });
    const exists = async (id: string) => "Item" in (await aws("reader", "dynamodb", "get_item", { TableName, Key: key(id) })).value;

    before(async function () {
      this.timeout(600_000);
      project = copyOfFixture(language);
      stack = await startTestStack(project, { envFile: fixtureEnvFile() });
    });
    after(() => stack?.close());

    it("catches a missing permission", async () => {
      const put = { TableName, Item: key("permission") };
      assert.equal((await aws("reader", "dynamodb", "put_item", put)).error, "AccessDeniedException");
      assert.equal(await exists("permission"), false);
      assert.match(
        stack.logs.join("\n"),
        /\[local-reader\] DENIED dynamodb:PutItem on arn:aws:dynamodb:us-east-1:123456789012:table\/my-notes/,
      );
      await aws("writer", "dynamodb", "put_item", put);
      assert.equal(await exists("permission"), true);
    });

    it("catches a missing variable", async () => {
      const [{ value: writer }, { value: reader }] = [await probe(stack, "writer/env"), await probe(stack, "reader/env")];
      assert.deepEqual([writer.BRANCH, writer.JWT_SECRET], ["Riverside", "from the file"]);
      assert.deepEqual([reader.BRANCH, reader.JWT_SECRET], [undefined, undefined]);
      assert.deepEqual([writer.UNDECLARED, writer.HOME, writer.SAM_CLI_TELEMETRY], [undefined, undefined, undefined]);
      assert.notEqual(writer.AWS_ACCESS_KEY_ID, "from-the-file");
      assert.notEqual(writer.AWS_ACCESS_KEY_ID, reader.AWS_ACCESS_KEY_ID);
    });

    it("catches a file or a dependency missing from a package", async () => {
      assert.equal((await probe(stack, "writer/greeting")).value, "from the layer\n");
      assert.equal((await probe(stack, "writer/read", { path: join(project, "functions/probe", leftBehind) })).error, undefined);
      assert.equal((await probe(stack, "writer/read", { path: leftBehind })).error, "ENOENT");
      for (const name of foreignPackages) assert.equal((await probe(stack, "writer/load", { name })).error, importError);
    });

    it("catches work left pending, which resumes only when the instance is used again", async () => {
      await probe(stack, "writer/putLater", { id: "pending" });
      await sleep(700);
      assert.equal(await exists("pending"), false);
      await probe(stack, "writer/sleep", { seconds: 0.5 });
      await until("the item is written", () => exists("pending"));
    });

    it("lets a function write only to its temporary folder", async () => {
      assert.equal((await probe(stack, "writer/write", { path: "cache.txt" })).error, "EROFS");
      assert.equal((await probe(stack, "writer/write", { path: "TMP/cache.txt" })).error, undefined);
    });

    it("checks S3 and SQS calls", async () => {
      const object = { Bucket: "local-uploads", Key: "a b/c+d.txt" };
      const message = { QueueUrl: (await probe(stack, "writer/env")).value.QUEUE_URL, MessageBody: "hello" };
      assert.equal((await aws("writer", "s3", "put_object", { ...object, Body: "hello" })).error, undefined);
      assert.equal((await aws("writer", "s3", "head_object", object)).value.ContentLength, 5);
      assert.equal((await aws("reader", "s3", "get_object", object)).error, "AccessDenied");
      assert.ok((await aws("writer", "sqs", "send_message", message)).value.MessageId);
      assert.equal((await aws("reader", "sqs", "send_message", message)).error, "AccessDenied");
    });

    it("fires a schedule by hand", async () => {
      assert.deepEqual(await fireSchedules(stack.port, "reader"), [{ failed: false, result: { fired: "Scheduled Event" } }]);
      await assert.rejects(fireSchedules(stack.port, "nobody"), /Scheduled: local-reader/);
    });

    it("answers through AWS's runtime interface client, from the same build, beside the first stack", async function () {
      if (process.platform !== "linux") this.skip();
      this.timeout(600_000);
      const second = await startTestStack(project, { envFile: fixtureEnvFile(), runtimeClients: await installRuntimeClient(language) });
      try {
        const { value: pid } = await probe(second, "writer/pid");
        assert.match(readFileSync(`/proc/${pid}/maps`, "utf8"), /rapid-client\.node|runtime_client\.cpython/);
        const scan = await probe(second, "writer/aws", { service: "dynamodb", operation: "scan", input: { TableName } });
        assert.deepEqual(scan.value.Items, []);
        assert.ok(!second.logs.includes("Running sam build."));
      } finally {
        await second.close();
      }
    });

    if (language === "node") {
      it("lets the catch-all invoke only the function that it may, which imports from a layer", async () => {
        const via = async (to: string) => (await fetch(`${stack.url}/no/route?to=${to}`)).json();
        assert.deepEqual(await via("local-esm"), { minute: 60_000, path: "/no/route" });
        assert.deepEqual(await via("arn:aws:lambda:us-east-1:123456789012:function:local-esm"), { minute: 60_000, path: "/no/route" });
        assert.deepEqual(await via("local-writer"), { error: "AccessDeniedException" });
      });

      it("bundles an edit without installing again, and keeps the layer", async () => {
        const [handler, installed] = [join(project, "functions/esm/handler.mjs"), join(project, "node_modules/.package-lock.json")];
        const installedAt = statSync(installed).mtimeMs;
        writeFileSync(handler, readFileSync(handler, "utf8").replace("minute", "edited"));
        const second = await startTestStack(project, { envFile: fixtureEnvFile() });
        try {
          assert.deepEqual(await (await fetch(`${second.url}/a?to=local-esm`)).json(), { edited: 60_000, path: "/a" });
          assert.equal(statSync(installed).mtimeMs, installedAt);
        } finally {
          await second.close();
        }
      });
      return;
    }

    it("loads a layer's code and packages, and fails a function whose import is in neither", async () => {
      for (const name of ["notes", "six"]) assert.equal((await probe(stack, "writer/load", { name })).value, "loaded");
      assert.equal((await fetch(`${stack.url}/broken`)).status, 500);
      await until("the error is logged", () => /\[local-broken\].*ImportModuleError.*flask/.test(stack.logs.join("\n")));
      assert.equal((await aws("writer", "lambda", "invoke", { FunctionName: "local-broken" })).value.FunctionError, "Unhandled");
    });

    it("creates a table's time to live", async () => {
      const { value } = await aws("writer", "dynamodb", "describe_time_to_live", { TableName });
      assert.equal(value.TimeToLiveDescription.AttributeName, "expires");
    });

    it("refuses keys without their session token, and unknown keys", async () => {
      const { value: env } = await probe(stack, "reader/env");
      const withKey = (id: string) =>
        aws("reader", "dynamodb", "get_item", { TableName, Key: key("x") }, { aws_access_key_id: id, aws_secret_access_key: "x" });
      assert.equal((await withKey(env.AWS_ACCESS_KEY_ID)).error, "UnrecognizedClientException");
      assert.equal((await withKey("local")).error, "UnrecognizedClientException");
    });

    it("honours a presigned URL with the signer's permissions", async () => {
      const Params = { Bucket: "local-uploads", Key: "signed.txt" };
      const sign = async (fn: string, ClientMethod: string) =>
        (await aws(fn, "s3", "generate_presigned_url", { ClientMethod, Params })).value;
      assert.equal((await fetch(await sign("writer", "put_object"), { method: "PUT", body: "signed" })).status, 200);
      assert.equal(await (await fetch(await sign("writer", "get_object"))).text(), "signed");
      assert.equal((await fetch(await sign("reader", "get_object"))).status, 403);
    });

    const byRank = { IndexName: "by-rank", KeyConditions: { rank: { ComparisonOperator: "EQ", AttributeValueList: [{ N: "1" }] } } };
    const mail = { Subject: { Data: "Hello" }, Body: { Text: { Data: "Hello" } } };
    const Destination = { ToAddresses: ["reader@example.org"] };
    const DENIED = "AccessDeniedException";
    // The service, the call, its input, the reader's error, and the writer's if it has one.
    const CALLS: [string, string, object, string, string?][] = [
      ["dynamodb", "query", { TableName, ...byRank }, DENIED],
      ["dynamodb", "batch_get_item", { RequestItems: { [TableName]: { Keys: [key("a")] } } }, DENIED],
      ["dynamodb", "transact_write_items", { TransactItems: [{ Put: { TableName, Item: key("a") } }] }, DENIED],
      ["dynamodb", "execute_statement", { Statement: `SELECT * FROM "${TableName}"` }, DENIED],
      ["sns", "publish", { TopicArn: "arn:aws:sns:us-east-1:123456789012:local-Alerts", Message: "hi" }, "AuthorizationError"],
      ["ses", "send_email", { Source: "Shop <shop@example.com>", Destination, Message: mail }, "AccessDenied"],
      ["sesv2", "send_email", { FromEmailAddress: "shop2@example.com", Destination, Content: { Simple: mail } }, DENIED],
      ["events", "put_events", { Entries: [{ EventBusName: "notes", Source: "app", DetailType: "Made", Detail: "{}" }] }, DENIED],
      ["secretsmanager", "get_secret_value", { SecretId: "app" }, DENIED, "ResourceNotFoundException"],
      ["ssm", "get_parameter", { Name: "/app/colour" }, DENIED, "ParameterNotFound"],
      ["kms", "list_keys", {}, DENIED, DENIED],
    ];
    for (const [service, name, input, readerError, writerError] of CALLS) {
      it(`checks ${service} ${name}`, async () => {
        assert.equal((await aws("reader", service, name, input)).error, readerError);
        assert.equal((await aws("writer", service, name, input)).error, writerError);
      });
    }
  });
}
