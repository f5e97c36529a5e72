import { UNKNOWN } from "../../analysis/evaluate/values";
import type { Step, WebApp } from "../../analysis/frameworks/model";
import { FRAMEWORKS } from "../../analysis/libraries";
import { Requests } from "../../analysis/requests";
import { loadHandler } from "./exports";
import type { FunctionCode } from "./function-code";
import { createMachine } from "../../analysis/libraries";
import { RuntimeModel } from "./runtime-model";

/** Follows an ordinary handler, for the functions that share it. One that holds a web app can reach all its routes. */
export function followPlain(sharing: [FunctionCode, ...FunctionCode[]], runtimeFile?: string): void {
  const [first] = sharing;
  first.project.python.roots = first.roots;
  const machine = createMachine(first.project);
  if (runtimeFile) new RuntimeModel(machine, runtimeFile);
  const [{ value, site }] = [loadHandler(machine, first), ...sharing.slice(1).map((code) => loadHandler(machine, code))];
  if (first.isExported === false) return;
  const invoke = (): typeof UNKNOWN => machine.call(value, [UNKNOWN, UNKNOWN, ...(first.isPython ? [] : [UNKNOWN])], site);
  const step: Step = { role: "handler", value, site, run: () => (invoke(), { passes: false }) };
  const apps = FRAMEWORKS.flatMap((framework) => framework.apps(machine));
  const app: WebApp = {
    framework: apps[0]?.framework ?? "express",
    site,
    value,
    rules: apps.flatMap(({ rules }) => rules),
    unmatched: [step, ...apps.flatMap(({ unmatched }) => unmatched)],
    descriptionPaths: [],
    reach: [],
  };
  const requests = new Requests(machine, app);
  const routed = requests.factsOf(app.rules.flatMap((rule) => requests.stepsOf(rule)));
  const direct = sharing.length === 1 ? [...machine.request(invoke).facts, ...routed] : [];
  const sure = [...machine.startup.facts, ...direct];
  const likely = [...sure, ...requests.all()];
  for (const code of sharing) code.reach = { sure, likely, possible: likely };
}
