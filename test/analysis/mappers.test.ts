import assert from "node:assert/strict";
import { appOf, compiled, expressApp, grantsOf } from "../support/apps";

const keys = (hash, range?) => [{ AttributeName: hash, KeyType: "HASH" }, ...(range ? [{ AttributeName: range, KeyType: "RANGE" }] : [])];
const attributes = (types) => Object.entries(types).map(([AttributeName, AttributeType]) => ({ AttributeName, AttributeType }));
const plain = (value) => JSON.parse(JSON.stringify(value));

describe("DynamoDB mappers", () => {
  it("reads PynamoDB's models for their schema, and their methods for grants", async () => {
    const { blueprint, functionFor, blockers } = await compiled(
      appOf({
        "requirements.txt": "flask\npynamodb\nflask-login",
        "app.py": `
          import flask
          from flask_login import UserMixin
          from pynamodb.attributes import NumberAttribute, TTLAttribute, UnicodeAttribute
          from pynamodb.indexes import GlobalSecondaryIndex, KeysOnlyProjection
          from pynamodb.models import Model
          app = flask.Flask(__name__)

          class ByTeam(GlobalSecondaryIndex):
              class Meta:
                  projection = KeysOnlyProjection()
              team = UnicodeAttribute(hash_key=True)

          class Player(UserMixin, Model):
              class Meta:
                  table_name = "players"
              name = UnicodeAttribute(hash_key=True, attr_name="pk")
              season = NumberAttribute(range_key=True)
              team = UnicodeAttribute()
              leaves = TTLAttribute()
              by_team = ByTeam()

          @app.post("/players")
          def add():
              Player("a", 1).save()

          @app.delete("/teams/<team>")
          def remove(team):
              for player in Player.by_team.query(team):
                  player.delete()`,
      }),
    );
    assert.deepEqual(blockers, []);
    assert.deepEqual(grantsOf(functionFor("POST /players")), ["dynamodb:PutItem players"]);
    assert.deepEqual(grantsOf(functionFor("DELETE /teams/{team}")).sort(), [
      "dynamodb:DeleteItem players",
      "dynamodb:Query players/index/by_team",
    ]);
    const [{ schema, time_to_live }] = blueprint.dynamodb_tables;
    assert.equal(time_to_live, "leaves");
    assert.deepEqual(plain(schema), {
      AttributeDefinitions: attributes({ pk: "S", season: "N", team: "S" }),
      KeySchema: keys("pk", "season"),
      GlobalSecondaryIndexes: [{ IndexName: "by_team", KeySchema: keys("team"), Projection: { ProjectionType: "KEYS_ONLY" } }],
    });
  });

  it("does the same for Dynamoose, which by default also asks whether the table exists", async () => {
    const { blueprint, functionFor, blockers } = await compiled(
      expressApp(
        {
          "server.js": `
            const dynamoose = require("dynamoose");
            const Player = dynamoose.model("Player", { id: String, team: { type: String, index: { rangeKey: "joined" } }, joined: Date }, { prefix: "app-" });
            const app = require("express")();
            app.delete("/players/:id", async (req, res) => res.json(await (await Player.get(req.params.id)).delete()));
            app.listen(1);`,
        },
        { dynamoose: "4" },
      ),
    );
    assert.deepEqual(blockers, []);
    assert.deepEqual(
      grantsOf(functionFor("DELETE /players/{id}")).sort(),
      ["DeleteItem", "DescribeTable", "GetItem"].map((action) => `dynamodb:${action} app-Player`),
    );
    assert.deepEqual(plain(blueprint.dynamodb_tables[0].schema), {
      AttributeDefinitions: attributes({ id: "S", team: "S", joined: "N" }),
      KeySchema: keys("id"),
      GlobalSecondaryIndexes: [{ IndexName: "teamGlobalIndex", KeySchema: keys("team", "joined"), Projection: { ProjectionType: "ALL" } }],
    });
  });
});
