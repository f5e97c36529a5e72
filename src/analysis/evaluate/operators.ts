import { posix } from "node:path";
import type { Language, Primitive } from "../languages/syntax";
import { isGenerated } from "../variables";
import { assuming, exampleOf } from "./assumed";
import type { Items } from "./collections";
import type { Machine } from "./machine";
import { hasSymbolic, isBuiltInType, isSameName } from "./symbolic-keys";
import {
  ancestry,
  concatenate,
  constant,
  defaultString,
  isEnum,
  isNothing,
  knownString,
  NEVER,
  optionsOf,
  union,
  UNKNOWN,
  type Value,
} from "./values";
import { containerOf, mayBeEmpty } from "./collections";

/** Undefined when the value may be either. */
export function truthy(value: Value, language: Language): boolean | undefined {
  switch (value.kind) {
    case "constant":
      return Boolean(value.value);
    case "text":
      return value.parts.some(knownString) || undefined;
    case "list":
      return language === "javascript" || (value.isOpen ? undefined : value.items.length > 0);
    case "dict":
      if (language === "javascript") return true;
      if (value.class)
        return value.class.props.has("__len__") || value.class.props.has("__bool__") || containerOf(value) ? undefined : true;
      return value.others.length > 0 || mayBeEmpty(value) ? undefined : value.props.size > 0;
    case "union":
      return agreed(value.options.map((option) => truthy(option, language)));
    case "function":
    case "class":
    case "regex":
    case "native":
      return true;
    default:
      return undefined;
  }
}

/** Among the parts of a name, a setting that has a default, an example or a parameter is taken to be there. */
export const isAlwaysSet = (machine: Machine, value: Value): boolean =>
  value.kind === "setting" && Boolean(defaultString(value) || exampleOf(machine, value) || isGenerated(machine.project));

/** The items whose tests pass. One optional setting among them gives a list with it and a list without. */
export function filtered(machine: Machine, { items, isOpen }: Items, tests: Value[], language: Language): Value {
  const verdicts = tests.map((test) => isAlwaysSet(machine, test) || truthy(test, language));
  const [doubt, another] = tests.filter((_, index) => verdicts[index] === undefined);
  const possible = items.filter((_, index) => verdicts[index] !== false);
  if (isOpen || another || doubt?.kind !== "setting") return machine.list(possible, isOpen || doubt !== undefined);
  return union([machine.list(possible), machine.list(items.filter((_, index) => verdicts[index]))]);
}

const agreed = (answers: (boolean | undefined)[]): boolean | undefined =>
  answers.every((answer) => answer === answers[0]) ? answers[0] : undefined;
export const answer = (known: boolean | undefined): Value => (known === undefined ? UNKNOWN : constant(known));
const not = (known: boolean | undefined): boolean | undefined => (known === undefined ? undefined : !known);
const isObject = (value: Value): boolean => /^(list|dict|function|class|native|regex)$/.test(value.kind);

const isSomething = (value: Value): boolean => isObject(value) || value.kind === "text";

function equals(left: Value, right: Value, isLoose: boolean): boolean | undefined {
  if (left.kind === "union") {
    const first = equals(left.options[0]!, right, isLoose);
    for (const option of left.options) if (first === undefined || equals(option, right, isLoose) !== first) return undefined;
    return first;
  }
  if (left.kind === "constant" && right.kind === "constant") {
    if (isLoose && isNothing(left) && isNothing(right)) return true;
    return isLoose && typeof left.value !== typeof right.value && !isNothing(left) && !isNothing(right)
      ? undefined
      : left.value === right.value;
  }
  // Python compares lists by their items.
  if (left.kind === "list" && right.kind === "list" && left.isTuple && right.isTuple && !left.isOpen && !right.isOpen) {
    const answers = left.items.map((item, at) => equals(item, right.items[at] ?? UNKNOWN, isLoose));
    return left.items.length !== right.items.length || answers.includes(false) ? false : answers.every(Boolean) || undefined;
  }
  if (left.kind === "list" && right.kind === "list" && !left.isOpen && !right.isOpen && isLoose)
    return left.items.length !== right.items.length ? false : left.items.length === 0 || undefined;
  if (left.kind === "class" && right.kind === "class") return left === right;
  if (isBuiltInType(left) && isBuiltInType(right)) return left === right;
  if (left.kind === "dict" && right.kind === "dict" && left.class && isEnum(left.class)) return left === right;
  return (isSomething(left) && isNothing(right)) || (isSomething(right) && isNothing(left)) ? false : isSameName(left, right);
}

export function isInstance(value: Value, type: Value): boolean | undefined {
  if (type.kind === "list") {
    const answers = type.items.map((option) => isInstance(value, option));
    return answers.includes(true) || (type.isOpen ? undefined : agreed(answers));
  }
  if (type.kind === "external" && type.path === "Array" && /^(list|dict|constant|text)$/.test(value.kind)) return value.kind === "list";
  if (type.kind !== "class") return undefined;
  if (value.kind === "dict") return value.class !== undefined && ancestry(value.class).includes(type);
  return value.kind === "function" || value.kind === "class" ? false : undefined;
}

export function includes(container: Value, item: Value): boolean | undefined {
  const [whole, part] = [knownString(container), knownString(item)];
  if (whole !== undefined && part !== undefined) return whole.includes(part);
  if (container.kind === "dict" && part !== undefined && container.others.length === 0 && !container.class) {
    const found = container.props.get(part);
    return found ? (optionsOf(found).some(isNothing) ? undefined : true) : false;
  }
  if (container.kind === "dict") return hasSymbolic(container, item);
  if (container.kind !== "list" || container.isOpen) return undefined;
  const answers = container.items.map((other) => equals(item, other, false) ?? equals(other, item, false));
  return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
}

