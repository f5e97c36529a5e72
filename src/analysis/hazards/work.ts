import type { Findings } from "../analysis";
import { factsOf } from "../evaluate/facts";
import { Workers } from "../libraries/background";
import { WorkerQueues } from "../libraries/worker-queues";
import { blocker, callsTo, type Found, handled } from "./found";

/** Longer than this, and waiting for a timer would use up API Gateway's 30 seconds. */
export const MAX_DELAY_MS = 20_000;

export const CONNECTS =
  /^(mongoose\.(connect|createConnection)|mongodb\.MongoClient(\.connect)?|@prisma\/client\.PrismaClient|sequelize(\.Sequelize)?|typeorm\.(DataSource|createConnection)|knex(\.knex)?|pg\.(Pool|Client)|mysql2?(\/promise)?\.create(Pool|Connection)|redis\.(createClient|Redis|from_url)|ioredis(\.Redis)?|.*\.create_(async_)?engine|flask_sqlalchemy\.SQLAlchemy|alchemical\..*Alchemical|(pymongo|motor).*Client|flask_pymongo\.PyMongo|mongoengine\.connect|(psycopg2?|asyncpg)\..*(connect|[Pp]ool))$/;

function workers({ machine, jobs }: Findings): Found[] {
  const served = new Set([...machine.store(WorkerQueues).found.values()].flatMap((takers) => [...takers]));
  return machine
    .store(Workers)
    .all.filter(({ site }) => !jobs.some((job) => job.site.file === site.file))
    .map((worker) =>
      served.has(worker)
        ? handled(
            "background-work",
            worker.site,
            "A worker takes work from a queue in memory.",
            "The function waits for it before it answers.",
          )
        : blocker(
            "background-work",
            worker.site,
            "Start-up leaves a worker running, which Lambda freezes between requests.",
            "Make it a scheduled job, or a consumer of an SQS queue.",
          ),
    );
}

export function work(findings: Findings): Found[] {
  const { machine, jobs, facts, app, entry } = findings;
  const detached = factsOf(facts, "detached").map((fact) =>
    (fact.work.delayMs ?? 0) > MAX_DELAY_MS
      ? blocker(
          "background-work",
          fact.site,
          "A timer runs long after the response, when the function is frozen.",
          "Use an SQS delay or a one-off EventBridge schedule.",
          [fact],
        )
      : handled("background-work", fact.site, "Work is started and not waited for.", "The function waits for it before it answers.", [
          fact,
        ]),
  );
  const consumers = callsTo(
    findings,
    /^(bullmq\.Worker|(bull|bee-queue)\(\)\.process|agenda.*\.start|amqplib.*\.consume|sqs-consumer\..*\.start)$/,
  );
  const producers = callsTo(findings, /^(celery\..*\.(delay|apply_async|send_task)|rq\..*\.enqueue\w*|dramatiq\..*\.send)$/);
  const [queue] = producers.length > 0 ? producers : callsTo(findings, /^(celery\.Celery|rq\.Queue)$/);
  const isExported = [...machine.modules.loaded.values()].some(({ value, exports }) =>
    [value, ...(value.kind === "dict" ? value.props.values() : []), ...[...exports.values()].map((read) => read())].includes(app.value),
  );
  const isHidden = app.framework === "express" ? !isExported : entry.expression?.endsWith("()");
  return [
    ...detached,
    ...workers(findings),
    ...(findings.manifest.plugIns ?? []).map((item) =>
      blocker(
        "build-step",
        item,
        `${item.name} depends on the app itself, so it is not installed.`,
        "Copy it into shared/ with its .dist-info folder, or do without it and accept this.",
      ),
    ),
    ...consumers.map(({ site }) =>
      blocker(
        "background-work",
        site,
        "A queue worker runs inside the app, and Lambda would freeze it mid-job.",
        "Run the worker as its own process elsewhere, or move the queue to SQS.",
      ),
    ),
    ...(queue
      ? [
          blocker(
            "background-work",
            queue.site,
            "Tasks go to a queue whose worker is not migrated.",
            "Keep the broker and the worker running where they are and accept this, or move the tasks to SQS.",
            producers,
          ),
        ]
      : []),
    ...jobs.map(({ site, timing, name }) =>
      "problem" in timing
        ? blocker("schedule", site, timing.problem, `Change the schedule, or give the function ${name} one in the template.`)
        : handled("schedule", site, "A job runs on a schedule.", `It becomes the function ${name}, started by EventBridge Scheduler.`),
    ),
    ...callsTo(findings, CONNECTS).map(({ site }) =>
      handled(
        "startup-connection",
        site,
        "The app connects to a database.",
        "Each instance connects once, before its first request. MIGRATION.md counts the connections.",
      ),
    ),
    ...(isHidden
      ? [
          handled(
            "app-not-exported",
            app.listens ?? app.site,
            "No module exports the app.",
            "Each function starts it the way the monolith did.",
          ),
        ]
      : []),
  ];
}
