/** Sends the calls that used local sessions or uploads through the runtime. */
import { distinctSites } from "../analysis/evaluate/facts";
import { type Sources, styleOf } from "./sources";

export function markStoredState(sources: Sources): void {
  for (const mark of distinctSites(sources.plan.state.taken.flatMap(({ marks }) => marks))) {
    const { file, node, through } = mark;
    const style = styleOf(sources.plan, file);
    // A JavaScript method has to be called on its object.
    if (through === "withUploads" && node.kind === "member")
      sources.editsOf(file).replace(node, (text) => `${style.runtime}.${through}(${text(node.object)}, ${style.string(node.name)})`);
    else if (mark.names)
      sources.editsOf(file).wrap(node, `${style.runtime}.${through}(`, `, ${mark.names.map((name) => style.string(name)).join(", ")})`);
    else sources.wrap(mark, through);
  }
}
