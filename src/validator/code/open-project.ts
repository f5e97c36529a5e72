/** The analysis, set up for code that is being edited and may hold installed packages. */
import { Project } from "../../analysis/project/project";
import { importNamesOf } from "../../analysis/project/python-packages";
import { BOM, type Files } from "../files";

const OFTEN_COPIED = /^(boto3|botocore|s3transfer|jmespath|dateutil|urllib3|requests|aws_lambda_powertools|aws_xray_sdk)$/;
/** The grammar reads `part<typeof import("x").X>("X")` as two comparisons, so the type is blanked out. */
const PART_TYPE = /(?<=\.part)<typeof import\(.*?>(?=\()/g;

/** What outlives a run, so that the next one after an edit looks no module up again. */
let modules = { files: "", byRoots: new Map<string, Answers>() };
type Answers = Map<string, { file?: string; isOwn: boolean }>;

const textsRead = new WeakMap<Project, Map<string, string>>();

export async function openProject(files: Files): Promise<Project> {
  const unsaved = [...files.unsaved].map(([path, text]) => [path, text.startsWith(BOM) ? text.slice(1) : text] as const);
  const project = await Project.open(files.root, new Map(unsaved));
  const read = project.text.bind(project);
  const texts = new Map<string, string>();
  textsRead.set(project, texts);
  project.text = (path) => {
    if (!texts.has(path))
      texts.set(path, /\.[cm]?tsx?$/.test(path) ? read(path).replace(PART_TYPE, (type) => " ".repeat(type.length)) : read(path));
    return texts.get(path)!;
  };

  project.originalOf = (path) => path.replace(/^shared\//, "");
  resolvePackages(project);
  return project;
}

/** Whether every file that was read in the earlier project has the same text now. */
export function readsAlike(earlier: Project, now: Project): boolean {
  return [...textsRead.get(earlier)!].every(([path, text]) => now.has(path) && now.text(path) === text);
}

/** What `pip install -t` put beside the code is a package, which the evaluator knows by its name. */
function resolvePackages(project: Project): void {
  const { python } = project;
  const [file, isOwn] = [python.file.bind(python), python.isOwn.bind(python)];
  const installed = new Set(
    project.files.flatMap(
      (path) =>
        path
          .match(/([^/]+?)-[^/-]+\.dist-info\//)
          ?.slice(1)
          .flatMap(importNamesOf) ?? [],
    ),
  );
  const isInstalled = (name: string): boolean => installed.has(name.split(".")[0]!.toLowerCase()) || OFTEN_COPIED.test(name.split(".")[0]!);
  const files = project.files.join("\n");
  if (modules.files !== files) modules = { files, byRoots: new Map() };
  const { byRoots } = modules;
  const answers = new WeakMap<string[], Answers>();
  const lookUp = (name: string): { file?: string; isOwn: boolean } => {
    if (!answers.has(python.roots)) {
      const key = python.roots.join("\n");
      answers.set(python.roots, byRoots.get(key) ?? byRoots.set(key, new Map()).get(key)!);
    }
    const known = answers.get(python.roots)!;
    if (!known.has(name)) {
      known.set(name, { file: isInstalled(name) ? undefined : file(name), isOwn: false });
      known.get(name)!.isOwn = !isInstalled(name) && isOwn(name);
    }
    return known.get(name)!;
  };
  python.file = (name) => lookUp(name).file;
  python.isOwn = (name) => lookUp(name).isOwn;
}
