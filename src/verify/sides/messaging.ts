/** The app's own queues, topics and mail senders, which it expects to find. */
import type { Analysis } from "../../analysis/analysis";
import { factsOf } from "../../analysis/evaluate/facts";
import { namesOf } from "../../analysis/resources";
import { ACCOUNT, arn } from "../../local/account";
import { formRequest, jsonRequest, type Moto } from "../../local/aws/moto";
import type { Variables } from "../../local/parameters";

const MAIL_DOMAIN = /(?<=\w@)[a-z\d-]+(\.[a-z\d-]+)+/gi;
const FIFO_QUEUE = { FifoQueue: "true", ContentBasedDeduplication: "true" };
const FIFO_TOPIC = { "Attributes.entry.1.key": "FifoTopic", "Attributes.entry.1.value": "true" };

interface Channel {
  service: string;
  name: string;
  /** The variable that holds its whole URL or ARN. */
  variable?: string;
}

export class Messaging {
  private readonly channels: Channel[];
  private readonly mailDomains: Set<string>;

  /** `resolve` fills in the variables of a name. */
  constructor(
    { facts, files, project }: Analysis,
    variables: Variables,
    resolve: (name: string) => string | undefined,
    private readonly moto: Moto,
  ) {
    const calls = factsOf(facts, "aws");
    // An app that creates its own may ask for other attributes, which a second creation is refused for.
    const creating = calls.filter(({ action }) => /^Create(Queue|Topic)$/.test(action)).map(({ service }) => service);
    const sending = calls.filter(({ service }) => /^(sqs|sns)$/.test(service) && !creating.includes(service));
    this.channels = sending.flatMap(({ service, resource }) =>
      namesOf(resource).flatMap((written = "") => {
        const [, variable = ""] = /^\$\{(\w+)\}$/.exec(written) ?? [];
        const value = resolve(written) || variable;
        const name = /[\w.-]+$/.exec(value)?.[0];
        const isAddress = variable && (/URL|ARN/i.test(variable) || /^(https?|arn):/.test(value));
        return name ? [{ service, name, ...(isAddress && { variable }) }] : [];
      }),
    );
    const sendsMail = calls.some(({ service }) => service === "ses");
    const texts = sendsMail ? [...Object.values(variables), ...[...files].map((path) => project.text(path))] : [];
    this.mailDomains = new Set(texts.join("\n").match(MAIL_DOMAIN));
  }

  /** The settings that lead to them. */
  get variables(): Variables {
    const addressOf = ({ service, name }: Channel) => (service === "sqs" ? `${this.moto.url}/${ACCOUNT}/${name}` : arn("sns", name));
    return Object.fromEntries(this.channels.flatMap((channel) => (channel.variable ? [[channel.variable, addressOf(channel)]] : [])));
  }

  /** One that is there stays as it is. */
  async create(): Promise<void> {
    for (const { service, name } of this.channels) {
      const isFifo = name.endsWith(".fifo");
      const queue = jsonRequest("AmazonSQS.CreateQueue", { QueueName: name, Attributes: isFifo ? FIFO_QUEUE : {} });
      await this.moto.call(
        service,
        service === "sqs" ? queue : formRequest({ Action: "CreateTopic", Name: name, ...(isFifo && FIFO_TOPIC) }),
      );
    }
    for (const Domain of this.mailDomains) await this.moto.call("ses", formRequest({ Action: "VerifyDomainIdentity", Domain }));
  }
}
