import { contains, type SourceFile, type Span } from "../analysis/languages/syntax";

/** Builds the replacement. `text` renders part of the original with the other edits inside it. */
type Make = (text: (span: Span) => string) => string;

/**
 * Changes to one file, by range, so that comments and layout survive. Any part of the file can be rendered with the edits
 * inside it, which is how edited code moves to another file.
 */
export class Edits {
  private edits: (Span & { make: Make })[] = [];
  private isSorted = true;

  constructor(readonly file: SourceFile) {}

  /** Of two edits to the same range, the later one is applied around the earlier. */
  replace({ start, end }: Span, make: string | Make): void {
    this.edits.unshift({ start, end, make: typeof make === "string" ? () => make : make });
    this.isSorted = false;
  }

  wrap(span: Span, before: string, after: string): void {
    this.replace(span, (text) => before + text(span) + after);
  }

  insert(at: number, text: string): void {
    this.replace({ start: at, end: at }, text);
  }

  get isEmpty(): boolean {
    return this.edits.length === 0;
  }

  /** `dedent` is taken off each line after the first, except inside strings. */
  render(span: Span = { start: 0, end: this.file.text.length }, dedent = ""): string {
    if (!this.isSorted)
      this.edits = this.edits.toSorted(
        (a, b) => a.start - b.start || Number(b.start === b.end) - Number(a.start === a.end) || b.end - a.end,
      );
    this.isSorted = true;
    return this.renderWith(this.edits, span, dedent);
  }

  private renderWith(all: Edits["edits"], span: Span, dedent: string): string {
    const isWhole = span.start === 0 && span.end === this.file.text.length;
    const edits = all.filter(
      (edit) => contains(span, edit) && (isWhole || edit.start < edit.end || (span.start < edit.start && edit.end < span.end)),
    );
    let [result, position] = ["", span.start];
    edits.forEach((edit, index) => {
      if (edit.start < position) return;
      result += this.original(position, edit.start, dedent) + edit.make((inner) => this.renderWith(edits.slice(index + 1), inner, dedent));
      position = edit.end;
    });
    return result + this.original(position, span.end, dedent);
  }

  private original(start: number, end: number, dedent: string): string {
    const text = this.file.text.slice(start, end);
    if (!dedent) return text;
    const isInString = (at: number): boolean => this.file.multilineStrings.some((string) => string.start < at && at < string.end);
    return text.replaceAll(`\n${dedent}`, (found, offset: number) => (isInString(start + offset) ? found : "\n"));
  }
}

export const lineStart = ({ text }: SourceFile, offset: number): number => (offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1);
export const indentAt = (file: SourceFile, offset: number): string => file.text.slice(lineStart(file, offset), offset).match(/^[ \t]*/)![0];

/** Comments that a documentation generator reads from the file at run time. */
const IS_READ_AT_RUN_TIME = /@(swagger|openapi)\b/;

/** The start of the comments directly above a statement and in line with it, or of the statement. A file's opening comment is about the file. */
export function withComments(file: SourceFile, { start }: Span): number {
  const { text } = file;
  const own = lineStart(file, start);
  const indent = text.slice(own, start);
  if (indent.trim()) return start;
  let first = own;
  while (first > 0) {
    const isBlock =
      file.language === "javascript" &&
      text
        .slice(lineStart(file, first - 1), first)
        .trimEnd()
        .endsWith("*/");
    const previous = lineStart(file, isBlock ? text.lastIndexOf("/*", first - 1) : first - 1);
    if (!text.startsWith(indent + (isBlock ? "/*" : file.language === "python" ? "#" : "//"), previous)) break;
    first = previous;
  }
  return first === 0 || IS_READ_AT_RUN_TIME.test(text.slice(first, own)) ? start : first + indent.length;
}

/** A statement with the comments above it and the one after it on its line. */
export function commented(file: SourceFile, statement: Span): Span {
  const trailing =
    file.text.slice(statement.end, statement.end + 500).match(file.language === "python" ? /^[ \t]*#.*/ : /^[ \t]*\/\/.*/)?.[0] ?? "";
  return { start: withComments(file, statement), end: statement.end + trailing.length };
}

/** Whether a comment can follow it. */
export const endsLine = (file: SourceFile, statement: Span): boolean =>
  /^[ \t]*(\n|$)/.test(file.text.slice(commented(file, statement).end, statement.end + 700));

/** A span with its indentation and line break, when it has its lines to itself. */
export function wholeLines(file: SourceFile, span: Span): Span {
  const start = lineStart(file, span.start);
  const after = file.text.slice(span.end, span.end + 200).match(/^[ \t;]*(\n|$)/)?.[0];
  const separator = file.text.slice(span.end, span.end + 200).match(/^[ \t]*;[ \t]*/)?.[0] ?? "";
  return after === undefined || file.text.slice(start, span.start).trim()
    ? { start: span.start, end: span.end + (after === undefined ? separator.length : 0) }
    : { start, end: span.end + after.length };
}

export const indentUnit = (file: SourceFile): string => (/^\t/m.test(file.text) ? "\t" : file.language === "python" ? "    " : "  ");
