/** Small apps with what the test apps lack: blockers, a queue, markup in a route, and sheer size. */
const manifest = (name: string): string =>
  JSON.stringify({
    name,
    main: "app.js",
    dependencies: Object.fromEntries(
      ["express", "@aws-sdk/client-dynamodb", "@aws-sdk/client-sqs"].map((each) => [each, each === "express" ? "^4.21.0" : "^3.700.0"]),
    ),
  });

export const MARKUP = "<b>bold<b>";

export const blockedApp = {
  "package.json": manifest("visits"),
  "app.js": `const express = require("express");
const fs = require("fs");
const { SQSClient, SendMessageCommand } = require("@aws-sdk/client-sqs");

const app = express();
const visits = [];

app.post("/visits", (req, res) => {
  visits.push(Date.now());
  res.json({ visits: visits.length });
});
app.post("/reports", (req, res) => {
  fs.writeFileSync("reports/latest.txt", "done");
  res.end();
});
app.post("/mail", async (req, res) => {
  await new SQSClient().send(new SendMessageCommand({ QueueUrl: process.env.MAIL_QUEUE, MessageBody: "hi" }));
  res.end();
});
app.get("/${MARKUP}", (req, res) => res.end());

app.listen(3000);
`,
};

/** Ten endpoints and a table for each of its areas. */
export function largeApp(areas: number): Record<string, string> {
  const routes = Array.from({ length: areas * 10 }, (_, index) => {
    const area = `area${Math.floor(index / 10)}`;
    return `app.get("/api/${area}/view${index % 10}", async (req, res) => res.json(await db.send(new ScanCommand({ TableName: "${area}-items" }))));`;
  });
  return {
    "package.json": manifest("large"),
    "app.js": `const express = require("express");
const { DynamoDBClient, ScanCommand } = require("@aws-sdk/client-dynamodb");
const db = new DynamoDBClient();
const app = express();
${routes.join("\n")}
app.listen(3000);
`,
  };
}

/** No blockers, and one route that no generated case gets a success from. */
export const greeterApp = {
  "package.json": JSON.stringify({ name: "greeter", main: "app.js", dependencies: { express: "^5.1.0" } }),
  "app.js": `const express = require("express");

const app = express();

app.get("/hello", (req, res) => res.json({ greeting: "hello", language: "en" }));
app.get("/health", (req, res) => res.json({ ok: true }));
app.get("/retired", (req, res) => res.sendStatus(410));

app.listen(process.env.PORT || 3000);
`,
};
