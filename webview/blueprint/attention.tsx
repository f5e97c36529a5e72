/** What comes before the functions: blockers, decisions, and what does not move. */
import type { Blocker, Blueprint } from "../../src/blueprint/types";
import type { ReviewState } from "../../src/extension/panel/state";
import { isAmong, refOf, routesBlockedBy, routesOf, waysOutOf } from "../../src/extension/routes";
import { count } from "../../src/text";
import { edit, run } from "../host";
import { FixWithClaude, Link, Notice, Prose, Route, Section, Source } from "../parts";
import { Button } from "../toolkit";

interface Props {
  review: ReviewState;
}

const ROUTES_NAMED = 3;

const accept =
  ({ id }: Blocker, accepted: boolean) =>
  (): void =>
    edit({ type: "acceptBlocker", id, accepted });

export function Blockers({ review: { blueprint, openBlockers } }: Props) {
  const accepted = blueprint.blockers.filter((blocker) => blocker.accepted && !blocker.avoided);
  if (openBlockers.length + accepted.length === 0) return null;
  return (
    <Section title="Blockers" note={`${openBlockers.length} open`}>
      {openBlockers.map((blocker) => (
        <OpenBlocker key={blocker.id} blueprint={blueprint} blocker={blocker} />
      ))}
      {accepted.map((blocker) => (
        <Notice key={blocker.id} tone="info">
          <p class="muted">
            Accepted: <Prose text={blocker.what} /> <Source place={blocker} /> · <Link onClick={accept(blocker, false)}>Reopen</Link>
          </p>
        </Notice>
      ))}
    </Section>
  );
}

function OpenBlocker({ blueprint, blocker }: { blueprint: Blueprint; blocker: Blocker }) {
  const routes = routesBlockedBy(blueprint, blocker);
  const { state, otherwise } = waysOutOf(blueprint, blocker);
  const more = blocker.routes.length > ROUTES_NAMED ? ` and ${count(blocker.routes.length - ROUTES_NAMED, "other")}` : "";
  return (
    <article class="card">
      <Notice tone="warning">
        <p>
          <Prose text={blocker.what} /> <Source place={blocker} />
        </p>
        <p class="muted">
          <Prose text={otherwise} />
        </p>
        <p class="muted" title={blocker.routes.join("\n")}>
          Affects {blocker.routes.slice(0, ROUTES_NAMED).join(", ") || "the whole app"}
          {more}.
        </p>
        <div class="row">
          {state && (
            <Button
              isPrimary
              onClick={() => edit({ type: "setManagedState", kind: state.kind, enabled: true })}
            >{`Move to ${state.service}`}</Button>
          )}
          {routes.length > 0 && <Button onClick={() => edit({ type: "leaveOnMonolith", routes })}>Leave on Monolith</Button>}
          <Button onClick={accept(blocker, true)}>Accept</Button>
          <FixWithClaude goal={{ kind: "blocker", id: blocker.id }} />
        </div>
      </Notice>
    </article>
  );
}

export const Decisions = ({ review: { out, isGenerated } }: Props) => (
  <>
    <Section title="Claude">
      <p>
        <Link onClick={() => run("refineWithClaude")}>Refine with Claude</Link>{" "}
        <span class="muted">has agents take on what the compiler cannot derive. You see the cost first.</span>
      </p>
    </Section>
    {!isGenerated && (
      <Section title="Project folder">
        <p>
          {out} · <Link onClick={() => run("chooseFolder")}>Change</Link>
        </p>
      </Section>
    )}
  </>
);

export function Elsewhere({ review: { blueprint } }: Props) {
  const moving = blueprint.lambda_functions.flatMap(routesOf);
  const routes = blueprint.api_gateway.routes.filter((route) => !isAmong(moving, route));
  if (routes.length === 0) return null;
  return (
    <Section title="Not moving" note={routes.length}>
      <ul class="stack">
        {routes.map((route) => (
          <li>
            <Source place={route}>
              <Route route={route} />
            </Source>
            <p class="muted">
              {isAmong(blueprint.monolith_routes, route) ? "Stays on the monolith." : "Left out, and answers 404."}{" "}
              <Link onClick={() => edit({ type: "giveOwnFunction", routes: [refOf(route)] })}>Move to Lambda</Link>
            </p>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export const Notes = ({
  review: {
    blueprint: { notes, decisions = [] },
  },
}: Props) =>
  notes.length + decisions.length === 0 ? null : (
    <Section title="Good to know">
      {[...decisions, ...notes].map((note) => (
        <Notice tone="info">
          <p>
            <Prose text={note} />
          </p>
        </Notice>
      ))}
    </Section>
  );
