/** The roles that an app may ask for. These are only guesses: the monolith's answers decide. */
import type { Route } from "../../analysis/analysis";
import { codeOf } from "../../analysis/fields/code";
import { firstGroups } from "./refusals";

/** Guards that the analysis may not have understood: `@needs("auditor")`, `can("refund")`, `user.role !== "doctor"`. */
const NAMES_ROLE = [
  /\b(?:\w*(?:[rR]ole|[pP]ermission|[sS]cope)\w*|needs|can|allow|permit|authori[sz]e|restrictTo)(?:\(|: |=)\[?["']([\w:-]+)["']/g,
  /\brole["')\]]* [!=]==? ["']([\w:-]+)["']/g,
];
/** The keys of a table such as `const ROLE_GRANTS = { owner: [...] }` are the roles, where a guard names only a right. */
const ROLE_TABLE =
  /\b\w*(?:ROLE|RANK|GRANT|PERMISSION|RIGHTS|[rR]oleRights|[rR]olePermissions)\w* = (?:Object\.freeze\()?\{(.*?)\}\)?;?$/gms;
const KEY = /(?:^|[,{])\s*["']?([a-z][\w-]*)["']?:\s/gm;
const MAX_ROLES = 8;

export function rolesOf(routes: Route[]): string[] {
  const asked = routes.flatMap(({ auth }) => /^role:(.*)/.exec(auth.requirement)?.[1]?.split(",") ?? []);
  const files = new Set(routes.flatMap((route) => [...route.rules.map(({ site }) => site), ...codeOf(route)].map(({ file }) => file)));
  const code = [...files].map(({ text }) => text).join("\n");
  const listed = firstGroups([KEY], firstGroups([ROLE_TABLE], code).join("\n"));
  const all = [...listed, ...asked, ...firstGroups(NAMES_ROLE, code)];
  return [...new Set(all.map((role) => (/^[\w:-]+$/.test(role) ? role : "admin")))].slice(0, MAX_ROLES);
}
