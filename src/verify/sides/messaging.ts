/** The app's own queues, topics and mail senders, which it expects to find. */
import type { Analysis } from "../../analysis/analysis";
import { factsOf } from "../../analysis/evaluate/facts";
import { namesOf } from "../../analysis/resources";
import { ACCOUNT, arn } from "../../local/account";
import { createChannel } from "../../local/aws/channels";
import { formRequest, type Moto } from "../../local/aws/moto";
import type { Variables } from "../../local/parameters";

const MAIL_DOMAIN = /(?<=\w@)[a-z\d-]+(\.[a-z\d-]+)+/gi;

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

  async create(): Promise<void> {
    for (const channel of this.channels) await createChannel(this.moto, channel);
    for (const Domain of this.mailDomains) await this.moto.call("ses", formRequest({ Action: "VerifyDomainIdentity", Domain }));
  }
}
