/** The small changes that code needs on Lambda, wherever it ends up. Outside Lambda, each leaves its behaviour alone. */
import { listEntities, stateDesignTypes } from "./orm";
import { distinctSites, factsOf } from "../analysis/evaluate/facts";
import type { Site } from "../analysis/evaluate/values";
import { languageOf } from "../analysis/languages/parse";
import {
  type Call,
  contains,
  dottedName,
  type Entry,
  type Member,
  type SourceFile,
  type Span,
  stringOf,
} from "../analysis/languages/syntax";
import { EnvFiles } from "../analysis/libraries/dotenv-safe";
import { WorkerQueues } from "../analysis/libraries/worker-queues";
import { MADE_APP } from "../analysis/main-block";
import { packagePathsIn } from "../analysis/project/package-files";
import { tableVariables } from "../blueprint/table-variables";
import { ancestorsOf } from "../slicing/endpoints";
import { useTheRole } from "./clients";
import { listDynamicImports } from "./dynamic-imports";
import { endsLine, indentAt, indentUnit, lineStart, withComments } from "./edits";
import { keepPlaces } from "./node-places";
import { type Sources, styleOf } from "./sources";
import { waitForWork } from "./waiting";

export function adapt(sources: Sources): void {
  const { analysis } = sources.plan;
  overrideTableNames(sources);
  useTheRole(sources);
  nameJobs(sources);
  skipSetup(sources);
  for (const client of sources.plan.slices.setup.channels) sources.wrap(client, "from_stack");
  for (const queue of distinctSites([...analysis.machine.store(WorkerQueues).found.keys()])) sources.wrap(queue, "drained");
  if (analysis.app.framework !== "express") {
    skipUnguardedServer(sources);
    return runMainBlock(sources);
  }
  waitForWork(sources);
  listDynamicImports(sources);
  for (const call of distinctSites(analysis.machine.store(EnvFiles).asked)) sources.wrap(call, "envFile");
  listEntities(sources);
  stateDesignTypes(sources);
  for (const file of [...analysis.files].filter(languageOf).map((path) => analysis.project.source(path))) {
    keepPlaces(sources, file);
    for (const { node } of packagePathsIn(file)) sources.wrap({ file, node }, "packagePath");
  }
}

function overrideTableNames(sources: Sources): void {
  for (const { variable, literals } of tableVariables(sources.plan.analysis).values()) {
    for (const { file, node } of literals) {
      const style = styleOf(sources.plan, file);
      if (file.language === "python") sources.editsOf(file).wrap(node, `${style.runtime}.setting(${style.string(variable)}, `, ")");
      else sources.editsOf(file).wrap(node, `process.env.${variable} ?? `, "");
    }
  }
}

/** A call that runs once for each job of a table takes their names in turn. */
function labelOf(style: ReturnType<typeof styleOf>, jobs: { name: string }[]): string {
  const names = jobs.map(({ name }) => style.string(name));
  return names.length > 1 ? `[${names.join(", ")}]` : names[0]!;
}

/** What `schedule` takes after the job, as `scheduled` takes it. */
function passedOn(call: Call | undefined, text: (span: Span) => string): string[] {
  const given = call?.callee.kind === "member" && call.callee.name === "do" ? call.args.slice(1) : [];
  const [positional, named] = [false, true].map((isNamed) =>
    given
      .filter(({ name }) => Boolean(name) === isNamed)
      .map(text)
      .join(", "),
  );
  return [positional && `args=[${positional}]`, named && `kwargs=dict(${named})`].flatMap((part) => part || []);
}

function nameJobs(sources: Sources): void {
  const jobs = sources.plan.analysis.jobs.map((job) => ({ ...job, ...job.site }));
  for (const { file, node, name, kept, call, loop, isListed, restart } of distinctSites(jobs)) {
    if (restart && restart.node !== node)
      sources.editsOf(restart.file).replace(restart.node, (text) => {
        const own = styleOf(sources.plan, restart.file);
        const work = restart.file.language === "python" ? (restart.node.callee as Member).object : restart.node.args[0]!;
        return `${own.runtime}.scheduled(${own.string(name)}, ${text(work)})`;
      });
    if (loop) {
      const { worker } = loop;
      const edits = sources.editsOf(worker.file);
      const note = "One round for each run. The schedule is in template.yaml.";
      if (loop.header) edits.replace(loop.header, "for _ in range(1)");
      if (loop.sleep) edits.replace(loop.sleep, loop.header ? `${loop.isNested ? "pass  " : ""}# ${note}` : `/* ${note} */`);
      if (kept.length === 0) {
        const own = styleOf(sources.plan, worker.file);
        const indent = indentAt(worker.file, worker.node.start);
        // One loop may be started for several jobs.
        const sharing = jobs.filter((job) => job.loop?.worker.node === worker.node && job.kept.length === 0);
        const mark = `@${own.runtime}.scheduled_job(${labelOf(own, sharing)}, starts=True)\n${indent}`;
        if (sharing[0]!.name === name) edits.insert(worker.node.start, mark);
        continue;
      }
    }

    const style = styleOf(sources.plan, file);
    const label = labelOf(
      style,
      jobs.filter((job) => job.node === node),
    );
    if (isListed) {
      pauseListed(sources, { file, node }, kept as Entry[], label);
      continue;
    }
    const isDecorator = file.text[node.start - 1] === "@";
    const starts = call && /repeat_every/.test(dottedName(call.callee) ?? "") ? ["starts=True"] : [];
    sources.editsOf(file).replace(node, (text) => {
      const indent = indentAt(file, node.start);
      // An argument that had its own lines comes up to the call's line, with its body.
      const shift = (span: Span): string =>
        text(span).replaceAll(
          `\n${indentAt(file, span.start)}`,
          file.multilineStrings.some((string) => contains(span, string)) ? "$&" : `\n${indent}`,
        );
      return `${style.runtime}.${isDecorator ? "scheduled_job" : "scheduled"}(${[label, ...kept.map(shift), ...passedOn(call, shift), ...starts].join(", ")})`;
    });
  }
}

