/** One small app in each language, with the same routes and the same detached work. */
import { appOf, expressApp } from "../support/apps";

const SCHEMA = `"KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}], "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}]`;

export const nodeWorkApp = () =>
  expressApp(
    {
      "scripts/create-tables.js": `
        const { DynamoDBClient, CreateTableCommand } = require("@aws-sdk/client-dynamodb");
        new DynamoDBClient({}).send(new CreateTableCommand({ TableName: "counters", ${SCHEMA} }));`,
      "counters.js": `
        const { DynamoDBClient, UpdateItemCommand } = require("@aws-sdk/client-dynamodb");
        const db = new DynamoDBClient({});

        async function count(id) {
          const change = { UpdateExpression: "ADD hits :one", ExpressionAttributeValues: { ":one": { N: "1" } } };
          await db.send(new UpdateItemCommand({ TableName: "counters", Key: { id: { S: id } }, ...change }));
          if (id === "crash") process.exit(1);
        }

        exports.count = count;
        exports.tally = async (id) => {
          await count(id);
          throw new Error("nobody waits for this");
        };
        exports.describe = async (value) => {
          console.log("described", value.at.getFullYear(), value.tags.has("a"), value.big + 1n, value.padding.length);
          if (value.padding === "fail") throw new Error("no luck");
        };`,
      "app.js": `
        const cron = require("node-cron");
        const express = require("express");
        const counters = require("./counters");

        const app = express();
        app.use(express.json({ limit: "1mb" }));

        async function note(value) {
          console.log("noted", typeof value);
        }

        app.post("/count", (req, res) => {
          counters.count(req.body.id);
          res.sendStatus(202);
        });
        app.post("/describe", (req, res) => {
          const value = { at: new Date(0), tags: new Set(["a"]), big: BigInt(1), padding: req.body.padding };
          counters.describe(value).catch((error) => console.error("caught", error.message));
          res.sendStatus(202);
        });
        app.post("/both", (req, res) => {
          counters.count(req.body.id);
          counters.describe({ at: new Date(0), tags: new Set(), big: BigInt(1), padding: req.body.id }).catch((error) => console.error("caught", error.message));
          res.sendStatus(202);
        });
        app.post("/wait", async (req, res) => {
          await counters.tally(req.body.id);
          res.sendStatus(202);
        });
        app.post("/odd", (req, res) => {
          note(eval("() => 1"));
          res.sendStatus(202);
        });
        cron.schedule("0 9 * * 1-5", async function nightly() {
          await counters.count("job");
        });
        app.listen(3000);`,
    },
    { "@aws-sdk/client-dynamodb": "^3.700.0", "node-cron": "^3.0.3" },
  );

export const pythonWorkApp = () =>
  appOf({
    "requirements.txt": "flask\nboto3\napscheduler<4\n",
    "create_tables.py": `
      import boto3

      boto3.client("dynamodb").create_table(TableName="counters", **{${SCHEMA}})`,
    "counters.py": `
      import os

      import boto3

      table = boto3.resource("dynamodb").Table("counters")


      def count(key):
          table.update_item(Key={"id": key}, UpdateExpression="ADD hits :one", ExpressionAttributeValues={":one": 1})
          if key == "crash":
              os._exit(1)


      def tally(key):
          count(key)
          raise ValueError("nobody waits for this")


      def describe(value):
          print("described", value["at"].year, str("a" in value["tags"]).lower(), f"{value['big'] + 1}n", len(value["padding"]))
          if value["padding"] == "fail":
              raise ValueError("no luck")`,
    "app.py": `
      import threading
      from concurrent.futures import ThreadPoolExecutor
      from datetime import date
      from decimal import Decimal

      from apscheduler.schedulers.background import BackgroundScheduler
      from flask import Flask, request

      import counters

      app = Flask(__name__)
      pool = ThreadPoolExecutor()


      def note(value):
          print("noted", "function" if callable(value) else "other")


      def nightly():
          counters.count("job")


      @app.post("/count")
      def count():
          pool.submit(counters.count, request.json["id"])
          return "", 202


      @app.post("/describe")
      def describe():
          value = {"at": date(1970, 1, 1), "tags": {"a"}, "big": Decimal(1), "padding": request.json["padding"]}
          threading.Thread(target=counters.describe, args=(value,)).start()
          return "", 202


      @app.post("/both")
      def both():
          pool.submit(counters.count, request.json["id"])
          pool.submit(counters.describe, {"at": date(1970, 1, 1), "tags": set(), "big": Decimal(1), "padding": request.json["id"]})
          return "", 202


      @app.post("/wait")
      def wait():
          counters.tally(request.json["id"])
          return "", 202


      @app.post("/odd")
      def odd():
          pool.submit(note, eval("lambda: 1"))
          return "", 202


      scheduler = BackgroundScheduler()
      scheduler.add_job(nightly, "cron", day_of_week="mon-fri", hour=9)
      scheduler.start()`,
  });
