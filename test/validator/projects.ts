/** Projects on disk for the validator's tests. */
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../src/pipeline";
import { fixAll, type FixResult } from "../../src/validator";
import { folderWith } from "../support/folders";

export const APPS_FOLDER = join(__dirname, "../apps");
export const APPS = readdirSync(APPS_FOLDER).filter((name) => existsSync(join(APPS_FOLDER, name, "app")));

const scratch = folderWith();

export class Folder {
  readonly dir = folderWith();

  constructor(files: Record<string, string> = {}) {
    for (const [path, text] of Object.entries(files)) this.write(path, text);
  }

  path(file: string): string {
    return join(this.dir, file);
  }

  read(file: string): string {
    return readFileSync(this.path(file), "utf8");
  }

  write(file: string, text: string): void {
    folderWith({ [file]: text }, this.dir);
  }

  async fix(): Promise<FixResult> {
    const result = await fixAll(this.dir);
    for (const [file, text] of result.changed) this.write(file, text);
    return result;
  }
}

/** A fresh copy of what `migrate` makes of a test app. */
export async function migrated(app: string): Promise<Folder> {
  const out = join(scratch, app);
  if (!existsSync(out)) await run(join(APPS_FOLDER, app, "app"), "migrate", { out });
  const copy = new Folder();
  cpSync(out, copy.dir, { recursive: true });
  return copy;
}
