/** The stand-in for a class of views is a second class with none of its attributes, so one that other code looks at stays whole. */
import type { Analysis } from "../analysis/analysis";
import { factsOf } from "../analysis/evaluate/facts";
import { metaclassOf } from "../analysis/evaluate/singletons";
import { ancestry, type Class } from "../analysis/evaluate/values";
import { contains, dottedName, type SourceFile, type Span, stringOf } from "../analysis/languages/syntax";
import { walk } from "../analysis/languages/walk";
import { groupBy, memoized } from "../collections";

interface Read {
  name: string;
  file: SourceFile;
  node: Span;
  /** The last name of the object that it is read from, if that has one. */
  holder?: string;
  isCalled?: boolean;
}

/** Every `object.name` and `getattr(object, "name")` in the app. */
const readsByName = memoized(({ machine }: Analysis) => {
  const reads: Read[] = [];
  for (const { file } of [...machine.modules.loaded.values()].map(({ scope }) => scope))
    walk(file.body, (node, ancestors) => {
      const parent = ancestors.at(-1);
      const isReflection = node.kind === "call" && /^(get|has)attr$/.test(dottedName(node.callee) ?? "");
      const [object, name] =
        node.kind === "member" ? [node.object, node.name] : isReflection ? [node.args[0]?.value, stringOf(node.args[1]?.value)] : [];
      const isCalled = parent?.kind === "call" && parent.callee === node;
      if (object && name) reads.push({ name, file, node, holder: dottedName(object)?.split(".").at(-1), isCalled });
    });
  return groupBy(reads, ({ name }) => name);
});

const startupReads = memoized(({ machine }: Analysis) => groupBy(factsOf(machine.startup.facts, "read"), ({ object }) => object));

/** One of its attributes that code outside it may read. */
function attributeReadOutside(analysis: Analysis, type: Class): string | undefined {
  const isOutside = ({ file, node }: Pick<Read, "file" | "node">): boolean => file !== type.scope.file || !contains(type.node, node);
  const isAnother = (holder = ""): boolean =>
    /^(self|cls|request)$/.test(holder) || analysis.machine.classes.some(({ node }) => node.name === holder);
  const mayBeOwn = ({ holder, isCalled }: Read): boolean => holder === type.node.name || (!isCalled && !isAnother(holder));
  const attributes = [...type.props].flatMap(([name, { kind }]) => (kind === "function" || name === "methods" ? [] : [name]));
  return attributes.find(
    (name) =>
      startupReads(analysis)
        .get(type)
        ?.some((read) => read.name === name && isOutside(read.site)) ||
      readsByName(analysis)
        .get(name)
        ?.some((read) => isOutside(read) && mayBeOwn(read)),
  );
}

export function whyClassStays(analysis: Analysis, type: Class): string | undefined {
  if (metaclassOf(analysis.machine, type) || ancestry(type).some((base) => base.kind === "class" && base.props.has("__init_subclass__")))
    return "defining it runs the app's own code";
  const attribute = attributeReadOutside(analysis, type);
  return attribute && `other code may read its \`${attribute}\``;
}
