import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { UserError } from "../../errors";

export const MAX_FILES = 50_000;
const NEVER_WALKED = /^(node_modules|__pycache__|site-packages|\.(git|hg|svn|aws-sam|tox|nox|yarn|next|\w+_cache)|.*\.egg-info)$/;

/** Python's usual .gitignore means build output by these, and not a package of the same name. */
const BUILD_OUTPUT = /^(lib|parts|var|downloads|cover|target|build|dist)$/;

type Rules = { base: string; patterns: Ignore }[];

/** Every file of the app, sorted, less what .gitignore names, installed packages, and projects that samshift generated. */
export function listFiles(root: string): string[] {
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(
      `${root} is not a folder.`,
      "Pass the folder that holds the app's package.json, requirements.txt or pyproject.toml.",
    );
  }
  const realRoot = realpathSync(root);
  const files: string[] = [];

  const visit = (base: string, inherited: Rules): void => {
    const entries = readdirSync(join(root, base), { withFileTypes: true });
    const has = (name: string): boolean => entries.some((entry) => entry.name === name);
    if (base && (has("pyvenv.cfg") || has("conda-meta") || (has("blueprint.json") && has("analysis_report.json")))) return;
    const rules = has(".gitignore")
      ? [...inherited, { base, patterns: ignore().add(readText(join(root, base, ".gitignore"))) }]
      : inherited;

    for (const entry of entries) {
      const path = base + entry.name;
      const isPackage = BUILD_OUTPUT.test(entry.name) && entry.isDirectory() && existsSync(join(root, path, "__init__.py"));
      if (NEVER_WALKED.test(entry.name) || (!isPackage && isIgnored(rules, entry.isDirectory() ? `${path}/` : path))) continue;
      if (entry.isDirectory()) visit(`${path}/`, isPackage ? rules.map((rule) => keeping(rule, path)) : rules);
      else if (entry.isFile() || isLinkToFileInside(join(root, path), realRoot)) files.push(path);
      if (files.length > MAX_FILES) {
        throw new UserError(
          `${root} has more than ${MAX_FILES} files.`,
          "Pass the app's own folder, or list generated folders in .gitignore.",
        );
      }
    }
  };
  visit("", []);
  return files.sort();
}

function isIgnored(rules: Rules, path: string): boolean {
  const verdicts = rules.map(({ base, patterns }) => patterns.test(path.slice(base.length)));
  return verdicts.findLast((verdict) => verdict.ignored || verdict.unignored)?.ignored ?? false;
}

const keeping = ({ base, patterns }: Rules[number], folder: string): Rules[number] => ({
  base,
  patterns: ignore()
    .add(patterns)
    .add(`!/${folder.slice(base.length)}/`),
});

/** Links to folders could loop, and links out of the app could bring in anything. */
function isLinkToFileInside(path: string, realRoot: string): boolean {
  try {
    return statSync(path).isFile() && realpathSync(path).startsWith(realRoot + sep);
  } catch {
    return false;
  }
}

/** Text without a byte order mark, with line feeds. */
export function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n");
}

export function isTestFile(path: string): boolean {
  return /(^|\/)(tests?|__tests__|__mocks__|spec|e2e|cypress)\/|(^|\/)(test_[^/]*|conftest|tests?)\.py$|[._-](test|spec)\.\w+$/.test(path);
}
