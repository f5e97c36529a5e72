/** A file's text before and after an edit. Undefined where the file does not exist. */
export interface TextChange {
  path: string;
  before: string | undefined;
  after: string | undefined;
}

/** Without what an editor's text and the disk's may differ in. */
export const plain = (text: string): string => text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");

/** The call graph calls a function `file:name`. */
export const calleeName = (callee: string): string => callee.slice(callee.lastIndexOf(":") + 1);

/** The core's advice is worded for the command line. */
export function inEditorTerms(advice: string): string {
  return advice
    .replace(/,? and run samshift again/, "")
    .replace(/, or (name the file that starts it with --entry FILE|write a new blueprint with `samshift plan`)/, "")
    .replace(/^Pass /, "Open ")
    .replace("Give --out", "Choose")
    .replace("give --out", "choose")
    .replace("made with `--auth keep`", "that keeps the app's own sign-in")
    .replace("pass --allow-external", "turn on samshift.verify.allowExternal")
    .replace(/--env\b/, "samshift.verify.envFile")
    .replace(/--(start|setup)\b/g, "samshift.verify.$1");
}
