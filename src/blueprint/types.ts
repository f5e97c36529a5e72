/** blueprint.json. Its JSON Schema in schemas/ is generated from these types, and their comments are its help texts. */
import type { Place } from "../errors";
import type { HazardKind, TableSchema } from "../analysis/report-types";

export interface RouteRef {
  /** In capitals, or ANY. */
  method: string;
  path: string;
  /** True for a regular expression or an unresolved path, of which `path` is the known beginning. */
  pattern?: boolean;
}

export type Trigger =
  /** Editable: move routes between functions to merge or split them. */
  | { type: "http"; routes: RouteRef[] }
  | { type: "schedule"; job: string }
  | { type: "queue"; queue: string }
  | { type: "invoke"; call: string }
  /**
   * `catch-all` gets what no route matches, `unmatched` answers that when doing so needs permissions or every handler,
   * `description` serves the OpenAPI document, `proxy` passes requests to the monolith, `setup` is run by hand, and
   * `cognito` gets the user pool's triggers.
   */
  | { type: "catch-all" | "unmatched" | "description" | "proxy" | "setup" | "cognito" };

/** An entry without `file` is your own, and is kept. */
export interface Permission extends Partial<Place> {
  /** @pattern ^[a-z0-9-]+:[A-Za-z0-9]+$ */
  action: string;
  /** A name, with `${VARIABLE}` for each part that is a setting, or an ARN. */
  resource: string;
  index?: string;
}

/** An entry without `file` is your own, and is kept. */
export interface FunctionVariable extends Partial<Place> {
  /** @pattern ^[A-Za-z][A-Za-z0-9_]+$ */
  name: string;
}

export interface LambdaFunction extends Partial<Place> {
  /**
   * Editable. Also the name of its folder.
   * @pattern ^[a-z][a-z0-9]*(-[a-z0-9]+)*$
   * @maxLength 36
   */
  name: string;
  /** Editable: `wrapped` makes the function load the whole app. */
  form: "sliced" | "wrapped" | "native";
  form_reason?: string;
  trigger: Trigger;
  /** Editable, and the same for all functions. */
  runtime: "nodejs22.x" | "nodejs24.x" | "python3.11" | "python3.12" | "python3.13" | "python3.14";
  /**
   * Editable. In MB.
   * @asType integer
   * @minimum 128
   * @maximum 10240
   */
  memory: number;
  /**
   * Editable. In seconds; at most 30 for a function behind the API.
   * @asType integer
   * @minimum 1
   * @maximum 900
   */
  timeout: number;
  /** `none`, `optional`, `required`, or `role:` and the roles that may call. The app's own code checks it. */
  auth?: string;
  auth_evidence?: Place;
  /** Editable: why the analysis has misread `auth`. With it, your own value of `auth` is kept. */
  auth_reason?: string;
  source_files?: string[];
  environment_variables?: FunctionVariable[];
  permissions?: Permission[];
}

export interface Blocker extends Place {
  id: string;
  kind: HazardKind;
  what: string;
  way_out: string;
  /** Empty when it concerns the whole app. */
  routes: string[];
  /** Editable: set to true to migrate in spite of it. */
  accepted: boolean;
  /** Every route that it affects is left on the monolith or left out. */
  avoided?: boolean;
}

export interface BlueprintTable extends Place {
  /** With `${VARIABLE}` for each part that is a setting. */
  name: string;
  default_name?: string;
  /** For a name that is written in the code: the variable that now overrides it, so that stages can have their own. */
  variable?: string;
  /** Absent when no set-up code was found; the stack can then only use an existing table. */
  schema?: TableSchema;
  time_to_live?: string;
}

export interface Schedule extends Place {
  job: string;
  function: string;
  /** As the app writes it. */
  written: string;
  expressions: string[];
  timezone?: string;
}

/** Work that requests start and do not wait for. */
export interface DetachedWork extends Place {
  /** Also the name of its queue. */
  name: string;
  callee: string;
  routes: string[];
  /** In a function of its own behind a queue, or in the function that starts it. */
  runs_in: "consumer" | "function";
  /** Why it is not queued. */
  reason?: string;
  /** Running it twice leaves what running it once does, so it is run again after a failure. */
  safe_to_repeat?: boolean;
  /** False when it catches errors itself. Such a failure is neither retried nor dead-lettered. */
  failures_surface?: boolean;
  /** Its arguments may not be plain data, and the function that starts it then runs it. */
  producer_has_permissions?: boolean;
  /** Editable: set to true to finish it before the function answers, with no queue. */
  stay_in_function?: boolean;
  /** Editable: set to true to run it again after a failure, although that may repeat an effect. */
  repeat_anyway?: boolean;
  /** Editable: set to true to leave its permissions with the functions that start it as well. */
  keep_permissions?: boolean;
}

