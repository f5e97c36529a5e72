/**
 * On Linux the editor's watcher misses the subfolders of a folder that arrives whole, as a generated project does, until the
 * window is reloaded. So such a folder's subfolders are watched one by one.
 */
import { type FSWatcher, watch } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";

const MAX_FOLDERS = 2000;

export function watchSubfolders(root: string, isWanted: (path: string) => boolean, onChange: (path: string) => void): { dispose(): void } {
  const watchers = new Map<string, FSWatcher>();
  let isDisposed = false;

  /** `path` may be a file, or be gone: then it cannot be listed. A folder that replaces another needs a new watcher. */
  async function visit(path: string): Promise<void> {
    watchers.get(path)?.close();
    watchers.delete(path);
    await readdir(path);
    if (isDisposed || watchers.has(path) || watchers.size >= MAX_FOLDERS) return;
    const watcher = watch(path, (event, name) => {
      const changed = join(path, name ?? "");
      if (!isWanted(changed)) return;
      if (event === "rename" && name) follow(changed);
      onChange(changed);
    });
    watchers.set(
      path,
      watcher.on("error", () => watcher.close()),
    );
    for (const entry of await readdir(path, { withFileTypes: true }))
      if (entry.isDirectory() && isWanted(join(path, entry.name))) follow(join(path, entry.name));
  }
  const follow = (path: string): void => void visit(path).catch(() => undefined);

  if (process.platform === "linux") follow(root);
  return {
    dispose() {
      isDisposed = true;
      for (const watcher of watchers.values()) watcher.close();
    },
  };
}
