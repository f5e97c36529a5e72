import type { PanelState, ProjectState } from "../../src/extension/panel/state";
import { count } from "../../src/text";
import { send } from "../host";
import { NextSteps } from "../next-steps";
import { Diff, FixWithClaude, Link, Notice, Prose, Section } from "../parts";
import { Button, Spinner } from "../toolkit";
import type { Tab } from ".";

type Finding = NonNullable<ProjectState["findings"]>[number];

export const findings: Tab = {
  id: "findings",
  title: "Findings",
  isShown: ({ projects }) => projects.length > 0,
  badge: ({ projects }) => projects.flatMap((project) => project.findings ?? []).length,
  View: ({ state }: { state: PanelState }) => (
    <div class="page columns is-reversed">
      <div>
        {state.projects.map((project) => (
          <Project key={project.dir} project={project} isReviewed={project.label === state.review?.out} />
        ))}
      </div>
      {state.review?.isGenerated && <NextSteps state={state} />}
    </div>
  ),
};

const accept = (dir: string, chosen: Finding[]) => (): void =>
  send({ type: "acceptFixes", dir, shown: chosen.map(({ id, fix }) => ({ id, digest: fix!.digest })) });

function Project({ project: { dir, label, findings: all, fault }, isReviewed }: { project: ProjectState; isReviewed: boolean }) {
  const offered = all?.filter(({ fix, isRejected }) => fix && !isRejected) ?? [];
  return (
    <Section title={label}>
      <div class="row" role="status">
        {!all ? (
          <>
            <Spinner /> Checking…
          </>
        ) : fault ? (
          <Notice tone="error">{fault}</Notice>
        ) : all.length === 0 ? (
          <Notice tone="ok">No findings. The template and the code agree.</Notice>
        ) : (
          <span class="spacer">
            {count(all.length, "finding")}, {offered.length} with a fix
          </span>
        )}
        {offered.length > 1 && <Button onClick={accept(dir, offered)}>Accept All</Button>}
      </div>
      {all?.map((finding) => (
        <Card key={finding.id} dir={dir} finding={finding} isReviewed={isReviewed} />
      ))}
    </Section>
  );
}

/** Claude needs the monolith, so it is offered only in the project of the app under review. */
function Card({ dir, finding, isReviewed }: { dir: string; finding: Finding; isReviewed: boolean }) {
  const { id, check, severity, message, file, range, fix, isRejected } = finding;
  const line = range.start.line + 1;
  const reject = (value: boolean) => (): void => send({ type: "rejectFix", dir, id, isRejected: value });
  return (
    <article class="card stack" aria-label={check}>
      <Notice tone={severity}>
        <p>
          <Prose text={message} />
        </p>
        <p class="muted">
          <Link onClick={() => send({ type: "openFinding", dir, file, line })}>{`${file}:${line}`}</Link> ·{" "}
          <Link title="About this check" onClick={() => send({ type: "explainFinding", dir, id })}>
            {check}
          </Link>
        </p>
      </Notice>
      {fix && isRejected && (
        <p class="muted">
          You rejected the fix. <Link onClick={reject(false)}>Show it again</Link>
        </p>
      )}
      {fix && !isRejected && (
        <>
          <p>
            <Prose text={fix.title} />
          </p>
          {fix.diffs.map((diff) => (
            <>
              {(diff.file !== file || fix.diffs.length > 1) && <p class="muted">{diff.file}</p>}
              <Diff label={`Change to ${diff.file}`} hunks={diff.hunks} />
            </>
          ))}
          <div class="row">
            <Button isPrimary onClick={accept(dir, [finding])}>
              Accept
            </Button>
            <Button onClick={reject(true)}>Reject</Button>
          </div>
        </>
      )}
      {isReviewed && (!fix || isRejected) && (
        <div class="row">
          <FixWithClaude goal={{ kind: "finding", id }} />
        </div>
      )}
    </article>
  );
}
