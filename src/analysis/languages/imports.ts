import { referencesOf } from "./references";
import { contains, type Expression, isTypeScript, perCode, type SourceFile, type Span, stringOf } from "./syntax";
import { type SyntaxNode, walk } from "./walk";

/** One place where a file names another module, whether or not that code runs. */
export interface ModuleUse extends Span {
  source: string;
  /** In Python, any of these may be a submodule. */
  names: string[];
  isType: boolean;
  /** Inside a function, a condition or a `try`. */
  isOptional: boolean;
  /** Inside a condition or a `try`, so the app may do without it. */
  isGuarded: boolean;
}

/** The literal in `require("x")` or `import("x")`. */
export function requiredSource(node: SyntaxNode): Expression | undefined {
  if (node.kind !== "call" || node.callee.kind !== "name" || !/^(require|import)$/.test(node.callee.name)) return undefined;
  const source = node.args[0]?.value;
  return stringOf(source) === undefined ? undefined : source;
}

export const moduleUses = perCode((file): ModuleUse[] => {
  const uses: ModuleUse[] = [];
  walk(file.body, (node, ancestors) => {
    const required = requiredSource(node);
    if (!required && node.kind !== "import") return;
    const isGuarded = ancestors.some(({ kind }) => kind === "if" || kind === "try");
    const when = { isGuarded, isOptional: isGuarded || ancestors.some(({ kind }) => kind === "function") };
    if (node.kind === "import") {
      const isType = Boolean(node.isType) || (node.bindings.length > 0 && node.bindings.every((binding) => binding.isType));
      uses.push({ source: node.source, names: node.bindings.map((binding) => binding.imported), isType, ...when, ...node.sourceSpan });
    } else if (required) {
      uses.push({ source: stringOf(required)!, names: [], isType: false, ...when, start: required.start, end: required.end });
    }
  });
  return uses;
});

/** TypeScript drops an import whose names are only used as types. */
export function importsOnlyTypes(file: SourceFile, use: Span): boolean {
  const statement = isTypeScript(file.path) ? file.body.find((other) => contains(other, use)) : undefined;
  if (statement?.kind !== "import" || statement.isReexport || statement.bindings.length === 0) return false;
  return !referencesOf(file).some(({ name, isType }) => !isType && statement.bindings.some(({ local }) => local === name));
}
