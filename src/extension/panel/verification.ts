/** What the Verify view shows. */
import type { Place } from "../../errors";
import type { CaseResult, VerifyReport } from "../../verify/types";
import type { Fault } from "./state";

/** One field that differs, with the first case that shows it. Values are JSON, and absent where a side has none. */
export interface ShownDifference {
  field: string;
  cases: number;
  case: string;
  request: string;
  monolith?: string;
  migration?: string;
}

export interface ShownRoute extends Partial<Place> {
  /** Absent for the requests that match no route. */
  route?: string;
  /** `unproven`: the sides agree, but in a suite that the monolith does not pass. */
  result: "different" | "unreached" | "unproven" | "passed";
  /** Why no case reached it with a success. */
  reason?: string;
  cases: number;
  differences: ShownDifference[];
  /** Against the contract. */
  problems: string[];
}

export interface ShownReport extends Pick<VerifyReport, "verdict" | "finishedAt"> {
  /** The verdict as a sentence. */
  conclusion: string;
  /** The project's code has changed since. */
  isStale: boolean;
  cases: number;
  routes: ShownRoute[];
  unstable: CaseResult[];
  /** The fields whose differences the user said to ignore. */
  ignored: string[];
}

export interface VerificationState {
  /** While it runs: what it has done, and last what it is doing. */
  run?: { steps: string[]; isCancelling: boolean };
  fault?: Fault;
  report?: ShownReport;
}
