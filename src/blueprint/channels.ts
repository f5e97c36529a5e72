/** The app's own queues and topics. Where its set-up code creates them, a stack that creates its storage does too. */
import type { Analysis } from "../analysis/analysis";
import { factsOf } from "../analysis/evaluate/facts";
import { PHONE_NUMBERS } from "../analysis/libraries/aws-actions";
import { isTestFile } from "../analysis/project/files";
import { awsCallsOf } from "../analysis/report";
import { namesOf } from "../analysis/resources";
import { attributesOf, CREATES_CHANNEL } from "../slicing/channels";
import type { Setup } from "../slicing/setup";
import type { Blueprint } from "./types";

const CREATES = {
  sqs: /create[_-]?queue|aws_sqs_queue|AWS::SQS::Queue|sqs\.Queue\((this|self),/i,
  sns: /create[_-]?topic|aws_sns_topic|AWS::SNS::Topic|sns\.Topic\((this|self),/i,
};
const MAY_SET_UP = /\.([cm]?[jt]s|py|(ba)?sh|tf|ya?ml|json)$|Makefile$/;
const MAX_BYTES = 500_000;

export function createdChannels({ project, facts, defaultName }: Analysis, setup: Setup): Blueprint["created_channels"] {
  const atStart = new Map(
    factsOf(setup.facts, "aws")
      .filter(({ action }) => CREATES_CHANNEL.test(action))
      .flatMap((fact) => namesOf(fact.resource).map((name) => [`${fact.service} ${name}`, attributesOf(fact)] as const)),
  );
  const calls = awsCallsOf(facts.filter((fact) => fact.kind === "aws" && Object.hasOwn(CREATES, fact.service)));
  const isSetUp = (service: keyof typeof CREATES): boolean =>
    project.files.some(
      (path) =>
        (MAY_SET_UP.test(path) || project.isNodeScript(path)) &&
        !isTestFile(path) &&
        project.size(path) < MAX_BYTES &&
        CREATES[service].test(project.text(path)),
    );
  const channels = (["sqs", "sns"] as const).flatMap((service) => {
    const own = calls.filter((call) => call.service === service && call.resource !== PHONE_NUMBERS);
    const attributesFor = (resource: string | null): Record<string, string> | undefined => atStart.get(`${service} ${resource}`);
    const actionsOn = (resource: string | null): string[] => own.filter((call) => call.resource === resource).map(({ action }) => action);
    // One that the app creates as it runs needs nothing from the stack.
    const others = own.filter(({ resource }) => !actionsOn(resource).some((action) => action.startsWith("Create")));
    // One that start-up creates and nothing uses by name may be among the others, by its address. A stack cannot hold it twice.
    const isDistinct = (resource: string | null): boolean =>
      others.length === 0 || actionsOn(resource).some((action) => !CREATES_CHANNEL.test(action));
    const left = own.filter((call) => others.includes(call) || (attributesFor(call.resource) && isDistinct(call.resource)));
    const first = new Map(left.toReversed().flatMap(({ resource, file, line }) => (resource ? [[resource, { file, line }] as const] : [])));
    if (first.size === 0 || !isSetUp(service)) return [];
    return [...first].map(([name, place]) => {
      const fifo = defaultName(name)?.endsWith(".fifo") || undefined;
      return { service, name, fifo, attributes: attributesFor(name), ...place };
    });
  });
  return channels.length > 0 ? channels : undefined;
}
