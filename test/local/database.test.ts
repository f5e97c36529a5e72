import assert from "node:assert/strict";
import { isLocalDatabase } from "../../src/local/database";

describe("the schema set-up", () => {
  const runsWith = (given, defaults = {}) => isLocalDatabase({ ...defaults, ...given }, { envFile: given, parameters: {} });

  it("runs unasked on a database that the user names on this machine", () => {
    assert.ok(runsWith({ DATABASE_URL: "postgresql+psycopg2://me:p@ss@127.0.0.1:5432/shop", DYNAMODB_HOST: "http://emulator" }));
    assert.ok(runsWith({ PGHOST: "localhost" }));
    assert.ok(runsWith({ POSTGRES_SERVER: "localhost" }));
  });

  it("leaves a database on another machine alone", () => {
    assert.ok(!runsWith({ DATABASE_URL: "postgres://localhost:x@db.example/shop" }));
    assert.ok(!runsWith({ DATABASE_URL: "postgres://localhost/shop?host=db.example" }));
    assert.ok(!runsWith({ MYSQL_HOST: "db.example" }));
    assert.ok(!runsWith({ TEST_DATABASE_URL: "postgres://localhost/test" }, { DB_HOST: "db.example" }));
  });

  it("leaves one alone that only a default or the code names", () => {
    assert.ok(!runsWith({}, { DATABASE_URL: "postgres://localhost/shop" }));
    assert.ok(!runsWith({ PORT: "3000" }));
  });
});
