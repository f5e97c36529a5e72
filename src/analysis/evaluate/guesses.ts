/** A method that is called on an object which could not be followed is looked for by its name. */
import { memoized } from "../../collections";
import type { Call } from "../languages/syntax";
import { call } from "./calls";
import { instanceOf, isMadeByPackage } from "./classes";
import { methodsHandedOver } from "./handed-over";
import type { Machine } from "./machine";
import { bindTo, classMember } from "./members";
import { type Class, externalBases, nativeFunction, optionsOf, type Site, union, UNKNOWN, type Value } from "./values";

/** What these return is often one of the app's own objects. */
const HANDS_BACK =
  /^(lodash.*|underscore|ramda|remeda|p-map|async|bluebird|express-http-context|dataloader|node-cache|lru-cache|asyncio|concurrent|heapq|(more_)?itertools|cachetools)$/;
const LEFT_ON_REQUEST = /^(request\.(user|account)|response\.locals\.\w+)$/;
/** Too common to say which class is meant. */
const COMMON_METHOD =
  /^(get|set|add|has|pop|push|map|filter|find|sort|join|split|keys|values|items|entries|update|delete|remove|append|extend|copy|clear|read|write|close|send|json|test|match|format|replace|count|index|toString|toJSON)$/;

const GIVES_DATA = /^(request|zod|joi|yup|valibot|express-validator|@aws-sdk\/.*|aws-sdk|csv-parse|papaparse|date-fns)$/;

/** A value that is not known, and whose items have no methods that a package would have to explain. */
export const isPlainData = (value: Value): boolean =>
  value.kind === "unknown" ||
  (value.kind === "external" && (GIVES_DATA.test(value.package) || /^(JSON\.parse|Array)\(\)/.test(value.path)));

/** What a step leaves on the request may also be the request's own data, but not if a method of the app is called on it. */
export function withoutRequestData(target: Value, method: string): Value {
  if (
    target.kind !== "union" ||
    !target.options.some((option) => option.kind === "dict" && option.class && classMember(option.class, method))
  )
    return target;
  return union(target.options.filter((option) => option.kind !== "external" || option.package !== "request"));
}

/** Only its framework calls a class of views, whose methods have the names of an HTTP client's. */
export const isView = memoized((type: Class): boolean =>
  externalBases(type).some(({ path }) => /^(flask|starlette).*(View|Resource|Endpoint)$/.test(path)),
);

/** Whether it may be one of the app's objects, which could not be followed. */
export const mayBeOwn = (value: Value): boolean =>
  value.kind === "unknown" || (value.kind === "external" && (HANDS_BACK.test(value.package) || LEFT_ON_REQUEST.test(value.path)));

/** The same name may be a property of one of the app's Python classes, whose code then runs. */
export function propertyNamed(machine: Machine, name: string, site: Site): Value {
  const isProperty = ({ methods }: Class): boolean =>
    optionsOf(methods.get(name)).some((method) => method.kind === "function" && method.binding === "property");
  if (machine.atStartup || machine.isProbing || !machine.usesAws || !machine.classesWith(name).some(isProperty)) return UNKNOWN;
  const getters = machine.classesWith(name).every(isProperty) ? methodsNamed(machine, UNKNOWN, name, site, true) : [];
  return union([UNKNOWN, ...getters.map((getter) => machine.maybe(() => machine.call(getter, [], site)))]);
}

/** The app's methods that a call on an object of unknown class may mean. `isOnlyClue` says that nothing else is known of it. */
export function methodsNamed(machine: Machine, object: Value, name: string, site: Site, isOnlyClue: boolean): Value[] {
  if (name === "__init__") return [];
  const fromPackage = object.kind === "external" && !mayBeOwn(object);
  if (fromPackage && /^(global|builtins|boto3|aws-sdk|@aws-sdk\/.*)$/.test(object.package)) return [];
  if (machine.classesWith(name).length > 0) machine.record(site, { kind: "unresolved", name });
  // JavaScript's own lists and maps have no such methods, and nobody waits for those that they have. Python's have no `delete`.
  const isOwn =
    isOnlyClue &&
    (site.file.language === "javascript" ? /^(update|remove)$/.test(name) || Boolean((site.node as Call).isAwaited) : name === "delete");
  const isDistinct = isOwn || !COMMON_METHOD.test(name);
  const mayHandBack = object.kind === "external" && site.file.language === "javascript" && !/^(request|response)$/.test(object.package);
  const handedOver = mayHandBack && (isDistinct || (site.node as Call).isAwaited) ? methodsHandedOver(object, name) : [];
  const classes = machine.classesWith(name).filter((type) => {
    return (
      machine.untracked.has(type) ||
      (isDistinct && (fromPackage ? isMadeByPackage(type) && !isView(type) : /^(unknown|external)$/.test(object.kind)))
    );
  });
  const { guessed, isLong } = machine.trace;
  // A handler often shares its name with the method that it calls, and is itself called by the framework.
  const others = classes.filter(
    (type) => !optionsOf(type.methods.get(name)).some((method) => method.kind === "function" && machine.handlers.has(method.node)),
  );
  const methods = (others.length > 0 || isLong ? others : classes).flatMap((type) =>
    optionsOf(type.methods.get(name)).flatMap((method) => {
      if (method.kind !== "function" || (guessed.has(method.node) && !machine.untracked.has(type))) return [];
      guessed.add(method.node);

      const self = (): Value => (isMadeByPackage(type) ? { ...machine.dict(), class: type, others: [UNKNOWN] } : instanceOf(machine, type));
      return [nativeFunction((invocation) => call(machine, bindTo(method, self()), invocation))];
    }),
  );
  return [...handedOver, ...methods, ...(isDistinct ? (machine.attached.get(name) ?? []) : [])];
}
