import { join } from "node:path";
import { folderWith } from "../support/folders";

export { folderWith };

export const appFolder = (name: string): string => join(__dirname, "../apps", name, "app");

/** An Express app of one file, with `db`, `app` and `axios` at hand. */
export function expressApp(code: string, more: Record<string, string> = {}): string {
  const dependencies = { express: "^4", axios: "^1", "node-cron": "^3", "@aws-sdk/lib-dynamodb": "^3", "@aws-sdk/client-dynamodb": "^3" };
  return folderWith({
    "package.json": JSON.stringify({ name: "shop", dependencies }),
    "db.js": `const { DynamoDB } = require("@aws-sdk/client-dynamodb");
      module.exports = require("@aws-sdk/lib-dynamodb").DynamoDBDocument.from(new DynamoDB());`,
    "server.js": `const app = require("express")(); const axios = require("axios"); const db = require("./db");\n${code}\napp.listen(3000);`,
    ...more,
  });
}
