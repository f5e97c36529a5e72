/** A pool's users, and the rules for their names, passwords and attributes. */
import { randomUUID } from "node:crypto";
import { type ClientSpec, type PoolSpec, STANDARD_ATTRIBUTE } from "./spec";

export type Attributes = Record<string, string>;

export interface User {
  /** Its `sub`, in a pool where users sign in with their address. */
  username: string;
  attributes: Attributes;
  password?: string;
  status: "UNCONFIRMED" | "CONFIRMED" | "RESET_REQUIRED";
  groups: Set<string>;
  /** The code that was last sent, by what it is for. */
  codes: Map<string, string>;
}

/** An error of Cognito's API. `type` lacks the suffix `Exception`. */
export class CognitoError extends Error {
  constructor(
    readonly type: string,
    message: string,
  ) {
    super(message);
  }
}

const CHARACTERS = { RequireLowercase: /[a-z]/, RequireUppercase: /[A-Z]/, RequireNumbers: /\d/, RequireSymbols: /[^A-Za-z\d]/ };

export class Directory {
  readonly users = new Set<User>();

  constructor(private readonly spec: PoolSpec) {}

  find(name: string): User | undefined {
    const { usesEmail, isCaseSensitive } = this.spec;
    const isIt = (other = ""): boolean => (isCaseSensitive ? other === name : other.toLowerCase() === name.toLowerCase());
    return [...this.users].find(({ username, attributes }) => isIt(username) || (usesEmail && isIt(attributes.email)));
  }

  get(name: string): User {
    const user = this.find(name);
    if (!user) throw new CognitoError("UserNotFound", "User does not exist.");
    return user;
  }

  /** A user who is not in the pool yet. */
  draft(name: string, given: Attributes, password?: string): User {
    const { usesEmail } = this.spec;
    if (!(usesEmail ? /^[^@\s]+@[^@\s]+$/ : /^\S+$/).test(name))
      throw new CognitoError("InvalidParameter", usesEmail ? "Username should be an email." : "Username is not valid.");
    if (usesEmail && (given.email ?? name) !== name) throw new CognitoError("InvalidParameter", "Username and email must be the same.");
    this.checkKnown(given);
    const sub = randomUUID();
    const attributes = { ...given, ...(usesEmail && { email: name }), sub };
    return { username: usesEmail ? sub : name, attributes, password, status: "UNCONFIRMED", groups: new Set(), codes: new Map() };
  }

  add(name: string, user: User): void {
    if (this.find(name)) throw new CognitoError("UsernameExists", "User already exists");
    this.users.add(user);
  }

  update(user: User, changes: Attributes): void {
    this.checkKnown(changes);
    const fixed = this.spec.schema.find(({ name, isMutable }) => !isMutable && name in changes);
    if (fixed) throw new CognitoError("InvalidParameter", `Invalid user attributes: ${fixed.name}: Attribute cannot be updated.`);
    Object.assign(user.attributes, "email" in changes && { email_verified: "false" }, changes);
  }

  checkPassword(password: string): string {
    const policy = this.spec.passwordPolicy;
    const lacks = Object.entries(CHARACTERS).some(([rule, pattern]) => String(policy[rule]) === "true" && !pattern.test(password));
    if (lacks || password.length < Number(policy.MinimumLength ?? 8) || password !== password.trim())
      throw new CognitoError("InvalidPassword", "Password did not conform with policy.");
    return password;
  }

  private checkKnown(attributes: Attributes): void {
    const isKnown = (name: string): boolean =>
      STANDARD_ATTRIBUTE.test(name.replace(/_verified$/, "")) || this.spec.schema.some((other) => other.name === name);
    const unknown = Object.keys(attributes).find((name) => !isKnown(name));
    if (unknown) throw new CognitoError("InvalidParameter", `Attributes did not conform to the schema: ${unknown} does not exist.`);
  }
}

export function checkWritable({ writable }: ClientSpec, attributes: Attributes): Attributes {
  if (Object.keys(attributes).some((name) => name.endsWith("_verified") || (writable.length > 0 && !writable.includes(name))))
    throw new CognitoError("NotAuthorized", "A client attempted to write unauthorized attribute");
  return attributes;
}
