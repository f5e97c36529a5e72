/** What a call into a package can reach. A package that is not listed here may reach anything. */
import { isBuiltin } from "node:module";
import type { FactOf } from "../analysis/evaluate/facts";
import { knownString } from "../analysis/evaluate/values";
import { STANDARD_LIBRARY } from "../analysis/project/python-packages";

/** Names with spaces between. `*` stands for any text. */
const anyOf = (names: string): RegExp => new RegExp(`^(${names.trim().replaceAll("*", ".*").split(/\s+/).join("|")})$`);

const STORES: [string, RegExp][] = [
  ["mongodb", anyOf("mongoose mongodb pymongo motor mongoengine flask_pymongo flask_mongoengine beanie @typegoose/*")],
  ["redis", anyOf("redis ioredis aioredis flask_redis")],
  [
    "sql",
    anyOf(`pg pg-promise postgres knex objection sequelize sequelize-typescript typeorm kysely drizzle-orm* @prisma/client mysql mysql2
      sqlite sqlite3 better-sqlite3 aiosqlite sqlalchemy flask_sqlalchemy alchemical sqlmodel psycopg psycopg2 asyncpg pymysql peewee
      tortoise databases`),
  ],
];

const CLIENTS = anyOf(`
  axios got ky superagent node-fetch undici needle nodemailer stripe twilio openai anthropic @anthropic-ai/* @sendgrid/* sendgrid resend
  postmark mailgun* @slack/* slack_sdk firebase.admin cloudinary @google-cloud/* @elastic/* elasticsearch amqplib pika kafkajs kafka bull
  bullmq celery rq requests httpx aiohttp urllib3 smtplib flask_mail fastapi_mail`);
const CLIENT_CALL = /^(fetch$|https?\.(request|get)$|urllib\.request\.urlopen|http\.client\.)/;

/** The parts of the two standard libraries that open connections or start programs. */
const OPEN_ENDED_CALL =
  /^(child_process|subprocess|net|tls|dgram|http2|socket|ftplib|imaplib|poplib|xmlrpc|WebSocket)\b(?!\.(isIP|gethostname))|^os\.(system|popen|exec|spawn)|^asyncio\.(open_connection|create_subprocess)/;

/** The calls of the AWS SDKs are known one by one. `global`, `builtins` and `request` are the analysis's own names. */
const SELF_CONTAINED = anyOf(`
  global builtins request @aws-sdk/* aws-sdk boto3 botocore
  express body-parser cookie-parser cookie-session compression cors csurf helmet hpp morgan multer method-override connect-flash http-errors
  http-status http-status-codes serve-static swagger-ui-express xss xss-clean express-async-handler express-fileupload express-jwt
  express-mongo-sanitize express-rate-limit express-session express-validator celebrate
  flask werkzeug jinja2 markupsafe itsdangerous blinker flask_cors flask_httpauth flask_jwt_extended flask_login flask_marshmallow
  flask_restful flask_restx flask_smorest flask_wtf flask_bcrypt apifairy wtforms webargs fastapi starlette
  zod joi @hapi/* yup ajv valibot validator class-validator class-transformer pydantic pydantic_settings marshmallow* jsonschema email_validator
  jsonwebtoken jose jwt bcrypt bcryptjs argon2 passlib pwdlib cryptography
  uuid nanoid ulid cuid shortuuid slugify lodash* underscore ramda qs ms co only dayjs moment* luxon date-fns* dateutil pytz arrow pendulum
  decimal.js big.js ejs pug handlebars marked markdown bleach sanitize-html yaml js-yaml ujson orjson csv-* sharp PIL numpy dotenv
  winston pino* debug structlog loguru awilix tsyringe inversify typedi reflect-metadata eventemitter3 typing_extensions attr attrs`);
const OWN_STRATEGY = /^(jwt|local|bearer|basic|session)$/;

export const storeOf = (packageName: string): string | undefined => STORES.find(([, packages]) => packages.test(packageName))?.[0];

export const callsService = ({ callee }: FactOf<"external">): boolean => CLIENTS.test(callee.package) || CLIENT_CALL.test(callee.path);

export function staysInProcess({ callee, site }: FactOf<"external">): boolean {
  const { package: name, path, invocation } = callee;
  if (OPEN_ENDED_CALL.test(path)) return false;
  // Other strategies trade a code with a provider, which works only once.
  if (name === "passport") return !path.includes("authenticate()") || OWN_STRATEGY.test(knownString(invocation?.positional[0]) ?? "");
  // The npm package of that name is a client.
  if (name === "request" && /(require\(|from )["']request["']/.test(site.file.text)) return false;
  return SELF_CONTAINED.test(name) || (site.file.language === "python" ? STANDARD_LIBRARY.has(name) : isBuiltin(name));
}
