import { PythonCases } from "./python-cases";
import type { ClassNode, Decorator, Expression, FunctionNode, ImportBinding, Statement } from "./syntax";
import { childOf, childrenOf, field, fields, hasToken, markUse, spanOf, type TreeNode } from "./tree";

export class PythonStatements extends PythonCases {
  block(node: TreeNode | undefined): Statement[] {
    return node?.children.flatMap((child) => this.statement(child) ?? []) ?? [];
  }

  private statement(node: TreeNode): Statement | Statement[] | undefined {
    const span = spanOf(node);
    switch (node.type) {
      case "expression_statement":
        return this.expressionStatement(node);
      case "function_definition":
      case "class_definition":
        return { kind: "define", node: this.definition(node, []), ...span };
      case "decorated_definition": {
        const decorators = childrenOf(node, "decorator").map((item) => ({ value: this.expression(item.children[0]!), ...spanOf(item) }));
        return { kind: "define", node: this.definition(field(node, "definition")!, decorators), ...span };
      }
      case "import_statement":
        return fields(node, "name").map((name) => {
          const { imported, local } = this.binding(name);
          const bindsRoot = name.type !== "aliased_import";
          const bindings = [{ imported: "*", local: local.split(".")[0]!, ...spanOf(name) }];
          return { kind: "import", source: imported, sourceSpan: spanOf(name), bindings, bindsRoot, ...span };
        });
      case "future_import_statement":
      case "import_from_statement": {
        const source = field(node, "module_name");
        const star = childOf(node, "wildcard_import");
        const bindings = star ? [{ imported: "*", local: "*", ...spanOf(star) }] : fields(node, "name").map((name) => this.binding(name));
        return {
          kind: "import",
          source: source ? this.text(source).replace(/[\s\\]/g, "") : "__future__",
          sourceSpan: spanOf(source ?? node),
          bindings,
          ...span,
        };
      }
      case "return_statement":
        return { kind: "return", value: this.optional(node.children[0]), ...span };
      case "raise_statement":
        return { kind: "throw", value: node.children.length > 1 ? this.expression(node) : this.optional(node.children[0]), ...span };
      case "break_statement":
      case "continue_statement":
        return { kind: "jump", to: node.type === "break_statement" ? "break" : "continue", ...span };
      case "global_statement":
      case "nonlocal_statement":
        return { kind: "global", names: node.children.map((name) => this.text(name)), ...span };
      case "delete_statement":
        return {
          kind: "expression",
          value: { kind: "unary", operator: "delete", operand: this.expression(node.children[0]!), ...span },
          ...span,
        };
      case "assert_statement":
        return { kind: "expression", value: this.expression(node), ...span };
      case "type_alias_statement": {
        const left = this.part(node, "left");
        const declarators = [{ target: left.kind === "index" ? left.object : left, value: this.part(node, "right"), ...span }];
        return { kind: "declare", keyword: "python", declarators, ...span };
      }
      case "if_statement":
        return this.branch(node, fields(node, "alternative"));
      case "for_statement":
      case "while_statement":
        return this.loop(node);
      case "with_statement":
        return this.with(node);
      case "try_statement":
        return this.try(node);
      case "match_statement": {
        const cases = field(node, "body")!.children;
        const tests = cases.flatMap((item) => item.children.filter((part) => part.type !== "block").map((part) => this.expression(part)));
        return {
          kind: "cases",
          subject: this.part(node, "subject"),
          tests,
          selectors: cases.map((item) => this.selector(item)),
          bodies: cases.map((item) => this.block(field(item, "consequence"))),
          ...span,
        };
      }
      default:
        return undefined;
    }
  }

