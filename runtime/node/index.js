// What the app's own code uses to run on Lambda. Outside Lambda, all of it lets the app run as one process.
const { classesIn, designType } = require("./decorators");
const { appPath, appUrl, awsOptions, envFile, loadModule, packagePath } = require("./environment");
const { background, later } = require("./background");
const { perRequest } = require("./caches");
const { errorType } = require("./calls");
const { endpoint, gate, part, route, scheduled } = require("./slots");
const { isMain, skipsSetup, provideParts, runLocally, untilSignal } = require("./state");
const { serve, serveCalls, serveJob, serveProxy, serveQueue, serveSetup, serveTriggers } = require("./serve");
const { countedApart, storedRateLimit } = require("./rate-limits");
const { storedSessions } = require("./sessions");
const { cognitoOptions, cognitoToken, issuedToken, newUserId, passwordCheck, passwordDiffers, passwordMatches } = require("./sign-in");
const { staticUploads, storedUploads, withUploads } = require("./uploads");
const { queued, worker } = require("./work");

module.exports = {
  appPath,
  appUrl,
  packagePath,
  awsOptions,
  background,
  classesIn,
  cognitoOptions,
  cognitoToken,
  countedApart,
  designType,
  endpoint,
  envFile,
  errorType,
  gate,
  isMain,
  issuedToken,
  later,
  loadModule,
  newUserId,
  part,
  passwordCheck,
  passwordDiffers,
  passwordMatches,
  perRequest,
  provideParts,
  queued,
  queuedIfPlain: queued,
  remote: queued,
  remoteIfPlain: queued,
  route,
  runLocally,
  scheduled,
  serve,
  serveCalls,
  serveJob,
  serveProxy,
  serveQueue,
  serveSetup,
  serveTriggers,
  skipsSetup,
  staticUploads,
  storedRateLimit,
  storedSessions,
  storedUploads,
  untilSignal,
  withUploads,
  worker,
};
