/** The only module that knows @vscode/webview-ui-toolkit, which is no longer maintained. */
import * as toolkit from "@vscode/webview-ui-toolkit";
import { type ComponentChildren, h } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

toolkit
  .provideVSCodeDesignSystem()
  .register(
    toolkit.vsCodeBadge(),
    toolkit.vsCodeButton(),
    toolkit.vsCodeCheckbox(),
    toolkit.vsCodePanels(),
    toolkit.vsCodePanelTab(),
    toolkit.vsCodePanelView(),
    toolkit.vsCodeProgressRing(),
    toolkit.vsCodeRadio(),
    toolkit.vsCodeRadioGroup(),
    toolkit.vsCodeTextField(),
  );

const element = (name: string, props: object, ...children: ComponentChildren[]) => h<object>(`vscode-${name}`, props, ...children);
const valueOf = (event: Event): string => (event.currentTarget as HTMLInputElement).value;

export const Icon = ({ name, tone = "", slot }: { name: string; tone?: string; slot?: string }) => (
  <span class={`codicon codicon-${name} ${tone}`} slot={slot} aria-hidden="true" />
);

const Badge = ({ children }: { children: ComponentChildren }) => element("badge", {}, children);

export const Spinner = () => element("progress-ring", { "aria-label": "Working" });

interface ButtonProps {
  onClick: () => void;
  disabled?: boolean;
}

/** Preact clears a missing property with "", which the element takes for true, so `disabled` is always given. */
export const Button = ({
  isPrimary,
  disabled = false,
  children,
  ...props
}: ButtonProps & { isPrimary?: boolean; children: ComponentChildren }) =>
  element("button", { ...props, disabled, appearance: isPrimary ? "primary" : "secondary" }, children);

export const IconButton = ({ icon, label, disabled = false, ...props }: ButtonProps & { icon: string; label: string }) =>
  element("button", { ...props, disabled, appearance: "icon", "aria-label": label, title: label }, <Icon name={icon} />);

export const SearchBox = ({ label, value, onInput }: { label: string; value: string; onInput: (value: string) => void }) =>
  element(
    "text-field",
    { class: "search", placeholder: label, value, onInput: (event: Event) => onInput(valueOf(event)) },
    <span class="for-readers">{label}</span>,
    <Icon name="search" slot="start" />,
  );

/** Commits on Enter or on leaving it. What was typed stays until `revision` changes, which brings the answer. */
export function Field(props: { label: string; value: string; revision: unknown; onCommit: (value: string) => void }) {
  const [typed, setTyped] = useState<string>();
  const isCommitted = useRef(false);
  useEffect(() => {
    if (isCommitted.current) setTyped(undefined);
  }, [props.revision]);
  const onInput = (event: Event): void => {
    isCommitted.current = false;
    setTyped(valueOf(event));
  };
  const onChange = (event: Event): void => {
    const value = valueOf(event).trim();
    isCommitted.current = true;
    if (value === props.value) setTyped(undefined);
    else props.onCommit(value);
  };
  const onKeyDown = ({ key }: KeyboardEvent) => key === "Escape" && setTyped(undefined);
  return element("text-field", { value: typed ?? props.value, onInput, onChange, onKeyDown }, props.label);
}

export function Checkbox(props: { label: string; isChecked: boolean; disabled?: boolean; onChange: (isChecked: boolean) => void }) {
  const { label, isChecked, disabled = false, onChange } = props;
  // It also reports the value that it is given.
  const changed = ({ currentTarget }: Event) => (currentTarget as HTMLInputElement).checked !== isChecked && onChange(!isChecked);
  return element("checkbox", { checked: isChecked, disabled, onChange: changed }, label);
}

interface ChoiceProps<Value> {
  label: string;
  value: Value | undefined;
  options: { value: Value; label: string; disabled?: boolean }[];
  isVertical?: boolean;
  onChange?: (value: Value) => void;
}

export function Choice<Value extends string>({ label, value, options, isVertical, onChange }: ChoiceProps<Value>) {
  // The group also reports the value that it is given.
  const changed = (event: Event) => valueOf(event) && valueOf(event) !== value && onChange?.(valueOf(event) as Value);
  return element(
    "radio-group",
    { value, "aria-label": label, orientation: isVertical ? "vertical" : "horizontal", onChange: changed },
    options.map((option) =>
      element("radio", { value: option.value, checked: option.value === value, disabled: option.disabled }, option.label),
    ),
  );
}

interface TabsProps {
  tabs: { id: string; title: string; badge?: number }[];
  active: string;
  onSelect: (id: string) => void;
  children: ComponentChildren;
}

export function Tabs({ tabs, active, onSelect, children }: TabsProps) {
  const onChange = (event: Event): void => {
    const { activeid } = event.currentTarget as toolkit.Panels;
    if (event.target === event.currentTarget && activeid !== active) onSelect(activeid);
  };
  return element(
    "panels",
    // It loses track of the active tab when tabs come and go, so it is made anew then.
    { key: tabs.map(({ id }) => id).join(), activeid: active, "aria-label": "Views", onChange },
    tabs.map(({ id, title, badge }) => element("panel-tab", { id }, title, badge ? <Badge>{badge}</Badge> : null)),
    tabs.map(({ id }) => element("panel-view", { id: `${id}-view` }, id === active && children)),
  );
}
