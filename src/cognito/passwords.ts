/** Where login checks a password, and where registration makes the new user's id. */
import type { Route } from "../analysis/analysis";
import { factsOf } from "../analysis/evaluate/facts";
import { contains, dottedName, type Expression, stringOf, textOf } from "../analysis/languages/syntax";
import { type SyntaxNode, walk } from "../analysis/languages/walk";
import { functionsIn } from "../analysis/fields/code";
import { callsIn, type Mark } from "./tokens";

const CHECKS_HASH =
  /^(bcrypt(js)?|@node-rs\/\w+|argon2|passlib|pwdlib|werkzeug|flask_bcrypt|password-hash)\b.*\.(compare(Sync)?|checkpw|verify(Sync|_and_update)?|check_password_hash)$/;
const COMPARES_DIGESTS = /^(crypto\.timingSafeEqual|(hmac|secrets)\.compare_digest)$/;
const ABOUT_PASSWORD = /passw|pwd|hash|digest|scrypt|pbkdf/i;
const MAKES_UUID = /^((global\.)?crypto\.randomUUID|uuid\.(v[147]|uuid[147]))$/;
const ID_NAME = /^_?(u|(user|member|account|customer)_?)?id$/i;

/** The check in `to_thread(bcrypt.checkpw, ...)`. */
function handedOver(runner: Expression, path: string): Expression | undefined {
  const given = runner.kind === "call" ? runner.args.map(({ value }) => value) : [];
  return given.find((value) => path.endsWith(`.${dottedName(value)?.split(".").at(-1)}`));
}

/** A library's check if there is one, else a comparison of digests, else `==` between two hashes. */
export function passwordChecks({ facts }: Route): Mark[] {
  for (const path of [CHECKS_HASH, COMPARES_DIGESTS]) {
    const marks = callsIn(facts, path).flatMap(({ site: { file, node: at }, callee, invocation: { call } }): Mark[] => {
      const node = call?.callee ?? handedOver(at as Expression, callee.path);
      return node ? [{ file, node, through: "passwordCheck" }] : [];
    });
    if (marks.length > 0) return marks;
  }
  const marks: Mark[] = [];
  for (const { file, node: checker } of functionsIn(facts))
    walk([checker], (node) => {
      if (node.kind !== "binary" || !/^[=!]==?$/.test(node.operator)) return;
      const sides = [node.left, node.right];
      const texts = sides.map((side) => textOf(file, side));
      const isNamed = texts.filter((text) => ABOUT_PASSWORD.test(text)).length + Number(/passw/i.test(checker.name ?? ""));
      if (isNamed >= 2 && sides.every(({ kind }) => kind !== "literal") && !texts.some((text) => /\blen(gth)?\b|^undefined$/.test(text)))
        marks.push({ file, node, through: node.operator.startsWith("!") ? "passwordDiffers" : "passwordMatches" });
    });
  return marks;
}

/** The first UUID that registration, and not the middleware that login meets too, puts under a name such as `id`. */
export function newUserId(registration: Route, login: Route): Mark | undefined {
  const makings = callsIn(registration.facts, MAKES_UUID);
  const helperCalls = factsOf(registration.facts, "call").filter(({ callee }) =>
    makings.some(({ caller }) => caller?.node === callee.node),
  );
  const sources = [...makings, ...helperCalls.filter(({ callee }) => callee.node.body.length <= 2)].map(({ site }) => site);
  const shared = new Set(functionsIn(login.facts).map(({ node }) => node));
  const marks: Mark[] = [];
  for (const { file, node: maker } of functionsIn(registration.facts).filter(({ node }) => !shared.has(node)))
    walk([maker], (node) => {
      for (const [name = "", value] of namedValues(node))
        if (value && ID_NAME.test(name) && sources.some((site) => site.file === file && contains(value, site.node)))
          marks.push({ file, node: value, through: "newUserId" });
    });
  return marks[0];
}

function namedValues(node: SyntaxNode): [string | undefined, Expression | undefined][] {
  switch (node.kind) {
    case "object":
      return node.entries.map(({ key, value }) => [stringOf(key), value]);
    case "call":
      return node.args.map(({ name, value }) => [name, value]);
    case "declare":
      return node.declarators.map(({ target, value }) => [dottedName(target), value]);
    case "assign":
      return [[dottedName(node.target)?.split(".").at(-1), node.value]];
    default:
      return [];
  }
}
