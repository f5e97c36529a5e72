/** The routes that log a user in and register one, and the fields that they take. */
import type { Analysis, Route } from "../analysis/analysis";
import { nameOf } from "../analysis/evaluate/facts";
import { layersOf } from "../analysis/frameworks/model";
import { languageOf } from "../analysis/languages/parse";
import { textOf } from "../analysis/languages/syntax";
import { Definitions, functionsIn } from "../analysis/fields/code";
import { FieldFinder } from "../analysis/fields/fields";
import type { Field } from "../analysis/fields/hints";
import { passwordChecks } from "./passwords";
import { Refusal } from "./refusal";
import { replacementOf } from "./replacements";
import { isProtected, signingIn } from "./tokens";

/** A route that a trigger calls, with the request that it expects. */
export interface AccountForm {
  route: Route;
  isFormEncoded: boolean;
  username: string;
  /** The password, and any field that repeats it. */
  passwords: Field[];
  others: string[];
}

const PASSWORD = /pass_?(word|wd|phrase)|^(pass|pwd)$/i;
const EMAIL = /e-?_?mail/i;
const USERNAME = /^(user(_?name)?|login|handle|identifier|nick(name)?)$/i;
const SECOND_FACTOR = /otp|code$|mfa|2fa|captcha|tenant|^org|workspace/i;
const REGISTERS = /regist|sign.?up|enrol|join|(user|member|account|customer)s?\/?$/i;

export class Accounts {
  private readonly definitions: Definitions;

  constructor(private readonly analysis: Analysis) {
    this.definitions = new Definitions(analysis.project);
  }

  fieldsOf(route: Route): Field[] {
    return new FieldFinder(route, this.definitions).find().filter((field) => field.in === "body" || field.in === "form");
  }

  takesPassword(route: Route): boolean {
    return route.method !== "GET" && this.fieldsOf(route).some(({ name }) => PASSWORD.test(name));
  }

  /** The login, and other paths to the same handler. */
  logins(): [AccountForm, ...Route[]] {
    const signing = this.analysis.routes.filter((route) => signingIn(route) && !isProtected(route));
    if (signing.length === 0)
      throw new Refusal("No route issues a JSON Web Token with jsonwebtoken, jose, PyJWT, python-jose or Flask-JWT-Extended.");
    const checking = signing.filter((route) => !replacementOf(route) && passwordChecks(route).length > 0);
    // Registration may compare the password with its repetition, or go on to log in.
    const [route, ...more] = checking.length > 1 ? checking.filter((each) => !isRegistration(each)) : checking;
    if (!route) throw new Refusal(`${signing[0]!.key} issues a token, and no check of a password was found in it.`);
    const rival = more.find((other) => !shareHandler(other, route));
    if (rival) throw new Refusal(`${route.key} and ${rival.key} are two different logins, and a user pool has one.`);

    const form = this.formOf(route, (names) => names.find((name) => EMAIL.test(name)) ?? names.find((name) => USERNAME.test(name)));
    const factor = form.others.find((name) => SECOND_FACTOR.test(name));
    if (factor) throw new Refusal(`${route.key} also takes \`${factor}\`, which Cognito would not have when it refreshes a token.`);
    return [form, ...more];
  }

  registration(login: AccountForm): AccountForm | undefined {
    const [route, rival] = this.analysis.routes.filter(
      (each) =>
        each.method === "POST" &&
        !shareHandler(each, login.route) &&
        !isProtected(each) &&
        !replacementOf(each) &&
        (this.takesPassword(each) || /\/(register|sign.?up)\/?$/i.test(each.path)) &&
        isRegistration(each),
    );
    if (rival) throw new Refusal(`${route!.key} and ${rival.key} are two different registrations, and a user pool has one.`);
    return (
      route &&
      this.formOf(route, (names) => {
        const [same, email] = [names.find((name) => name === login.username), names.find((name) => EMAIL.test(name))];
        return same && !(email && this.looksUpByEmail(login)) ? same : (email ?? names.find((name) => USERNAME.test(name)));
      })
    );
  }

  /** OAuth 2's form calls the field `username`, whatever it holds. */
  looksUpByEmail({ route, username }: AccountForm): boolean {
    const lines = functionsIn(route.facts).flatMap(({ file, node }) => textOf(file, node).split("\n"));
    const read = new RegExp(`\\bform\\w*\\.${username}\\b`);
    const isAbout = (name: RegExp): boolean => lines.some((line) => name.test(line.replace(read, "")));
    return EMAIL.test(username) || (lines.some((line) => read.test(line)) && isAbout(EMAIL) && !isAbout(/user_?name/i));
  }

  /** Whether the app makes one user of `Ana` and `ana`. */
  ignoresCase({ username }: AccountForm): boolean {
    const { project, files } = this.analysis;
    const name = new RegExp(`${username}|${EMAIL.test(username) ? "address" : username}`, "i");
    return [...files]
      .filter((path) => languageOf(path))
      .flatMap((path) => project.text(path).split("\n"))
      .some((line) => /lower|casefold|normalizeEmail/i.test(line) && name.test(line));
  }

  private formOf(route: Route, chooseUsername: (names: string[]) => string | undefined): AccountForm {
    if (route.method !== "POST" || route.path.includes("{") || !route.isListed)
      throw new Refusal(`${route.key} is not a POST to a fixed path, so a trigger could not call it.`);
    const fields = this.fieldsOf(route);
    const passwords = fields.filter(({ name }) => PASSWORD.test(name));
    const names = fields.filter((field) => !passwords.includes(field)).map(({ name }) => name);
    const username = chooseUsername(names);
    if (!username || passwords.length === 0)
      throw new Refusal(`The fields in which ${route.key} takes a user's name and password were not found at the top of its body.`);
    return { route, username, passwords, isFormEncoded: passwords[0]!.in === "form", others: names.filter((name) => name !== username) };
  }
}

const handlerOf = ({ rules }: Route) => layersOf(rules[0]!.view).at(-1);
const shareHandler = (a: Route, b: Route): boolean => (handlerOf(a)?.node ?? a.rules[0]!.view) === (handlerOf(b)?.node ?? b.rules[0]!.view);

function isRegistration(route: Route): boolean {
  const handler = handlerOf(route);
  return REGISTERS.test(route.path) || (handler !== undefined && /regist|sign_?up|create_?(user|account)/i.test(nameOf(handler)));
}

export const isEmail = (name: string): boolean => EMAIL.test(name);
