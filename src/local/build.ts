import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../errors";
import { Template, TEMPLATE_NAMES } from "../sam/template";
import { withLock } from "./lock";
import type { Log } from "./log";
import { lastLines, type Supervisor } from "./processes";
import { bundleLines, rebundle, type SamBuild, setupHash } from "./rebundle";
import { pythonSetupHash, recopy } from "./recopy";
import { surveySources, type Sources } from "./sources";
import { buildEnvironment, type Tools } from "./tools";

export function readProjectTemplate(project: string): Template {
  const file = TEMPLATE_NAMES.map((name) => join(project, name)).find(existsSync);
  if (!file) throw new UserError(`There is no template.yaml in ${project}.`, "Name the folder that `samshift migrate` wrote.");
  return Template.read(file);
}

const builtTemplate = (project: string) => join(project, ".aws-sam", "build", "template.yaml");
/** Inside the build folder, so that any later `sam build` removes it or is newer than it. */
const stampFile = (project: string) => join(project, ".aws-sam", "build", ".samshift-sources");
const changedAt = (file: string) => statSync(file, { throwIfNoEntry: false })?.mtimeMs;

/** The hashes of the sources, the setup and each bundle that .aws-sam/build was made from, if we have seen that build before. */
function readStamp(project: string): string[] | undefined {
  const isStamped = (changedAt(stampFile(project)) ?? -1) >= (changedAt(builtTemplate(project)) ?? Infinity);
  return isStamped ? readFileSync(stampFile(project), "utf8").split("\n") : undefined;
}

/** Whether .aws-sam/build was made from these sources: by content if we have seen the build before, else by time. */
function isBuildFresh(project: string, sources: Sources): boolean {
  const stamp = readStamp(project);
  return stamp ? stamp[0] === sources.hash : sources.newestChangeMs <= (changedAt(builtTemplate(project)) ?? -1);
}

export interface BuildContext {
  supervisor: Supervisor;
  tools: Tools;
  log: Log;
}

/** Runs `sam build` if needed, and gives `use` the built template while no other stack can rebuild it. */
export function withBuild<T>(project: string, runtimes: string[], context: BuildContext, use: (built: Template) => Promise<T>): Promise<T> {
  return withLock(join(project, ".aws-sam", "samshift"), context.supervisor.signal, async () => {
    const [before, template] = [surveySources(project), readProjectTemplate(project)];
    let stamp = readStamp(project) ?? [before.hash];
    if (!isBuildFresh(project, before)) {
      const build = (args: string[]) => samBuild(project, args, runtimes, context);
      const [, setup, ...bundles] = stamp;
      const pythonSetup = pythonSetupHash(project, template);
      if (setup && setup === pythonSetup) recopy(project, template);
      else if (setup && setup === setupHash(project, template)) await buildCode(project, template, bundles, build);
      else await buildAll(project, build);
      const newSetup = setupHash(project, template);
      const parts = newSetup ? [newSetup, ...bundleLines(project, template)] : pythonSetup ? [pythonSetup] : [];
      const after = surveySources(project);
      // If a file was edited during the build, the earlier hash stays and the next start builds again.
      stamp = after.hashWithoutLockFiles === before.hashWithoutLockFiles ? [after.hash, ...parts] : [before.hash];
    }
    writeFileSync(stampFile(project), stamp.join("\n"));
    return use(Template.read(builtTemplate(project)));
  });
}

async function buildAll(project: string, build: SamBuild): Promise<void> {
  // A build that fails or is stopped must not leave an older one looking whole.
  rmSync(builtTemplate(project), { force: true });
  await build([]);
  if (!existsSync(builtTemplate(project))) {
    throw new UserError("sam build wrote nothing to .aws-sam/build.", "Remove build_dir from samconfig.toml.");
  }
}

/** The built template is put back only if all goes well, for the same reason. */
async function buildCode(project: string, template: Template, bundles: string[], build: SamBuild): Promise<void> {
  const kept = readFileSync(builtTemplate(project));
  rmSync(builtTemplate(project));
  await rebundle(project, template, bundles, build);
  writeFileSync(builtTemplate(project), kept);
}

async function samBuild(project: string, args: string[], runtimes: string[], { supervisor, tools, log }: BuildContext): Promise<void> {
  const sam = await tools.sam();
  const env = buildEnvironment(await Promise.all(runtimes.map((runtime) => tools.interpreter(runtime))));
  log("Running sam build.");
  const { ok, output } = await supervisor.run(sam, ["build", ...args], { cwd: project, env });
  if (!ok) throw new UserError(`sam build failed:\n${lastLines(output)}`, `Correct that and try again. The SAM CLI is ${sam}.`);
}
