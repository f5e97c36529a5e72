/** The app's own queues, topics and mail senders, which neither its code nor the template creates. */
import type { Analysis } from "../../analysis/analysis";
import { factsOf } from "../../analysis/evaluate/facts";
import { namesOf } from "../../analysis/resources";
import { ACCOUNT, arn } from "../../local/account";
import { formRequest, type Moto } from "../../local/aws/moto";
import type { Variables } from "../../local/parameters";

const ADDRESS_VARIABLE = /^\$\{(\w*(?:URL|ARN|TOPIC)\w*)\}$/i;
const MAIL_DOMAIN = /(?<=\w@)[a-z\d-]+(\.[a-z\d-]+)+/gi;

/** Creates them in `moto`, and gives the variables that lead there. `resolve` fills in the variables of a name. */
export async function createMessaging(
  analysis: Analysis,
  variables: Variables,
  moto: Moto,
  resolve: (name: string) => string | undefined,
): Promise<Variables> {
  const calls = factsOf(analysis.facts, "aws");
  const addresses: Variables = {};
  for (const service of ["sqs", "sns"]) {
    for (const written of new Set(calls.flatMap((call) => (call.service === service ? namesOf(call.resource) : [])))) {
      const variable = ADDRESS_VARIABLE.exec(written ?? "")?.[1];
      const name = /[\w.-]+$/.exec((written && resolve(written)) || (variable ?? ""))?.[0];
      if (!name) continue;
      const isFifo = name.endsWith(".fifo");
      if (service === "sqs") await moto.json("sqs", "AmazonSQS.CreateQueue", { QueueName: name, Attributes: isFifo ? FIFO_QUEUE : {} });
      else await moto.call("sns", formRequest({ Action: "CreateTopic", Name: name, ...(isFifo && FIFO_TOPIC) }));
      if (variable) addresses[variable] = service === "sqs" ? `${moto.url}/${ACCOUNT}/${name}` : arn("sns", name);
    }
  }
  const sending = calls.filter(({ service }) => service === "ses");
  const texts = sending.length > 0 ? [...Object.values(variables), ...[...analysis.files].map((path) => analysis.project.text(path))] : [];
  for (const Domain of new Set(texts.join("\n").match(MAIL_DOMAIN)))
    await moto.call("ses", formRequest({ Action: "VerifyDomainIdentity", Domain }));
  return addresses;
}

const FIFO_QUEUE = { FifoQueue: "true", ContentBasedDeduplication: "true" };
const FIFO_TOPIC = { "Attributes.entry.1.key": "FifoTopic", "Attributes.entry.1.value": "true" };
