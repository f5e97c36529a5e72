/** Which of the app's files go to shared/. */
import type { Analysis } from "../analysis/analysis";
import { callsTo } from "../analysis/hazards/found";
import { patternsOf } from "../analysis/evaluate/values";
import { allArguments } from "../analysis/evaluate/values";
import { projectPath } from "../analysis/evaluate/modules";
import { namesIn } from "../analysis/libraries/dotenv-safe";
import { nestedProjects } from "../analysis/project/app-folder";
import { exampleFiles } from "../analysis/variables";

const SECRET_FILE =
  /(^|\/)(\.env(\..*)?|.*\.env|\.flaskenv|\.envrc|\.npmrc|\.yarnrc.*|\.pypirc|\.netrc|id_(rsa|ed25519|ecdsa)|.*\.(key|p12|pfx|jks)|(.*[._-])?(secrets?|credentials)([._-].*)?\.(json|ya?ml|toml|txt|ini)|credentials)$|(^|\/)\.(aws|ssh)\//i;
const DATABASE_FILE = /\.(sqlite3?|db)$/i;
const REPLACED =
  /^(package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|requirements.*\.txt|requirements\/.*|Pipfile(\.lock)?|(poetry|uv|pdm)\.lock|runtime\.txt|\.python-version|\.nvmrc)$/;
const HOSTING =
  /^(Dockerfile.*|.*\.dockerfile|(docker-)?compose.*\.ya?ml|\.(docker|git)ignore|Procfile|\.travis\.yml|\.gitlab-ci\.yml|\.(github|circleci|vscode|idea|devcontainer|husky)\/.*)$|(^|\/)(\.DS_Store|.*\.(pyc|log))$/;

export const isSecretFile = (path: string): boolean => SECRET_FILE.test(path) && !/\.(py|[cm]?[jt]s)$/.test(path);

function reasonToLeave(analysis: Analysis): (path: string) => string | undefined {
  const { project, files } = analysis;
  const examples = new Set(exampleFiles(project));
  const served = callsTo(analysis, /static|StaticFiles|sendFile|send_from_directory|frontend/i).flatMap(({ invocation }) =>
    allArguments(invocation).flatMap(patternsOf).map(projectPath),
  );
  const others = nestedProjects(project).filter((folder) => ![...files, ...served].some((path) => `${path}/`.startsWith(`${folder}/`)));
  return (path) => {
    if (examples.has(path) || REPLACED.test(path) || HOSTING.test(path)) return "";
    const isKey = /\.(pem|json)$/.test(path) && project.size(path) < 20_000 && project.text(path).includes("PRIVATE KEY-----");
    if (isKey || isSecretFile(path)) return "It may hold secrets, so it is not packaged. Give the app these values as settings.";
    if (files.has(path)) return undefined;
    if (DATABASE_FILE.test(path)) return "A database file is not packaged.";
    return others.some((folder) => path.startsWith(`${folder}/`)) ? "" : undefined;
  };
}

export function copiedFiles(analysis: Analysis): string[] {
  const reasonFor = reasonToLeave(analysis);
  return analysis.project.files.filter((path) => reasonFor(path) === undefined);
}

/** dotenv-safe reads the example file for the names that it must insist on. The values stay behind, as they may be secrets. */
export function namesOnlyExamples({ project, manifest }: Analysis): [path: string, text: string][] {
  if (!manifest.used.some(({ name }) => name === "dotenv-safe")) return [];
  return exampleFiles(project).map((path) => [
    path,
    namesIn(project, path)
      .map((name) => `${name}=\n`)
      .join(""),
  ]);
}

/** The files left behind that the app might miss. Those for hosting or installing it go without a word. */
export function droppedFiles(analysis: Analysis): { path: string; reason: string }[] {
  const reasonFor = reasonToLeave(analysis);
  return analysis.project.files.map((path) => ({ path, reason: reasonFor(path) ?? "" })).filter(({ reason }) => reason);
}
