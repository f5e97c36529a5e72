/** A run of the Claude engine: its questions, its stages, and the changes that it offers. */
import { type ClaudeReport, SHARED_PART, type Stage, STAGES, type Usage } from "../../src/agents/types";
import type { ClaudeReply } from "../../src/extension/panel/messages";
import type { ClaudeState, PanelState } from "../../src/extension/panel/state";
import { count } from "../../src/text";
import { send } from "../host";
import { Diff, Link, Notice, Prose, Section } from "../parts";
import { Button, Checkbox, Icon, Spinner } from "../toolkit";
import type { Tab } from ".";

const reply = (name: ClaudeReply) => (): void => send({ type: "replyToClaude", reply: name });

export const claude: Tab = {
  id: "claude",
  title: "Claude",
  isShown: (state) => !!state.claude,
  badge: (state) => Number(!!state.claude?.question || state.claude?.phase === "offered"),
  View: ({ state }) => {
    const run = state.claude!;
    return (
      <div class="page narrow">
        <div class="stack" role="status">
          {run.question && <Question question={run.question} />}
          {run.refusal && <Notice tone="error">{run.refusal}</Notice>}
          {run.report && <Outcome phase={run.phase} report={run.report} />}
        </div>
        <Stages run={run} />
        {run.phase === "offered" && <Changes run={run} />}
      </div>
    );
  },
  Action,
};

function Action({ state }: { state: PanelState }) {
  const { phase, question, parts = [], declined } = state.claude!;
  if (phase === "ended" || phase === "accepted") return <Button onClick={reply("close")}>Close</Button>;
  if (phase === "offered") {
    return (
      <>
        <Button isPrimary disabled={declined.length > 0 && declined.length === parts.length} onClick={reply("accept")}>
          {declined.length > 0 ? "Check Selected" : "Accept"}
        </Button>
        <Button onClick={reply("close")}>Reject</Button>
      </>
    );
  }
  return (
    <>
      {question && (
        <Button isPrimary onClick={reply("goOn")}>
          {"estimate" in question ? "Send" : "Continue"}
        </Button>
      )}
      <Button disabled={phase === "cancelling"} onClick={reply("cancel")}>
        {phase === "cancelling" ? "Cleaning up…" : "Cancel"}
      </Button>
    </>
  );
}

function Question({ question }: { question: NonNullable<ClaudeState["question"]> }) {
  if ("estimate" in question) {
    return (
      <Section title="Before anything is sent">
        {question.estimate.split("\n").map((line) => (
          <p>{line}</p>
        ))}
      </Section>
    );
  }
  const { summary, problem, hunks } = question;
  return (
    <Section title="Review the Architect's plan">
      {problem && <Notice tone="error">{problem}</Notice>}
      <p>
        <Prose text={summary} />
      </p>
      {hunks.length > 0 ? <Diff label="Change to the blueprint" hunks={hunks} /> : <p class="muted">The blueprint is unchanged.</p>}
      <p>
        <Link onClick={reply("editBlueprint")}>Edit the blueprint</Link> before you continue, if you wish.
      </p>
    </Section>
  );
}

function Outcome({ phase, report }: { phase: ClaudeState["phase"]; report: ClaudeReport }) {
  const { reason, outcome, replayed, fixedBlockers, widenings, unverified, incidents } = report;
  if (phase === "working" || phase === "cancelling") return <Notice tone="info">Checking the selected changes without the others.</Notice>;
  if (phase === "accepted") return <Notice tone="ok">The changes are in the project.</Notice>;
  if (phase === "ended") {
    return (
      <>
        <Notice tone={outcome === "rejected" ? "warning" : "info"}>
          {reason} The project stays as it was. {outcome === "interrupted" && "Run it again to go on from here."}
        </Notice>
        {incidents.map(({ stage, what }) => (
          <p class="muted">{`${STAGES[stage]}: ${what}`}</p>
        ))}
      </>
    );
  }
  return (
    <>
      <Notice tone="ok">
        The validator has no new error{replayed && `, and ${replayed.passed} of ${replayed.cases} replayed cases pass`}.
        {replayed && replayed.passed < replayed.cases && " The others failed before, too."} Nothing changes until you accept.
      </Notice>
      {fixedBlockers.map((id) => (
        <Notice tone="ok">Fixed: {id}</Notice>
      ))}
      {widenings.map((what) => (
        <Notice tone="warning">Wider than before: {what}</Notice>
      ))}
      {unverified.map(({ route, reason: why }) => (
        <Notice tone="warning">{`Unverified: ${route}: ${why}.`}</Notice>
      ))}
    </>
  );
}

function usageText({ inputTokens, cacheWriteTokens, cacheReadTokens, outputTokens, dollars }: Usage): string {
  const input = inputTokens + cacheWriteTokens + cacheReadTokens;
  return `${input.toLocaleString("en")} tokens in, ${outputTokens.toLocaleString("en")} out, $${dollars.toFixed(2)}`;
}

function Stages({ run: { phase, question, stage: latest, stages, usage } }: { run: ClaudeState }) {
  const markOf = (stage: Stage) => {
    if (!stages[stage]) return <Icon name="circle-large-outline" tone="muted" />;
    if (stage === latest && phase === "working" && !question) return <Spinner />;
    const isStopped = stage === latest && (phase === "ended" || phase === "cancelling");
    return isStopped ? <Icon name="circle-slash" tone="muted" /> : <Icon name="check" tone="ok" />;
  };
  return (
    <Section title="Stages" note={usage && usageText(usage)}>
      <ul class="stack">
        {(Object.keys(STAGES) as Stage[]).map((stage) => (
          <li class="notice" aria-label={STAGES[stage]}>
            <span>{markOf(stage)}</span>
            <span class="clipped" title={stages[stage]}>
              {STAGES[stage]} <span class="muted">{stage === latest && phase === "working" && stages[stage]}</span>
            </span>
          </li>
        ))}
      </ul>
    </Section>
  );
}

/** With several parts, each has a box to tick. Files that belong to no part follow from the others. */
function Changes({ run: { diffs = [], parts = [], declined } }: { run: ClaudeState }) {
  const choices = parts.length > 1 ? parts : [];
  const diffsOf = (isWanted: (path: string) => boolean) =>
    diffs
      .filter(({ path }) => isWanted(path))
      .map(({ path, hunks }) => (
        <>
          <p>
            <Link title="Open as a diff" onClick={() => send({ type: "openClaudeChange", path })}>
              {path}
            </Link>
          </p>
          <Diff label={`Change to ${path}`} hunks={hunks} />
        </>
      ));
  return (
    <Section title="Changes" note={count(diffs.length, "file")}>
      {choices.map(({ name, paths }) => (
        <article key={name} class="card stack">
          <Checkbox
            label={name === SHARED_PART ? "Shared code and template" : name}
            isChecked={!declined.includes(name)}
            onChange={(isChosen) => send({ type: "chooseClaudePart", name, isChosen })}
          />
          {paths.length === 0 && <p class="muted">Its entry in blueprint.json.</p>}
          {diffsOf((path) => paths.includes(path))}
        </article>
      ))}
      {diffsOf((path) => !choices.some(({ paths }) => paths.includes(path)))}
    </Section>
  );
}
