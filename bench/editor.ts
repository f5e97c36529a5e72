/** Times the packaged extension in a real editor, on the 31-route app. Run `npm run package` first. */
import "../test/support/offline";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { copyApp, read } from "../test/editor/files";
import { launch, type Launched, VSIX } from "../test/editor/launch";
import { eventually, Workbench } from "../test/editor/workbench";

const WINDOWS = 3;

/** Each run has a new window, so the time to the blueprint includes activating the extension and starting its thread. */
async function measure(editor: Launched, folder: string): Promise<{ blueprint: number; edits: Record<string, number[]>; stall: number }> {
  copyApp("ecommerce", folder);
  const { page, close } = await editor.open(folder);
  const ui = new Workbench(page);
  await ui.ready();
  await ui.command("Probe: Start");
  await ui.notification("Probing").waitFor();

  await ui.command("Migrate to SAM");
  const start = performance.now();
  await eventually(async () => (await ui.panel.getByText("Ready: 31 routes").isVisible()) || Promise.reject(new Error("No blueprint.")));
  const blueprint = performance.now() - start;

  await ui.panel.getByRole("button", { name: "Generate" }).click();
  await ui.panel.getByText("No findings").waitFor();
  await ui.command("Probe: Finish");
  await ui.notification("Probed").waitFor({ timeout: 240_000 });
  const probed = JSON.parse(read(`${folder}.json`));
  await close();
  return { blueprint, ...probed };
}

function row(title: string, goal: number, times: number[]): string {
  const sorted = times.toSorted((a, b) => a - b).map(Math.round);
  return `| ${title} | ${goal} ms | ${sorted[sorted.length >> 1]} ms | ${sorted.at(-1)} ms | ${times.length} |`;
}

async function main(): Promise<void> {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "samshift-bench-")));
  const probe = join(dir, "probe.vsix");
  await createVSIX({
    cwd: join(__dirname, "editor-probe"),
    packagePath: probe,
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });
  const editor = await launch({ dir: join(dir, "profile"), extensions: [VSIX, probe] });
  try {
    const runs = [];
    for (let index = 0; index < WINDOWS; index++) runs.push(await measure(editor, join(dir, `shop${index}`)));
    console.log("| Measure | Goal | Median | Worst | Samples |\n|---|---|---|---|---|");
    console.log(
      row(
        "Command to blueprint on screen",
        2000,
        runs.map(({ blueprint }) => blueprint),
      ),
    );
    for (const name of Object.keys(runs[0]!.edits)) {
      const times = runs.flatMap(({ edits }) => edits[name]!);
      console.log(row(`${name}, to fresh findings`, 200, times));
    }
    console.log(
      row(
        "Longest stall of the extension host",
        50,
        runs.map(({ stall }) => stall),
      ),
    );
    console.log(`\nLoad average: ${loadavg()[0]!.toFixed(1)}`);
  } finally {
    await editor.stop();
    rmSync(dir, { recursive: true, force: true });
  }
}

void main();
