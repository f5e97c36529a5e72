import assert from "node:assert/strict";
import { withView } from "../support/python-apps";

describe("a package's function under a cache is still called:", () => {
  const CACHED = {
    "cache(f)": `table = functools.cache(db.Table)`,
    "lru_cache(f)": `table = functools.lru_cache(db.Table)`,
    "lru_cache()(f)": `table = functools.lru_cache(maxsize=None)(db.Table)`,
    "a partial": `table = functools.cache(functools.partial(db.Table))`,
  };
  for (const [how, code] of Object.entries(CACHED))
    it(how, async () => assert.deepEqual((await withView(code, `table("t").scan()`)).grants, ["GET /: Scan t"]));
});

describe("a transaction is granted when a subclass holds", () => {
  const ITEMS = { "its items": `Items([{"Put": {"TableName": "t"}}])`, "one item": `[Item(Put={"TableName": "t"})]` };
  for (const [what, items] of Object.entries(ITEMS))
    it(what, async () => {
      const { grants } = await withView(
        `class Items(list): ...\nclass Item(dict): ...`,
        `db.meta.client.transact_write_items(TransactItems=${items})`,
      );
      assert.deepEqual(grants, ["GET /: PutItem t"]);
    });
});
