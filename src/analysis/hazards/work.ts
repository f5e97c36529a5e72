import { groupBy, uniqueBy } from "../../collections";
import type { Findings } from "../analysis";
import { type Fact, type FactOf, factsOf } from "../evaluate/facts";
import type { Value } from "../evaluate/values";
import { type SourceFile, textOf } from "../languages/syntax";
import { some, type SyntaxNode } from "../languages/walk";
import { Workers } from "../libraries/background";
import { ScheduledJobs } from "../libraries/schedules";
import { WorkerQueues } from "../libraries/worker-queues";
import { blocker, callsTo, type Found, handled, isAtStartup, withUses } from "./found";

/** Longer than this, and waiting for a timer would use up API Gateway's 30 seconds. */
export const MAX_DELAY_MS = 20_000;

export const CONNECTS =
  /^(mongoose\.(connect|createConnection)|mongodb\.MongoClient(\.connect)?|@prisma\/client\.PrismaClient|sequelize(\.Sequelize)?|typeorm\.(DataSource|createConnection)|knex(\.knex)?|pg\.(Pool|Client)|mysql2?(\/promise)?\.create(Pool|Connection)|redis\.(createClient|Redis|from_url)|ioredis(\.Redis)?|.*\.create_(async_)?engine|flask_sqlalchemy\.SQLAlchemy|alchemical\..*Alchemical|(pymongo|motor).*Client|flask_pymongo\.PyMongo|mongoengine\.connect|(psycopg2?|asyncpg)\..*(connect|[Pp]ool))$/;

const RUNS_LATE = [
  "A timer runs after the response, when the function is frozen.",
  "Use an SQS delay or a one-off EventBridge schedule.",
] as const;
const LEFT_RUNNING = [
  "Start-up leaves a worker running, which Lambda freezes between requests.",
  "Make it a scheduled job, or a consumer of an SQS queue.",
] as const;

const KEEPS_RUNNING = /^(true|1)$|run|stop|shut|abort|poll|clos/i;

