/** Other people's decompositions: a class-to-service CSV, or only the names of services. */
import { parse } from "csv-parse/sync";
import { groupBy } from "../collections";
import { UserError } from "../errors";
import { distinct } from "./model";
import type { Mapping } from "./score";
import { SHARED, type Unit } from "./types";
import { segmentsOf, shortName, subjectOf, wordsOf } from "./words";

const CLASS_HEADING = /^(class|class ?_?name|module|file|entity)$/i;
const SERVICE_HEADING = /^((micro)?services?|service ?_?name|context|partition|cluster)$/i;
const FORMAT = "Write one `class,service` pair on each line, or only a service's name on each.";

const folded = (name: string): string => name.normalize("NFKC").toLowerCase();

/** Finds the classes that a name may mean: by id, qualified name, name or file, and failing those in any letter case. */
function classFinder(units: Unit[]): (name: string) => Unit[] {
  const keys: ((unit: Unit) => string)[] = [({ id }) => id, ({ qualified }) => qualified, ({ name }) => name, ({ file }) => file];
  const exact = keys.map((key) => groupBy(units, key));
  const loose = keys.map((key) => groupBy(units, (unit) => folded(key(unit))));
  return (name) => exact.map((index) => index.get(name)).find(Boolean) ?? loose.map((index) => index.get(folded(name))).find(Boolean) ?? [];
}

/** The one on most lines, so that a name may hold the others. */
function delimiterOf(text: string): string {
  const lines = text.replace(/"[^"]*"/g, "").split(/[\r\n]/);
  const linesWith = (delimiter: string): number => lines.filter((line) => line.includes(delimiter)).length;
  return ["\t", ";", ","].reduce((best, other) => (linesWith(other) > linesWith(best) ? other : best));
}

function rowsOf(file: string, text: string): { cells: string[]; line: number }[] {
  try {
    const options = {
      bom: true,
      trim: true,
      delimiter: delimiterOf(text),
      relax_column_count: true,
      skip_records_with_empty_values: true,
      skip_empty_lines: true,
      info: true,
    };
    const rows = parse(text.replace(/\r\n?/g, "\n"), options) as unknown as { record: string[]; info: { lines: number } }[];
    const empty = Math.min(...new Set(rows.map(({ record }) => record.findIndex(Boolean))));
    // Our own export puts a quote before what a spreadsheet would run.
    return rows.map(({ record, info }) => ({
      cells: record.slice(empty).map((cell) => cell.replace(/^'(?=[=+@-])/, "")),
      line: info.lines,
    }));
  } catch (error) {
    const { message, lines = 1 } = error as Error & { lines?: number };
    throw new UserError(`This is not valid CSV: ${message}`, FORMAT, { file, line: lines });
  }
}

/** `file` names the mapping in scores and errors. */
export function parseMapping(units: Unit[], file: string, text: string): Mapping {
  const rows = rowsOf(file, text);
  const columnsOf = (cells: string[] = []) =>
    [CLASS_HEADING, SERVICE_HEADING].map((heading) => cells.findIndex((cell) => heading.test(cell))) as [number, number];
  // A spreadsheet may have a title or notes above its heading.
  const headingAt = rows.findIndex(({ cells }) => columnsOf(cells).every((column) => column >= 0));
  const hasHeading = headingAt >= 0;
  const [classAt, serviceAt] = columnsOf(rows[Math.max(headingAt, 0)]?.cells);
  const isList = rows.every(({ cells }) => cells.length === 1);
  const body = rows.slice(isList ? serviceAt + 1 : headingAt + 1);
  if (body.length === 0) throw new UserError("The mapping is empty.", FORMAT, { file, line: 1 });
  if (isList)
    return mapByName(
      units,
      file,
      body.map(({ cells }) => cells[0]!),
    );

  const find = classFinder(units);
  const mapping = {
    name: file,
    assignment: new Map<string, string>(),
    ambiguous: [] as NonNullable<Mapping["ambiguous"]>,
    unknown: [] as string[],
  };
  const spellings = new Map([[SHARED, SHARED]]);
  for (const { cells, line } of body) {
    const [name = "", written] = hasHeading ? [cells[classAt], cells[serviceAt]] : cells;
    if (written === undefined) throw new UserError(`${name} has no service.`, FORMAT, { file, line });
    if (written === "") continue;
    const service = spellings.get(folded(written)) ?? written;
    spellings.set(folded(written), service);
    const found = find(name);
    if (found.length === 0) mapping.unknown.push(name);
    else if (found.some((unit) => unit.file !== found[0]!.file))
      mapping.ambiguous.push({ class: name, candidates: found.map(({ id }) => id) });
    else {
      for (const { id } of found) {
        const earlier = mapping.assignment.get(id) ?? service;
        if (earlier !== service)
          throw new UserError(`${id} is in both ${earlier} and ${service}.`, "Give each class one service.", { file, line });
        mapping.assignment.set(id, service);
      }
    }
  }
  if (mapping.assignment.size + mapping.ambiguous.length === 0)
    throw new UserError("The mapping names no class of this app.", `${FORMAT} A class is named like ${units[0]?.id}.`, {
      file,
      line: body[0]!.line,
    });
  return mapping;
}

/** A class goes to the service that shares most words with its name, or failing that with its folders. A tie is left to the user. */
export function mapByName(units: Unit[], name: string, services: string[]): Mapping {
  const wordsOfService = (service: string): string[] =>
    subjectOf(service.replace(/\(.*\)/, "")).filter((word) => !/^(management|microservice|and)$/.test(word));
  const best = (words: string[]): string[] => {
    const fits = distinct(services).map((service) => {
      const own = wordsOfService(service);
      const shared = own.filter((word) => words.includes(word)).length;
      return { service, fit: shared && shared + shared / own.length };
    });
    const most = Math.max(...fits.map(({ fit }) => fit));
    return fits.filter(({ fit }) => fit > 0 && fit === most).map(({ service }) => service);
  };
  const assignment = new Map<string, string>();
  const ambiguous: Mapping["ambiguous"] = [];
  for (const unit of units.filter(({ role }) => role !== "infrastructure")) {
    const candidates =
      [shortName(unit), ...segmentsOf(unit).slice(-2).reverse()].map((text) => best(wordsOf(text))).find(({ length }) => length > 0) ?? [];
    if (candidates.length === 1) assignment.set(unit.id, candidates[0]!);
    else if (candidates.length > 1) ambiguous.push({ class: unit.id, candidates });
  }
  return { name, assignment, ambiguous };
}
