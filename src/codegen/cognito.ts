/** Sends the app's token and password checks through the runtime, and tells the triggers' handler how to call the app. */
import type { AccountForm } from "../cognito/accounts";
import type { Scheme } from "../cognito/scheme";
import type { Sources } from "./sources";

const snake = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

export function markSignIn(sources: Sources): void {
  for (const mark of sources.plan.signIn.scheme?.marks ?? [])
    sources.wrap(mark, mark.file.language === "python" ? snake(mark.through) : mark.through);
}

/** The options of `serveTriggers` or `serve_triggers`, each as it is written. `string` quotes as the app does. */
export function triggerOptions(scheme: Scheme, isPython: boolean, string: (text: string) => string): string[] {
  const list = (items: string[]): string => `[${items.map((item) => string(item)).join(", ")}]`;
  const flag = (value: boolean): string => (isPython ? (value ? "True" : "False") : String(value));
  const form = ({ route, username, passwords, isFormEncoded }: AccountForm): string => {
    const entries = [
      ["path", string(route.path)],
      ["username", string(username)],
      ["passwords", list(passwords.map(({ name }) => name))],
      ...(isFormEncoded ? [["isFormEncoded", flag(true)]] : []),
    ].map(([name, value]) => `${isPython ? string(snake(name!)) : name}: ${value}`);
    return isPython ? `{${entries.join(", ")}}` : `{ ${entries.join(", ")} }`;
  };
  return [
    ["login", form(scheme.login)],
    ...(scheme.registration ? [["registration", form(scheme.registration)]] : []),
    ["usesEmail", flag(scheme.usesEmail)],
    ["groups", list(scheme.roles)],
  ].map(([name, value]) => (isPython ? `${snake(name!)}=${value}` : `${name}: ${value}`));
}
