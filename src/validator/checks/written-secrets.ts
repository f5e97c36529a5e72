import { languageOf } from "../../analysis/languages/parse";
import { isTypeScript, textOf } from "../../analysis/languages/syntax";
import { type WrittenSecret, writtenSecrets } from "../../analysis/secrets";
import { isSetByLambda } from "../../analysis/variables";
import { groupBy } from "../../collections";
import { asFields } from "../../sam/values";
import { type Check, type Context, fixOf, warning } from "../check";
import { isRuntimeFile } from "../code/runtime-model";
import { lineEndingOf } from "../files";
import type { Edit } from "../finding";
import { propertyPath } from "../stack/stack";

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
    for (const uses of groupBy(found, ({ value }) => value).values()) {
      const { file, name, start, end } = uses[0]!;
      let variable = isSetByLambda(name) ? `OWN_${name}` : name;
      for (let number = 2; taken.has(variable); number++) variable = `${name}_${number}`;
      taken.add(variable);
      yield warning(
        `${file.path}:${variable}`,
        files.inCode(file.path, { start, end }),
        `A secret is written out here, so anyone who can read the code or a function's package has it. Keep it as ${variable} in the stack's Secrets Manager secret, and read it from that variable.`,
        fixOf(`Read ${variable} from the stack's secret`, ...readVariable(context, uses, variable), ...declare(context, uses, variable)),
      );
    }
  },
};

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
  const readers = code.filter(({ files }) => uses.some(({ file }) => files.has(file.path)));
  const homes = readers.length === code.length ? [["Globals", "Function"]] : readers.map(({ fn }) => propertyPath(fn));
  const reference = { "Fn::Sub": `{{resolve:secretsmanager:\${SecretId}:SecretString:${variable}}}` };
  const { Description } = asFields(stack.template.section("Parameters").SecretId);
  return [
    ...homes.map((home) => stack.source.set([...home, "Environment", "Variables", variable], reference)),
    typeof Description === "string"
      ? stack.source.set(["Parameters", "SecretId", "Description"], Description.replace(/\.?$/, `, ${variable}.`))
      : stack.source.set(["Parameters", "SecretId"], {
          Type: "String",
          Description: `The name or ARN of a Secrets Manager secret: a JSON object with ${variable}.`,
        }),
  ];
}
