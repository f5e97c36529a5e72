/** State that the monolith kept on its own machine, and that a managed service can take over if the blueprint asks. */
import { posix } from "node:path";
import type { Analysis } from "../analysis/analysis";
import { type Fact, type FactOf, factsOf, placeOf } from "../analysis/evaluate/facts";
import { projectPath } from "../analysis/evaluate/modules";
import {
  argument,
  defaultString,
  entry,
  flatten,
  lineage,
  optionsOf,
  patternsOf,
  type Site,
  type Value,
} from "../analysis/evaluate/values";
import { callsTo, isAtStartup, withUses } from "../analysis/hazards/found";
import { limitersInMemory } from "../analysis/hazards/memory";
import type { Expression } from "../analysis/languages/syntax";
import type { ManagedState } from "../blueprint/types";
import { groupBy } from "../collections";
import { kebab, uniqueNames } from "../names";
import { tellApart } from "./limiters";

type Call = FactOf<"external">;

/** A call of the app that goes through the runtime instead. */
export interface Mark extends Site<Expression> {
  through: string;
  /** What tells it from the others of its kind, in every function. */
  names?: string[];
  actions: string[];
  /** A function that has one of these facts needs the actions. Absent when every request does. */
  uses?: Fact[];
}

export interface Offer {
  kind: ManagedState["kind"];
  /** The calls whose blockers it removes. */
  evidence: Call[];
  marks: Mark[];
  /** Why it cannot be taken. */
  obstacle?: string;
}

export const SESSIONS_TABLE = "LAMBDA_SESSIONS_TABLE";
export const RATE_LIMITS_TABLE = "LAMBDA_RATE_LIMITS_TABLE";
export const COUNT_REQUEST = ["dynamodb:UpdateItem"];
export const UPLOADS_BUCKET = "LAMBDA_UPLOADS_BUCKET";
export const SESSION_ACTIONS = {
  javascript: ["dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:DeleteItem"],
  python: ["dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:DeleteItem"],
};
/** Without ListBucket, S3 answers 403 for a key that is missing. */
export const READ_UPLOAD = ["s3:GetObject", "s3:ListBucket"];
export const RECEIVE_UPLOAD = ["s3:PutObject", "s3:DeleteObject"];

/** What a file function needs once it works on the bucket. */
export function actionsOf(name: string): string[] {
  if (/^(makedirs|mkdir)$/.test(name)) return [];
  return name === "save" ? ["s3:PutObject"] : /^(unlink|rm|remove)$/.test(name) ? [...READ_UPLOAD, "s3:DeleteObject"] : READ_UPLOAD;
}

const SAVES = /^(flask\.request\.files|flask_wtf).*\.save$/;
const REDIRECTED =
  /^response\b.*\.(sendFile|download)$|^fs\b.*\.(readFile|unlink|rm|stat|access)$|^flask\.send_(file|from_directory)$|^os\.(remove|unlink|makedirs|mkdir|path\.(exists|isfile|getsize))$|^open$/;
const OTHER_FILE_USE =
  /^(fs|fs-extra|sharp|jimp|shutil|glob|PIL\.Image\.open)\b|^os\.(listdir|scandir|walk|stat|rename|replace)$|^pathlib\..*\.(open|read_\w+|exists|is_file|unlink|iterdir|glob|stat|mkdir)$/;

export function offersOf(analysis: Analysis): Offer[] {
  const blocked = (kind: string, path: RegExp): Call[] =>
    callsTo(analysis, path).filter(({ site }) => {
      const { file, line } = placeOf(site);
      return analysis.hazards.some(
        (hazard) => hazard.kind === kind && hazard.status === "blocker" && hazard.file === file && hazard.line === line,
      );
    });
  const sessions = blocked("in-memory-session", /^(express-session|flask_session\.Session)$/);
  const uploads = [...blocked("local-disk", /^multer$/), ...blocked("local-disk", SAVES)];
  // Also those that are no blocker while a setting such as NODE_ENV switches them off.
  const limiters = limitersInMemory(analysis);
  return [
    ...(limiters.length > 0 ? [rateLimitOffer(analysis, limiters)] : []),
    ...(sessions.length > 0 ? [sessionOffer(analysis, sessions)] : []),
    ...(uploads.length > 0 ? [uploadOffer(analysis, uploads)] : []),
  ];
}

function markOf({ site: { file }, invocation }: Call, through: string, actions: string[], uses?: Fact[]): Mark[] {
  return invocation.call ? [{ file, node: invocation.call.callee, through, actions, uses }] : [];
}

/** Middleware also runs wherever a package's wrapper of it does, as in `compose([limiter, parser])`. */
function usesOf(analysis: Analysis, made: Call): Fact[] {
  const isMade = (value: Value): boolean => value.kind === "external" && lineage(value).some(({ site }) => site?.node === made.site.node);
  const wrappers = factsOf(analysis.machine.startup.facts, "external").filter(({ invocation }) =>
    flatten(invocation.positional).some(isMade),
  );
  return [...withUses(analysis, made), ...wrappers.flatMap((wrapper) => withUses(analysis, wrapper).slice(1))];
}

