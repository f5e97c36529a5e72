import type { ComponentChildren } from "preact";
import type { RouteRef } from "../src/blueprint/types";
import type { Place } from "../src/errors";
import type { Message } from "../src/extension/panel/messages";
import type { Fault } from "../src/extension/panel/state";
import type { Hunk } from "../src/extension/worker/hunks";
import { send, useStored } from "./host";
import { Button, Icon } from "./toolkit";

interface Parent {
  children?: ComponentChildren;
}

interface DisclosureProps extends Parent {
  id: string;
  title: string;
  note: string;
  isOpenAtFirst?: boolean;
}

export const Link = (props: Parent & { onClick: () => void; title?: string }) => <button type="button" class="link" {...props} />;

/** Links to the line that caused something. What the user added by hand has no such line, and stays plain. */
export function Source({ place: { file, line } = {}, children }: Parent & { place?: Partial<Place> }) {
  if (!file || !line) return <span>{children}</span>;
  return (
    <Link title={`${file}:${line}`} onClick={() => send({ type: "openSource", file, line })}>
      {children ?? `${file.split(/[\\/]/).at(-1)}:${line}`}
    </Link>
  );
}

export const FixWithClaude = ({ goal }: Pick<Extract<Message, { type: "fixWithClaude" }>, "goal">) => (
  <Button onClick={() => send({ type: "fixWithClaude", goal })}>Fix with Claude</Button>
);

export const Route = ({ route }: { route: RouteRef }) => (
  <span>
    <span class="method">{route.method}</span> {route.path}
    {route.pattern && " (pattern)"}
  </span>
);

export const Section = ({ title, note, children }: Parent & { title: string; note?: string | number }) => (
  <section aria-label={title}>
    <h2>
      {title} <span class="muted">{note}</span>
    </h2>
    {children}
  </section>
);

/** A row that opens, and stays as it was left. `id` tells it from every other. */
export function Disclosure({ id, title, note, isOpenAtFirst = false, children }: DisclosureProps) {
  const [isOpen, setOpen] = useStored(`open.${id}`, isOpenAtFirst);
  return (
    <li aria-label={title}>
      <button type="button" class="list-row" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name={isOpen ? "chevron-down" : "chevron-right"} />
        <span class="clipped" title={title}>
          {title}
        </span>
        <span class="muted clipped spacer">{note}</span>
      </button>
      {isOpen && <div class="details stack">{children}</div>}
    </li>
  );
}

export const FaultNotice = ({ fault: { reason, nextStep, place } }: { fault: Fault }) => (
  <Notice tone="error">
    <p class="lines">
      <Prose text={`${reason} ${nextStep}`} /> <Source place={place} />
    </p>
  </Notice>
);

const ICONS = { ok: "pass", info: "info", warning: "warning", error: "error" };

export const Notice = ({ tone, children }: Parent & { tone: keyof typeof ICONS }) => (
  <div class="notice">
    <Icon name={ICONS[tone]} tone={tone} />
    <div class="stack">
      {(tone === "warning" || tone === "error") && <span class="for-readers">{tone}:</span>}
      {children}
    </div>
  </div>
);

/** The core's messages mark code with backticks. */
export const Prose = ({ text }: { text: string }) => (
  <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>
);

export const Diff = ({ label, hunks }: { label: string; hunks: Hunk[] }) => (
  <div class="diff" role="group" aria-label={label} tabIndex={0}>
    {hunks.map((lines) => {
      // Deep YAML would otherwise start beyond the edge of the side bar.
      const indent = Math.min(...lines.map((line) => line.slice(1).search(/\S/)).filter((column) => column >= 0));
      return (
        <pre>
          {lines.map((line) => {
            const Line = line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "span";
            return <Line>{`${line[0]} ${line.slice(1 + indent)}`}</Line>;
          })}
        </pre>
      );
    })}
  </div>
);
