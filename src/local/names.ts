import type { Evaluator } from "../sam/intrinsics";
import type { Resource } from "../sam/template";
import { ACCOUNT, arn, REGION, STACK_NAME } from "./account";

interface Naming {
  /** The property that sets the name. */
  property: string;
  arn(name: string): string;
  /** What `Ref` gives, if not the name. */
  ref?: "Arn" | "QueueUrl";
}

const table: Naming = { property: "TableName", arn: (name) => arn("dynamodb", `table/${name}`) };
const layer: Naming = { property: "LayerName", arn: (name) => arn("lambda", `layer:${name}:1`), ref: "Arn" };

const NAMINGS: Record<string, Naming> = {
  "AWS::Cognito::UserPool": { property: "UserPoolId", arn: (id) => arn("cognito-idp", `userpool/${id}`) },
  "AWS::DynamoDB::Table": table,
  "AWS::Events::EventBus": { property: "Name", arn: (name) => arn("events", `event-bus/${name}`) },
  "AWS::IAM::ManagedPolicy": { property: "ManagedPolicyName", arn: (name) => arn("iam", `policy/${name}`), ref: "Arn" },
  "AWS::IAM::Role": { property: "RoleName", arn: (name) => arn("iam", `role/${name}`) },
  "AWS::Lambda::LayerVersion": layer,
  "AWS::S3::Bucket": { property: "BucketName", arn: (name) => arn("s3", name) },
  "AWS::Serverless::Function": { property: "FunctionName", arn: (name) => arn("lambda", `function:${name}`) },
  "AWS::Serverless::LayerVersion": layer,
  "AWS::SNS::Topic": { property: "TopicName", arn: (name) => arn("sns", name), ref: "Arn" },
  "AWS::SQS::Queue": { property: "QueueName", arn: (name) => arn("sqs", name), ref: "QueueUrl" },
};

/** The name that the template gives a resource, or else one made as CloudFormation makes it. */
export function physicalName(resource: Resource, evaluator: Evaluator): string {
  // Cognito makes these ids, and libraries check their form.
  if (resource.type === "AWS::Cognito::UserPool") return `${REGION}_${resource.id}`;
  if (resource.type === "AWS::Cognito::UserPoolClient") return `${STACK_NAME}${resource.id}`.toLowerCase();
  const naming = NAMINGS[resource.type];
  const given = naming && evaluator.property(resource, naming.property);
  if (given) return String(given);
  const name = `${STACK_NAME}-${resource.id}`;
  if (resource.type === "AWS::S3::Bucket") return name.toLowerCase();
  const isFifo = ["FifoQueue", "FifoTopic"].some((flag) => String(evaluator.property(resource, flag)) === "true");
  return isFifo ? `${name}.fifo` : name;
}

/** `Ref` or `Fn::GetAtt` of a resource. What has no local meaning gets a placeholder. */
export function resourceValue(resource: Resource, attribute: string | undefined, evaluator: Evaluator, awsUrl: string): string {
  const naming = NAMINGS[resource.type];
  const name = physicalName(resource, evaluator);
  const wanted = attribute ?? naming?.ref;
  if (wanted === undefined || wanted === naming?.property) return name;
  if (wanted === "QueueUrl") return `${awsUrl}/${ACCOUNT}/${name}`;
  if (wanted === "ProviderURL") return `https://cognito-idp.${REGION}.amazonaws.com/${name}`;
  if (naming && ["Arn", "TopicArn", "PolicyArn"].includes(wanted)) return naming.arn(name);
  return `${name}.${wanted}`;
}
