/** The usual alternative: the whole app in one function, behind serverless-http, apig-wsgi or Mangum. */
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build, type Plugin } from "esbuild";
import { parseDocument, type Scalar, type YAMLMap, type YAMLSeq } from "yaml";
import type { AnalysisReport } from "../../src/analysis/report-types";

/** Bundled CommonJS packages need these two. */
const BANNER =
  "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url), __dirname = import.meta.dirname;";

/** Turns a copy of the app into a SAM project, as each adapter's guide says. `ours` is the migrated project. */
export function writeBaseline(folder: string, report: AnalysisReport, ours: string): void {
  const { language, framework, entry } = report;
  const read = (path: string): string => readFileSync(join(folder, path), "utf8");
  const write = (path: string, text: string): void => writeFileSync(join(folder, path), text);
  write("template.yaml", oneFunctionTemplate(readFileSync(join(ours, "template.yaml"), "utf8"), language === "typescript"));

  if (language === "python") {
    const [module, adapter] = framework === "flask" ? ["apig_wsgi", "make_lambda_handler"] : ["mangum", "Mangum"];
    const app = entry.file.slice(0, -3).replaceAll("/", ".");
    appendFileSync(join(folder, "requirements.txt"), `\n${module}\n`);
    return write("handler.py", `from ${module} import ${adapter}\nfrom ${app} import app\nhandler = ${adapter}(app)\n`);
  }
  const isTypeScript = language === "typescript";
  const manifest = JSON.parse(read("package.json")) as { dependencies: Record<string, string> };
  Object.assign(manifest.dependencies, { "serverless-http": "*" }, isTypeScript && { esbuild: "*" });
  write("package.json", JSON.stringify(manifest));
  const withoutListening = read(entry.file).replace(/^(const server = )?app\.listen\([^]*/m, "");
  write(entry.file, withoutListening + (isTypeScript ? "export default app;" : "module.exports = app;"));
  const options = '{ binary: ["image/*", "application/octet-stream", "application/pdf"] }';
  if (isTypeScript) {
    const imports = `import serverless from "serverless-http";\nimport app from "./${entry.file}";\n`;
    write("handler.ts", `${imports}export const handler = serverless(app, ${options});\n`);
  } else write("handler.js", `exports.handler = require("serverless-http")(require("./${entry.file}"), ${options});\n`);
}

/** Our template's settings, tables and API, with one function that has what all of ours have. TypeScript has to be bundled. */
function oneFunctionTemplate(text: string, isBundled: boolean): string {
  const template = parseDocument(text, { logLevel: "error" });
  const resources = template.get("Resources") as YAMLMap<Scalar<string>, YAMLMap>;
  const typeOf = ({ value }: (typeof resources.items)[number]): string => String(value!.get("Type"));
  const functions = resources.items.filter((item) => typeOf(item) === "AWS::Serverless::Function").map(({ value }) => value!);
  const Policies = functions.flatMap((item) => (item.getIn(["Properties", "Policies"]) as YAMLSeq | undefined)?.items ?? []);
  const variables = functions.flatMap((item) => (item.getIn(["Properties", "Environment", "Variables"]) as YAMLMap)?.items ?? []);
  for (const { key, value } of variables) template.setIn(["Globals", "Function", "Environment", "Variables", String(key)], value);
  for (const path of [["Layers"], ["Environment", "Variables", "APP_FILES"]]) template.deleteIn(["Globals", "Function", ...path]);
  resources.items = resources.items.filter((item) => !/Serverless::(Function|Layer)|CloudWatch::Alarm/.test(typeOf(item)));

  const Events = { Default: { Type: "HttpApi", Properties: { ApiId: { Ref: "Api" } } } };
  const BuildProperties = {
    EntryPoints: ["handler.ts"],
    Format: "esm",
    OutExtension: [".js=.mjs"],
    Target: "node20",
    Banner: [`js=${BANNER}`],
  };
  const Metadata = isBundled ? { BuildMethod: "esbuild", BuildProperties } : undefined;
  template.setIn(["Resources", "App"], { Type: "AWS::Serverless::Function", Properties: { CodeUri: ".", Policies, Events }, Metadata });
  return String(template);
}

/** The app's own files stay where they are. */
const keepsFolders: Plugin = {
  name: "keeps-folders",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.js$/ }, ({ path }) =>
      path.includes("node_modules")
        ? null
        : { contents: readFileSync(path, "utf8").replaceAll("__dirname", JSON.stringify(dirname(path))) },
    ),
};

/** Makes, in `tuned`, a project whose build is the built Node.js baseline in a bundle like ours. */
export async function bundleBaseline(folder: string, tuned: string, isTypeScript: boolean): Promise<void> {
  await build({
    entryPoints: [join(folder, isTypeScript ? "handler.ts" : "handler.js")],
    outfile: join(tuned, ".aws-sam/build/App", isTypeScript ? "handler.mjs" : "handler.cjs"),
    ...(isTypeScript && { format: "esm", banner: { js: BANNER } }),
    bundle: true,
    platform: "node",
    conditions: ["node"],
    minifyWhitespace: true,
    keepNames: true,
    sourcemap: "external",
    sourcesContent: false,
    plugins: [keepsFolders],
  });
}
