/** package.json and requirements.txt, and what they provide. */
import { posix } from "node:path";
import { parseDocument } from "yaml";
import { BROUGHT_ALONG, importNamesOf, normalise } from "../../analysis/project/python-packages";
import { memoized } from "../../collections";
import { asFields, type Fields } from "../../sam/values";
import { BOM, type Files, type Location } from "../files";
import { Source } from "../stack/source";
import type { FunctionCode } from "./function-code";
import type { Import } from "./imports";
import { type Layer, nodeRootOf, pythonRootsOf } from "./layout";

/** Each import of each function asks about the same few files. */
function readOnce<Content>(read: (files: Files, path: string) => Content): (files: Files, path: string) => Content {
  const knownIn = memoized((_files: Files) => new Map<string, Content>());
  return (files, path) => {
    const known = knownIn(files);
    if (!known.has(path)) known.set(path, read(files, path));
    return known.get(path) as Content;
  };
}

export const readJson = readOnce(parseJson);
const readRequirements = readOnce((files, path) => requirementsIn(files, path));
const readImportNames = readOnce((files, path) => new Set(readRequirements(files, path)?.flatMap(({ name }) => importNamesOf(name))));

function parseJson(files: Files, path: string): Fields {
  try {
    return asFields(JSON.parse(files.text(path)?.replace(BOM, "") ?? "{}"));
  } catch {
    // The dependencies check reports it.
    return {};
  }
}

export function jsonSource(files: Files, path: string): Source {
  const text = files.text(path) ?? "";
  return new Source(path, text, parseDocument(text, { uniqueKeys: false }));
}

export const dependenciesIn = (manifest: Fields): Fields => ({
  ...asFields(manifest.optionalDependencies),
  ...asFields(manifest.dependencies),
});

export function foldersAbove(folder: string): string[] {
  return folder === "." ? ["."] : [folder, ...foldersAbove(posix.dirname(folder))];
}

export interface Requirement {
  name: string;
  at: Location;
}

/** Undefined when a line does not say plainly what it installs. */
export function requirementsIn(files: Files, file: string, seen = new Set<string>()): Requirement[] | undefined {
  const text = files.text(file) ?? "";
  const found: Requirement[] = [];
  if (text.includes("\0")) return undefined;
  for (const { 0: line, index } of seen.has(file) ? [] : text.matchAll(/[^\s#][^\r\n#]*|#.*/g)) {
    const included = line.match(/^(?:-r|--requirement)[\s=]*(\S+)/)?.[1];
    const name = line.match(/^[A-Za-z0-9][\w.-]*(?=\s*($|[[<>=!~;@(\\]))/)?.[0];
    const more = included ? requirementsIn(files, posix.join(posix.dirname(file), included), seen.add(file)) : [];
    if (!more || (!name && !/^(#|-(?!e))/.test(line))) return undefined;
    found.push(...more, ...(name ? [{ name: normalise(name), at: { file, start: index, end: index + line.trimEnd().length } }] : []));
  }
  return found;
}

export const provides = ({ name }: Pick<Requirement, "name">, imported: string): boolean =>
  importNamesOf(name).includes(imported.toLowerCase());

/** Whether installing or copying a folder gives the package. `perhaps` is for what another dependency may bring along. */
export type Supply = "yes" | "perhaps" | "no";

export const bestOf = (supplies: Supply[]): Supply => (supplies.includes("yes") ? "yes" : supplies.includes("perhaps") ? "perhaps" : "no");

/** What brings other packages along. Any other requirement may do so too, but with one that is not imported itself. */
const PYTHON_HOSTS: Record<string, RegExp> = {
  sqlalchemy: /alchem|sqlmodel|alembic|migrate/,
  jwt: /jwt|msal|github|twilio/,
  pydantic: /fastapi|pydantic|sqlmodel|openai|anthropic|langchain|powertools|strands|mcp/,
};

/** Requirements in another form, which the user's own build exports. */
export const hasOtherManifest = (files: Files, folder: string): boolean =>
  !files.isFile(posix.join(folder, "requirements.txt")) && files.list(folder).some((name) => /^(pyproject\.toml|Pipfile)$/.test(name));

export const holds = (files: Files, folder: string, module: string): boolean =>
  files.list(folder).some((entry) => entry.replace(/\.(py|.*so)$/, "") === module);

export function pythonSupply(files: Files, folder: string, { package: name = "" }: Import, code: FunctionCode): Supply {
  const list = posix.join(folder, "requirements.txt");
  const requirements = readRequirements(files, list);
  if (!requirements || hasOtherManifest(files, folder)) return "yes";
  if (readImportNames(files, list).has(name.toLowerCase()) || holds(files, folder, name)) return "yes";
  const imported = code.imports.flatMap((each) => each.package ?? []);
  const isBroughtAlong = BROUGHT_ALONG.has(name) && requirements.some((each) => PYTHON_HOSTS[name]?.test(each.name) ?? true);
  if (isBroughtAlong) return "yes";
  const mayBringIt = (each: Requirement): boolean =>
    each.name.split("-").includes(name) ||
    !(
      /^(boto3|botocore|flask|fastapi|pyjwt|werkzeug|pydantic|python-multipart)$/.test(each.name) ||
      (stackIsOurs(code) && imported.some((other) => provides(each, other)))
    );
  return requirements.some(mayBringIt) ? "perhaps" : "no";
}

/** A generated list names all that the app imports, so nothing is left to another package to bring. */
const stackIsOurs = (code: FunctionCode): boolean => code.generated !== undefined;

export function nodeSupply(files: Files, folder: string, { package: name = "" }: Import, code: FunctionCode): Supply {
  const manifest = readJson(files, posix.join(folder, "package.json"));
  const declared = Object.keys(dependenciesIn(manifest));
  if (declared.includes(name) || manifest.workspaces) return "yes";
  const lock = readJson(files, posix.join(folder, "package-lock.json"));
  const locked = asFields(lock.packages)[`node_modules/${name}`];
  if (name in asFields(manifest.devDependencies)) return code.bundle && !code.generated ? "perhaps" : "no";
  if (files.isFolder(posix.join(folder, "node_modules", name)) && !files.exists(posix.join(folder, "package.json"))) return "yes";
  if (lock.packages)
    return locked && !asFields(locked).dev && declared.length > 0 && !(name in asFields(asFields(asFields(lock.packages)[""]).dependencies))
      ? "perhaps"
      : "no";
  return declared.some((other) => other !== "esbuild") && !code.generated ? "perhaps" : "no";
}

export function layerSupply(files: Files, layer: Layer, wanted: Import, code: FunctionCode): Supply {
  const name = wanted.package ?? "";
  if (!code.isPython) {
    if (layer.isBuilt) return nodeSupply(files, layer.folder, wanted, code);
    const root = nodeRootOf(layer);
    if (files.isFolder(posix.join(root, "node_modules", name))) return "yes";
    return name in dependenciesIn(readJson(files, posix.join(root, "package.json"))) ? "perhaps" : "no";
  }
  const roots = pythonRootsOf(layer, code);
  if (roots.some((root) => holds(files, root, name))) return "yes";
  return layer.isBuilt ? pythonSupply(files, layer.folder, wanted, code) : "no";
}
