/** The patterns of `match`, rewritten as the conditions that they stand for. A capture is an assignment that counts as true. */
import { PythonExpressions } from "./python-expressions";
import { type Expression, type Primitive, SUBJECT } from "./syntax";
import { childrenOf, field, fields, spanOf, type TreeNode } from "./tree";

const SELF_MATCHING = /^(bool|bytes|dict|float|frozenset|int|list|set|str|tuple)$/;

function expressionsAt(node: TreeNode) {
  const span = spanOf(node);
  const name = (text: string): Expression => ({ kind: "name", name: text, ...span });
  const literal = (value: Primitive): Expression => ({ kind: "literal", value, ...span });
  const list = (...items: Expression[]): Expression => ({ kind: "list", items: items.map((value) => ({ value, ...span })), ...span });
  const binary = (left: Expression, operator: string, right: Expression): Expression => ({
    kind: "binary",
    operator,
    left,
    right,
    ...span,
  });
  return {
    span,
    name,
    literal,
    list,
    binary,
    all: (tests: Expression[]): Expression => tests.reduceRight((rest, test) => binary(test, "&&", rest), literal(true)),
    member: (object: Expression, key: string): Expression => ({ kind: "member", object, name: key, ...span }),
    item: (object: Expression, index: Expression): Expression => ({ kind: "index", object, index, ...span }),
    capture: (target: string, value: Expression): Expression => list({ kind: "assign", target: name(target), value, ...span }),
    call: (callee: string, ...args: Expression[]): Expression => ({
      kind: "call",
      callee: name(callee),
      args: args.map((value) => ({ value, ...span })),
      argsSpan: span,
      ...span,
    }),
  };
}

export class PythonCases extends PythonExpressions {
  protected selector(clause: TreeNode): Expression {
    const { name, all } = expressionsAt(clause);
    const patterns = childrenOf(clause, "case_pattern");
    const guard = field(clause, "guard")?.children[0];
    const test = patterns.length > 1 ? this.sequence(clause, patterns, name(SUBJECT)) : this.matches(patterns[0]!, name(SUBJECT));
    return guard ? all([test, this.expression(guard)]) : test;
  }

  private matches(node: TreeNode | undefined, subject: Expression): Expression {
    if (!node) return { kind: "literal", value: true, start: subject.start, end: subject.end };
    const { span, literal, binary, all, member, item, capture } = expressionsAt(node);
    const [first, second] = node.children;
    // A minus sign is not part of the number's own node.
    if (node.tokens.some(({ type }) => type === "-")) return { kind: "other", children: [], ...span };
    switch (node.type) {
      case "case_pattern":
        return this.matches(first, subject);
      case "as_pattern":
        return all([this.matches(first, subject), capture(this.text(second!), subject)]);
      case "union_pattern": {
        const hasWildcard = node.tokens.some(({ type }) => type === "_");
        return node.children.reduceRight((rest, option) => binary(this.matches(option, subject), "||", rest), literal(hasWildcard));
      }
      case "dotted_name":
        return second ? binary(subject, "===", this.dotted(node)) : capture(this.text(node), subject);
      case "keyword_pattern":
        return this.matches(second, member(subject, this.text(first!)));
      case "class_pattern":
        return this.instance(node, subject);
      case "tuple_pattern":
        return first && !second && !/,\s*\)$|^\(\s*\*/.test(this.text(node))
          ? this.matches(first, subject)
          : this.sequence(node, node.children, subject);
      case "list_pattern":
        return this.sequence(node, node.children, subject);
      case "dict_pattern":
        return all(
          fields(node, "key").flatMap((written, index) => {
            const key = written.type === "dotted_name" ? this.dotted(written) : this.expression(written);
            return [binary(key, "in", subject), this.matches(fields(node, "value")[index], item(subject, key))];
          }),
        );
      default:
        return binary(subject, "===", this.expression(node));
    }
  }

  private dotted(node: TreeNode): Expression {
    const [root, ...rest] = node.children;
    return rest.reduce((object, part) => expressionsAt(node).member(object, this.text(part)), this.expression(root!));
  }

  private instance(node: TreeNode, subject: Expression): Expression {
    const { literal, all, member, item, call } = expressionsAt(node);
    const [written, ...patterns] = node.children;
    const type = this.dotted(written!);
    const partFor = (pattern: TreeNode, index: number): Expression =>
      SELF_MATCHING.test(this.text(written!)) || /^\w+\s*=/.test(this.text(pattern))
        ? subject
        : call("getattr", subject, item(member(type, "__match_args__"), literal(index)));
    return all([call("isinstance", subject, type), ...patterns.map((pattern, index) => this.matches(pattern, partFor(pattern, index)))]);
  }

  private sequence(node: TreeNode, patterns: TreeNode[], subject: Expression): Expression {
    const { span, name, literal, list, binary, all, item, capture, call } = expressionsAt(node);
    const star = patterns.findIndex((pattern) => this.text(pattern).startsWith("*"));
    const tests = patterns.map((pattern, index) => {
      const fromEnd = index - patterns.length;
      if (index !== star) return this.matches(pattern, item(subject, literal(star !== -1 && index > star ? fromEnd : index)));
      const rest: Expression = { kind: "slice", from: literal(index), to: fromEnd < -1 ? literal(fromEnd + 1) : undefined, ...span };
      return capture(this.text(pattern).slice(1).trim(), item(subject, rest));
    });
    return all([
      call("isinstance", subject, list(name("list"), name("tuple"))),
      binary(call("len", subject), star === -1 ? "===" : ">", literal(patterns.length - (star === -1 ? 0 : 2))),
      ...tests,
    ]);
  }
}
