/** Tests of whether a setting is there. What the code uses when it is not is the setting's default. */
import { dottedName, type Expression } from "../languages/syntax";
import { isSecretName } from "../variables";
import { type Fact, factsOf } from "./facts";
import type { Machine } from "./machine";
import type { Scope } from "./scope";
import { isTooLarge } from "./text-size";
import { isBlank, knownString, type Setting, somethingIn, UNKNOWN, type Value } from "./values";

/** `value == null`, `value is not None` or `name in os.environ`. */
export function testsPresence(test: Expression): boolean {
  if (test.kind !== "binary") return false;
  if (/^(&&|\|\|)$/.test(test.operator)) return testsPresence(test.left);
  const other = test.right.kind === "literal" ? (test.right.value ?? "") : dottedName(test.right);
  return /^([=!]==?|(not )?in)$/.test(test.operator) && /^(|undefined|(process\.)?env|(os\.)?environ)$/.test(String(other));
}

/** The name of the setting whose presence decides a test. `facts` are those that the test gave. */
export function settingTested(test: Expression, scope: Scope, facts: Fact[]): string | undefined {
  if (test.kind === "unary" && test.operator === "!") return settingTested(test.operand, scope, facts);
  if (test.kind === "binary") {
    // In `!value && isLocal` the absence alone does not decide.
    if (!testsPresence(test) || test.operator === (holdsWhenAbsent(test) ? "&&" : "||")) return undefined;
    const { left } = test;
    if (!test.operator.endsWith("in")) return settingTested(left, scope, facts);
    return left.kind === "literal" ? String(left.value) : knownString(left.kind === "name" ? scope.lookup(left.name) : undefined);
  }
  if (test.kind !== "name") return factsOf(facts, "setting")[0]?.setting.name;
  const [value, another] = somethingIn(scope.lookup(test.name));
  return value?.kind === "setting" && !another ? value.name : undefined;
}

export function holdsWhenAbsent(test: Expression): boolean {
  if (test.kind === "unary" && test.operator === "!") return !holdsWhenAbsent(test.operand);
  if (test.kind !== "binary") return false;
  return /^(&&|\|\|)$/.test(test.operator) ? holdsWhenAbsent(test.left) : /^(===?|not in)$/.test(test.operator);
}

/** Python's `except KeyError` around the reading of one setting runs when that setting is not there. */
export function noteAbsent({ region }: Machine, { frame }: Scope, facts: Fact[]): void {
  const [read, another] = factsOf(facts, "setting");
  if (!read || another) return;
  Object.assign(region, { tested: read.setting.name, isAbsent: true });
  if (frame) frame.tested ??= read.setting.name;
}

function holds(value: Value | undefined, isMeant: (setting: Setting) => boolean): boolean {
  if (value?.kind === "setting") return isMeant(value) || holds(value.fallback, isMeant);
  const parts = value?.kind === "text" ? value.parts : value?.kind === "union" ? value.options : [];
  return parts.some((part) => holds(part, isMeant));
}

/** A name that is built from a setting cannot be that setting's default. */
export const canBeDefault = (value: Value, setting: Setting): boolean =>
  value.kind === "constant" || (value.kind === "text" && !holds(value, ({ name }) => name === setting.name));

/** Two settings may each stand in for the other, and their defaults must still come to an end. */
export function fallBackOn(setting: Setting, fallback: Value | undefined): Setting {
  if (!holds(fallback, (other) => other === setting)) setting.fallback = fallback && isTooLarge(fallback) ? UNKNOWN : fallback;
  return setting;
}

/** Of a tested setting and a name, the setting with that name as its default. */
export function withDefault(options: Value[], tested: string | undefined): Value | undefined {
  const setting = options.filter((option) => option.kind === "setting").find(({ name }) => name === tested);
  const fallback = options.find((option) => option.kind === "text" || knownString(option));
  if (options.length !== 2 || !setting || !fallback || !isBlank(setting.fallback) || !canBeDefault(fallback, setting)) return undefined;
  // A secret's stand-in may be meant for development alone.
  return isSecretName(setting.name) ? undefined : Object.assign(setting, { fallback, isRequired: false });
}
