/** Work that needs heavy packages. It is a bundle of its own, so that reviewing and checking never load them. */
export { exportBoundaries } from "./boundaries";
export { acceptProposal, narrow, proposeContexts, refine } from "./claude";
export { runVerify } from "./verify";
