/** The quick things that the editor can ask of the core. A request is an async function of plain data and a progress callback. */
export { changeOfBoundaries, scoreBoundaries } from "./boundaries";
export { fix, fixEverything, validate } from "./findings";
export { generate } from "./generate";
export { checkFolder, findApps, plan, waitedCalls } from "./plan";
export { lastVerification } from "./verification";
