import type { Findings } from "../analysis";
import { mixedExports } from "../languages/mixed-exports";
import { blocker, type Found } from "./found";

/** The uses of `module.exports` that cannot be rewritten as an export, in a module that `require` asks for. */
export function lostExports({ machine }: Findings): Found[] {
  return [...machine.modules.loaded.values()]
    .filter(({ requiredAt }) => requiredAt.length > 0)
    .flatMap(({ scope: { file } }) =>
      mixedExports(file).others.map((node) =>
        blocker(
          "build-step",
          { file, node },
          "This file has both `export` and `module.exports`, and a bundle keeps only the first.",
          "Use one of the two in this file.",
        ),
      ),
    );
}
