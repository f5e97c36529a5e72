import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { installTools } from "../../src/local/tools";
import { APPS, scratchFolder } from "../support/apps";
import { assertReplays, envOf, exec, migrated, serving } from "../support/migrated";

function change(file, edit) {
  const before = readFileSync(file, "utf8");
  assert.notEqual(edit(before), before, `nothing to change in ${file}`);
  writeFileSync(file, edit(before));
}

/** Does what the numbered steps in MIGRATION.md say, with the code that they give. */
function addStatusEndpoint(out, placeRule) {
  const guide = readFileSync(join(out, "MIGRATION.md"), "utf8");
  const steps = [...guide.matchAll(/^\d\. [^`]*`([^`]+)`.*\n\n {3}```\w+\n([^]*?) {3}```/gm)].map(([, file, code]) => [
    join(out, file),
    code.replace(/^ {3}/gm, ""),
  ]);
  const [[rules, rule], endpoint, handler, [template, resource]] = steps;
  change(rules, (text) => placeRule(text, rule.replace(/^.*unless the file has it\n/, "")));
  for (const [file, code] of [endpoint, handler]) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, code);
  }
  change(template, (text) => text.replace(/^ {2}Api:$/m, () => `${resource.replace(/^(?=.)/gm, "  ")}\n  Api:`));
  change(template, (text) => text.replace(/^(.*function:\$\{AWS::StackName\}-).*\n/m, "$&$1get-status\n"));
  const [, row, routes] = guide.match(/put `(.*?)` first in `(.*?)`/);
  change(join(out, routes), (text) => text.replace("[", `[${row},`));
}

describe("a generated project", function () {
  this.timeout(420_000);

  const CHANGES = {
    coffee: {
      placeRule: (text, rule) => text.replace("  app.use(notFoundHandler);", `${rule}$&`),
      middleware: [
        "shared/src/app.ts",
        (text) => text.replace("app.use(helmet());", `$&\n  app.use((_req, res, next) => { res.set("x-changed", "yes"); next(); });`),
      ],
      other: "/healthz",
    },
    ecommerce: {
      placeRule: (text, rule) => text.replace("    return app", `${rule.replace(/^(?=.)/gm, "    ")}\n$&`),
      middleware: [
        "shared/shop/middleware.py",
        (text) => text.replace("        return response", `        response.headers["x-changed"] = "yes"\n$&`),
      ],
      other: "/health",
    },
  };
  for (const [name, { placeRule, middleware, other }] of Object.entries(CHANGES)) {
    it(`takes a new endpoint and a changed middleware in ${name}, by following MIGRATION.md`, async () => {
      const { out } = await migrated(join(APPS, name, "app"));
      addStatusEndpoint(out, placeRule);
      change(join(out, middleware[0] as string), middleware[1]);
      const tools = await installTools();
      await exec(tools.sam, ["build"], { cwd: out, env: tools.env });
      if (name === "ecommerce") await exec(tools.interpreters["python3.12"], ["scripts/precompile.py"], { cwd: out });
      else await exec(process.execPath, ["scripts/precompile.cjs"], { cwd: out });
      await serving(out, { envFile: envOf(name) }, async ({ url }) => {
        assert.deepEqual(await (await fetch(`${url}/status`)).json(), { ok: true });
        const answers = [await fetch(`${url}/status`, { method: "HEAD" }), await fetch(url + other)];
        assert.deepEqual(
          answers.map(({ status, headers }) => [status, headers.get("x-changed")]),
          [
            [200, "yes"],
            [200, "yes"],
          ],
        );
      });
      if (name !== "coffee") return;
      await exec("npm", ["install"], { cwd: out });
      await exec("npm", ["run", "typecheck"], { cwd: out });
    });
  }

  for (const [name, script] of [
    ["fleet", "typecheck"],
    ["notes-mongo", "test"],
  ]) {
    it(`passes ${name}'s own npm run ${script}`, async () => {
      const { out } = await migrated(join(APPS, name, "app"));
      await exec("npm", ["install"], { cwd: out });
      const { stdout } = await exec("npm", ["run", script], { cwd: out });
      assert.match(stdout, script === "test" ? /pass 2\b/ : /tsc/);
    });
  }

  it("passes helpdesk's own pytest", async () => {
    const { out } = await migrated(join(APPS, "helpdesk/app"));
    const venv = join(scratchFolder(), "venv");
    await exec((await installTools()).interpreters["python3.12"], ["-m", "venv", venv]);
    await exec(join(venv, "bin/pip"), ["install", "-q", "--no-compile", "-r", "requirements-dev.txt"], { cwd: out });
    assert.match((await exec(join(venv, "bin/pytest"), { cwd: join(out, "shared") })).stdout, /2 passed/);
  });

  for (const name of ["todo", "library"]) {
    it(`answers ${name}'s steps with functions merged, renamed and wrapped`, async () => {
      const { out, blueprint } = await migrated(join(APPS, name, "app"));
      const [first, ...rest] = blueprint.lambda_functions.filter(({ trigger }) => trigger.type === "http");
      Object.assign(rest.pop(), { form: "wrapped", name: "whole-app" });
      Object.assign(first, {
        name: "merged",
        trigger: { type: "http", routes: [first, ...rest].flatMap(({ trigger }) => trigger.routes) },
      });
      blueprint.lambda_functions = blueprint.lambda_functions.filter((item) => !rest.includes(item));
      writeFileSync(join(out, "blueprint.json"), JSON.stringify(blueprint));
      await migrated(join(APPS, name, "app"), { out });
      await serving(out, { envFile: envOf(name) }, ({ url }) => assertReplays(name, url));
    });
  }

  for (const [name, path, left] of [
    ["edges-express", "/staff/hours", "/items/new"],
    ["ecommerce", "/health", "/api/auth/me"],
  ]) {
    it(`passes ${name}'s ${path} to the monolith, variants too, and answers 404 for a route that is left out`, async () => {
      const app = join(APPS, name, "app");
      const { out, blueprint } = await migrated(app);
      blueprint.monolith_routes.push({ method: "GET", path });
      blueprint.lambda_functions = blueprint.lambda_functions.filter(({ trigger }) => trigger.routes?.[0].path !== left);
      writeFileSync(join(out, "blueprint.json"), JSON.stringify(blueprint));
      await migrated(app, { out });
      const monolith = createServer((request, response) => response.setHeader("set-cookie", ["a=1", "b=2"]).end(`old ${request.url}`));
      await new Promise((resolve) => monolith.listen(0, "127.0.0.1", resolve));
      const parameters = { MonolithUrl: `http://127.0.0.1:${monolith.address().port}` };
      await serving(out, { envFile: envOf(name), parameters }, async ({ url }) => {
        for (const target of [`${path}?q=%C3%A9`, `${path}/`]) {
          const response = await fetch(url + target);
          assert.deepEqual([await response.text(), response.headers.getSetCookie()], [`old ${target}`, ["a=1", "b=2"]]);
        }
        assert.equal((await fetch(url + left)).status, 404);
      }).finally(() => monolith.close());
    });
  }
});
