/** A Python server's objects that hold the app. Unlike a wrapper, none of them can answer in its place. */
import { allArguments, type Value } from "./evaluate/values";

const HOLDS_IN: [path: RegExp, field: string][] = [
  [/^uvicorn(\.\w+)?\.Config\(\)$/, "app"],
  [/^uvicorn(\.\w+)?\.Server\(\)$/, "config"],
  [/^gevent\.pywsgi\.WSGIServer\(\)$/, "application"],
];

const fieldOf = (value: Value | undefined): string | undefined =>
  value?.kind === "external" ? HOLDS_IN.find(([path]) => path.test(value.path))?.[1] : undefined;

export const isServerObject = (value: Value | undefined): boolean => fieldOf(value) !== undefined;

/** The code that reads the app from `holder`, such as `server.config.app`. */
export function appInServer(holder: string, value: Value | undefined, isApp: (value: Value) => boolean): string[] {
  const field = fieldOf(value);
  if (!field || value?.kind !== "external") return [];
  const code = `${holder}.${field}`;
  return allArguments(value.invocation).flatMap((given) => (isApp(given) ? [code] : appInServer(code, given, isApp)));
}