/** An entry of Flask-APScheduler's `JOBS` stays in the list, but never comes due there. */
function pauseListed(sources: Sources, { file, node }: Site, entries: Entry[], label: string): void {
  const style = styleOf(sources.plan, file);
  sources.editsOf(file).replace(node, (text) => {
    const given = entries.map(({ key, value }) =>
      stringOf(key) === "func" ? { at: 0, code: text(value) } : { at: 1, code: `${stringOf(key)}=${text(value)}` },
    );
    const job = `${style.runtime}.scheduled(${[label, ...given.sort((a, b) => a.at - b.at).map(({ code }) => code)].join(", ")})`;
    const passed = entries.filter(({ key }) => stringOf(key) !== "func").map(text);
    return `{${[`${style.string("id")}: ${label}`, `${style.string("func")}: ${job}`, ...passed, `${style.string("next_run_time")}: None`].join(", ")}}`;
  });
}

function skipSetup(sources: Sources): void {
  for (const { file, node, block } of distinctSites(sources.plan.slices.setup.calls)) {
    const { runtime } = styleOf(sources.plan, file);
    const ancestors = ancestorsOf(file, node);
    const statement = ancestors.findLast(({ kind }) => kind === "expression");
    if (file.language === "python") skipInPython(sources, block ?? { file, node: statement! }, `${runtime}.skips_setup()`);
    else if (
      statement &&
      ancestors.slice(ancestors.indexOf(statement) + 1).every(({ kind }) => kind === "unary") &&
      isInBlock(file, statement)
    ) {
      sources.editsOf(file).wrap(statement, `if (!${runtime}.skipsSetup()) `, "");
    } else {
      // Without semicolons, a line that starts with a parenthesis would continue the one before.
      const guard = statement?.start === node.start && !styleOf(sources.plan, file).semicolon ? ";" : "";
      sources.editsOf(file).wrap(node, `${guard}(${runtime}.skipsSetup() ? Promise.resolve() : `, ")");
    }
  }
}

function skipInPython(sources: Sources, { file, node }: Site, test: string): void {
  const [indent, unit] = [indentAt(file, node.start), indentUnit(file)];
  const sharesLine = lineStart(file, node.start) + indent.length < node.start || !endsLine(file, node);
  const isInString = file.multilineStrings.some((string) => contains(node, string));
  sources.editsOf(file).replace(node, (text) => {
    if (sharesLine) return `${test} or ${text(node)}`;
    return `if not ${test}:\n${indent}${unit}${isInString ? text(node) : text(node).replace(/\n(?=.)/g, `\n${unit}`)}`;
  });
}

const isInBlock = (file: SourceFile, { end }: Span): boolean => !/^\s*else\b/.test(file.text.slice(end, end + 40));

/** A module that starts its server as it loads would never finish loading. */
function skipUnguardedServer(sources: Sources): void {
  for (const { callee, origin, invocation } of factsOf(sources.plan.analysis.machine.startup.facts, "external")) {
    const isOwnStatement = origin?.node.kind === "expression" && origin.node.value === invocation.call;
    if (!isOwnStatement || !/^(flask\.Flask\(\)\.run|uvicorn\.run|waitress\.serve)$/.test(callee.path)) continue;
    const { file, node } = origin;
    sources.editsOf(file).wrap(node, `if not ${styleOf(sources.plan, file).runtime}.on_lambda():\n${indentUnit(file)}`, "");
  }
}

const codeOf = (code: Span | string, text: (span: Span) => string): string => (typeof code === "string" ? code : text(code));

/** Python's main block does part of the start-up here, so Lambda runs it too, up to the server. */
function runMainBlock(sources: Sources): void {
  const { entry, project } = sources.plan.analysis;
  if (!entry.mainBlock) return;
  const { guard, serves, setsUp, main, made } = entry.mainBlock;
  for (const { app, statement: stop, isAwaited } of main?.stops ?? []) {
    const indent = indentAt(stop.file, stop.node.start);
    const span = { start: withComments(stop.file, stop.node), end: stop.node.end };
    const leave = `if ${styleOf(sources.plan, stop.file).runtime}.on_lambda():\n${indent}${indentUnit(stop.file)}return${isAwaited ? " await" : ""}`;
    sources.editsOf(stop.file).replace(span, (text) => `${leave} ${codeOf(app, text)}\n${indent}${text(span)}`);
  }
  if (!setsUp && !made) return;
  const file = project.source(entry.file);
  const edits = sources.editsOf(file);
  const onLambda = `${styleOf(sources.plan, file).runtime}.on_lambda()`;
  const first = withComments(file, serves);
  const rest = { start: setsUp ? first - indentAt(file, first).length : guard.start, end: serves.end };
  if (setsUp) edits.wrap(guard.test, "", ` or ${onLambda}`);
  edits.replace(rest, (text) => {
    const making = made ? `if ${onLambda}:\n${indentUnit(file)}${MADE_APP} = ${codeOf(made, text)}\n\n` : "";
    return setsUp ? `\n${making}${file.text.slice(guard.start, guard.test.end)}:\n${text(rest)}` : making + text(rest);
  });
}