function sessionOffer(analysis: Analysis, evidence: Call[]): Offer {
  const marks = evidence.flatMap((call) =>
    call.site.file.language === "python"
      ? markOf(call, "stored_sessions", SESSION_ACTIONS.python)
      : markOf(call, "storedSessions", SESSION_ACTIONS.javascript, usesOf(analysis, call)),
  );
  return { kind: "sessions", evidence, marks };
}

function rateLimitOffer(analysis: Analysis, evidence: Call[]): Offer {
  const places = [...groupBy(evidence, ({ site }) => site.node).values()];
  const unique = uniqueNames();
  const offers = places.map((made) => {
    const uses = usesOf(analysis, made[0]!).filter((use) => use !== made[0]);
    const name = unique(kebab(posix.parse(made[0]!.site.file.path).name));
    const { callers, obstacle } = tellApart(analysis, made);
    const marks = [
      ...markOf(made[0]!, "storedRateLimit", COUNT_REQUEST, uses.length > 0 ? uses : undefined).map((mark) => ({ ...mark, names: [name] })),
      ...callers.map((caller, index) => ({ ...caller, through: "countedApart", names: [name, String(index + 1)], actions: [] })),
    ];
    return { marks, obstacle };
  });
  const obstacle = offers.find((offer) => offer.obstacle)?.obstacle;
  return { kind: "rate_limits", evidence, marks: offers.flatMap(({ marks }) => marks), obstacle };
}

function uploadOffer(analysis: Analysis, evidence: Call[]): Offer {
  const isPython = analysis.app.framework !== "express";
  const nameOf = ({ callee }: Call): string => callee.path.split(".").at(-1)!;
  const through = isPython ? "with_uploads" : "withUploads";
  // A path that is fully known is one of the app's own files, or a folder.
  const mayBeUpload = (call: Call): boolean =>
    !isAtStartup(analysis, call) &&
    (/^(send_from_directory|makedirs|mkdir(Sync)?|listdir|readdir(Sync)?)$/.test(nameOf(call)) ||
      patternsOf(call.invocation.positional[0]).some((path) => path.includes("*") && !path.startsWith("/tmp/")));
  const isRedirected = (call: Call): boolean =>
    REDIRECTED.test(call.callee.path) &&
    call.invocation.positional.length > 0 &&
    (isPython
      ? nameOf(call) !== "open" || !/[wax+]/.test(patternsOf(argument(call.invocation, 1, "mode"))[0]!)
      : call.invocation.call?.callee.kind === "member");
  const fileCalls = [...new Set([...callsTo(analysis, REDIRECTED), ...callsTo(analysis, OTHER_FILE_USE)])].filter(mayBeUpload);
  const statics = callsTo(analysis, /^(express\.static|serve-static)$/).filter((call) => evidence.some((upload) => mayServe(call, upload)));
  const marks = [
    ...evidence.flatMap((call) =>
      isPython ? markOf(call, through, actionsOf("save"), [call]) : markOf(call, "storedUploads", RECEIVE_UPLOAD, usesOf(analysis, call)),
    ),
    ...fileCalls.filter(isRedirected).flatMap((call) => markOf(call, through, actionsOf(nameOf(call)), [call])),
    ...statics.flatMap((call) => markOf(call, "staticUploads", READ_UPLOAD, usesOf(analysis, call))),
  ];
  const other = fileCalls.find((call) => !isRedirected(call));
  const inStatic = evidence.some(
    ({ invocation }) => isPython && patternsOf(invocation.positional[0]).some((path) => /(^|\/)static\//.test(path)),
  );
  const obstacle = other
    ? `\`${other.callee.path}\` at ${Object.values(placeOf(other.site)).join(":")} may use the uploads, and would not find them in the bucket.`
    : inStatic
      ? "The uploads are in Flask's static folder, whose route would not find them in the bucket."
      : undefined;
  return { kind: "uploads", evidence, marks, obstacle };
}

function mayServe(served: Call, upload: Call): boolean {
  const [options] = upload.invocation.positional;
  const storage = optionsOf(entry(options, "storage")).find((option) => option.kind === "external");
  const folderOf = (value: Value | undefined): string | undefined => {
    const path = defaultString(value);
    return path === undefined ? undefined : `${projectPath(path)}/`.replace(/^\.\//, "");
  };
  const root = folderOf(served.invocation.positional[0]);
  const folder = folderOf(entry(options, "dest") ?? entry(storage?.invocation?.positional[0], "destination"));
  return root === undefined || folder === undefined || folder.startsWith(root) || root.startsWith(folder);
}

/** The actions that code with these facts needs on the offer's table or bucket. */
export function actionsNeeded({ marks }: Offer, facts: Fact[], answersRequests: boolean): string[] {
  const own = new Set(facts);
  return [...new Set(marks.flatMap(({ uses, actions }) => ((uses ? uses.some((use) => own.has(use)) : answersRequests) ? actions : [])))];
}
