import type { NodePackaging } from "../codegen/node-packaging";
import { inline } from "./yaml";

/** How `sam build` has esbuild bundle a function. */
export function buildProperties({ isEsModule, layered }: NodePackaging, entryPoint: string): object {
  return {
    EntryPoints: inline([entryPoint]),
    Format: isEsModule ? "esm" : "cjs",
    // Node parses a .js file once more, to tell which of the two it is.
    OutExtension: inline([isEsModule ? ".js=.mjs" : ".js=.cjs"]),
    // Bundled CommonJS packages still call `require` for Node's own modules.
    Banner: isEsModule
      ? ["js=import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);"]
      : undefined,
    Target: "node20",
    // Without it, esbuild prefers a package's build for bundlers. That is not what the monolith ran, and takes longer.
    Conditions: "node",
    // Error messages quote code, and may reach clients, so only the spaces go.
    Minify: false,
    MinifyWhitespace: true,
    KeepNames: true,
    // The bundle does not point at its map, which the runtime reads only for a stack trace.
    Sourcemap: "external",
    SourcesContent: "false",
    External: layered.length > 0 ? inline(layered.map(({ name }) => name)) : undefined,
  };
}
