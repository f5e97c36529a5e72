/** Reads a folder that holds one app or several services, in any of the languages. */
import { realpathSync } from "node:fs";
import { relative } from "node:path";
import { analyse, type Analysis, type AnalysisOptions } from "../../analysis/analysis";
import { SeveralApps } from "../../analysis/project/app-folder";
import { Project } from "../../analysis/project/project";
import { UserError } from "../../errors";
import { type Model, ModelBuilder } from "../model";
import { javaFiles, readJava } from "./java";
import { readScripts } from "./script";

export async function readCode(folder: string, options: AnalysisOptions): Promise<Model> {
  const project = await Project.open(folder, options.unsaved);
  const builder = new ModelBuilder();
  const hasJava = javaFiles(project).length > 0;
  if (hasJava) await readJava(project, builder);
  const hasScripts = project
    .codeFiles()
    .some((path) => /\b(express|flask|fastapi)\b/.test(project.text(path)) && !path.includes("/resources/"));
  const analyses = hasJava && !hasScripts ? [] : await analyseAll(folder, options, builder.notes, hasJava);
  for (const analysis of analyses)
    readScripts(analysis, builder, relative(realpathSync(folder), realpathSync(analysis.project.root)).replaceAll("\\", "/") || ".");
  const model = builder.build();
  if (model.units.length === 0)
    throw new UserError(`No class could be read in ${folder}.`, model.notes[0] ?? "Pass the folder that holds the app's source.");
  return model;
}

/** Where there is other code to report on, an app that cannot be read is a note and no error. */
async function analyseAll(folder: string, options: AnalysisOptions, notes: string[], hasOtherCode: boolean): Promise<Analysis[]> {
  try {
    return [await analyse(folder, options)];
  } catch (error) {
    if (error instanceof SeveralApps && error.choices.every(({ entry }) => !entry)) {
      const analyses: Analysis[] = [];
      for (const { folder: inner } of error.choices) {
        const prefix = `${relative(folder, inner).replaceAll("\\", "/")}/`;
        const unsaved = [...(options.unsaved ?? [])].filter(([path]) => path.startsWith(prefix));
        analyses.push(
          ...(await analyseAll(inner, { unsaved: new Map(unsaved.map(([path, text]) => [path.slice(prefix.length), text])) }, notes, true)),
        );
      }
      return analyses;
    }
    if (!hasOtherCode || !(error instanceof UserError)) throw error;
    notes.push(`The app in ${folder} was left out. ${error.message.split("\n")[0]}`);
    return [];
  }
}
