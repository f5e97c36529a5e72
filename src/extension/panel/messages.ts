/** What the panel may ask for. The webview is not trusted, so each message is checked against this. */
import * as v from "valibot";
import { BOUNDARY_MESSAGES } from "./boundaries";

const name = v.string();
const whole = v.pipe(v.number(), v.integer());
const route = v.object({ method: name, path: name, pattern: v.optional(v.boolean()) });
const type = <Type extends string, Fields extends v.ObjectEntries>(literal: Type, fields: Fields) =>
  v.object({ type: v.literal(literal), ...fields });

const blueprintEdit = v.variant("type", [
  type("rename", { name, to: name }),
  type("resize", { name, memory: v.optional(v.number()), timeout: v.optional(v.number()) }),
  type("setForm", { name, form: v.picklist(["sliced", "wrapped"]) }),
  type("merge", { name, others: v.array(name) }),
  type("leaveOnMonolith", { routes: v.array(route) }),
  type("giveOwnFunction", { routes: v.array(route) }),
  type("acceptBlocker", { id: name, accepted: v.boolean() }),
  type("setSignIn", { choice: v.picklist(["keep", "cognito"]) }),
  type("setManagedState", { kind: name, enabled: v.boolean() }),
  type("setWork", { name, option: v.picklist(["stay_in_function", "repeat_anyway", "keep_permissions"]), value: v.boolean() }),
  /** Without `as`, the call stays in process. */
  type("setRemoteCall", { callee: name, as: v.optional(v.picklist(["invoke", "message"])) }),
]);

const PANEL_COMMANDS = [
  "migrate",
  "generate",
  "chooseFolder",
  "openBlueprint",
  "openGuide",
  "openWide",
  "openWalkthrough",
  "check",
  "undo",
  "redo",
  "serve",
  "verify",
  "verifyWithNewCases",
  "openVerifySettings",
  "deploy",
  "deployWithToolkit",
  "refineWithClaude",
] as const;

const CLAUDE_REPLIES = ["goOn", "cancel", "editBlueprint", "accept", "close"] as const;
const goal = v.variant("kind", [
  v.object({ kind: v.literal("blocker"), id: name }),
  v.object({ kind: v.literal("finding"), id: name }),
  v.object({ kind: v.literal("function"), name }),
]);

export const messageSchema = v.variant("type", [
  type("ready", {}),
  ...BOUNDARY_MESSAGES,
  type("command", { name: v.picklist(PANEL_COMMANDS) }),
  type("openSource", { file: name, line: whole }),
  type("openFunction", { name }),
  type("edit", { edit: blueprintEdit }),
  type("pickMerge", { name }),
  type("pickRemoteCall", {}),
  type("cancelVerify", {}),
  type("openCase", { id: name }),
  type("exportMap", { svg: name }),
  type("openFinding", { dir: name, file: name, line: whole }),
  type("explainFinding", { dir: name, id: name }),
  type("acceptFixes", { dir: name, shown: v.array(v.object({ id: name, digest: name })) }),
  type("rejectFix", { dir: name, id: name, isRejected: v.boolean() }),
  type("fixWithClaude", { goal }),
  type("replyToClaude", { reply: v.picklist(CLAUDE_REPLIES) }),
  type("chooseClaudePart", { name, isChosen: v.boolean() }),
  type("openClaudeChange", { path: name }),
  type("openChange", { path: name }),
  type("resolveConflict", { path: name, resolution: v.picklist(["mine", "generated", "markers"]) }),
  type("closePreview", { isApproved: v.boolean() }),
]);

export type Message = v.InferOutput<typeof messageSchema>;
export type BlueprintEdit = v.InferOutput<typeof blueprintEdit>;
export type ClaudeReply = (typeof CLAUDE_REPLIES)[number];
export type PanelCommand = (typeof PANEL_COMMANDS)[number];
