/* eslint-disable @typescript-eslint/no-explicit-any -- These stand in for the app's own values, whatever their types. */
import type { Router } from "express";

type Handler = (...args: any[]) => any;
type LambdaHandler = (event: any, context: any) => Promise<any>;

export interface FunctionOptions {
  /** Loads the module that starts the app. */
  app: () => unknown;
  /** For an app that forks itself: the process that it starts as. Nothing is forked. */
  cluster?: "primary" | "worker";
  /** The endpoints that this function answers, each with the module that holds its code. `true` is for a `gate`. */
  endpoints?: Record<string, (() => unknown) | true>;
  /** The classes and factories that this function needs start-up to build. */
  parts?: Record<string, unknown>;
  /** Send a request on at once when routes.json names one of these functions for it. True stands for any. */
  forwards?: boolean | string[];
  /** Finds out who is calling, before the app gets the request. */
  identify?: (event: unknown) => Promise<void>;
}

/** A POST route of the app, and the fields that take the user's name and password. */
export interface AccountForm {
  path: string;
  username: string;
  passwords: string[];
  isFormEncoded?: boolean;
}

export interface TriggerOptions extends FunctionOptions {
  login: AccountForm;
  registration?: AccountForm;
  /** Users sign in with their address. */
  usesEmail: boolean;
  /** The pool's groups, whose members are the users with the role of that name. */
  groups: string[];
}

export interface WorkOptions extends FunctionOptions {
  /** The name given to `worker`. */
  work: string;
  /** Loads the module that calls `worker`, in case start-up does not. */
  load?: () => unknown;
  /** Run the work again after a failure. Otherwise its message goes to the dead-letter queue. */
  repeats?: boolean;
  /** What the `catch` after the call does. */
  onFailure?: (error: any) => unknown;
}

/** Stands for the handlers in `functions/<function>/<name>`. In any other function, it hands the request to their owner. */
export function endpoint(name: string, scope?: object): Handler;
/** Like `endpoint`, for handlers that follow it in place. */
export function gate(name: string): Handler;
/** Lists handlers, typed as `router.get(path, ...handlers)` would type them. */
export const route: Router["get"];
/** A class or factory that only the functions that need it load. */
export function part<Type = any>(name: string): Type;
export function provideParts(parts: Record<string, unknown>): void;
/** Names a job. Its schedule is in template.yaml. A call in a loop takes a list of names in turn. */
export function scheduled(name: string | string[], job: Handler, ...args: unknown[]): any;

/** Makes the function wait for a promise, or for each promise that a function returns, before it answers. */
export function background<Work>(work: Work): Work;
/** Makes the function wait until a callback has been called. */
export function later<Callback extends Handler>(callback: Callback): Callback;
/** On Lambda, empties a cache after each request, or calls the function that does. */
export function perRequest<Cache>(cache: Cache, ...fields: string[]): Cache;

/** Names a function, or a method of an object, as what a queue's consumer calls. Returns `target`. */
export function worker<Target>(name: string, target: Target, method?: string): Target;
/** Calling the result sends the arguments to the worker's queue. Where the function has no such queue, it calls the worker. */
export function queued<Work extends Handler>(name: string, work: Work): Work;
export function queued<Target, Method extends keyof Target>(name: string, target: Target, method: Method): Target[Method];
export function queued(name: string, target: object, privateMethod: string): (...args: any[]) => Promise<any>;
/** `queued`, for arguments that may not be plain data. The work then runs here, so this function needs its permissions too. */
export const queuedIfPlain: typeof queued;
/** Like these two, for a worker whose function is invoked, and sends back its result or its error. */
export const remote: typeof queued;
export const remoteIfPlain: typeof queued;
/** Lets an error from a `remote` call arrive as an instance of this class. */
export function errorType(type: abstract new (...args: any[]) => unknown): void;

/** On Lambda, express-session that keeps its sessions in DynamoDB. */
export function storedSessions<Session>(session: Session): Session;
/** On Lambda, the limiters that it makes count in DynamoDB. Each needs a name of its own. */
export function storedRateLimit<RateLimit>(rateLimit: RateLimit, name: string): RateLimit;
/** Gives the limiter that a factory has just made a count of its own. Each call of one factory needs another `caller`. */
export function countedApart<Made>(made: Made, name: string, caller: string): Made;
/** On Lambda, multer that keeps in S3 what it would have saved to disk. */
export function storedUploads<Multer>(multer: Multer): Multer;
/** On Lambda, `express.static` that also finds uploads in S3. */
export function staticUploads<Static>(serveStatic: Static): Static;
/** On Lambda, a method that takes a path, such as `res.sendFile` or `fs.unlink`, and also finds uploads in S3. */
export function withUploads<Target, Method extends keyof Target>(target: Target, method: Method): Target[Method];

/** On Lambda, a JWT library's `verify` that takes only the user pool's ID tokens, and gives the claims that the app's login signed. */
export function cognitoToken<Verify>(verify: Verify): Verify;
/** The same, for the options of express-jwt or passport-jwt. */
export function cognitoOptions<const Options>(options: Options): Options;
/** These pass when a trigger calls the login for a user whom Cognito has authenticated. */
export function passwordCheck<Check>(check: Check): Check;
export function passwordMatches(isSame: boolean): boolean;
export function passwordDiffers(isOther: boolean): boolean;
/** Shows a trigger the token that login signs. It takes the token, a promise of it, or the function that signs. */
export function issuedToken<Signed>(signed: Signed): Signed;
/** When a trigger calls the registration, Cognito's `sub` in place of the UUID. */
export function newUserId<Id extends string>(id: Id): Id;

/** A path in `shared/`, which is not beside the code once that is bundled. */
export function appPath(path: string): string;
/** A path into `node_modules`, as it is from `shared/`. */
export function packagePath(path: string): string;
export function appUrl(path: string): string;
/** Loads a module whose name is computed. A bundle holds only the modules that are listed. */
export function loadModule(name: unknown, folder: string, modules: Record<string, () => unknown>): any;
/** States a type that tsc's `emitDecoratorMetadata` would, and esbuild does not. */
export function designType(key: "design:type" | "design:paramtypes", type: unknown): (target: any, property?: any) => void;
export function classesIn(...modules: object[]): any[];
/** On Lambda, leaves out a local endpoint, fixed keys and the Region, so that the SDK uses the function's own. */
export function awsOptions<Options>(options: Options, how?: { keepRegion?: boolean }): Options;
/** Lambda has no .env file, so there the function's variables stand for what dotenv loaded. */
export function envFile<Loaded>(loaded: Loaded): Loaded;
/** Runs code that waits for the signal to stop. On Lambda, start-up goes on once it is waiting. */
export function untilSignal(run: () => Promise<unknown>): Promise<unknown>;
/** True on Lambda and under `npm start`, where the app's entry module is not Node's main one. */
export function isMain(): boolean;
/** True on Lambda, where tables and schemas are not set up on each cold start. */
export function skipsSetup(): boolean;

export function serve(options: FunctionOptions): LambdaHandler;
export function serveJob(options: FunctionOptions & { job: string }): LambdaHandler;
export function serveQueue(options: WorkOptions): LambdaHandler;
export function serveCalls(options: WorkOptions): LambdaHandler;
export function serveSetup(options: FunctionOptions): LambdaHandler;
export function serveTriggers(options: TriggerOptions): LambdaHandler;
export function serveProxy(origin: string | undefined): LambdaHandler;
export function runLocally(app: () => unknown): void;
