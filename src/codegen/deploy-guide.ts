/** The parts of MIGRATION.md on deploying the stack, and on its database. */
import { homeRegionOf } from "../analysis/clients";
import { callsTo } from "../analysis/hazards/found";
import { CONNECTS } from "../analysis/hazards/work";
import type { Blueprint } from "../blueprint/types";
import type { Settings } from "../template/settings";
import { bullets, code, fence, section } from "./markdown";
import type { NodePackaging } from "./node-packaging";
import type { Sources } from "./sources";

export function deploying({ plan }: Sources, blueprint: Blueprint, settings: Settings, packaging: NodePackaging | undefined): string {
  const steps = [
    "sam build",
    `${packaging ? "node scripts/precompile.cjs" : `${plan.choices.runtime} scripts/precompile.py`}   # optional: shortens cold starts`,
    "sam deploy --guided",
  ];
  const hasStorage =
    blueprint.dynamodb_tables.some(({ schema }) => schema) || blueprint.s3_buckets.length > 0 || blueprint.created_channels !== undefined;
  const fixed = [
    ...blueprint.dynamodb_tables.filter(({ variable }) => !variable),
    ...blueprint.s3_buckets,
    ...(blueprint.created_channels ?? []),
  ]
    .filter(({ name }) => !name.includes("${"))
    .map(({ name }) => code(name));
  const region = homeRegionOf(plan.analysis);
  const secrets = settings.secrets.map(code).join(", ");
  return section(
    "Deploy",
    fence("sh", steps.join("\n")),
    `That makes the stack ${code(`${blueprint.name}-staging`)}. Add \`--config-env production\` to both \`sam\` commands for ${code(`${blueprint.name}-production`)}. A stack's name may have up to 27 characters.`,
    bullets([
      !packaging && `\`sam build\` needs ${code(plan.choices.runtime)} on your PATH, or Docker and \`--use-container\`.`,
      "`--guided` asks of each function whether it may have no authentication. Answer `y`: your app's own checks run as before.",
      secrets &&
        (settings.secretsAreReferences
          ? `First create a Secrets Manager secret for each stage: a JSON object with ${secrets}. Use an empty string for one that you do not need, and give the secret's name as \`SecretId\`. It is read when a function is deployed, so a changed value takes effect when that function next changes.`
          : `${secrets} are hidden parameters, because a template may only have 60 references to Secrets Manager. \`--guided\` takes no empty answer for them; to leave one unset, list the other parameters in \`samconfig.toml\` and deploy without it.`),
      region && `The app keeps its data in ${region}, so \`samconfig.toml\` deploys there. The functions use the Region that they run in.`,
      hasStorage &&
        "`StorageMode` is `existing` to use the live tables and buckets, or `create` for new, empty ones, which are kept when the stack is deleted: a later stack needs `existing` for them. Staging's names are in `samconfig.toml`; `--parameter-overrides` replaces that whole list, and the defaults are the live names.",
      blueprint.lambda_functions.some(({ permissions = [] }) => permissions.some(({ action }) => action === "s3:PutObjectAcl")) &&
        "The app sets ACLs on objects, which a new bucket refuses. For `create`, give the bucket `OwnershipControls`, and lift its block on public ACLs if you need those.",
      blueprint.created_channels !== undefined &&
        "With `create`, the stack also makes the app's queues and topics, under the names in their URLs and ARNs. Their subscriptions, and the settings that a script gives them, are not carried over.",
      fixed.length > 0 &&
        `${fixed.join(", ")} cannot be renamed by a setting, so the stages share the data, and only one of them can have \`create\`.`,
      blueprint.schedules.length > 0 &&
        "Set `Schedules` to `ENABLED` only after the monolith has stopped running the same jobs. They run in UTC unless the app named a time zone; one with a rate first runs when it is enabled.",
      blueprint.monolith_routes.length > 0 &&
        "`MonolithUrl` is the monolith's own address. Both sides must use the same data and signing secrets.",
      "Each of the app's settings is a parameter. One left empty is not set, so the app's own default applies.",
      "`DomainName` with `CertificateArn` adds a custom domain, and `AlarmTopicArn` is told of errors.",
    ]),
  );
}

/** The size of a pool when the app does not set one. */
const DEFAULT_POOLS: [RegExp, string, string][] = [
  [/mongo/, "100", "`maxPoolSize`"],
  [/^(pg|knex|typeorm|mysql)/, "10", "the pool's maximum"],
  [/^sequelize/, "5", "`pool.max`"],
  [/prisma/, "5", "`connection_limit`"],
  [/redis/, "1", "the pool"],
  [/./, "15", "`pool_size` and `max_overflow`"],
];

export function database({ plan }: Sources, blueprint: Blueprint): string {
  const packages = [...new Set(callsTo(plan.analysis, CONNECTS).map(({ callee }) => callee.package))];
  if (packages.length === 0) return "";
  const count = blueprint.lambda_functions.length;
  const setup = plan.functions.find(({ trigger }) => trigger.type === "setup");
  return section(
    "The database",
    `Each instance of each function has its own connections and answers one request at a time. With one instance of each of the ${count} functions, that is at least ${count} connections. Under load there is one instance for each request in flight, up to your account's limit, which is 1,000 by default.`,
    bullets([
      ...packages.map((name) => {
        const [, size, option] = DEFAULT_POOLS.find(([pattern]) => pattern.test(name))!;
        return `By default ${code(name)} may open up to ${size} for each instance.${size === "1" ? "" : ` Lower ${option} to 1 or 2.`}`;
      }),
      "Keep the total under the server's limit: lower `ThrottleRate`, set `ReservedConcurrentExecutions` on busy functions, or put RDS Proxy or PgBouncer in front.",
      "For a database in a VPC, set `SubnetIds` and `SecurityGroupIds`. The subnets need a NAT gateway, or endpoints for Lambda and each other AWS service that the app calls.",
      setup
        ? `Cold starts do not touch the schema. Run the app's set-up with ${code(`aws lambda invoke --function-name ${blueprint.name}-staging-${setup.name} out.json`)}.`
        : "Run schema migrations as before, ahead of a deploy.",
    ]),
  );
}
