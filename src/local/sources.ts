import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { TEMPLATE_NAMES } from "../sam/template";

/** Installed packages, build output and logs. `sam build` ships no .env file, and we must not read one. */
const NOT_SOURCE = /^(node_modules|\.aws-sam|\.git|\.venv|venv|__pycache__|\.\w+_cache|\.env(\..*)?|.*\.log)$/;
/** An in-source build writes these itself. */
const LOCK_FILE = /(^|[\\/])package-lock\.json$/;

/** Where `samshift verify` keeps its cases and reports. */
export const VERIFICATION_FOLDER = "verification";

export interface Sources {
  hash: string;
  hashWithoutLockFiles: string;
  /** Folders count, so that a deletion shows. */
  newestChangeMs: number;
}

/** The state of the files that a project is built from. `onFile` gets each but the lock files, by a path with forward slashes. */
export function surveySources(project: string, onFile?: (path: string, content: Buffer) => void): Sources {
  const [all, withoutLockFiles] = [createHash("sha256"), createHash("sha256")];
  let newestChangeMs = 0;
  // In a function's or a layer's folder, one of that name is the app's own.
  const reports = TEMPLATE_NAMES.some((name) => existsSync(join(project, name))) ? join(project, VERIFICATION_FOLDER) : undefined;

  function visit(path: string, ancestors: number[]): void {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats || path === reports || ancestors.includes(stats.ino)) return;
    newestChangeMs = Math.max(newestChangeMs, stats.mtimeMs);
    if (stats.isDirectory()) {
      for (const name of readdirSync(path).sort()) if (!NOT_SOURCE.test(name)) visit(join(path, name), [...ancestors, stats.ino]);
    } else if (stats.isFile()) {
      const content = readFileSync(path);
      const hashes = LOCK_FILE.test(path) ? [all] : [all, withoutLockFiles];
      for (const hash of hashes) hash.update(`${relative(project, path)}\0${content.length}\0`).update(content);
      if (!LOCK_FILE.test(path)) onFile?.(relative(project, path).replaceAll(sep, "/"), content);
    }
  }

  visit(project, []);
  return { hash: all.digest("hex"), hashWithoutLockFiles: withoutLockFiles.digest("hex"), newestChangeMs };
}