/** A function of the app that requests wait for, to be run by a Lambda function of its own. */
export interface RemoteCall {
  /** As `call_graph` in analysis_report.json names it: `file:name`. */
  callee: string;
  /** `invoke` waits for its result or its error. `message` queues it, which needs every caller to ignore its result. */
  as: "invoke" | "message";
}

/** One without a `consumer` is a queue that the app already had. */
export interface Queue extends Place {
  name: string;
  /** The functions that send to it directly. */
  producers?: string[];
  consumer?: string;
}

/** Passes the events whose `detail-type` is its name to a queue. */
export interface EventRule extends Place {
  name: string;
  producers: string[];
  queue: string;
  consumer: string;
}

/** State that the monolith kept on its own machine, and the service that can hold it instead. */
export interface ManagedState extends Place {
  kind: "uploads" | "sessions" | "rate_limits";
  service: "S3" | "DynamoDB";
  /** Why it cannot be enabled. */
  unavailable?: string;
  /** Editable: set to true to use the service, which removes the blocker. */
  enabled: boolean;
}

export interface SignInChoice {
  /** Editable: `cognito` replaces the app's own registration and login, which changes the API for its clients. */
  choice: "keep" | "cognito";
  /** Why `cognito` cannot be chosen. */
  unavailable?: string;
}

/** One of the app's own routes, which a trigger of the user pool now calls. */
export interface AccountRoute extends Place {
  /** `METHOD /path`. */
  route: string;
  /** The fields that hold the user's name and password. */
  username_field: string;
  password_fields: string[];
}

export interface Cognito {
  /** What users sign in with. A deployed pool cannot change it. */
  username: "email" | "username";
  case_sensitive: boolean;
  minimum_password_length: number;
  /** One for each role that a route asks for. */
  groups: string[];
  /** The gateway's routes that have the authorizer, as `METHOD /path`. The app's guards check every route as well. */
  protected_routes: string[];
  login: AccountRoute;
  /** Absent when users cannot register by themselves. */
  registration?: AccountRoute & { profile_fields: string[] };
  /** Where the app checks a token, and now gets the claims of Cognito's. */
  token_checks: Place[];
  /** Where login checks a password, which is skipped once Cognito has checked it. */
  password_checks: Place[];
  /** Where registration makes the id that is now Cognito's `sub`. Absent when the app's ids are not UUIDs. */
  new_user_id?: Place;
}

export interface Dropped extends Place {
  name: string;
  reason: string;
}

export interface Blueprint {
  $schema?: string;
  version: 1;
  /**
   * Editable. The stacks are named after it.
   * @pattern ^[a-z][a-z0-9-]*$
   * @maxLength 16
   */
  name: string;
  framework: "express" | "flask" | "fastapi";
  /** The file that starts the app. */
  entry: string;
  lambda_functions: LambdaFunction[];
  /** Editable: these stay on the monolith, and the API passes their requests to it. */
  monolith_routes: RouteRef[];
  blockers: Blocker[];
  api_gateway: {
    type: "HTTP";
    /** Every route of the app but those that Cognito replaces. One that is listed here, but in no function and not in `monolith_routes`, is left out. */
    routes: (RouteRef & Place & { gateway_path?: string })[];
  };
  dynamodb_tables: BlueprintTable[];
  s3_buckets: (Place & { name: string; default_name?: string })[];
  /** The queues and topics that the app's set-up code creates, by URL, ARN or name. The stack creates them with its tables. */
  created_channels?: (Place & {
    service: "sqs" | "sns";
    name: string;
    fifo?: boolean;
    /** What start-up creates it with. `name` is then neither a URL nor an ARN. */
    attributes?: Record<string, string>;
  })[];
  sign_in?: SignInChoice;
  /** Follows from `sign_in`. Null: sign-in stays as it is. */
  cognito: Cognito | null;
  managed_state?: ManagedState[];
  detached_work?: DetachedWork[];
  /** Editable: add an entry to take a call out of the functions that make it. */
  remote_calls?: RemoteCall[];
  sqs_queues: Queue[];
  eventbridge_rules: EventRule[];
  schedules: Schedule[];
  /** API Gateway sends some requests to a function that does not own them, which then calls the owner. Also `remote_calls`. */
  lambda_invoke_permissions: (Place & { from: string; to: string })[];
  dropped_functions: Dropped[];
  /** What the reader should know about choices that samshift made. */
  notes: string[];
  /** Editable: choices that you or Claude made. They are kept. */
  decisions?: string[];
}
