/** analysis_report.json and symbol_table.json. Their JSON Schemas in schemas/ are generated from these types. */
import type { Place } from "../errors";

export interface Auth extends Partial<Place> {
  /** `none`, `optional`, `required`, or `role:` and the roles that may call. */
  requirement: string;
}

export interface Named extends Place {
  name: string;
}

export interface EntryPoint extends Place {
  /** In capitals, or ANY. */
  method: string;
  /** In the form `/users/{id}` or `/files/{rest+}`. */
  path: string;
  handler_function: string;
  middleware: Named[];
  /** `none`, `optional`, `required`, or `role:` and the roles that may call. */
  auth: string;
  auth_evidence?: Place;
}

export interface UnlistedRoute extends Place {
  method: string;
  /** The part of the path that is known. */
  path: string;
  reason: string;
}

export interface CallEdge extends Place {
  /** `file:name`. */
  caller: string;
  callee: string;
  return_value_used: boolean;
  is_awaited: boolean;
}

export interface Variable extends Place {
  name: string;
  /** What the code uses when it is not set. Never given for a secret. */
  default?: string;
  required: boolean;
  secret: boolean;
  /** Lambda sets it, or does not allow it. */
  reserved: boolean;
}

export interface AwsCall extends Place {
  service: string;
  action: string;
  /** With `${VARIABLE}` for each part that is a setting. Null when it is not known. */
  resource: string | null;
  /** `*` when an index is used whose name is not known. */
  index?: string;
}

export interface Key {
  AttributeName: string;
  KeyType: string;
}

export interface TableIndex {
  IndexName: string;
  KeySchema: Key[];
  Projection: { ProjectionType: string; NonKeyAttributes?: string[] };
}

export interface TableSchema {
  AttributeDefinitions: { AttributeName: string; AttributeType: string }[];
  KeySchema: Key[];
  GlobalSecondaryIndexes?: TableIndex[];
  LocalSecondaryIndexes?: TableIndex[];
  StreamSpecification?: { StreamViewType: string };
}

export interface Table extends Place {
  /** With `${VARIABLE}` for each part that is a setting. */
  name: string;
  /** The name when no setting is changed. */
  default_name?: string;
  /** Absent when no set-up code was found. */
  schema?: TableSchema;
  time_to_live?: string;
}

export type HazardKind =
  | "local-disk"
  | "in-memory-state"
  | "in-memory-session"
  | "sqlite"
  | "websocket"
  | "streaming"
  | "background-work"
  | "schedule"
  | "startup-connection"
  | "startup-write"
  | "app-not-exported"
  | "native-dependency"
  | "static-files"
  | "request-limits"
  | "package-size"
  | "build-step"
  | "runtime-version"
  | "unknown-permission"
  | "unknown-table"
  | "unknown-routes"
  | "undeclared-dependency";

export interface Hazard extends Place {
  kind: HazardKind;
  /** A handled hazard needs nothing from the user. */
  status: "handled" | "blocker";
  what: string;
  /** For a blocker, the way out. Otherwise, what the migration does about it. */
  remedy: string;
  /** The routes affected, as `METHOD /path`. Empty when it concerns the whole app. */
  routes: string[];
}

export interface DetachedWork extends Place {
  how: string;
  callees: string[];
}

export interface Dependencies {
  files: string[];
  functions: string[];
  environment_variables: string[];
  aws_calls: AwsCall[];
  detached: DetachedWork[];
}

export interface Job extends Place {
  name: string;
  handler_function: string;
  /** As the app writes it. */
  schedule: string;
  /** For EventBridge Scheduler. Empty when it cannot be expressed. */
  expressions: string[];
  timezone?: string;
}

export type FileTag = "AWS_SDK" | "DynamoDB" | "Auth" | "FileUpload";

export interface AnalysisReport {
  version: 1;
  framework: "express" | "flask" | "fastapi";
  language: "javascript" | "typescript" | "python";
  entry: Place;
  entry_points: EntryPoint[];
  /** Routes that are served but have no plain path: regular expressions, and paths that could not be worked out. */
  unlisted_routes: UnlistedRoute[];
  jobs: Job[];
  file_tags: Record<string, FileTag[]>;
  call_graph: CallEdge[];
  /** By `METHOD /path`, or `JOB name`. */
  entry_point_dependencies: Record<string, Dependencies>;
  environment_variables: Variable[];
  aws_calls: AwsCall[];
  dynamodb_schema_candidates: string[];
  dynamodb_tables: Table[];
  hazards: Hazard[];
}

export interface SymbolEntry extends Place {
  name: string;
  kind: "function" | "class" | "method" | "variable" | "type";
  end_line: number;
}

export interface SymbolTable {
  version: 1;
  symbols: SymbolEntry[];
}
