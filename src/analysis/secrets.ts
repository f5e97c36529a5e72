/** Secrets that are written out in code. */
import { memoized } from "../collections";
import { kebab } from "../names";
import { dottedName, type Expression, type Pattern, type SourceFile, type Span, stringOf, textOf } from "./languages/syntax";
import { type SyntaxNode, walk } from "./languages/walk";

/** Each matches the part that must not be shown. */
export const KEY_SHAPES = [
  /-----BEGIN [A-Z ]*PRIVATE KEY[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/,
  /\b(?:AKIA|ASIA)(?!\w*EXAMPLE)[A-Z0-9]{16}\b/,
  /\b(?:[sr]k_live_|gh[pousr]_|github_pat_|xox[abp]-|sk-ant-|sk-proj-|SG\.[\w-]{16,}\.)[\w-]{8}[\w.-]*/,
  /(?<=\bBearer )(?=[\w.-]*\d)[\w.-]{20,}/,
  // In an address: a password, a key in the query, or a webhook's path.
  /(?<=:\/\/[^/\s:]*:)[^/\s@$<{]+(?=@)/,
  /(?<=[?&](?:api_?key|access_token|token|secret|password)=)(?=[\w.-]*\d)[\w.-]{8,}/i,
  /(?<=hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]{20,}/,
];
const NAMES_A_KEY = /(^|_)(SECRET|PEPPER|(SECRET|SECRET_ACCESS|API|PRIVATE|SIGNING|ENCRYPTION|JWT)_?KEY)$/;
/** These also name fields and error codes, which have no digits. */
const MAY_NAME_ONE = /(^|_)(PASSWORD|PASSWD|PASS|PWD|PW|TOKEN|AUTHORIZATION)$/;
/** A sentence, a variable's or a header's name, a path, an address or a reference. */
const IS_NO_SECRET = /\s|^([A-Z]+(_[A-Z]+)+|[Xx]-[\w-]+)$|^(arn:|https?:|[./<])|\$\{|\{\{/;
const MIN_LENGTH = 8;
/** Calls that take a secret by position. */
const TAKING = [
  { callee: /(^|\.)jwt\.(sign|verify|encode|decode)$/, position: 1, name: "JWT_SECRET" },
  { callee: /(^|\.)createHmac$/, position: 1, name: "HMAC_SECRET" },
  { callee: /^cookieParser$/, position: 0, name: "COOKIE_SECRET" },
];

/** Whether text is a credential by its form alone. */
export const hasKeyShape = (text: string): boolean => KEY_SHAPES.some((shape) => shape.test(text));
export const asVariableName = (name: string): string => kebab(name).replaceAll("-", "_").toUpperCase();

export interface WrittenSecret extends Span {
  file: SourceFile;
  /** What the code calls it, as the name of an environment variable. */
  name: string;
  value: string;
}

/** A stretch of code that may be quoted in a report. */
export const withoutSecrets = (file: SourceFile, span: Span): string =>
  writtenSecrets(file).reduce((text, secret) => text.replaceAll(textOf(file, secret), "<redacted>"), textOf(file, span));

export const writtenSecrets = memoized((file: SourceFile): WrittenSecret[] => {
  const found: WrittenSecret[] = [];

  walk(file.body, (node, ancestors) => {
    const value = node.kind === "literal" ? stringOf(node) : undefined;
    const parent = ancestors.at(-1);
    // A docstring, or a piece of a longer string.
    if (!value || value.length < MIN_LENGTH || !parent || parent.kind === "expression" || parent.kind === "template") return;
    const name = asVariableName(nameOf(node as Expression, parent) ?? "");
    const isNamedSo = NAMES_A_KEY.test(name) || (MAY_NAME_ONE.test(name) && /\d/.test(value));
    if (hasKeyShape(value) || (isNamedSo && !IS_NO_SECRET.test(value) && asVariableName(value) !== name))
      found.push({ file, name: /^[A-Z]\w+$/.test(name) ? name : "SECRET", value, start: node.start, end: node.end });
  });
  return found;
});

function lastName(target: Pattern | undefined): string | undefined {
  if (target?.kind === "call") return stringOf(target.args[0]?.value);
  if (target?.kind === "index") return stringOf(target.index);
  return target?.kind === "name" || target?.kind === "member" ? target.name : target?.kind === "literal" ? stringOf(target) : undefined;
}

/** The name that a string is given to, or compared with. */
function nameOf(literal: Expression, parent: SyntaxNode): string | undefined {
  const holds = ({ value }: { value?: Expression }): boolean => value === literal;
  switch (parent.kind) {
    case "declare":
      return lastName(parent.declarators.find(holds)?.target);
    case "assign":
      return lastName(parent.target);
    case "binary":
      return /^[=!]==?$/.test(parent.operator) ? lastName(parent.left === literal ? parent.right : parent.left) : undefined;
    case "object":
      return lastName(parent.entries.find(holds)?.key);
    case "class":
      return parent.members.find(holds)?.name;
    case "call": {
      const callee = dottedName(parent.callee) ?? "";
      const position = parent.args.findIndex(holds);
      return parent.args[position]?.name ?? TAKING.find((call) => call.position === position && call.callee.test(callee))?.name;
    }
    default:
      return undefined;
  }
}
