/** The queues and topics that start-up creates. The stack creates them in its place, or every function would need the right to. */
import type { Analysis } from "../analysis/analysis";
import { type FactOf, factsOf } from "../analysis/evaluate/facts";
import { entry, optionsOf } from "../analysis/evaluate/values";
import { namesOf, toJson } from "../analysis/resources";

export const CREATES_CHANNEL = /^Create(Queue|Topic)$/;

/** CloudFormation has a property of the same name for each. */
const ATTRIBUTE =
  /^(DelaySeconds|MaximumMessageSize|MessageRetentionPeriod|ReceiveMessageWaitTimeSeconds|VisibilityTimeout|Fifo(Queue|Topic)|ContentBasedDeduplication|DisplayName)$/;

/** The call's attributes, unless it asks for something that a template cannot say as well. */
export function attributesOf({ input }: FactOf<"aws">): Record<string, string> | undefined {
  if (input?.kind !== "dict" || [...input.props.keys()].some((name) => !/^((Queue)?Name|Attributes)$/.test(name))) return undefined;
  const given = optionsOf(entry(input, "Attributes"));
  if (given.length === 0) return {};
  const [only, another] = given;
  if (another || only?.kind !== "dict" || only.others.length > 0) return undefined;
  const entries = [...only.props].map(([name, value]) => [name, value.kind === "constant" ? toJson(value) : undefined] as const);
  const isPlain = entries.every(([name, value]) => ATTRIBUTE.test(name) && value !== undefined);
  return isPlain ? Object.fromEntries(entries.map(([name, value]) => [name, String(value)])) : undefined;
}

/** A request may come to the same place, as with a helper that looks the queue up on first use. */
export function channelCreations({ facts, machine }: Analysis): FactOf<"aws">[] {
  const all = factsOf(facts, "aws").filter(({ action }) => CREATES_CHANNEL.test(action));
  if (all.length === 0) return [];
  const early = new Set(factsOf(machine.startup.facts, "aws").flatMap((fact) => (all.includes(fact) ? namesOf(fact.resource) : [])));
  const fits = (fact: FactOf<"aws">): boolean =>
    attributesOf(fact) !== undefined && namesOf(fact.resource).every((name) => name !== undefined && early.has(name));
  return all.filter(({ site }) => all.every((other) => other.site.node !== site.node || fits(other)));
}
