/** Python packages that were released before the Pythons that Lambda supports. */
import { moduleUses } from "../languages/imports";
import type { SourceFile } from "../languages/syntax";
import coerce from "semver/functions/coerce";
import type { Requirement } from "./manifest";
import { STANDARD_LIBRARY } from "./python-packages";

type Line = Pick<Requirement, "name" | "spec">;

/** These use names that Python has since dropped. */
const USES_DROPPED_NAMES = /^(flask==(0\.|1\.0)|jinja2==2\.(\d|10)(\.|$)|werkzeug==0\.|sqlalchemy==1\.[0-2]\.|marshmallow==2\.)/i;
/** These need what Python 3.12 removed or changed, or come with packages that do. */
const BEFORE_PYTHON_3_12 = /^flask==(0\.|1\.|2\.0)/i;

/** An old release sets no upper bound on what it brings along, and breaks with what pip would choose today. */
const BOUNDS: [release: RegExp, bounds: string[]][] = [
  [/^flask==(0\.|1\.0|1\.1(\.[0-2])?$)/i, ["werkzeug<1", "jinja2<3", "itsdangerous<2", "click<8"]],
  [/^(flask==[01]\.|jinja2==2\.|werkzeug==[01]\.)/i, ["markupsafe<2.1"]],
  [/^flask==2\.0/i, ["werkzeug<2.1"]],
  [/^flask==2\.[12]/i, ["werkzeug<2.3"]],
  [/^flask-sqlalchemy==2\.[0-4]/i, ["sqlalchemy<1.4"]],
  [/^flask-sqlalchemy==2\.5/i, ["sqlalchemy<2"]],
  [/^flask-wtf==0\./i, ["wtforms<3"]],
];

/** The first release for Linux with Python 3.11, and with 3.12. Older ones have no wheel and no longer build, or fail as they load. */
const FIRST_RELEASES: Record<string, [python311: string, python312: string]> = {
  aiohttp: ["3.8.2", "3.9.0"],
  asyncpg: ["0.27.0", "0.29.0"],
  cffi: ["1.15.1", "1.16.0"],
  frozenlist: ["1.3.3", "1.4.1"],
  gevent: ["22.10.1", "23.7.0"],
  greenlet: ["1.1.3", "3.0.0"],
  grpcio: ["1.49.1", "1.59.0"],
  httptools: ["0.5.0", "0.6.1"],
  jsmin: ["3.0.0", "3.0.0"],
  lxml: ["4.9.1", "4.9.3"],
  markupsafe: ["1.1.1", "1.1.1"],
  multidict: ["6.0.3", "6.0.5"],
  numpy: ["1.23.2", "1.26.0"],
  orjson: ["3.7.7", "3.9.3"],
  pandas: ["1.5.0", "2.1.1"],
  pillow: ["9.2.0", "10.0.0"],
  "psycopg-binary": ["3.1.4", "3.1.12"],
  pydantic: ["1.10.2", "1.10.17"],
  pyyaml: ["6.0", "6.0.1"],
  ujson: ["5.5.0", "5.8.0"],
  uvloop: ["0.17.0", "0.18.0"],
  yarl: ["1.8.2", "1.9.3"],
};

/** Lambda looks in a layer before the standard library, which a package of the same name would then hide. Zope's is `DateTime`. */
export const hidesStandardLibrary = ({ name }: Line): boolean => (STANDARD_LIBRARY.has(name) && name !== "datetime") || name === "enum34";

/** `name==version`, for the newest release that the line allows. `<2` gives 1.99. */
function plain({ name, spec }: Line): string {
  const [, operator, version = ""] = spec.split(";")[0]!.match(/(==|<=?|~=)\s*(\d+(?:\.\d+)*)/) ?? [];
  if (operator === "~=") return `${name}==${version.replace(/\d+$/, "99")}`;
  return `${name}==${operator === "<" ? version.replace(/([1-9]\d*)(\.0)*$/, (_, last: string) => `${Number(last) - 1}.99`) : version}`;
}

export const usesDroppedNames = (item: Line): boolean => USES_DROPPED_NAMES.test(plain(item));
export const needsOldestPython = (item: Line): boolean =>
  usesDroppedNames(item) || BEFORE_PYTHON_3_12.test(plain(item)) || predates(item, 1);

function predates(item: Line, python: 0 | 1): boolean {
  const first = Object.hasOwn(FIRST_RELEASES, item.name) ? coerce(FIRST_RELEASES[item.name]![python]) : null;
  const pin = coerce(plain(item).match(/==([\d.]+)/)?.[1]);
  return Boolean(first && pin && pin.compare(first) < 0);
}

/** The line for pip, raised to the first release that can be installed at all. */
export const installable = (item: Line): string =>
  predates(item, 0) ? item.spec.replace(/==\s*[\w.*]+/, `==${FIRST_RELEASES[item.name]![0]}`) : item.spec;

/** pydantic 2 moved `BaseSettings` to another package. */
const usesOldSettings = (file: SourceFile): boolean =>
  moduleUses(file).some(
    ({ source, names, isOptional }) =>
      source === "pydantic" && !isOptional && (names.includes("BaseSettings") || file.text.includes("(pydantic.BaseSettings)")),
  );

/** Lines for pip, by the name of the package that each one bounds. The app's own pin or lower bound wins. */
export function boundsFor(requirements: Requirement[], sources: SourceFile[]): [string, string][] {
  const lines = BOUNDS.flatMap(([release, bounds]) => (requirements.some((item) => release.test(plain(item))) ? bounds : []));

  if (sources.some(usesOldSettings)) lines.push("pydantic<2");
  return lines.flatMap((line): [string, string][] => {
    const [name = "", limit] = line.split("<");
    const own = requirements.find((item) => item.name === name)?.spec ?? "";
    const lowest = coerce(own.match(/[>~]=?\s*([\d.]+)/)?.[1]);
    return /==|:\/\//.test(own) || (lowest && lowest.compare(coerce(limit)!) >= 0) ? [] : [[name, line]];
  });
}
