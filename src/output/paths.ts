import { isAbsolute, relative } from "node:path";

export const BLUEPRINT = "blueprint.json";
/** Its presence marks a folder as one that samshift wrote. */
export const RECORD = ".samshift/files.json";

/** True for the folder itself too. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(/[\\/]/)[0] !== ".." && !isAbsolute(way);
}
