import { costOf, priceOf, tokensIn } from "./claude/budget";
import type { Settings } from "./claude/settings";
import { MONOLITH, type Workspace } from "./tools/workspace";
import type { Estimate } from "./types";
import type { Work } from "./work";

/** Assumed for one step of one agent, not measured. */
const STEP = { turns: 6, promptTokens: 5000, maxReadTokens: 20_000, outputTokens: 4000 };
const FIXED_STEPS = 5;

export const costNotice = ({ model, budget }: Settings, dollars: number): string[] => [
  `A rough estimate of the cost is $${dollars.toFixed(2)}, and it stops before $${budget}.`,
  ...(priceOf(model) ? [] : ["This model's price is not known, so the highest one is assumed."]),
];

export function estimateFor(work: Work, workspace: Workspace, settings: Settings, resumed: number): Estimate {
  const { model, budget, baseUrl } = settings;
  const files = workspace.paths();
  const own = files.filter((path) => path.startsWith(MONOLITH));
  const codeBytes = workspace.code().reduce((sum, path) => sum + workspace.read(path).length, 0);
  const functions = work.blueprint.lambda_functions.filter((fn) => work.hasBlocker(fn) || work.native.includes(fn.name));
  const steps = work.blockers.length + functions.length > 0 ? FIXED_STEPS + functions.length : 1;
  const context = STEP.promptTokens + Math.min(2 * tokensIn(codeBytes), STEP.maxReadTokens);
  const tokens = { cacheWriteTokens: context, cacheReadTokens: context * (STEP.turns - 1), outputTokens: STEP.outputTokens };
  const dollars = steps * costOf(model, tokens);
  const text = [
    `${model} at ${new URL(baseUrl).host} will be sent the analysis, the blueprint, failed replays, and the files that it asks for, ` +
      `out of ${own.length} in your app and ${files.length - own.length} in the generated project.`,
    "Files such as .env and keys are never sent, and values in code that look like secrets are hidden.",
    "The code that it writes is built and run on this machine, with no cloud credentials, to check it.",
    ...costNotice(settings, dollars),
    resumed > 0 ? `${resumed} answers from an earlier run are used again at no cost.` : "",
  ];
  return { text: text.filter(Boolean).join("\n"), files, dollars, budget };
}
