/** The requirement files and the rest of what makes the output a Python project. */
import { readFileSync } from "node:fs";
import { usesDroppedNames } from "../analysis/project/old-packages";
import { assetPath } from "../assets";
import { runtimeFiles } from "./node-project";
import { type Files, PYTHON_RUNTIME, SHARED, type Sources } from "./sources";

const TOKEN_VERIFIER = "pyjwt[crypto]  # lambda_runtime checks Cognito's tokens with it.";

const lines = (items: string[]): string => items.map((item) => `${item}\n`).join("");

export function pythonProject(sources: Sources): Files {
  const { used, development, constraints } = sources.plan.analysis.manifest;
  const files = runtimeFiles(`python/${PYTHON_RUNTIME}`, `${sources.pythonRoot}/${PYTHON_RUNTIME}`);
  if (!used.some(usesDroppedNames)) files.delete(`${sources.pythonRoot}/${PYTHON_RUNTIME}/old_packages.py`);
  files.set("scripts/precompile.py", readFileSync(assetPath("runtime", "python", "precompile.py"), "utf8"));
  files.set(
    `${SHARED}/requirements.txt`,
    lines([
      ...(constraints.length > 0 ? ["-c constraints.txt"] : []),
      ...used.map(({ spec }) => spec),
      ...(sources.plan.signIn.scheme ? [TOKEN_VERIFIER] : []),
    ]),
  );
  if (constraints.length > 0)
    files.set(`${SHARED}/constraints.txt`, lines(["# The app's versions of whatever its requirements bring along.", ...constraints]));
  files.set("requirements-dev.txt", lines([`-r ${SHARED}/requirements.txt`, ...development.map(({ spec }) => spec)]));
  return files;
}
