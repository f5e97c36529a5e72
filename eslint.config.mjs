import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";
import { layers } from "./scripts/layers.mjs";

const treeSitter = { name: "web-tree-sitter", message: "Only src/analysis/languages sees tree-sitter." };
const vscode = { name: "vscode", message: "Only src/extension imports vscode." };
const forbid = (...paths) => ({ "no-restricted-imports": ["error", { paths }] });

export default typescript.config(
  { ignores: ["dist", ".tools", ".vscode-test", "test/apps", "examples", "demo-output"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }] } },
  { files: ["**/*.cjs", "runtime/node/*.js"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  { files: ["test/**"], languageOptions: { globals: globals.mocha } },
  { files: ["src/**"], plugins: { samshift: { rules: { layers } } }, rules: { "samshift/layers": "error" } },
  { files: ["src/**"], rules: forbid(treeSitter, vscode) },
  { files: ["src/analysis/languages/**"], rules: forbid(vscode) },
  { files: ["src/extension/**"], rules: forbid(treeSitter) },
);
