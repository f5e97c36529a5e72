/** The variables that both sides run with, and the checks that keep a run away from anything that it did not start. */
import { randomBytes } from "node:crypto";
import { parse } from "dotenv";
import type { Analysis } from "../../analysis/analysis";
import { factsOf, placeOf } from "../../analysis/evaluate/facts";
import { allArguments, entry, knownString, type Site } from "../../analysis/evaluate/values";
import { namesOf } from "../../analysis/resources";
import { exampleFiles, isSetByLambda } from "../../analysis/variables";
import { UserError } from "../../errors";
import { REGION } from "../../local/account";
import { readEnvFile, type Variables } from "../../local/parameters";
import { kebab } from "../../names";
import type { Template } from "../../sam/template";
import { effectsOf, outsideCalls } from "../effects";
import { storeOf } from "../packages";
import { endpointsOf } from "./endpoints";

export type DatabaseKind = "mongodb" | "postgresql";

export interface Settings {
  variables: Variables;
  /** The values of those that are secret, by name. */
  secrets: Variables;
  /** The app's database, and the variables that lead to it. */
  database?: { kind: DatabaseKind; variables: Record<string, AddressPart>; scheme?: string };
  /** Variables in which the app takes an AWS endpoint of its own. */
  endpoints: string[];
  /** Addresses of AWS emulators that are written in its code. */
  emulators: string[];
  /** Its start-up writes to its stores. */
  seeds: boolean;
}

export type AddressPart = "url" | "host" | "port" | "user" | "password" | "name";

export const ALLOW = "If that service is yours to write to, pass --allow-external.";
const AWS_ENDPOINT = /(DYNAMO|DDB|S3|SQS|SNS|AWS|LOCALSTACK)\w*ENDPOINT|^ENDPOINT_URL$|DYNAMO\w*_(URL|HOST)$/;
const ADDRESS_PARTS: [AddressPart, RegExp][] = [
  ["url", /(DATABASE|DB|MONGO|POSTGRES|PG)\w*(URL|URI|DSN|CONNECTION(_STRING)?)$/],
  ["host", /^(DATABASE|DB|MONGO|POSTGRES|PG)\w*(HOST|SERVER)$/],
  ["port", /^(DATABASE|DB|MONGO|POSTGRES|PG)\w*PORT$/],
  ["user", /^(DATABASE|DB|POSTGRES|PG)_?USER(NAME)?$/],
  ["password", /^(DATABASE|DB|POSTGRES|PG)_?PASS(WORD)?$/],
  ["name", /^(DATABASE|DB|MONGO(DB)?|POSTGRES|PG)_?(NAME|DB|DATABASE)$/],
];
const DATABASE_URL = /^(mongodb|postgres(ql)?)(\+\w+)?:\/\//;

/** Without `envFile`, the app's example file is used. Secrets that have no value get a random one. */
export function settingsOf(analysis: Analysis, envFile: string | undefined): Settings {
  const { project } = analysis;
  const [example] = exampleFiles(project);
  const given = envFile === undefined && example ? parse(project.text(example)) : readEnvFile(envFile);
  const names = [...new Set([...Object.keys(given), ...analysis.variables.map(({ name }) => name)])].filter((name) => !isSetByLambda(name));
  const { variables: read, emulators } = endpointsOf(analysis);
  const endpoints = names.filter((name) => AWS_ENDPOINT.test(name) || read.includes(name));
  const database = databaseOf(analysis, names, given);
  const isOurs = (name: string) => endpoints.includes(name) || name in (database?.variables ?? {});

  // A package may read one that the app's code never names, as Flask's `from_prefixed_env` does.
  const isSecret = (name: string) => {
    const known = analysis.variables.find((variable) => variable.name === name);
    return known ? known.secret && !known.reserved : Boolean(given[name]) && /SECRET|PASSWORD|(API|SIGNING)_KEY/.test(name);
  };
  const secretNames = names.filter((name) => isSecret(name) && !isOurs(name));
  const secrets = Object.fromEntries(secretNames.map((name) => [name, given[name] || madeUp(name)]).filter(([, value]) => value));
  const plain = Object.entries(given).filter(([name]) => names.includes(name) && !isOurs(name));
  const standIns = names.flatMap((name) => (given[name] || isOurs(name) ? [] : standInFor(name, analysis).map((value) => [name, value])));
  const seeds = effectsOf(analysis.machine.startup.facts).some(({ kind }) => kind === "write");
  return { variables: { ...Object.fromEntries([...plain, ...standIns]), ...secrets }, secrets, database, endpoints, emulators, seeds };
}

