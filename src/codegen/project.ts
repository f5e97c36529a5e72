import { join } from "node:path";
import { homeRegionOf } from "../analysis/clients";
import type { Plan } from "../blueprint/plan";
import type { Blueprint } from "../blueprint/types";
import { samconfigOf } from "../template/samconfig";
import { Settings } from "../template/settings";
import { templateOf } from "../template/template";
import { markSignIn } from "./cognito";
import { copiedFiles, namesOnlyExamples } from "./copied-files";
import { handlers } from "./handlers";
import { migrationGuide } from "./migration-guide";
import { nodePackaging } from "./node-packaging";
import { nodeProject } from "./node-project";
import { pythonProject } from "./python-project";
import { markQueuedWork } from "./queueing";
import { sharedCode } from "./shared-code";
import { type Content, type Files, NODE_RUNTIME, PYTHON_RUNTIME, SHARED, Sources } from "./sources";
import { markStoredState } from "./stored-state";

/** Every file of the SAM project, apart from the reports and the blueprint. */
export function projectFiles(plan: Plan, blueprint: Blueprint): Files {
  const { analysis, table } = plan;
  const sources = new Sources(plan);
  markQueuedWork(sources);
  markStoredState(sources);
  markSignIn(sources);
  const packaging = analysis.app.framework === "express" ? nodePackaging(plan) : undefined;
  const settings = new Settings(plan, blueprint);
  const copies = copiedFiles(analysis).map((path): [string, Content] => {
    // Source is written as it was read, so that a file saved with CRLF or a BOM gives the same project.
    return [`${SHARED}/${path}`, analysis.files.has(path) ? analysis.project.text(path) : { copyOf: join(analysis.project.root, path) }];
  });
  const routes = `${packaging ? NODE_RUNTIME : `${sources.pythonRoot}/${PYTHON_RUNTIME}`}/routes.json`;
  return new Map([
    ...copies,
    ...namesOnlyExamples(analysis).map(([path, text]): [string, Content] => [`${SHARED}/${path}`, text]),
    ...sharedCode(sources),
    ...handlers(sources),
    ...(packaging ? nodeProject(sources, packaging) : pythonProject(sources)),
    [
      routes,
      `[\n${table.map((row) => `  ${JSON.stringify(row).replace(/("(?:[^"\\]|\\.)*"|null|\])([:,])/g, "$1$2 ")}`).join(",\n")}\n]\n`,
    ],
    ["template.yaml", templateOf(sources, blueprint, settings, packaging)],
    ["samconfig.toml", samconfigOf(blueprint, settings, packaging !== undefined, homeRegionOf(plan.analysis))],
    ["MIGRATION.md", migrationGuide(sources, blueprint, settings, packaging)],
    [".gitignore", `.aws-sam/\n.env\n.env.*\n!.env.example\n${packaging ? "node_modules/" : "__pycache__/\n.venv/"}\n`],
  ]);
}