  private expressionStatement(node: TreeNode): Statement {
    const span = spanOf(node);
    const inner = node.children[0]!;
    if (inner.type === "assignment") {
      const target = this.pattern(field(inner, "left")!);
      if (target.kind !== "member" && target.kind !== "index") {
        const declarator = {
          target,
          value: this.optional(field(inner, "right")),
          annotation: this.optional(field(inner, "type")),
          ...span,
        };
        return { kind: "declare", keyword: "python", declarators: [declarator], ...span };
      }
    }
    const value = this.expression(node.children.length === 1 ? inner : node);
    markUse(value, "isDiscarded");
    return { kind: "expression", value, ...span };
  }

  private definition(node: TreeNode, decorators: Decorator[]): FunctionNode | ClassNode {
    const common = { name: this.text(field(node, "name")!), body: this.block(field(node, "body")), decorators, ...spanOf(node) };
    if (node.type === "class_definition") {
      return {
        kind: "class",
        bases: (field(node, "superclasses")?.children ?? []).map((base) => this.argument(base)),
        members: [],
        ...common,
      };
    }
    const returns = this.optional(field(node, "return_type"));
    return { kind: "function", params: this.parameters(node), returns, isAsync: hasToken(node, "async"), ...common };
  }

  private binding(node: TreeNode): ImportBinding {
    return { imported: this.text(field(node, "name") ?? node), local: this.text(field(node, "alias") ?? node), ...spanOf(node) };
  }

  private branch(node: TreeNode, [next, ...later]: TreeNode[]): Statement {
    const otherwise = next?.type === "elif_clause" ? [this.branch(next, later)] : this.block(next && field(next, "body"));
    const span = { start: node.start, end: (later.at(-1) ?? next ?? node).end };
    return { kind: "if", test: this.part(node, "condition"), then: this.block(field(node, "consequence")), otherwise, ...span };
  }

  private loop(node: TreeNode): Statement {
    const span = spanOf(node);
    const body = this.block(field(node, "body"));
    const loop: Statement =
      node.type === "for_statement"
        ? { kind: "each", target: this.pattern(field(node, "left")!), iterable: this.part(node, "right"), body, ...span }
        : { kind: "while", test: this.part(node, "condition"), body, ...span };
    const clause = field(node, "alternative");
    if (!clause) return loop;
    const test: Expression = { kind: "other", children: [], ...spanOf(clause) };
    return {
      kind: "block",
      body: [loop, { kind: "if", test, then: this.block(field(clause, "body")), otherwise: [], ...spanOf(clause) }],
      ...span,
    };
  }

  private with(node: TreeNode): Statement {
    const entered = childOf(node, "with_clause")!.children.map((item): Statement => {
      const span = spanOf(item);
      const written = field(item, "value")!;
      const alias = written.type === "as_pattern" ? field(written, "alias") : undefined;
      const value: Expression = {
        kind: "unary",
        operator: "enter",
        operand: this.expression(alias ? written.children[0]! : written),
        ...span,
      };
      return { kind: "expression", value: alias ? { kind: "assign", target: this.pattern(alias), value, ...span } : value, ...span };
    });
    return { kind: "block", body: [...entered, ...this.block(field(node, "body"))], ...spanOf(node) };
  }

  private try(node: TreeNode): Statement {
    const handlers = childrenOf(node, "except_clause").map((clause) => {
      const caught = clause.children.filter((child) => child.type !== "block");
      const alias = caught[0]?.type === "as_pattern" ? field(caught[0], "alias") : undefined;
      const children = (alias ? [caught[0]!.children[0]!] : caught).map((type) => this.expression(type));
      const type: Expression = { kind: "other", children, ...spanOf(clause) };
      return { target: alias && this.pattern(alias), type, body: this.block(childOf(clause, "block")) };
    });
    const otherwise = childrenOf(node, "else_clause").flatMap((clause) => this.block(field(clause, "body")));
    const after = childrenOf(node, "finally_clause").flatMap((clause) => this.block(childOf(clause, "block")));
    return { kind: "try", body: [...this.block(field(node, "body")), ...otherwise], handlers, after, ...spanOf(node) };
  }
}
