/** SQLAlchemy's listeners for changes to rows, which run in the requests that write. */
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import { argument, knownString, nativeFunction, UNKNOWN, type Value } from "../evaluate/values";

class Listeners {
  readonly all: { listener: Value; needsDelete: boolean }[] = [];
}

const ON_WRITE = /^(before|after)_(insert|update|delete|flush|flush_postexec|commit)$/;

/** With this cascade, a row is also deleted when it is taken out of a collection. */
const deletesOrphans = ({ modules, project }: Machine): boolean =>
  [...modules.loaded.keys()].some((path) => /delete-orphan|cascade_delete/.test(project.text(path)));

const listen: CallRule = (machine, invocation, _, [, verb]) => {
  const event = knownString(argument(invocation, 1, "identifier")) ?? "";
  if (!machine.atStartup || !ON_WRITE.test(event)) return undefined;
  const add = (listener: Value = UNKNOWN): Value => {
    machine.store(Listeners).all.push({ listener, needsDelete: event.endsWith("_delete") });
    machine.record(invocation.site, { kind: "effect" });
    return listener;
  };
  return verb === "listen" ? add(argument(invocation, 2, "fn")) : nativeFunction(({ positional }) => add(positional[0]));
};

const write: CallRule = (machine, { site }, _, [, verb]) => {
  if (machine.atStartup || machine.isProbing) return;
  for (const { listener, needsDelete } of machine.store(Listeners).all) {
    const isUnderWay = listener.kind === "function" && machine.stack.some(({ node }) => node === listener.node);
    if (!isUnderWay && (!needsDelete || verb === "delete" || deletesOrphans(machine)))
      machine.maybe(() => machine.call(listener, [], site, { isOpen: true }));
  }
};

export const sqlalchemyEvents: Library = {
  packages: /sql|alchem|crud|^unfollowed$/,
  calls: [
    [/\.event\.(listen|listens_for)$/, listen],
    [/\.(add|merge|create|update|upsert|delete|flush|commit|begin)(?:_all|_many|_nested)?$/, write],
  ],
};
