import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseBlueprint } from "../../src/blueprint/read";
import { UserError } from "../../src/errors";
import { planDeployment } from "../../src/local/deployment";
import { compile, run } from "../../src/pipeline";
import { Template } from "../../src/sam/template";
import { validate } from "../../src/validator";
import { APPS, scratchFolder } from "../support/apps";
import { randomFrom } from "../support/random";

const ROUNDS = Number(process.env.SAMSHIFT_ROUNDS ?? 25);
const ODD = ["null", "[]", "0", '""', "x", "undefined", "None", "(1)"];

/** Drops or repeats a line, or swaps a word or a string for something odd. Most results still parse. */
function mangle(text, { below, pick }) {
  const lines = text.split("\n");
  const at = below(lines.length);
  if (below(3) === 0) return lines.toSpliced(at, 1, ...pick([[], [lines[at], lines[at]]])).join("\n");
  const words = [...text.matchAll(/"[^"\n]*"|'[^'\n]*'|\w+/g)];
  if (words.length === 0) return text;
  const { 0: word, index } = pick(words);
  return text.slice(0, index) + pick([pick(ODD), pick(words)[0]]) + text.slice(index + word.length);
}

/** Whether it compiled. Only a message for the user may stop it. */
async function compiles(work, what) {
  try {
    return Boolean(await work());
  } catch (error) {
    assert.ok(error instanceof UserError, `${what}\n${(error as Error).stack}`);
    return false;
  }
}

for (const name of ["todo", "coffee", "library", "helpdesk"]) {
  describe(`${name}, mangled`, function () {
    this.timeout(ROUNDS * 4000);
    const app = join(scratchFolder(), name);
    let first;
    before(async () => {
      cpSync(join(APPS, name, "app"), app, { recursive: true });
      first = await compile(app, "migrate");
    });

    it("migrates or gets a message, whatever happens to its source", async () => {
      const random = randomFrom(2027);
      let count = 0;
      for (let round = 0; round < ROUNDS; round++) {
        const path = join(app, random.pick(Object.keys(first.report.file_tags)));
        const text = readFileSync(path, "utf8");
        const mangled = mangle(text, random);
        writeFileSync(path, mangled);
        const changed = mangled.split("\n").filter((line) => !text.includes(line));
        count += Number(await compiles(() => compile(app, "migrate"), `${path}: ${changed}`).finally(() => writeFileSync(path, text)));
      }
      assert.ok(count > 0, "No mangled app got past the parser.");
    });

    it("is checked and read for serving, or gets a message, whatever happens to its template", async () => {
      const random = randomFrom(2027);
      const out = join(scratchFolder(), "out");
      await run(app, "migrate", { out });
      const template = readFileSync(join(out, "template.yaml"), "utf8");
      let found = 0;
      for (let round = 0; round < ROUNDS; round++) {
        const text = mangle(template, random);
        const changed = `Round ${round}: ${text.split("\n").filter((line) => !template.includes(line))}`;
        found += (await validate(out, { unsaved: new Map([["template.yaml", text]]) })).length;
        const settings = { parameters: {}, envFile: {} };
        await compiles(() => planDeployment(new Template("template.yaml", text), settings, "http://127.0.0.1:1", () => {}), changed);
      }
      assert.ok(found > 0, "No change to the template was noticed.");
    });

    it("migrates or gets a message, whatever happens to its blueprint", async () => {
      const random = randomFrom(2027);
      for (let round = 0; round < ROUNDS; round++) {
        const text = mangle(JSON.stringify(first.blueprint, null, 2), random);
        await compiles(() => compile(app, "migrate", { edited: parseBlueprint("blueprint.json", text) }), `Round ${round}`);
      }
    });
  });
}
