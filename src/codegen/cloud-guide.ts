/** The parts of MIGRATION.md about managed services that take over from the app's own process. */
import type { Blueprint, DetachedWork } from "../blueprint/types";
import { groupBy } from "../collections";
import { bullets, code, escape, section, table } from "./markdown";

function onFailure({ safe_to_repeat: isSafe, repeat_anyway: isAsked, failures_surface: surfaces }: DetachedWork): string {
  const outcome = isSafe || isAsked ? "Run again, then dead-lettered" : "Dead-lettered without running again";
  return surfaces ? outcome : `${outcome}, unless it catches the error itself`;
}

export function backgroundWork({ detached_work: all = [], eventbridge_rules: rules, sqs_queues: queues }: Blueprint): string {
  const rows = all.flatMap((work) => {
    const queue = queues.find(({ name, consumer }) => consumer && name === work.name);
    const way = rules.some((rule) => rule.queue === work.name) ? "EventBridge and SQS" : "SQS";
    return queue ? [[code(work.callee), work.routes.map(code).join(", "), way, code(queue.consumer!), onFailure(work)]] : [];
  });
  const staying = [...groupBy(all, ({ reason }) => reason)].flatMap(([reason, works]) =>
    reason ? [`${works.map(({ file, line }) => code(`${file}:${line}`)).join(", ")}: ${escape(reason)}`] : [],
  );
  return section(
    "Background work",
    rows.length > 0 && table(["Work", "Started by", "Through", "Consumer", "After a failure"], rows),
    rows.length > 0 &&
      bullets([
        "`queued(...)` marks each call that is now a message. Outside Lambda it runs the work in process, as before. Keep its arguments plain data.",
        "An alarm goes off when a message reaches a dead-letter queue. Before you redrive work that is not run again, delete the item with its message's `id` from the `WorkDeliveries` table.",
        "Under `detached_work` in `blueprint.json`, `stay_in_function` takes work off its queue and `repeat_anyway` has it run again.",
      ]),
    staying.length > 0 && `Not queued:\n\n${bullets(staying)}`,
  );
}

export function remoteCalls({ remote_calls: all = [] }: Blueprint): string {
  const items = all.map(({ callee, as }) =>
    as === "invoke"
      ? `${code(callee)} runs in a function of its own. Each call marked \`remote(...)\` invokes it, and gets its result or its error.`
      : `${code(callee)} is queued. Its callers no longer wait for it or see its errors, which end in its dead-letter queue.`,
  );
  return section("Calls between functions", items.length > 0 && bullets(items));
}

const STORED = {
  sessions: "Sessions are in the `StoredSessions` table. Those of the monolith are not carried over, so its users sign in again.",
  rate_limits:
    "Rate limiters count in the `StoredRateLimits` table, with a write or two for each request that passes one. Functions in a VPC need a route to DynamoDB for it.",
  uploads:
    "Uploads are in the private `StoredUploads` bucket, under their old paths from the app's folder. Copy the monolith's there with `aws s3 sync`. New code that reads or deletes one has to go through the runtime, as the calls beside it do.",
};

export function storedState({ managed_state: all = [] }: Blueprint): string {
  const items = all.map(({ kind, enabled }) => enabled && STORED[kind]);
  return section("Managed state", items.some(Boolean) && bullets(items));
}
