import { installRuntimeClient } from "../local/runtime-clients";
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { installTools } from "../../src/local/tools";
import { pascal } from "../../src/names";
import { APPS, BENCHMARK, CASES, readCase, scratchFolder } from "../support/apps";
import { startMongo, startPostgres } from "../support/databases";
import { assertReplays, envOf, exec, migrated, serving } from "../support/migrated";

const PRINT_MODULES = `import handler, json, sys; print(json.dumps([m.__file__ for m in list(sys.modules.values()) if getattr(m, "__file__", None)]))`;

/** The files that a built function loads: a bundle's sources, or what Python has imported once the handler is ready. */
async function modulesOf(out, name, tools, env) {
  const folder = join(out, ".aws-sam/build", `${pascal(name)}Function`);
  const map = readdirSync(folder).find((file) => file.endsWith(".map"));
  if (map) return JSON.parse(readFileSync(join(folder, map), "utf8")).sources;
  const options = {
    cwd: folder,
    env: {
      ...process.env,
      ...env,
      PYTHONPYCACHEPREFIX: join(out, "../bytecode"),
      PYTHONPATH: [folder, join(out, ".aws-sam/build/SharedLayer/python")].join(delimiter),
    },
  };
  return JSON.parse((await exec(tools.interpreters["python3.12"], ["-c", PRINT_MODULES], options)).stdout);
}

/** The replay does not compare these two headers. */
async function assertEncodingAndEtag(url) {
  const list = await fetch(`${url}/items`, { headers: { "accept-encoding": "gzip" } });
  assert.deepEqual([list.headers.get("content-encoding"), (await list.json()).items.length > 0], ["gzip", true]);
  assert.equal((await fetch(`${url}/items/1`)).headers.get("etag"), '"item-1-1450"');
}

for (const name of CASES) {
  describe(`${name}, migrated`, function () {
    this.timeout(420_000);
    const { database } = readCase(name, "truth.json");
    let project, tools;
    before(async () => {
      [project, tools] = [await migrated(join(APPS, name, "app")), await installTools()];
    });

    it("passes sam validate --lint", async () => {
      const { stdout } = await exec(tools.sam, ["validate", "--lint"], { cwd: project.out, env: tools.env });
      assert.match(stdout, /^\S+ is a valid SAM Template\.?\s*$/);
    });

    it("builds, and answers every step as the monolith did", async () => {
      const server = database && (await (database.kind === "mongodb" ? startMongo() : startPostgres()));
      const envFile = join(scratchFolder(), "env");
      writeFileSync(envFile, `${readFileSync(envOf(name), "utf8")}\n${server ? `${database.variable}=${server.url}` : ""}`);
      try {
        await serving(project.out, { envFile, setsUpDatabase: true }, async (stack) => {
          const fire = (target) =>
            exec(process.execPath, [join(__dirname, "../../dist/cli.js"), "fire", target, "--port", String(stack.port)]);
          await assertReplays(name, stack.url);
          if (name === "edges-express") await assertEncodingAndEtag(stack.url);
          for (const schedule of project.blueprint.schedules) await fire(schedule.function);
          assert.deepEqual(
            stack.logs.filter((line) => /DENIED|does not schedule/.test(line)),
            [],
          );
        });
      } finally {
        await server?.stop();
      }
    });

    const language = { todo: "node", library: "python" }[name];
    if (language) {
      it("answers them through AWS's own runtime interface client too", async () => {
        await serving(project.out, { envFile: envOf(name), runtimeClients: await installRuntimeClient(language) }, ({ url }) =>
          assertReplays(name, url),
        );
      });
    }

    if (!BENCHMARK.includes(name) || name === "edges-express") return;
    it("loads, in each function, no other endpoint and no controller or service that it does not use", async () => {
      const functions = project.blueprint.lambda_functions.filter(({ trigger }) => trigger.type === "http");
      const env = Object.fromEntries(
        [...readFileSync(envOf(name), "utf8").matchAll(/^(JWT_SECRET|AWS_\w*REGION)=(.*)/gm)].map((match) => match.slice(1)),
      );
      const stems = functions.map((item) => item.name);
      for (const item of functions) {
        const files = (await modulesOf(project.out, item.name, tools, { AWS_DEFAULT_REGION: "us-east-1", ...env })).filter(
          (path) => !/node_modules/.test(path),
        );
        const endpoints = files
          .map((path) => basename(path).replace(/\..*/, "").replaceAll("_", "-"))
          .filter((stem) => stems.includes(stem));
        assert.equal(item.form, "sliced");
        assert.deepEqual(
          endpoints.filter((stem) => stem !== item.name),
          [],
          item.name,
        );
        const controllers = files.filter((path) => /controller\.ts$/.test(path)).map((path) => basename(path));
        assert.deepEqual(
          controllers.filter((file) => !item.source_files.some((own) => own.endsWith(file))),
          [],
          item.name,
        );
        if (/health/.test(item.name))
          assert.deepEqual(
            files.filter((path) => /[._]service\.(ts|py)$/.test(path)),
            [],
          );
      }
    });
  });
}