/** A value for a variable that has none, where any will do. A store gets the name that the template gives it by default. */
function standInFor(name: string, { variables, facts, defaultName }: Analysis): string[] {
  if (variables.find((variable) => variable.name === name)?.default !== undefined) return [];
  if (/REGION(_NAME)?$/.test(name)) return [REGION];
  if (/^(JWT_)?ALGORITHM$/.test(name)) return ["HS256"];
  const whole = `\${${name}}`;
  const namesStore = factsOf(facts, "aws").some(
    ({ service, resource }) => /^(dynamodb|s3)$/.test(service) && namesOf(resource).includes(whole),
  );
  return namesStore ? [defaultName(whole) ?? kebab(name)] : [];
}

const madeUp = (name: string): string => (/UR[LI]$|DSN$/.test(name) ? "" : randomBytes(24).toString("hex"));

/** Values for the secrets that a template names, among them any that were moved out of the migration's code. */
export function secretsFor({ data }: Template): Variables {
  const names = JSON.stringify(data).match(/(?<=:SecretString:)\w+/g) ?? [];
  return Object.fromEntries(names.map((name) => [name, madeUp(name)]).filter(([, value]) => value));
}

function databaseOf({ facts, manifest, project }: Analysis, names: string[], given: Variables): Settings["database"] {
  const stores = factsOf(facts, "external").map(({ callee }) => storeOf(callee.package));
  const hasDriver = [...manifest.used, ...manifest.development].some(({ name }) => /^(pg|postgres|psycopg|asyncpg)/i.test(name));
  const isInSchema = project.files.some((path) => path.endsWith(".prisma") && /provider\s*=\s*"postgres/.test(project.text(path)));
  const isPostgres =
    stores.includes("sql") && (hasDriver || isInSchema || Object.values(given).some((value) => value.startsWith("postgres")));
  const kind = stores.includes("mongodb") ? "mongodb" : isPostgres ? "postgresql" : undefined;
  const parts = names.flatMap((name) => {
    const part = DATABASE_URL.test(given[name] ?? "") ? "url" : ADDRESS_PARTS.find(([, pattern]) => pattern.test(name))?.[0];
    return part && !AWS_ENDPOINT.test(name) ? [[name, part] as const] : [];
  });
  if (!kind || !parts.some(([, part]) => part === "url" || part === "port")) return undefined;
  // SQLAlchemy reads the driver from the scheme.
  const scheme = parts.map(([name]) => /^postgresql\+\w+/.exec(given[name] ?? "")?.[0]).find(Boolean);
  return { kind, variables: Object.fromEntries(parts), scheme };
}

/** Refuses an app that would reach a database or service that `verify` did not start, merely by running. */
export function checkContained(analysis: Analysis, { database }: Settings): void {
  const { facts, machine, jobs } = analysis;
  const written = (site: Site) =>
    new UserError("The address of a service is written in the code.", `Read it from a variable. ${ALLOW}`, placeOf(site));
  const { foreign } = endpointsOf(analysis);
  if (foreign) throw written(foreign);
  const replaced = database && { mongodb: "mongodb", postgresql: "sql" }[database.kind];
  for (const { callee, invocation, site } of factsOf(facts, "external")) {
    const store = storeOf(callee.package);
    const texts = allArguments(invocation).map((value) => knownString(entry(value, "connectionString") ?? value) ?? "");
    if (store && texts.some((text) => DATABASE_URL.test(text))) throw written(site);
    if (store && store !== replaced && !callee.package.includes("sqlite")) {
      const nextStep = `It starts MongoDB and PostgreSQL for an app that reads their address from a variable. ${ALLOW}`;
      throw new UserError(`verify cannot give this app a throwaway ${store} store.`, nextStep, placeOf(site));
    }
  }
  const isSetUp = /^([A-Z]|create|config|init|set|use$|task$)/;
  const [call] = outsideCalls([...machine.startup.facts, ...jobs.flatMap((job) => job.facts)]).filter(
    ({ operation, target }) => !isSetUp.test(operation) && (operation !== target || target === "fetch"),
  );
  if (call) throw new UserError(`Start-up or a job calls ${call.target}, which verify did not start.`, ALLOW, call);
}
