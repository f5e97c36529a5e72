/** Apps often serve a browser library straight from `node_modules`, which no import shows. */
import { requiredSource } from "../languages/imports";
import { type SourceFile, type Span, stringOf, textOf } from "../languages/syntax";
import { walk } from "../languages/walk";

const INTO_PACKAGES = /(?:^|[/"'`])node_modules(?:\/|["'`],\s*["'`])((?:@[\w.-]+\/)?[\w.-]+)/;

/** The strings that lead into a package's folder, as in `"node_modules/jquery/dist"` or `join("node_modules", "jquery")`. */
export function packagePathsIn(file: SourceFile): { name: string; node: Span }[] {
  const found: { name: string; node: Span }[] = [];
  if (!file.text.includes("node_modules")) return found;
  walk(file.body, (node) => {
    if (requiredSource(node)) return false;
    const isText = node.kind === "template" || (node.kind === "literal" && stringOf(node) !== undefined);
    if (!isText || !textOf(file, node).includes("node_modules")) return true;
    const name = file.text.slice(node.start, node.end + 100).match(INTO_PACKAGES)?.[1];
    if (name) found.push({ name, node });
    return false;
  });
  return found;
}
