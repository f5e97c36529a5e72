/** verification/cases.json and report.json. Their JSON Schemas in schemas/ are generated from these types. */
import type { Place } from "../errors";

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/**
 * One request. Any text in it may hold references: `{{ID.body.user.id}}`, `{{ID.headers.location}}` and
 * `{{ID.cookies.sid.value}}` to the answer to an earlier case, `{{env.NAME}}` to a setting, `{{secret.N}}` to a stand-in
 * for a redacted credential, and `{{basic.USER.PASSWORD}}` to two settings, encoded for Basic authentication.
 * `{{login.NAME}}` is the same for that name and `{{secret.1}}`.
 * `{{jwt.SECRET.ROLE}}` is a token for that role, signed with that setting, and `{{jwt.SECRET.ROLE.ID.body.token}}` copies one.
 */
export interface Case {
  /** @pattern ^[A-Za-z][\w-]*$ */
  id: string;
  /** What it tries. */
  name?: string;
  source?: "generated" | "recorded" | "imported";
  /** @pattern ^[A-Z]+$ */
  method: string;
  /**
   * With its query.
   * @pattern ^/
   */
  path: string;
  headers?: Record<string, string>;
  json?: Json;
  /** Sent URL-encoded, or as multipart when there are `files`. */
  form?: Record<string, string>;
  /** Form fields that each get a small image, or `fileText` as a CSV file. */
  files?: string[];
  fileText?: string;
  text?: string;
  base64?: string;
  /** What the monolith must answer. Without it, its two runs must agree. */
  status?: number;
}

export interface Suite {
  version: 1;
  cases: Case[];
}

export interface FieldDifference {
  case: string;
  /** `METHOD /path` as it was sent. */
  request: string;
  /** Absent for a request that matches no route. */
  route?: string;
  /** Such as `status`, `headers.location`, `cookies.sid.httponly`, `body.items[0].price` or `tables.orders.added[0].total`. */
  field: string;
  monolith?: unknown;
  migration?: unknown;
  /** The error that the migration printed, when it answered with a 5xx. */
  cause?: string;
}

export interface RouteResult extends Place {
  /** `METHOD /path`. */
  route: string;
  /** `unreached`: no case got a success from the monolith, so nothing is known of it. */
  result: "passed" | "different" | "unreached";
  /** Why it is unreached. */
  reason?: string;
  cases: number;
  passedCases: number;
  contractPassed: boolean;
}

export interface CaseResult {
  id: string;
  name: string;
  route?: string;
  /** The monolith's. */
  status: number;
  /** `unstable`: the monolith itself does not pass it. */
  result: "passed" | "different" | "unstable";
  reason?: string;
}

export interface ContractViolation {
  case: string;
  route: string;
  side: "monolith" | "migration";
  problem: string;
}

export interface Mutant extends Place {
  change: string;
  /** The first case that noticed it. Absent when none did. */
  caughtBy?: string;
}

export interface VerifyReport {
  version: 1;
  /** An ISO time. */
  finishedAt: string;
  /** `invalid`: the suite does not pass on the monolith. `incomplete`: no difference, but some routes are unreached. */
  verdict: "passed" | "incomplete" | "different" | "invalid";
  /** `local`, or the deployed URL. */
  target: string;
  /** Of the generated project's sources, so that a report is not taken for code that has changed since. */
  projectDigest?: string;
  /** False for a deployed URL, whose stores cannot be read. */
  tablesCompared: boolean;
  routes: RouteResult[];
  cases: CaseResult[];
  differences: FieldDifference[];
  /** Differences in fields that the user said to ignore. They are never counted as matches. */
  ignored: FieldDifference[];
  /** Fields that vary between two runs of the monolith, by route. */
  noise: Record<string, string[]>;
  contractViolations: ContractViolation[];
  /** Present after a mutation run. */
  mutants?: Mutant[];
}
