import type { Random } from "../support/random";

/** A path as a framework writes it, then paths that it matches or nearly matches. */
export type PathForm = [written: string, ...examples: string[]];

/** Few and short, so that routes collide. */
export const LITERALS: PathForm[] = ["/a", "/b", "/a/b", "/b/a", "/A", "/a/", "/7", "/a.b", "/"].map((path) => [path, path]);
/** Each must stay text in code, YAML, JSON and Markdown. */
const HOSTILE: PathForm[] = ["/it's", "/=1", "/$x", "/a,b", "/a&b"].map((path) => [path, path]);
export const HOSTILE_COMMENT = 'it\'s "${x}" `y` <b> \\ {{resolve:z}} é';

/** A random app as it is being written. */
export class Sketch {
  readonly files: Record<string, string> = {};
  /** Paths that reach its routes, or come close. */
  readonly paths: string[] = ["/", "/nowhere"];
  private count = 0;

  constructor(readonly random: Random) {}

  name(stem: string): string {
    return `${stem}${++this.count}`;
  }

  /** Picks a path for a route under the given prefixes, and returns it as written. */
  path(forms: PathForm[], prefixes: string[]): string {
    const [written, ...examples] = this.random.pick(this.random.oneIn(12) ? HOSTILE : forms);
    this.paths.push(...joined(prefixes, examples));
    return written;
  }
}

export const joined = (prefixes: string[], paths: string[]): string[] =>
  prefixes.flatMap((prefix) => paths.map((path) => prefix.replace(/\/$/, "") + path));

export const indented = (lines: string[]): string[] => lines.flatMap((line) => line.split("\n")).map((line) => `    ${line}`);
