/** One editor for the whole run, and a window with a workspace of its own for each suite. */
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assetPath } from "../../src/assets";
import { writeFiles } from "./files";
import { launch, type Launched } from "./launch";
import { Workbench } from "./workbench";

export const scratch = realpathSync(mkdtempSync(join(tmpdir(), "samshift-editor-")));
/** First on the editor's PATH, for a test's stand-ins. */
export const bin = join(scratch, "bin");
const editors = new Map<boolean, Promise<Launched>>();
const profileOf = (asksForTrust: boolean): string => join(scratch, asksForTrust ? "profile-untrusted" : "profile");

after(async () => {
  for (const editor of editors.values()) await (await editor).stop();
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

/** Settings that a workspace cannot give, for the windows that open next. */
export function setMachineSettings(settings: object): void {
  writeFiles(profileOf(false), { "data/Machine/settings.json": JSON.stringify(settings) });
}

/** Opens a window for the suite. Its tests build on each other, so a failure leaves a screenshot and skips the rest. */
export function useWindow(workspace: string, prepare: () => void, asksForTrust = false): () => Workbench {
  let workbench: Workbench;
  let close: (() => Promise<void>) | undefined;
  let hasFailed = false;
  before(async () => {
    prepare();
    if (!editors.has(asksForTrust)) editors.set(asksForTrust, launch({ dir: profileOf(asksForTrust), asksForTrust, bin }));
    const window = await (await editors.get(asksForTrust)!).open(workspace);
    close = window.close;
    workbench = new Workbench(window.page);
    await workbench.ready();
    if (workspace.endsWith(".code-workspace")) await workbench.loadFolders();
  });
  beforeEach(function () {
    if (hasFailed) this.skip();
  });
  afterEach(async function () {
    if (this.currentTest!.state !== "failed") return;
    hasFailed = true;
    await workbench.page.screenshot({
      path: assetPath(".tools", "editor-failures", `${this.currentTest!.fullTitle().replace(/\W+/g, "-")}.png`),
    });
  });
  after(() => close?.());
  return () => workbench;
}
