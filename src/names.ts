import { createHash } from "node:crypto";

/** With a stack name of up to 27 characters, this keeps a function's full name within Lambda's 64. */
export const MAX_FUNCTION_NAME = 36;

/** In hexadecimal digits, of which there are at most 64. */
export const digestOf = (texts: string[], length = 64): string =>
  createHash("sha256").update(texts.join("\0")).digest("hex").slice(0, length);

export function kebab(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/([a-z\d])([A-Z])/g, "$1-$2")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .replace(/^-|-$/g, "");
}

export const pascal = (text: string): string => kebab(text).replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());

/** Returns a function that shortens names to the limit and numbers those that it has given out before. */
export function uniqueNames(taken: Iterable<string> = [], maxLength = MAX_FUNCTION_NAME): (wanted: string) => string {
  // Names that differ only in their hyphens would have the same logical id.
  const used = new Set([...taken].map(pascal));
  return (wanted) => {
    const digest = digestOf([wanted], 4);
    const base = wanted.length > maxLength ? `${wanted.slice(0, maxLength - 5).replace(/-$/, "")}-${digest}` : wanted;
    let name = base;
    for (let count = 2; used.has(pascal(name)); count++) name = `${base.slice(0, maxLength - 4).replace(/-$/, "")}-${count}`;
    used.add(pascal(name));
    return name;
  };
}

/** The function that runs the schema set-up which an app's start-up used to. */
export const SETUP_FUNCTION = "database-setup";
