import type { Blueprint, LambdaFunction } from "../src/blueprint/types";

const PURPOSES: Record<string, string> = {
  "catch-all": "Requests that match no route",
  unmatched: "The app's own 404 and 405",
  description: "The OpenAPI document",
  proxy: "Passes requests to the monolith",
  setup: "Set-up, run by hand",
  cognito: "The user pool's triggers",
  invoke: "Invoked by other functions",
};

/** What starts a function that has no routes. */
export function purposeOf({ schedules }: Blueprint, { name, trigger }: LambdaFunction): string {
  const schedule = schedules.find((each) => each.function === name);
  if (trigger.type === "queue") return `Queue ${trigger.queue}`;
  return schedule ? `Schedule ${schedule.written}` : (PURPOSES[trigger.type] ?? trigger.type);
}

/** A name that is a setting reads better as its default. */
export function resourceName({ dynamodb_tables: tables, s3_buckets: buckets }: Blueprint, name: string): string {
  return [...tables, ...buckets].find((each) => each.name === name)?.default_name ?? name.replace(/^\$\{(\w+)\}$/, "$1");
}

/** Whether the text has each word of the query. */
export function matches(query: string, text: string): boolean {
  const lower = text.toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lower.includes(word));
}