const MAX_REPEATED = 12;

const ARITHMETIC: Record<string, (a: number, b: number) => Primitive> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "//": (a, b) => Math.floor(a / b),
  "%": (a, b) => a % b,
  "**": (a, b) => a ** b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

const isStringLike = (value: Value): boolean =>
  knownString(value) !== undefined || value.kind === "text" || (value.kind === "union" && value.options.some(isStringLike));

export function binary(machine: Machine, operator: string, left: Value, right: Value, language: Language): Value {
  if (machine.isProbing && (left === NEVER || right === NEVER)) return NEVER;
  const isLoose = language === "python" || operator.length === 2;
  // A credential that is missing equals no secret.
  if (
    machine.isProbing &&
    /^([=!]==?|(not )?in)$/.test(operator) &&
    left.kind !== right.kind &&
    (isNothing(left) || knownString(left) === "")
  ) {
    return constant(/^(!|not)/.test(operator));
  }
  if (operator === "===" || operator === "==") return answer(equals(left, right, isLoose));
  if (operator === "!==" || operator === "!=") return answer(not(equals(left, right, isLoose)));
  if (operator === "instanceof") return answer(isInstance(left, right));
  if (operator === "in") return answer(includes(right, left));
  if (operator === "not in") return answer(not(includes(right, left)));
  if (left.kind === "constant" && right.kind === "constant" && typeof left.value === "number" && typeof right.value === "number") {
    const compute = ARITHMETIC[operator];
    return compute ? constant(compute(left.value, right.value)) : UNKNOWN;
  }
  if (operator === "+" && (isStringLike(left) || isStringLike(right) || (left.kind === "setting" && right.kind === "setting"))) {
    return concatenate([left, right]);
  }
  const isScaled = /^(\*|\/\/?)$/.test(operator) && [left, right].some((side) => side.kind === "setting" || side.kind === "union");
  const scale = (sides: Value[]): Value => {
    const [a = NaN, b = NaN] = sides.map((side) => Number(side.kind === "constant" ? side.value : NaN));
    return Number.isNaN(a + b) ? UNKNOWN : constant(ARITHMETIC[operator]!(a, b));
  };
  const scaled = isScaled && assuming(machine, [left, right], scale);
  if (scaled) return scaled;
  if (language === "javascript") return UNKNOWN;

  if (operator === "/" && (isStringLike(left) || isStringLike(right) || left.kind === "setting")) return joinPath([left, right]);
  if (operator === "%" && knownString(left) !== undefined && right.kind === "dict" && right.isMapping) {
    const fields = [...knownString(left)!.matchAll(/%\((\w+)\)[sd]/g)].map(([, name]) => right.props.get(name!) ?? UNKNOWN);
    return format(knownString(left)!, /%\(\w+\)[sd]/, fields);
  }
  if (operator === "%" && knownString(left) !== undefined)
    return format(knownString(left)!, /%[sd]/, right.kind === "list" ? right.items : [right]);
  if ((operator === "+" || operator === "|") && (left.kind === "list" || right.kind === "list")) {
    const sides = [left, right].map((side) => (side.kind === "list" ? side : machine.list([UNKNOWN], true)));
    const items = sides.flatMap((side) => side.items);
    const isOpen = sides.some((side) => side.isOpen);
    return operator === "|" ? asSet(machine, items, isOpen) : machine.list(items, isOpen);
  }
  if (
    operator === "*" &&
    left.kind === "list" &&
    right.kind === "constant" &&
    Number(right.value) * (left.items.length || 1) <= MAX_REPEATED
  )
    return machine.list(Array.from({ length: Number(right.value) }, () => left.items).flat(), left.isOpen);
  if ((operator === "-" || operator === "&") && left.kind === "list") {
    const verdicts = left.items.map((item) => includes(right, item));
    const kept = left.items.filter((_, index) => verdicts[index] !== (operator === "-"));
    return asSet(machine, kept, left.isOpen || verdicts.includes(undefined));
  }
  if (operator === "|" && left.kind === "dict" && right.kind === "union")
    return union(right.options.map((option) => binary(machine, operator, left, option, language)));
  if (operator === "|" && left.kind === "dict" && right.kind === "dict") {
    const typedKeys = new Map([...(left.typedKeys ?? []), ...(right.typedKeys ?? [])]);
    return { ...machine.dict([...left.props, ...right.props], true), typedKeys, others: [...left.others, ...right.others] };
  }
  // `User | None` in an annotation.
  return operator === "|" && isNothing(right) ? left : UNKNOWN;
}

export function asSet(machine: Machine, items: Value[], isOpen: boolean): Value {
  const distinct = [...new Map(items.map((item) => [item.kind === "constant" ? item.value : item, item])).values()];
  return { ...machine.list(distinct, isOpen || distinct.some((item) => item.kind === "unknown" || item.kind === "external")), isSet: true };
}

export function format(template: string, placeholder: RegExp, values: Value[]): Value {
  return concatenate(
    template
      .split(placeholder)
      .flatMap((piece, index) => (index === 0 ? [constant(piece)] : [values[index - 1] ?? UNKNOWN, constant(piece)])),
  );
}

export function joinPath(parts: Value[]): Value {
  const joined = concatenate(parts.flatMap((part, index) => (index === 0 ? [part] : [constant("/"), part])));
  return joined.kind === "constant" ? constant(posix.normalize(String(joined.value))) : joined;
}
