/** What generating again would do to the project. */
import type { ChangeState, PanelState } from "../../src/extension/panel/state";
import { count } from "../../src/text";
import { send } from "../host";
import { Diff, Link, Notice, Section } from "../parts";
import { Button, Choice, Icon } from "../toolkit";
import type { Tab } from ".";

const KINDS = [
  { kind: "merged", title: "Merged with your edits", icon: "git-merge" },
  { kind: "updated", title: "Updated", icon: "diff-modified" },
  { kind: "added", title: "Added", icon: "diff-added" },
  { kind: "removed", title: "Removed", icon: "diff-removed" },
  { kind: "kept", title: "Your edits, kept as they are", icon: "edit" },
];

const unsettled = ({ preview }: PanelState): number => preview!.filter(({ kind, resolution }) => kind === "conflict" && !resolution).length;
const open = (path: string) => (): void => send({ type: "openChange", path });

export const changes: Tab = {
  id: "changes",
  title: "Changes",
  isShown: ({ preview }) => !!preview,
  View: ({ state }) => (
    <div class="page narrow">
      <div role="status">
        <Notice tone={unsettled(state) > 0 ? "warning" : "info"}>
          {unsettled(state) > 0 ? `Settle ${count(unsettled(state), "conflict")} to go on.` : "This is a preview."} Nothing has been written
          yet.
        </Notice>
      </div>
      {state.preview!.map((change) => change.kind === "conflict" && <Conflict key={change.path} change={change} />)}
      {KINDS.map(({ kind, title, icon }) => {
        const files = state.preview!.filter((change) => change.kind === kind);
        return (
          files.length > 0 && (
            <Section title={title} note={files.length}>
              <ul>
                {files.map(({ path }) => (
                  <li>
                    <button type="button" class="list-row" title={path} onClick={open(path)}>
                      <Icon name={icon} tone="muted" />
                      <span class="clipped">
                        {path.split("/").at(-1)} <span class="muted">{path.replace(/\/?[^/]*$/, "")}</span>
                      </span>
                    </button>
                  </li>
                ))}
              </ul>
            </Section>
          )
        );
      })}
    </div>
  ),
  Action: ({ state }) => (
    <>
      <Button isPrimary disabled={unsettled(state) > 0} onClick={() => send({ type: "closePreview", isApproved: true })}>
        Apply Changes
      </Button>
      <Button onClick={() => send({ type: "closePreview", isApproved: false })}>Cancel</Button>
    </>
  ),
};

const Conflict = ({ change: { path, hunks, isDropped, resolution } }: { change: ChangeState }) => (
  <article class="card stack" aria-label={`Conflict in ${path}`}>
    <p>
      <Link title="Compare your file with the generated one" onClick={open(path)}>
        {path}
      </Link>
    </p>
    <p class="muted">
      {isDropped
        ? "You edited this file, and the new project no longer has it."
        : "Your edits (−) and the new code (+) change the same lines."}
    </p>
    {hunks && <Diff label={`Conflicting lines of ${path}`} hunks={hunks} />}
    <Choice
      label={`What to do with ${path}`}
      value={resolution}
      isVertical
      options={[
        ...(hunks ? [{ value: "markers" as const, label: "Keep both, with conflict markers" }] : []),
        { value: "mine", label: "Keep my file as it is" },
        { value: "generated", label: isDropped ? "Delete my file" : "Replace my file, losing all its edits" },
      ]}
      onChange={(chosen) => send({ type: "resolveConflict", path, resolution: chosen })}
    />
  </article>
);
