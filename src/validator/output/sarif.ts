import { version } from "../../../package.json";
import { groupBy } from "../../collections";
import type { Edit, Finding } from "../finding";

const artifactOf = (file: string): object => ({ uri: file.split("/").map(encodeURIComponent).join("/") });

/** In a SARIF message, braces mark a placeholder and `[text](target)` a link. */
const messageOf = (text: string): object => ({ text: text.replace(/[{}]/g, "$&$&").replaceAll("](", "\\](") });

function changesOf(edits: Edit[]): object[] {
  return [...groupBy(edits, ({ file }) => file)].map(([file, own]) => ({
    artifactLocation: artifactOf(file),
    replacements: own.map(({ start, end, text }) => ({
      deletedRegion: { charOffset: start, charLength: end - start },
      insertedContent: { text },
    })),
  }));
}

/** SARIF 2.1.0, with paths from the project's folder. */
export function toSarif(findings: Finding[]): object {
  const rules = [...groupBy(findings, ({ check }) => check)].map(([id, [{ docs }]]) => ({ id, helpUri: docs }));
  const results = findings.map(({ id, check, severity, file, range: { start, end }, message, fix }) => ({
    ruleId: check,
    level: severity,
    message: messageOf(message),
    partialFingerprints: { "samshift/v1": id },
    locations: [
      {
        physicalLocation: {
          artifactLocation: artifactOf(file),
          region: { startLine: start.line + 1, startColumn: start.character + 1, endLine: end.line + 1, endColumn: end.character + 1 },
        },
      },
    ],
    fixes: fix && [{ description: messageOf(fix.title), artifactChanges: changesOf(fix.edits) }],
  }));
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "samshift", version, rules } }, columnKind: "utf16CodeUnits", results }],
  };
}
