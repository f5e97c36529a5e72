import type { Choice, Finding } from "../../src/boundaries/types";
import type { BoundariesState } from "../../src/extension/panel/boundaries";
import type { PanelState } from "../../src/extension/panel/state";
import { Contexts } from "../boundaries/contexts";
import { Location } from "../boundaries/location";
import { Scores } from "../boundaries/scores";
import { send } from "../host";
import { Notice, Prose, Section } from "../parts";
import { Button, IconButton } from "../toolkit";
import type { Tab } from ".";

export const boundaries: Tab = {
  id: "boundaries",
  title: "Boundaries",
  isShown: (state) => !!state.boundaries,
  View,
  Action: () => (
    <>
      <Button onClick={() => send({ type: "findBoundariesAgain" })}>Analyse Again</Button>
      <IconButton icon="desktop-download" label="Export…" onClick={() => send({ type: "exportBoundaries" })} />
      <IconButton icon="close" label="Close" onClick={() => send({ type: "closeBoundaries" })} />
    </>
  ),
};

function View({ state }: { state: PanelState }) {
  const { label, scores, notes, findings, waves, plan } = state.boundaries!;
  return (
    <div class="page columns is-reversed boundaries">
      <div>
        <h1>{label}</h1>
        <Scores scores={scores} />
        {notes.map((note) => (
          <Notice tone="info">
            <p>{note}</p>
          </Notice>
        ))}
        <Contexts state={state} />
      </div>
      <div>
        <Waves waves={waves} plan={plan} />
        <Section title="Findings" note={findings.length}>
          {findings.map((finding) => (
            <Card finding={finding} />
          ))}
        </Section>
      </div>
    </div>
  );
}

const Waves = ({ waves, plan }: Pick<BoundariesState, "waves" | "plan">) => (
  <Section title="Waves">
    {plan.consolidate_first && <Notice tone="warning">Consolidate the services before you split them again.</Notice>}
    {waves.map(({ number, name, contexts }) => (
      <p>
        <span class="muted">
          {number}. {name}:
        </span>{" "}
        {contexts.join(", ") || "none"}
      </p>
    ))}
    {plan.first_slice && !plan.consolidate_first && <Advice title="First slice" choice={plan.first_slice} />}
    <Advice title="Pattern" choice={plan.pattern} />
    <Advice title="Strategy" choice={plan.strategy} />
  </Section>
);

const Advice = ({ title, choice: { name, reasons } }: { title: string; choice: Choice }) => (
  <p>
    {title}: <strong>{name}</strong>. <span class="muted">{reasons.join(" ")}</span>
  </p>
);

const Card = ({ finding }: { finding: Finding }) => (
  <article class="card" aria-label={finding.kind}>
    <Notice tone={finding.kind === "distributed-monolith" ? "warning" : "info"}>
      <p>
        <Prose text={`${finding.what} ${finding.advice}`} />
      </p>
      {finding.clusters?.map(({ name, members }) => (
        <p>
          {name}: <span class="muted">{members.join(", ")}</span>
        </p>
      ))}
      <p class="muted">
        <Location place={finding} text={`${finding.file.split("/").at(-1)}:${finding.line}`} /> · {finding.kind}
      </p>
    </Notice>
  </article>
);
