import type { Name, Pattern, Statement } from "./syntax";

export type SyntaxNode = Statement | Pattern;
type Child = SyntaxNode | undefined;

const values = (items: { value: SyntaxNode }[]): SyntaxNode[] => items.map((item) => item.value);

function children(node: SyntaxNode): Child[] {
  switch (node.kind) {
    case "name":
    case "literal":
    case "regex":
    case "import":
    case "type":
    case "jump":
    case "global":
      return [];
    case "member":
      return [node.object];
    case "index":
      return [node.object, node.index];
    case "call":
      return [node.callee, ...values(node.args)];
    case "function": {
      const params = node.params.flatMap((param) => [...values(param.decorators ?? []), param.target, param.annotation, param.fallback]);
      return [...values(node.decorators), ...params, node.returns, ...node.body];
    }
    case "class":
      return [
        ...values(node.decorators),
        ...values(node.bases),
        ...node.members.flatMap((member) => [...values(member.decorators), member.value]),
        ...node.body,
      ];
    case "assign":
      return [node.target, node.value];
    case "comprehension":
      return [...node.loops.flatMap((loop) => [loop.target, loop.iterable, ...loop.filters]), node.key, node.element];
    case "template":
      return node.parts;
    case "list":
      return values(node.items);
    case "object":
      return node.entries.flatMap((entry) => [entry.key, entry.value]);
    case "binary":
      return [node.left, node.right];
    case "unary":
      return [node.operand];
    case "conditional":
      return [node.test, node.then, node.otherwise];
    case "slice":
      return [node.from, node.to];
    case "other":
      return node.children;
    case "listPattern":
      return [...node.items, node.rest];
    case "objectPattern":
      return [...node.entries.flatMap((entry) => [entry.key, entry.target]), node.rest];
    case "defaultPattern":
      return [node.target, node.fallback];
    case "declare":
      return node.declarators.flatMap((declarator) => [declarator.target, declarator.annotation, declarator.value]);
    case "define":
      return [node.node];
    case "expression":
    case "return":
    case "throw":
      return [node.value];
    case "export":
      return values(node.entries);
    case "block":
      return node.body;
    case "if":
      return [node.test, ...node.then, ...node.otherwise];
    case "each":
      return [node.target, node.iterable, ...node.body];
    case "while":
      return [node.test, ...node.body, node.step];
    case "cases":
      return [node.subject, ...node.tests, ...node.bodies.flat()];
    case "try":
      return [...node.body, ...node.handlers.flatMap((handler) => [handler.type, handler.target, ...handler.body]), ...node.after];
  }
}

/** Visits in source order. `ancestors` ends with the parent; returning false skips the node's children. */
export function walk(roots: SyntaxNode[], visit: (node: SyntaxNode, ancestors: readonly SyntaxNode[]) => boolean | void): void {
  const ancestors: SyntaxNode[] = [];
  const enter = (node: Child): void => {
    if (!node || visit(node, ancestors) === false) return;
    ancestors.push(node);
    children(node).forEach(enter);
    ancestors.pop();
  };
  roots.forEach(enter);
}

export function some(roots: SyntaxNode[], test: (node: SyntaxNode) => boolean, { intoFunctions = true } = {}): boolean {
  let found = false;
  walk(roots, (node) => !(found ||= test(node)) && (intoFunctions || node.kind !== "function"));
  return found;
}

export function boundNames(pattern: Pattern | undefined): Name[] {
  switch (pattern?.kind) {
    case "name":
      return [pattern];
    case "listPattern":
      return [...pattern.items, pattern.rest].flatMap(boundNames);
    case "objectPattern":
      return [...pattern.entries.map((entry) => entry.target), pattern.rest].flatMap(boundNames);
    case "defaultPattern":
      return boundNames(pattern.target);
    default:
      return [];
  }
}

/** The names that one statement declares in the block that holds it. */
export function declaredNames(statement: Statement): string[] {
  switch (statement.kind) {
    case "declare":
      return statement.declarators.flatMap((declarator) => boundNames(declarator.target)).map(({ name }) => name);
    case "define":
      return statement.node.name ? [statement.node.name] : [];
    case "type":
      return statement.name ? [statement.name] : [];
    case "import":
      return statement.isReexport ? [] : statement.bindings.map((binding) => binding.local);
    default:
      return [];
  }
}
