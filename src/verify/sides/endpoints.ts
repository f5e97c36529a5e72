/** The AWS endpoints that an app gives its clients, which must all lead to verify's own moto. */
import type { Analysis } from "../../analysis/analysis";
import { factsOf } from "../../analysis/evaluate/facts";
import { entry, knownString, type Site, somethingIn } from "../../analysis/evaluate/values";

/** Loopback, or a name without dots, such as a Docker Compose service. The migration drops these by itself. */
const EMULATOR = /^https?:\/\/(127\.[\d.]+|0\.0\.0\.0|[\w-]+|host\.docker\.internal)(:\d+)?\/?$/;

export interface Endpoints {
  variables: string[];
  /** Addresses of emulators, such as DynamoDB Local, that are written in the code. */
  emulators: string[];
  /** Where any other address is written. */
  foreign?: Site;
}

export function endpointsOf({ facts }: Analysis): Endpoints {
  const given = factsOf(facts, "external").flatMap(({ callee, invocation: { named, positional }, site }) =>
    /aws|boto/.test(callee.package)
      ? somethingIn(named.get("endpoint_url") ?? entry(positional[0], "endpoint")).map((value) => ({
          value,
          site,
          text: knownString(value),
        }))
      : [],
  );
  return {
    variables: given.flatMap(({ value }) => (value.kind === "setting" ? value.name : [])),
    emulators: given.flatMap(({ text }) => (text && EMULATOR.test(text) ? text : [])),
    foreign: given.find(({ text }) => text && !EMULATOR.test(text))?.site,
  };
}
