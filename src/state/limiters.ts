/** Each limiter has a count of its own, so every function has to tell apart those that one factory makes. */
import type { Analysis } from "../analysis/analysis";
import { type FactOf, factsOf, placeOf, sitesOf } from "../analysis/evaluate/facts";
import { byDefault, entry, type Site, type Value } from "../analysis/evaluate/values";
import { isAtStartup } from "../analysis/hazards/found";
import type { Expression } from "../analysis/languages/syntax";

type Limiter = FactOf<"external">;

/** Those that the runtime makes a part of each key. */
function optionsOf({ invocation }: Limiter): (Value | undefined)[] {
  const option = (name: string): Value | undefined => entry(invocation.positional[0], name);
  const message = option("message");
  const texts = message?.kind === "dict" ? ["message", "error"].map((name) => entry(message, name)) : [undefined, undefined];
  return [option("windowMs"), option("limit") ?? option("max"), option("delayAfter"), message, ...texts];
}

function mayBeAlike(limiters: Limiter[], read = (value: Value | undefined) => value): boolean {
  const options = limiters.map((limiter) => optionsOf(limiter).map(read));
  const differ = (one: Value | undefined, other: Value | undefined): boolean =>
    one?.kind === "constant" && other?.kind === "constant" && one.value !== other.value;
  return options.some((own, index) => options.slice(index + 1).some((others) => !own.some((value, at) => differ(value, others[at]))));
}

/** The innermost call that makes this limiter and none of the others, and has made it when it returns. */
function ownCallOf({ machine }: Analysis, limiter: Limiter, made: Limiter[]): Site<Expression> | undefined {
  const shared = new Set(made.flatMap((other) => (other === limiter ? [] : sitesOf(other.within).map(({ node }) => node))));
  const calls = factsOf(machine.startup.facts, "make");
  for (const { file, node } of sitesOf(limiter.within).toReversed()) {
    const direct = calls.find(({ invocation, maker }) => invocation.call === node && !(maker.kind === "function" && maker.node.isAsync));
    if (!direct) return undefined;
    if (!shared.has(node)) return { file, node: direct.invocation.call! };
  }
  return undefined;
}

/** `made` are the limiters of one place. Where their options may not tell them apart, the factory's `callers` do. */
export function tellApart(analysis: Analysis, made: Limiter[]): { callers: Site<Expression>[]; obstacle?: string } {
  const place = Object.values(placeOf(made[0]!.site)).join(":");
  if (!made.every((limiter) => isAtStartup(analysis, limiter)))
    return { callers: [], obstacle: `Requests make limiters at ${place}, which would share one count.` };
  // Two settings may be given the same value, so their defaults only count where no call can be marked.
  if (!mayBeAlike(made)) return { callers: [] };
  const calls = made.map((limiter) => ownCallOf(analysis, limiter, made));
  return mayBeAlike(
    made.filter((_, index) => !calls[index]),
    byDefault,
  )
    ? { callers: [], obstacle: `Limiters made at ${place} may have the same options, and would share one count.` }
    : { callers: calls.flatMap((call) => call ?? []) };
}
