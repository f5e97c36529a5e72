/** Python packages that were released before the Pythons that Lambda supports. */
import type { Requirement } from "./manifest";

/** These use names that Python has since dropped. */
const USES_DROPPED_NAMES = /^(flask==(0\.|1\.0)|jinja2==2\.(\d|10)(\.|$)|werkzeug==0\.|sqlalchemy==1\.[0-2]\.|marshmallow==2\.)/i;
/** These need what Python 3.12 removed, such as `distutils` and `pkg_resources`, or come with packages that do. */
const BEFORE_PYTHON_3_12 = /^flask==(0\.|1\.|2\.0)/i;

/** An old release sets no upper bound on what it brings along, and breaks with what pip would choose today. */
const BOUNDS: [release: RegExp, bounds: string[]][] = [
  [/^flask==(0\.|1\.0|1\.1(\.[0-2])?$)/i, ["werkzeug<1", "jinja2<3", "itsdangerous<2", "click<8"]],
  [/^(flask==[01]\.|jinja2==2\.)/i, ["markupsafe<2.1"]],
  [/^flask==2\.0/i, ["werkzeug<2.1"]],
  [/^flask==2\.[12]/i, ["werkzeug<2.3"]],
  [/^flask-sqlalchemy==2\.[0-4]/i, ["sqlalchemy<1.4"]],
  [/^flask-sqlalchemy==2\.5/i, ["sqlalchemy<2"]],
  [/^flask-wtf==0\./i, ["wtforms<3"]],
];

const plain = ({ name, spec }: Requirement): string => name + spec.replace(/^[\w.-]+(\[.*?\])?|\s|;.*/g, "");

export const usesDroppedNames = (item: Requirement): boolean => USES_DROPPED_NAMES.test(plain(item));
export const needsOldestPython = (item: Requirement): boolean => usesDroppedNames(item) || BEFORE_PYTHON_3_12.test(plain(item));

/** Lines for pip, by the name of the package that each one bounds. */
export function boundsFor(requirements: Requirement[]): [string, string][] {
  const lines = BOUNDS.flatMap(([release, bounds]) => (requirements.some((item) => release.test(plain(item))) ? bounds : []));
  return lines.map((line) => [line.split("<")[0]!, line]);
}
