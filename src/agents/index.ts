export { applyProposal } from "./apply";
export { type BoundariesProposal, type BoundariesRequest, proposeBoundaries } from "./boundaries";
export { checkSettings } from "./claude/settings";
export { narrowProposal, proposeChanges } from "./engine";
export { diffOf, formatReport, formatUsage } from "./report";
export * from "./types";
