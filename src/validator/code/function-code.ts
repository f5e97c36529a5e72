/** Each function's handler, imports and reach. */
import { join, posix } from "node:path";
import type { Fact } from "../../analysis/evaluate/facts";
import { readText } from "../../analysis/project/files";
import type { Project } from "../../analysis/project/project";
import { UserError } from "../../errors";
import { type Files, isInside } from "../files";
import { gatewayRoutes } from "../stack/routes";
import type { Stack } from "../stack/stack";
import { followGenerated, type Generated, generatedEntries } from "./generated";
import { findHandler, type Handler } from "./handler";
import { followImports, type Import, type Imports } from "./imports";
import { type Layout, layoutOf, rootsOf } from "./layout";
import { openProject, readsAlike } from "./open-project";
import { followPlain } from "./plain";
import { isRuntimeEntry } from "./runtime-model";
import { groupBy } from "../../collections";

/** What a function can do. Each list holds the one before it. */
export interface Reach {
  /** A request can get here. */
  sure: Fact[];
  /** Also what a package may call back, and what a handler that several functions share may do for any of them. */
  likely: Fact[];
  /** Also what justifies a grant without demanding one. */
  possible: Fact[];
}

export interface FunctionCode extends Layout, Imports {
  project: Project;
  handler: Handler;
  /** Python's path. */
  roots: string[];
  /** Whether the handler's module has the export; undefined when that cannot be told. */
  isExported?: boolean;
  exports: string[];
  parameterCount?: number;
  reach?: Reach;
  generated?: Generated;
  /** Why the code could not be followed. */
  failure?: UserError;
}

/** The last reading for each template, since most edits to a template leave its code as it was. */
const lastRead = new Map<string, { inputs: string; project: Project; all: FunctionCode[] }>();

export async function readCode(files: Files, stack: Stack): Promise<FunctionCode[]> {
  const layouts = stack.functions.flatMap((fn) => layoutOf(files, stack, fn) ?? []);
  if (layouts.length === 0) return [];
  const project = await openProject(files);
  const all = layouts.map((layout): FunctionCode => {
    const roots = rootsOf(layout);
    return { ...layout, project, roots, handler: findHandler(project, stack, layout), files: new Set(), imports: [], exports: [] };
  });
  const inputs = inputsOf(project, stack, all);
  const earlier = lastRead.get(stack.template.file);
  if (earlier?.inputs === inputs && readsAlike(earlier.project, project))
    return earlier.all.map((code, index) => ({ ...code, ...layouts[index]!, project }));
  followAll(project, stack, all);
  if (!all.some(({ failure }) => failure)) lastRead.set(stack.template.file, { inputs, project, all });
  return all;
}

/** All that following the code depends on, besides the text of the files that it reads. */
function inputsOf(project: Project, stack: Stack, all: FunctionCode[]): string {
  return JSON.stringify([
    project.root,
    project.files,
    // The resolver reads these from the disk by itself.
    project.files.filter((path) => /(^|\/)[jt]sconfig[^/]*\.json$/.test(path)).map((path) => readText(join(project.root, path))),
    all.map(({ fn, isPython, folder, roots, handler, layers }) => [
      [fn.id, stack.nameOf(fn), stack.planned.get(fn)?.name, isPython, folder, roots, handler],
      layers.map(({ folder: path, isBuilt }) => [path, isBuilt]),
    ]),
    gatewayRoutes(stack).map(({ event, method, path }) => [event.fn.id, method, path]),
    stack.blueprint?.lambda_invoke_permissions,
  ]);
}

function followAll(project: Project, stack: Stack, all: FunctionCode[]): void {
  const found = all.filter(({ handler }) => handler.file);
  const resolved = new Map<string, Map<string, Import[]>>();
  const follow = (code: FunctionCode, more: string[] = []): void => {
    project.python.roots = code.roots;
    // Functions resolve a shared file's imports alike, unless their own folders have modules that it might name.
    const own = code.isPython ? project.list(code.folder)?.filter((name) => !isOwnModule(code, name, more)) : [];
    const key = JSON.stringify([code.isPython, code.roots.slice(1), own]);
    if (!resolved.has(key)) resolved.set(key, new Map());
    const known = resolved.get(key)!;
    Object.assign(code, followImports(project, code, [code.handler.file!, ...more], known));
    for (const path of code.files) if (code.isPython && isInside(code.folder, path)) known.delete(path);
  };
  for (const code of found) attempt([code], () => follow(code));

  const readable = found.filter(({ failure }) => !failure);
  for (const [runtime, group] of groupBy(readable, (code) =>
    code.imports.find(({ file, targets }) => file.path === code.handler.file && targets.some(isRuntimeEntry))?.targets.find(isRuntimeEntry),
  )) {
    if (runtime) {
      attempt(group, () => followGenerated(stack, runtime, group));
      for (const code of group.filter(({ isPython }) => isPython)) attempt([code], () => follow(code, generatedEntries(code)));
    } else {
      for (const sharing of groupBy(group, ({ handler, roots }) => JSON.stringify([handler, roots])).values())
        attempt(sharing, () => followPlain(sharing));
    }
  }
  for (const code of all) if (code.generated && code.reach) code.reach = withinFiles(code.reach, code);
}

const isOwnModule = ({ handler }: FunctionCode, name: string, entries: string[]): boolean =>
  [handler.file!, ...entries].some((path) => posix.basename(path) === name);

/** One evaluation serves all generated functions, so it has also started modules that this one does not load. */
function withinFiles(reach: Reach, { files, generated }: FunctionCode): Reach {
  const loaded = generated!.startup.filter(({ site, origin }) => files.has(site.file.path) && (!origin || files.has(origin.file.path)));
  return { sure: [...loaded, ...reach.sure], likely: [...loaded, ...reach.likely], possible: [...generated!.startup, ...reach.possible] };
}

function attempt(group: FunctionCode[], work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    for (const code of group) code.failure = error;
  }
}
