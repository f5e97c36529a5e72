import { groupBy } from "../../collections";
import { type Check, error, fixOf } from "../check";
import { consumersOf } from "../stack/consumers";
import { propertyPath } from "../stack/stack";

const DEFAULT_VISIBILITY = 30;
const DEFAULT_TIMEOUT = 3;
/** AWS advises six times the function's timeout, plus the batching window. */
const ADVISED_FACTOR = 6;

export const visibilityTimeout: Check = {
  id: "visibility-timeout",
  *run({ stack }) {
    const { source, symbols } = stack;
    const seconds = (value: unknown, fallback: number): number => (value === undefined ? fallback : Number(symbols.literal(value)));
    for (const [queue, consumers] of groupBy(consumersOf(stack), (consumer) => consumer.queue)) {
      const timeoutOf = ({ fn }: (typeof consumers)[0]): number => seconds(fn.properties.Timeout, DEFAULT_TIMEOUT);
      const [slowest] = consumers.sort((a, b) => timeoutOf(b) - timeoutOf(a));
      const visibility = seconds(queue?.properties.VisibilityTimeout, DEFAULT_VISIBILITY);
      if (!queue || !(visibility < timeoutOf(slowest))) continue;
      const path = propertyPath(queue, "VisibilityTimeout");
      const advised = ADVISED_FACTOR * timeoutOf(slowest) + (seconds(slowest.properties.MaximumBatchingWindowInSeconds, 0) || 0);
      const fix =
        typeof queue.properties.VisibilityTimeout === "object"
          ? undefined
          : fixOf(`Set VisibilityTimeout to ${advised}`, source.set(path, advised));
      const message = `${queue.id} hides a message for ${visibility} s and ${slowest.fn.id} may run for ${timeoutOf(slowest)} s, so the deploy would fail.`;
      yield error(queue.id, source.at(path), message, fix);
    }
  },
};
