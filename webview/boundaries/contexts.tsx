import { useEffect, useRef, useState } from "preact/hooks";
import { type Context, SHARED, type Unit } from "../../src/boundaries/types";
import type { PanelState } from "../../src/extension/panel/state";
import { count } from "../../src/text";
import { send, useFocus, useStored } from "../host";
import { Section } from "../parts";
import { Button, Icon } from "../toolkit";
import { Location } from "./location";

export function Contexts({ state }: { state: PanelState }) {
  const { contexts, classes } = state.boundaries!;
  const [open, setOpen] = useStored("boundaries.open", "");
  const [request, setRequest] = useState("");
  const openRow = useRef<HTMLButtonElement>(null);
  useFocus("boundaries", state, ({ tab, name, id }) => {
    if (tab !== "boundaries" || !name) return;
    setOpen(name);
    setRequest(id);
  });
  // A rename or a move removes the button that had the keyboard.
  useEffect(() => void (request && openRow.current?.focus()), [request]);
  const domain = contexts.filter(({ name }) => name !== SHARED);
  return (
    <Section title="Contexts" note={`${domain.filter(({ confirmed }) => confirmed).length} of ${domain.length} confirmed`}>
      <ul>
        {contexts.map((context) => {
          const { name, kind, confirmed, classes: members } = context;
          const isOpen = name === open;
          return (
            <li key={name} aria-label={name}>
              <button
                type="button"
                class="list-row"
                aria-expanded={isOpen}
                ref={isOpen ? openRow : null}
                onClick={() => setOpen(isOpen ? "" : name)}
              >
                <Icon name={isOpen ? "chevron-down" : "chevron-right"} />
                <span class="clipped">{name}</span>
                <span class="muted clipped spacer">
                  {members.length} {members.length === 1 ? "class" : "classes"} · {kind}
                </span>
                {confirmed && <Icon name="pass" tone="ok" />}
                {confirmed && <span class="for-readers">confirmed</span>}
              </button>
              {isOpen && <Details context={context} classes={classes} />}
            </li>
          );
        })}
      </ul>
    </Section>
  );
}

function Details({ context, classes }: { context: Context; classes: Unit[] }) {
  const { name, confirmed, tables, routes, events, depends_on: needs } = context;
  const members = new Set(context.classes);
  return (
    <div class="details stack">
      {name !== SHARED && (
        <div class="row">
          <Button onClick={() => send({ type: "confirmContext", name, isConfirmed: !confirmed })}>
            {confirmed ? "Unconfirm" : "Confirm"}
          </Button>
          <Button onClick={() => send({ type: "renameContext", name })}>Rename…</Button>
        </div>
      )}
      <dl>
        <dt>Data</dt>
        <dd>{tables.join(", ") || "None"}</dd>
        <dt>Serves</dt>
        <dd title={routes.join("\n")}>{count(routes.length, "route")}</dd>
        <dt>Events</dt>
        <dd>{events.join(", ") || "None"}</dd>
        <dt>Depends on</dt>
        <dd>{needs.join(", ") || "No other context"}</dd>
        <dt>Classes</dt>
        <dd>
          <ul>
            {classes
              .filter(({ id }) => members.has(id))
              .map((unit) => (
                <li key={unit.id} class="member">
                  <Location place={unit} text={unit.id} />
                  <button
                    type="button"
                    class="link"
                    aria-label={`Move ${unit.id}`}
                    onClick={() => send({ type: "moveClass", id: unit.id })}
                  >
                    Move…
                  </button>
                </li>
              ))}
          </ul>
        </dd>
      </dl>
    </div>
  );
}
