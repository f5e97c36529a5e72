/** Tables, buckets, and the app's own queues and topics. The stack creates them only when asked, and never deletes them. */
import type { TableIndex } from "../analysis/report-types";
import type { Blueprint } from "../blueprint/types";
import { kebab, pascal, uniqueNames } from "../names";
import type { Settings } from "./settings";

export const RETAINED = { DeletionPolicy: "RetainExceptOnCreate", UpdateReplacePolicy: "Retain" };
const KEPT = { Condition: "CreatesStorage", ...RETAINED };

/** The SDKs take every attribute as text. */
const typed = (text: string): number | boolean => (/^\d+$/.test(text) ? Number(text) : /^true$/i.test(text));

export function storageResources(
  { dynamodb_tables: tables, s3_buckets: buckets, created_channels: channels = [] }: Blueprint,
  settings: Settings,
): Record<string, object> {
  const unique = uniqueNames([], 200);
  const idOf = (name: string, kind: string): string => {
    const rest = name.replace(/\$\{\w+\}/g, "");
    return pascal(
      unique(`${kebab(/[a-z]/i.test(rest) ? rest : name).replace(/^(?=\d)|-?(table|bucket|queue|topic)(-(name|url|arn))?$/g, "")} ${kind}`),
    );
  };
  const named = (indexes: TableIndex[] | undefined): object[] | undefined =>
    indexes?.map((index) => ({ ...index, IndexName: settings.value(index.IndexName) }));
  return Object.fromEntries([
    ...tables.flatMap(({ name, schema, time_to_live: expiry }) => {
      const Properties = {
        TableName: settings.value(name),
        BillingMode: "PAY_PER_REQUEST",
        ...schema,
        GlobalSecondaryIndexes: named(schema?.GlobalSecondaryIndexes),
        LocalSecondaryIndexes: named(schema?.LocalSecondaryIndexes),
        TimeToLiveSpecification: expiry ? { AttributeName: expiry, Enabled: true } : undefined,
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
      };
      return schema ? [[idOf(name, "table"), { Type: "AWS::DynamoDB::Table", ...KEPT, Properties }]] : [];
    }),
    ...buckets.map(({ name }) => [idOf(name, "bucket"), privateBucket({ BucketName: settings.value(name) }, KEPT)]),
    ...channels.map(({ service, name, fifo, attributes }) => {
      const kind = service === "sqs" ? "Queue" : "Topic";
      const Properties = {
        [`${kind}Name`]: settings.channelName(service, name),
        [`Fifo${kind}`]: fifo,
        ContentBasedDeduplication: attributes ? undefined : fifo,
        ...Object.fromEntries(
          Object.entries(attributes ?? {}).map(([key, text]) => [key, key === "DisplayName" ? settings.value(text) : typed(text)]),
        ),
      };
      const resource = {
        Type: `AWS::${service.toUpperCase()}::${kind}`,
        ...KEPT,
        Condition: settings.creationConditionOf(name),
        Properties,
      };
      return [idOf(name.replace(/.*[/:]/, ""), `own ${kind}`), resource];
    }),
  ]);
}

export function privateBucket(properties: object, attributes: object = {}): object {
  const PublicAccessBlockConfiguration = {
    BlockPublicAcls: true,
    BlockPublicPolicy: true,
    IgnorePublicAcls: true,
    RestrictPublicBuckets: true,
  };
  return { Type: "AWS::S3::Bucket", ...attributes, Properties: { ...properties, PublicAccessBlockConfiguration } };
}

/** A table of the runtime's own, whose items go away by themselves. */
export function expiringTable(): object {
  return {
    Type: "AWS::DynamoDB::Table",
    Properties: {
      BillingMode: "PAY_PER_REQUEST",
      AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }],
      KeySchema: [{ AttributeName: "id", KeyType: "HASH" }],
      TimeToLiveSpecification: { AttributeName: "expires_at", Enabled: true },
    },
  };
}
