import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { proposeBoundaries } from "../../src/agents";
import { boundariesOf, confirmContext, EDITS_FILE, NO_EDITS, study, type Study } from "../../src/boundaries";
import { outlineOf } from "../../src/boundaries/outline";
import { runBoundaries } from "../../src/boundaries/run";
import { SPRING_SHOP } from "../boundaries/spring-shop";
import { folderWith, java } from "../boundaries/support";
import { exec } from "../support/migrated";
import { KEY, startMessagesApi } from "./messages-api";

/** A model that makes these proposals, one after the other. */
const proposing = (...inputs: object[]) =>
  startMessagesApi(({ messages }) => {
    const input = inputs[(messages.length - 1) / 2];
    return input ? { calls: [["Propose", input]] } : { text: "Orders stand apart." };
  });

describe("Claude on boundaries", function () {
  this.timeout(60_000);
  let app: string;
  let shop: Study;
  let api: Awaited<ReturnType<typeof proposing>>;
  before(async () => (shop = await study((app = folderWith(SPRING_SHOP)))));
  afterEach(() => api?.close());
  const ask = (request: object) =>
    proposeBoundaries({ study: shop, kind: "names", settings: { apiKey: KEY, baseUrl: api.url }, confirm: async () => true, ...request });
  const results = () => api.requests.slice(1).map(({ messages }) => messages.at(-1).content[0].content);

  it("scores a decomposition like any other, and gives the edits that adopt it", async () => {
    const base = "src/main/java/com/shop/";
    api = await proposing({ services: { sales: ["Nothing"] } }, { services: { rest: [base], sales: [`${base}order/`] } });
    const out = folderWith();
    const args = ["boundaries", app, "--out", out, "--claude", "decomposition", "--yes", "--json", "--base-url", api.url];
    const env = { ...process.env, ANTHROPIC_API_KEY: KEY };
    const { stdout, stderr } = await exec(process.execPath, [join(__dirname, "../../dist/cli.js"), ...args], { env });
    const theirs = JSON.parse(stdout).scores[1];
    assert.deepEqual([api.rejected, theirs.name, theirs.score.granularity, theirs.score.coverage], [[], "claude", 2, 1]);
    assert.match(results().join("\n"), /The app has no Nothing[^]*Yours: TVD \d/);
    assert.match(stderr, /and no code[^]*Claude says: Orders stand apart/);
    assert.doesNotMatch(JSON.stringify(api.requests), /@Entity/);
    assert.match(readFileSync(join(out, "claude.csv"), "utf8"), /^Order,sales$/m);

    renameSync(join(out, "claude.edits.json"), join(out, EDITS_FILE));
    const { scores } = await runBoundaries(app, { out, mapping: [join(out, "claude.csv")] });
    for (const { score } of scores) assert.deepEqual(score, theirs.score);
  });

  it("names contexts, but not one that the user has confirmed", async () => {
    const [first, second] = boundariesOf(shop).contexts.map(({ name }) => name);
    api = await proposing({ names: { [first]: "settled" } }, { names: { [second]: "Not A Name" } }, { names: { [second]: "trade" } });
    const { edits } = await ask({ edits: confirmContext(NO_EDITS, first) });
    assert.match(results().join("\n"), /cannot rename[^]*must match pattern[^]*Yours/);
    assert.deepEqual([edits.renames, edits.confirmed], [{ [second]: "trade" }, [first]]);
  });

  it("sends nothing until the user agrees, and says so when nothing is proposed", async () => {
    api = await proposing();
    assert.deepEqual([await ask({ confirm: async () => false }), api.requests], [undefined, []]);
    await assert.rejects(ask({}), /Claude proposed nothing/);
  });

  it("outlines a large app by its folders", async () => {
    const classes = Array.from({ length: 450 }, (_, at) => [`part${at % 3}.Thing${at}`, `class Thing${at} {}`]);
    const large = await study(folderWith(java(Object.fromEntries(classes))));
    const { members, classesOf } = outlineOf(large, large.proposal);
    assert.deepEqual(
      members.map(({ name }) => classesOf(name).length),
      [150, 150, 150],
    );
  });
});
