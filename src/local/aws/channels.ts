/** Empty stand-ins for the queues and topics that an app expects to find, and that no template creates. */
import { formRequest, jsonRequest, type Moto } from "./moto";

const FIFO_QUEUE = { FifoQueue: "true", ContentBasedDeduplication: "true" };
const FIFO_TOPIC = { "Attributes.entry.1.key": "FifoTopic", "Attributes.entry.1.value": "true" };

/** One that is there stays as it is. */
export async function createChannel(moto: Moto, { service, name }: { service: string; name: string }): Promise<void> {
  const isFifo = name.endsWith(".fifo");
  const queue = jsonRequest("AmazonSQS.CreateQueue", { QueueName: name, Attributes: isFifo ? FIFO_QUEUE : {} });
  await moto.call(service, service === "sqs" ? queue : formRequest({ Action: "CreateTopic", Name: name, ...(isFifo && FIFO_TOPIC) }));
}
