import { copyFile, mkdir } from "node:fs/promises";
import { build } from "esbuild";

const GRAMMARS = ["python", "javascript", "typescript", "tsx", "java"];

await mkdir("dist", { recursive: true });
await Promise.all([
  build({
    entryPoints: {
      "claude-sdk": "src/agents/claude/claude-sdk.ts",
      cli: "src/cli/main.ts",
      extension: "src/extension/main.ts",
      runner: "src/extension/runner/main.ts",
      worker: "src/extension/worker/main.ts",
    },
    outdir: "dist",
    bundle: true,
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    external: ["vscode", "./claude-sdk.js"],
    sourcemap: "linked",
    logLevel: "warning",
    // Its ES module build needs import.meta, which a CommonJS bundle does not have.
    alias: { "web-tree-sitter": "./node_modules/web-tree-sitter/web-tree-sitter.cjs" },
  }),
  build({
    entryPoints: ["webview/main.tsx"],
    outdir: "dist/webview",
    bundle: true,
    minify: true,
    target: "es2022",
    loader: { ".ttf": "file" },
    logLevel: "warning",
  }),
  copyFile("node_modules/web-tree-sitter/web-tree-sitter.wasm", "dist/web-tree-sitter.wasm"),
  copyFile("node_modules/@aws/cloudformation-validate/bindings_wasm_bg.wasm", "dist/bindings_wasm_bg.wasm"),
  ...GRAMMARS.map((name) => copyFile(`node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`, `dist/${name}.wasm`)),
]);
