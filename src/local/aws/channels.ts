/** Empty stand-ins for the queues and topics that an app expects to find, and that no template creates. */
import { decide, type Statement } from "../../sam/policy";
import { asStrings } from "../../sam/values";
import { formRequest, jsonRequest, type Moto } from "./moto";

const FIFO_QUEUE = { FifoQueue: "true", ContentBasedDeduplication: "true" };
const FIFO_TOPIC = { "Attributes.entry.1.key": "FifoTopic", "Attributes.entry.1.value": "true" };

const CHANNEL_ARN = /^arn:aws:(sns|sqs):[\w-]+:\d{12}:([\w.-]+)$/;

export interface Channel {
  service: string;
  name: string;
}

/** Those that the roles name. One that a function may create is left to it, since a second creation with other attributes is refused. */
export function expectedChannels(statements: Statement[]): Channel[] {
  return [...new Set(statements.flatMap(({ Resource }) => asStrings(Resource)))].flatMap((resource) => {
    const [, service, name] = CHANNEL_ARN.exec(resource) ?? [];
    const action = service === "sqs" ? "sqs:CreateQueue" : "sns:CreateTopic";
    return service && name && decide(statements, { action, resource }) !== "allowed" ? [{ service, name }] : [];
  });
}

/** One that is there stays as it is. */
export async function createChannel(moto: Moto, { service, name }: Channel): Promise<void> {
  const isFifo = name.endsWith(".fifo");
  const queue = jsonRequest("AmazonSQS.CreateQueue", { QueueName: name, Attributes: isFifo ? FIFO_QUEUE : {} });
  await moto.call(service, service === "sqs" ? queue : formRequest({ Action: "CreateTopic", Name: name, ...(isFifo && FIFO_TOPIC) }));
}