/** It waits in each round, and nothing in it ends it. */
function isEndless(file: SourceFile, node: SyntaxNode): boolean {
  if (node.kind !== "while") return false;
  const flag = node.test ? textOf(file, node.test).match(/^\(?!?([\w.#]+)\)?$/)?.[1] : "true";
  const has = (test: (inner: SyntaxNode) => boolean): boolean => some(node.body, test, { intoFunctions: false });
  const ends = (inner: SyntaxNode): boolean =>
    /^(return|throw)$/.test(inner.kind) ||
    (inner.kind === "jump" && inner.to === "break") ||
    (inner.kind === "assign" && textOf(file, inner.target).includes(flag!));
  const isCounted = node.step !== undefined || !KEEPS_RUNNING.test(flag ?? "");
  return !isCounted && has((inner) => inner.kind === "unary" && inner.operator === "await") && !has(ends);
}

/** JavaScript's worker is an async function that start-up calls, such as one that polls a queue. */
function loops({ machine }: Findings): Found[] {
  return uniqueBy(factsOf(machine.startup.facts, "call"), ({ callee }) => callee.node)
    .filter(
      ({ callee: { node, scope } }) =>
        scope.file.language === "javascript" &&
        node.isAsync &&
        some(node.body, (inner) => isEndless(scope.file, inner), { intoFunctions: false }),
    )
    .map(({ site }) => blocker("background-work", site, ...LEFT_RUNNING));
}

/** Its jobs are in the template, so it has nothing left to do. */
const runsScheduler = (worker: Value): boolean =>
  worker.kind === "external"
    ? /schedule/.test(worker.package)
    : worker.kind === "function" && /\b(run_pending|\w*scheduler\.start)\(/i.test(textOf(worker.scope.file, worker.node));

/** What a Python request leaves to a scheduler, to its event loop's clock, or to other processes. */
function unsupported(findings: Findings): Found[] {
  const late = callsTo(findings, /apscheduler.*\.add_job$|^asyncio\..*\.call_(later|at)$/).filter((fact) => !isAtStartup(findings, fact));
  const managing = callsTo(
    findings,
    /apscheduler.*\.(get|modify|pause|resume|reschedule|remove|run)_jobs?$|^schedule\.(get_jobs|run_all)$/,
  ).filter((fact) => findings.jobs.length > 0 && findings.routes.some(({ facts }) => facts.includes(fact)));
  const pools = callsTo(findings, /^(concurrent\..*\.ProcessPoolExecutor|multiprocessing(\.\w+)*\.(\w*Pool|\w*Queue|R?Lock|Event|Value))$/);
  return [
    ...late.map((fact) => blocker("background-work", fact.site, ...RUNS_LATE, [fact])),
    ...managing.map((fact) =>
      blocker(
        "schedule",
        fact.site,
        "A request asks the scheduler for its jobs, which move to EventBridge Scheduler.",
        "Call the job's function directly, or accept that the scheduler is empty.",
        [fact],
      ),
    ),
    ...callsTo(findings, /^(multiprocessing(\.[\w()]+)*\.Process\(\)\.start|_thread\.start_new_thread)$/).map((fact) =>
      blocker("background-work", fact.site, "Nothing waits for this work, so it is frozen with the function.", "Use `threading.Thread`.", [
        fact,
      ]),
    ),
    ...pools.map((fact) =>
      blocker(
        "background-work",
        fact.site,
        "This needs shared memory, which Lambda lacks.",
        "Use threads, or `concurrent.futures.ThreadPoolExecutor`.",
        withUses(findings, fact),
      ),
    ),
  ];
}

/** toad-scheduler's tasks that were not seen to be given a schedule. */
const lostTasks = (findings: Findings): FactOf<"external">[] =>
  callsTo(findings, /^toad-scheduler\.(Async)?Task$/).filter(
    ({ site }) => !findings.machine.store(ScheduledJobs).all.some((job) => job.site.node === site.node),
  );

function workers({ machine }: Findings): Found[] {
  const served = new Set([...machine.store(WorkerQueues).found.values()].flatMap((takers) => [...takers]));
  return machine
    .store(Workers)
    .all.filter(({ value }) => !runsScheduler(value))
    .map((worker) =>
      served.has(worker)
        ? handled(
            "background-work",
            worker.site,
            "A worker takes work from a queue in memory.",
            "The function waits for it before it answers.",
          )
        : blocker("background-work", worker.site, ...LEFT_RUNNING),
    );
}

/** Less JavaScript's timers that only tidy memory or end a wait, which may as well run when the instance next does. */
export function startedWork(facts: Fact[]): FactOf<"detached">[] {
  const byWork = groupBy(
    facts.filter(({ detached }) => detached),
    ({ detached }) => detached,
  );
  const tidies = (fact: Fact): boolean => fact.kind === "state" || (fact.kind === "external" && fact.callee.path.endsWith(".abort"));
  return factsOf(facts, "detached").filter(({ work, site }) => {
    const [, ...acts] = byWork.get(work) ?? [];
    return work.delayMs === undefined || site.file.language !== "javascript" || acts.length === 0 || !acts.every(tidies);
  });
}

export function work(findings: Findings): Found[] {
  const { machine, jobs, facts, app, entry } = findings;
  const detached = startedWork(facts).map((fact) =>
    (fact.work.delayMs ?? 0) > MAX_DELAY_MS
      ? blocker("background-work", fact.site, ...RUNS_LATE, [fact])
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
    ...machine
      .store(Workers)
      .brief.map((site) =>
        handled(
          "background-work",
          site,
          "Start-up starts work that ends by itself.",
          "Each instance does it once, beside its first requests.",
        ),
      ),
    ...unsupported(findings),
    ...loops(findings),
    ...callsTo(findings, /^timers\/promises\.setInterval$/)
      .filter((fact) => isAtStartup(findings, fact))
      .map(({ site }) => blocker("background-work", site, ...LEFT_RUNNING)),
    ...(findings.manifest.plugIns ?? []).map((item) =>
      blocker(
        "build-step",
        item,
        `${item.name} depends on the app itself, so it is not installed.`,
        "Copy it into shared/ with its .dist-info folder, or do without it and accept this.",
      ),
    ),
    ...consumers.map(({ site, callee }) =>
      blocker(
        "background-work",
        site,
        "A queue worker runs inside the app, and Lambda would freeze it mid-job.",
        callee.package === "sqs-consumer"
          ? "Run the worker as its own process elsewhere, or give its handler a function with an `SQS` event."
          : "Run the worker as its own process elsewhere, or move the queue to SQS.",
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
    ...jobs.map(({ site, timing, name, settings }) =>
      "problem" in timing
        ? blocker("schedule", site, timing.problem, `Change the schedule, or give the function ${name} one in the template.`)
        : handled(
            "schedule",
            site,
            "A job runs on a schedule.",
            `It becomes the function ${name}, started by EventBridge Scheduler.${settings.length > 0 ? ` Parameters of its own take the place of ${settings.map((setting) => setting.name).join(" and ")}.` : ""}`,
          ),
    ),
    ...callsTo(findings, /^job\(\)\./)
      .filter((fact) => !isAtStartup(findings, fact))
      .map((fact) =>
        blocker(
          "schedule",
          fact.site,
          "This asks the scheduler about a job, or has it run one, but the schedule is now in the template.",
          "Call the job's function itself, or accept that this call does nothing.",
          [fact],
        ),
      ),
    ...[...lostTasks(findings), ...callsTo(findings, /^(bree|aiocron\.crontab|rocketry\.Rocketry|timeloop\.Timeloop)$/)].map(
      ({ site, callee }) =>
        blocker(
          "schedule",
          site,
          `The jobs of ${callee.package} would not run on Lambda.`,
          `Schedule them with ${app.framework === "express" ? "node-cron or setInterval" : "APScheduler"}.`,
        ),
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
