/** What a person or an agent has added to a blueprint. The compiler builds nothing from it, and must not lose it. */
import type { Blueprint } from "./types";

export function withOwnEntries(derived: Blueprint, edited: Blueprint | undefined): Blueprint {
  if (!edited) return derived;
  // A store is your own while a permission or a variable of your own names it. Any other that the app no longer uses goes.
  const named = derived.lambda_functions.flatMap(({ permissions = [], environment_variables: variables = [] }) => [
    ...permissions.flatMap(({ file, resource }) => (file ? [] : resource)),
    ...variables.flatMap(({ file, name }) => (file ? [] : `\${${name}}`)),
  ]);
  const withOwn = <Item extends { name: string }>(items: Item[], others: Item[]): Item[] => [
    ...items,
    ...others.filter(({ name }) => named.includes(name) && !items.some((item) => item.name === name)),
  ];
  return {
    ...derived,
    lambda_functions: derived.lambda_functions.map((fn) => {
      const { auth, auth_reason } = edited.lambda_functions.find(({ name }) => name === fn.name) ?? {};
      return auth_reason ? { ...fn, auth, auth_reason } : fn;
    }),
    dynamodb_tables: withOwn(derived.dynamodb_tables, edited.dynamodb_tables),
    s3_buckets: withOwn(derived.s3_buckets, edited.s3_buckets),
    sqs_queues: withOwn(derived.sqs_queues, edited.sqs_queues),
    decisions: edited.decisions?.length ? edited.decisions : undefined,
  };
}
