import type { Library } from "../evaluate/library";
import { truthy } from "../evaluate/operators";
import { entry, NONE } from "../evaluate/values";
import type { Project } from "../project/project";
import { exampleFiles, isSetByLambda } from "../variables";

export const namesIn = (project: Project, example: string): string[] =>
  [...project.text(example).matchAll(/^\s*(?:export\s+)?(\w+)\s*=/gm)].flatMap(([, name]) => (isSetByLambda(name!) ? [] : [name!]));

/** Start-up fails unless every variable in the example file is set. */
export const dotenvSafe: Library = {
  packages: /^dotenv-safe$/,
  calls: [
    [
      /\.(config|load)$/,
      (machine, { positional: [options], site }) => {
        const isRequired = !truthy(entry(options, "allowEmptyValues") ?? NONE, "javascript");
        for (const name of exampleFiles(machine.project).flatMap((path) => namesIn(machine.project, path)))
          machine.record(site, { kind: "setting", setting: { kind: "setting", name, site, isRequired } });
      },
    ],
  ],
};
