/** blinker's signals, whose receivers run inside `send`. */
import type { CallRule, Library } from "../evaluate/library";
import type { Machine } from "../evaluate/machine";
import type { Native, Site, Value } from "../evaluate/values";
import { knownString, modelOf, nativeFunction, UNKNOWN } from "../evaluate/values";
import { Blueprint, currentApp } from "../frameworks/flask-router";

class Signals {
  readonly byName = new Map<string, Native>();
}

function newSignal(machine: Machine): Native {
  const receivers = new Set<Value>();
  const connect = (receiver: Value, site: Site): Value => (machine.record(site, { kind: "effect" }), receivers.add(receiver), receiver);
  const connecting = nativeFunction(({ positional: [receiver = UNKNOWN], site }) => connect(receiver, site));
  const send = nativeFunction(({ positional: [sender = UNKNOWN], named, site }) => {
    for (const receiver of receivers) machine.maybe(() => machine.call(receiver, [sender], site, { named }));
    return UNKNOWN;
  });
  const members: Record<string, Value> = { connect: connecting, connect_via: nativeFunction(() => connecting), send, send_async: send };
  return { kind: "native", get: (name) => (Object.hasOwn(members, name) ? members[name] : UNKNOWN) };
}

const signal: CallRule = (machine, { positional: [given] }, callee) => {
  const { byName } = machine.store(Signals);
  const name = callee.path.endsWith("signal") ? knownString(given) : undefined;
  if (name === undefined) return newSignal(machine);
  return byName.get(name) ?? byName.set(name, newSignal(machine)).get(name);
};

/** Flask sends these for any request. */
const FLASK_SIGNAL = /^flask\.(?:signals\.)?(?:request_\w+ed|\w+_tearing_down|got_request_exception|appcontext_\w+ed)\.connect(_via)?$/;

const connectToFlask: CallRule = (machine, invocation, _, [, isDecorator]) => {
  const connect = nativeFunction(({ positional: [value = UNKNOWN], site }) => {
    for (const app of modelOf(currentApp(machine), Blueprint)) app.hooks.push({ role: "after", value, site, isAppWide: true });
    machine.record(site, { kind: "effect" });
    return value;
  });
  if (!machine.atStartup || modelOf(currentApp(machine), Blueprint).length === 0) return undefined;
  return isDecorator ? connect : connect.call!(invocation);
};

export const signals: Library = {
  packages: /^(blinker|flask)$/,
  calls: [
    [/\.(Named)?[Ss]ignal$/, signal],
    [FLASK_SIGNAL, connectToFlask],
  ],
};
