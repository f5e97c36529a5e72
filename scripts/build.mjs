import { copyFile, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { noticesFor } from "./notices.mjs";

const GRAMMARS = ["python", "javascript", "typescript", "tsx", "java"];
const COPIES = {
  "dist/web-tree-sitter.wasm": "node_modules/web-tree-sitter/web-tree-sitter.wasm",
  "dist/bindings_wasm_bg.wasm": "node_modules/@aws/cloudformation-validate/bindings_wasm_bg.wasm",
  ...Object.fromEntries(
    GRAMMARS.map((name) => [`dist/${name}.wasm`, `node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`]),
  ),
};

const FOR_NODE = {
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  external: ["vscode", "./claude-sdk.js"],
  sourcemap: "linked",
  metafile: true,
  logLevel: "warning",
  // Its ES module build needs import.meta, which a CommonJS bundle does not have.
  alias: { "web-tree-sitter": "./node_modules/web-tree-sitter/web-tree-sitter.cjs" },
};
const COMMONJS_NAMES = `import { createRequire as __createRequire } from "node:module";
const require = __createRequire(import.meta.url), __dirname = import.meta.dirname, __filename = import.meta.filename;`;

/** A CommonJS package in a chunk of its own would lose its named exports, so it stays with the module that loads it. */
const packagesStay = {
  name: "packages-stay",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replace(/await import(\("[^.][^"]*"\))/g, "await require$1"),
      loader: "ts",
    })),
};

await mkdir("dist", { recursive: true });
for (const name of await readdir("dist")) if (name.startsWith("cli")) await rm(`dist/${name}`);
const results = await Promise.all([
  build({
    ...FOR_NODE,
    entryPoints: {
      "claude-sdk": "src/agents/claude/claude-sdk.ts",
      extension: "src/extension/main.ts",
      runner: "src/extension/runner/main.ts",
      worker: "src/extension/worker/main.ts",
    },
  }),
  // In chunks, so that a command loads only its own code. esbuild splits only ES modules.
  build({
    ...FOR_NODE,
    entryPoints: { "cli-main": "src/cli/main.ts" },
    format: "esm",
    splitting: true,
    chunkNames: "cli-[name]-[hash]",
    outExtension: { ".js": ".mjs" },
    banner: { js: COMMONJS_NAMES },
    plugins: [packagesStay],
  }),
  build({
    entryPoints: ["webview/main.tsx"],
    outdir: "dist/webview",
    bundle: true,
    minify: true,
    target: "es2022",
    loader: { ".ttf": "file" },
    metafile: true,
    logLevel: "warning",
  }),
]);
const bundled = results.flatMap(({ metafile }) => Object.keys(metafile.inputs)).filter((path) => !path.startsWith("(disabled)"));
await Promise.all([
  writeFile("dist/cli.js", '#!/usr/bin/env node\nimport("./cli-main.mjs");\n', { mode: 0o755 }),
  writeFile("dist/NOTICES.txt", noticesFor([...bundled, ...Object.values(COPIES)])),
  ...Object.entries(COPIES).map(([to, from]) => copyFile(from, to)),
]);
