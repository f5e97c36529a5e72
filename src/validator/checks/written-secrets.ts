import { isScalar, parseDocument, visit } from "yaml";
import { factsOf } from "../../analysis/evaluate/facts";
import { defaultString } from "../../analysis/evaluate/values";
import { spanOf } from "../../analysis/languages/tree";
import { languageOf } from "../../analysis/languages/parse";
import { isTypeScript, textOf } from "../../analysis/languages/syntax";
import { asVariableName, isWrittenSecret, type WrittenSecret, writtenSecrets } from "../../analysis/secrets";
import { isSetByLambda } from "../../analysis/variables";
import { groupBy } from "../../collections";
import { asFields } from "../../sam/values";
import { type Check, type Context, fixOf, type Problem, warning } from "../check";
import { isRuntimeFile } from "../code/runtime-model";
import { lineEndingOf } from "../files";
import type { Edit } from "../finding";
import { propertyPath } from "../stack/stack";

const IS_EXPOSED = "A secret is written out here, so anyone who can read the code or a function's package has it.";
const keepAs = (variable: string): string =>
  `Keep it as ${variable} in the stack's Secrets Manager secret, and read it from that variable.`;
const REFERENCE = "{{resolve:secretsmanager:";
const HOLDS_SETTINGS = /[/.](config|configuration|settings)[/.][^/]*$/i;
const MAX_SETTINGS_BYTES = 100_000;

/** Only generated projects are searched, since the fix needs their way of passing secrets. */
export const writtenSecretsCheck: Check = {
  id: "written-secrets",
  *run(context) {
    const { files, stack } = context;
    const code = context.code.filter(({ failure }) => !failure);
    if (!stack.blueprint || code.length === 0) return;
    const paths = [...new Set(code.flatMap((each) => [...each.files]))].filter((path) => languageOf(path) && !isRuntimeFile(path));
    const found = paths.sort().flatMap((path) => writtenSecrets(code[0]!.project.source(path)));
    const taken = new Set(stack.variables.map(({ name }) => name));
    for (const [value, written] of groupBy(found, (secret) => secret.value)) {
      const { file, name, start, end } = written[0];
      const owner = variableFallingBackOn(context, value);
      let variable = owner ?? (isSetByLambda(name) ? `OWN_${name}` : name);
      for (let number = 2; !owner && taken.has(variable); number++) variable = `${name}_${number}`;
      taken.add(variable);
      const uses = written.map((use) =>
        owner && use.read && use.name === owner ? { ...use, ...spanOf(use.read) } : { ...use, read: undefined },
      );
      const advice = owner ? `The stack always sets ${owner}, so this fallback can go.` : keepAs(variable);
      const declared = declare(
        context,
        uses.filter(({ read }) => !read),
        variable,
      );
      yield warning(
        `${file.path}:${variable}`,
        files.inCode(file.path, { start, end }),
        `${IS_EXPOSED} ${advice}`,
        fixOf(`Read ${variable} from the stack's secret`, ...readVariable(context, uses, variable), ...declared),
      );
    }
    for (const path of code[0]!.project.files)
      if (/^shared\/.*\.(json|ya?ml)$/.test(path) && HOLDS_SETTINGS.test(path)) yield* inSettings(context, path);
  },
};

/** The variable that takes this value when it is not set, if the stack's secret sets it. */
function variableFallingBackOn({ code, stack }: Context, value: string): string | undefined {
  const secret = new Set(stack.variables.filter((each) => JSON.stringify(each.value).includes(REFERENCE)).map(({ name }) => name));
  for (const { reach } of code) {
    const read = factsOf(reach?.possible ?? [], "setting").find(
      ({ setting }) => secret.has(setting.name) && defaultString(setting) === value,
    );
    if (read) return read.setting.name;
  }
  return undefined;
}

/** These have no fix, as a data file cannot read a variable. */
function inSettings({ files }: Context, path: string): Problem[] {
  const problems: Problem[] = [];
  if (files.size(path) > MAX_SETTINGS_BYTES) return problems;
  visit(parseDocument(files.text(path)!, { logLevel: "silent" }), {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !isScalar(value) || typeof value.value !== "string") return;
      const [name, [start, end]] = [asVariableName(String(key.value)), value.range!];
      if (isWrittenSecret(name, value.value))
        problems.push(warning(`${path}:${name}:${problems.length}`, { file: path, start, end }, `${IS_EXPOSED} ${keepAs(name)}`));
    },
  });
  return problems;
}

function readVariable({ files }: Context, uses: WrittenSecret[], variable: string): (Edit | undefined)[] {
  return [...groupBy(uses, ({ file }) => file)].flatMap(([file, own]) => {
    if (!files.isEditable(file.path)) return [undefined];
    const read = (use: WrittenSecret): string =>
      file.language === "python"
        ? `os.environ["${variable}"]${/^r?b/i.test(textOf(file, use)) ? ".encode()" : ""}`
        : `process.env.${variable}${isTypeScript(file.path) ? "!" : ""}`;
    const edits = own.map((use) => ({ ...files.inCode(file.path, use), text: read(use) }));
    if (file.language !== "python" || /^import (\w+, )*os\b(?! as)/m.test(file.text)) return edits;
    // A docstring and imports from __future__ have to stay first.
    const first =
      file.body.find((item) => item.kind !== "expression" && !textOf(file, item).startsWith("from __future__")) ?? file.body[0]!;
    const start = Math.min(first.start, ...own.map((use) => file.text.lastIndexOf("\n", use.start) + 1));
    return [{ ...files.inCode(file.path, { start, end: start }), text: `import os${lineEndingOf(files.text(file.path)!)}` }, ...edits];
  });
}

function declare({ stack, code }: Context, uses: WrittenSecret[], variable: string): (Edit | undefined)[] {
  const readers = code.filter(
    ({ files, fn }) => uses.some(({ file }) => files.has(file.path)) && !Object.hasOwn(stack.variablesOf(fn) ?? {}, variable),
  );
  const homes = readers.length === code.length ? [["Globals", "Function"]] : readers.map(({ fn }) => propertyPath(fn));
  const reference = { "Fn::Sub": `${REFERENCE}\${SecretId}:SecretString:${variable}}}` };
  const { Description } = asFields(stack.template.section("Parameters").SecretId);
  const edits = homes.map((home) => stack.source.set([...home, "Environment", "Variables", variable], reference));
  if (String(Description).split(/\W+/).includes(variable)) return edits;
  return [
    ...edits,
    typeof Description === "string"
      ? stack.source.set(["Parameters", "SecretId", "Description"], Description.replace(/\.?$/, `, ${variable}.`))
      : stack.source.set(["Parameters", "SecretId"], {
          Type: "String",
          Description: `The name or ARN of a Secrets Manager secret: a JSON object with ${variable}.`,
        }),
  ];
}
