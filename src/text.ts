export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** `RegExp.escape`, which Node.js 20 lacks. */
export const escapeRegExp = (text: string): string => text.replace(/\W/g, "\\$&");
