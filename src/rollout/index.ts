/** What the CLI and the editor use of a rollout. */
export { readEnvFile } from "../local/parameters";
export { checkCompletion, retire } from "./completion";
export { currentReport, evidenceFor } from "./evidence";
export { Facade, Refusal } from "./facade";
export { writeFacade } from "./generate";
export { checkPairing } from "./pairing";
export { formatStatus, statusOf } from "./status";
export { approve, promote, rehearse, rollback, shadow, switchJob } from "./steps";
