import type { PanelCommand } from "../src/extension/panel/messages";
import type { PanelState } from "../src/extension/panel/state";
import { count } from "../src/text";
import { run } from "./host";
import { Notice, Section } from "./parts";
import { Icon } from "./toolkit";

const STEPS: { command: PanelCommand; icon: string; title: string; text: string; isSafe?: boolean }[] = [
  { command: "openGuide", icon: "book", title: "Read MIGRATION.md", text: "What moved where, and what changes for clients.", isSafe: true },
  {
    command: "refineWithClaude",
    icon: "sparkle",
    title: "Refine with Claude",
    text: "Agents take on open blockers and findings. You see the cost first.",
  },
  { command: "serve", icon: "play", title: "Run locally", text: "With empty tables and permissions enforced. Needs no AWS account." },
  { command: "verify", icon: "beaker", title: "Verify", text: "Send the same requests to the monolith and the project, and compare." },
  {
    command: "deploy",
    icon: "cloud-upload",
    title: "Deploy with the SAM CLI",
    text: "Builds the project, then asks what the stack needs.",
  },
  { command: "deployWithToolkit", icon: "extensions", title: "Deploy with the AWS Toolkit", text: "Hands the template to that extension." },
];

export function NextSteps({ state: { review, isTrusted, hasToolkit } }: { state: PanelState }) {
  const blockers = review!.openBlockers.length;
  return (
    <Section title="Next steps">
      {blockers > 0 && <Notice tone="warning">Not ready to deploy: the blueprint has {count(blockers, "open blocker")}.</Notice>}
      {!isTrusted && <Notice tone="info">Trust this workspace to run or deploy its code.</Notice>}
      <ul>
        {STEPS.map(({ command, icon, title, text, isSafe }) => (
          <li>
            <button type="button" class="list-row step" disabled={!isTrusted && !isSafe} onClick={() => run(command)}>
              <Icon name={icon} />
              <span>
                {title}
                <span class="muted">{command === "deployWithToolkit" && !hasToolkit ? "Not installed. Opens its page." : text}</span>
              </span>
            </button>
          </li>
        ))}
      </ul>
    </Section>
  );
}
