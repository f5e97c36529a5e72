/** Tests of whether a setting is there. What the code uses when it is not is the setting's default. */
import { dottedName, type Expression } from "../languages/syntax";
import { type Fact, factsOf } from "./facts";
import type { Scope } from "./scope";
import { isBlank, knownString, somethingIn, type Value } from "./values";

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
    if (!testsPresence(test)) return undefined;
    const { left } = test;
    if (!test.operator.endsWith("in")) return settingTested(left, scope, facts);
    return left.kind === "literal" ? String(left.value) : knownString(left.kind === "name" ? scope.lookup(left.name) : undefined);
  }
  if (test.kind !== "name") return factsOf(facts, "setting")[0]?.setting.name;
  const [value, another] = somethingIn(scope.lookup(test.name));
  return value?.kind === "setting" && !another ? value.name : undefined;
}

/** Of a tested setting and a name, the setting with that name as its default. */
export function withDefault(options: Value[], tested: string | undefined): Value | undefined {
  const setting = options.filter((option) => option.kind === "setting").find(({ name }) => name === tested);
  const fallback = options.find((option) => option.kind === "text" || knownString(option));
  if (options.length !== 2 || !setting || !fallback || !isBlank(setting.fallback)) return undefined;
  return Object.assign(setting, { fallback, isRequired: false });
}
