import { posix } from "node:path";
import type { Route } from "../../analysis/analysis";
import { languageOf } from "../../analysis/languages/parse";
import { textOf } from "../../analysis/languages/syntax";
import type { Project } from "../../analysis/project/project";
import { parseJson } from "../../local/http";
import { leavesOf } from "../cases/values";
import type { Json } from "../types";
import { codeOf } from "../../analysis/fields/code";

const MAX_CONSTANTS = 12;

/** Values for a path variable that no answer shows: keys and ids in the data files that the route's code loads, and file names. */
export function constantsFor(route: Route, project: Project): Json[] {
  if (!route.path.includes("{")) return [];
  const loaded = new Set(project.closure(codeOf(route).map(({ file }) => file.path)));
  const code = [...loaded].flatMap((path) => (languageOf(path) ? project.text(path) : [])).join("\n");
  // One that is read from disk, and not imported, is at least named.
  const files = project.files.filter(
    (path) => /(?<!package)\.json$/.test(path) && (loaded.has(path) || code.includes(posix.basename(path))),
  );
  const found = files.flatMap((path) => {
    const data = parseJson(project.text(path));
    const ids = leavesOf(data).filter(({ name }) => /^(id|slug|code|sku)$/.test(name));
    return ids.length > 0 ? ids.map(({ value }) => value) : Object.keys(data ?? {}).slice(0, 2);
  });
  // `/manuals/{file+}` may serve the folder `manuals`.
  const folder = /([^/]+)\/\{\w+\+\}$/.exec(route.path)?.[1];
  const served = project.files.flatMap((path) => (folder && `/${path}`.split(`/${folder}/`)[1]) || []);
  // Flask's `<any(en, de):lang>`.
  const choices = route.rules.flatMap(({ site }) => /<any\(\W*(\w+)/.exec(textOf(site.file, site.node))?.[1] ?? []);
  return [...choices, ...served.slice(0, 2), ...found].slice(0, MAX_CONSTANTS);
}
