// Usage: answer.cjs JOBS RESULTS. Runs each job, as sides.ts describes them, in this process.
const { once } = require("node:events");
const { readFileSync, writeFileSync } = require("node:fs");
const http = require("node:http");
const { dirname, join } = require("node:path");
const { buildSync } = require("esbuild");

const context = { getRemainingTimeInMillis: () => 9000 };
const { listen } = http.Server.prototype;

/** An invoke becomes the result, for the test to check and carry out, unless the event holds what it returned. */
globalThis.fetch = async (request) => {
  const { returned, ...event } = await request.json();
  return Response.json(returned && !event.handedOver ? returned : { invoke: request.url.match(/functions\/test-(.*)\//)[1], event });
};

/** A bundle has its own copy of the app and the runtime. Only Express is shared. */
function load(file, project) {
  const major = JSON.parse(readFileSync(join(project, "package.json"), "utf8")).dependencies.express.match(/\d/)[0];
  const alias = { express: major === "4" ? "express4" : "express" };
  const options = { entryPoints: [file], bundle: true, platform: "node", packages: "external", alias, write: false, logLevel: "error" };
  const module = { exports: {} };
  new Function("module", "exports", "require", "__dirname", buildSync(options).outputFiles[0].text)(
    module,
    module.exports,
    require,
    dirname(file),
  );
  return module.exports;
}

async function askMonolith({ folder, events }) {
  let server;
  http.Server.prototype.listen = function (...args) {
    delete http.Server.prototype.listen;
    return (server = listen.apply(this, args));
  };
  load(join(folder, "server.js"), folder);
  await once(server, "listening");
  const results = [];
  for (const { rawPath, rawQueryString, headers, requestContext } of events) {
    const path = rawPath + (rawQueryString && `?${rawQueryString}`);
    const request = http.request({ host: "127.0.0.1", port: server.address().port, method: requestContext.http.method, path, headers });
    const [response] = await once(request.end(), "response");
    results.push({ statusCode: response.statusCode, headers: response.headers, body: String(Buffer.concat(await response.toArray())) });
  }
  server.close();
  return results;
}

async function askFunction({ folder, name, events }) {
  const { handler } = load(join(folder, "functions", name, "handler.js"), folder);
  const results = [];
  for (const event of events) results.push(await handler(event, context).catch((error) => ({ error: error.stack })));
  return results;
}

async function main(input, output) {
  const results = [];
  for (const job of JSON.parse(readFileSync(input, "utf8"))) results.push(await (job.name ? askFunction : askMonolith)(job));
  writeFileSync(output, JSON.stringify(results));
  process.exit();
}

void main(...process.argv.slice(2));
