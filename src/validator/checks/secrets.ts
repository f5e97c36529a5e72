import { asVariableName, hasKeyShape } from "../../analysis/secrets";
import { isSecretName } from "../../analysis/variables";
import { asFields } from "../../sam/values";
import { type Check, error, warning } from "../check";
import type { Stack } from "../stack/stack";
import type { Written } from "../stack/symbols";

const NAMES_A_SECRET = /SECRET|PASSW|TOKEN|(API|ACCESS|PRIVATE|SIGNING|ENCRYPTION)_KEY/;
/** A pointer to a secret, a switch, or a blank to fill in. */
const HOLDS_NONE = /^(arn:|\/|<|https?:|(true|false|\d{1,5})$)|\{\{resolve:|\$\{|^.{0,3}$/;

/** The secrets that are written out in a template. */
export function literalSecrets(stack: Stack): (Written & { name: string; value: string })[] {
  const defaults = Object.entries(stack.template.section("Parameters")).flatMap(([name, body]) =>
    String(asFields(body).Type).startsWith("AWS::SSM")
      ? []
      : [{ name, value: asFields(body).Default, path: ["Parameters", name, "Default"] }],
  );
  const stored = stack.ofType("AWS::SecretsManager::Secret").map(({ id, properties }) => ({
    name: `${id}Secret`,
    value: properties.SecretString,
    path: ["Resources", id, "Properties", "SecretString"],
  }));
  return [...stack.variables, ...defaults, ...stored].flatMap(({ name, value, path }) => {
    const text = typeof value === "string" || typeof value === "number" ? String(value) : "";
    const words = asVariableName(name);
    const isNamedSo = isSecretName(words) && NAMES_A_SECRET.test(words) && !HOLDS_NONE.test(text);
    return isNamedSo || hasKeyShape(text) ? [{ name, value: text, path }] : [];
  });
}

export const secrets: Check = {
  id: "secrets",
  *run({ stack }) {
    const { source } = stack;
    for (const { name, value, path } of literalSecrets(stack)) {
      const report = hasKeyShape(value) || stack.blueprint ? error : warning;
      yield report(
        `${path[1]}:${name}`,
        source.atKey(path),
        `${name} is written out, so anyone who can read the template or the stack has it. Use a Secrets Manager reference.`,
      );
    }
    for (const { name, value, path } of stack.variables) {
      if (JSON.stringify(value).includes("{{resolve:ssm-secure:"))
        yield error(
          `${path[1]}:${name}`,
          source.at(path),
          "A function's variable cannot use ssm-secure, so the deploy would fail. Use secretsmanager.",
        );
    }
  },
};
